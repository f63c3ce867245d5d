//! The lexicon and the ontology's labels, found by key.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use sonde_ground::names;
use sonde_ground::ontology::{Concept, Ontology, Quantity, Signal, Unit, Variable};

use sonde_plan::Cover;

use crate::lexicon::{THINGS, WORDS, Word};
use crate::motifs::{Cue, MOTIFS, Motif};
use crate::tokens::{Shape, Token, tokens};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Form {
    Plain,
    Comparative,
    Superlative,
}

#[derive(Clone, Debug)]
pub(crate) enum Entry {
    Word(Word),
    Quantity(Arc<Quantity>),
    Variable(Arc<Variable>),
    Adjective { quantity: Arc<Quantity>, high: bool, form: Form },
    Concept { concept: Arc<Concept>, as_spell: bool, plural: bool },
    Cover(Cover),
}

/// A word for a signal. An adjective has its direction and form.
pub(crate) type SignalWord = (Arc<Signal>, Option<(bool, Form)>);

pub struct Vocabulary {
    pub ontology: Arc<Ontology>,
    entries: FxHashMap<String, Entry>,
    /// Apart from the rest, since "in", "m" and "K" are units only in their place.
    units: FxHashMap<String, Arc<Unit>>,
    motifs: FxHashMap<String, (Cue, Motif)>,
    signal_words: FxHashMap<String, Vec<SignalWord>>,
    /// The single words of all labels, for correcting typos.
    pub(crate) spellings: Vec<String>,
}

/// No label has more tokens.
const LONGEST: usize = 10;
const LONGEST_MOTIF: usize = 5;

fn inflected(adjective: &str, ending: &str) -> String {
    let is_vowel = |letter: &u8| b"aeiou".contains(letter);
    match adjective.as_bytes() {
        [.., b'y'] => format!("{}i{ending}", &adjective[..adjective.len() - 1]),
        [.., b'e'] => format!("{}{ending}", &adjective[..adjective.len() - 1]),
        [.., before, vowel, last]
            if !is_vowel(before) && is_vowel(vowel) && !is_vowel(last) && last.is_ascii() && *last != b'w' =>
        {
            format!("{adjective}{}{ending}", char::from(*last))
        }
        _ => format!("{adjective}{ending}"),
    }
}

fn forms(adjective: &str) -> [(String, Form); 3] {
    [
        (adjective.into(), Form::Plain),
        (inflected(adjective, "er"), Form::Comparative),
        (inflected(adjective, "est"), Form::Superlative),
    ]
}

/// The keys of the first token, the first two, and so on. Hyphens and the like count for nothing within a name.
pub(crate) fn keys<'a>(tokens: &'a [Token], joiners: &'a str) -> impl Iterator<Item = (usize, String)> + 'a {
    let mut key = String::new();
    tokens.iter().take(LONGEST).enumerate().filter_map(move |(at, token)| match token.shape {
        // A full stop joins the letters of "i.e.", but not two sentences.
        Shape::Sign(sign)
            if at > 0
                && joiners.contains(sign)
                && (sign != '.' || tokens[at - 1].text.len() <= 2 || joiners.contains(',')) =>
        {
            None
        }
        _ => {
            names::extend_key(&mut key, &token.text);
            Some((at + 1, key.clone()))
        }
    })
}

const JOINERS: &str = "-'.";
const UNIT_JOINERS: &str = "-/^*·";

