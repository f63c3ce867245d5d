//! Channels that a question does not call by their names: "mem", "the slowest host", "above 200 MW", "all sensors".

use sonde_ground::{Layout, names};

use super::{Name, Phrase, Recogniser, Term, WrittenUnit};
use crate::lexicon::{Thing, Word};
use crate::vocabulary::Form;

/// A table and a position in it.
type Column = (usize, usize);

/// Words that mean the same table, if its name or its id is one of them.
const KINDS: [&str; 3] = [
    "host|hosts|server|servers|box|boxes|machine|machines|node|nodes|vm|vms|fleet|cluster|prod",
    "station|stations|gauge|gauges|river|rivers",
    "plant|boiler|turbine|generator|mwh|gwh",
];

const LONGEST_LABEL: usize = 4;

/// Some phrases that are a word for these columns.
struct Mention {
    length: usize,
    columns: Vec<Column>,
    degree: Option<(bool, Form)>,
}

fn name_of<'p>(phrase: &'p Phrase) -> Option<&'p Name> {
    if let Term::Name(name) = &phrase.term { Some(name) } else { None }
}

impl<'a> Recogniser<'a> {
    fn mention(&self, phrases: &[Phrase]) -> Option<Mention> {
        let (mut key, mut found) = (String::new(), None);
        for (at, phrase) in phrases.iter().take(LONGEST_LABEL).enumerate() {
            self.tokens[phrase.tokens.clone()].iter().for_each(|token| names::extend_key(&mut key, &token.text));
            for (signal, degree) in self.vocabulary.signal_words(&key) {
                let mention = found.take().filter(|shorter: &Mention| shorter.length == at + 1);
                let mention =
                    found.insert(mention.unwrap_or(Mention { length: at + 1, columns: Vec::new(), degree: *degree }));
                mention.columns.extend(self.names.signals.iter().filter(|(_, own)| own == signal).map(|(at, _)| *at));
            }
        }
        found.filter(|mention| !mention.columns.is_empty())
    }

    pub(super) fn tables_with_signals(&self, phrases: &[Phrase]) -> Vec<usize> {
        let mentions = (0..phrases.len()).filter_map(|at| self.mention(&phrases[at..]));
        let nouns = mentions.filter(|mention| mention.degree.is_none());
        nouns.flat_map(|mention| mention.columns).map(|(table, _)| table).chain(self.tables_by_kind()).collect()
    }

    fn tables_by_kind(&self) -> Vec<usize> {
        let kinds: Vec<&str> =
            KINDS.into_iter().filter(|kind| self.tokens.iter().any(|token| token.is(kind))).collect();
        let tables = self.world.datasets().iter().enumerate().filter(|(_, dataset)| {
            let mut own = dataset.ids.iter().chain([&dataset.table]).flat_map(|name| names::words(name));
            !kinds.is_empty() && own.any(|word| kinds.iter().any(|kind| kind.split('|').any(|known| known == word)))
        });
        tables.map(|(at, _)| at).collect()
    }

    fn columns_in(&self, unit: &WrittenUnit) -> Vec<Column> {
        let symbol = match unit {
            WrittenUnit::Known(unit) => unit.symbol(),
            WrittenUnit::Own(symbol) => symbol,
            _ => return Vec::new(),
        };
        let tables = self.world.datasets().iter().enumerate().filter(|(_, dataset)| dataset.has_time());
        let columns = tables.flat_map(|(table, dataset)| {
            dataset.columns.iter().enumerate().map(move |(at, column)| ((table, at), column))
        });
        columns
            .filter(|(_, column)| column.variable.is_none() && column.unit.as_deref() == Some(symbol))
            .map(|(at, _)| at)
            .collect()
    }

