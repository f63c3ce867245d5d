//! Words that say why a question is asked: "We're sizing a roof. ...", "Is it leaking? ...", "... for the budget".
//!
//! They are known by their frame, since their own words can be any. What they name still counts, and a frame with
//! anything in it that could narrow the answer is left to be refused.

use std::ops::Range;

use sonde_series::calendar::{DAY, Grain};

use super::{Name, Phrase, Recogniser, Term};
use crate::lexicon::{Thing, Word};

const ASKS_WHETHER: &str = "is|are|was|were|has|have|had|did|does|do|should|will|why|any|anything";
const STATES: &str = "i|im|we|our|my|the|there|its|it|readers|residents|people|someone|users|customers|farmers|got|need|\
    trying|writing|working|planning|doing|checking|looking|preparing|drafting|investigating|seeing|getting|just|for|quick|\
    fact|factcheck|context|background|boss|editor|council|management|maintenance|alert|pager|paged|everyone|they|this|a|an|\
    sorry|hello|hi|good|dear|excuse|thanks|thank|urgent|question|story|sizing|designing|feels|seems|looks|something";
const NARROWS: &str = "only|except|excluding|exclude|without|ignore|ignoring|skip|unless|not|no|care|interested|mean|\
    define|defined|count|counts|consider|use|using|focus|limit|restrict|want|assume|but|than|during|when|while|if";
const PURPOSES: &str = "report|budget|plan|planning|story|article|piece|feature|paper|study|thesis|project|design|strategy|\
    presentation|meeting|review|postmortem|mortem|handover|audit|assessment|analysis|proposal|application|permit|brief|\
    briefing|chart|graphic|infographic|headline|log|logbook|sheet|ticket|retro|dashboard|newsletter|homework|class|work|\
    job|boss|manager|editor|council|readers|model|calibration|validation|sizing|purposes|scheme|programme|program|\
    policy|campaign|tender|contract|insurance|claim|trip|holiday|vacation|garden|wedding|yearbook|bulletin|slides|rca|\
    check|inspection|schedule|scheduling|maintenance|masterplan|guidelines|code|capacity|list|survey|inventory|graph|figure|poster|talk|lecture|column|explainer|site|spec|specification|estimate|forecast|calendar|season|rota|roster|order|exam|essay|grant|blog|podcast|committee|client|team|department|office";
/// Kinds of day that no threshold defines.
const CALENDARS: &str = "school|holiday|holidays|market|match|race|festival|term|bank|public|odd|even|other|alternate";
const LONGEST_PURPOSE: usize = 6;

/// Whether it says what to compute, rather than only of what.
fn asks(phrase: &Phrase) -> bool {
    matches!(phrase.term.role(), Some("statistic" | "grouping" | "threshold" | "concept"))
        || matches!(phrase.term, Term::Adjective { .. })
        || matches!(
            phrase.word(),
            Some(
                Word::List
                    | Word::HowMany
                    | Word::HowMuch
                    | Word::HowLong
                    | Word::HowOften
                    | Word::When
                    | Word::Trend
                    | Word::Comparison
                    | Word::Against
                    | Word::Correlation
                    | Word::Longest(_)
                    | Word::Share
                    | Word::Sort
                    | Word::Now
                    | Word::Most(_)
                    | Word::Degree(_)
                    | Word::Anomaly
            )
        )
}

/// "Is it warming? Show each year's mean" asks for the rows, but "... Give it per decade" for the trend.
fn says_how(phrases: &[Phrase]) -> bool {
    let later = |test: fn(&Phrase) -> bool| phrases.iter().any(test);
    let is_rate = |pair: &[Phrase]| {
        pair[0].word() == Some(Word::Each(false))
            && matches!(pair[1].word(), Some(Word::Thing(Thing::Part(Grain::Decade), _)))
    };
    !phrases.windows(2).any(is_rate)
        && later(|phrase| {
            phrase.term.role() == Some("grouping")
                || matches!(phrase.term, Term::Time(ref time) if time.each)
                || matches!(phrase.word(), Some(Word::Against | Word::Around))
        })
        && !later(|phrase| matches!(phrase.word(), Some(Word::Trend | Word::LeastSquares | Word::Change)))
}

fn is_place(phrase: &Phrase) -> bool {
    matches!(&phrase.term, Term::Name(name) if !name.is_subject() && name.is_location())
        || matches!(phrase.term, Term::Axis(..))
}

fn is_dated(phrase: &Phrase) -> Option<bool> {
    if let Term::Time(time) = &phrase.term { Some(time.is_dated()) } else { None }
}

