//! Recognises phrases: at each token, the longest thing that starts there.

mod background;
mod codes;
mod demonyms;
mod motif;
mod name;
mod place;
mod refusal;
mod repeated;
mod rewording;
mod signals;
mod spelling;
mod term;
mod threshold;

use std::borrow::Cow;
use std::ops::Range;
use std::rc::Rc;

use sonde_error::Result;
use sonde_ground::names;

pub(crate) use self::name::Name;
pub(crate) use self::term::{Phrase, Term};
pub(crate) use self::threshold::{Limit, WrittenUnit};
use crate::lexicon::Word;
use crate::time::{self, Calendar};
use crate::tokens::{Shape, Token};
use crate::vocabulary::Entry;
use crate::{Vocabulary, World};

fn has_unknown(phrases: &[Phrase]) -> bool {
    phrases.iter().any(|phrase| phrase.term == Term::Unknown)
}

#[derive(Clone)]
pub(crate) struct Recogniser<'a> {
    question: &'a str,
    tokens: Cow<'a, [Token]>,
    vocabulary: &'a Vocabulary,
    world: &'a dyn World,
    calendar: &'a Calendar,
    names: Rc<name::Index>,
    has_condition: bool,
    is_about_shapes: bool,
}

impl<'a> Recogniser<'a> {
    pub fn new(
        question: &'a str,
        tokens: &'a [Token],
        vocabulary: &'a Vocabulary,
        world: &'a dyn World,
        calendar: &'a Calendar,
    ) -> Self {
        let names = Rc::new(name::Index::new(world, vocabulary));
        Recogniser {
            question,
            tokens: tokens.into(),
            vocabulary,
            world,
            calendar,
            names,
            has_condition: false,
            is_about_shapes: false,
        }
    }

