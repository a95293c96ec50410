//! Intel's CPU runtime leaves one core for the thread that waits, and puts it to work in the wait.
//! Our callers wait for a message instead, so this thread waits in their place.

use super::event::Event;
use crate::device::quirks::Quirk;
use crate::runtime::thread_pool;
use crossbeam_channel::{Sender, bounded};
use lazy_static::lazy_static;
use std::sync::{Arc, Weak};

const BACKLOG: usize = 64;

lazy_static! {
    static ref AWAITED: Sender<Weak<Event>> = {
        let (sender, receiver) = bounded::<Weak<Event>>(BACKLOG);
        // Without the thread, commands are only slower.
        let _ = thread_pool::large_thread("opencl_assist").spawn(move || {
            for event in receiver.iter().filter_map(|event| event.upgrade()) {
                // The tracker learns how it ended.
                let _ = event.submission().filter(|_| !event.is_settled()).map(|submission| submission.wait());
            }
        });
        sender
    };
}

pub(super) fn wait_for(event: &Arc<Event>) {
    if event.queue.as_ref().is_some_and(|queue| queue.device.quirks.has(Quirk::WorksInWaits)) {
        let _ = AWAITED.try_send(Arc::downgrade(event));
    }
}
