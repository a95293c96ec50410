//! Small terms that live as long as a handle: a queue's generated kernels.
//!
//! ETS would need an owner, and `persistent_term` would keep them after the queue has gone.

use lru::LruCache;
use rustler::env::SavedTerm;
use rustler::{Env, OwnedEnv, Term};

const MAX_ENTRIES: usize = 1024;

pub struct Memo(LruCache<Box<[u8]>, (OwnedEnv, SavedTerm)>);

impl Default for Memo {
    fn default() -> Self {
        // The bound is kept by hand, since a bounded `LruCache` allocates all its room at once, for every
        // queue.
        Self(LruCache::unbounded())
    }
}

impl Memo {
    pub fn get<'a>(&mut self, key: &[u8], env: Env<'a>) -> Option<Term<'a>> {
        let (owner, value) = self.0.get(key)?;
        Some(owner.run(|own| value.load(own).in_env(env)))
    }

    pub fn put(&mut self, key: &[u8], value: Term) {
        let owner = OwnedEnv::new();
        let value = owner.save(value);
        self.0.put(key.into(), (owner, value));
        if self.0.len() > MAX_ENTRIES {
            self.0.pop_lru();
        }
    }
}
