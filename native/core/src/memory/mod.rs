//! Contexts and their memory: buffers, their parts, shared virtual memory, images and pipes.

pub(crate) mod contents;
pub mod context;
pub(crate) mod foreign;
pub mod image;
pub mod ledger;
pub(crate) mod pinned;
pub mod pool;
pub mod sampler;
pub mod scalar;

use crate::device::{self, Feature};
use crate::driver::host::Source;
use crate::driver::layout::{self, Span};
use crate::driver::svm::SharedBlock;
use crate::driver::{self, Owned};
use crate::profile::{self, origin};
use crate::runtime::blocking;
use crate::sys::*;
use crate::{Error, Result};
use contents::Contents;
use context::Context;
use image::Image;
use pool::{Bin, Block, Pool, Reservation};
use scalar::Rules;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};

const KERNEL_ACCESS: u64 = CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY;
const HOST_ACCESS: u64 = CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS;
const SVM_KIND: u64 = CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS;

type Reserve = fn(&Pool, usize) -> Result<Reservation>;

/// The flags of new memory.
#[derive(Clone, Copy)]
pub struct Flags {
    /// The flags that the driver is given.
    pub given: u64,
    /// Further flags that info queries show.
    pub shown: u64,
}

impl From<u64> for Flags {
    fn from(given: u64) -> Self {
        Self { given, shown: 0 }
    }
}

pub enum Kind {
    Buffer,
    Image(Image),
    Pipe,
}

pub struct Memory {
    /// Absent only while being dropped.
    block: Option<Block>,
    /// Where the block goes when this is dropped, if it is pooled.
    bin: Option<Bin>,
    reusable: AtomicBool,
    /// The buffer that holds the bytes of a sub-buffer or of an image made from a buffer.
    pub(crate) parent: Option<Arc<Memory>>,
    pub context: Arc<Context>,
    pub kind: Kind,
    /// The size that was asked for. A pooled block may be larger.
    pub size: usize,
    /// Where this begins in its storage.
    pub(crate) offset: usize,
    pub(crate) serial: u64,
    pub(crate) contents: Contents,
    /// How many commands plain queues have been given for it, which a flow must then follow.
    pub(crate) plain_uses: AtomicU64,
    pub(crate) foreign_users: foreign::Users,
    /// Whether its flags keep the host from reading or from writing it.
    pub(crate) limits_host: bool,
    /// How many mappings it has that have not been given an unmap.
    pub(crate) map_count: AtomicUsize,
    /// Flags that info queries show, though the driver was not given them.
    pub(crate) shown_flags: u64,
}

/// Identifies the memory. Unlike an address, it never repeats.
pub(crate) fn next_serial() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_add(1, Relaxed)
}

/// `source` if it holds every byte of the span, padded to all that a driver may read.
pub(crate) fn covering(source: Source, span: &Span, context: &Context, rules: Rules) -> Result<Source> {
    let given = source.size();
    if given < span.end || (given > span.padded_end && rules == Rules::Strict) {
        return Err(Error::argument(format!("data has {given} bytes, but {} are needed", span.end)));
    }
    context.check_size(span.padded_end, CL_INVALID_VALUE)?;
    source.padded_to(span.padded_end)
}

/// Whether new memory with `flags` can be made in `context`.
fn check_flags(context: &Context, flags: u64) -> Result<()> {
    context.check_alive()?;
    if flags & HOST_ACCESS != 0 {
        device::require_all(&context.devices, Feature::HostAccessFlags)?;
    }
    if flags & CL_MEM_USE_HOST_PTR != 0 {
        return Err(Error::invalid(CL_INVALID_VALUE, "use_host_ptr would let the device change a binary"));
    }
    Ok(())
}

