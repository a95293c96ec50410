//! Runs an entry point where its class, the policy and the measurements say it should run.

#[allow(unsafe_code)]
pub mod enter;
pub mod origins;
pub mod promotion;
pub mod stats;
pub mod users;

use crate::term::reply::Reply;
use crate::term::{atoms, encode, notices};
use crate::vm::{self, Thread};
use opencl_core::device::Device;
use opencl_core::runtime::blocking::{self, Drivers};
use opencl_core::runtime::caller::{self, Caller};
use opencl_core::runtime::thread_pool;
use opencl_core::{Error, Result};
use promotion::Promotion;
use rustler::{Encoder, Env, Term};
use stats::Stats;
use std::cell::Cell;
use std::ffi::CStr;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};
use std::time::Instant;

#[derive(Clone, Copy, PartialEq)]
pub enum Class {
    /// Never calls the driver.
    Inline,
    /// Inline when that is safe, and otherwise rescheduled as a dirty call.
    Dynamic,
    /// Tagged `DirtyCpu`.
    Dirty,
    /// Hands its work to a thread with a large stack, which answers by message.
    Thread,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Policy {
    Auto,
    Dirty,
    Inline,
}

pub const POLICIES: [(&str, Policy); 3] =
    [("auto", Policy::Auto), ("dirty", Policy::Dirty), ("inline", Policy::Inline)];

static POLICY: AtomicU8 = AtomicU8::new(match option_env!("USE_DIRTY_SCHEDULER") {
    Some(value) if matches!(value.as_bytes(), b"1" | b"true") => Policy::Dirty,
    _ => Policy::Auto,
} as u8);

pub fn policy() -> Policy {
    POLICIES[POLICY.load(Relaxed) as usize].1
}

pub fn set_policy(policy: Policy) {
    POLICY.store(policy as u8, Relaxed);
}

pub type Body = for<'a> fn(&Call<'a>, &[Term<'a>]) -> Result<Term<'a>>;

pub struct Entry {
    pub name: &'static str,
    pub c_name: &'static CStr,
    pub arity: usize,
    pub class: Class,
    pub body: Body,
    pub stats: Stats,
    pub promotion: Promotion,
}

pub struct Call<'a> {
    pub env: Env<'a>,
    pub entry: &'static Entry,
    /// The call is counted by the thread that finishes it.
    handed_over: Cell<bool>,
}

/// `None` asks for the call to be made again on a dirty scheduler.
pub fn run<'a>(entry: &'static Entry, env: Env<'a>, arguments: &[Term<'a>]) -> Option<Term<'a>> {
    if let Some(request) = origins::ask(entry, env) {
        return Some(request);
    }
    let thread = vm::thread();
    let began = Instant::now();
    let pid = env.pid();
    users::note(env, pid);
    caller::set(Caller(vm::pid_word(pid)));
    let call = Call { env, entry, handed_over: Cell::new(false) };
    let body = || thread_pool::catching(|| (entry.body)(&call, arguments));
    let result = if thread == Thread::Normal && policy() != Policy::Inline {
        blocking::without_blocking(body)
    } else {
        body()
    };
    let result = match result {
        Ok(term) => Some(term),
        Err(Error::WouldBlock) if thread == Thread::Normal => None,
        Err(error) => Some(encode::error(Term::map_new(env), &error)),
    };
    if result.is_some() && !call.handed_over.get() {
        entry.stats.ran_on(thread);
    }
    if thread == Thread::Normal {
        let time = began.elapsed();
        entry.stats.held_normal_scheduler(time);
        // A time slice is a millisecond, and the VM counts it in whole percent.
        if result.is_some() && time.as_nanos() >= 1000 {
            rustler::schedule::consume_timeslice(env, (time.as_micros() / 10).clamp(1, 100) as i32);
        }
    }
    result
}

impl<'a> Call<'a> {
    /// Runs driver calls that are usually quick, here or after a move to a dirty scheduler.
    pub fn driver<T>(&self, device: Option<&Device>, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.drivers(device, Drivers::NONE, work)
    }

    /// The same for work that may also enter `others` than the driver of `device`.
    pub fn drivers<T>(
        &self,
        device: Option<&Device>,
        others: Drivers,
        work: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        if policy() == Policy::Dirty {
            blocking::check_may_block()?;
        }
        let drivers = device.map_or(Drivers::ALL, Device::quick_driver).and(others);
        // The core keeps a normal scheduler from such a driver, so there is nothing to measure.
        if device.is_some_and(Device::may_block) {
            let _quick = blocking::quick(drivers)?;
            return work();
        }
        let (entry, index) = (self.entry, device.map_or(0, |device| device.root_index));
        // A promoted call is presumed slow, so that others stay clear of it.
        let (slow, _quick) = blocking::slow_if(entry.promotion.applies(index), drivers)
            .and_then(|slow| Ok((slow, blocking::quick(drivers)?)))
            .inspect_err(|_| entry.stats.was_promoted())?;
        let stopwatch = blocking::Stopwatch::start(drivers, slow.as_ref());
        let result = work();
        let time = stopwatch.elapsed();
        // A refusal says nothing about the driver's speed.
        let is_promoted =
            result.is_ok() && entry.promotion.record(index, time, || stopwatch.overlapped_slow_call());
        // Any other call was on a dirty scheduler already, or under a policy that moves none.
        if is_promoted && blocking::must_not_block() {
            notices::promoted(self.env, entry.name, device, time);
        }
        result
    }

    /// Runs `job` on a compiler thread. It must send the reply, or hand it to another such thread that will.
    pub fn hand_over(&self, address: Term<'a>, job: impl FnOnce(Reply) + Send + 'static) -> Result<()> {
        let (entry, reply) = (self.entry, Reply::new(address, self.env.pid())?);
        thread_pool::COMPILERS.spawn(move || {
            entry.stats.ran_on(vm::thread());
            job(reply);
        })?;
        self.handed_over.set(true);
        Ok(())
    }

    /// Returns `pending`; the result of `job` follows as a message.
    pub fn job<T: Encoder>(
        &self,
        address: Term<'a>,
        job: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Result<Term<'a>> {
        self.hand_over(address, |reply| reply.send(thread_pool::catching(job)))?;
        self.give(atoms::pending())
    }

    pub fn give(&self, value: impl Encoder) -> Result<Term<'a>> {
        Ok(value.encode(self.env))
    }

    pub fn ok(&self, value: impl Encoder) -> Result<Term<'a>> {
        Ok(encode::ok(self.env, value))
    }

    pub fn done(&self) -> Result<Term<'a>> {
        self.give(atoms::ok())
    }
}
