//! Which bytes a command reads and writes, and how to point it at other memory.

use crate::command::Action;
use crate::command::transfer::Place;
use crate::driver::layout::At;
use crate::memory::{Kind, Memory};
use crate::{Error, Result};
use smallvec::{SmallVec, smallvec};
use std::ops::Range;
use std::sync::Arc;

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Read,
    /// Sets every byte, without looking at any.
    Write,
    ReadWrite,
    /// May read or write any byte, as through a pointer that is not `const`.
    Unknown,
}

#[derive(Clone)]
pub(crate) struct Access {
    pub storage: Arc<Memory>,
    pub mode: Mode,
    pub bytes: Range<usize>,
    /// Whether a flow may use a replica of the storage on another device instead.
    pub movable: bool,
}

pub(crate) type Accesses = SmallVec<[Access; 4]>;
/// Gives the storage to use in place of some other, if any.
pub(crate) type Substitution<'a> = &'a dyn Fn(&Arc<Memory>) -> Option<Arc<Memory>>;

impl Access {
    pub fn whole(memory: &Arc<Memory>, mode: Mode) -> Self {
        let storage = memory.storage().clone();
        if matches!(memory.kind, Kind::Buffer) {
            let bytes = memory.offset..memory.offset + memory.size;
            let movable = memory.shared_address().is_none() && !storage.limits_host;
            return Self { storage, mode, bytes, movable };
        }
        // An image need not cover its storage, and reading a pipe changes it.
        let is_sure = mode == Mode::Read && !matches!(memory.kind, Kind::Pipe);
        Self {
            bytes: 0..storage.size,
            storage,
            mode: if is_sure { mode } else { Mode::Unknown },
            movable: false,
        }
    }

    fn of(place: &Place, size: usize, mode: Mode) -> Self {
        match place.at {
            At::Offset(offset) => {
                let start = place.memory.offset + offset;
                Self { bytes: start..start + size, ..Self::whole(&place.memory, mode) }
            }
            _ => Self::whole(&place.memory, if mode == Mode::Read { mode } else { Mode::Unknown }),
        }
    }

    pub fn writes(&self) -> bool {
        self.mode != Mode::Read
    }
}

impl Action {
    pub fn accesses(&self) -> Accesses {
        let size = |region: &[usize; 3]| self.bytes_in(region);
        match self {
            Self::Marker | Self::Barrier => smallvec![],
            Self::Read { from, region, .. } => smallvec![Access::of(from, size(region), Mode::Read)],
            Self::Write { to, region, .. } | Self::Fill { to, region, .. } => {
                smallvec![Access::of(to, size(region), Mode::Write)]
            }
            Self::Copy { from, to, region } => {
                smallvec![
                    Access::of(from, size(region), Mode::Read),
                    Access::of(to, size(region), Mode::Write)
                ]
            }
            Self::Migrate { memories, .. } => {
                memories.iter().map(|it| Access::whole(it, Mode::Read)).collect()
            }
            Self::Launch(launch) => launch.accesses(),
            Self::Replay(replay) => replay.accesses.iter().cloned().collect(),
            Self::Map(map) | Self::Unmap(map) => smallvec![Access::whole(&map.place.memory, Mode::Unknown)],
        }
    }

    /// A substitute must be a buffer of the same size.
    pub fn substitute(&mut self, substitution: Substitution) -> Result<()> {
        let one = |memory: &mut Arc<Memory>| substitute(memory, substitution);
        match self {
            Self::Marker | Self::Barrier | Self::Map(_) | Self::Unmap(_) => Ok(()),
            Self::Read { from: place, .. } | Self::Write { to: place, .. } | Self::Fill { to: place, .. } => {
                one(&mut place.memory)
            }
            Self::Copy { from, to, .. } => one(&mut from.memory).and_then(|()| one(&mut to.memory)),
            Self::Migrate { memories, .. } => memories.iter_mut().try_for_each(one),
            Self::Launch(launch) => launch.memories_mut().try_for_each(one),
            Self::Replay(replay) => replay.substitute(substitution),
        }
    }
}

fn substitute(memory: &mut Arc<Memory>, substitution: Substitution) -> Result<()> {
    let Some(storage) = substitution(memory.storage()) else { return Ok(()) };
    *memory = match memory.kind {
        Kind::Buffer if memory.parent.is_none() => storage,
        Kind::Buffer => storage.sub_buffer(0, memory.offset, memory.size)?,
        _ => return Err(Error::argument(format!("{} is tied to its own buffer", memory.describe()))),
    };
    Ok(())
}
