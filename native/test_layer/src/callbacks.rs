//! Events' callbacks, which come late or never, and carry the status of a fault.

use crate::call::Call;
use crate::functions::Function::*;
use crate::raw::{Event, query};
use crate::settings::Callbacks;
use crate::{fault, traffic};
use opencl_sys::{CL_COMPLETE, CL_EVENT_CONTEXT};
use parking_lot::{Condvar, Mutex};
use std::collections::VecDeque;
use std::sync::Once;
use std::time::{Duration, Instant};

struct Callback {
    function: extern "C" fn(usize, i32, usize),
    data: usize,
    event: usize,
    context: usize,
    status: i32,
    /// The delay, and a reference that keeps the event valid until then.
    late: Option<(Duration, Event)>,
}

/// In the order of their times.
static DUE: Mutex<VecDeque<(Instant, Box<Callback>)>> = Mutex::new(VecDeque::new());
static CHANGED: Condvar = Condvar::new();
/// Held during each late callback, so that none enters a driver that is being unloaded.
static EXITING: Mutex<bool> = Mutex::new(false);

pub fn stage(mut call: Call) -> usize {
    if call.function != clSetEventCallback || call[2] == 0 {
        return call.proceed();
    }
    let event = call[0];
    let late = match call.settings.callbacks {
        Callbacks::Never => return 0,
        Callbacks::Prompt => None,
        Callbacks::Late(delay) => {
            start_timer();
            Some((delay, Event::retain(event)))
        }
    };
    // SAFETY: that is the type of this argument, which is not null.
    let function = unsafe { std::mem::transmute::<usize, extern "C" fn(usize, i32, usize)>(call[2]) };
    let context = query(clGetEventInfo, event, CL_EVENT_CONTEXT);
    let callback =
        Box::into_raw(Box::new(Callback { function, data: call[3], event, context, status: 0, late }));
    call[2..].copy_from_slice(&[fired as *const () as usize, callback as usize]);
    let result = call.proceed();
    if result != 0 {
        // SAFETY: the driver refused it, so it is still ours.
        drop(unsafe { Box::from_raw(callback) });
    }
    result
}

extern "C" fn fired(_event: usize, status: i32, mut callback: Box<Callback>) {
    callback.status = status;
    if status == CL_COMPLETE {
        callback.status = fault::status_of_complete(callback.event, callback.context);
    }
    let Some((delay, _)) = callback.late else { return callback.deliver() };
    let (time, mut due) = (Instant::now() + delay, DUE.lock());
    let place = due.partition_point(|(other, _)| *other <= time);
    due.insert(place, (time, callback));
    if place == 0 {
        CHANGED.notify_one();
    }
}

impl Callback {
    fn deliver(&self) {
        if self.status <= CL_COMPLETE {
            traffic::seen_finished(self.event);
        }
        (self.function)(self.event, self.status, self.data);
    }
}

fn start_timer() {
    extern "C" fn stop() {
        *EXITING.lock() = true;
    }
    static STARTED: Once = Once::new();
    STARTED.call_once(|| {
        // SAFETY: `stop` may run at any time.
        unsafe { libc::atexit(stop) };
        std::thread::spawn(|| {
            loop {
                let callback = next_due();
                let exiting = EXITING.lock();
                if *exiting {
                    return std::mem::forget(callback);
                }
                callback.deliver();
                drop(callback);
            }
        });
    });
}

fn next_due() -> Box<Callback> {
    let mut due = DUE.lock();
    loop {
        match due.front() {
            None => CHANGED.wait(&mut due),
            Some(&(time, _)) if time > Instant::now() => _ = CHANGED.wait_until(&mut due, time),
            Some(_) => return due.pop_front().expect("it has a front").1,
        }
    }
}
