//! Builds each program once: per context while it is in use, then from binaries in memory or on disk.

mod disk;
mod filling;

use crate::memory::context::Context;
use crate::program::{Program, Signatures, includes, source};
use crate::runtime::thread_pool;
use crate::{Error, Result};
use filling::Fill;
use lazy_static::lazy_static;
use lru::LruCache;
use parking_lot::Mutex;
use sha2::{Digest, Sha256};
use std::collections::HashMap;
use std::sync::{Arc, Weak};

pub use crate::program::source::path;
pub use disk::Disk;
pub use filling::WarmUp;

/// Changes whenever the meaning or the form of an entry does.
const FORMAT: &str = "opencl-program-3";
const MEMORY_BYTES: usize = 64 << 20;

/// A digest of everything that a build depends on.
type Key = [u8; 32];

pub struct Request {
    pub context: Arc<Context>,
    pub source: Vec<u8>,
    /// The absolute path of the source's file: messages name it, and includes are found beside it.
    pub file: Option<Vec<u8>>,
    pub options: Vec<u8>,
    pub cached: bool,
    pub disk: Option<Disk>,
}

/// Where a program came from.
#[derive(Clone, Copy)]
pub enum Outcome {
    Memory,
    Disk,
    /// The compiler, since the cache lacked it.
    Miss,
    /// The compiler, since the request cannot be cached or was not to be.
    Off,
}

pub type Built = Result<(Arc<Program>, Outcome)>;
pub type Done = Box<dyn FnOnce(Built) + Send>;

/// What a program can be made from again. Drivers forget signatures and warnings in their binaries.
struct Entry {
    binaries: Vec<Vec<u8>>,
    signatures: Signatures,
    /// For each device.
    logs: Vec<String>,
}

impl Entry {
    fn bytes(&self) -> usize {
        self.binaries.iter().map(Vec::len).chain(self.logs.iter().map(String::len)).sum()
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
        Ok(None) => return done(thread_pool::catching(|| Ok((request.compile()?, Outcome::Off)))),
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
    fn folder(&self) -> Option<&[u8]> {
        let file = self.file.as_ref()?;
        Some(&file[..file.iter().rposition(|&byte| byte == b'/')?.max(1)])
    }

    fn prepare(&mut self) -> Result<()> {
        self.context.check_alive()?;
        let text = source::clean(&self.source)?;
        let Some((file, folder)) = self.file.as_deref().zip(self.folder()) else {
            self.source = text;
            return Ok(());
        };
        self.source = match includes::shadowed(&text, &self.options, folder) {
            None => source::named(file, &text),
            // A compiler looks beside a file first only if it has opened that file itself.
            Some(other) => source::including(file)
                .filter(|_| source::is_saved_as(&text, &self.source))
                .ok_or_else(|| {
                    Error::argument(format!(
                        "the compiler would include {} and not the file of that name beside the source; \
                     rename one, or save the source as UTF-8 under a plain name",
                        other.display()
                    ))
                })?,
        };
        Ok(())
    }

    fn key(&self) -> Option<Key> {
        let inputs =
            self.cached.then(|| includes::digest(&[&self.source], &self.options, self.folder()))??;
        let devices = self.context.devices.iter().map(|device| Sha256::digest(&device.identity));
        Some(
            devices
                .fold(Sha256::new_with_prefix(FORMAT).chain_update(inputs), Sha256::chain_update)
                .finalize()
                .into(),
        )
    }

    fn compile(&self) -> Result<Arc<Program>> {
        let program = Program::with_source_in(&self.context, &self.source, self.folder())?;
        program.build(&[], &self.options)?;
        Ok(program)
    }

    fn restore(&self, entry: &Entry) -> Result<Arc<Program>> {
        let source = Some((self.source.clone(), self.folder()));
        let program = Program::with_binaries_of(source, &self.context, &[], &entry.binaries)?;
        program.build(&[], &self.options)?;
        {
            let (mut state, _slow) = program.open()?;
            (state.signatures, state.logs) = (Some(entry.signatures.clone()), Some(entry.logs.clone()));
        }
        Ok(program)
    }
}

fn obtain(key: Key, request: &Request) -> Built {
    if let Some(program) = CACHE.lock().live_in(key, &request.context) {
        return Ok((program, Outcome::Memory));
    }
    filling::hasten(key);
    let in_memory = CACHE.lock().entries.get(&key).cloned();
    let outcome = if in_memory.is_some() { Outcome::Memory } else { Outcome::Disk };
    if let Some(entry) = in_memory.or_else(|| request.disk.as_ref()?.load(key).map(Arc::new)) {
        // An entry that the driver refuses is as good as none.
        if let Ok(program) = request.restore(&entry) {
            CACHE.lock().keep(key, entry);
            return Ok((share(key, program), outcome));
        }
        CACHE.lock().entries.pop(&key);
    }

    let program = request.compile()?;
    let signatures = program.signatures()?;
    // An included file that changed during the build would be stored under the wrong key.
    if request.key() != Some(key) {
        return Ok((program, Outcome::Miss));
    }
    let program = share(key, program);
    // A driver that gave no argument info may give it another day, so this is not worth keeping.
    if program.is_before_1_2() || signatures.values().flatten().all(|it| it.declared.is_some()) {
        filling::begin(Fill::new(key, program.clone(), signatures, request.disk.clone()));
    }
    Ok((program, Outcome::Miss))
}

fn share(key: Key, program: Arc<Program>) -> Arc<Program> {
    program.share();
    let mut cache = CACHE.lock();
    cache.live.retain(|_, programs| {
        programs.retain(|program| program.strong_count() > 0);
        !programs.is_empty()
    });
    cache.live.entry(key).or_default().push(Arc::downgrade(&program));
    program
}

impl Cache {
    fn keep(&mut self, key: Key, entry: Arc<Entry>) {
        self.entries.put(key, entry);
        let mut bytes: usize = self.entries.iter().map(|(_, entry)| entry.bytes()).sum();
        while bytes > MEMORY_BYTES
            && let Some((_, oldest)) = self.entries.pop_lru()
        {
            bytes -= oldest.bytes();
        }
    }

    fn live_in(&self, key: Key, context: &Arc<Context>) -> Option<Arc<Program>> {
        self.live
            .get(&key)?
            .iter()
            .filter_map(Weak::upgrade)
            .find(|program| Arc::ptr_eq(&program.context, context))
    }
}
