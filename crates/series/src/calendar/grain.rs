use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use sonde_error::{Error, Kind};

use super::{DAY, HOUR, MINUTE, MONTHS, MonthDay, Period, SECOND, Span, Time, WEEK, WEEKDAYS, date_of, month_start};

/// A way to cut the calendar into consecutive parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum Grain {
    /// So many minutes, of which a day must hold a whole number.
    Minutes(u16),
    Hour,
    Day,
    /// ISO weeks, from Monday.
    Week,
    Month,
    Quarter,
    /// Meteorological seasons, from December, March, June and September.
    Season,
    Year,
    /// Years that start in this month, so that each holds one whole winter. They are named for the year they end in.
    YearFrom(u8),
    Decade,
}

const NAMES: [(Grain, &str); 8] = [
    (Grain::Hour, "hour"),
    (Grain::Day, "day"),
    (Grain::Week, "week"),
    (Grain::Month, "month"),
    (Grain::Quarter, "quarter"),
    (Grain::Season, "season"),
    (Grain::Year, "year"),
    (Grain::Decade, "decade"),
];

impl Grain {
    /// The part that holds a time.
    pub fn span(self, time: Time) -> Span {
        let fixed = |length: i64, anchor: Time| {
            let start = time - (time - anchor).rem_euclid(length);
            start..start + length
        };
        let months = |length: i32, first_month: i32| {
            let date = date_of(time);
            let month = i32::from(date.year()) * 12 + i32::from(date.month());
            let start = month - (month - first_month).rem_euclid(length);
            month_start(0, start)..month_start(0, start + length)
        };
        match self {
            Grain::Minutes(_) | Grain::Hour => fixed(self.longest(), 0),
            Grain::Day => fixed(DAY, 0),
            Grain::Week => fixed(WEEK, 2 * DAY), // 2000-01-03 was a Monday
            Grain::Month => months(1, 1),
            Grain::Quarter => months(3, 1),
            Grain::Season => months(3, 12),
            Grain::Year => months(12, 1),
            Grain::YearFrom(month) => months(12, month.into()),
            Grain::Decade => months(120, 1),
        }
    }

    pub fn floor(self, time: Time) -> Time {
        self.span(time).start
    }

    pub fn ceil(self, time: Time) -> Time {
        self.span(time - 1).end
    }

    /// The same part of 2000, of its first week or of its first day. It stands for all Marches, Mondays or noons.
    pub fn cyclic_floor(self, time: Time) -> Time {
        let start = self.floor(time);
        match self {
            Grain::Minutes(_) | Grain::Hour => start.rem_euclid(DAY),
            Grain::Day => 2 * DAY + start - Grain::Week.floor(start),
            Grain::Week => 2 * DAY + i64::from(date_of(start).iso_week_date().week() - 1) * WEEK,
            _ => month_start(2000, date_of(start).month().into()),
        }
    }

    /// All the parts that are like one: every March, Monday or noon.
    pub fn cyclic_period(self, time: Time) -> Period {
        let span = self.span(self.cyclic_floor(time));
        let day = |time| date_of(time).month() as u8;
        match self {
            Grain::Minutes(_) | Grain::Hour => Period::Clock((span.start / SECOND) as u32, (span.end / SECOND) as u32),
            Grain::Day => Period::Weekdays(vec![(span.start / DAY - 1) as u8]),
            Grain::Week => Period::Weeks((span.start / WEEK + 1) as u8, (span.start / WEEK + 1) as u8),
            _ => Period::Days(MonthDay(day(span.start), 1), MonthDay(day(span.end - 1), -1)),
        }
    }

    /// The name that a part has in every year, week or day.
    pub fn cyclic_label(self, start: Time, southern: bool) -> String {
        let start = self.cyclic_floor(start);
        let label = self.label(start, southern);
        match (self, label.split_once(' ')) {
            (Grain::Day, _) => WEEKDAYS[((start - Grain::Week.floor(start)) / DAY) as usize].into(),
            (Grain::Week, _) => format!("week {}", (start - 2 * DAY) / WEEK + 1),
            (Grain::Minutes(_) | Grain::Hour, Some((_, clock))) => clock.into(),
            (_, Some((name, _))) => name.into(),
            (_, None) => label,
        }
    }

