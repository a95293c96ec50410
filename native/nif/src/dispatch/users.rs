//! The processes that have called us. They are the likely holders of garbage handles, so they are collected first.

use crate::vm;
use opencl_core::runtime::spin_mutex::SpinMutex;
use rustler::{Env, LocalPid, Monitor, Resource, ResourceArc};
use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

/// Some of the processes, each with whether it has called in this round. It monitors them.
#[derive(Default)]
struct Shard(SpinMutex<BTreeMap<usize, (LocalPid, bool)>>);

/// A prime number of them, since the words of pids are evenly spaced.
static SHARDS: LazyLock<[ResourceArc<Shard>; 61]> =
    LazyLock::new(|| std::array::from_fn(|_| ResourceArc::new(Shard::default())));
/// A round ends whenever the processes are listed.
static ROUND: AtomicU64 = AtomicU64::new(0);

thread_local! {
    /// The process and round that this scheduler noted last, so that a run of calls takes no lock.
    static NOTED: Cell<(usize, u64)> = const { Cell::new((0, 0)) };
}

#[rustler::resource_impl]
impl Resource for Shard {
    const IMPLEMENTS_DOWN: bool = true;

    fn down<'a>(&'a self, _: Env<'a>, pid: LocalPid, _: Monitor) {
        self.0.lock().remove(&vm::pid_word(pid));
    }
}

#[inline]
pub fn note(env: Env, pid: LocalPid) {
    let (word, round) = (vm::pid_word(pid), ROUND.load(SeqCst));
    if NOTED.replace((word, round)) != (word, round) {
        let shard = &SHARDS[word % SHARDS.len()];
        let is_new = shard.0.lock().insert(word, (pid, true)).is_none();
        // A process can be killed while a dirty scheduler runs its call.
        if is_new && env.monitor(shard, &pid).is_none() {
            shard.0.lock().remove(&word);
        }
    }
}

/// Those that have called in this round, or `all` that are alive.
pub fn list(all: bool) -> Vec<LocalPid> {
    let mut pids = Vec::new();
    for shard in SHARDS.iter() {
        let listed =
            |(pid, is_recent): &mut (LocalPid, bool)| (std::mem::take(is_recent) || all).then_some(*pid);
        pids.extend(shard.0.lock().values_mut().filter_map(listed));
    }
    ROUND.fetch_add(1, SeqCst);
    pids
}
