//! Programs. Any of these calls can run the driver's compiler, so they belong on a worker.

use crate::context::Context;
use crate::device::{self, Device, Feature};
use crate::driver::{self, Owned, programs, queries::Query};
use crate::kernel::Kernel;
use crate::signature::{self, Signature};
use crate::sys::*;
use crate::{Error, Result, pace, source};
use parking_lot::{Mutex, MutexGuard};
use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

const SPIRV_MAGIC: u32 = 0x0723_0203;
const SPIRV_HEADER_BYTES: usize = 20;

pub type Signatures = BTreeMap<String, Signature>;

pub struct Program {
    /// Empty until a link that makes this program has ended.
    raw: OnceLock<Owned<driver::Program>>,
    pub context: Arc<Context>,
    pub devices: Vec<Arc<Device>>,
    pub(crate) source: Option<Vec<u8>>,
    /// Drivers need not list the kernels of such a program.
    built_in_names: OnceLock<Vec<String>>,
    /// Held across every driver call, since drivers do not expect a build to be disturbed.
    state: Mutex<State>,
}

#[derive(Default)]
pub(crate) struct State {
    /// As the user gave them.
    pub options: Vec<u8>,
    /// The devices of the last successful build.
    built_for: Vec<Arc<Device>>,
    signatures: Option<Signatures>,
    /// The cache hands it to others, so it must not be built again.
    shared: bool,
}

impl Program {
    fn new(
        context: &Arc<Context>,
        devices: Vec<Arc<Device>>,
        raw: Option<Owned<driver::Program>>,
        source: Option<Vec<u8>>,
    ) -> Arc<Self> {
        let raw = raw.map_or_else(OnceLock::new, OnceLock::from);
        Arc::new(Self {
            raw,
            context: context.clone(),
            devices,
            source,
            built_in_names: OnceLock::new(),
            state: Mutex::default(),
        })
    }

    pub fn with_source(context: &Arc<Context>, text: &[u8]) -> Result<Arc<Self>> {
        let _slow = pace::slow()?;
        let text = source::clean(text)?;
        let raw = programs::with_source(&context.raw, &text)?;
        Ok(Self::new(context, context.devices.clone(), Some(raw), Some(text)))
    }

    pub fn with_binaries(
        context: &Arc<Context>,
        devices: &[Arc<Device>],
        binaries: &[Vec<u8>],
    ) -> Result<Arc<Self>> {
        Self::with_binaries_of(None, context, devices, binaries)
    }

    fn with_binaries_of(
        source: Option<Vec<u8>>,
        context: &Arc<Context>,
        devices: &[Arc<Device>],
        binaries: &[Vec<u8>],
    ) -> Result<Arc<Self>> {
        let _slow = pace::slow()?;
        let devices = context.choose(devices)?;
        if devices.len() != binaries.len() {
            return Err(Error::argument(format!(
                "{} devices need as many binaries, got {}",
                devices.len(),
                binaries.len()
            )));
        }
        // PoCL reads a header's worth of bytes before it looks at the length.
        if let Some(short) = binaries.iter().find(|binary| binary.len() < 64) {
            let code = if short.is_empty() { CL_INVALID_VALUE } else { CL_INVALID_BINARY };
            return Err(Error::invalid(
                code,
                format!("a binary of {} bytes is too short to be a program", short.len()),
            ));
        }
        let raw = programs::with_binaries(&context.raw, &device::raws(&devices), binaries)?;
        Ok(Self::new(context, devices, Some(raw), source))
    }

    /// `constants` are the values of specialization constants, by their ids.
    pub fn with_il(context: &Arc<Context>, il: &[u8], constants: &[(u32, Vec<u8>)]) -> Result<Arc<Self>> {
        device::require_all(&context.devices, Feature::IntermediateLanguage)?;
        if !is_spirv(il) {
            return Err(Error::invalid(CL_INVALID_VALUE, "the binary is not a whole SPIR-V module"));
        }
        let _slow = pace::slow()?;
        let raw = programs::with_il(&context.raw, il)?;
        for (id, value) in constants {
            device::require_all(&context.devices, Feature::SpecialisationConstants)?;
            programs::specialise(&raw, *id, value)
                .map_err(|error| error.about(format_args!("constant {id}")))?;
        }
        Ok(Self::new(context, context.devices.clone(), Some(raw), None))
    }

