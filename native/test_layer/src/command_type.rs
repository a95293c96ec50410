//! Has the event of a command that stands in for another report the other's type.

use crate::call::Call;
use crate::functions::Function::*;
use opencl_sys::CL_EVENT_COMMAND_TYPE;
use parking_lot::Mutex;
use std::collections::BTreeMap;

static TYPES: Mutex<BTreeMap<usize, u32>> = Mutex::new(BTreeMap::new());

pub fn stage(call: Call) -> usize {
    if call.asks(clGetEventInfo, CL_EVENT_COMMAND_TYPE)
        && let Some(&command_type) = TYPES.lock().get(&call[0])
    {
        return call.answer(&[command_type]);
    }
    let result = call.proceed();
    if call.succeeded(result)
        && let Some(event) = if call.function == clCreateUserEvent { Some(result) } else { call.event() }
    {
        match call.command_type {
            Some(command_type) => TYPES.lock().insert(event, command_type),
            // An earlier event may have had this address.
            None => TYPES.lock().remove(&event),
        };
    }
    result
}
