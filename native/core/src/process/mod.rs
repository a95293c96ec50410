//! Lets a driver share the process with a host that has its own ideas about signals and exit.

mod exit;
mod signals;

pub use exit::guard_exit;
pub(crate) use signals::{allow_waiting_for_children, keeping_signals};
