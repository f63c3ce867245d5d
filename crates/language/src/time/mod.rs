//! Expressions of time: points such as "3 March" or "last winter", and ranges, lists and exceptions made of them.

mod combine;
mod day_parts;
mod feasts;
mod parts;
mod point;
mod relative;

use std::cell::Cell;

use sonde_error::{Error, Kind, Result};
use sonde_series::calendar::{
    ALL_TIME, DAY, Grain, MONTHS, MonthDay, Period, SECOND, Span, Time, WEEKDAYS, date_of, year_of,
};

pub(crate) use self::combine::combine;
use self::point::Point;
use crate::tokens::{Shape, Token};

/// What times depend on besides their words.
pub(crate) struct Calendar {
    pub now: Time,
    pub southern: bool,
    used_now: Cell<bool>,
    used_seasons: Cell<bool>,
    named_utc: Cell<bool>,
}

impl Calendar {
    pub fn new(now: Time, southern: bool) -> Calendar {
        Calendar { now, southern, used_now: false.into(), used_seasons: false.into(), named_utc: false.into() }
    }

    pub fn used_now(&self) -> bool {
        self.used_now.get()
    }

    pub fn knows_seasons_matter(&self) -> bool {
        self.used_seasons.get()
    }

    pub fn check_zone(&self, zone: Option<&str>) -> Result<()> {
        match zone.filter(|zone| self.named_utc.get() && !zone.eq_ignore_ascii_case("UTC")) {
            Some(zone) => Err(Kind::NotUnderstood
                .error(format!("the table's times are in {zone}, not UTC"))
                .hint("Give the local time.")),
            None => Ok(()),
        }
    }
}

/// A recognised expression.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct TimePhrase {
    /// The items of a list, such as "2010, 2012 and 2015".
    pub items: Vec<Period>,
    /// What each item is of a year, if they are all the same: "summer 2010 and 2012".
    pub yearly: Option<Period>,
    /// "each March".
    pub each: bool,
    pub excluded: bool,
    /// For one range: the periods at its two ends, which "the difference between 2010 and 2015" compares.
    pub ends: Option<[Period; 2]>,
    /// For "last night" or "office hours": what is left of it where the question gives the hours itself.
    pub loosely: Option<Period>,
}

impl TimePhrase {
    pub fn of(period: Period) -> TimePhrase {
        TimePhrase { items: vec![period], ..TimePhrase::default() }
    }

    pub fn is_dated(&self) -> bool {
        self.items[0].hull() != ALL_TIME
    }

    /// Whether it is what a word such as the "month" of "in the month of March" announces.
    pub fn is_in(&self, grain: Grain) -> bool {
        let span = self.items[0].in_year(2001).unwrap_or_else(|| self.items[0].hull());
        let coarser =
            [Grain::Day, Grain::Month, Grain::Year].into_iter().find(|coarser| coarser.longest() > grain.longest());
        coarser.is_none_or(|coarser| coarser.floor(span.start) != span.start || coarser.floor(span.end) != span.end)
    }
}

pub(crate) fn spellings() -> impl Iterator<Item = String> {
    let others = [
        "winter",
        "spring",
        "summer",
        "autumn",
        "century",
        "weekend",
        "weekends",
        "weekdays",
        "yesterday",
        "excluding",
        "christmas",
    ];
    MONTHS.into_iter().chain(WEEKDAYS).chain(others).map(str::to_lowercase)
}

#[derive(Clone, Copy)]
pub(crate) struct Parser<'a> {
    tokens: &'a [Token],
    question: &'a str,
    calendar: &'a Calendar,
    at: usize,
    /// Whether the question has a condition, so that "the first day of 2010" may go on "with frost".
    has_condition: bool,
}

type Parsed<T> = Result<Option<T>>;

/// Gives up the parse unless there is a value.
macro_rules! need {
    ($value:expr) => {
        match $value {
            Some(value) => value,
            None => return Ok(None),
        }
    };
}
use need;

