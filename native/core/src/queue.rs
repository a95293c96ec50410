//! Queues, and the commands that each has in flight.

use crate::brief::Brief;
use crate::command::{Action, Command};
use crate::context::Context;
use crate::device::{Device, Feature};
use crate::driver::{self, Owned, commands::Target};
use crate::event::{self, Event, WaitList};
use crate::staging::{self, Staging};
use crate::sys::*;
use crate::{Error, Result, fill, first_use, held, pace, tracker, user_event, workers};
use parking_lot::Mutex;
use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

/// How long a full queue that waits for a user event can stand still before it is an error.
const STALL: Duration = Duration::from_secs(5);
/// How many unfinished commands of an out-of-order queue one sweep looks at.
const SWEEP_BUDGET: usize = 256;

#[derive(Clone, Copy)]
pub struct Limits {
    pub commands: usize,
    /// Host memory that pending reads and writes hold.
    pub bytes: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { commands: 1 << 17, bytes: 256 << 20 }
    }
}

pub struct Queue {
    pub(crate) raw: Owned<driver::Queue>,
    pub context: Arc<Context>,
    pub device: Arc<Device>,
    pub(crate) device_position: usize,
    pub(crate) in_order: bool,
    /// Profiling must see when a command was really given.
    pub(crate) may_stage: bool,
    pub(crate) staging: Staging,
    fills: fill::Method,
    limits: Limits,
    /// Never held across a driver call.
    flight: Brief<Flight>,
    /// In flight, from their submission until they are settled.
    commands: AtomicUsize,
    /// The host memory of those.
    bytes: AtomicUsize,
    /// When it was first found full, and how many commands had been settled by then.
    full_since: Mutex<Option<(Instant, usize)>>,
    settled: AtomicUsize,
    unflushed: AtomicBool,
    /// Events that somebody is waiting for by message.
    pub(crate) watched: AtomicUsize,
    /// How many of its commands are held for a user event.
    pub(crate) holding: AtomicUsize,
    /// The latest held command that all later ones must follow.
    pub(crate) held_fence: Mutex<Weak<Event>>,
}

#[derive(Default)]
struct Flight {
    events: VecDeque<Arc<Event>>,
    tracked: bool,
}

impl Queue {
    pub fn new(
        context: &Arc<Context>,
        device: &Arc<Device>,
        properties: u64,
        limits: Limits,
    ) -> Result<Arc<Self>> {
        let device_position = context.position(device)?;
        let in_order = properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0;
        if !in_order {
            device
                .require(Feature::OutOfOrderQueues)
                .map_err(|error| error.with_code(CL_INVALID_QUEUE_PROPERTIES))?;
        }
        if properties & (CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT) != 0 {
            return Err(Error::argument("queues on the device are not supported"));
        }
        let is_profiled = properties & CL_QUEUE_PROFILING_ENABLE != 0;
        let _slow = pace::slow()?;
        Ok(Arc::new(Self {
            raw: driver::objects::queue(&context.raw, &device.raw, properties)?,
            context: context.clone(),
            device: device.clone(),
            device_position,
            in_order,
            may_stage: in_order && !is_profiled,
            // The last of several commands would not tell the time of all.
            fills: if is_profiled && device.fills == fill::Method::Doubling {
                fill::Method::AsGiven
            } else {
                device.fills
            },
            staging: Staging::default(),
            limits,
            flight: Brief::default(),
            commands: AtomicUsize::new(0),
            bytes: AtomicUsize::new(0),
            full_since: Mutex::default(),
            settled: AtomicUsize::new(0),
            unflushed: AtomicBool::new(false),
            watched: AtomicUsize::new(0),
            holding: AtomicUsize::new(0),
            held_fence: Mutex::default(),
        }))
    }

    /// Enqueues `command`, which is kept with all that it uses until it completes.
    pub fn submit(self: &Arc<Self>, command: Command, waits: WaitList) -> Result<Arc<Event>> {
        self.accept(&command.0, &waits)?;
        self.submit_unlimited(command.0, waits)
    }

