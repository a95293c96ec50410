//! What goes to a compiler: source as editors save it, SPIR-V, and headers' names.

use crate::sys::CL_INVALID_VALUE;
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

/// Source that has the compiler read `file` itself, unless an include cannot spell that name.
pub fn including(file: &[u8]) -> Option<Vec<u8>> {
    let is_plain = file.iter().all(|&byte| !b"\"\\".contains(&byte) && !byte.is_ascii_control());
    is_plain.then(|| [b"#include \"", file, b"\"\n"].concat())
}

/// Whether a compiler that reads the bytes `saved` from a file sees `text`.
pub fn is_saved_as(text: &[u8], saved: &[u8]) -> bool {
    saved.strip_prefix("\u{feff}".as_bytes()).unwrap_or(saved) == text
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
