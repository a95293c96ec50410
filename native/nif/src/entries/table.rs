//! The dispatch table: every entry point, its arity and its class.
//!
//! docs/scheduling.md repeats it, and a test compares the two. `noop` is registered in `dispatch::enter`.

use super::*;
use crate::dispatch::{Class, Entry, enter, promotion::Promotion, stats::Stats};
use rustler::SchedulerFlags;
use std::ffi::CStr;

const fn c_name(name: &'static str) -> &'static CStr {
    match CStr::from_bytes_with_nul(name.as_bytes()) {
        Ok(name) => name,
        Err(_) => panic!("a name ends in one NUL"),
    }
}

macro_rules! table {
    ($($class:ident: $($module:ident::$name:ident/$arity:literal),*;)*) => {
        $($(mod $name {
            use super::*;

            const C_NAME: &CStr = c_name(concat!(stringify!($name), "\0"));

            pub static ENTRY: Entry = Entry {
                name: stringify!($name),
                c_name: C_NAME,
                arity: $arity,
                class: Class::$class,
                body: |call, terms| $module::$name(call, <[_; $arity]>::try_from(terms).expect("the VM checks arity")),
                stats: Stats::new(),
                promotion: Promotion::new(),
            };

            struct This;

            impl enter::Registered for This {
                fn entry() -> &'static Entry {
                    &ENTRY
                }
            }

            rustler::codegen_runtime::inventory::submit!(rustler::Nif {
                name: C_NAME.as_ptr(),
                arity: $arity,
                flags: match Class::$class {
                    Class::Dirty => SchedulerFlags::DirtyCpu,
                    _ => SchedulerFlags::Normal,
                } as u32,
                raw_func: enter::enter::<This>,
            });
        })*)*

        pub static TABLE: &[&Entry] = &[$($(&$name::ENTRY),*),*];
    };
}

table! {
    Inline:
        control::policy/0, control::set_policy/1, control::stats/0, control::reset_stats/0,
        control::untagged/2, control::code_name/1, control::release/1, control::duplicate/1,
        control::guard_exit/0, control::attach/2, control::detach/1,
        usage::memory_stats/0, usage::accept_growth/0, usage::pool_stats/1, usage::trim/1,
        allocation::pooled_buffer/3, launches::set_argument/3, events::cancel/1,
        events::create_user_event/2, mappings::mapped_layout/1, queries::info_keys/1,
        queries::buffer_facts/1, control::recall/2, control::remember/3,
        flows::create_recording/2, devices::quirks/1, devices::quirk_table/0,
        control::set_promotion_threshold/1, launches::misread_arrays/2,
        graphs::create_table/2, npy::write_npy_header/2, programs::begin_warm_up/0, usage::pool_has/2,
        profiling::begin_profile/1, profiling::profiles/0, profiling::note_compiling/3, profiling::stop_profile/1;
    Dynamic:
        control::dynamic_noop/0, devices::default_queue/3, devices::device_clocks/1,
        queries::info/4, allocation::image_formats/3,
        commands::read/7, commands::write/8, commands::copy/8, commands::fill/7,
        commands::migrate/5, commands::marker/3, commands::barrier/3, commands::flush/1,
        launches::launch/9, launches::launch_staged/6,
        mappings::map/7, mappings::unmap/3, mappings::read_mapped/3, mappings::write_mapped/3,
        events::await_event/3, events::notify/3,
        flows::fence/1, flows::adopt/3, flows::prefetch/4, flows::begin_task/2, flows::end_task/3, flows::seal_recording/1,
        flows::finalize/1, flows::replay/6, flows::recorded_use/2, graphs::create_graph/5, graphs::run_graph/5,
        profiling::profiled/4;
    Dirty:
        control::dirty_noop/0, devices::platforms/0, devices::partition/2,
        devices::create_context/3, devices::create_queue/5,
        allocation::create_buffer/3, allocation::create_buffer_from/5, allocation::create_svm/3,
        allocation::create_sub_buffer/4, allocation::create_image/6, allocation::create_pipe/4,
        allocation::create_sampler/4, events::finish_user_event/2,
        flows::create_flow/5, flows::export_flow/2, events::poll_queues/0, usage::users/1,
        profiling::report_profile/1;
    Thread:
        programs::build_cached/6, programs::create_program/3, programs::build/4,
        programs::compile/5, programs::link/5, programs::create_kernels/3,
        programs::unload_compiler/2, queries::program_info/5, launches::find_pointees/2,
        npy::read_npy_header/2, programs::finish_warm_up/2;
}
