//! Days that move from year to year.

use sonde_series::calendar::{DAY, Grain, Time, month_start, year_of};

use super::point::Point;
use super::{Parsed, Parser, need};
use crate::tokens::Token;

/// The Western one, by the anonymous Gregorian algorithm.
fn easter(year: i32) -> Time {
    let (golden, century, rest) = (year % 19, year / 100, year % 100);
    let moon = (19 * golden + century - century / 4 - (century - (century + 8) / 25 + 1) / 3 + 15) % 30;
    let to_sunday = (32 + 2 * (century % 4) + 2 * (rest / 4) - moon - rest % 4) % 7;
    let late = (golden + 11 * moon + 22 * to_sunday) / 451;
    month_start(year, 3) + i64::from(21 + moon + to_sunday - 7 * late) * DAY
}

/// The fourth Thursday of November.
fn thanksgiving(year: i32) -> Time {
    Grain::Week.floor(month_start(year, 11) + 24 * DAY) + 3 * DAY
}

/// Its names, the day that it is counted from, and its first and last day from there.
type Feast = (&'static str, fn(i32) -> Time, i64, i64);

const FEASTS: [Feast; 7] = [
    ("easter weekend", easter, -2, 1),
    ("good friday", easter, -2, -2),
    ("easter monday", easter, 1, 1),
    ("easter sunday|easter day|easter", easter, 0, 0),
    ("thanksgiving", thanksgiving, 0, 0),
    ("black friday", thanksgiving, 1, 1),
    ("cyber monday", thanksgiving, 4, 4),
];

impl Parser<'_> {
    /// With no year, the last one.
    pub(super) fn feast(&mut self) -> Parsed<Point> {
        let is_this_year = self.eat("this");
        self.eat("last");
        let (_, day, first, last) = need!(FEASTS.into_iter().find(|(words, ..)| self.eat(words)));
        let is_general =
            self.tokens.iter().any(|token| token.is("each|every|usually|typically|ever|since|years|often"));
        let year = match self.next(Token::year) {
            Some(year) => year,
            None if is_general => return Ok(None),
            None if is_this_year || self.eat("this year") => year_of(self.now()),
            None => year_of(self.now()) - i32::from(self.eat("last year") || day(year_of(self.now())) > self.now()),
        };
        Ok(Some(Point::Span(day(year) + first * DAY..day(year) + (last + 1) * DAY)))
    }
}