    /// `names` are separated by semicolons.
    pub fn with_built_ins(
        context: &Arc<Context>,
        devices: &[Arc<Device>],
        names: &[u8],
    ) -> Result<Arc<Self>> {
        let devices = context.choose(devices)?;
        device::require_all(&devices, Feature::BuiltInKernels)
            .map_err(|error| error.with_code(CL_INVALID_VALUE))?;
        let _slow = pace::slow()?;
        for device in &devices {
            let known = Query::Device(&device.raw).text(CL_DEVICE_BUILT_IN_KERNELS)?;
            let is_known = |name: &&[u8]| {
                !name.is_empty() && known.split(';').any(|known| known.trim().as_bytes() == *name)
            };
            if let Some(name) = names.split(|&byte| byte == b';').find(|name| !is_known(name)) {
                let what = format!("the built-in kernel {:?}", String::from_utf8_lossy(name));
                return Err(device.lacks(&what).with_code(CL_INVALID_VALUE));
            }
        }
        let raw = programs::with_built_ins(&context.raw, &device::raws(&devices), names)?;
        let program = Self::new(context, devices, Some(raw), None);
        let names = String::from_utf8_lossy(names).split(';').map(String::from).collect();
        let _ = program.built_in_names.set(names);
        Ok(program)
    }

    /// A program for `link` to fill. This calls no driver.
    pub fn unlinked(context: &Arc<Context>, devices: &[Arc<Device>]) -> Result<Arc<Self>> {
        Ok(Self::new(context, context.choose(devices)?, None, None))
    }

    /// Rebuilds a program that the cache kept.
    pub(crate) fn restore(
        context: &Arc<Context>,
        source: &[u8],
        options: &[u8],
        binaries: &[Vec<u8>],
        signatures: &Signatures,
    ) -> Result<Arc<Self>> {
        let program = Self::with_binaries_of(Some(source.into()), context, &[], binaries)?;
        program.build(&[], options)?;
        program.state.lock().signatures = Some(signatures.clone());
        Ok(program)
    }

    pub(crate) fn share(&self) {
        self.state.lock().shared = true;
    }

    pub(crate) fn open(&self) -> Result<(&Owned<driver::Program>, MutexGuard<'_, State>, pace::InFlight)> {
        pace::needs_time()?;
        let state = self.state.lock();
        let raw = self
            .raw
            .get()
            .ok_or_else(|| Error::invalid(CL_INVALID_PROGRAM, "the program has not been linked"))?;
        Ok((raw, state, pace::slow()?))
    }

    pub fn build(&self, devices: &[Arc<Device>], options: &[u8]) -> Result<()> {
        self.translate(devices, options, programs::build)
    }

    pub fn compile(
        &self,
        devices: &[Arc<Device>],
        options: &[u8],
        headers: &[(Vec<u8>, Arc<Self>)],
    ) -> Result<()> {
        let mut sources = Vec::new();
        for (name, header) in headers {
            self.context.check_owns("a header", &header.context)?;
            source::check_header_name(name)?;
            let raw = header.raw.get().filter(|_| header.source.is_some());
            sources.push((
                name.as_slice(),
                raw.ok_or_else(|| Error::invalid(CL_INVALID_PROGRAM, "a header must be source"))?,
            ));
        }
        self.translate(devices, options, |raw, devices, options| {
            programs::compile(raw, devices, options, &sources)
        })
    }