impl<'a> Recogniser<'a> {
    fn says(&self, phrase: &Phrase, words: &str) -> bool {
        self.tokens[phrase.tokens.clone()].iter().any(|token| token.is(words))
    }

    fn is_strange(&self, phrase: &Phrase) -> bool {
        phrase.term == Term::Unknown && !crate::idle::is_idle(&self.tokens[phrase.tokens.start].text)
    }

    fn sentences(&self, phrases: &[Phrase]) -> Vec<Range<usize>> {
        let ends = |at: &usize| {
            let end = self.tokens[phrases[*at].tokens.end - 1].range.end;
            let is_spaced = self.question[end..].starts_with(' ');
            match phrases[*at].text {
                "?" | "!" | ";" | "—" => true,
                "." => {
                    is_spaced
                        && *at > 0
                        && phrases[at - 1].text.len() > 2
                        && !["avg", "max", "min", "approx", "incl", "temp"].contains(&phrases[at - 1].text)
                }
                ":" => is_spaced,
                "-" | "–" => is_spaced && self.question[..end - phrases[*at].text.len()].ends_with(' '),
                // "For the report, ...", "I'm writing a story, how ..."
                "," if self.is(phrases[*at].tokens.end, "we|i|im|need|thanks") => true,
                "," => {
                    let start = phrases[..*at]
                        .iter()
                        .rfind(|earlier| ["?", "."].contains(&earlier.text))
                        .map_or(0, |end| end.tokens.end);
                    self.is(start, STATES)
                        && !self.is(start, "the|for|a|an")
                        && self.is(
                            phrases[*at].tokens.end,
                            "how|what|whats|which|when|where|can|could|please|so|use|show|give|is|was|did",
                        )
                }
                _ => false,
            }
        };
        let mut start = 0;
        let ends = (0..phrases.len()).filter(ends).map(|at| at + 1).chain([phrases.len()]);
        ends.map(|end| std::mem::replace(&mut start, end)..end).filter(|sentence| !sentence.is_empty()).collect()
    }

    fn is_background(&self, phrases: &[Phrase], sentence: &Range<usize>) -> bool {
        let own = &phrases[sentence.clone()];
        let first = own[0].tokens.start;
        let has_number = own.iter().any(|phrase| {
            matches!(
                phrase.term,
                Term::Threshold(..) | Term::Number(_) | Term::Lasting(_) | Term::Length(_) | Term::Percentile(_)
            )
        });
        let is_strange = own.iter().any(|phrase| self.is_strange(phrase));
        // "... in those years" needs what was said before.
        let points_back = phrases[sentence.end..].iter().any(|phrase| self.says(phrase, "those|these|then|both"));
        if points_back && own.iter().any(|phrase| is_dated(phrase).is_some() || is_place(phrase)) {
            return false;
        }
        let is_asked_later = phrases[sentence.end..].iter().any(asks);
        let is_vague_how = self.is(first, "how") && own.len() > 1 && self.is_strange(&own[1]);
        if (self.is(first, ASKS_WHETHER) || is_vague_how) && own[own.len() - 1].text == "?" {
            let is_vague = own.iter().any(|phrase| {
                matches!(
                    phrase.word(),
                    Some(
                        Word::Cross(_)
                            | Word::Reach
                            | Word::Trend
                            | Word::Warming
                            | Word::Change
                            | Word::More(_)
                            | Word::Compare(_)
                    )
                )
            });
            let narrows = own.iter().any(|phrase| self.says(phrase, "only|except|excluding|without|not|no"));
            return !has_number
                && !narrows
                && is_asked_later
                && (is_strange || is_vague && says_how(&phrases[sentence.end..]));
        }
        let narrows = own.iter().any(|phrase| {
            self.says(phrase, NARROWS)
                || self.says(phrase, "like") && self.is(first, "i|we")
                || phrase.term.role() == Some("grouping")
        });
        let is_request = self.is(first, "i|we|need|the|a|an|just|for")
            && own
                .iter()
                .any(|phrase| asks(phrase) && !matches!(phrase.term, Term::Adjective { .. } | Term::Concept { .. }));
        (self.is(first, STATES) || self.is_strange(&own[0]) && own[own.len() - 1].text == "." && own.len() > 3)
            && is_strange
            && !has_number
            && !narrows
            && !is_request
            && (is_asked_later || phrases[..sentence.start].iter().any(asks))
    }

