//! OpenCL made safe for a host whose threads must not block.
//!
//! Every object is shared through an `Arc`, a command owns what it uses until it completes, and
//! nothing is released on the thread that drops it. [`runtime::blocking`] says how a call refuses
//! to be slow.
//!
//! Each folder below imports only from those after it, which scripts/rust-layers checks.

#![deny(unsafe_code)]

pub mod info;

pub mod flow;

pub mod queue;

pub mod command;

pub mod program;

pub mod memory;

pub mod profile;

pub mod device;

#[allow(unsafe_code)]
pub mod driver;

pub mod runtime;

/// OpenCL's constants and C types.
pub mod sys {
    pub use cl3::ext::*;

    // From cl_khr_gl_depth_images, which cl3 does not export here.
    pub const CL_DEPTH_STENCIL: u32 = 0x10BE;
    pub const CL_UNORM_INT24: u32 = 0x10DF;
}
pub use runtime::error::{Error, Result};
