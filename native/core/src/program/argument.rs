//! Checks what a user gave for a kernel's parameter, and converts it.

use crate::driver::programs::ArgumentValue;
use crate::memory::context::Context;
use crate::memory::image;
use crate::memory::sampler::Sampler;
use crate::memory::scalar::{Bytes, Element, Number, Rules, ValueType};
use crate::memory::{Kind, Memory};
use crate::program::signature::ParameterKind;
use crate::sys::*;
use crate::{Error, Message, Result};
use smallvec::SmallVec;
use std::borrow::Cow;
use std::sync::Arc;

pub type Numbers = SmallVec<[Number; 1]>;

/// An argument as it was given.
#[derive(Clone)]
pub enum RawArgument<'a> {
    /// A scalar or a vector, of the parameter's type.
    Numbers(Numbers),
    Typed(ValueType, Numbers),
    Bytes(Cow<'a, [u8]>),
    Memory(Arc<Memory>),
    Sampler(Arc<Sampler>),
    Local(usize),
    Null,
    /// A value that a replay can change, by this key.
    Parameter(u64, Box<RawArgument<'a>>),
}

/// An argument that suits its parameter.
#[derive(Clone)]
pub(crate) enum Argument {
    Value(Bytes),
    Memory(Arc<Memory>),
    Sampler(Arc<Sampler>),
    Local(usize),
    Null,
}

impl Argument {
    pub(super) fn for_driver(&self) -> ArgumentValue<'_> {
        match self {
            Self::Value(bytes) => ArgumentValue::Bytes(bytes),
            Self::Memory(memory) => {
                memory.shared_address().map_or(ArgumentValue::Memory(memory.raw()), ArgumentValue::Pointer)
            }
            Self::Sampler(sampler) => ArgumentValue::Sampler(&sampler.raw),
            Self::Local(size) => ArgumentValue::Local(*size),
            Self::Null => ArgumentValue::Null,
        }
    }
}

/// No device takes more bytes than this for all of a kernel's parameters together.
pub const MAX_BYTES: usize = 64 << 10;

