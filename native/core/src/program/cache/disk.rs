//! Entries as files, which any number of processes may share.
//!
//! A file is a SHA-256 of its key and the rest of the file, a line of JSON, then the binaries.
//! It appears by renaming, so it is whole or absent. Failures are ignored: the cache is disposable.

use super::{Entry, Key};
use crate::program::Signatures;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use std::fs;
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::time::SystemTime;

const SUFFIX: &str = ".clprogram";

#[derive(Clone)]
pub struct Disk {
    pub folder: PathBuf,
    pub max_bytes: u64,
}

#[derive(Serialize, Deserialize)]
struct Header {
    sizes: Vec<usize>,
    signatures: Signatures,
    logs: Vec<String>,
}

fn checksum(key: Key, body: &[u8]) -> [u8; 32] {
    Sha256::new().chain_update(key).chain_update(body).finalize().into()
}

/// An entry is code, and the folder may have been made by someone else, or open to all.
#[cfg(unix)]
fn is_trusted(file: &fs::Metadata) -> bool {
    use std::os::unix::fs::MetadataExt;
    [0, rustix::process::geteuid().as_raw()].contains(&file.uid()) && file.mode() & 0o022 == 0
}

#[cfg(not(unix))]
fn is_trusted(_: &fs::Metadata) -> bool {
    true
}

impl Disk {
    fn file(&self, key: Key) -> PathBuf {
        self.folder.join(key.map(|byte| format!("{byte:02x}")).concat() + SUFFIX)
    }

    pub(super) fn load(&self, key: Key) -> Option<Entry> {
        let (mut file, mut bytes) = (fs::File::open(self.file(key)).ok()?, Vec::new());
        is_trusted(&file.metadata().ok()?).then(|| file.read_to_end(&mut bytes))?.ok()?;
        let (_, body) = bytes.split_first_chunk().filter(|(sum, body)| **sum == checksum(key, body))?;
        let (header, mut rest) = body.split_at(body.iter().position(|&byte| byte == b'\n')? + 1);
        let Header { sizes, signatures, logs } = serde_json::from_slice(header).ok()?;
        let binaries =
            sizes.iter().map(|&size| rest.split_off(..size).map(Vec::from)).collect::<Option<_>>()?;
        // Marks the entry as used, since eviction goes by the modification time.
        let _ = fs::File::options()
            .write(true)
            .open(self.file(key))
            .and_then(|file| file.set_modified(SystemTime::now()));
        Some(Entry { binaries, signatures, logs })
    }

    /// Not left to `store`, which may run when the process exits, after a temporary folder has been removed.
    pub(super) fn create(&self) {
        let mut folder = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
        let _ = folder.recursive(true).create(&self.folder);
    }

    pub(super) fn store(&self, key: Key, entry: &Entry) {
        let _ = self.write(key, entry).and_then(|()| self.evict());
    }

    fn write(&self, key: Key, entry: &Entry) -> io::Result<()> {
        let header = Header {
            sizes: entry.binaries.iter().map(Vec::len).collect(),
            signatures: entry.signatures.clone(),
            logs: entry.logs.clone(),
        };
        let body = [serde_json::to_vec(&header)?, vec![b'\n'], entry.binaries.concat()].concat();
        // With the entries' suffix, a temporary file that a crash leaves behind is evicted like any other.
        let mut file = tempfile::Builder::new().suffix(SUFFIX).tempfile_in(&self.folder)?;
        file.write_all(&checksum(key, &body))?;
        file.write_all(&body)?;
        file.persist(self.file(key))?;
        Ok(())
    }

    /// Removes the least recently used entries, and never a file that is not ours.
    fn evict(&self) -> io::Result<()> {
        let describe = |file: io::Result<fs::DirEntry>| {
            let file = file.ok().filter(|file| file.file_name().to_string_lossy().ends_with(SUFFIX))?;
            let metadata = file.metadata().ok()?;
            Some((metadata.modified().ok()?, metadata.len(), file.path()))
        };
        let mut files: Vec<_> = fs::read_dir(&self.folder)?.filter_map(describe).collect();
        files.sort();
        let mut kept = 0;
        for (_, size, path) in files.iter().rev() {
            kept += size;
            if kept > self.max_bytes {
                let _ = fs::remove_file(path);
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_damage_is_a_miss() {
        let folder = tempfile::tempdir().unwrap();
        let disk = Disk { folder: folder.path().into(), max_bytes: 1000 };
        let binaries = vec![b"one\n".to_vec(), b"two".to_vec()];
        disk.store(
            [1; 32],
            &Entry { binaries: binaries.clone(), signatures: Signatures::new(), logs: Vec::new() },
        );
        assert_eq!(disk.load([1; 32]).unwrap().binaries, binaries);

        let whole = fs::read(disk.file([1; 32])).unwrap();
        fs::copy(disk.file([1; 32]), disk.file([2; 32])).unwrap();
        assert!(disk.load([2; 32]).is_none());
        for at in 0..whole.len() {
            let mut flipped = whole.clone();
            flipped[at] ^= 1;
            for damaged in [&flipped[..], &whole[..at]] {
                fs::write(disk.file([1; 32]), damaged).unwrap();
                assert!(disk.load([1; 32]).is_none(), "damage at {at}");
            }
        }
    }
}
