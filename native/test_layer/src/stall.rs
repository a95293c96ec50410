//! Holds a queue up on the device, while the call that enqueues on it returns at once.

use opencl_sys::{CL_COMPLETE, CL_QUEUE_CONTEXT, cl_context, cl_icd::cl_icd_dispatch};
use std::ptr::{null_mut, with_exposed_provenance_mut};
use std::sync::OnceLock;
use std::time::Duration;

/// The driver's own functions.
pub static REAL: OnceLock<cl_icd_dispatch> = OnceLock::new();

/// # Safety
/// `queue` must be a live queue.
pub unsafe fn stall(queue: usize, time: Duration) -> Option<()> {
    let (real, queue) = (REAL.get()?, with_exposed_provenance_mut(queue));
    let (complete, release) = (real.clSetUserEventStatus?, real.clReleaseEvent?);
    let mut context: cl_context = null_mut();
    // SAFETY: the caller's contract; the event is ours until the thread has completed and released it.
    unsafe {
        let room = (&raw mut context).cast();
        real.clGetCommandQueueInfo?(queue, CL_QUEUE_CONTEXT, size_of::<cl_context>(), room, null_mut());
        let gate = real.clCreateUserEvent?(context, null_mut());
        real.clEnqueueBarrierWithWaitList?(queue, 1, &raw const gate, null_mut());
        let gate = gate.expose_provenance();
        std::thread::spawn(move || {
            std::thread::sleep(time);
            complete(with_exposed_provenance_mut(gate), CL_COMPLETE);
            release(with_exposed_provenance_mut(gate));
        });
    }
    Some(())
}
