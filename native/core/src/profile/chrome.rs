//! The Chrome trace format, which Perfetto reads.

use serde::Serialize;
use serde_json::Value;
use std::collections::BTreeMap;
use std::time::Duration;

/// Viewers keep the id 0 for the system.
pub type Ids = (usize, usize);
pub type Details<'a> = BTreeMap<&'a str, Value>;

#[derive(Serialize)]
#[serde(tag = "ph")]
pub enum Record<'a> {
    /// In microseconds.
    #[serde(rename = "X")]
    Span {
        name: &'a str,
        pid: usize,
        tid: usize,
        ts: f64,
        dur: f64,
        #[serde(skip_serializing_if = "BTreeMap::is_empty")]
        args: Details<'a>,
    },
    #[serde(rename = "M")]
    Title { name: &'a str, pid: usize, tid: usize, args: Details<'a> },
}

impl<'a> Record<'a> {
    /// `start` and `length` are in nanoseconds.
    pub fn span(name: &'a str, (pid, tid): Ids, start: u64, length: u64, args: Details<'a>) -> Self {
        Self::Span { name, pid, tid, ts: start as f64 / 1000.0, dur: length as f64 / 1000.0, args }
    }

    pub fn process((pid, tid): Ids, name: &str) -> Self {
        Self::Title { name: "process_name", pid, tid, args: [("name", name.into())].into() }
    }

    pub fn thread((pid, tid): Ids, name: &str) -> Self {
        Self::Title { name: "thread_name", pid, tid, args: [("name", name.into())].into() }
    }
}

pub fn json(records: Vec<Record>) -> String {
    serde_json::to_string(&BTreeMap::from([("traceEvents", records)])).expect("its keys are text")
}

/// Aligns a device's clock with the host's. The host sees each enqueue a little late, so the smallest
/// difference between the two is the nearest.
#[derive(Clone, Copy, Default)]
pub struct Clock(Option<i128>);

impl Clock {
    pub fn compare(&mut self, enqueued: Duration, queued: u64) {
        let gap = enqueued.as_nanos() as i128 - i128::from(queued);
        self.0 = Some(self.0.map_or(gap, |known| known.min(gap)));
    }

    pub fn on_host(self, time: u64) -> u64 {
        (i128::from(time) + self.0.unwrap_or(0)).clamp(0, i64::MAX.into()) as u64
    }
}
