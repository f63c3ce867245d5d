//! What kind of question one side is, and the kinds that follow values through time: evolution, trends and changes.

use sonde_error::{Kind, Result};
use sonde_plan::{Grouping, RowStatistic, Rows, Threshold};
use sonde_series::Comparison;
use sonde_series::calendar::{ALL_TIME, DAY, Grain, Period, Time, date_of, month_start};
use sonde_series::measures::{Order, Statistic};

use super::anomaly::is_anomaly;
use super::base::order_of;
use super::standing::usual_date;
use super::words::Words;
use super::{Planner, moving, terrain};
use crate::lexicon::{Thing, Word};
use crate::phrases::{Name, Term, WrittenUnit};
use crate::time::TimePhrase;
use crate::vocabulary::Form;

pub(super) fn is_years(period: &Period) -> bool {
    matches!(*period, Period::Span { from, until } if until - from > Grain::Year.longest() && until < ALL_TIME.end)
}

pub(super) fn is_percent(term: &Term) -> bool {
    matches!(term, Term::Unit(WrittenUnit::Known(unit)) if unit.dimension == "share")
}

pub(super) fn shifted(period: &Period, lag: Grain) -> Period {
    let earlier = |time: i64| match lag {
        _ if !ALL_TIME.contains(&time) || time == ALL_TIME.start => time,
        Grain::Hour | Grain::Day | Grain::Week => time - lag.longest(),
        _ => {
            let (date, months) = (date_of(time), if lag == Grain::Month { 1 } else { 12 });
            let month = |back| month_start(date.year().into(), i32::from(date.month()) - back);
            (month(months) + time - month(0)).min(month(months - 1))
        }
    };
    match period {
        Period::Span { from, until } => (earlier(*from)..earlier(*until)).into(),
        Period::All(parts) => Period::All(parts.iter().map(|part| shifted(part, lag)).collect()),
        Period::Any(parts) => Period::Any(parts.iter().map(|part| shifted(part, lag)).collect()),
        other => other.clone(),
    }
}

/// "March 2009 against a year earlier" compares two periods.
pub(super) fn name_earlier_period(words: &mut Words, now: Time) {
    let Some((at, lag)) =
        (0..words.0.len()).find_map(|at| if let Word::Before(lag) = words.word(at)? { Some((at, lag)) } else { None })
    else {
        return;
    };
    let hull = words.period().hull();
    let is_compared = words.before(at).is_some_and(|at| matches!(words.word(at), Some(Word::Against | Word::Than)))
        || words.has(Word::Comparison);
    if is_compared && !words.has(Word::Change) && hull.end - hull.start <= lag.longest() + 1 {
        // What is not over yet is set against as much of the one before.
        let period = match words.period() {
            Period::Span { from, until } if (from..until).contains(&now) => (from..now + 1).into(),
            period => period,
        };
        let earlier = shifted(&period, lag);
        *words = words.during(period);
        words.set(at, Term::Time(TimePhrase { items: vec![earlier], ..TimePhrase::default() }));
    }
}

/// For change, "maximum temperature" is the daily maxima, not the one highest.
pub(super) fn as_typical(words: &mut Words) {
    let statistics =
        words.positions(|phrase| matches!(phrase.word(), Some(Word::Statistic(_) | Word::Extreme(_) | Word::Median)));
    if let [at] = statistics[..]
        && matches!(words.word(at), Some(Word::Statistic(Statistic::Max | Statistic::Min)))
        && matches!(words.term(at + 1), Some(Term::Name(name)) if name.quantity.as_ref().is_some_and(|quantity| !quantity.is_amount))
        && words
            .before(at)
            .is_none_or(|before| !matches!(words.word(before), Some(Word::Periodic(grain)) if grain != Grain::Day))
        && !words.any(|term| matches!(term, Term::Threshold(..)))
    {
        let daily = words.before(at).filter(|&before| words.word(before) == Some(Word::Periodic(Grain::Day)));
        words.insert(daily.unwrap_or(at), Word::Statistic(Statistic::Mean));
    }
}

