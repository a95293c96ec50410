//! Programs and kernels. Any call on a program can run the driver's compiler, so it belongs on a thread
//! of `thread_pool::COMPILERS`.

pub mod argument;
pub mod cache;
mod includes;
pub mod kernel;
mod lookup;
mod options;
pub mod pointees;
mod probe;
pub mod signature;
pub mod source;

use crate::device::{self, Device, Feature};
use crate::driver::{self, Owned, programs, queries::Query};
use crate::memory::context::Context;
use crate::memory::scalar::ValueType;
use crate::runtime::blocking;
use crate::sys::*;
use crate::{Error, Result};
use options::CommandLine;
use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
use signature::Signature;
use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, OnceLock};

pub type Signatures = BTreeMap<String, Signature>;

pub struct Program {
    pub context: Arc<Context>,
    pub devices: Vec<Arc<Device>>,
    pub(crate) source: Option<Vec<u8>>,
    /// The folder of the source's file, which is searched for includes.
    folder: Option<Vec<u8>>,
    /// Drivers need not list the kernels of such a program.
    built_in_names: OnceLock<Vec<String>>,
    /// Empty until a link that makes this program has ended. It is held across every driver call,
    /// since drivers do not expect a build to be disturbed.
    state: Mutex<Option<State>>,
}

pub(crate) struct State {
    pub raw: Owned<driver::Program>,
    /// The build options, as the user gave them.
    pub options: Vec<u8>,
    /// The devices of the last successful build.
    built_for: Vec<Arc<Device>>,
    signatures: Option<Signatures>,
    /// The log for each of the context's devices, where the driver's own is not that of the source.
    logs: Option<Vec<String>>,
    /// What the compiler has said of the named types that parameters point to.
    pointees: BTreeMap<String, Option<ValueType>>,
    /// The cache hands it to others, so it must not be built again.
    shared: bool,
}

impl State {
    fn new(raw: Owned<driver::Program>) -> Self {
        Self {
            raw,
            options: Vec::new(),
            built_for: Vec::new(),
            signatures: None,
            logs: None,
            pointees: BTreeMap::new(),
            shared: false,
        }
    }
}

impl Program {
    fn new(
        context: &Arc<Context>,
        devices: Vec<Arc<Device>>,
        raw: Option<Owned<driver::Program>>,
        source: Option<(Vec<u8>, Option<&[u8]>)>,
    ) -> Arc<Self> {
        let state = Mutex::new(raw.map(State::new));
        let (source, folder) =
            source.map_or((None, None), |(text, folder)| (Some(text), folder.map(Vec::from)));
        Arc::new(Self {
            context: context.clone(),
            devices,
            source,
            folder,
            built_in_names: OnceLock::new(),
            state,
        })
    }

    pub fn with_source(context: &Arc<Context>, text: &[u8]) -> Result<Arc<Self>> {
        Self::with_source_in(context, text, None)
    }

    fn with_source_in(context: &Arc<Context>, text: &[u8], folder: Option<&[u8]>) -> Result<Arc<Self>> {
        context.check_alive()?;
        let _slow = blocking::slow(context.driver())?;
        let text = source::clean(text)?;
        let raw = programs::with_source(&context.raw, &text)?;
        Ok(Self::new(context, context.devices.clone(), Some(raw), Some((text, folder))))
    }

    pub fn with_binaries(
        context: &Arc<Context>,
        devices: &[Arc<Device>],
        binaries: &[Vec<u8>],
    ) -> Result<Arc<Self>> {
        Self::with_binaries_of(None, context, devices, binaries)
    }

