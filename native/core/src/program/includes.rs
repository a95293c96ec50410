//! Which files a build may read. The driver's compiler resolves includes, so this only needs to miss none.

use super::options;
use super::source::{find, path};
use sha2::{Digest as _, Sha256};
use std::collections::HashSet;
use std::path::{Path, PathBuf};

pub type Digest = [u8; 32];

const BLANKS: &[u8] = b" \t\x0b\x0c";
const MAX_FILES: usize = 4096;
const MAX_FILE_BYTES: u64 = 64 << 20;
/// With any of these, the same text can build to something else tomorrow.
const UNREPEATABLE: [&str; 6] = ["__DATE__", "__TIME__", "__TIMESTAMP__", "__has_include", "#embed", "??="];

/// Of the texts, the options and every file that they may include, also from `folder`. `None` when what the build
/// reads cannot be known from its text.
pub fn digest(texts: &[&[u8]], options: &[u8], folder: Option<&[u8]>) -> Option<Digest> {
    let (mut folders, is_all) = searched(options);
    folders.extend(folder.map(path));
    let mut scan = is_all.then(|| Scan { digest: Sha256::new(), folders, seen: HashSet::new() })?;
    [options].iter().chain(texts).try_for_each(|text| scan.text(text, None))?;
    Some(scan.digest.finalize().into())
}

/// Whether the texts and the options alone decide what is built.
pub fn are_none(texts: &[&[u8]], options: &[u8]) -> bool {
    searched(options).1
        && [options].iter().chain(texts).all(|text| names(text).is_some_and(|it| it.is_empty()))
}

/// A name in `#include "name"` that `folder` has, but that a compiler would find elsewhere first.
pub fn shadowed(text: &[u8], options: &[u8], folder: &[u8]) -> Option<PathBuf> {
    let (earlier, _) = searched(options);
    directives(&spliced(text)).into_iter().flatten().find_map(|(close, name)| {
        let own = real_file(&path(folder).join(path(&name))).filter(|_| close == b'"')?;
        earlier.iter().filter_map(|other| real_file(&other.join(path(&name)))).find(|other| *other != own)
    })
}

fn real_file(path: &Path) -> Option<PathBuf> {
    path.canonicalize().ok().filter(|real| real.is_file())
}

/// The folders that are searched, and whether the options lead to no other file.
fn searched(options: &[u8]) -> (Vec<PathBuf>, bool) {
    // Most drivers also search the working directory.
    let (mut folders, mut is_all) = (vec![PathBuf::from(".")], true);
    let mut words = options::words(options).into_iter();
    while let Some(word) = words.next() {
        match word.as_slice() {
            b"-I" => folders.extend(words.next().map(|folder| path(&folder))),
            [b'-', b'I', folder @ ..] => folders.push(path(folder)),
            // Such as -include, -isystem and a file of more options.
            [b'-', b'i', ..] | [b'-', b'-', ..] | [b'@', ..] => is_all = false,
            _ => {}
        }
    }
    (folders, is_all)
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
        for name in names(text)? {
            let folders = own_folder.into_iter().chain(self.folders.iter().map(PathBuf::as_path));
            let candidates: Vec<_> = folders.map(|folder| folder.join(path(&name))).collect();
            for candidate in candidates {
                let real = real_file(&candidate);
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

/// The names that `text` may include, if those are all that it depends on.
fn names(text: &[u8]) -> Option<Vec<Vec<u8>>> {
    let text = spliced(text);
    if UNREPEATABLE.iter().any(|word| find(&text, word.as_bytes()).is_some()) {
        return None;
    }
    directives(&text).into_iter().map(|directive| Some(directive?.1)).collect()
}

/// Everything that looks like an include, even in comments and skipped branches: its closing character and its
/// name, or `None` if that comes from a macro.
fn directives(text: &[u8]) -> Vec<Option<(u8, Vec<u8>)>> {
    let is_hash = |&at: &usize| text[at] == b'#' || text[at] == b':' && text[..at].ends_with(b"%");
    let keywords: [&[u8]; 3] = [b"include_next", b"include", b"import"];
    let operand = |at: usize| {
        let directive = skip_blanks(&text[at + 1..]);
        keywords.iter().find_map(|keyword| directive.strip_prefix(*keyword))
    };
    let name = |operand| {
        let (close, rest) = match skip_blanks(operand) {
            [b'"', rest @ ..] => (b'"', rest),
            [b'<', rest @ ..] => (b'>', rest),
            _ => return None,
        };
        Some((close, rest[..rest.iter().position(|&byte| byte == close)?].to_vec()))
    };
    (0..text.len()).filter(is_hash).filter_map(operand).map(name).collect()
}

/// Joins the lines that end in a backslash. Compilers allow blanks after that, and any kind of line end.
fn spliced(mut text: &[u8]) -> Vec<u8> {
    let mut joined = Vec::with_capacity(text.len());
    while let [byte, rest @ ..] = text {
        let blanks =
            if *byte == b'\\' { rest.iter().take_while(|byte| BLANKS.contains(byte)).count() } else { 0 };
        text = match (byte, &rest[blanks..]) {
            (b'\\', [b'\r', b'\n', next @ ..] | [b'\n', b'\r', next @ ..] | [b'\n' | b'\r', next @ ..]) => {
                next
            }
            _ => {
                joined.push(*byte);
                rest
            }
        };
    }
    joined
}

fn skip_blanks(mut text: &[u8]) -> &[u8] {
    loop {
        text = match text {
            [byte, rest @ ..] if BLANKS.contains(byte) => rest,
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
        assert_eq!(names(text).unwrap(), [&b"a.h"[..], b"b/c.h", b"d.h"]);
        assert_eq!(names(b"\r#\x0cinc\\ \rlude <e.h>\r").unwrap(), [b"e.h"]);
        assert_eq!(names(b"#include NAME"), None);
        assert_eq!(names(b"char t[] = __TIME__;"), None);
    }

    #[test]
    fn the_digest_follows_nested_cyclic_and_newly_shadowing_includes() {
        let (first, second) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let options = format!("-I {} -I\"{}\"", first.path().display(), second.path().display());
        let key = || digest(&[b"#include \"outer.h\""], options.as_bytes(), None).unwrap();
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
