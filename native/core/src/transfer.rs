//! Reads, writes, copies and fills, checked so that no driver is asked to leave its bounds.

use crate::command::{Action, Command};
use crate::context::Context;
use crate::host::{Sink, Source};
use crate::layout::{self, Layout, Span};
use crate::memory::{Kind, Memory};
use crate::scalar::Rules;
use crate::sys::*;
use crate::{Error, Result, ledger, pace};
use std::sync::Arc;

#[derive(Clone, Copy)]
pub enum At {
    /// In a buffer. The region is `[bytes, 1, 1]`, or a box of pixels when copied with an image.
    Offset(usize),
    /// In a buffer. The region is in bytes, rows and slices.
    Rect(Layout),
    /// In an image. The region is in pixels.
    Pixel([usize; 3]),
}

#[derive(Clone)]
pub struct Place {
    pub memory: Arc<Memory>,
    pub at: At,
}

impl Place {
    pub(crate) fn whole(memory: &Arc<Memory>) -> (Self, [usize; 3]) {
        let at = if matches!(memory.kind, Kind::Image(_)) { At::Pixel([0; 3]) } else { At::Offset(0) };
        let place = Self { memory: memory.clone(), at };
        let region = place.rest();
        (place, region)
    }

    /// The region from here to the end of the memory.
    pub fn rest(&self) -> [usize; 3] {
        match (&self.memory.kind, self.at) {
            (Kind::Image(image), At::Pixel(origin)) => {
                let extent = image.shape.extent();
                [0, 1, 2].map(|axis| extent[axis].saturating_sub(origin[axis]))
            }
            (_, At::Offset(offset)) => [self.memory.size.saturating_sub(offset), 1, 1],
            _ => [0; 3],
        }
    }

    /// Checks that `region` lies inside the memory, and fills in a rectangle's pitches.
    pub(crate) fn checked(mut self, region: [usize; 3]) -> Result<Self> {
        let memory = &self.memory;
        match &mut self.at {
            At::Pixel(origin) => memory.expect_image()?.check_region(*origin, region)?,
            At::Offset(offset) => {
                memory.expect_buffer()?;
                if region[1..] != [1, 1] {
                    return Err(Error::argument("size must be a number of bytes"));
                }
                layout::check_range("the buffer", *offset, region[0], memory.size)?;
            }
            At::Rect(rect) => {
                memory.expect_buffer()?;
                let span = rect_span(*rect, region)?;
                layout::check_range("the buffer", 0, span.end, memory.size)
                    .map_err(|error| error.about("the rectangle"))?;
                *rect = span.layout;
            }
        }
        Ok(self)
    }

    fn host_span(&self, region: [usize; 3], host: Layout) -> Result<Span> {
        match self.at {
            At::Offset(_) => Layout::default().span(region),
            At::Rect(_) => rect_span(host, region),
            At::Pixel(_) => self.memory.expect_image()?.host_span(region, host.row_pitch, host.slice_pitch),
        }
    }

    /// The bytes that mapping `region` exposes, given the pitches that the driver chose.
    pub(crate) fn mapped_size(&self, region: &[usize; 3], [row, slice]: [usize; 2]) -> usize {
        let is_1d_array = matches!(&self.memory.kind, Kind::Image(image) if image.shape.kind == CL_MEM_OBJECT_IMAGE1D_ARRAY);
        let row = if is_1d_array { row.max(slice) } else { row };
        (region[2] - 1) * slice + (region[1] - 1) * row + region[0] * self.memory.pixel_size()
    }

    /// The same checked place in the buffer that owns its bytes, if they are in a line.
    fn in_storage(self) -> Self {
        let (memory, start) = (&self.memory, self.memory.offset);
        let at = match (self.at, &memory.kind) {
            (At::Offset(offset), _) => At::Offset(start + offset),
            (At::Rect(rect), _) => At::Rect(rect.shifted(start)),
            (At::Pixel([x, ..]), Kind::Image(image)) if image.shape.kind == CL_MEM_OBJECT_IMAGE1D_BUFFER => {
                At::Offset(start + x * image.pixel_size)
            }
            _ => return self,
        };
        Self { memory: memory.storage().clone(), at }
    }
}

fn rect_span(layout: Layout, region: [usize; 3]) -> Result<Span> {
    let span = layout.span(region)?;
    if span.layout.slice_pitch % span.layout.row_pitch != 0 {
        return Err(Error::invalid(CL_INVALID_VALUE, "slice_pitch must be a multiple of row_pitch"));
    }
    Ok(span)
}

/// `source` if it holds every byte of the span, padded to all that a driver may read.
pub(crate) fn covering(source: Source, span: &Span, context: &Context, rules: Rules) -> Result<Source> {
    let given = source.size();
    if given < span.end || (given > span.padded_end && rules == Rules::Strict) {
        return Err(Error::argument(format!("data has {given} bytes, but {} are needed", span.end)));
    }
    context.check_size(span.padded_end, CL_INVALID_VALUE)?;
    source.padded_to(span.padded_end)
}

