//! Device memory that the host sees only through transfers and maps.
//!
//! A map becomes a read into a copy on the host, and its unmap a write from that copy.

use crate::call::Call;
use crate::functions::{Function::*, Role::Maps};
use crate::memory::{self, HOST_ACCESS_FLAGS, HOST_POINTER_FLAGS, Memory};
use crate::raw::{self, driver, query};
use crate::transfer::image_bytes;
use opencl_sys::*;
use parking_lot::Mutex;
use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};

const GARBAGE: u8 = 0xA5;
/// What a copy holds before its map has run and after its unmap has.
const POISON: u8 = 0xDE;
/// Larger buffers stay as the driver made them, so that creating one commits no memory.
const MOST_GARBAGE: usize = 64 << 20;
/// How much of the latest copies is kept, so that a late reader finds poison.
const MOST_RETIRED: (usize, usize) = (64, 16 << 20);

#[derive(Clone)]
#[repr(align(128))]
struct Line(#[expect(dead_code, reason = "it is read by its address")] [u8; 128]);

#[derive(Clone, Copy)]
enum Part {
    Buffer { offset: usize, size: usize },
    Image { origin: [usize; 3], region: [usize; 3] },
}

struct HostCopy {
    handle: usize,
    memory: Weak<Memory>,
    part: Part,
    writable: bool,
    lines: Vec<Line>,
}

/// By address.
static MAPPED: Mutex<BTreeMap<usize, HostCopy>> = Mutex::new(BTreeMap::new());
static RETIRED: Mutex<VecDeque<Vec<Line>>> = Mutex::new(VecDeque::new());
static GARBAGE_SOURCE: Mutex<Option<Arc<Vec<u8>>>> = Mutex::new(None);

pub fn stage(call: Call) -> usize {
    let separate = call.settings.separate_memory;
    let result = match call.function {
        clEnqueueFillBuffer if call.settings.max_fill.is_some_and(|limit| call[5] >= limit) => {
            Some(call.fail(CL_INVALID_VALUE))
        }
        clSVMAlloc if separate && call[1] as u64 & CL_MEM_SVM_FINE_GRAIN_BUFFER != 0 => Some(0),
        clCreateBuffer if separate => create_with_garbage(call),
        function if separate && function.role() == Maps => map(&call),
        // These concern what was made earlier, whatever the setting is now.
        clEnqueueUnmapMemObject => unmap(&call),
        clGetMemObjectInfo => describe(&call),
        _ => None,
    };
    result.unwrap_or_else(|| call.proceed())
}

fn create_with_garbage(mut call: Call) -> Option<usize> {
    let (flags, size) = (call[1] as u64, call[2]);
    if flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR) != 0 || call[3] != 0 || size > MOST_GARBAGE {
        return None;
    }
    let garbage = {
        let mut source = GARBAGE_SOURCE.lock();
        source.take_if(|garbage| garbage.len() < size);
        source.get_or_insert_with(|| Arc::new(vec![GARBAGE; size.next_power_of_two()])).clone()
    };
    // A fill would have to wait for the device.
    call[1] |= CL_MEM_COPY_HOST_PTR as usize;
    call[3] = garbage.as_ptr() as usize;
    Some(call.proceed())
}

/// Hides what the layer did to the object from a query about it.
fn describe(call: &Call) -> Option<usize> {
    let memory = memory::find(call[0])?;
    match call.key() {
        CL_MEM_FLAGS => Some(call.amend(|flags: u64| flags & (memory.flags | !CL_MEM_COPY_HOST_PTR))),
        CL_MEM_MAP_COUNT => Some(call.amend(|count: u32| count + memory.copies.load(Relaxed))),
        _ => None,
    }
}

