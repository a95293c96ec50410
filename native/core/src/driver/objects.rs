//! Finding and creating devices, contexts, queues, memory and samplers.

use super::*;
use crate::host::Window;
use crate::image::{Format, Shape};

pub fn platforms() -> Result<Vec<Owned<Platform>>> {
    library()?;
    let platforms = match opencl3::platform::get_platforms() {
        Ok(platforms) => platforms,
        Err(error) if error.0 == CL_PLATFORM_NOT_FOUND_KHR => Vec::new(),
        Err(error) => return Err(Error::driver("clGetPlatformIDs", error.0)),
    };
    // SAFETY: platforms are never destroyed.
    Ok(platforms.iter().map(|platform| unsafe { Owned::permanent(platform.id()) }).collect())
}

/// Every device of a platform, and whether it is the platform's default.
pub fn devices(platform: &Owned<Platform>) -> Result<Vec<(Owned<Device>, bool)>> {
    let platform = opencl3::platform::Platform::new(platform.get());
    let of_type = |bits| platform.get_devices(bits).map_err(|error| Error::driver("clGetDeviceIDs", error.0));
    let mut ids = of_type(CL_DEVICE_TYPE_ALL)?;
    // "All" leaves custom devices out.
    for custom in of_type(CL_DEVICE_TYPE_CUSTOM).unwrap_or_default() {
        if !ids.contains(&custom) {
            ids.push(custom);
        }
    }
    let default = of_type(CL_DEVICE_TYPE_DEFAULT).unwrap_or_default();
    // SAFETY: root devices are never destroyed.
    Ok(ids.iter().map(|id| (unsafe { Owned::permanent(*id) }, default.contains(id))).collect())
}

pub fn sub_devices(device: &Owned<Device>, scheme: &[isize]) -> Result<Vec<Owned<Device>>> {
    let properties = [scheme, &[0, 0]].concat();
    let mut count = 0;
    // SAFETY: the properties end in zeros, and `ids` has room for `count` devices.
    unsafe {
        checked!(clCreateSubDevices(device.get(), properties.as_ptr(), 0, ptr::null_mut(), &raw mut count))?;
        let mut ids = vec![ptr::null_mut(); count as usize];
        checked!(clCreateSubDevices(
            device.get(),
            properties.as_ptr(),
            count,
            ids.as_mut_ptr(),
            ptr::null_mut()
        ))?;
        Ok(ids.into_iter().map(|id| Owned::adopt(id)).collect())
    }
}

pub fn context(devices: &[&Owned<Device>]) -> Result<Owned<Context>> {
    let ids = pointers(devices);
    let (count, ids) = list(&ids);
    // SAFETY: the devices are live, and there is no callback.
    unsafe { created!(clCreateContext(ptr::null(), count, ids, None, ptr::null_mut())) }
}

pub fn queue(context: &Owned<Context>, device: &Owned<Device>, properties: u64) -> Result<Owned<Queue>> {
    // SAFETY: both objects are live. Drivers of every version have this form of the call.
    unsafe { created!(clCreateCommandQueue(context.get(), device.get(), properties)) }
}

/// The flags and pointer with which the driver copies `data`, which must cover `size` bytes.
fn initial_data(flags: u64, size: usize, data: Option<&[u8]>) -> (u64, *mut c_void) {
    assert!(flags & CL_MEM_USE_HOST_PTR == 0, "the driver would keep a borrowed pointer");
    match data {
        Some(data) => (flags | CL_MEM_COPY_HOST_PTR, data[..size].as_ptr().cast_mut().cast()),
        None => (flags, ptr::null_mut()),
    }
}

pub fn buffer(context: &Owned<Context>, flags: u64, size: usize, data: Option<&[u8]>) -> Result<Owned<Mem>> {
    let (flags, data) = initial_data(flags, size, data);
    // SAFETY: `data` is null or covers `size` bytes, and is only read during the call.
    unsafe { created!(clCreateBuffer(context.get(), flags, size, data)) }
}

pub fn sub_buffer(parent: &Owned<Mem>, flags: u64, origin: usize, size: usize) -> Result<Owned<Mem>> {
    let region = cl_buffer_region { origin, size };
    let region = (&raw const region).cast();
    // SAFETY: a region is what this creation type reads.
    unsafe { created!(clCreateSubBuffer(parent.get(), flags, CL_BUFFER_CREATE_TYPE_REGION, region)) }
}

