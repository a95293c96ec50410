//! Turns a command into driver calls.

use super::transfer::Place;
use super::{Action, Target, fill};
use crate::Result;
use crate::device::quirks::Quirk;
use crate::driver::{self, commands::Enqueuer, layout::At};
use crate::memory::pinned;
use crate::runtime::blocking;
use crate::sys::CL_MEM_READ_WRITE;

impl Action {
    /// After a refusal, `enqueuer` may hold parts that the driver had accepted. An arm that may
    /// give `WouldBlock` must do so before its first driver call.
    pub fn enqueue(&self, target: Target, enqueuer: &mut Enqueuer) -> Result<()> {
        let result = match self {
            Self::Marker => marker(target, enqueuer),
            Self::Barrier if target.device.is_before_1_2() => enqueuer.marker_before_1_2(true),
            Self::Barrier => enqueuer.barrier(),
            Self::Read { sink, .. } if sink.size() == 0 => marker(target, enqueuer),
            Self::Read { from, region, host, sink } => pinned_offset(target, from, region)
                .and_then(|offset| {
                    let from = (from.memory.raw(), offset);
                    pinned::with_buffer(target.context, target.device, |it| it.read(enqueuer, from, sink))
                })
                .unwrap_or_else(|| enqueuer.read(from.location(), region, host, sink)),
            Self::Write { to, region, host, data } => {
                let source = data.source()?;
                pinned_offset(target, to, region)
                    .and_then(|offset| {
                        let (to, bytes) = ((to.memory.raw(), offset), &source.bytes()[..region[0]]);
                        pinned::with_buffer(target.context, target.device, |it| it.write(enqueuer, to, bytes))
                    })
                    .unwrap_or_else(|| enqueuer.write(to.location(), region, host, &source))
            }
            Self::Copy {
                from: from @ Place { at: At::Pixel(_), .. },
                to: to @ Place { at: At::Offset(1..), .. },
                region,
            } if target.device.quirks.has(Quirk::ImageCopyOffsetScaled) => {
                blocking::check_may_block()?;
                let size = self.bytes_in(region);
                // The driver keeps it until the copies have run.
                let scratch = driver::objects::buffer(&target.context.raw, CL_MEM_READ_WRITE, size, None)?;
                enqueuer.copy(from.location(), (&scratch, At::Offset(0)), region)?;
                enqueuer.copy((&scratch, At::Offset(0)), to.location(), &[size, 1, 1])
            }
            Self::Copy { from, to, region } => enqueuer.copy(from.location(), to.location(), region),
            Self::Fill { to, region, pattern } => fill::enqueue(target.device, enqueuer, to, region, pattern),
            Self::Migrate { memories, flags } => {
                enqueuer.migrate(&memories.iter().map(|memory| memory.raw()).collect::<Vec<_>>(), *flags)
            }
            Self::Launch(launch) => launch.enqueue(target, enqueuer),
            Self::Replay(replay) => return replay.enqueue(target, enqueuer),
            Self::Map(map) => map.enqueue_map(enqueuer),
            Self::Unmap(map) => map.enqueue_unmap(target, enqueuer),
        };
        enqueuer.end_step();
        result
    }
}

/// Also stands in for a command that has nothing to do, which drivers refuse.
pub(super) fn marker(target: Target, enqueuer: &mut Enqueuer) -> Result<()> {
    if target.device.is_before_1_2() { enqueuer.marker_before_1_2(false) } else { enqueuer.marker() }
}

/// Where a transfer begins, if it should go through pinned memory.
fn pinned_offset(target: Target, place: &Place, region: &[usize; 3]) -> Option<usize> {
    match place.at {
        At::Offset(offset) if pinned::suits(target.device, region[0]) => Some(offset),
        _ => None,
    }
}
