//! Sends a call back for its origin while a profile is active, since only its process can see its stack.

use super::Entry;
use crate::term::atoms;
use crate::vm;
use opencl_core::profile::{self, origin};
use opencl_core::runtime::caller::Caller;
use rustler::{Encoder, Env, Term};

#[rustfmt::skip]
const MAKE_COMMANDS: &[&str] = &[
    "read", "write", "copy", "fill", "migrate", "launch", "launch_staged", "map", "unmap", "replay", "run_graph",
    "adopt", "prefetch", "fence", "finalize", "begin_task", "end_task", "create_buffer_from", "create_image",
];

pub fn makes_commands(entry: &Entry) -> bool {
    MAKE_COMMANDS.contains(&entry.name)
}

/// `{retry, {origin, Profiles}}`, if the call must come again with its origin.
#[inline]
pub fn ask<'a>(entry: &Entry, env: Env<'a>) -> Option<Term<'a>> {
    let is_needed = origin::is_missing() && makes_commands(entry);
    is_needed.then(|| (atoms::retry(), (atoms::origin(), profiles(env))).encode(env))
}

/// `{Id, Owner | all}` for each active profile.
pub fn profiles(env: Env) -> Term {
    let owner = |owner| match owner {
        Some(Caller(word)) => vm::pid(word).encode(env),
        None => atoms::all().encode(env),
    };
    profile::active().into_iter().map(|(id, who)| (id, owner(who))).collect::<Vec<_>>().encode(env)
}