    /// The length of the longest part.
    pub fn longest(self) -> i64 {
        match self {
            Grain::Minutes(count) => i64::from(count) * MINUTE,
            Grain::Hour => HOUR,
            Grain::Day => DAY,
            Grain::Week => WEEK,
            Grain::Month => 31 * DAY,
            Grain::Quarter | Grain::Season => 92 * DAY,
            Grain::Year | Grain::YearFrom(_) => 366 * DAY,
            Grain::Decade => 3653 * DAY,
        }
    }

    pub fn noun(self) -> &'static str {
        match self {
            Grain::Minutes(1) => "minute",
            Grain::Minutes(_) => "interval",
            _ => NAMES.iter().find(|(grain, _)| *grain == self).map_or("year", |(_, name)| name),
        }
    }

    /// Parts of some length, if days divide into them.
    pub fn of_length(length: i64) -> Option<Grain> {
        match length {
            HOUR => Some(Grain::Hour),
            DAY => Some(Grain::Day),
            WEEK => Some(Grain::Week),
            _ => (length > 0 && length % MINUTE == 0 && DAY % length == 0)
                .then_some(Grain::Minutes((length / MINUTE) as u16)),
        }
    }

    /// The name of the part that holds a time. `southern` decides what the seasons are called.
    pub fn label(self, time: Time, southern: bool) -> String {
        let start = self.floor(time);
        let date = date_of(start);
        let (year, month) = (date.year(), date.month());
        let two_years = format!("{year}/{:02}", (year + 1) % 100);
        match self {
            Grain::Minutes(_) | Grain::Hour => {
                format!("{date} {:02}:{:02}", start.rem_euclid(DAY) / HOUR, start.rem_euclid(HOUR) / MINUTE)
            }
            Grain::Day => date.to_string(),
            Grain::Week => format!("{}-W{:02}", date.iso_week_date().year(), date.iso_week_date().week()),
            Grain::Month => format!("{} {year}", MONTHS[month as usize - 1]),
            Grain::Quarter => format!("Q{} {year}", (month + 2) / 3),
            Grain::Season => {
                let name =
                    ["winter", "spring", "summer", "autumn"][(month as usize / 3 + 2 * usize::from(southern)) % 4];
                if month == 12 { format!("{name} {two_years}") } else { format!("{name} {year}") }
            }
            Grain::Year => year.to_string(),
            Grain::YearFrom(_) => two_years,
            Grain::Decade => format!("{year}s"),
        }
    }
}

impl fmt::Display for Grain {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Grain::YearFrom(month) => write!(f, "year from {}", MONTHS[usize::from(*month) - 1]),
            Grain::Minutes(count @ 2..) => write!(f, "{count} minutes"),
            _ => f.write_str(self.noun()),
        }
    }
}

impl FromStr for Grain {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let named = NAMES.iter().find(|(_, name)| *name == text).map(|(grain, _)| *grain);
        let minutes = || match text {
            "minute" => Some(Grain::Minutes(1)),
            _ => Grain::of_length(i64::from(text.strip_suffix(" minutes")?.parse::<u16>().ok()?) * MINUTE),
        };
        named
            .or_else(minutes)
            .or_else(|| (2..=12).map(Grain::YearFrom).find(|grain| grain.to_string() == text))
            .ok_or_else(|| {
                Kind::InvalidArgument.error(format!("\"{text}\" is not a part of the calendar")).hint(
                    "Use hour, day, week, month, quarter, season, year, decade, or such as \"year from December\".",
                )
            })
    }
}

impl From<Grain> for String {
    fn from(grain: Grain) -> String {
        grain.to_string()
    }
}

impl TryFrom<String> for Grain {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        text.parse()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_are_named_as_people_name_them() {
        let new_year = month_start(2021, 1) + 5 * HOUR;
        let label = |grain: Grain| grain.label(new_year, false);
        assert_eq!(label(Grain::Week), "2020-W53");
        assert_eq!(label(Grain::Season), "winter 2020/21");
        assert_eq!(Grain::Season.label(new_year, true), "summer 2020/21");
        assert_eq!(label(Grain::YearFrom(11)), "2020/21");
        assert_eq!(label(Grain::Decade), "2020s");
        assert_eq!(label(Grain::Hour), "2021-01-01 05:00");
    }

    #[test]
    fn ceil_leaves_a_boundary_alone() {
        assert_eq!(Grain::Month.ceil(month_start(1999, 3)), month_start(1999, 3));
        assert_eq!(Grain::Month.ceil(month_start(1999, 3) + 1), month_start(1999, 4));
    }
}
