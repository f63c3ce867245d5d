//! Places: built-in names and their namesakes, coordinates, boxes and circles.

use std::ops::Range;

use sonde_error::{Kind, Result, listed};
use sonde_ground::names;
use sonde_ground::place::gazetteer::{self, Record, Sort};
use sonde_plan::{Area, Narrowing, Place};
use sonde_series::Cell;

use super::name::is_prominent;
use super::{Name, Phrase, Recogniser, Term, WrittenUnit};
use crate::lexicon::{Thing, Word};
use crate::tokens::Shape;

/// Whether it is one of latitude, and its sign.
type Hemisphere = (bool, f64);

/// Of two namesakes that the data covers, the larger is meant only if it is this many times as populous.
const CLEAR_LEAD: u64 = 3;

/// Some region is called each of these.
const COMMON_WORDS: &str = "capital|central|centre|center|northern|southern|eastern|western|coastal|interior|littoral|islands|maritime|plateau|savanna|oriental|national|mountain|mountains|northeast|northwest|southeast|southwest|metropolitan";

fn located(name: String, area: Area) -> Term {
    Term::Name(Box::new(Name { place: Some(Place { name, area }), ..Name::default() }))
}

fn place_name<'p>(phrase: Option<&'p Phrase>) -> Option<&'p Name> {
    if let Term::Name(name) = &phrase?.term {
        Some(&**name).filter(|name| !name.is_subject() && (name.place.is_some() || !name.namesakes.is_empty()))
    } else {
        None
    }
}

fn spend(phrase: &mut Phrase) {
    phrase.term = Term::Word(Word::Filler);
}

