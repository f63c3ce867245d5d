//! Values set against a baseline.

use super::Planner;
use super::change::{as_typical, is_percent, is_years, spend_comparatives, spend_ranking};
use super::words::Words;
use crate::lexicon::{Thing, Word};
use crate::phrases::{Phrase, Term, WrittenUnit};
use crate::time::TimePhrase;
use sonde_error::{Kind, Result};
use sonde_plan::{Grouping, RowStatistic, Rows, Threshold};
use sonde_series::Comparison;
use sonde_series::calendar::{ALL_TIME, DAY, Grain, MonthDay, Period, Span, date_of, month_start};
use sonde_series::measures::{Measure, Statistic};

/// Marks the years that are a baseline: "against 1991-2000", "the 1981-2010 mean", "base period 1961-1990".
pub(super) fn read_base(words: &mut Words) {
    let others = |at: usize| {
        words
            .times()
            .into_iter()
            .filter(move |(other, time)| *other != at && matches!(time.items[0], Period::Span { .. }))
    };
    let is_base = |&(at, time): &(usize, &TimePhrase)| {
        let mut before = std::iter::successors(words.before(at), |&at| words.before(at)).take(2);
        let is_named = words.neighbours(at).any(|at| matches!(words.word(at), Some(Word::Baseline | Word::BaseValue)));
        let is_set_against = before
            .any(|at| matches!(words.word(at), Some(Word::Against | Word::Than | Word::Compare(_))))
            || words.has(Word::Comparison)
                && words.after(at).is_some_and(|next| words.word(next) == Some(Word::Statistic(Statistic::Mean)));
        let is_deviation = words.has(Word::Anomaly) && words.0[at].text.starts_with("from") && others(at).count() > 0;
        is_years(&time.items[0])
            && !time.excluded
            && (is_named
                || is_deviation
                || is_set_against
                    && (words.has(Word::Anomaly) || others(at).any(|(_, other)| !is_years(&other.items[0]))))
    };
    let Some((at, base)) = words.times().into_iter().rfind(is_base).map(|(at, time)| (at, time.items[0].clone()))
    else {
        return;
    };
    // "Over the 1991-2020 baseline", with nothing set against it, is only a period.
    let is_alone = words.is_text(at + 1, "baseline|base period|reference period|baseline period")
        && others(at).count() == 0
        && !words.any(|term| {
            matches!(
                term,
                Term::Threshold(..)
                    | Term::Index(_)
                    | Term::Concept { .. }
                    | Term::Word(
                        Word::Anomaly | Word::Against | Word::Than | Word::Comparison | Word::Compare(_) | Word::Share
                    )
            )
        });
    if is_alone {
        return words.spend(at + 1);
    }
    for near in words.neighbours(at).chain(words.before(at).and_then(|at| words.before(at))).collect::<Vec<_>>() {
        let is_mean = words.word(near) == Some(Word::Statistic(Statistic::Mean))
            && near + 2 >= at
            && words.after(near).is_none_or(|next| !words.0[next].is_subject());
        if is_mean
            || matches!(
                words.word(near),
                Some(
                    Word::Baseline
                        | Word::BaseValue
                        | Word::Against
                        | Word::Than
                        | Word::Compare(_)
                        | Word::Thing(Thing::Spell, _)
                )
            )
        {
            words.spend(near);
        }
    }
    words.set(at, Term::Base(base));
}

pub(super) fn is_anomaly(words: &Words) -> bool {
    let has_percentile = words.any(|term| match term {
        Term::Index(concept) | Term::Concept { concept, .. } => concept.percentile.is_some(),
        Term::Threshold(limits, _) => limits[0].unit == Some(WrittenUnit::Percentile),
        _ => false,
    });
    let than_average = words.position(Word::Than).and_then(|at| words.after(at)).is_some_and(|at| {
        words.is_text(at, "average") && words.after(at).is_none_or(|next| !words.0[next].is_subject())
    });
    words.has(Word::Anomaly)
        || words.has(Word::Baseline)
        || than_average
        || !has_percentile && words.any(|term| matches!(term, Term::Base(_)))
}

/// The days of the year that a period is of.
pub(super) fn time_of_year(period: &Period) -> Result<Period> {
    let Span { start, end } = period.hull();
    let is_whole = |grain: Grain| {
        (start == ALL_TIME.start || grain.floor(start) == start) && (end == ALL_TIME.end || grain.floor(end) == end)
    };
    let day = |time, is_last: bool| {
        MonthDay(date_of(time).month() as u8, if is_last && is_whole(Grain::Month) { -1 } else { date_of(time).day() })
    };
    match period.recurring() {
        recurring if recurring != Period::Always || is_whole(Grain::Year) => Ok(recurring),
        _ if end - start <= Grain::Year.longest() => Ok(Period::Days(day(start, false), day(end - 1, true))),
        _ => Err(Kind::NotUnderstood
            .error(format!("{period} has more of some months than of others, so it has no one normal"))
            .hint("Ask about whole years, or for each month.")),
    }
}

