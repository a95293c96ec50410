//! Threads with stacks large enough for a driver's compiler, which recurses on nested source.

use crate::{Error, Result, pace, reaper};
use lazy_static::lazy_static;
use parking_lot::{Condvar, Mutex, MutexGuard};
use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::thread::{self, Builder};
use std::time::Duration;

/// Address space only: pages are committed as the compiler touches them.
const STACK_BYTES: usize = if usize::BITS == 64 { 256 << 20 } else { 16 << 20 };
const MAX_THREADS: usize = 16;
const IDLE_LIFE: Duration = Duration::from_secs(10);

#[derive(Default)]
struct Workers {
    jobs: VecDeque<Box<dyn FnOnce() + Send>>,
    threads: usize,
    idle: usize,
}

lazy_static! {
    static ref WORKERS: Mutex<Workers> = Mutex::default();
    static ref JOB_ADDED: Condvar = Condvar::new();
}

pub(crate) fn large_thread(name: &str) -> Builder {
    Builder::new().name(name.into()).stack_size(STACK_BYTES)
}

pub(crate) fn no_thread(cause: std::io::Error) -> Error {
    Error::new("system_limit", format!("cannot start a thread: {cause}"))
}

/// Runs `job` on a worker, starting one if all are busy.
pub fn spawn(job: impl FnOnce() + Send + 'static) -> Result<()> {
    let mut workers = pace::lock(&WORKERS)?;
    workers.hire()?;
    workers.give(Box::new(job));
    Ok(())
}

/// For a job that must not be refused.
pub(crate) fn spawn_or_defer(job: impl FnOnce() + Send + 'static) {
    match pace::lock(&WORKERS).and_then(|mut workers| workers.hire().map(|()| workers)) {
        Ok(mut workers) => workers.give(Box::new(job)),
        Err(_) => reaper::defer(job),
    }
}

impl Workers {
    fn hire(&mut self) -> Result<()> {
        if self.idle <= self.jobs.len() && self.threads < MAX_THREADS {
            match large_thread("opencl_worker").spawn(work) {
                Ok(_) => self.threads += 1,
                Err(cause) if self.threads == 0 => return Err(no_thread(cause)),
                Err(_) => {}
            }
        }
        Ok(())
    }

    fn give(&mut self, job: Box<dyn FnOnce() + Send>) {
        self.jobs.push_back(job);
        JOB_ADDED.notify_one();
    }
}

fn work() {
    let mut workers = WORKERS.lock();
    loop {
        while let Some(job) = workers.jobs.pop_front() {
            MutexGuard::unlocked(&mut workers, || survive(job));
        }
        workers.idle += 1;
        let waited = JOB_ADDED.wait_for(&mut workers, IDLE_LIFE);
        workers.idle -= 1;
        if waited.timed_out() && workers.jobs.is_empty() {
            workers.threads -= 1;
            return;
        }
    }
}

/// Keeps a service thread alive through a panic, which the panic hook has already printed.
pub(crate) fn survive(work: impl FnOnce()) {
    let _ = catch_unwind(AssertUnwindSafe(work));
}

/// Turns a panic into an error, so that whoever waits for the result still gets one.
pub fn catching<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("");
        Err(Error::new("internal_error", format!("a bug in the binding; please report it: {text}")))
    })
}

/// Runs a slow driver call that may start the compiler, and waits for it.
pub(crate) fn on_large_stack<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    let _slow = pace::slow()?;
    thread::scope(|scope| {
        let thread = large_thread("opencl_stack").spawn_scoped(scope, work).map_err(no_thread)?;
        thread.join().unwrap_or_else(|panic| resume_unwind(panic))
    })
}
