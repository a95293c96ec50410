//! What the pipeline must know of each kind of command.

// A new kind that fell into a default here could give a wrong result with no error.
#![deny(clippy::wildcard_enum_match_arm)]

use super::Action::{self, *};
use super::Target;
use super::launch;
use super::transfer::Place;
use crate::Result;
use crate::device::Feature;
use crate::driver::host::Sink;
use crate::driver::layout::At;
use crate::memory::{Kind, Memory};
use std::sync::Arc;

impl Action {
    pub fn memories(&self) -> impl Iterator<Item = &Arc<Memory>> {
        let (places, list, launch): ([Option<&Place>; 2], &[_], _) = match self {
            Marker | Barrier | Replay(_) => ([None, None], &[], None),
            Read { from: one, .. } | Write { to: one, .. } | Fill { to: one, .. } => {
                ([Some(one), None], &[], None)
            }
            Copy { from, to, .. } => ([Some(from), Some(to)], &[], None),
            Map(map) | Unmap(map) => ([Some(&map.place), None], &[], None),
            Migrate { memories, .. } => ([None, None], memories, None),
            Launch(launch) => ([None, None], &[], Some(launch)),
        };
        let places = places.into_iter().flatten().map(|place| &place.memory);
        let replayed = if let Replay(replay) = self { &replay.accesses[..] } else { &[] };
        let replayed = replayed.iter().map(|access| &access.storage);
        places.chain(list).chain(launch.into_iter().flat_map(launch::Launch::memories)).chain(replayed)
    }

    /// Whether this sets every byte of `memory` without looking at any.
    pub fn overwrites(&self, memory: &Arc<Memory>) -> bool {
        let (to, region) = match self {
            Write { to, region, .. } | Copy { to, region, .. } | Fill { to, region, .. } => (to, region),
            Launch(launch) => return launch.overwrites(memory),
            Replay(replay) => return replay.overwrites(memory),
            Marker | Barrier | Read { .. } | Migrate { .. } | Map(_) | Unmap(_) => return false,
        };
        // An image over a buffer can be copied onto that very buffer.
        let reads_it = matches!(self, Copy { from, .. } if Arc::ptr_eq(from.memory.storage(), memory));
        Arc::ptr_eq(&to.memory, memory)
            && !reads_it
            && !matches!(to.at, At::Rect(_))
            && self.bytes_in(region) == memory.size
    }

    /// Whether what it writes are results, and not changes to memory that is meaningful without them. That
    /// decides how new memory reads if the command is cancelled.
    pub fn makes_results(&self) -> bool {
        match self {
            Launch(_) | Replay(_) | Copy { .. } => true,
            Marker
            | Barrier
            | Read { .. }
            | Write { .. }
            | Fill { .. }
            | Migrate { .. }
            | Map(_)
            | Unmap(_) => false,
        }
    }

    /// Whether it gives the same result if made again after some of its parts have run. Callers do that when
    /// the driver refuses a part for lack of memory.
    pub fn is_repeatable(&self) -> bool {
        match self {
            Marker | Barrier | Read { .. } | Write { .. } | Copy { .. } | Fill { .. } | Migrate { .. } => {
                true
            }
            Launch(_) | Replay(_) | Map(_) | Unmap(_) => false,
        }
    }

    /// A region counts pixels if the command uses an image, and otherwise bytes.
    pub fn bytes_in(&self, region: &[usize; 3]) -> usize {
        region.iter().product::<usize>()
            * self.memories().map(|memory| memory.pixel_size()).max().unwrap_or(1)
    }

    /// The host memory that takes what the command reads back.
    pub fn sink(&self) -> Option<&Arc<Sink>> {
        match self {
            Read { sink, .. } => Some(sink),
            Marker | Barrier | Write { .. } | Copy { .. } | Fill { .. } | Migrate { .. } => None,
            Launch(_) | Replay(_) | Map(_) | Unmap(_) => None,
        }
    }