impl RawArgument<'_> {
    pub fn into_owned(self) -> RawArgument<'static> {
        match self {
            Self::Numbers(numbers) => RawArgument::Numbers(numbers),
            Self::Typed(said, numbers) => RawArgument::Typed(said, numbers),
            Self::Bytes(bytes) => RawArgument::Bytes(bytes.into_owned().into()),
            Self::Memory(memory) => RawArgument::Memory(memory),
            Self::Sampler(sampler) => RawArgument::Sampler(sampler),
            Self::Local(size) => RawArgument::Local(size),
            Self::Null => RawArgument::Null,
            Self::Parameter(key, value) => RawArgument::Parameter(key, Box::new(value.into_owned())),
        }
    }

    pub(crate) fn check(self, kind: ParameterKind, rules: Rules, context: &Context) -> Result<Argument> {
        if let Self::Typed(said, numbers) = &self {
            said.encode(numbers, rules)?;
        }
        Ok(match (self, kind) {
            (Self::Null, ParameterKind::Buffer) => Argument::Null,
            (Self::Parameter(_, value), _) => return value.check(kind, rules, context),
            (Self::Memory(memory), _) if suits(&memory, kind) => {
                // Otherwise the launch checks the context, since a flow may yet put a copy in the memory's
                // place.
                if rules == Rules::Classic {
                    context.check_owns(memory.describe(), &memory.context)?;
                }
                Argument::Memory(memory)
            }
            (Self::Sampler(sampler), ParameterKind::Sampler | ParameterKind::Unknown) => {
                context.check_owns("the sampler", &sampler.context)?;
                Argument::Sampler(sampler)
            }
            (Self::Local(0), ParameterKind::Local) => {
                return Err(Error::invalid(CL_INVALID_ARG_SIZE, "local memory must have at least one byte"));
            }
            (Self::Local(size), ParameterKind::Local) => Argument::Local(size),

            (Self::Numbers(numbers), ParameterKind::Value(wanted)) => {
                Argument::Value(wanted.encode(&numbers, rules)?)
            }
            (Self::Numbers(numbers), ParameterKind::Unknown) if rules == Rules::Classic => {
                let element =
                    if let [Number::Float(_)] = numbers[..] { Element::Float } else { Element::Int };
                Argument::Value(element.times(1).encode(&numbers, rules)?)
            }
            (Self::Typed(said, mut numbers), ParameterKind::Value(wanted)) if same_shape(said, wanted) => {
                // Vectors of three and four are passed alike, and the C binding has only the latter.
                numbers.resize(wanted.width, Number::Integer(0));
                Argument::Value(wanted.encode(&numbers, rules)?)
            }
            (Self::Typed(said, numbers), ParameterKind::Unknown) => {
                Argument::Value(said.encode(&numbers, rules)?)
            }
            (Self::Typed(said, numbers), ParameterKind::Struct { size }) if said.size() == size => {
                Argument::Value(said.encode(&numbers, rules)?)
            }

            (Self::Bytes(bytes), ParameterKind::Value(wanted)) if bytes.len() == wanted.size() => {
                Argument::Value(bytes[..].into())
            }
            (Self::Bytes(bytes), ParameterKind::Struct { size }) if bytes.len() == size => {
                Argument::Value(bytes[..].into())
            }
            // The parameter might be an image or a sampler, for which the driver would take these bytes for a
            // pointer.
            (Self::Bytes(bytes), ParameterKind::Unknown) if bytes.len() == size_of::<cl_mem>() => {
                let message = "the driver does not tell this parameter's type, so a value of a \
                               pointer's size must be given as `{Type, Value}`";
                return Err(Error::invalid(CL_INVALID_ARG_VALUE, Message::marked(message)));
            }
            (Self::Bytes(bytes), ParameterKind::Unknown) if (1..=MAX_BYTES).contains(&bytes.len()) => {
                Argument::Value(bytes[..].into())
            }
            (given, _) => return Err(given.mismatch(kind)),
        })
    }

    /// For a value that has no parameter to take its type from.
    pub fn into_bytes(self) -> Result<Vec<u8>> {
        match self {
            Self::Typed(said, numbers) => Ok(said.encode(&numbers, Rules::Strict)?.to_vec()),
            Self::Bytes(bytes) if bytes.len() <= MAX_BYTES => Ok(bytes.into()),
            other => Err(other.mismatch(ParameterKind::Unknown)),
        }
    }

    fn mismatch(&self, kind: ParameterKind) -> Error {
        let (given, size) = match self {
            Self::Numbers(numbers) => match numbers[..] {
                [Number::Integer(integer)] => (format!("the integer {integer}"), None),
                [Number::Float(float)] => (format!("the float {float:?}"), None),
                _ => (format!("{} numbers", numbers.len()), None),
            },
            Self::Typed(said, _) => (format!("a value of type {said}"), Some(said.size())),
            Self::Bytes(bytes) => (format!("a binary of {} bytes", bytes.len()), Some(bytes.len())),
            Self::Memory(memory) => (memory.describe().into(), None),
            Self::Sampler(_) => ("a sampler".into(), None),
            Self::Local(_) => ("local memory".into(), None),
            Self::Null => ("`null`".into(), None),
            Self::Parameter(_, value) => return value.mismatch(kind),
        };
        // The code that a driver gives, which sees only sizes.
        let passed = size.unwrap_or(if matches!(self, Self::Numbers(_)) { 4 } else { size_of::<cl_mem>() });
        let code = match (kind, self) {
            (ParameterKind::Buffer | ParameterKind::Image(_) | ParameterKind::Pipe, Self::Memory(_)) => {
                CL_INVALID_MEM_OBJECT
            }
            (ParameterKind::Value(wanted), _) if passed != wanted.size() => CL_INVALID_ARG_SIZE,
            (ParameterKind::Struct { size }, _) if passed != size => CL_INVALID_ARG_SIZE,
            (ParameterKind::Buffer | ParameterKind::Image(_) | ParameterKind::Sampler, _)
                if passed != size_of::<cl_mem>() =>
            {
                CL_INVALID_ARG_SIZE
            }
            _ => CL_INVALID_ARG_VALUE,
        };
        let error =
            Error::invalid(code, Message::marked(&format!("expected {}, got {given}", describe(kind))));
        match (kind, self) {
            (ParameterKind::Buffer, Self::Bytes(_)) => error.advising(
                "copy data to the device first, with `opencl_buffer:from_binary/2` or `opencl_array:from_list/2`",
            ),
            (ParameterKind::Buffer, Self::Numbers(_)) | (ParameterKind::Value(_), Self::Memory(_)) => {
                error.advising("give the arguments in the order of the kernel's parameters")
            }
            _ => error,
        }
    }
}

fn same_shape(said: ValueType, wanted: ValueType) -> bool {
    said.size() == wanted.size() && said.element.size() == wanted.element.size()
}

fn suits(memory: &Memory, kind: ParameterKind) -> bool {
    match (&memory.kind, kind) {
        (Kind::Buffer, ParameterKind::Buffer)
        | (Kind::Pipe, ParameterKind::Pipe | ParameterKind::Image(None) | ParameterKind::Unknown)
        | (Kind::Image(_), ParameterKind::Unknown) => true,
        (Kind::Image(image), ParameterKind::Image(kind)) => kind.is_none_or(|kind| kind == image.shape.kind),
        _ => false,
    }
}

/// In words that `Message::marked` takes.
fn describe(kind: ParameterKind) -> String {
    match kind {
        ParameterKind::Buffer => "a buffer".into(),
        ParameterKind::Local => "`{local, Bytes}`".into(),
        ParameterKind::Image(kind) => image::describe(kind.unwrap_or(0)).into(),
        ParameterKind::Pipe => "a pipe".into(),
        ParameterKind::Sampler => "a sampler".into(),
        ParameterKind::Value(wanted) => format!("a value of type {wanted}"),
        ParameterKind::Struct { size } => format!("a binary of {size} bytes"),
        ParameterKind::Unsupported => "a queue on the device, which is not supported".into(),
        ParameterKind::Unknown => {
            "a binary or `{Type, Value}`, since the driver does not tell this parameter's type".into()
        }
    }
}
