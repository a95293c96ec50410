//! The commands that use an array's memory from another queue than its own. `queue::foreign` acts on this.

use crate::runtime::spin_mutex::SpinMutex;
use std::any::Any;
use std::sync::Weak;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

pub(crate) struct User {
    pub event: Weak<dyn Any + Send + Sync>,
    pub writes: bool,
}

#[derive(Default)]
pub(crate) struct Users {
    /// So that the common case takes no lock.
    are_any: AtomicBool,
    list: SpinMutex<Vec<User>>,
}

impl Users {
    pub fn are_any(&self) -> bool {
        self.are_any.load(SeqCst)
    }

    pub fn update(&self, change: impl FnOnce(&mut Vec<User>)) {
        let mut list = self.list.lock();
        change(&mut list);
        self.are_any.store(!list.is_empty(), SeqCst);
    }
}
