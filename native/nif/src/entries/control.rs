//! Noops, the policy, statistics, and what can be done with any handle.

use super::prelude::*;
use super::table::TABLE;
use crate::dispatch::{self, Class, POLICIES};

pub fn dynamic_noop<'a>(call: &Call<'a>, []: [Term<'a>; 0]) -> Reply<'a> {
    if crate::vm::thread() == crate::vm::Thread::Normal { Err(Error::WouldBlock) } else { call.done() }
}

pub fn dirty_noop<'a>(call: &Call<'a>, []: [Term<'a>; 0]) -> Reply<'a> {
    call.done()
}

pub fn policy<'a>(call: &Call<'a>, []: [Term<'a>; 0]) -> Reply<'a> {
    Ok(encode::name(call.env, POLICIES[dispatch::policy() as usize].0))
}

pub fn set_policy<'a>(call: &Call<'a>, [policy]: [Term<'a>; 1]) -> Reply<'a> {
    let known = POLICIES.iter().find(|(name, _)| encode::name(call.env, name) == policy);
    dispatch::set_policy(
        known.ok_or_else(|| decode::wrong("policy", "`auto`, `dirty` or `inline`", policy))?.1,
    );
    call.done()
}

/// For tests: how many milliseconds a call may take before it is promoted.
pub fn set_promotion_threshold<'a>(call: &Call<'a>, [ms]: [Term<'a>; 1]) -> Reply<'a> {
    let ms = decode::small("the threshold", ms)?.max(1);
    dispatch::promotion::set_threshold(std::time::Duration::from_millis(ms.into()));
    call.done()
}

pub fn stats<'a>(call: &Call<'a>, []: [Term<'a>; 0]) -> Reply<'a> {
    let row = |entry: &&dispatch::Entry| {
        let class = match entry.class {
            Class::Inline => "inline",
            Class::Dynamic => "dynamic",
            Class::Dirty => "dirty",
            Class::Thread => "thread",
        };
        (encode::name(call.env, entry.name), entry.stats.encode(call.env, class))
    };
    call.give(TABLE.iter().map(row).collect::<Vec<_>>())
}

pub fn reset_stats<'a>(call: &Call<'a>, []: [Term<'a>; 0]) -> Reply<'a> {
    TABLE.iter().for_each(|entry| entry.stats.reset());
    call.done()
}

/// Runs an entry point of the dirty class on this scheduler, for the `inline` policy.
pub fn untagged<'a>(call: &Call<'a>, [name, arguments]: [Term<'a>; 2]) -> Reply<'a> {
    let (entry, arguments) =
        named(name, arguments, "of the dirty class", |entry| entry.class == Class::Dirty)?;
    dispatch::run(entry, call.env, &arguments).ok_or(Error::WouldBlock)
}

/// The entry point of this name and its arguments, if it `suits`. An error says that it must be `expected`.
pub fn named<'a>(
    name: Term,
    arguments: Term<'a>,
    expected: &str,
    suits: fn(&dispatch::Entry) -> bool,
) -> Result<(&'static dispatch::Entry, Vec<Term<'a>>)> {
    let (word, arguments): (_, Vec<_>) =
        (decode::word("the operation", name)?, decode::list("arguments", arguments, Ok)?);
    let entry =
        TABLE.iter().find(|entry| entry.name == word && entry.arity == arguments.len() && suits(entry));
    Ok((entry.ok_or_else(|| decode::wrong("the operation", expected, name))?, arguments))
}

pub fn code_name<'a>(call: &Call<'a>, [code]: [Term<'a>; 1]) -> Reply<'a> {
    let code = code.decode().map_err(|_| decode::wrong("code", "an integer", code))?;
    Ok(encode::name(call.env, &opencl_core::runtime::error::code_name(code)))
}

pub fn guard_exit<'a>(call: &Call<'a>, []: [Term<'a>; 0]) -> Reply<'a> {
    opencl_core::runtime::exit::guard_exit();
    call.done()
}

pub fn release<'a>(call: &Call<'a>, [term]: [Term<'a>; 1]) -> Reply<'a> {
    any("the handle", term)?.release();
    call.done()
}

pub fn duplicate<'a>(call: &Call<'a>, [term]: [Term<'a>; 1]) -> Reply<'a> {
    let memory = object::<Memory>("the memory", term)?;
    call.ok(any("the memory", term)?.duplicate(memory).share())
}

/// Keeps a classic mapping with its memory, since the classic unmap names only the memory.
pub fn attach<'a>(call: &Call<'a>, [memory, mapping]: [Term<'a>; 2]) -> Reply<'a> {
    let mapping = open::<opencl_core::queue::mapping::Mapping>("mapping", mapping)?;
    open::<Memory>("memory", memory)?.handle().attach(mapping.handle());
    call.done()
}

pub fn detach<'a>(call: &Call<'a>, [memory]: [Term<'a>; 1]) -> Reply<'a> {
    let mapping = open::<Memory>("memory", memory)?.handle().detach_last();
    call.ok(mapping
        .ok_or_else(|| Error::invalid(opencl_core::sys::CL_INVALID_VALUE, "the memory is not mapped"))?)
}

fn memo_key<'a>(term: Term<'a>) -> Result<&'a [u8]> {
    rustler::Binary::from_term(term)
        .map(|key| key.as_slice())
        .map_err(|_| decode::wrong("key", "a binary", term))
}

pub fn recall<'a>(call: &Call<'a>, [queue, key]: [Term<'a>; 2]) -> Reply<'a> {
    let key = memo_key(key)?;
    match any("queue", queue)?.with_memo("queue", |memo| memo.get(key, call.env))? {
        Some(value) => call.ok(value),
        None => call.give(atoms::miss()),
    }
}

/// The value must not hold the queue, which would then never be collected.
pub fn remember<'a>(call: &Call<'a>, [queue, key, value]: [Term<'a>; 3]) -> Reply<'a> {
    let key = memo_key(key)?;
    any("queue", queue)?.with_memo("queue", |memo| memo.put(key, value))?;
    call.done()
}
