//! Small terms that live as long as a handle: a queue's generated kernels, and a traced function's graphs.
//!
//! ETS would need an owner, and `persistent_term` would keep them after the queue has gone.

use lru::LruCache;
use opencl_core::memory::context::Context;
use opencl_core::runtime::reaper;
use opencl_core::runtime::spin_mutex::SpinMutex;
use rustler::env::SavedTerm;
use rustler::{Env, OwnedEnv, Term};
use std::sync::{Arc, Weak};

const QUEUE_ENTRIES: usize = 1024;

/// The tables that keep device memory, each with the context of that memory.
static TRIMMED: SpinMutex<Vec<(Weak<Context>, Weak<Table>)>> = SpinMutex::new(Vec::new());

/// What a handle stands for if it is nothing but a memo.
pub struct Table {
    pub memo: SpinMutex<Memo>,
}

impl Table {
    /// With a context, the table is emptied whenever that is trimmed.
    pub fn new(capacity: usize, context: Option<&Arc<Context>>) -> Arc<Self> {
        let table = Arc::new(Self { memo: SpinMutex::new(Memo::new(capacity)) });
        if let Some(context) = context {
            let mut tables = TRIMMED.lock();
            tables.retain(|(_, table)| table.strong_count() > 0);
            tables.push((Arc::downgrade(context), Arc::downgrade(&table)));
        }
        table
    }
}

/// Empties the tables that keep this context's memory, or any context's.
pub fn trim(context: Option<&Arc<Context>>) {
    let is_chosen = |own: &Weak<Context>| context.is_none_or(|context| own.as_ptr() == Arc::as_ptr(context));
    let tables: Vec<_> =
        TRIMMED.lock().iter().filter(|(own, _)| is_chosen(own)).filter_map(|(_, it)| it.upgrade()).collect();
    let entries: Vec<_> = (tables.iter())
        .map(|table| std::mem::replace(&mut table.memo.lock().entries, LruCache::unbounded()))
        .collect();
    // There may be too many to drop on a thread that must not block.
    reaper::defer(move || drop(entries));
}

pub struct Memo {
    entries: LruCache<Box<[u8]>, (OwnedEnv, SavedTerm)>,
    /// Kept by hand, since a bounded `LruCache` allocates all its room at once.
    capacity: usize,
}

impl Default for Memo {
    fn default() -> Self {
        Self::new(QUEUE_ENTRIES)
    }
}

impl Memo {
    fn new(capacity: usize) -> Self {
        Self { entries: LruCache::unbounded(), capacity }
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
