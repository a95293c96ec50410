//! Builds each program once: per context while it is in use, then from binaries in memory or on disk.

mod disk;
mod key;

use crate::context::Context;
use crate::program::{Program, Signatures};
use crate::{Result, source, workers};
use key::Key;
use lazy_static::lazy_static;
use parking_lot::Mutex;
use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Weak};

pub use crate::source::path;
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

#[derive(Default)]
struct Cache {
    live: HashMap<Key, Vec<Weak<Program>>>,
    /// The most recently used last.
    entries: VecDeque<(Key, Arc<Entry>)>,
    /// For each build in progress, the requests that came after the first.
    followers: HashMap<Key, Vec<(Request, Done)>>,
}

lazy_static! {
    static ref CACHE: Mutex<Cache> = Mutex::default();
}

/// Runs on a worker. If the same program is being built, that build's worker calls `done`.
pub fn build(mut request: Request, done: Done) {
    let key = workers::catching(|| {
        request.prepare()?;
        Ok(request.key())
    });
    let key = match key {
        Ok(Some(key)) => key,
        Ok(None) => return done(workers::catching(|| request.compile())),
        Err(error) => return done(Err(error)),
    };
    {
        let mut cache = CACHE.lock();
        if let Some(followers) = cache.followers.get_mut(&key) {
            return followers.push((request, done));
        }
        cache.followers.insert(key, Vec::new());
    }
    let first = workers::catching(|| obtain(key, &request));
    let followers = CACHE.lock().followers.remove(&key).unwrap_or_default();
    done(first.clone());
    for (request, done) in followers {
        done(first.clone().and_then(|_| workers::catching(|| obtain(key, &request))));
    }
}

impl Request {
    fn prepare(&mut self) -> Result<()> {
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
    let in_memory = CACHE.lock().entry(key);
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
    let binaries =
        program.binaries().ok().filter(|binaries| binaries.iter().all(|binary| !binary.is_empty()));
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
    cache.entries.retain(|(known, _)| *known != key);
    cache.entries.extend(entry.map(|entry| (key, entry)));
    let size = |(_, entry): &(Key, Arc<Entry>)| entry.binaries.iter().map(Vec::len).sum::<usize>();
    let mut bytes: usize = cache.entries.iter().map(size).sum();
    while bytes > MEMORY_BYTES
        && let Some(oldest) = cache.entries.pop_front()
    {
        bytes -= size(&oldest);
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

    fn entry(&self, key: Key) -> Option<Arc<Entry>> {
        self.entries.iter().find(|(known, _)| *known == key).map(|(_, entry)| entry.clone())
    }
}
