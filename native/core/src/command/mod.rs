//! What a command is. Each owns everything that it uses, and is checked when it is made.
//!
//! A new kind of command is a variant of [`Action`] with a constructor. The compiler then asks for its
//! arms here, in `access` and in `enqueue`. Queues, flows and replays need no change.

pub mod access;
mod enqueue;
mod fill;
pub mod launch;
pub(crate) mod map;
pub(crate) mod replay;
pub mod transfer;

use crate::device::{Device, Feature};
use crate::driver::host::Sink;
use crate::driver::layout::{At, Layout};
use crate::memory::context::Context;
use crate::memory::{Kind, Memory};
use crate::sys::*;
use crate::{Error, Result};
use launch::Launch;
use map::Map;
use replay::Replay;
use smallvec::{SmallVec, smallvec};
use std::sync::Arc;
use transfer::{Data, Place};

/// Where a command is to run.
#[derive(Clone, Copy)]
pub(crate) struct Target<'a> {
    pub context: &'a Context,
    pub device: &'a Device,
    /// The device's position among those of the context.
    pub position: usize,
}

/// Transfers are made in [`transfer`] and launches in [`launch`].
pub struct Command(pub(crate) Action);

#[derive(Clone)]
pub(crate) enum Action {
    Marker,
    Barrier,
    Read { from: Place, region: [usize; 3], host: Layout, sink: Arc<Sink> },
    Write { to: Place, region: [usize; 3], host: Layout, data: Data },
    Copy { from: Place, to: Place, region: [usize; 3] },
    Fill { to: Place, region: [usize; 3], pattern: SmallVec<[u8; 16]> },
    Migrate { memories: Vec<Arc<Memory>>, flags: u64 },
    Launch(Launch),
    Replay(Box<Replay>),
    Map(Arc<Map>),
    Unmap(Arc<Map>),
}

impl Command {
    pub fn marker() -> Self {
        Self(Action::Marker)
    }

    pub fn barrier() -> Self {
        Self(Action::Barrier)
    }

    pub fn migrate(memories: Vec<Arc<Memory>>, flags: u64) -> Result<Self> {
        if memories.is_empty() {
            return Err(Error::invalid(CL_INVALID_VALUE, "there is nothing to migrate"));
        }
        // A migration always keeps the contents, since dropping them could expose another owner's data.
        let flags = flags & !CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
        Ok(Self(Action::Migrate { memories, flags }))
    }
}

impl Action {
    pub fn zero(memory: &Arc<Memory>) -> Self {
        let (to, region) = Place::whole(memory);
        // Most drivers fill faster with a wider pattern.
        let width = match memory.kind {
            Kind::Image(_) => 16,
            _ => 1 << memory.size.trailing_zeros().min(3),
        };
        Self::Fill { to, region, pattern: smallvec![0; width] }
    }

    pub fn memories(&self) -> impl Iterator<Item = &Arc<Memory>> {
        let (places, list, launch): ([Option<&Place>; 2], &[_], _) = match self {
            Self::Marker | Self::Barrier | Self::Replay(_) => ([None, None], &[], None),
            Self::Read { from: one, .. } | Self::Write { to: one, .. } | Self::Fill { to: one, .. } => {
                ([Some(one), None], &[], None)
            }
            Self::Copy { from, to, .. } => ([Some(from), Some(to)], &[], None),
            Self::Map(map) | Self::Unmap(map) => ([Some(&map.place), None], &[], None),
            Self::Migrate { memories, .. } => ([None, None], memories, None),
            Self::Launch(launch) => ([None, None], &[], Some(launch)),
        };
        let places = places.into_iter().flatten().map(|place| &place.memory);
        let replayed = if let Self::Replay(replay) = self { &replay.accesses[..] } else { &[] };
        let replayed = replayed.iter().map(|access| &access.storage);
        places.chain(list).chain(launch.into_iter().flat_map(Launch::memories)).chain(replayed)
    }

    /// Whether this sets every byte of `memory` without looking at any.
    pub fn overwrites(&self, memory: &Arc<Memory>) -> bool {
        let (to, region) = match self {
            Self::Write { to, region, .. }
            | Self::Copy { to, region, .. }
            | Self::Fill { to, region, .. } => (to, region),
            Self::Launch(launch) => return launch.overwrites(memory),
            Self::Replay(replay) => return replay.overwrites(memory),
            _ => return false,
        };
        // An image over a buffer can be copied onto that very buffer.
        let reads_it = matches!(self, Self::Copy { from, .. } if Arc::ptr_eq(from.memory.storage(), memory));
        Arc::ptr_eq(&to.memory, memory)
            && !reads_it
            && !matches!(to.at, At::Rect(_))
            && region.iter().product::<usize>() * self.pixel_size() == memory.size
    }

    pub fn pixel_size(&self) -> usize {
        self.memories().map(|memory| memory.pixel_size()).max().unwrap_or(1)
    }

