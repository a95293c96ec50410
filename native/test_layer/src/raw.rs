//! The application's memory and the driver's objects, by address.
//!
//! As a driver does, the layer trusts the addresses that it is given: each is null or valid.

use crate::functions::Function::{self, *};
use opencl_sys::{CL_COMPLETE, CL_EVENT_COMMAND_EXECUTION_STATUS};
use std::ffi::CStr;

/// Calls the driver, past every stage.
macro_rules! driver {
    ($function:ident($($argument:expr),*)) => {
        $crate::functions::Function::$function.call(&[$($argument as usize),*])
    };
}
pub(crate) use driver;

/// The value at an address, or zero at null.
pub fn read<T: Copy + Default>(address: usize) -> T {
    // SAFETY: the module's contract.
    if address == 0 { T::default() } else { unsafe { (address as *const T).read_unaligned() } }
}

/// Stores a value, unless the address is null.
pub fn write<T: Copy>(address: usize, value: T) {
    if address != 0 {
        // SAFETY: the module's contract.
        unsafe { (address as *mut T).write_unaligned(value) }
    }
}

pub fn read_words(address: usize, count: usize) -> Vec<usize> {
    let count = if address == 0 { 0 } else { count };
    (0..count).map(|index| read(address + index * size_of::<usize>())).collect()
}

pub fn read_text(address: usize) -> String {
    if address == 0 {
        return String::new();
    }
    // SAFETY: the module's contract.
    unsafe { CStr::from_ptr(address as *const _) }.to_string_lossy().into_owned()
}

/// The driver's answer to a query of a fixed size, or zero if it has none.
pub fn query<T: Copy + Default>(function: Function, object: usize, key: u32) -> T {
    let mut value = T::default();
    function.call(&[object, key as usize, size_of::<T>(), &raw mut value as usize, 0]);
    value
}

/// The handles from a function whose last arguments are their count, room and count again.
pub fn list(function: Function, first: &[usize]) -> Vec<usize> {
    let mut count = 0u32;
    function.call(&[first, &[0, 0, &raw mut count as usize]].concat());
    let mut handles = vec![0; count as usize];
    if count > 0 && function.call(&[first, &[handles.len(), handles.as_mut_ptr() as usize, 0]].concat()) != 0
    {
        handles.clear();
    }
    handles
}

/// A reference that the layer holds. It must not be used inside a driver's callback, where PoCL
/// holds the event's lock.
pub struct Event(pub usize);

impl Event {
    pub fn retain(handle: usize) -> Self {
        driver!(clRetainEvent(handle));
        Self(handle)
    }

    pub fn is_finished(&self) -> bool {
        query::<i32>(clGetEventInfo, self.0, CL_EVENT_COMMAND_EXECUTION_STATUS) <= CL_COMPLETE
    }
}

impl Clone for Event {
    fn clone(&self) -> Self {
        Self::retain(self.0)
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        driver!(clReleaseEvent(self.0));
    }
}
