//! What a command carries so that profiles hear of its times.

use super::log::{Times, Work};
use super::origin::{self, Origin};
use crate::device::Device;
use crate::driver::submission::Submission;
use crate::runtime::spin_mutex::SpinMutex;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Instant;

pub(crate) struct Probe {
    pub origin: Arc<Origin>,
    /// Taken by whoever first sees the command end.
    state: SpinMutex<Option<Pending>>,
}

/// Counts as a pending command in each of its profiles until it is dropped.
struct Pending {
    origin: Arc<Origin>,
    is_held: bool,
    enqueued: Option<Enqueued>,
}

/// A command as the driver took it.
pub(crate) struct Enqueued {
    pub device: Arc<Device>,
    /// Tells its queue from the others.
    pub queue: u64,
    pub at: Instant,
    /// Whether the driver's queue has profiling. Without it, Rusticl still answers when asked for times.
    pub is_timed: bool,
    /// What each step does, and how many parts the submission had once it was enqueued.
    pub steps: Vec<(Option<Work>, usize)>,
}

impl Probe {
    /// For a command of the current call, if a profile is to hear of it.
    #[inline]
    pub fn of_call() -> Option<Box<Self>> {
        origin::current().map(Self::new)
    }

    pub fn new(origin: Arc<Origin>) -> Box<Self> {
        origin.members.iter().for_each(|profile| _ = profile.pending.fetch_add(1, SeqCst));
        let pending = Pending { origin: origin.clone(), is_held: false, enqueued: None };
        Box::new(Self { origin, state: SpinMutex::new(Some(pending)) })
    }

    /// False if the command is only counted, as another caller's.
    pub fn wants_times(&self) -> bool {
        !self.origin.members.is_empty()
    }

    pub fn set_held(&self, is_held: bool) {
        self.state.lock().iter_mut().for_each(|pending| pending.set_held(is_held));
    }

    pub fn enqueued(&self, enqueued: Enqueued) {
        self.origin.note_left_out();
        if let Some(pending) = &mut *self.state.lock() {
            pending.enqueued = Some(enqueued);
        }
    }

    /// The command has completed. This asks the driver three times for each step.
    pub fn ran(&self, submission: &Submission) {
        let Some(mut pending) = self.state.lock().take() else { return };
        let Some(Enqueued { device, queue, at, is_timed, steps }) = pending.enqueued.take() else { return };
        let mut first = 0;
        for (work, end) in steps {
            let parts = std::mem::replace(&mut first, end)..end;
            let Some(work) = work else { continue };
            let times = if is_timed { submission.times(parts) } else { None };
            for profile in &self.origin.members {
                let (mut log, enqueued) = (profile.log.lock(), at.saturating_duration_since(profile.began));
                match times {
                    Some(clock) => {
                        log.add(
                            &work,
                            self.origin.site.as_ref(),
                            &device,
                            Times::Device { queue, enqueued, clock },
                        );
                    }
                    None => log.unmeasured += 1,
                }
            }
        }
    }

    /// The command has settled. Unless `ran` came first, it has failed.
    pub fn settled(&self) {
        let Some(_pending) = self.state.lock().take() else { return };
        self.origin.members.iter().for_each(|profile| profile.log.lock().unmeasured += 1);
    }
}

impl Pending {
    fn set_held(&mut self, is_held: bool) {
        if std::mem::replace(&mut self.is_held, is_held) != is_held {
            for profile in &self.origin.members {
                _ = if is_held {
                    profile.held.fetch_add(1, SeqCst)
                } else {
                    profile.held.fetch_sub(1, SeqCst)
                };
            }
        }
    }
}

impl Drop for Pending {
    fn drop(&mut self) {
        self.set_held(false);
        self.origin.members.iter().for_each(|profile| _ = profile.pending.fetch_sub(1, SeqCst));
    }
}
