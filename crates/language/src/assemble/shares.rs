//! Shares of days, of an area, and of an amount.

use super::Planner;
use super::anomaly::is_anomaly;
use super::change::is_percent;
use super::words::Words;
use crate::lexicon::{Thing, Word};
use crate::phrases::Term;
use sonde_error::Result;
use sonde_plan::{RowStatistic, Rows, Series};
use sonde_series::calendar::Grain;
use sonde_series::measures::{Measure, Statistic};

/// "What share of the rain of 2010 fell in summer?": the part, and then the whole.
pub(super) fn share_of_amount<'q>(words: &mut Words<'q>) -> Option<[Words<'q>; 2]> {
    let at = words.position(Word::Share)?;
    let mut following = std::iter::successors(words.after(at), |&at| words.after(at));
    let subject = following.find(|&at| {
        !matches!(
            words.term(at),
            Some(Term::Time(_) | Term::Word(Word::Periodic(_) | Word::Statistic(Statistic::Total)))
        ) && !matches!(words.term(at), Some(Term::Name(name)) if !name.is_subject())
    })?;
    let is_amount = matches!(words.term(subject), Some(Term::Name(name)) if name.quantity.as_ref().is_some_and(|quantity| quantity.is_amount));
    (is_amount
        && !is_anomaly(words)
        && !words.has(Word::Change)
        && words.after(subject).is_none_or(|next| !matches!(words.word(next), Some(Word::Thing(..)))))
    .then_some(())?;
    words.spend(at);
    words.spend_all(|term| {
        is_percent(term)
            || matches!(
                term,
                Term::Word(Word::Cross(Some(false)) | Word::Periodic(Grain::Year) | Word::Statistic(Statistic::Total))
            )
    });
    words.insert(subject, Word::Statistic(Statistic::Total));
    let mut whole = words.clone();
    let is_condition = |term: &Term| {
        matches!(
            term,
            Term::Threshold(..) | Term::Concept { .. } | Term::Word(Word::Thing(Thing::Part(Grain::Day), true))
        )
    };
    // What a condition is about goes with it.
    let days = words.position(Word::Thing(Thing::Part(Grain::Day), true)).unwrap_or(usize::MAX);
    let limit = words.0.iter().rposition(|phrase| matches!(phrase.term, Term::Threshold(..))).unwrap_or(0);
    (days.max(subject + 2)..limit)
        .filter(|&at| words.0[at].is_subject() || matches!(words.word(at), Some(Word::Statistic(_))))
        .for_each(|at| whole.spend(at));
    if !whole.spend_all(is_condition) {
        let hull = words.period().hull();
        whole = words.during((Grain::Year.floor(hull.start)..Grain::Year.ceil(hull.end)).into());
    }
    Some([words.clone(), whole])
}

impl<'a> Planner<'a> {
    pub(super) fn plain(&mut self, mut words: Words<'a>) -> Result<Rows> {
        // "Compare the monthly means" asks only for them.
        if words.groups_by_time() {
            words.spend_word(Word::Comparison);
        }
        let Some(at) = words.position(Word::Share) else { return self.measure(words) };
        words.spend_all(is_percent);
        words.set(at, Term::Word(Word::HowMany));
        let whole = std::iter::successors(words.after(at), |&at| words.after(at))
            .find(|&at| !matches!(words.term(at), Some(Term::Time(_))));
        // The "of" of "share of the cells" introduces no place.
        (at + 1..whole.unwrap_or(0))
            .filter(|&of| words.is_text(of, "of"))
            .collect::<Vec<_>>()
            .into_iter()
            .for_each(|of| words.spend(of));
        match whole.and_then(|at| Some((at, words.word(at)?))) {
            Some((at, Word::Thing(thing, _))) => words.set(
                at,
                Term::Word(Word::Thing(
                    if thing == Thing::Part(Grain::Year) && !words.0[at].text.ends_with('s') {
                        Thing::Part(Grain::Day)
                    } else {
                        thing
                    },
                    true,
                )),
            ),
            Some((at, Word::When)) => words.set(at, Term::Word(Word::Thing(Thing::Reading, true))),
            _ if whole.is_some_and(|at| words.0[at].is_subject()) => {}
            // "Of all July days, what share ..."
            _ if let Some(whole) = (0..at).rfind(|&at| matches!(words.word(at), Some(Word::Thing(_, true)))) => {
                words.0[whole..=at].rotate_left(1)
            }
            _ => words.insert(at + 1, Word::Thing(Thing::Series, true)),
        }
        words.spend_word(Word::Contains);
        let (weighted, misfit) = (
            !words.has(Word::Unweighted),
            words.misfit(at, "Say of what, and with which condition: what share of the days had frost?"),
        );
        match self.measure(words)? {
            Rows::Aggregate { of, statistic: RowStatistic::Summary(Statistic::Count), by }
                if matches!(*of, Rows::Filter { .. }) =>
            {
                Ok(Rows::Aggregate { of, statistic: RowStatistic::Share { weighted }, by })
            }
            Rows::Measure {
                of,
                measure: Measure::MeanCount | Measure::Duration | Measure::Summary(Statistic::Count),
                by,
                ..
            } if of.is_filtered() => {
                let indicator = Series::Indicator { of: Box::new(of) };
                let of = if by.each_series { indicator } else { indicator.area_mean(weighted) };
                Ok(Rows::Measure { of, measure: Measure::Summary(Statistic::Mean), by, weighted, noun: None })
            }
            _ => Err(misfit),
        }
    }
}
