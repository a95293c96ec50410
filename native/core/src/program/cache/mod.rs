//! Builds each program once: per context while it is in use, then from binaries in memory or on disk.

mod disk;
mod key;

use crate::Result;
use crate::memory::context::Context;
use crate::program::source;
use crate::program::{Program, Signatures};
use crate::runtime::thread_pool;
use key::Key;
use lazy_static::lazy_static;
use lru::LruCache;
use parking_lot::Mutex;
use std::collections::HashMap;
use std::sync::{Arc, Weak};

pub use crate::program::source::path;
pub use disk::Disk;

const MEMORY_BYTES: usize = 64 << 20;

pub struct Request {
    pub context: Arc<Context>,
    pub source: Vec<u8>,
    /// The absolute path of the source's file: messages name it, and includes are found beside it.
    pub file: Option<Vec<u8>>,
    pub options: Vec<u8>,
    pub cached: bool,
    pub disk: Option<Disk>,
}

pub type Done = Box<dyn FnOnce(Result<Arc<Program>>) + Send>;

/// What a program can be made from again. Drivers forget signatures in their binaries.
struct Entry {
    binaries: Vec<Vec<u8>>,
    signatures: Signatures,
}

impl Entry {
    fn bytes(&self) -> usize {
        self.binaries.iter().map(Vec::len).sum()
    }
}

struct Cache {
    live: HashMap<Key, Vec<Weak<Program>>>,
    entries: LruCache<Key, Arc<Entry>>,
    /// For each build in progress, the requests that came after the first.
    followers: HashMap<Key, Vec<(Request, Done)>>,
}

lazy_static! {
    static ref CACHE: Mutex<Cache> =
        Mutex::new(Cache { live: HashMap::new(), entries: LruCache::unbounded(), followers: HashMap::new() });
}

/// Runs on a compiler thread. If the same program is being built, that build's thread calls `done`.
pub fn build(mut request: Request, done: Done) {
    let key = thread_pool::catching(|| {
        request.prepare()?;
        Ok(request.key())
    });
    let key = match key {
        Ok(Some(key)) => key,
        Ok(None) => return done(thread_pool::catching(|| request.compile())),
        Err(error) => return done(Err(error)),
    };
    {
        let mut cache = CACHE.lock();
        if let Some(followers) = cache.followers.get_mut(&key) {
            return followers.push((request, done));
        }
        cache.followers.insert(key, Vec::new());
    }
    let first = thread_pool::catching(|| obtain(key, &request));
    let followers = CACHE.lock().followers.remove(&key).unwrap_or_default();
    done(first.clone());
    for (request, done) in followers {
        done(first.clone().and_then(|_| thread_pool::catching(|| obtain(key, &request))));
    }
}

impl Request {
    fn prepare(&mut self) -> Result<()> {
        self.context.check_alive()?;
        self.source = source::clean(&self.source)?;
        if let Some(file) = &self.file {
            let folder = &file[..file.iter().rposition(|&byte| byte == b'/').unwrap_or(0)];
            self.source = source::named(file, &source::with_includes_from(folder, &self.source)?);
        }
        Ok(())
    }

    fn key(&self) -> Option<Key> {
        self.cached.then(|| key::of(&self.context.devices, &self.source, &self.options)).flatten()
    }

    fn compile(&self) -> Result<Arc<Program>> {
        let program = Program::with_source(&self.context, &self.source)?;
        program.build(&[], &self.options)?;
        Ok(program)
    }

    fn restore(&self, entry: &Entry) -> Option<Arc<Program>> {
        Program::restore(&self.context, &self.source, &self.options, &entry.binaries, &entry.signatures).ok()
    }
}

fn obtain(key: Key, request: &Request) -> Result<Arc<Program>> {
    if let Some(program) = CACHE.lock().live_in(key, &request.context) {
        return Ok(program);
    }
    let in_memory = CACHE.lock().entries.get(&key).cloned();
    let stored = in_memory.or_else(|| request.disk.as_ref()?.load(key).map(Arc::new));
    // An entry that the driver refuses is as good as none.
    if let Some((program, entry)) = stored.and_then(|entry| Some((request.restore(&entry)?, entry))) {
        return Ok(remember(key, program, Some(entry)));
    }

    let program = request.compile()?;
    let signatures = program.signatures()?;
    // An included file that changed during the build would be stored under the wrong key.
    if request.key() != Some(key) {
        return Ok(program);
    }
    // A driver that gave no argument info may give it another day, so this is not worth keeping.
    let is_described =
        program.is_before_1_2() || signatures.values().flatten().all(|it| it.declared.is_some());
    let binaries = is_described.then(|| program.binaries().ok()).flatten();
    let binaries = binaries.filter(|binaries| binaries.iter().all(|binary| !binary.is_empty()));
    let entry = binaries.map(|binaries| Arc::new(Entry { binaries, signatures }));
    if let (Some(disk), Some(entry)) = (&request.disk, &entry) {
        disk.store(key, entry);
    }
    Ok(remember(key, program, entry))
}

fn remember(key: Key, program: Arc<Program>, entry: Option<Arc<Entry>>) -> Arc<Program> {
    program.share();
    let mut cache = CACHE.lock();
    cache.live.retain(|_, programs| {
        programs.retain(|program| program.strong_count() > 0);
        !programs.is_empty()
    });
    cache.live.entry(key).or_default().push(Arc::downgrade(&program));
    cache.entries.pop(&key);
    if let Some(entry) = entry {
        cache.entries.put(key, entry);
    }
    let mut bytes: usize = cache.entries.iter().map(|(_, entry)| entry.bytes()).sum();
    while bytes > MEMORY_BYTES
        && let Some((_, oldest)) = cache.entries.pop_lru()
    {
        bytes -= oldest.bytes();
    }
    program
}

impl Cache {
    fn live_in(&self, key: Key, context: &Arc<Context>) -> Option<Arc<Program>> {
        self.live
            .get(&key)?
            .iter()
            .filter_map(Weak::upgrade)
            .find(|program| Arc::ptr_eq(&program.context, context))
    }
}