    /// From "for" to the end of its clause, if that ends in a word such as "report".
    fn purpose(&self, phrases: &[Phrase], at: usize) -> Option<Range<usize>> {
        self.is(phrases[at].tokens.start, "for").then_some(())?;
        let is_inside = |phrase: &&Phrase| {
            phrase.text == "-"
                || !matches!(
                    phrase.term,
                    Term::Break | Term::Threshold(..) | Term::Number(_) | Term::Word(Word::Preposition | Word::Each(_))
                ) && !self.says(phrase, NARROWS)
        };
        let inside = phrases[at + 1..].iter().take(LONGEST_PURPOSE).take_while(is_inside).count();
        let head = (at + 1..=at + inside).rfind(|&head| {
            self.is(phrases[head].tokens.end - 1, PURPOSES)
                && matches!(phrases[head].term, Term::Unknown | Term::Word(Word::Filler | Word::List | Word::Motif(_)))
        })?;
        let is_alone =
            phrases[at + 1..head].iter().all(|phrase| !is_place(phrase) && phrase.term.role() != Some("statistic"));
        (is_alone
            && phrases[..at].iter().chain(&phrases[head..]).any(|phrase| {
                phrase.is_subject()
                    || phrase.word() == Some(Word::Compound)
                    || matches!(phrase.term, Term::Threshold(..))
            }))
        .then_some(at..head + 1)
    }

    /// Keeps only what the rest of the question lacks: a subject, a place or a time.
    fn spend_frame(&self, phrases: &mut [Phrase], frame: Range<usize>) {
        let rest: Vec<Phrase> = phrases[..frame.start].iter().chain(&phrases[frame.end..]).cloned().collect();
        let mut has_subject = rest.iter().any(|phrase| {
            phrase.is_subject() || matches!(&phrase.term, Term::Threshold(limits, _) if limits[0].unit.is_some())
        });
        let names_one = phrases[frame.clone()]
            .iter()
            .any(|phrase| phrase.is_subject() && !matches!(phrase.term, Term::Adjective { .. }));
        let note = format!(
            "took \"{}\" as background",
            self.written(phrases[frame.start].tokens.start..phrases[frame.end - 1].tokens.end)
        );
        for at in frame.clone() {
            let is_compared = (frame.start..at).any(|at| self.is(phrases[at].tokens.end - 1, "than"));
            let phrase = &mut phrases[at];
            let is_kept = match phrase.term.clone() {
                Term::Adjective { quantity, .. } if !has_subject && !names_one => {
                    phrase.term = Term::Name(Box::new(Name { quantity: Some(quantity), ..Name::default() }));
                    true
                }
                Term::Word(Word::Warming)
                    if !has_subject && let Some(mean) = self.vocabulary.ontology.variable("tmean") =>
                {
                    phrase.term =
                        Term::Name(Box::new(Name { quantity: Some(mean.quantity.clone()), ..Name::default() }));
                    true
                }
                Term::Word(Word::HowMany) => {
                    !has_subject && !rest.iter().any(|other| other.word() == Some(Word::HowMany))
                }
                Term::Adjective { .. } => false,
                _ if phrase.is_subject() => !has_subject,
                Term::Time(_) if is_compared => false,
                Term::Time(_) => rest.iter().all(|other| is_dated(other) != is_dated(phrase)),
                Term::Unknown => {
                    at > frame.start && phrase.text.starts_with(char::is_uppercase) && !rest.iter().any(is_place)
                }
                Term::Word(Word::Thing(Thing::Night, _)) => !has_subject,
                _ => is_place(phrase) && !rest.iter().any(is_place),
            };
            has_subject |= is_kept && phrase.is_subject();
            if !is_kept && phrase.word() != Some(Word::Preposition) {
                (phrase.term, phrase.text, phrase.is_reworded) = (Term::Word(Word::Filler), "", true);
            }
        }
        phrases[frame.start].corrected = Some(note);
    }