impl<'a> Parser<'a> {
    pub fn new(question: &'a str, tokens: &'a [Token], at: usize, calendar: &'a Calendar, has_condition: bool) -> Self {
        Parser { tokens, question, calendar, at, has_condition }
    }

    fn peek(&self) -> Option<&'a Token> {
        self.tokens.get(self.at)
    }

    fn next<T>(&mut self, read: impl FnOnce(&Token) -> Option<T>) -> Option<T> {
        read(self.peek()?).inspect(|_| self.at += 1)
    }

    /// Takes one of some alternatives, each of one or more words: "up to|until".
    fn eat(&mut self, alternatives: &str) -> bool {
        let matches = |words: &&str| {
            words.split(' ').enumerate().all(|(n, word)| self.tokens.get(self.at + n).is_some_and(|t| t.text == word))
        };
        let found = alternatives.split('|').find(matches);
        self.at += found.map_or(0, |words| words.split(' ').count());
        found.is_some()
    }

    fn sees(&self, alternatives: &str) -> bool {
        let mut ahead = *self;
        ahead.eat(alternatives)
    }

    /// Moves on only if the parse succeeds.
    fn attempt<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let mut trial = *self;
        Ok(parse(&mut trial)?.inspect(|_| *self = trial))
    }

    /// The words from a token up to here name no time.
    fn senseless(&self, from: usize, why: &str) -> Error {
        let written = &self.question[self.tokens[from].range.start..self.tokens[self.at.max(from + 1) - 1].range.end];
        Kind::NotUnderstood
            .error(format!("\"{written}\" {why}"))
            .hint("Write dates as 2010-03-04 or 4 March 2010, the earlier one first.")
    }

    /// The expression that starts here, and how many tokens it takes.
    pub fn phrase(mut self) -> Parsed<(usize, TimePhrase)> {
        let start = self.at;
        let excluded = self.eat("except for|except|excluding|exclude|but not|not counting|not including|other than|apart from|leaving out|ignoring|without|outside of|outside|not");
        if excluded {
            self.eat("in|on|during");
        }
        let each = !excluded && self.eat("each of|each|every");
        if excluded || each {
            self.eat("the");
        }
        if let Some((period, loosely)) = self.attempt(Self::day_part)? {
            return Ok(Some((
                self.at - start,
                TimePhrase { excluded, each, loosely: Some(loosely), ..TimePhrase::of(period) },
            )));
        }
        let mut opening = self;
        let mut points = vec![need!(self.item()?)];
        while let Some(next) = self.attempt(|parser| {
            let comma = parser.eat(",");
            need!((parser.eat("and|or|&|nor") || comma).then_some(()));
            parser.eat("in|on");
            parser.eat("the");
            Ok(parser.item()?.filter(|next| next.joins(&points[0], parser.is_followed_by_list() || !comma)))
        })? {
            points.push(next);
        }
        let yearly = Point::share_years(&mut points);
        self.eat(", inclusive|inclusive|( inclusive )");
        let items = points.into_iter().map(Point::period).collect();
        Ok(Some((
            self.at - start,
            TimePhrase {
                items,
                yearly,
                each,
                excluded,
                ends: opening.attempt(Self::ends).ok().flatten(),
                loosely: None,
            },
        )))
    }

    fn ends(&mut self) -> Parsed<[Period; 2]> {
        need!(self.eat("between|from").then_some(()));
        self.eat("the");
        let first = need!(self.point(false)?);
        need!(self.eat("and|to").then_some(()));
        self.eat("the");
        let mut points = [first, need!(self.point(false)?)];
        Point::share_years(&mut points);
        Ok(Some(points.map(Point::period)))
    }

    fn is_followed_by_list(&self) -> bool {
        self.sees(",|and|or")
    }

    /// A point, a range, or all that lies to one side of a point.
    fn item(&mut self) -> Parsed<Point> {
        let start = self.at;
        let sides: [(&str, bool, bool); 4] = [
            ("since|starting from|starting in|starting on|starting|beginning in|on or after", true, true),
            ("after|later than", true, false),
            ("up to and including|up until|up to|until|till|through|on or before", false, true),
            ("before|prior to|earlier than", false, false),
        ];
        let Some((words, is_start, included)) = sides.into_iter().find(|(words, ..)| self.sees(words)) else {
            return self.attempt(Self::range);
        };
        // The "after" of "2h before vs 2h after the deploy" goes with its "before".
        let earlier = &self.tokens[start.saturating_sub(5)..start];
        if self.sees("after") && earlier.windows(2).any(|pair| pair[0].is("before") && pair[1].is("vs|versus|and")) {
            return Ok(None);
        }
        self.attempt(|parser| {
            parser.eat(words);
            parser.eat(
                "the start of|the beginning of|start of|beginning of|the begin of|begin of|begining of|the begining of",
            );
            parser.eat("the");
            let is_of_start =
                parser.tokens[parser.at - 1].is("of") || parser.at > 1 && parser.tokens[parser.at - 2].is("of");
            let own = [("year", Grain::Year), ("month", Grain::Month), ("week", Grain::Week), ("day", Grain::Day)];
            // "Since the start of the year".
            if is_of_start
                && parser.tokens.get(parser.at + 1).and_then(Token::year).is_none()
                && let Some((_, grain)) = own.into_iter().find(|(word, _)| parser.eat(word))
            {
                return Ok(parser.side(Point::Span(grain.span(parser.now())), is_start, included));
            }
            if words.starts_with("since")
                && let Some(span) = parser.attempt(Self::length_ago)?
            {
                return Ok(Some(Point::Span(span)));
            }
            if let Some((period @ Period::Span { .. }, _)) = parser.attempt(Self::day_part)? {
                return Ok(parser.side(Point::Span(period.hull()), is_start, included));
            }
            let point = match need!(parser.point(false)?) {
                // "Since 6am" is since it last was.
                Point::Clock(from, _) if words.starts_with("since") => {
                    let time = Grain::Day.floor(parser.now()) + i64::from(from) * SECOND;
                    Point::Span(time - DAY * i64::from(time > parser.now())..time)
                }
                point => point,
            };
            parser.side(point, is_start, included).map(Some).ok_or_else(|| parser.senseless(start, "names no time"))
        })
    }

    fn side(&self, point: Point, is_start: bool, included: bool) -> Option<Point> {
        let edge = |span: &Span| if is_start == included { span.start } else { span.end };
        let open = |edge| Point::Span(if is_start { edge..ALL_TIME.end } else { ALL_TIME.start..edge });
        match point {
            Point::Span(span) | Point::InYear(_, _, span) => Some(open(edge(&span))),
            Point::Clock(from, until) => {
                let edge = edge(&(from.into()..until.into())) as u32;
                Some(Point::Repeating(if is_start {
                    Period::Clock(edge % 86_400, 86_400)
                } else {
                    Period::Clock(0, edge)
                }))
            }
            // "Since March" is since the last one. "After 1 July" is so in each year.
            Point::Yearly(period) if is_start && included => Some(open(self.latest(&period, false)?.start)),
            Point::Repeating(Period::Weekdays(days)) if is_start && included && days.len() == 1 => {
                let today = Grain::Day.span(self.now());
                Some(open(Period::Weekdays(days).spans(&(today.end - 7 * DAY..today.end)).first()?.start))
            }
            Point::Yearly(period @ Period::Days(..)) if period.wraps_from().is_none() => {
                let day = date_of(edge(&period.in_year(2000)?) - if is_start { 0 } else { DAY });
                let is_last = day == day.last_of_month();
                let day = (day.year() == 2000)
                    .then_some(MonthDay(day.month() as u8, if is_last { -1 } else { day.day() }))?;
                Some(Point::Yearly(if is_start {
                    Period::Days(day, MonthDay(12, -1))
                } else {
                    Period::Days(MonthDay(1, 1), day)
                }))
            }
            _ => None,
        }
    }

    fn range(&mut self) -> Parsed<Point> {
        let start = self.at;
        let is_between = self.eat("between");
        let is_opened = is_between || self.eat("from");
        if is_opened {
            self.eat("the period from|the period of|the period|the years|the months of|the month of|the year");
        }
        self.eat("the");
        let bracketed = self.eat("[");
        let first = need!(self.point(!is_opened)?.or_else(|| self.bare_day()));
        let last = self.attempt(|parser| {
            need!(
                (parser.eat("to|through|thru|until|till|up to|-|. .")
                    || (is_between || parser.is_next_day(&first)) && parser.eat("and|&")
                    || bracketed && parser.eat(","))
                .then_some(())
            );
            parser.eat("the end of");
            parser.eat("the");
            if parser.eat("now|present day|present|date|right now") {
                return Ok(Some(Point::Span(parser.now()..parser.now() + SECOND)));
            }
            if let Some(point) = parser.point(matches!(first, Point::Yearly(_)))? {
                return Ok(Some(point));
            }
            let day = need!(parser.bare_day());
            Ok(first
                .with_day_of(&day)
                .map(|point| parser.with_year(point, false))
                .transpose()?
                .or(first.short_year(&day)))
        })?;
        self.eat(if bracketed { "]" } else { "" });
        match (first, last) {
            (first, Some(last)) => match first.to(last) {
                // "The difference between 2015 and 2010."
                Some(Point::Span(span))
                    if span.is_empty()
                        && is_between
                        && self.tokens.iter().any(|token| token.is("difference|compare|comparison|change")) =>
                {
                    Ok(Some(Point::Span(span)))
                }
                Some(Point::Span(span)) if span.is_empty() => Err(self.senseless(start, "ends before it starts")),
                None => Err(self.senseless(start, "is not a range of time")),
                range => Ok(range),
            },
            (Point::BareDay(_), None) => Ok(None),
            (_, None) if is_between => Ok(None),
            (first, None)
                if self.eat("onwards|onward|and later|or later|and after")
                    || is_opened && self.is_followed_by_final_on() =>
            {
                Ok(self.side(first, true, true))
            }
            (first, None) => Ok(Some(first)),
        }
    }

    /// "13 and 14 October" is one stretch.
    fn is_next_day(&self, first: &Point) -> bool {
        matches!(first, Point::BareDay(day) if self.tokens.get(self.at + 1).is_some_and(|next| next.whole() == Some(day + 1) || next.shape == Shape::Ordinal(day + 1)))
    }

    /// "from 2010 on", but not "from 2010 on weekdays".
    fn is_followed_by_final_on(&mut self) -> bool {
        let is_final = self
            .tokens
            .get(self.at + 1)
            .is_none_or(|next| matches!(next.shape, Shape::Sign(_)) || next.is("in|for|at"));
        is_final && self.eat("on")
    }

    /// The 3 of "3 to 9 March", or the 9 of "9 to 5 pm".
    fn bare_day(&mut self) -> Option<Point> {
        let mut ahead = *self;
        let day = ahead.day_number().or_else(|| ahead.next(|token| token.whole().filter(|year| *year < 100)))?;
        let mut end = ahead;
        let is_end = self.at > 0 && self.tokens[self.at - 1].is("to|-|through|and|the");
        let borrows = end.eat("to|-|and|through|until") && {
            end.eat("the");
            let mut hours = end;
            matches!(
                end.point(false),
                Ok(Some(Point::Clock(..) | Point::InYear(Period::Days(..), ..) | Point::Yearly(Period::Days(..))))
            ) || matches!(hours.point(false), Ok(Some(Point::Span(span))) if span.end - span.start < DAY)
        };
        (is_end || borrows).then(|| *self = ahead).map(|()| Point::BareDay(day))
    }

    fn now(&self) -> Time {
        self.calendar.used_now.set(true);
        self.calendar.now
    }

    /// The last time that a yearly period came round: begun by now, or `over` by now.
    fn latest(&self, period: &Period, over: bool) -> Option<Span> {
        let now = self.now();
        let years = (year_of(now) - 8..=year_of(now) + 1).rev();
        years.filter_map(|year| period.in_year(year)).find(|span| if over { span.end } else { span.start } <= now)
    }
}