/// OpenCL refuses to move no bytes, which callers with empty data should not have to avoid.
fn is_empty(place: &Place, region: [usize; 3]) -> bool {
    matches!(place.at, At::Offset(_)) && region[0] == 0
}

impl Command {
    /// Padding in the result is zero.
    pub fn read(from: Place, region: [usize; 3], host: Layout) -> Result<Self> {
        let from = from.checked(region)?;
        if is_empty(&from, region) {
            return Ok(Self(Action::Read { from, region, host, sink: Arc::new(Sink::on_heap(0)?) }));
        }
        let span = from.host_span(region, host)?;
        from.memory.context.check_size(span.padded_end, CL_INVALID_VALUE)?;
        pace::needs_time_to_copy(span.padded_end)?;
        ledger::check_pressure()?;
        let mut sink = Sink::on_heap(span.padded_end)?;
        if span.has_gaps {
            sink.zero();
        }
        Ok(Self(Action::Read { from, region, host: span.layout, sink: Arc::new(sink) }))
    }

    /// Under the classic rules, data beyond the region is ignored.
    pub fn write(to: Place, region: [usize; 3], host: Layout, source: Source, rules: Rules) -> Result<Self> {
        let to = to.checked(region)?;
        if is_empty(&to, region) {
            return Ok(Self::marker());
        }
        let span = to.host_span(region, host)?;
        let source = covering(source, &span, &to.memory.context, rules)?;
        Ok(Self(Action::Write { to, region, host: span.layout, source }))
    }

    pub fn copy(from: Place, to: Place, region: [usize; 3]) -> Result<Self> {
        // A buffer that is copied with an image holds the pixels packed.
        let pixel_size = from.memory.pixel_size().max(to.memory.pixel_size());
        let packed = region.iter().fold(pixel_size, |size, &length| size.saturating_mul(length));
        let with_image = [&from, &to].iter().any(|place| matches!(place.at, At::Pixel(_)));
        let check = |what, place: Place| {
            let own = if with_image && matches!(place.at, At::Offset(_)) { [packed, 1, 1] } else { region };
            place.checked(own).map_err(|error| error.about(what))
        };
        let (from, to) = (check("source", from)?, check("destination", to)?);
        if is_empty(&from, region) {
            return Ok(Self::marker());
        }
        if let (Kind::Image(source), Kind::Image(destination)) = (&from.memory.kind, &to.memory.kind)
            && source.format != destination.format
        {
            return Err(Error::invalid(
                CL_IMAGE_FORMAT_MISMATCH,
                "the source and the destination have different formats",
            ));
        }
        // PoCL 3.1 crashes on several kinds of copy with a part of a buffer or an image over one.
        let (from, to) = (from.in_storage(), to.in_storage());
        let is_linear = matches!((from.at, to.at), (At::Offset(_), At::Offset(_)));
        let region = if is_linear { [packed, 1, 1] } else { region };
        if Arc::ptr_eq(&from.memory, &to.memory) && overlap(from.at, to.at, region) {
            return Err(Error::invalid(CL_MEM_COPY_OVERLAP, "the source and the destination overlap"));
        }
        Ok(Self(Action::Copy { from, to, region }))
    }

    /// For an image, `pattern` is a colour of 16 bytes.
    pub fn fill(to: Place, region: [usize; 3], pattern: &[u8]) -> Result<Self> {
        let to = to.checked(region)?;
        let width = pattern.len();
        let problem = match to.at {
            At::Pixel(_) if width != 16 => Some(format!("a color has 16 bytes, got {width}")),
            At::Offset(_) if !width.is_power_of_two() || width > 128 => {
                Some(format!("pattern must have 1, 2, 4, 8, 16, 32, 64 or 128 bytes, got {width}"))
            }
            At::Offset(offset) if offset % width != 0 || !region[0].is_multiple_of(width) => Some(format!(
                "offset {offset} and size {} must be multiples of the pattern's {width} bytes",
                region[0]
            )),
            _ => None,
        };
        match problem {
            Some(message) => Err(Error::invalid(CL_INVALID_VALUE, message)),
            None if is_empty(&to, region) => Ok(Self::marker()),
            None => Ok(Self(Action::Fill { to, region, pattern: pattern.into() })),
        }
    }
}

/// For places in the same memory. Rectangles are left to the driver, which must check them.
fn overlap(from: At, to: At, region: [usize; 3]) -> bool {
    match (from, to) {
        (At::Pixel(one), At::Pixel(other)) => {
            (0..3).all(|axis| one[axis].abs_diff(other[axis]) < region[axis])
        }
        (At::Offset(one), At::Offset(other)) => one.abs_diff(other) < region[0],
        _ => false,
    }
}