    /// The host memory that the command keeps while it is pending.
    pub fn host_bytes(&self) -> usize {
        match self {
            Read { sink, .. } => sink.size(),
            Write { data, .. } => data.size(),
            Map(map) | Unmap(map) => map.size(),
            Marker | Barrier | Copy { .. } | Fill { .. } | Migrate { .. } | Launch(_) | Replay(_) => 0,
        }
    }

    /// Checks that the target has the features that the command needs, and owns its memory.
    pub fn check_for(&self, target: Target) -> Result<()> {
        match self {
            Launch(launch) => launch.check_for(target)?,
            Replay(replay) => replay.check_for(target)?,
            Fill { to: Place { memory, at: At::Pixel(_) }, .. } => {
                target.device.require(Feature::FillingImages)?;
                if memory.parent.is_some() {
                    target.device.require(Feature::FillingBufferImages)?;
                }
            }
            Migrate { .. } => target.device.require(Feature::Migration)?,
            Marker | Barrier | Read { .. } | Write { .. } | Copy { .. } | Fill { .. } | Map(_) | Unmap(_) => {
            }
        }
        self.memories().try_for_each(|memory| {
            target.context.check_owns(memory.describe(), &memory.context)?;
            match memory.kind {
                Kind::Buffer => Ok(()),
                Kind::Image(_) => target.device.require(Feature::Images),
                Kind::Pipe => target.device.require(Feature::Pipes),
            }
        })
    }

    /// Whether its caller gets data or a verdict on the queue from it, and so will look at its event.
    pub fn is_observed(&self) -> bool {
        match self {
            Read { .. } | Map(_) | Marker => true,
            Barrier | Write { .. } | Copy { .. } | Fill { .. } | Migrate { .. } => false,
            Launch(_) | Replay(_) | Unmap(_) => false,
        }
    }

    pub fn uses_new_memory(&self, target: Target) -> bool {
        self.memories().any(|memory| memory.is_new_to(target.position))
    }

    /// Whether we have checked all that the driver will, so that it can refuse only for lack of resources.
    /// The caller then need not wait for the driver to take the command. False is always safe.
    pub fn is_prevalidated(&self, target: Target) -> bool {
        let is_plain = |place: &Place| {
            matches!(place.at, At::Offset(_)) && place.memory.parent.is_none() && !place.memory.limits_host
        };
        let is_readable = |memory: &Arc<Memory>| {
            !memory.limits_host
                && (memory.storage().contents.are_ready() || !memory.is_new_to(target.position))
        };
        let is_checked = match self {
            Marker | Barrier | Unmap(_) => return true,
            // A refusal of these shows in their own events, and no later command depends on them.
            Read { from, .. } => return is_readable(&from.memory),
            Map(map) => return is_readable(&map.place.memory),
            Write { to, .. } | Fill { to, .. } => is_plain(to),
            Copy { from, to, .. } => is_plain(from) && is_plain(to),
            Migrate { .. } => false,
            Launch(launch) => launch.is_prevalidated_on(target),
            Replay(replay) => !replay.is_first(),
        };
        is_checked && !self.uses_new_memory(target)
    }

    /// Whether the driver may run its compiler for it, which takes long and needs a large stack.
    pub fn may_compile(&self, target: Target) -> bool {
        match self {
            Launch(launch) => launch.is_first_on(target),
            Replay(replay) => replay.is_first(),
            Marker | Barrier | Read { .. } | Write { .. } | Copy { .. } | Fill { .. } => false,
            Migrate { .. } | Map(_) | Unmap(_) => false,
        }
    }

    /// For a command that will reach the driver later: keeps flows and recordings from taking its memory
    /// for untouched.
    pub fn promise_memory(&self) {
        self.memories().for_each(|memory| memory.storage().contents.promise());
    }

    pub fn note_used_on(&self, target: Target) {
        self.memories().for_each(|memory| memory.note_used_on(target.position));
        if let Launch(launch) = self {
            launch.note_made_on(target);
        }
    }
}
