//! Enqueueing. None of these calls asks the driver to wait, though it may choose to.

use super::host::{Sink, Source, Window};
use super::layout::{At, Layout};
use super::queries::Query;
use super::submission::{self, Loan, Submission};
use super::*;
use smallvec::SmallVec;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

/// The work-items of a launch. Dimensions beyond the first `dimensions` have size 1 and offset 0.
#[derive(Clone, Copy, PartialEq)]
pub struct NdRange {
    pub(crate) dimensions: u32,
    pub(crate) global: [usize; 3],
    pub(crate) group: Option<[usize; 3]>,
    pub(crate) offset: [usize; 3],
}

/// Device memory, and where in it a transfer begins.
pub type Location<'a> = (&'a Owned<Mem>, At);

/// A mapping's memory, and for an image its row and slice pitches.
pub struct Mapped {
    pub window: Window,
    pub pitches: [usize; 2],
}

/// Enqueues the parts of one command. The first follows the wait list, and each other the part before it.
pub struct Enqueuer<'a> {
    pub(super) queue: &'a Owned<Queue>,
    in_order: bool,
    /// What the next part waits for. They are borrowed for `'a`, or belong to `submission`.
    waits: SmallVec<[cl_event; 4]>,
    tracks_launches: bool,
    /// For a command that is timed: how many parts there were at the end of each step.
    ends: Option<Vec<usize>>,
    pub(super) submission: Submission,
}

/// Calls an enqueue function, given its arguments between the queue and the wait list.
macro_rules! enqueue {
    ($enqueuer:expr, $name:ident($($argument:expr),* $(,)?)) => {{
        let (count, waits) = list(&$enqueuer.waits);
        let mut event = ptr::null_mut();
        checked!($name($enqueuer.queue.get(), $($argument,)* count, waits, &raw mut event))
            .map(|()| $enqueuer.add(Owned::adopt(event)))
    }};
}

/// The same for a map, which also gives the mapped address.
macro_rules! map {
    ($enqueuer:expr, $name:ident($($argument:expr),* $(,)?)) => {{
        let (count, waits) = list(&$enqueuer.waits);
        let mut event = ptr::null_mut();
        pointer!($name($enqueuer.queue.get(), $($argument,)* count, waits, &raw mut event))
            .inspect(|_| $enqueuer.add(Owned::adopt(event)))
    }};
}

impl<'a> Enqueuer<'a> {
    pub fn new(queue: &'a Owned<Queue>, in_order: bool, waits: impl Iterator<Item = &'a Submission>) -> Self {
        let waits = waits.filter_map(Submission::last).map(Owned::get).collect();
        Self { queue, in_order, waits, tracks_launches: true, ends: None, submission: Submission::default() }
    }

    /// The parts that the driver accepted, even if it then refused one.
    pub fn finish(self) -> Submission {
        self.submission
    }

    /// Whether the launches from now on get an event, which costs time. Without one, only the end of a
    /// later part shows that a launch has ended.
    pub fn track_launches(&mut self, is_wanted: bool) {
        self.tracks_launches = is_wanted || !self.in_order || self.ends.is_some();
    }

    /// Gives every launch an event, and notes which parts belong to which step.
    pub fn time_steps(&mut self) {
        self.ends = Some(Vec::new());
    }

    pub fn end_step(&mut self) {
        self.ends.iter_mut().for_each(|ends| ends.push(self.submission.parts.len()));
    }

    pub fn take_ends(&mut self) -> Vec<usize> {
        self.ends.take().unwrap_or_default()
    }

    fn add(&mut self, part: Owned<Event>) {
        self.waits.clear();
        self.waits.extend((!self.in_order).then(|| part.get()));
        self.submission.parts.push(part);
    }

    pub fn marker(&mut self) -> Result<()> {
        // SAFETY: the queue and the events are live.
        unsafe { enqueue!(self, clEnqueueMarkerWithWaitList()) }
    }

    pub fn barrier(&mut self) -> Result<()> {
        // SAFETY: the queue and the events are live.
        unsafe { enqueue!(self, clEnqueueBarrierWithWaitList()) }
    }

