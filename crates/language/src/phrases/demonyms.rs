//! "Swiss grid cells", "the Italian Alps".

use sonde_ground::names;
use sonde_ground::place::gazetteer::{self, Sort};

use super::{Name, Phrase, Term};
use crate::lexicon::Word;

/// Each adjective with its country or region.
const DEMONYMS: &str = "
    albanian:Albania algerian:Algeria alpine:Alps argentine:Argentina argentinian:Argentina australian:Australia austrian:Austria
    bangladeshi:Bangladesh bavarian:Bavaria belgian:Belgium bolivian:Bolivia brazilian:Brazil british:UnitedKingdom bulgarian:Bulgaria
    californian:California canadian:Canada chilean:Chile chinese:China colombian:Colombia cretan:Crete croatian:Croatia cuban:Cuba cypriot:Cyprus
    czech:Czechia danish:Denmark dutch:Netherlands egyptian:Egypt estonian:Estonia ethiopian:Ethiopia european:Europe finnish:Finland french:France german:Germany
    ghanaian:Ghana greek:Greece hellenic:Greece himalayan:Himalayas hungarian:Hungary icelandic:Iceland indian:India indonesian:Indonesia
    iranian:Iran iraqi:Iraq irish:Ireland israeli:Israel italian:Italy japanese:Japan kenyan:Kenya latvian:Latvia lithuanian:Lithuania
    malaysian:Malaysia maltese:Malta mexican:Mexico mongolian:Mongolia moroccan:Morocco nepalese:Nepal nigerian:Nigeria norwegian:Norway
    pakistani:Pakistan peruvian:Peru philippine:Philippines polish:Poland portuguese:Portugal romanian:Romania russian:Russia serbian:Serbia
    sicilian:Sicily slovak:Slovakia slovenian:Slovenia spanish:Spain swedish:Sweden swiss:Switzerland tanzanian:Tanzania texan:Texas thai:Thailand
    thessalian:Thessaly tunisian:Tunisia turkish:Turkey ugandan:Uganda ukrainian:Ukraine vietnamese:Vietnam";

/// Makes places of the unknown words that are such adjectives. Before another place, one says where that lies.
pub(super) fn read(phrases: &mut Vec<Phrase>) {
    for at in (0..phrases.len()).rev().filter(|&at| phrases[at].term == Term::Unknown).collect::<Vec<_>>() {
        let key = names::key(phrases[at].text);
        let mut pairs = DEMONYMS.split_whitespace().filter_map(|pair| pair.split_once(':'));
        let Some((_, place)) = pairs.find(|(adjective, _)| *adjective == key) else { continue };
        let mut namesakes = gazetteer::named(&names::key(place));
        namesakes.retain(|(record, _)| record.sort != Sort::Town);
        let Some((record, _)) = namesakes.first() else { continue };
        phrases[at].text = record.name;
        phrases[at].term = Term::Name(Box::new(Name { namesakes, ..Name::default() }));
        if matches!(phrases.get(at + 1).map(|next| &next.term), Some(Term::Name(name)) if !name.is_subject() && name.is_location())
        {
            phrases.swap(at, at + 1);
            phrases.insert(at + 1, Phrase { text: "in", ..phrases[at].implying(Term::Word(Word::Preposition)) });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_adjective_has_its_place() {
        let places = DEMONYMS.split_whitespace().map(|pair| pair.split_once(':').unwrap().1);
        let is_known =
            |place: &&str| gazetteer::named(&names::key(place)).iter().any(|(record, _)| record.sort != Sort::Town);
        assert_eq!(places.filter(|place| !is_known(place)).collect::<Vec<_>>(), [""; 0]);
    }
}
