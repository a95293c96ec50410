//! Makes a built program's entry. Where asking for binaries runs the compiler again, that is put off until the node
//! is idle or exits, so that it delays no result.

use super::{CACHE, Disk, Entry, Key};
use crate::Result;
use crate::device::quirks::Quirk;
use crate::program::{Program, Signatures};
use crate::runtime::thread_pool::{self, ThreadPool};
use crate::runtime::{blocking, exit};
use lazy_static::lazy_static;
use parking_lot::{Condvar, Mutex};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

/// How long the node must have been idle, for each kernel that the driver will compile.
const IDLE_PER_KERNEL: Duration = Duration::from_secs(1);
const LOOK_EVERY: Duration = Duration::from_millis(200);
/// A fill keeps its program and context alive, so one that finds no idle time is given up. The driver's own cache
/// still has the program.
const LONGEST_PUT_OFF: Duration = Duration::from_secs(60);
const MOST_PUT_OFF: usize = 256;
const LONGEST_EXIT: Duration = Duration::from_secs(3);
/// How long a warm-up waits for its launches, since a node that serves may never be idle.
const LONGEST_DRAIN: Duration = Duration::from_secs(30);

pub(super) struct Fill {
    key: Key,
    program: Arc<Program>,
    signatures: Signatures,
    disk: Option<Disk>,
    built_at: Instant,
    done: OnceLock<()>,
}

struct Backlog {
    /// Oldest first. While there are any, a job of `FILLER` works on them.
    fills: Vec<Arc<Fill>>,
    is_exiting: bool,
    /// While there are any, no fill is given up.
    warm_ups: usize,
}

static BACKLOG: Mutex<Backlog> = Mutex::new(Backlog { fills: Vec::new(), is_exiting: false, warm_ups: 0 });
static CHANGED: Condvar = Condvar::new();

lazy_static! {
    static ref FILLER: ThreadPool = ThreadPool::new("opencl_filler", 1);
}

impl Fill {
    pub fn new(key: Key, program: Arc<Program>, signatures: Signatures, disk: Option<Disk>) -> Self {
        Self { key, program, signatures, disk, built_at: Instant::now(), done: OnceLock::new() }
    }

    fn run(&self) {
        // Without an entry the program is only built again.
        self.done.get_or_init(|| drop(thread_pool::catching(|| self.store())));
    }

    fn store(&self) -> Result<()> {
        self.program.context.check_alive()?;
        let log = |device| Ok(String::from_utf8_lossy(&self.program.log(device)?).into());
        let logs = self.program.devices.iter().map(log).collect::<Result<_>>()?;
        let entry = Entry { binaries: self.program.binaries()?, signatures: self.signatures.clone(), logs };
        if entry.binaries.iter().all(|binary| !binary.is_empty()) {
            self.disk.iter().for_each(|disk| disk.store(self.key, &entry));
            CACHE.lock().keep(self.key, Arc::new(entry));
        }
        Ok(())
    }

    /// Whether someone may be kept waiting for it.
    fn is_short(&self) -> bool {
        self.signatures.len() <= 1
    }

    fn is_worth_delaying_exit(&self) -> bool {
        self.is_short() && self.disk.as_ref().is_some_and(|disk| disk.folder.is_dir())
    }
}

pub(super) fn begin(fill: Fill) {
    fill.disk.iter().for_each(Disk::create);
    if !fill.program.devices.iter().any(|device| device.quirks.has(Quirk::BinariesCompileKernels)) {
        return fill.run();
    }
    exit::BEFORE_EXIT.get_or_init(|| finish);
    let mut backlog = BACKLOG.lock();
    let is_running = !backlog.fills.is_empty();
    let has_room = backlog.fills.len() < MOST_PUT_OFF || backlog.warm_ups > 0;
    if has_room && (is_running || FILLER.spawn(work).is_ok()) {
        backlog.fills.push(Arc::new(fill));
    }
}

/// Keeps every fill that is put off, until it is dropped.
pub struct WarmUp(());

impl WarmUp {
    pub fn begin() -> Self {
        BACKLOG.lock().warm_ups += 1;
        Self(())
    }

    /// Makes the entries now. A driver compiles at a kernel's first launch too, so those go first.
    pub fn finish(&self) {
        let began = Instant::now();
        while exit::has_busy_queues() && began.elapsed() < LONGEST_DRAIN {
            std::thread::sleep(Duration::from_millis(1));
        }
        let fills = BACKLOG.lock().fills.clone();
        fills.iter().for_each(|fill| fill.run());
    }
}

impl Drop for WarmUp {
    fn drop(&mut self) {
        BACKLOG.lock().warm_ups -= 1;
    }
}

/// For another context that wants the same program.
pub(super) fn hasten(key: Key) {
    let fill = BACKLOG.lock().fills.iter().find(|fill| fill.key == key && fill.is_short()).cloned();
    fill.into_iter().for_each(|fill| fill.run());
}

fn work() {
    let (mut idle_since, mut busy_spells) = (Instant::now(), exit::busy_spells());
    let mut backlog = BACKLOG.lock();
    loop {
        let (is_exiting, is_warming_up) = (backlog.is_exiting, backlog.warm_ups > 0);
        backlog.fills.retain(|fill| {
            fill.done.get().is_none()
                && (is_warming_up || fill.built_at.elapsed() < LONGEST_PUT_OFF)
                && (!is_exiting || fill.is_worth_delaying_exit())
        });
        let Some(latest) = backlog.fills.last() else { break };
        idle_since = idle_since.max(latest.built_at);
        if std::mem::replace(&mut busy_spells, exit::busy_spells()) != busy_spells || exit::has_busy_queues()
        {
            idle_since = Instant::now();
        }
        let is_due = |fill: &&Arc<Fill>| {
            let idle_enough = IDLE_PER_KERNEL * fill.signatures.len().clamp(1, 30) as u32;
            is_exiting || idle_since.elapsed() >= idle_enough && !blocking::has_calls_in_flight()
        };
        match backlog.fills.iter().find(is_due).cloned() {
            Some(fill) => parking_lot::MutexGuard::unlocked(&mut backlog, || fill.run()),
            None => _ = CHANGED.wait_for(&mut backlog, LOOK_EVERY),
        }
    }
    CHANGED.notify_all();
}

/// A script is never idle, and would otherwise never fill the cache.
fn finish() {
    let mut backlog = BACKLOG.lock();
    backlog.is_exiting = true;
    CHANGED.notify_all();
    CHANGED.wait_while_for(&mut backlog, |backlog| !backlog.fills.is_empty(), LONGEST_EXIT);
}
