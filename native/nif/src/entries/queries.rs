//! Info queries. A topic is a table of keys, and `detail` is what some topics need beside the handle.

use super::prelude::*;
use crate::term::encode::Answer;
use opencl_core::info::{Key, Subject, table};

struct Topic {
    name: &'static str,
    keys: &'static [Key],
    subject: fn(Term, Term) -> Result<Subject>,
}

macro_rules! topics {
    ($($name:literal $keys:ident |$handle:pat_param, $detail:pat_param| $subject:expr;)*) => {
        &[$(Topic { name: $name, keys: table::$keys, subject: |$handle, $detail| Ok($subject) }),*]
    };
}

const TOPICS: &[Topic] = topics! {
    "platform" PLATFORM |it, _| Subject::Platform(object("platform", it)?);
    "device" DEVICE |it, _| Subject::Device(object("device", it)?);
    "context" CONTEXT |it, _| Subject::Context(object("context", it)?);
    "queue" QUEUE |it, _| Subject::Queue(object("queue", it)?);
    "memory" MEMORY |it, _| Subject::Memory(object("memory", it)?);
    "image" IMAGE |it, _| Subject::Image(object("image", it)?);
    "pipe" PIPE |it, _| Subject::Pipe(object("pipe", it)?);
    "sampler" SAMPLER |it, _| Subject::Sampler(object("sampler", it)?);
    "program" PROGRAM |it, _| Subject::Program(object("program", it)?);
    "build" BUILD |it, device| Subject::Build(object("program", it)?, object("device", device)?);
    "kernel" KERNEL |it, _| Subject::Kernel(object("kernel", it)?);
    "work_group" WORK_GROUP |it, device| Subject::WorkGroup(object("kernel", it)?, object("device", device)?);
    "sub_group" SUB_GROUP |it, detail| {
        let [device, input] = decode::fields("the detail", detail)?;
        Subject::SubGroup(object("kernel", it)?, object("device", device)?, decode::sizes("the input", input)?.to_vec())
    };
    "parameter" PARAMETER |it, index| Subject::Parameter(object("kernel", it)?, decode::size("index", index)?);
    "event" EVENT |it, _| Subject::Event(object("event", it)?);
    "profile" PROFILE |it, _| Subject::Profile(object("event", it)?);
};

fn find_topic(term: Term) -> Result<&'static Topic> {
    let name = decode::word("the topic", term)?;
    TOPICS
        .iter()
        .find(|topic| topic.name == name)
        .ok_or_else(|| decode::wrong("the topic", "a known one", term))
}

fn question([topic, handle, detail, key]: [Term; 4]) -> Result<(Subject, &'static Key, Shared)> {
    let topic = find_topic(topic)?;
    let subject = (topic.subject)(handle, detail)?;
    let name = decode::word("key", key)?;
    let found = topic.keys.iter().find(|known| known.name == name);
    let key = found.ok_or_else(|| {
        decode::wrong("key", &format!("one of the {} keys, as `opencl:info/1` lists them", topic.name), key)
    })?;
    Ok((subject, key, any("the handle", handle)?))
}

pub fn info_keys<'a>(call: &Call<'a>, [topic]: [Term<'a>; 1]) -> Reply<'a> {
    call.give(find_topic(topic)?.keys.iter().map(|key| encode::name(call.env, key.name)).collect::<Vec<_>>())
}

/// The size, and a number that only buffers over the same storage share.
pub fn buffer_facts<'a>(call: &Call<'a>, [buffer]: [Term<'a>; 1]) -> Reply<'a> {
    let memory = object::<Memory>("it", buffer)?;
    memory.expect_buffer()?;
    call.ok((memory.size, memory.storage_serial()))
}

pub fn info<'a>(call: &Call<'a>, terms: [Term<'a>; 4]) -> Reply<'a> {
    let (subject, key, handle) = question(terms)?;
    let value = match subject.known(key)? {
        Some(value) => value,
        None if matches!(subject, Subject::Program(_) | Subject::Build(..)) => {
            return call.give(atoms::miss());
        }
        None => call.driver(subject.device().map(Arc::as_ref), || subject.ask(key))?,
    };
    call.ok(Answer { value, subject: handle })
}

/// For what `info` misses: asking about a program can run the compiler, or wait for it.
pub fn program_info<'a>(call: &Call<'a>, [address, terms @ ..]: [Term<'a>; 5]) -> Reply<'a> {
    let (subject, key, handle) = question(terms)?;
    call.job(address, move || Ok((atoms::ok(), Answer { value: subject.ask(key)?, subject: handle })))
}