    /// The tables of sensors that the question's other words point to.
    fn context(&self, phrases: &[Phrase]) -> Vec<usize> {
        let mut tables = self.tables_by_kind();
        for (at, phrase) in phrases.iter().enumerate() {
            match &phrase.term {
                Term::Name(name) => {
                    tables.extend(name.series.iter().map(|(table, _)| table).chain(&name.tables));
                    let is_shared = self
                        .mention(&phrases[at..=at])
                        .is_some_and(|mention| mention.columns.iter().any(|column| !name.columns.contains(column)));
                    tables.extend(name.columns.iter().filter(|_| !is_shared).map(|(table, _)| table));
                }
                Term::Threshold(limits, _)
                    if let Some(unit) = &limits[0].unit
                        && !is_ordinary(unit) =>
                {
                    tables.extend(self.columns_in(unit).into_iter().map(|(table, _)| table))
                }
                _ => {}
            }
        }
        tables.sort_unstable();
        tables.dedup();
        tables
    }

    fn channel(&self, columns: Vec<Column>) -> Term {
        let signal = self.names.signals.iter().find(|(at, _)| columns.contains(at)).map(|(_, signal)| signal.clone());
        Term::Name(Box::new(Name { columns, signal, ..Name::default() }))
    }

    /// A column's own name wins, unless the rest of the question is about another table.
    pub(super) fn read_signals(&self, phrases: &mut Vec<Phrase<'a>>) {
        if self.names.signals.is_empty() {
            return;
        }
        let context = self.context(phrases);
        let is_named = |phrase: &Phrase| phrase.is_subject() && !matches!(phrase.term, Term::Adjective { .. });
        for wants_adjectives in [false, true] {
            for at in 0.. {
                let Some(phrase) = phrases.get(at) else { break };
                let mention = self.mention(&phrases[at..]).filter(|_| {
                    !phrase.is_reworded
                        && !phrase
                            .tokens
                            .start
                            .checked_sub(1)
                            .is_some_and(|before| self.is(before, "in|at") && self.introduces_own_name(before))
                });
                let Some(Mention { length, mut columns, degree }) = mention else { continue };
                let own = name_of(phrase).filter(|_| length == 1).map_or(Vec::new(), |name| name.columns.clone());
                let is_in_context = |columns: &[Column]| columns.iter().any(|(table, _)| context.contains(table));
                let others = || {
                    phrases
                        .iter()
                        .enumerate()
                        .filter(|(other, _)| !(at..at + length).contains(other))
                        .map(|(_, other)| other)
                };
                let is_alone = !others().any(is_named);
                let is_unknown =
                    phrase.term == Term::Unknown && !crate::idle::is_idle(&self.tokens[phrase.tokens.start].text);
                let is_spare =
                    length == 1 && (phrase.term.role().is_none() || phrase.term == Term::Unknown && !is_unknown);
                // "The turbidity level", "output the highest pressure", "the power plant".
                let is_idle = is_spare && (at > 0 && is_named(&phrases[at - 1]) || self.is(phrase.tokens.end, "the|a"))
                    || self.is(phrases[at + length - 1].tokens.end, "plant|station")
                        && self.is(phrase.tokens.start, "power");
                let is_meant = match degree {
                    None if !own.is_empty() => is_in_context(&columns) && !is_in_context(&own),
                    None => {
                        is_in_context(&columns)
                            && !(is_spare
                                && !is_alone
                                && others().any(|other| {
                                    other.is_subject() && name_of(other).is_none_or(|name| name.signal.is_none())
                                }))
                            || is_unknown
                            || length > 1
                            || is_alone && phrase.term == Term::Unknown
                    }
                    Some(_) => is_unknown || is_alone && is_in_context(&columns),
                };
                if degree.is_some() != wants_adjectives
                    || is_idle
                    || !is_meant
                    || self.is_about_shapes && !is_alone && !is_unknown && matches!(phrase.word(), Some(Word::Motif(_)))
                {
                    continue;
                }
                if is_in_context(&columns) {
                    columns.retain(|(table, _)| context.contains(table));
                }
                let is_said = others().any(|other| name_of(other).is_some_and(|name| name.columns == columns));
                let tokens = phrase.tokens.start..phrases[at + length - 1].tokens.end;
                let channel = Phrase {
                    text: self.written(tokens.clone()),
                    tokens,
                    is_reworded: true,
                    ..phrase.implying(self.channel(columns))
                };
                let word = degree.map(|(high, form)| match form {
                    Form::Superlative => Word::Most(high),
                    Form::Comparative => Word::More(high),
                    Form::Plain => Word::Degree(high),
                });
                let follows_most = at > 0 && matches!(phrases[at - 1].word(), Some(Word::Most(_) | Word::More(_)));
                let word = word
                    .filter(|word| !(follows_most && *word == Word::Degree(true)))
                    .map(|word| channel.implying(Term::Word(word)));
                let channel = (degree.is_none() || !is_said).then_some(channel);
                phrases.splice(at..at + length, word.into_iter().chain(channel));
            }
        }
    }

