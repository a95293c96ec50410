//! Enqueueing. Nothing here blocks, so the caller keeps each command until its event completes.

use super::*;
use crate::command::Action;
use crate::fill;
use crate::host::Window;
use crate::launch::Range;
use crate::layout::Layout;
use crate::transfer::{At, Place};
use smallvec::SmallVec;

/// Where a command goes, and what it waits for.
pub struct Target<'a> {
    queue: &'a Owned<Queue>,
    waits: SmallVec<[cl_event; 4]>,
    /// Otherwise the driver makes no event, and what comes back is a null one.
    wants_event: bool,
    fills: fill::Method,
}

/// Calls an enqueue function, given its arguments between the queue and the wait list.
macro_rules! enqueue {
    ($target:expr, $name:ident($($argument:expr),* $(,)?)) => {{
        let (count, waits) = list(&$target.waits);
        let mut event = ptr::null_mut();
        let room = if $target.wants_event { &raw mut event } else { ptr::null_mut() };
        checked!($name($target.queue.get(), $($argument,)* count, waits, room))
            .map(|()| if $target.wants_event { Owned::adopt(event) } else { Owned::NULL })
    }};
}

/// The same for a map, which also gives the mapped address.
macro_rules! map {
    ($target:expr, $name:ident($($argument:expr),* $(,)?)) => {{
        let (count, waits) = list(&$target.waits);
        let mut event = ptr::null_mut();
        pointer!($name($target.queue.get(), $($argument,)* count, waits, &raw mut event))
            .map(|start| (Owned::adopt(event), start.cast::<u8>()))
    }};
}

/// A mapping's memory, and for an image its row and slice pitches.
pub struct Mapped {
    pub(crate) window: Window,
    pub pitches: [usize; 2],
}

impl<'a> Target<'a> {
    pub(crate) fn new(
        queue: &'a Owned<Queue>,
        waits: impl Iterator<Item = &'a Owned<Event>>,
        fills: fill::Method,
    ) -> Self {
        Self { queue, waits: waits.map(Owned::get).collect(), wants_event: true, fills }
    }

    pub fn with_event(&self) -> Self {
        Self { wants_event: true, waits: self.waits.clone(), ..*self }
    }

    pub fn behind(&self, event: &'a Owned<Event>) -> Self {
        Self::new(self.queue, std::iter::once(event), self.fills)
    }

    pub fn without_waits(&self) -> Self {
        Self { waits: SmallVec::new(), ..*self }
    }

    /// The caller keeps `action` until a later command of the queue completes.
    pub(crate) fn enqueue_unwatched(&self, action: &Action) -> Result<()> {
        Self { wants_event: false, ..self.with_event() }.enqueue(action).map(drop)
    }

    pub fn marker(&self) -> Result<Owned<Event>> {
        // SAFETY: the queue and the events are live.
        unsafe { enqueue!(self, clEnqueueMarkerWithWaitList()) }
    }

    pub(crate) fn enqueue(&self, action: &Action) -> Result<Owned<Event>> {
        match action {
            Action::Marker => self.marker(),
            // SAFETY: the queue and the events are live.
            Action::Barrier => unsafe { enqueue!(self, clEnqueueBarrierWithWaitList()) },
            Action::Read { sink, .. } if sink.size() == 0 => self.marker(),
            Action::Read { from, region, host, sink } => self.read(from, region, host, sink.start().cast()),
            Action::Write { to, region, host, source } => self.write(to, region, host, source.start().cast()),
            Action::Copy { from, to, region } => self.copy(from, to, region),
            Action::Fill { to, region, pattern } => self.fills.enqueue(self, to, region, pattern),
            Action::Migrate { memories, flags } => {
                let objects: Vec<_> = memories.iter().map(|memory| memory.raw().get()).collect();
                let (count, objects) = list(&objects);
                // SAFETY: a list of live objects.
                unsafe { enqueue!(self, clEnqueueMigrateMemObjects(count, objects, *flags)) }
            }
            Action::Launch(launch) => launch.enqueue(self),
            Action::Replay(replay) => replay.enqueue(self),
            Action::Map(mapping) => mapping.enqueue_map(self),
            Action::Unmap(mapping) => mapping.enqueue_unmap(self),
        }
    }

    fn read(
        &self,
        from: &Place,
        region: &[usize; 3],
        host: &Layout,
        room: *mut c_void,
    ) -> Result<Owned<Event>> {
        let (memory, size, region) = (from.memory.raw().get(), region[0], region.as_ptr());
        // SAFETY: `Command::read` sized the room for this region and layout, and owns it.
        unsafe {
            match &from.at {
                At::Offset(offset) => {
                    enqueue!(self, clEnqueueReadBuffer(memory, CL_FALSE, *offset, size, room))
                }
                At::Rect(rect) => enqueue!(
                    self,
                    clEnqueueReadBufferRect(
                        memory,
                        CL_FALSE,
                        rect.origin.as_ptr(),
                        host.origin.as_ptr(),
                        region,
                        rect.row_pitch,
                        rect.slice_pitch,
                        host.row_pitch,
                        host.slice_pitch,
                        room
                    )
                ),
                At::Pixel(origin) => enqueue!(
                    self,
                    clEnqueueReadImage(
                        memory,
                        CL_FALSE,
                        origin.as_ptr(),
                        region,
                        host.row_pitch,
                        host.slice_pitch,
                        room
                    )
                ),
            }
        }
    }

