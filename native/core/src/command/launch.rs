//! A kernel with its arguments and its range, as one command.

use crate::command::access::{Access, Accesses, Mode};
use crate::command::work::Label;
use crate::command::{Action, Command, Target, enqueue};
use crate::driver::{self, NdRange, commands::Enqueuer};
use crate::memory::Memory;
use crate::memory::scalar::{Number, Rules};
use crate::profile::log::{Kind, Work};
use crate::program::argument::{Argument, RawArgument};
use crate::program::kernel::{Arguments, Kernel};
use crate::program::signature::ParameterKind;
use crate::runtime::blocking;
use crate::sys::*;
use crate::{Error, Result};
use smallvec::SmallVec;
use std::sync::Arc;

/// Drivers count groups in 32 bits, and silently skip the rest.
const MAX_GROUPS: u64 = u32::MAX as u64;
/// The driver's own choice of group size keeps a range of this many items countable.
const MAX_ITEMS_UNGROUPED: u64 = 1 << 40;
const REMEMBERED_GROUPS: usize = 64;
const REMEMBERED_RANGES: usize = 16;

impl NdRange {
    /// An empty `group` lets the driver choose, and an empty `offset` is zero.
    pub fn new(global: &[usize], group: &[usize], offset: &[usize]) -> Result<Self> {
        let dimensions = global.len();
        if !(1..=3).contains(&dimensions) {
            return Err(Error::argument(format!(
                "the global size must have 1 to 3 dimensions, got {dimensions}"
            )));
        }
        let padded = |name, sizes: &[usize], fill| {
            if !sizes.is_empty() && sizes.len() != dimensions {
                return Err(Error::argument(format!(
                    "{name} has {} dimensions, but the global size has {dimensions}",
                    sizes.len()
                )));
            }
            Ok(std::array::from_fn(|axis| sizes.get(axis).copied().unwrap_or(fill)))
        };
        let range = Self {
            dimensions: dimensions as u32,
            global: padded("", global, 1)?,
            group: Some(padded("group_size", group, 1)?).filter(|_| !group.is_empty()),
            offset: padded("offset", offset, 0)?,
        };
        if group.contains(&0) {
            return Err(Error::invalid(CL_INVALID_WORK_GROUP_SIZE, "group_size must not be zero"));
        }
        let per_group = range.group.unwrap_or([1; 3]);
        let count = (0..3).fold(1u64, |count, axis| {
            count.saturating_mul(range.global[axis].div_ceil(per_group[axis]) as u64)
        });
        if count > if range.group.is_some() { MAX_GROUPS } else { MAX_ITEMS_UNGROUPED } {
            return Err(Error::invalid(
                CL_INVALID_GLOBAL_WORK_SIZE,
                format!("the global size {global:?} is too large for one launch"),
            ));
        }
        Ok(range)
    }

    pub fn in_groups(counts: &[usize], group: &[usize], offset: &[usize]) -> Result<Self> {
        if counts.len() != group.len() {
            return Err(Error::argument("groups needs a group_size with as many dimensions"));
        }
        let global = counts
            .iter()
            .zip(group)
            .map(|(count, size)| count.checked_mul(*size))
            .collect::<Option<Vec<_>>>();
        Self::new(
            &global.ok_or_else(|| Error::argument("groups times group_size is too large"))?,
            group,
            offset,
        )
    }
}

#[derive(Clone)]
pub(crate) struct Launch {
    kernel: Arc<Kernel>,
    arguments: Arguments,
    indirect: Vec<Arc<Memory>>,
    /// Memory of which the kernel is trusted to set every byte.
    outputs: Outputs,
    range: NdRange,
    /// The arguments that a replay can change, by their keys.
    parameters: Vec<(u64, usize)>,
    pub(super) label: Option<Arc<Label>>,
}

pub type Outputs = SmallVec<[Arc<Memory>; 2]>;