    /// In "beach days (above 25 °C and dry)", the question says what its own word means.
    fn spend_defined_label(&self, phrases: &mut [Phrase]) {
        let defines = |at: &usize| {
            (phrases[*at].text == "(" || phrases[*at].word() == Some(Word::Defined))
                && phrases[at + 1..]
                    .iter()
                    .take(6)
                    .take_while(|phrase| phrase.text != ")")
                    .any(|phrase| matches!(phrase.term, Term::Threshold(..)))
        };
        let Some(definition) = (0..phrases.len()).find(defines) else { return };
        let is_counted = |at: &usize| {
            matches!(
                phrases[*at].word(),
                Some(Word::Thing(Thing::Part(Grain::Day | Grain::Hour) | Thing::Night | Thing::Spell, _))
            )
        };
        let Some(thing) = (0..definition).rfind(is_counted) else { return };
        let is_label = |at: &usize| {
            let phrase = &phrases[*at];
            phrase.text == "-"
                || self.says(phrase, "zero|crossing")
                || self.is_strange(phrase)
                    && !self.says(phrase, CALENDARS)
                    && self.correction(&self.tokens[phrase.tokens.start].text).is_none()
                    && (*at == 0 || phrase.text.starts_with(char::is_lowercase))
        };
        let before = (0..thing).rev().take_while(is_label).take(3);
        let suits = (thing..definition)
            .find(|&at| self.says(&phrases[at], "good|suitable|fit|ok") && self.is(phrases[at].tokens.end, "for"));
        let label: Vec<usize> = before.chain(suits.map(|at| at + 2).filter(is_label)).collect();
        for at in label {
            (phrases[at].term, phrases[at].is_reworded) = (Term::Word(Word::Filler), true);
        }
    }

    /// "Is the first hot day coming earlier? Show it for every year" asks for the years, and not for their trend.
    fn spend_wondering(&self, phrases: &mut [Phrase], sentence: &Range<usize>) {
        let is_asked =
            self.is(phrases[sentence.start].tokens.start, ASKS_WHETHER) && phrases[sentence.end - 1].text == "?";
        if is_asked && says_how(&phrases[sentence.end..]) {
            for phrase in phrases[sentence.clone()].iter_mut().filter(|phrase| phrase.word() == Some(Word::Trend)) {
                phrase.term = Term::Word(Word::Filler);
            }
        }
    }

    /// "During the ski rush, 15-23 February" is those days.
    fn spend_occasion(&self, phrases: &mut [Phrase], at: usize) -> Option<()> {
        (self.is(phrases[at].tokens.start, "during") && self.is(phrases[at].tokens.end, "the|our")
            || self.is(phrases[at].tokens.start, "on") && self.is(phrases[at].tokens.end, "my|our"))
        .then_some(())?;
        let name = at + 2
            ..at + 2
                + phrases
                    .get(at + 2..)?
                    .iter()
                    .take(3)
                    .take_while(|phrase| self.is_strange(phrase) && !self.says(phrase, CALENDARS))
                    .count();
        let date = phrases
            .get(name.end + 1)
            .filter(|_| !name.is_empty() && [",", "(", "of", "on"].contains(&phrases[name.end].text))?;
        matches!(&date.term, Term::Time(time) if time.items[0].hull().end - time.items[0].hull().start <= 21 * DAY)
            .then(|| self.spend_frame(phrases, name))
    }

    pub(super) fn spend_background(&self, phrases: &mut [Phrase]) {
        let sentences = self.sentences(phrases);
        for sentence in sentences.iter().filter(|_| sentences.len() > 1) {
            if self.is_background(phrases, sentence) {
                self.spend_frame(phrases, sentence.clone());
            } else {
                self.spend_wondering(phrases, sentence);
            }
        }
        self.spend_defined_label(phrases);
        // "... on 15 March 2013, when people were stranded" only says what happened then.
        for at in (1..phrases.len().saturating_sub(1))
            .filter(|&at| [",", "("].contains(&phrases[at].text) && is_dated(&phrases[at - 1]) == Some(true))
            .collect::<Vec<_>>()
        {
            let remark = at + 1
                ..(at + 1..phrases.len())
                    .find(|&end| [",", ")", "?", "."].contains(&phrases[end].text))
                    .unwrap_or(phrases.len());
            let is_idle = |phrase: &Phrase| {
                matches!(phrase.term.role(), None | Some("operation"))
                    && !self.says(phrase, "only|except|excluding|not|without|how")
            };
            let own = &phrases[remark.clone()];
            if own.iter().any(|phrase| self.is_strange(phrase))
                && own.iter().all(is_idle)
                && self.is(own[0].tokens.start, "when|the")
            {
                self.spend_frame(phrases, remark);
            }
        }
        for at in 0..phrases.len() {
            self.spend_occasion(phrases, at);
            if let Some(purpose) = self.purpose(phrases, at).filter(|purpose| {
                !phrases[at + 1].is_reworded && purpose.len() > 3
                    || self.is_strange(&phrases[purpose.end - 1])
                    || phrases[at + 1].term.role().is_some()
            }) {
                self.spend_frame(phrases, purpose);
            }
        }
    }
}
