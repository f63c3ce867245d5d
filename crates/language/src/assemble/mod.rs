//! Puts phrases together by their types.
//!
//! A question is first taken apart: into `sides` if it compares, and into what it says of `change` and of `terrain`.
//! What is left each time has a subject, a place and a period, maybe conditions, and one innermost measure (`base`),
//! around which go groupings, rankings and further statistics (`levels`, `rows`).

mod anomaly;
mod asides;
mod assembler;
mod audit;
mod bag;
mod base;
mod change;
mod clauses;
mod correlation;
mod cues;
mod doubts;
mod episodes;
mod grouping;
mod idioms;
mod index;
mod items;
mod levels;
mod moving;
mod narrowing;
mod pace;
mod present;
mod record;
mod rivals;
mod rows;
mod series;
mod shapes;
mod shares;
mod sides;
mod standing;
mod stretches;
mod subject;
mod terrain;
mod two_parts;
mod units;
mod words;

use sonde_error::{Kind, Result, listed};
use sonde_plan::{Pick, Plan, Relation, Rows};

use self::assembler::Assembler;
pub(crate) use self::shapes::Asked;
pub(crate) use self::subject::Site;
use self::words::Words;
use crate::phrases::{Phrase, Term};
use crate::{Vocabulary, World};

/// What all the parts of a question share.
struct Planner<'a> {
    vocabulary: &'a Vocabulary,
    world: &'a dyn World,
    southern: bool,
    notes: Vec<String>,
    /// That of the first part.
    site: Option<Site>,
}

impl<'a> Planner<'a> {
    /// Assembles some words, all of which must be used.
    fn assemble<T>(&mut self, words: Words<'a>, work: impl FnOnce(&mut Assembler<'a>) -> Result<T>) -> Result<T> {
        let mut assembler = Assembler::new(words.0, self)?;
        let made = work(&mut assembler)?;
        let (site, notes) = assembler.finish()?;
        self.site.get_or_insert(site);
        notes.into_iter().for_each(|note| self.note(note));
        Ok(made)
    }

    fn question(&mut self, mut words: Words<'a>) -> Result<(Vec<Rows>, Relation)> {
        shapes::read(&mut words, self.world.now(None))?;
        idioms::rewrite(&mut words, self.vocabulary, self.world.now(None));
        let mut words = words.without_repeats();
        self.read_narrowings(&mut words)?;
        self.read_present(&mut words)?;
        self.read_record_time(&mut words)?;
        self.read_record_value(&mut words)?;
        anomaly::read_base(&mut words);
        if let Some(rows) = self.rivals(&words)? {
            return Ok((vec![rows], Relation::Listed));
        }
        let (sides, relation) = self.sides(words)?;
        Ok((sides.into_iter().map(|side| self.side(side)).collect::<Result<_>>()?, relation))
    }

    fn note(&mut self, note: String) {
        self.notes.extend((!self.notes.contains(&note)).then_some(note));
    }

    /// The first variable that some words name, in the first place that they name.
    fn pick(&self, words: &Words<'a>) -> Option<Pick> {
        // "Nights below 0" are about temperature.
        let implied = || {
            let at = words.0.iter().position(|phrase| matches!(phrase.term, Term::Threshold(..)))?;
            Some(words.0[at].implying(Term::of_variable(self.vocabulary.ontology.variable("tmax")?)))
        };
        let subject = words.0.iter().find(|phrase| phrase.is_subject()).cloned().or_else(implied)?;
        let place = sides::locations(words).first().map(|at| words.0[at[0]].clone());
        let hints = words
            .0
            .iter()
            .filter(|phrase| matches!(&phrase.term, Term::Name(name) if !name.is_subject() && !name.is_location()))
            .cloned();
        let mut assembler = Assembler::new(hints.chain(place).chain([subject]).collect(), self).ok()?;
        assembler.spans_series = true;
        assembler.read_target().ok()?;
        assembler.peek()
    }

    fn is_of_fleet(&self, words: &Words<'a>) -> bool {
        self.pick(words).is_some_and(|pick| assembler::is_fleet(&pick, self.world))
    }

    fn measure(&mut self, words: Words<'a>) -> Result<Rows> {
        self.assemble(words, Assembler::measure)
    }
}

pub(crate) fn plan<'a>(
    phrases: Vec<Phrase<'a>>,
    vocabulary: &'a Vocabulary,
    world: &'a dyn World,
    southern: bool,
) -> Result<(Plan, Site)> {
    if world.datasets().is_empty() {
        return Err(Kind::NoData
            .error("no table that you may read is registered")
            .hint("Register one with SELECT sonde.register('my_table');"));
    }
    if phrases.iter().all(|phrase| phrase.term.role().is_none()) {
        return Err(Kind::NotUnderstood.error("the question asks for nothing").hint(example(world)));
    }
    let notes = phrases.iter().filter_map(|phrase| phrase.corrected.clone()).collect();
    let mut planner = Planner { vocabulary, world, southern, notes, site: None };
    let words = Words(phrases);
    let (sides, relation) = match two_parts::split(&words) {
        None => planner.question(words.clone())?,
        Some([first, second]) => {
            let misfit = second.misfit(0, "Ask one question at a time.");
            match [planner.question(first)?, planner.question(second)?] {
                [(first, Relation::Listed), (second, Relation::Listed)] => ([first, second].concat(), Relation::Listed),
                _ => return Err(misfit),
            }
        }
    };
    let relation = sides::checked(relation, &sides)?;
    sides.iter().try_for_each(doubts::check)?;
    let plan = Plan { sides, relation, southern, notes: planner.notes };
    audit::check(&words, &plan, world)?;
    Ok((plan, planner.site.expect("every plan reads a table")))
}

/// What can be asked about, for a hint.
pub(crate) fn what_there_is(world: &dyn World) -> String {
    let mut columns: Vec<&str> = Vec::new();
    for column in world.datasets().iter().flat_map(|dataset| &dataset.columns) {
        columns.extend((!columns.contains(&column.name.as_str())).then_some(column.name.as_str()));
    }
    if columns.is_empty() {
        "Register a table with SELECT sonde.register('my_table');".into()
    } else {
        format!("The data has {}.", listed(columns, "and"))
    }
}

/// A question that works on this database, for a hint.
pub(crate) fn example(world: &dyn World) -> String {
    match world.datasets().iter().filter(|dataset| dataset.has_time()).find_map(|dataset| dataset.columns.first()) {
        Some(column) => {
            format!("Leave those words out, or ask something like: What was the highest {} in each year?", column.name)
        }
        None => what_there_is(world),
    }
}
