//! OpenCL made safe for a host whose threads must not block.
//!
//! Every object is shared through an `Arc`, a command owns what it uses until it completes,
//! and nothing is released on the thread that drops it. See [`pace`] for how a call refuses
//! to be slow.

#![deny(unsafe_code)]

#[allow(unsafe_code)]
mod driver;
#[allow(unsafe_code)]
pub mod host;
#[allow(unsafe_code)]
pub mod process;

pub mod access;
pub mod argument;
mod assist;
pub mod brief;
pub mod cache;
pub mod command;
pub mod context;
pub mod device;
pub mod error;
pub mod event;
mod fill;
mod first_use;
pub mod flow;
mod gate;
mod held;
pub mod image;
pub mod info;
pub mod kernel;
pub mod launch;
pub mod layout;
pub mod ledger;
pub mod mapping;
pub mod memory;
pub mod names;
pub mod pace;
pub mod platform;
pub mod pool;
pub mod program;
pub mod queue;
pub mod reaper;
pub mod recording;
mod replay;
pub mod sampler;
pub mod scalar;
pub mod signature;
mod source;
mod spare;
mod staging;
pub mod tracker;
pub mod transfer;
pub mod user_event;
pub mod workers;

/// OpenCL's constants and C types.
pub mod sys {
    pub use cl3::ext::*;

    // From cl_khr_gl_depth_images, which cl3 does not export here.
    pub const CL_DEPTH_STENCIL: u32 = 0x10BE;
    pub const CL_UNORM_INT24: u32 = 0x10DF;
}
pub use error::{Error, Result};