impl Memory {
    fn new(context: &Arc<Context>, block: Block, kind: Kind, size: usize, defined: bool) -> Self {
        profile::note_memory(ledger::on_devices);
        Self {
            block: Some(block),
            bin: None,
            reusable: AtomicBool::new(true),
            parent: None,
            context: context.clone(),
            kind,
            size,
            offset: 0,
            serial: next_serial(),
            contents: Contents::new(defined),
            plain_uses: AtomicU64::new(0),
            foreign_users: foreign::Users::default(),
            limits_host: false,
            map_count: AtomicUsize::new(0),
            shown_flags: 0,
        }
    }

    /// A buffer from the context's pool, if one is there. This never calls the driver.
    pub fn pooled_buffer(context: &Arc<Context>, flags: Flags, size: usize) -> Option<Arc<Self>> {
        let bin = context.pool.bin(size, flags.given).filter(|_| size > 0)?;
        Some(Self::in_bin(context, context.pool.take(bin)?, Some(bin), flags, size))
    }

    /// A buffer that reads as zeros.
    pub fn buffer(context: &Arc<Context>, flags: Flags, size: usize) -> Result<Arc<Self>> {
        if let Some(buffer) = Self::pooled_buffer(context, flags, size) {
            return Ok(buffer);
        }
        Self::unpooled_buffer(context, flags, size, Pool::reserve)
    }

    /// Several buffers, or none. Only the memory that was in use before can ask for a garbage collection, since
    /// a retry would find these missing and ask again for ever.
    pub(crate) fn buffers(context: &Arc<Context>, sizes: &[usize]) -> Result<Vec<Arc<Self>>> {
        let (flags, pressure) = (Flags::from(CL_MEM_READ_WRITE), ledger::check_pressure());
        let unpooled = |size| {
            blocking::check_may_block().and_then(|()| pressure.clone())?;
            Self::unpooled_buffer(context, flags, size, Pool::reserve_despite_pressure)
        };
        sizes
            .iter()
            .map(|&size| Self::pooled_buffer(context, flags, size).map_or_else(|| unpooled(size), Ok))
            .collect()
    }

    fn unpooled_buffer(
        context: &Arc<Context>,
        flags: Flags,
        size: usize,
        reserve: Reserve,
    ) -> Result<Arc<Self>> {
        let bin = context
            .pool
            .bin(size, flags.given)
            .filter(|bin| size > 0 && bin.bytes <= context.max_allocation());
        let block = Self::allocate(context, flags.given, bin.map_or(size, |bin| bin.bytes), None, reserve)?;
        context.pool.count_miss(bin);
        Ok(Self::in_bin(context, block, bin, flags, size))
    }

    fn in_bin(
        context: &Arc<Context>,
        block: Block,
        bin: Option<Bin>,
        flags: Flags,
        size: usize,
    ) -> Arc<Self> {
        let mut buffer = Self::new(context, block, Kind::Buffer, size, false);
        buffer.bin = bin;
        buffer.share(flags)
    }

    fn share(mut self, flags: Flags) -> Arc<Self> {
        let inherits_limit = self.parent.as_ref().is_some_and(|parent| parent.limits_host);
        (self.limits_host, self.shown_flags) =
            (inherits_limit || flags.given & HOST_ACCESS != 0, flags.shown);
        Arc::new(self)
    }

    pub fn buffer_from(
        context: &Arc<Context>,
        mut flags: Flags,
        size: usize,
        data: Source,
        rules: Rules,
    ) -> Result<Arc<Self>> {
        let given = data.bytes().len();
        if rules == Rules::Strict && given != size {
            return Err(Error::argument(format!("data has {given} bytes, but the buffer is to have {size}")));
        }
        // The C binding's programs rely on short data being padded, and on long data growing the buffer.
        context.check_size(size.max(given), CL_INVALID_BUFFER_SIZE)?;
        let data = data.padded_to(size)?;
        let data = data.bytes();
        let create = || match Self::upload(context, flags.given, data)? {
            Some(block) => {
                flags.shown |= CL_MEM_COPY_HOST_PTR;
                Ok(block)
            }
            None => Self::allocate(context, flags.given, data.len(), Some(data), Pool::reserve),
        };
        let block = origin::upload(&context.devices[0], data.len(), create)?;
        Ok(Self::new(context, block, Kind::Buffer, data.len(), true).share(flags))
    }

