//! Checks what a user gave for a kernel's parameter, and converts it.

use crate::context::Context;
use crate::memory::{Kind, Memory};
use crate::sampler::Sampler;
use crate::scalar::{Bytes, Element, Number, Rules, ValueType};
use crate::signature::Takes;
use crate::sys::*;
use crate::{Error, Result, image};
use smallvec::SmallVec;
use std::borrow::Cow;
use std::sync::Arc;

pub type Numbers = SmallVec<[Number; 1]>;

/// An argument as it was given.
pub enum Given<'a> {
    /// A scalar or a vector, of the parameter's type.
    Numbers(Numbers),
    Typed(ValueType, Numbers),
    Bytes(Cow<'a, [u8]>),
    Memory(Arc<Memory>),
    Sampler(Arc<Sampler>),
    Local(usize),
    Null,
    /// A value that a replay can change, by this key.
    Parameter(u64, Box<Given<'a>>),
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

/// No device takes more bytes than this for all of a kernel's parameters together.
pub const MAX_BYTES: usize = 64 << 10;

impl Given<'_> {
    pub(crate) fn check(self, takes: Takes, rules: Rules, context: &Context) -> Result<Argument> {
        if let Self::Typed(said, numbers) = &self {
            said.encode(numbers, rules)?;
        }
        Ok(match (self, takes) {
            (Self::Null, Takes::Buffer) => Argument::Null,
            (Self::Parameter(_, value), _) => return value.check(takes, rules, context),
            (Self::Memory(memory), _) if suits(&memory, takes) => {
                // Otherwise the launch checks this, since a flow may yet put a copy in its place.
                if rules == Rules::Classic {
                    context.check_owns(memory.describe(), &memory.context)?;
                }
                Argument::Memory(memory)
            }
            (Self::Sampler(sampler), Takes::Sampler | Takes::Unknown) => {
                context.check_owns("the sampler", &sampler.context)?;
                Argument::Sampler(sampler)
            }
            (Self::Local(0), Takes::Local) => {
                return Err(Error::invalid(CL_INVALID_ARG_SIZE, "local memory must have at least one byte"));
            }
            (Self::Local(size), Takes::Local) => Argument::Local(size),

            (Self::Numbers(numbers), Takes::Value(wanted)) => {
                Argument::Value(wanted.encode(&numbers, rules)?)
            }
            (Self::Numbers(numbers), Takes::Unknown) if rules == Rules::Classic => {
                let element =
                    if let [Number::Float(_)] = numbers[..] { Element::Float } else { Element::Int };
                Argument::Value(element.times(1).encode(&numbers, rules)?)
            }
            (Self::Typed(said, mut numbers), Takes::Value(wanted)) if same_shape(said, wanted) => {
                // Vectors of three and four are passed alike, and the C binding has only the latter.
                numbers.resize(wanted.width, Number::Integer(0));
                Argument::Value(wanted.encode(&numbers, rules)?)
            }
            (Self::Typed(said, numbers), Takes::Unknown) => Argument::Value(said.encode(&numbers, rules)?),
            (Self::Typed(said, numbers), Takes::Struct { size }) if said.size() == size => {
                Argument::Value(said.encode(&numbers, rules)?)
            }

            (Self::Bytes(bytes), Takes::Value(wanted)) if bytes.len() == wanted.size() => {
                Argument::Value(bytes[..].into())
            }
            (Self::Bytes(bytes), Takes::Struct { size }) if bytes.len() == size => {
                Argument::Value(bytes[..].into())
            }
            // It might be an image or a sampler, for which the driver would follow these as a pointer.
            (Self::Bytes(bytes), Takes::Unknown) if bytes.len() == size_of::<cl_mem>() => {
                let message = "the driver does not tell this parameter's type, so a value of a \
                               pointer's size must be given as {Type, Value}";
                return Err(Error::invalid(CL_INVALID_ARG_VALUE, message));
            }
            (Self::Bytes(bytes), Takes::Unknown) if (1..=MAX_BYTES).contains(&bytes.len()) => {
                Argument::Value(bytes[..].into())
            }
            (given, _) => return Err(given.mismatch(takes)),
        })
    }

    /// For a value that has no parameter to take its type from.
    pub fn into_bytes(self) -> Result<Vec<u8>> {
        match self {
            Self::Typed(said, numbers) => Ok(said.encode(&numbers, Rules::Strict)?.to_vec()),
            Self::Bytes(bytes) if bytes.len() <= MAX_BYTES => Ok(bytes.into()),
            other => Err(other.mismatch(Takes::Unknown)),
        }
    }

    fn mismatch(&self, takes: Takes) -> Error {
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
            Self::Null => ("null".into(), None),
            Self::Parameter(_, value) => return value.mismatch(takes),
        };
        // The code that a driver gives, which sees only sizes.
        let passed = size.unwrap_or(if matches!(self, Self::Numbers(_)) { 4 } else { size_of::<cl_mem>() });
        let code = match (takes, self) {
            (Takes::Buffer | Takes::Image(_) | Takes::Pipe, Self::Memory(_)) => CL_INVALID_MEM_OBJECT,
            (Takes::Value(wanted), _) if passed != wanted.size() => CL_INVALID_ARG_SIZE,
            (Takes::Struct { size }, _) if passed != size => CL_INVALID_ARG_SIZE,
            (Takes::Buffer | Takes::Image(_) | Takes::Sampler, _) if passed != size_of::<cl_mem>() => {
                CL_INVALID_ARG_SIZE
            }
            _ => CL_INVALID_ARG_VALUE,
        };
        Error::invalid(code, format!("expected {}, got {given}", describe(takes)))
    }
}

fn same_shape(said: ValueType, wanted: ValueType) -> bool {
    said.size() == wanted.size() && said.element.size() == wanted.element.size()
}

fn suits(memory: &Memory, takes: Takes) -> bool {
    match (&memory.kind, takes) {
        (Kind::Buffer, Takes::Buffer)
        | (Kind::Pipe, Takes::Pipe | Takes::Image(None) | Takes::Unknown)
        | (Kind::Image(_), Takes::Unknown) => true,
        (Kind::Image(image), Takes::Image(kind)) => kind.is_none_or(|kind| kind == image.shape.kind),
        _ => false,
    }
}

pub fn describe(takes: Takes) -> String {
    match takes {
        Takes::Buffer => "a buffer".into(),
        Takes::Local => "{local, Bytes}".into(),
        Takes::Image(kind) => image::describe(kind.unwrap_or(0)).into(),
        Takes::Pipe => "a pipe".into(),
        Takes::Sampler => "a sampler".into(),
        Takes::Value(wanted) => format!("a value of type {wanted}"),
        Takes::Struct { size } => format!("a binary of {size} bytes"),
        Takes::Unsupported => "a queue on the device, which is not supported".into(),
        Takes::Unknown => {
            "a binary or {Type, Value}, since the driver does not tell this parameter's type".into()
        }
    }
}
