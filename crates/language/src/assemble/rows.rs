//! What goes around the innermost measure: statistics of its rows, rankings, filters and sorting.

use sonde_error::{Kind, Result};
use sonde_plan::{Grouping, RowStatistic, Rows};
use sonde_series::calendar::Grain;
use sonde_series::measures::{Order, RunReport, Statistic};

use super::Assembler;
use super::base::{Base, Manner, order_of};
use super::items::Items;
use super::levels::{Level, MEAN, Operation, TOTAL};

use crate::lexicon::{Thing, Word};
use crate::phrases::Term;

/// How many "the hottest days" are, when no number is given.
const SOME: usize = 10;

/// How many to take, and whether only the last of those is wanted: "the third highest".
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Take(pub Option<usize>, pub bool);

pub(super) fn within(outer: Grouping, inner: Grouping) -> Grouping {
    Grouping {
        per: inner.per.or(outer.per),
        cyclic: inner.cyclic || inner.per.is_none() && outer.cyclic,
        each_series: inner.each_series || outer.each_series,
    }
}

pub(super) fn reversed(order: Order) -> Order {
    match order {
        Order::Highest => Order::Lowest,
        Order::Lowest => Order::Highest,
        Order::Earliest => Order::Latest,
        Order::Latest => Order::Earliest,
    }
}

