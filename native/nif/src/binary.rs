//! Binaries that reach the driver and come back without being copied.

use opencl_core::Result;
use opencl_core::host::{self, Filled, Sink, Source};
use rustler::{Binary, Encoder, Env, NewBinary, OwnedBinary, OwnedEnv, Resource, ResourceArc, Term, sys};
use std::mem::MaybeUninit;
use std::ptr::NonNull;

/// Copying this much is cheaper than keeping a reference.
const SMALL: usize = 1024;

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

/// Room from the VM's allocator, which counts it as binary memory and reuses its pages.
pub fn sink(size: usize) -> Result<Sink> {
    if size <= SMALL {
        return Sink::on_heap(size);
    }
    let mut raw = MaybeUninit::<sys::ErlNifBinary>::uninit();
    // SAFETY: `OwnedBinary::new` would abort on failure. On success the binary is initialised,
    // has `size` bytes that stay in place, and is ours alone.
    unsafe {
        if sys::enif_alloc_binary(size, raw.as_mut_ptr()) == 0 {
            return Err(host::out_of_memory(size));
        }
        let raw = raw.assume_init();
        let room = NonNull::slice_from_raw_parts(NonNull::new_unchecked(raw.data), size);
        Ok(Sink::new(room, Box::new(OwnedBinary::from_raw(raw))))
    }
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
