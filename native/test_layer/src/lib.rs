//! An OpenCL loader layer that makes a real driver slow, faulty or like a GPU's, and counts what it
//! is asked.
//!
//! Load it with `OPENCL_LAYERS`. Give it commands in `OPENCL_TEST_LAYER`, or over the Unix socket
//! named by `OPENCL_TEST_LAYER_SOCKET`: see [`control`]. Each call passes through [`STAGES`].

#![cfg(all(unix, target_pointer_width = "64"))]
#![allow(non_snake_case)]

mod allocation;
mod blocking;
mod call;
mod callbacks;
mod command_type;
mod compiler;
mod control;
mod corruption;
mod fault;
mod functions;
mod identity;
mod injection;
mod lazy_flush;
mod memory;
mod queues;
mod raw;
mod separate_memory;
mod settings;
mod stall;
mod state;
mod traffic;
mod transfer;
mod version;

use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::cl_layer::{CL_LAYER_API_VERSION, CL_LAYER_API_VERSION_100};
use opencl_sys::{CL_INVALID_VALUE, CL_SUCCESS};
use std::ffi::c_void;

/// From the application to the driver. A call that one stage makes up is seen only by those after
/// it, so the stages that count come first.
const STAGES: &[call::Stage] = &[
    injection::stage,
    version::stage,
    identity::stage,
    compiler::stage,
    memory::stage,
    traffic::stage,
    allocation::stage,
    blocking::stage,
    fault::stage,
    separate_memory::stage,
    corruption::stage,
    callbacks::stage,
    command_type::stage,
    lazy_flush::stage,
    queues::stage,
];

const ENTRIES: usize = size_of::<cl_icd_dispatch>() / size_of::<usize>();

/// # Safety
/// For the loader alone to call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clGetLayerInfo(
    key: u32,
    size: usize,
    value: *mut c_void,
    size_out: *mut usize,
) -> i32 {
    if key != CL_LAYER_API_VERSION || (!value.is_null() && size < size_of::<u32>()) {
        return CL_INVALID_VALUE;
    }
    // SAFETY: each pointer is null or has room for what is written.
    unsafe {
        value.cast::<u32>().as_mut().into_iter().for_each(|value| *value = CL_LAYER_API_VERSION_100);
        size_out.as_mut().into_iter().for_each(|size| *size = size_of::<u32>());
    }
    CL_SUCCESS
}

/// # Safety
/// For the loader alone to call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clInitLayer(
    count: u32,
    target: *const cl_icd_dispatch,
    count_out: *mut u32,
    table_out: *mut *const cl_icd_dispatch,
) -> i32 {
    let count = ENTRIES.min(count as usize);
    // SAFETY: a table is nothing but optional function pointers, of which the loader has `count`.
    unsafe {
        let table: &mut cl_icd_dispatch = Box::leak(Box::new(std::mem::zeroed()));
        target.cast::<usize>().copy_to((&raw mut *table).cast(), count);
        functions::install(table);
        *count_out = count as u32;
        *table_out = table;
    }
    control::start();
    CL_SUCCESS
}
