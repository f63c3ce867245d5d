//! Whether a question is about shapes, and its words for them.

use super::{Recogniser, Term};
use crate::lexicon::Word;
use crate::motifs::{Cue, Motif};
use crate::vocabulary::Entry;

impl Recogniser<'_> {
    /// The motif that starts at a token, unless those words name something in the data or the ontology.
    fn motif_at(&self, at: usize) -> Option<(usize, Cue, Motif)> {
        let (length, cue, motif) = self.vocabulary.motif(&self.tokens[at..])?;
        let before = |back: usize, words: &str| at.checked_sub(back).is_some_and(|at| self.is(at, words));
        let is_season = self.is(at, "fall")
            && (before(1, "in|during|last|this|each|every|since|over")
                || before(1, "the") && before(2, "in|during|over"))
            && !self.is(at + 1, "segment|stage|phase");
        // "In Plateau" is a place, and "the longest plateau" is not.
        let is_capitalised = |at: usize| self.written(at..at + 1).starts_with(char::is_uppercase);
        let is_proper = before(1, "in|at|for|of") && is_capitalised(at);
        let is_name = self.name(at).is_some_and(|(own, name)| {
            let is_the_users = name.is_subject() || !name.series.is_empty() || name.place.is_some();
            own >= length
                && (is_the_users || name.is_location() && (is_proper || own > length && is_capitalised(at + own - 1)))
        });
        // A user's own concept may be called a drought.
        let is_defined = self
            .vocabulary
            .entry(&self.tokens[at..])
            .is_some_and(|(own, entry)| own >= length && !matches!(entry, Entry::Word(_) | Entry::Cover(_)));
        (!is_season && !is_name && !is_defined).then_some((length, cue, motif))
    }

    pub(super) fn motif(&self, at: usize) -> Option<(usize, Term)> {
        self.is_about_shapes
            .then(|| self.motif_at(at))?
            .map(|(length, _, motif)| (length, Term::Word(Word::Motif(motif))))
    }

    /// The surest sign of shapes among the question's words.
    pub fn cue(&self) -> Cue {
        let is_within_a_name = |at: usize| {
            (at.saturating_sub(3)..at).any(|start| {
                let is_proper =
                    self.written(start..start + 1).starts_with(char::is_uppercase) && !self.is(start, "the");
                let name = self
                    .name(start)
                    .filter(|(_, name)| is_proper || name.namesakes.is_empty())
                    .map(|(length, _)| length);
                let entry = self
                    .vocabulary
                    .entry(&self.tokens[start..])
                    .filter(|(_, entry)| !matches!(entry, Entry::Word(word) if *word != Word::AnnualCycle));
                name.max(entry.map(|(length, _)| length)).is_some_and(|length| start + length > at)
            })
        };
        let moves = |at: &usize| matches!(self.vocabulary.motif(&self.tokens[*at..]), Some((_, _, Motif::Move(_))));
        let cue = |at: usize| match self.motif_at(at)? {
            // "Increase" alone asks for a trend, but not with "then" or "suddenly".
            (_, _, Motif::Then | Motif::Sudden) if (0..self.tokens.len()).any(|at| moves(&at)) => {
                Some(if self.is(at, "before|next|later|finally") { Cue::Weak } else { Cue::Likely })
            }
            (length, _, Motif::Best(..)) if at + length < self.tokens.len() && moves(&(at + length)) => {
                Some(Cue::Likely)
            }
            (_, Cue::None, _) => None,
            (_, cue, _) => (!is_within_a_name(at)).then_some(cue),
        };
        let cues: Vec<(usize, Cue)> = (0..self.tokens.len()).filter_map(|at| Some((at, cue(at)?))).collect();
        // Background, and words that only say something plainer, are no sign.
        let mut plain = self.clone();
        let mut phrases = if cues.is_empty() { Vec::new() } else { plain.with_series().unwrap_or_default() };
        if !phrases.is_empty() {
            plain.make_plain(&mut phrases);
        }
        let is_left = |at: &usize| {
            phrases.is_empty() || phrases.iter().any(|phrase| phrase.tokens.contains(at) && !phrase.is_reworded)
        };
        cues.into_iter()
            .filter(|(at, _)| {
                is_left(at)
                    && (!moves(&(at + 1).min(self.tokens.len() - 1)) || is_left(&(at + 1).min(self.tokens.len() - 1)))
            })
            .map(|(_, cue)| cue)
            .max()
            .unwrap_or(Cue::None)
    }
}
