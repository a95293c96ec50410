//! Fills a buffer in the way that its driver is quick at.

use crate::driver::{self, Owned, commands::Target};
use crate::transfer::{At, Place};
use crate::{Result, pace};

const WIDE_PATTERN: usize = 16;
/// A multiple of every pattern's size.
const SEED: usize = 128 << 10;
const LEAST_TO_COPY: usize = 1 << 20;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Method {
    AsGiven,
    /// PoCL is quickest with one byte, and then with a wide pattern.
    BestPattern,
    /// Intel's CPU runtime copies ten times as fast as it fills.
    Doubling,
}

impl Method {
    pub fn enqueue(
        self,
        target: &Target,
        to: &Place,
        region: &[usize; 3],
        pattern: &[u8],
    ) -> Result<Owned<driver::Event>> {
        let size = region[0];
        match (self, to.at) {
            (Self::BestPattern, At::Offset(_)) if pattern.iter().all(|&byte| byte == pattern[0]) => {
                target.fill(to, region, &pattern[..1])
            }
            (Self::BestPattern, At::Offset(offset))
                if pattern.len() < WIDE_PATTERN && (offset | size).is_multiple_of(WIDE_PATTERN) =>
            {
                let wide: [u8; WIDE_PATTERN] = std::array::from_fn(|index| pattern[index % pattern.len()]);
                target.fill(to, region, &wide)
            }
            (Self::Doubling, At::Offset(offset)) if size >= LEAST_TO_COPY => {
                double(target, to, offset, size, pattern)
            }
            _ => target.fill(to, region, pattern),
        }
    }
}

fn double(
    target: &Target,
    to: &Place,
    offset: usize,
    size: usize,
    pattern: &[u8],
) -> Result<Owned<driver::Event>> {
    // A refusal halfway has to wait.
    pace::needs_time()?;
    let (mut event, mut done) = (target.with_event().fill(to, &[SEED, 1, 1], pattern)?, SEED);
    while done < size {
        let (rest, length) =
            (Place { memory: to.memory.clone(), at: At::Offset(offset + done) }, done.min(size - done));
        // No event of ours will keep the memory for the part that is enqueued.
        event = target
            .behind(&event)
            .copy(to, &rest, &[length, 1, 1])
            .inspect_err(|_| drop(driver::events::wait(&event)))?;
        done += length;
    }
    Ok(event)
}
