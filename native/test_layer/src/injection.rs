//! Counts calls and live objects, and delays, fails or crashes the calls that it was told to.

use crate::call::Call;
use crate::functions::{Function::*, Role::*};
use crate::state::{DRIVER_LOCK, STATE};
use crate::{raw, stall};
use lazy_static::lazy_static;
use opencl_sys::{CL_COMPLETE, CL_EVENT_COMMAND_EXECUTION_STATUS};

lazy_static! {
    /// Present when the host is a BEAM.
    static ref THREAD_TYPE: Option<unsafe extern "C" fn() -> i32> =
        // SAFETY: the symbol, if there is one, is that function.
        unsafe { std::mem::transmute(libc::dlsym(libc::RTLD_DEFAULT, c"enif_thread_type".as_ptr())) };
}

fn thread() -> &'static str {
    // SAFETY: any thread may ask.
    match THREAD_TYPE.map(|ask| unsafe { ask() }) {
        Some(1) => "normal",
        Some(2 | 3) => "dirty",
        _ => "other",
    }
}

pub fn stage(mut call: Call) -> usize {
    if call.settings.crashes.contains(&call.function) {
        std::process::abort();
    }
    let role = call.function.role();
    // A command is about its kernel or its memory, not its queue.
    let object = call[usize::from(matches!(role, Enqueues | Maps))];
    let plan = STATE.lock().begin(call.function, thread(), object);
    let _lock = (plan.one_lock && role != Waits).then(|| DRIVER_LOCK.lock());
    if !plan.delay.is_zero() {
        std::thread::sleep(plan.delay);
    }
    if let Some(code) = plan.failure {
        return call.fail(code);
    }
    // Before the call, since afterwards another thread may get the same address.
    match role {
        Releases(kind) => call.last_release = STATE.lock().release(kind, call[0]),
        FreesSvm => _ = STATE.lock().release("svm", call[1]),
        Enqueues => {
            let time = STATE.lock().next_stall();
            time.into_iter().for_each(|time| stall::stall(call[0], time));
        }
        _ => {}
    }
    let result = call.proceed();
    if call.succeeded(result) {
        count_new(&call, result);
        if call.asks(clGetEventInfo, CL_EVENT_COMMAND_EXECUTION_STATUS)
            && raw::read::<i32>(call[3]) == CL_COMPLETE
        {
            raw::write(call[3], STATE.lock().status_of_complete(call[0]));
        }
    }
    result
}

fn count_new(call: &Call, result: usize) {
    let acquire = |kind, object| STATE.lock().acquire(kind, object);
    match call.function.role() {
        Creates(kind) => acquire(kind, result),
        AllocatesSvm => acquire("svm", result),
        Retains(kind) => acquire(kind, call[0]),
        Enqueues | Maps => call.event().into_iter().for_each(|event| acquire("event", event)),
        CreatesMany(kind) => {
            let count =
                if call.back(1) == 0 { call.back(3) } else { raw::read::<u32>(call.back(1)) as usize };
            raw::read_words(call.back(2), count).into_iter().for_each(|object| acquire(kind, object));
        }
        _ => {}
    }
}
