//! The one pipeline that takes a command to the driver and notices its end.
//!
//! [`Queue::dispatch`] sends a command to `held` if it waits for the host, to `staging` if it is to go
//! later or on another thread, and in the end to `submit`. `tracker` and `completion` then find out how it
//! ended. `state` has the states that it passes through.

mod assist;
mod completion;
pub mod event;
mod first_use;
mod flight;
pub(crate) mod foreign;
pub(crate) mod gate;
mod held;
mod load;
mod loss;
pub mod mapping;
mod pending;
mod staging;
pub(crate) mod state;
mod submit;
mod timing;
pub mod tracker;
pub mod user_event;

pub use load::Limits;

use crate::command::{Action, Command, Target};
use crate::device::{Device, Feature};
use crate::driver::{self, Owned};
use crate::memory::context::Context;
use crate::runtime::blocking;
use crate::runtime::spin_mutex::SpinMutex;
use crate::sys::*;
use crate::{Error, Result};
use event::{Event, WaitList};
use flight::Flight;
use load::Load;
use pending::{Pending, Refusals, Route};
use staging::Staging;
use std::sync::atomic::{AtomicBool, AtomicIsize, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Weak};

/// Its callers, its submitter and the tracker each write their own parts, so those have cache lines of their own.
pub struct Queue {
    pub(crate) raw: Owned<driver::Queue>,
    twin: timing::Twin,
    serial: u64,
    pub context: Arc<Context>,
    pub device: Arc<Device>,
    device_position: usize,
    pub(crate) in_order: bool,
    pub(crate) is_profiled: bool,
    load: Load,
    /// How many of its commands are held.
    holding: AtomicUsize,
    /// The latest held command that all later ones must follow.
    held_fence: SpinMutex<Weak<Event>>,
    staging: Staging,
    refusals: Refusals,
    flight: Flight,
    /// Whether the tracker sweeps it.
    is_tracked: AtomicBool,
    /// How many of its events somebody waits for by message.
    watched: AtomicIsize,
}

/// A command that a queue has taken.
pub struct Accepted {
    pub event: Arc<Event>,
    /// Present if the driver has yet to see a command that it may refuse. This ends when it has, and an
    /// error from it means that the command had no effect.
    pub confirmation: Option<Arc<Event>>,
}

