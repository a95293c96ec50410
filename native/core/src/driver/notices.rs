//! What drivers tell a context's callback. After a fault, that is the only place where they say why.

use crate::runtime::spin_mutex::SpinMutex;
use std::collections::VecDeque;
use std::ffi::{CStr, c_char, c_void};
use std::time::Instant;

/// Of all contexts together. Drivers also report every refused call this way.
const MAX_NOTICES: usize = 64;
const MAX_BYTES: usize = 1000;

/// The key of a context, when the notice came, and its text; oldest first.
static NOTICES: SpinMutex<VecDeque<(usize, Instant, String)>> = SpinMutex::new(VecDeque::new());

/// The callback's data is only a key, so it may fire after its context has gone.
pub(super) extern "C" fn receive(text: *const c_char, _: *const c_void, _: usize, key: *mut c_void) {
    if text.is_null() {
        return;
    }
    // SAFETY: a driver passes a NUL-terminated string.
    let text = unsafe { CStr::from_ptr(text) }.to_bytes();
    let text = String::from_utf8_lossy(&text[..text.len().min(MAX_BYTES)]).trim().into();
    let mut notices = NOTICES.lock();
    if notices.len() == MAX_NOTICES {
        notices.pop_front();
    }
    notices.push_back((key.addr(), Instant::now(), text));
}

/// The notices of one context whose time is `wanted`, oldest first.
pub fn of_context(key: usize, wanted: impl Fn(Instant) -> bool) -> Vec<String> {
    let notices = NOTICES.lock();
    notices
        .iter()
        .filter(|(own, time, _)| *own == key && wanted(*time))
        .map(|notice| notice.2.clone())
        .collect()
}
