//! The wrappers around the driver's functions.
//!
//! Every argument and result of these is an integer or a pointer, so one generic wrapper for each
//! arity serves them all, and the table below says what each means.

use crate::stall;
use crate::state::{DRIVER_LOCK, STATE};
use lazy_static::lazy_static;
use opencl_sys::{CL_COMPLETE, CL_EVENT_COMMAND_EXECUTION_STATUS, cl_icd::cl_icd_dispatch};
use std::mem::transmute_copy;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

#[derive(Clone, Copy)]
enum Role {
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
    /// Returns a pointer; the last two arguments are for the event and the status.
    Maps,
    AllocatesSvm,
    FreesSvm,
}
use Role::*;

struct Hook {
    name: &'static str,
    role: Role,
    real: AtomicUsize,
}

lazy_static! {
    /// Present when the host is a BEAM.
    static ref THREAD_TYPE: Option<unsafe extern "C" fn() -> i32> =
        // SAFETY: the symbol, if there is one, is that function.
        unsafe { std::mem::transmute(libc::dlsym(libc::RTLD_DEFAULT, c"enif_thread_type".as_ptr())) };
}

fn thread() -> &'static str {
    // SAFETY: any thread may ask.
    match THREAD_TYPE.map(|ask| unsafe { ask() }) {
        Some(1) => "normal",
        Some(2 | 3) => "dirty",
        _ => "other",
    }
}

fn word<T: Copy>(value: T) -> usize {
    // SAFETY: the value is an integer or a pointer of exactly the size that is read.
    unsafe {
        match size_of::<T>() {
            4 => transmute_copy::<T, i32>(&value) as usize,
            8 => transmute_copy::<T, u64>(&value) as usize,
            _ => 0,
        }
    }
}

impl Hook {
    /// # Safety
    /// `words` are the arguments of a valid call of the function that the hook describes.
    unsafe fn around<R: Copy>(&self, words: &[usize], real: impl FnOnce() -> R) -> R {
        // A command is about its kernel or its memory, not its queue.
        let object = words[usize::from(matches!(self.role, Enqueues | Maps))];
        let plan = STATE.lock().begin(self.name, thread(), object);
        let _lock = (plan.one_lock && !matches!(self.role, Waits)).then(|| DRIVER_LOCK.lock());
        if !plan.delay.is_zero() {
            std::thread::sleep(plan.delay);
        }
        // SAFETY: the caller's contract.
        unsafe {
            if let Some(code) = plan.fault {
                return self.fail(words, code);
            }
            // Before the call, since afterwards another thread may get the same address.
            match self.role {
                Releases(kind) => STATE.lock().release(kind, words[0]),
                FreesSvm => STATE.lock().release("svm", words[1]),
                Enqueues => {
                    let time = STATE.lock().next_stall();
                    time.and_then(|time| stall::stall(words[0], time));
                }
                _ => {}
            }
            let result = real();
            self.count_new(words, word(result));
            if self.name == "clGetEventInfo" && words[1] as u32 == CL_EVENT_COMMAND_EXECUTION_STATUS {
                let complete = (words[3] as *mut i32).as_mut().filter(|status| **status == CL_COMPLETE);
                complete.into_iter().for_each(|status| *status = STATE.lock().status_of_complete(words[0]));
            }
            result
        }
    }

    unsafe fn fail<R: Copy>(&self, words: &[usize], code: i32) -> R {
        // SAFETY: these roles have a status pointer last, and a null pointer is all zeros.
        unsafe {
            if let (Creates(_) | Maps, Some(status)) =
                (self.role, (words[words.len() - 1] as *mut i32).as_mut())
            {
                *status = code;
            }
            if size_of::<R>() == size_of::<i32>() { transmute_copy(&code) } else { std::mem::zeroed() }
        }
    }

