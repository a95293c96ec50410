//! Commands that wait for a user event are held here, and reach the driver only once it completes.
//!
//! So drivers see only commands that can finish by themselves. They handle the other kind badly:
//! when a user event fails, some lose the commands behind it and some corrupt their heap.

use crate::command::Action;
use crate::context::Context;
use crate::event::{self, Event, WaitList};
use crate::queue::Queue;
use crate::{Result, first_use, pace, workers};
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

/// Looking through more held commands than this is too slow for a hurried thread.
const QUICK_SCAN: usize = 128;

/// A context keeps these in the order they came, so each follows all that it waits for.
pub(crate) struct Held {
    queue: Arc<Queue>,
    event: Arc<Event>,
    action: Action,
    waits: WaitList,
    /// The held commands that its queue puts before it.
    follows: WaitList,
}

/// Holds the command if it must wait for the host, and otherwise gives it back.
pub(crate) fn hold(
    queue: &Arc<Queue>,
    event: &Arc<Event>,
    action: Action,
    waits: WaitList,
) -> Result<Option<(Action, WaitList)>> {
    // A flow's command names all that it follows, so it passes others that are held.
    let keeps_its_place = event.task.is_none();
    if (!keeps_its_place || queue.holding.load(SeqCst) == 0) && !any_is_held(&waits) {
        return Ok(Some((action, waits)));
    }
    let mut held = pace::lock(&queue.context.held)?;
    let mut fence = queue.held_fence.lock();
    let follows: WaitList = if !keeps_its_place {
        WaitList::new()
    } else if !queue.in_order && waits_for_all(&action, &waits) {
        if held.len() > QUICK_SCAN {
            pace::needs_time()?;
        }
        // Back to the last command of this kind, which follows all that came before it.
        let mut follows = WaitList::new();
        for earlier in held.iter().rev().filter(|earlier| Arc::ptr_eq(&earlier.queue, queue)) {
            follows.push(earlier.event.clone());
            if waits_for_all(&earlier.action, &earlier.waits) {
                break;
            }
        }
        follows
    } else {
        fence.upgrade().filter(|fence| fence.is_held()).into_iter().collect()
    };
    if follows.is_empty() && !any_is_held(&waits) {
        return Ok(Some((action, waits)));
    }
    event::check_none_failed(&waits)?;
    if keeps_its_place && (queue.in_order || matches!(action, Action::Barrier)) {
        *fence = Arc::downgrade(event);
    }
    queue.holding.fetch_add(1, SeqCst);
    event.charge(action.host_bytes());
    held.push(Held { queue: queue.clone(), event: event.clone(), action, waits, follows });
    Ok(None)
}

fn waits_for_all(action: &Action, waits: &WaitList) -> bool {
    waits.is_empty() && matches!(action, Action::Marker | Action::Barrier)
}

fn any_is_held(events: &[Arc<Event>]) -> bool {
    events.iter().any(|event| event.is_held())
}

/// Enqueues or fails whatever no longer waits for the host. This may run the compiler.
pub(crate) fn release(context: &Context) {
    let mut held = context.held.lock();
    *held = std::mem::take(&mut *held).into_iter().filter_map(advance).collect();
}

/// The same from a thread that must not block.
pub(crate) fn release_soon(context: &Arc<Context>) {
    if context.held.try_lock().is_none_or(|held| !held.is_empty()) {
        let context = context.clone();
        workers::spawn_or_defer(move || release(&context));
    }
}

/// Gives the command back if it must stay held.
fn advance(command: Held) -> Option<Held> {
    let failure =
        event::check_none_failed(&command.waits).and_then(|()| event::check_none_failed(&command.follows));
    // A failed command keeps its place in line, so that those behind it stay in order.
    if any_is_held(&command.follows) || (failure.is_ok() && any_is_held(&command.waits)) {
        return Some(command);
    }
    let Held { queue, event, action, waits, .. } = command;
    if let Err(error) = failure.and_then(|()| first_use::enqueue(&queue, &event, action, waits)) {
        event.fail(error);
    }
    // A flush that fails is tried again by the tracker.
    let _ = queue.flush();
    queue.holding.fetch_sub(1, SeqCst);
    None
}
