//! The statistics of a question, from the outermost in: "highest" of the "monthly mean" of the "daily maximum".

use sonde_error::Result;
use sonde_series::calendar::Grain;
use sonde_series::measures::Statistic;

use super::Assembler;
use super::index::is_a_length;
use crate::lexicon::Word;
use crate::phrases::Term;
use crate::vocabulary::Form;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Operation {
    Statistic(Statistic),
    Percentile(f64),
    /// "Highest" or "lowest" of something named.
    Extreme(bool),
    /// "Warmest" or "most rain", which of a month compares its mean or its total.
    Superlative(bool),
}

impl Operation {
    pub fn high(self) -> Option<bool> {
        match self {
            Operation::Extreme(high) | Operation::Superlative(high) => Some(high),
            Operation::Statistic(Statistic::Max) => Some(true),
            Operation::Statistic(Statistic::Min) => Some(false),
            _ => None,
        }
    }
}

pub(super) const MEAN: Operation = Operation::Statistic(Statistic::Mean);
pub(super) const TOTAL: Operation = Operation::Statistic(Statistic::Total);

#[derive(Clone, Copy, Debug)]
pub(super) struct Level {
    pub at: usize,
    /// None for the usual one: the total of an amount, and else the mean.
    pub operation: Option<Operation>,
    pub grain: Option<Grain>,
}

impl Assembler<'_> {
    pub(super) fn operation_at(&self, at: usize) -> Option<Operation> {
        let is_asked_how = at > 0 && self.bag.text(at - 1).eq_ignore_ascii_case("how");
        Some(match self.bag.term(at) {
            Term::Word(Word::Statistic(statistic)) => Operation::Statistic(*statistic),
            Term::Word(Word::OnAverage) => MEAN,
            Term::Word(Word::Longest(longest))
                if self.index.as_ref().is_some_and(|index| is_a_length(&index.concept)) =>
            {
                Operation::Extreme(*longest)
            }
            Term::Word(Word::Median) => Operation::Percentile(0.5),
            Term::Percentile(fraction) => Operation::Percentile(*fraction),
            Term::Word(Word::Extreme(high) | Word::Top(high)) => Operation::Extreme(*high),
            // "Least windy" and "most calm".
            Term::Word(Word::Most(most)) => match self.bag.after(at).map(|next| self.bag.term(next)) {
                Some(Term::Adjective { high, form: Form::Plain, .. }) => Operation::Superlative(high == most),
                _ => Operation::Superlative(*most),
            },
            Term::Adjective { high, form: Form::Superlative, .. } => Operation::Superlative(*high),
            // "How hot did it get?"
            Term::Adjective { high, form: Form::Plain, .. } | Term::Word(Word::Degree(high))
                if is_asked_how
                    && (self.bag.has(Word::Reach) || (at..self.bag.len()).any(|at| self.bag.text(at) == "been"))
                    && !self.bag.has(Word::OnAverage) =>
            {
                Operation::Extreme(*high)
            }
            _ => return None,
        })
    }

    /// `anchor` is where the thing that they are statistics of is named. `ranks` says that parts or series are ranked.
    pub(super) fn read_levels(&mut self, anchor: Option<usize>, ranks: bool) -> Result<Vec<Level>> {
        let anchor = anchor.unwrap_or(self.bag.len());
        let mut levels: Vec<Level> = Vec::new();
        for at in 0..self.bag.len() {
            let operation = self.operation_at(at).filter(|_| self.bag.is_free(at));
            let open = levels.last().filter(|level| level.operation.is_none()).map(|level| level.at);
            match (operation, self.bag.word(at)) {
                (_, Some(Word::Periodic(grain))) if self.bag.is_free(at) => {
                    let grain = Some(self.grain(grain));
                    levels.insert(if at > anchor + 1 { 0 } else { levels.len() }, Level { at, operation: None, grain });
                }
                (None, _) => {
                    let is_asked = at > 0
                        && (self.bag.text(at - 1).eq_ignore_ascii_case("how")
                            || matches!(self.bag.word(at - 1), Some(Word::Most(_))));
                    if is_asked
                        && matches!(
                            self.bag.term(at),
                            Term::Adjective { form: Form::Plain, .. } | Term::Word(Word::Degree(_))
                        )
                    {
                        self.bag.take(at);
                    }
                    continue;
                }
                (Some(operation), word) => {
                    let is_compound = at == anchor + 1 && matches!(word, Some(Word::Statistic(_)));
                    let is_inner = match operation {
                        _ if at <= anchor || levels.is_empty() => true,
                        MEAN => {
                            is_compound && open.is_some()
                                || ranks
                                    && levels.iter().all(|level| level.operation.is_none_or(|o| o.high().is_some()))
                                    && levels.len() == 1
                        }
                        _ => is_compound,
                    };
                    let level = Level { at, operation: Some(operation), grain: None };
                    // "..., daily averages".
                    let follows = |level: &&mut Level| {
                        level.operation.is_none()
                            && level.at + 1 == at
                            && level.at > anchor + 1
                            && matches!(word, Some(Word::Statistic(_)))
                            && !self.bag.text(level.at - 1).eq_ignore_ascii_case("on")
                    };
                    if let Some(open) = levels.iter_mut().find(follows) {
                        open.operation = Some(operation);
                        self.bag.take(at);
                        continue;
                    }
                    match levels.last_mut() {
                        Some(last) if is_inner && open.is_some() && (is_compound || self.bag.before(at) == open) => {
                            last.operation = Some(operation)
                        }
                        _ => levels.insert(if is_inner { levels.len() } else { 0 }, level),
                    }
                }
            }
            self.bag.take(at);
        }
        levels.dedup_by(|inner, outer| {
            let is_extreme =
                |level: &Level| matches!(level.operation, Some(Operation::Extreme(_) | Operation::Superlative(_)));
            let is_repeat = inner.grain.is_none()
                && outer.grain.is_none()
                && (inner.operation == outer.operation
                    || is_extreme(inner)
                        && is_extreme(outer)
                        && inner.operation.and_then(Operation::high) == outer.operation.and_then(Operation::high));
            // "Top 3 coldest": "top" only says how many.
            let only_counts =
                matches!(self.bag.word(outer.at), Some(Word::Top(true))) && is_extreme(inner) && inner.grain.is_none();
            // "Total annual rainfall" is each year's.
            let is_of_grain = outer.operation == Some(TOTAL)
                && outer.grain.is_none()
                && inner.operation.is_none_or(|o| o == TOTAL)
                && inner.grain.is_some_and(|grain| grain != Grain::Day);
            if only_counts || is_of_grain || is_repeat && matches!(inner.operation, Some(Operation::Superlative(_))) {
                *outer = Level { operation: inner.operation.or(outer.operation), ..*inner };
            }
            is_repeat || only_counts || is_of_grain
        });
        Ok(levels)
    }
}
