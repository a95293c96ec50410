//! Host memory that a driver reads or writes while a command is pending.

use crate::spare::Room;
use crate::{Error, Result, pace, reaper};
use std::any::Any;
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::Arc;

/// Freeing more than this can take long enough to be the reaper's work.
const LARGE: usize = 1 << 20;
const PAGE: usize = 4096;

/// Bytes, and whatever keeps them allocated.
struct Region {
    start: NonNull<u8>,
    len: usize,
    owner: Option<Box<dyn Any + Send>>,
}

// SAFETY: the owner is `Send` and is only ever dropped. `Source` never writes the bytes, and
// `Sink` hands them out only once their single writer has finished.
unsafe impl Send for Region {}
// SAFETY: as above.
unsafe impl Sync for Region {}

impl Drop for Region {
    fn drop(&mut self) {
        if let Some(owner) = self.owner.take_if(|owner| self.len > LARGE && !owner.is::<Room>()) {
            reaper::defer(move || drop(owner));
        }
    }
}

/// Bytes on their way to a device.
#[derive(Clone)]
pub struct Source(Arc<Region>);

impl Source {
    /// # Safety
    /// `bytes` must stay allocated, in place and unchanged for as long as `owner` lives.
    pub unsafe fn borrowed(bytes: NonNull<[u8]>, owner: Box<dyn Any + Send>) -> Self {
        Self(Arc::new(Region { start: bytes.cast(), len: bytes.len(), owner: Some(owner) }))
    }

    /// What a pending read will give. Only for a write that waits for that read, and nothing may ask for its `bytes`.
    pub(crate) fn relayed(sink: Arc<Sink>) -> Self {
        Self(Arc::new(Region { start: sink.0.start, len: sink.size(), owner: Some(Box::new(sink)) }))
    }

    pub fn size(&self) -> usize {
        self.0.len
    }

    pub(crate) fn start(&self) -> *const u8 {
        self.0.start.as_ptr()
    }

    pub fn bytes(&self) -> &[u8] {
        // SAFETY: the constructors' contract.
        unsafe { std::slice::from_raw_parts(self.0.start.as_ptr(), self.0.len) }
    }

    /// The same bytes, followed by zeros if they are fewer than `len`.
    pub fn padded_to(self, len: usize) -> Result<Self> {
        if self.size() >= len {
            return Ok(self);
        }
        pace::needs_time_to_copy(len)?;
        let mut padded = with_capacity(len)?;
        padded.extend_from_slice(self.bytes());
        padded.resize(len, 0);
        Ok(padded.into())
    }
}

impl From<Vec<u8>> for Source {
    fn from(bytes: Vec<u8>) -> Self {
        // SAFETY: moving a vector does not move its elements, and nothing else can reach it.
        unsafe { Self::borrowed(NonNull::from(bytes.as_slice()), Box::new(bytes)) }
    }
}

/// Room for the result of one read.
pub struct Sink(Region);

impl Sink {
    /// # Safety
    /// `room` must be writable, used by nothing else, and stay in place while `owner` lives.
    /// It need not be initialised.
    unsafe fn new(room: NonNull<[u8]>, owner: Box<dyn Any + Send>) -> Self {
        Self(Region { start: room.cast(), len: room.len(), owner: Some(owner) })
    }

    pub fn on_heap(len: usize) -> Result<Self> {
        let start = |room: &mut Vec<u8>| NonNull::from(room.spare_capacity_mut()).cast();
        let (start, owner): (_, Box<dyn Any + Send>) = if len > LARGE {
            // Some processors copy three times slower to an address just past that of the source in its page.
            let mut room = Room::new(len.saturating_add(PAGE))?;
            let start: NonNull<u8> = start(&mut room.0);
            (start.map_addr(|at| at.saturating_add(at.get().wrapping_neg() % PAGE)), Box::new(room))
        } else {
            let mut room = with_capacity(len)?;
            (start(&mut room), Box::new(room))
        };
        // SAFETY: the vector has room for `len` bytes from there, and is not touched again while it is the owner.
        Ok(unsafe { Self::new(NonNull::slice_from_raw_parts(start, len), owner) })
    }

    pub fn size(&self) -> usize {
        self.0.len
    }