    fn translate(
        &self,
        devices: &[Arc<Device>],
        options: &[u8],
        call: impl FnOnce(&Owned<driver::Program>, &[&Owned<driver::Device>], &[u8]) -> Result<()>,
    ) -> Result<()> {
        let devices = self.context.choose(if devices.is_empty() { &self.devices } else { devices })?;
        let (raw, mut state, _slow) = self.open()?;
        if state.shared {
            return Err(Error::invalid(
                CL_INVALID_OPERATION,
                "a cached program is shared, so it cannot be built again",
            ));
        }
        if self.source.is_some() {
            device::require_all(&devices, Feature::Compiler)
                .map_err(|error| error.with_code(CL_COMPILER_NOT_AVAILABLE))?;
        }
        let result = call(raw, &device::raws(&devices), &self.with_signatures(options)?);
        // This one is refused before anything changes.
        if result.as_ref().err().and_then(Error::code) != Some(CL_INVALID_OPERATION) {
            let built_for = if result.is_ok() { devices.clone() } else { Vec::new() };
            *state = State { options: options.into(), built_for, ..State::default() };
        }
        result.map_err(|error| error.with_log(log(raw, &devices)))
    }

    /// The options that make the driver keep the names and types of parameters.
    fn with_signatures(&self, options: &[u8]) -> Result<Vec<u8>> {
        source::check_options(options)?;
        let keep: &[u8] = if self.source.is_some() { b"-cl-kernel-arg-info " } else { b"" };
        Ok([keep, options].concat())
    }

    /// Fills a program made by `unlinked`.
    pub fn link(&self, options: &[u8], inputs: &[Arc<Self>]) -> Result<()> {
        device::require_all(&self.devices, Feature::Linker)
            .map_err(|error| error.with_code(CL_LINKER_NOT_AVAILABLE))?;
        source::check_options(options)?;
        if inputs.is_empty() {
            return Err(Error::invalid(CL_INVALID_VALUE, "there are no programs to link"));
        }
        // In order of address, so that two links of the same programs cannot deadlock.
        let distinct: BTreeMap<_, _> =
            inputs.iter().map(|input| (Arc::as_ptr(input).addr(), input)).collect();
        let mut held = Vec::new();
        for input in distinct.into_values() {
            self.context.check_owns("a program to link", &input.context)?;
            let opened = input.open()?;
            if !self
                .devices
                .iter()
                .all(|device| opened.1.built_for.iter().any(|built| Arc::ptr_eq(built, device)))
            {
                return Err(Error::invalid(
                    CL_INVALID_OPERATION,
                    "every program must be compiled for the devices before it is linked",
                ));
            }
            held.push(opened);
        }
        let raws: Vec<_> = inputs.iter().filter_map(|input| input.raw.get()).collect();
        let (raw, result) = programs::link(&self.context.raw, &device::raws(&self.devices), options, &raws)?;
        drop(held);

        let _slow = pace::slow()?;
        let mut state = self.state.lock();
        state.options = options.into();
        state.built_for = if result.is_ok() { self.devices.clone() } else { Vec::new() };
        let raw = raw.map(|raw| self.raw.get_or_init(|| raw));
        result.map_err(|error| error.with_log(raw.map_or(String::new(), |raw| log(raw, &self.devices))))
    }

    pub fn binaries(&self) -> Result<Vec<Vec<u8>>> {
        let (raw, state, _slow) = self.open()?;
        if self.source.is_some() && state.built_for.is_empty() {
            return Ok(vec![Vec::new(); self.devices.len()]);
        }
        driver::queries::binaries(raw, &device::raws(&self.devices))
    }

