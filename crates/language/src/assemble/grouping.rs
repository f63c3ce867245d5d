//! "Per month", "in each cell", "month by month".

use sonde_error::Result;
use sonde_plan::Grouping;
use sonde_series::calendar::{Grain, Period};

use super::Assembler;
use crate::lexicon::{Thing, Word};
use crate::phrases::Term;

#[derive(Clone, Copy, Default)]
pub(super) struct Groups {
    pub by: Grouping,
    /// The grain of a "per", which after "average" says what is averaged rather than what gets a row.
    pub rate: Option<Grain>,
}

impl Assembler<'_> {
    /// What gets a row if a thing does.
    pub(super) fn grouping_of(&mut self, thing: Thing) -> Option<Grouping> {
        let mut part = |grain| Some(self.grain(grain));
        Some(match thing {
            Thing::Part(grain) => Grouping { per: part(grain), ..Grouping::default() },
            Thing::Minute => Grouping { per: Some(Grain::Minutes(1)), ..Grouping::default() },
            Thing::Night => Grouping { per: Some(Grain::Day), ..Grouping::default() },
            Thing::Cycle(grain) => Grouping { per: part(grain), cyclic: true, each_series: false },
            Thing::Series => Grouping { each_series: true, ..Grouping::default() },
            _ => return None,
        })
    }

    /// A year of winters starts with the winter, and a "season" of Januaries to Aprils is one a year.
    pub(super) fn grain(&mut self, grain: Grain) -> Grain {
        self.by_season |= grain == Grain::Season;
        let hull = self.period.hull();
        let is_within_a_year =
            hull.end - hull.start <= Grain::Year.longest() && Grain::Year.span(hull.start).end < hull.end;
        let first_month = self.period.wraps_from().or_else(|| {
            (is_within_a_year
                && matches!(self.period, Period::Span { .. })
                && Grain::Month.floor(hull.start) == hull.start)
                .then(|| sonde_series::calendar::date_of(hull.start).month() as u8)
        });
        match (grain, first_month) {
            (Grain::Year, Some(month @ 2..)) => Grain::YearFrom(month),
            _ => grain,
        }
    }

    pub(super) fn read_groups(&mut self, each: Option<Grain>) -> Result<Groups> {
        let mut groupings: Vec<(usize, Grouping, bool)> = Vec::new();
        for (at, grain) in
            self.bag.take_all(|term| if let Term::Word(Word::PartByPart(grain)) = term { Some(*grain) } else { None })
        {
            groupings.push((at, self.grouping_of(Thing::Part(grain)).unwrap_or_default(), false));
        }
        for (at, is_each) in
            self.bag.find_words(|word| if let Word::Each(is_each) = word { Some(is_each) } else { None })
        {
            let mut next = self.bag.after(at);
            // "By year and month", "each summer month", "each web server".
            next = next.and_then(|at| match self.bag.term(at) {
                Term::Time(_) | Term::Narrowing(_) => self.bag.after(at),
                Term::Name(name) if !name.is_subject() => self.bag.after(at),
                _ => Some(at),
            });
            let mut found = false;
            while let Some((thing, grouping)) = next.and_then(|at| Some((at, self.grouping_of(self.bag.thing(at)?.0)?)))
            {
                groupings.push((at, grouping, !is_each));
                self.bag.take(thing);
                found = true;
                next = Some(thing + 2).filter(|_| self.bag.word(thing + 1) == Some(Word::And));
            }
            // "By rainfall" and "every heat wave" group nothing.
            if found
                || is_each
                    && next.is_some_and(|at| {
                        !matches!(self.bag.term(at), Term::Number(_) | Term::Length(_) | Term::Ordinal(_))
                    })
            {
                self.bag.take(at);
            }
        }
        let mut groups =
            Groups { by: Grouping { per: each.map(|grain| self.grain(grain)), ..Grouping::default() }, rate: None };
        for (at, grouping, is_rate) in groupings {
            groups.by.each_series |= grouping.each_series;
            let Some(grain) = grouping.per else { continue };
            if is_rate && groups.rate.is_none() && !grouping.cyclic {
                groups.rate = Some(grain);
            } else if groups.by.per.is_some_and(|per| (per == Grain::Decade) != (grain == Grain::Decade))
                || is_rate && !grouping.cyclic
                || groups.by.per.is_some() && (groups.by.cyclic || grouping.cyclic)
            {
                return Err(self.bag.misfit(&[at]));
            } else if groups.by.per.is_none_or(|coarser| grain.longest() < coarser.longest()) {
                (groups.by.per, groups.by.cyclic) = (Some(grain), grouping.cyclic);
            }
        }
        Ok(groups)
    }
}
