//! Every call into the driver, on raw handles. Its safe functions are so by their types alone, given a
//! driver that follows the specification and kernels that stay within their arguments.
//!
//! opencl3's owning wrappers panic in `Drop` and release on the dropping thread, and several of
//! its array arguments are wrong, so objects are made through the raw calls of its cl3 layer.

use crate::runtime::{blocking, reaper};
use crate::sys::*;
use crate::{Error, Result};
use parking_lot::{ReentrantMutex, ReentrantMutexGuard};
use std::ffi::{CString, c_void};
use std::marker::PhantomData;
use std::ptr;
use std::sync::OnceLock;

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

pub(crate) mod commands;
pub mod host;
pub mod layout;
pub(crate) mod notices;
pub(crate) mod objects;
pub(crate) mod pinned;
pub(crate) mod pocl;
pub(crate) mod programs;
pub(crate) mod queries;
pub(crate) mod submission;
pub(crate) mod svm;

pub use commands::NdRange;
pub use objects::{ImageFormat, ImageShape};

/// Held across each call, once a driver has been found that is not thread-safe.
fn take_turn() -> Option<ReentrantMutexGuard<'static, ()>> {
    static TURN: ReentrantMutex<()> = ReentrantMutex::new(());
    blocking::is_serialised().then(|| TURN.lock())
}

pub fn library() -> Result<&'static cl3::OpenClRuntime> {
    // cl3's own lookup costs a function call each time.
    static LIBRARY: OnceLock<std::result::Result<&cl3::OpenClRuntime, String>> = OnceLock::new();
    let library = LIBRARY.get_or_init(|| cl3::load_library().as_ref().map_err(ToString::to_string));
    library.as_ref().copied().map_err(|cause| Error::new("no_library", cause.to_string()))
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

/// A type of driver object.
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
    // Releasing an event frees no buffer, since its command kept those until it completed.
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
    /// What must outlive the object. The reaper drops it after the release.
    kept: Option<Box<dyn Send + Sync>>,
    kind: PhantomData<fn() -> K>,
}

impl<K: Kind> Owned<K> {
    /// # Safety
    /// `pointer` must be a live object of this kind, whose reference passes to the result.
    unsafe fn adopt(pointer: *mut c_void) -> Self {
        Self { address: pointer.expose_provenance(), counted: true, kept: None, kind: PhantomData }
    }

    /// # Safety
    /// `pointer` must be an object of this kind that lives as long as the process.
    unsafe fn permanent(pointer: *mut c_void) -> Self {
        Self { address: pointer.expose_provenance(), counted: false, kept: None, kind: PhantomData }
    }

    fn get(&self) -> *mut c_void {
        ptr::with_exposed_provenance_mut(self.address)
    }

    /// Keeps `more` until the object has been released.
    pub(crate) fn keeping(mut self, more: impl Send + Sync + 'static) -> Self {
        self.kept = Some(Box::new((self.kept.take(), more)));
        self
    }

    pub(crate) fn never_released(mut self) -> Self {
        self.counted = false;
        self
    }

    /// For a thread that may block, when the next call depends on the object being gone.
    pub(crate) fn release_now(mut self) {
        self.take_release()();
    }

    fn take_release(&mut self) -> impl FnOnce() + Send + use<K> {
        let (address, counted, kept) = (self.address, std::mem::take(&mut self.counted), self.kept.take());
        move || {
            if counted {
                let _slow = blocking::slow_if(K::SLOW_TO_RELEASE, blocking::Drivers::ALL);
                // SAFETY: the reference was ours, and `counted` is now clear so it goes only once.
                // Nobody is left to hear of a failure, and trying again could release twice.
                let _ = unsafe { K::release(ptr::with_exposed_provenance_mut(address)) };
            }
            drop(kept);
        }
    }
}

impl<K: Kind> Drop for Owned<K> {
    fn drop(&mut self) {
        if self.counted {
            reaper::defer(self.take_release());
        }
    }
}
