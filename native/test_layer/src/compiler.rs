//! What the device's compiler accepts, and what it tells of kernels.

use crate::call::Call;
use crate::functions::Function::*;
use crate::raw::{self, driver, query};
use opencl_sys::*;
use parking_lot::Mutex;
use std::collections::{BTreeMap, BTreeSet};

static OPTIONS: Mutex<String> = Mutex::new(String::new());
/// The logs of the programs that the driver built and the layer refused.
static REFUSED: Mutex<BTreeMap<usize, String>> = Mutex::new(BTreeMap::new());
static FROM_BINARIES: Mutex<BTreeSet<usize>> = Mutex::new(BTreeSet::new());

pub fn latest_options() -> String {
    OPTIONS.lock().clone()
}

pub fn reset() {
    OPTIONS.lock().clear();
}

pub fn stage(call: Call) -> usize {
    let settings = call.settings;
    let refusal = || REFUSED.lock().get(&call[0]).cloned();
    match call.function {
        clBuildProgram | clCompileProgram => build(&call),
        clGetKernelArgInfo if settings.no_argument_info => call.fail(CL_KERNEL_ARG_INFO_NOT_AVAILABLE),
        clGetKernelArgInfo if settings.bare_binaries && is_from_binary(call[0]) => {
            call.fail(CL_KERNEL_ARG_INFO_NOT_AVAILABLE)
        }
        clCreateProgramWithBinary => {
            let program = call.proceed();
            FROM_BINARIES.lock().insert(program);
            program
        }
        clGetDeviceInfo if call.key() == CL_DEVICE_SINGLE_FP_CONFIG => match settings.exact_division {
            Some(true) => call.amend(|config: u64| config | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT),
            Some(false) => call.amend(|config: u64| config & !CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT),
            None => call.proceed(),
        },
        clGetProgramBuildInfo => match (call.key(), refusal()) {
            (CL_PROGRAM_BUILD_LOG, Some(log)) => call.answer_text(&log),
            (CL_PROGRAM_BUILD_STATUS, Some(_)) => call.answer(&[CL_BUILD_ERROR]),
            _ => call.proceed(),
        },
        clCreateKernel | clCreateKernelsInProgram if refusal().is_some() => {
            call.fail(CL_INVALID_PROGRAM_EXECUTABLE)
        }
        clReleaseProgram if call.last_release => {
            REFUSED.lock().remove(&call[0]);
            call.proceed()
        }
        // The address may have been that of a program from binaries.
        clCreateProgramWithSource | clCreateProgramWithIL | clLinkProgram => {
            let program = call.proceed();
            FROM_BINARIES.lock().remove(&program);
            program
        }
        _ => {
            settings.max_group.and_then(|limit| limit_groups(limit, &call)).unwrap_or_else(|| call.proceed())
        }
    }
}

fn is_from_binary(kernel: usize) -> bool {
    let program = query(clGetKernelInfo, kernel, CL_KERNEL_PROGRAM);
    FROM_BINARIES.lock().contains(&program)
}

fn limit_groups(limit: usize, call: &Call) -> Option<usize> {
    let is_limited = match call.function {
        clGetDeviceInfo => {
            matches!(call.key(), CL_DEVICE_MAX_WORK_GROUP_SIZE | CL_DEVICE_MAX_WORK_ITEM_SIZES)
        }
        clGetKernelWorkGroupInfo => {
            matches!(call.key(), CL_KERNEL_WORK_GROUP_SIZE | CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE)
        }
        clEnqueueNDRangeKernel => {
            let size = raw::read_words(call[5], call[2].min(3)).into_iter().fold(1, usize::saturating_mul);
            return (size > limit).then(|| call.fail(CL_INVALID_WORK_GROUP_SIZE));
        }
        _ => false,
    };
    is_limited.then(|| call.amend(|size: usize| size.min(limit)))
}

fn build(call: &Call) -> usize {
    let (program, options, links) = (call[0], raw::read_text(call[3]), call.function == clBuildProgram);
    if links {
        OPTIONS.lock().clone_from(&options);
    }
    let asks_exact =
        options.split_whitespace().any(|option| option == "-cl-fp32-correctly-rounded-divide-sqrt");
    if asks_exact && call.settings.exact_division == Some(false) {
        return call.fail(if links { CL_INVALID_BUILD_OPTIONS } else { CL_INVALID_COMPILER_OPTIONS });
    }
    REFUSED.lock().remove(&program);
    let result = call.proceed();
    if let Some(limit) = call.settings.max_group.filter(|_| links && result == 0) {
        let device = raw::read(call[2]);
        let size = largest_required_group(program, if device == 0 { first_device(program) } else { device });
        if size > limit {
            let log = format!("error: reqd_work_group_size of {size} passes the device's limit of {limit}");
            REFUSED.lock().insert(program, log);
            return call.fail(CL_BUILD_PROGRAM_FAILURE);
        }
    }
    result
}

fn first_device(program: usize) -> usize {
    let count: u32 = query(clGetProgramInfo, program, CL_PROGRAM_NUM_DEVICES);
    let mut devices = vec![0usize; count.max(1) as usize];
    driver!(clGetProgramInfo(
        program,
        CL_PROGRAM_DEVICES,
        size_of_val(&devices[..]),
        devices.as_mut_ptr(),
        0
    ));
    devices[0]
}

fn largest_required_group(program: usize, device: usize) -> usize {
    let required = |kernel| {
        let (key, mut sizes) = (CL_KERNEL_COMPILE_WORK_GROUP_SIZE, [0usize; 3]);
        driver!(clGetKernelWorkGroupInfo(kernel, device, key, size_of_val(&sizes), &raw mut sizes, 0));
        driver!(clReleaseKernel(kernel));
        sizes.iter().product()
    };
    raw::list(clCreateKernelsInProgram, &[program]).into_iter().map(required).max().unwrap_or(0)
}
