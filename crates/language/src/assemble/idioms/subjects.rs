//! Idioms that name a variable or an event.

use super::{MEAN, is_amount, is_superlative, is_temperature, number};
use crate::Vocabulary;
use crate::assemble::words::Words;
use crate::lexicon::{Thing, Word};
use crate::phrases::{Limit, Name, Phrase, Term, WrittenUnit};
use crate::tokens::tokens;
use crate::vocabulary::{Entry, Form};
use sonde_ground::ontology::Index;
use sonde_series::Comparison;
use sonde_series::calendar::{DAY, Grain};
use sonde_series::measures::Statistic;

/// "Ten frost days in a row".
pub(super) fn days_in_a_row(words: &mut Words, at: usize) -> Option<()> {
    let or_more = || match &words.0[at].term {
        Term::Threshold(limits, None)
            if limits[0].comparison == Comparison::AtLeast && limits[0].unit.is_none() && limits.len() == 1 =>
        {
            Some(limits[0].value)
        }
        _ => None,
    };
    let days = number(words, at).or_else(or_more).filter(|days| (2.0..1e4).contains(days))?;
    let is_concept = |at| matches!(words.term(at), Some(Term::Concept { plural: true, as_spell: false, .. }));
    let in_a_row = |at| words.word(at) == Some(Word::InARow);
    (is_concept(at + 1) && in_a_row(at + 2) || in_a_row(at + 1) && is_concept(at + 2))
        .then(|| words.set(at, Term::Lasting((days * DAY as f64) as i64)))
}

/// "Hotter than 35 °C (TX)" names its variable afterwards.
pub(super) fn variable_in_brackets(words: &mut Words, at: usize) -> Option<()> {
    let is_named = matches!(words.term(at + 2)?, Term::Name(name) if name.is_subject());
    (matches!(words.term(at)?, Term::Threshold(_, Some(_)))
        && words.is_text(at + 1, "(")
        && is_named
        && words.is_text(at + 3, ")"))
    .then(|| words.0[at..at + 3].rotate_right(1))
}

/// "The most rain in one day".
pub(super) fn in_one_day(words: &mut Words, at: usize) -> Option<()> {
    let subject = std::iter::successors(words.before(at), |&at| words.before(at))
        .find(|&at| !matches!(words.word(at), Some(Word::Cross(_))))
        .filter(|&subject| is_amount(&words.0[subject]))?;
    let Word::Most(high) = words.word(words.before(subject)?)? else { return None };
    (*words.term(at)? == Term::Length(DAY)).then_some(())?;
    words.spend(at);
    words.set(words.before(subject)?, Term::Word(Word::Extreme(high)));
    words.insert(subject, Word::Periodic(Grain::Day));
    Some(())
}

/// "Freeze-thaw days" are whatever the conditions that follow say.
pub(super) fn compound_event(words: &mut Words, at: usize) -> Option<()> {
    let conditions = words.positions(|phrase| matches!(phrase.term, Term::Threshold(..) | Term::Lasting(_)));
    (words.word(at)? == Word::Compound && conditions.len() > 1).then(|| words.spend(at))
}

/// "Maximum 1-day precipitation (Rx1day)" has said it all before the brackets.
pub(super) fn abbreviation(words: &mut Words, at: usize) -> Option<()> {
    let Term::Index(concept) = words.term(at)? else { return None };
    let is_extreme = matches!(concept.index?, Index::Max | Index::Min | Index::WettestWindow);
    let says_extreme = words.0[..at].iter().any(|phrase| {
        is_superlative(&phrase.term) || matches!(phrase.word(), Some(Word::Statistic(Statistic::Max | Statistic::Min)))
    });
    let subject = (0..at).rfind(|&at| matches!(&words.0[at].term, Term::Name(name) if name.quantity.as_ref() == Some(&concept.variable.quantity)))?;
    (is_extreme && says_extreme && words.is_text(at - 1, "(") && words.is_text(at + 1, ")")).then_some(())?;
    let describes = |at: &usize| {
        matches!(
            words.term(*at),
            Some(
                Term::Length(_)
                    | Term::Word(
                        Word::Statistic(Statistic::Max | Statistic::Min)
                            | Word::Extreme(_)
                            | Word::Periodic(Grain::Day)
                    )
            )
        )
    };
    let description: Vec<usize> =
        std::iter::successors(words.before(subject), |&at| words.before(at)).take_while(describes).collect();
    description.into_iter().chain([subject]).for_each(|at| words.spend(at));
    Some(())
}