impl<'a> Planner<'a> {
    pub(super) fn anomaly(&mut self, mut words: Words<'a>) -> Result<Rows> {
        let ranking = spend_ranking(&mut words);
        // "As a percentage of normal."
        let is_share = |at: &usize| {
            (words.word(*at) == Some(Word::Share) || is_percent(&words.0[*at].term))
                && words.is_text(at + 1, "of")
                && matches!(
                    words.after(*at).and_then(|next| words.term(next)),
                    Some(Term::Base(_) | Term::Word(Word::Baseline))
                )
        };
        let of_normal = (0..words.0.len()).any(|at| is_share(&at));
        if let Some(share) = words
            .position(Word::Share)
            .filter(|&at| words.is_text(at + 1, "of") && !of_normal && !words.has(Word::Anomaly))
        {
            return Err(words.misfit(share, "Ask for the anomaly in percent, or for the percentage of normal."));
        }
        // "Which years were above normal?"
        let sign = [true, false].into_iter().find(|high| words.has(Word::Sign(*high)));
        let items = (0..words.0.len()).find(|&at| matches!(words.word(at), Some(Word::Thing(Thing::Part(_), true))));
        let counts = sign.zip(items).map(|(high, items)| {
            words.spend_word(Word::Sign(high));
            let counts = words.spend_word(Word::HowMany);
            words.insert(items, Word::Each(true));
            (high, counts)
        });
        let relative = words.spend_word(Word::Share) | words.spend_all(is_percent);
        // "Yesterday against the normal May" names the time of year of the baseline.
        let is_of_normal = |&(at, time): &(usize, &TimePhrase)| {
            matches!(time.items[..], [Period::Days(..)]) && at > 0 && words.word(at - 1) == Some(Word::Baseline)
        };
        let hull = words.period().hull();
        let season = words
            .times()
            .into_iter()
            .find(is_of_normal)
            .filter(|_| hull.end - hull.start < 27 * DAY)
            .map(|(at, time)| (at, time.items[0].clone()));
        let season = season.inspect(|(at, _)| words.spend(*at)).map(|(_, season)| season);
        let base = words
            .0
            .iter()
            .find_map(|phrase| if let Term::Base(base) = &phrase.term { Some(base.clone()) } else { None });
        if let Some(average) =
            words.position(Word::Than).and_then(|at| words.after(at)).filter(|&at| words.is_text(at, "average"))
        {
            words.spend(average);
        }
        words.spend_all(|term| matches!(term, Term::Base(_) | Term::Word(Word::Anomaly | Word::Baseline | Word::List)));
        spend_comparatives(&mut words);
        as_typical(&mut words);
        // An anomaly is of the mean daily value, rain's too, unless another statistic is asked for.
        let has_statistic = words.any(|term| {
            matches!(
                term,
                Term::Word(Word::Statistic(_) | Word::Extreme(_) | Word::Median | Word::HowMany)
                    | Term::Threshold(..)
                    | Term::Concept { .. }
                    | Term::Index(_)
            )
        });
        if let Some(at) = words.0.iter().position(Phrase::is_subject).filter(|_| !has_statistic) {
            if let Some((periodic, grain)) = (0..words.0.len())
                .find_map(|at| if let Word::Periodic(grain) = words.word(at)? { Some((at, grain)) } else { None })
            {
                words.set(periodic, Term::Word(Word::PartByPart(grain)));
            }
            words
                .0
                .iter_mut()
                .filter(|phrase| phrase.word() == Some(Word::Each(false)))
                .for_each(|phrase| phrase.term = Term::Word(Word::Each(true)));
            words.insert(at, Word::Statistic(Statistic::Mean));
        }
        // "Since October" and "this year" are set against as much of other years.
        let (now, since) = (self.world.now(None), words.period().hull());
        if since.end > now
            && (now - Grain::Year.longest()..Grain::Day.floor(now)).contains(&since.start)
            && words.period().recurring() == Period::Always
        {
            words = words.during((since.start..Grain::Day.floor(now)).into());
        }
        let (period, hull) = (words.period(), words.period().hull());
        let mut of = self.measure(words.clone())?;
        let is_mean = matches!(of, Rows::Measure { measure: Measure::Summary(Statistic::Mean), .. });
        if of.parts().is_none() && !is_mean {
            // A total or a count is set against that of a year.
            words.push(Word::PartByPart(Grain::Year));
            of = if hull.end - hull.start > Grain::Year.longest() { self.measure(words.clone())? } else { of };
        }
        let base = base.unwrap_or((month_start(1991, 1)..month_start(2021, 1)).into());
        let is_by_year = of.parts().is_none_or(|grain| grain.longest() >= Grain::Year.longest());
        let baseline = self.measure(words.during(Period::all(vec![
            base,
            match season {
                Some(season) => season,
                None if is_by_year => time_of_year(&period)?,
                None => period.recurring(),
            },
        ])))?;
        if of.is_list() || of.is_a_date() {
            return Err(Kind::NotUnderstood
                .error("an anomaly needs one value for each period")
                .hint("Ask for that of a mean, a total, an extreme or a count."));
        }
        let of = if ranking.is_some() || counts.is_some() { of.complete() } else { of };
        let anomaly = Rows::Anomaly {
            of: Box::new(of),
            baseline: Box::new(if is_mean { baseline } else { baseline.complete() }),
            relative,
            of_normal,
        };
        if let Some((high, counts)) = counts {
            let comparison = if high { Comparison::Above } else { Comparison::Below };
            let rows = Rows::Filter { of: Box::new(anomaly), threshold: Threshold { comparison, value: 0.0 } };
            return Ok(if counts {
                rows.aggregate(RowStatistic::Summary(Statistic::Count), Grouping::default())
            } else {
                rows
            });
        }
        Ok(ranking.map_or(anomaly.clone(), |(order, limit)| anomaly.rank(order, limit, Grouping::default())))
    }
}
