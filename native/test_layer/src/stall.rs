//! Holds a queue up on the device, while the call that enqueues on it returns at once.

use crate::queues;
use crate::raw::{Event, driver};
use opencl_sys::CL_COMPLETE;
use std::time::Duration;

pub fn stall(queue: usize, time: Duration) {
    let gate = Event(driver!(clCreateUserEvent(queues::context(queue), 0)));
    driver!(clEnqueueBarrierWithWaitList(queue, 1, &raw const gate.0, 0));
    std::thread::spawn(move || {
        std::thread::sleep(time);
        driver!(clSetUserEventStatus(gate.0, CL_COMPLETE));
        drop(gate);
    });
}
