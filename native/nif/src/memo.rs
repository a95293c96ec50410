//! Small terms that live as long as a handle: a queue's generated kernels.
//!
//! ETS would need an owner, and `persistent_term` would keep them after the queue has gone.

use rustler::env::SavedTerm;
use rustler::{Env, OwnedEnv, Term};
use std::collections::HashMap;

const MAX_ENTRIES: usize = 1024;

#[derive(Default)]
pub struct Memo {
    entries: HashMap<Box<[u8]>, Entry>,
    clock: u64,
}

struct Entry {
    owner: OwnedEnv,
    value: SavedTerm,
    used: u64,
}

impl Memo {
    pub fn get<'a>(&mut self, key: &[u8], env: Env<'a>) -> Option<Term<'a>> {
        let entry = self.entries.get_mut(key)?;
        self.clock += 1;
        entry.used = self.clock;
        Some(entry.owner.run(|own| entry.value.load(own).in_env(env)))
    }

    /// The least recently used entry makes room.
    pub fn put(&mut self, key: &[u8], value: Term) {
        if self.entries.len() >= MAX_ENTRIES {
            let oldest = self.entries.values().map(|entry| entry.used).min();
            self.entries.retain(|_, entry| Some(entry.used) != oldest);
        }
        self.clock += 1;
        let owner = OwnedEnv::new();
        self.entries.insert(key.into(), Entry { value: owner.save(value), owner, used: self.clock });
    }
}