    pub(crate) fn zero(&mut self) {
        // SAFETY: the room is writable and `&mut self` shows that no command has it yet.
        unsafe { self.0.start.write_bytes(0, self.0.len) }
    }

    pub(crate) fn start(&self) -> *mut u8 {
        self.0.start.as_ptr()
    }
}

/// The result of a read that has completed. It never changes again.
#[derive(Clone)]
pub struct Filled(Arc<Sink>);

impl Filled {
    /// Only for a sink whose every byte was zeroed or written by a command that has completed.
    pub(crate) fn new(sink: Arc<Sink>) -> Self {
        Self(sink)
    }

    pub fn bytes(&self) -> &[u8] {
        // SAFETY: the contract of `new`, which only `Event::outcome` and `Window::read` call.
        unsafe { std::slice::from_raw_parts(self.0.start(), self.0.size()) }
    }
}

/// Memory that the driver has mapped for the host. A device may write it at any time, so it is
/// only ever copied, never lent as a slice.
pub(crate) struct Window(Region);

impl Window {
    /// # Safety
    /// `len` bytes at `start` must be readable and writable whenever `read` or `write` is called.
    pub unsafe fn new(start: NonNull<u8>, len: usize) -> Self {
        Self(Region { start, len, owner: None })
    }

    pub fn start(&self) -> *mut u8 {
        self.0.start.as_ptr()
    }

    /// The parts of `valid` that lie in `len` bytes from `offset`, as a pointer into the window,
    /// a distance from `offset` and a length.
    fn parts(
        &self,
        offset: usize,
        len: usize,
        valid: impl Iterator<Item = Range<usize>>,
    ) -> Result<impl Iterator<Item = (*mut u8, usize, usize)>> {
        crate::layout::check_range("the mapping", offset, len, self.0.len)?;
        let start = self.start();
        let clipped = valid.map(move |range| range.start.max(offset)..range.end.min(offset + len));
        Ok(clipped
            .filter(|part| !part.is_empty())
            .map(move |part| (start.wrapping_add(part.start), part.start - offset, part.len())))
    }

    /// Bytes outside `valid` read as zero.
    pub fn read(
        &self,
        offset: usize,
        mut sink: Sink,
        valid: impl Iterator<Item = Range<usize>>,
    ) -> Result<Filled> {
        sink.zero();
        for (from, at, len) in self.parts(offset, sink.size(), valid)? {
            // SAFETY: each part lies inside both the window and the sink, which are separate.
            unsafe { from.copy_to_nonoverlapping(sink.start().add(at), len) };
        }
        Ok(Filled::new(Arc::new(sink)))
    }

    /// Bytes outside `valid` are skipped.
    pub fn write(
        &self,
        offset: usize,
        bytes: &[u8],
        valid: impl Iterator<Item = Range<usize>>,
    ) -> Result<()> {
        for (to, at, len) in self.parts(offset, bytes.len(), valid)? {
            // SAFETY: each part lies inside the window, and no slice ever points into a window.
            unsafe { to.copy_from_nonoverlapping(bytes[at..at + len].as_ptr(), len) };
        }
        Ok(())
    }
}

/// An empty vector, or an error where `Vec::with_capacity` would abort the process.
pub fn with_capacity(len: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(len).map_err(|_| out_of_memory(len))?;
    Ok(bytes)
}

/// The same, asking the system for pages that take fewer faults to fill.
pub(crate) fn with_huge_pages(len: usize) -> Result<Vec<u8>> {
    #[allow(unused_mut)]
    let mut bytes = with_capacity(len)?;
    #[cfg(target_os = "linux")]
    {
        const HUGE_PAGE: usize = 2 << 20;
        let skipped = bytes.as_ptr().align_offset(HUGE_PAGE).min(len);
        // SAFETY: the range lies inside the vector's room, and this advice changes no byte.
        unsafe { libc::madvise(bytes.as_mut_ptr().add(skipped).cast(), len - skipped, libc::MADV_HUGEPAGE) };
    }
    Ok(bytes)
}

fn out_of_memory(len: usize) -> Error {
    Error::new("out_of_host_memory", format!("cannot allocate {len} bytes of host memory"))
        .with_code(crate::sys::CL_OUT_OF_HOST_MEMORY)
}
