//! Numbers with what they measure: thresholds, lengths of time, and units.

use std::sync::Arc;

use sonde_error::{Kind, Result};
use sonde_ground::names;
use sonde_ground::ontology::Unit;
use sonde_series::Comparison;
use sonde_series::calendar::{Cadence, DAY, Grain, HOUR, MINUTE, Period, WEEK};

use super::{Phrase, Recogniser, Term};
use crate::lexicon::{Thing, Word};
use crate::time;
use crate::vocabulary::{Entry, Form, keys};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum WrittenUnit {
    Known(Arc<Unit>),
    /// Of whichever scale the variable has.
    Degrees,
    /// A column's own, which the ontology does not know.
    Own(String),
    /// The value is a fraction: the threshold is that percentile of the series itself.
    Percentile,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Limit {
    pub comparison: Comparison,
    pub value: f64,
    pub unit: Option<WrittenUnit>,
}

impl Recogniser<'_> {
    pub(super) fn word(&self, at: usize) -> Option<(usize, Word)> {
        self.vocabulary.word(self.tokens.get(at..)?)
    }

    pub(super) fn is(&self, at: usize, words: &str) -> bool {
        self.tokens.get(at).is_some_and(|token| token.is(words))
    }

    fn has_milliseconds(&self) -> bool {
        self.world
            .datasets()
            .iter()
            .flat_map(|dataset| &dataset.columns)
            .any(|column| column.unit.as_deref() == Some("ms"))
    }

    pub(super) fn unit(&self, at: usize) -> Option<(usize, WrittenUnit)> {
        let tokens = self.tokens.get(at..).filter(|_| !self.is(at, "in"))?;
        let own = || {
            let mut units = self
                .world
                .datasets()
                .iter()
                .flat_map(|dataset| &dataset.columns)
                .filter_map(|column| column.unit.as_ref());
            units.find_map(|unit| {
                Some((keys(tokens, "-/^").find(|(_, key)| *key == names::key(unit))?.0, WrittenUnit::Own(unit.clone())))
            })
        };
        let known = self.vocabulary.unit(tokens).map(|(length, unit)| (length, WrittenUnit::Known(unit.clone())));
        let degrees =
            self.word(at).filter(|(_, word)| *word == Word::Degrees).map(|(length, _)| (length, WrittenUnit::Degrees));
        // A latency's "ms" has the key of "m/s".
        let is_milliseconds = self.is(at, "ms|millis|milliseconds|msec");
        let own = own().filter(|(length, unit)| *unit != WrittenUnit::Own("ms".into()) || *length == 1);
        if is_milliseconds && self.has_milliseconds() {
            return Some((1, WrittenUnit::Own("ms".into())));
        }
        // A column's "mm/s" is its own, and not the flux of rain that is also written so.
        let known = known.filter(|(length, known)| !matches!((&own, known), (Some((same, WrittenUnit::Own(own))), WrittenUnit::Known(unit)) if same == length && own != unit.symbol()));
        [own, degrees, known].into_iter().flatten().max_by_key(|(length, _)| *length)
    }

    /// The unit of the answer. One letter is a unit only after "in" or in brackets.
    pub(super) fn unit_phrase(&self, at: usize) -> Option<(usize, Term)> {
        let (length, unit) = self.unit(at)?;
        let is_introduced =
            at > 0 && (self.is(at - 1, "in|(|[|to|into") || self.is(at, "m") && self.tokens[at - 1].number().is_some());
        (is_introduced || length > 1 || self.tokens[at].text.len() > 1).then_some((length, Term::Unit(unit)))
    }

    /// "30 °C", "freezing" or "5 degrees below zero", and where it ends.
    fn amount(&self, at: usize) -> Option<(usize, f64, Option<WrittenUnit>)> {
        if let Some((length, Word::Freezing)) = self.word(at) {
            return Some((at + length, 0.0, self.vocabulary.ontology.unit("°C").cloned().map(WrittenUnit::Known)));
        }
        if let Some((length, Term::Percentile(fraction))) = self.tokens.get(at).and_then(|_| self.percentile(at)) {
            return Some((at + length, fraction, Some(WrittenUnit::Percentile)));
        }
        let (sign, at) = (if self.is(at, "minus") { -1.0 } else { 1.0 }, at + usize::from(self.is(at, "+|minus")));
        let value = sign * self.tokens.get(at)?.number()?;
        if self.is(at + 1, "s|sec|secs|second|seconds") && self.has_milliseconds() {
            return Some((at + 2, value * 1000.0, Some(WrittenUnit::Own("ms".into()))));
        }
        if self.is(at + 1, "k") && self.written(at + 1..at + 2) == "k" && value < 200.0 {
            return Some((at + 2, value * 1000.0, None));
        }
        let (end, unit) = self.unit(at + 1).map_or((at + 1, None), |(length, unit)| (at + 1 + length, Some(unit)));
        Some(if self.is(end, "below") && self.is(end + 1, "zero") {
            (end + 2, -value, unit)
        } else {
            (end, value, unit)
        })
    }

    /// "days" after a number, and where it ends. Whether the word is plural or the days are in a row comes third.
    fn duration(&self, at: usize) -> Option<(usize, i64, bool)> {
        let at = at + usize::from(self.is(at, "-"));
        let (length, thing, plural) = match self.word(at) {
            _ if self.is(at, "h|d|min|mins")
                || self.is(at, "m")
                    && self.is(
                        at + 1,
                        "buckets|bins|intervals|window|windows|straight|avg|average|averages|rolling|steps",
                    )
                    && !self.tokens.iter().any(|token| token.is("elevation|altitude|height")) =>
            {
                (
                    1,
                    [("h", Thing::Part(Grain::Hour)), ("d", Thing::Part(Grain::Day))]
                        .into_iter()
                        .find(|(word, _)| self.is(at, word))
                        .map_or(Thing::Minute, |(_, thing)| thing),
                    false,
                )
            }
            Some((length, Word::Thing(thing, plural))) => (length, thing, plural),
            _ => return None,
        };
        let each = match thing {
            Thing::Minute => MINUTE,
            Thing::Part(Grain::Hour) => HOUR,
            Thing::Part(Grain::Day) | Thing::Night => DAY,
            Thing::Part(Grain::Week) => WEEK,
            Thing::Part(Grain::Month) if !plural => Cadence::Month.length() / DAY * DAY,
            _ => return None,
        };
        Some((at + length, each, plural))
    }

    /// Skips a word if it is there.
    fn past(&self, at: usize, wanted: Word) -> usize {
        at + self.word(at).filter(|(_, word)| *word == wanted).map_or(0, |(length, _)| length)
    }

    /// "7-day", "3 consecutive days", "2 hours in a row", "period of 10 days". Plain "3 days" may be the top three.
    pub(super) fn length(&self, at: usize) -> Option<(usize, Term)> {
        let count = self.tokens[at].number().filter(|count| *count > 0.0 && *count < 1e5)?;
        let unit_at = self.past(at + 1, Word::InARow);
        let (unit_end, each, plural) = self.duration(unit_at)?;
        let end = self.past(unit_end, Word::InARow);
        let is_spell = |at| matches!(self.word(at), Some((_, Word::Thing(Thing::Spell, _))));
        let is_of_spell = at >= 2
            && (self.is(at - 1, "of") && is_spell(at - 2) || self.is(at - 1, "over|for|within|in|any|lasting|across"));
        let is_length = !plural || unit_at > at + 1 || end > unit_end || is_spell(end) || is_of_spell || each < DAY;
        is_length.then_some((end - at, Term::Length((count * each as f64) as i64)))
    }

    /// "at least 3 days in a row" or "3 or more days", from the number on. Without a spell it counts days instead.
    fn lasting(&self, at: usize, comparison: Comparison, unit_at: usize) -> Option<(usize, Term)> {
        let count = self.tokens.get(at)?.number().filter(|count| (0.0..1e5).contains(count))?;
        let in_a_row_at = self.past(unit_at, Word::InARow);
        let (unit_end, each, _) = self.duration(in_a_row_at)?;
        let end = self.past(unit_end, Word::InARow);
        let is_spell = |at| {
            matches!(self.word(at), Some((_, Word::Thing(Thing::Spell, _) | Word::InARow)))
                || self.is(at, "for|lasting|lasted|longer|gone|went|sustained")
        };
        let is_episode = |at| matches!(self.vocabulary.entry(&self.tokens[at..]), Some((_, Entry::Concept { concept, as_spell, .. })) if *as_spell || concept.minimum_days.is_some());
        let is_lasting = in_a_row_at > unit_at
            || end > unit_end
            || (0..at).any(|at| is_spell(at) && !self.is(at, "for") || is_episode(at))
            || (at.saturating_sub(3)..at).any(is_spell);
        let shortest = (count * each as f64) as i64 + i64::from(comparison == Comparison::Above);
        (is_lasting && comparison.wants_high() == Some(true)).then_some((end, Term::Lasting(shortest)))
    }

    pub(super) fn threshold(&self, at: usize) -> Option<(usize, Term)> {
        let (end, term) = self.between(at).or_else(|| self.compared(at)).or_else(|| self.or_beyond(at))?;
        Some((end - at, term))
    }

    fn between(&self, at: usize) -> Option<(usize, Term)> {
        let is_announced = self.is(at, "between|from");
        let (middle, low, first_unit) = self.amount(at + usize::from(is_announced))?;
        let (end, high, unit) =
            self.is(middle, if is_announced { "and|to|-" } else { "to|-" }).then(|| self.amount(middle + 1))??;
        // "At 1000-1500 m" needs no such word.
        (is_announced || low < high && matches!(&unit, Some(WrittenUnit::Known(unit)) if unit.symbol() == "m"))
            .then_some(())?;
        let limit = |comparison, value, own: &Option<WrittenUnit>| Limit {
            comparison,
            value,
            unit: own.clone().or(unit.clone()).or(first_unit.clone()),
        };
        let limits = vec![
            limit(Comparison::AtLeast, low.min(high), &first_unit),
            limit(Comparison::AtMost, low.max(high), &unit),
        ];
        Some((end, Term::Threshold(limits, None)))
    }

    fn compared(&self, start: usize) -> Option<(usize, Term)> {
        // "Never above 30" is about a whole day or spell, and not about each reading.
        let at = if self.is(start, "never") { start } else { self.past(start, Word::Not) };
        let (length, comparison, quantity) = match self.vocabulary.entry(self.tokens.get(at..)?)? {
            (length, Entry::Word(Word::Compare(comparison))) => (length, *comparison, None),
            (length, Entry::Word(Word::Reach)) if self.is(at, "reach|reaches|reached|reaching|hit|hits") => {
                let is_low = self.amount(at + length).is_some_and(|(_, value, _)| value < 0.0);
                (length, if is_low { Comparison::AtMost } else { Comparison::AtLeast }, None)
            }
            (length, Entry::Adjective { quantity, high, form: Form::Comparative }) if self.is(at + length, "than") => {
                (length + 1, if *high { Comparison::Above } else { Comparison::Below }, Some(quantity.clone()))
            }
            _ => return None,
        };
        let comparison = if at > start { comparison.negated() } else { comparison };
        let at = at
            + length
            + self.tokens[at + length..]
                .iter()
                .take_while(|token| token.is("the|a|its|their|local|threshold|of|value|level"))
                .count();
        // "The most rain over three days in a row" is in just three.
        let is_window = self.is(start, "over")
            && self.tokens[..start]
                .iter()
                .any(|token| token.is("most|wettest|heaviest|highest|hottest|warmest|coldest|lowest|maximum|largest"));
        if let Some(lasting) = self.lasting(at, comparison, at + 1).filter(|_| !is_window) {
            return Some(lasting);
        }
        let (end, value, unit) = self.amount(at)?;
        // "Exceeded 10% of the time" is a percentile.
        (!(self.is(start, "exceeded")
            && self.is(end - 1, "percent")
            && self.is(end, "of")
            && self.is(end + 2, "time")))
        .then_some(())?;
        // "Warmer than the 30-year mean."
        (unit.is_some() || !self.is(end + usize::from(self.is(end, "-")), "year|yr") || value == 1.0).then_some(())?;
        // "Above the 1991-2020 mean", "wetter than 2013" and "over 7 days" are no thresholds.
        let time = time::Parser::new(self.question, &self.tokens, at, self.calendar, false).phrase();
        let is_year = quantity.is_some() && self.tokens[at].year().is_some();
        let is_time =
            unit.is_none() && (is_year || time.is_ok_and(|time| time.is_some_and(|(length, _)| at + length > end)));
        let is_dated = is_time
            && (self.tokens[at].year().is_some() && (is_year || self.is(end, "-")) || self.is(start, "over|past"));
        (!(is_dated || self.duration(end).is_some() && self.is(start, "over|past")))
            .then_some((end, Term::Threshold(vec![Limit { comparison, value, unit }], quantity)))
    }

    /// "5 mm or more", "3 days or more".
    fn or_beyond(&self, at: usize) -> Option<(usize, Term)> {
        let beyond = |at| {
            self.word(at).and_then(|(length, word)| {
                if let Word::OrBeyond(comparison) = word { Some((at + length, comparison)) } else { None }
            })
        };
        if let Some((end, term)) = self.lasting(at, Comparison::AtLeast, at + 1)
            && let Some((end, Comparison::AtLeast)) = beyond(end)
        {
            return Some((self.past(end, Word::InARow), term));
        }
        let (end, value, unit) = self.amount(at)?;
        let (end, comparison) = beyond(end).filter(|(end, _)| {
            self.tokens.get(*end).is_none_or(|next| next.number().is_none() || next.year().is_some())
        })?;
        let (end, unit) =
            self.unit(end).filter(|_| unit.is_none()).map_or((end, unit), |(length, unit)| (end + length, Some(unit)));
        self.lasting(at, comparison, end)
            .or(Some((end, Term::Threshold(vec![Limit { comparison, value, unit }], None))))
    }

    /// "Over 2010" and "between 1900 and 2000" may be years or values. They are values if other years are named.
    pub(super) fn settle_years(&self, phrases: &mut [Phrase]) -> Result<()> {
        let is_dated =
            |phrase: &Phrase| matches!(&phrase.term, Term::Time(time) if matches!(time.items[0], Period::Span { .. }));
        let is_condition =
            |phrase: &Phrase| matches!(phrase.term, Term::Threshold(..) | Term::Concept { .. } | Term::Index(_));
        for at in 0..phrases.len() {
            let (start, length) = (phrases[at].tokens.start, phrases[at].tokens.len());
            let others = || phrases.iter().enumerate().filter(|(other, _)| *other != at).map(|(_, phrase)| phrase);
            let has_other_years = others().any(is_dated);
            match &phrases[at].term {
                Term::Time(_) if has_other_years && self.is(start, "between") && !others().any(is_condition) => {
                    if let Some((_, threshold)) = self.threshold(start).filter(|(found, _)| *found == length) {
                        phrases[at].term = threshold;
                    }
                }
                Term::Threshold(..)
                    if !has_other_years
                        && length == 2
                        && self.is(start, "over")
                        && self.tokens[start + 1].year().is_some() =>
                {
                    let needs_one = |phrase: &Phrase| {
                        matches!(
                            phrase.term,
                            Term::Word(
                                Word::HowMany
                                    | Word::HowLong
                                    | Word::HowOften
                                    | Word::Longest(_)
                                    | Word::First(_)
                                    | Word::Cross(_)
                                    | Word::Stay
                                    | Word::Reach
                            )
                        )
                    };
                    if others().any(needs_one) && !others().any(is_condition) {
                        let year = &self.tokens[start + 1].text;
                        return Err(Kind::Ambiguous
                            .error(format!("\"over {year}\" may be a year or a threshold"))
                            .hint(format!("Write \"in {year}\" or \"above {year}\".")));
                    }
                    if let Some((1, time)) =
                        time::Parser::new(self.question, &self.tokens, start + 1, self.calendar, false).phrase()?
                    {
                        phrases[at].term = Term::Time(time);
                    }
                }
                Term::Word(Word::Compare(_)) if self.is(start, "over") && !self.is(start + 1, "and|or|vs|versus") => {
                    phrases[at].term = Term::Word(Word::Preposition)
                }
                _ => {}
            }
        }
        Ok(())
    }
}

/// "10 mm of rain or more" has its subject in the middle.
pub(super) fn join_split_thresholds(phrases: &mut [Phrase]) {
    for end in 0..phrases.len() {
        let Term::Word(Word::OrBeyond(comparison)) = phrases[end].term else { continue };
        let Some((at, value)) = (end.saturating_sub(4)..end)
            .find_map(|at| if let Term::Number(value) = phrases[at].term { Some((at, value)) } else { None })
        else {
            continue;
        };
        let unit = if let Term::Unit(unit) = &phrases[at + 1].term { Some(unit.clone()) } else { None };
        phrases[end].term = Term::Break;
        // The threshold takes the unit's place, so that its subject still follows it.
        let place = at + usize::from(unit.is_some());
        phrases[at].term = Term::Break;
        phrases[place].term = Term::Threshold(vec![Limit { comparison, value, unit }], None);
    }
}
