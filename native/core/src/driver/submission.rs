//! What a driver has been given for one command, and how far it has got with it.

use super::host::{Sink, Source};
use super::*;
use crate::runtime::spin_mutex::SpinMutex;
use smallvec::SmallVec;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

/// Between status queries, when a driver's own wait fails.
const DRAIN_PAUSE: Duration = Duration::from_millis(10);

/// The events of a command's parts, each of which follows the one before, and the host memory that they use.
/// Dropped before they are known to have ended, it leaks that memory, which the device may yet touch.
#[derive(Default)]
pub struct Submission {
    pub(super) parts: SmallVec<[Owned<Event>; 1]>,
    /// How many parts have been seen to complete.
    completed: AtomicUsize,
    /// Where the driver must not be asked about a running command: whether it has said that this one ended.
    has_called_back: Option<Arc<AtomicBool>>,
    pub(super) loans: SpinMutex<SmallVec<[Loan; 1]>>,
}

/// Host memory that the driver has a pointer to.
pub(super) enum Loan {
    Read(Arc<Sink>),
    Write {
        _source: Source,
    },
    /// The flag that opens a window.
    Map(Arc<AtomicBool>),
    /// The pinned buffer of a transfer that stopped halfway.
    Pinned {
        _buffer: Box<pinned::PinnedBuffer>,
    },
}

pub enum Progress {
    Pending,
    Complete,
    /// With the negative status of the part that failed.
    Failed(i32),
}

impl Submission {
    pub fn is_empty(&self) -> bool {
        self.parts.is_empty()
    }

    pub fn last(&self) -> Option<&Owned<Event>> {
        self.parts.last()
    }

    /// A profiling time, of the whole command.
    pub fn time(&self, key: u32) -> Result<u64> {
        let is_end = matches!(key, CL_PROFILING_COMMAND_END | CL_PROFILING_COMMAND_COMPLETE);
        let part = if is_end { self.parts.last() } else { self.parts.first() };
        let none = || Error::driver("clGetEventProfilingInfo", CL_PROFILING_INFO_NOT_AVAILABLE);
        queries::Query::Profile(part.ok_or_else(none)?).number(key)
    }

    /// When these parts were queued, started and ended, unless the driver cannot tell.
    pub fn times(
        &self,
        parts: impl std::slice::SliceIndex<[Owned<Event>], Output = [Owned<Event>]>,
    ) -> Option<[u64; 3]> {
        let parts = self.parts[..].get(parts)?;
        let time = |part: Option<&Owned<Event>>, key| queries::Query::Profile(part?).number(key).ok();
        let queued = time(parts.first(), CL_PROFILING_COMMAND_QUEUED)?;
        let start = time(parts.first(), CL_PROFILING_COMMAND_START)?;
        let end = time(parts.last(), CL_PROFILING_COMMAND_END)?;
        (start <= end).then_some([queued, start, end])
    }

    /// Never waits. Every part is asked, since a driver may report success for those after one that failed.
    /// With `is_overtaken`, a later command has been seen to complete, which saves a call.
    pub fn progress(&self, is_overtaken: bool) -> Result<Progress> {
        if self.has_called_back.as_ref().is_some_and(|flag| !flag.load(SeqCst)) {
            return Ok(Progress::Pending);
        }
        for (index, part) in self.parts.iter().enumerate().skip(self.completed.load(SeqCst)) {
            match status(part)? {
                CL_COMPLETE => self.completed.fetch_max(index + 1, SeqCst),
                code if code < 0 => return Ok(Progress::Failed(code)),
                _ => return Ok(Progress::Pending),
            };
        }
        // A polled status is not a synchronisation point. This wait is, and returns at once.
        if !is_overtaken || !self.loans.lock().is_empty() {
            self.wait()?;
        }
        // The lock is held throughout, so that no other caller sees success before the results are open.
        for loan in self.loans.lock().drain(..) {
            match loan {
                // SAFETY: the read has completed.
                Loan::Read(sink) => unsafe { sink.seal() },
                Loan::Map(is_open) => is_open.store(true, SeqCst),
                Loan::Write { .. } | Loan::Pinned { .. } => {}
            }
        }
        Ok(Progress::Complete)
    }