    pub(super) fn imply_channels(&self, phrases: &mut Vec<Phrase<'a>>) {
        self.name_by_word(phrases);
        self.name_by_unit(phrases);
        // "cpu mem", "highs lows".
        for at in (1..phrases.len()).rev() {
            let are_two = |a: &Name, b: &Name| {
                a.quantity.is_none()
                    && b.quantity.is_none()
                    && a.is_subject()
                    && b.is_subject()
                    && a.columns != b.columns
                    && a.columns[0].0 == b.columns[0].0
                    || a.aspect.zip(b.aspect).is_some_and(|(a, b)| a != b)
            };
            if name_of(&phrases[at - 1]).zip(name_of(&phrases[at])).is_some_and(|(a, b)| are_two(a, b))
                && !phrases.iter().any(|phrase| matches!(phrase.term, Term::Threshold(..)))
            {
                phrases.insert(at, phrases[at].implying(Term::Word(Word::And)));
            }
        }
        self.name_all(phrases);
        // Readings go missing from all of a table's columns at once.
        if let ([table], false) = (&self.context(phrases)[..], phrases.iter().any(Phrase::is_subject))
            && let Some(at) = phrases.iter().position(|phrase| phrase.word() == Some(Word::Missing))
        {
            phrases.insert(at + 1, phrases[at].implying(self.channel(vec![(*table, 0)])));
        }
    }

