//! The functions that the layer wraps.
//!
//! Every argument and result of these is an integer or a pointer, so a call is a row of words. One
//! generic wrapper for each arity serves them all, and the table below says what each means.

use opencl_sys::{CL_INVALID_OPERATION, cl_icd::cl_icd_dispatch};
use std::mem::transmute_copy;
use std::sync::OnceLock;

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Plain,
    /// Waits for the device, so no driver holds its lock meanwhile.
    Waits,
    /// Returns an object of this kind, and its status through the last argument.
    Creates(&'static str),
    /// Stores objects of this kind: the last three arguments are their count, room and count again.
    CreatesMany(&'static str),
    Retains(&'static str),
    Releases(&'static str),
    /// Stores an event through the last argument.
    Enqueues,
    /// Enqueues, and has no event.
    Orders,
    /// Returns a pointer; the last two arguments are for the event and the status.
    Maps,
    AllocatesSvm,
    FreesSvm,
}
use Role::*;

/// The driver's own functions.
static DRIVER: OnceLock<cl_icd_dispatch> = OnceLock::new();

fn to_word<T: Copy>(value: T) -> usize {
    // SAFETY: the value is an integer or a pointer of exactly the size that is read.
    unsafe {
        match size_of::<T>() {
            4 => transmute_copy::<T, i32>(&value) as usize,
            8 => transmute_copy::<T, usize>(&value),
            _ => 0,
        }
    }
}

fn from_word<T: Copy>(word: usize) -> T {
    // SAFETY: the type is an integer, a nullable pointer or nothing, for which any bits will do.
    unsafe { if size_of::<T>() == 4 { transmute_copy(&(word as u32)) } else { transmute_copy(&word) } }
}

macro_rules! functions {
    ($($role:expr => $($name:ident($($argument:ident)*))*;)*) => {
        #[allow(non_camel_case_types, clippy::enum_variant_names)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Function { $($($name,)*)* }

        impl Function {
            pub fn named(name: &str) -> Option<Self> {
                match name {
                    $($(stringify!($name) => Some(Self::$name),)*)*
                    _ => None,
                }
            }

            pub fn role(self) -> Role {
                match self { $($(Self::$name)|* => $role,)* }
            }

            /// Calls the driver, past every stage. The words must be valid arguments.
            pub fn call(self, words: &[usize]) -> usize {
                let mut words = words.iter().copied();
                match (self, DRIVER.get()) {
                    $($((Self::$name, Some(cl_icd_dispatch { $name: Some(real), .. })) => {
                        $(let $argument = from_word(words.next().expect("too few arguments"));)*
                        // SAFETY: the words are the application's own, or a stage made them from those.
                        to_word(unsafe { real($($argument),*) })
                    })*)*
                    _ => CL_INVALID_OPERATION as usize,
                }
            }
        }

        pub fn install(table: &mut cl_icd_dispatch) {
            DRIVER.get_or_init(|| *table);
            $($(if table.$name.is_some() {
                #[allow(clippy::too_many_arguments)]
                unsafe extern "C" fn wrapper<$($argument: Copy,)* R: Copy>($($argument: $argument),*) -> R {
                    from_word(crate::call::enter(Function::$name, &[$(to_word($argument)),*]))
                }
                table.$name = Some(wrapper);
            })*)*
        }
    };
}

functions! {
    Plain =>
        clGetPlatformIDs(A B C)
        clGetPlatformInfo(A B C D E) clGetDeviceIDs(A B C D E) clGetDeviceInfo(A B C D E)
        clGetContextInfo(A B C D E) clGetCommandQueueInfo(A B C D E) clGetMemObjectInfo(A B C D E)
        clGetImageInfo(A B C D E) clGetPipeInfo(A B C D E) clGetSamplerInfo(A B C D E)
        clGetProgramInfo(A B C D E) clGetProgramBuildInfo(A B C D E F) clGetKernelInfo(A B C D E)
        clGetKernelArgInfo(A B C D E F) clGetKernelWorkGroupInfo(A B C D E F)
        clGetEventInfo(A B C D E) clGetEventProfilingInfo(A B C D E)
        clGetSupportedImageFormats(A B C D E F)
        clBuildProgram(A B C D E F) clCompileProgram(A B C D E F G H I)
        clSetKernelArg(A B C D) clSetKernelArgSVMPointer(A B C) clSetKernelExecInfo(A B C D)
        clSetEventCallback(A B C D) clSetUserEventStatus(A B) clFlush(A)
        clRetainDevice(A) clUnloadPlatformCompiler(A) clGetKernelSubGroupInfo(A B C D E F G H)
        clGetDeviceAndHostTimer(A B C) clGetHostTimer(A B) clSetDefaultDeviceCommandQueue(A B C)
        clSetProgramSpecializationConstant(A B C D) clSetProgramReleaseCallback(A B C)
        clSetContextDestructorCallback(A B C);
    Orders => clEnqueueBarrier(A) clEnqueueWaitForEvents(A B C);
    Waits => clFinish(A) clWaitForEvents(A B);
    Creates("context") => clCreateContext(A B C D E F) clCreateContextFromType(A B C D E);
    Creates("queue") => clCreateCommandQueue(A B C D) clCreateCommandQueueWithProperties(A B C D);
    Creates("mem") =>
        clCreateBuffer(A B C D E) clCreateSubBuffer(A B C D E) clCreateImage(A B C D E F)
        clCreateImage2D(A B C D E F G H) clCreateImage3D(A B C D E F G H I J) clCreatePipe(A B C D E F)
        clCreateBufferWithProperties(A B C D E F) clCreateImageWithProperties(A B C D E F G);
    Creates("sampler") => clCreateSampler(A B C D E) clCreateSamplerWithProperties(A B C);
    Creates("program") =>
        clCreateProgramWithSource(A B C D E) clCreateProgramWithBinary(A B C D E F G)
        clCreateProgramWithIL(A B C D) clCreateProgramWithBuiltInKernels(A B C D E)
        clLinkProgram(A B C D E F G H I);
    Creates("kernel") => clCreateKernel(A B C) clCloneKernel(A B);
    Creates("event") => clCreateUserEvent(A B);
    CreatesMany("kernel") => clCreateKernelsInProgram(A B C D);
    CreatesMany("device") => clCreateSubDevices(A B C D E);
    Retains("context") => clRetainContext(A);
    Retains("queue") => clRetainCommandQueue(A);
    Retains("mem") => clRetainMemObject(A);
    Retains("sampler") => clRetainSampler(A);
    Retains("program") => clRetainProgram(A);
    Retains("kernel") => clRetainKernel(A);
    Retains("event") => clRetainEvent(A);
    Releases("device") => clReleaseDevice(A);
    Releases("context") => clReleaseContext(A);
    Releases("queue") => clReleaseCommandQueue(A);
    Releases("mem") => clReleaseMemObject(A);
    Releases("sampler") => clReleaseSampler(A);
    Releases("program") => clReleaseProgram(A);
    Releases("kernel") => clReleaseKernel(A);
    Releases("event") => clReleaseEvent(A);
    AllocatesSvm => clSVMAlloc(A B C D);
    FreesSvm => clSVMFree(A B);
    Maps => clEnqueueMapBuffer(A B C D E F G H I J) clEnqueueMapImage(A B C D E F G H I J K L);
    Enqueues =>
        clEnqueueReadBuffer(A B C D E F G H I) clEnqueueWriteBuffer(A B C D E F G H I)
        clEnqueueCopyBuffer(A B C D E F G H I) clEnqueueFillBuffer(A B C D E F G H I)
        clEnqueueReadBufferRect(A B C D E F G H I J K L M N)
        clEnqueueWriteBufferRect(A B C D E F G H I J K L M N)
        clEnqueueCopyBufferRect(A B C D E F G H I J K L M)
        clEnqueueReadImage(A B C D E F G H I J K) clEnqueueWriteImage(A B C D E F G H I J K)
        clEnqueueCopyImage(A B C D E F G H I) clEnqueueFillImage(A B C D E F G H)
        clEnqueueCopyImageToBuffer(A B C D E F G H I) clEnqueueCopyBufferToImage(A B C D E F G H I)
        clEnqueueUnmapMemObject(A B C D E F) clEnqueueMigrateMemObjects(A B C D E F G)
        clEnqueueNDRangeKernel(A B C D E F G H I) clEnqueueTask(A B C D E) clEnqueueMarker(A B)
        clEnqueueMarkerWithWaitList(A B C D) clEnqueueBarrierWithWaitList(A B C D)
        clEnqueueSVMFree(A B C D E F G H) clEnqueueSVMMemcpy(A B C D E F G H)
        clEnqueueSVMMemFill(A B C D E F G H) clEnqueueSVMMap(A B C D E F G H) clEnqueueSVMUnmap(A B C D E)
        clEnqueueSVMMigrateMem(A B C D E F G H);
}
