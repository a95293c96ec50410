//! Mapped access to memory.

use super::commands::{once_confirmed, place, region};
use super::flows;
use super::prelude::*;
use crate::vm::binary;
use opencl_core::queue::event::WaitList;
use opencl_core::queue::mapping::Mapping;
use opencl_core::runtime::blocking::Drivers;

/// Gives `{Mapping, Event | none}`.
pub fn map<'a>(
    call: &Call<'a>,
    [memory, at, size, access, live, queue, wait_for]: [Term<'a>; 7],
) -> Reply<'a> {
    let (place, access) = (place(memory, at)?, decode::bits("`access`", access, names::MAP_FLAGS)?);
    let (queue, foreign) = flows::with_foreign(queue)?;
    flows::before_command(call, &foreign)?;
    let (region, queue, mut waits): (_, _, WaitList) =
        (region(size, &place)?, open::<Queue>("queue", queue)?, objects("`wait_for`", wait_for)?);
    let (mapping, confirmation) =
        if decode::flag("`live`", live)? {
            (Mapping::live(&queue, place, region, access)?, None)
        } else {
            for array in &foreign {
                let writes = access != opencl_core::sys::CL_MAP_READ;
                waits.extend(call.drivers(Some(&queue.device), Drivers::ALL, || {
                    array.home.work_on(&array.memory, writes)
                })?);
            }
            call.driver(Some(&queue.device), || Mapping::new(&queue, place, region, access, waits))?
        };
    let event = match mapping.event.clone() {
        Some(event) => call.give(queue.child(event).share())?,
        None => call.give(atoms::none())?,
    };
    once_confirmed(call, confirmation, call.ok((queue.child(mapping).share(), event))?)
}

/// Gives `{Size, RowPitch, SlicePitch}`.
pub fn mapped_layout<'a>(call: &Call<'a>, [mapping]: [Term<'a>; 1]) -> Reply<'a> {
    let (size, [row_pitch, slice_pitch]) = object::<Mapping>("mapping", mapping)?.layout()?;
    call.ok((size, row_pitch, slice_pitch))
}

pub fn unmap<'a>(call: &Call<'a>, [mapping, queue, wait_for]: [Term<'a>; 3]) -> Reply<'a> {
    let (mapping, queue) = (object::<Mapping>("mapping", mapping)?, open::<Queue>("queue", queue)?);
    let waits = objects("`wait_for`", wait_for)?;
    let accepted = call.driver(Some(&queue.device), || mapping.unmap(&queue, waits))?;
    once_confirmed(call, accepted.confirmation, call.ok(queue.child(accepted.event).share())?)
}

pub fn read_mapped<'a>(call: &Call<'a>, [mapping, offset, size]: [Term<'a>; 3]) -> Reply<'a> {
    let (mapping, offset) = (object::<Mapping>("mapping", mapping)?, decode::size("`offset`", offset)?);
    let size = if atoms::all() == size {
        mapping.layout()?.0.saturating_sub(offset)
    } else {
        decode::size("size", size)?
    };
    // Touching mapped memory can fault into the driver, so it is measured like a call.
    let result = call.driver(Some(&mapping.queue.device), || mapping.read(offset, size))?;
    call.ok(binary::of_result(call.env, &result))
}

pub fn write_mapped<'a>(call: &Call<'a>, [mapping, offset, data]: [Term<'a>; 3]) -> Reply<'a> {
    let (mapping, offset) = (object::<Mapping>("mapping", mapping)?, decode::size("`offset`", offset)?);
    let data = iodata::source("data", data, mapping.layout()?.0)?;
    call.driver(Some(&mapping.queue.device), || mapping.write(offset, data.bytes()))?;
    call.done()
}
