//! The kinds of phrase that a rule can name.

use sonde_series::calendar::{ALL_TIME, DAY, Grain, Period};
use sonde_series::measures::Statistic;

use crate::lexicon::{Thing, Word};
use crate::phrases::{Name, Phrase, Term, WrittenUnit};
use crate::time::TimePhrase;
use crate::vocabulary::Form;

type Test = fn(&Phrase) -> bool;

pub(super) enum Class {
    Kind(Test),
    /// `@snow`, `@discharge`: a quantity or a signal, by the first word of its label.
    Measuring(&'static str),
}

fn name(phrase: &Phrase, test: impl Fn(&Name) -> bool) -> bool {
    matches!(&phrase.term, Term::Name(name) if test(name))
}

fn time(phrase: &Phrase, test: impl Fn(&TimePhrase) -> bool) -> bool {
    matches!(&phrase.term, Term::Time(time) if test(time))
}

fn lasts_at_most(time: &TimePhrase, length: i64) -> bool {
    time.is_dated() && time.items[0].hull().end - time.items[0].hull().start <= length
}

macro_rules! word {
    ($pattern:pat) => {
        |phrase| matches!(phrase.word(), Some($pattern))
    };
}

macro_rules! term {
    ($pattern:pat) => {
        |phrase| matches!(phrase.term, $pattern)
    };
}

#[rustfmt::skip]
const KINDS: &[(&str, Test)] = &[
    ("SUBJECT", |phrase| phrase.is_subject()),
    ("NAMED", |phrase| name(phrase, Name::is_subject)),
    ("SENSOR", |phrase| name(phrase, |name| name.is_subject() && name.quantity.is_none())),
    ("COUNT", |phrase| name(phrase, |name| name.signal.as_ref().is_some_and(|signal| signal.is_count))),
    ("WEATHER", |phrase| phrase.is_subject() && !name(phrase, |name| name.quantity.is_none())),
    ("PLACE", |phrase| name(phrase, |name| !name.is_subject() && name.is_location())),
    ("MEMBER", |phrase| name(phrase, |name| !name.series.is_empty())),
    ("CONCEPT", term!(Term::Concept { .. })),
    ("INDEX", term!(Term::Index(_))),
    ("COVER", term!(Term::Cover(_))),
    ("ADJECTIVE", term!(Term::Adjective { form: Form::Plain, .. })),
    ("COMPARATIVE", term!(Term::Adjective { form: Form::Comparative, .. } | Term::Word(Word::More(_)))),
    ("SUPERLATIVE", term!(Term::Adjective { form: Form::Superlative, .. } | Term::Word(Word::Extreme(_) | Word::Most(_) | Word::Top(_) | Word::Longest(_)))),
    ("HIGHEST", word!(Word::Extreme(true) | Word::Statistic(Statistic::Max))),
    ("LOWEST", word!(Word::Extreme(false) | Word::Statistic(Statistic::Min))),
    ("STATISTIC", |phrase| phrase.term.role() == Some("statistic")),
    ("MEAN", word!(Word::Statistic(Statistic::Mean) | Word::OnAverage)),
    ("SPREAD", word!(Word::Statistic(Statistic::Stddev | Statistic::Variance) | Word::Variation)),
    ("GROUPING", |phrase| phrase.term.role() == Some("grouping")),
    ("OPERATION", |phrase| phrase.term.role() == Some("operation") && !matches!(phrase.term, Term::Unknown | Term::Word(Word::List))),
    ("LIMIT", term!(Term::Threshold(..))),
    ("PLAINLIMIT", |phrase| matches!(&phrase.term, Term::Threshold(limits, None) if limits[0].unit.is_none() && limits[0].value.abs() < 60.0)),
    ("DEGREES", |phrase| matches!(&phrase.term, Term::Threshold(limits, _) if !matches!(&limits[0].unit, Some(WrittenUnit::Known(unit)) if unit.dimension == "length"))),
    ("ABOVE", |phrase| matches!(&phrase.term, Term::Threshold(limits, _) if limits[0].comparison.wants_high() == Some(true))),
    ("BELOW", |phrase| matches!(&phrase.term, Term::Threshold(limits, _) if limits[0].comparison.wants_high() == Some(false))),
    ("MORETHAN", |phrase| matches!(phrase.term, Term::Threshold(..)) && phrase.text.starts_with("more than")),
    ("LASTSEASON", |phrase| time(phrase, |time| time.is_dated() && !lasts_at_most(time, 27 * DAY) && lasts_at_most(time, 92 * DAY)) && phrase.text.starts_with("last ") && !phrase.text.contains("month")),
    ("CELSIUS", |phrase| matches!(&phrase.term, Term::Threshold(limits, _) if matches!(&limits[0].unit, Some(WrittenUnit::Known(unit)) if unit.dimension == "temperature") || limits[0].unit == Some(WrittenUnit::Degrees))),
    ("ONEDAY", |phrase| time(phrase, |time| lasts_at_most(time, DAY))),
    ("NUMBER", term!(Term::Number(_))),
    ("ORDINAL", term!(Term::Ordinal(_))),
    ("UNIT", term!(Term::Unit(_) | Term::Word(Word::Degrees))),
    ("LENGTH", term!(Term::Length(_))),
    ("LASTING", term!(Term::Lasting(_))),
    ("TIME", term!(Term::Time(_))),
    ("DATE", |phrase| time(phrase, TimePhrase::is_dated)),
    ("FEWYEARS", |phrase| time(phrase, |time| lasts_at_most(time, 3600 * DAY) || time.items[0].hull().end == ALL_TIME.end && time.is_dated())),
    ("YEARS", |phrase| time(phrase, |time| time.is_dated() && !lasts_at_most(time, 366 * DAY))),
    ("RANGE", |phrase| time(phrase, |time| time.ends.is_some() || time.items.len() > 1)),
    ("ONEYEAR", |phrase| time(phrase, |time| lasts_at_most(time, 366 * DAY))),
    ("ONEMONTH", |phrase| time(phrase, |time| lasts_at_most(time, 31 * DAY))),
    ("SEASON", |phrase| time(phrase, |time| matches!(time.items[0], Period::Days(..)))),
    ("SEASONS", |phrase| time(phrase, |time| matches!(time.items[0], Period::Days(..))) && phrase.text.ends_with('s')),
    ("CLOCK", |phrase| time(phrase, |time| time.items[0].has_clock())),
    ("BRIEF", |phrase| time(phrase, |time| time.items[0].has_clock() || lasts_at_most(time, DAY / 2))),
    ("FEWDAYS", |phrase| time(phrase, |time| lasts_at_most(time, 14 * DAY) && !lasts_at_most(time, DAY))),
("FLOWLIMIT", |phrase| matches!(&phrase.term, Term::Threshold(limits, _) if matches!(&limits[0].unit, Some(WrittenUnit::Known(unit)) if unit.symbol() == "m³/s"))),
("PART", word!(Word::Thing(Thing::Part(_) | Thing::Minute | Thing::Night, false))),
    ("PARTS", word!(Word::Thing(Thing::Part(_) | Thing::Minute | Thing::Night, true))),
    ("YEARLY", word!(Word::Periodic(Grain::Year) | Word::PartByPart(Grain::Year) | Word::Thing(Thing::Part(Grain::Year | Grain::Decade), _))),
    ("THINGS", word!(Word::Thing(_, true))),
    ("SERIES", word!(Word::Thing(Thing::Series, _))),
    ("SPELL", word!(Word::Thing(Thing::Spell, _) | Word::InARow)),
    ("VERSUS", word!(Word::Against | Word::Than | Word::Comparison)),
    ("NORMAL", word!(Word::Baseline | Word::Anomaly)),
    ("TREND", word!(Word::Trend | Word::Warming | Word::Evolution | Word::Change)),
    ("CORRELATION", word!(Word::Correlation)),
    ("NOW", word!(Word::Now)),
    ("PROPER", |phrase| phrase.text.starts_with(char::is_uppercase) && (phrase.term == Term::Unknown || name(phrase, |name| !name.namesakes.is_empty()))),
    ("SHAPE", word!(Word::Motif(_))),
];

impl Class {
    pub fn named(name: &'static str) -> Class {
        let kind = || KINDS.iter().find(|(own, _)| *own == name).unwrap_or_else(|| panic!("no class is called {name}"));
        name.strip_prefix('@').map_or_else(|| Class::Kind(kind().1), Class::Measuring)
    }

    pub fn holds(&self, phrase: &Phrase) -> bool {
        match self {
            Class::Kind(test) => test(phrase),
            Class::Measuring(word) => name(phrase, |name| {
                let labels = name
                    .quantity
                    .iter()
                    .map(|quantity| &quantity.labels)
                    .chain(name.signal.iter().map(|signal| &signal.labels));
                labels.into_iter().any(|labels| labels[0].starts_with(word))
            }),
        }
    }
}
