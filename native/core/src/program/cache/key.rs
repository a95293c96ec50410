//! A digest of everything that a build depends on.

use crate::device::Device;
use crate::program::source::{self, find, path};
use sha2::{Digest, Sha256};
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub type Key = [u8; 32];

/// Changes whenever the meaning or the form of an entry does.
const FORMAT: &str = "opencl-program-2";
const MAX_FILES: usize = 4096;
const MAX_FILE_BYTES: u64 = 64 << 20;
/// With any of these, the same text can build to something else tomorrow.
const UNREPEATABLE: [&str; 6] = ["__DATE__", "__TIME__", "__TIMESTAMP__", "__has_include", "#embed", "??="];

/// `None` when what the build reads cannot be known from its text.
pub fn of(devices: &[Arc<Device>], source: &[u8], options: &[u8]) -> Option<Key> {
    let mut scan = Scan { digest: Sha256::new(), folders: include_folders(options)?, seen: HashSet::new() };
    scan.add(FORMAT.as_bytes());
    devices.iter().for_each(|device| scan.add(device.identity.as_bytes()));
    scan.text(options, None)?;
    scan.text(source, None)?;
    Some(scan.digest.finalize().into())
}

fn include_folders(options: &[u8]) -> Option<Vec<PathBuf>> {
    // Most drivers also search the working directory.
    let mut folders = vec![PathBuf::from(".")];
    let mut words = source::words(options).into_iter();
    while let Some(word) = words.next() {
        match word.as_slice() {
            b"-I" => folders.push(path(&words.next()?)),
            [b'-', b'I', folder @ ..] => folders.push(path(folder)),
            // Such as -include, -isystem and a file of more options.
            [b'-', b'i', ..] | [b'-', b'-', ..] | [b'@', ..] => return None,
            _ => {}
        }
    }
    Some(folders)
}

struct Scan {
    digest: Sha256,
    folders: Vec<PathBuf>,
    seen: HashSet<PathBuf>,
}

impl Scan {
    fn add(&mut self, bytes: &[u8]) {
        self.digest.update((bytes.len() as u64).to_le_bytes());
        self.digest.update(bytes);
    }

    /// Adds every file that an include could mean, so that the search order does not matter.
    fn text(&mut self, text: &[u8], own_folder: Option<&Path>) -> Option<()> {
        self.add(text);
        for name in includes(text)? {
            let folders = own_folder.into_iter().chain(self.folders.iter().map(PathBuf::as_path));
            let candidates: Vec<_> = folders.map(|folder| folder.join(path(&name))).collect();
            for candidate in candidates {
                let real = candidate.canonicalize().ok().filter(|real| real.is_file());
                self.add(&[u8::from(real.is_some())]);
                if let Some(real) = real.filter(|real| self.seen.insert(real.clone())) {
                    if self.seen.len() > MAX_FILES || real.metadata().ok()?.len() > MAX_FILE_BYTES {
                        return None;
                    }
                    self.text(&std::fs::read(real).ok()?, candidate.parent())?;
                }
            }
        }
        Some(())
    }
}

/// The names in everything that looks like an include, even in comments and skipped branches.
fn includes(text: &[u8]) -> Option<Vec<Vec<u8>>> {
    let text = spliced(text);
    if UNREPEATABLE.iter().any(|word| find(&text, word.as_bytes()).is_some()) {
        return None;
    }
    let mut names = Vec::new();
    for (at, _) in text
        .iter()
        .enumerate()
        .filter(|&(at, &byte)| byte == b'#' || byte == b':' && text[..at].ends_with(b"%"))
    {
        let directive = skip_blanks(&text[at + 1..]);
        let keywords: [&[u8]; 3] = [b"include_next", b"include", b"import"];
        let Some(rest) = keywords.iter().find_map(|keyword| directive.strip_prefix(*keyword)) else {
            continue;
        };
        let (close, rest) = match skip_blanks(rest) {
            [b'"', rest @ ..] => (b'"', rest),
            [b'<', rest @ ..] => (b'>', rest),
            // The name comes from a macro.
            _ => return None,
        };
        names.push(rest[..rest.iter().position(|&byte| byte == close)?].to_vec());
    }
    Some(names)
}

/// Joins the lines that end in a backslash.
fn spliced(mut text: &[u8]) -> Vec<u8> {
    let mut joined = Vec::with_capacity(text.len());
    loop {
        text = match text {
            [b'\\', b'\r', b'\n', rest @ ..] | [b'\\', b'\n', rest @ ..] => rest,
            [byte, rest @ ..] => {
                joined.push(*byte);
                rest
            }
            [] => return joined,
        };
    }
}

fn skip_blanks(mut text: &[u8]) -> &[u8] {
    loop {
        text = match text {
            [b' ' | b'\t', rest @ ..] => rest,
            [b'/', b'*', rest @ ..] => find(rest, b"*/").map_or(&[], |end| &rest[end + 2..]),
            _ => return text,
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn includes_are_found_however_they_are_spelled() {
        let text =
            b"#include \"a.h\"\n  #  include<b/c.h>\r\n#/**/inc\\\nlude /* x */ \"d.h\"\n#define included 1";
        assert_eq!(includes(text).unwrap(), [&b"a.h"[..], b"b/c.h", b"d.h"]);
        assert_eq!(includes(b"#include NAME"), None);
        assert_eq!(includes(b"char t[] = __TIME__;"), None);
    }

    #[test]
    fn the_key_follows_nested_cyclic_and_newly_shadowing_includes() {
        let (first, second) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let options = format!("-I {} -I\"{}\"", first.path().display(), second.path().display());
        let key = || of(&[], b"#include \"outer.h\"", options.as_bytes()).unwrap();
        let write =
            |folder: &tempfile::TempDir, name, text| std::fs::write(folder.path().join(name), text).unwrap();
        write(&second, "outer.h", "#include \"inner.h\"");
        write(&second, "inner.h", "#include \"outer.h\"\n1");
        let before = key();
        assert_eq!(key(), before);
        write(&second, "inner.h", "#include \"outer.h\"\n2");
        let edited = key();
        write(&first, "outer.h", "");
        assert_eq!(HashSet::from([before, edited, key()]).len(), 3);
    }
}
