use sonde_error::{Error, Kind, Result};
use sonde_language::{Understood, World, understand};
use sonde_plan::{Choice, Pick, Plan, Rows, Series};
use sonde_series::calendar::{Cadence, Time, date_of, moment_in_words};

use super::{model, sql_functions};
use crate::catalog::{Database, ontologies, version};
use crate::pg::call::Call;
use crate::pg::error::notice;
use crate::pg::session::Snapshot;
use crate::pg::{datum, heap, spi};
use crate::store::Trust;

/// Each is one more nested join, and planning those takes time that grows with the square of their number.
const MOST_NESTED: usize = 24;

pub(super) fn read(call: &Call) -> Result<(Understood, Database)> {
    let question = call.required(0, "the question")?.text();
    version::check_updated()?;
    heap::begin_question();
    model::check_not_forced()?;
    let database = Database::open(call.arg(1).map(|source| source.oid()))?;
    let understood = understand(&question, &*ontologies::vocabulary(&Snapshot::active())?, &database)?;
    if understood.plan.sides.iter().any(|side| side.reads().len() > MOST_NESTED) {
        return Err(
            Kind::PastLimit.error(format!("the question joins more than {MOST_NESTED} conditions and variables"))
        );
    }
    Ok((understood, database))
}

fn extent_in_words((first, last): (Time, Time), pick: &Pick) -> String {
    let words = |time| {
        if pick.cadence.is_some_and(Cadence::is_subdaily) { moment_in_words(time) } else { date_of(time).to_string() }
    };
    format!("{} to {}", words(first), words(last))
}

/// Why there is nothing to answer from, if there is not. Otherwise no rows mean that nothing qualifies.
fn missing_data(series: &Series, database: &Database) -> Option<Error> {
    let (pick, period) = (series.pick(), series.period());
    let all = Series::Read(pick.clone());
    (!database.has_readings(&all.clone().during(&period))).then(|| {
        let (what, place) = (&pick.title, series.place_words());
        if let Some(extent) = database.extent(&all) {
            let hint = format!("The data{place} covers {}.", extent_in_words(extent, pick));
            return Kind::NoData.error(format!("there are no readings of {what}{place} for {period}")).hint(hint);
        }
        let error = Kind::NoData.error(format!("there are no readings of {what}{place}"));
        if !pick.narrowings.is_empty()
            && database.has_readings(&Series::Read(Pick { narrowings: Vec::new(), ..pick.clone() }))
            && !database.has_series(pick)
        {
            return error.hint("No cell or station of the data meets that description.");
        }
        match database.area(pick).filter(|_| matches!(pick.choice, Choice::Place(_))) {
            Some(area) => error.hint(format!(
                "The data covers latitudes {} to {} and longitudes {} to {}.",
                area.south, area.north, area.west, area.east
            )),
            None => error.hint(format!("Column {} of {} has no values.", pick.column, pick.source)),
        }
    })
}

fn check_data(plan: &Plan, database: &Database) -> Result<()> {
    plan.sides.iter().flat_map(Rows::reads).find_map(|series| missing_data(series, database)).map_or(Ok(()), Err)
}

/// Whether so many rows answer a plan, or only show that readings are missing.
pub(super) fn check_answer(plan: &Plan, database: &Database, rows: usize) -> Result<()> {
    // A comparison with one side missing would read as a win for the other. Bands and classes may be empty.
    let has_groups = plan.sides.len() > 2 && plan.sides.iter().all(|side| !side.series().pick().narrowings.is_empty());
    if rows == 0 || plan.sides.len() > 1 && !has_groups {
        check_data(plan, database)?;
    }
    if rows == 0 {
        plan.sides.iter().find_map(Rows::why_empty).map_or(Ok(()), Err)?;
    }
    Ok(())
}

sql_functions! {
    fn ask(call) {
        let (Understood { plan, .. }, database) = match read(call) {
            Ok(read) => read,
            Err(refusal) => return model::ask(call, &refusal),
        };
        notice(&plan.reading());
        let mut rows = call.rows();
        spi::generated(&plan.to_sql(), |row| rows.push_tuple(row));
        check_answer(&plan, &database, rows.count)?;
        Ok(None)
    }

    fn to_sql(call) {
        let (Understood { plan, .. }, database) = match read(call) {
            Ok(read) => read,
            Err(refusal) => return model::to_sql(call, &refusal),
        };
        check_data(&plan, &database)?;
        Ok(datum::text(plan.to_sql().inlined()))
    }

    fn explain(call) {
        let (Understood { plan, phrases }, database) = match read(call) {
            Ok(read) => read,
            Err(refusal) => return model::explain(call, &refusal),
        };
        let mut rows = call.rows();
        let mut say = |step: &str, detail: &str| rows.push(&[datum::text(step), datum::text(detail)]);
        say("reading", &plan.reading());
        phrases.iter().for_each(|(words, role)| say(role, words));
        let mut rules: Vec<String> = plan.sides.iter().flat_map(|side| plan.rules_of(side)).collect();
        let mut said = std::collections::HashSet::new();
        rules.retain(|rule| said.insert(rule.clone()));
        rules.iter().for_each(|rule| say("rule", rule));
        let mut names: Vec<&String> = plan.sides.iter().flat_map(Rows::reads).map(|series| &series.pick().source).collect();
        names.dedup();
        for (name, source) in names.into_iter().filter_map(|name| Some((name, database.source(name)?))) {
            say("source", &format!("{name}: {}", Trust::of(source, &Snapshot::active()).describe()));
        }
        for (side, search) in plan.sides.iter().filter_map(|side| Some((side, side.search()?))) {
            say("search", &search.pattern.search_in_words(side.series()));
            say("verification", &search.pattern.verification_in_words());
        }
        say("plan", &serde_json::to_string_pretty(&plan.sides).expect("plans are plain data"));
        say("sql", &plan.to_sql().inlined());
        Ok(None)
    }
}