    fn write(
        &self,
        to: &Place,
        region: &[usize; 3],
        host: &Layout,
        data: *const c_void,
    ) -> Result<Owned<Event>> {
        let (memory, size, region) = (to.memory.raw().get(), region[0], region.as_ptr());
        // SAFETY: `Command::write` checked that the data covers this region and layout, and owns it.
        unsafe {
            match &to.at {
                At::Offset(offset) => {
                    enqueue!(self, clEnqueueWriteBuffer(memory, CL_FALSE, *offset, size, data))
                }
                At::Rect(rect) => enqueue!(
                    self,
                    clEnqueueWriteBufferRect(
                        memory,
                        CL_FALSE,
                        rect.origin.as_ptr(),
                        host.origin.as_ptr(),
                        region,
                        rect.row_pitch,
                        rect.slice_pitch,
                        host.row_pitch,
                        host.slice_pitch,
                        data
                    )
                ),
                At::Pixel(origin) => enqueue!(
                    self,
                    clEnqueueWriteImage(
                        memory,
                        CL_FALSE,
                        origin.as_ptr(),
                        region,
                        host.row_pitch,
                        host.slice_pitch,
                        data.cast_mut()
                    )
                ),
            }
        }
    }

    pub(crate) fn copy(&self, from: &Place, to: &Place, region: &[usize; 3]) -> Result<Owned<Event>> {
        let (source, destination) = (from.memory.raw().get(), to.memory.raw().get());
        let (size, region) = (region[0], region.as_ptr());
        // SAFETY: origins and regions have three sizes, and `Command::copy` checked both ranges.
        unsafe {
            match (&from.at, &to.at) {
                (At::Offset(from), At::Offset(to)) => {
                    enqueue!(self, clEnqueueCopyBuffer(source, destination, *from, *to, size))
                }
                (At::Rect(from), At::Rect(to)) => enqueue!(
                    self,
                    clEnqueueCopyBufferRect(
                        source,
                        destination,
                        from.origin.as_ptr(),
                        to.origin.as_ptr(),
                        region,
                        from.row_pitch,
                        from.slice_pitch,
                        to.row_pitch,
                        to.slice_pitch
                    )
                ),
                (At::Pixel(from), At::Pixel(to)) => enqueue!(
                    self,
                    clEnqueueCopyImage(source, destination, from.as_ptr(), to.as_ptr(), region)
                ),
                (At::Pixel(from), At::Offset(to)) => enqueue!(
                    self,
                    clEnqueueCopyImageToBuffer(source, destination, from.as_ptr(), region, *to)
                ),
                (At::Offset(from), At::Pixel(to)) => enqueue!(
                    self,
                    clEnqueueCopyBufferToImage(source, destination, *from, to.as_ptr(), region)
                ),
                _ => Err(Error::argument("a rectangle can be copied only to another rectangle")),
            }
        }
    }

    pub(crate) fn fill(&self, to: &Place, region: &[usize; 3], pattern: &[u8]) -> Result<Owned<Event>> {
        #[repr(align(128))]
        struct Aligned([u8; 128]);
        let mut aligned = Aligned([0; 128]);
        aligned.0[..pattern.len()].copy_from_slice(pattern);
        let (memory, value) = (to.memory.raw().get(), aligned.0.as_ptr().cast());
        // SAFETY: the driver copies the pattern during the call; a colour is at most 16 bytes.
        unsafe {
            match &to.at {
                At::Offset(offset) => {
                    enqueue!(self, clEnqueueFillBuffer(memory, value, pattern.len(), *offset, region[0]))
                }
                At::Pixel(origin) => {
                    enqueue!(self, clEnqueueFillImage(memory, value, origin.as_ptr(), region.as_ptr()))
                }
                At::Rect(_) => Err(Error::argument("a rectangle of a buffer cannot be filled")),
            }
        }
    }

    /// `&mut`, so that no other thread sets arguments meanwhile.
    pub fn launch(&self, kernel: &mut Owned<Kernel>, range: &Range) -> Result<Owned<Event>> {
        let group = range.group.as_ref().map_or(ptr::null(), |group| group.as_ptr());
        let offset = if range.offset == [0; 3] { ptr::null() } else { range.offset.as_ptr() };
        // SAFETY: each list is null or has three sizes, and a range has at most three dimensions.
        unsafe {
            enqueue!(
                self,
                clEnqueueNDRangeKernel(kernel.get(), range.dimensions, offset, range.global.as_ptr(), group)
            )
        }
    }

    /// The window may be used only between the completion of the event and the unmap.
    pub(crate) fn map(
        &self,
        place: &Place,
        region: &[usize; 3],
        flags: u64,
    ) -> Result<(Owned<Event>, Mapped)> {
        let memory = place.memory.raw().get();
        let [mut row, mut slice] = [0; 2];
        // SAFETY: the range was checked, and the window spans just what the driver maps for it.
        unsafe {
            let (event, start) = match &place.at {
                At::Offset(offset) => {
                    map!(self, clEnqueueMapBuffer(memory, CL_FALSE, flags, *offset, region[0]))
                }
                At::Pixel(origin) => map!(
                    self,
                    clEnqueueMapImage(
                        memory,
                        CL_FALSE,
                        flags,
                        origin.as_ptr(),
                        region.as_ptr(),
                        &raw mut row,
                        &raw mut slice
                    )
                ),
                At::Rect(_) => Err(Error::argument("a rectangle of a buffer cannot be mapped")),
            }?;
            let window = Window::new(start, place.mapped_size(region, [row, slice]));
            Ok((event, Mapped { window, pitches: [row, slice] }))
        }
    }

    pub(crate) fn unmap(&self, memory: &Owned<Mem>, window: &Window) -> Result<Owned<Event>> {
        // SAFETY: the window came from mapping this memory, and is dropped once this succeeds.
        unsafe { enqueue!(self, clEnqueueUnmapMemObject(memory.get(), window.start().cast())) }
    }
}
