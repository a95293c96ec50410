//! How much memory is in use, who may hold it, and the pools.

use super::prelude::*;
use crate::dispatch::users;
use crate::term::memo;
use opencl_core::memory::ledger;
use opencl_core::memory::pool;
use opencl_core::runtime::exit;
use opencl_core::runtime::reaper;
use rustler::Encoder;

pub fn memory_stats<'a>(call: &Call<'a>, []: [Term<'a>; 0]) -> Reply<'a> {
    Ok(encode::map(
        call.env,
        &[
            ("allocated", &ledger::ALLOCATED.bytes()),
            ("pooled", &ledger::POOLED.bytes()),
            ("peak", &ledger::peak()),
            ("in_use", &ledger::in_use()),
            ("held", &(ledger::HELD.bytes() + ledger::HOST.bytes())),
            ("goal", &ledger::goal()),
            ("releasing", &(reaper::backlog() > 0)),
            ("running", &exit::has_busy_queues()),
            ("spells", &exit::busy_spells()),
        ],
    ))
}

pub fn accept_growth<'a>(call: &Call<'a>, []: [Term<'a>; 0]) -> Reply<'a> {
    ledger::accept_growth();
    call.done()
}

/// The live processes that have called us: `all`, or the `recent` ones, which have since this was last asked.
pub fn users<'a>(call: &Call<'a>, [which]: [Term<'a>; 1]) -> Reply<'a> {
    call.give(users::list(atoms::all() == which))
}

pub fn pool_stats<'a>(call: &Call<'a>, [context]: [Term<'a>; 1]) -> Reply<'a> {
    let stats = object::<Context>("context", context)?.pool.stats();
    let limit = stats.limit.map_or(atoms::infinity().encode(call.env), |limit| limit.encode(call.env));
    call.ok(encode::map(
        call.env,
        &[
            ("allocated", &stats.allocated),
            ("pooled", &stats.pooled),
            ("hits", &stats.hits),
            ("misses", &stats.misses),
            ("pool_cap", &stats.cap),
            ("memory_limit", &limit),
        ],
    ))
}

/// Whether the pool has a buffer for an array of this size.
pub fn pool_has<'a>(call: &Call<'a>, [context, size]: [Term<'a>; 2]) -> Reply<'a> {
    let (context, size) = (object::<Context>("context", context)?, decode::size("size", size)?);
    call.give(context.pool.has(size, opencl_core::sys::CL_MEM_READ_WRITE))
}

/// Of one context, or of `all`.
pub fn trim<'a>(call: &Call<'a>, [context]: [Term<'a>; 1]) -> Reply<'a> {
    let context = (atoms::all() != context).then(|| object::<Context>("context", context)).transpose()?;
    memo::trim(context.as_ref());
    call.ok(context.map_or_else(pool::trim_all, |context| context.trim()))
}
