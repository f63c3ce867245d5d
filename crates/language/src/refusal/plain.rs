//! Questions of the plainest form: a statistic of a subject, maybe in a place and a period.

use sonde_ground::{Column, Dataset};

use super::account::Account;
use super::trial::Trial;
use crate::World;

const STATISTICS: [&str; 8] = ["mean", "average", "median", "total", "highest", "lowest", "maximum", "minimum"];
/// Series with ids may be unlike things, so the parser does not join them unasked.
const ALL_SERIES: &str = " across all sensors";
/// A period that starts so needs no "in".
const OWN_LEADS: [&str; 15] = [
    "after",
    "before",
    "between",
    "during",
    "each",
    "except",
    "from",
    "in",
    "last",
    "on",
    "since",
    "this",
    "today",
    "until",
    "yesterday",
];

/// Those with the most of the user's phrases come first. The last ones need only a table with a column.
pub(super) fn questions(account: &Account, trial: &Trial) -> Vec<String> {
    let statistic = account.phrase("statistic").map(str::to_lowercase);
    let statistic = statistic.as_deref().filter(|word| STATISTICS.contains(word)).unwrap_or("mean");
    let place = account.phrase("location").map(|place| format!(" in {place}")).unwrap_or_default();
    let time = account.phrase("time").map(period).unwrap_or_default();
    let scopes = [(place.as_str(), time.as_str()), (&place, ""), ("", &time), ("", "")];
    let subjects: Vec<_> = own_subject(account, trial).into_iter().chain(subjects(trial).take(2)).collect();
    let mut questions = match (account.phrase("concept"), subjects.first()) {
        (Some(concept), _) => scopes.map(|(place, time)| format!("{concept} per year{place}{time}")).into(),
        (None, Some(subject)) => scopes.map(|scope| question(statistic, subject, scope)).into(),
        (None, None) => Vec::new(),
    };
    for subject in &subjects {
        let table = format!(" in {}", subject.1.source);
        questions.extend(["", &table].map(|table| question("highest", subject, ("", table))));
    }
    questions
}

fn question(statistic: &str, (name, dataset): &(String, &Dataset), (place, rest): (&str, &str)) -> String {
    let across = if place.is_empty() && !dataset.ids.is_empty() { ALL_SERIES } else { "" };
    format!("What was the {statistic} {name}{place}{rest}{across}?")
}

fn period(words: &str) -> String {
    // The article of "the June 2017 rainfall" is not the period's, as that of "the 2010s" is.
    let is_whole = |rest: &&str| !rest.starts_with(char::is_lowercase) && !rest.ends_with('s');
    let words = words.strip_prefix("the ").filter(is_whole).unwrap_or(words);
    let has_lead =
        OWN_LEADS.iter().any(|lead| words.split(' ').next().is_some_and(|first| first.eq_ignore_ascii_case(lead)));
    format!(" {}{words}", if has_lead { "" } else { "in " })
}

/// What the user's word stands for. The word itself may be no noun, as "windiest" and "rained" are not.
fn own_subject<'a>(account: &Account, trial: &'a Trial) -> Option<(String, &'a Dataset)> {
    let unfitted = account.blamed.first().filter(|_| account.blames_known_words).map(String::as_str);
    let word = account.phrase("variable").or(unfitted)?;
    let plan = ["", ALL_SERIES].into_iter().find_map(|across| trial.plan(&format!("mean {word}{across}")).ok())?;
    let (dataset, column) = trial.position(plan.sides.first()?.series().pick())?;
    let dataset = &trial.datasets()[dataset];
    Some((name(&dataset.columns[column], trial), dataset))
}

/// The names of the columns that can be asked about as they are, each with its table.
pub(super) fn subjects<'a>(trial: &'a Trial) -> impl Iterator<Item = (String, &'a Dataset)> {
    let is_ready = |column: &&Column| column.unit.is_some() || column.variable.is_none() || column.is_vague;
    trial.datasets().iter().filter(|dataset| dataset.has_time()).flat_map(move |dataset| {
        dataset.columns.iter().filter(is_ready).map(move |column| (name(column, trial), dataset))
    })
}

fn name(column: &Column, trial: &Trial) -> String {
    match column.variable.as_ref().and_then(|id| trial.vocabulary.ontology.variable(id)) {
        Some(variable) => variable.quantity.labels[0].clone(),
        // A channel's name may be a number or an ordinary word, which only quotes make a name.
        None => format!("\"{}\"", column.name),
    }
}
