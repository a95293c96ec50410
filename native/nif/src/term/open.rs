//! Decodes handles into the objects that they stand for.

use super::decode;
use super::handle::{Handle, Shared, Target};
use opencl_core::device::Device;
use opencl_core::program::{Program, kernel::Kernel};
use opencl_core::queue::event::Event;
use opencl_core::{Error, Result};
use rustler::Term;
use std::ops::Deref;
use std::sync::Arc;

/// A decoded handle, and the object that it stood for at that moment.
pub struct Opened<'a, T> {
    pub object: Arc<T>,
    resource: Term<'a>,
}

pub fn open<'a, T: Target>(name: &str, term: Term<'a>) -> Result<Opened<'a, T>> {
    let wrong = || misplaced(name, T::NOUN, term);
    let resource = Handle::resource_in(term).ok_or_else(wrong)?;
    let handle: &Handle = resource.try_get_resource().ok_or_else(wrong)?;
    let object = handle.object(name)?;
    Ok(Opened { object: object.ok_or_else(wrong)?, resource })
}

#[cold]
fn misplaced(name: &str, noun: &str, term: Term) -> Error {
    let error = decode::wrong(name, noun, term);
    match noun {
        _ if term.is_tuple() => error,
        Kernel::NOUN => error.advising("get one from a program with `opencl_program:kernel/2`"),
        Program::NOUN => error.advising("build one with `opencl_program:build/2`"),
        Device::NOUN => error.advising("get one with `opencl_device:default/0` or `opencl_device:select/1`"),
        Event::NOUN if term.is_list() => error.advising("wait for several with `opencl_event:await_all/1`"),
        _ => error,
    }
}

pub fn object<T: Target>(name: &str, term: Term) -> Result<Arc<T>> {
    open(name, term).map(|opened| opened.object)
}

pub fn objects<T: Target, C: FromIterator<Arc<T>>>(name: &str, term: Term) -> Result<C> {
    decode::list(name, term, |item| object(name, item))
}

pub fn any(name: &str, term: Term) -> Result<Shared> {
    let resource = Handle::resource_in(term).and_then(Shared::of_resource);
    resource.ok_or_else(|| decode::wrong(name, "a handle", term))
}

impl<T> Opened<'_, T> {
    pub fn handle(&self) -> Shared {
        Shared::of_resource(self.resource).expect("it was decoded once already")
    }

    /// A handle for something made from this object.
    pub fn child<C: Target>(&self, object: Arc<C>) -> Handle {
        Handle::new(object, Some(self.handle()))
    }
}

impl<T> Deref for Opened<'_, T> {
    type Target = Arc<T>;

    fn deref(&self) -> &Arc<T> {
        &self.object
    }
}
