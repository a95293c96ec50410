//! Task flows: commands ordered by the data that they use, over several queues and devices.
//!
//! A flow has a *place* for each of the plain queues that it was started from, its *bases*.

mod data;
mod graph;
pub mod home;
mod lanes;
mod node;
pub mod recording;
mod schedule;
mod scope;
mod task;
mod trace;

pub use scope::Scope;
pub use task::fail_exposed_orphans;

use crate::command::access::{Access, Mode};
use crate::command::{Action, Command};
use crate::memory::Memory;
use crate::queue::event::{Event, WaitList};
use crate::queue::gate;
use crate::queue::{Limits, Queue};
use crate::runtime::blocking::{self, Drivers};
use crate::runtime::thread_pool;
use crate::{Error, Result};
use graph::Graph;
use lanes::Lanes;
use parking_lot::Mutex;
use schedule::{Schedule, Step};
use smallvec::smallvec;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Instant;

const MAX_QUEUES: usize = 64;

pub struct Options {
    /// How many commands may run at once on each device.
    pub queues: usize,
    /// The limits of each queue that the flow makes.
    pub limits: Limits,
    pub trace: bool,
}

pub struct Flow {
    bases: Vec<Arc<Queue>>,
    /// `None` once finalized. Locked before anything else, and across driver calls.
    graph: Mutex<Option<Graph>>,
    /// False only if the graph has none.
    has_open_tasks: AtomicBool,
    log: Option<trace::Log>,
    began: Instant,
}

/// A flow, and the place where commands that are given to this will run.
pub struct FlowDevice {
    flow: Arc<Flow>,
    place: usize,
}

impl FlowDevice {
    /// A new flow, with a device for each base.
    pub fn of_new_flow(bases: Vec<Arc<Queue>>, options: Options) -> Result<Vec<Arc<Self>>> {
        if bases.is_empty() || !(1..=MAX_QUEUES).contains(&options.queues) {
            return Err(Error::argument(format!(
                "a flow needs a device, and a concurrency of 1 to {MAX_QUEUES}"
            )));
        }
        let lanes = bases.iter().map(|base| Lanes::new(base, options.queues, options.limits, options.trace));
        let log = options.trace.then(trace::Log::default);
        let schedule =
            Schedule::new(lanes.collect::<Result<_>>()?, graph::markers(bases.iter())?, log.clone());
        let graph = Mutex::new(Some(Graph::new(schedule, bases.clone())));
        let flow = Arc::new(Flow { bases, graph, has_open_tasks: false.into(), log, began: Instant::now() });
        Ok((0..flow.bases.len()).map(|place| Arc::new(Self { flow: flow.clone(), place })).collect())
    }

    pub fn base(&self) -> &Arc<Queue> {
        &self.flow.bases[self.place]
    }

    /// The drivers that a thread which must not block may call for this flow.
    pub fn quick_drivers(&self) -> Drivers {
        self.flow.bases.iter().map(|base| base.device.quick_driver()).fold(Drivers::NONE, Drivers::and)
    }

    fn with_graph<T>(&self, work: impl FnOnce(&mut Graph) -> Result<T>) -> Result<T> {
        work(blocking::lock(&self.flow.graph)?.as_mut().ok_or_else(finalized)?)
    }

    /// As on a queue, a marker or a barrier that waits for nothing in particular waits for everything.
    pub fn submit(&self, Command(action): Command, waits: WaitList, scope: &Scope) -> Result<Arc<Event>> {
        let is_barrier = matches!(action, Action::Barrier);
        let is_fence =
            (is_barrier || matches!(action, Action::Marker)) && waits.is_empty() && scope.task.is_none();
        self.note_exposure(scope);
        self.with_graph(|graph| {
            let event = if is_fence {
                self.ending(graph, &[])?
            } else {
                graph.submit(Step { waits, ..self.step(scope, || action.name()) }, action, scope)?
            };
            if is_barrier {
                graph.schedule.follows.push(event.clone());
            }
            Ok(event)
        })
    }

    fn step(&self, scope: &Scope, default_name: impl FnOnce() -> Arc<str>) -> Step {
        Step { task: scope.task, ..Step::new(self.place, scope.name.clone().unwrap_or_else(default_name)) }
    }

    /// The events after which a command outside the flow may use the users' own `memory`.
    fn lend(&self, memory: &Arc<Memory>, writes: bool) -> Result<WaitList> {
        let mut graph = blocking::lock(&self.flow.graph)?;
        let Some(graph) = graph.as_mut() else {
            return graph::markers(
                self.flow.bases.iter().filter(|it| Arc::ptr_eq(&it.context, &memory.context)),
            );
        };
        let step = Step::new(graph.adopt(self.place, memory.storage())?.home, "use on another queue".into());
        let declared = smallvec![(memory.clone(), if writes { Mode::Unknown } else { Mode::Read })];
        Ok(smallvec![graph.submit(step, Action::Marker, &Scope { declared, ..Scope::default() })?])
    }

