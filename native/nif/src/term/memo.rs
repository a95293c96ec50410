//! Small terms that live as long as a handle: a queue's generated kernels, and a traced function's graphs.
//!
//! ETS would need an owner, and `persistent_term` would keep them after the queue has gone.

use lru::LruCache;
use rustler::env::SavedTerm;
use rustler::{Env, OwnedEnv, Term};

const QUEUE_ENTRIES: usize = 1024;

/// What a handle stands for if it is nothing but a memo.
pub struct Table {
    pub capacity: usize,
}

pub struct Memo {
    entries: LruCache<Box<[u8]>, (OwnedEnv, SavedTerm)>,
    /// Kept by hand, since a bounded `LruCache` allocates all its room at once.
    capacity: usize,
}

impl Memo {
    pub fn new(table: Option<&Table>) -> Self {
        Self { entries: LruCache::unbounded(), capacity: table.map_or(QUEUE_ENTRIES, |table| table.capacity) }
    }

    pub fn get<'a>(&mut self, key: &[u8], env: Env<'a>) -> Option<Term<'a>> {
        let (owner, value) = self.entries.get(key)?;
        Some(owner.run(|own| value.load(own).in_env(env)))
    }

    pub fn put(&mut self, key: &[u8], value: Term) {
        let owner = OwnedEnv::new();
        let value = owner.save(value);
        self.entries.put(key.into(), (owner, value));
        if self.entries.len() > self.capacity {
            self.entries.pop_lru();
        }
    }
}
