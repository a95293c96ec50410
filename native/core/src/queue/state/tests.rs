//! The state machine under seeded interleavings, with threads in place of a driver and its callers.

use super::*;
use shuttle::scheduler::RandomScheduler;
use shuttle::sync::atomic::{AtomicBool, AtomicUsize};
use shuttle::sync::{Arc, Mutex, MutexGuard};
use shuttle::{Runner, thread};

const SEED: u64 = 7;
const INTERLEAVINGS: usize = 5000;

/// The same lock as in the product, but one whose order the test's scheduler decides.
pub struct SpinMutex<T>(Mutex<T>);

impl<T> SpinMutex<T> {
    pub fn new(value: T) -> Self {
        Self(Mutex::new(value))
    }

    pub fn lock(&self) -> MutexGuard<'_, T> {
        self.0.lock().unwrap()
    }
}

struct Buffer;

struct World {
    /// A waiter is its position in `heard`.
    command: Lifecycle<Buffer, usize>,
    device_is_running: AtomicBool,
    device_has_finished: AtomicBool,
    decisions: AtomicUsize,
    buffers_returned: AtomicUsize,
    /// Whether each waiter heard of success, as often as it heard.
    heard: Mutex<[Vec<bool>; 3]>,
}

impl World {
    fn settle(&self, result: Result<()>) {
        let decide = || {
            self.decisions.fetch_add(1, SeqCst);
            result
        };
        let Some(settled) = self.command.settle(decide) else { return };
        settled.resources.into_iter().for_each(|resources| self.take_back(resources));
        let succeeded = self.command.result().expect("it has settled").is_ok();
        settled.waiters.into_values().for_each(|waiter| self.heard.lock().unwrap()[waiter].push(succeeded));
    }

    fn take_back(&self, resources: Resources<Buffer>) {
        if let Resources::Free(_) = resources {
            assert!(!self.device_is_running.load(SeqCst), "memory was reused while the device had it");
        }
        self.buffers_returned.fetch_add(1, SeqCst);
    }

    fn submit_and_run(&self) {
        self.command.hold();
        self.command.stage();
        self.device_is_running.store(true, SeqCst);
        if let Err(resources) = self.command.submit(Buffer) {
            self.take_back(resources);
        }
        self.device_is_running.store(false, SeqCst);
        self.device_has_finished.store(true, SeqCst);
    }

    fn poll(&self) {
        if self.command.state() == State::Submitted && self.device_has_finished.load(SeqCst) {
            self.settle(Ok(()));
        }
    }

    /// Gives the ticket, if it had to wait.
    fn wait(&self, waiter: usize) -> Option<u64> {
        let hear = |result: Result<()>| self.heard.lock().unwrap()[waiter].push(result.is_ok());
        self.command.subscribe(waiter).map_err(hear).ok()
    }
}

/// Returns how the command ended.
fn race(device_is_lost: bool) -> State {
    let world = Arc::new(World {
        command: Lifecycle::new(),
        device_is_running: AtomicBool::new(false),
        device_has_finished: AtomicBool::new(false),
        decisions: AtomicUsize::new(0),
        buffers_returned: AtomicUsize::new(0),
        heard: Mutex::default(),
    });
    let spawn = |role: fn(&World) -> bool| {
        let world = world.clone();
        thread::spawn(move || role(&world))
    };
    let timed_out =
        spawn(|world| world.wait(2).and_then(|ticket| world.command.unsubscribe(ticket)).is_some());
    let mut threads = vec![
        spawn(|world| {
            world.submit_and_run();
            world.poll();
            true
        }),
        spawn(|world| {
            world.poll();
            world.wait(0).is_some()
        }),
        spawn(|world| world.wait(1).is_some()),
    ];
    if device_is_lost {
        threads.push(spawn(|world| {
            world.settle(Err(Error::new("device_lost", "a fault")));
            true
        }));
    }
    let timed_out = timed_out.join().unwrap();
    threads.into_iter().for_each(|thread| _ = thread.join().unwrap());

    let result = world.command.result().expect("every command settles");
    assert_eq!(world.decisions.load(SeqCst), 1, "it settles once");
    assert_eq!(world.buffers_returned.load(SeqCst), 1, "its memory comes back once");
    let once = vec![result.is_ok()];
    assert_eq!(
        *world.heard.lock().unwrap(),
        [once.clone(), once.clone(), if timed_out { vec![] } else { once }]
    );
    world.command.state()
}

/// The states in which the command ended, over all interleavings.
fn endings(device_is_lost: bool) -> Vec<State> {
    let seen = std::sync::Arc::new(std::sync::Mutex::new([false; STATES.len()]));
    let noted = seen.clone();
    Runner::new(RandomScheduler::new_from_seed(SEED, INTERLEAVINGS), Default::default()).run(move || {
        let state = race(device_is_lost);
        noted.lock().unwrap()[state as usize] = true;
    });
    STATES.into_iter().filter(|&state| seen.lock().unwrap()[state as usize]).collect()
}

#[test]
fn a_command_completes_once_and_every_waiter_hears() {
    assert_eq!(endings(false), [State::Complete]);
}

#[test]
fn a_loss_at_any_moment_settles_it_once_and_frees_nothing_early() {
    assert_eq!(endings(true), [State::Complete, State::Failed]);
}
