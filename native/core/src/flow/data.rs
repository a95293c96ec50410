//! One piece of data in a flow: its copy on each device, and which bytes of each are out of date.

use super::node::{Hazards, Node};
use super::schedule::{Schedule, Step};
use crate::Result;
use crate::command::Command;
use crate::command::transfer::Place;
use crate::driver::layout::At;
use crate::memory::Memory;
use crate::queue::event::Event;
use crate::runtime::blocking;
use crate::sys::*;
use rangemap::RangeSet;
use smallvec::SmallVec;
use std::ops::Range;
use std::sync::{Arc, Weak};

/// A thread that must not block makes no more copies than this for one piece of data.
const QUICK_RANGES: usize = 4;

pub(super) struct Data {
    /// The users' own memory, which is the copy at `home`. The flow must not keep it alive.
    original: Weak<Memory>,
    pub home: usize,
    copies: SmallVec<[Copy; 1]>,
    /// Whether the data has contents, and so may be read.
    pub is_defined: bool,
    /// The explicit task that wrote it last.
    pub last_task: Option<u64>,
    /// The original's `plain_uses` when the flow last ordered itself after them.
    pub plain_uses: u64,
    /// The work of plain queues that the original must follow.
    outside: SmallVec<[Arc<Event>; 1]>,
}

/// Every byte is up to date in at least one copy.
#[derive(Default)]
struct Copy {
    /// Allocated on first use, and never at home.
    replica: Option<Arc<Memory>>,
    stale: RangeSet<usize>,
    hazards: Hazards,
    /// The bytes that this copy's pending readers may be reading.
    read: RangeSet<usize>,
}

impl Data {
    pub fn new(original: &Arc<Memory>, home: usize, places: usize) -> Self {
        Self {
            original: Arc::downgrade(original),
            home,
            copies: (0..places).map(|_| Copy::default()).collect(),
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
        let fresh: Vec<_> = self.copies[self.home].stale.gaps(&(0..size)).collect();
        fresh.iter().for_each(|bytes| self.note_written(self.home, bytes));
        self.outside = work.collect();
    }

    /// The same for an array whose own queue or flow has had it since, and has `work` for it.
    pub fn note_foreign(&mut self, size: usize, work: &[Arc<Event>]) {
        let pending = std::mem::take(&mut self.outside).into_iter().filter(|event| !event.is_settled());
        self.note_outside(size, pending.chain(work.iter().cloned()));
        self.is_defined = true;
    }

    pub fn note_written(&mut self, place: usize, bytes: &Range<usize>) {
        if self.copies.len() > 1 && !bytes.is_empty() {
            for (other, copy) in self.copies.iter_mut().enumerate() {
                if other == place {
                    copy.stale.remove(bytes.clone())
                } else {
                    copy.stale.insert(bytes.clone())
                }
            }
        }
    }

    /// A read that names no bytes may read any.
    pub fn record(&mut self, place: usize, node: &Arc<Node>, writes: bool, bytes: &Range<usize>) {
        let is_shared = self.copies.len() > 1;
        let copy = &mut self.copies[place];
        copy.hazards.record(node, writes);
        if writes {
            copy.read = RangeSet::new();
        } else if is_shared {
            copy.read.insert(if bytes.is_empty() { 0..usize::MAX } else { bytes.clone() });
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

    pub fn at_home(&self) -> &Hazards {
        &self.copies[self.home].hazards
    }

    pub fn replica(&self, place: usize) -> Option<&Arc<Memory>> {
        self.copies[place].replica.as_ref()
    }

    pub fn lacks_copy_at(&self, place: usize) -> bool {
        place != self.home && self.replica(place).is_none()
    }

    /// Brings `bytes` of the copy at `place` up to date. If refused halfway, the next call does the rest.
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
            self.copies[place].replica =
                Some(Memory::buffer(context, CL_MEM_READ_WRITE.into(), original.size)?);
        }
        if bytes.is_empty() || !self.copies[place].stale.overlaps(bytes) {
            return Ok(());
        }
        if self.copies.iter().any(|copy| copy.stale.len() > QUICK_RANGES) {
            blocking::check_may_block()?;
        }
        for from in 0..self.copies.len() {
            let fresh_there = |stale: &Range<usize>| {
                let wanted = stale.start.max(bytes.start)..stale.end.min(bytes.end);
                self.copies[from].stale.gaps(&wanted).collect::<Vec<_>>()
            };
            let parts: Vec<_> = self.copies[place].stale.overlapping(bytes).flat_map(fresh_there).collect();
            for part in parts {
                if is_limited {
                    [from, place].iter().try_for_each(|&end| schedule.places[end].admit_copy())?;
                }
                self.transfer(schedule, original, [from, place], &part)?;
                self.copies[place].stale.remove(part);
            }
        }
        Ok(())
    }

    /// Devices of one context copy directly. Others go by way of the host.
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
        let step = |place, verb| Step {
            is_copy: true,
            ..Step::new(place, format!("{verb} {} bytes", bytes.len()).into())
        };
        let disturbs_readers = self.copies[to].read.overlaps(bytes);

        let received = if Arc::ptr_eq(&source.memory.context, &destination.memory.context) {
            let (Command(copy), mut copying) =
                (Command::copy(source, destination, [bytes.len(), 1, 1])?, step(to, "send"));
            self.order(from, false, &mut copying);
            self.order(to, disturbs_readers, &mut copying);
            let (copied, _) = schedule.add(copying, copy)?;
            self.record(from, &copied, false, bytes);
            copied
        } else {
            let [read, write] = Command::relay(source, destination, bytes.len())?;
            let (mut sending, mut receiving) = (step(from, "send"), step(to, "receive"));
            self.order(from, false, &mut sending);
            let (sent, _) = schedule.add(sending, read)?;
            self.record(from, &sent, false, bytes);
            receiving.after.push(sent);
            self.order(to, disturbs_readers, &mut receiving);
            schedule.add(receiving, write)?.0
        };
        if disturbs_readers {
            self.record(to, &received, true, bytes);
        } else {
            self.copies[to].hazards.write_beside_readers(received);
        }
        Ok(())
    }
}
