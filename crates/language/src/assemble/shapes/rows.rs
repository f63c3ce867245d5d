//! What goes around a search for shapes: conditions, counts, statistics and rankings.

use sonde_error::{Kind, Result};
use sonde_plan::{Conversion, Figure, Grouping, Pattern, RowStatistic, Rows, Search, Series, Threshold};
use sonde_series::Comparison;
use sonde_series::calendar::{Cadence, DAY, Grain, HOUR};
use sonde_series::measures::{Order, Statistic};
use sonde_series::shapes::Event;

use super::sought::with_window;
use super::{Asked, Sought};
use crate::assemble::Assembler;
use crate::assemble::base::order_of;
use crate::assemble::rows::{Take, within};
use crate::assemble::series::Values;
use crate::assemble::subject::{Aspect, Subject};
use crate::lexicon::{Thing, Word};
use crate::phrases::{Name, Term};

/// "The highest spike" is the tallest, but "the highest plateau" and "the lowest valley" are where they lie.
pub(super) fn is_ranked_by_level(event: Event, high: bool) -> bool {
    matches!(event, Event::Plateau | Event::LowPlateau | Event::Stable) || event == Event::Valley && !high
}

/// The value of a row, and what "the top three" go by, where the question says neither.
fn usual_figures(pattern: &Pattern) -> (Figure, Figure) {
    match pattern {
        Pattern::Event(Event::Plateau | Event::LowPlateau | Event::Stable) => (Figure::Length, Figure::Length),
        Pattern::Stages { .. } | Pattern::Departure(_) | Pattern::Break { .. } => (Figure::Size, Figure::Strength),
        _ => (Figure::Size, Figure::Size),
    }
}

