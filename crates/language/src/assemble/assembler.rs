//! The state of assembling one measure.

use sonde_error::{Kind, Result, listed};
use sonde_ground::{Dataset, Layout};
use sonde_plan::{Narrowing, Pick, Rows, Series};
use sonde_series::calendar::{Grain, Period};
use sonde_series::measures::{Measure, Order};

use super::Planner;
use super::bag::Bag;
use super::clauses::Clause;
use super::index::Index;
use super::subject::{Aspect, Site, Subject};
use super::units::is_sum_over_time;
use crate::lexicon::Word;
use crate::phrases::{Name, Phrase, Term, WrittenUnit};
use crate::{Vocabulary, World, time};

pub(super) struct Assembler<'a> {
    pub bag: Bag<'a>,
    pub vocabulary: &'a Vocabulary,
    pub world: &'a dyn World,
    pub southern: bool,
    pub period: Period,
    /// What "each March" asks a row for.
    each: Option<Grain>,
    /// The period that percentiles are of, if the question names one.
    pub base: Option<Period>,
    /// The unit asked for, and whether any values were given in it.
    pub unit: Option<(usize, WrittenUnit)>,
    pub used_unit: bool,
    /// Names that say where, rather than what.
    pub locations: Vec<(usize, Name)>,
    pub narrowings: Vec<Narrowing>,
    pub clauses: Vec<Clause>,
    pub index: Option<Index>,
    /// What is measured.
    pub target: Subject,
    pub weighted: bool,
    /// Whether the question is about each series, or all, so that none needs to be named.
    pub spans_series: bool,
    pub asks_length: bool,
    pub site: Option<Site>,
    pub by_season: bool,
    pub notes: Vec<String>,
}

fn is_fleet_table(dataset: &Dataset) -> bool {
    dataset.layout == Layout::Long && !dataset.has_coordinates
}

pub(super) fn is_fleet(pick: &Pick, world: &dyn World) -> bool {
    !Series::Read(pick.clone()).is_single()
        && world.datasets().iter().any(|dataset| dataset.source == pick.source && is_fleet_table(dataset))
}

impl<'a> Assembler<'a> {
    pub fn new(phrases: Vec<Phrase<'a>>, planner: &Planner<'a>) -> Result<Self> {
        let mut bag = Bag::new(phrases);
        let times = bag.take_all(|term| if let Term::Time(time) = term { Some(time.clone()) } else { None });
        let written = listed(times.iter().map(|(at, _)| format!("\"{}\"", bag.text(*at))), "and");
        let timing = time::combine(times.into_iter().map(|(_, time)| time).collect());
        let hull = timing.period.hull();
        if hull.end - hull.start < 2 * Grain::Decade.longest() && timing.period.spans(&hull).is_empty() {
            return Err(Kind::NotUnderstood
                .error(format!("no time is in {written}"))
                .hint("Name one period, or two to compare."));
        }
        let location = |term: &Term| {
            if let Term::Name(name) = term { (!name.is_subject()).then(|| (**name).clone()) } else { None }
        };
        let narrowings =
            bag.take_all(|term| if let Term::Narrowing(narrowing) = term { Some(narrowing.clone()) } else { None });
        Ok(Assembler {
            vocabulary: planner.vocabulary,
            world: planner.world,
            southern: planner.southern,
            period: timing.period,
            each: timing.each,
            base: None,
            unit: bag.take_one(|term| if let Term::Unit(unit) = term { Some(unit.clone()) } else { None }).or_else(
                || {
                    bag.find(|term| {
                        if let Term::Threshold(limits, _) = term {
                            limits[0].unit.clone().filter(is_sum_over_time)
                        } else {
                            None
                        }
                    })
                    .pop()
                },
            ),
            used_unit: false,
            locations: bag.take_all(location),
            narrowings: narrowings.into_iter().map(|(_, narrowing)| narrowing).collect(),
            clauses: Vec::new(),
            index: None,
            target: Subject::default(),
            weighted: !bag.take_word(Word::Unweighted),
            spans_series: false,
            asks_length: bag.has(Word::HowLong),
            site: None,
            by_season: false,
            notes: Vec::new(),
            bag,
        })
    }

    pub fn measure(&mut self) -> Result<Rows> {
        if let Some((at, asked)) =
            self.bag.take_one(|term| if let Term::Shape(asked) = term { Some(asked.clone()) } else { None })
        {
            return self.shapes(at, *asked, self.each);
        }
        self.read_clauses()?;
        self.read_target()?;
        self.rows(self.each)
    }

    /// Every reading of the area mean, or of each series, in order.
    pub fn readings(&mut self) -> Result<Rows> {
        let by = self.read_groups(None)?.by;
        self.spans_series |= by.each_series;
        let daily = self.bag.take_word(Word::Periodic(Grain::Day));
        let (of, measure) = (self.series(daily)?, Measure::Top { order: Order::Earliest, limit: None });
        let of = if by.each_series { of } else { of.area_mean(self.weighted) };
        Ok(Rows::Measure { of, measure, by, weighted: self.weighted, noun: None })
    }

    /// The area mean of each day.
    pub fn days(&mut self) -> Result<Series> {
        Ok(self.series(true)?.area_mean(self.weighted))
    }

    fn series(&mut self, daily: bool) -> Result<Series> {
        let statistic = self
            .bag
            .take_one(|term| if let Term::Word(Word::Statistic(statistic)) = term { Some(*statistic) } else { None });
        self.read_target()?;
        let is_weather = self.target.name.quantity.is_some() && self.target.name.columns.is_empty();
        let aspect = Aspect { named: statistic.map(|(_, statistic)| statistic), high: None };
        Ok(self.target_values(aspect, daily || is_weather)?.series)
    }

    /// The column and the series that are measured, with no trace of having looked.
    pub fn peek(&mut self) -> Option<Pick> {
        let (notes, site) = (self.notes.clone(), self.site.take());
        let pick =
            self.find(&self.target.clone(), Aspect { named: None, high: Some(true) }).ok().map(|found| found.pick);
        (self.notes, self.site) = (notes, site);
        pick
    }

    /// Hosts or gauges, unlike the cells of a place, have no mean that anything happens to.
    pub fn is_fleet(&mut self) -> bool {
        self.world.datasets().iter().any(is_fleet_table) && self.peek().is_some_and(|pick| is_fleet(&pick, self.world))
    }

    /// Whether the readings count events, such as errors.
    pub fn counts_events(&self) -> bool {
        self.target.name.signal.as_ref().is_some_and(|signal| signal.is_count)
    }

    pub fn finish(self) -> Result<(Site, Vec<String>)> {
        self.bag.check_empty()?;
        if let Some((at, _)) = self.unit.filter(|_| !self.used_unit) {
            return Err(self.bag.misfit(&[at]));
        }
        let mut site = self.site.expect("every measure reads a table");
        site.by_season = self.by_season;
        Ok((site, self.notes))
    }
}
