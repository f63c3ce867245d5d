//! Adds to a refusal what was understood, what was not, and a similar question that works.

mod account;
mod plain;
mod similar;
mod text;
mod trial;

use sonde_error::{Error, Kind};

use self::account::Account;
use self::trial::Trial;
use crate::{Vocabulary, World};

pub(crate) fn explained(error: Error, question: &str, vocabulary: &Vocabulary, world: &dyn World) -> Error {
    if !matches!(error.kind, Kind::NotUnderstood | Kind::Ambiguous | Kind::Unknown) {
        return error;
    }
    let trial = Trial::new(vocabulary, world);
    let account = Account::of(question, &error, &trial);
    let similar = similar::question(question, &error, &account, &trial);
    // The parser's own example has not been checked.
    let help = error.hint.clone().filter(|hint| similar.is_none() || *hint != crate::assemble::example(world));
    let offer = similar.map(|question| format!("A similar question that works: {question}"));
    let hint = help.into_iter().chain(offer).reduce(|help, offer| format!("{help} {offer}"));
    Error { detail: Some(account.in_words(error.kind)), hint, ..error }
}
