//! Who the current thread is working for, so that a late error can go to the one whose call it was.

use std::cell::Cell;

/// Tells the host's callers apart. For the BEAM it is a process.
#[derive(Clone, Copy, PartialEq)]
pub struct Caller(pub usize);

thread_local! {
    static CURRENT: Cell<Option<Caller>> = const { Cell::new(None) };
}

/// The host calls this whenever it enters.
pub fn set(caller: Caller) {
    CURRENT.set(Some(caller));
}

/// `None` on our own threads.
pub(crate) fn current() -> Option<Caller> {
    CURRENT.get()
}

/// Does work of our own, whose commands are to hear none of the errors that are kept for the caller.
pub(crate) fn as_nobody<T>(work: impl FnOnce() -> T) -> T {
    let caller = CURRENT.take();
    let result = work();
    CURRENT.set(caller);
    result
}