    /// A marker or a barrier of OpenCL 1.1. Those have no wait list, so this thread waits for it.
    pub fn marker_before_1_2(&mut self, is_barrier: bool) -> Result<()> {
        blocking::check_may_block()?;
        let (queue, mut event) = (self.queue.get(), ptr::null_mut());
        // SAFETY: the queue and the events are live.
        unsafe {
            if let (count @ 1.., waits) = list(&self.waits) {
                submission::flush(self.queue)?;
                checked!(clWaitForEvents(count, waits))?;
            }
            if is_barrier {
                checked!(clEnqueueBarrier(queue))?;
            }
            checked!(clEnqueueMarker(queue, &raw mut event)).map(|()| self.add(Owned::adopt(event)))
        }
    }

    pub fn migrate(&mut self, memories: &[&Owned<Mem>], flags: u64) -> Result<()> {
        let objects = pointers(memories);
        let (count, objects) = list(&objects);
        // SAFETY: a list of live objects.
        unsafe { enqueue!(self, clEnqueueMigrateMemObjects(count, objects, flags)) }
    }

    pub fn read(
        &mut self,
        from: Location,
        region: &[usize; 3],
        host: &Layout,
        sink: &Arc<Sink>,
    ) -> Result<()> {
        let (count, end) = host_extent(from, region, host)?;
        // SAFETY: the sink has room for the transfer and no other writer, and the submission keeps it.
        unsafe { self.read_raw(from, region, host, sink.claim(count, end).cast()) }?;
        self.submission.loans.lock().push(Loan::Read(sink.clone()));
        Ok(())
    }

    pub fn write(&mut self, to: Location, region: &[usize; 3], host: &Layout, source: &Source) -> Result<()> {
        let data = &source.bytes()[..host_extent(to, region, host)?.1];
        // SAFETY: the data covers the transfer and never changes, and the submission keeps it.
        unsafe { self.write_raw(to, region, host, data.as_ptr().cast()) }?;
        self.submission.loans.lock().push(Loan::Write { _source: source.clone() });
        Ok(())
    }

