//! What happens when a device faults: its context is lost, and every pending command fails.

use super::event::Event;
use crate::Error;
use crate::command::Action;
use crate::driver::submission::Submission;
use crate::runtime::error::{COMMAND_FAILED, code_name};
use crate::runtime::thread_pool::ThreadPool;
use lazy_static::lazy_static;
use std::sync::Arc;

lazy_static! {
    /// A pool of its own, since a lost device may never answer.
    static ref DRAINERS: ThreadPool = ThreadPool::new("opencl_drainer", 4);
}

/// Why a command that was accepted cannot complete.
pub(super) enum Fault {
    /// It ended with this negative status.
    Status(i32),
    /// The same, but only its dependants fail.
    Confined(i32),
    /// The driver failed a wait or a status query, so nothing is known of it.
    Call(Error),
    /// The context had been lost already.
    Elsewhere,
}

impl Fault {
    /// A flow knows all that depends on a task. So its other tasks go on if the driver shows no other sign
    /// of a fault: it has told the context's callback nothing, and the wait for the task succeeds.
    pub fn of_status(event: &Event, submission: &Submission, status: i32) -> Self {
        let is_confined = event.task.is_some()
            && !event.context.has_recent_notice()
            && submission.parts_left() == 1
            && submission.wait().is_ok();
        if is_confined { Self::Confined(status) } else { Self::Status(status) }
    }
}

/// Loses the event's context, and gives the error for its waiters. Call it while settling the event, so
/// that no other thread settles it as a mere victim.
pub(super) fn record(event: &Event, fault: Fault) -> Error {
    let (context, is_own) = (&event.context, matches!(fault, Fault::Status(_)));
    let failed = |status| {
        let message = format!("a command failed on the device, with status {status} ({})", code_name(status));
        Error::new(COMMAND_FAILED, message).with_code(status)
    };
    let cause = match fault {
        Fault::Confined(status) => return failed(status),
        Fault::Status(status) => Some(failed(status)),
        Fault::Call(error) => Some(error),
        Fault::Elsewhere => None,
    };
    let cause = cause.filter(|_| !context.is_lost());
    if is_own && cause.is_some() {
        event.task.iter().for_each(|task| task.faulted());
    }
    let is_first = cause.is_some_and(|cause| context.lose(cause));
    let error = context.check_alive().expect_err("it has just been lost");
    if is_first && is_own { error.because(COMMAND_FAILED) } else { error }
}

/// Keeps the memory of a failed command until the device has let go of it. If the driver cannot tell,
/// host memory and shared virtual memory are never freed. Buffers are the driver's to look after.
pub(super) fn quarantine(event: Arc<Event>, action: Action) {
    DRAINERS.spawn_or_defer(move || {
        if !event.submission().is_some_and(|submission| submission.drain()) {
            let shared = action.memories().filter(|memory| memory.storage().shared_address().is_some());
            shared.cloned().for_each(std::mem::forget);
        }
    });
}
