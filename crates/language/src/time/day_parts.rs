//! "Last night", "yesterday afternoon", "office hours".

use sonde_series::calendar::{DAY, Grain, HOUR, Period};

use super::{Parsed, Parser, need};

/// Each from one hour of the day until another.
const PARTS: [(&str, i64, i64); 4] =
    [("morning|am", 6, 12), ("afternoon|pm", 12, 18), ("evening", 18, 24), ("night", 22, 30)];

fn hours(from: i64, until: i64) -> Period {
    Period::Clock(from as u32 * 3600, if until == 24 { 86_400 } else { until as u32 % 24 * 3600 })
}

impl Parser<'_> {
    /// Its usual hours, and the period that any hours given with it lie in.
    pub(super) fn day_part(&mut self) -> Parsed<(Period, Period)> {
        if self.eat("business hours|office hours|working hours|work hours") {
            let weekdays = Period::Weekdays(vec![1, 2, 3, 4, 5]);
            return Ok(Some((Period::All(vec![weekdays.clone(), hours(9, 17)]), weekdays)));
        }
        let is_dated = self
            .tokens
            .iter()
            .any(|token| token.is("nights|every|each|usually|typically|last|past|since") || token.year().is_some());
        let (days_ago, (_, from, until)) = if self.eat("last night|last nite|past night|this night")
            || !is_dated && !self.sees("overnight low|overnight lows") && self.eat("overnight")
        {
            (1, PARTS[3])
        } else if let Some(days_ago) =
            ["this|today in the|today", "yesterday in the|yesterday"].into_iter().position(|words| self.eat(words))
        {
            (days_ago as i64, need!(PARTS.into_iter().find(|(words, ..)| self.eat(words))))
        } else {
            let is_night = self.eat("overnight|night shifts|night shift|nightshift");
            let part = if is_night {
                PARTS[3]
            } else {
                *need!(PARTS[..3].iter().find(|(words, ..)| {
                    let word = words.split('|').next().unwrap_or_default();
                    self.eat(&format!("{word}s|{word}"))
                }))
            };
            return Ok(Some((hours(part.1, part.2), Period::Always)));
        };
        let day = Grain::Day.floor(self.now()) - days_ago * DAY;
        let noon = if until > 24 { 12 * HOUR } else { 0 };
        // What has happened "this morning" includes the small hours.
        let from = if days_ago == 0 && until == 12 { 0 } else { from };
        Ok(Some(((day + from * HOUR..day + until * HOUR).into(), (day + noon..day + noon + DAY).into())))
    }
}
