//! Which phrases of a refused question were understood, and which were not.

use sonde_error::{Error, Kind, listed};

use super::text::{beginning, blanked, find, quoted};
use super::trial::Trial;

/// Reading takes time for each word, so only so much of a question is read again.
pub(super) const MOST_BYTES: usize = 300;
/// The parser stops at its first kind of trouble, so each further kind takes another reading.
const MOST_READINGS: usize = 3;

pub(super) struct Account {
    /// Each with its role.
    pub understood: Vec<(String, &'static str)>,
    pub blamed: Vec<String>,
    /// They are words of the grammar, which did not fit.
    pub blames_known_words: bool,
    is_whole: bool,
}

/// The words of a question that an error names.
pub(super) fn blamed(question: &str, error: &Error) -> Vec<String> {
    let mut blamed: Vec<String> = Vec::new();
    for words in quoted(&error.message).filter(|words| find(question, words).is_some()) {
        blamed.extend((!blamed.iter().any(|known| known == words)).then(|| words.into()));
    }
    blamed
}

impl Account {
    pub fn of(question: &str, error: &Error, trial: &Trial) -> Account {
        let blames_known_words = error.kind == Kind::NotUnderstood && !error.message.starts_with("did not understand");
        let mut account = Account { understood: Vec::new(), blamed: Vec::new(), blames_known_words, is_whole: false };
        let (mut rest, mut latest) = (question.to_string(), blamed(question, error));
        for _ in 0..MOST_READINGS {
            rest = latest.iter().fold(rest, |rest, words| blanked(&rest, words));
            account.blamed.append(&mut latest);
            match trial.phrases(beginning(&rest, MOST_BYTES)) {
                Ok(understood) => return Account { understood, is_whole: rest.len() <= MOST_BYTES, ..account },
                Err(error) => latest = blamed(&rest, &error),
            }
            if latest.is_empty() {
                break;
            }
        }
        account.blamed.append(&mut latest);
        account
    }

    /// The first phrase in a role.
    pub fn phrase(&self, role: &str) -> Option<&str> {
        self.understood.iter().find(|(_, own)| *own == role).map(|(words, _)| words.as_str())
    }

    pub fn ends_a_phrase(&self, word: &str) -> bool {
        self.understood.iter().any(|(words, _)| words.rsplit(' ').next() == Some(word))
    }

    pub fn in_words(&self, kind: Kind) -> String {
        let mut phrases: Vec<String> =
            self.understood.iter().map(|(words, role)| format!("{role} \"{}\"", words.trim_matches('"'))).collect();
        phrases.dedup();
        let understood = if phrases.is_empty() { "nothing".into() } else { phrases.join(", ") };
        let blamed = listed(self.blamed.iter().map(|words| format!("\"{words}\"")), "and");
        let missed = match (kind, self.blamed.is_empty()) {
            (Kind::Ambiguous, false) => format!("In doubt: {blamed}."),
            (_, false) => format!("Not understood: {blamed}."),
            (Kind::Ambiguous, true) => "No word is unknown, but they leave a choice open.".into(),
            (_, true) => "No word is unknown, but together they ask for nothing that can be answered.".into(),
        };
        match (self.is_whole, self.blamed.is_empty()) {
            (true, _) => format!("Understood: {understood}. {missed}"),
            (false, false) => format!("Understood so far: {understood}. {missed}"),
            (false, true) => format!("Understood so far: {understood}."),
        }
    }
}