/// `size` is the number of bytes that `shape` spans with its pitches.
pub fn image(
    context: &Owned<Context>,
    flags: u64,
    format: Format,
    shape: &Shape,
    size: usize,
    data: Option<&[u8]>,
    buffer: Option<&Owned<Mem>>,
) -> Result<Owned<Mem>> {
    let (flags, data) = initial_data(flags, size, data);
    let format =
        cl_image_format { image_channel_order: format.order, image_channel_data_type: format.channel };
    let description = cl_image_desc {
        image_type: shape.kind,
        image_width: shape.width,
        image_height: shape.height,
        image_depth: shape.depth,
        image_array_size: shape.layers,
        image_row_pitch: shape.row_pitch,
        image_slice_pitch: shape.slice_pitch,
        num_mip_levels: 0,
        num_samples: 0,
        buffer: buffer.map_or(ptr::null_mut(), Owned::get),
    };
    // SAFETY: `data` is null or covers the image, and is only read during the call.
    unsafe { created!(clCreateImage(context.get(), flags, &raw const format, &raw const description, data)) }
}

pub fn pipe(context: &Owned<Context>, flags: u64, packet_size: u32, packets: u32) -> Result<Owned<Mem>> {
    // SAFETY: the context is live, and the caller has checked that its devices have pipes.
    unsafe { created!(clCreatePipe(context.get(), flags, packet_size, packets, ptr::null())) }
}

pub fn sampler(
    context: &Owned<Context>,
    normalized: bool,
    addressing: u32,
    filter: u32,
) -> Result<Owned<Sampler>> {
    // SAFETY: the context is live.
    unsafe { created!(clCreateSampler(context.get(), normalized.into(), addressing, filter)) }
}

/// Shared virtual memory. It is freed where it is dropped, which must be a thread that may block.
pub struct SharedBlock {
    context: Owned<Context>,
    address: usize,
    size: usize,
    fine: bool,
}

impl SharedBlock {
    /// Fine-grained memory comes back zeroed, since the host can read it without a command.
    pub fn new(context: &Owned<Context>, flags: u64, size: usize) -> Result<Self> {
        let fine = flags & CL_MEM_SVM_FINE_GRAIN_BUFFER != 0;
        // SAFETY: the new reference keeps the context alive until the memory is freed. The host
        // may write fine-grained memory, which nothing else knows of yet.
        unsafe {
            checked!(clRetainContext(context.get()))?;
            let context = Owned::adopt(context.get());
            let start = call!(clSVMAlloc(context.get(), flags, size, 0))?;
            if start.is_null() {
                return Err(Error::driver("clSVMAlloc", CL_MEM_OBJECT_ALLOCATION_FAILURE));
            }
            if fine {
                start.cast::<u8>().write_bytes(0, size);
            }
            Ok(Self { context, address: start.expose_provenance(), size, fine })
        }
    }

    pub fn address(&self) -> usize {
        self.address
    }

    /// A buffer whose storage is this memory. It must be released before the block is dropped.
    pub fn as_buffer(&self, flags: u64) -> Result<Owned<Mem>> {
        let start = ptr::with_exposed_provenance_mut(self.address);
        // SAFETY: OpenCL defines this use of a pointer from clSVMAlloc, with at most its size.
        unsafe { created!(clCreateBuffer(self.context.get(), flags | CL_MEM_USE_HOST_PTR, self.size, start)) }
    }

    /// Direct access to fine-grained memory. The window must not outlive the block.
    pub(crate) fn window(&self, offset: usize, len: usize) -> Option<Window> {
        let inside = offset.checked_add(len).is_some_and(|end| end <= self.size);
        let start = (self.fine && inside).then(|| ptr::with_exposed_provenance_mut(self.address + offset))?;
        // SAFETY: the host may use fine-grained memory at any time, and the range is inside it.
        Some(unsafe { Window::new(ptr::NonNull::new(start)?, len) })
    }
}

impl Drop for SharedBlock {
    fn drop(&mut self) {
        let _slow = pace::slow();
        let start = ptr::with_exposed_provenance_mut(self.address);
        // SAFETY: every command that used the memory held it, so none is pending.
        let _ = unsafe { call!(clSVMFree(self.context.get(), start)) };
    }
}
