//! The atoms that hot paths use, made once.

rustler::atoms! {
    ok, error, undefined, all, none, pending, submitting, retry, busy, collect, miss,
    reason, code, call, message, log, parts, term, elixir,
    structure = "__struct__", range = "Elixir.Range", reference = "ref",
    null, nil, local, nan, infinity, neg_infinity,
    slice, rect, pixel, separated, buffer, groups,
    modern, classic, nowait, cl_event, cl_async, complete,
    platform_t, device_t, context_t, command_queue_t, mem_t, sampler_t, program_t, kernel_t,
    event_t, mapping_t, flow_t, recording_t, graph_t, table_t, warm_up_t, profile_t,
    read, write, read_write, dot, parameter, foreign,
    origin, opencl_notices, promoted, lost, memory, disk, off,
}
