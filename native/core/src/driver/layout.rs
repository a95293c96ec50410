//! The arithmetic of ranges and rectangles, which never overflows silently.

use crate::sys::CL_INVALID_VALUE;
use crate::{Error, Message, Result};

pub(crate) fn check_range(what: &str, offset: usize, size: usize, limit: usize) -> Result<()> {
    if offset.checked_add(size).is_some_and(|end| end <= limit) {
        return Ok(());
    }
    let message =
        format!("offset {offset} and size {size} reach past the end of {what}, which has {limit} bytes");
    Err(Error::invalid(CL_INVALID_VALUE, message))
}

/// Where a box lies in linear memory. The first coordinate is in bytes; a pitch of 0 means packed.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Layout {
    pub origin: [usize; 3],
    pub row_pitch: usize,
    pub slice_pitch: usize,
}

/// Where a transfer begins in device memory. It decides what the three sizes of a region count.
#[derive(Clone, Copy)]
pub enum At {
    /// In a buffer. The region is `[bytes, 1, 1]`, or a box of pixels when copied with an image.
    Offset(usize),
    /// In a buffer. The region is in bytes, rows and slices.
    Rect(Layout),
    /// In an image. The region is in pixels.
    Pixel([usize; 3]),
}

/// A layout with its pitches filled in, and the bytes that a region spans in it.
#[derive(Debug, PartialEq)]
pub(crate) struct Span {
    pub layout: Layout,
    /// Up to the region's last byte.
    pub end: usize,
    /// Up to the end of its last row or slice, all of which a driver may touch.
    pub padded_end: usize,
    /// Whether some byte before `padded_end` is outside the region.
    pub has_gaps: bool,
}

impl Layout {
    /// The same box `bytes` further on. The pitches must have been filled in.
    pub(crate) fn shifted(self, bytes: usize) -> Self {
        let ([x, y, z], in_slice) = (self.origin, bytes % self.slice_pitch);
        Self {
            origin: [
                x + in_slice % self.row_pitch,
                y + in_slice / self.row_pitch,
                z + bytes / self.slice_pitch,
            ],
            ..self
        }
    }

    pub(crate) fn span(self, region: [usize; 3]) -> Result<Span> {
        let invalid = |message: String| Error::invalid(CL_INVALID_VALUE, Message::marked(&message));
        let overflow =
            || invalid(format!("the region {region:?} with its origin and pitches is too large to address"));
        if region.contains(&0) {
            return Err(invalid(format!("the region must not be empty, got {region:?}")));
        }
        let pitch = |name, given, least| match given {
            0 => Ok(least),
            given if given >= least => Ok(given),
            _ => Err(invalid(format!(
                "`{name}` must be at least {least} for the region {region:?}, got {given}"
            ))),
        };
        let row_pitch = pitch("row_pitch", self.row_pitch, region[0])?;
        let slice_pitch =
            pitch("slice_pitch", self.slice_pitch, row_pitch.checked_mul(region[1]).ok_or_else(overflow)?)?;

        let far = |axis: usize| self.origin[axis].checked_add(region[axis]);
        let ends = || {
            let (bytes, rows, slices) = (far(0)?, far(1)?, far(2)?);
            let end = (slices - 1)
                .checked_mul(slice_pitch)?
                .checked_add((rows - 1).checked_mul(row_pitch)?)?
                .checked_add(bytes)?;
            let whole =
                if slices == 1 { rows.checked_mul(row_pitch)? } else { slices.checked_mul(slice_pitch)? };
            Some((end, end.max(whole)))
        };
        let (end, padded_end) = ends().ok_or_else(overflow)?;
        let has_gaps = padded_end != region.iter().product::<usize>();
        Ok(Span { layout: Self { row_pitch, slice_pitch, ..self }, end, padded_end, has_gaps })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_span_ends_after_the_last_byte_of_the_region() {
        for (origin, row_pitch, slice_pitch, region) in [
            ([0, 0, 0], 0, 0, [3, 2, 2]),
            ([1, 2, 0], 8, 0, [3, 2, 1]),
            ([5, 1, 2], 7, 35, [2, 3, 4]),
            ([9, 9, 0], 0, 0, [2, 2, 2]),
        ] {
            let span = Layout { origin, row_pitch, slice_pitch }.span(region).unwrap();
            let mut touched = std::collections::BTreeSet::new();
            for z in origin[2]..origin[2] + region[2] {
                for y in origin[1]..origin[1] + region[1] {
                    let row = z * span.layout.slice_pitch + y * span.layout.row_pitch;
                    touched.extend(row + origin[0]..row + origin[0] + region[0]);
                }
            }
            assert_eq!(span.end, touched.last().unwrap() + 1);
            assert!(span.padded_end >= span.end);
            assert_eq!(span.has_gaps, touched.len() != span.padded_end);
        }
    }

    #[test]
    fn overflow_and_short_pitches_are_errors() {
        let huge = usize::MAX / 2 + 1;
        assert!(Layout::default().span([huge, 2, 1]).is_err());
        assert!(Layout { origin: [usize::MAX, 0, 0], ..Layout::default() }.span([1, 1, 1]).is_err());
        assert!(Layout { slice_pitch: huge, ..Layout::default() }.span([1, 1, 3]).is_err());
        assert!(Layout { row_pitch: 3, ..Layout::default() }.span([4, 1, 1]).is_err());
        assert!(check_range("x", usize::MAX, 2, 10).is_err());
    }
}
