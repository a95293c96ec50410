//! The memory objects that the application holds: their sizes, which are pinned, and which a
//! command uses.

use crate::allocation::Charge;
use crate::call::Call;
use crate::functions::{Function::*, Role::*};
use crate::raw::{self, query};
use crate::traffic;
use opencl_sys::*;
use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::AtomicU32;
use std::sync::{Arc, OnceLock, Weak};

pub const HOST_POINTER_FLAGS: u64 = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;
pub const HOST_ACCESS_FLAGS: u64 = CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;

pub struct Memory {
    pub size: usize,
    /// As the application gave them, with those that are inherited.
    pub flags: u64,
    /// The buffer under a sub-buffer or an image.
    pub parent: Option<Arc<Memory>>,
    pub charge: OnceLock<Charge>,
    /// The maps that the driver does not know of, since they are copies.
    pub copies: AtomicU32,
}

struct Registry {
    objects: BTreeMap<usize, Arc<Memory>>,
    /// By kernel and by index.
    arguments: BTreeMap<usize, BTreeMap<usize, Weak<Memory>>>,
    /// The maps of pinned buffers: the buffer, and the addresses.
    pinned: Vec<(usize, Range<usize>)>,
}

static REGISTRY: Mutex<Registry> =
    Mutex::new(Registry { objects: BTreeMap::new(), arguments: BTreeMap::new(), pinned: Vec::new() });

impl Memory {
    pub fn is_pinned(&self) -> bool {
        self.flags & CL_MEM_ALLOC_HOST_PTR != 0
    }

    /// The object that owns the bytes.
    pub fn root(&self) -> &Memory {
        self.parent.as_deref().map_or(self, Memory::root)
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        if self.is_pinned() && self.parent.is_none() {
            traffic::unpin(self.size);
        }
    }
}

pub fn stage(call: Call) -> usize {
    match call.function {
        clReleaseMemObject if call.last_release => {
            let mut registry = REGISTRY.lock();
            registry.objects.remove(&call[0]);
            registry.pinned.retain(|(buffer, _)| *buffer != call[0]);
        }
        clReleaseKernel if call.last_release => _ = REGISTRY.lock().arguments.remove(&call[0]),
        _ => {}
    }
    let result = call.proceed();
    if call.succeeded(result) {
        record(&call, result);
    }
    result
}

fn record(call: &Call, result: usize) {
    match call.function {
        function if function.role() == Creates("mem") => create(result, creation_flags(call)),
        clSetKernelArg | clSetKernelArgSVMPointer => {
            let may_be_handle = call.function == clSetKernelArg && call[2] == size_of::<usize>();
            let memory = may_be_handle.then(|| find(raw::read(call[3]))).flatten();
            let memory = memory.as_ref().map_or_else(Weak::new, Arc::downgrade);
            REGISTRY.lock().arguments.entry(call[0]).or_default().insert(call[1], memory);
        }
        clEnqueueMapBuffer if find(call[1]).is_some_and(|memory| memory.is_pinned()) => {
            REGISTRY.lock().pinned.push((call[1], result..result + call[5]));
        }
        clEnqueueUnmapMemObject => {
            let pinned = &mut REGISTRY.lock().pinned;
            let index =
                pinned.iter().position(|(buffer, range)| (*buffer, range.start) == (call[1], call[2]));
            index.map(|index| pinned.swap_remove(index));
        }
        _ => {}
    }
}

/// For a call that creates a memory object.
pub fn creation_flags(call: &Call) -> u64 {
    let has_properties = matches!(call.function, clCreateBufferWithProperties | clCreateImageWithProperties);
    call[1 + usize::from(has_properties)] as u64
}

fn create(handle: usize, flags: u64) {
    let parent = find(query(clGetMemObjectInfo, handle, CL_MEM_ASSOCIATED_MEMOBJECT));
    let inherited =
        parent.as_ref().map_or(0, |parent| parent.flags & (HOST_POINTER_FLAGS | HOST_ACCESS_FLAGS));
    let size = query(clGetMemObjectInfo, handle, CL_MEM_SIZE);
    let memory = Memory { size, flags: flags | inherited, parent, charge: OnceLock::new(), copies: 0.into() };
    if memory.is_pinned() && memory.parent.is_none() {
        traffic::pin(size);
    }
    REGISTRY.lock().objects.insert(handle, Arc::new(memory));
}

pub fn find(handle: usize) -> Option<Arc<Memory>> {
    REGISTRY.lock().objects.get(&handle).cloned()
}

pub fn is_pinned_address(address: usize) -> bool {
    REGISTRY.lock().pinned.iter().any(|(_, range)| range.contains(&address))
}

pub fn used_by(call: &Call) -> Vec<Arc<Memory>> {
    let handles = match call.function {
        _ if call.is_launch() => {
            let registry = REGISTRY.lock();
            let arguments = registry.arguments.get(&call[1]).into_iter().flat_map(BTreeMap::values);
            return arguments.filter_map(Weak::upgrade).collect();
        }
        clEnqueueMigrateMemObjects => &raw::read_words(call[2], call[1]),
        clEnqueueCopyBuffer
        | clEnqueueCopyBufferRect
        | clEnqueueCopyImage
        | clEnqueueCopyImageToBuffer
        | clEnqueueCopyBufferToImage => &call[1..3],
        clEnqueueFillBuffer | clEnqueueFillImage | clEnqueueMapBuffer | clEnqueueMapImage => &call[1..2],
        function if function.is_transfer() => &call[1..2],
        _ => &[],
    };
    handles.iter().copied().filter_map(find).collect()
}
