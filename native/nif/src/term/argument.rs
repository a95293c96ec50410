//! Terms into the arguments of kernels.

use super::decode::{number, numbers, size, word, wrong};
use super::handle::Handle;
use super::{atoms, iodata};
use crate::vm;
use opencl_core::memory::scalar::ValueType;
use opencl_core::program::argument::{self, RawArgument};
use opencl_core::{Error, Result};
use rustler::{Binary, Term};
use smallvec::smallvec;

pub fn decode(term: Term) -> Result<RawArgument> {
    if let Some(number) = number(term) {
        return Ok(RawArgument::Numbers(smallvec![number]));
    }
    if let Some(handle) = Handle::in_term(term) {
        return handle.as_argument();
    }
    if let Ok(binary) = Binary::from_term(term) {
        return Ok(RawArgument::Bytes(binary.as_slice().into()));
    }
    if atoms::null() == term || atoms::nil() == term {
        return Ok(RawArgument::Null);
    }
    match vm::tuple(term, 16).as_deref() {
        Some(&[tag, bytes]) if atoms::local() == tag => {
            Ok(RawArgument::Local(size("the size of local memory", bytes)?))
        }
        Some(&[first, ..]) if number(first).is_some() => {
            Ok(RawArgument::Numbers(numbers("a vector's element", term)?))
        }
        Some(&[tag, value]) => {
            changeable(value, |value| Ok(RawArgument::Typed(value_type(tag)?, numbers("the value", value)?)))
                .map_err(|error| not_typed(term, [tag, value]).unwrap_or(error))
        }
        Some(&[tag, _, _]) if atoms::parameter() == tag => {
            changeable(term, |value| match Binary::from_term(value) {
                Ok(binary) => Ok(RawArgument::Bytes(binary.as_slice().into())),
                Err(_) => Ok(RawArgument::Numbers(numbers("the value", value)?)),
            })
        }
        None if term.is_list() => {
            Ok(RawArgument::Bytes(iodata::bytes("a list", term, argument::MAX_BYTES)?.into()))
        }
        _ => Err(wrong(
            "it",
            "a handle, a number, a tuple of numbers, `{Type, Value}`, `{local, Bytes}`, a binary or `null`",
            term,
        )),
    }
}

/// For a pair that was never meant as `{Type, Value}`.
fn not_typed(term: Term, [tag, value]: [Term; 2]) -> Option<Error> {
    if atoms::ok() == tag || atoms::error() == tag {
        return Some(wrong("it", "a handle or a value", term));
    }
    let error =
        || wrong("it", "a handle by itself", term).advising("give the arguments in order, without names");
    Handle::in_term(value).map(|_| error())
}

/// A value, or `{parameter, Key, Value}` for one that a replay can change.
fn changeable<'a>(
    term: Term<'a>,
    decode: impl FnOnce(Term<'a>) -> Result<RawArgument<'a>>,
) -> Result<RawArgument<'a>> {
    match vm::tuple(term, 3).as_deref() {
        Some(&[tag, key, value]) if atoms::parameter() == tag => {
            Ok(RawArgument::Parameter(size("a placeholder's key", key)? as u64, Box::new(decode(value)?)))
        }
        _ => decode(term),
    }
}

/// `float4`, or as Nx spells scalars: `f32` or `{f, 32}`.
fn value_type(term: Term) -> Result<ValueType> {
    let name = match vm::tuple(term, 2).as_deref() {
        Some(&[kind, bits]) => format!("{}{}", word("a type", kind)?, size("a type's bits", bits)?),
        _ => word("a type", term)?,
    };
    ValueType::from_name(&name).ok_or_else(|| wrong("a type", "one such as `int`, `float4` or `f32`", term))
}
