//! Single dates, times and named parts of the year, and how two of them make a range.

use jiff::civil::Date;
use sonde_error::{Kind, Result};
use sonde_series::calendar::{
    DAY, Grain, MONTHS, MonthDay, Period, SECOND, Span, Time, WEEKDAYS, midnight, month_start, year_of,
};

use super::{Parsed, Parser, need};
use crate::tokens::{Shape, Token};

#[derive(Clone, Debug)]
pub(super) enum Point {
    Span(Span),
    /// Days or weeks of any year.
    Yearly(Period),
    /// Those of one year.
    InYear(Period, i32, Span),
    /// Seconds of any day.
    Clock(u32, u32),
    /// Weekdays, or a range of clock times.
    Repeating(Period),
    BareDay(u32),
}

const HOLIDAYS: [(&str, u8, i8); 7] = [
    ("new year ' s eve|new years eve", 12, 31),
    ("new year ' s day|new years day|new year ' s|new year", 1, 1),
    ("christmas eve|xmas eve", 12, 24),
    ("christmas days|christmas day|christmases|christmas|xmas", 12, 25),
    ("boxing day", 12, 26),
    ("valentine ' s day|valentines day", 2, 14),
    ("halloween", 10, 31),
];

pub(super) fn months(first: u8, count: u8) -> Period {
    Period::Days(MonthDay(first, 1), MonthDay((first + count - 2) % 12 + 1, -1))
}

pub(super) fn years(first: i32, count: i32) -> Span {
    month_start(first, 1)..month_start(first + count, 1)
}

fn day_of_month(month: u8, day: u32) -> Period {
    let day = MonthDay(month, day as i8);
    Period::Days(day, day)
}

/// The position of a name, or of its first three letters, among some; and whether it is plural.
fn among(token: &Token, names: &[&str]) -> Option<(u8, bool)> {
    let is = |word: &str, name: &str| {
        name.eq_ignore_ascii_case(word) || word.len() == 3 && name[..3].eq_ignore_ascii_case(word)
    };
    let position = |word: &str| names.iter().position(|name| is(word, name)).map(|at| at as u8 + 1);
    let word = if token.text == "sept" { "sep" } else { &token.text };
    position(word)
        .map(|at| (at, false))
        .or_else(|| Some((position(&format!("{}y", word.strip_suffix("ies")?))?, true)))
        .or_else(|| Some((position(word.strip_suffix('s').filter(|word| word.len() > 3 || *word == "may")?)?, true)))
}

impl Point {
    pub fn span(&self) -> Option<Span> {
        if let Point::Span(span) | Point::InYear(_, _, span) = self { Some(span.clone()) } else { None }
    }

    pub fn period(self) -> Period {
        match self {
            Point::Span(span) | Point::InYear(_, _, span) => span.into(),
            Point::Yearly(period) | Point::Repeating(period) => period,
            Point::Clock(from, until) => Period::Clock(from % 86_400, until.min(86_400)),
            Point::BareDay(_) => unreachable!("a bare day is only ever one end of a range"),
        }
    }

    fn in_year(period: Period, year: i32) -> Option<Point> {
        period.in_year(year).map(|span| Point::InYear(period, year, span))
    }

    fn whole_year(&self) -> Option<i32> {
        self.span().filter(|span| *span == Grain::Year.span(span.start)).map(|span| year_of(span.start))
    }

    /// Whether it can be the next item of a list. A comma alone also sets off other things: "in March, 2010 to 2015".
    pub fn joins(&self, first: &Point, is_clearly_a_list: bool) -> bool {
        let is_open = |point: &Point| point.span().is_some_and(|span| span.end - span.start > 3000 * 365 * DAY / 2);
        match (first, self) {
            _ if is_open(first)
                && is_open(self)
                && first.span().map(|span| span.end) > self.span().map(|span| span.start)
                && first.span().map(|span| span.start) < self.span().map(|span| span.end) =>
            {
                false
            }
            (Point::Yearly(_), Point::Yearly(_) | Point::InYear(..)) | (Point::Clock(..), Point::Clock(..)) => true,
            (Point::Repeating(a), Point::Repeating(b)) => a.has_clock() == b.has_clock(),
            (Point::Span(_) | Point::InYear(..), Point::Span(_) | Point::InYear(..)) => {
                is_clearly_a_list || first.whole_year().is_some() == self.whole_year().is_some()
            }
            _ => false,
        }
    }

