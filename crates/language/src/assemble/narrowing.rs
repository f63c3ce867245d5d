//! Words that pick cells by their terrain: "above 1000 m", "at the highest point", "mostly forested".

use sonde_error::{Kind, Result, listed};
use sonde_ground::Layout;
use sonde_ground::terrain::Class;
use sonde_plan::{Cover, Narrowing, Threshold};
use sonde_series::Comparison;
use sonde_series::measures::Statistic;

use super::Planner;
use super::words::Words;
use crate::lexicon::{Thing, Word};
use crate::phrases::{Limit, Phrase, Term, WrittenUnit};
use crate::vocabulary::Form;

/// No snow is this deep and no day's rain this high, so a threshold of more metres is an elevation.
const DEEPEST_METRES: f64 = 40.0;

fn is_percent(limit: &Limit) -> bool {
    matches!(&limit.unit, Some(WrittenUnit::Known(unit)) if unit.dimension == "share")
}

impl<'a> Planner<'a> {
    pub(super) fn table(&self, layout: Layout) -> Result<String> {
        let tables: Vec<&String> = self
            .world
            .datasets()
            .iter()
            .filter(|dataset| dataset.layout == layout)
            .map(|dataset| &dataset.source)
            .collect();
        match tables[..] {
            [only] => Ok(only.clone()),
            [] => Err(Kind::Unknown
                .error(format!("no table of {} is registered", layout.name()))
                .hint("Register one with sonde.register().")),
            _ => Err(Kind::Ambiguous
                .error(format!("the {} may be that of {}", layout.name(), listed(tables, "or")))
                .hint("Unregister all but one.")),
        }
    }

    pub(super) fn legend(&self) -> Vec<Class> {
        self.world
            .datasets()
            .iter()
            .find_map(|dataset| dataset.legend.clone())
            .unwrap_or_else(|| self.vocabulary.ontology.legend())
    }

    /// The class as the table's legend has it.
    pub(super) fn class(&self, class: &Cover) -> Result<Cover> {
        let legend = self.legend();
        let labels = || legend.iter().flat_map(|entry| entry.labels.iter().zip(1..));
        let found = labels()
            .filter(|(label, _)| label.eq_ignore_ascii_case(&class.label))
            .min_by_key(|(_, level)| *level != class.level);
        found.map(|(label, level)| Cover { label: label.clone(), level }).ok_or_else(|| {
            Kind::Unknown
                .error(format!("the legend has no class \"{}\"", class.label))
                .hint(format!("It has {}.", listed(labels().map(|(label, _)| label), "and")))
        })
    }

    fn in_metres(&self, limit: &Limit) -> Option<f64> {
        let metres = self.vocabulary.ontology.unit("m")?;
        match &limit.unit {
            Some(WrittenUnit::Known(unit)) if ["m", "ft", "km"].contains(&unit.symbol()) => {
                Some(unit.conversion(metres, None).ok()?.apply(limit.value))
            }
            _ => None,
        }
    }

    fn read_heights(&self, words: &mut Words) -> Result<()> {
        let has_table = self.world.datasets().iter().any(|dataset| dataset.layout == Layout::Elevation);
        for at in 0..words.0.len() {
            let Some(Term::Threshold(limits, None)) = words.term(at).cloned() else { continue };
            // A gauge's level may be given in metres above the sea.
            if words.any(|term| matches!(term, Term::Name(name) if name.signal.is_some())) {
                continue;
            }
            let is_mean = |words: &Words, at: usize| words.word(at) == Some(Word::Statistic(Statistic::Mean));
            if is_mean(words, at + 1) && words.word(at + 2) == Some(Word::Elevation) {
                words.spend(at + 1);
            }
            let named = words.neighbours(at).find(|&at| words.word(at) == Some(Word::Elevation));
            // A cell "with a mean elevation above 1000 m" is a cell above 1000 m.
            let mean = named.and_then(|named| named.checked_sub(1)).filter(|&mean| {
                is_mean(words, mean)
                    && (mean.saturating_sub(2)..mean).any(|at| words.is_text(at, "with|whose|have|has"))
            });
            mean.inspect(|&mean| words.spend(mean));
            // "Mean elevation of cells above 1000 m" asks for it too.
            let is_depth = |at: usize| matches!(words.term(at), Some(Term::Name(name)) if name.quantity.as_ref().is_none_or(|quantity| quantity.unit.dimension == "length") && name.is_subject());
            let is_high = limits.iter().all(|limit| self.in_metres(limit).is_some())
                && (limits.iter().any(|limit| self.in_metres(limit) > Some(DEEPEST_METRES)) && has_table
                    || !(0..words.0.len()).any(is_depth));
            if !is_high
                && (named.is_none()
                    || limits.iter().any(|limit| limit.unit.is_some() && self.in_metres(limit).is_none()))
            {
                continue;
            }
            let thresholds: Vec<Threshold> = limits
                .iter()
                .map(|limit| Threshold {
                    comparison: limit.comparison,
                    value: self.in_metres(limit).unwrap_or(limit.value),
                })
                .collect();
            let table = self.table(Layout::Elevation)?;
            // "Above and below 1000 m", "above 1000 m versus below".
            let other_way = (0..words.0.len()).find_map(|at| {
                if let Word::Compare(comparison) = words.word(at)? { Some((at, comparison)) } else { None }
            });
            if let (Some((at, comparison)), [only]) = (other_way, &thresholds[..]) {
                words.set(
                    at,
                    Term::Narrowing(Narrowing::Height {
                        table: table.clone(),
                        thresholds: vec![Threshold { comparison, ..*only }],
                    }),
                );
            }
            named
                .filter(|&named| {
                    words.before(named).is_none_or(|before| !matches!(words.word(before), Some(Word::Statistic(_))))
                        || words.0.iter().any(Phrase::is_subject)
                })
                .inspect(|&at| words.spend(at));
            words.set(at, Term::Narrowing(Narrowing::Height { table, thresholds }));
        }
        Ok(())
    }

