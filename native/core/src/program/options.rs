//! Build options: checking them, and spelling them as each driver needs.

use super::source::path;
use crate::device::Device;
use crate::device::quirks::Quirk;
use crate::sys::CL_INVALID_BUILD_OPTIONS;
use crate::{Error, Result};
use std::path::PathBuf;
use std::sync::Arc;
use tempfile::TempDir;

/// Split at spaces outside double quotes, which stay.
fn spelled_words(options: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut is_quoted = false;
    let is_gap = move |byte: &u8| {
        is_quoted ^= *byte == b'"';
        byte.is_ascii_whitespace() && !is_quoted
    };
    options.split(is_gap).filter(|word| word.iter().any(|&byte| byte != b'"'))
}

fn unquoted(word: &[u8]) -> Vec<u8> {
    word.iter().copied().filter(|&byte| byte != b'"').collect()
}

pub fn words(options: &[u8]) -> Vec<Vec<u8>> {
    spelled_words(options).map(unquoted).collect()
}

/// Refuses the options on which drivers have been seen to crash instead of failing.
pub fn check(options: &[u8]) -> Result<()> {
    let invalid = |message: &str| Err(Error::invalid(CL_INVALID_BUILD_OPTIONS, format!("options {message}")));
    if options.iter().filter(|&&byte| byte == b'"').count() % 2 == 1 {
        return invalid("have a quote that is not closed");
    }
    match words(options).last().map(Vec::as_slice) {
        Some(b"-D" | b"-I" | b"-U") => invalid("end in a flag that needs a value"),
        _ => Ok(()),
    }
}

/// The options as quoted words that each hold a flag with its value. A word that is neither is an error.
fn as_whole_flags(options: &[u8]) -> Result<Vec<u8>> {
    let (mut words, mut flags) = (words(options).into_iter(), Vec::new());
    while let Some(mut word) = words.next() {
        if matches!(&word[..], b"-D" | b"-I" | b"-U" | b"-include") {
            word.extend(words.next().unwrap_or_default());
        }
        if !matches!(word[..], [b'-', second, ..] if second.is_ascii()) || str::from_utf8(&word).is_err() {
            let word: String = String::from_utf8_lossy(&word).chars().take(60).collect();
            let message = format!("options have {word:?}, which is not a flag in UTF-8");
            return Err(Error::invalid(CL_INVALID_BUILD_OPTIONS, message));
        }
        flags.extend([b"\"", &word[..], b"\" "].concat());
    }
    Ok(flags)
}

/// The options for one call to a compiler. It must outlive that call.
pub(super) struct CommandLine {
    pub text: Vec<u8>,
    /// The folders that the options cannot name, each with a temporary one that holds a link to it.
    links: Vec<(PathBuf, TempDir)>,
    takes_quotes: bool,
}

const LINK: &str = "include";

impl CommandLine {
    /// `folder` is searched for includes after those that `options` name.
    pub fn new(options: &[u8], folder: Option<&[u8]>, devices: &[Arc<Device>]) -> Result<Self> {
        let has = |quirk| devices.iter().any(|device| device.quirks.has(quirk));
        let mut line =
            Self { text: Vec::new(), links: Vec::new(), takes_quotes: !has(Quirk::QuotedFoldersLost) };
        if line.takes_quotes {
            line.text.extend(options);
        } else {
            let mut words = spelled_words(options);
            while let Some(word) = words.next() {
                match &unquoted(word)[..] {
                    b"-I" => line.search(&unquoted(words.next().unwrap_or_default()))?,
                    [b'-', b'I', folder @ ..] => line.search(folder)?,
                    _ => line.text.extend([b" ", word].concat()),
                }
            }
        }
        folder.map_or(Ok(()), |folder| line.search(folder))?;
        if has(Quirk::StrayOptionsCrash) {
            line.text = as_whole_flags(&line.text)?;
        }
        Ok(line)
    }

    fn search(&mut self, folder: &[u8]) -> Result<()> {
        let is_quotable =
            str::from_utf8(folder).is_ok_and(|text| !text.contains(|c: char| c == '"' || c.is_control()));
        let has_space = folder.contains(&b' ');
        let name = if is_quotable && (self.takes_quotes || !has_space) {
            folder.to_vec()
        } else {
            self.link(path(folder)).map_err(|cause| {
                let shown = String::from_utf8_lossy(folder);
                Error::argument(format!("the compiler cannot be told of the folder {shown:?}, nor of a link to it ({cause}); rename it"))
            })?
        };
        let quote: &[u8] = if name.contains(&b' ') { b"\"" } else { b"" };
        self.text.extend([b" -I ", quote, &name, quote].concat());
        Ok(())
    }

    fn link(&mut self, folder: PathBuf) -> std::io::Result<Vec<u8>> {
        #[cfg(unix)]
        use std::os::unix::fs::symlink;
        #[cfg(windows)]
        use std::os::windows::fs::symlink_dir as symlink;
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let holder = builder.prefix("opencl_").tempdir()?;
        let link = holder.path().join(LINK);
        symlink(std::path::absolute(&folder)?, &link)?;
        self.links.push((folder, holder));
        Ok(link.into_os_string().into_encoded_bytes())
    }

    pub fn has_links(&self) -> bool {
        !self.links.is_empty()
    }

    /// A compiler's log, naming the folders instead of our links to them.
    pub fn without_links(&self, log: String) -> String {
        self.links.iter().fold(log, |log, (folder, holder)| {
            log.replace(&*holder.path().join(LINK).to_string_lossy(), &folder.to_string_lossy())
        })
    }
}