    /// Makes this place the home of `memory`, unless it has one. If it `is_empty`, nothing may read it yet.
    pub fn adopt(&self, memory: &Arc<Memory>, is_empty: bool) -> Result<()> {
        self.with_graph(|graph| {
            graph.adopt(self.place, memory.storage()).map(|data| data.is_defined &= !is_empty)
        })
    }

    /// Starts copying `bytes` of `memory` here, unless they are.
    pub fn prefetch(&self, memory: &Arc<Memory>, bytes: &Range<usize>) -> Result<()> {
        let access = Access { bytes: scope::within(memory, bytes), ..Access::whole(memory, Mode::Unknown) };
        self.with_graph(|graph| graph.fetch(self.place, &access, "").map(drop))
    }

    pub fn flush(&self) -> Result<()> {
        self.with_graph(|graph| {
            graph.schedule.places.iter().flat_map(|it| &it.queues).try_for_each(|it| it.flush())
        })
    }

    /// An event after everything so far, which the bases also wait for.
    pub fn fence(&self) -> Result<Arc<Event>> {
        self.with_graph(|graph| self.ending(graph, &self.flow.bases))
    }

    /// Ends the flow with a last fence. Commands keep what they need, and the rest is freed at once.
    pub fn finalize(&self) -> Result<Arc<Event>> {
        blocking::check_may_block()?;
        let mut graph = self.flow.graph.lock();
        let event = self.ending(graph.as_mut().ok_or_else(finalized)?, &self.flow.bases)?;
        *graph = None;
        Ok(event)
    }

    /// Finalizes the flow after its owner has exited.
    pub fn abandon(&self) {
        let device = Self { flow: self.flow.clone(), place: self.place };
        device.submitters().spawn_or_defer(move || device.finalize_unasked());
    }

    /// Writing back calls the driver, which may block.
    fn submitters(&self) -> &'static thread_pool::ThreadPool {
        thread_pool::submitters(self.base().device.root_index)
    }

    fn finalize_unasked(&self) {
        // Nobody is left to collect garbage, or to hear of a failure.
        let _ = self.with_graph(|graph| task::fail_each(graph, |_| true, "its flow ended before it had"));
        while matches!(self.finalize(), Err(Error::MemoryPressure)) {
            crate::memory::ledger::accept_growth();
        }
    }

    /// Updates the users' own memory. The event ends after all commands, with the first failure among them.
    fn ending(&self, graph: &mut Graph, followers: &[Arc<Queue>]) -> Result<Arc<Event>> {
        graph.write_back()?;
        let pending = graph.schedule.pending()?;
        let followers: Vec<_> = followers.iter().filter(|queue| !queue.context.is_lost()).collect();
        let gates: Vec<_> = followers.iter().map(|queue| Event::of_host(&queue.context)).collect();
        let barred = followers
            .iter()
            .zip(&gates)
            .filter(|_| !pending.is_empty())
            .try_for_each(|(queue, gate)| queue.submit_later(Action::Barrier, smallvec![gate.clone()]));
        let (end, failures) = (Event::of_host(&self.base().context), graph.schedule.failures.clone());
        let event = end.clone();
        gate::when_all(pending, move || {
            // A queue outlives the flow, and so does not share its failure.
            gates.iter().for_each(|gate| gate::open(gate, Ok(())));
            gate::open(&end, failures.first.get().cloned().map_or(Ok(()), Err));
        });
        barred.map(|()| event)
    }

    pub fn to_dot(&self) -> Result<String> {
        Ok(trace::dot(&self.entries()?))
    }

    pub fn to_chrome_trace(&self) -> Result<String> {
        Ok(trace::chrome(&self.entries()?, &self.flow.bases, self.flow.began))
    }

    fn entries(&self) -> Result<Vec<trace::Entry>> {
        let log = self.flow.log.as_ref();
        let log = log.ok_or_else(|| {
            Error::argument("the flow keeps no history")
                .advising("start it with the options `#{trace => true}`")
        })?;
        // With the graph locked, so that no thread that must not block waits for the log.
        let _graph = self.flow.graph.lock();
        Ok(log.lock().clone())
    }
}

fn finalized() -> Error {
    Error::new("finalized", "the flow has been finalized; to_device moves its arrays to a queue")
}

impl Drop for Flow {
    fn drop(&mut self) {
        if let Some(graph) = self.graph.get_mut().take() {
            let (bases, graph) = (self.bases.clone(), Mutex::new(Some(graph)));
            let device = FlowDevice {
                flow: Arc::new(Self {
                    bases,
                    graph,
                    has_open_tasks: false.into(),
                    log: None,
                    began: self.began,
                }),
                place: 0,
            };
            device.submitters().spawn_or_defer(move || {
                device.finalize_unasked();
                device.flow.graph.lock().take();
            });
        }
    }
}
