//! Terms to and from the core's values and objects.

pub mod argument;
pub mod atoms;
pub mod decode;
pub mod encode;
pub mod handle;
pub mod iodata;
pub mod memo;
pub mod notices;
pub mod open;
pub mod reply;
