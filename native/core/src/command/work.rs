//! What a profile calls a command, and how many bytes it counts for it.

use super::Action;
use crate::profile::log::{Kind, Site, Work};
use std::sync::Arc;

/// What a compiler knows of one of its launches.
pub struct Label {
    pub name: Arc<str>,
    pub site: Option<Site>,
    /// False for the later launches of an algorithm that takes several.
    pub is_call: bool,
    /// The arguments whose bytes count, each with the most that the kernel touches of it.
    pub bytes: Vec<(usize, usize)>,
}

impl Action {
    /// Adds an item for each step that `enqueue` ends. Markers and barriers, which do no work, have `None`.
    pub fn list_work(&self, list: &mut Vec<Option<Work>>) {
        let bytes = match self {
            Self::Marker | Self::Barrier => return list.push(None),
            Self::Launch(launch) => return list.push(Some(launch.work())),
            Self::Replay(replay) => return replay.steps().for_each(|step| step.list_work(list)),
            Self::Read { region, .. }
            | Self::Write { region, .. }
            | Self::Copy { region, .. }
            | Self::Fill { region, .. } => self.bytes_in(region),
            Self::Migrate { memories, .. } => memories.iter().map(|memory| memory.size).sum(),
            Self::Map(map) | Self::Unmap(map) => map.size(),
        };
        list.push(Some(Work { kind: Kind::Transfer, name: self.name(), site: None, bytes, is_call: true }));
    }
}
