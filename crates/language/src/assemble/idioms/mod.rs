//! Turns of phrase that say what plainer words say. Each is rewritten to those words before anything is assembled.

mod calendar;
mod comparing;
mod redundant;
mod refused;
mod restated;
mod sensors;
mod subjects;
mod years;

use sonde_series::calendar::Time;
use sonde_series::measures::Statistic;

use super::words::Words;
use crate::Vocabulary;
use crate::lexicon::Word;
use crate::phrases::{Phrase, Term};
use crate::vocabulary::Form;

/// Rewrites the words if it starts at this phrase.
type Idiom<'a> = dyn Fn(&mut Words, usize) -> Option<()> + 'a;

const MEAN: Word = Word::Statistic(Statistic::Mean);

fn is_amount(phrase: &Phrase) -> bool {
    matches!(&phrase.term, Term::Name(name) if name.quantity.as_ref().is_some_and(|quantity| quantity.is_amount))
}

fn is_temperature(phrase: &Phrase) -> bool {
    matches!(&phrase.term, Term::Name(name) if name.quantity.as_ref().is_some_and(|quantity| quantity.unit.dimension == "temperature"))
}

fn is_superlative(term: &Term) -> bool {
    matches!(
        term,
        Term::Adjective { form: Form::Superlative, .. } | Term::Word(Word::Extreme(_) | Word::Most(_) | Word::Top(_))
    )
}

fn number(words: &Words, at: usize) -> Option<f64> {
    if let Term::Number(number) = words.term(at)? { Some(*number) } else { None }
}

pub(super) fn rewrite(words: &mut Words, vocabulary: &Vocabulary, now: Time) {
    let idioms: &[&Idiom] = &[
        &|words, at| subjects::implied_subject(words, at, vocabulary),
        &sensors::buckets,
        &sensors::previous_period,
        &sensors::all_of_them,
        &sensors::otherwise,
        &sensors::bare_hours,
        &sensors::higher_than_another,
        &refused::how_many_of_the_best,
        &refused::time_taken,
        &calendar::the_one_before,
        &refused::said_of_itself,
        &|words, at| calendar::as_far_as_now(words, at, now),
        &calendar::each_of_the_last,
        &years::whole_years,
        &years::onwards,
        &comparing::was_it_the_best,
        &years::half_of_the_record,
        &comparing::most_often,
        &restated::plus,
        &restated::years_in_brackets,
        &restated::four_seasons,
        &restated::percentile_of,
        &restated::mean_total,
        &years::water_year,
        &years::interannual,
        &years::long_term_mean,
        &years::ratio_of_seasons,
        &years::changed_the_most,
        &years::rising,
        &redundant::area_mean,
        &|words, at| subjects::gradient(words, at, vocabulary),
        &|words, at| subjects::usual_nights(words, at, vocabulary),
        &subjects::lying,
        &subjects::never_crossed,
        &comparing::spelled_out_degrees,
        &comparing::several_percentiles,
        &subjects::days_in_a_row,
        &subjects::variable_in_brackets,
        &subjects::in_one_day,
        &comparing::among_the_best,
        &comparing::thirty_year_mean,
        &comparing::beyond_normal,
        &subjects::how_many_millimetres,
        &comparing::normal_alone,
        &calendar::average_year,
        &redundant::at_most,
        &subjects::compound_event,
        &calendar::last_of_season,
        &restated::frost_of_a_season,
        &calendar::season_by_its_months,
        &calendar::listed_decades,
        &subjects::abbreviation,
        &refused::years_warmer_than,
        &refused::sum_over_days,
        &comparing::lowest_cell,
        &comparing::first_of_sorted,
        &comparing::one_day_change,
        &refused::running_sum,
        &calendar::seasonal_totals,
        &redundant::by_neighbours,
        &comparing::exceeded_on,
        &refused::unnamed_places,
        &calendar::the_whole_record,
        &subjects::statistics_afterwards,
        &calendar::twelve_months,
        &subjects::free_of,
        &redundant::said_twice,
        &refused::in_both_places,
        &comparing::rate_or_difference,
        &refused::end_of_the_data,
        &redundant::point_in_place,
        &calendar::most_in_a_year,
        &calendar::named_months,
        &calendar::annual_cycle,
        &|words, at| subjects::daily_range(words, at, vocabulary),
        &|words, at| subjects::high_or_low(words, at, vocabulary),
        &|words, at| subjects::days_with(words, at, vocabulary),
        &refused::largest_gap,
        &|words, at| subjects::wet_or_dry(words, at, vocabulary),
    ];
    for idiom in idioms {
        for at in 0..words.0.len() {
            idiom(words, at);
        }
    }
}