/// "TX minus TN" and "the gap between Tmax and Tmin" are the daily range.
pub(super) fn daily_range(words: &mut Words, at: usize, vocabulary: &Vocabulary) -> Option<()> {
    let range = vocabulary.ontology.concepts.iter().find(|concept| concept.minus.is_some() && concept.id == "dtr")?;
    let says = |at: usize, aspect| match words.term(at) {
        Some(Term::Name(name)) => name.aspect == Some(aspect) && is_temperature(&words.0[at]),
        term => term == Some(&Term::Word(Word::Statistic(aspect))),
    };
    let is_part = |at: &usize| {
        is_temperature(&words.0[*at])
            || says(*at, Statistic::Max)
            || says(*at, Statistic::Min)
            || words.is_text(*at, "daily|the|and|minus|-|−")
    };
    let end = (at..words.0.len()).take_while(is_part).filter(|&at| is_temperature(&words.0[at])).last()?;
    let join = (at..end).find(|&at| words.is_text(at, "and|minus|-|−"))?;
    ((says(at, Statistic::Max)
        || words.is_text(join, "and") && (says(at, Statistic::Min) || words.is_text(at, "daily")))
        && [Statistic::Max, Statistic::Min].into_iter().all(|aspect| (at..=end).any(|at| says(at, aspect))))
    .then_some(())?;
    let between = words.before(at).filter(|&between| words.word(between) == Some(Word::Between));
    let gap = between
        .and_then(|between| words.before(between))
        .filter(|&gap| words.is_text(gap, "gap|difference|range|spread"));
    (gap.is_some() || !words.is_text(join, "and")).then_some(())?;
    between.into_iter().chain(gap).chain(at..=end).for_each(|at| words.spend(at));
    words.set(at, Term::Index(range.clone()));
    Some(())
}

/// "From wettest to driest" and "warming" also say what is measured.
pub(super) fn implied_subject(words: &mut Words, at: usize, vocabulary: &Vocabulary) -> Option<()> {
    let quantity = match words.word(at).filter(|_| !words.0.iter().any(Phrase::is_subject))? {
        Word::Warming => vocabulary.ontology.variable("tmean")?.quantity.clone(),
        Word::Descending(_) => match vocabulary.entry(&tokens(words.0[at].text)[..1])?.1 {
            Entry::Adjective { quantity, .. } => quantity.clone(),
            _ => return None,
        },
        _ => return None,
    };
    let subject = words.0[at].implying(Term::Name(Box::new(Name { quantity: Some(quantity), ..Name::default() })));
    words.0.insert(at + 1, subject);
    Some(())
}

/// "Hotter than 35 °C and dry".
pub(super) fn wet_or_dry(words: &mut Words, at: usize, vocabulary: &Vocabulary) -> Option<()> {
    let Term::Adjective { quantity, form: Form::Plain, .. } = words.term(at)? else { return None };
    let is_threshold = |at: usize| matches!(words.term(at), Some(Term::Threshold(..)));
    (quantity.is_amount && is_threshold(words.before(at)?) && !(at..words.0.len()).any(is_threshold)).then_some(())?;
    let (2, Entry::Concept { concept, .. }) = vocabulary.entry(&tokens(&format!("{} day", words.0[at].text)))? else {
        return None;
    };
    words.set(at, Term::Concept { concept: concept.clone(), as_spell: false, plural: false });
    Some(())
}

/// "The average July high".
pub(super) fn high_or_low(words: &mut Words, at: usize, vocabulary: &Vocabulary) -> Option<()> {
    let high = match words.word(at)? {
        Word::Degree(high) if words.is_text(at, "high|low") => high,
        // A place's "daily maximum" is its temperature.
        Word::Statistic(extreme @ (Statistic::Max | Statistic::Min))
            if words.is_text(at.checked_sub(1)?, "daily")
                && words.any(|term| matches!(term, Term::Name(name) if name.place.is_some()))
                && !words.any(|term| matches!(term, Term::Threshold(..))) =>
        {
            extreme == Statistic::Max
        }
        _ => return None,
    };
    let is_noun = matches!(
        words.term(at.checked_sub(1)?)?,
        Term::Time(_) | Term::Word(Word::Statistic(_) | Word::Periodic(_) | Word::Extreme(_) | Word::Baseline)
    );
    (is_noun && !words.0.iter().any(Phrase::is_subject) && !words.has(Word::Elevation)).then_some(())?;
    let variable = vocabulary.ontology.variable(if high { "tmax" } else { "tmin" })?;
    words.set(at, Term::of_variable(variable));
    Some(())
}

