//! Host access to device memory, by copies that are checked and that stop at the unmap.

use super::event::{Event, WaitList};
use super::state::State;
use super::{Accepted, Queue};
use crate::command::map::Map;
use crate::command::transfer::Place;
use crate::command::{Action, Command};
use crate::driver::commands::Mapped;
use crate::driver::host::Filled;
use crate::driver::layout::{self, At};
use crate::runtime::spin_mutex::SpinMutex;
use crate::runtime::{blocking, reaper};
use crate::sys::*;
use crate::{Error, Result};
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

const QUICK_ROWS: usize = 4096;

/// Dropping it unmaps.
pub struct Mapping {
    map: Arc<Map>,
    pub queue: Arc<Queue>,
    /// The map command. Fine-grained shared memory needs none.
    pub event: Option<Arc<Event>>,
    /// The latest unmap command, which may still be held for a user event.
    unmapped_by: SpinMutex<Option<Arc<Event>>>,
}

impl Mapping {
    /// Also gives the map command's [`Accepted::confirmation`].
    pub fn new(
        queue: &Arc<Queue>,
        place: Place,
        region: [usize; 3],
        flags: u64,
        waits: WaitList,
    ) -> Result<(Arc<Self>, Option<Arc<Event>>)> {
        let map = Map::new(place, region, flags)?;
        let accepted = queue.submit(Command(Action::Map(map.clone())), waits)?;
        map.place.memory.map_count.fetch_add(1, SeqCst);
        Ok((Self::of(map, queue, Some(accepted.event)), accepted.confirmation))
    }

    /// Access to fine-grained shared memory that waits for nothing, even while kernels use it.
    pub fn live(queue: &Arc<Queue>, place: Place, region: [usize; 3], flags: u64) -> Result<Arc<Self>> {
        let map = Map::new(place, region, flags)?;
        let memory = &map.place.memory;
        let window = match (map.place.at, &memory.storage().block().shared) {
            (At::Offset(offset), Some(shared)) => shared.window(memory.offset + offset, region[0]),
            _ => None,
        };
        let window = window
            .ok_or_else(|| Error::argument("only fine-grained shared virtual memory can be mapped live"))?;
        *map.mapped.lock() = Some(Mapped { window, pitches: [0; 2] });
        Ok(Self::of(map, queue, None))
    }

    fn of(map: Arc<Map>, queue: &Arc<Queue>, event: Option<Arc<Event>>) -> Arc<Self> {
        Arc::new(Self { map, queue: queue.clone(), event, unmapped_by: SpinMutex::default() })
    }

    /// The mapping's size, and an image's row and slice pitches, once the map has completed.
    pub fn layout(&self) -> Result<(usize, [usize; 2])> {
        self.open(|mapped| Ok((mapped.window.size(), mapped.pitches)))
    }

    pub fn read(&self, offset: usize, size: usize) -> Result<Filled> {
        self.access(CL_MAP_READ, offset, size, |mapped| {
            mapped.window.read(offset, size, self.rows(mapped.pitches))
        })
    }

    pub fn write(&self, offset: usize, bytes: &[u8]) -> Result<()> {
        self.access(CL_MAP_WRITE, offset, bytes.len(), |mapped| {
            mapped.window.write(offset, bytes, self.rows(mapped.pitches))
        })
    }

    /// The ranges of the window that hold the mapped pixels. What lies between them is not ours.
    fn rows(&self, pitches: [usize; 2]) -> impl Iterator<Item = std::ops::Range<usize>> {
        let Map { place, region, .. } = &*self.map;
        let width = region[0] * place.memory.pixel_size();
        (1..=region[2]).flat_map(move |slices| {
            (1..=region[1]).map(move |rows| {
                let end = place.mapped_size(&[region[0], rows, slices], pitches);
                end - width..end
            })
        })
    }

    fn access<T>(
        &self,
        flag: u64,
        offset: usize,
        size: usize,
        copy: impl FnOnce(&mut Mapped) -> Result<T>,
    ) -> Result<T> {
        if self.map.flags & flag == 0 {
            let verb = if flag == CL_MAP_READ { "reading" } else { "writing" };
            return Err(Error::invalid(CL_INVALID_OPERATION, format!("the memory is not mapped for {verb}")));
        }
        layout::check_range("the mapping", offset, size, self.layout()?.0)?;
        // Touching mapped memory can fault into the driver.
        self.queue.context.check_callable()?;
        let rows = self.map.region[1] * self.map.region[2];
        let _slow = blocking::slow_if(
            size > blocking::QUICK_BYTES || rows > QUICK_ROWS,
            self.queue.context.driver(),
        )?;
        self.open(copy)
    }

    fn open<T>(&self, copy: impl FnOnce(&mut Mapped) -> Result<T>) -> Result<T> {
        self.queue.context.check_alive()?;
        if let Some(event) = &self.event {
            event
                .outcome()
                .ok_or_else(|| Error::invalid(CL_INVALID_OPERATION, "the memory is not mapped yet"))??;
        }
        // A staged unmap counts, so that access ends with the call whenever the driver comes to it.
        let is_unmapping =
            self.unmapped_by.lock().as_ref().is_some_and(|event| event.state() == State::Staged);
        let mut mapped = blocking::lock(&self.map.mapped)?;
        copy(
            mapped
                .as_mut()
                .filter(|_| !is_unmapping)
                .ok_or_else(|| Error::new("released", "the mapping has been unmapped"))?,
        )
    }

    /// Unmapping again only waits for `waits`.
    pub fn unmap(&self, queue: &Arc<Queue>, mut waits: WaitList) -> Result<Accepted> {
        match &self.event {
            // A map that failed must still be undone.
            Some(event) => waits.extend((!event.is_settled()).then(|| event.clone())),
            None => *blocking::lock(&self.map.mapped)? = None,
        }
        let accepted = queue.submit(Command(Action::Unmap(self.map.clone())), waits)?;
        let earlier = self.unmapped_by.lock().replace(accepted.event.clone());
        if earlier.is_none() && self.event.is_some() {
            self.map.place.memory.map_count.fetch_sub(1, SeqCst);
        }
        Ok(accepted)
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        let Some(event) = self.event.take().filter(|_| self.unmapped_by.lock().is_none()) else { return };
        let (map, queue) = (self.map.clone(), self.queue.clone());
        reaper::defer(move || {
            let waits: WaitList = (!event.is_settled()).then_some(event).into_iter().collect();
            if !waits.is_empty() || map.mapped.lock().is_some() {
                // Nobody is left to hear of a failure.
                let _ = queue.submit_later(Action::Unmap(map.clone()), waits);
            }
            map.place.memory.map_count.fetch_sub(1, SeqCst);
        });
    }
}
