//! What goes to a compiler: source as editors save it, SPIR-V, options, and headers' names.

use crate::sys::{CL_INVALID_BUILD_OPTIONS, CL_INVALID_VALUE};
use crate::{Error, Result};
use encoding_rs::{Encoding, UTF_8};
use std::path::PathBuf;

const SPIRV_MAGIC: u32 = 0x0723_0203;
const SPIRV_HEADER_BYTES: usize = 20;

/// Drops a byte-order mark and an end-of-file mark, and turns UTF-16 into UTF-8.
pub fn clean(source: &[u8]) -> Result<Vec<u8>> {
    // Other text stays bytes: compilers take any encoding in comments and strings.
    let mut text = match Encoding::for_bom(source) {
        Some((encoding, mark)) if encoding != UTF_8 => {
            // Half a code unit is a terminator or an end-of-file mark of one byte.
            encoding.decode_without_bom_handling(&source[mark..source.len() & !1]).0.as_bytes().to_vec()
        }
        mark => source[mark.map_or(0, |(_, length)| length)..].to_vec(),
    };
    // C programs often count the terminator, and DOS editors add a Ctrl-Z.
    while matches!(text.last(), Some(0 | 0x1A)) {
        text.pop();
    }
    if let Some(at) = text.iter().position(|&byte| byte == 0) {
        let line = 1 + text[..at].iter().filter(|&&byte| byte == b'\n').count();
        return Err(Error::invalid(
            CL_INVALID_VALUE,
            format!("source has a NUL byte on line {line}; save it as UTF-8"),
        ));
    }
    if text.trim_ascii().is_empty() {
        return Err(Error::invalid(CL_INVALID_VALUE, "source is empty"));
    }
    Ok(text)
}

/// Makes the compiler's messages name `file`, whatever characters that has.
pub fn named(file: &[u8], text: &[u8]) -> Vec<u8> {
    let mut named = b"#line 1 \"".to_vec();
    for &byte in file {
        if byte.is_ascii_alphanumeric() || b"/._- ".contains(&byte) {
            named.push(byte);
        } else {
            named.extend(format!("\\{byte:03o}").bytes());
        }
    }
    [&named[..], b"\"\n", text].concat()
}

/// Points each `#include "name"` at the file of that name in `folder`, if there is one. The compiler
/// is given text and not a file, and some drivers cannot search a folder with a space in its name.
pub fn with_includes_from(folder: &[u8], text: &[u8]) -> Result<Vec<u8>> {
    let mut result = Vec::with_capacity(text.len());
    for line in text.split_inclusive(|&byte| byte == b'\n') {
        let is_beside = |rest: &&[u8]| {
            let name = rest.split(|&byte| byte == b'"').next().unwrap_or_default();
            path(name).is_relative() && path(folder).join(path(name)).is_file()
        };
        let Some(rest) = after_quoted_include(line).filter(is_beside) else {
            result.extend(line);
            continue;
        };
        if folder.iter().any(|byte| b"\"\\".contains(byte) || byte.is_ascii_control())
            || find(folder, b"*/").is_some()
        {
            let shown = String::from_utf8_lossy(folder);
            return Err(Error::argument(format!(
                "compilers cannot include files from {shown:?}; rename the folder"
            )));
        }
        result.extend([b"#include \"", folder, b"/", rest].concat());
    }
    Ok(result)
}

fn after_quoted_include(line: &[u8]) -> Option<&[u8]> {
    let words: [&[u8]; 3] = [b"#", b"include", b"\""];
    words.iter().try_fold(line, |rest, word| rest.trim_ascii_start().strip_prefix(*word))
}

pub fn find(text: &[u8], word: &[u8]) -> Option<usize> {
    text.windows(word.len()).position(|window| window == word)
}

/// A path from bytes as the host gave them.
pub fn path(bytes: &[u8]) -> PathBuf {
    #[cfg(unix)]
    return <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into();
    #[cfg(not(unix))]
    return String::from_utf8_lossy(bytes).into_owned().into();
}

/// The words of build options, split at spaces outside double quotes.
pub fn words(options: &[u8]) -> Vec<Vec<u8>> {
    let (mut words, mut quoted) = (vec![Vec::new()], false);
    for &byte in options {
        match byte {
            b'"' => quoted = !quoted,
            _ if byte.is_ascii_whitespace() && !quoted => words.push(Vec::new()),
            _ => words.last_mut().into_iter().for_each(|word| word.push(byte)),
        }
    }
    words.retain(|word| !word.is_empty());
    words
}

/// Refuses the options on which drivers have been seen to crash instead of failing.
pub fn check_options(options: &[u8]) -> Result<()> {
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
pub fn as_whole_flags(options: &[u8]) -> Result<Vec<u8>> {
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

/// Drivers write each header to a file of its name, so the name must stay inside their folder.
pub fn check_header_name(name: &[u8]) -> Result<()> {
    let is_separator = |byte: &u8| b"/\\".contains(byte);
    if name.len() > 255
        || name.contains(&b':')
        || name.split(is_separator).any(|part| part.is_empty() || part == b"..")
    {
        let shown = String::from_utf8_lossy(&name[..name.len().min(255)]);
        return Err(Error::invalid(
            CL_INVALID_VALUE,
            format!("a header's name must be a short relative path without .., got {shown:?}"),
        ));
    }
    Ok(())
}

/// Whether the instructions' lengths add up, since drivers crash on a module that is cut short.
pub fn is_spirv(il: &[u8]) -> bool {
    let (words, rest) = il.as_chunks::<4>();
    let swapped = words.first() == Some(&SPIRV_MAGIC.swap_bytes().to_ne_bytes());
    let word = |at: usize| {
        words
            .get(at)
            .map(|&bytes| u32::from_ne_bytes(bytes))
            .map(|word| if swapped { word.swap_bytes() } else { word })
    };
    let mut at = SPIRV_HEADER_BYTES / 4;
    let mut last_opcode = 0;
    while let Some(first) = word(at).filter(|first| first >> 16 > 0) {
        (at, last_opcode) = (at + (first >> 16) as usize, first & 0xFFFF);
    }
    const OP_FUNCTION_END: u32 = 56;
    rest.is_empty() && word(0) == Some(SPIRV_MAGIC) && at == words.len() && last_opcode == OP_FUNCTION_END
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_encoding_gives_the_same_text() {
        let text = "// é\r\nkernel void k() {}";
        let utf16 = |mark: [u8; 2], unit: fn(u16) -> [u8; 2]| {
            [mark].into_iter().chain(text.encode_utf16().map(unit)).flatten().collect()
        };
        let forms: [Vec<u8>; 4] = [
            format!("\u{feff}{text}").into(),
            format!("{text}\x1a").into(),
            utf16([0xFF, 0xFE], u16::to_le_bytes),
            utf16([0xFE, 0xFF], u16::to_be_bytes),
        ];
        for form in forms {
            assert_eq!(clean(&form).unwrap(), text.as_bytes());
        }
    }

    #[test]
    fn a_file_name_stays_inside_its_string() {
        assert_eq!(named(b"a\"\n??/b.cl", b"x"), b"#line 1 \"a\\042\\012\\077\\077/b.cl\"\nx");
    }
}
