//! Commands that wait for an event of the host's are held here, and staged once it completes.
//!
//! So drivers see only commands that can finish by themselves. They handle the other kind badly:
//! when a user event fails, some lose the commands behind it and some corrupt their heap.

use super::event::{self, Event};
use super::pending::{Pending, Route};
use super::{Queue, staging};
use crate::Result;
use crate::command::Action;
use crate::memory::context::Context;
use crate::runtime::blocking;
use crate::runtime::thread_pool::ThreadPool;
use lazy_static::lazy_static;
use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

/// Looking through more held commands than this is too slow for a thread that must not block.
const QUICK_SCAN: usize = 128;

/// By the serial of their context, in the order they came, so each follows all that it waits for.
static HELD: Mutex<BTreeMap<u64, Vec<Held>>> = Mutex::new(BTreeMap::new());

lazy_static! {
    static ref RELEASER: ThreadPool = ThreadPool::new("opencl_releaser", 1);
}

struct Held {
    queue: Arc<Queue>,
    command: Pending,
}

/// Takes the command out of `slot` if it must wait for the host.
pub(super) fn hold(queue: &Arc<Queue>, slot: &mut Option<Pending>) -> Result<()> {
    let Some(Pending { event, action, waits, route }) = slot else { return Ok(()) };
    // A flow's command names all that it follows, so it passes others that are held.
    let keeps_its_place = event.task.is_none();
    if (!keeps_its_place || queue.holding.load(SeqCst) == 0) && !any_is_held(waits) {
        return Ok(());
    }
    let mut all = blocking::lock(&HELD)?;
    let mut fence = queue.held_fence.lock();
    let follows = if !keeps_its_place {
        Vec::new()
    } else if !queue.in_order && event.follows_all {
        held_since_fence(queue, all.get(&queue.context.serial).map_or(&[], Vec::as_slice))?
    } else {
        fence.upgrade().filter(|fence| fence.is_held()).into_iter().collect()
    };
    if follows.is_empty() && !any_is_held(waits) {
        return Ok(());
    }
    event::check_none_failed(&*waits)?;
    queue.context.check_alive()?;
    if keeps_its_place && (queue.in_order || matches!(action, Action::Barrier)) {
        *fence = Arc::downgrade(event);
    }
    queue.holding.fetch_add(1, SeqCst);
    action.promise_memory();
    event.hold();
    *route = Route::Held(follows);
    let held = slot.take().map(|command| Held { queue: queue.clone(), command });
    all.entry(queue.context.serial).or_default().extend(held);
    Ok(())
}

/// A queue's held commands, back to the last one that follows all before it.
fn held_since_fence(queue: &Queue, held: &[Held]) -> Result<Vec<Arc<Event>>> {
    if held.len() > QUICK_SCAN {
        blocking::check_may_block()?;
    }
    let mut events = Vec::new();
    for event in held.iter().rev().map(|held| &held.command.event).filter(|event| event.is_on(queue)) {
        events.push(event.clone());
        if event.follows_all {
            break;
        }
    }
    Ok(events)
}

fn any_is_held(events: &[Arc<Event>]) -> bool {
    events.iter().any(|event| event.is_held())
}

/// Stages or fails whatever no longer waits for the host. It calls no driver.
pub(super) fn release(context: &Context) {
    let mut all = HELD.lock();
    let held: Vec<_> = all.remove(&context.serial).into_iter().flatten().filter_map(advance).collect();
    if !held.is_empty() {
        all.insert(context.serial, held);
    }
}

/// The same from any thread, and with any lock held.
pub(super) fn release_soon(context: &Arc<Context>) {
    if HELD.try_lock().is_none_or(|all| all.contains_key(&context.serial)) {
        let context = context.clone();
        RELEASER.spawn_or_defer(move || release(&context));
    }
}

pub(super) fn fail_those_of_lost_contexts() {
    RELEASER.spawn_or_defer(|| {
        let contexts: Vec<_> =
            HELD.lock().values().flat_map(|held| held.first()).map(|it| it.queue.context.clone()).collect();
        contexts.iter().filter(|context| context.is_lost()).for_each(|context| release(context));
    });
}

/// Gives the command back if it must stay held.
fn advance(held: Held) -> Option<Held> {
    let (queue, command, follows) = (&held.queue, &held.command, held.command.follows());
    let failure = event::check_none_failed(&command.waits)
        .and_then(|()| event::check_none_failed(command.shares_fate_with()))
        .and_then(|()| queue.context.check_alive());
    // A failed command keeps its place in line, so that those behind it stay in order.
    if any_is_held(follows) || (failure.is_ok() && any_is_held(&command.waits)) {
        return Some(held);
    }
    let Held { queue, command } = held;
    match failure {
        Ok(()) => staging::stage(&queue, command, true),
        Err(error) => command.fail(error),
    }
    queue.holding.fetch_sub(1, SeqCst);
    None
}
