//! Waiting without parking a scheduler, and user events.

use super::prelude::*;
use crate::term::reply::{self, Reply as Message};
use crate::vm;
use opencl_core::queue::event::{Event, Outcome};
use opencl_core::queue::tracker;
use opencl_core::queue::user_event::UserEvent;
use opencl_core::runtime::caller::Caller;
use rustler::{LocalPid, Resource, ResourceArc};
use std::sync::Weak;

/// Cancels a wait, even after another process has released the event's handle.
struct Ticket {
    event: Weak<Event>,
    number: u64,
}

#[rustler::resource_impl]
impl Resource for Ticket {}

/// The outcome, or a ticket for the message that will bring it.
fn wait(
    call: &Call,
    event: Term,
    address: Term,
    to: LocalPid,
    poll: bool,
) -> Result<std::result::Result<Ticket, Outcome>> {
    let event = object::<Event>("event", event)?;
    let listener = Caller(vm::pid_word(to));
    let subscribe = || {
        let (message, own) = (Message::new(address, to)?, Arc::downgrade(&event));
        let number = event.subscribe(Box::new(move |outcome| {
            own.upgrade().inspect(|event| event.note_heard(listener));
            message.send_outcome(&outcome);
        }));
        Ok(number.map(|number| Ticket { event: Arc::downgrade(&event), number }))
    };
    let waited = if let Some(outcome) = event.outcome() {
        Err(outcome)
    } else if event.is_worth_polling() {
        let device = event.queue.as_ref().map_or(&event.context.devices[0], |queue| &queue.device);
        call.driver(Some(device), || event.hasten(poll)?.map_or_else(subscribe, |outcome| Ok(Err(outcome))))?
    } else {
        subscribe()?
    };
    Ok(waited.inspect_err(|_| event.note_heard(listener)))
}

/// Only a wait with a timeout needs a ticket.
pub fn await_event<'a>(call: &Call<'a>, [event, address, timeout]: [Term<'a>; 3]) -> Reply<'a> {
    match wait(call, event, address, call.env.pid(), true)? {
        Ok(_) if atoms::infinity() == timeout => call.give((atoms::pending(), atoms::none())),
        Ok(ticket) => call.give((atoms::pending(), ResourceArc::new(ticket))),
        Err(outcome) => Ok(encode::outcome(Term::map_new(call.env), &outcome)),
    }
}

pub fn notify<'a>(call: &Call<'a>, [event, address, to]: [Term<'a>; 3]) -> Reply<'a> {
    let to = decode::pid("`to`", to)?;
    if let Err(outcome) = wait(call, event, address, to, false)? {
        reply::send_now(call.env, address, to, &outcome)?;
    }
    call.done()
}

/// False if the message has been sent or is about to be.
pub fn cancel<'a>(call: &Call<'a>, [ticket]: [Term<'a>; 1]) -> Reply<'a> {
    let ticket: &Ticket =
        ticket.decode().map_err(|_| decode::wrong("the ticket", "one from await_event", ticket))?;
    call.give(ticket.event.upgrade().is_some_and(|event| event.unsubscribe(ticket.number)))
}

/// Finds any fault that has happened so far.
pub fn poll_queues<'a>(call: &Call<'a>, []: [Term<'a>; 0]) -> Reply<'a> {
    tracker::sweep_now()?;
    call.done()
}

pub fn create_user_event<'a>(call: &Call<'a>, [context, owner]: [Term<'a>; 2]) -> Reply<'a> {
    let (context, owner) = (open::<Context>("context", context)?, decode::pid("`owner`", owner)?);
    let event = UserEvent::new(&context)?;
    let handle = context.child(event.clone()).share();
    if !handle.monitor(call.env, owner) {
        event.abandon("the owner of a user event had already exited");
    }
    call.ok(handle)
}

pub fn finish_user_event<'a>(call: &Call<'a>, [event, succeeded]: [Term<'a>; 2]) -> Reply<'a> {
    object::<UserEvent>("event", event)?.finish(decode::flag("the status", succeeded)?)?;
    call.done()
}