/// "On how many days did it rain", "days without snow": a variable that stands for its days.
pub(super) fn days_with(words: &mut Words, at: usize, vocabulary: &Vocabulary) -> Option<()> {
    let Term::Name(name) = words.term(at)? else { return None };
    let has_days = words.any(|term| {
        matches!(
            term,
            Term::Lasting(_)
                | Term::Word(
                    Word::Thing(Thing::Part(Grain::Day) | Thing::Spell, _)
                        | Word::HowOften
                        | Word::Longest(_)
                        | Word::Since
                        | Word::InARow
                )
        )
    });
    let is_introduced = words.is_text(at.checked_sub(1)?, "it|with|without|no|had|have|any")
        || words.is_text(at, "rained|raining")
        || words.is_text(at - 1, "of") && words.is_text(at.saturating_sub(2), "days") && words.has(Word::HowMany);
    let is_judged = words.any(|term| matches!(term, Term::Threshold(..)))
        || words.is_text(at + 1, "data|readings|values|measurements|records");
    (has_days && is_introduced && !is_judged).then_some(())?;
    let label =
        format!("{} day", words.0[at].text.trim_end_matches("ed").trim_end_matches("ing").trim_end_matches("fall"));
    let (2, Entry::Concept { concept, .. }) = vocabulary.entry(&tokens(&label))? else { return None };
    (name.quantity.as_ref() == Some(&concept.variable.quantity))
        .then(|| words.set(at, Term::Concept { concept: concept.clone(), as_spell: false, plural: false }))
}

/// "Frost-free" is "without frost".
pub(super) fn free_of(words: &mut Words, at: usize) -> Option<()> {
    let concept = words.before(at).filter(|&concept| {
        words.word(at) == Some(Word::Free) && matches!(words.term(concept), Some(Term::Concept { .. }))
    })?;
    words.spend(at);
    words.insert(concept, Word::Not);
    Some(())
}

/// "Rain in Athens. Give the mean annual totals."
pub(super) fn statistics_afterwards(words: &mut Words, at: usize) -> Option<()> {
    let [subject] = words.positions(|phrase| phrase.is_subject())[..] else { return None };
    let is_link = |at: &usize| matches!(words.word(*at), Some(Word::Periodic(_) | Word::Statistic(_)));
    let chain: Vec<usize> = std::iter::successors(Some(at), |&at| words.after(at)).take_while(is_link).collect();
    let end = chain.last()? + 1;
    let is_joined = (at..end).any(|at| words.is_text(at, "and|,"));
    let is_note = chain.len() == 2
        && words.word(at) == Some(MEAN)
        && words.is_text(at.saturating_sub(1), "(")
        && words.word(at + 1) == Some(Word::Periodic(Grain::Year));
    ((chain.len() >= 3 || is_note) && subject < at && !is_joined).then(|| words.0[subject..end].rotate_right(end - at))
}

/// "How many mm".
pub(super) fn how_many_millimetres(words: &mut Words, at: usize) -> Option<()> {
    (words.word(at)? == Word::HowMany && matches!(words.term(at + 1)?, Term::Unit(_)))
        .then(|| words.set(at, Term::Word(Word::HowMuch)))
}

