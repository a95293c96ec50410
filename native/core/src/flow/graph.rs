//! Derives each command's place in the order from the data that it uses.

use super::data::Data;
use super::home::ForeignUse;
use super::node::Hazards;
use super::schedule::{Schedule, Step};
use super::scope::Scope;
use super::task::OpenTask;
use crate::command::access::{Access, Mode};
use crate::command::{Action, Command};
use crate::memory::Memory;
use crate::memory::contents::Moment;
use crate::queue::event::{Event, WaitList};
use crate::queue::{Queue, foreign};
use crate::runtime::{blocking, caller};
use crate::sys::*;
use crate::{Error, Result};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

/// A thread that must not block looks at no more data than this.
const QUICK_DATA: usize = 256;

pub(super) struct Graph {
    pub schedule: Schedule,
    bases: Vec<Arc<Queue>>,
    /// By the serial of its storage.
    data: FxHashMap<u64, Data>,
    tokens: FxHashMap<u64, Hazards>,
    /// By the key that each began with.
    pub open: FxHashMap<u64, OpenTask>,
    prune_at: usize,
}

/// A marker behind the work of each queue that has any.
pub(super) fn markers<'a>(queues: impl Iterator<Item = &'a Arc<Queue>>) -> Result<WaitList> {
    let mark = |queue: &Arc<Queue>| Ok(queue.submit(Command::marker(), WaitList::new())?.event);
    caller::as_nobody(|| queues.filter(|queue| queue.in_flight() > 0).map(mark).collect())
}

impl Graph {
    pub fn new(schedule: Schedule, bases: Vec<Arc<Queue>>) -> Self {
        Self {
            schedule,
            bases,
            data: FxHashMap::default(),
            tokens: FxHashMap::default(),
            open: FxHashMap::default(),
            prune_at: QUICK_DATA / 2,
        }
    }

    pub fn submit(&mut self, mut step: Step, mut action: Action, scope: &Scope) -> Result<Arc<Event>> {
        if self.data.len() + self.tokens.len() >= self.prune_at {
            self.prune()?;
        }
        if self.bases.len() > 1 && !scope.foreign.is_empty() {
            // Bringing them home cannot be put off once the command has been taken.
            blocking::check_may_block()?;
        }
        for ForeignUse { storage, after, .. } in &scope.foreign {
            self.adopt(step.place, storage)?.note_foreign(storage.size, after);
        }
        let is_begun =
            |storage: &Memory| self.data.get(&storage.serial).is_some_and(|it| it.last_task == scope.task);
        let accesses = scope.apply(action.accesses(), is_begun);
        let places: SmallVec<[usize; 4]> = accesses
            .iter()
            .map(|access| self.fetch(step.place, access, &step.name))
            .collect::<Result<_>>()?;

        for (access, &place) in accesses.iter().zip(&places) {
            for place in self.concerned(access, place) {
                self.known(&access.storage).order(place, access.writes(), &mut step);
            }
            let is_written = |other: &Access| other.writes() && Arc::ptr_eq(&other.storage, &access.storage);
            if !scope.declared.is_empty() && !accesses.iter().any(is_written) {
                step.only_read
                    .push(self.known(&access.storage).replica(place).unwrap_or(&access.storage).serial);
            }
        }
        for (token, writes) in &scope.tokens {
            step.after.extend(self.tokens.get(token).into_iter().flat_map(|it| it.before(*writes)).cloned());
        }
        if self.bases.len() > 1 {
            action.substitute(&|storage| {
                let position = accesses.iter().position(|access| Arc::ptr_eq(&access.storage, storage))?;
                self.data.get(&storage.serial)?.replica(places[position]).cloned()
            })?;
        }
        let (node, event) = self.schedule.add(step, action)?;

        for (access, &place) in accesses.iter().zip(&places) {
            let concerned = self.concerned(access, place);
            let data = self.known(&access.storage);
            concerned.for_each(|place| data.record(place, &node, access.writes(), &access.bytes));
            if access.writes() {
                data.is_defined = true;
                if !access.bytes.is_empty() {
                    data.last_task = scope.task;
                    data.note_written(place, &access.bytes);
                }
            }
        }
        for (token, writes) in &scope.tokens {
            self.tokens.entry(*token).or_default().record(&node, *writes);
        }
        scope.foreign.iter().for_each(|it| self.give_back(&it.storage, &event, it.writes));
        Ok(event)
    }

    /// Has the later users of an array from outside the flow follow the command of `event`.
    fn give_back(&mut self, storage: &Arc<Memory>, event: &Arc<Event>, writes: bool) {
        if self.bases.len() == 1 {
            return foreign::note(storage, event, writes);
        }
        let data = self.data.get_mut(&storage.serial).expect("it was adopted, and is alive");
        if let Err(error) = data.fetch(&mut self.schedule, storage, data.home, &(0..storage.size), false) {
            storage.contents.poison(event.moment, &error, None);
        }
        for user in data.at_home().before(true).filter_map(|node| node.pending()) {
            foreign::note(storage, &user, writes);
        }
    }

    /// The places whose copies an access is ordered with. A write of no bytes, which a task can declare, makes no
    /// copy stale, so it is ordered with them all.
    fn concerned(&self, access: &Access, place: usize) -> Range<usize> {
        if access.mode == Mode::Write && access.bytes.is_empty() {
            0..self.bases.len()
        } else {
            place..place + 1
        }
    }

