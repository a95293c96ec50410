//! Binaries that reach the driver and come back without being copied.

use opencl_core::driver::host::{Filled, Source};
use rustler::{Binary, Encoder, Env, NewBinary, OwnedEnv, Resource, ResourceArc, Term};
use std::ptr::NonNull;

/// Copying this much is cheaper than keeping a reference.
const SMALL: usize = 4096;

pub fn source(binary: Binary) -> Source {
    if binary.len() <= SMALL {
        return binary.to_vec().into();
    }
    // The saved term shares the bytes, and stops the VM from growing or moving them.
    let owner = OwnedEnv::new();
    let saved = owner.save(binary);
    let bytes = owner
        .run(|env| NonNull::from(Binary::from_term(saved.load(env)).expect("it was a binary").as_slice()));
    // SAFETY: the bytes belong to a term in `owner`, which is never cleared.
    unsafe { Source::borrowed(bytes, Box::new(owner)) }
}

struct Kept(Option<Filled>);

#[rustler::resource_impl]
impl Resource for Kept {}

pub fn of_result<'a>(env: Env<'a>, result: &Filled) -> Term<'a> {
    if result.bytes().len() <= SMALL {
        return copied(env, result.bytes());
    }
    let kept = ResourceArc::new(Kept(Some(result.clone())));
    kept.make_binary(env, |kept| kept.0.as_ref().map_or(&[], Filled::bytes)).encode(env)
}

/// When a module is purged, the VM frees its resource types that have no instance. Our threads
/// would go on using this one.
pub fn pin_resource_type() {
    std::mem::forget(ResourceArc::new(Kept(None)));
}

pub fn copied<'a>(env: Env<'a>, bytes: &[u8]) -> Term<'a> {
    NewBinary::from_slice(env, bytes).into()
}
