//! Names from the database: columns, series, places and tables.

use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use sonde_ground::ontology::{Quantity, Signal};
use sonde_ground::place::gazetteer::{Record, Sort};
use sonde_ground::{Layout, names};
use sonde_plan::{Area, Place};
use sonde_series::measures::Statistic;

use super::{Phrase, Recogniser, Term};
use crate::lexicon::{Thing, Word};
use crate::tokens::Shape;
use crate::vocabulary::{Entry, keys};
use crate::{SeriesNames, Vocabulary, World};

/// All that some words may name. Which it is depends on the table that the question turns out to be about.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Name {
    pub quantity: Option<Arc<Quantity>>,
    /// Which of a day's values a name such as "TX" stands for.
    pub aspect: Option<Statistic>,
    /// By dataset and position.
    pub columns: Vec<(usize, usize)>,
    /// What those columns are known to hold.
    pub signal: Option<Arc<Signal>>,
    /// Columns that have this word in their name: the "water" of "temperature of the water".
    pub word_of_columns: Vec<(usize, usize)>,
    /// By dataset, the positions in its `SeriesNames`.
    pub series: Vec<(usize, Vec<usize>)>,
    pub tables: Vec<usize>,
    pub place: Option<Place>,
    /// Built-in places, until one is chosen, each with whether this is its own name.
    pub namesakes: Vec<(Record<'static>, bool)>,
}

impl Name {
    /// Whether it may say what is measured, rather than only where.
    pub fn is_subject(&self) -> bool {
        self.quantity.is_some() || !self.columns.is_empty()
    }

    pub fn is_location(&self) -> bool {
        !self.series.is_empty() || self.place.is_some() || !self.namesakes.is_empty()
    }

    fn names_anything(&self) -> bool {
        self.is_subject() || self.is_location() || !self.tables.is_empty() || !self.word_of_columns.is_empty()
    }
}

#[derive(Clone, Default)]
pub(super) struct Index {
    /// The columns that the ontology has other words for.
    pub signals: Vec<((usize, usize), Arc<Signal>)>,
    columns: FxHashMap<String, Vec<(usize, usize)>>,
    tables: FxHashMap<String, Vec<usize>>,
    /// Words that come before a series' name, such as the "turbine" of `turbine_id`.
    kinds_of_series: Vec<String>,
    series: Vec<Option<Rc<SeriesNames>>>,
}

const JOINERS: &str = "-'./,():#";
/// Within a name and after it.
const MOST_QUOTES: usize = 5;

impl Index {
    pub fn new(world: &dyn World, vocabulary: &Vocabulary) -> Index {
        let mut index = Index { series: vec![None; world.datasets().len()], ..Index::default() };
        for (at, dataset) in world.datasets().iter().enumerate().filter(|(_, dataset)| dataset.has_time()) {
            for (position, column) in dataset.columns.iter().enumerate() {
                let signal =
                    [&column.name].into_iter().chain(&column.alias).find_map(|name| vocabulary.ontology.signal(name));
                index.signals.extend(
                    signal.filter(|_| column.variable.is_none()).map(|signal| ((at, position), signal.clone())),
                );
                for name in [&column.name].into_iter().chain(&column.alias) {
                    index.columns.entry(names::key(name)).or_default().push((at, position));
                }
            }
            index.tables.entry(names::key(&dataset.table)).or_default().push(at);
            index.tables.entry(names::key(&dataset.source)).or_default().push(at);
            index
                .kinds_of_series
                .extend(dataset.ids.iter().flat_map(|id| names::words(id)).filter(|word| word.len() > 2));
        }
        index.columns.values_mut().for_each(Vec::dedup);
        index
    }

    /// Lists the series of the tables whose columns some phrases may mean, or of all. Says whether any are new.
    pub fn list_series(&mut self, world: &dyn World, hints: Option<(&[Phrase], &Vocabulary)>, also: &[usize]) -> bool {
        let holds = |at: usize, quantity: &Arc<Quantity>, vocabulary: &Vocabulary| {
            let mut variables = world.datasets()[at]
                .columns
                .iter()
                .filter_map(|column| vocabulary.ontology.variable(column.variable.as_ref()?));
            variables.any(|variable| variable.quantity == *quantity)
        };
        let is_meant = |at: usize| {
            hints.is_some_and(|(phrases, vocabulary)| {
                phrases.iter().any(|phrase| match &phrase.term {
                    Term::Name(name) => {
                        name.tables.contains(&at)
                            || name.columns.iter().any(|column| column.0 == at)
                            || name.quantity.as_ref().is_some_and(|quantity| holds(at, quantity, vocabulary))
                    }
                    Term::Adjective { quantity, .. } => holds(at, quantity, vocabulary),
                    Term::Concept { concept, .. } | Term::Index(concept) => {
                        holds(at, &concept.variable.quantity, vocabulary)
                    }
                    _ => false,
                })
            })
        };
        let none_is_meant = !(0..self.series.len()).any(is_meant);
        let mut any_new = false;
        for (at, series) in self.series.iter_mut().enumerate() {
            if series.is_none()
                && world.datasets()[at].layout == Layout::Long
                && (none_is_meant || is_meant(at) || also.contains(&at))
            {
                *series = Some(world.series_names(at));
                any_new = true;
            }
        }
        any_new
    }

