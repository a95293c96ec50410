//! Creating memory and samplers.

use super::commands::rules;
use super::prelude::*;
use crate::vm;
use opencl_core::driver::{ImageFormat, ImageShape};
use opencl_core::memory::Flags;
use opencl_core::memory::image::{self, Backing};
use opencl_core::memory::sampler::Sampler;
use opencl_core::sys::CL_MEM_ALLOC_HOST_PTR;

fn flags(term: Term) -> Result<u64> {
    decode::bits("flags", term, names::MEMORY_FLAGS)
}

/// Flags, or `{classic, Flags}` for memory without data. The C binding adds `alloc_host_ptr` to that, and its
/// programs may see the flag, but on a card it would keep the memory off the device.
fn memory_flags(term: Term) -> Result<Flags> {
    match vm::tuple(term, 2).as_deref() {
        Some(&[tag, given]) if atoms::classic() == tag => {
            Ok(Flags { given: flags(given)?, shown: CL_MEM_ALLOC_HOST_PTR })
        }
        _ => flags(term).map(Flags::from),
    }
}

pub fn pooled_buffer<'a>(call: &Call<'a>, [context, bits, size]: [Term<'a>; 3]) -> Reply<'a> {
    let context = open::<Context>("context", context)?;
    match Memory::pooled_buffer(&context, memory_flags(bits)?, decode::size("size", size)?) {
        Some(buffer) => call.ok(context.child(buffer).share()),
        None => call.give(atoms::miss()),
    }
}

pub fn create_buffer<'a>(call: &Call<'a>, [context, bits, size]: [Term<'a>; 3]) -> Reply<'a> {
    let context = open::<Context>("context", context)?;
    call.ok(context
        .child(Memory::buffer(&context, memory_flags(bits)?, decode::size("size", size)?)?)
        .share())
}

/// `size` may be `all`.
pub fn create_buffer_from<'a>(
    call: &Call<'a>,
    [context, bits, size, data, mode]: [Term<'a>; 5],
) -> Reply<'a> {
    let context = open::<Context>("context", context)?;
    let data = iodata::source("data", data, context.max_allocation())?;
    let size = if atoms::all() == size { data.bytes().len() } else { decode::size("size", size)? };
    call.ok(context
        .child(Memory::buffer_from(&context, memory_flags(bits)?, size, data, rules(mode))?)
        .share())
}

pub fn create_svm<'a>(call: &Call<'a>, [context, bits, size]: [Term<'a>; 3]) -> Reply<'a> {
    let context = open::<Context>("context", context)?;
    call.ok(context.child(Memory::shared(&context, flags(bits)?, decode::size("size", size)?)?).share())
}

pub fn create_sub_buffer<'a>(call: &Call<'a>, [buffer, bits, offset, size]: [Term<'a>; 4]) -> Reply<'a> {
    let buffer = open::<Memory>("buffer", buffer)?;
    let part =
        buffer.sub_buffer(flags(bits)?, decode::size("offset", offset)?, decode::size("size", size)?)?;
    // Its parent is the whole buffer, as in OpenCL, which also keeps chains of handles short.
    let whole = buffer.handle().relative(opencl_core::info::Form::Parent).unwrap_or_else(|| buffer.handle());
    call.ok(Handle::new(part, Some(whole)).share())
}

/// `backing` is `none`, `{data, Iodata}` or `{buffer, Buffer}`.
pub fn create_image<'a>(
    call: &Call<'a>,
    [context, bits, format, shape, backing, mode]: [Term<'a>; 6],
) -> Reply<'a> {
    let context = open::<Context>("context", context)?;
    let [order, channel] = decode::fields("format", format).map_err(|_| {
        decode::wrong("format", "`{Order, ChannelType}`, such as `{rgba, unorm_int8}`", format)
    })?;
    let format = ImageFormat {
        order: decode::choice("the channel order", order, names::CHANNEL_ORDERS)? as u32,
        channel: decode::choice("the channel type", channel, names::CHANNEL_TYPES)? as u32,
    };
    let [kind, width, height, depth, layers, row_pitch, slice_pitch] = decode::fields("the shape", shape)?;
    let shape = ImageShape {
        kind: decode::choice("type", kind, names::MEMORY_TYPES)? as u32,
        width: decode::size("width", width)?,
        height: decode::size("height", height)?,
        depth: decode::size("depth", depth)?,
        layers: decode::size("layers", layers)?,
        row_pitch: decode::size("`row_pitch`", row_pitch)?,
        slice_pitch: decode::size("`slice_pitch`", slice_pitch)?,
    };
    let (backing, parent) = match decode::fields("the backing", backing) {
        Ok([tag, buffer]) if atoms::buffer() == tag => {
            let buffer = open::<Memory>("buffer", buffer)?;
            (Backing::Buffer(buffer.object.clone()), buffer.handle())
        }
        Ok([_, data]) => (
            Backing::Data(iodata::source("data", data, context.max_allocation())?, rules(mode)),
            context.handle(),
        ),
        Err(_) => (Backing::Zeros, context.handle()),
    };
    call.ok(Handle::new(image::create(&context, memory_flags(bits)?, format, shape, backing)?, Some(parent))
        .share())
}

pub fn image_formats<'a>(call: &Call<'a>, [context, bits, kind]: [Term<'a>; 3]) -> Reply<'a> {
    let context = object::<Context>("context", context)?;
    let (bits, kind) = (flags(bits)?, decode::choice("type", kind, names::MEMORY_TYPES)? as u32);
    let formats = call.driver(Some(&context.devices[0]), || image::formats(&context, bits, kind))?;
    call.ok(formats.into_iter().map(|format| encode::value(call.env, &format.into())).collect::<Vec<_>>())
}

pub fn create_pipe<'a>(call: &Call<'a>, [context, bits, packet_size, packets]: [Term<'a>; 4]) -> Reply<'a> {
    let context = open::<Context>("context", context)?;
    let (packet_size, packets) =
        (decode::small("packet_size", packet_size)?, decode::small("max_packets", packets)?);
    call.ok(context.child(Memory::pipe(&context, flags(bits)?, packet_size, packets)?).share())
}

pub fn create_sampler<'a>(
    call: &Call<'a>,
    [context, normalized, addressing, filter]: [Term<'a>; 4],
) -> Reply<'a> {
    let context = open::<Context>("context", context)?;
    let addressing = decode::choice("`addressing`", addressing, names::ADDRESSING_MODES)? as u32;
    let filter = decode::choice("`filter`", filter, names::FILTER_MODES)? as u32;
    let sampler = Sampler::new(&context, decode::flag("`normalized`", normalized)?, addressing, filter)?;
    call.ok(context.child(sampler).share())
}