    pub fn phrases(mut self, is_about_shapes: bool) -> Result<Vec<Phrase<'a>>> {
        self.is_about_shapes = is_about_shapes;
        let mut phrases = self.with_series()?;
        self.make_plain(&mut phrases);
        if has_unknown(&phrases) {
            if self.find_small_town(&mut phrases) {
                self.reword(&mut phrases);
            }
            phrases = self.corrected(phrases)?;
        }
        self.find_unknown_place(&mut phrases)?;
        if has_unknown(&phrases) {
            return Err(self.refusal(&phrases));
        }
        self.resolve_places(&mut phrases)?;
        self.find_hidden_subject(&mut phrases);
        threshold::join_split_thresholds(&mut phrases);
        repeated::name_repeated_parts(&mut phrases);
        Ok(phrases)
    }

    fn with_series(&mut self) -> Result<Vec<Phrase<'a>>> {
        let mut phrases = self.pass()?;
        // Listing a table's series can take a scan, so only those of tables that the question may be about are listed.
        self.has_condition =
            phrases.iter().any(|phrase| matches!(phrase.term, Term::Threshold(..) | Term::Concept { .. }));
        let by_signal = self.tables_with_signals(&phrases);
        if Rc::make_mut(&mut self.names).list_series(self.world, Some((&phrases, self.vocabulary)), &by_signal)
            || self.has_condition
        {
            phrases = self.pass()?;
        }
        if has_unknown(&phrases) && Rc::make_mut(&mut self.names).list_series(self.world, None, &[]) {
            phrases = self.pass()?;
        }
        Ok(phrases)
    }

    /// Leaves only words that the grammar has, or that are not known at all.
    fn make_plain(&self, phrases: &mut Vec<Phrase<'a>>) {
        self.read_signals(phrases);
        self.reword(phrases);
        self.spend_background(phrases);
        self.imply_channels(phrases);
        self.spend_idle(phrases);
        demonyms::read(phrases);
    }

    /// A word that is written as a name, where a name may stand, is one that we do not know.
    fn spend_idle(&self, phrases: &mut [Phrase]) {
        for phrase in phrases.iter_mut().filter(|phrase| phrase.term == Term::Unknown && phrase.tokens.len() == 1) {
            let at = phrase.tokens.start;
            let is_proper =
                at > 0 && self.is(at - 1, "in|at|for|of|near|and") && phrase.text.starts_with(char::is_uppercase);
            let is_of_snow =
                self.is(at, "depth|deep|pack") && self.tokens.iter().any(|token| token.text.starts_with("snow"));
            if (is_of_snow || crate::idle::is_idle(&self.tokens[at].text)) && !is_proper {
                phrase.term = Term::Word(Word::Filler);
            }
        }
    }

    fn written(&self, tokens: Range<usize>) -> &'a str {
        self.question
            .get(self.tokens[tokens.start].range.start..self.tokens[tokens.end - 1].range.end)
            .unwrap_or_default()
    }

    fn pass(&self) -> Result<Vec<Phrase<'a>>> {
        let mut phrases: Vec<Phrase> = Vec::new();
        let mut at = 0;
        while at < self.tokens.len() {
            let (length, term) = self.phrase(at)?;
            phrases.push(Phrase {
                term,
                text: self.written(at..at + length),
                corrected: None,
                tokens: at..at + length,
                is_reworded: false,
            });
            at += length;
        }
        self.settle_years(&mut phrases)?;
        Ok(phrases)
    }

    fn phrase(&self, at: usize) -> Result<(usize, Term)> {
        if let Some(name) = self.introduced_name(at) {
            return Ok(name);
        }
        let time = time::Parser::new(self.question, &self.tokens, at, self.calendar, self.has_condition).phrase();
        // "The fall" and "the last fall" are no season where they are a stage.
        let is_stage = |length: usize| self.is(at + length - 1, "fall") && self.motif(at + length - 1).is_some();
        let time = time.map(|time| time.filter(|(length, _)| !is_stage(*length)));
        // In order of preference, where they are equally long.
        let others = [
            self.coordinates(at),
            self.radius(at),
            self.code(at),
            self.threshold(at),
            self.length(at),
            self.percentile(at),
            self.layout_note(at),
            self.winter_note(at),
            self.entry(at),
            self.unit_phrase(at),
        ];
        let other = match others.into_iter().flatten().rev().max_by_key(|(length, _)| *length) {
            Some((2, Term::Word(_))) if self.introduces_own_name(at) => Some((1, Term::Word(Word::Preposition))),
            other => other,
        };
        let known = match (time, other) {
            (Ok(Some((length, _))), Some(other)) if other.0 > length => Some(other),
            (Ok(Some((length, time))), _) => Some((length, Term::Time(time))),
            (Err(_), Some(threshold @ (length, Term::Threshold(..))))
                if self.tokens[at + length - 1].year().is_none() =>
            {
                Some(threshold)
            }
            (Err(error), _) => return self.name(at).map(|(length, name)| (length, Term::Name(name))).ok_or(error),
            (Ok(None), other) => other,
        };
        let known = known.or(match self.tokens[at].shape {
            Shape::Number(number) => Some((1, Term::Number(number))),
            Shape::Ordinal(nth) => Some((1, Term::Ordinal(nth))),
            Shape::Sign(sign) if ".,;:?!()[]\"'-".contains(sign) => Some((1, Term::Break)),
            _ => None,
        });
        let known = self.name_or(at, known).unwrap_or((1, Term::Unknown));
        let is_longer = |length: usize| known.0 > length && !matches!(known.1, Term::Word(Word::Filler));
        Ok(self.motif(at).filter(|(length, _)| !is_longer(*length) || self.is(at, "fall")).unwrap_or(known))
    }

    fn entry(&self, at: usize) -> Option<(usize, Term)> {
        let (mut length, mut entry) = self.vocabulary.entry(&self.tokens[at..])?;
        // The "day" of "rain day by day".
        if length > 1 && matches!(self.word(at + length - 1), Some((3.., Word::PartByPart(_)))) {
            (length, entry) = self.vocabulary.entry(&self.tokens[at..at + length - 1])?;
        }
        let term = match entry.clone() {
            // The "or" of "below 0 or above 30".
            Entry::Word(Word::OrBeyond(_))
                if length > 1
                    && self
                        .tokens
                        .get(at + length)
                        .is_some_and(|next| next.number().is_some() && next.year().is_none()) =>
            {
                return self.vocabulary.word(&self.tokens[at..=at]).map(|(_, word)| (1, Term::Word(word)));
            }
            Entry::Word(word) => Term::Word(word),
            Entry::Quantity(quantity) => Term::Name(Box::new(Name { quantity: Some(quantity), ..Name::default() })),
            Entry::Variable(variable) => Term::of_variable(&variable),
            Entry::Adjective { quantity, high, form } => Term::Adjective { quantity, high, form },
            // "ID" is ice days, and "id" and "I'd" are not.
            Entry::Concept { .. }
                if ["id", "ids"].contains(&names::key(self.written(at..at + length)).as_str())
                    && !self.written(at..at + 1).starts_with("ID") =>
            {
                return (length > 1).then_some((length, Term::Word(Word::Filler)));
            }
            Entry::Cover(_) if self.is(at, "cities|towns") && at > 0 && self.is(at - 1, "largest|biggest") => {
                Term::Word(Word::SortOfPlace(true))
            }
            Entry::Cover(class) => Term::Cover(class),
            Entry::Concept { concept, .. } if concept.index.is_some() => Term::Index(concept),
            // A code such as "R20mm" or "FD" is a number of days.
            Entry::Concept { concept, as_spell, plural } => {
                let is_code = length == 1
                    && (self.tokens[at].text.contains(|letter: char| letter.is_ascii_digit())
                        || self.tokens[at].text.len() <= 2);
                Term::Concept { concept, as_spell, plural: plural || is_code }
            }
        };
        Some((length, term))
    }
}
