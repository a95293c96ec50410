//! Calls that block behind a busy queue, though the application did not ask them to.

use crate::call::Call;
use crate::functions::{Function::*, Role::Maps};
use crate::raw::Event;
use crate::transfer::Transfer;
use crate::{memory, queues};
use parking_lot::Mutex;
use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

/// A queue's unfinished commands.
#[derive(Default)]
struct Backlog {
    events: VecDeque<Event>,
    /// Those that other threads are enqueueing now.
    entering: usize,
}

static BACKLOGS: Mutex<BTreeMap<usize, Arc<Mutex<Backlog>>>> = Mutex::new(BTreeMap::new());

pub fn stage(call: Call) -> usize {
    let drain = |queue| _ = call.instead(clFinish, &[queue]).proceed();
    let blocked = call.settings.blocked.contains(&call.function);
    let Some(queue) = call.queue() else {
        if blocked {
            queues::for_each(drain);
        }
        if call.function == clReleaseCommandQueue && call.last_release {
            let backlog = BACKLOGS.lock().remove(&call[0]);
            drop(backlog);
        }
        return call.proceed();
    };
    let result = match call.settings.depth {
        Some(depth) if call.is_command() => enqueue_within(depth, &call),
        _ => call.proceed(),
    };
    if call.succeeded(result) && (blocked || call.settings.block_transfers && uses_pageable_memory(&call)) {
        drain(queue);
    }
    result
}

fn uses_pageable_memory(call: &Call) -> bool {
    if call.function.role() == Maps {
        return memory::find(call[1]).is_none_or(|memory| !memory.is_pinned());
    }
    Transfer::of(call).is_some_and(|transfer| !memory::is_pinned_address(transfer.host))
}

fn enqueue_within(depth: usize, call: &Call) -> usize {
    let backlog = BACKLOGS.lock().entry(call[0]).or_default().clone();
    wait_for_room(depth, call, &backlog);
    let (result, event) = call.proceed_with_event();
    let mut backlog = backlog.lock();
    backlog.entering -= 1;
    backlog.events.extend(event);
    result
}

fn wait_for_room(depth: usize, call: &Call, backlog: &Mutex<Backlog>) {
    let mut is_lost = false;
    loop {
        let mut backlog = backlog.lock();
        while backlog.events.front().is_some_and(Event::is_finished) {
            backlog.events.pop_front();
        }
        let is_full = |backlog: &Backlog| backlog.events.len() + backlog.entering >= depth;
        let is_unordered = is_full(&backlog) && !queues::is_in_order(call[0]);
        if is_unordered {
            backlog.events.retain(|event| !event.is_finished());
        }
        if is_lost || !is_full(&backlog) {
            backlog.entering += 1;
            return;
        }
        let next_to_finish = backlog.events.front().filter(|_| !is_unordered).cloned();
        drop(backlog);
        is_lost = call.instead(clFlush, &[call[0]]).proceed() != 0;
        match next_to_finish {
            Some(event) => _ = call.instead(clWaitForEvents, &[1, &raw const event.0 as usize]).proceed(),
            // OpenCL has no wait for the first of several events.
            None => std::thread::sleep(Duration::from_micros(200)),
        }
    }
}
