//! The error for words that are not known.

use sonde_error::{Error, Kind, listed};

use super::{Phrase, Recogniser, Term};
use crate::lexicon::{Thing, Word};

impl Recogniser<'_> {
    /// Names the words that are not understood, and says whether they look like a place or a variable.
    pub(super) fn refusal(&self, phrases: &[Phrase]) -> Error {
        let is_unknown = |phrase: &Phrase| matches!(phrase.term, Term::Unknown);
        let first = phrases.iter().position(is_unknown).unwrap_or(0);
        let is_capitalised = |phrase: &Phrase| phrase.text.starts_with(char::is_uppercase);
        let before = phrases[..first]
            .iter()
            .rev()
            .find(|phrase| !["the", "\"", "'"].contains(&phrase.text))
            .map(|phrase| &phrase.term);
        let stretches = phrases.chunk_by(|a, b| (is_unknown(a) || a.text == "-") && (is_unknown(b) || b.text == "-"));
        let unknown: Vec<&str> = stretches
            .filter(|stretch| stretch.iter().any(is_unknown))
            .map(|s| self.written(s[0].tokens.start..s[s.len() - 1].tokens.end))
            .collect();
        let has_subject = phrases.iter().any(Phrase::is_subject)
            || phrases.iter().all(|phrase| phrase.term.role().is_none() || is_unknown(phrase));
        let is_introduced =
            matches!(before, Some(Term::Word(Word::Thing(Thing::Series, false)))) || phrases[first].tokens.len() > 1;
        let is_measured = phrases[..first].iter().any(|phrase| phrase.term.role() == Some("statistic"));
        let word = unknown[0];
        if unknown.len() == 1
            && has_subject
            && (is_introduced
                || matches!(before, Some(Term::Word(Word::Preposition))) && is_capitalised(&phrases[first]))
        {
            let near = self.names.near(word, self.world, &self.places_like(word));
            let hint = near.unwrap_or_else(|| {
                format!("Add a place with SELECT sonde.add_place({}, '<GeoJSON>');", sonde_plan::quote_literal(word))
            });
            return Kind::Unknown.error(format!("no place or series is called \"{word}\"")).hint(hint);
        }
        if is_introduced || !has_subject && is_measured {
            let hint =
                self.names.near(word, self.world, &[]).unwrap_or_else(|| crate::assemble::what_there_is(self.world));
            return Kind::Unknown.error(format!("no variable or channel is called \"{word}\"")).hint(hint);
        }
        let understood: Vec<String> = phrases
            .iter()
            .filter(|phrase| !is_unknown(phrase))
            .filter_map(|phrase| Some(format!("{} \"{}\"", phrase.term.role()?, phrase.text)))
            .collect();
        let error = Kind::NotUnderstood
            .error(format!("did not understand {}", listed(unknown.iter().map(|words| format!("\"{words}\"")), "and")));
        let error =
            if understood.is_empty() { error } else { error.detail(format!("Understood: {}.", understood.join(", "))) };
        error.hint(
            self.names
                .near(word, self.world, &self.places_like(word))
                .unwrap_or_else(|| crate::assemble::example(self.world)),
        )
    }
}
