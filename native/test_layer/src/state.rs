//! What the layer has been told to do, and what it has seen.

use crate::functions::Function;
use crate::settings::Settings;
use lazy_static::lazy_static;
use parking_lot::{Mutex, ReentrantMutex};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

lazy_static! {
    pub static ref STATE: Mutex<State> = Mutex::default();
    /// Reentrant, because a driver may call back into OpenCL.
    pub static ref DRIVER_LOCK: ReentrantMutex<()> = ReentrantMutex::new(());
}

pub struct Delay {
    pub time: Duration,
    /// If present, each object is delayed only once.
    pub delayed: Option<HashSet<usize>>,
}

pub struct Failure {
    pub code: i32,
    pub skip: u64,
    pub times: u64,
}

#[derive(Default)]
pub struct State {
    pub settings: Arc<Settings>,
    pub delays: BTreeMap<Function, Delay>,
    pub failures: BTreeMap<Function, Failure>,
    pub one_lock: bool,
    /// What completed commands report as their status.
    pub final_status: i32,
    pub spoil_next: Option<i32>,
    /// What these events report instead.
    pub spoiled: HashMap<usize, i32>,
    /// The state of a generator, and the longest stall.
    pub jitter: Option<(u64, Duration)>,
    /// By function and by the kind of thread that called it.
    pub calls: BTreeMap<(Function, &'static str), u64>,
    /// The references that the application holds, by kind of object and address.
    pub live: HashMap<(&'static str, usize), u64>,
}

pub struct Plan {
    pub delay: Duration,
    pub failure: Option<i32>,
    pub one_lock: bool,
}

impl State {
    pub fn begin(&mut self, function: Function, thread: &'static str, object: usize) -> Plan {
        *self.calls.entry((function, thread)).or_default() += 1;
        let delay = self.delays.get_mut(&function).and_then(|Delay { time, delayed }| {
            delayed.as_mut().is_none_or(|delayed| delayed.insert(object)).then_some(*time)
        });
        Plan {
            delay: delay.unwrap_or_default(),
            failure: self.failures.get_mut(&function).and_then(Failure::next),
            one_lock: self.one_lock,
        }
    }

    pub fn acquire(&mut self, kind: &'static str, object: usize) {
        *self.live.entry((kind, object)).or_default() += 1;
        self.spoiled.extend(self.spoil_next.take_if(|_| kind == "event").map(|code| (object, code)));
    }

    pub fn next_stall(&mut self) -> Option<Duration> {
        let (seed, longest) = self.jitter.as_mut()?;
        *seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (*seed >> 62 == 0).then(|| *longest * (*seed >> 32 & 0xFF) as u32 / 0xFF)
    }

    pub fn status_of_complete(&self, event: usize) -> i32 {
        self.spoiled.get(&event).copied().unwrap_or(self.final_status)
    }

    /// Whether that was the application's last reference.
    pub fn release(&mut self, kind: &'static str, object: usize) -> bool {
        match self.live.get_mut(&(kind, object)) {
            Some(1) => {
                self.live.remove(&(kind, object));
                // The next object may get the same address.
                self.spoiled.remove(&object);
                for delayed in self.delays.values_mut().filter_map(|delay| delay.delayed.as_mut()) {
                    delayed.remove(&object);
                }
                return true;
            }
            Some(count) => *count -= 1,
            // Root devices are never created.
            None if kind == "device" => {}
            None => self.acquire("released_twice", object),
        }
        false
    }
}

impl Failure {
    fn next(&mut self) -> Option<i32> {
        if self.skip > 0 {
            self.skip -= 1;
            return None;
        }
        self.times = self.times.checked_sub(1)?;
        Some(self.code)
    }
}