    /// A block that got `data` through pinned memory, where that pays and is possible.
    fn upload(context: &Context, flags: u64, data: &[u8]) -> Result<Option<Block>> {
        let flags = flags & !CL_MEM_COPY_HOST_PTR;
        let [device] = &context.devices[..] else { return Ok(None) };
        if flags & !KERNEL_ACCESS != 0 || !pinned::suits(device, data.len()) {
            return Ok(None);
        }
        let block = Self::allocate(context, flags, data.len(), None, Pool::reserve)?;
        let result = pinned::with_buffer(context, device, |buffer| buffer.upload(&block.raw, data));
        block.used_on.store(device_bit(0), Relaxed);
        Ok(result.transpose().map_err(|error| context.after_failure(error))?.map(|()| block))
    }

    fn allocate(
        context: &Context,
        flags: u64,
        size: usize,
        data: Option<&[u8]>,
        reserve: Reserve,
    ) -> Result<Block> {
        check_flags(context, flags)?;
        context.check_size(size, CL_INVALID_BUFFER_SIZE)?;
        let _slow = blocking::slow(context.driver())?;
        let reservation = reserve(&context.pool, size)?;
        Ok(Block::new(driver::objects::buffer(&context.raw, flags, size, data)?, None, Some(reservation)))
    }

    /// Shared virtual memory behind a buffer, so that every buffer command works on it.
    pub fn shared(context: &Arc<Context>, flags: u64, size: usize) -> Result<Arc<Self>> {
        let fine = flags & CL_MEM_SVM_FINE_GRAIN_BUFFER != 0;
        device::require_all(&context.devices, if fine { Feature::FineSvm } else { Feature::CoarseSvm })?;
        if flags & CL_MEM_SVM_ATOMICS != 0 {
            device::require_all(&context.devices, Feature::SvmAtomics)?;
        }
        if flags & !(KERNEL_ACCESS | SVM_KIND) != 0 {
            return Err(Error::invalid(
                CL_INVALID_VALUE,
                "shared virtual memory takes no flags about the host",
            ));
        }
        check_flags(context, flags)?;
        context.check_size(size, CL_INVALID_BUFFER_SIZE)?;
        let _slow = blocking::slow(context.driver())?;
        let reservation = context.pool.reserve(size)?;
        let (shared, raw) = SharedBlock::new(&context.raw, flags, flags & KERNEL_ACCESS, size)?;
        let block = Block::new(raw, Some(shared), Some(reservation));
        Ok(Arc::new(Self::new(context, block, Kind::Buffer, size, fine)))
    }

    pub fn sub_buffer(self: &Arc<Self>, flags: u64, offset: usize, size: usize) -> Result<Arc<Self>> {
        self.expect_buffer()?;
        check_flags(&self.context, flags)?;
        self.context.check_size(size, CL_INVALID_BUFFER_SIZE)?;
        layout::check_range("the buffer", offset, size, self.size)?;
        // OpenCL has no parts of parts, so this is a part of the same storage.
        let (storage, offset) = (self.storage(), self.offset + offset);
        let alignment = self.context.devices.iter().map(|device| device.base_alignment).min().unwrap_or(1);
        if offset % alignment != 0 {
            let message = format!(
                "offset must be a multiple of the device's alignment of {alignment} bytes, got {offset}"
            );
            return Err(Error::invalid(CL_MISALIGNED_SUB_BUFFER_OFFSET, message));
        }
        let _slow = blocking::slow(self.context.driver())?;
        let block = Block::new(driver::objects::sub_buffer(storage.raw(), flags, offset, size)?, None, None);
        let mut part = Self::new(&self.context, block, Kind::Buffer, size, true);
        (part.parent, part.offset) = (Some(storage.clone()), offset);
        // A part reports how its buffer was allocated.
        Ok(part.share(Flags { given: flags, shown: storage.shown_flags }))
    }

