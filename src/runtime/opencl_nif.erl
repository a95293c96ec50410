%% @private
%% The NIF's stubs, and nothing else: Rustler cannot upgrade a loaded library, so this is the one
%% module that cannot be reloaded. native/nif/src/entries describes the arguments.
-module(opencl_nif).

-export([
    noop/0, policy/0, set_policy/1, stats/0, reset_stats/0, untagged/2, code_name/1, release/1,
    guard_exit/0, attach/2, detach/1, memory_stats/0, accept_growth/0, pool_stats/1, trim/1, pooled_buffer/3,
    set_argument/3, cancel/1, info_keys/1, dynamic_noop/0, default_queue/3, device_clocks/1,
    info/4, image_formats/3, read/7, write/8, copy/8, fill/7, migrate/5, marker/3, barrier/3,
    flush/1, launch/9, launch_staged/6, map/7, mapped_layout/1, unmap/3, read_mapped/3, write_mapped/3,
    await_event/3, notify/3, create_user_event/2, dirty_noop/0, platforms/0, partition/2,
    create_context/3, create_queue/5, create_buffer/3, create_buffer_from/5, create_svm/3,
    create_sub_buffer/4, create_image/6, create_pipe/4, create_sampler/4, finish_user_event/2,
    build_cached/6, create_program/3, build/4, compile/5, link/5, create_kernels/3,
    unload_compiler/2, program_info/5, buffer_facts/1, duplicate/1, recall/2, remember/3,
    create_flow/5, fence/1, finalize/1, adopt/3, prefetch/4, begin_task/2, end_task/3,
    users/1, misread_arrays/2, find_pointees/2,
    export_flow/2, create_recording/2, seal_recording/1, replay/6, quirks/1, quirk_table/0, poll_queues/0,
    set_promotion_threshold/1, recorded_use/2, create_graph/5, run_graph/5, create_table/2, read_npy_header/2,
    write_npy_header/2, begin_warm_up/0, finish_warm_up/2, pool_has/2, begin_profile/1, profiles/0,
    profiled/4, note_compiling/3, stop_profile/1, report_profile/1
]).
-export([priv_dir/0]).

-on_load(load/0).

-define(STUB, erlang:nif_error(not_loaded)).

-spec load() -> ok | {error, term()}.
load() ->
    Library = filename:join([priv_dir(), "native", "opencl_nif"]),
    case erlang:load_nif(Library, 0) of
        ok ->
            ok;
        {error, {upgrade, _}} ->
            {error, "opencl_nif cannot be reloaded; the loaded version and its handles still work"};
        {error, {_, Why}} ->
            {error, Why ++ ". Build the cl application on this system, with mix compile or rebar3 compile"}
    end.

%% The priv folder is found from this module's path and not by the application's name, since
%% Debian's erlang-cl installs another application of the same name.
-spec priv_dir() -> file:filename_all().
priv_dir() ->
    case code:which(?MODULE) of
        [_ | _] = Beam -> filename:join(filename:dirname(filename:dirname(Beam)), "priv");
        _ -> filename:join(filename:dirname(filename:dirname(code:where_is_file("cl.app"))), "priv")
    end.

