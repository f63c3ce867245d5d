//! Other ways to say what the grammar has words for. Each is a line of the `.rules` files, and they apply in order.
//!
//! `pattern => replacement ; if pattern ; unless pattern`
//!
//! A pattern is a row of elements. One is words or [classes](classes), with `|` between the choices, `_` between the
//! words of one choice, and `?` after it if it may be missing. `..` is anything within the sentence and `~` any
//! filler; `^` and `$` are where a clause starts and ends. `if` looks at the whole question, and `unless`
//! at the rest of it.
//!
//! The replacement is plain words, and `$2` for what the second element matched. Words in `<>` are read together with
//! the text of the elements that they name. A rule does not apply if this database does not know its words.

mod classes;

use std::ops::Range;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use sonde_ground::names;

use self::classes::Class;
use super::{Phrase, Recogniser, Term};
use crate::tokens::tokens;

const FILES: [&str; 5] = [
    include_str!("learners.rules"),
    include_str!("times.rules"),
    include_str!("sensors.rules"),
    include_str!("weather.rules"),
    include_str!("requests.rules"),
];

/// In phrases.
const LONGEST_CHOICE: usize = 6;

enum Element {
    Choice { keys: Vec<String>, classes: Vec<Class>, is_optional: bool },
    Gap { only_filler: bool },
    Start,
    End,
}

enum Piece {
    Words(&'static str),
    Matched(usize),
    Composed(&'static str),
}

struct Rule {
    pattern: Vec<Element>,
    replacement: Vec<Piece>,
    /// Each with whether it must be found.
    conditions: Vec<(Vec<Element>, bool)>,
}

/// Punctuation has no key, and stands for itself.
fn key(text: &str) -> String {
    Some(names::key(text)).filter(|key| !key.is_empty()).unwrap_or_else(|| text.into())
}

fn pattern(text: &'static str) -> Vec<Element> {
    let element = |text: &'static str| match text {
        ".." | "~" => Element::Gap { only_filler: text == "~" },
        "^" => Element::Start,
        "$" => Element::End,
        _ => {
            let choices = text.strip_suffix('?').filter(|choices| !choices.is_empty() && !choices.ends_with('|'));
            let is_class = |choice: &&str| choice.starts_with(|first: char| first.is_ascii_uppercase() || first == '@');
            let (classes, words): (Vec<_>, Vec<_>) = choices.unwrap_or(text).split('|').partition(is_class);
            Element::Choice {
                keys: words.into_iter().map(key).collect(),
                classes: classes.into_iter().map(Class::named).collect(),
                is_optional: choices.is_some(),
            }
        }
    };
    text.split_whitespace().map(element).collect()
}

fn replacement(mut text: &'static str) -> Vec<Piece> {
    let mut pieces = Vec::new();
    while let Some(first) = text.trim_start().chars().next() {
        text = text.trim_start();
        let end = match first {
            '$' => 2,
            '<' => text.find('>').expect("a rule closes its brackets") + 1,
            _ => text.find(['$', '<']).unwrap_or(text.len()),
        };
        pieces.push(match first {
            '$' => Piece::Matched(text[1..2].parse::<usize>().expect("a digit follows $") - 1),
            '<' => Piece::Composed(&text[1..end - 1]),
            _ => Piece::Words(text[..end].trim_end()),
        });
        text = &text[end..];
    }
    pieces
}

static RULES: LazyLock<Vec<Rule>> = LazyLock::new(|| {
    let rule = |text: &'static str| {
        let mut parts = text.split("; ");
        let (from, to) = parts.next().and_then(|rule| rule.split_once("=>")).expect("a rule has an arrow");
        let condition = |text: &'static str| {
            let (word, rest) = text.split_once(' ').expect("a condition has a pattern");
            (pattern(rest), word == "if")
        };
        Rule { pattern: pattern(from), replacement: replacement(to), conditions: parts.map(condition).collect() }
    };
    FILES.into_iter().flat_map(str::lines).filter(|line| !line.is_empty() && !line.starts_with('#')).map(rule).collect()
});

