//! Transfers and markers. Each ends with its queue, its wait list and its mode.
//!
//! The mode is `modern`, `classic`, or `nowait` for a classic command whose event is not wanted.

use super::flows;
use super::prelude::*;
use crate::dispatch::{self, Policy};
use crate::vm;
use opencl_core::command::Command;
use opencl_core::command::transfer::Place;
use opencl_core::driver::layout::{At, Layout};
use opencl_core::flow::FlowDevice;
use opencl_core::flow::home::{self, Foreign, ForeignUse};
use opencl_core::flow::recording::Recording;
use opencl_core::memory::scalar::Rules;
use opencl_core::queue::Accepted;
use opencl_core::queue::event::{Event, WaitList};
use opencl_core::runtime::blocking::Drivers;

const MAX_PATTERN_BYTES: usize = 4096;

pub fn rules(mode: Term) -> Rules {
    if atoms::modern() == mode { Rules::Strict } else { Rules::Classic }
}

/// `to` is a queue, a recording or what [`flows::scoped`] takes, perhaps inside what [`flows::with_foreign`] takes.
pub fn submit<'a>(call: &Call<'a>, command: Command, [to, wait_for, mode]: [Term<'a>; 3]) -> Reply<'a> {
    let (to, foreign) = flows::with_foreign(to)?;
    submit_with(call, command, foreign, [to, wait_for, mode])
}

pub fn submit_with<'a>(
    call: &Call<'a>,
    command: Command,
    foreign: Vec<Foreign>,
    [to, wait_for, mode]: [Term<'a>; 3],
) -> Reply<'a> {
    flows::before_command(call, &foreign)?;
    let waits = || objects::<Event, WaitList>("`wait_for`", wait_for);
    let homes = if foreign.is_empty() { Drivers::NONE } else { Drivers::ALL };
    let reply = |event: Arc<Event>, parent: &dyn Fn() -> Shared| {
        if atoms::nowait() == mode {
            call.done()
        } else {
            call.ok(Handle::new(event, Some(parent())).share())
        }
    };
    match Handle::tag_in(to) {
        Some(tag) if atoms::recording_t() == tag => {
            let recording = open::<Recording>("recording", to)?;
            reply(recording.submit(command, waits()?, foreign)?, &|| recording.handle())
        }
        tag if tag.map_or_else(
            || vm::elements(to, 5).is_some_and(|it| it.len() == 5),
            |tag| atoms::flow_t() == tag,
        ) =>
        {
            let ((device, mut scope), waits) = (flows::scoped(to)?, waits()?);
            // A flow polls the events of other contexts.
            let others =
                waits.iter().map(|event| event.context.devices[0].quick_driver()).fold(homes, Drivers::and);
            let event = flows::using(call, &device, others, || {
                scope.foreign = ForeignUse::all(&foreign, &command)?;
                device.submit(command, waits, &scope)
            })?;
            reply(event, &|| device.handle())
        }
        _ => {
            let (queue, waits) = (open::<Queue>("queue", to)?, waits()?);
            let Accepted { event, confirmation } = if dispatch::policy() == Policy::Auto
                && foreign.is_empty()
                && queue.should_stage(&command, &waits)
            {
                queue.stage(command)?
            } else {
                call.drivers(Some(&queue.device), homes, || home::submit(&queue, command, waits, &foreign))?
            };
            once_confirmed(call, confirmation, reply(event, &|| queue.handle())?)
        }
    }
}

/// `result`, or `{submitting, Event, Result}` if it holds only once the event says that the driver took the command.
pub fn once_confirmed<'a>(call: &Call<'a>, confirmation: Option<Arc<Event>>, result: Term<'a>) -> Reply<'a> {
    match confirmation {
        Some(event) => call.give((atoms::submitting(), Handle::new(event, None).share(), result)),
        None => Ok(result),
    }
}

/// `at` is `{offset, Bytes}`, `{rect, Layout}` or `{pixel, Origin}`.
pub fn place(memory: Term, at: Term) -> Result<Place> {
    let [tag, detail] = decode::fields("the place", at)?;
    let memory = object(if atoms::pixel() == tag { "image" } else { "buffer" }, memory)?;
    let at = if atoms::pixel() == tag {
        At::Pixel(decode::coordinates("`origin`", detail, 0)?)
    } else if atoms::rect() == tag {
        At::Rect(layout(detail)?)
    } else {
        At::Offset(decode::size("`offset`", detail)?)
    };
    Ok(Place { memory, at })
}

