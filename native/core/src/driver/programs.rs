//! Programs and kernels. Creating and building them can run the compiler, so needs a large stack.

use super::*;

/// What the driver is given for one parameter.
pub enum ArgumentValue<'a> {
    Bytes(&'a [u8]),
    Local(usize),
    Null,
    Sampler(&'a Owned<Sampler>),
    Memory(&'a Owned<Mem>),
    /// An address in shared virtual memory.
    Pointer(usize),
}

pub fn with_source(context: &Owned<Context>, source: &[u8]) -> Result<Owned<Program>> {
    let source = c_string("source", source)?;
    let texts = [source.as_ptr()];
    // SAFETY: one NUL-terminated string, which is what absent lengths mean.
    unsafe { created!(clCreateProgramWithSource(context.get(), 1, texts.as_ptr(), ptr::null())) }
}

pub fn with_binaries(
    context: &Owned<Context>,
    devices: &[&Owned<Device>],
    binaries: &[Vec<u8>],
) -> Result<Owned<Program>> {
    assert_eq!(devices.len(), binaries.len());
    let ids = pointers(devices);
    let (count, ids) = list(&ids);
    let sizes: Vec<_> = binaries.iter().map(Vec::len).collect();
    let starts: Vec<_> = binaries.iter().map(Vec::as_ptr).collect();
    let mut statuses = vec![0; binaries.len()];
    // SAFETY: each of the four lists has `count` entries.
    unsafe {
        created!(clCreateProgramWithBinary(
            context.get(),
            count,
            ids,
            sizes.as_ptr(),
            starts.as_ptr(),
            statuses.as_mut_ptr()
        ))
    }
}

pub fn with_il(context: &Owned<Context>, il: &[u8]) -> Result<Owned<Program>> {
    // SAFETY: a pointer and its length.
    unsafe { created!(clCreateProgramWithIL(context.get(), il.as_ptr().cast(), il.len())) }
}

pub fn with_built_ins(
    context: &Owned<Context>,
    devices: &[&Owned<Device>],
    names: &[u8],
) -> Result<Owned<Program>> {
    let (ids, names) = (pointers(devices), c_string("kernel names", names)?);
    let (count, ids) = list(&ids);
    // SAFETY: live devices and a NUL-terminated string.
    unsafe { created!(clCreateProgramWithBuiltInKernels(context.get(), count, ids, names.as_ptr())) }
}

pub fn specialise(program: &Owned<Program>, id: u32, value: &[u8]) -> Result<()> {
    // SAFETY: a pointer and its length.
    unsafe {
        checked!(clSetProgramSpecializationConstant(program.get(), id, value.len(), value.as_ptr().cast()))
    }
}

pub fn build(program: &mut Owned<Program>, devices: &[&Owned<Device>], options: &[u8]) -> Result<()> {
    let (ids, options) = (pointers(devices), c_string("options", options)?);
    let (count, ids) = list(&ids);
    // SAFETY: live devices and a NUL-terminated string. With no callback the call blocks.
    unsafe { checked!(clBuildProgram(program.get(), count, ids, options.as_ptr(), None, ptr::null_mut())) }
}

pub fn compile(
    program: &mut Owned<Program>,
    devices: &[&Owned<Device>],
    options: &[u8],
    headers: &[(&[u8], &Owned<Program>)],
) -> Result<()> {
    let (ids, options) = (pointers(devices), c_string("options", options)?);
    let (count, ids) = list(&ids);
    let names =
        headers.iter().map(|(name, _)| c_string("a header's name", name)).collect::<Result<Vec<_>>>()?;
    let name_pointers: Vec<_> = names.iter().map(|name| name.as_ptr()).collect();
    let sources: Vec<_> = headers.iter().map(|(_, header)| header.get()).collect();
    let ((header_count, sources), (_, names)) = (list(&sources), list(&name_pointers));
    // SAFETY: as for `build`, and the two lists about headers are equally long.
    unsafe {
        checked!(clCompileProgram(
            program.get(),
            count,
            ids,
            options.as_ptr(),
            header_count,
            sources,
            names,
            None,
            ptr::null_mut()
        ))
    }
}

/// A link that fails may still give a program, which holds the log.
pub fn link(
    context: &Owned<Context>,
    devices: &[&Owned<Device>],
    options: &[u8],
    inputs: &[&Owned<Program>],
) -> Result<(Option<Owned<Program>>, Result<()>)> {
    let (ids, options, inputs) = (pointers(devices), c_string("options", options)?, pointers(inputs));
    let ((count, ids), (input_count, inputs)) = (list(&ids), list(&inputs));
    let mut code = CL_SUCCESS;
    // SAFETY: as for `build`. A program that comes back is ours whatever the code.
    unsafe {
        let linked = call!(clLinkProgram(
            context.get(),
            count,
            ids,
            options.as_ptr(),
            input_count,
            inputs,
            None,
            ptr::null_mut(),
            &raw mut code
        ))?;
        Ok((
            (!linked.is_null()).then(|| Owned::adopt(linked)),
            non_null("clLinkProgram", linked, code).map(drop),
        ))
    }
}

pub fn unload_compiler(platform: &Owned<Platform>) -> Result<()> {
    // SAFETY: the platform is live.
    unsafe { checked!(clUnloadPlatformCompiler(platform.get())) }
}

pub fn kernel(program: &Owned<Program>, name: &[u8]) -> Result<Owned<Kernel>> {
    let name = c_string("a kernel's name", name)?;
    // SAFETY: a NUL-terminated string.
    unsafe { created!(clCreateKernel(program.get(), name.as_ptr())) }
}

/// Every kernel of a program, for drivers that cannot list their names.
pub fn all_kernels(program: &Owned<Program>) -> Result<Vec<Owned<Kernel>>> {
    let (mut count, mut created) = (0, 0);
    // SAFETY: the first call writes only the count, and `kernels` has room for that many.
    unsafe {
        checked!(clCreateKernelsInProgram(program.get(), 0, ptr::null_mut(), &raw mut count))?;
        let mut kernels = vec![ptr::null_mut(); count as usize];
        if count > 0 {
            checked!(clCreateKernelsInProgram(program.get(), count, kernels.as_mut_ptr(), &raw mut created))?;
        }
        Ok(kernels.into_iter().take(created as usize).map(|kernel| Owned::adopt(kernel)).collect())
    }
}

/// `&mut`, because a kernel's arguments are the one thing that drivers do not lock.
///
/// # Safety
/// Bytes for a parameter that takes an object must be zeros, since the driver follows them as a pointer.
pub unsafe fn set_argument(kernel: &mut Owned<Kernel>, index: u32, argument: ArgumentValue) -> Result<()> {
    let object: *mut c_void;
    let (size, value): (usize, *const c_void) = match argument {
        ArgumentValue::Bytes(bytes) => (bytes.len(), bytes.as_ptr().cast()),
        ArgumentValue::Local(size) => (size, ptr::null()),
        ArgumentValue::Null => (size_of::<cl_mem>(), ptr::null()),
        ArgumentValue::Sampler(sampler) => {
            object = sampler.get();
            (size_of::<cl_sampler>(), (&raw const object).cast())
        }
        ArgumentValue::Memory(memory) => {
            object = memory.get();
            (size_of::<cl_mem>(), (&raw const object).cast())
        }
        ArgumentValue::Pointer(address) => {
            let start = ptr::with_exposed_provenance(address);
            // SAFETY: only the kernel follows the pointer.
            return unsafe { checked!(clSetKernelArgSVMPointer(kernel.get(), index, start)) };
        }
    };
    // SAFETY: `value` is null or points to `size` bytes, and the caller answers for what they mean.
    unsafe { checked!(clSetKernelArg(kernel.get(), index, size, value)) }
}

/// Names the shared memory that the kernel reaches through pointers stored in other memory.
pub fn set_indirect_memory(kernel: &mut Owned<Kernel>, addresses: &[usize]) -> Result<()> {
    let (size, value) = (size_of_val(addresses), addresses.as_ptr().cast());
    // SAFETY: a list of pointer-sized values and its size.
    unsafe { checked!(clSetKernelExecInfo(kernel.get(), CL_KERNEL_EXEC_INFO_SVM_PTRS, size, value)) }
}
