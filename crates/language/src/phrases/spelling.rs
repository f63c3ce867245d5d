//! Corrects a typo, but only when one reading of it is plausible.

use sonde_error::Result;

use super::{Phrase, Recogniser, Term};
use crate::tokens::Shape;

/// More unknown words than this are another language or another subject, not typos.
const MOST_TYPOS: usize = 4;

/// Short words have too many real neighbours ("moist" and "most", "mouth" and "month"), so in those only swapped
/// and doubled letters count as slips.
fn is_slip(written: &str, known: &str) -> bool {
    if written.len() < 4 || known.len() < 4 || written.len().abs_diff(known.len()) > 2 || written[..1] != known[..1] {
        return false;
    }
    let letters = |word: &str| {
        let mut letters = word.as_bytes().to_vec();
        letters.dedup();
        letters.sort_unstable();
        letters
    };
    match strsim::osa_distance(written, known) {
        1 => written.len().max(known.len()) >= 7 || letters(written) == letters(known),
        2 => written.len() >= 9 && known.len() >= 10,
        _ => false,
    }
}

impl<'a> Recogniser<'a> {
    pub(super) fn correction(&self, written: &str) -> Option<String> {
        let columns = self
            .world
            .datasets()
            .iter()
            .flat_map(|dataset| &dataset.columns)
            .flat_map(|column| sonde_ground::names::words(&column.name));
        let mut near: Vec<String> =
            self.vocabulary.spellings.iter().filter(|known| is_slip(written, known)).cloned().collect();
        near.extend(columns.filter(|known| is_slip(written, known)));
        let least = near.iter().map(|known| strsim::osa_distance(written, known)).min()?;
        near.retain(|known| strsim::osa_distance(written, known) == least);
        // A word and its plural are one reading.
        near.iter()
            .all(|known| known.trim_end_matches('s') == near[0].trim_end_matches('s'))
            .then(|| near.swap_remove(0))
    }

    pub(super) fn corrected(&mut self, phrases: Vec<Phrase<'a>>) -> Result<Vec<Phrase<'a>>> {
        let unknown = phrases
            .iter()
            .filter(|phrase| matches!(phrase.term, Term::Unknown) && phrase.tokens.len() == 1)
            .map(|phrase| phrase.tokens.start);
        let is_word = |at: &usize| {
            self.tokens[*at].shape == Shape::Word
                && self.tokens[*at].text.bytes().all(|letter| letter.is_ascii_lowercase())
        };
        let corrections: Vec<(usize, String)> = unknown
            .take(MOST_TYPOS)
            .filter(is_word)
            .filter_map(|at| Some((at, self.correction(&self.tokens[at].text)?)))
            .collect();
        if corrections.is_empty() {
            return Ok(phrases);
        }
        for (at, word) in &corrections {
            let corrected = crate::tokens::tokens(word).remove(0);
            let token = &mut self.tokens.to_mut()[*at];
            (token.shape, token.text) = (corrected.shape, corrected.text);
        }
        let mut phrases = self.pass()?;
        self.make_plain(&mut phrases);
        for (at, word) in corrections {
            if let Some(phrase) = phrases.iter_mut().find(|phrase| phrase.tokens.contains(&at)) {
                // A name that is nearly a word of no consequence is more likely a place that we do not know.
                let written = self.written(at..at + 1);
                if at > 0
                    && written.starts_with(char::is_uppercase)
                    && matches!(phrase.term, Term::Word(_))
                    && self.tokens[at - 1].is("in|at|for|of")
                    && !phrase.is_reworded
                {
                    phrase.term = Term::Unknown;
                }
                phrase.corrected = Some(format!("read \"{written}\" as \"{word}\""));
            }
        }
        Ok(phrases)
    }
}