    pub fn pipe(context: &Arc<Context>, flags: u64, packet_size: u32, packets: u32) -> Result<Arc<Self>> {
        context.require_on_any(Feature::Pipes)?;
        context.check_alive()?;
        let size = (packet_size as usize).saturating_mul(packets as usize);
        context.check_size(size, CL_INVALID_PIPE_SIZE)?;
        let _slow = blocking::slow(context.driver())?;
        let reservation = context.pool.reserve(size)?;
        let raw = driver::objects::pipe(&context.raw, flags, packet_size, packets)?;
        Ok(Arc::new(Self::new(context, Block::new(raw, None, Some(reservation)), Kind::Pipe, size, true)))
    }

    pub(crate) fn block(&self) -> &Block {
        self.block.as_ref().expect("only drop takes the block")
    }

    pub(crate) fn raw(&self) -> &Owned<driver::Mem> {
        &self.block().raw
    }

    /// The memory that owns the bytes.
    pub(crate) fn storage(self: &Arc<Self>) -> &Arc<Self> {
        self.parent.as_ref().map_or(self, Self::storage)
    }

    pub fn storage_serial(self: &Arc<Self>) -> u64 {
        self.storage().serial
    }

    /// The device bytes that this object keeps alive by itself.
    pub fn own_bytes(&self) -> usize {
        if self.parent.is_some() { 0 } else { self.bin.map_or(self.size, |bin| bin.bytes) }
    }

    /// The address of shared virtual memory, which is the same on the host and on devices.
    pub fn shared_address(&self) -> Option<usize> {
        let storage = self.parent.as_deref().unwrap_or(self);
        let shared = storage.block().shared.as_ref().filter(|_| matches!(self.kind, Kind::Buffer))?;
        Some(shared.address() + self.offset)
    }

    /// Keeps the block out of the pool, for memory that could not be unmapped.
    pub(crate) fn keep_out_of_pool(&self) {
        self.reusable.store(false, Relaxed);
    }

    /// Whether the context's device at `position` has yet to use it, which is when drivers allocate.
    pub(crate) fn is_new_to(&self, position: usize) -> bool {
        self.block().used_on.load(Relaxed) & device_bit(position) == 0
    }

    pub(crate) fn note_used_on(&self, position: usize) {
        if self.is_new_to(position) {
            self.block().used_on.fetch_or(device_bit(position), Relaxed);
        }
    }

    /// The bytes in one unit of a region's first coordinate.
    pub(crate) fn pixel_size(&self) -> usize {
        if let Kind::Image(image) = &self.kind { image.pixel_size } else { 1 }
    }

    pub fn describe(&self) -> &'static str {
        match &self.kind {
            Kind::Buffer => "a buffer",
            Kind::Image(image) => image::describe(image.shape.kind),
            Kind::Pipe => "a pipe",
        }
    }

    pub fn expect_buffer(&self) -> Result<()> {
        if matches!(self.kind, Kind::Buffer) { Ok(()) } else { Err(self.is_not("a buffer")) }
    }

    pub fn expect_image(&self) -> Result<&Image> {
        match &self.kind {
            Kind::Image(image) => Ok(image),
            _ => Err(self.is_not("an image")),
        }
    }

    pub(crate) fn is_not(&self, expected: &str) -> Error {
        Error::invalid(CL_INVALID_MEM_OBJECT, format!("expected {expected}, got {}", self.describe()))
    }
}

fn device_bit(position: usize) -> u64 {
    1 << (position % 64)
}

impl Drop for Memory {
    fn drop(&mut self) {
        // Pending commands hold the memory, so by now none uses it.
        if let Some(bin) = self.bin {
            self.context.pool.put(bin, self.block.take().filter(|_| *self.reusable.get_mut()));
        }
    }
}