    fn read_summit(&self, words: &mut Words) -> Result<()> {
        for at in 0..words.0.len() {
            let (high, second) = match (words.word(at), words.word(at + 1)) {
                (Some(Word::Summit(high)), _) => (high, None),
                (Some(Word::Extreme(high)), Some(Word::Elevation | Word::Thing(Thing::Series, false))) => {
                    (high, Some(at + 1))
                }
                _ => continue,
            };
            let says_where = (at.saturating_sub(2)..at).any(|at| words.is_text(at, "at|in|on|for|of|with"));
            let other = |phrase: &Phrase| phrase.is_subject() || phrase.word() == Some(Word::LandCover);
            if words.0.iter().any(other) && (second.is_none() || says_where) {
                words.set(at, Term::Narrowing(Narrowing::Summit { table: self.table(Layout::Elevation)?, high }));
                second.inspect(|&at| words.spend(at));
            }
        }
        Ok(())
    }

    fn read_covers(&self, words: &mut Words) -> Result<()> {
        let has_weather = words.0.iter().any(Phrase::is_subject) || words.has(Word::Elevation);
        let has_cells = words.any(|term| matches!(term, Term::Word(Word::Thing(Thing::Series, _) | Word::Where)))
            && !words.has(Word::Share)
            || words.has(Word::Dominant);
        for at in (0..words.0.len()).filter(|_| has_weather || has_cells) {
            let Some(Term::Cover(class)) = words.term(at).cloned() else { continue };
            let (table, class) = (self.table(Layout::LandCover)?, self.class(&class)?);
            let near: Vec<usize> = std::iter::successors(words.before(at), |&at| words.before(at))
                .take(2)
                .chain(words.after(at))
                .collect();
            let has = |word: Word| near.iter().copied().find(|&at| words.word(at) == Some(word));
            let share = near.iter().find_map(|&at| match words.term(at)? {
                Term::Threshold(limits, _) if limits.len() == 1 && is_percent(&limits[0]) => {
                    Some((at, limits[0].clone()))
                }
                _ => None,
            });
            let negation = has(Word::Not).filter(|not| *not < at);
            let is_had = has(Word::Contains).is_some()
                || (at.saturating_sub(2)..at).any(|at| words.is_text(at, "with|has|have|having|without|any"));
            let narrowing = match (&share, has(Word::Dominant)) {
                (Some((_, limit)), _) => Narrowing::Covered {
                    table,
                    class,
                    threshold: Threshold { comparison: limit.comparison, value: limit.value },
                },
                (None, None) if is_had && !words.has(Word::Dominant) && !words.has(Word::Comparison) => {
                    let comparison = if negation.is_some() { Comparison::Equal } else { Comparison::Above };
                    Narrowing::Covered { table, class, threshold: Threshold { comparison, value: 0.0 } }
                }
                _ => Narrowing::Dominated { table, class, negated: negation.is_some() },
            };
            let asks_cover = words.position(Word::LandCover).filter(|cover| near.contains(cover));
            let asks_cells = words.before(at).is_some_and(|before| {
                matches!(
                    words.word(before),
                    Some(Word::List | Word::HowMany | Word::Each(_) | Word::Share | Word::Extreme(_) | Word::Top(_))
                ) || matches!(
                    words.term(before),
                    Some(Term::Adjective { form: Form::Superlative, .. } | Term::Number(_))
                )
            });
            let spent = [
                Some(at + 1).filter(|&cells| {
                    has_weather && !asks_cells && words.word(cells) == Some(Word::Thing(Thing::Series, true))
                }),
                has(Word::Contains),
                has(Word::Dominant),
                negation.filter(|_| share.is_none()),
                asks_cover,
                share.map(|(at, _)| at),
            ];
            spent.into_iter().flatten().for_each(|at| words.spend(at));
            words.set(at, Term::Narrowing(narrowing));
        }
        if words.any(|term| matches!(term, Term::Narrowing(Narrowing::Dominated { .. }))) && !words.has(Word::LandCover)
        {
            words.spend_word(Word::Dominant);
        }
        Ok(())
    }

    pub(super) fn read_narrowings(&self, words: &mut Words<'a>) -> Result<()> {
        self.read_heights(words)?;
        // "The classes 0-300 m and 300-800 m" are not those of land cover.
        for at in words.positions(|phrase| matches!(phrase.word(), Some(Word::LandCover | Word::ElevationBand))) {
            if matches!(words.after(at).and_then(|next| words.term(next)), Some(Term::Narrowing(_)))
                && words.0[at].text.ends_with('s')
                && !words.0[at].text.contains("land")
            {
                words.spend(at);
            }
        }
        self.read_summit(words)?;
        self.read_covers(words)
    }
}
