//! What a profile has collected: a row of totals for each kernel and transfer, and the spans of its trace.

use crate::device::Device;
use rustc_hash::FxHashMap;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

/// Beyond this many, commands are still added up but have no place in the trace.
const MOST_SPANS: usize = 100_000;

/// A place in the user's source.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Site {
    pub file: Arc<str>,
    pub line: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    Kernel,
    Transfer,
}

/// One launch or transfer.
pub(crate) struct Work {
    pub kind: Kind,
    pub name: Arc<str>,
    /// Where its kernel is written, if that says more than where it was called.
    pub site: Option<Site>,
    pub bytes: usize,
    /// False for the later launches of an algorithm that takes several.
    pub is_call: bool,
}

pub struct Row {
    pub kind: Kind,
    pub name: Arc<str>,
    pub site: Option<Site>,
    pub device: Arc<Device>,
    pub calls: u64,
    pub nanoseconds: u64,
    pub bytes: u64,
}

/// The host's times count from the beginning of the profile.
pub(super) enum Times {
    Host(Range<Duration>),
    /// `clock` has when it was queued, started and ended, in the device's nanoseconds.
    Device {
        queue: u64,
        enqueued: Duration,
        clock: [u64; 3],
    },
}

pub(super) struct Span {
    pub row: usize,
    pub bytes: usize,
    pub times: Times,
}

#[derive(Default)]
pub(super) struct Log {
    pub rows: Vec<Row>,
    positions: FxHashMap<(Kind, Arc<str>, Option<Site>, usize), usize>,
    pub spans: Vec<Span>,
    pub untraced: usize,
    pub compiling: Vec<(Arc<str>, Range<Duration>)>,
    pub unmeasured: usize,
}

impl Log {
    pub fn add(&mut self, work: &Work, caller: Option<&Site>, device: &Arc<Device>, times: Times) {
        let (&Work { kind, ref name, bytes, .. }, site) = (work, work.site.as_ref().or(caller).cloned());
        let key = (kind, name.clone(), site.clone(), Arc::as_ptr(device).addr());
        let position = *self.positions.entry(key).or_insert(self.rows.len());
        if position == self.rows.len() {
            let (name, device) = (name.clone(), device.clone());
            self.rows.push(Row { kind, name, site, device, calls: 0, nanoseconds: 0, bytes: 0 });
        }
        let row = &mut self.rows[position];
        row.calls += u64::from(work.is_call);
        row.bytes = row.bytes.saturating_add(bytes as u64);
        row.nanoseconds = row.nanoseconds.saturating_add(match &times {
            Times::Host(span) => (span.end - span.start).as_nanos() as u64,
            Times::Device { clock: [_, start, end], .. } => end - start,
        });
        if self.spans.len() < MOST_SPANS {
            self.spans.push(Span { row: position, bytes, times });
        } else {
            self.untraced += 1;
        }
    }

    pub fn add_compiling(&mut self, name: Arc<str>, span: Range<Duration>) {
        self.compiling.push((name, span));
    }

    /// How long anything was being compiled. Builds run side by side, and inside the compiling of a graph.
    pub fn compile_time(&self) -> Duration {
        let mut spans: Vec<_> = self.compiling.iter().map(|(_, span)| span).collect();
        spans.sort_by_key(|span| span.start);
        let (mut total, mut covered) = (Duration::ZERO, Duration::ZERO);
        for span in spans {
            total += span.end.saturating_sub(span.start.max(covered));
            covered = covered.max(span.end);
        }
        total
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn compiling_side_by_side_counts_once() {
        let mut log = Log::default();
        for (start, end) in [(20, 30), (1, 10), (2, 4), (8, 12), (30, 31)] {
            log.add_compiling("".into(), Duration::from_secs(start)..Duration::from_secs(end));
        }
        assert_eq!(log.compile_time(), Duration::from_secs(22));
    }
}
