//! The BEAM's side of the binding: terms, where each call runs, and messages.

#![deny(unsafe_code)]

#[allow(unsafe_code)]
mod binary;
#[allow(unsafe_code)]
mod vm;

mod decode;
mod dispatch;
mod encode;
mod entries;
mod handle;
mod iodata;
mod memo;
mod promotion;
mod reply;
mod stats;
mod table;

mod atoms {
    rustler::atoms! {
        ok, error, undefined, all, none, pending, retry, busy, collect, miss,
        reason, code, call, message, log, reference = "ref",
        null, nil, local, nan, infinity, neg_infinity,
        slice, rect, pixel, separated, buffer, groups,
        modern, nowait, cl_event, cl_async, complete,
        platform_t, device_t, context_t, command_queue_t, mem_t, sampler_t, program_t, kernel_t,
        event_t, mapping_t, flow_t, recording_t,
        read, write, read_write, dot, parameter,
    }
}

rustler::init!("opencl_nif");
