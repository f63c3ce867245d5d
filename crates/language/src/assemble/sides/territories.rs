//! A side for each country, or for each region of one: "which country had the most rain?"

use sonde_error::{Kind, Result};
use sonde_ground::place::gazetteer::{self, Record, Sort};
use sonde_plan::{Place, Relation};
use sonde_series::Cell;

use super::comparing::{usual_year, without_comparing};
use super::finders::{locations, replacing};

use crate::assemble::Planner;
use crate::assemble::base::order_of;
use crate::assemble::words::Words;
use crate::lexicon::Word;
use crate::phrases::{Name, Term};
use crate::vocabulary::Form;

/// How many "the wettest countries" are, when no number is given.
const SOME: usize = 10;
/// More than any continent has countries.
const MOST_TERRITORIES: usize = 100;

/// The gazetteer does not say which towns are capitals. These are Europe's, as it spells them.
const CAPITALS: &str = "AL:Tirana AT:Vienna BA:Sarajevo BE:Brussels BG:Sofia BY:Minsk CH:Bern CY:Nicosia CZ:Prague DE:Berlin DK:Copenhagen \
    EE:Tallinn ES:Madrid FI:Helsinki FR:Paris GB:London GR:Athens HR:Zagreb HU:Budapest IE:Dublin IS:Reykjavík IT:Rome \
    LT:Vilnius LU:Luxembourg LV:Riga MD:Chisinau ME:Podgorica MK:Skopje NL:Amsterdam NO:Oslo PL:Warsaw PT:Lisbon \
    RO:Bucharest RS:Belgrade RU:Moscow SE:Stockholm SI:Ljubljana SK:Bratislava UA:Kyiv XK:Pristina";

#[derive(Clone, Copy, PartialEq)]
enum Among {
    Countries,
    Regions,
    /// The smallest parts of a country that there are.
    Provinces,
    Capitals,
    /// So many of the most populous.
    Cities(usize),
}

fn is_capital(record: &Record) -> bool {
    CAPITALS.split(' ').any(|capital| capital.split_once(':') == Some((record.country, record.name)))
}

impl<'a> Planner<'a> {
    fn territories(&self, among: Among, within: Option<&Place>) -> Result<Vec<Place>> {
        let outline = within.map(|place| self.world.outline(&place.area)).transpose()?;
        let sort = match among {
            Among::Countries => Sort::Country,
            Among::Regions | Among::Provinces => Sort::Region,
            _ => Sort::Town,
        };
        let is_within = |record: &&Record| {
            let centre = Cell::new(record.latitude.into(), record.longitude.into());
            record.sort == sort
                && (among != Among::Capitals || is_capital(record))
                && (sort != Sort::Country || !record.country.is_empty())
                && outline.as_ref().is_none_or(|outline| centre.is_some_and(|centre| outline.contains(centre)))
        };
        let mut all: Vec<&Record> = gazetteer::territories().iter().filter(is_within).collect();
        all.sort_by_key(|record| std::cmp::Reverse(record.population));
        let most = if let Among::Cities(count) = among { count } else { usize::MAX };
        // Where provinces make up regions, the regions are meant.
        let is_in_another = |part: &Record| {
            all.iter().any(|whole| {
                whole.outlines.len() > part.outlines.len()
                    && part.outlines.iter().all(|outline| whole.outlines.contains(outline))
            })
        };
        let mut places: Vec<Place> = all
            .iter()
            .filter(|record| match among {
                Among::Regions => !is_in_another(record),
                Among::Provinces => record.outlines.len() == 1,
                _ => true,
            })
            .map(|record| Place { name: record.name.into(), area: record.area() })
            .filter(|place| self.world.any_covers(&place.area))
            .take(most.min(MOST_TERRITORIES + 1))
            .collect();
        places.sort_by(|a, b| a.name.cmp(&b.name));
        places.dedup_by(|a, b| a.name == b.name);
        match places.len() {
            0 | 1 => Err(Kind::NoData.error("the data does not cover several of those").hint("Name the places.")),
            2..=MOST_TERRITORIES => Ok(places),
            _ => Err(Kind::PastLimit
                .error(format!("the question is about more than {MOST_TERRITORIES} places at once"))
                .hint("Name the places, or a part of the world that they are in.")),
        }
    }