impl From<Arc<Event>> for Accepted {
    fn from(event: Arc<Event>) -> Self {
        Self { event, confirmation: None }
    }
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
        context.check_alive()?;
        let _slow = blocking::slow(context.driver())?;
        tracker::start()?;
        Ok(Arc::new(Self {
            raw: driver::objects::queue(&context.raw, &device.raw, properties)?,
            twin: timing::Twin::default(),
            serial: crate::memory::next_serial(),
            context: context.clone(),
            device: device.clone(),
            device_position,
            in_order,
            is_profiled: properties & CL_QUEUE_PROFILING_ENABLE != 0,
            load: Load::new(limits),
            holding: AtomicUsize::new(0),
            held_fence: SpinMutex::default(),
            staging: Staging::default(),
            refusals: Refusals::default(),
            flight: Flight::default(),
            is_tracked: AtomicBool::new(false),
            watched: AtomicIsize::new(0),
        }))
    }

    pub(crate) fn target(&self) -> Target<'_> {
        Target { context: &self.context, device: &self.device, position: self.device_position }
    }

    /// Takes `command`, which is kept with all that it uses until it completes.
    pub fn submit(self: &Arc<Self>, Command(action): Command, mut waits: WaitList) -> Result<Accepted> {
        self.accept(&action, &waits)?;
        foreign::follow(&action, &mut waits);
        self.dispatch(Event::of_command(self, &action, &waits, None), action, waits)
    }

    /// Whether this command had better join a batch, by `stage`.
    pub fn should_stage(&self, Command(action): &Command, waits: &WaitList) -> bool {
        !self.context.may_block
            && waits.is_empty()
            && self.holding.load(SeqCst) == 0
            && staging::pays(self, action, self.in_flight())
            && !foreign::has_users(action)
    }

    /// Like `submit`, but it never calls the driver.
    pub fn stage(self: &Arc<Self>, Command(action): Command) -> Result<Accepted> {
        self.accept(&action, &[])?;
        let event = Event::of_command(self, &action, &[], None);
        self.batch(Pending { event: event.clone(), action, waits: WaitList::new(), route: Route::Direct });
        Ok(event.into())
    }

    fn accept(&self, action: &Action, waits: &[Arc<Event>]) -> Result<()> {
        self.context.check_alive()?;
        action.check_for(self.target())?;
        for event in waits {
            self.context.check_owns("an event in the wait list", &event.context)?;
        }
        // An unmap only frees.
        if !matches!(action, Action::Unmap(_)) {
            self.admit()?;
        }
        for memory in action.memories() {
            memory.storage().plain_uses.fetch_add(1, SeqCst);
        }
        Ok(())
    }

    pub(crate) fn admit(&self) -> Result<()> {
        self.load.admit(|| self.holding.load(SeqCst) > 0 && user_event::any_is_open())
    }

    /// Sends a command that has been checked and admitted on its way.
    pub(crate) fn dispatch(
        self: &Arc<Self>,
        event: Arc<Event>,
        action: Action,
        waits: WaitList,
    ) -> Result<Accepted> {
        let mut slot = Some(Pending { event: event.clone(), action, waits, route: Route::Direct });
        let refusal = match self.send(&mut slot) {
            Ok(confirmation) => return Ok(Accepted { event, confirmation }),
            Err(refusal) => refusal,
        };
        // A task is refused only for a fault of its own. Otherwise it is accepted, and fails.
        let Some(task) = slot.filter(|_| event.task.is_some()) else { return Err(refusal) };
        let cause = event::check_none_failed(&task.waits).and_then(|()| self.context.check_alive());
        task.fail(cause.err().ok_or(refusal)?);
        Ok(event.into())
    }

    /// Takes the command out of `slot`, unless it is refused. Gives its [`Accepted::confirmation`].
    fn send(self: &Arc<Self>, slot: &mut Option<Pending>) -> Result<Option<Arc<Event>>> {
        held::hold(self, slot)?;
        let Some(Pending { event, action, waits, route }) = slot else { return Ok(None) };

        if !self.context.may_block {
            let is_near = |other: &Arc<Event>| other.is_on(self) || other.is_settled();
            let others = self.in_flight().saturating_sub(1);
            if event.task.is_some() && waits.iter().all(is_near) && staging::pays(self, action, others) {
                slot.take().into_iter().for_each(|command| self.batch(command));
                return Ok(None);
            }
            return staging::submit_now(self, slot).map(|()| None);
        }

        event::check_none_failed(&*waits)?;
        let is_written =
            || action.memories().all(|memory| memory.storage().contents.failure(event.moment).is_none());
        let is_prevalidated = action.is_prevalidated(self.target()) && (action.is_observed() || is_written());
        if !is_prevalidated && event.task.is_some() {
            // A flow must know of a refusal before it records the command.
            self.context.check_callable()?;
            let result = staging::submit_now(self, slot);
            staging::request(self);
            return result.map(|()| None);
        }
        let confirmation = (!is_prevalidated).then(|| Event::of_host(&self.context));
        *route = confirmation.clone().map_or(Route::Unconfirmed, Route::Confirmed);
        slot.take().into_iter().for_each(|command| staging::stage(self, command, true));
        Ok(confirmation)
    }

    /// Fails a command instead of dispatching it.
    pub(crate) fn cancel(event: Arc<Event>, action: Action, error: Error) {
        Pending { event, action, waits: WaitList::new(), route: Route::Direct }.fail(error);
    }

    fn batch(self: &Arc<Self>, command: Pending) {
        let is_large = matches!(command.action, Action::Replay(_));
        staging::stage(self, Pending { route: Route::Unconfirmed, ..command }, is_large);
    }

    /// For a command of our own, which is not limited, and which never calls the driver on this thread.
    pub(crate) fn submit_later(self: &Arc<Self>, action: Action, waits: WaitList) -> Result<()> {
        let event = Event::of_command(self, &action, &waits, None);
        let mut slot = Some(Pending { event, action, waits, route: Route::Held(Vec::new()) });
        held::hold(self, &mut slot)?;
        slot.into_iter().for_each(|command| staging::stage(self, command, true));
        Ok(())
    }

    /// How many commands have been accepted and have not settled.
    pub(crate) fn in_flight(&self) -> usize {
        self.load.commands()
    }

    /// Sees to it that the commands so far will run.
    pub fn flush(self: &Arc<Self>) -> Result<()> {
        self.context.check_alive()?;
        // For a driver that may block, a submitter is already on its way to flush.
        if self.context.may_block { Ok(()) } else { self.flush_now() }
    }

    fn flush_now(self: &Arc<Self>) -> Result<()> {
        if !self.staging.is_empty() {
            drop(staging::take_turn(self)?);
        }
        self.flush_submitted()
    }

    fn flush_submitted(&self) -> Result<()> {
        self.context.check_callable()?;
        if !self.flight.is_unflushed.swap(false, SeqCst) {
            return Ok(());
        }
        driver::submission::flush(self.current()).map_err(|error| self.context.after_failure(error))
    }

    fn is_watched(&self) -> bool {
        self.watched.load(SeqCst) > 0
    }

    fn track(self: &Arc<Self>) {
        if !self.is_tracked.load(SeqCst) && !self.is_tracked.swap(true, SeqCst) {
            tracker::track(self.clone());
        }
    }
}
