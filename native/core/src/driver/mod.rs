//! Every call into the driver.
//!
//! opencl3's owning wrappers panic in `Drop` and release on the dropping thread, and several of
//! its array arguments are wrong, so objects are made through the raw calls of its cl3 layer.

use crate::sys::*;
use crate::{Error, Result, pace, reaper};
use parking_lot::{ReentrantMutex, ReentrantMutexGuard};
use std::ffi::{CString, c_void};
use std::marker::PhantomData;
use std::ptr;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Calls the driver and gives back what it returned.
macro_rules! call {
    ($name:ident($($argument:expr),*)) => {{
        let _turn = $crate::driver::take_turn();
        $crate::driver::library()
            .and_then(|library| $crate::driver::present(stringify!($name), library.$name($($argument),*)))
    }};
}

/// A call that returns a status.
macro_rules! checked {
    ($name:ident($($argument:expr),* $(,)?)) => {
        call!($name($($argument),*)).and_then(|code| $crate::driver::check(stringify!($name), code))
    };
}

/// A call that returns a pointer, and its status through one last argument.
macro_rules! pointer {
    ($name:ident($($argument:expr),* $(,)?)) => {{
        let mut code = CL_SUCCESS;
        call!($name($($argument,)* &raw mut code))
            .and_then(|pointer| $crate::driver::non_null(stringify!($name), pointer, code))
    }};
}

/// A call that returns a new object.
macro_rules! created {
    ($($call:tt)*) => {
        pointer!($($call)*).map(|pointer| Owned::adopt(pointer.as_ptr()))
    };
}

pub mod commands;
pub mod events;
pub mod objects;
pub mod programs;
pub mod queries;

pub use objects::SharedBlock;

static SERIALISED: AtomicBool = AtomicBool::new(false);
static TURN: ReentrantMutex<()> = ReentrantMutex::new(());

/// From now on only one thread at a time calls the driver.
pub fn serialise() {
    SERIALISED.store(true, Relaxed);
}

pub fn is_serialised() -> bool {
    SERIALISED.load(Relaxed)
}

fn take_turn() -> Option<ReentrantMutexGuard<'static, ()>> {
    is_serialised().then(|| TURN.lock())
}

pub fn library() -> Result<&'static cl3::OpenClRuntime> {
    cl3::load_library().as_ref().map_err(|cause| Error::new("no_library", cause.to_string()))
}

/// cl3 declares its foreign functions safe. Passing their results through here makes every use
/// of the macros above need an `unsafe` block, and so a reason.
///
/// # Safety
/// The arguments of the call that gave `result` must have met the OpenCL specification.
unsafe fn present<T>(call: &'static str, result: Option<T>) -> Result<T> {
    result.ok_or_else(|| {
        Error::new("unsupported", format!("the OpenCL library has no {call}; install a newer one"))
            .with_code(CL_INVALID_OPERATION)
    })
}

fn check(call: &'static str, code: cl_int) -> Result<()> {
    if code == CL_SUCCESS { Ok(()) } else { Err(Error::driver(call, code)) }
}

fn non_null(call: &'static str, pointer: *mut c_void, code: cl_int) -> Result<ptr::NonNull<c_void>> {
    check(call, code)?;
    ptr::NonNull::new(pointer).ok_or_else(|| Error::driver(call, CL_OUT_OF_RESOURCES))
}

fn c_string(what: &str, text: &[u8]) -> Result<CString> {
    CString::new(text).map_err(|_| Error::argument(format!("{what} must not contain a NUL byte")))
}

/// A list as OpenCL takes it: an empty one must be NULL.
fn list<T>(items: &[T]) -> (cl_uint, *const T) {
    // A list too long for the count is cut short, never overrun.
    let count = cl_uint::try_from(items.len()).unwrap_or(cl_uint::MAX);
    (count, if count == 0 { ptr::null() } else { items.as_ptr() })
}

fn pointers<K: Kind>(objects: &[&Owned<K>]) -> Vec<*mut c_void> {
    objects.iter().map(|object| object.get()).collect()
}

pub trait Kind: 'static {
    const SLOW_TO_RELEASE: bool = true;

    /// # Safety
    /// The caller gives up a reference that it holds to a live object of this kind.
    unsafe fn release(pointer: *mut c_void) -> Result<()>;
}

macro_rules! kinds {
    ($($kind:ident: $release:ident $(, slow = $slow:expr)?;)*) => {$(
        pub enum $kind {}

        impl Kind for $kind {
            $(const SLOW_TO_RELEASE: bool = $slow;)?

            unsafe fn release(pointer: *mut c_void) -> Result<()> {
                // SAFETY: the trait's contract.
                unsafe { checked!($release(pointer)) }
            }
        }
    )*};
}

kinds! {
    Device: clReleaseDevice;
    Context: clReleaseContext;
    Queue: clReleaseCommandQueue;
    Mem: clReleaseMemObject;
    Sampler: clReleaseSampler;
    Program: clReleaseProgram;
    Kernel: clReleaseKernel;
    // Never the last hold on a buffer: the command kept those until it completed.
    Event: clReleaseEvent, slow = false;
}

pub enum Platform {}

impl Kind for Platform {
    unsafe fn release(_: *mut c_void) -> Result<()> {
        Ok(())
    }
}

/// One reference to a live driver object. Dropping it hands the release to the reaper.
pub struct Owned<K: Kind> {
    address: usize,
    counted: bool,
    kind: PhantomData<fn() -> K>,
}

impl<K: Kind> Owned<K> {
    /// Drivers refuse it.
    const NULL: Self = Self { address: 0, counted: false, kind: PhantomData };

    /// # Safety
    /// `pointer` must be a live object of this kind, whose reference passes to the result.
    unsafe fn adopt(pointer: *mut c_void) -> Self {
        Self { address: pointer.expose_provenance(), counted: true, kind: PhantomData }
    }

    /// # Safety
    /// `pointer` must be an object of this kind that lives as long as the process.
    unsafe fn permanent(pointer: *mut c_void) -> Self {
        Self { address: pointer.expose_provenance(), counted: false, kind: PhantomData }
    }

    fn get(&self) -> *mut c_void {
        ptr::with_exposed_provenance_mut(self.address)
    }

    /// For a thread that may block, when the next call depends on the object being gone.
    pub fn release_now(mut self) {
        self.take_release()();
    }

    /// Queues the release, after which the reaper drops `after`. Leaves a null handle, which
    /// drivers refuse.
    pub fn release_later_then(&mut self, after: impl Send + 'static) {
        let release = self.take_release();
        reaper::defer(move || {
            release();
            drop(after);
        });
    }

    fn take_release(&mut self) -> impl FnOnce() + Send + use<K> {
        let (address, counted) = (std::mem::take(&mut self.address), std::mem::take(&mut self.counted));
        move || {
            if counted {
                let _slow = pace::slow_if(K::SLOW_TO_RELEASE);
                // SAFETY: the reference was ours, and `counted` is now clear so it goes only once.
                // Nobody is left to hear of a failure, and trying again could release twice.
                let _ = unsafe { K::release(ptr::with_exposed_provenance_mut(address)) };
            }
        }
    }
}

impl<K: Kind> Drop for Owned<K> {
    fn drop(&mut self) {
        if self.counted {
            self.release_later_then(());
        }
    }
}