    fn known(&mut self, storage: &Memory) -> &mut Data {
        self.data.get_mut(&storage.serial).expect("it was adopted, and is alive")
    }

    /// Makes what an access needs up to date for a command at `place`, and says which copy that is.
    pub fn fetch(&mut self, place: usize, access: &Access, name: &str) -> Result<usize> {
        let Access { storage, mode, bytes, movable } = access;
        let data = self.adopt(place, storage)?;
        if !data.is_defined && matches!(mode, Mode::Read | Mode::ReadWrite) {
            let message =
                format!("task \"{name}\" reads {} bytes of data that nothing has written", storage.size);
            return Err(Error::new("unwritten", message));
        }
        let place = if *movable { place } else { data.home };
        if data.lacks_copy_at(place) {
            // Frees the copies of dropped data first, to make room.
            self.prune()?;
        }
        let data = self.data.get_mut(&storage.serial).expect("it was adopted, and is alive");
        data.fetch(
            &mut self.schedule,
            storage,
            place,
            if *mode == Mode::Write { &(0..0) } else { bytes },
            true,
        )?;
        Ok(place)
    }

    /// Has the flow's next use of `storage` follow whatever the base queues are doing to it.
    pub fn adopt(&mut self, place: usize, storage: &Arc<Memory>) -> Result<&mut Data> {
        let uses = storage.plain_uses.load(SeqCst);
        if self.data.get(&storage.serial).is_some_and(|data| data.plain_uses == uses) {
            return Ok(self.known(storage));
        }
        let owns = |base: &Arc<Queue>| Arc::ptr_eq(&base.context, &storage.context);
        let home = self.home_of(place, storage)?;
        let mut work = markers(self.bases.iter().filter(|base| uses > 0 && owns(base)))?;
        foreign::conflicts(storage, true, &mut work);
        let data =
            self.data.entry(storage.serial).or_insert_with(|| Data::new(storage, home, self.bases.len()));
        data.plain_uses = uses;
        if uses > 0 || !storage.contents.are_untouched() {
            data.note_outside(storage.size, work.into_iter());
            data.is_defined = true;
        }
        Ok(data)
    }

    /// `place` if its context owns the storage, or else the first that does.
    fn home_of(&self, place: usize, storage: &Memory) -> Result<usize> {
        let owns = |base: &Arc<Queue>| Arc::ptr_eq(&base.context, &storage.context);
        let home = if owns(&self.bases[place]) { Some(place) } else { self.bases.iter().position(owns) };
        home.ok_or_else(|| {
            let message =
                format!("{} belongs to a context that is not one of the flow's", storage.describe());
            Error::invalid(CL_INVALID_CONTEXT, message)
        })
    }

    /// Makes a failed task the last writer of what it has written, and of the storage and tokens that it declared.
    pub fn fail(
        &mut self,
        mut step: Step,
        declared: &[Arc<Memory>],
        tokens: &[u64],
        why: Error,
    ) -> Result<()> {
        blocking::check_may_block()?;
        // Unlike `adopt`, this asks nothing of a queue, so that recording a failure cannot itself fail.
        for storage in declared {
            if let Ok(home) = self.home_of(step.place, storage) {
                self.data.entry(storage.serial).or_insert_with(|| Data::new(storage, home, self.bases.len()));
            }
        }
        let is_written = |serial: u64, data: &Data| {
            data.last_task == step.task || declared.iter().any(|storage| storage.serial == serial)
        };
        let mut written: Vec<_> =
            self.data.iter_mut().filter(|(serial, data)| is_written(**serial, data)).collect();
        let places = 0..self.bases.len();
        for (_, data) in &mut written {
            places.clone().for_each(|place| data.order(place, true, &mut step));
        }
        step.after.extend(
            tokens.iter().filter_map(|it| self.tokens.get(it)).flat_map(|it| it.before(true)).cloned(),
        );
        let (node, error) = self.schedule.add_failed(step, why);
        for (_, data) in written {
            data.is_defined = true;
            data.original().into_iter().for_each(|it| it.contents.poison(Moment::now(), &error, None));
            places.clone().for_each(|place| data.record(place, &node, true, &(0..0)));
        }
        tokens.iter().for_each(|token| self.tokens.entry(*token).or_default().record(&node, true));
        Ok(())
    }

    /// Brings the users' own memory up to date.
    pub fn write_back(&mut self) -> Result<()> {
        if self.bases.len() == 1 {
            return Ok(());
        }
        self.prune()?;
        for data in self.data.values_mut() {
            let Some(original) = data.original() else { continue };
            // This copies each piece at most once, so it needs no limit.
            match data.fetch(&mut self.schedule, &original, data.home, &(0..original.size), false) {
                Err(error @ Error::Failed(_)) => {
                    drop(self.schedule.failures.first.set(error.about("writing back")))
                }
                other => other?,
            }
        }
        Ok(())
    }

    fn prune(&mut self) -> Result<()> {
        if self.data.len() + self.tokens.len() > QUICK_DATA {
            blocking::check_may_block()?;
        }
        self.data.retain(|_, data| !data.is_dropped());
        self.tokens.retain(|_, hazards| !hazards.are_forgettable());
        self.prune_at = (2 * (self.data.len() + self.tokens.len())).max(QUICK_DATA / 2);
        Ok(())
    }
}
