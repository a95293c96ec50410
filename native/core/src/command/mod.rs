//! What a command is. Each owns everything that it uses, and is checked when it is made.
//!
//! A new kind of command is a variant of [`Action`] with a constructor. The compiler then asks for its
//! arms here, in `properties`, `access`, `enqueue` and `work`. Queues, flows, replays and profiles go by those.

pub mod access;
mod enqueue;
mod fill;
pub mod graph;
pub mod launch;
pub(crate) mod map;
mod properties;
pub(crate) mod replay;
pub mod transfer;
pub mod work;

use crate::device::Device;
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
}