    /// # Safety
    /// `room` must cover `region` as `host` lays it out, and be left alone until the part has ended.
    pub(super) unsafe fn read_raw(
        &mut self,
        (memory, at): Location,
        region: &[usize; 3],
        host: &Layout,
        room: *mut c_void,
    ) -> Result<()> {
        let (memory, size, region) = (memory.get(), region[0], region.as_ptr());
        // SAFETY: the caller's contract.
        unsafe {
            match &at {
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

    /// # Safety
    /// `data` must cover `region` as `host` lays it out, and stay unchanged until the part has ended.
    pub(super) unsafe fn write_raw(
        &mut self,
        (memory, at): Location,
        region: &[usize; 3],
        host: &Layout,
        data: *const c_void,
    ) -> Result<()> {
        let (memory, size, region) = (memory.get(), region[0], region.as_ptr());
        // SAFETY: the caller's contract.
        unsafe {
            match &at {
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

    pub fn copy(&mut self, from: Location, to: Location, region: &[usize; 3]) -> Result<()> {
        let (source, destination) = (from.0.get(), to.0.get());
        let (size, region) = (region[0], region.as_ptr());
        // SAFETY: origins and regions have three sizes, and no host memory is involved.
        unsafe {
            match (&from.1, &to.1) {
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

    pub fn fill(&mut self, (memory, at): Location, region: &[usize; 3], pattern: &[u8]) -> Result<()> {
        #[repr(align(128))]
        struct Aligned([u8; 128]);
        let mut aligned = Aligned([0; 128]);
        aligned.0[..pattern.len()].copy_from_slice(pattern);
        let (memory, value) = (memory.get(), aligned.0.as_ptr().cast());
        // SAFETY: the driver copies the pattern during the call; a colour is at most 16 bytes.
        unsafe {
            match &at {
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
    pub fn launch(&mut self, kernel: &mut Owned<Kernel>, range: &NdRange) -> Result<()> {
        let group = range.group.as_ref().map_or(ptr::null(), |group| group.as_ptr());
        let offset = if range.offset == [0; 3] { ptr::null() } else { range.offset.as_ptr() };
        let (dimensions, global) = (range.dimensions.min(3), range.global.as_ptr());
        // SAFETY: each list is null or has three sizes.
        unsafe {
            if self.tracks_launches || !self.waits.is_empty() {
                return enqueue!(
                    self,
                    clEnqueueNDRangeKernel(kernel.get(), dimensions, offset, global, group)
                );
            }
            let (queue, none) = (self.queue.get(), ptr::null_mut());
            checked!(clEnqueueNDRangeKernel(
                queue,
                kernel.get(),
                dimensions,
                offset,
                global,
                group,
                0,
                ptr::null(),
                none
            ))
        }
    }

    /// The window opens when the submission completes.
    pub fn map(&mut self, (memory, at): Location, region: &[usize; 3], flags: u64) -> Result<Mapped> {
        let width = width_in_bytes((memory, at), region)?;
        let is_1d_array = matches!(at, At::Pixel(_))
            && Query::Memory(memory).number(CL_MEM_TYPE)? == u64::from(CL_MEM_OBJECT_IMAGE1D_ARRAY);
        let (memory, [mut row, mut slice]) = (memory.get(), [0; 2]);
        // SAFETY: the window spans just what the driver maps, has a reference of its own to the memory, and
        // opens only once the map has completed. `unmap` drops it.
        unsafe {
            checked!(clRetainMemObject(memory))?;
            let retained = Owned::<Mem>::adopt(memory);
            let start = match &at {
                At::Offset(offset) => map!(self, clEnqueueMapBuffer(memory, CL_FALSE, flags, *offset, width)),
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
            // Each layer of a 1D array is one row, and drivers disagree on which pitch separates them.
            let between_rows = if is_1d_array { row.max(slice) } else { row };
            let len = (region[2] - 1) * slice + (region[1] - 1) * between_rows + width;
            let is_open = Arc::new(AtomicBool::new(false));
            self.submission.loans.lock().push(Loan::Map(is_open.clone()));
            Ok(Mapped { window: Window::new(start.cast(), len, is_open, retained), pitches: [row, slice] })
        }
    }

    /// Takes the window, unless the driver refuses.
    pub fn unmap(&mut self, memory: &Owned<Mem>, mapped: &mut Option<Mapped>) -> Result<()> {
        let start = mapped.as_ref().map_or(ptr::null_mut(), |mapped| mapped.window.start());
        // SAFETY: a driver refuses an address that is not of a mapping of this memory.
        unsafe { enqueue!(self, clEnqueueUnmapMemObject(memory.get(), start.cast())) }?;
        *mapped = None;
        Ok(())
    }
}

/// The bytes in one row of `region`, by the driver's own count.
fn width_in_bytes((memory, at): Location, region: &[usize; 3]) -> Result<usize> {
    let is_image = matches!(at, At::Pixel(_));
    let unit = if is_image { Query::Image(memory).number(CL_IMAGE_ELEMENT_SIZE)? as usize } else { 1 };
    Ok(region[0].saturating_mul(unit))
}

/// How many bytes of host memory a transfer moves, and the end of those that the driver may touch.
fn host_extent(location: Location, region: &[usize; 3], host: &Layout) -> Result<(usize, usize)> {
    if matches!(location.1, At::Offset(_)) {
        return Ok((region[0], region[0]));
    }
    let bytes = [width_in_bytes(location, region)?, region[1], region[2]];
    // The slice pitch of a 1D image array separates its rows, and there is one slice.
    let is_1d_array =
        matches!(location.1, At::Pixel(_)) && region[2] == 1 && host.slice_pitch == host.row_pitch;
    let span = Layout { slice_pitch: if is_1d_array { 0 } else { host.slice_pitch }, ..*host }.span(bytes)?;
    Ok((bytes.iter().product(), span.padded_end))
}
