//! Host memory that a driver reads or writes while a command is pending.
//!
//! A [`Submission`](super::submission::Submission) keeps each of these alive until the driver has
//! finished with it, and is the only thing that can open a [`Sink`] or a [`Window`] for reading.

use super::layout;
use crate::runtime::host_buffer::{self, HostBuffer};
use crate::runtime::{blocking, reaper};
use crate::sys::CL_INVALID_OPERATION;
use crate::{Error, Result};
use std::any::Any;
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

/// Freeing more than this can take long enough to be the reaper's work.
const LARGE: usize = 1 << 20;
pub(super) const PAGE: usize = 4096;

/// Bytes, and whatever keeps them allocated.
struct Region {
    start: NonNull<u8>,
    len: usize,
    owner: Option<Box<dyn Any + Send>>,
}

// SAFETY: the owner is `Send` and is only ever dropped. A `Source` never writes the bytes, a `Sink`
// hands them out only once their single writer has finished, and a `Window` copies under `&mut`.
unsafe impl Send for Region {}
// SAFETY: as above.
unsafe impl Sync for Region {}

impl Drop for Region {
    fn drop(&mut self) {
        if let Some(owner) = self.owner.take_if(|owner| self.len > LARGE && !owner.is::<HostBuffer>()) {
            reaper::defer(move || drop(owner));
        }
    }
}

/// Bytes on their way to a device. They never change.
#[derive(Clone)]
pub struct Source(Arc<Region>);

impl Source {
    /// # Safety
    /// `bytes` must be initialised, and stay allocated, in place and unchanged for as long as `owner` lives.
    pub unsafe fn borrowed(bytes: NonNull<[u8]>, owner: Box<dyn Any + Send>) -> Self {
        Self(Arc::new(Region { start: bytes.cast(), len: bytes.len(), owner: Some(owner) }))
    }

    pub fn size(&self) -> usize {
        self.0.len
    }

    pub fn bytes(&self) -> &[u8] {
        // SAFETY: the contract of `borrowed`.
        unsafe { std::slice::from_raw_parts(self.0.start.as_ptr(), self.0.len) }
    }

    /// The same bytes, followed by zeros if they are fewer than `len`.
    pub fn padded_to(self, len: usize) -> Result<Self> {
        if self.size() >= len {
            return Ok(self);
        }
        blocking::check_may_copy(len)?;
        let mut padded = host_buffer::with_capacity(len)?;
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

impl From<Filled> for Source {
    fn from(filled: Filled) -> Self {
        // SAFETY: the bytes of a `Filled` never change, and do not move with it.
        unsafe { Self::borrowed(NonNull::from(filled.bytes()), Box::new(filled)) }
    }
}

/// Memory for the result of one read.
pub struct Sink {
    region: Region,
    is_zeroed: bool,
    has_writer: AtomicBool,
    is_filled: AtomicBool,
}

impl Sink {
    /// A read that will leave gaps needs a `zeroed` one.
    pub fn new(len: usize, zeroed: bool) -> Result<Arc<Self>> {
        let start = |vector: &mut Vec<u8>| NonNull::from(vector.spare_capacity_mut()).cast::<u8>();
        let (start, owner): (_, Box<dyn Any + Send>) = if len > LARGE {
            // Some processors copy three times slower to an address just past that of the source in its page.
            let mut buffer = HostBuffer::new(len.saturating_add(PAGE))?;
            let start = start(&mut buffer.0);
            (start.map_addr(|at| at.saturating_add(at.get().wrapping_neg() % PAGE)), Box::new(buffer))
        } else {
            let mut vector = host_buffer::with_capacity(len)?;
            (start(&mut vector), Box::new(vector))
        };
        if zeroed {
            // SAFETY: the vector has room for `len` bytes from there.
            unsafe { start.write_bytes(0, len) };
        }
        let region = Region { start, len, owner: Some(owner) };
        Ok(Arc::new(Self {
            region,
            is_zeroed: zeroed,
            has_writer: false.into(),
            is_filled: (len == 0).into(),
        }))
    }

    pub fn size(&self) -> usize {
        self.region.len
    }

    /// The address for its one writer, which will set `count` bytes, all of them before `end`.
    pub(super) fn claim(&self, count: usize, end: usize) -> *mut u8 {
        assert!(end <= self.size() && (self.is_zeroed || count == self.size()), "the read must fit its sink");
        assert!(!self.has_writer.swap(true, SeqCst), "a sink has one writer");
        self.region.start.as_ptr()
    }

    /// # Safety
    /// The writer that claimed it must have set its bytes, and must never write again.
    pub(super) unsafe fn seal(&self) {
        self.is_filled.store(true, SeqCst);
    }

    /// The bytes, if their read has completed.
    pub fn filled(self: &Arc<Self>) -> Option<Filled> {
        self.is_filled.load(SeqCst).then(|| Filled(self.clone()))
    }
}

/// The result of a read that has completed. It never changes again.
#[derive(Clone)]
pub struct Filled(Arc<Sink>);

impl Filled {
    pub fn bytes(&self) -> &[u8] {
        // SAFETY: only a sealed or an empty sink becomes a `Filled`.
        unsafe { std::slice::from_raw_parts(self.0.region.start.as_ptr(), self.0.size()) }
    }
}

/// Memory that the driver has mapped for the host. A device may write it at any time, so it is
/// only ever copied, never lent as a slice.
pub(crate) struct Window {
    region: Region,
    is_open: Arc<AtomicBool>,
}

impl Window {
    /// # Safety
    /// Once `is_open` is set, `len` bytes at `start` must be readable and writable until the window
    /// is dropped, given that `owner` lives as long.
    pub(super) unsafe fn new(
        start: NonNull<u8>,
        len: usize,
        is_open: Arc<AtomicBool>,
        owner: impl Any + Send,
    ) -> Self {
        Self { region: Region { start, len, owner: Some(Box::new(owner)) }, is_open }
    }

    pub fn size(&self) -> usize {
        self.region.len
    }

    pub(super) fn start(&self) -> *mut u8 {
        self.region.start.as_ptr()
    }

    /// The parts of `valid` that lie in `len` bytes from `offset`, as a pointer into the window,
    /// a distance from `offset` and a length.
    fn parts(
        &self,
        offset: usize,
        len: usize,
        valid: impl Iterator<Item = Range<usize>>,
    ) -> Result<impl Iterator<Item = (*mut u8, usize, usize)>> {
        if !self.is_open.load(SeqCst) {
            return Err(Error::invalid(CL_INVALID_OPERATION, "the memory is not mapped yet"));
        }
        layout::check_range("the mapping", offset, len, self.size())?;
        let start = self.start();
        let clipped = valid.map(move |range| range.start.max(offset)..range.end.min(offset + len));
        Ok(clipped
            .filter(|part| !part.is_empty())
            .map(move |part| (start.wrapping_add(part.start), part.start - offset, part.len())))
    }

    /// Bytes outside `valid` read as zero.
    pub fn read(
        &mut self,
        offset: usize,
        len: usize,
        valid: impl Iterator<Item = Range<usize>>,
    ) -> Result<Filled> {
        let (parts, sink) = (self.parts(offset, len, valid)?, Sink::new(len, true)?);
        let to = sink.claim(0, len);
        // SAFETY: each part lies inside both the window and the sink, which are separate.
        unsafe {
            parts.for_each(|(from, at, len)| from.copy_to_nonoverlapping(to.add(at), len));
            sink.seal();
        }
        Ok(Filled(sink))
    }

    /// Bytes outside `valid` are skipped.
    pub fn write(
        &mut self,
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
