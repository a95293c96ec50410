//! Answers info queries, from the driver or from what is already known.

pub mod table;
mod value;

pub(crate) use value::unsigned;
pub use value::{Form, Value};

use crate::device::{Device, Feature};
use crate::driver::queries::{self, Query};
use crate::driver::{self, Owned};
use crate::event::Event;
use crate::kernel::Kernel;
use crate::memory::{Kind, Memory};
use crate::sys::*;
use crate::{Error, Result, pace};
use crate::{context::Context, platform::Platform, program::Program, queue::Queue, sampler::Sampler};
use std::sync::Arc;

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
        let context = match self {
            Self::Platform(_) => return None,
            Self::Device(device)
            | Self::Build(_, device)
            | Self::WorkGroup(_, device)
            | Self::SubGroup(_, device, _) => return Some(device),
            Self::Queue(queue) => return Some(&queue.device),
            Self::Context(context) => context,
            Self::Memory(memory) | Self::Image(memory) | Self::Pipe(memory) => &memory.context,
            Self::Sampler(sampler) => &sampler.context,
            Self::Program(program) => &program.context,
            Self::Kernel(kernel) | Self::Parameter(kernel, _) => &kernel.program.context,
            Self::Event(event) | Self::Profile(event) => &event.context,
        };
        context.devices.first()
    }

    /// The answer, if it needs no driver call. `key` must be from this subject's table.
    pub fn known(&self, key: &Key) -> Result<Option<Value>> {
        self.check(key)?;
        let number = |number: usize| Some(Value::Number(number as i128));
        Ok(match (self, key.code) {
            _ if key.form.is_related() => Some(Value::Related(key.form)),
            _ if matches!(key.form, Form::Absent) => Some(Value::Absent),
            (Self::Device(device), code) => device.fixed_info.lock().get(&code).cloned(),
            (Self::Memory(memory), CL_MEM_SIZE) if matches!(memory.kind, Kind::Buffer) => number(memory.size),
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
            (Self::Event(event), CL_EVENT_REFERENCE_COUNT) if event.raw().is_none() => number(1),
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
                    .lacks(&format!("the query {}, from OpenCL {major}.{minor}", key.name))
                    .with_code(CL_INVALID_VALUE))
            }
            _ => Ok(()),
        }
    }

    pub fn ask(&self, key: &Key) -> Result<Value> {
        if let Some(value) = self.known(key)? {
            return Ok(value);
        }
        let ask = |query: Query| query.bytes(key.code).map(|bytes| key.form.decode(&bytes));
        let answer = match self {
            Self::Platform(platform) => ask(Query::Platform(&platform.raw)),
            Self::Device(device) => ask(Query::Device(&device.raw)).inspect(|value| {
                if !matches!(key.form, Form::Live(_)) {
                    device.fixed_info.lock().insert(key.code, value.clone());
                }
            }),
            Self::Context(context) => ask(Query::Context(&context.raw)),
            Self::Queue(queue) => ask(Query::Queue(&queue.raw)),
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
                _ => ask(Query::Program(program.open()?.0)),
            },
            Self::Build(program, device) => match (program.open()?, key.code) {
                // Without the option that we add.
                ((_, state, _), CL_PROGRAM_BUILD_OPTIONS) => Ok(Value::Bytes(state.options.clone())),
                ((raw, _state, _slow), _) => ask(Query::Build(raw, &device.raw)),
            },
            Self::Kernel(kernel) | Self::Parameter(kernel, _) => {
                ask(Query::Kernel(&pace::lock(&kernel.setup)?.raw))
            }
            Self::WorkGroup(kernel, device) => {
                ask(Query::WorkGroup(&pace::lock(&kernel.setup)?.raw, &device.raw))
            }
            Self::SubGroup(kernel, device, input) => sub_group(kernel, device, input, key),
            Self::Event(event) => ask(Query::Event(started(event)?)),
            Self::Profile(event) => ask(Query::Profile(started(event)?)),
        };
        answer.map_err(|error| match (error.code(), self.device()) {
            (Some(CL_INVALID_VALUE), Some(device)) => {
                device.lacks(&format!("the query {} here", key.name)).with_code(CL_INVALID_VALUE)
            }
            _ => error,
        })
    }
}

fn started(event: &Event) -> Result<&Owned<driver::Event>> {
    event.raw().ok_or_else(|| {
        Error::invalid(CL_PROFILING_INFO_NOT_AVAILABLE, "the event is not of a command that has run")
    })
}

/// An event's status, unless only the driver knows it.
fn status(event: &Event) -> Option<i32> {
    match event.outcome() {
        Some(Ok(_)) => Some(CL_COMPLETE),
        Some(Err(error)) => Some(error.code().unwrap_or(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)),
        None if event.raw().is_some() => None,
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
        return Err(Error::argument(format!("{} takes {expected}, got {input:?}", key.name)));
    }
    let count = if matches!(key.form, Form::Sizes) { 3 } else { 1 };
    let answer = queries::sub_group(&pace::lock(&kernel.setup)?.raw, &device.raw, key.code, input, count)?;
    Ok(key.form.decode(&answer.iter().flat_map(|size| size.to_ne_bytes()).collect::<Vec<_>>()))
}
