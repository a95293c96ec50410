//! The header of NumPy's `.npy` format. The caller moves the data itself.

use super::prelude::*;
use npyz::{DType, NpyHeader, Order, WriteOptions, WriterBuilder};

/// NumPy's own limit, with room for what precedes the header's text.
const MAX_HEADER_BYTES: usize = 10_012;
/// The parser's time grows exponentially with nesting, and a plain array's header has two pairs.
const MAX_BRACKETS: usize = 4;

fn refusal(why: impl ToString) -> Error {
    Error::new("invalid_file", why.to_string())
}

/// Gives `{TypeString, Shape, IsFortranOrder}` for all of a file's bytes before its data.
pub fn read_npy_header<'a>(call: &Call<'a>, [address, header]: [Term<'a>; 2]) -> Reply<'a> {
    let header = iodata::bytes("the header", header, MAX_HEADER_BYTES)?;
    call.job(address, move || {
        let structured = || refusal("it holds a structured array; save each field by itself");
        if header.iter().filter(|byte| b"([{".contains(byte)).count() > MAX_BRACKETS {
            return Err(structured());
        }
        let header = NpyHeader::from_reader(&header[..]).map_err(|error| {
            refusal(format!("its header is damaged: {}", error.to_string().lines().next().unwrap_or("")))
        })?;
        let DType::Plain(element) = header.dtype() else { return Err(structured()) };
        Ok((atoms::ok(), (element.to_string(), header.shape().to_vec(), header.order() == Order::Fortran)))
    })
}

pub fn write_npy_header<'a>(call: &Call<'a>, [element, shape]: [Term<'a>; 2]) -> Reply<'a> {
    let element =
        String::from_utf8_lossy(&iodata::bytes("the type", element, 8)?).parse().map_err(refusal)?;
    let shape: Vec<_> = decode::list("the shape", shape, |size| Ok(decode::size("a size", size)? as u64))?;
    let options = WriteOptions::new_header_only().dtype(DType::Plain(element)).shape(&shape);
    call.ok(options.writer(Vec::new()).write_header_only().map_err(refusal)?)
}
