//! A flow's history, as a Graphviz graph and as a Chrome trace.

use super::node::Node;
use crate::profile::chrome::{self, Clock, Details, Record};
use crate::queue::Queue;
use parking_lot::Mutex;
use std::collections::{BTreeSet, HashMap};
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

/// A device is a process and its queues are threads. Only commands that have run appear.
pub(super) fn chrome(entries: &[Entry], bases: &[Arc<Queue>], began: Instant) -> String {
    let ran = entries.iter().filter_map(|entry| {
        let times = entry.node.times.as_ref()?;
        Some((entry, times.enqueued.get()?.duration_since(began), *times.on_device.get()?))
    });
    // Commands end meanwhile, and each that is shown must have set its clock.
    let ran: Vec<_> = ran.collect();
    let mut clocks = vec![Clock::default(); bases.len()];
    let mut lanes = BTreeSet::new();
    for &(entry, enqueued, [queued, ..]) in &ran {
        clocks[entry.place].compare(enqueued, queued);
        lanes.insert((entry.place, entry.lane));
    }
    let ids = |place: usize, lane: usize| (place + 1, 100 * (place + 1) + lane);
    let devices = bases.iter().enumerate().map(|(place, it)| Record::process(ids(place, 0), &it.device.name));
    let queues =
        lanes.into_iter().map(|(place, lane)| Record::thread(ids(place, lane), &format!("queue {lane}")));
    let spans = ran.into_iter().map(|(Entry { node, place, lane, .. }, _, [_, start, end])| {
        Record::span(
            &node.name,
            ids(*place, *lane),
            clocks[*place].on_host(start),
            end - start,
            Details::new(),
        )
    });
    chrome::json(devices.chain(queues).chain(spans).collect())
}
