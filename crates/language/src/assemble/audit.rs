//! A last check that nothing was lost on the way: what the words name must show in the plan.

use sonde_error::Result;
use sonde_plan::{Plan, Rows};
use sonde_series::calendar::{Grain, Period};
use sonde_series::measures::Statistic;

use super::words::Words;
use crate::World;
use crate::lexicon::{Thing, Word};
use crate::phrases::Term;
use crate::vocabulary::Form;

fn leaves_out(side: &Rows, period: &Period) -> bool {
    side.reads()
        .iter()
        .any(|series| Period::all(vec![series.period(), period.clone()]).spans(&period.hull()).is_empty())
}

pub(super) fn check(words: &Words, plan: &Plan, world: &dyn World) -> Result<()> {
    let is_said = |text: &str| plan.reading().to_lowercase().contains(&text.to_lowercase());
    let is_read = |&(dataset, column): &(usize, usize)| {
        let column = &world.datasets()[dataset].columns[column];
        plan.sides.iter().flat_map(Rows::reads).any(|series| series.pick().column == column.name)
            || is_said(column.alias.as_ref().unwrap_or(&column.name))
            || is_said(&column.name.replace('_', " "))
    };
    let is_lost = |at: &usize| match &words.0[*at].term {
        Term::Name(name) if name.quantity.is_none() && !name.is_location() && name.tables.is_empty() => {
            !name.columns.is_empty() && !name.columns.iter().any(is_read)
        }
        Term::Time(time) if time.excluded && time.is_dated() => {
            !time.items.iter().all(|item| plan.sides.iter().any(|side| leaves_out(side, item)))
        }
        Term::Word(Word::Statistic(Statistic::Stddev)) => !is_said("standard deviation"),
        // A search runs on the readings themselves, and not on their departures from normal.
        Term::Word(Word::Anomaly) => {
            plan.sides.iter().any(|side| side.search().is_some()) && !is_said("anomal") && !is_said("unusual")
        }
        // "The wettest month" is among all months, and not among the Mays.
        Term::Word(Word::Thing(Thing::Part(Grain::Month), false)) => {
            at.checked_sub(1)
                .is_some_and(|before| matches!(words.0[before].term, Term::Adjective { form: Form::Superlative, .. }))
                && !is_said("month")
        }
        // "Annual means with a running mean" asks for both.
        Term::Word(Word::Rolling) => {
            let with = (at.saturating_sub(5)..*at).find(|&at| words.is_text(at, "with|plus|alongside"));
            plan.sides.len() == 1
                && with.is_some_and(|with| {
                    words.0[..with].iter().any(|phrase| phrase.text.contains("mean") || phrase.text.contains("average"))
                })
        }
        _ => false,
    };
    (0..words.0.len()).find(is_lost).map_or(Ok(()), |at| Err(words.misfit(at, "Ask about that on its own.")))
}
