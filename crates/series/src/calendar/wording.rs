//! Times and periods in words, for answers.

use std::fmt;

use sonde_error::listed;

use super::{ALL_TIME, DAY, Grain, HOUR, MINUTE, MonthDay, Period, SECOND, Time, date_of};

pub const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
pub const WEEKDAYS: [&str; 7] = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

/// "2 days 3 hours 15 minutes".
pub fn duration_in_words(length: i64) -> String {
    let mut left = length;
    let mut words = Vec::new();
    for (unit, name) in [(DAY, "day"), (HOUR, "hour"), (MINUTE, "minute"), (SECOND, "second")] {
        let count = if unit == SECOND { left as f64 / SECOND as f64 } else { (left / unit) as f64 };
        left %= unit;
        if count != 0.0 {
            words.push(format!("{count} {name}{}", if count == 1.0 { "" } else { "s" }));
        }
    }
    if words.is_empty() { "0 days".into() } else { words.join(" ") }
}

/// The date, with the time of day unless that is midnight.
pub fn moment_in_words(time: Time) -> String {
    match time.rem_euclid(DAY) / SECOND {
        0 => date_of(time).to_string(),
        second => format!("{} {}", date_of(time), clock_in_words(second)),
    }
}

fn clock_in_words(second: i64) -> String {
    let clock = format!("{:02}:{:02}", second / 3600, second / 60 % 60);
    if second % 60 == 0 { clock } else { format!("{clock}:{:02}", second % 60) }
}

fn span_in_words(from: Time, until: Time) -> String {
    let (open_start, open_end) = (from <= ALL_TIME.start, until >= ALL_TIME.end);
    if !open_start && !open_end && Grain::Week.span(from) == (from..until) {
        return format!("{} to {}", date_of(from), date_of(until - 1));
    }
    let fits = |grain: &Grain| (open_start || grain.floor(from) == from) && (open_end || grain.floor(until) == until);
    let grain = [Grain::Year, Grain::Month, Grain::Day].into_iter().find(fits);
    let name = |time| grain.map_or_else(|| moment_in_words(time), |grain| grain.label(time, false));
    let (first, last) = (name(from), name(until - 1));
    match (open_start, open_end) {
        (true, true) => "all the data".into(),
        (true, false) => format!("up to {last}"),
        (false, true) => format!("since {first}"),
        _ if first == last => first,
        _ if grain == Some(Grain::Year) => format!("{first}-{last}"),
        _ => format!("{first} to {last}"),
    }
}

fn days_in_words(first: MonthDay, last: MonthDay) -> String {
    let whole_months = first.1 == 1 && last.1 == -1;
    let name = |MonthDay(month, day)| {
        let month = MONTHS[usize::from(month) - 1];
        match day {
            _ if whole_months => month.to_string(),
            -1 => format!("the last day of {month}"),
            ..0 => format!("{} days before the end of {month}", -day),
            _ => format!("{day} {month}"),
        }
    };
    let (first, last) = (name(first), name(last));
    if first == last { format!("each {first}") } else { format!("each {first} to {last}") }
}

impl fmt::Display for Period {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&match self {
            Period::Always => "all the data".into(),
            Period::Span { from, until } => span_in_words(*from, *until),
            Period::Days(first, last) => days_in_words(*first, *last),
            Period::Weeks(first, last) if first == last => format!("each week {first}"),
            Period::Weeks(first, last) => format!("each week {first} to {last}"),
            Period::Weekdays(days) if days[..] == [1, 2, 3, 4, 5] => "weekdays".into(),
            Period::Weekdays(days) => {
                listed(days.iter().map(|&day| format!("{}s", WEEKDAYS[usize::from(day) - 1])), "and")
            }
            Period::Clock(from, until) => {
                format!("{} to {}", clock_in_words((*from).into()), clock_in_words(i64::from(*until) - 1))
            }
            Period::All(parts) => parts.iter().map(Period::to_string).collect::<Vec<_>>().join(", "),
            Period::Any(parts) => listed(parts, "and"),
            Period::Not(part) => format!("except {part}"),
        })
    }
}
