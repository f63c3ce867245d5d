//! "The wind on the hottest day": one question finds the time, and the other is asked about it.

use sonde_error::{Kind, Result};
use sonde_plan::{Plan, Relation};
use sonde_series::calendar::{Cadence, Period};

use super::Planner;
use super::words::Words;
use crate::lexicon::{Thing, Word};
use crate::phrases::Term;
use crate::time::TimePhrase;
use crate::vocabulary::Form;

impl<'a> Planner<'a> {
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
