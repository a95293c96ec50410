//! Answers info queries, from the driver or from what is already known.

pub mod table;
mod value;

pub use value::{Form, Value};

use crate::device::platform::{FixedInfo, Platform};
use crate::device::{Device, Feature};
use crate::driver::queries::{self, Query};
use crate::driver::submission::Submission;
use crate::memory::context::Context;
use crate::memory::sampler::Sampler;
use crate::memory::{Kind, Memory};
use crate::program::Program;
use crate::program::kernel::Kernel;
use crate::queue::Queue;
use crate::queue::event::Event;
use crate::runtime::blocking;
use crate::sys::*;
use crate::{Error, Message, Result};
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

pub struct Key {
    pub name: &'static str,
    code: u32,
    form: Form,
    since: (u32, u32),
}

/// What a query is about.
pub enum Subject {
    Platform(Arc<Platform>),
    Device(Arc<Device>),
    Context(Arc<Context>),
    Queue(Arc<Queue>),
    Memory(Arc<Memory>),
    Image(Arc<Memory>),
    Pipe(Arc<Memory>),
    Sampler(Arc<Sampler>),
    Program(Arc<Program>),
    Build(Arc<Program>, Arc<Device>),
    Kernel(Arc<Kernel>),
    WorkGroup(Arc<Kernel>, Arc<Device>),
    /// With the group size or the sub-group count that some keys take.
    SubGroup(Arc<Kernel>, Arc<Device>, Vec<usize>),
    Parameter(Arc<Kernel>, usize),
    Event(Arc<Event>),
    Profile(Arc<Event>),
}

impl Subject {
    /// The device whose driver answers.
    pub fn device(&self) -> Option<&Arc<Device>> {
        match self {
            Self::Device(device)
            | Self::Build(_, device)
            | Self::WorkGroup(_, device)
            | Self::SubGroup(_, device, _) => Some(device),
            Self::Queue(queue) => Some(&queue.device),
            _ => self.context()?.devices.first(),
        }
    }

    fn context(&self) -> Option<&Arc<Context>> {
        Some(match self {
            Self::Platform(_) | Self::Device(_) => return None,
            Self::Context(context) => context,
            Self::Queue(queue) => &queue.context,
            Self::Memory(memory) | Self::Image(memory) | Self::Pipe(memory) => &memory.context,
            Self::Sampler(sampler) => &sampler.context,
            Self::Program(program) | Self::Build(program, _) => &program.context,
            Self::Kernel(kernel)
            | Self::Parameter(kernel, _)
            | Self::WorkGroup(kernel, _)
            | Self::SubGroup(kernel, ..) => &kernel.program.context,
            Self::Event(event) | Self::Profile(event) => &event.context,
        })
    }

    /// The answer, if it needs no driver call. `key` must be from this subject's table.
    pub fn known(&self, key: &Key) -> Result<Option<Value>> {
        self.check(key)?;
        let number = |number: usize| Some(Value::Number(number as i128));
        let recall = |answers: &FixedInfo| {
            let bytes = answers.lock().get(&key.code).cloned();
            bytes.map(|bytes| key.form.decode(&bytes))
        };
        Ok(match (self, key.code) {
            _ if key.form.is_related() => Some(Value::Related(key.form)),
            _ if matches!(key.form, Form::Absent) => Some(Value::Absent),
            (Self::Platform(platform), _) => recall(&platform.fixed_info),
            (Self::Device(device), _) => recall(&device.fixed_info),
            (Self::Memory(memory), CL_MEM_SIZE) if matches!(memory.kind, Kind::Buffer) => number(memory.size),
            (Self::Memory(memory), CL_MEM_MAP_COUNT) => number(memory.map_count.load(SeqCst)),
            (Self::Profile(event), _) if event.queue.as_ref().is_some_and(|queue| !queue.is_profiled) => {
                return Err(Error::driver("clGetEventProfilingInfo", CL_PROFILING_INFO_NOT_AVAILABLE));
            }
            (Self::Memory(memory), CL_MEM_HOST_PTR) => number(memory.shared_address().unwrap_or(0)),
            (Self::Memory(memory), CL_MEM_USES_SVM_POINTER) => {
                Some(Value::Flag(memory.shared_address().is_some()))
            }
            (Self::Context(context), CL_CONTEXT_NUM_DEVICES) => number(context.devices.len()),
            (Self::Program(program), CL_PROGRAM_NUM_DEVICES) => number(program.devices.len()),
            (Self::Kernel(kernel), CL_KERNEL_FUNCTION_NAME) => {
                Some(Value::Bytes(kernel.name.as_bytes().into()))
            }
            (Self::Kernel(kernel), CL_KERNEL_NUM_ARGS) => number(kernel.signature.len()),
            (Self::Memory(memory), CL_MEM_TYPE) => Some(
                key.form.of_number(
                    match &memory.kind {
                        Kind::Buffer => CL_MEM_OBJECT_BUFFER,
                        Kind::Image(image) => image.shape.kind,
                        Kind::Pipe => CL_MEM_OBJECT_PIPE,
                    }
                    .into(),
                ),
            ),
            (Self::Event(event), CL_EVENT_COMMAND_TYPE) => {
                Some(key.form.of_number(event.command_type.into()))
            }
            (Self::Event(event), CL_EVENT_COMMAND_EXECUTION_STATUS) => {
                status(event).map(|status| key.form.of_number((status as u32).into()))
            }
            (Self::Event(event), CL_EVENT_REFERENCE_COUNT) if event.submission().is_none() => number(1),
            (Self::Parameter(kernel, index), _) => Some(parameter(kernel, *index, key)?),
            _ => None,
        })
    }

