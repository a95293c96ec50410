//! A context's bounded pool of pinned host buffers, through which large transfers reach a card.

use super::context::Context;
use super::ledger::{self, Charge};
use crate::Result;
use crate::device::Device;
use crate::driver::pinned::PinnedBuffer;
use crate::runtime::blocking;
use crate::runtime::spin_mutex::SpinMutex;

/// A smaller transfer gains less from pinned memory than the extra copy costs.
const LEAST_BYTES: usize = 1 << 20;
const MAX_BUFFERS: usize = 4;

#[derive(Default)]
pub(crate) struct PinnedPool(SpinMutex<Buffers>);

#[derive(Default)]
struct Buffers {
    /// They are counted, so that those of dropped contexts bring on a collection.
    idle: Vec<(PinnedBuffer, Charge)>,
    lent: usize,
}

impl PinnedPool {
    pub fn trim(&self) {
        let _idle = std::mem::take(&mut self.0.lock().idle);
    }
}

/// Whether a transfer of `bytes` should go through a pinned buffer.
pub(crate) fn suits(device: &Device, bytes: usize) -> bool {
    !device.has_unified_memory && bytes >= LEAST_BYTES && !blocking::must_not_block()
}

/// Lends a buffer to `transfer`. `None` if all are in use or the driver gives none, so that the caller
/// transfers directly.
pub(crate) fn with_buffer(
    context: &Context,
    device: &Device,
    transfer: impl FnOnce(PinnedBuffer) -> (Option<PinnedBuffer>, Result<()>),
) -> Option<Result<()>> {
    let idle = {
        let mut buffers = context.pinned.0.lock();
        if buffers.lent == MAX_BUFFERS {
            return None;
        }
        buffers.lent += 1;
        buffers.idle.pop().map(|(buffer, _)| buffer)
    };
    let buffer = idle.or_else(|| PinnedBuffer::new(&context.raw, &device.raw).ok());
    let (returned, result) = buffer.map(transfer).unzip();
    let mut buffers = context.pinned.0.lock();
    buffers.lent -= 1;
    let kept = returned.flatten().filter(|_| !context.is_lost());
    buffers.idle.extend(kept.map(|buffer| (buffer, ledger::HOST.charge(PinnedBuffer::BYTES))));
    result
}
