//! The functions that the VM calls.

use super::Entry;
use crate::term::atoms;
use rustler::sys::{self, ErlNifEnv, ErlNifTerm};
use rustler::{Env, SchedulerFlags, Term};
use smallvec::SmallVec;
use std::ffi::c_int;

type RawNif = unsafe extern "C" fn(*mut ErlNifEnv, c_int, *const ErlNifTerm) -> ErlNifTerm;

/// It skips dispatch and statistics, to measure the bare cost of entering a NIF.
extern "C" fn noop(_: *mut ErlNifEnv, _: c_int, _: *const ErlNifTerm) -> ErlNifTerm {
    atoms::ok().as_c_arg()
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
        match super::run(entry, bound, &terms) {
            Some(result) => result.as_c_arg(),
            None => {
                let (flags, again): (_, RawNif) = (SchedulerFlags::DirtyCpu as c_int, enter::<R>);
                sys::enif_schedule_nif(env, entry.c_name.as_ptr(), flags, again, count, raw)
            }
        }
    }
}
