//! The parts of the NIF interface that Rustler leaves raw.

pub mod binary;

use rustler::{Term, sys};
use smallvec::SmallVec;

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

/// Whether the process of a [`pid_word`] has yet to begin exiting.
pub fn is_alive(env: rustler::Env, word: usize) -> bool {
    env.is_process_alive(pid(word))
}

/// The process with this registered name. `env` is the current call's, or `None` on a thread of our own.
pub fn whereis(env: Option<rustler::Env>, name: rustler::Atom) -> Option<rustler::LocalPid> {
    let (env, mut pid) =
        (env.map_or(std::ptr::null_mut(), |env| env.as_c_arg()), std::mem::MaybeUninit::uninit());
    // SAFETY: an atom belongs to no environment, and on success the VM has set the pid.
    unsafe {
        let is_found = sys::enif_whereis_pid(env, name.as_c_arg(), pid.as_mut_ptr()) != 0;
        is_found.then(|| rustler::LocalPid::from_c_arg(pid.assume_init()))
    }
}

/// The reverse of [`pid_word`], which must have given `word`.
pub fn pid(word: usize) -> rustler::LocalPid {
    // SAFETY: a local pid is an immediate term, so it stays valid after its process has exited.
    rustler::LocalPid::from_c_arg(unsafe { std::mem::transmute::<usize, sys::ErlNifPid>(word) })
}

/// A local pid is one word, which no other live process has.
pub fn pid_word(pid: rustler::LocalPid) -> usize {
    // SAFETY: the C type is a struct of one term, and a term is an unsigned word.
    unsafe { std::mem::transmute::<sys::ErlNifPid, usize>(*pid.as_c_arg()) }
}