    /// "Did you mean ...?"
    pub fn near(&self, written: &str, world: &dyn World, places: &[String]) -> Option<String> {
        let columns = world.datasets().iter().flat_map(|dataset| &dataset.columns).map(|column| column.name.as_str());
        let series =
            self.series.iter().flatten().flat_map(|series| &series.all).flat_map(|series| series.identity.names());
        names::did_you_mean(written, columns.chain(series).chain(places.iter().map(String::as_str)))
    }
}

/// A place that is known well enough to be meant by a word that also means something else.
pub(super) fn is_prominent((record, is_own): &(Record, bool)) -> bool {
    *is_own && (record.population >= 100_000 || record.sort == Sort::Country)
}

impl Recogniser<'_> {
    fn look_up(&self, key: &str, written: &str) -> Name {
        let datasets = self.world.datasets();
        let mut columns = self.names.columns.get(key).cloned().unwrap_or_default();
        let is_exact = |&(dataset, column): &(usize, usize)| datasets[dataset].columns[column].name == written;
        // Among columns of one table that differ only in spelling, the one that was written is meant.
        let exact: Vec<(usize, usize)> = columns.iter().copied().filter(is_exact).collect();
        columns.retain(|column| exact.contains(column) || exact.iter().all(|exact| exact.0 != column.0));
        let series = self
            .names
            .series
            .iter()
            .enumerate()
            .filter_map(|(at, series)| Some((at, series.as_ref()?.named(key, written))));
        Name {
            signal: self.names.signals.iter().find(|(at, _)| columns.contains(at)).map(|(_, signal)| signal.clone()),
            columns,
            series: series.filter(|(_, found)| !found.is_empty()).collect(),
            tables: self.names.tables.get(key).cloned().unwrap_or_default(),
            place: self.world.added_place(key).map(|name| Place { area: Area::Added(name.clone()), name }),
            ..Name::default()
        }
    }

    /// The longest name that starts at a token.
    pub(super) fn name(&self, at: usize) -> Option<(usize, Box<Name>)> {
        if matches!(self.tokens.get(at)?.shape, Shape::Sign(_)) {
            return None;
        }
        let named = keys(&self.tokens[at..], JOINERS).map(|(length, key)| {
            let name = Name {
                namesakes: self.namesakes(&key, at..at + length),
                ..self.look_up(&key, self.written(at..at + length))
            };
            // A table called `athens_daily` is that of Athens.
            let has_word =
                |at: &usize| name.is_location() && names::words(&self.world.datasets()[*at].table).contains(&key);
            (
                length,
                Name {
                    tables: name
                        .tables
                        .iter()
                        .copied()
                        .chain((0..self.world.datasets().len()).filter(has_word))
                        .collect(),
                    ..name
                },
            )
        });
        named.filter(|(_, name)| name.names_anything()).last().map(|(length, name)| (length, Box::new(name)))
    }

    fn kind_of_series(&self, at: usize) -> Option<(usize, bool)> {
        let word = &self.tokens[at].text;
        match self.vocabulary.word(&self.tokens[at..]) {
            Some((length, Word::Thing(Thing::Series, plural))) => Some((length, plural)),
            Some((_, word)) if !matches!(word, Word::SortOfPlace(_)) => None,
            _ => self
                .names
                .kinds_of_series
                .iter()
                .find(|kind| *kind == word || word.strip_suffix('s') == Some(kind))
                .map(|kind| (1, kind != word)),
        }
    }

    /// A name in quotes, or after "sensor" or "channel". It is a name whatever else its words mean.
    pub(super) fn introduced_name(&self, at: usize) -> Option<(usize, Term)> {
        let quoted = |at: usize| {
            let quote = self.tokens.get(at).filter(|quote| quote.is("\"|'"))?;
            let is_closed = |close: &usize| self.tokens.get(*close).is_some_and(|close| close.text == quote.text);
            // Between quotes a name may have any signs, and more quotes.
            let with_signs = |close: usize| {
                let written = self.written(at + 1..close);
                let name =
                    Some(names::key(written)).filter(|key| !key.is_empty()).map(|key| self.look_up(&key, written));
                Some((close + 1 - at, Box::new(name.filter(Name::names_anything)?)))
            };
            let plain = self.name(at + 1).filter(|(length, _)| is_closed(&(at + 1 + length)));
            let plain = plain.map(|(length, name)| (length + 2, name));
            plain.or_else(|| (at + 2..self.tokens.len()).filter(is_closed).take(MOST_QUOTES).find_map(with_signs))
        };
        let introduced = || {
            let (mut skipped, _) = self.kind_of_series(at).filter(|(_, plural)| !plural)?;
            skipped +=
                self.tokens[at + skipped..].iter().take_while(|token| token.is("#|id|number|named|called")).count();
            // "Which sensor a ..." names none.
            let is_asked_for = at > 0 && self.tokens[at - 1].is("which|what|each|every|per|by|any");
            // But "days on which sensor 7 ..." does.
            let is_numbered = self.tokens.get(at + skipped).is_some_and(|next| next.whole().is_some());
            let is_asked_for =
                is_asked_for && !(is_numbered && at > 2 && self.tokens[at - 2].is("on|in|during|for|at"));
            let (length, name) = quoted(at + skipped).or_else(|| self.name(at + skipped)).filter(|_| !is_asked_for)?;
            Some((skipped + length, name)).filter(|(length, _)| self.name(at).is_none_or(|(whole, _)| whole < *length))
        };
        let is_numbered = |(length, plural): &(usize, bool)| {
            !plural && self.tokens.get(at + length).is_some_and(|next| next.whole().is_some() && next.year().is_none())
        };
        let unknown = || {
            self.kind_of_series(at)
                .filter(is_numbered)
                .filter(|_| {
                    !(at > 0 && self.is(at - 1, "per|each|by|every|which"))
                        && self.length(at + 1).is_none()
                        && self.name(at).is_none()
                        && self.coordinates(at + 1).is_none()
                        && self.unit(at + 2).is_none()
                })
                .map(|(length, _)| (length + 1, Term::Unknown))
        };
        quoted(at).or_else(introduced).map(|(length, name)| (length, Term::Name(name))).or_else(unknown)
    }

    /// "In History" is no idiom where the user has a place or a series of that name.
    pub(super) fn introduces_own_name(&self, at: usize) -> bool {
        self.is(at, "in|at|for|of")
            && self.name(at + 1).is_some_and(|(_, name)| {
                (name.place.is_some() || !name.series.is_empty())
                    && self.written(at + 1..at + 2).starts_with(char::is_uppercase)
            })
    }

    /// A name, or what the same words mean to the grammar.
    pub(super) fn name_or(&self, at: usize, known: Option<(usize, Term)>) -> Option<(usize, Term)> {
        let Some((length, mut name)) = self.name(at) else { return known.or_else(|| self.last_resort(at)) };
        // "At Output" is a series, even where a channel goes by that word.
        if at > 0 && self.is(at - 1, "in|at") && self.introduces_own_name(at - 1) {
            (name.columns, name.signal) = (Vec::new(), None);
        }
        let Some((known_length, term)) = known.filter(|(known_length, _)| *known_length >= length) else {
            let is_kind = self.kind_of_series(at).filter(|_| length == 1 && !name.is_subject() && !name.is_location());
            return Some(is_kind.map_or((length, Term::Name(name)), |(_, plural)| {
                (1, Term::Word(Word::Thing(Thing::Series, plural)))
            }));
        };
        // "In Reading" is a place, and "the highest reading" is not.
        let follows_preposition = at > 0 && self.tokens[at - 1].is("in|at|for|of");
        // "Reading temperature in May" starts with the town.
        let opens = at == 0
            && matches!(term, Term::Word(Word::Thing(Thing::Reading, false)))
            && self.vocabulary.entry(&self.tokens[1..]).is_some_and(|(_, entry)| !matches!(entry, Entry::Word(_)));
        let looks_proper = (follows_preposition || opens) && self.written(at..at + 1).starts_with(char::is_uppercase);
        let is_own = looks_proper && (!name.series.is_empty() || name.place.is_some());
        match term {
            Term::Name(_) | Term::Concept { .. } | Term::Index(_) | Term::Unit(_) | Term::Word(_)
                if is_own
                    && (known_length == length || matches!(term, Term::Word(Word::Preposition | Word::Filler))) =>
            {
                Some((length, Term::Name(name)))
            }
            _ if known_length > length => Some((known_length, term)),

            Term::Name(subject) if subject.place.is_some() => Some((length, Term::Name(subject))),
            Term::Name(subject) => {
                name.namesakes.clear();
                (name.quantity, name.aspect) = (subject.quantity, subject.aspect);
                Some((length, Term::Name(name)))
            }
            // The words of terrain and of change are also common names for channels, series and tables.
            Term::Cover(_) | Term::Word(Word::Elevation | Word::BaseValue | Word::Ratio | Word::SortOfPlace(_))
                if !name.columns.is_empty() || !name.series.is_empty() || !name.tables.is_empty() =>
            {
                Some((length, Term::Name(name)))
            }
            Term::Concept { .. } | Term::Index(_) | Term::Percentile(_) | Term::Unit(_) if !name.columns.is_empty() => {
                Some((length, Term::Name(name)))
            }
            Term::Word(_) | Term::Adjective { .. } | Term::Cover(_)
                if looks_proper
                    && (!name.series.is_empty() || name.place.is_some() || name.namesakes.iter().any(is_prominent)) =>
            {
                Some((length, Term::Name(name)))
            }
            Term::Word(_) if name.is_location() && self.stands_as_a_name(at..at + length) => {
                Some((length, Term::Name(name)))
            }
            Term::Number(_)
                if follows_preposition
                    && !name.series.is_empty()
                    && self
                        .vocabulary
                        .word(&self.tokens[at + 1..])
                        .is_none_or(|(_, word)| !matches!(word, Word::Thing(..) | Word::InARow | Word::Extreme(_))) =>
            {
                Some((length, Term::Name(name)))
            }
            _ => Some((length, term)),
        }
    }

    /// A word that is nothing else may be a kind of series, or one word of a table's or a column's name.
    fn last_resort(&self, at: usize) -> Option<(usize, Term)> {
        if let Some((length, plural)) = self.kind_of_series(at) {
            return Some((length, Term::Word(Word::Thing(Thing::Series, plural))));
        }
        let has_word = |name: &str| names::words(name).iter().any(|word| names::key(word) == self.tokens[at].text);
        let mut name = Name::default();
        for (position, dataset) in self.world.datasets().iter().enumerate() {
            name.tables.extend((dataset.has_time() && has_word(&dataset.table)).then_some(position));
            let columns = dataset.columns.iter().enumerate().filter(|(_, column)| has_word(&column.name));
            name.word_of_columns.extend(columns.map(|(column, _)| (position, column)));
        }
        name.names_anything().then(|| (1, Term::Name(Box::new(name))))
    }

    /// A channel may be called `max`, `value` or `67`. If nothing else says what is measured, such a word does.
    pub(super) fn find_hidden_subject(&self, phrases: &mut [Phrase]) {
        let says_what = |phrase: &Phrase| match &phrase.term {
            Term::Name(name) => name.is_subject() || !name.series.is_empty(),
            term => matches!(
                term,
                Term::Adjective { .. }
                    | Term::Concept { .. }
                    | Term::Index(_)
                    | Term::Cover(_)
                    | Term::Word(Word::Elevation | Word::Summit(_) | Word::LandCover | Word::Warming)
            ),
        };
        if phrases.iter().any(says_what) {
            return;
        }
        let is_weak =
            |phrase: &Phrase| matches!(phrase.term, Term::Word(Word::Filler | Word::Thing(Thing::Reading, _)));
        let mut hidden: Vec<(bool, usize, Box<Name>)> = Vec::new();
        for (at, phrase) in phrases.iter().enumerate() {
            let is_number = matches!(phrase.term, Term::Number(_));
            let fits = |(length, name): &(usize, Box<Name>)| {
                *length == phrase.tokens.len() && (!name.columns.is_empty() || is_number)
            };
            if let Some((_, name)) = self
                .name(phrase.tokens.start)
                .filter(fits)
                .filter(|_| !matches!(phrase.term, Term::Time(_) | Term::Name(_)))
            {
                hidden.push((is_weak(phrase) && phrase.text.len() > 2 || is_number, at, name));
            }
        }
        if let Some((_, at, name)) = hidden.into_iter().max_by_key(|(is_spare, at, _)| (*is_spare, *at)) {
            phrases[at].term = Term::Name(name);
        }
    }
}
