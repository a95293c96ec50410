//! Flows and recordings, which commands take in place of a queue.

use super::commands::submit_with;
use super::prelude::*;
use crate::vm;
use opencl_core::command::access::Mode;
use opencl_core::flow::home::{Foreign, Home};
use opencl_core::flow::recording::Recording;
use opencl_core::flow::{FlowDevice, Options, Scope};
use opencl_core::queue::Limits;
use opencl_core::runtime::blocking::Drivers;
use opencl_core::runtime::caller::Caller;
use smallvec::SmallVec;

/// `term` is a flow, or `{Flow, Name, Task, Declared, Shares}`.
pub fn scoped(term: Term) -> Result<(Opened<FlowDevice>, Scope)> {
    let Some(&[flow, name, task, declared, shares]) = vm::tuple(term, 5).as_deref() else {
        return Ok((open("flow", term)?, Scope::default()));
    };
    let mut scope = Scope {
        name: decode::optional(name, decode::label)?,
        task: decode::optional(task, |task| decode::size("the task", task))?.map(|task| task as u64),
        shares: decode::list("the shares", shares, |share| {
            let [memory, from, to] = decode::fields("a share", share)?;
            Ok((object("a share", memory)?, decode::size("from", from)?..decode::size("to", to)?))
        })?,
        ..Scope::default()
    };
    for [mode, what] in
        decode::list::<_, SmallVec<[_; 4]>>("the data", declared, |it| decode::fields("data", it))?
    {
        let modes = [
            (atoms::read(), Mode::Read),
            (atoms::write(), Mode::Write),
            (atoms::read_write(), Mode::ReadWrite),
        ];
        let mode = modes.into_iter().find(|(name, _)| *name == mode).map_or(Mode::Unknown, |(_, mode)| mode);
        match what.decode() {
            Ok(token) => scope.tokens.push((token, mode != Mode::Read)),
            Err(_) => scope.declared.push((object("what a task declares", what)?, mode)),
        }
    }
    Ok((open("flow", flow)?, scope))
}

