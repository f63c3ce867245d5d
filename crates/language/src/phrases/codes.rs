//! Codes such as "R25mm" and "p95", and notes that change no row.

use sonde_ground::names;
use sonde_ground::ontology::Concept;
use sonde_plan::Cover;

use super::{Recogniser, Term};
use crate::lexicon::Word;
use crate::tokens::Shape;
use crate::vocabulary::keys;

impl Recogniser<'_> {
    /// "R25mm", "level 2", and the classes of a table's own legend.
    pub(super) fn code(&self, at: usize) -> Option<(usize, Term)> {
        let tokens = &self.tokens[at..];
        let rain = || {
            let threshold = tokens[0].text.strip_prefix('r')?.strip_suffix("mm")?.parse().ok()?;
            let general = self.vocabulary.ontology.concepts.iter().find(|concept| concept.id == "rnnmm")?;
            let threshold = Some((threshold, general.threshold.clone()?.1));
            let concept =
                Concept { labels: vec![format!("{} day", self.written(at..at + 1))], threshold, ..(**general).clone() };
            self.vocabulary
                .entry(tokens)
                .is_none()
                .then(|| (1, Term::Concept { concept: concept.into(), as_spell: false, plural: true }))
        };
        let level = || {
            let skipped = 1 + usize::from(tokens.get(1)?.is("-"));
            let level =
                tokens.get(skipped)?.whole().filter(|level| tokens[0].is("level") && (1..=3).contains(level))?;
            Some((skipped + 1, Term::Level(level as u8)))
        };
        let class = || {
            let classes = self.world.datasets().iter().flat_map(|dataset| dataset.legend.iter().flatten());
            let labels = classes.flat_map(|class| class.labels.iter().zip(1..));
            let length =
                |label: &str| keys(tokens, "-,/").find(|(_, key)| *key == names::key(label)).map(|(length, _)| length);
            labels
                .filter_map(|(label, level)| Some((length(label)?, Term::Cover(Cover { label: label.clone(), level }))))
                .max_by_key(|(length, _)| *length)
        };
        rain().or_else(level).or_else(class)
    }

    /// "95th percentile", "p95", "0.95 quantile", "upper quartile".
    pub(super) fn percentile(&self, at: usize) -> Option<(usize, Term)> {
        let tokens = &self.tokens[at..];
        let is = |n: usize, words| tokens.get(n).is_some_and(|token| token.is(words));
        let number = |n: usize| {
            tokens
                .get(n)
                .and_then(|token| if let Shape::Ordinal(nth) = token.shape { Some(nth.into()) } else { token.number() })
        };
        let (length, percent) = if is(1, "quartile") {
            (
                2,
                if is(0, "lower") {
                    25.0
                } else if is(0, "upper") {
                    75.0
                } else {
                    number(0)? * 25.0
                },
            )
        } else if let Some(percent) = tokens[0]
            .text
            .strip_prefix('p')
            .filter(|digits| digits.len() == 2 || *digits == "999")
            .and_then(|digits| if digits == "999" { Some(99.9) } else { digits.parse().ok() })
        {
            (1, percent)
        } else if let Some(exceeded @ (5 | 10 | 20 | 25 | 30 | 50 | 70 | 75 | 80 | 90 | 95 | 97..=99 | 347)) =
            tokens[0].text.strip_prefix('q').and_then(|digits| digits.parse::<u16>().ok())
        {
            // The flow that is exceeded so many percent of the time, or on 347 days a year.
            (1, if exceeded == 347 { 5.0 } else { f64::from(100 - exceeded) })
        } else if self.vocabulary.word(tokens) == Some((1, Word::Percentile)) {
            (2, number(1)?)
        } else {
            let skipped = usize::from(is(1, "th|st|nd|rd|percent|-"));
            let (length, _) =
                self.vocabulary.word(tokens.get(1 + skipped..)?).filter(|(_, word)| *word == Word::Percentile)?;
            (1 + skipped + length, number(0)?)
        };
        let is_fraction =
            percent <= 1.0 && tokens[..length].iter().any(|token| token.is("quantile")) && !is(1, "percent");
        let fraction = if is_fraction { percent } else { percent / 100.0 };
        (0.0..=1.0).contains(&fraction).then_some((length, Term::Percentile(fraction)))
    }

    /// "rounded to 2 decimal places", which changes no row.
    pub(super) fn layout_note(&self, at: usize) -> Option<(usize, Term)> {
        let tokens = &self.tokens[at..];
        let lead = tokens.iter().take_while(|token| token.is("rounded|round|it|off|to|with")).count();
        let number = usize::from(tokens.get(lead)?.whole().is_some());
        let tail = tokens[lead + number..]
            .iter()
            .take_while(|token| token.is("decimal|decimals|places|place|digits|digit"))
            .count();
        (lead > 0 && number == 1 && tail > 0 && !tokens[lead + 1].is("places|place"))
            .then_some((lead + number + tail, Term::Word(Word::Filler)))
    }

    /// "December counts with the following year", as it does anyway.
    pub(super) fn winter_note(&self, at: usize) -> Option<(usize, Term)> {
        self.is(at, "december|dec").then_some(())?;
        let link =
            "is|being|counted|counts|belongs|belonging|assigned|attributed|included|to|with|in|for|towards|of|from|the";
        let which = (at + 1..self.tokens.len()).find(|&at| !self.is(at, link))?;
        let is_ahead = self.is(which, "following|next") && which > at + 1 && !self.is(at + 1, "of|from|to");
        let is_behind = self.is(which, "previous|preceding|prior") && self.is(which - 2, "of|from");
        let end =
            (which + 1..self.tokens.len()).find(|&at| !self.is(at, "year|winter|'|s")).unwrap_or(self.tokens.len());
        let has_winter = self.tokens.iter().any(|token| token.is("winter|winters|djf"));
        ((is_ahead || is_behind) && has_winter && end > which + 1).then_some((end - at, Term::Word(Word::Filler)))
    }
}
