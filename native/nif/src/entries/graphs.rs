//! Compiled graphs, and the tables in which they are cached.

use super::commands::submit;
use super::prelude::*;
use super::{launches, profiling};
use crate::term::memo::Table;
use opencl_core::command::graph::{Graph, Operand, Step};
use opencl_core::command::work::Label;
use smallvec::SmallVec;

/// `sizes` are the bytes of the results and the temporaries. A step is `{zero, Buffer}` or
/// `{Kernel, Operands, Size, Group, Label}`.
pub fn create_graph<'a>(
    call: &Call<'a>,
    [context, steps, inputs, results, sizes]: [Term<'a>; 5],
) -> Reply<'a> {
    let context = open::<Context>("context", context)?;
    if steps.list_length().is_ok_and(|length| length > 1) {
        opencl_core::runtime::blocking::check_may_block()?;
    }
    let sizes: Vec<_> = decode::list("the sizes", sizes, |size| decode::count("a size", size))?;
    let results = decode::size("results", results)?.min(sizes.len());
    let (steps, inputs) = (decode::list("the steps", steps, step)?, decode::size("inputs", inputs)?);
    call.ok(context.child(Graph::new(&context, steps, inputs, results, sizes)).share())
}

fn step(term: Term) -> Result<Step> {
    if let Ok([_, buffer]) = decode::fields("a step", term) {
        return Ok(Step::Zero(decode::size("a buffer", buffer)?));
    }
    let [kernel, operands, size, group, about] = decode::fields("a step", term)?;
    Ok(Step::Launch {
        kernel: object("kernel", kernel)?,
        operands: decode::list("the operands", operands, operand)?,
        range: launches::range(size, group, Term::list_new_empty(term.get_env()))?,
        label: Arc::new(label(about)?),
    })
}

/// `{Name, Site, IsCall, [{Operand, Bytes}]}`.
fn label(term: Term) -> Result<Label> {
    let [name, site, is_call, bytes] = decode::fields("a label", term)?;
    Ok(Label {
        name: decode::label(name)?,
        site: profiling::site(site)?,
        is_call: decode::flag("whether it is a call", is_call)?,
        bytes: decode::list("the bytes", bytes, |pair| {
            let [operand, most] = decode::fields("the bytes", pair)?;
            Ok((decode::size("an operand", operand)?, decode::size("its bytes", most)?))
        })?,
    })
}

/// `{buffer | write | parameter, Index}`, or any argument of a launch.
fn operand(term: Term) -> Result<Operand> {
    let index = |term| decode::size("an operand's index", term);
    Ok(match decode::fields("an operand", term) {
        Ok([tag, at]) if atoms::buffer() == tag => Operand::Buffer(index(at)?),
        Ok([tag, at]) if atoms::write() == tag => Operand::Output(index(at)?),
        Ok([tag, at]) if atoms::parameter() == tag => Operand::Number(index(at)?),
        _ => Operand::Fixed(argument::decode(term)?.into_owned()),
    })
}

/// Gives the new buffers of the results, perhaps inside `{submitting, Event, _}`.
pub fn run_graph<'a>(call: &Call<'a>, [graph, inputs, numbers, to, waits]: [Term<'a>; 5]) -> Reply<'a> {
    let graph = open::<Graph>("graph", graph)?;
    let numbers: SmallVec<[_; 4]> = decode::list("the numbers", numbers, argument::decode)?;
    let in_order = Handle::tag_in(to).is_some_and(|tag| atoms::command_queue_t() == tag);
    let (command, results) = graph.bind(objects("an input", inputs)?, &numbers, in_order)?;
    let context = graph.handle().relative(opencl_core::info::Form::Context);
    let results: Vec<_> = results.into_iter().map(|it| Handle::new(it, context.clone()).share()).collect();
    let submitted = submit(call, command, [to, waits, call.give(atoms::nowait())?]);
    // The handles would otherwise keep their memory until the caller collects garbage.
    let submitted = submitted.inspect_err(|_| results.iter().for_each(|result| result.release()))?;
    match decode::fields("the reply", submitted) {
        Ok([tag, confirmation, _]) => call.give((tag, confirmation, call.ok(results)?)),
        Err(_) => call.ok(results),
    }
}

/// A handle for `recall` and `remember` alone, which keeps the `capacity` latest entries. Trimming `context`
/// empties it, unless that is `none`.
pub fn create_table<'a>(call: &Call<'a>, [capacity, context]: [Term<'a>; 2]) -> Reply<'a> {
    let context = (atoms::none() != context).then(|| object::<Context>("context", context)).transpose()?;
    call.ok(Handle::new(Table::new(decode::count("capacity", capacity)?, context.as_ref()), None).share())
}
