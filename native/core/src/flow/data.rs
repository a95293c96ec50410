//! One piece of data in a flow: its copy on each device, and which bytes of each are out of date.

use super::node::{Hazards, Node};
use super::ranges::Ranges;
use super::schedule::{Schedule, Step};
use crate::command::Command;
use crate::event::Event;
use crate::host::Source;
use crate::layout::Layout;
use crate::memory::Memory;
use crate::scalar::Rules;
use crate::sys::*;
use crate::transfer::{At, Place};
use crate::{Result, pace};
use smallvec::SmallVec;
use std::ops::Range;
use std::sync::{Arc, Weak};

/// A hurried thread makes no more copies than this for one piece of data.
const QUICK_RANGES: usize = 4;

pub(super) struct Data {
    /// The users' own memory, which is the copy at `home`. The flow must not keep it alive.
    original: Weak<Memory>,
    pub home: usize,
    copies: SmallVec<[Copy; 1]>,
    /// The bytes that may differ from those of new memory.
    written: Ranges,
    /// Whether it may be read.
    pub is_defined: bool,
    /// The explicit task that wrote it last.
    pub last_task: Option<u64>,
    /// The count of the original that has been followed.
    pub plain_uses: u64,
    /// The work of plain queues that the original must follow.
    outside: SmallVec<[Arc<Event>; 1]>,
}

/// Every byte is up to date in at least one copy.
#[derive(Default)]
struct Copy {
    /// Allocated on first use, and never at home.
    replica: Option<Arc<Memory>>,
    stale: Ranges,
    hazards: Hazards,
    /// What the readers among those may be reading.
    read: Ranges,
}

impl Data {
    pub fn new(original: &Arc<Memory>, home: usize, places: usize) -> Self {
        Self {
            original: Arc::downgrade(original),
            home,
            copies: (0..places).map(|_| Copy::default()).collect(),
            written: Ranges::default(),
            is_defined: true,
            last_task: None,
            plain_uses: 0,
            outside: SmallVec::new(),
        }
    }

    pub fn original(&self) -> Option<Arc<Memory>> {
        self.original.upgrade()
    }

    pub fn is_dropped(&self) -> bool {
        self.original.strong_count() == 0
    }

    /// Takes the original for changed by work outside the flow, wherever it is up to date.
    pub fn note_outside(&mut self, size: usize, work: impl Iterator<Item = Arc<Event>>) {
        let mut changed = Ranges::default();
        changed.add(&(0..size));
        changed
            .without(&self.copies[self.home].stale)
            .iter()
            .for_each(|bytes| self.note_written(self.home, bytes));
        self.outside = work.collect();
    }

    pub fn note_written(&mut self, place: usize, bytes: &Range<usize>) {
        if self.copies.len() > 1 {
            self.written.add(bytes);
            for (other, copy) in self.copies.iter_mut().enumerate() {
                if other == place { copy.stale.remove(bytes) } else { copy.stale.add(bytes) }
            }
        }
    }

    /// A read that names no bytes may read any.
    pub fn record(&mut self, place: usize, node: &Arc<Node>, writes: bool, bytes: &Range<usize>) {
        let is_shared = self.copies.len() > 1;
        let copy = &mut self.copies[place];
        copy.hazards.record(node, writes);
        if writes {
            copy.read = Ranges::default();
        } else if is_shared {
            copy.read.add(if bytes.is_empty() { &(0..usize::MAX) } else { bytes });
        }
    }

    /// Has `step` follow the earlier uses of the copy at `place`.
    pub fn order(&mut self, place: usize, writes: bool, step: &mut Step) {
        step.after.extend(self.copies[place].hazards.before(writes).cloned());
        if place == self.home {
            self.outside.retain(|event| !matches!(event.outcome(), Some(Ok(_))));
            step.waits.extend(self.outside.iter().cloned());
        }
    }

    pub fn replica(&self, place: usize) -> Option<&Arc<Memory>> {
        self.copies[place].replica.as_ref()
    }

    pub fn lacks_copy_at(&self, place: usize) -> bool {
        place != self.home && self.replica(place).is_none()
    }

    /// Brings `bytes` of the copy at `place` up to date. If this is refused halfway, it goes on from there.
    pub fn fetch(
        &mut self,
        schedule: &mut Schedule,
        original: &Arc<Memory>,
        place: usize,
        bytes: &Range<usize>,
        is_limited: bool,
    ) -> Result<()> {
        if self.lacks_copy_at(place) {
            let context = &schedule.places[place].queues[0].context;
            self.copies[place].replica = Some(Memory::buffer(context, CL_MEM_READ_WRITE, original.size)?);
        }
        if self.copies[place].stale.is_empty() {
            return Ok(());
        }
        if self.copies.iter().any(|copy| copy.stale.count() > QUICK_RANGES) {
            pace::needs_time()?;
        }
        for from in 0..self.copies.len() {
            for part in self.copies[place].stale.within(bytes).without(&self.copies[from].stale).iter() {
                if is_limited {
                    [from, place].iter().try_for_each(|&end| schedule.places[end].admit_copy())?;
                }
                self.transfer(schedule, original, [from, place], part)?;
                self.copies[place].stale.remove(part);
            }
        }
        Ok(())
    }

    /// By way of the host, since two devices may not even share a platform.
    fn transfer(
        &mut self,
        schedule: &mut Schedule,
        original: &Arc<Memory>,
        [from, to]: [usize; 2],
        bytes: &Range<usize>,
    ) -> Result<()> {
        let [source, destination] = [from, to].map(|place| Place {
            memory: self.replica(place).unwrap_or(original).clone(),
            at: At::Offset(bytes.start),
        });
        let (region, host) = ([bytes.len(), 1, 1], Layout::default());
        let step = |place, name: String| Step { is_copy: true, ..Step::new(place, name.into()) };

        let Command(read) = Command::read(source, region, host)?;
        let relayed = Source::relayed(read.sink().expect("a read has one").clone());
        let mut sending = step(from, format!("send {} bytes", bytes.len()));
        self.order(from, false, &mut sending);
        let (sent, _) = schedule.add(sending, read)?;
        self.record(from, &sent, false, bytes);

        let Command(write) = Command::write(destination, region, host, relayed, Rules::Strict)?;
        let mut receiving = step(to, format!("receive {} bytes", bytes.len()));
        receiving.after.push(sent);
        let disturbs_readers = !self.copies[to].read.within(bytes).is_empty();
        self.order(to, disturbs_readers, &mut receiving);
        let (received, _) = schedule.add(receiving, write)?;
        if disturbs_readers {
            self.record(to, &received, true, bytes);
        } else {
            self.copies[to].hazards.write_beside_readers(received);
        }
        Ok(())
    }
}