/// Gives a handle for each of `bases`. Each finalizes the flow when `owner` exits.
pub fn create_flow<'a>(call: &Call<'a>, [bases, queues, commands, trace, owner]: [Term<'a>; 5]) -> Reply<'a> {
    let bases: Vec<Opened<Queue>> = decode::list("the queues", bases, |base| open("queue", base))?;
    let owner = decode::pid("owner", owner)?;
    let options = Options {
        queues: decode::count("concurrency", queues)?,
        limits: Limits { commands: decode::count("max_commands", commands)?, ..Limits::default() },
        trace: decode::flag("trace", trace)?,
    };
    let devices = FlowDevice::of_new_flow(bases.iter().map(|base| base.object.clone()).collect(), options)?;
    let share = |(base, device): (&Opened<Queue>, Arc<FlowDevice>)| {
        let handle = base.child(device.clone()).share();
        if !handle.monitor(call.env, owner) {
            device.abandon();
        }
        handle
    };
    call.ok(bases.iter().zip(devices).map(share).collect::<Vec<_>>())
}

/// Runs a use of the flow, which may also enter `others` than the flow's drivers.
pub fn using<T>(
    call: &Call,
    device: &FlowDevice,
    others: Drivers,
    work: impl FnOnce() -> Result<T>,
) -> Result<T> {
    fail_orphans(call, device)?;
    call.drivers(Some(&device.base().device), device.quick_drivers().and(others), work)
}

fn on_device<T>(call: &Call, device: &FlowDevice, work: impl FnOnce() -> Result<T>) -> Result<T> {
    using(call, device, Drivers::NONE, work)
}

fn fail_orphans(call: &Call, device: &FlowDevice) -> Result<()> {
    device.fail_orphans(|Caller(pid)| vm::is_alive(call.env, pid))
}

/// Takes `{foreign, To, [{Array, Home}]}` apart, or gives any other term back with no arrays.
pub fn with_foreign(term: Term) -> Result<(Term, Vec<Foreign>)> {
    let Some(&[_, to, arrays]) =
        vm::tuple(term, 3).as_deref().filter(|it| it.len() == 3 && atoms::foreign() == it[0])
    else {
        return Ok((term, Vec::new()));
    };
    let pairs: Vec<[Term; 2]> = decode::list("the arrays", arrays, |pair| decode::fields("an array", pair))?;
    let open = |[memory, home]: [Term; 2]| {
        // The array of a released queue or flow has no home left to be ordered with.
        let home = object("queue", home).map(Home::Queue).or_else(|_| object("flow", home).map(Home::Flow));
        Some(Foreign { memory: object("the array", memory).ok()?, home: home.ok()? })
    };
    Ok((to, pairs.into_iter().filter_map(open).collect()))
}

/// Fails the tasks of exited processes that a command with these foreign `arrays` may depend on, in any flow.
pub fn before_command(call: &Call, arrays: &[Foreign]) -> Result<()> {
    opencl_core::flow::fail_exposed_orphans(|Caller(pid)| vm::is_alive(call.env, pid))?;
    arrays.iter().try_for_each(|array| match &array.home {
        Home::Flow(device) => fail_orphans(call, device),
        Home::Queue(_) => Ok(()),
    })
}

pub fn fence<'a>(call: &Call<'a>, [flow]: [Term<'a>; 1]) -> Reply<'a> {
    let device = open::<FlowDevice>("flow", flow)?;
    call.ok(device.child(on_device(call, &device, || device.fence())?).share())
}

pub fn finalize<'a>(call: &Call<'a>, [flow]: [Term<'a>; 1]) -> Reply<'a> {
    let device = open::<FlowDevice>("flow", flow)?;
    fail_orphans(call, &device)?;
    call.ok(device.child(device.finalize()?).share())
}

pub fn adopt<'a>(call: &Call<'a>, [flow, memory, is_empty]: [Term<'a>; 3]) -> Reply<'a> {
    let (device, memory) = (object::<FlowDevice>("flow", flow)?, object("the array", memory)?);
    let is_empty = decode::flag("whether it is empty", is_empty)?;
    on_device(call, &device, || device.adopt(&memory, is_empty))?;
    call.done()
}

pub fn prefetch<'a>(call: &Call<'a>, [flow, memory, from, to]: [Term<'a>; 4]) -> Reply<'a> {
    let (device, memory) = (object::<FlowDevice>("flow", flow)?, object("the array", memory)?);
    let bytes = decode::size("from", from)?..decode::size("to", to)?;
    on_device(call, &device, || device.prefetch(&memory, &bytes))?;
    call.done()
}

pub fn begin_task<'a>(call: &Call<'a>, [flow, key]: [Term<'a>; 2]) -> Reply<'a> {
    let ((device, scope), key) = (scoped(flow)?, decode::size("the task", key)? as u64);
    device.begin_task(key, scope, Caller(vm::pid_word(call.env.pid())))?;
    call.done()
}

/// `failure` says why the task has failed, or is `undefined`.
pub fn end_task<'a>(call: &Call<'a>, [flow, key, failure]: [Term<'a>; 3]) -> Reply<'a> {
    let (key, failure) = (decode::size("the task", key)? as u64, decode::optional(failure, decode::label)?);
    object::<FlowDevice>("flow", flow)?.end_task(key, failure.as_deref())?;
    call.done()
}

pub fn export_flow<'a>(call: &Call<'a>, [flow, format]: [Term<'a>; 2]) -> Reply<'a> {
    let device = object::<FlowDevice>("flow", flow)?;
    call.ok(if atoms::dot() == format { device.to_dot()? } else { device.to_chrome_trace()? })
}

pub fn create_recording<'a>(call: &Call<'a>, [queue, for_flow]: [Term<'a>; 2]) -> Reply<'a> {
    let queue = open::<Queue>("queue", queue)?;
    call.ok(queue.child(Recording::new(&queue, decode::flag("whether it is for a flow", for_flow)?)?).share())
}

pub fn seal_recording<'a>(call: &Call<'a>, [recording]: [Term<'a>; 1]) -> Reply<'a> {
    object::<Recording>("recording", recording)?.seal()?;
    call.done()
}

/// Whether a sealed recording uses the memory: `none`, `read` or `write`.
pub fn recorded_use<'a>(call: &Call<'a>, [recording, memory]: [Term<'a>; 2]) -> Reply<'a> {
    let writes = object::<Recording>("recording", recording)?.writes(&object("the array", memory)?);
    call.ok(writes.map_or(atoms::none(), |writes| if writes { atoms::write() } else { atoms::read() }))
}

/// `numbers` are `{Key, Value}`, and `inputs` are `{Recorded, New}`.
pub fn replay<'a>(call: &Call<'a>, [recording, numbers, inputs, tail @ ..]: [Term<'a>; 6]) -> Reply<'a> {
    let recording = object::<Recording>("recording", recording)?;
    let numbers: Vec<_> = decode::list("the numbers", numbers, |pair| {
        let [key, value] = decode::fields("a number", pair)?;
        Ok((decode::size("its key", key)? as u64, decode::numbers("a new value", value)?.to_vec()))
    })?;
    let inputs: Vec<_> = decode::list("the inputs", inputs, |pair| {
        let [old, new] = decode::fields("an input", pair)?;
        Ok((object("a recorded input", old)?, object("a new input", new)?))
    })?;
    submit_with(call, recording.replay(&numbers, &inputs)?, recording.foreign(), tail)
}
