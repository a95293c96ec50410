//! An OpenCL 1.1 driver, which refuses whatever came later.

use crate::call::Call;
use crate::functions::{Function, Function::*, Role::*};
use crate::memory::{self, HOST_ACCESS_FLAGS};
use crate::{raw, traffic};
use opencl_sys::*;

#[rustfmt::skip]
const NEWER: &[Function] = &[
    // 1.2
    clCreateSubDevices, clRetainDevice, clReleaseDevice, clCreateImage, clCreateProgramWithBuiltInKernels,
    clCompileProgram, clLinkProgram, clUnloadPlatformCompiler, clGetKernelArgInfo, clEnqueueFillBuffer,
    clEnqueueFillImage, clEnqueueMigrateMemObjects, clEnqueueMarkerWithWaitList, clEnqueueBarrierWithWaitList,
    // 2.0
    clCreateCommandQueueWithProperties, clCreatePipe, clGetPipeInfo, clSVMAlloc, clSVMFree, clEnqueueSVMFree,
    clEnqueueSVMMemcpy, clEnqueueSVMMemFill, clEnqueueSVMMap, clEnqueueSVMUnmap,
    clCreateSamplerWithProperties, clSetKernelArgSVMPointer, clSetKernelExecInfo,
    // 2.1 and later
    clCloneKernel, clCreateProgramWithIL, clEnqueueSVMMigrateMem, clGetDeviceAndHostTimer, clGetHostTimer,
    clGetKernelSubGroupInfo, clSetDefaultDeviceCommandQueue, clSetProgramReleaseCallback,
    clSetProgramSpecializationConstant, clCreateBufferWithProperties, clCreateImageWithProperties,
    clSetContextDestructorCallback,
];

pub fn stage(call: Call) -> usize {
    if !call.settings.version_1_1 {
        return call.proceed();
    }
    if let Some(code) = refusal(&call) {
        traffic::count_too_new();
        return call.fail(code);
    }
    match call.function {
        clGetPlatformInfo => match call.key() {
            CL_PLATFORM_VERSION => call.answer_text("OpenCL 1.1 test layer"),
            CL_PLATFORM_HOST_TIMER_RESOLUTION..=CL_PLATFORM_EXTENSIONS_WITH_VERSION => {
                call.fail(CL_INVALID_VALUE)
            }
            _ => call.proceed(),
        },
        clGetDeviceInfo => match call.key() {
            CL_DEVICE_VERSION => call.answer_text("OpenCL 1.1 test layer"),
            CL_DEVICE_OPENCL_C_VERSION => call.answer_text("OpenCL C 1.1 "),
            // Not counted, since to ask is a fair way to find out.
            CL_DEVICE_LINKER_AVAILABLE..=CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED => {
                call.fail(CL_INVALID_VALUE)
            }
            _ => call.proceed(),
        },
        // A 1.1 driver has this, while PoCL exits in it.
        clEnqueueWaitForEvents => {
            call.instead(clEnqueueBarrierWithWaitList, &[call[0], call[1], call[2], 0]).proceed()
        }
        _ => call.proceed(),
    }
}

fn refusal(call: &Call) -> Option<i32> {
    let is_newer_option = |option: &str| {
        option == "-cl-kernel-arg-info"
            || option.strip_prefix("-cl-std=").is_some_and(|version| version > "CL1.1")
    };
    let has_newer_value = match (call.function, call.function.role()) {
        (function, _) if NEWER.contains(&function) => return Some(CL_INVALID_OPERATION),
        (clBuildProgram, _) => {
            return raw::read_text(call[3])
                .split_whitespace()
                .any(is_newer_option)
                .then_some(CL_INVALID_BUILD_OPTIONS);
        }
        (clGetProgramInfo, _) => matches!(call.key(), CL_PROGRAM_NUM_KERNELS | CL_PROGRAM_KERNEL_NAMES),
        (_, Creates("mem")) => memory::creation_flags(call) & HOST_ACCESS_FLAGS != 0,
        (_, Maps) => call[3] as u64 & CL_MAP_WRITE_INVALIDATE_REGION != 0,
        _ => false,
    };
    has_newer_value.then_some(CL_INVALID_VALUE)
}