impl Recogniser<'_> {
    /// Some town is called nearly any word, so a word is one only if it is written like one, or is well known.
    pub(super) fn namesakes(&self, key: &str, tokens: Range<usize>) -> Vec<(Record<'static>, bool)> {
        // "South Yorkshire" is not the South and Yorkshire.
        let is_qualifier = tokens.len() == 1
            && self.is(
                tokens.start,
                "north|south|east|west|northern|southern|eastern|western|central|upper|lower|greater",
            )
            && tokens.end < self.tokens.len()
            && self.written(tokens.end..tokens.end + 1).starts_with(char::is_uppercase);
        let mut found = if is_qualifier
            || COMMON_WORDS.split('|').any(|word| word == key)
                && self.written(tokens.clone()).starts_with(char::is_lowercase)
        {
            Vec::new()
        } else {
            gazetteer::named(key)
        };
        // "The valley" is not the capital of Anguilla.
        if tokens.len() == 2
            && self.is(tokens.start, "the")
            && self.written(tokens.start + 1..tokens.end).starts_with(char::is_lowercase)
        {
            found.retain(|(record, _)| record.sort != Sort::Town || record.population >= 100_000);
        }
        let words = || tokens.clone().filter(|&at| !matches!(self.tokens[at].shape, Shape::Sign(_)));
        let is_capitalised = [tokens.start, tokens.end - 1]
            .iter()
            .all(|&at| self.written(at..at + 1).starts_with(|first: char| first.is_uppercase() || !first.is_ascii()));
        let is_introduced =
            tokens.start > 0 && self.is(tokens.start - 1, "in|at|for|of|near|around|canton|across|over|and|vs");
        let is_all_known = words()
            .all(|at| self.vocabulary.entry(&self.tokens[at..=at]).is_some() || self.tokens[at].shape != Shape::Word);
        let all = found.clone();
        found.retain(|namesake @ (record, is_own)| match () {
            () if is_all_known => {
                is_capitalised
                    && (is_prominent(namesake)
                        || *is_own && self.stands_as_a_name(tokens.clone()) && self.world.any_covers(&record.area()))
            }
            // The first word has a capital anyway.
            () if is_capitalised && (tokens.start > 0 || *is_own && self.world.any_covers(&record.area())) => true,
            () => {
                names::words(record.name).len() == words().count()
                    && (is_prominent(namesake)
                        || is_introduced && *is_own
                        || record.sort != Sort::Town && key.len() > 5)
            }
        });
        // "tromsø" is the town of that name, before the region that is also called so.
        if !found.is_empty() && !is_all_known && found.iter().all(|(record, _)| record.sort == Sort::Region) {
            found.extend(all.into_iter().filter(|(record, is_own)| *is_own && record.sort == Sort::Town));
        }
        found
    }

    /// "In Gap", "Gap or Grenoble": a capital that neither the sentence nor a headline's style explains.
    pub(super) fn stands_as_a_name(&self, tokens: Range<usize>) -> bool {
        let is_capitalised =
            |at: usize| at < self.tokens.len() && self.written(at..at + 1).starts_with(char::is_uppercase);
        let is_led = tokens.start > 0
            && !is_capitalised(tokens.start - 1)
            && (self.is(tokens.start - 1, "in|at|or|and|than|vs|versus")
                || self.is(tokens.start - 1, ",") && self.is(tokens.end, "or"));
        is_led
            && is_capitalised(tokens.start)
            && !is_capitalised(tokens.end)
            && self.written(tokens).contains(char::is_lowercase)
    }

    pub(super) fn places_like(&self, written: &str) -> Vec<String> {
        self.world
            .added_places()
            .into_iter()
            .chain(gazetteer::near(&names::key(written)).into_iter().map(String::from))
            .collect()
    }

    /// "46.9°N", and where it ends. The letter says whether it is a latitude, and its sign.
    fn degrees(&self, at: usize) -> Option<(usize, f64, Option<Hemisphere>)> {
        let number = self.tokens.get(at)?.number().filter(|number| number.abs() <= 360.0)?;
        let end = at + 1 + usize::from(self.is(at + 1, "deg|degrees"));
        let sides = [("n|north", true, 1.0), ("s|south", true, -1.0), ("e|east", false, 1.0), ("w|west", false, -1.0)];
        let side = sides
            .into_iter()
            .find(|(letters, ..)| self.is(end, letters))
            .map(|(_, is_latitude, sign)| (is_latitude, sign));
        Some((end + usize::from(side.is_some()), number, side))
    }

    /// "46.9N", "lat 46 to 47", "between 7°E and 8°E", "north of 46.5", "(46.9, 7.4)".
    pub(super) fn coordinates(&self, start: usize) -> Option<(usize, Term)> {
        let is_fraction =
            |at: usize| self.tokens.get(at).is_some_and(|token| token.number().is_some() && token.text.contains('.'));
        if is_fraction(start)
            && self.is(start + 1, ",|/")
            && is_fraction(start + 2)
            && (start == 0 || self.is(start - 1, "at|(|point|coordinates|location|cell|of|near|in|for|@"))
        {
            let (latitude, longitude) = (self.tokens[start].number()?, self.tokens[start + 2].number()?);
            return Cell::new(latitude, longitude)
                .map(|_| (3, located(format!("{latitude}, {longitude}"), Area::Point([latitude, longitude]))));
        }
        let beyond = [("north", true, true), ("south", true, false), ("east", false, true), ("west", false, false)]
            .into_iter()
            .find(|(word, ..)| self.is(start, word) && self.is(start + 1, "of"));
        let mut at = start + if beyond.is_some() { 2 } else { 0 };
        let named = [("lat|latitude|latitudes", true), ("lon|long|lng|longitude|longitudes", false)]
            .into_iter()
            .find(|(words, _)| self.is(at, words))
            .map(|(_, is_latitude)| is_latitude);
        at += usize::from(named.is_some());
        // The second range of "between 46N and 47N, 7E and 8E" needs no such word.
        let is_between = self.is(at, "between")
            || (start.saturating_sub(10)..start)
                .any(|at| self.is(at, "between") && self.degrees(at + 1).is_some_and(|(.., side)| side.is_some()));
        at += usize::from(self.is(at, "between|from") || named.is_some() && self.is(at, "=|:|of"));
        let (mut end, first, first_side) = self.degrees(at)?;
        let second = (self.is(end, "to|-") || is_between && self.is(end, "and"))
            .then(|| self.degrees(end + 1))
            .flatten()
            .filter(|(.., side)| side.zip(first_side).is_none_or(|(a, b)| a.0 == b.0));
        let (last, last_side) = second.map_or((first, first_side), |(after, last, side)| {
            end = after;
            (last, side.or(first_side))
        });
        // "5 s" and "40 W" are more often seconds and watts.
        let is_unit = named.is_none()
            && beyond.is_none()
            && self.is(end - 1, "s|w")
            && !self.is(end - 2, "deg")
            && !self.tokens.iter().any(|token| token.is("n|e"));
        let is_latitude = last_side
            .map(|(is_latitude, _)| is_latitude)
            .or(named)
            .or(beyond.map(|(_, is_latitude, _)| is_latitude))
            .filter(|_| !is_unit)?;
        let sign = |side: Option<(bool, f64)>| side.map_or(1.0, |(_, sign)| sign);
        let (first, last, edge) =
            (first * sign(first_side.or(last_side)), last * sign(last_side), if is_latitude { 90.0 } else { 180.0 });
        Some((
            end - start,
            match beyond {
                Some((.., true)) => Term::Axis(is_latitude, first, edge),
                Some(_) => Term::Axis(is_latitude, -edge, first),
                None if is_latitude || first < 0.0 && last < 0.0 || (first - last).abs() < 180.0 => {
                    Term::Axis(is_latitude, first.min(last), first.max(last))
                }
                None => Term::Axis(is_latitude, first, last),
            },
        ))
    }

    /// "within 20 km of", "in a 20 km radius around".
    pub(super) fn radius(&self, at: usize) -> Option<(usize, Term)> {
        let number = at + self.tokens[at..].iter().take_while(|token| token.is("within|a|radius|of")).count();
        let (length, WrittenUnit::Known(unit)) = self.unit(number + 1)? else { return None };
        let kilometres =
            unit.conversion(self.vocabulary.ontology.unit("km")?, None).ok()?.apply(self.tokens[number].number()?);
        let end = number + 1 + length + usize::from(self.is(number + 1 + length, "radius"));
        let is_radius = (self.is(at, "within|radius") || self.is(end - 1, "radius") || self.is(end, "around"))
            && self.is(end, "of|around|from");
        (is_radius && kilometres > 0.0).then_some((end + 1 - at, Term::Radius(kilometres)))
    }

    /// In "snow zermatt", the one word that is not known is a town, however small, since nothing else says where.
    /// "Garmisch" is one too, if only one town's name starts so.
    pub(super) fn find_small_town(&self, phrases: &mut [Phrase]) -> bool {
        let unknown: Vec<usize> = (0..phrases.len()).filter(|&at| phrases[at].term == Term::Unknown).collect();
        let [at] = unknown[..] else { return false };
        let is_beside = |other: &Phrase| matches!(other.word(), Some(Word::Against | Word::Or | Word::And));
        let is_listed = phrases[at.saturating_sub(1)..phrases.len().min(at + 2)].iter().any(is_beside);
        let is_placed = phrases.iter().any(|phrase| matches!(&phrase.term, Term::Name(name) if name.is_location() && !is_listed || name.signal.is_some()));
        let is_proper = phrases[at].text.starts_with(char::is_uppercase)
            && at > 0
            && phrases[at - 1].word() == Some(Word::Preposition)
            && phrases.get(at + 1).is_none_or(|next| !next.text.starts_with(char::is_uppercase));
        let key = names::key(phrases[at].text);
        if is_placed || key.len() < 4 || !is_proper && self.question.chars().skip(1).any(char::is_uppercase) {
            return false;
        }
        let covered = |mut towns: Vec<(Record<'static>, bool)>| {
            towns.retain(|(record, is_own)| {
                (*is_own || record.sort == Sort::Town && record.population >= 100_000)
                    && self.world.any_covers(&record.area())
            });
            towns
        };
        let namesakes = Some(covered(gazetteer::named(&key))).filter(|towns| !towns.is_empty()).or_else(|| {
            let towns = covered(gazetteer::short_for(&key));
            let [(town, _)] = &towns[..] else { return None };
            phrases[at].corrected = Some(format!("read \"{}\" as \"{}\"", phrases[at].text, town.name));
            Some(towns)
        });
        namesakes
            .map(|namesakes| phrases[at].term = Term::Name(Box::new(Name { namesakes, ..Name::default() })))
            .is_some()
    }

    /// An unknown name where a place would stand is a slip, or is asked of the place services.
    pub(super) fn find_unknown_place(&self, phrases: &mut [Phrase]) -> Result<()> {
        let unknown: Vec<usize> = (0..phrases.len()).filter(|&at| matches!(phrases[at].term, Term::Unknown)).collect();
        let (Some(&first), Some(&last)) = (unknown.first(), unknown.last()) else { return Ok(()) };
        let is_proper = |phrase: &Phrase| {
            phrase.text.starts_with(char::is_uppercase) || phrase.text == "-" || matches!(phrase.term, Term::Unknown)
        };
        let is_part = |phrase: &&Phrase| {
            is_proper(phrase) && !matches!(phrase.term, Term::Time(_) | Term::Break) && !phrase.is_subject()
        };
        let (first, last) = (
            first - phrases[1.min(first)..first].iter().rev().take_while(is_part).count(),
            last + phrases[last + 1..].iter().take_while(is_part).count(),
        );
        let before =
            phrases[..first].iter().rfind(|phrase| !phrase.text.eq_ignore_ascii_case("the")).and_then(Phrase::word);
        if !phrases[first..=last].iter().all(is_proper)
            || !matches!(before, Some(Word::Preposition | Word::And | Word::SortOfPlace(_)))
        {
            return Ok(());
        }
        let written = self.written(phrases[first].tokens.start..phrases[last].tokens.end);
        let key = names::key(written);
        // "During the storm" is no slip for a town.
        let may_slip = written.starts_with(char::is_uppercase)
            || !phrases[first - 1].text.eq_ignore_ascii_case("the")
                && !phrases.iter().any(|phrase| place_name(Some(phrase)).is_some());
        let is_slip = |name: &String| key.len() >= 5 && may_slip && strsim::osa_distance(&key, &names::key(name)) == 1;
        let named = |name: &String| match self.world.added_place(&names::key(name)) {
            Some(name) => {
                Some(Name { place: Some(Place { area: Area::Added(name.clone()), name }), ..Name::default() })
            }
            None => Some(Name { namesakes: gazetteer::named(&names::key(name)), ..Name::default() })
                .filter(|name| name.namesakes.iter().any(|(record, _)| self.world.any_covers(&record.area()))),
        };
        let found = if written.starts_with(char::is_uppercase) { self.world.look_up(written)? } else { None };
        let mut slips: Vec<(String, Name)> = self
            .places_like(written)
            .into_iter()
            .filter(is_slip)
            .filter_map(|name| Some((name.clone(), named(&name)?)))
            .collect();
        slips.dedup_by(|a, b| names::key(&a.0) == names::key(&b.0));
        let (term, note) = match (found, slips.len()) {
            (Some(place), _) => (
                located(place.name.clone(), place.area),
                format!("{} from Wikidata and © OpenStreetMap contributors", place.name),
            ),
            (None, 1) => {
                (Term::Name(Box::new(slips[0].1.clone())), format!("read \"{written}\" as \"{}\"", slips[0].0))
            }
            _ => return Ok(()),
        };
        phrases[first..=last].iter_mut().for_each(spend);
        (phrases[first].term, phrases[first].corrected) = (term, Some(note));
        Ok(())
    }

    fn holds(&self, outer: &Record, inner: &Record) -> bool {
        let cell = Cell::new(inner.latitude.into(), inner.longitude.into());
        let contains =
            || cell.is_some_and(|cell| self.world.outline(&outer.area()).is_ok_and(|outline| outline.contains(cell)));
        outer.sort != Sort::Town
            && outer != inner
            && if outer.sort == Sort::Country && !inner.country.is_empty() {
                outer.country == inner.country
            } else {
                contains()
            }
    }

    /// Judged by their boxes, since a user's outline may reach past a coarse coastline.
    fn meets(&self, outer: &Record, added: &Place) -> bool {
        let [Ok(a), Ok(b)] =
            [&outer.area(), &added.area].map(|area| self.world.outline(area).map(|outline| outline.bounds()))
        else {
            return false;
        };
        outer.sort == Sort::Country && a.south <= b.north && b.south <= a.north && a.west <= b.east && b.west <= a.east
    }

    /// What the data covers, then the city over its region, then the more populous.
    fn choose(&self, written: &str, mut namesakes: Vec<(Record<'static>, bool)>) -> Result<Record<'static>> {
        let weight =
            |(record, is_own): &(Record, bool)| u64::from(record.population + 1) * if *is_own { 20 } else { 1 };
        namesakes.sort_by_key(|namesake| std::cmp::Reverse(weight(namesake)));
        let is_city_of = |town: &(Record, bool), region: &Record| {
            town.0.sort == Sort::Town
                && region.sort == Sort::Region
                && town.0.country == region.country
                && (town.1 || town.0.population >= 50_000)
                && ((region.latitude - town.0.latitude).hypot(region.longitude - town.0.longitude) < 0.5
                    || self.holds(region, &town.0))
        };
        let all = namesakes.clone();
        namesakes.retain(|(region, _)| !all.iter().any(|town| is_city_of(town, region)));
        let is_covered = |namesake: &&(Record, bool)| namesakes.len() == 1 || self.world.any_covers(&namesake.0.area());
        let Some(at) = namesakes.iter().position(|namesake| is_covered(&namesake)) else {
            return Ok(namesakes.swap_remove(0).0);
        };
        let best = &namesakes[at];
        let is_close = |other: &&(Record, bool)| weight(other) * CLEAR_LEAD > weight(best);
        // An island and the region or country that it is are one place.
        let is_elsewhere = |other: &&(Record, bool)| !self.holds(&best.0, &other.0) && !self.holds(&other.0, &best.0);
        let rivals: Vec<&(Record, bool)> =
            namesakes[at + 1..].iter().take_while(is_close).filter(is_covered).filter(is_elsewhere).collect();
        // A place's own name wins over another's old or foreign one.
        let own: Vec<&Record> = std::iter::once(best)
            .chain(rivals.iter().copied())
            .filter(|(_, is_own)| *is_own)
            .map(|(record, _)| record)
            .collect();
        if let [only] = own[..] {
            return Ok(only.clone());
        }
        if rivals.is_empty() {
            return Ok(best.0.clone());
        }
        let choice = |(record, _): &(Record, bool)| {
            format!("{} ({}, at {:.1}, {:.1})", record.name, record.country, record.latitude, record.longitude)
        };
        Err(Kind::Ambiguous
            .error(format!("\"{written}\" may be {}", listed(std::iter::once(best).chain(rivals).map(choice), "or")))
            .hint("Add its country or region after a comma, or give its coordinates."))
    }

    /// A user's "Bern" is the canton if it is about as large as that, and else the city.
    fn is_region(&self, added: &Place, namesakes: &[(Record, bool)]) -> Option<bool> {
        let size = |area: &Area| {
            self.world
                .outline(area)
                .ok()
                .map(|outline| outline.bounds())
                .map(|bounds| bounds.north - bounds.south + bounds.east - bounds.west)
        };
        let region = namesakes.iter().find(|(record, _)| record.sort == Sort::Region)?;
        namesakes
            .iter()
            .any(|(record, _)| record.sort == Sort::Town)
            .then_some(size(&added.area)? * 2.5 > size(&region.0.area())?)
    }

    /// Settles one name, with the words around it that say which sort of place it is and where.
    fn resolve(&self, phrases: &mut [Phrase], at: usize) -> Result<()> {
        let Some(mut name) = place_name(phrases.get(at)).cloned() else { return Ok(()) };
        let (written, key) = (phrases[at].text, names::key(phrases[at].text));
        let before = (0..at).rfind(|&at| !["of", "the"].contains(&phrases[at].text.to_lowercase().as_str()));
        let sort = before.into_iter().chain([at + 1]).find_map(|at| {
            if let Word::SortOfPlace(is_town) = phrases.get(at)?.word()? { Some((at, is_town)) } else { None }
        });
        // "Which region of Greece" and "each Italian region" are not Greece and Italy.
        let is_asked = |word: usize| {
            phrases[word].text.ends_with('s')
                || word > at && phrases[word].text.starts_with("capital")
                || phrases[..word.min(at)].last().is_some_and(|before| {
                    matches!(before.term, Term::Word(Word::Each(_) | Word::Extreme(_)) | Term::Adjective { .. })
                        && !before.text.eq_ignore_ascii_case("by")
                        || ["which", "what"].contains(&before.text.to_lowercase().as_str())
                        || word > at && before.text == "by"
                })
        };
        let sort = sort.filter(|(word, _)| !is_asked(*word));
        // "Athens, Greece", "the Alps in Switzerland".
        let next = at + 1 + usize::from(sort.is_some_and(|(word, _)| word > at));
        let outer = (next + 1..phrases.len().min(next + 3))
            .find(|&at| !phrases[at].text.eq_ignore_ascii_case("the"))
            .filter(|_| [",", "in", "(", "of"].contains(&phrases[next].text));
        let mut is_elsewhere = false;
        if let Some((outer, around)) = outer.and_then(|at| Some((at, place_name(phrases.get(at))?.namesakes.clone()))) {
            let is_inside = |(inner, _): &(Record, bool)| {
                around.iter().any(|(outer, _)| self.holds(outer, inner) && outer.sort != Sort::Landform)
            };
            let is_added_inside =
                name.place.as_ref().is_some_and(|added| around.iter().any(|(outer, _)| self.meets(outer, added)));
            let is_listed = phrases[next].text == ","
                && phrases[outer + 1..].iter().take(2).any(|phrase| phrase.word() == Some(Word::And))
                && around.iter().all(|(outer, _)| outer.sort != Sort::Country);
            if name.namesakes.iter().any(|(record, _)| record.sort == Sort::Landform) && phrases[next].text != "," {
                let within = self.choose(phrases[outer].text, around)?;
                phrases[outer].term =
                    Term::Narrowing(Narrowing::Within(Place { name: within.name.into(), area: within.area() }));
            } else if !is_listed && (name.namesakes.iter().any(is_inside) || is_added_inside) {
                // "Athens, Georgia" is not the Athens that the user added, unless that lies there.
                is_elsewhere = name.place.take_if(|_| !is_added_inside).is_some();
                name.namesakes.retain(is_inside);
                spend(&mut phrases[outer]);
            }
        }
        let is_region = name.place.as_ref().and_then(|added| self.is_region(added, &name.namesakes));
        if let Some((word, is_town)) = sort {
            spend(&mut phrases[word]);
            name.place.take_if(|_| is_region == Some(is_town));
            if name.namesakes.iter().any(|(record, _)| (record.sort == Sort::Town) == is_town) {
                name.namesakes.retain(|(record, _)| (record.sort == Sort::Town) == is_town);
            }
        }
        if name.place.is_none() && !name.namesakes.is_empty() {
            let record = self.choose(written, std::mem::take(&mut name.namesakes))?;
            // A user's place wins, under its longer name too.
            let sorts = if record.sort == Sort::Town {
                &["city", "town"][..]
            } else {
                &["canton", "region", "state", "province"]
            };
            let keys = [key, names::key(record.name)].map(|key| {
                sorts
                    .iter()
                    .flat_map(move |sort| [format!("{sort}of{key}"), format!("{key}{sort}")])
                    .collect::<Vec<_>>()
            });
            let same = (is_region.is_none()).then(|| names::key(record.name));
            name.place = Some(
                match keys
                    .into_iter()
                    .flatten()
                    .chain(same)
                    .filter(|_| !is_elsewhere)
                    .find_map(|key| self.world.added_place(&key))
                {
                    Some(added) => Place { area: Area::Added(added.clone()), name: added },
                    None => {
                        let whole = sort
                            .filter(|(_, is_town)| !is_town)
                            .map_or(at..at + 1, |(word, _)| word.min(at)..word.max(at) + 1);
                        let written =
                            self.written(phrases[whole.start].tokens.start..phrases[whole.end - 1].tokens.end);
                        Place {
                            name: if written.contains(char::is_uppercase)
                                && written.contains(phrases[at].text)
                                && phrases[at].corrected.is_none()
                            {
                                written
                            } else {
                                record.name
                            }
                            .into(),
                            area: record.area(),
                        }
                    }
                },
            );
        }
        name.namesakes.clear();
        phrases[at].term = Term::Name(Box::new(name));
        Ok(())
    }

    fn join_axes(&self, phrases: &mut [Phrase]) -> Result<()> {
        let axes: Vec<(usize, bool, f64, f64)> = phrases
            .iter()
            .enumerate()
            .filter_map(|(at, phrase)| {
                if let Term::Axis(is_latitude, from, to) = phrase.term {
                    Some((at, is_latitude, from, to))
                } else {
                    None
                }
            })
            .collect();
        for pair in axes.chunks(2) {
            let written = self.written(phrases[pair[0].0].tokens.start..phrases[pair[pair.len() - 1].0].tokens.end);
            let range = |latitude: bool| {
                pair.iter()
                    .filter(|axis| axis.1 == latitude)
                    .map(|axis| (axis.2, axis.3))
                    .reduce(|a, b| (a.0.max(b.0), a.1.min(b.1)))
            };
            let area = match (range(true), range(false)) {
                (Some((south, north)), Some((west, east))) if south == north && west == east => {
                    Area::Point([south, west])
                }
                (latitudes, longitudes) => {
                    let ((south, north), (west, east)) =
                        (latitudes.unwrap_or((-90.0, 90.0)), longitudes.unwrap_or((-180.0, 180.0)));
                    Area::Box { south, west, north, east }
                }
            };
            let is_flat = matches!(area, Area::Box { south, west, north, east } if south >= north || west == east);
            if is_flat || self.world.outline(&area).is_err() {
                return Err(Kind::NotUnderstood
                    .error(format!("\"{written}\" is no place on the globe"))
                    .hint("Give a latitude and a longitude, or a range of each."));
            }
            pair.iter().for_each(|axis| spend(&mut phrases[axis.0]));
            let is_part = matches!(area, Area::Box { .. })
                && phrases.iter().any(|phrase| place_name(Some(phrase)).is_some())
                && pair.len() == 1;
            phrases[pair[0].0].term = if is_part {
                Term::Narrowing(Narrowing::Within(Place { name: written.into(), area }))
            } else {
                located(written.into(), area)
            };
        }
        Ok(())
    }

    pub(super) fn resolve_places(&self, phrases: &mut [Phrase]) -> Result<()> {
        (0..phrases.len()).try_for_each(|at| self.resolve(phrases, at))?;
        self.join_axes(phrases)?;
        let is_point = |phrase: &Phrase| {
            place_name(Some(phrase))
                .and_then(|name| name.place.as_ref())
                .is_some_and(|place| matches!(place.area, Area::Point(_) | Area::Box { .. }))
        };
        for at in 0..phrases.len() {
            let names: Vec<usize> = (0..phrases.len()).filter(|&at| place_name(phrases.get(at)).is_some()).collect();
            let (targets, change): (Vec<usize>, &dyn Fn(Place) -> Place) = match phrases[at].term {
                Term::Radius(kilometres) => {
                    (names.into_iter().find(|name| *name > at).into_iter().collect(), &move |place| Place {
                        name: format!("the {kilometres} km around {}", place.name),
                        area: Area::Near { of: Box::new(place.area), kilometres },
                    })
                }
                Term::Word(Word::BoundingBox) => (names, &|place| Place {
                    name: format!("the box around {}", place.name),
                    area: Area::BoxAround(Box::new(place.area)),
                }),
                // "The cell at 46.9N 7.4E", "the coordinates (46.9, 7.4)".
                Term::Word(Word::Where | Word::Thing(Thing::Series, false))
                    if phrases[at + 1..].iter().take(3).any(is_point) && at > 0 =>
                {
                    (Vec::new(), &|place| place)
                }
                // "The warmest cities" are cells of urban land.
                Term::Word(Word::SortOfPlace(true)) if at > 0 && ["a", "any", "in"].contains(&phrases[at - 1].text) => {
                    phrases[at].term = self
                        .vocabulary
                        .entry(&crate::tokens::tokens("urban"))
                        .and_then(|(_, entry)| {
                            if let crate::vocabulary::Entry::Cover(class) = entry {
                                Some(Term::Cover(class.clone()))
                            } else {
                                None
                            }
                        })
                        .unwrap_or(Term::Unknown);
                    continue;
                }
                _ => continue,
            };
            if !targets.is_empty() || !matches!(phrases[at].term, Term::Radius(_) | Term::Word(Word::BoundingBox)) {
                spend(&mut phrases[at]);
            }
            for target in targets {
                if let Term::Name(name) = &mut phrases[target].term {
                    **name = Name { place: name.place.take().map(change), ..Name::default() };
                }
            }
        }
        Ok(())
    }
}
