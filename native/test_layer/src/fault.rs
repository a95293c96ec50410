//! A kernel that faults on the device.
//!
//! A marker takes the launch's turn in the queue, and the fault strikes when that completes. The
//! context's callback hears of it before any call or event reports it.

use crate::call::Call;
use crate::functions::{Function::*, Role::*};
use crate::queues;
use crate::raw::{self, Event, driver, query};
use opencl_sys::*;
use parking_lot::{Mutex, ReentrantMutex};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::{CString, c_char};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

#[derive(Clone, Copy)]
struct Plan {
    /// Whether the context is lost. If not, later commands run and report success.
    sticky: bool,
    code: i32,
    skip: u64,
}

/// Never freed, since the driver's callback may come at any time. Its events keep their addresses
/// and the context's from being used again.
struct Fault {
    plan: Plan,
    context: usize,
    queue: usize,
    marker: Event,
    /// The commands behind it that did not run either.
    dropped: Mutex<Vec<Event>>,
    struck: AtomicBool,
}

type Notify = extern "C" fn(*const c_char, usize, usize, usize);

static PLAN: Mutex<Option<Plan>> = Mutex::new(None);
static FAULTS: Mutex<Vec<&'static Fault>> = Mutex::new(Vec::new());
/// Each context's callback and its data. Held during the callback, which may call OpenCL.
static NOTIFY: ReentrantMutex<RefCell<BTreeMap<usize, (Notify, usize)>>> =
    ReentrantMutex::new(RefCell::new(BTreeMap::new()));

pub fn arm(sticky: bool, code: i32, skip: u64) {
    *PLAN.lock() = Some(Plan { sticky, code, skip });
}

pub fn reset() {
    *PLAN.lock() = None;
    FAULTS.lock().clear();
}

/// What an event that the driver has completed reports. It is safe inside the driver's callback.
pub fn status_of_complete(event: usize, context: usize) -> i32 {
    let faults = FAULTS.lock().clone();
    for fault in faults.into_iter().filter(|fault| fault.context == context) {
        let did_not_run =
            fault.marker.0 == event || fault.dropped.lock().iter().any(|other| other.0 == event);
        if did_not_run || fault.plan.sticky && fault.struck.load(SeqCst) {
            fault.strike();
            return fault.plan.code;
        }
    }
    CL_COMPLETE
}

impl Fault {
    fn strike(&self) {
        let callbacks = NOTIFY.lock();
        let callback = callbacks.borrow().get(&self.context).copied();
        if !self.struck.swap(true, SeqCst)
            && let Some((notify, data)) = callback
        {
            let text = format!("test layer: a kernel faulted on the device with code {}", self.plan.code);
            notify(CString::new(text).expect("it has no NUL").as_ptr(), 0, 0, data);
        }
    }

    fn has_struck(&self) -> bool {
        self.marker.is_finished().then(|| self.strike()).is_some()
    }
}

pub fn stage(call: Call) -> usize {
    if call.function.role() == Creates("context") {
        return create_context(&call);
    }
    if call.function == clReleaseContext && call.last_release {
        // The application may now free the callback's data.
        NOTIFY.lock().borrow_mut().remove(&call[0]);
    }
    let mut faults = FAULTS.lock().clone();
    if !faults.is_empty() {
        let context = context_of(&call);
        faults.retain(|fault| Some(fault.context) == context);
    }
    if let Some(fault) = faults.iter().find(|fault| fault.plan.sticky) {
        if fault.has_struck() {
            return call.fail(fault.plan.code);
        }
        if call.is_command() && call[0] == fault.queue && queues::is_in_order(call[0]) {
            return enqueue_behind(fault, &call);
        }
    }
    if call.is_launch()
        && let Some(plan) = take_plan()
    {
        return launch(plan, &call);
    }
    let result = call.proceed();
    if result == 0 { report(&call) } else { result }
}

fn create_context(call: &Call) -> usize {
    let context = call.proceed();
    if context != 0 && call.back(3) != 0 {
        // SAFETY: that is the type of this argument, which is not null.
        let notify = unsafe { std::mem::transmute::<usize, Notify>(call.back(3)) };
        NOTIFY.lock().borrow_mut().insert(context, (notify, call.back(2)));
    }
    context
}

/// The context of a call that a lost context refuses.
fn context_of(call: &Call) -> Option<usize> {
    let of_event = |event| query(clGetEventInfo, event, CL_EVENT_CONTEXT);
    match (call.function, call.function.role()) {
        (clWaitForEvents, _) if call[0] > 0 => Some(of_event(raw::read(call[1]))),
        (clGetEventInfo, _) if call.key() == CL_EVENT_COMMAND_EXECUTION_STATUS => Some(of_event(call[0])),
        (clCreateSubBuffer, _) => Some(query(clGetMemObjectInfo, call[0], CL_MEM_CONTEXT)),
        (_, Creates("mem" | "queue") | AllocatesSvm) => Some(call[0]),
        _ => call.queue().map(queues::context),
    }
}

fn take_plan() -> Option<Plan> {
    PLAN.lock().take_if(|plan| plan.skip.checked_sub(1).map(|left| plan.skip = left).is_none())
}

fn launch(plan: Plan, call: &Call) -> usize {
    extern "C" fn completed(_event: usize, _status: i32, fault: &'static Fault) {
        fault.strike();
    }
    let queue = call[0];
    let marker = call.stand_in(CL_COMMAND_NDRANGE_KERNEL, clEnqueueMarkerWithWaitList, &[queue]);
    let (result, marker) = marker.proceed_with_event();
    let Some(marker) = marker else { return result };
    let context = queues::context(queue);
    let fault: &Fault = Box::leak(Box::new(Fault {
        plan,
        context,
        queue,
        marker,
        dropped: Mutex::default(),
        struck: false.into(),
    }));
    FAULTS.lock().push(fault);
    driver!(clSetEventCallback(
        fault.marker.0,
        CL_COMPLETE,
        completed as *const (),
        std::ptr::from_ref(fault)
    ));
    result
}

/// A lost device runs nothing more. A read that did run could write to memory that the application
/// has freed on hearing of the fault.
fn enqueue_behind(fault: &Fault, call: &Call) -> usize {
    if call.is_blocking() {
        call.instead(clFinish, &[call[0]]).proceed();
        fault.strike();
        return call.fail(fault.plan.code);
    }
    if call.function.role() == Maps
        || call.function == clEnqueueUnmapMemObject
        || call.wait_list_index().is_none()
    {
        return call.proceed();
    }
    let (result, event) =
        call.stand_in(CL_COMMAND_MARKER, clEnqueueMarkerWithWaitList, &[call[0]]).proceed_with_event();
    fault.dropped.lock().extend(event);
    result
}

/// Amends the success of a wait or a status query, during which a fault may have struck.
fn report(call: &Call) -> usize {
    let is_status = call.asks(clGetEventInfo, CL_EVENT_COMMAND_EXECUTION_STATUS);
    if !is_status && call.function.role() != Waits {
        return 0;
    }
    let faults = FAULTS.lock().clone();
    for fault in
        faults.into_iter().filter(|fault| Some(fault.context) == context_of(call) && fault.has_struck())
    {
        if fault.plan.sticky {
            return call.fail(fault.plan.code);
        } else if is_status && call[0] == fault.marker.0 {
            raw::write(call[3], fault.plan.code);
        } else if call.function == clWaitForEvents
            && raw::read_words(call[1], call[0]).contains(&fault.marker.0)
        {
            return call.fail(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
        }
    }
    0
}
