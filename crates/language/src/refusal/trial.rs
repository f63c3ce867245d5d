//! Reads texts that nobody asked. They must not reach a place service, or run a plan.

use std::rc::Rc;

use sonde_error::Result;
use sonde_ground::place::Outline;
use sonde_ground::{Dataset, SeriesInfo};
use sonde_plan::{Area, Choice, Pick, Place, Plan, Rows, Series};
use sonde_series::calendar::{ALL_TIME, Cadence, Time};

use crate::motifs::Cue;
use crate::phrases::Recogniser;
use crate::time::Calendar;
use crate::{SeriesNames, Vocabulary, World};

/// So many readings of one series are counted in a fraction of a millisecond.
const MOST_READINGS: i64 = 200_000;

pub(super) struct Trial<'a> {
    pub vocabulary: &'a Vocabulary,
    world: &'a dyn World,
}

impl<'a> Trial<'a> {
    pub fn new(vocabulary: &'a Vocabulary, world: &'a dyn World) -> Self {
        Trial { vocabulary, world }
    }

    pub fn plan(&self, text: &str) -> Result<Plan> {
        crate::parse(text, self.vocabulary, self).map(|understood| understood.plan)
    }

    /// Each with its role, whether or not they make a question.
    pub fn phrases(&self, text: &str) -> Result<Vec<(String, &'static str)>> {
        let (tokens, calendar) = (crate::tokens::tokens(text), Calendar::new(self.now(None), false));
        let recogniser = || Recogniser::new(text, &tokens, self.vocabulary, self, &calendar);
        let phrases = match recogniser().cue() {
            Cue::None => recogniser().phrases(false),
            Cue::Weak => recogniser().phrases(false).or_else(|_| recogniser().phrases(true)),
            _ => recogniser().phrases(true),
        };
        Ok(phrases?.iter().filter_map(|phrase| Some((phrase.text.to_string(), phrase.term.role()?))).collect())
    }

    /// Whether a glance shows that a plan has nothing to answer from.
    pub fn lacks_readings(&self, plan: &Plan) -> bool {
        plan.sides.iter().flat_map(Rows::reads).take(2).any(|series| self.is_empty(series))
    }

    /// One series stands for a place. All the series of a table are too many to list.
    fn is_empty(&self, series: &Series) -> bool {
        let (pick, period) = (series.pick(), series.period());
        let one = |key: Option<_>| key.map(|key| Choice::Named { name: String::new(), keys: vec![key] });
        let choice = match (&pick.choice, self.position(pick)) {
            (_, Some((dataset, _))) if !self.world.is_stored(dataset) => return false,
            (Choice::Place(place), Some((dataset, column))) if self.datasets()[dataset].has_coordinates => {
                let inside = self.series_in(dataset, column, Some(&place.area));
                one(inside.ok().and_then(|inside| Some(inside.first()?.key)))
            }
            (Choice::Named { keys, .. }, _) => one(keys.first().copied()),
            (Choice::Only, _) => Some(Choice::Only),
            _ => return false,
        };
        let Some(choice) = choice else { return true };
        let hull = period.hull();
        let length = hull.end.min(self.now(None)) - hull.start;
        let is_cheap = |cadence: Cadence| !cadence.is_subdaily() || length / cadence.length() <= MOST_READINGS;
        let first = Series::Read(Pick { choice, narrowings: Vec::new(), ..pick.clone() });
        hull != ALL_TIME && pick.cadence.is_some_and(is_cheap) && !self.world.has_readings(&first.during(&period))
    }

    /// Of its table, and of its column in that.
    pub fn position(&self, pick: &Pick) -> Option<(usize, usize)> {
        let dataset = self.datasets().iter().position(|dataset| dataset.source == pick.source)?;
        Some((dataset, self.datasets()[dataset].columns.iter().position(|column| column.name == pick.column)?))
    }
}

impl World for Trial<'_> {
    fn look_up(&self, _: &str) -> Result<Option<Place>> {
        Ok(None)
    }

    fn start_of(&self, _: &Plan) -> Option<Time> {
        None
    }

    /// The parser asks in order to choose among tables. A text that needs such a choice is then refused.
    fn has_readings(&self, _: &Series) -> bool {
        true
    }

    fn covers(&self, dataset: usize, column: usize, area: &Area) -> bool {
        !self.world.is_stored(dataset) || self.world.covers(dataset, column, area)
    }

    fn datasets(&self) -> &[Dataset] {
        self.world.datasets()
    }

    fn series_names(&self, dataset: usize) -> Rc<SeriesNames> {
        self.world.series_names(dataset)
    }

    fn added_place(&self, key: &str) -> Option<String> {
        self.world.added_place(key)
    }

    fn added_places(&self) -> Vec<String> {
        self.world.added_places()
    }

    fn outline(&self, area: &Area) -> Result<Rc<Outline>> {
        self.world.outline(area)
    }

    fn series_in(&self, dataset: usize, column: usize, area: Option<&Area>) -> Result<Rc<Vec<SeriesInfo>>> {
        self.world.series_in(dataset, column, area)
    }

    fn now(&self, zone: Option<&str>) -> Time {
        self.world.now(zone)
    }
}
