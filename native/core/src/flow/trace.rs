//! A flow's history, as a Graphviz graph and as a Chrome trace.

use super::node::Node;
use crate::queue::Queue;
use parking_lot::Mutex;
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt::Write;
use std::sync::Arc;
use std::time::Instant;

const PLACE_COLOURS: [&str; 4] = ["#dbeafe", "#dcfce7", "#fef9c3", "#f3e8ff"];

/// A node's id is its position.
pub(super) type Log = Arc<Mutex<Vec<Entry>>>;

#[derive(Clone)]
pub(super) struct Entry {
    pub node: Arc<Node>,
    pub task: Option<u64>,
    pub place: usize,
    pub lane: usize,
    pub after: Vec<u64>,
}

/// The commands of an explicit task on one device are one box.
pub(super) fn dot(entries: &[Entry]) -> String {
    let mut first_of_task = HashMap::new();
    let box_of = |entry: &Entry| match entry.task {
        Some(task) => *first_of_task.entry((task, entry.place)).or_insert(entry.node.id),
        None => entry.node.id,
    };
    let boxes: Vec<u64> = entries.iter().map(box_of).collect();
    let (mut failed, mut edges) = (BTreeSet::new(), BTreeSet::new());
    for (entry, &own) in entries.iter().zip(&boxes) {
        failed.extend(entry.node.failure.get().map(|_| own));
        edges.extend(entry.after.iter().map(|&id| (boxes[id as usize], own)).filter(|(from, to)| from != to));
    }
    let mut dot = String::from(
        "digraph flow {\n  node [shape=box, style=\"rounded,filled\", fontname=\"sans-serif\"];\n",
    );
    for (Entry { node, place, .. }, id) in
        entries.iter().zip(boxes).filter(|(entry, id)| entry.node.id == *id)
    {
        let (label, fill) = (label(&node.name), PLACE_COLOURS[place % PLACE_COLOURS.len()]);
        let border = if failed.contains(&id) { ", color=red, penwidth=2" } else { "" };
        let _ = writeln!(dot, "  t{id} [label=\"{label}\", fillcolor=\"{fill}\"{border}];");
    }
    for (from, to) in edges {
        let _ = writeln!(dot, "  t{from} -> t{to};");
    }
    dot + "}\n"
}

/// Graphviz reads escapes and entities even between quotes.
fn label(name: &str) -> String {
    let escape = |character| match character {
        '"' | '\\' => format!("\\{character}"),
        '&' => "&amp;".into(),
        '\n' => "\\n".into(),
        _ if char::is_control(character) => char::REPLACEMENT_CHARACTER.into(),
        _ => character.into(),
    };
    name.chars().map(escape).collect()
}

#[derive(Serialize)]
#[serde(tag = "ph")]
enum Record<'a> {
    /// In microseconds.
    #[serde(rename = "X")]
    Span { name: &'a str, pid: usize, tid: usize, ts: f64, dur: f64 },
    #[serde(rename = "M")]
    Title { name: &'a str, pid: usize, tid: usize, args: BTreeMap<&'a str, String> },
}

/// A device is a process and its queues are threads. Only commands that have run appear.
pub(super) fn chrome(entries: &[Entry], bases: &[Arc<Queue>], began: Instant) -> String {
    let ran = entries.iter().filter_map(|entry| {
        let times = entry.node.times.as_ref()?;
        Some((entry, times.enqueued.get()?.duration_since(began).as_nanos() as i128, *times.on_device.get()?))
    });
    // Aligns each device's clock with the host's. The host saw each enqueue a little late, so the smallest
    // difference between the two is the nearest.
    let mut gaps = vec![i128::MAX; bases.len()];
    let mut lanes = BTreeSet::new();
    for (entry, enqueued, [queued, ..]) in ran.clone() {
        gaps[entry.place] = gaps[entry.place].min(enqueued - i128::from(queued));
        lanes.insert((entry.place, entry.lane));
    }
    // Viewers keep the id 0 for the system.
    let ids = |place: usize, lane: usize| (place + 1, 100 * (place + 1) + lane);
    let title = |name, (pid, tid), text| Record::Title { name, pid, tid, args: [("name", text)].into() };
    let devices = bases
        .iter()
        .enumerate()
        .map(|(place, it)| title("process_name", ids(place, 0), it.device.name.clone()));
    let queues = lanes
        .into_iter()
        .map(|(place, lane)| title("thread_name", ids(place, lane), format!("queue {lane}")));
    let spans = ran.map(|(entry, _, [_, start, end])| {
        let (pid, tid) = ids(entry.place, entry.lane);
        let ts = (i128::from(start) + gaps[entry.place]).max(0) as f64 / 1000.0;
        Record::Span { name: &entry.node.name, pid, tid, ts, dur: end.saturating_sub(start) as f64 / 1000.0 }
    });
    let records: Vec<_> = devices.chain(queues).chain(spans).collect();
    serde_json::to_string(&BTreeMap::from([("traceEvents", records)])).expect("its keys are text")
}
