//! The parts of the NIF interface that Rustler leaves raw.

use crate::dispatch::{self, Entry};
use rustler::sys::{self, ErlNifEnv, ErlNifTerm};
use rustler::{Env, SchedulerFlags, Term};
use smallvec::SmallVec;
use std::ffi::c_int;

pub type RawNif = unsafe extern "C" fn(*mut ErlNifEnv, c_int, *const ErlNifTerm) -> ErlNifTerm;

/// It skips dispatch and statistics, to measure the bare cost of entering a NIF.
extern "C" fn noop(_: *mut ErlNifEnv, _: c_int, _: *const ErlNifTerm) -> ErlNifTerm {
    crate::atoms::ok().as_c_arg()
}

rustler::codegen_runtime::inventory::submit!(rustler::Nif {
    name: c"noop".as_ptr(),
    arity: 0,
    flags: 0,
    raw_func: noop
});

pub trait Registered {
    fn entry() -> &'static Entry;
}

/// What the VM calls, on a normal scheduler and again on a dirty one.
///
/// # Safety
/// Only the VM may call it.
pub unsafe extern "C" fn enter<R: Registered>(
    env: *mut ErlNifEnv,
    count: c_int,
    raw: *const ErlNifTerm,
) -> ErlNifTerm {
    let (entry, lifetime) = (R::entry(), ());
    // SAFETY: the VM passes a live environment and `count` of its terms. Rescheduling passes the
    // same terms, and its result is returned at once, as it must be.
    unsafe {
        let bound = Env::new(&lifetime, env);
        let terms: SmallVec<[Term; 10]> =
            (0..count as usize).map(|index| Term::new(bound, *raw.add(index))).collect();
        match dispatch::run(entry, bound, &terms) {
            Some(result) => result.as_c_arg(),
            None => {
                let (flags, again): (_, RawNif) = (SchedulerFlags::DirtyCpu as c_int, enter::<R>);
                sys::enif_schedule_nif(env, entry.c_name.as_ptr(), flags, again, count, raw)
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Thread {
    Normal,
    Dirty,
    Ours,
}

/// The VM's own word on what this thread is.
pub fn thread() -> Thread {
    // SAFETY: any thread may ask.
    match unsafe { sys::enif_thread_type() } {
        sys::ERL_NIF_THR_NORMAL_SCHEDULER => Thread::Normal,
        sys::ERL_NIF_THR_UNDEFINED => Thread::Ours,
        _ => Thread::Dirty,
    }
}

/// The elements of a tuple, unless it has more than `most`. Rustler would copy them all first.
#[inline]
pub fn elements(term: Term, most: usize) -> Option<impl ExactSizeIterator<Item = Term>> {
    let (env, mut count, mut elements) = (term.get_env(), 0, std::ptr::null());
    // SAFETY: on success the VM points at `count` terms of the same environment, which stay while it does.
    unsafe {
        let is_tuple =
            sys::enif_get_tuple(env.as_c_arg(), term.as_c_arg(), &raw mut count, &raw mut elements) != 0;
        let count = count as usize;
        (is_tuple && count <= most).then(|| (0..count).map(move |index| Term::new(env, *elements.add(index))))
    }
}

pub fn tuple(term: Term, most: usize) -> Option<SmallVec<[Term; 5]>> {
    elements(term, most).map(Iterator::collect)
}

/// A local pid is one word, which no other live process has.
pub fn pid_word(pid: rustler::LocalPid) -> usize {
    // SAFETY: the C type is a struct of one term, and a term is an unsigned word.
    unsafe { std::mem::transmute::<sys::ErlNifPid, usize>(*pid.as_c_arg()) }
}
