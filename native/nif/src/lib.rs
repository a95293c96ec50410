//! The BEAM's side of the binding: terms, where each call runs, and messages.
//!
//! Each folder below imports only from those after it, which scripts/rust-layers checks.

#![deny(unsafe_code)]

mod entries;

mod dispatch;

mod term;

#[allow(unsafe_code)]
mod vm;

fn load(_: rustler::Env, _: rustler::Term) -> bool {
    opencl_core::queue::tracker::LOSS_REPORTER.get_or_init(|| term::notices::lost);
    true
}

rustler::init!("opencl_nif", load = load);