fn map(call: &Call) -> Option<usize> {
    let (handle, flags) = (call[1], call[3] as u64);
    // The driver maps the host's own memory, and memory that the host may not both read and write.
    let left_to_driver = HOST_POINTER_FLAGS & !CL_MEM_COPY_HOST_PTR | HOST_ACCESS_FLAGS;
    let memory = memory::find(handle).filter(|memory| memory.flags & left_to_driver == 0)?;
    let (part, size, command_type) = if call.function == clEnqueueMapBuffer {
        (Part::Buffer { offset: call[4], size: call[5] }, call[5], CL_COMMAND_MAP_BUFFER)
    } else {
        let [origin, region] = [call[4], call[5]].map(raw::read);
        (Part::Image { origin, region }, image_bytes(handle, region), CL_COMMAND_MAP_IMAGE)
    };
    let start = if let Part::Buffer { offset, .. } = part { offset } else { 0 };
    if size == 0 || start.saturating_add(size) > memory.size {
        return Some(call.fail(CL_INVALID_VALUE));
    }
    let writable = flags & (CL_MAP_WRITE | CL_MAP_WRITE_INVALIDATE_REGION) != 0;
    let lines = vec![Line([POISON; 128]); size.div_ceil(128)];
    let mut copy = HostCopy { handle, memory: Arc::downgrade(&memory), part, writable, lines };
    let result = if flags == CL_MAP_WRITE_INVALIDATE_REGION {
        let (result, event) =
            call.stand_in(command_type, clEnqueueMarkerWithWaitList, &[call[0]]).proceed_with_event();
        if let Some(event) = event.filter(|_| call.is_blocking()) {
            call.instead(clWaitForEvents, &[1, &raw const event.0 as usize]).proceed();
        }
        result
    } else {
        copy.transfer(call, command_type).proceed()
    };
    if result != 0 {
        return Some(call.fail(result as i32));
    }
    if let Part::Image { region: [width, height, _], .. } = part {
        let row = image_bytes(handle, [width, 1, 1]);
        let slice = match query(clGetMemObjectInfo, handle, CL_MEM_TYPE) {
            CL_MEM_OBJECT_IMAGE3D | CL_MEM_OBJECT_IMAGE2D_ARRAY => row * height,
            CL_MEM_OBJECT_IMAGE1D_ARRAY => row,
            _ => 0,
        };
        raw::write(call[6], row);
        raw::write(call[7], slice);
    }
    let address = copy.lines.as_mut_ptr() as usize;
    memory.copies.fetch_add(1, Relaxed);
    MAPPED.lock().insert(address, copy);
    raw::write(call.back(1), CL_SUCCESS);
    Some(address)
}

impl HostCopy {
    /// The read for a map, or the write for an unmap. It points into `self`.
    fn transfer<'a>(&mut self, call: &Call<'a>, command_type: u32) -> Call<'a> {
        let reads = call.function.role() == Maps;
        let (blocking, host) = (usize::from(call.is_blocking()), self.lines.as_mut_ptr() as usize);
        match &self.part {
            &Part::Buffer { offset, size } => {
                let function = if reads { clEnqueueReadBuffer } else { clEnqueueWriteBuffer };
                call.stand_in(command_type, function, &[call[0], self.handle, blocking, offset, size, host])
            }
            Part::Image { origin, region } => {
                let function = if reads { clEnqueueReadImage } else { clEnqueueWriteImage };
                let (origin, region) = (origin.as_ptr() as usize, region.as_ptr() as usize);
                call.stand_in(
                    command_type,
                    function,
                    &[call[0], self.handle, blocking, origin, region, 0, 0, host],
                )
            }
        }
    }
}

fn unmap(call: &Call) -> Option<usize> {
    let mut copy = {
        let mut mapped = MAPPED.lock();
        mapped.get(&call[2]).filter(|copy| copy.handle == call[1])?;
        mapped.remove(&call[2])?
    };
    let command = if copy.writable {
        copy.transfer(call, CL_COMMAND_UNMAP_MEM_OBJECT)
    } else {
        call.stand_in(CL_COMMAND_UNMAP_MEM_OBJECT, clEnqueueMarkerWithWaitList, &[call[0]])
    };
    let (result, event) = command.proceed_with_event();
    if let Some(event) = event {
        copy.memory.upgrade().map(|memory| memory.copies.fetch_sub(1, Relaxed));
        driver!(clSetEventCallback(event.0, CL_COMPLETE, retire as *const (), Box::into_raw(Box::new(copy))));
    } else {
        MAPPED.lock().insert(call[2], copy);
    }
    Some(result)
}

extern "C" fn retire(_event: usize, _status: i32, mut copy: Box<HostCopy>) {
    copy.lines.fill(Line([POISON; 128]));
    let mut retired = RETIRED.lock();
    retired.push_back(copy.lines);
    let (most_copies, most_bytes) = MOST_RETIRED;
    while retired.len() > most_copies
        || retired.iter().map(|lines| size_of_val(&lines[..])).sum::<usize>() > most_bytes
    {
        retired.pop_front();
    }
}