impl<'a> Assembler<'a> {
    /// One series for each row: the area mean of a place, unless each cell or sensor is asked about.
    fn traced(&mut self, subject: &Subject, each_series: bool) -> Result<Values<'a>> {
        let named = subject.at.and_then(|at| self.bag.before(at)).and_then(|at| match self.bag.word(at)? {
            Word::Statistic(statistic) if self.bag.is_free(at) && at + 1 == subject.at? => Some((at, statistic)),
            _ => None,
        });
        let daily = self.bag.position(Word::Periodic(Grain::Day)).filter(|at| {
            self.bag.after(*at).is_some_and(|next| Some(next) == subject.at || Some(next) == named.map(|(at, _)| at))
        });
        named.map(|(at, _)| at).into_iter().chain(daily).for_each(|at| self.bag.take(at));
        let aspect = Aspect { named: named.map(|(_, statistic)| statistic), high: None };
        let mut values = self.values(subject, aspect, daily.is_some(), &self.period.clone())?;
        if values.series.cadence() == Some(Cadence::Every(HOUR)) {
            self.bag.position(Word::Periodic(Grain::Hour)).into_iter().for_each(|at| self.bag.take(at));
        }
        if !each_series {
            values.series = values.series.area_mean(self.weighted);
        }
        Ok(values)
    }

    /// The series that another follows: another variable in the same place, or the same in another.
    fn source(&mut self, name: Name, at: usize, each_series: bool) -> Result<Series> {
        let unit = self.unit.take();
        let source = if name.is_subject() {
            self.traced(&Subject { at: None, name }, each_series)
        } else {
            let own = std::mem::replace(&mut self.locations, vec![(at, name)]);
            let source = self.traced(&self.target.clone(), false);
            self.locations = own;
            source
        };
        self.unit = unit;
        Ok(source?.series)
    }

    /// "Above 80" is where a shape lies, "of more than 5" how large it is, and "longer than an hour" how long.
    fn shape_conditions(&mut self, values: &Values<'a>, asked: &Asked) -> Result<Vec<(Figure, Threshold)>> {
        let mut conditions = Vec::new();
        let limits = |term: &Term| if let Term::Threshold(limits, _) = term { Some(limits.clone()) } else { None };
        for (at, limits) in self.bag.take_all(limits) {
            let text = self.bag.text(at).to_lowercase();
            let says = |words: &str| text.split(' ').any(|word| words.split('|').any(|own| own == word));
            let each =
                (at + 1 < self.bag.len()).then(|| self.bag.thing(at + 1)).flatten().and_then(
                    |(thing, _)| match thing {
                        Thing::Part(grain @ (Grain::Hour | Grain::Day | Grain::Week)) => {
                            Some(grain.longest() as f64 / DAY as f64)
                        }
                        thing => (thing == Thing::Minute).then_some(1.0 / 1440.0),
                    },
                );
            if let Some(days) = each.filter(|_| limits.iter().all(|limit| limit.unit.is_none())) {
                self.bag.take(at + 1);
                let threshold = |limit: &crate::phrases::Limit| Threshold {
                    comparison: limit.comparison,
                    value: limit.value * days,
                };
                conditions.extend(limits.iter().map(|limit| (Figure::Length, threshold(limit))));
                continue;
            }
            let named = asked.figure.filter(|figure| matches!(figure, Figure::Size | Figure::Level));
            let is_level =
                named.map_or(says("above|below|over|under|beyond|past|between"), |named| named == Figure::Level);
            let zero =
                limits.iter().map(|limit| crate::phrases::Limit { value: 0.0, ..limit.clone() }).collect::<Vec<_>>();
            for (threshold, zero) in self.thresholds(&limits, values)?.into_iter().zip(self.thresholds(&zero, values)?)
            {
                // A size is a difference, and takes no offset between units.
                let value = if is_level { threshold.value } else { threshold.value - zero.value };
                conditions
                    .push((if is_level { Figure::Level } else { Figure::Size }, Threshold { value, ..threshold }));
            }
        }
        for (_, length) in self.bag.take_all(|term| if let Term::Lasting(length) = term { Some(*length) } else { None })
        {
            // "More than" adds a microsecond, which a comparison of reals would not see.
            let comparison = if length % 1000 == 1 { Comparison::Above } else { Comparison::AtLeast };
            conditions.push((Figure::Length, Threshold { comparison, value: length as f64 / DAY as f64 }));
        }
        Ok(conditions)
    }

    /// "In hours", after "how long" or for a cycle.
    fn take_length_unit(&mut self) -> Option<Conversion> {
        let units = self.bag.find_words(|word| match word {
            Word::Thing(Thing::Minute, true) => Some((1440.0, "minutes")),
            Word::Thing(Thing::Part(Grain::Hour), true) => Some((24.0, "hours")),
            Word::Thing(Thing::Part(Grain::Day), true) => Some((1.0, "days")),
            _ => None,
        });
        let (at, (scale, unit)) = units.into_iter().find(|(at, _)| *at > 0 && self.bag.text(at - 1) == "in")?;
        self.bag.take(at);
        Some(Conversion::new(scale, 0.0, Some(unit.into())))
    }

    /// The days, months or sensors that are asked for, and whether in the plural.
    fn take_shape_items(&mut self) -> Option<(Grouping, bool)> {
        let asks_where =
            self.bag.take_word(Word::Where).then(|| (Grouping { each_series: true, ..Grouping::default() }, false));
        let things = self
            .bag
            .find_words(|word| if let Word::Thing(thing, plural) = word { Some((thing, plural)) } else { None });
        let mut items = asks_where;
        for (at, (thing, plural)) in things {
            let next = self.bag.after(at).map(|next| self.bag.term(next).clone());
            let before =
                |back: usize| at.checked_sub(back).map(|at| (self.bag.term(at), self.bag.text(at).to_lowercase()));
            let is_asked_for = [1, 2].into_iter().filter_map(before).any(|(term, text)| {
                matches!(term, Term::Number(_) | Term::Word(Word::HowMany | Word::Sort | Word::Top(_)))
                    || ["which", "what"].contains(&text.as_str())
            }) || (at + 1..self.bag.len().min(at + 3))
                .any(|at| ["with", "that", "whose"].contains(&self.bag.text(at)));
            let follows_preposition =
                [1, 2].into_iter().filter_map(before).any(|(term, _)| *term == Term::Word(Word::Preposition));
            // "The load channel", "in the month of March".
            let introduces = match (thing, next) {
                (Thing::Series, _) => !is_asked_for,
                (Thing::Part(grain), Some(Term::Time(time))) => {
                    follows_preposition && !plural && !is_asked_for && time.is_in(grain)
                }
                _ => false,
            };
            match self.grouping_of(thing).filter(|by| !by.cyclic) {
                _ if introduces || thing == Thing::Reading => self.spans_series |= thing == Thing::Series && plural,
                Some(by) if items.is_none_or(|(first, _)| first == by) => drop(items.get_or_insert((by, plural))),
                _ => continue,
            }
            self.bag.take(at);
        }
        items
    }

    /// "The top 3", "the second largest", "the 5 longest".
    fn take_some_shapes(&mut self, plural: bool) -> Result<Take> {
        if let Some((_, nth)) =
            self.bag.take_one(|term| if let Term::Ordinal(nth @ 1..) = term { Some(*nth) } else { None })
        {
            return Ok(Take(Some(nth as usize), true));
        }
        let number = self.bag.find(|term| matches!(term, Term::Number(_)).then_some(())).first().map(|(at, ())| *at);
        match number {
            Some(at) => Ok(Take(self.take_limit(at + 1)?, false)),
            None => self.take_some(0, plural),
        }
    }

    pub(in crate::assemble) fn shapes(&mut self, at: usize, asked: Asked, each: Option<Grain>) -> Result<Rows> {
        self.read_target()?;
        let groups = self.read_groups(each)?;
        let mut by = Grouping { per: groups.by.per.or(groups.rate), ..groups.by };
        let length_unit = self.take_length_unit();
        let lengths: Vec<usize> = (0..self.bag.len())
            .filter(|&at| at > 0 && self.bag.is_free(at) && matches!(self.bag.term(at - 1), Term::Threshold(..)))
            .filter(|&at| self.bag.thing(at).is_some())
            .collect();
        lengths.iter().for_each(|&at| self.bag.take(at));
        let items = self.take_shape_items();
        if self.bag.has(Word::Anywhere) && self.is_fleet() {
            self.bag.take_word(Word::Anywhere);
        }
        let mut inner = items.map_or(by, |(items, _)| within(by, items));
        // A shape belongs to one host or gauge, and not to their mean.
        if !inner.each_series
            && !matches!(asked.sought, Sought::Break(_))
            && self.locations.iter().all(|(_, name)| name.series.iter().all(|(_, series)| series.len() > 1))
            && self.is_fleet()
        {
            inner.each_series = true;
            by.each_series = self.bag.has(Word::HowMany) || self.bag.has(Word::HowOften);
        }
        if groups.rate.is_some() && groups.by.per.is_some()
            || by.per.zip(inner.per).is_some_and(|(outer, inner)| outer.longest() < inner.longest())
        {
            return Err(self.bag.misfit(&[at]));
        }
        self.spans_series |= inner.each_series;
        let rain = self.vocabulary.ontology.variable("tp").map(|rain| Subject::of(None, &rain.quantity, None));
        let values = match (self.traced(&self.target.clone(), inner.each_series), rain) {
            (Err(error), Some(rain)) if asked.implies_rain && self.target.at.is_none() => {
                self.target = rain;
                self.traced(&self.target.clone(), inner.each_series).map_err(|_| error)?
            }
            (values, _) => values?,
        };
        let conditions = self.shape_conditions(&values, &asked)?;
        let window = items.and_then(|(items, _)| items.per);
        let pattern = match asked.sought.clone() {
            Sought::Break(name) => Pattern::Break { source: Box::new(self.source(name, at, inner.each_series)?) },
            Sought::Pattern(pattern) => with_window(pattern, window),
        };
        let is_climate = self.target.name.columns.is_empty()
            && values.series.cadence().is_some_and(|cadence| !cadence.is_subdaily());
        let says_trend =
            ["increase", "decrease", "decline", "trend"].iter().any(|word| self.bag.text(at).contains(word));
        let may_be_trend = is_climate && self.spans_years() && (inner.per.is_none() || says_trend);
        if matches!(pattern, Pattern::Event(Event::Rise | Event::Fall)) && may_be_trend {
            return Err(Kind::Ambiguous
                .error(format!("\"{}\" may be a trend over the years, or one swing of the weather", self.bag.text(at)))
                .hint("Ask for the trend, or for the largest one in each year or in one year."));
        }
        let plural = items.map_or(asked.plural && by == Grouping::default(), |(_, plural)| plural);
        let (usual, usually_by) = usual_figures(&pattern);
        let figure = (length_unit.as_ref().map(|_| Figure::Length))
            .or(asked.figure)
            .or(asked.best.map(|(figure, _)| figure).filter(|figure| *figure != Figure::Strength))
            .unwrap_or(usual);
        let ranked_by = match (asked.best, &pattern) {
            // The largest flood is the one that is both high and long.
            (Some((Figure::Size, _)), Pattern::Departure(_) | Pattern::Break { .. }) => Figure::Strength,
            (Some((figure, _)), _) => figure,
            (None, _) => figure,
        };
        let mut search = Search { pattern, conditions, figure: Some(figure), ranked_by, length_unit };
        let of = values.series;
        if let Pattern::Cycle | Pattern::Report | Pattern::Similar { .. } = search.pattern {
            if let Pattern::Similar { limit, .. } = &mut search.pattern {
                self.bag.take_word(Word::Top(true));
                let Take(most, false) = self.take_some_shapes(items.is_some_and(|(_, plural)| plural))? else {
                    return Err(self.bag.misfit(&[at]));
                };
                *limit = most.unwrap_or(1);
            }
            let is_whole = (by.per.is_none() || search.pattern == Pattern::Cycle)
                && (window.is_none() || matches!(search.pattern, Pattern::Similar { .. }));
            let is_plain = asked.best.is_none() && asked.figure.is_none() && search.conditions.is_empty();
            if !is_whole || by.cyclic || !is_plain || search.length_unit.is_some() && search.pattern != Pattern::Cycle {
                let hint = "Ask for it over one period, with no ranking or condition.";
                return Err(self.bag.misfit(&[at]).hint(hint));
            }
            return Ok(Rows::Shapes { of, search, by: Grouping { per: by.per, ..inner } });
        }

        let counts = self.bag.take_word(Word::HowMany) | self.bag.take_word(Word::HowOften);
        let most = self.bag.take_one(|term| if let Term::Word(Word::Most(high)) = term { Some(*high) } else { None });
        if counts || most.is_some() {
            return self.counted_shapes(
                at,
                of,
                Search { figure: None, ..search },
                (by, inner),
                &asked,
                most.map(|(_, high)| (high, plural)),
            );
        }
        let statistic = self.bag.take_one(|term| match term {
            Term::Word(Word::Statistic(statistic)) => Some(RowStatistic::Summary(*statistic)),
            Term::Word(Word::OnAverage) => Some(RowStatistic::Summary(Statistic::Mean)),
            Term::Word(Word::Median) => Some(RowStatistic::Percentile(0.5)),
            _ => None,
        });
        if let Some((word, statistic)) = statistic {
            if asked.best.is_some() || items.is_some() {
                return Err(self.bag.misfit(&[word]));
            }
            return Ok(Rows::Shapes { of, search, by: Grouping { per: None, ..by } }.aggregate(statistic, by));
        }
        let sorting = self.take_sorting();
        // "Order them by depth, and give the first two."
        let is_head = sorting.is_some_and(|order| order != Order::Earliest) && self.bag.take_word(Word::First(true));
        let first = self.bag.take_one(|term| match term {
            Term::Word(Word::First(first)) if asked.best.is_none() => {
                Some(if *first { Order::Earliest } else { Order::Latest })
            }
            _ => None,
        });
        let has_number = !self.bag.find(|term| matches!(term, Term::Number(_)).then_some(())).is_empty();
        let is_top = self.bag.take_word(Word::Top(true))
            || is_head
            || !self.bag.find(|term| matches!(term, Term::Ordinal(_)).then_some(())).is_empty();
        if asked.best.is_none() && asked.figure.is_none() && (is_top || sorting.is_some()) {
            search.ranked_by = usually_by;
        }
        let order = first
            .map(|(_, order)| order)
            .or(asked.best.map(|(_, order)| order))
            .or(is_top.then_some(sorting.unwrap_or(Order::Highest)));
        let is_one_a_window = matches!(search.pattern, Pattern::Stages { .. });
        let rows = Rows::Shapes { of, search, by: inner };
        let Some(order) = order else {
            if by.per.is_some() && by.per != inner.per {
                return Err(self
                    .bag
                    .misfit(&[at])
                    .hint("Ask how many there were in each, or for the largest of each."));
            }
            return Ok(sorting.map_or(rows.clone(), |order| rows.rank(order, None, Grouping::default())));
        };
        let take = if (sorting.is_some() || asked.is_sorted) && !has_number && !is_head {
            Take(None, false)
        } else {
            self.take_some_shapes(plural)?
        };
        // "The three days with the largest spikes" are three days, each judged by its best.
        let has_rivals = items.is_some() && take != Take(Some(1), false) && !(is_one_a_window && window.is_some());
        Ok(Self::ranked(if has_rivals { rows.rank(order, Some(1), inner) } else { rows }, order, take, by))
    }

    /// "How many spikes", "how many days had one", "which month had the most".
    fn counted_shapes(
        &mut self,
        at: usize,
        of: Series,
        search: Search,
        (by, inner): (Grouping, Grouping),
        asked: &Asked,
        most: Option<(bool, bool)>,
    ) -> Result<Rows> {
        if asked.best.is_some()
            || asked.figure.is_some() && search.conditions.is_empty()
            || most.is_some() && by == inner
        {
            return Err(self.bag.misfit(&[at]).hint("Ask how many there were, or which month had the most."));
        }
        let counts_windows = matches!(search.pattern, Pattern::Stages { within: Some(_), .. }) && most.is_none();
        let rows = Rows::Shapes { of, search, by: if counts_windows { by } else { inner } };
        Ok(match most {
            Some((high, plural)) => {
                self.bag.take_word(Word::Top(true));
                Self::ranked(rows, order_of(high), self.take_some_shapes(plural)?, by)
            }
            None if counts_windows || by == inner => rows,
            None => {
                let threshold = Threshold { comparison: Comparison::Above, value: 0.0 };
                Rows::Filter { of: Box::new(rows), threshold }.aggregate(RowStatistic::Summary(Statistic::Count), by)
            }
        })
    }
}
