//! The reading of a whole question, its rules, and the labels of its sides.

use sonde_error::listed;
use sonde_series::calendar::Grain;
use sonde_series::measures::Measure;

use super::meaning::measured;
use super::{Kind, Meaning, superlative};
use crate::{Choice, Conversion, Grouping, Narrowing, Place, Plan, Relation, RowStatistic, Rows, Terrain};

impl Rows {
    fn limit(&self) -> Option<usize> {
        if let Rows::Rank { limit, .. } | Rows::Measure { measure: Measure::Top { limit, .. }, .. } = self {
            *limit
        } else {
            None
        }
    }

    pub(super) fn words(&self) -> String {
        match self {
            Rows::Rank { of, order, limit: Some(1), .. } if of.limit() > Some(1) && !of.is_in_order(*order) => {
                format!("the last of {}", of.words())
            }
            Rows::Rank { of, order, limit, .. } => {
                let ranked = of.search().filter(|search| search.figure.is_some());
                let kind = ranked.map_or(of.meaning().kind, |search| search.kind_of(search.ranked_by, of.series()));
                let mut superlative = superlative(*order, &kind).to_string();
                if let Some(search) = ranked.filter(|search| search.figure != Some(search.ranked_by)) {
                    superlative += &format!(" by {}", search.ranked_by.noun());
                }
                match limit {
                    None => format!("{}, {superlative} first", of.words()),
                    Some(1) => format!("the {superlative}: {}", of.words()),
                    Some(limit) => format!("the {limit} {superlative}: {}", of.words()),
                }
            }
            Rows::Measure {
                measure: Measure::Top { limit: Some(limit @ 2..), .. } | Measure::BestWindows { limit: limit @ 2.., .. },
                ..
            } => {
                format!("the {limit} {}", self.meaning().phrase())
            }
            Rows::Peaks { of, order } => format!(
                "{}, with its {} reading",
                of.words(),
                superlative(*order, &Kind::Quantity(Conversion::none(None)))
            ),
            _ => self.meaning().phrase(),
        }
    }

    fn rules(&self, rules: &mut Vec<String>) {
        match self {
            Rows::Measure { of, measure, by, weighted, noun } => {
                of.rules(matches!(measure, Measure::Summary(_)), rules);
                if let Some(noun) = noun.as_ref().filter(|noun| noun.one != noun.many && *measure != Measure::Duration)
                {
                    rules.push(format!("{}: {}", noun.one, measured(of, *measure, None).1.trim_start_matches("with ")));
                }
                rules.extend(
                    match measure {
                        Measure::Runs { .. } => Some("a missing reading ends a spell"),
                        Measure::BestWindows { .. } => {
                            Some("only stretches with no reading missing, sliding reading by reading")
                        }
                        _ if of.is_single() || by.each_series => None,
                        Measure::MeanCount | Measure::Duration if *weighted => {
                            Some("counted in each cell, then averaged by area")
                        }
                        Measure::MeanCount | Measure::Duration => {
                            Some("counted in each cell, then averaged unweighted")
                        }
                        _ => Some("over all readings of all cells"),
                    }
                    .map(String::from),
                );
            }
            Rows::Shapes { of, search, .. } => {
                of.rules(false, rules);
                rules.push(search.pattern.rule().into());
            }
            Rows::Complete { of } => {
                of.rules(rules);
                rules.push(format!("partly covered {}s left out", of.meaning().by.per.map_or("period", Grain::noun)));
            }
            Rows::Filter { of, .. }
            | Rows::Rank { of, .. }
            | Rows::DayOfYear { of }
            | Rows::Anomaly { of, .. }
            | Rows::Change { of, .. }
            | Rows::Moving { of, .. }
            | Rows::Position { of, .. }
            | Rows::Since { of, .. }
            | Rows::Missing { of }
            | Rows::Peaks { of, .. }
            | Rows::Banded { of, .. }
            | Rows::BestLag { of, .. }
            | Rows::Correlation { of, .. } => of.rules(rules),
            Rows::Aggregate { of, statistic, .. } => {
                of.rules(rules);
                rules.extend(
                    matches!(statistic, RowStatistic::AreaMean { .. })
                        .then(|| "found for each cell, then averaged over the area".into()),
                );
            }
            Rows::Trend { of, least_squares, .. } => {
                of.rules(rules);
                rules.push(format!(
                    "{} slope, with the Mann-Kendall p-value",
                    if *least_squares { "least-squares" } else { "Theil-Sen" }
                ));
            }
            Rows::Terrain { terrain: Terrain::Cover { level, .. }, .. } => {
                rules.push(format!("percentage of pixels, at level {level}"))
            }
            Rows::Terrain { .. } => {}
        }
    }

