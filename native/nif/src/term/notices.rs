//! Messages to the process `opencl_notices`, about what no caller has asked. Without it they are dropped.

use super::{atoms, encode};
use crate::vm;
use opencl_core::Error;
use opencl_core::device::Device;
use rustler::{Env, OwnedEnv, Term};
use std::time::Duration;

/// From the call that was slow.
pub fn promoted(env: Env, operation: &str, device: Option<&Device>, time: Duration) {
    if let Some(listener) = vm::whereis(Some(env), atoms::opencl_notices()) {
        let (name, device) = (encode::name(env, operation), device.map_or("", |device| &device.name));
        let _ = env.send(&listener, (atoms::promoted(), name, device, time.as_nanos() as u64));
    }
}

/// Only from a thread of our own.
pub fn lost(device: &Device, why: &Error) {
    if let Some(listener) = vm::whereis(None, atoms::opencl_notices()) {
        let _ = OwnedEnv::new().send_and_clear(&listener, |env| {
            (atoms::lost(), &device.name, encode::error(Term::map_new(env), why))
        });
    }
}
