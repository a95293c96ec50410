//! Shared virtual memory.

use super::host::Window;
use super::*;
use std::sync::Arc;

/// One allocation. Its buffer and its windows keep it alive.
pub struct SharedBlock {
    /// Absent only while being dropped.
    context: Option<Owned<Context>>,
    address: usize,
    size: usize,
    fine: bool,
}

impl SharedBlock {
    /// The memory, and a buffer with `buffer_flags` whose storage it is. Fine-grained memory comes
    /// back zeroed, since the host can read it without a command.
    pub fn new(
        context: &Owned<Context>,
        flags: u64,
        buffer_flags: u64,
        size: usize,
    ) -> Result<(Arc<Self>, Owned<Mem>)> {
        let fine = flags & CL_MEM_SVM_FINE_GRAIN_BUFFER != 0;
        // SAFETY: the new reference keeps the context alive until the memory is freed. The host may
        // write fine-grained memory, which nothing else knows of yet. OpenCL defines a buffer over a
        // pointer from clSVMAlloc, and this one keeps the block.
        unsafe {
            checked!(clRetainContext(context.get()))?;
            let retained = Some(Owned::adopt(context.get()));
            let start = call!(clSVMAlloc(context.get(), flags, size, 0))?;
            if start.is_null() {
                return Err(Error::driver("clSVMAlloc", CL_MEM_OBJECT_ALLOCATION_FAILURE));
            }
            if fine {
                start.cast::<u8>().write_bytes(0, size);
            }
            let block = Arc::new(Self { context: retained, address: start.expose_provenance(), size, fine });
            let buffer =
                created!(clCreateBuffer(context.get(), buffer_flags | CL_MEM_USE_HOST_PTR, size, start))?;
            Ok((block.clone(), buffer.keeping(block)))
        }
    }

    pub fn address(&self) -> usize {
        self.address
    }

    /// Direct access to fine-grained memory.
    pub fn window(self: &Arc<Self>, offset: usize, len: usize) -> Option<Window> {
        let inside = offset.checked_add(len).is_some_and(|end| end <= self.size);
        let start = (self.fine && inside).then(|| ptr::with_exposed_provenance_mut(self.address + offset))?;
        // SAFETY: the host may use fine-grained memory at any time, and the range is inside it.
        Some(unsafe { Window::new(ptr::NonNull::new(start)?, len, Arc::new(true.into()), self.clone()) })
    }
}

impl Drop for SharedBlock {
    fn drop(&mut self) {
        let (Some(context), address) = (self.context.take(), self.address) else { return };
        reaper::defer(move || {
            let _slow = blocking::slow(blocking::Drivers::ALL);
            // SAFETY: its buffer has been released, and every command that used it held that.
            let _ = unsafe { call!(clSVMFree(context.get(), ptr::with_exposed_provenance_mut(address))) };
        });
    }
}