    /// "March and April 2010" and "March 2010 and 2011" each leave out what the other item says.
    /// Returns the part of the year that all then are, if they are the same one.
    pub fn share_years(points: &mut [Point]) -> Option<Period> {
        for at in (1..points.len()).rev() {
            if let (Point::Yearly(period), Point::InYear(_, year, _)) = (&points[at - 1], &points[at]) {
                points[at - 1] = Point::in_year(period.clone(), *year).unwrap_or(Point::Span(0..0));
            }
        }
        for at in 1..points.len() {
            if let (Point::InYear(period, ..), Some(year)) = (&points[at - 1], points[at].whole_year()) {
                points[at] = Point::in_year(period.clone(), year).unwrap_or(Point::Span(0..0));
            }
        }
        let Point::InYear(first, ..) = &points[0] else { return None };
        points.iter().all(|point| matches!(point, Point::InYear(period, ..) if period == first)).then(|| first.clone())
    }

    /// The 9 of "March 3-9", as 9 March.
    pub fn with_day_of(&self, day: &Point) -> Option<Period> {
        match (self, day) {
            (
                Point::Yearly(Period::Days(first, last)) | Point::InYear(Period::Days(first, last), ..),
                Point::BareDay(day @ 1..=31),
            ) => (first == last).then(|| day_of_month(first.0, *day)),
            (Point::Yearly(Period::Weeks(..)), Point::BareDay(week @ 1..=53)) => {
                Some(Period::Weeks(*week as u8, *week as u8))
            }
            _ => None,
        }
    }

    /// The 15 of "2010 to 15", as 2015.
    pub fn short_year(&self, digits: &Point) -> Option<Point> {
        let (year, Point::BareDay(digits)) = (self.whole_year()?, digits) else { return None };
        Some(Point::Span(years(year + (*digits as i32 - year).rem_euclid(100), 1)))
    }

    /// The range from this to another, both included. Each takes from the other what it leaves out.
    pub fn to(self, last: Point) -> Option<Point> {
        Some(match (self, last) {
            (Point::BareDay(hour @ 0..=23), Point::Clock(from, until)) => {
                // "2 to 5 pm", but "9 to 5 pm".
                let afternoon = hour < 12 && (hour + 12) * 3600 < from;
                Point::Repeating(Period::Clock((hour + if afternoon { 12 } else { 0 }) * 3600, until.min(from + 1)))
            }
            (Point::Clock(from, _), Point::Clock(last, _)) => {
                Point::Repeating(Period::Clock(from % 86_400, (last + 1).min(86_400)))
            }
            (Point::Span(first), Point::Clock(_, until)) if first.end - first.start < DAY => {
                let end = Grain::Day.floor(first.start) + i64::from(until) * SECOND;
                Point::Span(first.start..end + DAY * i64::from(end <= first.start))
            }
            (first @ (Point::Clock(..) | Point::BareDay(0..=23)), Point::Span(last)) if last.end - last.start < DAY => {
                let second = (last.start.rem_euclid(DAY) / SECOND) as u32;
                let Point::Repeating(Period::Clock(from, _)) = first.to(Point::Clock(second, second + 1))? else {
                    return None;
                };
                let start = Grain::Day.floor(last.start) + i64::from(from) * SECOND;
                Point::Span(start - DAY * i64::from(start > last.start)..last.end)
            }
            (day @ Point::BareDay(_), last) => return Point::Yearly(last.with_day_of(&day)?).to(last),
            (Point::Repeating(Period::Weekdays(first)), Point::Repeating(Period::Weekdays(last))) => Point::Repeating(
                Period::Weekdays((0..=(last[0] + 7 - first[0]) % 7).map(|n| (first[0] + n - 1) % 7 + 1).collect()),
            ),
            (Point::Yearly(Period::Days(first, _)), Point::Yearly(Period::Days(_, last))) => {
                Point::Yearly(Period::Days(first, last))
            }
            (Point::Yearly(Period::Weeks(first, _)), Point::Yearly(Period::Weeks(_, last))) if first <= last => {
                Point::Yearly(Period::Weeks(first, last))
            }
            (Point::Yearly(first), Point::InYear(last, year, _)) => {
                match Point::Yearly(first).to(Point::Yearly(last))? {
                    Point::Yearly(period) => Point::in_year(period, year)?,
                    _ => return None,
                }
            }
            (Point::Yearly(first), Point::Span(last)) => {
                let year = year_of(last.end - 1);
                Point::Span(
                    [year, year - 1]
                        .into_iter()
                        .filter_map(|year| first.in_year(year))
                        .find(|span| span.start < last.end)?
                        .start..last.end,
                )
            }
            (first, Point::Yearly(last)) => {
                let start = first.span()?.start;
                let year = year_of(start);
                Point::Span(
                    start..(year..year + 2).filter_map(|year| last.in_year(year)).find(|span| span.end > start)?.end,
                )
            }
            (first, last) => Point::Span(first.span()?.start..last.span()?.end),
        })
    }
}

