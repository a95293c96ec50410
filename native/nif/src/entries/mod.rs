//! The entry points. Each decodes its terms, calls the core and encodes the result.
//!
//! One that can be rescheduled runs again from its start, so it has no effect before that point.

pub mod allocation;
pub mod commands;
pub mod control;
pub mod devices;
pub mod events;
pub mod flows;
pub mod launches;
pub mod mappings;
pub mod programs;
pub mod queries;
pub mod usage;

mod prelude {
    pub(crate) use crate::dispatch::Call;
    pub(crate) use crate::handle::{self, Handle, Shared, object, objects, open};
    pub(crate) use crate::{atoms, decode, encode, iodata};
    pub use opencl_core::{Error, Result, names};
    pub use opencl_core::{context::Context, device::Device, memory::Memory, queue::Queue};
    pub use rustler::Term;
    pub use std::sync::Arc;

    pub type Reply<'a> = Result<Term<'a>>;
}