    fn reading(&self) -> String {
        let (series, meaning) = (self.series(), self.meaning());
        let unit = match &meaning.kind {
            Kind::Quantity(Conversion { unit: Some(unit), .. }) => format!(", in {unit}"),
            _ => String::new(),
        };
        let (what, place, pick) = (self.words(), series.place_words(), series.pick());
        match self.terrain() {
            Some(Terrain::Cover { level, only, .. }) => {
                format!("{what}{}{place}{unit}", only.clone().unwrap_or(format!("land cover at level {level}")))
            }
            Some(_) => format!("{what}{place}{unit}"),
            None => format!("{what}{place}, {}{unit}, from {}.{}", series.period(), pick.source, pick.column),
        }
    }

    fn terrain(&self) -> Option<&Terrain> {
        match self {
            Rows::Terrain { terrain, .. } => Some(terrain),
            Rows::Filter { of, .. } | Rows::Rank { of, .. } | Rows::Aggregate { of, .. } => of.terrain(),
            _ => None,
        }
    }
}

impl Plan {
    /// The reading of the question, in one line.
    pub fn reading(&self) -> String {
        let labels = self.labels();
        let sides = match self.relation {
            Relation::Listed if labels.len() == 1 => String::new(),
            Relation::Listed | Relation::Compared { relative: false } => format!("; for {}", listed(&labels, "and")),
            Relation::Compared { .. } => format!("; for {}, relative to {}", labels[0], labels[1]),
            Relation::Changed { relative } => {
                format!("; {}change from {} to {}", if relative { "relative " } else { "" }, labels[0], labels[1])
            }
            Relation::Lag => format!("; for {}, and the time between them", listed(&labels, "and")),
            Relation::Ratio => format!("; {} as a share of {}", labels[0], labels[1]),
            Relation::Ranked { order, .. } => {
                format!("; {} among {}", superlative(order, &self.sides[0].meaning().kind), listed(&labels, "and"))
            }
        };
        format!(
            "{}{sides}{}",
            self.sides[0].reading(),
            self.notes.iter().map(|note| format!("; {note}")).collect::<String>()
        )
    }

    /// For each side, what sets it apart from the others.
    pub(crate) fn labels(&self) -> Vec<String> {
        // "The warmest and the coldest year" differ only in their order.
        let are_ranked = self
            .sides
            .iter()
            .all(|side| matches!(side, Rows::Rank { .. }) && side.meaning().words == self.sides[0].meaning().words)
            && self.sides.iter().any(|side| side.words() != self.sides[0].words());
        let traits = |side: &Rows| {
            let (series, meaning) = (side.series(), side.meaning());
            let narrowings = series.pick().narrowings.iter().map(Narrowing::words).collect::<Vec<_>>().join(" ");
            let place = match &series.pick().choice {
                Choice::Named { name, .. } | Choice::Place(Place { name, .. }) => name.clone(),
                _ => series.pick().source.clone(),
            };
            let what = if are_ranked { side.words() } else { Meaning { by: Grouping::default(), ..meaning }.phrase() };
            [what, place, narrowings, series.period().to_string()]
        };
        let all: Vec<[String; 4]> = self.sides.iter().map(traits).collect();
        let differs = |at: &usize| all.iter().any(|side| side[*at] != all[0][*at]);
        let label = |side: &[String; 4]| {
            (0..4)
                .filter(differs)
                .map(|at| if side[at].is_empty() { "all cells" } else { &side[at] })
                .collect::<Vec<_>>()
                .join(", ")
        };
        all.iter().map(label).collect()
    }

    /// The rules that one side's rows follow.
    pub fn rules_of(&self, side: &Rows) -> Vec<String> {
        let mut rules = self.notes.clone();
        side.rules(&mut rules);
        rules
    }
}
