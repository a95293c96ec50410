//! The queues that the application holds.

use crate::call::Call;
use crate::functions::{Function::*, Role::*};
use crate::raw::{driver, query};
use opencl_sys::{CL_QUEUE_CONTEXT, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, CL_QUEUE_PROPERTIES};
use parking_lot::Mutex;
use std::collections::BTreeSet;

static QUEUES: Mutex<BTreeSet<usize>> = Mutex::new(BTreeSet::new());

pub fn stage(call: Call) -> usize {
    if call.function == clReleaseCommandQueue && call.last_release {
        QUEUES.lock().remove(&call[0]);
    }
    let result = call.proceed();
    if call.function.role() == Creates("queue") && result != 0 {
        QUEUES.lock().insert(result);
    }
    result
}

/// Each queue stays alive meanwhile, though another thread may release it.
pub fn for_each(visit: impl Fn(usize)) {
    let queues: Vec<_> =
        QUEUES.lock().iter().copied().filter(|&queue| driver!(clRetainCommandQueue(queue)) == 0).collect();
    for queue in queues {
        visit(queue);
        driver!(clReleaseCommandQueue(queue));
    }
}

pub fn context(queue: usize) -> usize {
    query(clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT)
}

pub fn is_in_order(queue: usize) -> bool {
    query::<u64>(clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES) & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE
        == 0
}
