//! Finds a question that works, as near to the refused one as a few tries allow.

use sonde_error::{Error, Kind};

use super::account::{Account, MOST_BYTES, blamed};
use super::plain;
use super::text::{find, on_one_line, quoted, replaced, without};
use super::trial::Trial;
use crate::World;

/// Of each kind: the error's choices, places, variables and tables.
const MOST_NAMES: usize = 2;

pub(super) fn question(question: &str, error: &Error, account: &Account, trial: &Trial) -> Option<String> {
    let question = on_one_line(question);
    let mut tried = vec![question.clone()];
    let mut works = |text: &String| {
        let is_new = !tried.contains(text);
        tried.push(text.clone());
        is_new && trial.plan(text).is_ok_and(|plan| !trial.lacks_readings(&plan))
    };
    let mut edited = || {
        let renamed = with_other_names(&question, error, account, trial).into_iter().find(&mut works);
        renamed.or_else(|| shortened(&question, account, trial))
    };
    let edited = if question.len() <= MOST_BYTES { edited() } else { None };
    edited.or_else(|| plain::questions(account, trial).into_iter().find(works))
}

/// With a choice that the error offers, or a name of this database, in place of what it blames or else at the end.
fn with_other_names(question: &str, error: &Error, account: &Account, trial: &Trial) -> Vec<String> {
    // Some town is spelled nearly like any word, so a near name counts only where a name is wanted.
    let offered = error.hint.iter().filter(|_| error.kind != Kind::NotUnderstood).flat_map(|hint| quoted(hint));
    let mut names: Vec<String> =
        offered.filter(|name| find(question, name).is_none()).take(MOST_NAMES).map(String::from).collect();
    let has_subject = account.phrase("concept").or(account.phrase("variable")).is_some();
    match (error.kind, account.blamed.as_slice()) {
        (Kind::Unknown, [_]) if has_subject => {
            names.extend(trial.added_places().into_iter().take(MOST_NAMES));
        }
        (Kind::Unknown, [_]) => names.extend(plain::subjects(trial).take(MOST_NAMES).map(|(name, _)| name)),
        (Kind::Ambiguous, []) if has_subject => {
            let tables = trial.datasets().iter().filter(|dataset| dataset.has_time());
            let named = tables.filter(|dataset| error.message.contains(&format!("{}.", dataset.source)));
            names.extend(named.take(MOST_NAMES).map(|dataset| format!("in {}", dataset.table)));
        }
        _ => {}
    }
    let sentence = question.trim_end_matches(['?', '.']);
    let with = |name: String| match account.blamed.as_slice() {
        [] => Some(format!("{sentence} {name}{}", &question[sentence.len()..])),
        [words] => replaced(question, words, &name),
        _ => None,
    };
    names.into_iter().filter_map(with).collect()
}

/// Without the words that are blamed, and then without what was only there for them, as "except" may be.
fn shortened(question: &str, account: &Account, trial: &Trial) -> Option<String> {
    let cut = |text: &str, words: &str| without(text, words, |word| account.ends_a_phrase(word));
    let ([words], [_, _, ..]) = (&account.blamed[..], &account.understood[..]) else { return None };
    let mut text = cut(question, words)?;
    let plan = match trial.plan(&text) {
        Ok(plan) => plan,
        Err(error) => {
            text = cut(&text, blamed(&text, &error).last()?)?;
            trial.plan(&text).ok()?
        }
    };
    (!trial.lacks_readings(&plan)).then_some(text)
}
