//! Times that count from today.

use jiff::ToSpan;
use sonde_series::calendar::{DAY, Grain, HOUR, MINUTE, Period, Span, Time, WEEK, date_of, midnight, year_of};

use super::point::{Point, years};
use super::{Parsed, Parser, need};
use crate::tokens::Token;

/// Each with the part of the calendar that it is, and its length in microseconds or in months.
const UNITS: [(&str, Option<Grain>, i64, i64); 8] = [
    ("minutes|minute|mins|min|m", None, MINUTE, 0),
    ("hours|hour|hrs|hr|h", Some(Grain::Hour), HOUR, 0),
    ("days|day|d", Some(Grain::Day), DAY, 0),
    ("weeks|week|wks|wk|w", Some(Grain::Week), WEEK, 0),
    ("months|month|mo|mos", Some(Grain::Month), 0, 1),
    ("quarters|quarter", Some(Grain::Quarter), 0, 3),
    ("years|year|yrs|yr|y", Some(Grain::Year), 0, 12),
    ("decades|decade", Some(Grain::Decade), 0, 120),
];

fn earlier(time: Time, microseconds: i64, months: i64) -> Option<Time> {
    let date =
        date_of(time).checked_sub(i32::try_from(months).ok().filter(|months| *months < 20_000)?.months()).ok()?;
    (midnight(date) + time.rem_euclid(DAY)).checked_sub(microseconds).filter(|time| year_of(*time) > 0)
}

