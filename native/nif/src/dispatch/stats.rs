//! Where each operation's calls ran, and the longest that one held a normal scheduler.

use super::promotion::SLOW;
use crate::term::encode;
use crate::vm::Thread;
use rustler::{Env, Term};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

pub struct Stats {
    calls: [AtomicU64; 3],
    promoted: AtomicU64,
    slow: AtomicU64,
    longest_normal_ns: AtomicU64,
}

impl Stats {
    pub const fn new() -> Self {
        Self {
            calls: [const { AtomicU64::new(0) }; 3],
            promoted: AtomicU64::new(0),
            slow: AtomicU64::new(0),
            longest_normal_ns: AtomicU64::new(0),
        }
    }

    pub fn ran_on(&self, thread: Thread) {
        self.calls[thread as usize].fetch_add(1, Relaxed);
    }

    pub fn was_promoted(&self) {
        self.promoted.fetch_add(1, Relaxed);
    }

    pub fn held_normal_scheduler(&self, time: Duration) {
        if time >= SLOW {
            self.slow.fetch_add(1, Relaxed);
        }
        let ns = time.as_nanos() as u64;
        if ns > self.longest_normal_ns.load(Relaxed) {
            self.longest_normal_ns.fetch_max(ns, Relaxed);
        }
    }

    pub fn reset(&self) {
        self.calls
            .iter()
            .chain([&self.promoted, &self.slow, &self.longest_normal_ns])
            .for_each(|count| count.store(0, Relaxed));
    }

    pub fn encode<'a>(&self, env: Env<'a>, class: &str) -> Term<'a> {
        let calls = |thread: Thread| self.calls[thread as usize].load(Relaxed);
        encode::map(
            env,
            &[
                ("class", &encode::name(env, class)),
                ("normal", &calls(Thread::Normal)),
                ("dirty", &calls(Thread::Dirty)),
                ("thread", &calls(Thread::Ours)),
                ("promoted", &self.promoted.load(Relaxed)),
                ("slow", &self.slow.load(Relaxed)),
                ("max_normal_ns", &self.longest_normal_ns.load(Relaxed)),
            ],
        )
    }
}
