//! Kernels, which any number of threads may launch at once.

use crate::driver::{self, NdRange, Owned, queries::Query};
use crate::memory::scalar::{Bytes, Rules};
use crate::program::Program;
use crate::program::argument::{Argument, RawArgument};
use crate::program::pointees::Pointees;
use crate::program::signature::{Parameter, Signature};
use crate::runtime::spin_mutex::SpinMutex;
use crate::sys::*;
use crate::{Error, Result};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::sync::{Arc, OnceLock};

pub(crate) type Arguments = SmallVec<[Argument; 4]>;

pub struct Kernel {
    /// Held from the first argument to the enqueue.
    pub(crate) setup: Mutex<Setup>,
    pub program: Arc<Program>,
    pub name: Arc<str>,
    pub signature: Signature,
    /// The local memory that the kernel declares, on each of the context's devices.
    pub(crate) declared_local: Vec<usize>,
    pub(crate) launched: SpinMutex<Launched>,
    presets: SpinMutex<Presets>,
    pub(super) pointees: OnceLock<Pointees>,
}

/// What the driver has accepted, on the devices at these positions. The latest comes first.
#[derive(Default)]
pub(crate) struct Launched {
    /// Drivers compile for each group size.
    pub groups: Vec<(usize, Option<[usize; 3]>)>,
    /// Each device's position, with the bytes of local memory that it has accepted.
    pub ranges: Vec<(usize, NdRange, usize)>,
}

/// The driver's kernel, and what is set on it. A submitter writes it while callers read the rest of the kernel.
#[repr(align(64))]
pub(crate) struct Setup {
    pub raw: Owned<driver::Kernel>,
    current: Vec<Option<Setting>>,
    pub has_indirect_memory: bool,
}

/// Tells whether an argument is already set, without keeping it alive.
#[derive(PartialEq)]
enum Setting {
    Value(Bytes),
    Object(u64),
    Local(usize),
    Null,
}

/// Arguments set ahead of a launch, for the classic API.
struct Presets {
    latest: Vec<Option<Argument>>,
    by_caller: FxHashMap<usize, Vec<Option<Argument>>>,
}

impl Setup {
    #[allow(unsafe_code)]
    pub fn set(&mut self, index: usize, argument: &Argument) -> Result<()> {
        let setting = Some(match argument {
            Argument::Value(bytes) => Setting::Value(bytes.clone()),
            Argument::Memory(memory) => Setting::Object(memory.serial),
            Argument::Sampler(sampler) => Setting::Object(sampler.serial),
            Argument::Local(size) => Setting::Local(*size),
            Argument::Null => Setting::Null,
        });
        if self.current[index] != setting {
            self.current[index] = None;
            // SAFETY: only `RawArgument::check` makes an `Argument`, and it gives bytes only to a parameter that
            // takes a value. Where the driver tells nothing of a parameter, the user has stated its type.
            unsafe { driver::programs::set_argument(&mut self.raw, index as u32, argument.for_driver()) }?;
            self.current[index] = setting;
        }
        Ok(())
    }
}

impl Kernel {
    pub(crate) fn new(
        program: &Arc<Program>,
        name: String,
        raw: Owned<driver::Kernel>,
        signature: Signature,
    ) -> Result<Arc<Self>> {
        let local = |device: &Arc<crate::device::Device>| match Query::WorkGroup(&raw, &device.raw)
            .number(CL_KERNEL_LOCAL_MEM_SIZE)
        {
            // The program need not be built for every device.
            Err(error) if error.code() == Some(CL_INVALID_DEVICE) => Ok(0),
            other => other.map(|bytes| bytes as usize),
        };
        let declared_local = program.context.devices.iter().map(local).collect::<Result<_>>()?;
        let current = signature.iter().map(|_| None).collect();
        Ok(Arc::new(Self {
            setup: Mutex::new(Setup { raw, current, has_indirect_memory: false }),
            program: program.clone(),
            name: name.into(),
            presets: SpinMutex::new(Presets {
                latest: vec![None; signature.len()],
                by_caller: FxHashMap::default(),
            }),
            signature,
            declared_local,
            launched: SpinMutex::default(),
            pointees: OnceLock::new(),
        }))
    }

    /// Says in `error` which parameter it is about.
    pub fn blame(&self, index: usize, error: Error) -> Error {
        error.about(self.describe_argument(index))
    }

    pub fn describe_argument(&self, index: usize) -> String {
        let declared = self.signature.get(index).and_then(|parameter| parameter.declared.as_ref());
        let declared =
            declared.map_or(String::new(), |declared| format!(" ({} {})", declared.type_name, declared.name));
        format!("argument {index}{declared} of kernel {}", self.name)
    }

    pub(crate) fn parameter(&self, index: usize) -> Result<&Parameter> {
        self.signature.get(index).ok_or_else(|| {
            let message = format!(
                "kernel {} has {} parameters, so none at index {index}",
                self.name,
                self.signature.len()
            );
            Error::invalid(CL_INVALID_ARG_INDEX, message)
        })
    }

    pub(crate) fn check(&self, index: usize, given: RawArgument, rules: Rules) -> Result<Argument> {
        given
            .check(self.parameter(index)?.kind, rules, &self.program.context)
            .map_err(|error| self.blame(index, error))
    }

    /// Keeps an argument for later launches. True if `caller` is new, so that `forget` must follow its exit.
    pub fn preset(&self, caller: usize, index: usize, given: RawArgument) -> Result<bool> {
        let argument = self.check(index, given, Rules::Classic)?;
        let mut presets = self.presets.lock();
        let callers = presets.by_caller.len();
        let own = presets.by_caller.entry(caller).or_insert_with(|| vec![None; self.signature.len()]);
        own[index] = Some(argument.clone());
        presets.latest[index] = Some(argument);
        Ok(presets.by_caller.len() > callers)
    }

    pub fn forget(&self, caller: usize) {
        let _own = self.presets.lock().by_caller.remove(&caller);
    }

    /// For each parameter, what `caller` set last, or else what anyone did.
    pub(crate) fn preset_for(&self, caller: usize) -> Result<Arguments> {
        let presets = self.presets.lock();
        let own = presets.by_caller.get(&caller);
        let argument = |(index, latest): (usize, &Option<Argument>)| {
            let argument = own.and_then(|own| own[index].as_ref()).or(latest.as_ref());
            argument.cloned().ok_or_else(|| {
                self.blame(index, Error::invalid(CL_INVALID_KERNEL_ARGS, "it has not been set"))
            })
        };
        presets.latest.iter().enumerate().map(argument).collect()
    }
}
