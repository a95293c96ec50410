//! Events that follow others without the driver's help, and so across contexts.

use super::event::{self, Event};
use super::held;
use crate::Result;
use crate::memory::context::Context;
use parking_lot::Mutex;
use std::sync::Arc;

/// An event of `context` that ends as `awaited` does.
pub(crate) fn bridge(context: &Arc<Context>, awaited: Arc<Event>) -> Arc<Event> {
    let gate = Event::of_host(context);
    let own = gate.clone();
    when_all(vec![awaited.clone()], move || open(&own, event::check_none_failed([&awaited])));
    gate
}

/// Calls `then` once all have ended, on this thread or the tracker's. It must not block.
pub(crate) fn when_all(mut events: Vec<Arc<Event>>, then: impl FnOnce() + Send + 'static) {
    // The latest is likely to end last, so one callback usually does for all.
    while let Some(event) = events.pop() {
        if !event.poll() {
            return after(&event, move || when_all(events, then));
        }
    }
    then();
}

fn after(event: &Arc<Event>, next: impl FnOnce() + Send + 'static) {
    let shared = Arc::new(Mutex::new(Some(next)));
    let call = move || shared.lock().take().map_or((), |next| next());
    let later = call.clone();
    if event.subscribe(Box::new(move |_| later())).is_err() {
        call();
    }
}

/// Ends an event that the host owns, from a thread that must not block.
pub(crate) fn open(gate: &Arc<Event>, result: Result<()>) {
    gate.end(result);
    held::release_soon(&gate.context);
}
