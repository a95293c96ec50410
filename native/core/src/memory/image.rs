//! Images and their formats.

use super::context::Context;
use super::pool::Block;
use super::scalar::{Element, Number, Rules};
use super::{Flags, Kind, Memory};
use crate::device::quirks::Quirk;
use crate::device::{Device, Feature};
use crate::driver::host::Source;
use crate::driver::layout::{Layout, Span};
use crate::driver::{self, ImageFormat, ImageShape};
use crate::profile::origin;
use crate::runtime::{blocking, names};
use crate::sys::*;
use crate::{Error, Result};
use std::sync::Arc;

pub struct Image {
    pub format: ImageFormat,
    pub shape: ImageShape,
    pub(crate) pixel_size: usize,
}

pub enum Backing {
    Zeros,
    Data(Source, Rules),
    Buffer(Arc<Memory>),
}

impl ImageFormat {
    /// A fill colour, as the four numbers of the type that kernels see for this format.
    pub fn colour(self, channels: &[Number]) -> Result<Vec<u8>> {
        let element = match self.channel {
            CL_SIGNED_INT8 | CL_SIGNED_INT16 | CL_SIGNED_INT32 => Element::Int,
            CL_UNSIGNED_INT8 | CL_UNSIGNED_INT16 | CL_UNSIGNED_INT32 => Element::Uint,
            _ => Element::Float,
        };
        let bytes = element.times(4).encode(channels, Rules::Strict);
        bytes.map(|bytes| bytes.to_vec()).map_err(|error| error.about("color"))
    }
}

impl Image {
    /// How `region` lies in host memory with these pitches, in the form that drivers take.
    pub(crate) fn host_span(&self, region: [usize; 3], row_pitch: usize, slice_pitch: usize) -> Result<Span> {
        let (row_pitch, slice_pitch) = match self.shape.kind {
            // Each layer is one row, and drivers disagree on which pitch separates them.
            CL_MEM_OBJECT_IMAGE1D_ARRAY => (row_pitch.max(slice_pitch), 0),
            CL_MEM_OBJECT_IMAGE2D_ARRAY | CL_MEM_OBJECT_IMAGE3D => (row_pitch, slice_pitch),
            _ => (row_pitch, 0),
        };
        let bytes = [region[0].saturating_mul(self.pixel_size), region[1], region[2]];
        let mut span = Layout { origin: [0; 3], row_pitch, slice_pitch }.span(bytes)?;
        let layout = &mut span.layout;
        if layout.row_pitch % self.pixel_size != 0 || layout.slice_pitch % layout.row_pitch != 0 {
            let message = format!(
                "row_pitch must be a multiple of the pixel's {} bytes, and slice_pitch a multiple of row_pitch",
                self.pixel_size
            );
            return Err(Error::invalid(CL_INVALID_VALUE, message));
        }
        match self.shape.kind {
            CL_MEM_OBJECT_IMAGE1D_ARRAY => layout.slice_pitch = layout.row_pitch,
            CL_MEM_OBJECT_IMAGE2D_ARRAY | CL_MEM_OBJECT_IMAGE3D if region[2] == 1 => {
                layout.slice_pitch = layout.row_pitch * region[1]
            }
            CL_MEM_OBJECT_IMAGE2D_ARRAY | CL_MEM_OBJECT_IMAGE3D => {}
            _ => layout.slice_pitch = 0,
        }
        Ok(span)
    }

    pub(crate) fn check_region(&self, origin: [usize; 3], region: [usize; 3]) -> Result<()> {
        let extent = self.shape.extent();
        let fits = |axis: usize| {
            region[axis] > 0 && origin[axis].checked_add(region[axis]).is_some_and(|end| end <= extent[axis])
        };
        if (0..3).all(fits) {
            return Ok(());
        }
        let message = format!(
            "origin {origin:?} and region {region:?} do not lie inside the image, which is {extent:?}"
        );
        Err(Error::invalid(CL_INVALID_VALUE, message))
    }
}

