//! A profile as a trace: the host and each device are a process, and a device's queues are its threads.

use super::chrome::{self, Clock, Details, Record};
use super::log::{Log, Span, Times};
use crate::device::Device;
use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

const HOST: usize = 1;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Track {
    Compiling,
    Uploads,
    Queue(u64),
}

struct Slice<'a> {
    name: &'a str,
    nanoseconds: Range<u64>,
    details: Details<'a>,
}

pub(super) fn chrome(log: &Log) -> String {
    let mut devices: Vec<&Arc<Device>> = Vec::new();
    let mut process_of = |device| {
        let known = devices.iter().position(|known| Arc::ptr_eq(known, device));
        HOST + 1
            + known.unwrap_or_else(|| {
                devices.push(device);
                devices.len() - 1
            })
    };
    let processes: Vec<_> = log.rows.iter().map(|row| process_of(&row.device)).collect();

    let mut records = vec![Record::process((HOST, 0), "host")];
    records.extend(
        (HOST + 1..).zip(devices).map(|(process, device)| Record::process((process, 0), &device.name)),
    );
    let (mut threads, mut queues) = (0, 0);
    for ((process, track), slices) in tracks(log, &processes) {
        let title = match track {
            Track::Compiling => "compiling".into(),
            Track::Uploads => "new memory".into(),
            Track::Queue(_) => {
                queues += 1;
                format!("queue {queues}")
            }
        };
        for lane in lanes(slices) {
            threads += 1;
            // Perfetto takes a thread with the id of a process for its main one.
            let ids = (process, 1000 + threads);
            records.push(Record::thread(ids, &title));
            records.extend(lane.into_iter().map(|Slice { name, nanoseconds: time, details }| {
                Record::span(name, ids, time.start, time.end - time.start, details)
            }));
        }
    }
    chrome::json(records)
}

/// The slices of each process's tracks, by the host's clock. `processes` has one for each row.
fn tracks<'a>(log: &'a Log, processes: &[usize]) -> BTreeMap<(usize, Track), Vec<Slice<'a>>> {
    let mut clocks = HashMap::<_, Clock>::new();
    for span in &log.spans {
        if let Times::Device { enqueued, clock: [queued, ..], .. } = span.times {
            clocks.entry(processes[span.row]).or_default().compare(enqueued, queued);
        }
    }
    let of_host = |span: &Range<Duration>| span.start.as_nanos() as u64..span.end.as_nanos() as u64;
    let mut tracks = BTreeMap::<_, Vec<_>>::new();
    for (name, span) in &log.compiling {
        let slice = Slice { name, nanoseconds: of_host(span), details: Details::new() };
        tracks.entry((HOST, Track::Compiling)).or_default().push(slice);
    }
    for Span { row, bytes, times } in &log.spans {
        let (process, row) = (processes[*row], &log.rows[*row]);
        let (track, nanoseconds) = match *times {
            Times::Host(ref span) => (Track::Uploads, of_host(span)),
            Times::Device { queue, clock: [_, start, end], .. } => {
                let from = clocks[&process].on_host(start);
                (Track::Queue(queue), from..from.saturating_add(end - start))
            }
        };
        let mut details = Details::from([("bytes", (*bytes).into())]);
        if let Some(site) = &row.site {
            details.extend([("file", (*site.file).into()), ("line", site.line.into())]);
        }
        tracks.entry((process, track)).or_default().push(Slice { name: &row.name, nanoseconds, details });
    }
    tracks
}

/// Spreads slices so that none overlap, since Perfetto drops or misplaces those that do.
fn lanes(mut slices: Vec<Slice>) -> Vec<Vec<Slice>> {
    slices.sort_by_key(|slice| slice.nanoseconds.start);
    let mut lanes: Vec<Vec<Slice>> = Vec::new();
    for slice in slices {
        let is_free = |lane: &&mut Vec<Slice>| {
            lane.last().is_none_or(|last| last.nanoseconds.end <= slice.nanoseconds.start)
        };
        match lanes.iter_mut().find(is_free) {
            Some(lane) => lane.push(slice),
            None => lanes.push(vec![slice]),
        }
    }
    lanes
}