/// A lapse rate is the slope of a variable against elevation, and of temperature unless another is named.
pub(super) fn gradient(words: &mut Words, at: usize, vocabulary: &Vocabulary) -> Option<()> {
    let is_per_height = |at: usize| {
        words.word(at) == Some(Word::Each(false))
            && (at + 1..at + 3).any(|at| words.is_text(at, "km|kilometre|kilometer|m|metres|meters"))
    };
    let per = (0..words.0.len()).find(|&at| is_per_height(at));
    let is_slope = matches!(words.word(at)?, Word::Trend | Word::Change | Word::LeastSquares | Word::Correlation)
        && per.is_some()
        && words.has(Word::Elevation);
    (is_slope || words.word(at)? == Word::Gradient && (words.has(Word::Elevation) || !words.is_text(at, "gradient")))
        .then_some(())?;
    // The usual unit needs no saying, and elevation has none of these.
    words.spend_all(
        |term| matches!(term, Term::Unit(WrittenUnit::Known(unit)) if ["°C", "mm", "cm"].contains(&unit.symbol())),
    );
    // The answer is per km, and says so.
    if let Some(per) = per {
        let end = (per + 1..per + 3).find(|&at| matches!(words.term(at), Some(Term::Unit(_)))).unwrap_or(per);
        (per..=end).for_each(|at| words.spend(at));
    }
    words.spend_all(|term| {
        matches!(
            term,
            Term::Word(
                Word::Trend
                    | Word::Change
                    | Word::LeastSquares
                    | Word::Correlation
                    | Word::Elevation
                    | Word::Degrees
                    | Word::Thing(Thing::Series, _)
                    | Word::Each(true)
                    | Word::HowMany
            )
        )
    });
    if !words.0.iter().any(Phrase::is_subject) {
        let name = Name { quantity: Some(vocabulary.ontology.variable("tmean")?.quantity.clone()), ..Name::default() };
        words.0.push(words.0[at].implying(Term::Name(Box::new(name))));
    }
    words.set(at, Term::Word(Word::Gradient));
    [Word::Correlation, Word::Elevation].into_iter().for_each(|word| words.push(word));
    Some(())
}

/// "How cold are January nights on average?" is about the daily minima.
pub(super) fn usual_nights(words: &mut Words, at: usize, vocabulary: &Vocabulary) -> Option<()> {
    let is_usual = words.has(Word::OnAverage) || words.has(MEAN);
    let is_plain = !words.any(|term| {
        is_superlative(term) || matches!(term, Term::Threshold(..) | Term::Concept { .. } | Term::Word(Word::HowMany))
    });
    let is_weather = words
        .0
        .iter()
        .filter(|phrase| phrase.is_subject())
        .all(|phrase| is_temperature(phrase) || matches!(phrase.term, Term::Adjective { .. }));
    (words.word(at)? == Word::Thing(Thing::Night, true) && is_usual && is_plain && is_weather).then_some(())?;
    let variable = vocabulary.ontology.variable("tmin")?;
    words.set(at, Term::of_variable(variable));
    Some(())
}

/// "The lowest-lying cell" is lowest by elevation.
pub(super) fn lying(words: &mut Words, at: usize) -> Option<()> {
    let extreme = words.before(at).filter(|&extreme| matches!(words.word(extreme), Some(Word::Extreme(_))))?;
    (words.is_text(at, "lying|situated|located") && at <= extreme + 2)
        .then(|| words.set(at, Term::Word(Word::Elevation)))
}

/// Days that "did not drop below 25" stayed at 25 or above.
pub(super) fn never_crossed(words: &mut Words, at: usize) -> Option<()> {
    let Term::Threshold(limits, implied) = words.term(at)?.clone() else { return None };
    let [limit] = &limits[..] else { return None };
    let mut earlier = std::iter::successors(words.before(at), |&at| words.before(at));
    let not = earlier
        .find(|&at| !matches!(words.word(at), Some(Word::Cross(_) | Word::Reach)) && !words.0[at].is_subject())?;
    let is_of_days = words.any(|term| {
        matches!(
            term,
            Term::Word(Word::Thing(Thing::Part(Grain::Day) | Thing::Night | Thing::Spell, _) | Word::Longest(_))
        )
    });
    (words.word(not)? == Word::Not
        && is_of_days
        && !words.is_text(not, "no|non")
        && (!words.is_text(not, "without") || words.word(not + 1).is_some_and(|word| matches!(word, Word::Cross(_)))))
    .then_some(())?;
    (not + 1..at)
        .filter(|&at| !words.0[at].is_subject())
        .collect::<Vec<_>>()
        .into_iter()
        .for_each(|at| words.spend(at));
    words.set(not, Term::Word(Word::Stay));
    words.set(at, Term::Threshold(vec![Limit { comparison: limit.comparison.negated(), ..limit.clone() }], implied));
    Some(())
}
