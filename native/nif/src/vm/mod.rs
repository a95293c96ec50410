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
    // SAFETY: the reverse of `pid_word`. The VM looks the pid up, and `env` is that of a call.
    unsafe {
        let pid = std::mem::transmute::<usize, sys::ErlNifPid>(word);
        sys::enif_is_process_alive(env.as_c_arg(), &raw const pid) != 0
    }
}

/// A local pid is one word, which no other live process has.
pub fn pid_word(pid: rustler::LocalPid) -> usize {
    // SAFETY: the C type is a struct of one term, and a term is an unsigned word.
    unsafe { std::mem::transmute::<sys::ErlNifPid, usize>(*pid.as_c_arg()) }
}
