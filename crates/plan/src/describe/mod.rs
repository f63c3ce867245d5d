//! A plan in words. They come from the plan, not the question, so they say what was really computed.

mod emptiness;
mod meaning;
mod reading;
mod series;

use sonde_series::measures::{Order, Statistic};

pub(crate) use self::meaning::measured;
use crate::{Conversion, Grouping, Noun, Threshold};

/// Four significant digits, or all the whole ones.
pub fn number_in_words(value: f64) -> String {
    if value == 0.0 || !value.is_finite() {
        return value.abs().to_string();
    }
    if !(1e-6..1e15).contains(&value.abs()) {
        return format!("{value:.3e}");
    }
    let decimals = (3 - value.abs().log10().floor() as i32).max(0) as usize;
    let text = format!("{value:.decimals$}");
    if decimals > 0 { text.trim_end_matches('0').trim_end_matches('.').to_string() } else { text }
}

pub fn quantity_in_words(number: &str, unit: Option<&str>) -> String {
    match unit {
        Some("%") => format!("{number}%"),
        Some(unit) => format!("{number} {unit}"),
        None => number.to_string(),
    }
}

/// What a row's value is.
#[derive(Clone, Debug)]
pub(crate) enum Kind {
    /// In the variable's unit, or one derived from it.
    Quantity(Conversion),
    /// A number of things.
    Count(Noun),
    /// Measured in days, and given in this unit.
    Length(Conversion),
}

impl Kind {
    pub fn unit(&self) -> Option<&str> {
        match self {
            Kind::Quantity(conversion) | Kind::Length(conversion) => conversion.unit.as_deref(),
            Kind::Count(noun) => Some(&noun.many),
        }
    }
}

/// What the rows of a step are.
#[derive(Clone, Debug)]
pub(crate) struct Meaning {
    pub kind: Kind,
    /// What follows the number: "mean temperature", or "with rain above 5 mm" after "12 days".
    pub words: String,
    pub by: Grouping,
    /// Whether a row is about when something happened, rather than the whole period.
    pub is_dated: bool,
    /// Whether it is about terrain, which has no period.
    pub is_timeless: bool,
    /// Whether each row is about a class of land cover.
    pub names_class: bool,
}

impl Noun {
    pub fn regular(one: &str) -> Noun {
        Noun { one: one.into(), many: format!("{one}s") }
    }
}

fn adjective(statistic: Statistic) -> &'static str {
    match statistic {
        Statistic::Count => "number of",
        Statistic::Mean => "mean",
        Statistic::Total => "total",
        Statistic::Min => "minimum",
        Statistic::Max => "maximum",
        Statistic::Range => "range of",
        Statistic::Stddev => "standard deviation of",
        Statistic::Variance => "variance of",
        Statistic::Change => "change of",
    }
}

fn percentile(fraction: f64) -> String {
    let percent = number_in_words(fraction * 100.0);
    let suffix = match percent.as_bytes() {
        b"50" => return "median".into(),
        [.., b'1', _] => "th",
        [.., b'1'] => "st",
        [.., b'2'] => "nd",
        [.., b'3'] => "rd",
        _ => "th",
    };
    format!("{percent}{suffix} percentile of")
}

fn superlative(order: Order, kind: &Kind) -> &'static str {
    match (order, kind) {
        (Order::Highest, Kind::Length(_)) => "longest",
        (Order::Lowest, Kind::Length(_)) => "shortest",
        (Order::Highest, Kind::Count(_)) => "most",
        (Order::Lowest, Kind::Count(_)) => "fewest",
        (Order::Highest, _) => "highest",
        (Order::Lowest, _) => "lowest",
        (Order::Earliest, _) => "first",
        (Order::Latest, _) => "last",
    }
}

impl Threshold {
    pub(crate) fn words(&self, unit: Option<&str>) -> String {
        format!("{} {}", self.comparison.words(), quantity_in_words(&(self.value as f32).to_string(), unit))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_short() {
        let words = [18.299_999, 1234.56, 120.0, 0.000_123_456, -0.5, 99.999].map(number_in_words);
        assert_eq!(words, ["18.3", "1235", "120", "0.0001235", "-0.5", "100"]);
    }
}
