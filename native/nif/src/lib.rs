//! The BEAM's side of the binding: terms, where each call runs, and messages.
//!
//! Each folder below imports only from those after it, which scripts/rust-layers checks.

#![deny(unsafe_code)]

mod entries;

mod dispatch;

mod term;

#[allow(unsafe_code)]
mod vm;

rustler::init!("opencl_nif");