impl Assembler<'_> {
    /// The number that goes with a superlative: "the 3 warmest", "top 5", "the warmest three".
    pub(super) fn take_limit(&mut self, at: usize) -> Result<Option<usize>> {
        let before = std::iter::successors(self.bag.before(at), |&at| self.bag.before(at));
        let near = before.take(2).chain(self.bag.after(at));
        let Some((at, number)) = near
            .filter(|&at| self.bag.is_free(at))
            .find_map(|at| if let Term::Number(number) = self.bag.term(at) { Some((at, *number)) } else { None })
        else {
            return Ok(None);
        };
        if number < 1.0 || number.fract() != 0.0 {
            return Err(self.bag.misfit(&[at]));
        }
        self.bag.take(at);
        Ok(Some(number as usize))
    }

    pub(super) fn take_some(&mut self, at: usize, plural: bool) -> Result<Take> {
        if let Some((nth, Term::Ordinal(place @ 1..))) = self.bag.before(at).map(|at| (at, self.bag.term(at).clone())) {
            self.bag.take(nth);
            return Ok(Take(Some(place as usize), true));
        }
        // "Top 3 ... with the lowest", "which 3 months were the wettest?"
        let is_of_items = |at: &usize| {
            self.bag.word(at.wrapping_sub(1)) == Some(Word::Top(true))
                || (at + 1..self.bag.len().min(at + 4))
                    .find(|&next| !matches!(self.bag.term(next), Term::Name(_) | Term::Narrowing(_)))
                    .is_some_and(|next| matches!(self.bag.thing(next), Some((_, true))))
        };
        let elsewhere = self
            .bag
            .find(|term| matches!(term, Term::Number(_)).then_some(()))
            .into_iter()
            .map(|(at, ())| at)
            .find(is_of_items);
        let limit = self.take_limit(elsewhere.map_or(at, |number| number + 1))?;
        if limit.is_none() && plural {
            self.note(format!("the top {SOME}, since no number was given"));
        }
        Ok(Take(Some(limit.unwrap_or(if plural { SOME } else { 1 })), false))
    }

    pub(super) fn ranked(rows: Rows, order: Order, Take(limit, only_last): Take, by: Grouping) -> Rows {
        let rows = rows.rank(order, limit, by);
        if only_last { rows.rank(reversed(order), Some(1), by) } else { rows }
    }

    pub(super) fn take_sorting(&mut self) -> Option<Order> {
        let descending = self.bag.take_one(|term| {
            if let Term::Word(Word::Descending(descending)) = term { Some(*descending) } else { None }
        });
        let (sorts, by_time) = (self.bag.take_word(Word::Sort), self.bag.take_word(Word::Chronological));
        descending
            .map(|(_, high)| order_of(high))
            .or(by_time.then_some(Order::Earliest))
            .or(sorts.then_some(Order::Highest))
    }

    pub(super) fn target_is_amount(&mut self) -> bool {
        self.peek().is_some_and(|pick| pick.is_amount)
    }

    pub(super) fn rows(&mut self, each: Option<Grain>) -> Result<Rows> {
        let groups = self.read_groups(each)?;
        let mut by = groups.by;
        let mut manner = Manner { crosses: self.take_verbs()?, ..Manner::default() };
        if !self.clauses.is_empty() {
            manner.judging.on_area = self.bag.take_word(Word::AreaMean);
            manner.everywhere = self.bag.take_word(Word::Everywhere);
            manner.anywhere = self.bag.take_word(Word::Anywhere);
            manner.judging.throughout = self.bag.take_word(Word::AllDay);
        }
        let base = self.read_base(&mut manner, by != Grouping::default() || groups.rate.is_some())?;
        manner.judging.daily |= manner.judging.throughout;
        let mut items = self.take_items();
        let wants_climate = self.bag.has(Word::OnAverage)
            && self.period.hull().end - self.period.hull().start > 2 * Grain::Year.longest();
        let asks_where = self.bag.position(Word::Where).filter(|&at| {
            self.bag
                .before(at)
                .is_none_or(|before| self.bag.thing(before).is_none() && self.subject_at(before).is_none())
        });
        let anchor = base.map(|(_, at)| at).or(self.target.at);
        let mut levels = self.read_levels(anchor, items.is_some() || asks_where.is_some())?;
        let is_counted = base.is_some_and(|(base, _)| !matches!(base, Base::Moments { .. }));
        let is_amount = base.is_none() && self.target_is_amount();

        // "Average rain per year" averages the years; "average temperature per year" gives each.
        let averages = levels.first().is_some_and(|level| {
            level.grain.is_none()
                && level.operation.is_some_and(|operation| operation == MEAN || is_counted && operation != TOTAL)
        });
        match groups.rate {
            Some(grain)
                if averages
                    && (is_amount || is_counted)
                    && levels.iter().all(|level| level.grain.is_none())
                    && items.is_none() =>
            {
                levels.truncate(1);
                levels.push(Level { at: levels[0].at, operation: None, grain: Some(grain) });
            }
            Some(grain) if by.per.is_none_or(|coarser| grain.longest() < coarser.longest()) => by.per = Some(grain),
            Some(grain) if by.per != Some(grain) && (by.cyclic || grain == Grain::Decade) => {
                return Err(Kind::NotUnderstood
                    .error("the question groups its rows in two ways")
                    .hint("Ask for one of them."));
            }
            _ => {}
        }
        if self.bag.take_word(Word::HowMuch) && is_amount && levels.iter().all(|level| level.operation.is_none()) {
            match levels.last_mut() {
                Some(level) => level.operation = Some(TOTAL),
                None => levels.push(Level { at: 0, operation: Some(TOTAL), grain: None }),
            }
        }
        if let Some(at) = asks_where.filter(|_| items.is_none() && !by.each_series) {
            let compares = levels.len() > 1
                && levels[1].operation.is_some_and(|inner| inner.high().is_none())
                && levels[1].grain.is_none();
            let is_about_places = is_counted
                || levels.is_empty() && base.is_none()
                || compares
                || levels.len() == 1
                    && matches!(levels[0].operation, Some(Operation::Superlative(_)))
                    && !self.bag.has(Word::When)
                    && (self.target.at == Some(levels[0].at)
                        || matches!(self.bag.word(levels[0].at), Some(Word::Most(_))));
            items = is_about_places.then_some(Items {
                at,
                by: Grouping { each_series: true, ..Grouping::default() },
                plural: false,
            });
        }
        if let Some(items) =
            items.as_mut().filter(|items| wants_climate && matches!(items.by.per, Some(Grain::Month | Grain::Season)))
        {
            items.by.cyclic = true;
            levels.retain(|level| self.bag.word(level.at) != Some(Word::OnAverage));
        }
        self.spans_series |= by.each_series || manner.anywhere || items.is_some_and(|items| items.by.each_series);

        let is_directed = !self
            .bag
            .find_words(|word| matches!(word, Word::Descending(_) | Word::Chronological).then_some(()))
            .is_empty();
        let sorting = self.take_sorting();
        let base = self.with_index_statistic(base.map(|(base, _)| base), &mut levels, items.is_some());
        // What happens, happens to one host or gauge. The first, the last and the longest are still those of them all.
        let is_dated = |base| {
            matches!(
                base,
                Base::Spells { .. } | Base::Moments { .. } | Base::Duration | Base::CountOccasions | Base::CountDays
            )
        };
        let is_listed = base.is_none()
            && items.is_none()
            && (levels.is_empty()
                && self.lists_readings(false, by)
                && !self.bag.has(Word::Thing(Thing::Reading, true))
                || self.has_length());
        let is_apart = (base.is_some_and(is_dated) || is_listed)
            && !by.each_series
            && items.is_none()
            && !manner.judging.on_area
            && !manner.everywhere
            && self.is_fleet();
        let best = self
            .bag
            .find_words(|word| if let Word::Longest(longest) = word { Some(order_of(longest)) } else { None })
            .pop()
            .map(|(_, order)| order);
        let best = match base {
            Some(Base::Moments { order, limit }) if !self.clauses.is_empty() => Some((order, limit)),
            None if self.has_length() => levels
                .first()
                .and_then(|level| level.operation?.high())
                .map(|high| (order_of(high != self.bag.has(Word::Swing(false))), Some(1))),
            _ => best.map(|order| (order, Some(1))),
        };
        let outer = by;
        by.each_series |= is_apart;
        self.spans_series |= is_apart;
        manner.anywhere &= !is_apart;
        let rows = match (items, base) {
            (Some(items), _) => self.of_items(items, base, &levels, manner, by, sorting.is_some())?,
            (None, Some(Base::Spells { shortest, report: RunReport::Each })) => {
                self.of_spells(shortest, &levels, manner, by)?
            }
            (None, None) if self.has_length() => self.of_windows(&levels, manner, by)?,
            (None, None)
                if levels.iter().all(|level| {
                    level.operation.is_some_and(|operation| operation.high().is_some()) && level.grain.is_none()
                }) && (levels.is_empty()
                    || self.bag.has(Word::Thing(Thing::Reading, true))
                        && matches!(self.bag.word(levels[0].at), Some(Word::Statistic(_)))
                        && (sorting.is_some() || self.says_list()))
                    && self.lists_readings(sorting.is_some(), outer) =>
            {
                let of_day = levels.first().and_then(|level| as_aspect(*level));
                let base = match sorting {
                    None if !self.clauses.is_empty() && !self.bag.has(Word::Thing(Thing::Reading, true)) => {
                        Base::Moments { order: Order::Earliest, limit: None }
                    }
                    _ => Base::Readings { order: sorting.unwrap_or(Order::Earliest), limit: None, of_day },
                };
                self.grouped(base, manner, by)?
            }
            (None, base) => self.of_levels(base, &levels, manner, by, false)?,
        };
        let rows = match best.filter(|_| is_apart && rows.is_dated()) {
            Some((order, limit)) if !rows.is_list() || limit > Some(1) => rows.rank(order, limit, outer),
            _ => rows,
        };
        for word in [Word::List, Word::Reach] {
            self.bag.take_word(word);
        }
        self.bag.take_things(Thing::Reading);
        if !self.clauses.is_empty() {
            self.bag.take_word(Word::Stay);
        }
        // "When" and "where" are answered by the rows, unless they only begin a clause.
        for (word, is_answered) in
            [(Word::When, rows.says_when()), (Word::Where, rows.says_where()), (Word::Anywhere, rows.says_where())]
        {
            while let Some(at) = self.bag.position(word).filter(|&at| {
                is_answered || self.bag.before(at).is_some() && self.clauses.iter().any(|clause| clause.at > at)
            }) {
                self.bag.take(at);
            }
        }
        Ok(match sorting {
            // "Rank the five driest" starts with the driest.
            Some(_) if !is_directed && rows.is_in_order(Order::Lowest) => rows,
            Some(order) if !rows.is_in_order(order) => rows.rank(order, None, Grouping::default()),
            _ => rows,
        })
    }

    fn has_length(&self) -> bool {
        self.bag.find(|term| matches!(term, Term::Length(_) | Term::Word(Word::Stepwise)).then_some(())).len() == 1
    }

    pub(super) fn spans_years(&self) -> bool {
        self.period.hull().end - self.period.hull().start > Grain::Year.longest()
    }

    pub(super) fn says_list(&self) -> bool {
        self.bag
            .position(Word::List)
            .is_some_and(|at| !["what", "which"].contains(&self.bag.text(at).to_lowercase().as_str()))
    }

    pub(super) fn lists_readings(&self, sorts: bool, by: Grouping) -> bool {
        let has_own_target = self.clauses.iter().all(|clause| clause.subject.at != self.target.at);
        let names_readings =
            self.bag.has(Word::Thing(Thing::Reading, true)) && (self.bag.has(Word::List) || !self.clauses.is_empty());
        by == Grouping::default() && (sorts || names_readings) || !self.clauses.is_empty() && !has_own_target
    }

    /// A chain of statistics, outermost first. `of_part` says that the innermost is of a part that is then ranked.
    pub(super) fn of_levels(
        &mut self,
        base: Option<Base>,
        levels: &[Level],
        manner: Manner,
        by: Grouping,
        of_part: bool,
    ) -> Result<Rows> {
        let (levels, of_day) =
            if base.is_none() { self.split_aspect(levels, by, of_part) } else { (levels.to_vec(), None) };
        let mut levels = levels;
        // "Annual mean rainfall" is a year's, but "annual mean radiation" a day's.
        let is_energy = self.target.name.quantity.as_ref().is_some_and(|quantity| quantity.unit.dimension != "length");
        if let [outer, inner] = levels[..]
            && base.is_none()
            && by.per.is_none()
            && outer.operation == Some(MEAN)
            && outer.grain.is_none()
            && inner.operation.is_none()
            && matches!(inner.grain, Some(Grain::Month | Grain::Week | Grain::Hour | Grain::Season | Grain::Quarter))
            && !self.target_is_amount()
        {
            // The mean of monthly means says nothing new, so "average monthly temperature" is each month's.
            levels = vec![Level { operation: Some(MEAN), ..inner }];
        } else if let [only @ Level { operation: Some(MEAN), grain: Some(Grain::Year | Grain::YearFrom(_)), .. }] =
            levels[..]
            && by.per.is_none()
            && (base.is_some() || self.target_is_amount() && !is_energy)
        {
            levels = vec![Level { grain: None, ..only }, Level { operation: None, ..only }];
        }
        self.chain(base, &levels, of_day, manner, by)
    }

    /// The innermost statistic is that of each day in "average maximum temperature" and "highest daily total".
    pub(super) fn split_aspect(
        &self,
        levels: &[Level],
        by: Grouping,
        of_part: bool,
    ) -> (Vec<Level>, Option<Statistic>) {
        let mut levels = levels.to_vec();
        let is_alone = levels.len() == 1;
        let Some(last) = levels.last().copied() else { return (levels, None) };
        let is_daily = last.grain == Some(Grain::Day) && (!is_alone || by.per.is_some() || of_part);
        if is_daily && last.operation.is_none() {
            levels.pop();
            let is_amount = self.target.name.quantity.as_ref().is_some_and(|quantity| quantity.is_amount);
            let leans = self.target.name.quantity.is_some()
                && levels
                    .last()
                    .is_some_and(|outer| outer.operation.is_some_and(|operation| operation.high().is_some()));
            return (
                levels,
                if is_amount {
                    Some(Statistic::Total)
                } else {
                    (!leans && self.target.name.aspect.is_none()).then_some(Statistic::Mean)
                },
            );
        }
        match as_aspect(last).filter(|_| is_daily || last.grain.is_none() && !is_alone) {
            Some(aspect) => (levels[..levels.len() - 1].to_vec(), Some(aspect)),
            None => (levels, None),
        }
    }

    pub(super) fn chain(
        &mut self,
        base: Option<Base>,
        levels: &[Level],
        of_day: Option<Statistic>,
        manner: Manner,
        by: Grouping,
    ) -> Result<Rows> {
        let Some((outer, inner)) = levels.split_first() else {
            return self.grouped(base.unwrap_or(Base::Statistic(None, of_day)), manner, by);
        };
        let by = match outer.grain {
            Some(grain) if by.per.is_some_and(|per| per != grain) => {
                // "Monthly rainfall for each year" is still each month's.
                if by.cyclic || by.per.is_some_and(|per| per.longest() < grain.longest() || per == Grain::Decade) {
                    return Err(self.bag.misfit(&[outer.at]));
                } else {
                    Grouping { per: Some(grain), ..by }
                }
            }
            grain => Grouping { per: grain.or(by.per), ..by },
        };
        let high = outer.operation.and_then(Operation::high);
        let Some(next) = inner.first() else {
            return match (base, high) {
                (Some(_), _)
                    if outer.operation.is_some_and(|operation| operation != TOTAL)
                        && by.per.is_none()
                        && self.spans_years() =>
                {
                    // "The average number of frost days" of several years is each year's.
                    let yearly = Level { operation: None, grain: Some(self.grain(Grain::Year)), ..*outer };
                    self.chain(base, &[*outer, yearly], of_day, manner, by)
                }
                (Some(_), _)
                    if outer
                        .operation
                        .is_none_or(|operation| operation == TOTAL || operation == MEAN && !self.spans_years()) =>
                {
                    self.chain(base, inner, of_day, manner, by)
                }
                (Some(_), _) => {
                    Err(self.bag.misfit(&[outer.at]).hint("Say of what, such as \"per year\" or \"which month\"."))
                }
                (None, Some(high)) => {
                    let Take(limit, only_last) = self.take_some(
                        outer.at,
                        self.bag.has(Word::Thing(Thing::Reading, true))
                            && by == Grouping::default()
                            && !matches!(self.bag.word(outer.at), Some(Word::Statistic(_))),
                    )?;
                    let rows = self.grouped(Base::Readings { order: order_of(high), limit, of_day }, manner, by)?;
                    Ok(if only_last { rows.rank(reversed(order_of(high)), Some(1), by) } else { rows })
                }
                (None, None) => self.grouped(Base::Statistic(outer.operation, of_day), manner, by),
            };
        };
        let Some(grain) = next.grain.filter(|grain| by.per.is_none_or(|per| grain.longest() <= per.longest())) else {
            return Err(self.bag.misfit(&[next.at]));
        };
        let rows =
            self.chain(base, inner, of_day, manner, Grouping { per: Some(grain), cyclic: false, ..by })?.complete();
        Ok(match (outer.operation.unwrap_or(MEAN), high) {
            (_, Some(high)) => Self::ranked(rows, order_of(high), self.take_some(outer.at, false)?, by),
            (Operation::Percentile(fraction), _) => rows.aggregate(RowStatistic::Percentile(fraction), by),
            (Operation::Statistic(statistic), _) => rows.aggregate(RowStatistic::Summary(statistic), by),
            _ => unreachable!("extremes have a direction"),
        })
    }
}

/// The statistic of each day that a level can stand for.
pub(super) fn as_aspect(level: Level) -> Option<Statistic> {
    match level.operation? {
        Operation::Statistic(statistic) => Some(statistic),
        Operation::Extreme(high) | Operation::Superlative(high) => {
            Some(if high { Statistic::Max } else { Statistic::Min })
        }
        Operation::Percentile(_) => None,
    }
}
