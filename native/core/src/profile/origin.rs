//! Where the current call comes from, while profiles are active.

use super::log::{Kind, Site, Times, Work};
use super::{ACTIVE, Collector};
use crate::Result;
use crate::device::Device;
use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

pub struct Origin {
    pub(super) site: Option<Site>,
    /// The active profiles that the caller belongs to, and the others.
    pub(super) members: Vec<Arc<Collector>>,
    others: Vec<Arc<Collector>>,
}

thread_local! {
    static CURRENT: RefCell<Option<Arc<Origin>>> = const { RefCell::new(None) };
}

impl Origin {
    /// For a caller that belongs to the profiles with these ids.
    pub fn new(ids: &[u64], site: Option<Site>) -> Arc<Self> {
        let (members, others) = ACTIVE.lock().iter().cloned().partition(|profile| ids.contains(&profile.id));
        Arc::new(Self { site, members, others })
    }

    pub(super) fn note_left_out(&self) {
        self.others.iter().for_each(|profile| _ = profile.left_out.fetch_add(1, Relaxed));
    }
}

/// Makes `origin` that of the commands that `work` makes.
pub fn with<T>(origin: Arc<Origin>, work: impl FnOnce() -> T) -> T {
    struct Restore(Option<Arc<Origin>>);
    impl Drop for Restore {
        fn drop(&mut self) {
            CURRENT.set(self.0.take());
        }
    }
    let _restore = Restore(CURRENT.replace(Some(origin)));
    work()
}

#[inline]
pub(super) fn current() -> Option<Arc<Origin>> {
    if super::is_active() { CURRENT.with_borrow(Clone::clone) } else { None }
}

/// Whether the host must say where this call comes from before it makes commands.
#[inline]
pub fn is_missing() -> bool {
    super::is_active() && CURRENT.with_borrow(Option::is_none)
}

/// Times the making of memory with its data. No queue sees that, so the host's clock has to do.
pub(crate) fn upload<T>(device: &Arc<Device>, bytes: usize, create: impl FnOnce() -> Result<T>) -> Result<T> {
    let Some(origin) = current() else { return create() };
    let began = Instant::now();
    let created = create()?;
    let work = Work { kind: Kind::Transfer, name: "write".into(), site: None, bytes, is_call: true };
    for profile in &origin.members {
        let times = Times::Host(began.saturating_duration_since(profile.began)..profile.began.elapsed());
        profile.log.lock().add(&work, origin.site.as_ref(), device, times);
    }
    origin.note_left_out();
    Ok(created)
}
