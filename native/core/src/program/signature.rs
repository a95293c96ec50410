//! What each parameter of a kernel takes, so that arguments can be checked before a driver sees them.

use crate::Result;
use crate::driver::programs::ArgumentValue;
use crate::driver::{self, Owned, queries::Query};
use crate::memory::scalar::ValueType;
use crate::sys::*;
use serde::{Deserialize, Serialize};

pub type Signature = Vec<Parameter>;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Parameter {
    pub kind: ParameterKind,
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
pub enum ParameterKind {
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

pub(super) fn read(kernel: &mut Owned<driver::Kernel>, is_before_1_2: bool) -> Result<Signature> {
    let count = Query::Kernel(kernel).number(CL_KERNEL_NUM_ARGS)? as u32;
    let parameter = |index| match (!is_before_1_2).then(|| declaration(Query::Parameter(kernel, index))) {
        Some(Ok(declared)) => Ok(declared.into()),
        Some(Err(error)) if error.code() != Some(CL_KERNEL_ARG_INFO_NOT_AVAILABLE) => Err(error),
        _ => Ok(Parameter { kind: try_pointers(kernel, index), declared: None }),
    };
    (0..count).map(parameter).collect()
}

impl From<Declaration> for Parameter {
    fn from(declared: Declaration) -> Self {
        Self { kind: classify(&declared), declared: Some(declared) }
    }
}

/// `signature`, with the kernel's author's word for each parameter that the driver does not describe.
pub(super) fn completed(signature: &Signature, declared: &[Declaration]) -> Signature {
    let complete = |(index, parameter): (usize, &Parameter)| match (&parameter.declared, declared.get(index))
    {
        (None, Some(own)) if declared.len() == signature.len() => own.clone().into(),
        _ => parameter.clone(),
    };
    signature.iter().enumerate().map(complete).collect()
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

fn classify(declared: &Declaration) -> ParameterKind {
    let name = declared.type_name.trim();
    let image = crate::runtime::names::MEMORY_TYPES
        .code(name.trim_end_matches("_t"))
        .filter(|_| name.starts_with("image"));
    match (declared.address, name) {
        _ if declared.qualifiers & u64::from(CL_KERNEL_ARG_TYPE_PIPE) != 0 => ParameterKind::Pipe,
        _ if image.is_some() && name.ends_with("_t") => ParameterKind::Image(image.map(|kind| kind as u32)),
        (_, "sampler_t") => ParameterKind::Sampler,
        (_, "queue_t" | "clk_event_t") => ParameterKind::Unsupported,
        (CL_KERNEL_ARG_ADDRESS_LOCAL, _) => ParameterKind::Local,
        (CL_KERNEL_ARG_ADDRESS_PRIVATE, _) => {
            ValueType::from_c_name(name).map_or(ParameterKind::Unknown, ParameterKind::Value)
        }
        _ if declared.access != CL_KERNEL_ARG_ACCESS_NONE && !name.ends_with('*') => {
            ParameterKind::Image(None)
        }
        _ => ParameterKind::Buffer,
    }
}

/// Only pointers accept a null value, and only local ones with any size. Other objects give
/// themselves away by how a null object is refused.
#[allow(unsafe_code)]
fn try_pointers(kernel: &mut Owned<driver::Kernel>, index: u32) -> ParameterKind {
    // SAFETY: the only bytes given are zeros.
    let mut set = |argument| unsafe { driver::programs::set_argument(kernel, index, argument) };
    if set(ArgumentValue::Local(1)).is_ok() {
        return ParameterKind::Local;
    }
    match set(ArgumentValue::Bytes(&[0; size_of::<cl_mem>()])).map_err(|error| error.code()) {
        Err(Some(CL_INVALID_SAMPLER)) => ParameterKind::Sampler,
        Err(Some(CL_INVALID_MEM_OBJECT | CL_INVALID_ARG_VALUE)) => ParameterKind::Image(None),
        _ if set(ArgumentValue::Null).is_ok() => ParameterKind::Buffer,
        _ => ParameterKind::Unknown,
    }
}
