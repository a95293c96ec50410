//! Samplers, which say how a kernel reads an image.

use crate::device::Feature;
use crate::driver::{self, Owned};
use crate::memory;
use crate::memory::context::Context;
use crate::runtime::blocking;
use crate::sys::*;
use crate::{Error, Result};
use std::sync::Arc;

pub struct Sampler {
    pub(crate) raw: Owned<driver::Sampler>,
    pub context: Arc<Context>,
    pub(crate) serial: u64,
}

impl Sampler {
    pub fn new(context: &Arc<Context>, normalized: bool, addressing: u32, filter: u32) -> Result<Arc<Self>> {
        context.require_on_any(Feature::Images)?;
        context.check_alive()?;
        if !normalized && matches!(addressing, CL_ADDRESS_REPEAT | CL_ADDRESS_MIRRORED_REPEAT) {
            return Err(Error::invalid(
                CL_INVALID_VALUE,
                "a repeating addressing mode needs normalized coordinates",
            ));
        }
        let _slow = blocking::slow(context.driver())?;
        let raw = driver::objects::sampler(&context.raw, normalized, addressing, filter)?;
        Ok(Arc::new(Self { raw, context: context.clone(), serial: memory::next_serial() }))
    }
}
