//! Where a sequence of stages may be, when no day or week says where it starts or how long it is.
//!
//! The series is cut into short pieces, and the two neighbours that are most alike are joined again and again. Every
//! run of pieces that ever exists is a candidate, so all lengths are tried in one pass.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use super::line::Sums;
use super::sequence::SHORTEST_STAGE;
use super::stage::{Piece, Stage, showing};
use super::usual::Usual;
use super::{Taken, Trace};
use crate::interrupt;

/// A longer stretch starts with longer pieces.
const MOST_PIECES: usize = 50_000;

struct Link {
    piece: Piece,
    range: Range<usize>,
    before: Option<usize>,
    after: Option<usize>,
    /// Counts its changes, which make the joins that were offered for it stale.
    version: u32,
}

fn joined(first: &Piece, second: &Piece) -> Piece {
    Piece { sums: first.sums + second.sums, ends: (first.ends.0, second.ends.1), jitter: first.jitter + second.jitter }
}

/// The candidates within one stretch, each with how surely it shows the sequence.
fn candidates(trace: &Trace, stretch: Range<usize>, stages: &[Stage], usual: &Usual) -> Vec<(f64, Range<usize>)> {
    let count = (stretch.len() / SHORTEST_STAGE).min(MOST_PIECES);
    let position = |at: usize| trace.positions[at] - trace.positions[stretch.start];
    let link = |nth: usize| {
        let [start, end] = [nth, nth + 1].map(|nth| stretch.start + nth * stretch.len() / count);
        let piece = Piece {
            sums: (start..end).map(|at| Sums::of(position(at), trace.values[at])).sum(),
            ends: (position(start), position(end - 1)),
            jitter: trace.values[start..end].windows(2).map(|pair| (pair[1] - pair[0]).powi(2)).sum(),
        };
        let after = Some(nth + 1).filter(|after| *after < count);
        Link { piece, range: start..end, before: nth.checked_sub(1), after, version: 0 }
    };
    let mut links: Vec<Link> = (0..count).map(link).collect();
    let (faint, least) = (usual.range / 100.0, usual.least_difference(2 * SHORTEST_STAGE));
    let offer = |links: &[Link], first: usize| {
        let (a, b) = (&links[first], &links[links[first].after?]);
        let cost = |sums: Sums| sums.cost(sums.slope(), usual.noise.max(faint));
        let loss = (cost(a.piece.sums + b.piece.sums) - cost(a.piece.sums) - cost(b.piece.sums)).max(0.0);
        // The bits of floats that are not negative sort as they do.
        Some(Reverse((loss.to_bits(), first, a.version, b.version)))
    };
    let (mut found, mut pieces) = (Vec::new(), Vec::new());
    let mut consider = |links: &[Link], first: usize| {
        let run = || std::iter::successors(Some(first), |at| links[*at].after).take(stages.len()).map(|at| &links[at]);
        pieces.clear();
        pieces.extend(run().map(|link| link.piece));
        let shown = (pieces.len() == stages.len()).then(|| showing(stages, &pieces, usual.noise))??;
        let range = links[first].range.start..run().last()?.range.end;
        let sureness = shown.contrast / (shown.misfit + faint) * (range.len() as f64).powf(0.25);
        (shown.contrast >= least).then(|| found.push((sureness, range)))
    };
    let mut joins: BinaryHeap<_> = (0..count).filter_map(|first| offer(&links, first)).collect();
    for first in 0..count {
        consider(&links, first);
    }
    while let Some(Reverse((_, first, own, other))) = joins.pop() {
        let is_fresh = |second: &usize| links[first].version == own && links[*second].version == other;
        let Some(second) = links[first].after.filter(is_fresh) else { continue };
        interrupt::check();
        links[first].piece = joined(&links[first].piece, &links[second].piece);
        (links[first].range.end, links[first].after) = (links[second].range.end, links[second].after);
        links[first].version += 1;
        links[second].after = None;
        if let Some(after) = links[first].after {
            links[after].before = Some(first);
        }
        joins.extend(links[first].before.into_iter().chain([first]).filter_map(|first| offer(&links, first)));
        for first in std::iter::successors(Some(first), |at| links[*at].before).take(stages.len()) {
            consider(&links, first);
        }
    }
    found
}

/// The surest candidates that do not overlap, in time order.
pub(super) fn of(trace: &Trace, stages: &[Stage], usual: &Usual) -> Vec<Range<usize>> {
    let mut all: Vec<_> =
        trace.stretches().into_iter().flat_map(|stretch| candidates(trace, stretch, stages, usual)).collect();
    all.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut taken = Taken::default();
    all.iter().for_each(|(_, range)| _ = taken.take(range));
    taken.in_order()
}