    fn check(&self, key: &Key) -> Result<()> {
        match self {
            Self::Image(memory) => memory.expect_image().map(drop),
            Self::Pipe(memory) if !matches!(memory.kind, Kind::Pipe) => Err(memory.is_not("a pipe")),
            Self::Build(program, device) => program.context.position(device).map(drop),
            Self::WorkGroup(kernel, device) | Self::SubGroup(kernel, device, _) => {
                kernel.program.context.position(device).map(drop)
            }
            _ => Ok(()),
        }?;
        match self.device() {
            Some(device) if device.version < key.since => {
                let (major, minor) = key.since;
                Err(device
                    .lacks(Message::marked(&format!("the query `{}`, from OpenCL {major}.{minor}", key.name)))
                    .with_code(CL_INVALID_VALUE))
            }
            _ => Ok(()),
        }
    }

    pub fn ask(&self, key: &Key) -> Result<Value> {
        if let Some(value) = self.known(key)? {
            return Ok(value);
        }
        match (self.context(), self.device()) {
            (Some(context), _) => context.check_callable(),
            (None, Some(device)) => device.check_callable(),
            (None, None) => blocking::check_may_block(),
        }?;
        let ask = |query: Query| query.bytes(key.code).map(|bytes| key.form.decode(&bytes));
        let ask_once = |query: Query, answers: &FixedInfo| {
            let bytes = query.bytes(key.code)?;
            if !matches!(key.form, Form::Live(_)) {
                answers.lock().insert(key.code, bytes[..].into());
            }
            Ok(key.form.decode(&bytes))
        };
        let answer = match self {
            Self::Platform(platform) => ask_once(Query::Platform(&platform.raw), &platform.fixed_info),
            Self::Device(device) => ask_once(Query::Device(&device.raw), &device.fixed_info),
            Self::Context(context) => ask(Query::Context(&context.raw)),
            Self::Queue(queue) => ask(Query::Queue(&queue.raw)),
            Self::Memory(memory) if key.code == CL_MEM_FLAGS => Query::Memory(memory.raw())
                .number(key.code)
                .map(|flags| key.form.of_number(flags | memory.shown_flags)),
            Self::Memory(memory) => ask(Query::Memory(memory.raw())),
            Self::Image(memory) => ask(Query::Image(memory.raw())),
            Self::Pipe(memory) => ask(Query::Pipe(memory.raw())),
            Self::Sampler(sampler) => ask(Query::Sampler(&sampler.raw)),
            Self::Program(program) => match key.code {
                CL_PROGRAM_SOURCE => Ok(Value::Bytes(program.source.clone().unwrap_or_default())),
                CL_PROGRAM_BINARIES => {
                    Ok(Value::List(program.binaries()?.into_iter().map(Value::Bytes).collect()))
                }
                CL_PROGRAM_BINARY_SIZES => {
                    Ok(value::numbers(program.binaries()?.iter().map(|binary| binary.len() as u64)))
                }
                _ => ask(Query::Program(&program.open()?.0.raw)),
            },
            Self::Build(program, device) if key.code == CL_PROGRAM_BUILD_LOG => {
                program.log(device).map(Value::Bytes)
            }
            Self::Build(program, device) => match (program.open()?, key.code) {
                // Without the options that we add.
                ((state, _), CL_PROGRAM_BUILD_OPTIONS) => Ok(Value::Bytes(state.options.clone())),
                ((state, _slow), _) => ask(Query::Build(&state.raw, &device.raw)),
            },
            Self::Kernel(kernel) | Self::Parameter(kernel, _) => {
                ask(Query::Kernel(&blocking::lock(&kernel.setup)?.raw))
            }
            Self::WorkGroup(kernel, device) => {
                ask(Query::WorkGroup(&blocking::lock(&kernel.setup)?.raw, &device.raw))
            }
            Self::SubGroup(kernel, device, input) => sub_group(kernel, device, input, key),
            Self::Event(event) => of_event(event, key),
            Self::Profile(event) => submission(event)?.time(key.code).map(|time| key.form.of_number(time)),
        };
        answer.map_err(|error| match (error.code(), self.device()) {
            (Some(CL_INVALID_VALUE), Some(device)) => device
                .lacks(Message::marked(&format!("the query `{}` here", key.name)))
                .with_code(CL_INVALID_VALUE),
            _ => error,
        })
    }
}

