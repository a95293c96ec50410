//! Profiles. While any is active, a call that makes commands is sent back for its origin, and comes again through
//! `profiled`.

use super::control;
use super::prelude::*;
use crate::dispatch::{self, Class, origins};
use crate::vm;
use opencl_core::memory::ledger;
use opencl_core::profile::log::{Kind, Row, Site};
use opencl_core::profile::origin::{self, Origin};
use opencl_core::profile::{self, Profile};
use opencl_core::queue::user_event;
use opencl_core::runtime::blocking;
use opencl_core::runtime::caller::Caller;
use rustler::Encoder;
use std::time::Duration;

/// `owner` is a pid, or `all`.
pub fn begin_profile<'a>(call: &Call<'a>, [owner]: [Term<'a>; 1]) -> Reply<'a> {
    let owner = (atoms::all() != owner).then(|| decode::pid("owner", owner)).transpose()?;
    let profile = Profile::begin(owner.map(|pid| Caller(vm::pid_word(pid))), ledger::on_devices());
    call.ok(Handle::new(Arc::new(profile), None).share())
}

pub fn profiles<'a>(call: &Call<'a>, []: [Term<'a>; 0]) -> Reply<'a> {
    Ok(origins::profiles(call.env))
}

/// Runs an entry point for a caller that belongs to the profiles with these `ids`.
pub fn profiled<'a>(call: &Call<'a>, [name, arguments, ids, place]: [Term<'a>; 4]) -> Reply<'a> {
    let (entry, arguments) = control::named(name, arguments, "one that makes commands", |entry| {
        origins::makes_commands(entry) || entry.name == "untagged"
    })?;
    if entry.class == Class::Dirty {
        blocking::check_may_block()?;
    }
    let origin = Origin::new(&self::ids(ids)?, site(place)?);
    origin::with(origin, || dispatch::run(entry, call.env, &arguments)).ok_or(Error::WouldBlock)
}

fn ids(term: Term) -> Result<Vec<u64>> {
    decode::list("the profiles", term, |id| Ok(decode::size("a profile", id)? as u64))
}

/// `{File, Line}` or `undefined`.
pub fn site(term: Term) -> Result<Option<Site>> {
    decode::optional(term, |term| {
        let [file, line] = decode::fields("the site", term)?;
        Ok(Site { file: decode::label(file)?, line: decode::size("the line", line)? })
    })
}

/// For compiling that has just ended, after so many nanoseconds.
pub fn note_compiling<'a>(call: &Call<'a>, [profiles, name, time]: [Term<'a>; 3]) -> Reply<'a> {
    let time = Duration::from_nanos(decode::size("the time", time)? as u64);
    profile::note_compiling(&ids(profiles)?, &decode::label(name)?, time);
    call.done()
}

/// Gives `pending` while commands that can end by themselves have not.
pub fn stop_profile<'a>(call: &Call<'a>, [profile]: [Term<'a>; 1]) -> Reply<'a> {
    let profile = object::<Profile>("profile", profile)?;
    profile.stop();
    if profile.is_pending(!user_event::any_is_open()) { call.give(atoms::pending()) } else { call.done() }
}

pub fn report_profile<'a>(call: &Call<'a>, [profile]: [Term<'a>; 1]) -> Reply<'a> {
    let (report, env) = (object::<Profile>("profile", profile)?.report(), call.env);
    let row = |row: &Row| {
        let undefined = || atoms::undefined().encode(env);
        let (file, line) = match &row.site {
            Some(site) => (site.file.encode(env), site.line.encode(env)),
            None => (undefined(), undefined()),
        };
        encode::map(
            env,
            &[
                ("name", &&*row.name),
                ("file", &file),
                ("line", &line),
                ("device", &row.device.name),
                ("calls", &row.calls),
                ("time", &row.nanoseconds),
                ("bytes", &row.bytes),
            ],
        )
    };
    let rows = |kind| report.rows.iter().filter(|row| row.kind == kind).map(row).collect::<Vec<_>>();
    call.ok(encode::map(
        env,
        &[
            ("kernels", &rows(Kind::Kernel)),
            ("transfers", &rows(Kind::Transfer)),
            ("compile_time", &(report.compile_time.as_nanos() as u64)),
            ("peak_memory", &report.peak_memory),
            ("left_out", &report.left_out),
            ("unmeasured", &report.unmeasured),
            ("untraced", &report.untraced),
            ("trace", &report.trace),
        ],
    ))
}