-spec noop() -> term().
noop() -> ?STUB.
-spec policy() -> term().
policy() -> ?STUB.
-spec set_policy(_) -> term().
set_policy(_) -> ?STUB.
-spec stats() -> term().
stats() -> ?STUB.
-spec reset_stats() -> term().
reset_stats() -> ?STUB.
-spec untagged(_, _) -> term().
untagged(_, _) -> ?STUB.
-spec code_name(_) -> term().
code_name(_) -> ?STUB.
-spec release(_) -> term().
release(_) -> ?STUB.
-spec guard_exit() -> term().
guard_exit() -> ?STUB.
-spec attach(_, _) -> term().
attach(_, _) -> ?STUB.
-spec detach(_) -> term().
detach(_) -> ?STUB.
-spec buffer_facts(_) -> term().
buffer_facts(_) -> ?STUB.
-spec duplicate(_) -> term().
duplicate(_) -> ?STUB.
-spec recall(_, _) -> term().
recall(_, _) -> ?STUB.
-spec remember(_, _, _) -> term().
remember(_, _, _) -> ?STUB.
-spec memory_stats() -> term().
memory_stats() -> ?STUB.
-spec accept_growth() -> term().
accept_growth() -> ?STUB.
-spec pool_stats(_) -> term().
pool_stats(_) -> ?STUB.
-spec trim(_) -> term().
trim(_) -> ?STUB.
-spec pooled_buffer(_, _, _) -> term().
pooled_buffer(_, _, _) -> ?STUB.
-spec set_argument(_, _, _) -> term().
set_argument(_, _, _) -> ?STUB.
-spec cancel(_) -> term().
cancel(_) -> ?STUB.
-spec info_keys(_) -> term().
info_keys(_) -> ?STUB.
-spec dynamic_noop() -> term().
dynamic_noop() -> ?STUB.
-spec default_queue(_, _, _) -> term().
default_queue(_, _, _) -> ?STUB.
-spec device_clocks(_) -> term().
device_clocks(_) -> ?STUB.
-spec info(_, _, _, _) -> term().
info(_, _, _, _) -> ?STUB.
-spec image_formats(_, _, _) -> term().
image_formats(_, _, _) -> ?STUB.
-spec read(_, _, _, _, _, _, _) -> term().
read(_, _, _, _, _, _, _) -> ?STUB.
-spec write(_, _, _, _, _, _, _, _) -> term().
write(_, _, _, _, _, _, _, _) -> ?STUB.
-spec copy(_, _, _, _, _, _, _, _) -> term().
copy(_, _, _, _, _, _, _, _) -> ?STUB.
-spec fill(_, _, _, _, _, _, _) -> term().
fill(_, _, _, _, _, _, _) -> ?STUB.
-spec migrate(_, _, _, _, _) -> term().
migrate(_, _, _, _, _) -> ?STUB.
-spec marker(_, _, _) -> term().
marker(_, _, _) -> ?STUB.
-spec barrier(_, _, _) -> term().
barrier(_, _, _) -> ?STUB.
-spec flush(_) -> term().
flush(_) -> ?STUB.
-spec launch(_, _, _, _, _, _, _, _, _) -> term().
launch(_, _, _, _, _, _, _, _, _) -> ?STUB.
-spec launch_staged(_, _, _, _, _, _) -> term().
launch_staged(_, _, _, _, _, _) -> ?STUB.
-spec map(_, _, _, _, _, _, _) -> term().
map(_, _, _, _, _, _, _) -> ?STUB.
-spec mapped_layout(_) -> term().
mapped_layout(_) -> ?STUB.
-spec unmap(_, _, _) -> term().
unmap(_, _, _) -> ?STUB.
-spec read_mapped(_, _, _) -> term().
read_mapped(_, _, _) -> ?STUB.
-spec write_mapped(_, _, _) -> term().
write_mapped(_, _, _) -> ?STUB.
-spec await_event(_, _, _) -> term().
await_event(_, _, _) -> ?STUB.
-spec notify(_, _, _) -> term().
notify(_, _, _) -> ?STUB.
-spec create_user_event(_, _) -> term().
create_user_event(_, _) -> ?STUB.
-spec dirty_noop() -> term().
dirty_noop() -> ?STUB.
-spec platforms() -> term().
platforms() -> ?STUB.
-spec partition(_, _) -> term().
partition(_, _) -> ?STUB.
-spec create_context(_, _, _) -> term().
create_context(_, _, _) -> ?STUB.
-spec create_queue(_, _, _, _, _) -> term().
create_queue(_, _, _, _, _) -> ?STUB.
-spec create_buffer(_, _, _) -> term().
create_buffer(_, _, _) -> ?STUB.
-spec create_buffer_from(_, _, _, _, _) -> term().
create_buffer_from(_, _, _, _, _) -> ?STUB.
-spec create_svm(_, _, _) -> term().
create_svm(_, _, _) -> ?STUB.
-spec create_sub_buffer(_, _, _, _) -> term().
create_sub_buffer(_, _, _, _) -> ?STUB.
-spec create_image(_, _, _, _, _, _) -> term().
create_image(_, _, _, _, _, _) -> ?STUB.
-spec create_pipe(_, _, _, _) -> term().
create_pipe(_, _, _, _) -> ?STUB.
-spec create_sampler(_, _, _, _) -> term().
create_sampler(_, _, _, _) -> ?STUB.
-spec finish_user_event(_, _) -> term().
finish_user_event(_, _) -> ?STUB.
-spec build_cached(_, _, _, _, _, _) -> term().
build_cached(_, _, _, _, _, _) -> ?STUB.
-spec create_program(_, _, _) -> term().
create_program(_, _, _) -> ?STUB.
-spec build(_, _, _, _) -> term().
build(_, _, _, _) -> ?STUB.
-spec compile(_, _, _, _, _) -> term().
compile(_, _, _, _, _) -> ?STUB.
-spec link(_, _, _, _, _) -> term().
link(_, _, _, _, _) -> ?STUB.
-spec create_kernels(_, _, _) -> term().
create_kernels(_, _, _) -> ?STUB.
-spec unload_compiler(_, _) -> term().
unload_compiler(_, _) -> ?STUB.
-spec program_info(_, _, _, _, _) -> term().
program_info(_, _, _, _, _) -> ?STUB.
-spec create_flow(_, _, _, _, _) -> term().
create_flow(_, _, _, _, _) -> ?STUB.
-spec fence(_) -> term().
fence(_) -> ?STUB.
-spec finalize(_) -> term().
finalize(_) -> ?STUB.
-spec adopt(_, _, _) -> term().
adopt(_, _, _) -> ?STUB.
-spec prefetch(_, _, _, _) -> term().
prefetch(_, _, _, _) -> ?STUB.
-spec begin_task(_, _) -> term().
begin_task(_, _) -> ?STUB.
-spec end_task(_, _, _) -> term().
end_task(_, _, _) -> ?STUB.
-spec users(_) -> term().
users(_) -> ?STUB.
-spec misread_arrays(_, _) -> term().
misread_arrays(_, _) -> ?STUB.
-spec find_pointees(_, _) -> term().
find_pointees(_, _) -> ?STUB.
-spec export_flow(_, _) -> term().
export_flow(_, _) -> ?STUB.
-spec create_recording(_, _) -> term().
create_recording(_, _) -> ?STUB.
-spec create_graph(_, _, _, _, _) -> term().
create_graph(_, _, _, _, _) -> ?STUB.
-spec run_graph(_, _, _, _, _) -> term().
run_graph(_, _, _, _, _) -> ?STUB.
-spec begin_warm_up() -> term().
begin_warm_up() -> ?STUB.
-spec finish_warm_up(_, _) -> term().
finish_warm_up(_, _) -> ?STUB.
-spec pool_has(_, _) -> term().
pool_has(_, _) -> ?STUB.
-spec create_table(_, _) -> term().
create_table(_, _) -> ?STUB.
-spec read_npy_header(_, _) -> term().
read_npy_header(_, _) -> ?STUB.
-spec write_npy_header(_, _) -> term().
write_npy_header(_, _) -> ?STUB.
-spec recorded_use(_, _) -> term().
recorded_use(_, _) -> ?STUB.
-spec seal_recording(_) -> term().
seal_recording(_) -> ?STUB.
-spec replay(_, _, _, _, _, _) -> term().
replay(_, _, _, _, _, _) -> ?STUB.
-spec quirks(_) -> term().
quirks(_) -> ?STUB.
-spec quirk_table() -> term().
quirk_table() -> ?STUB.
-spec poll_queues() -> term().
poll_queues() -> ?STUB.
-spec set_promotion_threshold(_) -> term().
set_promotion_threshold(_) -> ?STUB.
-spec begin_profile(_) -> term().
begin_profile(_) -> ?STUB.
-spec profiles() -> term().
profiles() -> ?STUB.
-spec profiled(_, _, _, _) -> term().
profiled(_, _, _, _) -> ?STUB.
-spec note_compiling(_, _, _) -> term().
note_compiling(_, _, _) -> ?STUB.
-spec stop_profile(_) -> term().
stop_profile(_) -> ?STUB.
-spec report_profile(_) -> term().
report_profile(_) -> ?STUB.
