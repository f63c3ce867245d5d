//! Which measure a question's words call for.

use sonde_error::Result;
use sonde_series::calendar::{DAY, Grain};
use sonde_series::measures::{Order, RunReport, Statistic};

use super::Assembler;
use super::base::{Base, Manner};
use super::levels::Operation;
use crate::lexicon::{Thing, Word};
use crate::phrases::Term;

impl Assembler<'_> {
    /// The measure that the question's words call for, if it is no statistic of the readings; and where its thing is named.
    pub(super) fn read_base(&mut self, manner: &mut Manner, is_grouped: bool) -> Result<Option<(Base, usize)>> {
        if let Some(index) = &self.index {
            return Ok(Some((Base::Index(None), index.clause.at)));
        }
        let concept = self.clauses.iter().find_map(|clause| Some((clause.at, clause.concept.clone()?)));
        let episode =
            concept.as_ref().filter(|(_, (concept, as_spell, _))| *as_spell || concept.minimum_days.is_some());
        let has_condition = !self.clauses.is_empty();
        let has_statistic = (0..self.bag.len()).any(|at| self.bag.is_free(at) && self.operation_at(at).is_some())
            || self.bag.has(Word::HowMuch);
        let has_own_target = self
            .clauses
            .iter()
            .all(|clause| clause.subject.at != self.target.at || clause.is_of_target && has_statistic);
        // "Days with more than 1000 errors" are judged by their totals.
        let is_short_part =
            |word| matches!(word, Word::Thing(Thing::Part(Grain::Day | Grain::Hour), true)).then_some(());
        if self.clauses.len() == 1
            && self.target.name.quantity.is_none()
            && !self.bag.find_words(is_short_part).is_empty()
            && !self.bag.has(Word::InARow)
            && self.target_is_amount()
        {
            return Ok(None);
        }
        let (counts, counted) = self.read_count();
        let free_thing = |this: &Self, wanted: Thing| {
            (0..this.bag.len())
                .rfind(|&at| this.bag.is_free(at) && this.bag.thing(at).is_some_and(|(thing, _)| thing == wanted))
        };
        let day = counted
            .filter(|(_, thing)| *thing == Thing::Part(Grain::Day))
            .map(|(at, _)| at)
            .or(free_thing(self, Thing::Part(Grain::Day)));
        let night = free_thing(self, Thing::Night);
        manner.judging.at_night = night.is_some();
        // "On days above 30" and "how many days" are the conditions' own; "the hottest day with rain" ranks its days.
        let is_ranked = |at: usize| {
            self.bag.before(at).is_some_and(|before| {
                matches!(self.operation_at(before), Some(Operation::Extreme(_) | Operation::Superlative(_)))
            }) && counted.is_none_or(|(counted, _)| counted != at)
        };
        let own_days: Vec<usize> = day
            .into_iter()
            .chain(night)
            .filter(|&at| (has_condition || counted.is_some_and(|(counted, _)| counted == at)) && !is_ranked(at))
            .collect();
        manner.judging.daily = day.or(night).is_some() && has_condition || !own_days.is_empty();
        own_days.iter().for_each(|&at| self.bag.take(at));
        let anchor = counted
            .map(|(at, _)| at)
            .or(concept.as_ref().map(|(at, _)| *at))
            .or(own_days.first().copied())
            .or(self.clauses.first().map(|clause| clause.at));
        let anchor = anchor.unwrap_or(self.bag.len());

        if has_condition
            && let Some(base) = self.read_spells(
                manner,
                episode.map(|(_, (concept, _, plural))| (concept.minimum_days, *plural)),
                counts,
                counted,
                is_grouped,
            )
        {
            return Ok(Some((base, anchor)));
        }
        manner.judging.throughout |= has_condition && manner.judging.daily && self.bag.has(Word::Stay);
        if let Some((at, first)) =
            self.bag.take_one(|term| if let Term::Word(Word::First(first)) = term { Some(*first) } else { None })
        {
            // "The last time that it ..." is not the last reading.
            if !has_condition
                && !self.bag.take_things(Thing::Reading)
                && (self.bag.text(at).contains("time")
                    || self.bag.has(Word::When) && self.bag.position(Word::When) < Some(at))
            {
                return Err(self.bag.misfit(&[at]).hint("Say what happened, such as: when was it last above 30?"));
            }
            self.bag.take_things(Thing::Reading);
            self.bag.take_things(Thing::Occasion);
            let limit = Some(self.take_limit(at)?.unwrap_or(1));
            return Ok(Some((
                Base::Moments { order: if first { Order::Earliest } else { Order::Latest }, limit },
                anchor,
            )));
        }
        let is_plural = concept.as_ref().is_some_and(|(_, (_, _, plural))| *plural)
            || own_days.iter().any(|&at| self.bag.thing(at).is_some_and(|(_, plural)| plural));
        let lists = self.asks_for_rows(anchor);
        let base = match counted.map(|(_, thing)| thing) {
            thing if has_condition && thing != Some(Thing::Occasion) && self.bag.take_word(Word::HowLong) => {
                Base::Duration
            }
            Some(Thing::Reading) => Base::CountReadings,
            Some(Thing::Part(Grain::Hour) | Thing::Minute) if has_condition => Base::Duration,
            Some(Thing::Occasion) if has_condition => Base::CountOccasions,
            Some(Thing::Part(Grain::Day) | Thing::Night) => Base::CountDays,
            Some(_) if concept.is_none() && own_days.is_empty() => return Ok(None),
            _ if has_condition && self.bag.take_word(Word::HowOften) => {
                if manner.judging.daily {
                    Base::CountDays
                } else {
                    Base::CountOccasions
                }
            }
            None if counts && concept.is_none() && own_days.is_empty() => Base::CountReadings,
            _ if counts && counted.is_none() => Base::CountDays,
            _ if !has_condition || has_own_target => return Ok(None),
            _ if is_plural && !lists => Base::CountDays,
            _ => return Ok(None),
        };
        counted
            .filter(|(_, thing)| {
                !matches!(thing, Thing::Series) && !matches!(thing, Thing::Part(grain) if grain.longest() > DAY)
            })
            .inspect(|(at, _)| self.bag.take(*at));
        if base == Base::CountReadings {
            self.bag.take_things(Thing::Reading);
        }
        Ok(Some((base, anchor)))
    }

    /// "Which days ...", "list ...", "when ...". "Which year had ..." asks for a year, not for its days.
    pub(super) fn asks_for_rows(&self, anchor: usize) -> bool {
        let is_other_thing = |at: usize| {
            at != anchor && self.bag.is_free(at) && self.bag.thing(at).is_some_and(|(thing, _)| thing != Thing::Reading)
        };
        let is_statistic = |at: usize| self.bag.is_free(at) && self.operation_at(at).is_some();
        (self.bag.has(Word::When) || self.bag.has(Word::List))
            && !(0..self.bag.len()).any(|at| is_other_thing(at) || is_statistic(at))
    }

    /// Whether something is counted, and the thing that follows "how many", "most" or "more than 10".
    fn read_count(&mut self) -> (bool, Option<(usize, Thing)>) {
        let mut found = (false, None);
        for at in (0..self.bag.len()).filter(|&at| self.bag.is_free(at)).collect::<Vec<_>>() {
            let is_count = self.bag.word(at) == Some(Word::HowMany);
            if !is_count && !matches!(self.bag.term(at), Term::Word(Word::Most(_)) | Term::Threshold(..)) {
                continue;
            }
            let describes = |at: &usize| {
                self.subject_at(*at).is_some()
                    && self.clauses.iter().all(|clause| clause.at != *at || clause.concept.is_none())
                    || matches!(self.bag.word(*at), Some(Word::InARow | Word::Periodic(_) | Word::Statistic(_)))
                    || matches!(self.bag.term(*at), Term::Time(_) | Term::Narrowing(_))
                    || matches!(self.bag.term(*at), Term::Name(name) if !name.is_subject())
            };
            let next = std::iter::successors(self.bag.after(at), |&at| self.bag.after(at)).find(|at| !describes(at));
            let thing = next.and_then(|next| {
                Some((
                    next,
                    self.bag
                        .thing(next)
                        .filter(|(_, plural)| {
                            *plural
                                || (is_count || matches!(self.bag.term(at), Term::Threshold(..)))
                                    && !self.clauses.is_empty()
                        })?
                        .0,
                ))
            });
            let is_concept = next.is_some_and(|next| matches!(self.bag.term(next), Term::Concept { .. }));
            let thing = thing.filter(|(at, _)| {
                self.bag.is_free(*at)
                    && (is_count
                        || !self.clauses.is_empty()
                        || self.bag.thing(*at).is_some_and(|(thing, _)| thing == Thing::Reading))
            });
            // "How many years had ..." counts rows, once the measure has made them.
            let counts_rows = matches!(thing, Some((_, Thing::Series)))
                || matches!(thing, Some((_, Thing::Part(grain))) if grain.longest() > DAY);
            if !counts_rows && (is_count || thing.is_some() || is_concept) {
                found = (true, thing.or(found.1));
                if is_count {
                    self.bag.take(at);
                }
            }
        }
        found
    }

    fn read_spells(
        &mut self,
        manner: &mut Manner,
        episode: Option<(Option<u32>, bool)>,
        counts: bool,
        counted: Option<(usize, Thing)>,
        is_grouped: bool,
    ) -> Option<Base> {
        let lasting = self.bag.take_one(|term| {
            if let Term::Lasting(length) | Term::Length(length) = term { Some(*length) } else { None }
        });
        let in_a_row = self.bag.take_word(Word::InARow);
        let things =
            self.bag.find_words(|word| if let Word::Thing(Thing::Spell, plural) = word { Some(plural) } else { None });
        let has_longest = self.bag.has(Word::Longest(true)) || self.bag.has(Word::Longest(false));
        // "In the period 2010-2015" names no spell.
        let is_spell = |(at, _): &(usize, bool)| {
            self.bag.after(*at).is_none_or(|next| !matches!(self.bag.term(next), Term::Time(_)))
                || counted.is_some_and(|(counted, _)| counted == *at)
        };
        if lasting.is_none() && !in_a_row && !has_longest && episode.is_none() && !things.iter().any(is_spell) {
            return None;
        }
        self.bag.take_things(Thing::Spell);
        counted.inspect(|(at, _)| self.bag.take(*at));
        let written = lasting.map(|(at, _)| self.bag.text(at).to_lowercase());
        manner.judging.daily |= written.is_some_and(|written| written.contains("day") || written.contains("night"))
            && (in_a_row
                || episode.is_some()
                || lasting.is_some_and(|(at, _)| {
                    self.bag.text(at).contains("consecutive") || self.bag.text(at).contains("row")
                }));
        let shortest = lasting
            .map(|(_, length)| length)
            .or(episode.and_then(|(days, _)| Some(i64::from(days?) * DAY)))
            .unwrap_or(0);
        let counts_length = counted
            .is_some_and(|(_, thing)| matches!(thing, Thing::Part(_) | Thing::Night | Thing::Minute | Thing::Reading));
        let is_plural = things.iter().any(|(_, plural)| *plural) || episode.is_some_and(|(_, plural)| plural);
        let report = if in_a_row && lasting.is_none() && !is_plural && !has_longest {
            // "Most days in a row", "maximum number of consecutive days".
            for word in [Word::Most(true), Word::Extreme(true), Word::Statistic(Statistic::Max)] {
                let is_own = |at: &usize| {
                    self.bag.before(*at).is_none_or(|before| self.bag.thing(before).is_none())
                        || self.bag.find_words(|word| matches!(word, Word::Thing(..)).then_some(())).is_empty()
                };
                self.bag
                    .position(word)
                    .filter(is_own)
                    .filter(|&at| {
                        self.bag
                            .after(at)
                            .is_none_or(|next| self.subject_at(next).is_none() || word == Word::Most(true))
                    })
                    .inspect(|&at| self.bag.take(at));
            }
            RunReport::Longest
        } else if counts && counts_length && !has_longest {
            RunReport::Total
        } else if counts && !has_longest
            || self.bag.take_word(Word::HowOften)
            || is_plural
                && is_grouped
                && !has_longest
                && !self.bag.has(Word::HowLong)
                && !self.asks_for_rows(usize::MAX)
        {
            RunReport::Count
        } else {
            RunReport::Each
        };
        self.bag.take_word(Word::HowLong);
        Some(Base::Spells { shortest, report })
    }
}