impl Command {
    /// `indirect` is shared virtual memory that the kernel reaches through stored pointers.
    /// New memory among `outputs` is not zeroed first, so the kernel must set all of it.
    pub fn launch<'a>(
        kernel: Arc<Kernel>,
        given: impl ExactSizeIterator<Item = Result<RawArgument<'a>>>,
        indirect: Vec<Arc<Memory>>,
        outputs: Outputs,
        range: NdRange,
    ) -> Result<Self> {
        let (wanted, count) = (kernel.signature.len(), given.len());
        if count != wanted {
            let names: Vec<_> = kernel
                .signature
                .iter()
                .filter_map(|parameter| Some(parameter.declared.as_ref()?.name.as_str()))
                .collect();
            let message =
                format!("kernel {}({}) takes {wanted} arguments, got {count}", kernel.name, names.join(", "));
            return Err(Error::invalid(CL_INVALID_KERNEL_ARGS, message));
        }
        if let Some(plain) = indirect.iter().find(|memory| memory.shared_address().is_none()) {
            return Err(plain.is_not("shared virtual memory").about("svm"));
        }
        let mut parameters = Vec::new();
        let check = |(index, given): (usize, Result<RawArgument>)| {
            let given = given.map_err(|error| kernel.blame(index, error))?;
            if let RawArgument::Parameter(key, _) = given {
                parameters.push((key, index));
            }
            kernel.check(index, given, Rules::Strict)
        };
        let arguments = given.enumerate().map(check).collect::<Result<_>>()?;
        Ok(Self(Action::Launch(Launch {
            kernel,
            arguments,
            indirect,
            outputs,
            range,
            parameters,
            label: None,
        })))
    }

    /// A launch with the arguments that were preset for `caller`.
    pub fn preset_launch(kernel: Arc<Kernel>, caller: usize, range: NdRange) -> Result<Self> {
        let arguments = kernel.preset_for(caller)?;
        Ok(Self(Action::Launch(Launch {
            kernel,
            arguments,
            indirect: Vec::new(),
            outputs: Outputs::new(),
            range,
            parameters: Vec::new(),
            label: None,
        })))
    }
}

impl Launch {
    pub fn memories(&self) -> impl Iterator<Item = &Arc<Memory>> {
        let direct = self.arguments.iter().filter_map(|argument| match argument {
            Argument::Memory(memory) => Some(memory),
            _ => None,
        });
        direct.chain(&self.indirect)
    }

    pub fn memories_mut(&mut self) -> impl Iterator<Item = &mut Arc<Memory>> {
        let direct = self.arguments.iter_mut().filter_map(|argument| match argument {
            Argument::Memory(memory) => Some(memory),
            _ => None,
        });
        direct.chain(&mut self.outputs)
    }

    pub fn accesses(&self) -> Accesses {
        let direct = self.arguments.iter().zip(&self.kernel.signature).filter_map(|(argument, parameter)| {
            let Argument::Memory(memory) = argument else { return None };
            let mode = match () {
                () if parameter.is_read_only() => Mode::Read,
                () if self.overwrites(memory) => Mode::Write,
                () => Mode::Unknown,
            };
            Some(Access::whole(memory, mode))
        });
        direct.chain(self.indirect.iter().map(|memory| Access::whole(memory, Mode::Unknown))).collect()
    }

    pub fn name(&self) -> Arc<str> {
        self.kernel.name.clone()
    }

    /// Without a label, all of each buffer counts once, since nothing says what the kernel does with it.
    pub(super) fn work(&self) -> Work {
        let Some(label) = &self.label else {
            let mut sizes: Vec<_> = self.memories().map(|memory| (memory.serial, memory.size)).collect();
            sizes.sort_unstable();
            sizes.dedup();
            let bytes = sizes.into_iter().map(|(_, size)| size).sum();
            return Work { kind: Kind::Kernel, name: self.name(), site: None, bytes, is_call: true };
        };
        let touched = |&(index, most): &(usize, usize)| match self.arguments.get(index) {
            Some(Argument::Memory(memory)) => memory.size.min(most),
            _ => 0,
        };
        let (name, site, bytes) =
            (label.name.clone(), label.site.clone(), label.bytes.iter().map(touched).sum());
        Work { kind: Kind::Kernel, name, site, bytes, is_call: label.is_call }
    }

    pub fn has_parameter(&self, key: u64) -> bool {
        self.parameters.iter().any(|&(own, _)| own == key)
    }

    pub fn set_parameter(&mut self, key: u64, value: &[Number]) -> Result<()> {
        for &(_, index) in self.parameters.iter().filter(|&&(own, _)| own == key) {
            let mut numbers = SmallVec::from_slice(value);
            // Beside complex arrays, a real number travels with its imaginary part.
            if matches!(self.kernel.signature[index].kind, ParameterKind::Value(wanted) if wanted.width == 2)
            {
                numbers.resize(value.len().max(2), Number::Integer(0));
            }
            self.arguments[index] = self.kernel.check(index, RawArgument::Numbers(numbers), Rules::Strict)?;
        }
        Ok(())
    }

