//! Events and flushing.

use super::*;

pub fn flush(queue: &Owned<Queue>) -> Result<()> {
    // SAFETY: the queue is live.
    unsafe { checked!(clFlush(queue.get())) }
}

/// Positive while the command is pending, zero once it is complete, negative if it failed.
pub fn status(event: &Owned<Event>) -> Result<i32> {
    let mut status: cl_int = CL_QUEUED;
    let (size, value) = (size_of::<cl_int>(), (&raw mut status).cast());
    // SAFETY: this query writes one cl_int.
    unsafe {
        checked!(clGetEventInfo(event.get(), CL_EVENT_COMMAND_EXECUTION_STATUS, size, value, ptr::null_mut()))
    }?;
    Ok(status)
}

pub fn wait(event: &Owned<Event>) -> Result<()> {
    let events = [event.get()];
    // SAFETY: the list holds one live event.
    unsafe { checked!(clWaitForEvents(1, events.as_ptr())) }
}

/// Has the driver pass `key` to the tracker when the event completes.
pub fn call_back(event: &Owned<Event>, key: usize) -> Result<()> {
    extern "C" fn fired(_: cl_event, _: cl_int, key: *mut c_void) {
        crate::tracker::fired(key.addr());
    }
    // SAFETY: the callback never dereferences its data, so it may fire late or never.
    unsafe {
        checked!(clSetEventCallback(event.get(), CL_COMPLETE, Some(fired), ptr::without_provenance_mut(key)))
    }
}
