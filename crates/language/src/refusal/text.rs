//! Finds and takes out the words that an error blames. Errors put those in double quotes.

use std::ops::Range;

const PREPOSITIONS: [&str; 10] = ["at", "by", "during", "for", "from", "in", "near", "of", "on", "per"];

pub(super) fn quoted(text: &str) -> impl Iterator<Item = &str> {
    text.split('"').skip(1).step_by(2).filter(|words| !words.trim().is_empty())
}

/// Where some words first stand whole.
pub(super) fn find(text: &str, words: &str) -> Option<Range<usize>> {
    let is_within_word = |at: usize| {
        let is_letter = |letter: char| letter.is_alphanumeric() || letter == '_';
        text[..at].ends_with(is_letter) && text[at..].starts_with(is_letter)
    };
    let mut places = text.match_indices(words).map(|(at, _)| at..at + words.len());
    places.find(|place| !is_within_word(place.start) && !is_within_word(place.end))
}

pub(super) fn replaced(text: &str, words: &str, others: &str) -> Option<String> {
    find(text, words).map(|place| format!("{}{others}{}", &text[..place.start], &text[place.end..]))
}

/// With a break in place of the words, so that those on either side do not join into a phrase.
pub(super) fn blanked(text: &str, words: &str) -> String {
    let (mut blanked, mut rest) = (String::new(), text);
    while let Some(place) = find(rest, words) {
        blanked.extend([&rest[..place.start], ";"]);
        rest = &rest[place.end..];
    }
    blanked + rest
}

/// Without the words and what only led to them, if they end a clause or stand between two prepositions. Cut from
/// anywhere else, they leave broken English.
pub(super) fn without(text: &str, words: &str, ends_a_phrase: impl Fn(&str) -> bool) -> Option<String> {
    let place = find(text, words)?;
    let (mut before, after) = (text[..place.start].trim_end(), text[place.end..].trim_start());
    let is_preposition = |word: &str| PREPOSITIONS.contains(&word);
    if !after.is_empty() && !after.starts_with([',', ';', '.', '?', '!']) {
        let (rest, last) = before.rsplit_once(' ')?;
        return (is_preposition(last) && is_preposition(after.split(' ').next()?)).then(|| format!("{rest} {after}"));
    }
    let dangles = |word: &str| is_preposition(word) || word.chars().all(char::is_alphabetic) && !ends_a_phrase(word);
    while let Some((rest, _)) = before.rsplit_once(' ').filter(|(_, last)| dangles(last)) {
        before = rest;
    }
    let before = before.trim_end_matches([',', ';', ':']);
    Some(
        if before.ends_with(['.', '?', '!']) { [before, after.get(1..).unwrap_or("")] } else { [before, after] }
            .concat(),
    )
}

/// As many whole words from the start as fit into so many bytes.
pub(super) fn beginning(text: &str, bytes: usize) -> &str {
    if text.len() <= bytes {
        return text;
    }
    text[..text.floor_char_boundary(bytes)].rsplit_once(char::is_whitespace).map_or("", |(start, _)| start)
}

pub(super) fn on_one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
