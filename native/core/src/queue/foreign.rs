//! Makes commands wait for those that use the same array from another queue than the array's own.
//!
//! Only commands that share the memory wait, so the rest of the array's queue is not held up.

use super::event::{Event, WaitList};
use super::gate;
use crate::command::Action;
use crate::memory::Memory;
use crate::memory::foreign::User;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

pub(super) fn has_users(action: &Action) -> bool {
    action.memories().any(|memory| memory.storage().foreign_users.are_any())
}

/// Adds the foreign users that `action` must follow.
pub(super) fn follow(action: &Action, waits: &mut WaitList) {
    if has_users(action) {
        action.accesses().iter().for_each(|access| conflicts(&access.storage, access.writes(), waits));
    }
}

/// Adds the pending foreign users of `storage` that a read, or one that `writes`, must follow.
pub(crate) fn conflicts(storage: &Memory, writes: bool, waits: &mut WaitList) {
    storage.foreign_users.update(|users| {
        users.retain(|user| {
            let Some(event) = pending(user) else { return false };
            if writes || user.writes {
                waits.push(event);
            }
            true
        });
    });
}

/// Records that the command of `event` uses `storage`.
pub(crate) fn note(storage: &Memory, event: &Arc<Event>, writes: bool) {
    let is_near = Arc::ptr_eq(&event.context, &storage.context);
    let event = if is_near { event.clone() } else { gate::bridge(&storage.context, event.clone()) };
    // A command stands for the earlier ones of its caller on an in-order queue, which keeps the list short.
    // A held one does not, since it can pass another or fail while that still runs.
    let is_in_line = |event: &Event| !event.is_held() && !event.is_settled();
    let line = event.queue.as_ref().filter(|queue| queue.in_order && is_in_line(&event));
    let is_covered = |other: &Arc<Event>, other_writes: bool| {
        (writes || !other_writes)
            && line
                .is_some_and(|queue| other.is_on(queue) && is_in_line(other) && other.caller == event.caller)
    };
    storage.foreign_users.update(|users| {
        users.retain(|user| pending(user).is_some_and(|other| !is_covered(&other, user.writes)));
        users.push(User { event: Arc::<Event>::downgrade(&event), writes });
    });
    // A flow looks at the users again when this has changed.
    storage.plain_uses.fetch_add(1, SeqCst);
}

fn pending(user: &User) -> Option<Arc<Event>> {
    let event: Arc<Event> = user.event.upgrade()?.downcast().expect("only this module sets it");
    (!event.is_settled()).then_some(event)
}
