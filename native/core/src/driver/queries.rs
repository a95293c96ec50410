//! Info queries, as raw bytes.

use super::*;

#[derive(Clone, Copy)]
pub enum Query<'a> {
    Platform(&'a Owned<Platform>),
    Device(&'a Owned<Device>),
    Context(&'a Owned<Context>),
    Queue(&'a Owned<Queue>),
    Memory(&'a Owned<Mem>),
    Image(&'a Owned<Mem>),
    Pipe(&'a Owned<Mem>),
    Sampler(&'a Owned<Sampler>),
    Program(&'a Owned<Program>),
    Build(&'a Owned<Program>, &'a Owned<Device>),
    Kernel(&'a Owned<Kernel>),
    WorkGroup(&'a Owned<Kernel>, &'a Owned<Device>),
    Parameter(&'a Owned<Kernel>, u32),
    Event(&'a Owned<Event>),
    Profile(&'a Owned<Event>),
}

impl Query<'_> {
    /// Fills `room` if it is not empty, and returns the size of the whole answer.
    fn ask(self, key: u32, room: &mut [u64], size: usize) -> Result<usize> {
        assert!(size <= size_of_val(room));
        let value = if size == 0 { ptr::null_mut() } else { room.as_mut_ptr().cast() };
        let mut needed = 0;
        macro_rules! ask {
            ($name:ident($($object:expr),*)) => { checked!($name($($object,)* key, size, value, &raw mut needed)) };
        }
        // SAFETY: the objects are live and `value` has room for `size` bytes. The one query that
        // follows pointers in its room is never asked here.
        unsafe {
            match self {
                Self::Platform(platform) => ask!(clGetPlatformInfo(platform.get())),
                Self::Device(device) => ask!(clGetDeviceInfo(device.get())),
                Self::Context(context) => ask!(clGetContextInfo(context.get())),
                Self::Queue(queue) => ask!(clGetCommandQueueInfo(queue.get())),
                Self::Memory(memory) => ask!(clGetMemObjectInfo(memory.get())),
                Self::Image(image) => ask!(clGetImageInfo(image.get())),
                Self::Pipe(pipe) => ask!(clGetPipeInfo(pipe.get())),
                Self::Sampler(sampler) => ask!(clGetSamplerInfo(sampler.get())),
                Self::Program(program) => ask!(clGetProgramInfo(program.get())),
                Self::Build(program, device) => ask!(clGetProgramBuildInfo(program.get(), device.get())),
                Self::Kernel(kernel) => ask!(clGetKernelInfo(kernel.get())),
                Self::WorkGroup(kernel, device) => ask!(clGetKernelWorkGroupInfo(kernel.get(), device.get())),
                Self::Parameter(kernel, index) => ask!(clGetKernelArgInfo(kernel.get(), index)),
                Self::Event(event) => ask!(clGetEventInfo(event.get())),
                Self::Profile(event) => ask!(clGetEventProfilingInfo(event.get())),
            }
        }?;
        Ok(needed)
    }

    pub fn bytes(self, key: u32) -> Result<Vec<u8>> {
        assert!(key != CL_PROGRAM_BINARIES);
        let size = self.ask(key, &mut [], 0)?;
        // Words, because drivers store through the pointer as its real type.
        let mut room = vec![0u64; size.div_ceil(8)];
        if size > 0 {
            self.ask(key, &mut room, size)?;
        }
        Ok(room.iter().flat_map(|word| word.to_ne_bytes()).take(size).collect())
    }

    /// An unsigned answer of whatever width the driver gives.
    pub fn number(self, key: u32) -> Result<u64> {
        Ok(unsigned(&self.bytes(key)?))
    }

    pub fn sizes(self, key: u32) -> Result<Vec<usize>> {
        Ok(self.bytes(key)?.as_chunks().0.iter().copied().map(usize::from_ne_bytes).collect())
    }

    pub fn text(self, key: u32) -> Result<String> {
        Ok(String::from_utf8_lossy(until_nul(&self.bytes(key)?)).into_owned())
    }
}

/// A number of whichever width the driver gave.
pub fn unsigned(bytes: &[u8]) -> u64 {
    match *bytes {
        [a, b, c, d] => u32::from_ne_bytes([a, b, c, d]).into(),
        _ => bytes.try_into().map_or(0, u64::from_ne_bytes),
    }
}

pub fn until_nul(bytes: &[u8]) -> &[u8] {
    bytes.split(|&byte| byte == 0).next().unwrap_or_default()
}

/// The program's binary for each of `devices`. `&mut`, so that no build changes their sizes meanwhile.
pub fn binaries(program: &mut Owned<Program>, devices: &[&Owned<Device>]) -> Result<Vec<Vec<u8>>> {
    let query = Query::Program(program);
    let mut binaries: Vec<_> =
        query.sizes(CL_PROGRAM_BINARY_SIZES)?.into_iter().map(|size| vec![0u8; size]).collect();
    if binaries.iter().any(|binary| !binary.is_empty()) {
        let mut starts: Vec<*mut u8> = binaries.iter_mut().map(Vec::as_mut_ptr).collect();
        let (size, value) = (size_of_val(starts.as_slice()), starts.as_mut_ptr().cast());
        // SAFETY: each pointer has room for the size that the driver has just given.
        unsafe {
            checked!(clGetProgramInfo(program.get(), CL_PROGRAM_BINARIES, size, value, ptr::null_mut()))
        }?;
    }
    let order = query.sizes(CL_PROGRAM_DEVICES)?;
    // PoCL reports a sub-device as its parent, so fall back to the position.
    let of = |(position, device): (usize, &&Owned<Device>)| {
        let index = order.iter().position(|&address| address == device.address).unwrap_or(position);
        binaries.get(index).or(binaries.first()).cloned().unwrap_or_default()
    };
    Ok(devices.iter().enumerate().map(of).collect())
}

/// Up to `count` sizes about sub-groups, given a group size or a sub-group count as `input`.
pub fn sub_group(
    kernel: &Owned<Kernel>,
    device: &Owned<Device>,
    key: u32,
    input: &[usize],
    count: usize,
) -> Result<Vec<usize>> {
    let mut answer = vec![0usize; count];
    let (size, value) = (size_of_val(answer.as_slice()), answer.as_mut_ptr().cast());
    let (input_size, input) = (size_of_val(input), list(input).1.cast());
    // SAFETY: two pointers and their sizes.
    unsafe {
        checked!(clGetKernelSubGroupInfo(
            kernel.get(),
            device.get(),
            key,
            input_size,
            input,
            size,
            value,
            ptr::null_mut()
        ))
    }?;
    Ok(answer)
}

pub fn image_formats(context: &Owned<Context>, flags: u64, kind: u32) -> Result<Vec<ImageFormat>> {
    let mut count = 0;
    // SAFETY: the first call writes only the count, and `formats` has room for that many.
    unsafe {
        checked!(clGetSupportedImageFormats(context.get(), flags, kind, 0, ptr::null_mut(), &raw mut count))?;
        let mut formats =
            vec![cl_image_format { image_channel_order: 0, image_channel_data_type: 0 }; count as usize];
        if count > 0 {
            checked!(clGetSupportedImageFormats(
                context.get(),
                flags,
                kind,
                count,
                formats.as_mut_ptr(),
                ptr::null_mut()
            ))?;
        }
        Ok(formats
            .iter()
            .map(|format| ImageFormat {
                order: format.image_channel_order,
                channel: format.image_channel_data_type,
            })
            .collect())
    }
}

/// The device's and the host's clocks at one moment, in nanoseconds.
pub fn clocks(device: &Owned<Device>) -> Result<(u64, u64)> {
    let (mut on_device, mut on_host) = (0, 0);
    // SAFETY: the call writes one number through each pointer.
    unsafe { checked!(clGetDeviceAndHostTimer(device.get(), &raw mut on_device, &raw mut on_host)) }?;
    Ok((on_device, on_host))
}
