//! Stretches of readings that do not overlap.

use std::collections::BTreeMap;
use std::ops::Range;

#[derive(Default)]
pub(super) struct Taken(BTreeMap<usize, usize>);

impl Taken {
    pub fn overlaps(&self, range: &Range<usize>) -> bool {
        self.0.range(..range.end).next_back().is_some_and(|(_, end)| *end > range.start)
    }

    /// Takes a stretch if it is free.
    pub fn take(&mut self, range: &Range<usize>) -> bool {
        !self.overlaps(range) && self.0.insert(range.start, range.end).is_none()
    }

    /// How far a free stretch can grow.
    pub fn room_around(&self, range: &Range<usize>, length: usize) -> Range<usize> {
        let start = self.0.range(..range.start).next_back().map_or(0, |(_, end)| *end);
        start..self.0.range(range.end..).next().map_or(length, |(start, _)| *start)
    }

    pub fn in_order(self) -> Vec<Range<usize>> {
        self.0.into_iter().map(|(start, end)| start..end).collect()
    }
}
