//! What every layer needs: errors, threads, locks, host memory, and whether this thread may block.

pub mod blocking;
pub mod caller;
pub mod error;
#[allow(unsafe_code)]
pub mod exit;
#[allow(unsafe_code)]
pub mod host_buffer;
pub mod message;
pub mod names;
pub mod reaper;
#[allow(unsafe_code)]
pub(crate) mod signals;
pub mod spin_mutex;
pub mod thread_pool;
