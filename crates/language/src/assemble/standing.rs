//! Where one period stands among all, and when in the year an event comes.

use super::Planner;
use super::anomaly::time_of_year;
use super::base::order_of;
use super::change::{is_years, spend_comparatives};
use super::words::Words;
use crate::lexicon::{Thing, Word};
use crate::phrases::Term;
use crate::time::TimePhrase;
use crate::vocabulary::Form;
use sonde_error::Result;
use sonde_plan::{Grouping, RowStatistic, Rows};
use sonde_series::calendar::{Grain, Period, month_start, year_of};
use sonde_series::measures::Statistic;

const MEAN: Word = Word::Statistic(Statistic::Mean);
const YEAR: Word = Word::Thing(Thing::Part(Grain::Year), false);

/// Where "first" or "last" is, if the question is about its date in all years rather than about one event.
pub(super) fn usual_date(words: &Words) -> Option<usize> {
    let at = words.0.iter().position(|phrase| matches!(phrase.word(), Some(Word::First(_))))?;
    let (period, hull) = (words.period(), words.period().hull());
    let is_record = words.is_text(at, "earliest|latest")
        && (period.recurring() != Period::Always
            || words.has(YEAR)
            || words.is_text(at, "earliest") && (0..words.0.len()).any(|at| words.is_text(at, "ever")));
    let is_usual = words.has(Word::OnAverage)
        || words
            .position(Word::Statistic(Statistic::Mean))
            .is_some_and(|mean| words.is_text(mean + 1, "date|day|first|last"));
    ((is_record || is_usual) && hull.end - hull.start > 2 * Grain::Year.longest() && !words.groups_by_time())
        .then_some(at)
}

impl<'a> Planner<'a> {
    /// "Where does 2018 rank among the warmest years?" A month or a season ranks among the same of other years.
    pub(super) fn position(&mut self, mut words: Words<'a>) -> Result<Rows> {
        let is_one = |time: &TimePhrase| {
            !is_years(&time.items[0]) && time.items[0].hull().end - time.items[0].hull().start <= Grain::Year.longest()
        };
        let Some((at, own)) =
            words.times().into_iter().find(|(_, time)| is_one(time)).map(|(at, time)| (at, time.items[0].clone()))
        else {
            words
                .0
                .iter_mut()
                .filter(|phrase| phrase.word() == Some(Word::Position))
                .for_each(|phrase| phrase.term = Term::Word(Word::Sort));
            return self.plain(words);
        };
        words.spend(at);
        let high = words.0.iter().find_map(|phrase| match phrase.term {
            Term::Adjective { high, .. }
            | Term::Word(Word::Extreme(high) | Word::Most(high) | Word::Descending(high)) => Some(high),
            _ => None,
        });
        let among_months = words.has(Word::Thing(Thing::Part(Grain::Month), true))
            && Grain::Month.span(own.hull().start) == own.hull();
        // "Was yesterday the hottest day of the year?"
        let among_days = Grain::Day.span(own.hull().start) == own.hull()
            && words.spend_all(|term| matches!(term, Term::Word(Word::Thing(Thing::Part(Grain::Day), _))));
        let is_temperature = words
            .any(|term| matches!(term, Term::Adjective { quantity, .. } if quantity.unit.dimension == "temperature"));
        if among_days && words.spend_word(YEAR) && words.times().is_empty() {
            words = words.during(Grain::Year.span(own.hull().start).into());
        }
        for at in 0..words.0.len() {
            match words.0[at].term.clone() {
                Term::Adjective { quantity, high, .. } => {
                    words.set(at, Term::Adjective { quantity, high, form: Form::Comparative })
                }
                Term::Word(
                    Word::Position
                    | Word::Sort
                    | Word::Where
                    | Word::Most(_)
                    | Word::Descending(_)
                    | Word::Each(true)
                    | Word::Periodic(Grain::Year),
                ) => words.spend(at),
                Term::Word(Word::Thing(Thing::Part(Grain::Year | Grain::Month), _)) => words.spend(at),
                _ => {}
            }
        }
        spend_comparatives(&mut words);
        if let Some(subject) =
            words.0.iter().position(|phrase| phrase.is_subject()).filter(|_| among_days && is_temperature)
        {
            words.insert(subject, Word::Statistic(if high == Some(false) { Statistic::Min } else { Statistic::Max }));
            words.insert(subject, MEAN);
        }
        // A year or a month that is not over ranks by as much of the others.
        let now = Grain::Day.floor(self.world.now(None));
        let own = if own.hull().start < now && now < own.hull().end && !among_months {
            (own.hull().start..now).into()
        } else {
            own
        };
        let mut field =
            vec![words.period(), if among_months || among_days { Period::Always } else { time_of_year(&own)? }];
        field.dedup();
        if words.period().recurring() == field[field.len() - 1] {
            field.truncate(1);
        }
        let field = Period::all(field);
        words.push(Word::PartByPart(if among_days {
            Grain::Day
        } else if among_months {
            Grain::Month
        } else {
            Grain::Year
        }));
        let of = self.yearly(words.during(field))?.complete();
        let at = of.parts().map_or(month_start(year_of(own.hull().start), 1), |grain| grain.floor(own.hull().start));
        Ok(Rows::Position { of: Box::new(of), order: order_of(high.unwrap_or(true)), at })
    }

    /// "The latest spring frost", "when does the first snow usually come?"
    pub(super) fn date_in_year(&mut self, mut words: Words<'a>, first: usize) -> Result<Rows> {
        let mean = words
            .position(Word::Statistic(Statistic::Mean))
            .filter(|mean| words.is_text(mean + 1, "date|day|first|last"))
            .inspect(|&mean| words.spend(mean));
        let is_usual = words.spend_word(Word::OnAverage) || mean.is_some();
        words.spend_word(YEAR);
        let order = order_of(words.word(first) == Some(Word::First(false)));
        words.push(Word::PartByPart(Grain::Year));
        let days = Rows::DayOfYear { of: Box::new(self.measure(words)?) };
        Ok(if is_usual {
            days.aggregate(RowStatistic::Summary(Statistic::Mean), Grouping::default())
        } else {
            days.rank(order, Some(1), Grouping::default())
        })
    }
}
