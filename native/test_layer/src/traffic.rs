//! Counts how data moves between the host and the device.

use crate::call::Call;
use crate::functions::{Function::*, Role::Creates};
use crate::transfer::Transfer;
use crate::{memory, queues, raw};
use lazy_static::lazy_static;
use opencl_sys::{CL_COMPLETE, CL_EVENT_COMMAND_EXECUTION_STATUS, CL_MEM_COPY_HOST_PTR};
use parking_lot::Mutex;
use std::collections::HashMap;

#[derive(Default)]
struct Counts {
    pinned_read: usize,
    pinned_written: usize,
    pageable_read: usize,
    pageable_written: usize,
    unaligned_pinned: usize,
    most_pinned_in_flight: usize,
    peak_pinned_bytes: usize,
    largest_fill: usize,
    pinned_arguments: usize,
    too_new: usize,
}

/// A command's place among all commands.
#[derive(Clone, Copy)]
struct Place {
    queue: usize,
    in_order: bool,
    number: u64,
}

#[derive(Default)]
struct Traffic {
    counts: Counts,
    pinned_bytes: usize,
    /// The pinned transfers whose end the application has not seen. Going by that, and not by the
    /// device's speed, makes the count the same on every run.
    in_flight: Vec<Place>,
    /// By event, for the commands whose end could show that of a transfer.
    places: HashMap<usize, Place>,
    commands: u64,
}

lazy_static! {
    static ref TRAFFIC: Mutex<Traffic> = Mutex::default();
}

macro_rules! named {
    ($counts:expr, $($name:ident)*) => { [$(format!("{}={}", stringify!($name), $counts.$name)),*] };
}

pub fn report() -> String {
    let counts = &TRAFFIC.lock().counts;
    named!(counts, pinned_read pinned_written pageable_read pageable_written unaligned_pinned
        most_pinned_in_flight peak_pinned_bytes largest_fill pinned_arguments too_new)
    .join(" ")
}

pub fn reset() {
    let mut traffic = TRAFFIC.lock();
    traffic.counts = Counts { peak_pinned_bytes: traffic.pinned_bytes, ..Counts::default() };
    traffic.in_flight.clear();
}

pub fn count_too_new() {
    TRAFFIC.lock().counts.too_new += 1;
}

pub fn pin(bytes: usize) {
    let mut traffic = TRAFFIC.lock();
    traffic.pinned_bytes += bytes;
    traffic.counts.peak_pinned_bytes = traffic.counts.peak_pinned_bytes.max(traffic.pinned_bytes);
}

pub fn unpin(bytes: usize) {
    TRAFFIC.lock().pinned_bytes -= bytes;
}

pub fn seen_finished(event: usize) {
    let mut traffic = TRAFFIC.lock();
    if let Some(place) = traffic.places.remove(&event) {
        traffic.finish(place);
    }
}

impl Traffic {
    fn finish(&mut self, Place { queue, in_order, number }: Place) {
        let earliest = if in_order { 0 } else { number };
        self.in_flight.retain(|other| other.queue != queue || !(earliest..=number).contains(&other.number));
    }

    fn finish_queue(&mut self, queue: usize) {
        self.in_flight.retain(|transfer| transfer.queue != queue);
    }
}

pub fn stage(call: Call) -> usize {
    match call.function {
        clReleaseEvent if call.last_release => _ = TRAFFIC.lock().places.remove(&call[0]),
        clReleaseCommandQueue if call.last_release => TRAFFIC.lock().finish_queue(call[0]),
        // Before the call, so that a fill that is refused counts too.
        clEnqueueFillBuffer => {
            let counts = &mut TRAFFIC.lock().counts;
            counts.largest_fill = counts.largest_fill.max(call[5]);
        }
        _ => {}
    }
    let result = call.proceed();
    if call.succeeded(result) {
        record(&call, result);
    }
    result
}

fn record(call: &Call, result: usize) {
    match call.function {
        clFinish => TRAFFIC.lock().finish_queue(call[0]),
        clWaitForEvents => raw::read_words(call[1], call[0]).into_iter().for_each(seen_finished),
        clGetEventInfo
            if call.key() == CL_EVENT_COMMAND_EXECUTION_STATUS
                && call[3] != 0
                && raw::read::<i32>(call[3]) <= CL_COMPLETE =>
        {
            seen_finished(call[0]);
        }
        function
            if function.role() == Creates("mem")
                && memory::creation_flags(call) & CL_MEM_COPY_HOST_PTR != 0 =>
        {
            let bytes: usize = raw::query(clGetMemObjectInfo, result, opencl_sys::CL_MEM_SIZE);
            TRAFFIC.lock().counts.pageable_written += bytes;
        }
        _ if call.is_launch() => {
            let pinned = memory::used_by(call).iter().filter(|memory| memory.is_pinned()).count();
            TRAFFIC.lock().counts.pinned_arguments += pinned;
            follow(call, false);
        }
        _ if call.is_command() => {
            follow(call, Transfer::of(call).is_some_and(|transfer| count(call, transfer)))
        }
        _ => {}
    }
}

/// Returns whether the transfer is pinned.
fn count(call: &Call, Transfer { host, bytes }: Transfer) -> bool {
    let pinned = memory::is_pinned_address(host);
    let counts = &mut TRAFFIC.lock().counts;
    *match (pinned, call.function.is_read()) {
        (true, true) => &mut counts.pinned_read,
        (true, false) => &mut counts.pinned_written,
        (false, true) => &mut counts.pageable_read,
        (false, false) => &mut counts.pageable_written,
    } += bytes;
    counts.unaligned_pinned += usize::from(pinned && !host.is_multiple_of(64));
    pinned
}

fn follow(call: &Call, is_pinned_transfer: bool) {
    if !is_pinned_transfer && TRAFFIC.lock().in_flight.is_empty() {
        return;
    }
    let in_order = queues::is_in_order(call[0]);
    let mut traffic = TRAFFIC.lock();
    traffic.commands += 1;
    let place = Place { queue: call[0], in_order, number: traffic.commands };
    if is_pinned_transfer {
        traffic.in_flight.push(place);
        traffic.counts.most_pinned_in_flight =
            traffic.counts.most_pinned_in_flight.max(traffic.in_flight.len());
    }
    if call.is_blocking() {
        traffic.finish(place);
    } else if let Some(event) = call.event() {
        traffic.places.insert(event, place);
    }
}
