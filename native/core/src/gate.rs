//! Events that follow others without the driver's help, and so across contexts.

use crate::context::Context;
use crate::event::{self, Event};
use crate::{Result, held};
use std::sync::Arc;

/// An event of `context` that ends as `awaited` does.
pub(crate) fn bridge(context: &Arc<Context>, awaited: Arc<Event>) -> Arc<Event> {
    let gate = Event::of_user(context);
    let own = gate.clone();
    when_all(vec![awaited.clone()], move || open(&own, event::check_none_failed(&[awaited])));
    gate
}

/// Calls `then` once all have ended, on this thread or the tracker's. It must not block.
pub(crate) fn when_all(mut events: Vec<Arc<Event>>, then: impl FnOnce() + Send + 'static) {
    // The latest is likely to end last, so one callback usually does for all.
    while let Some(event) = events.pop() {
        if !event.poll() {
            return event.then(move || when_all(events, then));
        }
    }
    then();
}

/// Ends an event that the host owns, from a thread that must not block.
pub(crate) fn open(gate: &Arc<Event>, result: Result<()>) {
    match result {
        Ok(()) => gate.complete(),
        Err(error) => gate.fail(error),
    }
    held::release_soon(&gate.context);
}