/// Spends the words that only say that something differs. "Warmer" still says what.
pub(super) fn spend_comparatives(words: &mut Words) {
    let is_named = words.0.iter().any(|phrase| phrase.is_subject() && !matches!(phrase.term, Term::Adjective { .. }));
    for at in 0..words.0.len() {
        let is_asked_how = at > 0 && words.is_text(at - 1, "how") && !words.has(Word::Reach);
        match words.0[at].term.clone() {
            Term::Adjective { quantity, form, .. } if !is_named && (form == Form::Comparative || is_asked_how) => {
                words.set(at, Term::Name(Box::new(Name { quantity: Some(quantity), ..Name::default() })))
            }
            Term::Adjective { form: Form::Comparative, .. }
            | Term::Word(
                Word::More(_)
                | Word::HowMuch
                | Word::Than
                | Word::Against
                | Word::Comparison
                | Word::Change
                | Word::Compare(_)
                | Word::Reach,
            ) => words.spend(at),
            Term::Word(Word::Each(true))
                if words.after(at).is_some_and(|next| words.word(next) == Some(Word::HowMuch)) =>
            {
                words.spend(at)
            }
            Term::Word(Word::Or) if !words.any(|term| matches!(term, Term::Threshold(..))) => words.spend(at),
            _ => {}
        }
    }
}

/// A ranking of anomalies or trends, taken out so that it can go around them: what gets a row, the order, and how many.
pub(super) fn spend_ranking(words: &mut Words) -> Option<(Order, Option<usize>)> {
    let is_item = |at: &usize| {
        matches!(words.word(*at), Some(Word::Thing(Thing::Part(_) | Thing::Series, _)))
            && words.before(*at).is_some_and(|before| {
                !matches!(words.word(before), Some(Word::Each(_) | Word::HowMany))
                    && (before + 1 == *at || words.word(before) == Some(Word::Sort))
                    && !words.0[before].is_subject()
            })
    };
    let item = (0..words.0.len()).find(is_item).or(words.position(Word::Where));
    let (at, high) = (0..words.0.len()).find_map(|at| match words.word(at)? {
        Word::Extreme(high) | Word::Most(high) | Word::Top(high) | Word::Descending(high) => Some((at, high)),
        Word::Sort if !words.any(|term| matches!(term, Term::Word(Word::Descending(_)))) => Some((at, true)),
        _ => None,
    })?;
    // "The sharpest drop" ranks the rows that there are anyway.
    let is_of_rows = words.after(at).is_some_and(|next| {
        matches!(
            words.word(next),
            Some(
                Word::Change
                    | Word::Cross(_)
                    | Word::Before(_)
                    | Word::Trend
                    | Word::Anomaly
                    | Word::Sign(_)
                    | Word::Periodic(_)
            )
        )
    }) && (words.any(|term| matches!(term, Term::Word(Word::Before(_))))
        || words.has(Word::Anomaly) && words.groups_by_time());
    (item.is_some() || is_of_rows).then_some(())?;
    let is_all = matches!(words.word(at), Some(Word::Sort | Word::Descending(_)));
    let number = (0..words.0.len()).find_map(|at| {
        if let Term::Number(number @ 1.0..) = words.term(at)? { Some((at, *number as usize)) } else { None }
    });
    let is_negative = words.spend_word(Word::Sign(false));
    words.spend_all(|term| matches!(term, Term::Word(Word::Sign(_) | Word::Sort | Word::Top(_) | Word::List)));
    number.map(|(at, _)| at).into_iter().chain([at]).for_each(|at| words.spend(at));
    if let Some(item) = item {
        if words.word(item) == Some(Word::Where) {
            words.set(item, Term::Word(Word::Thing(Thing::Series, false)));
        }
        words.insert(item, Word::Each(true));
    }
    Some((order_of(high != is_negative), number.map(|(_, number)| number).or((!is_all).then_some(1))))
}

/// "Which cells have a negative trend?": the sign, and whether they are counted or given as a share.
fn spend_signed_cells(words: &mut Words) -> Result<Option<(bool, Option<RowStatistic>)>> {
    let asks = (0..words.0.len()).find(|&at| {
        matches!(words.word(at), Some(Word::List | Word::HowMany | Word::Share)) && !words.is_text(at, "what|show")
    });
    let cells = words
        .position(Word::Thing(Thing::Series, true))
        .filter(|&cells| asks.is_some_and(|asks| asks < cells && cells < asks + 5));
    let sign = (0..words.0.len()).find_map(|at| match words.word(at)? {
        Word::Sign(high) => Some(high),
        Word::Trend | Word::Warming => {
            let starts = |verbs: &[&str]| verbs.iter().any(|verb| words.0[at].text.to_lowercase().starts_with(verb));
            starts(&["increas", "warm", "ris"])
                .then_some(true)
                .or(starts(&["decreas", "declin", "cool", "fall"]).then_some(false))
        }
        _ => None,
    });
    let (Some(asks), Some(cells), Some(high)) = (asks, cells, sign) else { return Ok(None) };
    if let Some(at) = (0..words.0.len()).find(|&at| words.is_text(at, "significant|significantly")) {
        return Err(words.misfit(at, "Ask for the trend in each cell: detail has its p_value."));
    }
    let statistic = match words.word(asks) {
        Some(Word::HowMany) => Some(RowStatistic::Summary(Statistic::Count)),
        word => (word == Some(Word::Share)).then_some(RowStatistic::Share { weighted: true }),
    };
    words.spend(asks);
    words.insert(cells, Word::Each(true));
    Ok(Some((high, statistic)))
}