/// Most rules need some word, and are not tried without it.
struct Triggers {
    by_key: FxHashMap<&'static str, Vec<usize>>,
    need_none: Vec<bool>,
}

static TRIGGERS: LazyLock<Triggers> = LazyLock::new(|| {
    let mut triggers = Triggers { by_key: FxHashMap::default(), need_none: Vec::new() };
    for (at, rule) in RULES.iter().enumerate() {
        let conditions = rule.conditions.iter().filter(|(_, wanted)| *wanted).flat_map(|(pattern, _)| pattern);
        let needed = rule.pattern.iter().chain(conditions).filter_map(|element| match element {
            Element::Choice { keys, classes, is_optional: false } if classes.is_empty() => Some(keys),
            _ => None,
        });
        // The longer the words, the rarer.
        let rarest = needed.max_by_key(|keys| keys.iter().map(String::len).min());
        rarest.into_iter().flatten().for_each(|key| triggers.by_key.entry(key).or_default().push(at));
        triggers.need_none.push(rarest.is_none());
    }
    triggers
});

fn worth_trying(keys: &[String]) -> Vec<bool> {
    let mut worth = TRIGGERS.need_none.clone();
    for start in 0..keys.len() {
        let mut words = keys[start].clone();
        for next in keys[start + 1..]
            .iter()
            .map(String::as_str)
            .filter(|key| !["-", "'"].contains(key))
            .take(LONGEST_CHOICE)
            .chain([""])
        {
            TRIGGERS.by_key.get(words.as_str()).into_iter().flatten().for_each(|&rule| worth[rule] = true);
            words += next;
        }
    }
    worth
}

struct Text<'p, 'a> {
    phrases: &'p [Phrase<'a>],
    keys: &'p [String],
}

impl Text<'_, '_> {
    fn is(&self, at: usize, signs: &str) -> bool {
        self.keys.get(at).is_some_and(|key| key.len() == 1 && signs.contains(key.as_str()))
    }

    /// Where some words end, if they are whole phrases from here on.
    fn words(&self, at: usize, mut wanted: &str) -> Option<usize> {
        for next in at..self.keys.len() {
            match wanted.strip_prefix(self.keys[next].as_str()) {
                Some("") => return Some(next + 1),
                Some(rest) if next > at || !self.keys[next].is_empty() => wanted = rest,
                _ if next > at && self.is(next, "-'") => {}
                _ => break,
            }
        }
        None
    }

    /// Whether the elements match from here on. What each matched is added, the last first.
    fn matches(&self, elements: &[Element], at: usize, matched: &mut Vec<Range<usize>>) -> bool {
        let Some((element, rest)) = elements.split_first() else { return true };
        let mut goes_on = |end: usize| {
            self.matches(rest, end, matched) && {
                matched.push(at..end);
                true
            }
        };
        match element {
            Element::Start => (at == 0 || self.is(at - 1, ".?!;:,") || self.keys[at - 1].is_empty()) && goes_on(at),
            Element::End => (at == self.keys.len() || self.is(at, ".?!;,()")) && goes_on(at),
            Element::Gap { only_filler } => {
                let is_inside = |next: &usize| {
                    !self.is(*next, ".?!;") && (!only_filler || self.phrases[*next].term.role().is_none())
                };
                (at..=at + (at..self.keys.len()).take_while(is_inside).count()).any(goes_on)
            }
            Element::Choice { keys, classes, is_optional } => {
                let by_class =
                    self.phrases.get(at).is_some_and(|phrase| classes.iter().any(|class| class.holds(phrase)));
                let first = self.keys.get(at).and_then(|key| key.bytes().next());
                let by_words =
                    keys.iter().filter(|key| key.bytes().next() == first).filter_map(|key| self.words(at, key));
                by_words.chain(by_class.then_some(at + 1)).chain(is_optional.then_some(at)).any(goes_on)
            }
        }
    }