impl Parser<'_> {
    /// `may_repeat` lets "August 2001 to 2010" be each August of those years.
    pub(super) fn point(&mut self, may_repeat: bool) -> Parsed<Point> {
        if let Some((from, until)) = self.attempt(Self::clock)? {
            let day = self.attempt(|parser| parser.day_of_clock(from))?;
            return Ok(Some(day.map_or(Point::Clock(from, until), |day| {
                Point::Span(day + i64::from(from) * SECOND..day + i64::from(until) * SECOND)
            })));
        }
        let parsers: [fn(&mut Self) -> Parsed<Point>; 5] =
            [Self::feast, Self::part_of, Self::relative, Self::since_weekday, Self::weekdays];
        let mut named = None;
        for parser in parsers {
            if named.is_none() {
                named = self.attempt(parser)?;
            }
        }
        let point = match named {
            Some(point) => point,
            None => match self.attempt(Self::yearly)? {
                Some((period, true)) => Point::Yearly(period),
                Some((period, false)) => self.with_year(period, may_repeat)?,
                None => need!(self.attempt(Self::numeric)?),
            },
        };
        let Some(day) = point.span().filter(|span| span.end - span.start == DAY) else { return Ok(Some(point)) };
        let clock = self.attempt(|parser| {
            parser.eat("at|, at|,");
            parser.clock()
        })?;
        Ok(Some(clock.map_or(point, |(from, until)| {
            Point::Span(day.start + i64::from(from) * SECOND..day.start + i64::from(until) * SECOND)
        })))
    }

    fn numeric(&mut self) -> Parsed<Point> {
        let start = self.at;
        let token = need!(self.peek());
        self.at += 1;
        let day = |year: i32, month: u32, day: u32| {
            let date = Date::new(year as i16, month as i8, day as i8).ok().filter(|_| (1..9000).contains(&year));
            date.map(|date| Some(Point::Span(midnight(date)..midnight(date) + DAY)))
                .ok_or_else(|| self.senseless(start, "is not a date"))
        };
        match token.shape {
            Shape::Date(year, month, date) => day(year, month, date),
            Shape::SlashedDate(a, b, year) if a > 12 || b > 12 || a == b => day(year, a.min(b), a.max(b)),
            Shape::SlashedDate(a, b, year) => Err(Kind::Ambiguous
                .error(format!("\"{}\" may have the day or the month first", &self.question[token.range.clone()]))
                .hint(format!("Write {year}-{b:02}-{a:02} or {year}-{a:02}-{b:02}."))),
            Shape::YearAndTwoDigits(year @ 1600..2400, month @ 1..=12) => {
                Ok(Point::in_year(months(month as u8, 1), year).map(|month| Point::Span(month.span().unwrap_or(0..0))))
            }
            Shape::YearAndTwoDigits(year @ 1600..2400, last)
                if last as i32 > year % 100 || last == 0 && year % 100 >= 50 =>
            {
                Ok(Some(Point::Span(years(year, (last as i32 - year).rem_euclid(100) + 1))))
            }
            Shape::YearAndTwoDigits(1600..2400, _) => Err(self.senseless(start, "is not a month")),
            Shape::Decade(year @ 1600..2400) => Ok(Some(Point::Span(years(year, 10)))),
            Shape::Decade(tens @ 0..100) => {
                Ok(Some(Point::Span(years(1900 + tens + 100 * i32::from(2000 + tens <= year_of(self.now())), 10))))
            }
            Shape::Ordinal(century @ 17..=24) if self.eat("century|- century") => {
                Ok(Some(Point::Span(years(century as i32 * 100 - 99, 100))))
            }
            _ => {
                let year = need!(token.year());
                // "2010-W07", "2010 Q3", "2010 March".
                let part = self.attempt(|parser| {
                    let dashed = parser.eat("-");
                    let is_code = parser.peek().is_some_and(|token| {
                        token.text.starts_with(['w', 'q']) && token.text.ends_with(|last: char| last.is_ascii_digit())
                    });
                    if is_code || !dashed { Ok(parser.yearly()?.filter(|_| is_code)) } else { Ok(None) }
                })?;
                Ok(match part {
                    Some((period, _)) => {
                        Some(Point::in_year(period, year).ok_or_else(|| self.senseless(start, "does not exist"))?)
                    }
                    None => Some(Point::Span(years(year, 1))),
                })
            }
        }
    }

    pub(super) fn day_number(&mut self) -> Option<u32> {
        self.next(|token| {
            if let Shape::Ordinal(day) = token.shape { Some(day) } else { token.whole() }
                .filter(|day| (1..=53).contains(day))
        })
    }

    /// Days or weeks of any year, and whether the word for them is plural.
    pub(super) fn yearly(&mut self) -> Parsed<(Period, bool)> {
        let start = self.at;
        if let Some((_, month, day)) = HOLIDAYS.into_iter().find(|(words, ..)| self.eat(words)) {
            return Ok(Some((day_of_month(month, day as u32), false)));
        }
        if let Some(season) = self.season() {
            return Ok(Some(season));
        }
        let code = |token: &Token, letter: &str| token.text.strip_prefix(letter)?.parse::<u8>().ok();
        if let Some(quarter) = self.next(|token| code(token, "q").filter(|quarter| (1..=4).contains(quarter))) {
            return Ok(Some((months(quarter * 3 - 2, 3), false)));
        }
        let mut ahead = *self;
        ahead.eat("iso -|iso|calendar");
        let week = if ahead.eat("week number|week no .|week #|weeks|week|cw|wk") {
            ahead.next(Token::whole)
        } else {
            ahead.next(|token| code(token, "w").or(code(token, "cw"))).map(u32::from)
        };
        if let Some(week) = week.filter(|week| *week < 100) {
            *self = ahead;
            return if (1..=53).contains(&week) {
                Ok(Some((Period::Weeks(week as u8, week as u8), false)))
            } else {
                Err(self.senseless(start, "is not a week"))
            };
        }
        let day_before = self.day_number();
        if day_before.is_some() {
            self.eat("of|.|-");
        }
        let (month, plural) = need!(self.next(|token| among(token, &MONTHS)));
        if self.tokens[self.at - 1].range.len() <= 4
            && self.tokens.get(self.at + 1).is_some_and(|next| next.number().is_some())
        {
            self.eat(".");
        }
        let day = day_before.or_else(|| {
            let mut ahead = *self;
            ahead.eat("the");
            // The 3 of "in March 3 days in a row" is no date.
            let day =
                ahead.day_number().filter(|_| !ahead.sees("days|day|- day|consecutive|hours|mm|cm|deg|degrees|times"));
            day.inspect(|_| *self = ahead)
        });
        match day {
            None => Ok(Some((months(month, 1), plural))),
            Some(day) if day_of_month(month, day).in_year(2000).is_some() => {
                Ok(Some((day_of_month(month, day), false)))
            }
            Some(_) => Err(self.senseless(start, "is not a date")),
        }
    }

    fn season(&mut self) -> Option<(Period, bool)> {
        let token = self.peek()?;
        if let Some(at) = ["djf", "mam", "jja", "son"].iter().position(|code| {
            self.question[token.range.clone()] == code.to_uppercase() || token.text == *code && *code != "son"
        }) {
            self.at += 1;
            return Some((months((at as u8 * 3 + 11) % 12 + 1, 3), false));
        }
        // "JJAS", "NDJFM": the initials of months in a row.
        let written = &self.question[token.range.clone()];
        if let Some(first) = "JFMAMJJASONDJFMAMJJASOND".find(written).filter(|_| (3..=7).contains(&written.len())) {
            self.at += 1;
            return Some((months(first as u8 + 1, written.len() as u8), false));
        }
        let name = token.text.trim_end_matches("time").trim_end_matches('s');
        let at = ["winter", "spring", "summer", "autumn", "fall"].iter().position(|season| *season == name)?;
        let (before, after) = (self.at.checked_sub(1).map(|at| &self.tokens[at]), self.tokens.get(self.at + 1));
        let is_noun = before.is_some_and(|word| word.is("in|during|the|each|every|last|this|and|or|except|for"))
            || after.is_some_and(|next| next.year().is_some());
        if name == "fall" && (!is_noun || after.is_some_and(|next| next.is("below|under|to|beneath"))) {
            return None;
        }
        self.at += 1;
        self.eat("seasons|season|months|time");
        self.calendar.used_seasons.set(true);
        let first = (at.min(3) as u8 * 3 + 11 + 6 * u8::from(self.calendar.southern)) % 12 + 1;
        Some((months(first, 3), token.text.ends_with('s')))
    }

    /// A yearly period, with the year that follows it if one does.
    pub(super) fn with_year(&mut self, period: Period, may_repeat: bool) -> Result<Point> {
        let start = self.at.saturating_sub(2);
        let mut ahead = *self;
        ahead.eat("of the year|in the year|of|in|,");
        let wraps = period.wraps_from().is_some();
        let year = match ahead.peek().map(|token| token.shape) {
            Some(Shape::YearAndTwoDigits(year, next)) if wraps && (year + 1) % 100 == next as i32 => {
                ahead.next(|_| Some(year + 1))
            }
            _ if ahead.eat("last year|the last year|last yr") => Some(year_of(self.now()) - 1),
            _ if ahead.eat("this year|this yr") => Some(year_of(self.now())),
            _ => ahead.next(Token::year).and_then(|year| {
                let mut range = ahead;
                let is_tight = range.sees("-|/");
                match range.eat("-|/|to|through|until").then(|| range.next(Token::year)).flatten() {
                    Some(last) if wraps && is_tight && last == year + 1 => Some(last).inspect(|_| ahead = range),
                    Some(_) if may_repeat => None,
                    _ => Some(year),
                }
            }),
        };
        let Some(year) = year else { return Ok(Point::Yearly(period)) };
        *self = ahead;
        Point::in_year(period, year).ok_or_else(|| self.senseless(start, "does not exist"))
    }

    fn weekdays(&mut self) -> Parsed<Point> {
        let days = match () {
            () if self.eat("weekend days|weekends|weekend|wknd|wkend") => vec![6, 7],
            () if self.eat("weekdays|weekday|week days|workdays|workday|working days|work days|business days") => {
                vec![1, 2, 3, 4, 5]
            }
            () => vec![need!(self.next(|token| among(token, &WEEKDAYS).filter(|_| !token.is("sun|sat|wed")))).0],
        };
        Ok(Some(Point::Repeating(Period::Weekdays(days))))
    }

    /// The "yesterday" of "6pm yesterday", as its midnight.
    fn day_of_clock(&mut self, second: u32) -> Parsed<Time> {
        if self.at > 1
            && self.tokens[..self.at].iter().rev().take(4).any(|token| token.is("since|after|at"))
            && self.eat("last night")
        {
            return Ok(Some(Grain::Day.floor(self.now()) - DAY * i64::from(second >= 12 * 3600)));
        }
        if self.eat("this morning|this afternoon|this evening|today morning") {
            return Ok(Some(Grain::Day.floor(self.now())));
        }
        self.eat("on the|on|of");
        let day = match self.attempt(Self::relative)? {
            Some(point) => point,
            None => match self.attempt(Self::yearly)? {
                Some((period, _)) => self.with_year(period, false)?,
                None => need!(self.numeric()?),
            },
        };

        Ok(day
            .span()
            .filter(|span| span.end - span.start == DAY && !self.sees("morning|afternoon|evening|night"))
            .map(|span| span.start))
    }

    /// "Since Monday 8am" is since the last one.
    fn since_weekday(&mut self) -> Parsed<Point> {
        need!((self.at > 0 && self.tokens[self.at - 1].is("since")).then_some(()));
        let Some(Point::Repeating(days)) = self.weekdays()? else { return Ok(None) };
        let today = Grain::Day.span(self.now());
        Ok(days.spans(&(today.end - 7 * DAY..today.end)).pop().map(Point::Span))
    }

    /// The seconds that a time of day covers: its minute, unless it names the second.
    fn clock(&mut self) -> Parsed<(u32, u32)> {
        let start = self.at;
        let (second, length, is_hour) = match need!(self.peek()).shape {
            Shape::Clock(second, exact) => (second, if exact { 1 } else { 60 }, false),
            Shape::Word if self.sees("noon|midday") => (12 * 3600, 60, false),
            Shape::Word if self.sees("midnight") => (0, 60, false),
            _ => (need!(self.peek().and_then(Token::whole).filter(|hour| *hour <= 24)) * 3600, 60, true),
        };
        self.at += 1;
        let second = match () {
            () if (3600..13 * 3600).contains(&second) && self.eat("am|a . m .|a . m") => second % (12 * 3600),
            () if (3600..13 * 3600).contains(&second) && self.eat("pm|p . m .|p . m") => {
                second % (12 * 3600) + 12 * 3600
            }
            () if self.eat("o ' clock|oclock") || !is_hour || self.sees("this morning") => second,
            () if second < 12 * 3600 && self.sees("this afternoon|this evening") => second + 12 * 3600,
            () => return Ok(None),
        };
        if second > 86_400 {
            return Err(self.senseless(start, "is not a time of day"));
        }
        if self.eat("z|utc|gmt|+ 00.00|+ 00") {
            self.calendar.named_utc.set(true);
        }
        Ok(Some((second, second + length)))
    }
}
