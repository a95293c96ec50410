//! Finding and creating devices, contexts, queues, memory and samplers.

use super::*;

#[derive(Clone, Copy, PartialEq)]
pub struct ImageFormat {
    pub order: u32,
    pub channel: u32,
}

/// Sizes that the kind of image does not have are ignored. The pitches are those of its data.
#[derive(Clone, Copy)]
pub struct ImageShape {
    pub kind: u32,
    pub width: usize,
    pub height: usize,
    pub depth: usize,
    pub layers: usize,
    pub row_pitch: usize,
    pub slice_pitch: usize,
}

impl ImageFormat {
    #[allow(non_upper_case_globals)]
    pub(crate) fn pixel_size(self) -> usize {
        let channels = match self.order {
            CL_RG | CL_RA | CL_Rx => 2,
            CL_RGB | CL_RGx | CL_sRGB => 3,
            CL_RGBA | CL_BGRA | CL_ARGB | CL_ABGR | CL_RGBx | CL_sRGBA | CL_sBGRA | CL_sRGBx => 4,
            _ => 1,
        };
        match self.channel {
            CL_UNORM_SHORT_565 | CL_UNORM_SHORT_555 => 2,
            CL_UNORM_INT_101010 | CL_UNORM_INT_101010_2 | CL_UNORM_INT24 => 4,
            CL_SNORM_INT8 | CL_UNORM_INT8 | CL_SIGNED_INT8 | CL_UNSIGNED_INT8 => channels,
            CL_SIGNED_INT32 | CL_UNSIGNED_INT32 | CL_FLOAT => channels * 4,
            _ => channels * 2,
        }
    }
}

impl ImageShape {
    /// The size along each of the three coordinates that commands use.
    pub fn extent(&self) -> [usize; 3] {
        match self.kind {
            CL_MEM_OBJECT_IMAGE1D_ARRAY => [self.width, self.layers, 1],
            CL_MEM_OBJECT_IMAGE2D => [self.width, self.height, 1],
            CL_MEM_OBJECT_IMAGE2D_ARRAY => [self.width, self.height, self.layers],
            CL_MEM_OBJECT_IMAGE3D => [self.width, self.height, self.depth],
            _ => [self.width, 1, 1],
        }
    }
}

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

/// `key` is what [`notices`] knows the context by.
pub fn context(devices: &[&Owned<Device>], key: usize) -> Result<Owned<Context>> {
    let ids = pointers(devices);
    let ((count, ids), key) = (list(&ids), ptr::without_provenance_mut(key));
    // SAFETY: the devices are live, and the callback never dereferences its data.
    unsafe { created!(clCreateContext(ptr::null(), count, ids, Some(notices::receive), key)) }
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

/// `is_before_1_2` chooses the calls of OpenCL 1.1, which make only 2D and 3D images.
pub fn image(
    context: &Owned<Context>,
    flags: u64,
    (format, shape): (ImageFormat, &ImageShape),
    data: Option<&[u8]>,
    buffer: Option<&Owned<Mem>>,
    is_before_1_2: bool,
) -> Result<Owned<Mem>> {
    let [width, rows, slices] = shape.extent();
    let is_1d_array = shape.kind == CL_MEM_OBJECT_IMAGE1D_ARRAY;
    let (row_pitch, slice_pitch) = match is_1d_array {
        true => (shape.row_pitch.max(shape.slice_pitch), 0),
        false => (shape.row_pitch, shape.slice_pitch),
    };
    let host = layout::Layout { origin: [0; 3], row_pitch, slice_pitch };
    let size = host.span([width.saturating_mul(format.pixel_size()), rows, slices])?.padded_end;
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
    unsafe {
        let (context, format, height) = (context.get(), &raw const format, shape.height);
        match shape.kind {
            _ if !is_before_1_2 => {
                created!(clCreateImage(context, flags, format, &raw const description, data))
            }
            CL_MEM_OBJECT_IMAGE2D => {
                created!(clCreateImage2D(context, flags, format.cast_mut(), width, height, row_pitch, data))
            }
            CL_MEM_OBJECT_IMAGE3D => created!(clCreateImage3D(
                context,
                flags,
                format.cast_mut(),
                width,
                height,
                slices,
                row_pitch,
                slice_pitch,
                data
            )),
            _ => Err(Error::invalid(CL_INVALID_IMAGE_DESCRIPTOR, "OpenCL 1.1 has only 2D and 3D images")),
        }
    }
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
