//! Sets of bytes.

use smallvec::SmallVec;
use std::ops::Range;

/// Its ranges are in order, and neither are empty nor touch.
#[derive(Clone, Default)]
pub(super) struct Ranges(SmallVec<[Range<usize>; 2]>);

impl Ranges {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Range<usize>> {
        self.0.iter()
    }

    pub fn add(&mut self, new: &Range<usize>) {
        if new.is_empty() {
            return;
        }
        let first = self.0.partition_point(|own| own.end < new.start);
        let after = self.0.partition_point(|own| own.start <= new.end);
        let joined = self
            .0
            .drain(first..after)
            .fold(new.clone(), |all, own| all.start.min(own.start)..all.end.max(own.end));
        self.0.insert(first, joined);
    }

    pub fn remove(&mut self, old: &Range<usize>) {
        let touched = self.overlapping(old);
        if !touched.is_empty() {
            let ends = [self.0[touched.start].start..old.start, old.end..self.0[touched.end - 1].end];
            self.0.drain(touched.clone());
            self.0.insert_many(touched.start, ends.into_iter().filter(|part| !part.is_empty()));
        }
    }

    /// The positions of the ranges that share a byte with `bounds`.
    fn overlapping(&self, bounds: &Range<usize>) -> Range<usize> {
        let first = self.0.partition_point(|own| own.end <= bounds.start);
        if bounds.is_empty() { 0..0 } else { first..self.0.partition_point(|own| own.start < bounds.end) }
    }

    pub fn within(&self, bounds: &Range<usize>) -> Self {
        let touched = self.0[self.overlapping(bounds)].iter();
        Self(touched.map(|own| own.start.max(bounds.start)..own.end.min(bounds.end)).collect())
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn without(mut self, other: &Self) -> Self {
        other.iter().for_each(|range| self.remove(range));
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_agree_with_a_set_of_bits() {
        let (mut ranges, mut bits, mut seed) = (Ranges::default(), 0u64, 1u64);
        let mask = |range: &Range<usize>| range.clone().fold(0, |mask, bit| mask | 1u64 << bit);
        let as_bits = |ranges: &Ranges| ranges.iter().map(mask).sum::<u64>();
        for _ in 0..5000 {
            seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            let start = (seed >> 40) as usize % 56;
            let range = start..start + (seed >> 50) as usize % 9;
            assert_eq!(as_bits(&ranges.within(&range)), bits & mask(&range));
            if seed >> 63 == 0 {
                ranges.add(&range);
                bits |= mask(&range);
            } else {
                ranges.remove(&range);
                bits &= !mask(&range);
            }
            assert_eq!(as_bits(&ranges), bits);
            assert!(ranges.0.windows(2).all(|pair| pair[0].end < pair[1].start));
        }
    }
}