pub fn create(
    context: &Arc<Context>,
    flags: Flags,
    format: ImageFormat,
    shape: ImageShape,
    backing: Backing,
) -> Result<Arc<Memory>> {
    super::check_flags(context, flags.given)?;
    let _slow = blocking::slow(context.driver())?;
    check_format(context, flags.given, format, shape.kind)?;
    let extent = shape.extent();
    if extent.contains(&0) {
        return Err(Error::invalid(
            CL_INVALID_IMAGE_SIZE,
            format!("an image's size must not be zero, got {extent:?}"),
        ));
    }
    let image = Image { format, shape, pixel_size: format.pixel_size() };
    let size = extent.iter().fold(image.pixel_size, |size, &length| size.saturating_mul(length));
    context.check_size(size, CL_INVALID_IMAGE_SIZE)?;
    let span = match backing {
        Backing::Zeros => image.host_span(extent, 0, 0)?,
        _ => image.host_span(extent, shape.row_pitch, shape.slice_pitch)?,
    };

    let is_before_1_2 = context.devices.iter().any(|device| device.is_before_1_2());
    let (mut data, mut parent) = (None, None);
    match backing {
        Backing::Data(source, rules) => data = Some(super::covering(source, &span, context, rules)?),
        Backing::Buffer(buffer) => {
            parent = Some(checked_backing(context, buffer, shape.kind, span.padded_end)?)
        }
        // OpenCL 1.1 cannot fill an image at its first use.
        Backing::Zeros if is_before_1_2 => data = Some(Source::from(Vec::new()).padded_to(size)?),
        Backing::Zeros => {}
    }
    if shape.kind == CL_MEM_OBJECT_IMAGE1D_BUFFER && parent.is_none() {
        return Err(Error::invalid(CL_INVALID_IMAGE_DESCRIPTOR, "an image1d_buffer needs a buffer"));
    }
    let has = |kinds: &[u32], size| if kinds.contains(&shape.kind) { size } else { 0 };
    let pitch = |bytes| if span.has_gaps { bytes } else { 0 };
    let described = ImageShape {
        height: has(
            &[CL_MEM_OBJECT_IMAGE2D, CL_MEM_OBJECT_IMAGE2D_ARRAY, CL_MEM_OBJECT_IMAGE3D],
            shape.height,
        ),
        depth: has(&[CL_MEM_OBJECT_IMAGE3D], shape.depth),
        layers: has(&[CL_MEM_OBJECT_IMAGE1D_ARRAY, CL_MEM_OBJECT_IMAGE2D_ARRAY], shape.layers),
        row_pitch: pitch(span.layout.row_pitch),
        slice_pitch: pitch(span.layout.slice_pitch),
        ..shape
    };

    let reservation = parent.is_none().then(|| context.pool.reserve(size)).transpose()?;
    let (bytes, buffer) = (data.as_ref().map(Source::bytes), parent.as_deref().map(Memory::raw));
    let create = || {
        driver::objects::image(&context.raw, flags.given, (format, &described), bytes, buffer, is_before_1_2)
    };
    let raw = if bytes.is_some() { origin::upload(&context.devices[0], size, create) } else { create() }?;
    // Every transfer is sized by our count, so a driver that counts otherwise would overrun it.
    if driver::queries::Query::Image(&raw).number(CL_IMAGE_ELEMENT_SIZE)? != image.pixel_size as u64 {
        return Err(unsupported_format(context, format));
    }
    let mut memory =
        Memory::new(context, Block::new(raw, None, reservation), Kind::Image(image), size, data.is_some());
    memory.offset = parent.as_ref().map_or(0, |buffer| buffer.offset);
    memory.parent = parent;
    Ok(memory.share(flags))
}

fn checked_backing(context: &Context, buffer: Arc<Memory>, kind: u32, needed: usize) -> Result<Arc<Memory>> {
    buffer.expect_buffer()?;
    context.check_owns("the buffer", &buffer.context)?;
    match kind {
        CL_MEM_OBJECT_IMAGE1D_BUFFER => {}
        CL_MEM_OBJECT_IMAGE2D => context.require_on_any(Feature::ImagesFromBuffers)?,
        _ => {
            return Err(Error::invalid(
                CL_INVALID_IMAGE_DESCRIPTOR,
                format!("{} cannot be made from a buffer", describe(kind)),
            ));
        }
    }
    let is_misplaced =
        |device: &&Arc<Device>| buffer.offset > 0 && device.quirks.has(Quirk::SubBufferImageMisplaced);
    if let Some(device) = context.devices.iter().find(is_misplaced) {
        return Err(device.lacks("an image over a sub-buffer that starts past its buffer's first byte"));
    }
    driver::layout::check_range("the buffer", 0, needed, buffer.size)?;
    Ok(buffer)
}

fn check_format(context: &Context, flags: u64, format: ImageFormat, kind: u32) -> Result<()> {
    let flags = flags & (CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY);
    let supported = formats(context, if flags == 0 { CL_MEM_READ_WRITE } else { flags }, kind)?;
    if supported.contains(&format) { Ok(()) } else { Err(unsupported_format(context, format)) }
}

fn unsupported_format(context: &Context, format: ImageFormat) -> Error {
    let order = names::CHANNEL_ORDERS.name(format.order.into()).unwrap_or("?");
    let channel = names::CHANNEL_TYPES.name(format.channel.into()).unwrap_or("?");
    let message = format!(
        "the device \"{}\" does not support the image format {order}, {channel}; every device has rgba, and formats lists the rest",
        context.devices[0].name
    );
    Error::new("unsupported", message).with_code(CL_IMAGE_FORMAT_NOT_SUPPORTED)
}

pub fn formats(context: &Context, flags: u64, kind: u32) -> Result<Vec<ImageFormat>> {
    context.require_on_any(Feature::Images)?;
    if matches!(kind, CL_MEM_OBJECT_BUFFER | CL_MEM_OBJECT_PIPE) {
        return Err(Error::invalid(CL_INVALID_VALUE, "type must be a type of image"));
    }
    if !matches!(kind, CL_MEM_OBJECT_IMAGE2D | CL_MEM_OBJECT_IMAGE3D)
        && let Some(old) = context.devices.iter().find(|device| device.is_before_1_2())
    {
        return Err(old.lacks(&format!("{}, from OpenCL 1.2", describe(kind))));
    }
    context.check_callable()?;
    driver::queries::image_formats(&context.raw, flags, kind)
}

pub(crate) fn describe(kind: u32) -> &'static str {
    match kind {
        CL_MEM_OBJECT_IMAGE1D => "a 1D image",
        CL_MEM_OBJECT_IMAGE1D_BUFFER => "a 1D buffer image",
        CL_MEM_OBJECT_IMAGE1D_ARRAY => "a 1D image array",
        CL_MEM_OBJECT_IMAGE2D => "a 2D image",
        CL_MEM_OBJECT_IMAGE2D_ARRAY => "a 2D image array",
        CL_MEM_OBJECT_IMAGE3D => "a 3D image",
        _ => "an image",
    }
}