    pub fn kernel(self: &Arc<Self>, name: &[u8]) -> Result<Arc<Kernel>> {
        self.signatures()?;
        // Under the lock, so that the signature and the kernel are of the same build.
        let (raw, state, _slow) = self.open()?;
        let Some(signatures) = &state.signatures else {
            return Err(Error::invalid(CL_INVALID_PROGRAM_EXECUTABLE, "the program is being built again"));
        };
        let Some((name, signature)) = signatures.iter().find(|(known, _)| known.as_bytes() == name) else {
            let known = signatures.keys().cloned().collect::<Vec<_>>().join(", ");
            let shown = String::from_utf8_lossy(&name[..name.len().min(200)]);
            let message = format!("the program has no kernel named {shown:?}; it has: {known}");
            return Err(Error::invalid(CL_INVALID_KERNEL_NAME, message));
        };
        Kernel::new(self, name.clone(), programs::kernel(raw, name.as_bytes())?, signature.clone())
    }

    /// In the driver's order.
    pub fn kernels(self: &Arc<Self>) -> Result<Vec<Arc<Kernel>>> {
        let names = self.kernel_names(self.open()?.0)?;
        names.iter().map(|name| self.kernel(name.as_bytes())).collect()
    }

    pub(crate) fn signatures(&self) -> Result<Signatures> {
        let (raw, mut state, _slow) = self.open()?;
        if let Some(signatures) = &state.signatures {
            return Ok(signatures.clone());
        }
        let names = self.kernel_names(raw)?;
        let read = |name: &String| {
            let mut kernel = programs::kernel(raw, name.as_bytes())?;
            let signature = signature::read(&mut kernel);
            // A kernel that lingered would stop the program from being built again.
            kernel.release_now();
            signature
        };
        let mut signatures = names.iter().map(read).collect::<Result<Vec<_>>>()?;
        if let (Some(source), Some(device)) = (&self.source, state.built_for.first()) {
            signature::resolve(&mut signatures, |more, kernels| {
                let probe = programs::with_source(&self.context.raw, &[source, more.as_bytes()].concat())?;
                programs::build(
                    &probe,
                    &device::raws(&state.built_for),
                    &[b"-w ", &state.options[..]].concat(),
                )?;
                let size = |name: &String| {
                    Query::WorkGroup(&programs::kernel(&probe, name.as_bytes())?, &device.raw)
                        .sizes(CL_KERNEL_COMPILE_WORK_GROUP_SIZE)
                };
                kernels.iter().map(size).collect()
            })?;
        }
        Ok(state.signatures.insert(names.into_iter().zip(signatures).collect()).clone())
    }

    fn kernel_names(&self, raw: &Owned<driver::Program>) -> Result<Vec<String>> {
        if let Some(names) = self.built_in_names.get() {
            return Ok(names.clone());
        }
        let names = Query::Program(raw).text(CL_PROGRAM_KERNEL_NAMES)?;
        Ok(names.split(';').map(str::trim).filter(|name| !name.is_empty()).map(String::from).collect())
    }
}

fn log(raw: &Owned<driver::Program>, devices: &[Arc<Device>]) -> String {
    let of = |device: &Arc<Device>| Query::Build(raw, &device.raw).text(CL_PROGRAM_BUILD_LOG).ok();
    let mut logs: Vec<_> = devices.iter().filter_map(of).collect();
    logs.dedup();
    logs.join("\n")
}

/// Whether the instructions' lengths add up, since drivers crash on a module that is cut short.
fn is_spirv(il: &[u8]) -> bool {
    let (words, rest) = il.as_chunks::<4>();
    let swapped = words.first() == Some(&SPIRV_MAGIC.swap_bytes().to_ne_bytes());
    let word = |at: usize| {
        words
            .get(at)
            .map(|&bytes| u32::from_ne_bytes(bytes))
            .map(|word| if swapped { word.swap_bytes() } else { word })
    };
    let mut at = SPIRV_HEADER_BYTES / 4;
    let mut last_opcode = 0;
    while let Some(first) = word(at).filter(|first| first >> 16 > 0) {
        (at, last_opcode) = (at + (first >> 16) as usize, first & 0xFFFF);
    }
    const OP_FUNCTION_END: u32 = 56;
    rest.is_empty() && word(0) == Some(SPIRV_MAGIC) && at == words.len() && last_opcode == OP_FUNCTION_END
}
