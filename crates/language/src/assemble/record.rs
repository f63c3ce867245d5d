//! "The wind on the hottest day": one question finds the time, and the other is asked about it.

use sonde_error::{Kind, Result};
use sonde_plan::{Plan, Relation};
use sonde_series::Comparison;
use sonde_series::calendar::{ALL_TIME, Cadence, DAY, Grain, Period};

use super::Planner;
use super::words::Words;
use crate::lexicon::{Thing, Word};
use crate::phrases::{Limit, Name, Term};
use crate::time::TimePhrase;
use crate::vocabulary::Form;

impl<'a> Planner<'a> {
    /// "When was it last as cold as on 11 February?": that day's extreme is the threshold, and the time is before it.
    pub(super) fn read_record_value(&mut self, words: &mut Words<'a>) -> Result<()> {
        let is_degree = |at: usize| match *words.term(at)? {
            Term::Adjective { high, form: Form::Plain, .. } | Term::Word(Word::Degree(high))
                if words.is_text(at.checked_sub(1)?, "as|this|that|so") =>
            {
                Some((at, high, true))
            }
            Term::Adjective { high, form: Form::Comparative, .. } | Term::Word(Word::More(high))
                if words.has(Word::Than) =>
            {
                Some((at, high, false))
            }
            Term::Word(Word::Compare(comparison)) => Some((at, comparison.wants_high()?, false)),
            _ => None,
        };
        let has_limit = words.any(|term| matches!(term, Term::Threshold(..)));
        let Some((at, high, or_equal)) = (0..words.0.len())
            .find_map(is_degree)
            .filter(|_| words.has(Word::First(false)) && !has_limit && !words.has(Word::Baseline))
        else {
            return Ok(());
        };
        let span = words.period().hull();
        if span.end - span.start > Grain::Month.longest()
            || words.any(|term| matches!(term, Term::Word(Word::Thing(Thing::Part(_), _) | Word::Statistic(_))))
                && span.end - span.start > DAY
        {
            return Err(words.misfit(at, "Name the day, such as: when was it last as cold as on 11 February 2021?"));
        }
        if let Term::Adjective { quantity, .. } = words.0[at].term.clone()
            && !words.any(|term| matches!(term, Term::Name(name) if name.is_subject()))
        {
            words.0.insert(
                at + 1,
                words.0[at].implying(Term::Name(Box::new(Name { quantity: Some(quantity), ..Name::default() }))),
            );
        }
        words.spend_all(|term| {
            matches!(term, Term::Word(Word::Than | Word::Reach)) || *term == Term::Word(Word::Extreme(high))
        });
        let mut inner = words.clone();
        inner.spend_all(|term| matches!(term, Term::Word(Word::First(_) | Word::When | Word::Thing(..))));
        inner.spend(at);
        inner.insert(0, Word::Extreme(high));
        let plan = Plan {
            sides: vec![self.measure(inner)?],
            relation: Relation::Listed,
            southern: self.southern,
            notes: Vec::new(),
        };
        let value = self
            .world
            .value_of(&plan)
            .ok_or_else(|| Kind::NoData.error(format!("there are no readings for {}", words.period())))?;
        let comparison = [[Comparison::Below, Comparison::AtMost], [Comparison::Above, Comparison::AtLeast]]
            [usize::from(high)][usize::from(or_equal)];
        self.note(format!("the threshold is the {} of {}", if high { "highest" } else { "lowest" }, words.period()));
        words.set(at, Term::Threshold(vec![Limit { comparison, value, unit: None }], None));
        *words = words.during((ALL_TIME.start..span.start).into());
        Ok(())
    }

    pub(super) fn read_record_time(&mut self, words: &mut Words<'a>) -> Result<()> {
        let is_record = |at: usize| {
            let Term::Adjective { quantity, form: Form::Superlative, .. } = words.term(at)? else { return None };
            let Word::Thing(Thing::Part(grain), false) = words.word(at + 1)? else { return None };
            let is_other = |term: &Term| match term {
                Term::Name(name) => name.quantity.as_ref().is_some_and(|other| other != quantity),
                term => matches!(term, Term::Concept { plural: true, .. } | Term::Index(_)),
            };
            let says_when = words.is_text(at.checked_sub(2)?, "on|during|in") && words.is_text(at - 1, "the|its");
            (says_when && words.any(is_other)).then_some((at, Some(grain)))
        };
        // "The load at the time of the highest vibration".
        let is_moment = |at: usize| {
            let Word::Extreme(_) = words.word(at)? else { return None };
            let subject = words.0.get(at + 1).filter(|next| next.is_subject())?;
            let is_other = words.0[..at].iter().any(|earlier| earlier.is_subject() && earlier.term != subject.term);
            (is_other && words.word(words.before(at)?) == Some(Word::When)).then_some((at, None))
        };
        let Some((at, grain)) = (0..words.0.len()).find_map(|at| is_record(at).or(is_moment(at))) else {
            return Ok(());
        };
        let mut inner = words.clone();
        let is_shared = |term: &Term| {
            matches!(term, Term::Time(_) | Term::Narrowing(_)) || matches!(term, Term::Name(name) if !name.is_subject())
        };
        (0..words.0.len())
            .filter(|other| !(at..at + 2).contains(other) && !is_shared(&words.0[*other].term))
            .for_each(|other| inner.spend(other));
        if super::sides::locations(&inner).len() > 1 || words.groups_by_time() || self.is_of_fleet(&inner) {
            return Err(words.misfit(at, "Ask about one place and one period."));
        }
        let plan = Plan {
            sides: vec![self.measure(inner)?],
            relation: Relation::Listed,
            southern: self.southern,
            notes: Vec::new(),
        };
        let what = format!("the {} {}", words.0[at].text, words.0[at + 1].text);
        let time = self
            .world
            .start_of(&plan)
            .ok_or_else(|| Kind::NoData.error(format!("there are no readings to find {what} by")))?;
        let cadence = plan.sides[0].series().cadence();
        let part = plan.sides[0].parts().or(grain).or(cadence.and_then(Cadence::grain));
        let period = Period::from(part.map_or(time..time + cadence.map_or(1, Cadence::length), |part| part.span(time)));
        if grain.is_none() {
            words.spend_word(Word::When);
        }
        words.spend_all(|term| matches!(term, Term::Time(_)) && grain.is_none());
        self.note(format!("{what} is {period}, by {}", plan.sides[0].series().pick().title));
        words.set(at, Term::Time(TimePhrase::of(period)));
        words.spend(at + 1);
        Ok(())
    }
}