impl Parser<'_> {
    fn unit(&mut self) -> Option<(Option<Grain>, i64, i64)> {
        UNITS
            .into_iter()
            .find(|(words, ..)| self.eat(words))
            .map(|(_, grain, microseconds, months)| (grain, microseconds, months))
    }

    /// The "two weeks" of "since two weeks".
    pub(super) fn length_ago(&mut self) -> Parsed<Span> {
        let count = if self.eat("a|an") {
            1
        } else {
            i64::from(need!(self.next(|token| token.whole().filter(|count| *count < 1000))))
        };
        let (_, microseconds, months) = need!(self.unit());
        self.eat("ago");
        Ok(earlier(self.now(), count * microseconds, count * months).map(|from| from..self.now() + 1))
    }

    /// "The last weekend in May" is not the one just past, but "last weekend in Brighton" is.
    fn is_followed_by_its_month(&self) -> bool {
        let mut ahead = *self;
        ahead.sees("of") || ahead.eat("in") && ahead.point(false).is_ok_and(|point| point.is_some())
    }

    pub(super) fn relative(&mut self) -> Parsed<Point> {
        let count = |token: &Token| token.whole().filter(|count| (1..100_000).contains(count)).map(i64::from);
        let follows_the = self.at > 0 && self.tokens[self.at - 1].is("the");
        if let Some(back) = ["today|tdy", "yesterday|yday|yest|ystrdy|yesterdays", "day before yesterday"]
            .into_iter()
            .position(|words| self.eat(words))
        {
            return Ok(Some(Point::Span(Grain::Day.span(self.now() - back as i64 * DAY))));
        }
        let to_date = [
            ("year to date|year - to - date|ytd", Grain::Year),
            ("month to date|month - to - date|mtd", Grain::Month),
            ("week to date|wtd", Grain::Week),
            ("quarter to date|qtd", Grain::Quarter),
        ];
        if let Some((_, grain)) = to_date.into_iter().find(|(words, _)| self.eat(words)) {
            return Ok(Some(Point::Span(grain.floor(self.now())..self.now() + 1)));
        }
        if self.eat("this past") {
            self.at -= 1;
        }
        if self.eat("this|current") {
            if self.eat("weekend") {
                let monday = Grain::Week.floor(self.now() + 2 * DAY);
                return Ok(Some(Point::Span(monday - 2 * DAY..monday)));
            }
            if self.eat("century") {
                return Ok(Some(Point::Span(years(2001, 100))));
            }
            if let Some((period, _)) = self.attempt(Self::yearly)? {
                let current = self.latest(&period, false).filter(|span| span.contains(&self.now()));
                return Ok(current.or_else(|| period.in_year(year_of(self.now()))).map(Point::Span));
            }
            let grain = need!(self.unit().and_then(|(grain, ..)| grain));
            return Ok(Some(Point::Span(grain.span(self.now()))));
        }
        let is_past = self.sees("past");
        if !self.eat("last|past|previous") {
            let count = if self.eat("a|an") { 1 } else { need!(self.next(count)) };
            let (grain, microseconds, months) = need!(self.unit());
            need!(self.eat("ago").then_some(()));
            // "A week ago" is a day, though "a year ago" is a year.
            let grain = grain.map_or(Grain::Minutes(1), |grain| if grain == Grain::Week { Grain::Day } else { grain });
            return Ok(
                earlier(self.now(), count * microseconds, count * months).map(|time| Point::Span(grain.span(time)))
            );
        }
        self.eat("the");
        let mut ahead = *self;
        if ahead.eat("half hour|half an hour|half - hour") {
            *self = ahead;
            return Ok(Some(Point::Span(self.now() - 30 * MINUTE..self.now() + 1)));
        }
        let count = ahead.next(count).or_else(|| ahead.eat("couple of|couple").then_some(2));
        let is_whole = ahead.eat("full|complete|whole|completed|calendar");
        if let Some(count) = count
            && let Some((period, true)) = ahead.attempt(Self::yearly)?
        {
            // "The last five summers".
            *self = ahead;
            let last = need!(self.latest(&period, true));
            let first = need!(period.in_year(year_of(last.end - 1) + 1 - count.min(1000) as i32));
            return Ok(Some(Point::Repeating(Period::All(vec![(first.start..last.end).into(), period]))));
        }
        if count.is_none()
            && ahead.eat("month of")
            && let Some((period, false)) = ahead.attempt(Self::yearly)?
        {
            *self = ahead;
            return Ok(self.latest(&period, true).map(Point::Span));
        }
        if let Some((grain, microseconds, months)) = ahead.unit() {
            *self = ahead;
            // "The previous year" is the one before another that the question names.
            need!((count.is_some() || !self.tokens[self.at - 2].is("previous")).then_some(()));
            // "The last day with frost" and "the last year when" ask which.
            let is_period = self.at >= 4
                && self.tokens[self.at - 4].is("in|over|during|within|for")
                && grain != Some(Grain::Year)
                && !self.sees("with|when|that|of");
            let asks_which = count.is_none()
                && !is_past
                && !is_period
                && (grain == Some(Grain::Day) || follows_the && self.has_condition);
            need!((!asks_which).then_some(()));
            return Ok(match (count, grain) {
                (count, Some(grain)) if is_whole => {
                    let (count, end) = (count.unwrap_or(1), grain.floor(self.now()));
                    earlier(end, count * microseconds, count * months).map(|from| Point::Span(from..end))
                }
                // "Last hour" is the past 60 minutes, and not the last one on the clock.
                (None, Some(grain)) if !is_past && !follows_the && grain != Grain::Hour => {
                    Some(Point::Span(grain.span(grain.floor(self.now()) - 1)))
                }
                _ => {
                    let count = count.unwrap_or(1);
                    earlier(self.now(), count * microseconds, count * months)
                        .map(|from| Point::Span(from..self.now() + 1))
                }
            });
        }
        Ok(match need!(self.point(false)?) {
            // "Previous Aprils" are all the others.
            Point::Yearly(_)
                if self.tokens[self.at - 1].text.ends_with('s') && !self.tokens[self.at - 1].text.ends_with("mas") =>
            {
                None
            }
            Point::Yearly(period) => self.latest(&period, true).map(Point::Span),
            Point::Repeating(period @ Period::Weekdays(_)) if !self.is_followed_by_its_month() => {
                let today = Grain::Day.floor(self.now());
                let is_over = |span: &std::ops::Range<Time>| span.end <= today;
                period.spans(&(today - 2 * WEEK..today + WEEK)).into_iter().rfind(is_over).map(Point::Span)
            }
            _ => None,
        })
    }
}
