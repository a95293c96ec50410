//! The commands that map and unmap memory.

use super::transfer::Place;
use super::{Target, enqueue};
use crate::driver::commands::{Enqueuer, Mapped};
use crate::runtime::blocking;
use crate::sys::CL_INVALID_VALUE;
use crate::{Error, Result};
use parking_lot::Mutex;
use std::sync::Arc;

/// What the two commands share with their `queue::mapping::Mapping`.
pub(crate) struct Map {
    pub place: Place,
    pub region: [usize; 3],
    pub flags: u64,
    /// Held across each copy and across the unmap, so that the two never overlap.
    pub mapped: Mutex<Option<Mapped>>,
}

impl Map {
    pub fn new(place: Place, region: [usize; 3], flags: u64) -> Result<Arc<Self>> {
        if region.contains(&0) {
            return Err(Error::invalid(CL_INVALID_VALUE, "a mapping must not be empty"));
        }
        Ok(Arc::new(Self { place: place.checked(region)?, region, flags, mapped: Mutex::default() }))
    }

    pub fn size(&self) -> usize {
        self.region.iter().product::<usize>() * self.place.memory.pixel_size()
    }

    pub(super) fn enqueue_map(&self, enqueuer: &mut Enqueuer) -> Result<()> {
        let mapped = enqueuer.map(self.place.location(), &self.region, self.flags)?;
        *self.mapped.lock() = Some(mapped);
        Ok(())
    }

    pub(super) fn enqueue_unmap(&self, target: Target, enqueuer: &mut Enqueuer) -> Result<()> {
        let mut mapped = blocking::lock(&self.mapped)?;
        match *mapped {
            Some(_) => enqueuer.unmap(self.place.memory.raw(), &mut mapped),
            None => enqueue::marker(target, enqueuer),
        }
    }
}

impl Drop for Map {
    fn drop(&mut self) {
        if self.mapped.get_mut().is_some() {
            self.place.memory.storage().keep_out_of_pool();
        }
    }
}
