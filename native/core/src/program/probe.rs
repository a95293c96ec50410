//! Asks the driver's compiler what a typedef or a struct among a kernel's parameters is.
//!
//! OpenCL reports back only one constant of a program: a kernel's required group size. So each answer is
//! a number, written in digits that are the group sizes of empty kernels, within the devices' limits.

use super::signature::ParameterKind;
use crate::Result;
use crate::device::Device;
use crate::memory::scalar::{Element, ValueType};
use crate::sys::*;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::sync::Arc;

/// The answers. A value's is `FIRST_VALUE` plus its position among all value types.
const UNKNOWN: usize = 0;
const SAMPLER: usize = 1;
const FIRST_VALUE: usize = 2;
/// A struct's is this plus its size.
const STRUCT: usize = 128;
const LARGEST: usize = STRUCT + super::argument::MAX_BYTES;

/// `measure` builds the program with more source after it, and returns the required group size of each
/// named kernel.
pub(super) fn resolve(
    names: BTreeSet<String>,
    devices: &[Arc<Device>],
    measure: impl FnOnce(&str, &[String]) -> Result<Vec<Vec<usize>>>,
) -> Result<BTreeMap<String, ParameterKind>> {
    let is_plain = |name: &String| name.chars().all(|c| c.is_alphanumeric() || "_$ ".contains(c));
    let names: Vec<_> = names.into_iter().filter(is_plain).collect();
    let widest =
        |device: &Arc<Device>| device.max_group.0.min(device.max_group.1.first().copied().unwrap_or(1));
    let base = devices.iter().map(widest).min().unwrap_or(1).min(LARGEST);
    if names.is_empty() || base < 2 {
        return Ok(BTreeMap::new());
    }
    let digits = LARGEST.ilog(base) as usize + 1;
    let kernels: Vec<_> =
        (0..names.len() * digits).map(|index| format!("opencl_type_probe_{index}")).collect();
    let sizes = match measure(&source(&names, &kernels, base), &kernels) {
        // A compiler without the builtin leaves the types unknown.
        Err(error) if error.code() == Some(CL_BUILD_PROGRAM_FAILURE) => return Ok(BTreeMap::new()),
        other => other?,
    };
    let answer = |index: usize| {
        let append = |number: usize, size: &Vec<usize>| Some(number * base + size.first()?.checked_sub(1)?);
        sizes[index * digits..][..digits].iter().rev().try_fold(0, append)
    };
    let kind = |index| match answer(index).unwrap_or(UNKNOWN) {
        UNKNOWN => ParameterKind::Unknown,
        SAMPLER => ParameterKind::Sampler,
        code @ STRUCT.. => ParameterKind::Struct { size: code - STRUCT },
        code => ValueType::all().nth(code - FIRST_VALUE).map_or(ParameterKind::Unknown, ParameterKind::Value),
    };
    Ok(names.into_iter().enumerate().map(|(index, name)| (name, kind(index))).collect())
}

/// Each name has as many of `kernels`, its lowest digit first.
fn source(names: &[String], kernels: &[String], base: usize) -> String {
    let mut source = String::from("\n\n");
    // The driver reports names as they were after preprocessing, and the program may have made macros of any.
    let value_types: Vec<_> = ValueType::all().map(|value_type| value_type.to_string()).collect();
    let words = names.iter().chain(&value_types).flat_map(|name| name.split_whitespace());
    for word in words.chain(["enum", "reqd_work_group_size", "sampler_t", "signed", "sizeof", "void"]) {
        let _ = writeln!(source, "#undef {word}");
    }
    for extension in ["cl_khr_fp16", "cl_khr_fp64"] {
        let _ = write!(source, "#ifdef {extension}\n#pragma OPENCL EXTENSION {extension} : enable\n#endif\n");
    }
    for (name, kernels) in names.iter().zip(kernels.chunks(kernels.len() / names.len())) {
        let (known, answer) = (format!("{}_known", kernels[0]), format!("{}_answer", kernels[0]));
        let _ =
            writeln!(source, "enum {{ {known} = {SAMPLER} * __builtin_types_compatible_p({name}, sampler_t)");
        for (index, value_type) in ValueType::all().enumerate() {
            let guard = match value_type.element {
                Element::Half => "defined(cl_khr_fp16)",
                Element::Double => "defined(cl_khr_fp64)",
                Element::Long | Element::Ulong => "!defined(__EMBEDDED_PROFILE__) || defined(cles_khr_int64)",
                _ => "1",
            };
            let code = FIRST_VALUE + index;
            let _ = writeln!(
                source,
                "#if {guard}\n+ {code} * __builtin_types_compatible_p({name}, {value_type})\n#endif"
            );
        }
        // C has three kinds of char, though in OpenCL two of them are the same.
        let char = FIRST_VALUE + ValueType::all().take_while(|it| *it != Element::Char.times(1)).count();
        let _ = writeln!(source, "+ {char} * __builtin_types_compatible_p({name}, signed char)");
        let size = format!("{STRUCT} + sizeof({name})");
        let _ =
            writeln!(source, ", {answer} = {known} ? {known} : {size} > {LARGEST} ? {UNKNOWN} : {size} }};");
        for (place, kernel) in kernels.iter().enumerate() {
            let digit = format!("{answer} / {} % {base}", base.pow(place as u32));
            let attribute = format!("__attribute__((reqd_work_group_size(1 + {digit}, 1, 1)))");
            let _ = writeln!(source, "__kernel {attribute} void {kernel}(void) {{}}");
        }
    }
    source
}
