//! A compiled graph: launches over numbered buffers, which each run binds to its own inputs and new results.

use crate::command::launch::Outputs;
use crate::command::replay::Steps;
use crate::command::work::Label;
use crate::command::{Action, Command};
use crate::driver::NdRange;
use crate::memory::Memory;
use crate::memory::context::Context;
use crate::program::argument::RawArgument;
use crate::program::kernel::Kernel;
use crate::runtime::blocking;
use crate::runtime::spin_mutex::SpinMutex;
use crate::{Error, Result};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Weak};

/// A thread that must not block binds no more steps than this.
const QUICK_STEPS: usize = 8;

pub enum Operand {
    /// The buffers are numbered through the inputs, the results and then the temporaries.
    Buffer(usize),
    /// A buffer whose earlier contents the graph never reads, so that it need not be zeroed.
    Output(usize),
    /// One of the numbers that a run is given.
    Number(usize),
    Fixed(RawArgument<'static>),
}

pub enum Step {
    Launch { kernel: Arc<Kernel>, operands: Vec<Operand>, range: NdRange, label: Arc<Label> },
    Zero(usize),
}

pub struct Graph {
    context: Arc<Context>,
    steps: Vec<Step>,
    inputs: usize,
    results: usize,
    /// The bytes of the results, and then of the temporaries.
    sizes: Vec<usize>,
    /// The temporaries of the latest run on the graph's own queue. They live only while that run is pending.
    pending: SpinMutex<Vec<Weak<Memory>>>,
    has_run: Arc<AtomicBool>,
}

impl Graph {
    pub fn new(
        context: &Arc<Context>,
        steps: Vec<Step>,
        inputs: usize,
        results: usize,
        sizes: Vec<usize>,
    ) -> Arc<Self> {
        let (context, pending, has_run) = (context.clone(), SpinMutex::default(), Arc::default());
        Arc::new(Self { context, steps, inputs, results, sizes, pending, has_run })
    }

    /// One run as one command, and the buffers that it will fill. `in_order` promises that the command goes to the
    /// same in-order queue as the others that say so, which lets them share their temporaries.
    pub fn bind(
        &self,
        mut buffers: Vec<Arc<Memory>>,
        numbers: &[RawArgument],
        in_order: bool,
    ) -> Result<(Command, Vec<Arc<Memory>>)> {
        if self.steps.len() > QUICK_STEPS || self.sizes.len() > QUICK_STEPS {
            blocking::check_may_block()?;
        }
        if buffers.len() != self.inputs {
            return Err(Error::argument(format!("the graph takes {} arrays", self.inputs)));
        }
        let shared = self.pending_temporaries().filter(|_| in_order);
        let count = if shared.is_some() { self.results } else { self.sizes.len() };
        buffers.extend(Memory::buffers(&self.context, &self.sizes[..count])?);
        let (results, temporaries) = buffers[self.inputs..].split_at(self.results);
        if in_order && !temporaries.is_empty() {
            *self.pending.lock() = temporaries.iter().map(Arc::downgrade).collect();
        }
        let results = results.to_vec();
        buffers.extend(shared.into_iter().flatten());

        let mut actions: Vec<_> =
            self.steps.iter().map(|step| step.bind(&buffers, numbers)).collect::<Result<_>>()?;
        let command = match actions.len() {
            1 => Command(actions.remove(0)),
            _ => Command::replay(&Arc::new(Steps::of_graph(actions, self.has_run.clone())), &[], &[])?,
        };
        Ok((command, results))
    }

    fn pending_temporaries(&self) -> Option<Vec<Arc<Memory>>> {
        let pending = self.pending.lock().clone();
        pending.iter().map(Weak::upgrade).collect::<Option<Vec<_>>>().filter(|all| !all.is_empty())
    }
}

impl Step {
    fn bind(&self, buffers: &[Arc<Memory>], numbers: &[RawArgument]) -> Result<Action> {
        let missing = || Error::argument("the graph uses an array or a number that it was not given");
        let buffer = |index: &usize| buffers.get(*index).cloned().ok_or_else(missing);
        let (kernel, operands, range, label) = match self {
            Self::Zero(index) => return Ok(Action::zero(&buffer(index)?)),
            Self::Launch { kernel, operands, range, label } => (kernel, operands, range, label),
        };
        let outputs = operands.iter().filter_map(|operand| match operand {
            Operand::Output(index) => Some(buffer(index)),
            _ => None,
        });
        let arguments = operands.iter().map(|operand| match operand {
            Operand::Buffer(index) | Operand::Output(index) => buffer(index).map(RawArgument::Memory),
            Operand::Number(index) => numbers.get(*index).cloned().ok_or_else(missing),
            Operand::Fixed(argument) => Ok(argument.clone()),
        });
        let outputs = outputs.collect::<Result<Outputs>>()?;
        let Command(mut action) = Command::launch(kernel.clone(), arguments, Vec::new(), outputs, *range)?;
        if let Action::Launch(launch) = &mut action {
            launch.label = Some(label.clone());
        }
        Ok(action)
    }
}
