//! Transfers through pinned host memory, which a card reaches directly. The host copies one chunk
//! while the device moves another, so these block until the whole transfer has ended.

use super::commands::Enqueuer;
use super::host::{PAGE, Sink, Window};
use super::layout::{At, Layout};
use super::submission::{self, Progress};
use super::*;
use std::ops::Range;

/// The slots of a buffer: the host copies one while the device moves the other.
const SLOTS: usize = 2;
const SLOT_BYTES: usize = 4 << 20;
/// The smallest chunk. Below it, the cost of a command outweighs the overlap.
const LEAST_CHUNK: usize = 256 << 10;

/// Page-aligned slots in a buffer that stays mapped. It serves one transfer at a time, which takes it by
/// value and gives it back only if the device has finished with it.
pub struct PinnedBuffer {
    /// Absent only while being dropped.
    parts: Option<(Owned<Queue>, Owned<Mem>, commands::Mapped)>,
}

impl PinnedBuffer {
    pub const BYTES: usize = SLOTS * SLOT_BYTES + PAGE;

    /// Blocks until the buffer is mapped.
    pub fn new(context: &Owned<Context>, device: &Owned<Device>) -> Result<Self> {
        let size = Self::BYTES;
        let queue = objects::queue(context, device, 0)?;
        let memory = objects::buffer(context, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, size, None)?;
        let mut enqueuer = Enqueuer::new(&queue, true, std::iter::empty());
        let mapped = enqueuer.map((&memory, At::Offset(0)), &[size, 1, 1], CL_MAP_READ | CL_MAP_WRITE)?;
        let submission = enqueuer.finish();
        let buffer = Self { parts: Some((queue, memory, mapped)) };
        submission.wait()?;
        match submission.progress(false)? {
            Progress::Complete => Ok(buffer),
            _ => Err(Error::driver("clEnqueueMapBuffer", CL_MAP_FAILURE)),
        }
    }

    fn window(&self) -> &Window {
        &self.parts.as_ref().expect("only drop takes the parts").2.window
    }

    fn slot(&self, chunk: usize) -> *mut u8 {
        let start = self.window().start();
        start.wrapping_add(start.addr().wrapping_neg() % PAGE + chunk % SLOTS * SLOT_BYTES)
    }

    /// Writes `bytes` at `offset`.
    pub fn write(
        self,
        enqueuer: &mut Enqueuer,
        (memory, offset): (&Owned<Mem>, usize),
        bytes: &[u8],
    ) -> (Option<Self>, Result<()>) {
        self.transfer(
            enqueuer,
            bytes.len(),
            |_, _| (),
            |enqueuer, slot, part| {
                let to = (memory, At::Offset(offset + part.start));
                // SAFETY: the slot holds a chunk, and `transfer` lends it to one part at a time.
                unsafe {
                    slot.copy_from_nonoverlapping(bytes[part.clone()].as_ptr(), part.len());
                    enqueuer.write_raw(to, &[part.len(), 1, 1], &Layout::default(), slot.cast())
                }
            },
        )
    }

    /// Fills all of `sink` from `offset`.
    pub fn read(
        self,
        enqueuer: &mut Enqueuer,
        (memory, offset): (&Owned<Mem>, usize),
        sink: &Sink,
    ) -> (Option<Self>, Result<()>) {
        let room = sink.claim(sink.size(), sink.size());
        // SAFETY: the part's read has completed, and the part lies inside the sink, whose one writer this is.
        let collect = |slot: *mut u8, part: Range<usize>| unsafe {
            slot.copy_to_nonoverlapping(room.add(part.start), part.len());
        };
        let (buffer, result) = self.transfer(enqueuer, sink.size(), collect, |enqueuer, slot, part| {
            let from = (memory, At::Offset(offset + part.start));
            // SAFETY: the slot holds a chunk, and `transfer` lends it to one part at a time.
            unsafe { enqueuer.read_raw(from, &[part.len(), 1, 1], &Layout::default(), slot.cast()) }
        });
        // SAFETY: every chunk has been collected.
        (buffer, result.map(|()| unsafe { sink.seal() }))
    }

    /// Fills new memory that no queue knows of yet, through this buffer's own queue.
    pub fn upload(self, memory: &Owned<Mem>, bytes: &[u8]) -> (Option<Self>, Result<()>) {
        let queue = self.parts.as_ref().expect("only drop takes the parts").0.get();
        // SAFETY: the reference is our own, to a queue that is live since the buffer has one too.
        let queue = match unsafe { checked!(clRetainCommandQueue(queue)).map(|()| Owned::adopt(queue)) } {
            Ok(queue) => queue,
            Err(error) => return (Some(self), Err(error)),
        };
        let mut enqueuer = Enqueuer::new(&queue, true, std::iter::empty());
        let (buffer, result) = self.write(&mut enqueuer, (memory, 0), bytes);
        let submission = enqueuer.finish();
        let result = result.and_then(|()| match submission.progress(false)? {
            Progress::Complete => Ok(()),
            Progress::Failed(status) => Err(Error::driver("clGetEventInfo", status)),
            Progress::Pending => Err(Error::driver("clWaitForEvents", CL_INVALID_EVENT)),
        });
        if result.is_err() {
            submission.drain();
        }
        (buffer, result)
    }

    /// Calls `enqueue` with a free slot for each chunk of `size` bytes, and `collect` once that part has completed.
    fn transfer(
        self,
        enqueuer: &mut Enqueuer,
        size: usize,
        collect: impl Fn(*mut u8, Range<usize>),
        enqueue: impl Fn(&mut Enqueuer, *mut u8, Range<usize>) -> Result<()>,
    ) -> (Option<Self>, Result<()>) {
        let length = (size / (2 * SLOTS)).clamp(LEAST_CHUNK, SLOT_BYTES).next_multiple_of(PAGE);
        let (count, first_part) = (size.div_ceil(length), enqueuer.submission.parts.len());
        let bytes = |chunk: usize| chunk * length..size.min((chunk + 1) * length);
        let result = (0..count + SLOTS).try_for_each(|chunk| {
            if let Some(earlier) = chunk.checked_sub(SLOTS) {
                submission::wait(&enqueuer.submission.parts[first_part + earlier])?;
                collect(self.slot(earlier), bytes(earlier));
            }
            if chunk < count {
                enqueue(enqueuer, self.slot(chunk), bytes(chunk))?;
                submission::flush(enqueuer.queue)?;
            }
            Ok(())
        });
        if result.is_ok() {
            return (Some(self), result);
        }
        // A part that was enqueued may yet touch its slot.
        if enqueuer.submission.parts.len() > first_part {
            enqueuer.submission.loans.lock().push(submission::Loan::Pinned { _buffer: Box::new(self) });
            return (None, result);
        }
        (Some(self), result)
    }
}

impl Drop for PinnedBuffer {
    fn drop(&mut self) {
        let Some((queue, memory, mapped)) = self.parts.take() else { return };
        reaper::defer(move || {
            let _slow = blocking::slow(blocking::Drivers::ALL);
            // The driver keeps the memory until the unmap has run. Nobody is left to hear of a failure.
            let _ = Enqueuer::new(&queue, true, std::iter::empty()).unmap(&memory, &mut Some(mapped));
        });
    }
}