    /// None unless the question asks among places of a sort that it does not name.
    pub(super) fn among_territories(&mut self, words: &Words<'a>) -> Result<Option<(Vec<Words<'a>>, Relation)>> {
        let Some(at) = words.position(Word::SortOfPlace(false)).or(words.position(Word::SortOfPlace(true))) else {
            return Ok(None);
        };
        let (places, plural) = (locations(words), words.0[at].text.ends_with('s'));
        let is_asked = (at.saturating_sub(3)..at).any(|at| {
            words.is_text(at, "which")
                || matches!(
                    words.term(at),
                    Some(
                        Term::Word(Word::Each(_) | Word::Extreme(_)) | Term::Adjective { form: Form::Superlative, .. }
                    )
                )
        }) || words.is_text(at.saturating_sub(1), "what");
        if places.len() > 1 || !plural && !is_asked {
            return Ok(None);
        }
        let mut words = words.clone();
        let largest = (at.saturating_sub(2)..at).find(|&at| words.is_text(at, "largest|biggest"));
        let count = largest.and_then(|largest| {
            if let Term::Number(count) = words.term(largest.checked_sub(1)?)? {
                Some((largest, *count as usize))
            } else {
                None
            }
        });
        let is_in_europe = places.first().is_none_or(|at| words.is_text(at[0], "europe"));
        let among = match count {
            _ if words
                .before(at)
                .is_some_and(|before| matches!(words.word(before), Some(Word::HowMany | Word::Share))) =>
            {
                None
            }
            _ if words.is_text(at, "country|countries|nation|nations") => Some(Among::Countries),
            _ if words.0[at].text.to_lowercase().starts_with("capital") => is_in_europe.then_some(Among::Capitals),
            Some((largest, count)) if words.word(at) == Some(Word::SortOfPlace(true)) => {
                (largest - 1..=largest).for_each(|at| words.spend(at));
                Some(Among::Cities(count))
            }
            _ => (words.word(at) == Some(Word::SortOfPlace(false)) && !places.is_empty()).then_some(
                if words.is_text(at, "county|counties|province|provinces|department|departments|district|districts") {
                    Among::Provinces
                } else {
                    Among::Regions
                },
            ),
        };
        let among = among.ok_or_else(|| {
            words.misfit(at, "Name the places, or ask among countries, capitals or the 10 largest cities.")
        })?;
        let within = places
            .first()
            .and_then(|at| if let Term::Name(name) = words.term(at[0])? { name.place.clone() } else { None });
        places.iter().for_each(|at| words.spend(at[0]));
        let territories = self.territories(among, within.as_ref())?;
        words
            .before(at)
            .filter(|&each| matches!(words.word(each), Some(Word::Each(_))))
            .inspect(|&each| words.spend(each));

        let direction = |term: &Term| match *term {
            Term::Word(Word::Extreme(high) | Word::Most(high) | Word::Descending(high) | Word::Longest(high))
            | Term::Adjective { high, form: Form::Superlative, .. } => Some(high),
            _ => None,
        };
        let high = words
            .0
            .iter()
            .find_map(|phrase| direction(&phrase.term))
            .map(|high| high != words.spend_word(Word::Sign(false)));
        let number = words.0.iter().find_map(|phrase| {
            if let Term::Number(number @ 1.0..) = phrase.term { Some(number as usize) } else { None }
        });
        let sorts = words.spend_all(|term| matches!(term, Term::Word(Word::Sort | Word::Descending(_))));
        let is_top = words.spend_all(|term| matches!(term, Term::Word(Word::Top(true)) | Term::Number(_)));
        if [Word::Trend, Word::Warming, Word::Anomaly].into_iter().any(|word| words.has(word)) {
            words.spend_all(|term| matches!(term, Term::Word(Word::Extreme(_) | Word::Most(_))));
        }
        let is_ranking = high.is_some() || sorts || is_top;
        // "Which countries reached 40 °C?" gives the record of each that did.
        let condition = (0..words.0.len()).find_map(|at| {
            if let Term::Threshold(limits, _) = words.term(at)? { limits[0].comparison.wants_high() } else { None }
        });
        if let Some(high) = condition.filter(|_| {
            !is_ranking
                && words.has(Word::List)
                && !words.any(|term| matches!(term, Term::Word(Word::Thing(..) | Word::Statistic(_))))
        }) {
            words.spend_all(|term| matches!(term, Term::Word(Word::Cross(_))));
            words.set(words.position(Word::List).unwrap_or(at), Term::Word(Word::Extreme(high)));
        }
        words.spend_word(Word::List);
        usual_year(&mut words);
        let named =
            territories.into_iter().map(|place| Term::Name(Box::new(Name { place: Some(place), ..Name::default() })));
        let sides = replacing(&words, at, named)
            .into_iter()
            .map(|side| if is_ranking { without_comparing(side, true) } else { side });
        let limit = number.or((!sorts).then_some(if plural { SOME } else { 1 }));
        let relation = if is_ranking {
            Relation::Ranked { order: order_of(high.unwrap_or(true)), limit }
        } else {
            Relation::Listed
        };
        Ok(Some((sides.collect(), relation)))
    }
}
