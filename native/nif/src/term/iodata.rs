//! Flattens iodata within bounds. The VM's own flattening can be made to run, or grow, without end.

use super::decode;
use crate::vm::binary;
use opencl_core::driver::host::Source;
use opencl_core::runtime::{blocking, host_buffer};
use opencl_core::{Error, Message, Result};
use rustler::{Binary, Term};

const QUICK_CELLS: usize = 1024;
/// A list that shares its parts can have far more cells than the memory it takes.
const MAX_CELLS: usize = 1 << 27;
const MAX_TEXT_BYTES: usize = 256 << 20;

pub fn source(name: &str, term: Term, most: usize) -> Result<Source> {
    match term.decode() {
        Ok(whole) => Ok(binary::source(whole)),
        Err(_) => flatten(name, term, most, false).map(Source::from),
    }
}

pub fn bytes(name: &str, term: Term, most: usize) -> Result<Vec<u8>> {
    flatten(name, term, most, false)
}

/// Iodata in which integers beyond a byte are characters.
pub fn text(name: &str, term: Term) -> Result<Vec<u8>> {
    flatten(name, term, MAX_TEXT_BYTES, true)
}

fn flatten(name: &str, term: Term, most: usize, is_text: bool) -> Result<Vec<u8>> {
    let mut size = 0usize;
    walk(name, term, is_text, |piece| {
        size = size.saturating_add(piece.len());
        if size > most {
            return Err(Error::argument(
                Message::marked(name).then(format!(" has more than the {most} bytes that can be used")),
            ));
        }
        blocking::check_may_copy(size)
    })?;
    let mut flat = host_buffer::with_capacity(size)?;
    walk(name, term, is_text, |piece| {
        flat.extend_from_slice(piece);
        Ok(())
    })?;
    Ok(flat)
}

fn walk(name: &str, whole: Term, is_text: bool, mut visit: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
    let wrong = |part: Term| {
        let error =
            decode::wrong(name, if is_text { "a string or iodata" } else { "a binary or iodata" }, part);
        if is_text || !part.is_number() {
            return error;
        }
        error.advising("pack numbers into a binary, or make an array of them with `opencl_array:from_list/2`")
    };
    let (mut next, mut later, mut cells) = (Some(whole), Vec::new(), 0);
    while let Some(term) = next.take().or_else(|| later.pop()) {
        if let Ok((head, tail)) = term.list_get_cell() {
            cells += 1;
            if cells == QUICK_CELLS {
                blocking::check_may_block()?;
            } else if cells > MAX_CELLS {
                return Err(Error::argument(
                    Message::marked(name)
                        .then(format!(" is a list of more than {MAX_CELLS} parts; pass a binary")),
                ));
            }
            next = Some(tail);
            match head.decode::<u32>().map(|code| (u8::try_from(code), char::from_u32(code))) {
                Ok((Ok(byte), _)) => visit(&[byte])?,
                Ok((_, Some(character))) if is_text => visit(character.encode_utf8(&mut [0; 4]).as_bytes())?,
                _ => later.extend(next.replace(head)),
            }
        } else if !term.is_empty_list() {
            visit(&Binary::from_term(term).map_err(|_| wrong(term))?)?;
        }
    }
    Ok(())
}