impl<'a> Planner<'a> {
    pub(super) fn side(&mut self, mut words: Words<'a>) -> Result<Rows> {
        // "Compare the cpu for each host" asks only for those rows.
        if words.grouping(|thing| thing == Thing::Series).is_some() && words.is_text(0, "compare") {
            words.spend(0);
        }
        words.spend_word(Word::SortOfPlace(true));
        words.spend_word(Word::SortOfPlace(false));
        let is_becoming = words
            .any(|term| matches!(term, Term::Adjective { form: Form::Comparative, .. } | Term::Word(Word::More(_))))
            && words.position(Word::Reach).is_some_and(|at| !words.is_text(at, "gets"));
        let before =
            (0..words.0.len()).find_map(|at| if let Word::Before(lag) = words.word(at)? { Some(lag) } else { None });
        let ranks_one = words.has(Word::Position)
            || words.has(Word::Sort)
                && words.is_text(0, "where|how|what")
                && words.times().iter().any(|(_, time)| !is_years(&time.items[0]) && time.items[0].hull() != ALL_TIME)
                && !words.groups_by_time();
        let is_shape = words.any(|term| matches!(term, Term::Shape(_)));
        match () {
            () if is_shape && words.has(Word::Trend) => self.trend(words),
            () if is_shape && !words.has(Word::Evolution) => self.measure(words),
            () if is_shape => {
                words.spend_word(Word::Evolution);
                self.yearly(words)
            }
            () if words.any(|term| matches!(term, Term::Word(Word::Swing(_))))
                && words.any(|term| matches!(term, Term::Threshold(..))) =>
            {
                self.swings(words)
            }
            () if words.has(Word::Since) => self.since(words),
            () if words.has(Word::NetChange) => self.net_change(words),
            () if words.has(Word::Missing) => self.missing(words),
            () if words.has(Word::WithPeak) => self.with_peaks(words),
            () if words.has(Word::Bands) => self.banded(words),
            () if words.has(Word::Correlation) => self.correlation(words),
            () if let Some(moving) = moving::asked(&words) => self.moving(words, moving),
            () if terrain::is_about_terrain(&words) => self.terrain(words),
            () if let Some(lag) = before => self.change(words, lag),
            () if words.has(Word::Trend)
                || words.has(Word::Warming)
                || words.has(Word::LeastSquares)
                || is_becoming =>
            {
                self.trend(words)
            }
            () if is_anomaly(&words) => self.anomaly(words),
            () if let Some(first) = usual_date(&words) => self.date_in_year(words, first),
            () if ranks_one => self.position(words),
            () if words.has(Word::Evolution) || words.has(Word::Change) => {
                words.spend_word(Word::Evolution);
                spend_comparatives(&mut words);
                self.yearly(words)
            }
            () => self.plain(words),
        }
    }

    /// A row a year, unless the words ask for other parts.
    pub(super) fn yearly(&mut self, mut words: Words<'a>) -> Result<Rows> {
        as_typical(&mut words);
        words.spend_word(Word::List);
        let hull = words.period().hull();
        if !words.groups_by_time() {
            words.push(Word::PartByPart(if hull.end - hull.start <= Grain::Year.longest() {
                Grain::Month
            } else {
                Grain::Year
            }));
        }
        // "The mean annual temperature" is then each year's.
        if let Some(at) = words.position(Word::Periodic(Grain::Year)) {
            let is_rain = words.any(|term| matches!(term, Term::Name(name) if name.quantity.as_ref().is_some_and(|quantity| quantity.is_amount && quantity.unit.dimension == "length")));
            match words.neighbours(at).find(|&at| words.word(at) == Some(Word::Statistic(Statistic::Mean))) {
                Some(mean) if is_rain || mean < at => words.spend(mean),
                Some(_) => words.set(at, Term::Word(Word::PartByPart(Grain::Year))),
                None => {}
            }
        }
        if is_anomaly(&words) { self.anomaly(words) } else { self.plain(words) }
    }

