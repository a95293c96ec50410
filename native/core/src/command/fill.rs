//! Fills a buffer in a way that its driver can, and is quick at.

use super::transfer::Place;
use crate::Result;
use crate::device::Device;
use crate::device::quirks::Quirk;
use crate::driver::commands::Enqueuer;
use crate::driver::layout::{At, Layout};
use crate::runtime::blocking;

const WIDE_PATTERN: usize = 16;
/// The bytes that are filled first and then copied over the rest: a multiple of every pattern's size.
const SEED: usize = 128 << 10;
const LEAST_TO_COPY: usize = 1 << 20;
/// See [`Quirk::LargeFillFails`].
const MAX_PART: usize = 1 << 30;

pub(super) fn enqueue(
    device: &Device,
    enqueuer: &mut Enqueuer,
    to: &Place,
    region: &[usize; 3],
    pattern: &[u8],
) -> Result<()> {
    let At::Offset(offset) = to.at else { return enqueuer.fill(to.location(), region, pattern) };
    let (size, at) = (region[0], |distance| (to.memory.raw(), At::Offset(offset + distance)));
    let doubles = device.is_before_1_2() || size >= LEAST_TO_COPY && device.quirks.has(Quirk::SlowFill);
    if doubles || size > MAX_PART {
        blocking::check_may_block()?;
    }
    if !doubles {
        let wide: [u8; WIDE_PATTERN] = std::array::from_fn(|index| pattern[index % pattern.len()]);
        let pattern = match device.quirks.has(Quirk::FillSpeedByPattern) {
            true if pattern.iter().all(|&byte| byte == pattern[0]) => &pattern[..1],
            true if pattern.len() < WIDE_PATTERN && (offset | size).is_multiple_of(WIDE_PATTERN) => &wide,
            _ => pattern,
        };
        let part = |done| enqueuer.fill(at(done), &[MAX_PART.min(size - done), 1, 1], pattern);
        return (0..size).step_by(MAX_PART).try_for_each(part);
    }

    let mut done = SEED.min(size);
    if device.is_before_1_2() {
        enqueuer.write(
            at(0),
            &[done, 1, 1],
            &Layout::default(),
            &pattern.repeat(done / pattern.len()).into(),
        )?;
    } else {
        enqueuer.fill(at(0), &[done, 1, 1], pattern)?;
    }
    while done < size {
        let length = done.min(size - done).min(MAX_PART);
        enqueuer.copy(at(0), at(done), &[length, 1, 1])?;
        done += length;
    }
    Ok(())
}
