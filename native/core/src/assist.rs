//! Intel's CPU runtime leaves one core for the thread that waits, and puts it to work in the wait.
//! Our callers wait for a message instead, so this thread waits in their place.

use crate::event::Event;
use crate::{driver, workers};
use crossbeam_channel::{Sender, bounded};
use lazy_static::lazy_static;
use std::sync::{Arc, Weak};

const BACKLOG: usize = 64;

lazy_static! {
    static ref AWAITED: Sender<Weak<Event>> = {
        let (sender, receiver) = bounded::<Weak<Event>>(BACKLOG);
        // Without the thread, commands are only slower.
        let _ = workers::large_thread("opencl_assist").spawn(move || {
            for event in receiver.iter().filter_map(|event| event.upgrade()) {
                // The tracker learns how it ended.
                let _ = event.raw().filter(|_| !event.is_settled()).map(driver::events::wait);
            }
        });
        sender
    };
}

pub(crate) fn wait_for(event: &Arc<Event>) {
    if event.queue.as_ref().is_some_and(|queue| queue.device.works_in_waits) {
        let _ = AWAITED.try_send(Arc::downgrade(event));
    }
}