    pub(super) fn trend(&mut self, mut words: Words<'a>) -> Result<Rows> {
        // Months and seasons each get their own trend anyway.
        for phrase in &mut words.0 {
            if let Term::Word(Word::Thing(Thing::Cycle(grain @ (Grain::Month | Grain::Season)), plural)) = phrase.term {
                phrase.term = Term::Word(Word::Thing(Thing::Part(grain), plural));
            }
        }
        let ranking = spend_ranking(&mut words);
        let signed = if ranking.is_none() { spend_signed_cells(&mut words)? } else { None };
        let is_ranked =
            |at: &usize| matches!(words.word(*at), Some(Word::Extreme(_))) && words.word(at + 1) == Some(Word::Trend);
        if let Some(at) = (0..words.0.len()).find(is_ranked) {
            return Err(words.misfit(at, "Say among what: which cell, or which month, has the highest trend?"));
        }
        let least_squares = words.spend_word(Word::LeastSquares);
        words.spend_all(|term| {
            matches!(
                term,
                Term::Word(
                    Word::Trend | Word::Warming | Word::Evolution | Word::Degree(_) | Word::Sign(_) | Word::Cross(_)
                )
            )
        });
        spend_comparatives(&mut words);
        if let Some(per) = words.grouping(|thing| thing == Thing::Part(Grain::Decade)) {
            words.after(per).into_iter().chain([per]).for_each(|at| words.spend(at));
        }
        let per = self.pace_of_sensor(&mut words).unwrap_or(Grain::Decade);
        let yearly = self.yearly(words)?;
        if yearly.is_list() || yearly.parts().is_none() {
            return Err(Kind::NotUnderstood
                .error("a trend needs one value for each year")
                .hint("Ask for the trend of a mean, a total, an extreme or a count."));
        }
        let is_fine = yearly.parts().is_some_and(|grain| grain.longest() <= DAY) && per != Grain::Decade;
        let of = if is_fine && !yearly.series().pick().is_amount {
            yearly
        } else if yearly.is_a_date() {
            Rows::DayOfYear { of: Box::new(yearly) }
        } else {
            Rows::Complete { of: Box::new(yearly) }
        };
        let trend = Rows::Trend { of: Box::new(of), least_squares, per };
        if let Some((high, statistic)) = signed {
            let comparison = if high { Comparison::Above } else { Comparison::Below };
            let cells = Rows::Filter { of: Box::new(trend), threshold: Threshold { comparison, value: 0.0 } };
            return Ok(statistic.map_or(cells.clone(), |statistic| cells.aggregate(statistic, Grouping::default())));
        }
        Ok(ranking.map_or(trend.clone(), |(order, limit)| trend.rank(order, limit, Grouping::default())))
    }

    pub(super) fn change(&mut self, mut words: Words<'a>, lag: Grain) -> Result<Rows> {
        let ranking = spend_ranking(&mut words);
        if ranking.is_some() && lag == Grain::Day && !words.groups_by_time() {
            words
                .spend_all(|term| matches!(term, Term::Word(Word::When | Word::Thing(Thing::Part(Grain::Day), false))));
        }
        let relative = words.spend_word(Word::Share) | words.spend_all(is_percent);
        let falls = (0..words.0.len()).any(|at| words.is_text(at, "decrease|decline|drop|fall"));
        words.spend_all(|term| {
            matches!(term, Term::Word(Word::Before(_) | Word::Trend | Word::Evolution | Word::Cross(_)))
        });
        spend_comparatives(&mut words);
        let (period, hull) = (words.period(), words.period().hull());
        if !words.groups_by_time() {
            words.push(Word::PartByPart(lag));
        }
        let is_short = hull.end - hull.start < lag.longest() - DAY && lag == Grain::Year;
        let both = if is_short {
            vec![shifted(&period, lag), period]
        } else {
            vec![Period::all(vec![(shifted(&period, lag).hull().start..hull.end).into(), period.recurring()])]
        };
        let of = self.yearly(words.during(Period::any(both)))?;
        let of = if is_short { of } else { of.complete() };
        let change = Rows::Change { of: Box::new(of), lag, since: hull.start, relative };
        Ok(ranking.map_or(change.clone(), |(order, limit)| {
            change.rank(if falls { order_of(order != Order::Highest) } else { order }, limit, Grouping::default())
        }))
    }
}
