//! Commands that do not start until their queue is flushed.
//!
//! Each waits for its queue's gate, a user event. What the specification counts as a flush opens it:
//! `clFlush`, `clFinish`, `clWaitForEvents`, a blocking command and `clReleaseCommandQueue`. A status
//! query, a callback and a wait list in another queue do not.

use crate::call::Call;
use crate::functions::Function::*;
use crate::queues;
use crate::raw::{self, Event, driver, query};
use opencl_sys::{CL_COMPLETE, CL_EVENT_COMMAND_QUEUE};
use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::sync::Arc;

#[derive(Default)]
struct Gate {
    closed: Option<Arc<Event>>,
    /// The threads that are blocked in the queue. To close the gate now could strand them.
    waiters: usize,
}

static GATES: Mutex<BTreeMap<usize, Arc<Mutex<Gate>>>> = Mutex::new(BTreeMap::new());

pub fn stage(call: Call) -> usize {
    // Gates outlive the setting, which a reset may have removed.
    match call.function {
        clFlush => open(call[0]),
        clReleaseCommandQueue => {
            open(call[0]);
            if call.last_release {
                GATES.lock().remove(&call[0]);
            }
        }
        clWaitForEvents if !GATES.lock().is_empty() => {
            for event in raw::read_words(call[1], call[0]) {
                open(query(clGetEventInfo, event, CL_EVENT_COMMAND_QUEUE));
            }
        }
        function if function == clFinish || call.is_blocking() => return wait(&call),
        _ if call.settings.lazy_flush && call.is_command() => return enqueue(call),
        _ => {}
    }
    call.proceed()
}

fn gate(queue: usize) -> Arc<Mutex<Gate>> {
    GATES.lock().entry(queue).or_default().clone()
}

fn open(queue: usize) {
    let gate = GATES.lock().get(&queue).cloned();
    if let Some(event) = gate.and_then(|gate| gate.lock().closed.take()) {
        driver!(clSetUserEventStatus(event.0, CL_COMPLETE));
    }
}

fn wait(call: &Call) -> usize {
    let gate = gate(call[0]);
    gate.lock().waiters += 1;
    open(call[0]);
    let result = call.proceed();
    gate.lock().waiters -= 1;
    result
}

fn enqueue(mut call: Call) -> usize {
    let (queue, Some(index)) = (call[0], call.wait_list_index()) else { return call.proceed() };
    let (count, list) = (call[index], call[index + 1]);
    let is_invalid = (count == 0) != (list == 0);
    // With a list, these would no longer wait for everything before them.
    let waits_for_all = matches!(call.function, clEnqueueMarkerWithWaitList | clEnqueueBarrierWithWaitList)
        && count == 0
        && !queues::is_in_order(queue);
    if is_invalid || waits_for_all {
        return call.proceed();
    }
    let Some(event) = close(queue) else { return call.proceed() };
    let mut events = raw::read_words(list, count);
    events.push(event.0);
    call[index..index + 2].copy_from_slice(&[events.len(), events.as_ptr() as usize]);
    call.proceed()
}

fn close(queue: usize) -> Option<Arc<Event>> {
    let gate = gate(queue);
    let mut gate = gate.lock();
    if gate.closed.is_none() && gate.waiters == 0 {
        let event = driver!(clCreateUserEvent(queues::context(queue), 0));
        gate.closed = (event != 0).then(|| Arc::new(Event(event)));
    }
    gate.closed.clone()
}
