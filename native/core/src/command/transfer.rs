//! Reads, writes, copies and fills, checked so that no driver is asked to leave its bounds.

use crate::command::{Action, Command};
use crate::driver::commands::Location;
use crate::driver::host::{Sink, Source};
use crate::driver::layout::{self, At, Layout, Span};
use crate::memory::ledger;
use crate::memory::scalar::Rules;
use crate::memory::{self, Kind, Memory};
use crate::runtime::blocking;
use crate::sys::*;
use crate::{Error, Message, Result};
use std::borrow::Cow;
use std::sync::Arc;

/// What a write carries.
#[derive(Clone)]
pub(crate) enum Data {
    Ready(Source),
    /// The result of a read, which must have completed when the write reaches the driver.
    Relayed(Arc<Sink>),
}

impl Data {
    pub fn size(&self) -> usize {
        match self {
            Self::Ready(source) => source.size(),
            Self::Relayed(sink) => sink.size(),
        }
    }

    pub(super) fn source(&self) -> Result<Cow<'_, Source>> {
        let early = || Error::new("internal_error", "a bug in the binding: a write came before its data");
        match self {
            Self::Ready(source) => Ok(Cow::Borrowed(source)),
            Self::Relayed(sink) => sink.filled().map(|filled| Cow::Owned(filled.into())).ok_or_else(early),
        }
    }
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

    pub(super) fn location(&self) -> Location<'_> {
        (self.memory.raw(), self.at)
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

    /// Rebases a checked place in a sub-buffer, or in an image over a buffer, onto the buffer that owns the bytes.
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
        return Err(Error::invalid(
            CL_INVALID_VALUE,
            Message::marked("`slice_pitch` must be a multiple of `row_pitch`"),
        ));
    }
    Ok(span)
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
            return Ok(Self(Action::Read { from, region, host, sink: Sink::new(0, false)? }));
        }
        let span = from.host_span(region, host)?;
        from.memory.context.check_size(span.padded_end, CL_INVALID_VALUE)?;
        blocking::check_may_copy(span.padded_end)?;
        ledger::check_pressure()?;
        let sink = Sink::new(span.padded_end, span.has_gaps)?;
        Ok(Self(Action::Read { from, region, host: span.layout, sink }))
    }

    /// Under the classic rules, data beyond the region is ignored.
    pub fn write(to: Place, region: [usize; 3], host: Layout, source: Source, rules: Rules) -> Result<Self> {
        let to = to.checked(region)?;
        if is_empty(&to, region) {
            return Ok(Self::marker());
        }
        let span = to.host_span(region, host)?;
        let data = Data::Ready(memory::covering(source, &span, &to.memory.context, rules)?);
        Ok(Self(Action::Write { to, region, host: span.layout, data }))
    }

    /// A read, and the write of its result to a buffer that may be of another context.
    pub(crate) fn relay(from: Place, to: Place, size: usize) -> Result<[Action; 2]> {
        let (region, host) = ([size, 1, 1], Layout::default());
        let Self(read) = Self::read(from, region, host)?;
        let data = Data::Relayed(read.sink().expect("a read has one").clone());
        Ok([read, Action::Write { to: to.checked(region)?, region, host, data }])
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
        // Quirk::SubBufferCopyCrashes: every copy must name whole buffers.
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