/// `{Origin, RowPitch, SlicePitch}`, or `none` for packed data.
fn layout(term: Term) -> Result<Layout> {
    if atoms::none() == term {
        return Ok(Layout::default());
    }
    let [origin, row_pitch, slice_pitch] = decode::fields("the layout", term)?;
    Ok(Layout {
        origin: decode::coordinates("`origin`", origin, 0)?,
        row_pitch: decode::size("`row_pitch`", row_pitch)?,
        slice_pitch: decode::size("`slice_pitch`", slice_pitch)?,
    })
}

/// `all` is the rest of the memory.
pub fn region(term: Term, place: &Place) -> Result<[usize; 3]> {
    match place.at {
        At::Offset(_) | At::Pixel(_) if atoms::all() == term => Ok(place.rest()),
        At::Offset(_) => Ok([decode::size("size", term)?, 1, 1]),
        _ => decode::coordinates("region", term, 1),
    }
}

pub fn read<'a>(call: &Call<'a>, [memory, at, size, host, tail @ ..]: [Term<'a>; 7]) -> Reply<'a> {
    let from = place(memory, at)?;
    let region = region(size, &from)?;
    submit(call, Command::read(from, region, layout(host)?)?, tail)
}

pub fn write<'a>(call: &Call<'a>, [memory, at, size, host, data, tail @ ..]: [Term<'a>; 8]) -> Reply<'a> {
    let to = place(memory, at)?;
    let source = iodata::source("data", data, to.memory.context.max_allocation())?;
    let region = match to.at {
        At::Offset(_) if atoms::all() == size => [source.bytes().len(), 1, 1],
        _ => region(size, &to)?,
    };
    submit(call, Command::write(to, region, layout(host)?, source, rules(tail[2]))?, tail)
}

pub fn copy<'a>(
    call: &Call<'a>,
    [source, from, destination, to, size, tail @ ..]: [Term<'a>; 8],
) -> Reply<'a> {
    let from = place(source, from).map_err(|error| error.about("source"))?;
    let to = place(destination, to).map_err(|error| error.about("destination"))?;
    let region =
        region(size, if matches!((from.at, to.at), (At::Offset(_), At::Pixel(_))) { &to } else { &from })?;
    submit(call, Command::copy(from, to, region)?, tail)
}

/// An image's pattern may also be a tuple of four numbers.
pub fn fill<'a>(call: &Call<'a>, [memory, at, size, pattern, tail @ ..]: [Term<'a>; 7]) -> Reply<'a> {
    let to = place(memory, at)?;
    let pattern = match to.at {
        At::Pixel(_) if vm::tuple(pattern, 16).is_some() => {
            to.memory.expect_image()?.format.colour(&decode::numbers("color", pattern)?)?
        }
        _ => iodata::bytes("pattern", pattern, MAX_PATTERN_BYTES)?,
    };
    let region = region(size, &to)?;
    submit(call, Command::fill(to, region, &pattern)?, tail)
}

pub fn migrate<'a>(call: &Call<'a>, [memories, flags, tail @ ..]: [Term<'a>; 5]) -> Reply<'a> {
    let flags = decode::bits("flags", flags, names::MIGRATION_FLAGS)?;
    submit(call, Command::migrate(objects("the memory to migrate", memories)?, flags)?, tail)
}

pub fn marker<'a>(call: &Call<'a>, tail: [Term<'a>; 3]) -> Reply<'a> {
    submit(call, Command::marker(), tail)
}

pub fn barrier<'a>(call: &Call<'a>, tail: [Term<'a>; 3]) -> Reply<'a> {
    submit(call, Command::barrier(), tail)
}

pub fn flush<'a>(call: &Call<'a>, [queue]: [Term<'a>; 1]) -> Reply<'a> {
    if Handle::tag_in(queue).is_some_and(|tag| atoms::flow_t() == tag) {
        let device = object::<FlowDevice>("flow", queue)?;
        flows::using(call, &device, Drivers::NONE, || device.flush())?;
    } else {
        let queue = object::<Queue>("queue", queue)?;
        call.driver(Some(&queue.device), || queue.flush())?;
    }
    call.done()
}
