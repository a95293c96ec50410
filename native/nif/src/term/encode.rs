//! Values and errors into terms.

use super::atoms;
use super::handle::Shared;
use crate::vm::binary;
use opencl_core::info::{Form, Value};
use opencl_core::queue::event::Outcome;
use opencl_core::runtime::error::{self, Failure};
use opencl_core::runtime::message::Mark;
use opencl_core::{Error, Message};
use rustler::{Atom, Encoder, Env, Term};

pub fn ok<'a>(env: Env<'a>, value: impl Encoder) -> Term<'a> {
    (atoms::ok(), value).encode(env)
}

/// Only for names from our own tables, so that the number of atoms stays bounded.
pub fn name<'a>(env: Env<'a>, name: &str) -> Term<'a> {
    Atom::from_str(env, name).unwrap_or_else(|_| atoms::undefined()).to_term(env)
}

pub fn map<'a>(env: Env<'a>, pairs: &[(&str, &dyn Encoder)]) -> Term<'a> {
    pairs.iter().fold(Term::map_new(env), |map, (key, value)| put(map, name(env, key), value.encode(env)))
}

fn put<'a>(map: Term<'a>, key: impl Encoder, value: impl Encoder) -> Term<'a> {
    map.map_put(key, value).unwrap_or(map)
}

/// `{error, Map}` with `blank` filled in, or a request to the Erlang side to try again.
pub fn error<'a>(blank: Term<'a>, error: &Error) -> Term<'a> {
    let env = blank.get_env();
    let failure = match error {
        Error::Failed(failure) => failure,
        Error::MemoryPressure => return (atoms::retry(), atoms::collect()).encode(env),
        Error::QueueBusy | Error::WouldBlock => return (atoms::retry(), atoms::busy()).encode(env),
    };
    // A notification carries Elixir's exception itself, which nothing will spell later.
    let is_exception = blank.map_get(atoms::structure()).is_ok();
    let text = if is_exception { failure.message.in_elixir() } else { failure.message.to_string() };
    let has_parts = !is_exception && !failure.message.is_plain();
    let fields = [
        (atoms::reason(), Some(name(env, &failure.reason))),
        (atoms::message(), Some(text.encode(env))),
        (atoms::parts(), has_parts.then(|| parts(env, &failure.message))),
        (atoms::code(), failure.code.map(|code| code.encode(env))),
        (atoms::call(), failure.call.map(|call| name(env, call))),
        (atoms::log(), failure.log.as_ref().map(|log| log.encode(env))),
    ];
    env.error_tuple(
        fields.into_iter().fold(blank, |map, (key, value)| value.map_or(map, |value| put(map, key, value))),
    )
}

/// As `opencl_message` defines them. An atom among them is one that the caller gave.
fn parts<'a>(env: Env<'a>, message: &Message) -> Term<'a> {
    let part = |(text, mark): (&str, Option<&Mark>)| match mark {
        None => text.encode(env),
        Some(Mark::Code) => (atoms::code(), text).encode(env),
        Some(Mark::Atom(atom)) => (atoms::term(), name(env, atom)).encode(env),
        Some(Mark::Elixir(words)) => (atoms::elixir(), words).encode(env),
    };
    message.parts().into_iter().map(part).collect::<Vec<_>>().encode(env)
}

/// `{error, Atom}`, named after the OpenCL code where there is one.
pub fn classic_error<'a>(env: Env<'a>, error: &Error) -> Term<'a> {
    let reason = match error {
        Error::Failed(failure) => classic_reason(failure),
        _ => "unknown".into(),
    };
    env.error_tuple(name(env, &reason))
}

fn classic_reason(failure: &Failure) -> String {
    failure.code.map_or_else(|| failure.reason.to_string(), error::code_name)
}

pub fn outcome<'a>(blank: Term<'a>, outcome: &Outcome) -> Term<'a> {
    let env = blank.get_env();
    match outcome {
        Ok(Some(result)) => ok(env, binary::of_result(env, result)),
        Ok(None) => atoms::ok().encode(env),
        Err(failure) => error(blank, failure),
    }
}

/// The answer to a query about `subject`, among whose relatives any object in it is found.
pub struct Answer {
    pub value: Value,
    pub subject: Shared,
}

impl Encoder for Answer {
    fn encode<'a>(&self, env: Env<'a>) -> Term<'a> {
        match self.value {
            Value::Related(Form::Devices) => self.subject.devices().encode(env),
            Value::Related(form) => {
                self.subject.relative(form).map_or(atoms::undefined().encode(env), |found| found.encode(env))
            }
            ref plain => value(env, plain),
        }
    }
}

pub fn value<'a>(env: Env<'a>, value: &Value) -> Term<'a> {
    let all = |values: &[Value]| values.iter().map(|item| self::value(env, item)).collect::<Vec<_>>();
    match value {
        Value::Number(number) => {
            u64::try_from(*number).map_or_else(|_| (*number as i64).encode(env), |number| number.encode(env))
        }
        Value::Flag(flag) => flag.encode(env),
        Value::Name(known) => name(env, known),
        Value::Bytes(bytes) => binary::copied(env, bytes),
        Value::Separated(text, separator) => {
            (atoms::separated(), binary::copied(env, text), separator).encode(env)
        }
        Value::List(items) => all(items).encode(env),
        Value::Tuple(items) => rustler::types::tuple::make_tuple(env, &all(items)),
        Value::Absent | Value::Related(_) => atoms::undefined().encode(env),
    }
}