    unsafe fn count_new(&self, words: &[usize], result: usize) {
        let from_end = |distance: usize| words[words.len() - distance];
        let stored = |pointer: usize, count| match pointer {
            0 => &[][..],
            // SAFETY: each role says which arguments point to what, and the call has filled them in.
            _ => unsafe { std::slice::from_raw_parts(pointer as *const usize, count) },
        };
        let (kind, objects) = match self.role {
            Creates(kind) if result != 0 => (kind, &[result][..]),
            AllocatesSvm if result != 0 => ("svm", &[result][..]),
            Retains(kind) if result == 0 => (kind, &words[..1]),
            Enqueues if result == 0 => ("event", stored(from_end(1), 1)),
            Maps if result != 0 => ("event", stored(from_end(2), 1)),
            CreatesMany(kind) if result == 0 => {
                // SAFETY: as above.
                let count = unsafe { (from_end(1) as *const u32).as_ref() }
                    .map_or(from_end(3), |&count| count as usize);
                (kind, stored(from_end(2), count))
            }
            _ => return,
        };
        objects.iter().for_each(|&object| STATE.lock().acquire(kind, object));
    }
}

macro_rules! hooks {
    ($($role:expr => $($name:ident($($argument:ident)*))*;)*) => {
        pub const NAMES: &[&str] = &[$($(stringify!($name)),*),*];

        pub fn install(table: &mut cl_icd_dispatch) {
            stall::REAL.get_or_init(|| *table);
            $($(if let Some(real) = table.$name {
                static HOOK: Hook = Hook { name: stringify!($name), role: $role, real: AtomicUsize::new(0) };

                #[allow(clippy::too_many_arguments)]
                unsafe extern "C" fn wrapper<$($argument: Copy,)* R: Copy>($($argument: $argument),*) -> R {
                    // SAFETY: the wrapper takes the real function's place, so it has the same type.
                    unsafe {
                        let real: unsafe extern "C" fn($($argument),*) -> R = transmute_copy(&HOOK.real.load(Relaxed));
                        HOOK.around(&[$(word($argument)),*], || real($($argument),*))
                    }
                }

                HOOK.real.store(real as usize, Relaxed);
                table.$name = Some(wrapper);
            })*)*
        }
    };
}

hooks! {
    Plain =>
        clGetPlatformInfo(A B C D E) clGetDeviceIDs(A B C D E) clGetDeviceInfo(A B C D E)
        clGetContextInfo(A B C D E) clGetCommandQueueInfo(A B C D E) clGetMemObjectInfo(A B C D E)
        clGetImageInfo(A B C D E) clGetPipeInfo(A B C D E) clGetSamplerInfo(A B C D E)
        clGetProgramInfo(A B C D E) clGetProgramBuildInfo(A B C D E F) clGetKernelInfo(A B C D E)
        clGetKernelArgInfo(A B C D E F) clGetKernelWorkGroupInfo(A B C D E F)
        clGetEventInfo(A B C D E) clGetEventProfilingInfo(A B C D E)
        clGetSupportedImageFormats(A B C D E F)
        clBuildProgram(A B C D E F) clCompileProgram(A B C D E F G H I)
        clSetKernelArg(A B C D) clSetKernelArgSVMPointer(A B C) clSetKernelExecInfo(A B C D)
        clSetEventCallback(A B C D) clSetUserEventStatus(A B) clFlush(A);
    Waits => clFinish(A) clWaitForEvents(A B);
    Creates("context") => clCreateContext(A B C D E F) clCreateContextFromType(A B C D E);
    Creates("queue") => clCreateCommandQueue(A B C D) clCreateCommandQueueWithProperties(A B C D);
    Creates("mem") =>
        clCreateBuffer(A B C D E) clCreateSubBuffer(A B C D E) clCreateImage(A B C D E F)
        clCreateImage2D(A B C D E F G H) clCreateImage3D(A B C D E F G H I J) clCreatePipe(A B C D E F);
    Creates("sampler") => clCreateSampler(A B C D E);
    Creates("program") =>
        clCreateProgramWithSource(A B C D E) clCreateProgramWithBinary(A B C D E F G)
        clCreateProgramWithIL(A B C D) clCreateProgramWithBuiltInKernels(A B C D E)
        clLinkProgram(A B C D E F G H I);
    Creates("kernel") => clCreateKernel(A B C);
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
        clEnqueueMarkerWithWaitList(A B C D) clEnqueueBarrierWithWaitList(A B C D);
}
