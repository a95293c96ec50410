//! What platforms and devices say they are.
//!
//! An index counts from 0 in the loader's order. Those of devices run on through all platforms.

use crate::call::Call;
use crate::functions::Function::*;
use crate::raw::{self, query};
use crate::settings::{Gpu, Settings};
use lazy_static::lazy_static;
use opencl_sys::*;

lazy_static! {
    static ref PLATFORMS: Vec<usize> = raw::list(clGetPlatformIDs, &[]);
    static ref DEVICES: Vec<usize> = PLATFORMS.iter().copied().flat_map(devices_of).collect();
}

fn devices_of(platform: usize) -> Vec<usize> {
    raw::list(clGetDeviceIDs, &[platform, CL_DEVICE_TYPE_ALL as usize])
}

/// A sub-device has the index of its root.
fn index_of(device: usize) -> Option<usize> {
    DEVICES.iter().position(|&root| root == device).or_else(|| {
        let parent = query(clGetDeviceInfo, device, CL_DEVICE_PARENT_DEVICE);
        if parent == 0 { None } else { index_of(parent) }
    })
}

fn gpu(settings: &Settings, device: usize) -> Option<Gpu> {
    let gpus = Some(&settings.gpus).filter(|gpus| !gpus.is_empty())?;
    gpus.get(&index_of(device)).or(gpus.get(&None)).copied()
}

pub fn stage(call: Call) -> usize {
    let settings = call.settings;
    let by_type = || !settings.gpus.is_empty() && call[1] as u64 != CL_DEVICE_TYPE_DEFAULT;
    match call.function {
        clGetPlatformInfo | clGetDeviceIDs
            if settings.broken_platforms.iter().any(|&index| PLATFORMS.get(index) == Some(&call[0])) =>
        {
            call.fail(CL_INVALID_PLATFORM)
        }
        clGetPlatformInfo => match (call.key(), &settings.platform_name) {
            (CL_PLATFORM_NAME, Some(name)) => call.answer_text(name),
            (CL_PLATFORM_PROFILE, _) if settings.embedded => call.answer_text("EMBEDDED_PROFILE"),
            _ => call.proceed(),
        },
        clGetDeviceInfo if settings.broken_devices.iter().any(|&index| index_of(call[0]) == Some(index)) => {
            call.fail(CL_INVALID_DEVICE)
        }
        clGetDeviceInfo => describe_device(&call),
        clGetDeviceIDs if by_type() => list_devices(&call),
        clCreateContextFromType if by_type() => create_context(&call),
        _ => call.proceed(),
    }
}

fn describe_device(call: &Call) -> usize {
    let gpu = gpu(call.settings, call[0]);
    let separate = gpu.map_or(call.settings.separate_memory, |gpu| gpu == Gpu::Discrete);
    match call.key() {
        CL_DEVICE_TYPE if gpu.is_some() => call.answer(&[CL_DEVICE_TYPE_GPU]),
        CL_DEVICE_HOST_UNIFIED_MEMORY if separate || gpu.is_some() => call.answer(&[u32::from(!separate)]),
        CL_DEVICE_SVM_CAPABILITIES if call.settings.separate_memory => {
            call.amend(|capabilities: u64| capabilities & CL_DEVICE_SVM_COARSE_GRAIN_BUFFER)
        }
        _ if call.settings.embedded => describe_embedded(call),
        _ => call.proceed(),
    }
}

fn describe_embedded(call: &Call) -> usize {
    let is_kept = |name: &[u8]| !name.windows(4).any(|part| part == b"fp64" || part == b"nt64");
    match call.key() {
        CL_DEVICE_PROFILE => call.answer_text("EMBEDDED_PROFILE"),
        CL_DEVICE_DOUBLE_FP_CONFIG => call.answer(&[0u64]),
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE
        | CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE
        | CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG
        | CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG => call.answer(&[0u32]),
        CL_DEVICE_EXTENSIONS => call.amend_bytes(|text| {
            let names =
                text.split(|byte| b" \0".contains(byte)).filter(|name| !name.is_empty() && is_kept(name));
            [names.collect::<Vec<_>>().join(&b' '), vec![0]].concat()
        }),
        CL_DEVICE_EXTENSIONS_WITH_VERSION | CL_DEVICE_OPENCL_C_FEATURES => call.amend_bytes(|entries| {
            let name =
                |entry: &[u8]| entry[size_of::<u32>()..].split(|&byte| byte == 0).next().map(<[u8]>::to_vec);
            let entries = entries.chunks_exact(size_of::<cl_name_version>());
            entries.filter(|entry| is_kept(&name(entry).unwrap_or_default())).flatten().copied().collect()
        }),
        _ => call.proceed(),
    }
}

/// `call` has the type as its second argument. With no platform, the first is meant.
fn devices_of_type(call: &Call, platform: usize) -> Vec<usize> {
    let platform = if platform == 0 { PLATFORMS.first().copied().unwrap_or(0) } else { platform };
    let type_of = |device| match gpu(call.settings, device) {
        Some(_) => CL_DEVICE_TYPE_GPU,
        None => query(clGetDeviceInfo, device, CL_DEVICE_TYPE),
    };
    devices_of(platform).into_iter().filter(|&device| type_of(device) & call[1] as u64 != 0).collect()
}

fn list_devices(call: &Call) -> usize {
    let devices = devices_of_type(call, call[0]);
    raw::write(call[4], devices.len() as u32);
    let room = if call[3] == 0 { 0 } else { call[2] };
    for (index, &device) in devices.iter().take(room).enumerate() {
        raw::write(call[3] + index * size_of::<usize>(), device);
    }
    if devices.is_empty() { call.fail(CL_DEVICE_NOT_FOUND) } else { 0 }
}

fn create_context(call: &Call) -> usize {
    let platform = (call[0]..)
        .step_by(size_of::<[usize; 2]>())
        .take_while(|&property| raw::read::<usize>(property) != 0)
        .map(raw::read::<[usize; 2]>)
        .find_map(|[key, value]| (key == CL_CONTEXT_PLATFORM as usize).then_some(value));
    let devices = devices_of_type(call, platform.unwrap_or(0));
    if devices.is_empty() {
        return call.fail(CL_DEVICE_NOT_FOUND);
    }
    let arguments = [call[0], devices.len(), devices.as_ptr() as usize, call[2], call[3], call[4]];
    call.instead(clCreateContext, &arguments).proceed()
}
