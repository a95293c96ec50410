//! The entry points. Each decodes its terms, calls the core and encodes the result.
//!
//! One that can be rescheduled runs again from its start, so it has no effect before that point.

pub mod allocation;
pub mod commands;
pub mod control;
pub mod devices;
pub mod events;
pub mod flows;
pub mod graphs;
pub mod launches;
pub mod mappings;
pub mod npy;
pub mod profiling;
pub mod programs;
pub mod queries;
pub mod table;
pub mod usage;

mod prelude {
    pub(crate) use crate::dispatch::Call;
    pub(crate) use crate::term::handle::{Handle, Shared};
    pub(crate) use crate::term::open::{Opened, any, object, objects, open};
    pub(crate) use crate::term::{argument, atoms, decode, encode, iodata};
    pub use opencl_core::device::Device;
    pub use opencl_core::memory::Memory;
    pub use opencl_core::memory::context::Context;
    pub use opencl_core::queue::Queue;
    pub use opencl_core::runtime::names;
    pub use opencl_core::{Error, Result};
    pub use rustler::Term;
    pub use std::sync::Arc;

    pub type Reply<'a> = Result<Term<'a>>;
}