    /// Whether `stage` can take this command.
    pub fn can_stage(&self, command: &Command, waits: &WaitList) -> bool {
        waits.is_empty() && self.holding.load(SeqCst) == 0 && staging::suits(self, &command.0)
    }

    /// Like `submit`, but it never calls the driver.
    pub fn stage(self: &Arc<Self>, Command(action): Command) -> Result<Arc<Event>> {
        self.accept(&action, &[])?;
        let event = Event::of_command(self, &action);
        staging::stage(self, &event, action);
        Ok(event)
    }

    fn accept(&self, action: &Action, waits: &[Arc<Event>]) -> Result<()> {
        action.check_for(self)?;
        for event in waits {
            self.context.check_owns("an event in the wait list", &event.context)?;
        }
        // An unmap only frees, and may come from the reaper, which cannot try again.
        if !matches!(action, Action::Unmap(_)) {
            self.admit()?;
        }
        for memory in action.memories() {
            memory.storage().plain_uses.fetch_add(1, SeqCst);
        }
        Ok(())
    }

    pub(crate) fn submit_unlimited(self: &Arc<Self>, action: Action, waits: WaitList) -> Result<Arc<Event>> {
        let event = Event::of_command(self, &action);
        self.dispatch(&event, action, waits).map(|()| event)
    }

    /// Holds or enqueues a command that has been checked and admitted.
    pub(crate) fn dispatch(
        self: &Arc<Self>,
        event: &Arc<Event>,
        action: Action,
        waits: WaitList,
    ) -> Result<()> {
        let Some((action, waits)) = held::hold(self, event, action, waits)? else { return Ok(()) };

        if event.task.is_some() && waits.is_empty() && staging::suits(self, &action) {
            staging::stage(self, event, action);
            return Ok(());
        }

        let may_compile = action.may_compile(self);
        let is_slow =
            action.host_bytes() > pace::QUICK_BYTES || action.memories().any(|memory| memory.is_new_to(self));
        let enqueue = || first_use::enqueue(self, event, action, waits);
        // Drivers put work off until the flush, so that belongs to the slow part.
        let flush = |()| drop(self.flush());
        if may_compile {
            workers::on_large_stack(|| enqueue().map(flush))
        } else if is_slow {
            let _slow = pace::slow()?;
            enqueue().map(flush)
        } else {
            enqueue()
        }
    }

    pub(crate) fn in_flight(&self) -> usize {
        self.commands.load(SeqCst)
    }

    pub(crate) fn admit(&self) -> Result<()> {
        let (commands, bytes) = (self.in_flight(), self.bytes.load(SeqCst));
        if commands < self.limits.commands && bytes < self.limits.bytes {
            return Ok(());
        }
        let (mut full_since, settled) = (self.full_since.lock(), self.settled.load(SeqCst));
        full_since.take_if(|(_, then)| *then != settled);
        let stalled = full_since.get_or_insert_with(|| (Instant::now(), settled)).0.elapsed() > STALL;
        if !(stalled && self.holding.load(SeqCst) > 0 && user_event::any_is_open()) {
            return Err(Error::QueueBusy);
        }
        let message = format!(
            "the queue is full, with {commands} commands and {bytes} bytes in flight, and waits for a user \
             event; complete that event or raise the queue's limits"
        );
        Err(Error::new("queue_full", message))
    }

