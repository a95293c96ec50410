//! What the caller says about a command, beyond what the command shows.

use super::home::ForeignUse;
use crate::command::access::{Access, Accesses, Mode};
use crate::memory::Memory;
use smallvec::SmallVec;
use std::ops::Range;
use std::sync::Arc;

#[derive(Default)]
pub struct Scope {
    pub name: Option<Arc<str>>,
    /// What the commands of one explicit task have in common.
    pub task: Option<u64>,
    pub declared: SmallVec<[(Arc<Memory>, Mode); 4]>,
    /// Each token, and whether it is written.
    pub tokens: SmallVec<[(u64, bool); 2]>,
    /// For a share of a split launch: the only bytes of this memory that it writes. What it reads has been fetched.
    pub shares: Vec<(Arc<Memory>, Range<usize>)>,
    pub foreign: Vec<ForeignUse>,
}

impl Scope {
    /// `is_begun` tells whether this task has written some storage already.
    pub(super) fn apply(&self, mut accesses: Accesses, is_begun: impl Fn(&Memory) -> bool) -> Accesses {
        for (memory, mode) in &self.declared {
            let is_rewrite = *mode == Mode::Write && is_begun(memory.storage());
            declare(&mut accesses, Access::whole(memory, if is_rewrite { Mode::Unknown } else { *mode }));
        }
        if self.shares.is_empty() {
            accesses
        } else {
            accesses.into_iter().flat_map(|it| self.narrow(it)).collect()
        }
    }

    fn narrow(&self, access: Access) -> Accesses {
        let own = self.shares.iter().filter(|(memory, _)| Arc::ptr_eq(memory.storage(), &access.storage));
        let narrowed: Accesses = own
            .map(|(memory, bytes)| {
                let bytes = if access.writes() { within(memory, bytes) } else { 0..0 };
                Access { bytes, ..access.clone() }
            })
            .collect();
        if narrowed.is_empty() { smallvec::smallvec![access] } else { narrowed }
    }
}

/// `bytes` of `memory`, as far as it reaches, in its storage.
pub(super) fn within(memory: &Memory, bytes: &Range<usize>) -> Range<usize> {
    memory.offset + bytes.start.min(memory.size)..memory.offset + bytes.end.min(memory.size)
}

/// A declaration settles what was unknown, and adds what the command does not show.
fn declare(accesses: &mut Accesses, declared: Access) {
    let mut is_covered = false;
    for access in accesses.iter_mut().filter(|access| Arc::ptr_eq(&access.storage, &declared.storage)) {
        let lies_inside =
            declared.bytes.start <= access.bytes.start && access.bytes.end <= declared.bytes.end;
        if access.mode == Mode::Unknown && lies_inside {
            access.mode = declared.mode;
        }
        is_covered |= access.writes() || !declared.writes();
    }
    if !is_covered {
        // This command sets none of the bytes, so it only takes its turn.
        let bytes = if declared.mode == Mode::Write { 0..0 } else { declared.bytes.clone() };
        accesses.push(Access { bytes, ..declared });
    }
}
