//! Pools of threads for work that may block. Their stacks are large enough for a driver's compiler,
//! which recurses on nested source.

use super::blocking::{self, Drivers};
use super::reaper;
use crate::{Error, Result};
use crossbeam_channel::{Receiver, Sender, unbounded};
use lazy_static::lazy_static;
use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicIsize, AtomicUsize, Ordering::SeqCst};
use std::thread::{self, Builder};
use std::time::Duration;

/// Address space only: pages are committed as the compiler touches them.
const STACK_BYTES: usize = if usize::BITS == 64 { 256 << 20 } else { 16 << 20 };
/// A thread that has had no job for this long exits.
const IDLE_LIFE: Duration = Duration::from_secs(10);

type Job = Box<dyn FnOnce() + Send>;

lazy_static! {
    /// Creates and builds programs.
    pub static ref COMPILERS: ThreadPool = ThreadPool::new("opencl_compiler", 16);
    static ref SUBMITTERS: [ThreadPool; 16] = std::array::from_fn(|_| ThreadPool::new("opencl_submitter", 64));
}

/// Hands commands to a device's driver, which may keep a thread for as long as a queue is busy. Each
/// device has its own, so that one that hangs stops no other.
pub(crate) fn submitters(device_index: usize) -> &'static ThreadPool {
    &SUBMITTERS[device_index % SUBMITTERS.len()]
}

thread_local! {
    static IS_IN_POOL: Cell<bool> = const { Cell::new(false) };
}

/// Starts a thread for each job that finds none idle, up to a limit. Further jobs wait their turn.
pub struct ThreadPool {
    name: &'static str,
    max_threads: usize,
    jobs: (Sender<Job>, Receiver<Job>),
    threads: AtomicUsize,
    /// The idle threads less the waiting jobs.
    spare: AtomicIsize,
}

impl ThreadPool {
    pub(crate) fn new(name: &'static str, max_threads: usize) -> Self {
        Self { name, max_threads, jobs: unbounded(), threads: 0.into(), spare: 0.into() }
    }

    /// Fails only if the pool has no thread and the system gives none.
    pub fn spawn(&'static self, job: impl FnOnce() + Send + 'static) -> Result<()> {
        self.reserve_thread()?;
        // The pool keeps the receiver, so sending cannot fail.
        let _ = self.jobs.0.send(Box::new(job));
        Ok(())
    }

    /// For a job that must not be refused: without a thread, the reaper runs it.
    pub(crate) fn spawn_or_defer(&'static self, job: impl FnOnce() + Send + 'static) {
        match self.reserve_thread() {
            Ok(()) => drop(self.jobs.0.send(Box::new(job))),
            Err(_) => reaper::defer(job),
        }
    }

    fn reserve_thread(&'static self) -> Result<()> {
        let grow = |threads| (threads < self.max_threads).then_some(threads + 1);
        if self.spare.fetch_sub(1, SeqCst) > 0 || self.threads.fetch_update(SeqCst, SeqCst, grow).is_err() {
            return Ok(());
        }
        if let Err(cause) = large_thread(self.name).spawn(|| self.work()) {
            if self.threads.fetch_sub(1, SeqCst) > 1 {
                return Ok(());
            }
            self.spare.fetch_add(1, SeqCst);
            return Err(no_thread(cause));
        }
        self.spare.fetch_add(1, SeqCst);
        Ok(())
    }

    fn work(&self) {
        IS_IN_POOL.set(true);
        loop {
            while let Ok(job) = self.jobs.1.recv_timeout(IDLE_LIFE) {
                survive(job);
                self.spare.fetch_add(1, SeqCst);
            }
            // The count falls first, so that a job which finds no spare thread may start one.
            self.threads.fetch_sub(1, SeqCst);
            if self.spare.fetch_update(SeqCst, SeqCst, |spare| (spare > 0).then_some(spare - 1)).is_ok() {
                return;
            }
            self.threads.fetch_add(1, SeqCst);
        }
    }
}

pub(crate) fn large_thread(name: &str) -> Builder {
    Builder::new().name(name.into()).stack_size(STACK_BYTES)
}

pub(crate) fn no_thread(cause: std::io::Error) -> Error {
    Error::new("system_limit", format!("cannot start a thread: {cause}"))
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
pub(crate) fn on_large_stack<T: Send>(
    drivers: Drivers,
    work: impl FnOnce() -> Result<T> + Send,
) -> Result<T> {
    let _slow = blocking::slow(drivers)?;
    if IS_IN_POOL.get() {
        return work();
    }
    thread::scope(|scope| {
        let thread = large_thread("opencl_stack").spawn_scoped(scope, work).map_err(no_thread)?;
        thread.join().unwrap_or_else(|panic| resume_unwind(panic))
    })
}
