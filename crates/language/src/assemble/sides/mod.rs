//! Questions about several places, periods, variables or groups of cells are one question for each.

mod comparing;
mod finders;
mod groups;
mod territories;

use sonde_error::{Kind, Result};
use sonde_plan::{Relation, Rows};
use sonde_series::calendar::Grain;
use sonde_series::measures::Statistic;

use self::comparing::{usual_year, without_comparing};
use self::finders::{conditions, each_of, elevation_too, narrowings, operations, partners, replacing, times};
pub(super) use self::finders::{locations, paired, subjects};
use super::base::order_of;
use super::words::Words;
use super::{Planner, anomaly, change, shares};
use crate::lexicon::{Thing, Word};
use crate::phrases::Term;
use crate::vocabulary::Form;

/// Finds the phrases of each of several like things.
type Finder = fn(&Words) -> Vec<Vec<usize>>;

const MOST_SIDES: usize = 64;

impl<'a> Planner<'a> {
    pub(super) fn sides(&mut self, mut words: Words<'a>) -> Result<(Vec<Words<'a>>, Relation)> {
        if let Some(sides) = self.among_territories(&words)? {
            return Ok(sides);
        }
        if let Some(sides) = shares::share_of_amount(&mut words) {
            return Ok((sides.into(), Relation::Ratio));
        }
        // Both are made of two statistics.
        let pairs = [
            (
                Word::Variation,
                [Statistic::Stddev, Statistic::Mean].map(|statistic| Term::Word(Word::Statistic(statistic))),
                Relation::Ratio,
            ),
            (Word::Interquartile, [0.25, 0.75].map(Term::Percentile), Relation::Changed { relative: false }),
        ];
        if let Some((at, terms, relation)) =
            pairs.into_iter().find_map(|(word, terms, relation)| Some((words.position(word)?, terms, relation)))
        {
            return Ok((replacing(&words, at, terms), relation));
        }
        change::name_earlier_period(&mut words, self.world.now(None));
        if words.has(Word::Bands)
            && words.any(|term| matches!(term, Term::Name(name) if name.quantity.is_none() && name.is_subject()))
            && locations(&words).len() < 2
        {
            return Ok((vec![words], Relation::Listed));
        }
        if !words.has(Word::Correlation) && words.spend_word(Word::Lag) {
            return lag(&words);
        }
        let is_comparative = words
            .any(|term| matches!(term, Term::Adjective { form: Form::Comparative, .. } | Term::Word(Word::More(_))));
        let is_anomaly = anomaly::is_anomaly(&words);
        let changes = words.has(Word::Change)
            && (words.has(Word::HowMuch)
                || words.has(Word::Share)
                || words.any(change::is_percent)
                || !words.is_text(0, "how|show|has|did"));
        let compares = !is_anomaly
            && (changes
                || words.any(|term| {
                    matches!(term, Term::Word(Word::Comparison | Word::Against | Word::Than | Word::Ratio))
                })
                || is_comparative && !words.has(Word::Reach));
        let is_ratio = words.has(Word::Ratio);
        let is_relative = |term: &Term| {
            matches!(term, Term::Word(Word::Share))
                || matches!(term, Term::Unit(crate::phrases::WrittenUnit::Known(unit)) if unit.dimension == "share")
        };
        let high = words.0.iter().find_map(|phrase| match phrase.term {
            Term::Word(Word::Extreme(high) | Word::Most(high) | Word::Descending(high))
            | Term::Adjective { high, form: Form::Superlative, .. } => Some(high),
            _ => None,
        });
        let asks_which = words.position(Word::List).is_some_and(|at| words.is_text(at, "which|which one"))
            && words.0.iter().all(|phrase| !matches!(phrase.word(), Some(Word::Thing(Thing::Part(Grain::Day), _))));
        let asks_which = asks_which || is_comparative && words.is_text(0, "where");
        let sorts = words.position(Word::Sort).is_some_and(|at| {
            !words.groups_by_time() || locations(&words).first().is_some_and(|first| words.after(at) == Some(first[0]))
        });

        let groups = self.groups_of_cells(&mut words)?;
        let is_grouped = groups.is_some();
        let mut sides = groups.unwrap_or(vec![words]);
        // A correlation is of two variables, or else of two places.
        let finders: &[Finder] = match sides[0].has(Word::Correlation) {
            true if subjects(&sides[0]).len() == 1 && !sides[0].has(Word::Elevation) => &[narrowings],
            true if subjects(&sides[0]).len() > 2 => &[locations, partners],
            true if paired(&sides[0]).len() == 2 => &[narrowings],
            true => &[locations, narrowings],
            false => &[paired, locations, narrowings, subjects, elevation_too, operations, conditions],
        };
        for finder in finders {
            sides = sides
                .iter()
                .flat_map(|side| {
                    Some(finder(side))
                        .filter(|choices| choices.len() > 1)
                        .map_or(vec![side.clone()], |choices| each_of(side, &choices))
                })
                .collect();
            if sides.len() > MOST_SIDES {
                return Err(Kind::PastLimit
                    .error(format!("the question is about more than {MOST_SIDES} things at once"))
                    .hint("Ask for each sensor, or each cell."));
            }
        }
        let is_about_places = sides.len() > 1 && asks_which;
        let groups = sides.len();
        let compares_times = sides.len() == 1 && (compares || asks_which && is_comparative);
        // "Compare 1991-2005 and 2006-2020 for Austria and Poland".
        let lists_periods =
            compares && sides[0].times().iter().any(|(_, time)| time.is_dated() && time.items.len() > 1);
        sides = sides
            .iter()
            .flat_map(|side| times(side, compares_times || lists_periods).unwrap_or(vec![side.clone()]))
            .take(MOST_SIDES + 1)
            .collect();
        if sides.len() == 1 {
            sides[0].spend_word(Word::Together);
            return Ok((sides, Relation::Listed));
        }
        if sides.len() > MOST_SIDES {
            return Err(Kind::PastLimit
                .error(format!("the question is about more than {MOST_SIDES} things at once"))
                .hint("Ask for each year, or each month."));
        }
        if is_grouped && is_comparative && sides.len() > groups && groups > 1 {
            return Err(Kind::NotUnderstood
                .error("two periods have a difference only for one group of cells")
                .hint("Ask about one band or class, or compare the periods side by side."));
        }
        if is_ratio && sides.len() > 2 {
            return Err(Kind::NotUnderstood.error("a ratio is of two things").hint("Ask for one ratio at a time."));
        }
        let has_items =
            sides[0].any(|term| matches!(term, Term::Word(Word::Thing(Thing::Part(_), _)))) && is_about_places;
        let is_ranking = (asks_which && (high.is_some() || is_comparative) || sorts) && !has_items;
        let relative = compares
            && sides[0].any(is_relative)
            && !sides[0].any(|term| matches!(term, Term::Concept { .. } | Term::Threshold(..) | Term::Cover(_)));
        let relation = match sides.len() {
            2 if is_ratio => Relation::Ratio,
            2 if changes && compares_times => Relation::Changed { relative },
            2 if compares || is_ranking => Relation::Compared { relative },
            _ if is_ranking => Relation::Ranked {
                order: order_of(high.unwrap_or(true)),
                limit: (!sorts && high.is_some() && is_grouped || !sorts && !is_comparative).then_some(1),
            },
            _ => Relation::Listed,
        };
        if compares_times || lists_periods {
            sides.iter_mut().for_each(usual_year);
        }
        for side in sides.iter_mut().filter(|_| relative) {
            side.spend_all(is_relative);
        }
        Ok((
            sides.into_iter().map(|side| if is_anomaly { side } else { without_comparing(side, is_ranking) }).collect(),
            relation,
        ))
    }
}

