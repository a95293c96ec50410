//! Host access to device memory, by copies that are checked and that stop at the unmap.

use crate::command::{Action, Command};
use crate::driver::commands::{Mapped, Target};
use crate::driver::{self, Owned};
use crate::event::{Event, WaitList};
use crate::host::{Filled, Sink};
use crate::queue::Queue;
use crate::sys::*;
use crate::transfer::{At, Place};
use crate::{Error, Result, layout, pace, reaper};
use parking_lot::Mutex;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

const QUICK_ROWS: usize = 4096;

/// What the map and unmap commands share with the mapping.
pub(crate) struct Map {
    pub place: Place,
    region: [usize; 3],
    flags: u64,
    /// Held across each copy and across the unmap, so that the two never overlap.
    mapped: Mutex<Option<Mapped>>,
}

/// Dropping it unmaps.
pub struct Mapping {
    map: Arc<Map>,
    pub queue: Arc<Queue>,
    /// The map command. Fine-grained shared memory needs none.
    pub event: Option<Arc<Event>>,
    /// An unmap has been accepted, though it may still be held for a user event.
    unmapping: AtomicBool,
}

impl Map {
    pub fn size(&self) -> usize {
        self.region.iter().product::<usize>() * self.place.memory.pixel_size()
    }

    pub fn enqueue_map(&self, target: &Target) -> Result<Owned<driver::Event>> {
        let (event, mapped) = target.map(&self.place, &self.region, self.flags)?;
        *self.mapped.lock() = Some(mapped);
        Ok(event)
    }

    pub fn enqueue_unmap(&self, target: &Target) -> Result<Owned<driver::Event>> {
        let mut mapped = pace::lock(&self.mapped)?;
        let event = match &*mapped {
            Some(mapped) => target.unmap(self.place.memory.raw(), &mapped.window)?,
            None => target.marker()?,
        };
        *mapped = None;
        Ok(event)
    }
}

impl Mapping {
    pub fn new(
        queue: &Arc<Queue>,
        place: Place,
        region: [usize; 3],
        flags: u64,
        waits: WaitList,
    ) -> Result<Arc<Self>> {
        let map = Self::plan(place, region, flags)?;
        let event = queue.submit(Command(Action::Map(map.clone())), waits)?;
        Ok(Self::of(map, queue, Some(event)))
    }

    /// Access to fine-grained shared memory that waits for nothing, even while kernels use it.
    pub fn live(queue: &Arc<Queue>, place: Place, region: [usize; 3], flags: u64) -> Result<Arc<Self>> {
        let map = Self::plan(place, region, flags)?;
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

    fn plan(place: Place, region: [usize; 3], flags: u64) -> Result<Arc<Map>> {
        if region.contains(&0) {
            return Err(Error::invalid(CL_INVALID_VALUE, "a mapping must not be empty"));
        }
        Ok(Arc::new(Map { place: place.checked(region)?, region, flags, mapped: Mutex::default() }))
    }

    fn of(map: Arc<Map>, queue: &Arc<Queue>, event: Option<Arc<Event>>) -> Arc<Self> {
        Arc::new(Self { map, queue: queue.clone(), event, unmapping: AtomicBool::new(false) })
    }

    /// The mapping's size, and an image's row and slice pitches, once the map has completed.
    pub fn layout(&self) -> Result<(usize, [usize; 2])> {
        self.open(|mapped| Ok((self.map.place.mapped_size(&self.map.region, mapped.pitches), mapped.pitches)))
    }

    pub fn read(&self, offset: usize, size: usize) -> Result<Filled> {
        self.access(CL_MAP_READ, offset, size, |mapped| {
            mapped.window.read(offset, Sink::on_heap(size)?, self.rows(mapped.pitches))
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
        copy: impl FnOnce(&Mapped) -> Result<T>,
    ) -> Result<T> {
        if self.map.flags & flag == 0 {
            let verb = if flag == CL_MAP_READ { "reading" } else { "writing" };
            return Err(Error::invalid(CL_INVALID_OPERATION, format!("the memory is not mapped for {verb}")));
        }
        layout::check_range("the mapping", offset, size, self.layout()?.0)?;
        let rows = self.map.region[1] * self.map.region[2];
        let _slow = pace::slow_if(size > pace::QUICK_BYTES || rows > QUICK_ROWS)?;
        self.open(copy)
    }

    fn open<T>(&self, copy: impl FnOnce(&Mapped) -> Result<T>) -> Result<T> {
        if let Some(event) = &self.event {
            event
                .outcome()
                .ok_or_else(|| Error::invalid(CL_INVALID_OPERATION, "the memory is not mapped yet"))??;
        }
        let mapped = pace::lock(&self.map.mapped)?;
        copy(mapped.as_ref().ok_or_else(|| Error::new("released", "the mapping has been unmapped"))?)
    }

    /// Unmapping again only waits for `waits`.
    pub fn unmap(&self, queue: &Arc<Queue>, waits: WaitList) -> Result<Arc<Event>> {
        unmap(&self.map, self.event.as_ref(), queue, waits).inspect(|_| self.unmapping.store(true, Relaxed))
    }
}

fn unmap(
    map: &Arc<Map>,
    mapped_by: Option<&Arc<Event>>,
    queue: &Arc<Queue>,
    mut waits: WaitList,
) -> Result<Arc<Event>> {
    match mapped_by {
        // A map that failed must still be undone.
        Some(event) => waits.extend((!event.is_settled()).then(|| event.clone())),
        None => *pace::lock(&map.mapped)? = None,
    }
    queue.submit(Command(Action::Unmap(map.clone())), waits)
}

impl Drop for Mapping {
    fn drop(&mut self) {
        if *self.unmapping.get_mut() {
            return;
        }
        let (map, event, queue) = (self.map.clone(), self.event.take(), self.queue.clone());
        reaper::defer(move || {
            if event.as_ref().is_some_and(|event| event.is_held() || map.mapped.lock().is_some()) {
                // Nobody is left to hear of a failure.
                let _ = unmap(&map, event.as_ref(), &queue, WaitList::new());
            }
        });
    }
}

impl Drop for Map {
    fn drop(&mut self) {
        if self.mapped.get_mut().is_some() {
            self.place.memory.storage().keep_out_of_pool();
        }
    }
}
