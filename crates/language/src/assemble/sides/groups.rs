//! A side for each class of land cover or band of elevation.

use sonde_error::Result;
use sonde_ground::Layout;
use sonde_plan::{Cover, Narrowing, Threshold};
use sonde_series::Comparison;

use super::finders::replacing;
use crate::assemble::Planner;
use crate::assemble::words::Words;
use crate::lexicon::{Thing, Word};
use crate::phrases::{Phrase, Term};

const BAND_METRES: f64 = 500.0;
const HIGHEST_METRES: f64 = 9000.0;

impl<'a> Planner<'a> {
    /// "By land cover class", "in each elevation band", "which land cover is the warmest?"
    pub(super) fn groups_of_cells(&self, words: &mut Words<'a>) -> Result<Option<Vec<Words<'a>>>> {
        let Some(at) =
            words.position(Word::ElevationBand).or(words.position(Word::LandCover)).or(words.position(Word::Elevation))
        else {
            return Ok(None);
        };
        let each = std::iter::successors(words.before(at), |&at| words.before(at))
            .find(|&at| {
                !matches!(
                    words.term(at),
                    Some(Term::Number(_) | Term::Unit(_) | Term::Level(_) | Term::Word(Word::Dominant))
                )
            })
            .filter(|&at| matches!(words.word(at), Some(Word::Each(_))));
        let is_about_a_cell = words
            .any(|term| matches!(term, Term::Word(Word::Thing(Thing::Series, _) | Word::Where) | Term::Narrowing(_)));
        let is_grouped = words.word(at) == Some(Word::ElevationBand)
            || each.is_some()
            || words.word(at) == Some(Word::LandCover) && !is_about_a_cell;
        if !is_grouped || !words.0.iter().any(Phrase::is_subject) || words.has(Word::Correlation) {
            return Ok(None);
        }
        each.inspect(|&at| words.spend(at));
        let narrowings: Vec<Narrowing> = if words.word(at) == Some(Word::LandCover) {
            let table = self.table(Layout::LandCover)?;
            let level = words
                .0
                .iter()
                .find_map(|phrase| if let Term::Level(level) = phrase.term { Some(usize::from(level)) } else { None });
            words.spend_all(|term| matches!(term, Term::Level(_) | Term::Word(Word::Dominant)));
            let class = |labels: &[String]| Cover {
                level: level.unwrap_or(3).min(labels.len()) as u8,
                label: labels[level.unwrap_or(3).min(labels.len()) - 1].clone(),
            };
            let mut classes: Vec<Cover> = self.legend().iter().map(|entry| class(&entry.labels)).collect();
            classes.dedup();
            classes
                .into_iter()
                .map(|class| Narrowing::Dominated { table: table.clone(), class, negated: false })
                .collect()
        } else {
            let table = self.table(Layout::Elevation)?;
            let width = (0..words.0.len()).find_map(|at| match (words.term(at)?, words.term(at + 1)?) {
                (Term::Number(width @ 150.0..), Term::Unit(_)) => Some((at, *width)),
                _ => None,
            });
            width.inspect(|(at, _)| (*at..at + 2).for_each(|at| words.spend(at)));
            let width = width.map_or(BAND_METRES, |(_, width)| width);
            let band = |from: f64| {
                vec![
                    Threshold { comparison: Comparison::AtLeast, value: from },
                    Threshold { comparison: Comparison::Below, value: from + width },
                ]
            };
            (-1..(HIGHEST_METRES / width) as i32)
                .map(|at| Narrowing::Height { table: table.clone(), thresholds: band(f64::from(at) * width) })
                .collect()
        };
        Ok(Some(replacing(words, at, narrowings.into_iter().map(Term::Narrowing))))
    }
}