impl Vocabulary {
    pub fn new(ontology: Arc<Ontology>) -> Vocabulary {
        let (entries, units, motifs, signal_words, spellings) = Default::default();
        let mut vocabulary = Vocabulary { ontology: ontology.clone(), entries, units, motifs, signal_words, spellings };
        // The most general of classes that share a name wins, and the grammar's words win over all of them.
        let mut classes: Vec<_> = ontology.land_cover.iter().collect();
        classes.sort_by_key(|class| std::cmp::Reverse(class.path.len()));
        for (class, label) in classes.into_iter().flat_map(|class| class.labels.iter().map(move |label| (class, label)))
        {
            let cover = Cover { label: class.labels[0].clone(), level: class.path.len() as u8 };
            [format!("{label}s"), label.clone()]
                .iter()
                .for_each(|label| vocabulary.add(label, Entry::Cover(cover.clone())));
        }
        for (words, word) in WORDS {
            words.split('|').for_each(|words| vocabulary.add(words, Entry::Word(*word)));
        }
        for (words, thing) in THINGS {
            for words in words.split('|') {
                let (one, many) =
                    words.split_once(':').map_or((words, format!("{words}s")), |(one, many)| (one, many.into()));
                vocabulary.add(one, Entry::Word(Word::Thing(*thing, false)));
                vocabulary.add(&many, Entry::Word(Word::Thing(*thing, true)));
            }
        }
        for variable in &ontology.variables {
            // Its first label only describes it: "daily maximum temperature" is read word by word.
            variable.labels.iter().skip(1).for_each(|label| vocabulary.add(label, Entry::Variable(variable.clone())));
        }
        ontology.quantities.iter().for_each(|quantity| vocabulary.add_quantity(quantity));
        for concept in &ontology.concepts {
            for (labels, as_spell) in [(&concept.labels, false), (&concept.spell_labels, true)] {
                for (label, plural) in
                    labels.iter().flat_map(|label| [(format!("{label}s"), true), (label.clone(), false)])
                {
                    vocabulary.add(&label, Entry::Concept { concept: concept.clone(), as_spell, plural });
                }
            }
        }
        for (label, unit) in ontology.units.iter().flat_map(|unit| unit.labels.iter().map(move |label| (label, unit))) {
            vocabulary.units.insert(names::key(label), unit.clone());
            vocabulary.spellings.extend(names::words(label));
        }
        for (cue, label, motif) in
            MOTIFS.iter().flat_map(|(cue, labels, motif)| labels.split('|').map(move |label| (cue, label, motif)))
        {
            vocabulary.motifs.extend(keys(&tokens(label), JOINERS).last().map(|(_, key)| (key, (*cue, *motif))));
        }
        ontology.signals.iter().for_each(|signal| vocabulary.add_signal(signal));
        vocabulary.spellings.extend(crate::time::spellings());
        vocabulary.spellings.sort_unstable();
        vocabulary.spellings.dedup();
        vocabulary
    }

    fn add_quantity(&mut self, quantity: &Arc<Quantity>) {
        for label in quantity.labels.iter().flat_map(|label| [label.clone(), format!("{label}s")]) {
            self.add(&label, Entry::Quantity(quantity.clone()));
        }
        for (adjectives, high) in [(&quantity.high_adjectives, true), (&quantity.low_adjectives, false)] {
            for adjective in adjectives {
                for (word, form) in forms(adjective) {
                    self.add(&word, Entry::Adjective { quantity: quantity.clone(), high, form });
                }
            }
        }
    }

    fn add_signal(&mut self, signal: &Arc<Signal>) {
        let nouns = signal.labels.iter().flat_map(|label| [(label.clone(), None), (format!("{label}s"), None)]);
        let adjectives = [(&signal.high_adjectives, true), (&signal.low_adjectives, false)].into_iter().flat_map(
            |(adjectives, high)| {
                adjectives
                    .iter()
                    .flat_map(move |adjective| forms(adjective).map(|(word, form)| (word, Some((high, form)))))
            },
        );
        for (word, degree) in nouns.chain(adjectives) {
            self.signal_words.entry(names::key(&word)).or_default().push((signal.clone(), degree));
        }
    }

    pub(crate) fn signal_words(&self, key: &str) -> &[SignalWord] {
        self.signal_words.get(key).map_or(&[], Vec::as_slice)
    }

    fn add(&mut self, label: &str, entry: Entry) {
        self.spellings.extend(names::words(label));
        if let Some((_, key)) = keys(&tokens(label), JOINERS).last() {
            self.entries.insert(key, entry);
        }
    }

    /// The longest entry that the tokens start with, and how many it takes.
    pub(crate) fn entry(&self, tokens: &[Token]) -> Option<(usize, &Entry)> {
        keys(tokens, JOINERS).filter_map(|(length, key)| Some((length, self.entries.get(&key)?))).last()
    }

    pub(crate) fn word(&self, tokens: &[Token]) -> Option<(usize, Word)> {
        self.entry(tokens)
            .and_then(|(length, entry)| if let Entry::Word(word) = entry { Some((length, *word)) } else { None })
    }

    pub(crate) fn motif(&self, tokens: &[Token]) -> Option<(usize, Cue, Motif)> {
        let found =
            keys(tokens, "-.").take(LONGEST_MOTIF).filter_map(|(length, key)| Some((length, self.motifs.get(&key)?)));
        // "A typical year" is not atypical.
        found
            .last()
            .filter(|_| !(tokens[0].is("a") && tokens[1].is("typical")))
            .map(|(length, (cue, motif))| (length, *cue, *motif))
    }

    pub(crate) fn unit(&self, tokens: &[Token]) -> Option<(usize, &Arc<Unit>)> {
        keys(tokens, UNIT_JOINERS).filter_map(|(length, key)| Some((length, self.units.get(&key)?))).last()
    }
}