    pub fn overwrites(&self, memory: &Arc<Memory>) -> bool {
        // A second argument over the same bytes may be read.
        let uses = self.memories().filter(|used| Arc::ptr_eq(used.storage(), memory)).count();
        uses == 1 && !self.is_empty() && self.outputs.iter().any(|output| Arc::ptr_eq(output, memory))
    }

    pub fn check_for(&self, target: Target) -> Result<()> {
        let (kernel, device) = (&self.kernel, target.device);
        target.context.check_owns(format_args!("kernel {}", kernel.name), &kernel.program.context)?;
        for (index, argument) in self.arguments.iter().enumerate() {
            if let Argument::Memory(memory) = argument {
                let owned = target.context.check_owns(memory.describe(), &memory.context);
                owned.map_err(|error| kernel.blame(index, error))?;
            }
        }

        // PoCL aborts the process instead of refusing this.
        let local = kernel.declared_local[target.position].saturating_add(self.local_bytes());
        if local > device.local_memory {
            let message = format!(
                "kernel {} would use {local} bytes of local memory, but \"{}\" has {}",
                kernel.name, device.name, device.local_memory
            );
            return Err(Error::invalid(CL_OUT_OF_RESOURCES, message));
        }

        let NdRange { global, offset, .. } = &self.range;
        if (0..3)
            .any(|axis| (global[axis] as u128 + offset[axis] as u128) >> device.address_bits.min(64) != 0)
        {
            let message =
                format!("offset plus global size must fit the device's {} bits", device.address_bits);
            return Err(Error::invalid(CL_INVALID_GLOBAL_OFFSET, message));
        }
        Ok(())
    }

    fn local_bytes(&self) -> usize {
        let size = |argument: &Argument| if let Argument::Local(size) = argument { *size } else { 0 };
        self.arguments.iter().map(size).fold(0, usize::saturating_add)
    }

    pub fn is_first_on(&self, target: Target) -> bool {
        !self.kernel.launched.lock().groups.contains(&(target.position, self.range.group))
    }

    /// Whether the driver has accepted a launch that differs only in what we check ourselves.
    pub fn is_prevalidated_on(&self, target: Target) -> bool {
        self.indirect.is_empty()
            && self.kernel.signature.iter().all(|parameter| parameter.kind != ParameterKind::Unknown)
            && self.kernel.launched.lock().ranges.contains(&(target.position, self.range, self.local_bytes()))
    }

    pub fn note_made_on(&self, target: Target) {
        fn remember<T: PartialEq>(list: &mut Vec<T>, item: T, most: usize) {
            if !list.contains(&item) {
                list.truncate(most - 1);
                list.insert(0, item);
            }
        }
        if !self.is_empty() {
            let (mut launched, device) = (self.kernel.launched.lock(), target.position);
            remember(&mut launched.groups, (device, self.range.group), REMEMBERED_GROUPS);
            remember(&mut launched.ranges, (device, self.range, self.local_bytes()), REMEMBERED_RANGES);
        }
    }

    fn is_empty(&self) -> bool {
        self.range.global.contains(&0)
    }

    pub fn enqueue(&self, target: Target, enqueuer: &mut Enqueuer) -> Result<()> {
        // Drivers before OpenCL 2.1 refuse an empty range.
        if self.is_empty() {
            return enqueue::marker(target, enqueuer);
        }
        let mut setup = blocking::lock(&self.kernel.setup)?;
        for (index, argument) in self.arguments.iter().enumerate() {
            setup.set(index, argument).map_err(|error| self.kernel.blame(index, error))?;
        }
        if !self.indirect.is_empty() {
            setup.has_indirect_memory = true;
            let addresses: Vec<_> =
                self.indirect.iter().filter_map(|memory| memory.shared_address()).collect();
            driver::programs::set_indirect_memory(&mut setup.raw, &addresses)?;
        } else if std::mem::take(&mut setup.has_indirect_memory) {
            // Some drivers refuse an empty list; those look a pointer up when it is set.
            let _ = driver::programs::set_indirect_memory(&mut setup.raw, &[]);
        }
        enqueuer.launch(&mut setup.raw, &self.range).map_err(|error| {
            let NdRange { dimensions, global, group, .. } = &self.range;
            let used = ..*dimensions as usize;
            let groups = group.map_or(String::new(), |group| format!(" in groups of {:?}", &group[used]));
            error.about(format_args!("kernel {} over {:?}{groups}", self.kernel.name, &global[used]))
        })
    }
}
