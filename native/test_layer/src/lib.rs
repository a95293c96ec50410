//! An OpenCL loader layer that makes a real driver slow or faulty, and counts what it is asked.
//!
//! Load it with `OPENCL_LAYERS`, and steer it over the Unix socket named by
//! `OPENCL_TEST_LAYER_SOCKET`: see [`control`].

#![cfg(unix)]
#![allow(non_snake_case)]

mod control;
mod hooks;
mod stall;
mod state;

use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::cl_layer::{CL_LAYER_API_VERSION, CL_LAYER_API_VERSION_100};
use opencl_sys::{CL_INVALID_VALUE, CL_SUCCESS};
use std::ffi::c_void;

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
        hooks::install(table);
        *count_out = count as u32;
        *table_out = table;
    }
    control::serve();
    CL_SUCCESS
}