    /// Hands `action` to the driver. Its memory must have defined contents, or be overwritten.
    pub(crate) fn push(
        self: &Arc<Self>,
        event: &Arc<Event>,
        action: Action,
        waits: &[Arc<Event>],
    ) -> Result<()> {
        staging::hand_over(self)?;
        if event.task.is_none() && matches!(action, Action::Read { .. } | Action::Map(_) | Action::Marker) {
            self.staging.take_refusal()?;
        }
        // In this order, so that no event is taken for complete when it has failed.
        let pending: WaitList = waits.iter().filter(|event| !event.is_settled()).cloned().collect();
        // OpenCL requires this of an event that another queue waits for.
        for other in pending.iter().filter_map(|event| event.queue.as_ref()) {
            if !Arc::ptr_eq(other, self) {
                other.flush()?;
            }
        }
        event::check_none_failed(waits)?;
        let raw = self.enqueue(&action, &pending)?;
        action.note_used_on(self);
        self.note_enqueued(event, raw, action, true);
        Ok(())
    }

    pub(crate) fn enqueue(&self, action: &Action, waits: &[Arc<Event>]) -> Result<Owned<driver::Event>> {
        Target::new(&self.raw, waits.iter().filter_map(|event| event.raw()), self.fills).enqueue(action)
    }

    /// Without `call_back`, anyone who waits for the command is told along with a later one.
    pub(crate) fn note_enqueued(
        &self,
        event: &Arc<Event>,
        raw: Owned<driver::Event>,
        action: Action,
        call_back: bool,
    ) {
        self.unflushed.store(true, SeqCst);
        event.start(raw, action, call_back);
        let mut flight = self.flight.lock();
        flight.events.push_back(event.clone());
        if !flight.tracked {
            drop(flight);
            event.queue.iter().for_each(Self::track);
        }
    }

    pub(crate) fn track(self: &Arc<Self>) {
        if !std::mem::replace(&mut self.flight.lock().tracked, true) {
            tracker::track(self.clone());
        }
    }

    pub fn flush(&self) -> Result<()> {
        staging::hand_over(self)?;
        self.flush_enqueued()
    }

    pub(crate) fn flush_enqueued(&self) -> Result<()> {
        if !self.unflushed.swap(false, SeqCst) {
            return Ok(());
        }
        driver::events::flush(&self.raw).inspect_err(|_| self.unflushed.store(true, SeqCst))
    }

    pub(crate) fn charge(&self, bytes: usize) {
        self.commands.fetch_add(1, SeqCst);
        self.bytes.fetch_add(bytes, SeqCst);
    }

    pub(crate) fn discharge(&self, bytes: usize) {
        self.commands.fetch_sub(1, SeqCst);
        self.bytes.fetch_sub(bytes, SeqCst);
        self.settled.fetch_add(1, SeqCst);
    }

    /// Settles up to `most` of the oldest commands, as far as they have completed.
    pub(crate) fn retire(&self, most: usize) -> usize {
        let oldest = || self.flight.lock().events.front().cloned();
        let mut retired = 0;
        while retired < most
            && let Some(event) = oldest().filter(|event| event.poll())
        {
            let mut flight = self.flight.lock();
            if flight.events.front().is_some_and(|front| Arc::ptr_eq(front, &event)) {
                flight.events.pop_front();
            }
            retired += 1;
        }
        retired
    }

    /// The tracker's visit. Returns how many commands had completed.
    pub(crate) fn sweep(self: &Arc<Self>) -> usize {
        if !self.staging.is_empty() {
            staging::request(self);
        }
        // A flush that fails is tried again by the next sweep.
        let _ = self.flush_enqueued();
        let length = self.flight.lock().events.len();
        if self.in_order {
            return self.retire(length);
        }
        let (mut retired, mut skipped) = (0, 0);
        while retired + skipped < length && skipped < SWEEP_BUDGET {
            let Some(event) = self.flight.lock().events.pop_front() else { break };
            if event.poll() {
                retired += 1;
            } else {
                skipped += 1;
                self.flight.lock().events.push_back(event);
            }
        }
        retired
    }

    pub(crate) fn untrack_if_idle(&self) -> bool {
        let mut flight = self.flight.lock();
        flight.tracked = !(flight.events.is_empty() && self.staging.is_empty());
        !flight.tracked
    }
}
