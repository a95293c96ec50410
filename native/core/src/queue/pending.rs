//! A command that the driver does not have yet, and who hears if it never will.

use super::event::{Event, WaitList};
use super::first_use;
use crate::Error;
use crate::command::{Action, Output};
use crate::runtime::error::{COMMAND_FAILED, DEVICE_LOST, TASK_FAILED};
use std::sync::Arc;

/// A command that has been checked and admitted.
pub(super) struct Pending {
    pub event: Arc<Event>,
    pub action: Action,
    pub waits: WaitList,
    pub route: Route,
}

/// How a command comes to the driver, which decides who hears of a refusal.
pub(super) enum Route {
    /// On its caller's thread, which gets the error.
    Direct,
    /// Staged, while its caller waits for this event to hear whether the driver took it.
    Confirmed(Arc<Event>),
    /// Staged, and its caller has gone on. Whoever next looks at its memory or its queue hears.
    Unconfirmed,
    /// Held, behind these commands of its queue, whose failure it shares. Only its event reports a refusal.
    Held(Vec<Arc<Event>>),
}

impl Pending {
    pub fn follows(&self) -> &[Arc<Event>] {
        if let Route::Held(events) = &self.route { events } else { &[] }
    }

    /// Fails the command, so that the failure reaches whoever relies on it.
    pub fn fail(self, error: Error) {
        let Self { event, action, route, .. } = self;
        let is_unheard = matches!(route, Route::Unconfirmed) && !action.is_observed();
        let keeps_reason = !is_unheard || error.has_reason(DEVICE_LOST) || error.has_reason(TASK_FAILED);
        // The reason changes, since for a lack of memory a later caller would collect garbage in vain.
        let error = if keeps_reason { error } else { error.because(COMMAND_FAILED) };
        event.settle(|| {
            let error = event.named(error.clone());
            match (&route, &event.task, &event.queue) {
                (Route::Confirmed(_), ..) => {}
                (_, None, Some(queue)) if is_unheard => {
                    first_use::poison_outputs(&action, &as_earlier(&error), false);
                    queue.unheard.lock().get_or_insert_with(|| as_earlier(&error));
                }
                // A flow takes a replica for up to date once it has enqueued the transfer to it.
                (_, Some(_), _) if matches!(action.output(), Output::Uploaded | Output::Copied) => {
                    first_use::poison_outputs(&action, &as_earlier(&error), true);
                }
                _ => first_use::poison_unused_outputs(&action, &as_earlier(&error)),
            }
            Err(error)
        });
        if let Route::Confirmed(confirmation) = route {
            confirmation.end(Err(error));
        }
    }
}

/// The error that later commands get for this one.
fn as_earlier(error: &Error) -> Error {
    const CAUSE: &str = "an earlier command failed";
    match error {
        Error::Failed(failure) if failure.reason != TASK_FAILED && !failure.message.starts_with(CAUSE) => {
            error.clone().because(COMMAND_FAILED).about(CAUSE)
        }
        _ => error.clone(),
    }
}