/// "The lag between the peaks at Thun and Brugg".
fn lag<'q>(words: &Words<'q>) -> Result<(Vec<Words<'q>>, Relation)> {
    let mut words = words.clone();
    words.spend_all(|term| {
        matches!(
            term,
            Term::Word(Word::Between | Word::HowLong | Word::HowMany | Word::Thing(Thing::Part(Grain::Hour), true))
        )
    });
    match [paired, locations, subjects].into_iter().map(|finder| finder(&words)).find(|choices| choices.len() == 2) {
        Some(choices)
            if words.any(|term| {
                matches!(term, Term::Word(Word::Extreme(_) | Word::Statistic(Statistic::Max | Statistic::Min)))
            }) =>
        {
            Ok((each_of(&words, &choices), Relation::Lag))
        }
        _ => Err(Kind::NotUnderstood
            .error("a lag is between two peaks")
            .hint("Ask such as: lag between the peak flow at A and at B in May 2020.")),
    }
}

/// Only like things have a difference, and only a row that stands for each side.
pub(super) fn checked(relation: Relation, sides: &[Rows]) -> Result<Relation> {
    let are_alike = sides.iter().all(|side| side.unit() == sides[0].unit() || side.counts() && sides[0].counts());
    let is_list = sides.iter().any(Rows::is_list);
    if (1..sides.len()).any(|at| sides[..at].contains(&sides[at])) {
        return Err(Kind::NotUnderstood
            .error("the question sets a thing against itself")
            .hint("Name two places, periods or variables."));
    }
    match relation {
        Relation::Compared { .. } if !are_alike || is_list => Ok(Relation::Listed),
        Relation::Listed => Ok(relation),
        Relation::Lag if !is_list && sides.iter().all(Rows::is_dated) => Ok(relation),
        _ if !are_alike || is_list => Err(Kind::NotUnderstood
            .error("these cannot be set against each other")
            .hint("Compare one number for each, in one unit.")),
        _ => Ok(relation),
    }
}