    pub fn part_count(&self) -> usize {
        self.parts.len()
    }

    /// How many parts `progress` may still have to ask about.
    pub fn parts_left(&self) -> usize {
        self.parts.len() - self.completed.load(SeqCst)
    }

    /// Blocks until the last part has ended.
    pub fn wait(&self) -> Result<()> {
        self.last().map_or(Ok(()), wait)
    }

    /// Blocks until every part has ended, well or badly, and then frees the host memory. False if the
    /// driver cannot tell, so that the device may still be at work.
    pub fn drain(&self) -> bool {
        let has_ended = |part| {
            while wait(part).is_err() {
                match status(part) {
                    Ok(code) if code > CL_COMPLETE => std::thread::sleep(DRAIN_PAUSE),
                    other => return other.is_ok(),
                }
            }
            true
        };
        let is_drained = self.parts.iter().all(has_ended);
        if is_drained {
            let _loans = std::mem::take(&mut *self.loans.lock());
        }
        is_drained
    }

    /// Keeps `progress` from asking the driver until that has called back. Call it before the flush.
    pub fn rely_on_callback(&mut self) {
        extern "C" fn raise(_: cl_event, _: cl_int, flag: *mut c_void) {
            // SAFETY: this is the reference that was given away below, and a callback comes at most once.
            unsafe { Arc::from_raw(flag.cast::<AtomicBool>()) }.store(true, SeqCst);
        }
        let (Some(last), flag) = (self.last(), Arc::new(AtomicBool::new(false))) else { return };
        // It leaks if the driver refuses, which is safer than a guess that no callback will come.
        let given = Arc::into_raw(flag.clone()).cast_mut().cast();
        // SAFETY: the event is live, and the callback owns a reference to its flag.
        let result = unsafe { checked!(clSetEventCallback(last.get(), CL_COMPLETE, Some(raise), given)) };
        self.has_called_back = result.is_ok().then_some(flag);
    }

    /// Has the driver call `C::fired` with `key` when the last part ends. It may do so late, or never.
    pub fn call_back<C: Callback>(&self, key: usize) -> Result<()> {
        extern "C" fn fired<C: Callback>(_: cl_event, _: cl_int, key: *mut c_void) {
            C::fired(key.addr());
        }
        let (Some(last), key) = (self.last(), ptr::without_provenance_mut(key)) else { return Ok(()) };
        // SAFETY: the event is live, and the callback never dereferences its data.
        unsafe { checked!(clSetEventCallback(last.get(), CL_COMPLETE, Some(fired::<C>), key)) }
    }
}

impl Drop for Submission {
    fn drop(&mut self) {
        self.loans.lock().drain(..).for_each(std::mem::forget);
        // One chore for them all, since a replay may have thousands.
        if self.parts.len() > 1 {
            let parts = std::mem::take(&mut self.parts);
            reaper::defer(move || parts.into_iter().for_each(Owned::release_now));
        }
    }
}

pub trait Callback {
    /// Runs on a driver's thread, or inside `call_back`. It must not block, panic or call the driver.
    fn fired(key: usize);
}

pub fn flush(queue: &Owned<Queue>) -> Result<()> {
    // SAFETY: the queue is live.
    unsafe { checked!(clFlush(queue.get())) }
}

/// Positive while the command is pending, zero once it is complete, negative if it failed.
pub fn status(event: &Owned<Event>) -> Result<i32> {
    let mut status: cl_int = CL_QUEUED;
    let (size, value) = (size_of::<cl_int>(), (&raw mut status).cast());
    // SAFETY: this query writes one cl_int.
    unsafe {
        checked!(clGetEventInfo(event.get(), CL_EVENT_COMMAND_EXECUTION_STATUS, size, value, ptr::null_mut()))
    }?;
    Ok(status)
}

pub(super) fn wait(event: &Owned<Event>) -> Result<()> {
    let events = [event.get()];
    // SAFETY: the list holds one live event.
    unsafe { checked!(clWaitForEvents(1, events.as_ptr())) }
}
