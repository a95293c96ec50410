//! What each parameter of a kernel takes, so that arguments can be checked before a driver sees them.

use crate::argument::Argument;
use crate::driver::{self, Owned, queries::Query};
use crate::scalar::{Element, ValueType};
use crate::sys::*;
use crate::{Error, Result};
use serde::{Deserialize, Serialize};
use std::fmt::Write;

pub type Signature = Vec<Parameter>;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Parameter {
    pub takes: Takes,
    /// Absent when the program came without its source and the driver kept no names.
    pub declared: Option<Declaration>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Declaration {
    pub name: String,
    pub type_name: String,
    pub address: u32,
    pub access: u32,
    pub qualifiers: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Takes {
    Buffer,
    Local,
    /// Of this type, if it is known.
    Image(Option<u32>),
    Pipe,
    Sampler,
    Value(ValueType),
    Struct {
        size: usize,
    },
    /// A queue or an event on the device.
    Unsupported,
    /// Anything but a pointer.
    Unknown,
}

impl Parameter {
    /// Whether the kernel promises not to write through it.
    pub(crate) fn is_read_only(&self) -> bool {
        self.declared.as_ref().is_some_and(|declared| {
            declared.qualifiers & u64::from(CL_KERNEL_ARG_TYPE_CONST) != 0
                || declared.address == CL_KERNEL_ARG_ADDRESS_CONSTANT
                || declared.access == CL_KERNEL_ARG_ACCESS_READ_ONLY
        })
    }
}

pub(crate) fn read(kernel: &mut Owned<driver::Kernel>) -> Result<Signature> {
    let count = Query::Kernel(kernel).number(CL_KERNEL_NUM_ARGS)? as u32;
    let parameter = |index| match declaration(Query::Parameter(kernel, index)) {
        Ok(declared) => Ok(Parameter { takes: classify(&declared), declared: Some(declared) }),
        Err(error) if error.code() == Some(CL_KERNEL_ARG_INFO_NOT_AVAILABLE) => {
            Ok(Parameter { takes: try_pointers(kernel, index), declared: None })
        }
        Err(error) => Err(error),
    };
    (0..count).map(parameter).collect()
}

fn declaration(query: Query) -> Result<Declaration> {
    Ok(Declaration {
        name: query.text(CL_KERNEL_ARG_NAME)?,
        type_name: query.text(CL_KERNEL_ARG_TYPE_NAME)?,
        address: query.number(CL_KERNEL_ARG_ADDRESS_QUALIFIER)? as u32,
        access: query.number(CL_KERNEL_ARG_ACCESS_QUALIFIER)? as u32,
        qualifiers: query.number(CL_KERNEL_ARG_TYPE_QUALIFIER)?,
    })
}

fn classify(declared: &Declaration) -> Takes {
    let name = declared.type_name.trim();
    let image =
        crate::names::MEMORY_TYPES.code(name.trim_end_matches("_t")).filter(|_| name.starts_with("image"));
    match (declared.address, name) {
        _ if declared.qualifiers & u64::from(CL_KERNEL_ARG_TYPE_PIPE) != 0 => Takes::Pipe,
        _ if image.is_some() && name.ends_with("_t") => Takes::Image(image.map(|kind| kind as u32)),
        (_, "sampler_t") => Takes::Sampler,
        (_, "queue_t" | "clk_event_t") => Takes::Unsupported,
        (CL_KERNEL_ARG_ADDRESS_LOCAL, _) => Takes::Local,
        (CL_KERNEL_ARG_ADDRESS_PRIVATE, _) => {
            ValueType::from_c_name(name).map_or(Takes::Unknown, Takes::Value)
        }
        _ if declared.access != CL_KERNEL_ARG_ACCESS_NONE && !name.ends_with('*') => Takes::Image(None),
        _ => Takes::Buffer,
    }
}

/// Only pointers accept a null value, and only local ones with any size. Other objects give
/// themselves away by how a null object is refused.
fn try_pointers(kernel: &mut Owned<driver::Kernel>, index: u32) -> Takes {
    let mut set = |argument| driver::programs::set_argument(kernel, index, &argument);
    if set(Argument::Local(1)).is_ok() {
        return Takes::Local;
    }
    match set(Argument::Value([0; size_of::<cl_mem>()][..].into())).map_err(|error| error.code()) {
        Err(Some(CL_INVALID_SAMPLER)) => Takes::Sampler,
        Err(Some(CL_INVALID_MEM_OBJECT | CL_INVALID_ARG_VALUE)) => Takes::Image(None),
        _ if set(Argument::Null).is_ok() => Takes::Buffer,
        _ => Takes::Unknown,
    }
}

/// The parameters whose type is a name that only the compiler can explain: typedefs and structs.
fn named(signatures: &mut [Signature]) -> impl Iterator<Item = (&str, &mut Takes)> {
    signatures.iter_mut().flatten().filter_map(|Parameter { takes, declared }| {
        let name = declared.as_ref()?.type_name.as_str();
        let is_plain = name.chars().all(|c| c.is_alphanumeric() || c == '_' || c == ' ');
        (*takes == Takes::Unknown && is_plain).then_some((name, takes))
    })
}

/// Resolves named types. `measure` builds the program with more source after it, and returns the
/// required group size of each named kernel: the one constant that OpenCL reports back.
pub(crate) fn resolve(
    signatures: &mut [Signature],
    measure: impl FnOnce(&str, &[String]) -> Result<Vec<Vec<usize>>>,
) -> Result<()> {
    let mut names: Vec<String> = named(signatures).map(|(name, _)| name.into()).collect();
    names.sort();
    names.dedup();
    if names.is_empty() {
        return Ok(());
    }
    let kernels: Vec<_> = (0..names.len()).map(|index| format!("opencl_type_probe_{index}")).collect();
    let answers = match measure(&probe_source(&names, &kernels), &kernels) {
        Ok(answers) => answers,
        // A compiler without the builtin leaves the types unknown.
        Err(Error::Failed(failure)) if failure.code == Some(CL_BUILD_PROGRAM_FAILURE) => return Ok(()),
        Err(error) => return Err(error),
    };
    for (name, takes) in named(signatures) {
        let answer = names.iter().position(|known| known == name).map(|index| answers[index].as_slice());
        *takes = match answer {
            Some(&[_, _, 2]) => Takes::Sampler,
            Some(&[size, 1, 1]) => Takes::Struct { size },
            Some(&[_, code @ 2..=usize::MAX, 1]) => {
                ValueType::all().nth(code - 2).map_or(Takes::Unknown, Takes::Value)
            }
            _ => Takes::Unknown,
        };
    }
    Ok(())
}

fn probe_source(names: &[String], kernels: &[String]) -> String {
    let mut source = String::from("\n\n");
    for extension in ["cl_khr_fp16", "cl_khr_fp64"] {
        let _ = write!(source, "#ifdef {extension}\n#pragma OPENCL EXTENSION {extension} : enable\n#endif\n");
    }
    for (name, kernel) in names.iter().zip(kernels) {
        let _ = writeln!(source, "enum {{ {kernel}_code = 1");
        for (index, value_type) in ValueType::all().enumerate() {
            let guard = match value_type.element {
                Element::Half => "defined(cl_khr_fp16)",
                Element::Double => "defined(cl_khr_fp64)",
                _ => "1",
            };
            let _ = writeln!(
                source,
                "#if {guard}\n+ {} * __builtin_types_compatible_p({name}, {value_type})\n#endif",
                index + 1
            );
        }
        let sampler = format!("1 + __builtin_types_compatible_p({name}, sampler_t)");
        let size = format!("reqd_work_group_size(sizeof({name}), {kernel}_code, {sampler})");
        let _ = writeln!(source, "}};\n__kernel __attribute__(({size})) void {kernel}(void) {{}}");
    }
    source
}