fn submission(event: &Event) -> Result<&Submission> {
    event.submission().ok_or_else(|| {
        Error::invalid(CL_PROFILING_INFO_NOT_AVAILABLE, "the event is not of a command that has run")
    })
}

/// An event's status or count of references, from the driver.
fn of_event(event: &Arc<Event>, key: &Key) -> Result<Value> {
    let last = submission(event)?.last().expect("a command has a part");
    let number = Query::Event(last).number(key.code);
    if key.code != CL_EVENT_COMMAND_EXECUTION_STATUS || number.as_ref().is_ok_and(|&status| status as i32 > 0)
    {
        return Ok(key.form.of_number(number?));
    }
    // The driver's word for an end is not enough, since it may report success after a fault.
    if !event.poll() {
        blocking::check_may_block()?;
    }
    Ok(key.form.of_number((status(event).unwrap_or(CL_RUNNING) as u32).into()))
}

/// An event's status, unless only the driver knows it.
fn status(event: &Event) -> Option<i32> {
    match event.outcome() {
        Some(Ok(_)) => Some(CL_COMPLETE),
        Some(Err(error)) => Some(error.code().unwrap_or(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)),
        None if event.submission().is_some() => None,
        None => Some(if event.queue.is_some() { CL_QUEUED } else { CL_SUBMITTED }),
    }
}

fn parameter(kernel: &Kernel, index: usize, key: &Key) -> Result<Value> {
    let declared = kernel.parameter(index)?.declared.as_ref();
    let declared =
        declared.ok_or_else(|| Error::driver("clGetKernelArgInfo", CL_KERNEL_ARG_INFO_NOT_AVAILABLE))?;
    Ok(match key.code {
        CL_KERNEL_ARG_NAME => Value::Bytes(declared.name.clone().into()),
        CL_KERNEL_ARG_TYPE_NAME => Value::Bytes(declared.type_name.clone().into()),
        CL_KERNEL_ARG_ADDRESS_QUALIFIER => key.form.of_number(declared.address.into()),
        CL_KERNEL_ARG_ACCESS_QUALIFIER => key.form.of_number(declared.access.into()),
        _ => key.form.of_number(declared.qualifiers),
    })
}

fn sub_group(kernel: &Kernel, device: &Device, input: &[usize], key: &Key) -> Result<Value> {
    device.require(Feature::SubGroups)?;
    let (lengths, expected) = match key.code {
        CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE | CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE => {
            (1..=3, "a group size")
        }
        CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT => (1..=1, "a count of sub-groups"),
        _ => (0..=0, "no input"),
    };
    if !lengths.contains(&input.len()) || input.iter().any(|&size| size == 0 || size > 1 << 20) {
        return Err(Error::argument(
            Message::atom(key.name).then(format!(" takes {expected}, got {input:?}")),
        ));
    }
    let count = if matches!(key.form, Form::Sizes) { 3 } else { 1 };
    let answer =
        queries::sub_group(&blocking::lock(&kernel.setup)?.raw, &device.raw, key.code, input, count)?;
    Ok(key.form.decode(&answer.iter().flat_map(|size| size.to_ne_bytes()).collect::<Vec<_>>()))
}
