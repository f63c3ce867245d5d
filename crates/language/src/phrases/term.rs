//! What a phrase can be.

use std::ops::Range;
use std::sync::Arc;

use sonde_ground::ontology::{Concept, Quantity, Variable};
use sonde_plan::{Cover, Narrowing};
use sonde_series::calendar::Period;

use super::{Limit, Name, WrittenUnit};
use crate::lexicon::Word;
use crate::time::TimePhrase;
use crate::vocabulary::Form;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Term {
    Word(Word),
    Name(Box<Name>),
    Adjective {
        quantity: Arc<Quantity>,
        high: bool,
        form: Form,
    },
    Concept {
        concept: Arc<Concept>,
        as_spell: bool,
        plural: bool,
    },
    /// A concept that is one number for a period.
    Index(Arc<Concept>),
    Cover(Cover),
    /// "level 2", of a legend.
    Level(u8),
    /// Latitudes, if true, or longitudes, from one to another.
    Axis(bool, f64, f64),
    /// "within 20 km of".
    Radius(f64),
    Narrowing(Narrowing),
    /// The period that anomalies or percentiles are taken against.
    Base(Period),
    Time(TimePhrase),
    /// One limit, or the two of "between". The quantity is that of "warmer than".
    Threshold(Vec<Limit>, Option<Arc<Quantity>>),
    /// "for at least three days", in microseconds.
    Lasting(i64),
    /// "7-day", in microseconds.
    Length(i64),
    Unit(WrittenUnit),
    Number(f64),
    Ordinal(u32),
    Percentile(f64),
    /// All that a question says of the shape that it seeks.
    Shape(Box<crate::assemble::Asked>),
    /// Punctuation.
    Break,
    Unknown,
}

impl Term {
    pub fn of_variable(variable: &Variable) -> Term {
        Term::Name(Box::new(Name {
            quantity: Some(variable.quantity.clone()),
            aspect: variable.aspect,
            ..Name::default()
        }))
    }

    /// What `explain` calls it; None for filler.
    pub fn role(&self) -> Option<&'static str> {
        Some(match self {
            Term::Break | Term::Word(Word::Filler | Word::Preposition | Word::And | Word::Defined) => return None,
            Term::Shape(_) | Term::Word(Word::Motif(_)) => "shape",
            Term::Name(name) if name.is_subject() => "variable",
            Term::Name(_) => "location",
            Term::Adjective { .. } => "variable",
            Term::Concept { .. } | Term::Index(_) => "concept",
            Term::Cover(_) | Term::Level(_) | Term::Narrowing(_) => "terrain",
            Term::Axis(..) | Term::Radius(_) => "location",
            Term::Base(_) => "baseline",
            Term::Time(_) => "time",
            Term::Threshold(..) => "threshold",
            Term::Lasting(_) | Term::Length(_) => "length",
            Term::Unit(_) => "unit",
            Term::Number(_) | Term::Ordinal(_) => "number",
            Term::Percentile(_)
            | Term::Word(Word::Statistic(_) | Word::Median | Word::Extreme(_) | Word::OnAverage) => "statistic",
            Term::Word(Word::Periodic(_) | Word::Each(_) | Word::PartByPart(_)) => "grouping",
            Term::Word(_) | Term::Unknown => "operation",
        })
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Phrase<'q> {
    pub term: Term,
    pub text: &'q str,
    /// What it was read as, if that is not what was written.
    pub corrected: Option<String>,
    pub(super) tokens: Range<usize>,
    /// Whether it stands in for the words that were written there.
    pub(super) is_reworded: bool,
}

impl<'q> Phrase<'q> {
    /// One that the question implies, and that errors blame on these words.
    pub fn implying(&self, term: Term) -> Phrase<'q> {
        Phrase { term, corrected: None, ..self.clone() }
    }

    pub fn word(&self) -> Option<Word> {
        if let Term::Word(word) = self.term { Some(word) } else { None }
    }

    /// Whether it says what is measured.
    pub fn is_subject(&self) -> bool {
        match &self.term {
            Term::Name(name) => name.is_subject(),
            term => matches!(term, Term::Adjective { .. } | Term::Concept { .. } | Term::Index(_)),
        }
    }
}