    fn with_binaries_of(
        source: Option<(Vec<u8>, Option<&[u8]>)>,
        context: &Arc<Context>,
        devices: &[Arc<Device>],
        binaries: &[Vec<u8>],
    ) -> Result<Arc<Self>> {
        let _slow = blocking::slow(context.driver())?;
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
        if !source::is_spirv(il) {
            return Err(Error::invalid(CL_INVALID_VALUE, "the binary is not a whole SPIR-V module"));
        }
        let _slow = blocking::slow(context.driver())?;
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
        let _slow = blocking::slow(context.driver())?;
        for device in &devices {
            let known = Query::Device(&device.raw).text(CL_DEVICE_BUILT_IN_KERNELS)?;
            let is_known = |name: &&[u8]| {
                !name.is_empty() && known.split(';').any(|known| known.trim().as_bytes() == *name)
            };
            if let Some(name) = names.split(|&byte| byte == b';').find(|name| !is_known(name)) {
                let what = format!("the built-in kernel {:?}", String::from_utf8_lossy(name));
                return Err(device.lacks(what).with_code(CL_INVALID_VALUE));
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

    fn share(&self) {
        self.state.lock().iter_mut().for_each(|state| state.shared = true);
    }

    /// Locks the program for a driver call.
    pub(crate) fn open(&self) -> Result<(MappedMutexGuard<'_, State>, blocking::InFlight)> {
        blocking::check_may_block()?;
        let state = MutexGuard::try_map(self.state.lock(), Option::as_mut)
            .map_err(|_| Error::invalid(CL_INVALID_PROGRAM, "the program has not been linked"))?;
        Ok((state, blocking::slow(self.context.driver())?))
    }

    pub fn build(&self, devices: &[Arc<Device>], options: &[u8]) -> Result<()> {
        self.translate(devices, options, &[], programs::build)
    }

    pub fn compile(
        &self,
        devices: &[Arc<Device>],
        options: &[u8],
        headers: &[(Vec<u8>, Arc<Self>)],
    ) -> Result<()> {
        if let Some(old) = self.devices.iter().find(|device| device.is_before_1_2()) {
            old.require(Feature::Linker)?;
        }
        // Each header is made anew from its source, since its own program may be locked for a build.
        let copy = |(name, header): &(Vec<u8>, Arc<Self>)| {
            self.context.check_owns("a header", &header.context)?;
            source::check_header_name(name)?;
            let text = header.source.as_ref();
            let text = text.ok_or_else(|| Error::invalid(CL_INVALID_PROGRAM, "a header must be source"))?;
            let _slow = blocking::slow(self.context.driver())?;
            programs::with_source(&self.context.raw, text)
        };
        let copies = headers.iter().map(copy).collect::<Result<Vec<_>>>()?;
        let sources: Vec<_> = headers.iter().map(|(name, _)| name.as_slice()).zip(&copies).collect();
        let texts: Vec<_> = headers.iter().filter_map(|(_, header)| header.source.as_deref()).collect();
        self.translate(devices, options, &texts, |raw, devices, options| {
            programs::compile(raw, devices, options, &sources)
        })
    }

    fn translate(
        &self,
        devices: &[Arc<Device>],
        options: &[u8],
        headers: &[&[u8]],
        call: impl FnOnce(&mut Owned<driver::Program>, &[&Owned<driver::Device>], &[u8]) -> Result<()>,
    ) -> Result<()> {
        let devices = self.context.choose(if devices.is_empty() { &self.devices } else { devices })?;
        self.context.check_alive()?;
        let (mut state, _slow) = self.open()?;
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
        let line = self.command_line(options, headers)?;
        let result = call(&mut state.raw, &device::raws(&devices), &line.text);
        // The driver gives this error before it changes the program.
        if result.as_ref().err().and_then(Error::code) != Some(CL_INVALID_OPERATION) {
            let built_for = if result.is_ok() { devices.clone() } else { Vec::new() };
            (state.options, state.built_for, state.signatures) = (options.into(), built_for, None);
            state.pointees.clear();
            let logs =
                || logs(&state.raw, &self.context.devices).into_iter().map(|log| line.without_links(log));
            state.logs = line.has_links().then(|| logs().collect());
        }
        result.map_err(|error| error.with_log(line.without_links(log(&state.raw, &devices))))
    }

    /// The user's options with our own.
    fn command_line(&self, options: &[u8], headers: &[&[u8]]) -> Result<CommandLine> {
        options::check(options)?;
        let Some(source) = &self.source else { return CommandLine::new(options, None, &self.devices) };
        let mut own = String::from(if self.is_before_1_2() { "" } else { "-cl-kernel-arg-info " });
        let texts = [&[&source[..]], headers].concat();
        let reads_files = !includes::are_none(&texts, options);
        let folder = self.folder.as_deref().filter(|_| reads_files);
        if reads_files {
            // A driver's own cache may not look at headers, but it must look at the options.
            let version = includes::digest(&texts, options, folder).map_or_else(
                || RandomState::new().hash_one(()),
                |digest| u64::from_le_bytes(std::array::from_fn(|index| digest[index])),
            );
            own += &format!("-DOPENCL_HEADERS_{version:016X} ");
        }
        CommandLine::new(&[own.as_bytes(), options].concat(), folder, &self.devices)
    }

    /// What the compiler said when it built the source for `device`.
    pub(crate) fn log(&self, device: &Arc<Device>) -> Result<Vec<u8>> {
        let (state, _slow) = self.open()?;
        let text = match &state.logs {
            Some(logs) => logs.get(self.context.position(device)?).cloned().unwrap_or_default(),
            None => Query::Build(&state.raw, &device.raw).text(CL_PROGRAM_BUILD_LOG)?,
        };
        Ok(text.into())
    }

    /// Fills a program made by `unlinked`.
    pub fn link(&self, options: &[u8], inputs: &[Arc<Self>]) -> Result<()> {
        device::require_all(&self.devices, Feature::Linker)
            .map_err(|error| error.with_code(CL_LINKER_NOT_AVAILABLE))?;
        options::check(options)?;
        if inputs.is_empty() {
            return Err(Error::invalid(CL_INVALID_VALUE, "there are no programs to link"));
        }
        // In order of address, so that two links of the same programs cannot deadlock.
        let distinct: BTreeMap<_, _> =
            inputs.iter().map(|input| (Arc::as_ptr(input).addr(), input)).collect();
        if distinct.len() < inputs.len() {
            return Err(Error::invalid(CL_INVALID_VALUE, "the same program is given twice"));
        }
        self.context.check_alive()?;
        let mut held = BTreeMap::new();
        for (address, input) in distinct {
            self.context.check_owns("a program to link", &input.context)?;
            let opened = input.open()?;
            if !self
                .devices
                .iter()
                .all(|device| opened.0.built_for.iter().any(|built| Arc::ptr_eq(built, device)))
            {
                return Err(Error::invalid(
                    CL_INVALID_OPERATION,
                    "every program must be compiled for the devices before it is linked",
                ));
            }
            held.insert(address, opened);
        }
        let raws: Vec<_> = inputs.iter().map(|input| &held[&Arc::as_ptr(input).addr()].0.raw).collect();
        let (raw, result) = programs::link(&self.context.raw, &device::raws(&self.devices), options, &raws)?;
        drop(held);

        let _slow = blocking::slow(self.context.driver())?;
        let text =
            raw.as_ref().filter(|_| result.is_err()).map_or(String::new(), |raw| log(raw, &self.devices));
        let built_for = if result.is_ok() { self.devices.clone() } else { Vec::new() };
        *self.state.lock() = raw.map(|raw| State { options: options.into(), built_for, ..State::new(raw) });
        result.map_err(|error| error.with_log(text))
    }

    pub fn binaries(&self) -> Result<Vec<Vec<u8>>> {
        let (mut state, _slow) = self.open()?;
        if self.source.is_some() && state.built_for.is_empty() {
            return Ok(vec![Vec::new(); self.devices.len()]);
        }
        driver::queries::binaries(&mut state.raw, &device::raws(&self.devices))
    }
}

/// A device that the program was not built for has an empty one.
fn logs(raw: &Owned<driver::Program>, devices: &[Arc<Device>]) -> Vec<String> {
    let of =
        |device: &Arc<Device>| Query::Build(raw, &device.raw).text(CL_PROGRAM_BUILD_LOG).unwrap_or_default();
    devices.iter().map(of).collect()
}

fn log(raw: &Owned<driver::Program>, devices: &[Arc<Device>]) -> String {
    let mut logs = logs(raw, devices);
    logs.dedup();
    logs.join("\n")
}