    pub fn command_type(&self) -> u32 {
        let by_place = |place: &Place, [linear, rect, image]: [u32; 3]| match place.at {
            At::Offset(_) => linear,
            At::Rect(_) => rect,
            At::Pixel(_) => image,
        };
        match self {
            Self::Marker | Self::Replay(_) => CL_COMMAND_MARKER,
            Self::Barrier => CL_COMMAND_BARRIER,
            Self::Read { from, .. } => {
                by_place(from, [CL_COMMAND_READ_BUFFER, CL_COMMAND_READ_BUFFER_RECT, CL_COMMAND_READ_IMAGE])
            }
            Self::Write { to, .. } => {
                by_place(to, [CL_COMMAND_WRITE_BUFFER, CL_COMMAND_WRITE_BUFFER_RECT, CL_COMMAND_WRITE_IMAGE])
            }
            Self::Copy { from, to: Place { at: At::Pixel(_), .. }, .. } => {
                by_place(from, [CL_COMMAND_COPY_BUFFER_TO_IMAGE, 0, CL_COMMAND_COPY_IMAGE])
            }
            Self::Copy { from, .. } => by_place(
                from,
                [CL_COMMAND_COPY_BUFFER, CL_COMMAND_COPY_BUFFER_RECT, CL_COMMAND_COPY_IMAGE_TO_BUFFER],
            ),
            Self::Fill { to, .. } => by_place(to, [CL_COMMAND_FILL_BUFFER, 0, CL_COMMAND_FILL_IMAGE]),
            Self::Migrate { .. } => CL_COMMAND_MIGRATE_MEM_OBJECTS,
            Self::Launch(_) => CL_COMMAND_NDRANGE_KERNEL,
            Self::Map(map) => by_place(&map.place, [CL_COMMAND_MAP_BUFFER, 0, CL_COMMAND_MAP_IMAGE]),
            Self::Unmap(_) => CL_COMMAND_UNMAP_MEM_OBJECT,
        }
    }

    /// What a flow calls it, unless the caller knows better.
    pub fn name(&self) -> Arc<str> {
        Arc::from(match self {
            Self::Launch(launch) => return launch.name(),
            Self::Marker => "marker",
            Self::Barrier => "barrier",
            Self::Read { .. } => "read",
            Self::Write { .. } => "write",
            Self::Copy { .. } => "copy",
            Self::Fill { .. } => "fill",
            Self::Migrate { .. } => "migrate",
            Self::Replay(_) => "replay",
            Self::Map(_) => "map",
            Self::Unmap(_) => "unmap",
        })
    }

    pub fn sink(&self) -> Option<&Arc<Sink>> {
        if let Self::Read { sink, .. } = self { Some(sink) } else { None }
    }

    pub fn host_bytes(&self) -> usize {
        match self {
            Self::Read { sink, .. } => sink.size(),
            Self::Write { data, .. } => data.size(),
            Self::Map(map) | Self::Unmap(map) => map.size(),
            _ => 0,
        }
    }

    pub fn check_for(&self, target: Target) -> Result<()> {
        match self {
            Self::Launch(launch) => launch.check_for(target)?,
            Self::Replay(replay) => replay.check_for(target)?,
            Self::Fill { to: Place { memory, at: At::Pixel(_) }, .. } => {
                target.device.require(Feature::FillingImages)?;
                if memory.parent.is_some() {
                    target.device.require(Feature::FillingBufferImages)?;
                }
            }
            Self::Migrate { .. } => target.device.require(Feature::Migration)?,
            _ => {}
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
        matches!(self, Self::Read { .. } | Self::Map(_) | Self::Marker)
    }

    pub fn uses_new_memory(&self, target: Target) -> bool {
        self.memories().any(|memory| memory.is_new_to(target.position))
    }

    /// Whether we have checked all that the driver will, so that it can refuse only for lack of resources.
    pub fn is_proven(&self, target: Target) -> bool {
        let is_plain = |place: &Place| {
            matches!(place.at, At::Offset(_)) && place.memory.parent.is_none() && !place.memory.limits_host
        };
        let is_readable = |memory: &Arc<Memory>| {
            !memory.limits_host
                && (memory.storage().contents.are_ready() || !memory.is_new_to(target.position))
        };
        let is_checked = match self {
            Self::Marker | Self::Barrier | Self::Unmap(_) => return true,
            // A refusal of these shows in their own events, and no later command depends on them.
            Self::Read { from, .. } => return is_readable(&from.memory),
            Self::Map(map) => return is_readable(&map.place.memory),
            Self::Write { to, .. } | Self::Fill { to, .. } => is_plain(to),
            Self::Copy { from, to, .. } => is_plain(from) && is_plain(to),
            Self::Migrate { .. } => false,
            Self::Launch(launch) => launch.is_proven_on(target),
            Self::Replay(replay) => !replay.is_first(),
        };
        is_checked && !self.uses_new_memory(target)
    }

    pub fn may_compile(&self, target: Target) -> bool {
        match self {
            Self::Launch(launch) => launch.is_first_on(target),
            Self::Replay(replay) => replay.is_first(),
            _ => false,
        }
    }

    /// For a command that will reach the driver later: its memory no longer counts as blank.
    pub fn promise_memory(&self) {
        self.memories().for_each(|memory| memory.storage().contents.promise());
    }

    pub fn note_used_on(&self, target: Target) {
        self.memories().for_each(|memory| memory.note_used_on(target.position));
        if let Self::Launch(launch) = self {
            launch.note_made_on(target);
        }
    }
}