    fn applies(&self, rule: &Rule, at: usize) -> Option<Vec<Range<usize>>> {
        let mut matched = Vec::new();
        self.matches(&rule.pattern, at, &mut matched).then_some(())?;
        matched.reverse();
        let is_own = |at: &usize| {
            matched
                .iter()
                .zip(&rule.pattern)
                .any(|(range, element)| range.contains(at) && !matches!(element, Element::Gap { .. }))
        };
        let is_found = |pattern: &[Element], anywhere: bool| {
            (0..self.keys.len()).any(|at| {
                (anywhere || !is_own(&at) || matches!(pattern[0], Element::Start))
                    && self.matches(pattern, at, &mut Vec::new())
            })
        };
        rule.conditions.iter().all(|(pattern, wanted)| is_found(pattern, *wanted) == *wanted).then_some(matched)
    }
}

impl<'a> Recogniser<'a> {
    /// The phrases of some other words, if they are all known.
    fn recognise<'t>(&self, text: &'t str) -> Option<Vec<(Term, &'t str)>> {
        let tokens = tokens(text);
        let other = Recogniser { question: text, tokens: tokens[..].into(), names: self.names.clone(), ..*self };
        let mut phrases = other.pass().ok()?;
        other.read_signals(&mut phrases);
        let known = |phrase: Phrase| {
            let written = &text[tokens[phrase.tokens.start].range.start..tokens[phrase.tokens.end - 1].range.end];
            (phrase.term != Term::Unknown).then_some((phrase.term, written))
        };
        phrases.into_iter().map(known).collect()
    }

    fn replaced(&self, rule: &Rule, phrases: &[Phrase<'a>], matched: &[Range<usize>]) -> Option<Vec<Phrase<'a>>> {
        let whole = &phrases[matched[0].start..matched[matched.len() - 1].end];
        let (first, last) = (whole.first()?, whole.last()?);
        let stand_in = |term, text| Phrase {
            text,
            tokens: first.tokens.start..last.tokens.end.max(first.tokens.end),
            is_reworded: true,
            ..first.implying(term)
        };
        let mut replaced = Vec::new();
        for piece in &rule.replacement {
            match piece {
                Piece::Matched(element) => replaced.extend_from_slice(&phrases[matched[*element].clone()]),
                Piece::Words(words) => {
                    replaced.extend(self.recognise(words)?.into_iter().map(|(term, text)| stand_in(term, text)))
                }
                Piece::Composed(words) => {
                    let text = matched.iter().enumerate().fold(words.to_string(), |text, (element, range)| {
                        let written: Vec<&str> = phrases[range.clone()].iter().map(|phrase| phrase.text).collect();
                        text.replace(&format!("${}", element + 1), &written.join(" "))
                    });
                    let written = self.written(first.tokens.start..last.tokens.end);
                    replaced.extend(self.recognise(&text)?.into_iter().map(|(term, _)| stand_in(term, written)));
                }
            }
        }
        Some(replaced)
    }

    pub(super) fn reword(&self, phrases: &mut Vec<Phrase<'a>>) {
        let key_of = |phrase: &Phrase| match &self.tokens[phrase.tokens.clone()] {
            // What the user has named is no word of ours.
            _ if matches!(&phrase.term, Term::Name(name) if name.place.is_some() || !name.series.is_empty() || !name.columns.is_empty() && name.signal.is_none() && name.quantity.is_none()) => {
                "#name".into()
            }
            [token] if !phrase.is_reworded => token.text.clone(),
            _ => key(phrase.text),
        };
        let mut keys: Vec<String> = phrases.iter().map(key_of).collect();
        let mut worth = worth_trying(&keys);
        for (number, rule) in RULES.iter().enumerate() {
            let mut at = 0;
            while worth[number] && at < phrases.len() {
                let matched = Text { phrases, keys: &keys }.applies(rule, at);
                let Some((replaced, matched)) =
                    matched.and_then(|matched| Some((self.replaced(rule, phrases, &matched)?, matched)))
                else {
                    at += 1;
                    continue;
                };
                let whole = at..matched[matched.len() - 1].end;
                at += replaced.len();
                keys.splice(whole.clone(), replaced.iter().map(key_of));
                phrases.splice(whole, replaced);
                worth = worth_trying(&keys);
            }
        }
    }
}
