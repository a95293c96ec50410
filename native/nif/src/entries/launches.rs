//! Launching kernels: with their arguments, or with those that were set beforehand.

use super::commands::submit;
use super::prelude::*;
use crate::vm;
use opencl_core::command::Command;
use opencl_core::driver::NdRange;
use opencl_core::memory::scalar::Element;
use opencl_core::program::kernel::Kernel;
use opencl_core::program::pointees::Given;
use smallvec::SmallVec;

/// `size` is `{global_size, Sizes}` or `{groups, Counts}`.
pub fn launch<'a>(
    call: &Call<'a>,
    [kernel, arguments, size, group, offset, svm, tail @ ..]: [Term<'a>; 9],
) -> Reply<'a> {
    let kernel = object::<Kernel>("kernel", kernel)?;
    let arguments: SmallVec<[Term; 8]> = decode::list("the arguments", arguments, Ok)?;
    let range = range(size, group, offset)?;
    let svm = objects("`svm`", svm)?;
    submit(
        call,
        Command::launch(kernel, arguments.into_iter().map(argument::decode), svm, SmallVec::new(), range)?,
        tail,
    )
}

pub fn range(size: Term, group: Term, offset: Term) -> Result<NdRange> {
    let (group, offset) = (decode::sizes("`group_size`", group)?, decode::sizes("`offset`", offset)?);
    match decode::fields("the size", size)? {
        [tag, counts] if atoms::groups() == tag => {
            NdRange::in_groups(&decode::sizes("`groups`", counts)?, &group, &offset)
        }
        [_, global] => NdRange::new(&decode::sizes("`global_size`", global)?, &group, &offset),
    }
}

pub fn set_argument<'a>(call: &Call<'a>, [kernel, index, value]: [Term<'a>; 3]) -> Reply<'a> {
    let (kernel, index, caller) =
        (open::<Kernel>("kernel", kernel)?, decode::size("index", index)?, call.env.pid());
    let given = argument::decode(value).map_err(|error| kernel.blame(index, error))?;
    let is_new_caller = kernel.preset(vm::pid_word(caller), index, given)?;
    if is_new_caller && !kernel.handle().monitor(call.env, caller) {
        kernel.forget(vm::pid_word(caller));
    }
    call.done()
}

pub fn launch_staged<'a>(call: &Call<'a>, [kernel, global, group, tail @ ..]: [Term<'a>; 6]) -> Reply<'a> {
    let kernel = object("kernel", kernel)?;
    let range = NdRange::new(
        &decode::sizes("the global size", global)?,
        &decode::sizes("the local size", group)?,
        &[],
    )?;
    submit(call, Command::preset_launch(kernel, vm::pid_word(call.env.pid()), range)?, tail)
}

/// `arrays` are `{Index, IsFloat, ElementBytes}`. Gives `{Index, Description, CType, SourceHash}` for each that the
/// kernel would take for another type, or `miss` until `find_pointees` has run.
pub fn misread_arrays<'a>(call: &Call<'a>, [kernel, arrays]: [Term<'a>; 2]) -> Reply<'a> {
    let kernel = object::<Kernel>("kernel", kernel)?;
    let arrays: SmallVec<[_; 8]> = decode::list("the arrays", arrays, |array| {
        let [index, is_float, size] = decode::fields("an array", array)?;
        Ok(Given {
            index: decode::size("its index", index)?,
            is_float: decode::flag("whether it has floats", is_float)?,
            size: decode::size("its elements' size", size)?,
        })
    })?;
    let Some(misread) = kernel.misread(&arrays) else { return call.give(atoms::miss()) };
    let describe = |(index, wanted, hash): (_, Element, _)| {
        (index, kernel.describe_argument(index), wanted.times(1).to_string(), hash)
    };
    call.ok(misread.into_iter().map(describe).collect::<Vec<_>>())
}

pub fn find_pointees<'a>(call: &Call<'a>, [address, kernel]: [Term<'a>; 2]) -> Reply<'a> {
    let kernel = object::<Kernel>("kernel", kernel)?;
    call.job(address, move || kernel.find_pointees().map(|()| atoms::ok()))
}