    /// "The boiler" is `boiler_temp`, but not in "boiler pressure".
    fn name_by_word(&self, phrases: &mut [Phrase<'a>]) {
        for at in 0..phrases.len() {
            let Some(name) = name_of(&phrases[at]).filter(|name| !name.is_subject() && !name.is_location()) else {
                continue;
            };
            let [column] = name.word_of_columns[..] else { continue };
            let is_beside = |phrase: &Phrase| {
                name_of(phrase).is_some_and(|other| {
                    other.quantity.is_none() && other.columns.iter().any(|other| other.0 == column.0)
                })
            };
            let is_judged = phrases[at + 1..]
                .iter()
                .find(|next| {
                    next.term.role().is_some()
                        && !matches!(next.word(), Some(Word::Reach | Word::Stay | Word::Cross(_)))
                })
                .is_some_and(|next| match &next.term {
                    Term::Threshold(limits, _) => limits[0]
                        .unit
                        .as_ref()
                        .is_none_or(|unit| *unit == WrittenUnit::Degrees || self.columns_in(unit).contains(&column)),
                    _ => false,
                });
            let is_described = phrases.iter().any(|phrase| {
                matches!(phrase.term, Term::Adjective { .. })
                    || name_of(phrase).is_some_and(|name| name.quantity.is_some())
            });
            if !phrases.iter().any(Phrase::is_subject)
                && (is_judged || phrases.iter().any(|phrase| phrase.word() == Some(Word::Now)))
            {
                phrases[at].term = self.channel(vec![column]);
            } else if phrases.iter().any(is_beside) && !is_described {
                phrases[at].term = Term::Word(Word::Filler);
            }
        }
    }

    /// "Above 200 MW" is about the one channel in that unit.
    fn name_by_unit(&self, phrases: &mut Vec<Phrase<'a>>) {
        let context = self.context(phrases);
        for at in (0..phrases.len()).rev() {
            let unit = match &phrases[at].term {
                Term::Threshold(limits, _) if let Some(unit) = &limits[0].unit => unit,
                Term::Unit(unit) if !phrases.iter().any(Phrase::is_subject) => unit,
                _ => continue,
            };
            let mut columns = self.columns_in(unit);
            let has_subject = phrases.iter().any(Phrase::is_subject);
            columns.retain(|(table, _)| context.contains(table) || !is_ordinary(unit));
            let is_named = |phrase: &Phrase| {
                name_of(phrase).is_some_and(|name| name.columns.iter().any(|column| columns.contains(column)))
            };
            // Directly after a name, it is that channel's threshold in another unit.
            let is_owned = phrases[..at]
                .iter()
                .rfind(|before| {
                    before.term.role().is_some()
                        && !matches!(before.word(), Some(Word::Reach | Word::Stay | Word::Cross(_)))
                })
                .is_some_and(Phrase::is_subject)
                && !phrases[at.saturating_sub(2)..at]
                    .iter()
                    .any(|before| ["at", "running", "when", "while"].contains(&before.text));
            let is_of_another = is_owned || has_subject && is_ordinary(unit);
            if columns.len() == 1 && !phrases.iter().any(is_named) && !is_of_another {
                phrases.insert(at, phrases[at].implying(self.channel(columns)));
            }
        }
    }

    /// "All sensors" of a table with a column for each, and a host's "metrics".
    fn name_all(&self, phrases: &mut Vec<Phrase<'a>>) {
        let is_all = |phrase: &Phrase| {
            [
                "sensors",
                "metrics",
                "channels",
                "tags",
                "parameters",
                "everything",
                "readings",
                "stats",
                "values",
                "vitals",
                "status",
            ]
            .contains(&phrase.text.to_lowercase().as_str())
        };
        let Some(at) = phrases.iter().position(is_all).filter(|_| !phrases.iter().any(Phrase::is_subject)) else {
            return;
        };
        let (datasets, mut tables) = (self.world.datasets(), self.context(phrases));
        if tables.is_empty()
            && (phrases[at].text.eq_ignore_ascii_case("sensors")
                || at > 0
                    && phrases[at.saturating_sub(2)..at].iter().any(|before| before.text.eq_ignore_ascii_case("all")))
            && !phrases.iter().any(|phrase| name_of(phrase).is_some_and(Name::is_location))
            && datasets.iter().any(|dataset| dataset.layout != Layout::Long)
        {
            tables.extend((0..datasets.len()).filter(|&at| datasets[at].layout == Layout::Wide));
        }
        let is_asked_for = at > 0
            && phrases[at - 1]
                .word()
                .is_some_and(|word| word == Word::HowMany || phrases[at - 1].text.eq_ignore_ascii_case("which"));
        let [table] = tables[..] else { return };
        if phrases.iter().any(|phrase| phrase.word() == Some(Word::Missing))
            || datasets[table].columns.len() < 2
            || is_asked_for
            || phrases.iter().any(|phrase| matches!(phrase.term, Term::Threshold(..)))
        {
            return;
        }
        let all = phrases[at].clone();
        let channels = (0..datasets[table].columns.len())
            .flat_map(|column| [self.channel(vec![(table, column)]), Term::Word(Word::And)]);
        let is_summed = phrases.iter().any(|phrase| {
            matches!(phrase.term.role(), Some("statistic" | "grouping"))
                || matches!(phrase.word(), Some(Word::Now | Word::First(_)))
        });
        let is_dated = phrases.iter().any(|phrase| matches!(phrase.term, Term::Time(_)));
        let rows = match () {
            () if is_summed => vec![],
            () if is_dated => vec![Word::List, Word::Thing(Thing::Reading, true)],
            () => vec![Word::Now],
        };
        phrases.splice(at..=at, rows.into_iter().map(Term::Word).chain(channels).map(|term| all.implying(term)));
    }
}

/// A unit that weather or terrain has too, and that therefore points to no table.
fn is_ordinary(unit: &WrittenUnit) -> bool {
    matches!(unit, WrittenUnit::Known(unit) if ["temperature", "share", "speed"].contains(&unit.dimension.as_str()) || unit.dimension == "length" && unit.per_seconds.is_none())
}
