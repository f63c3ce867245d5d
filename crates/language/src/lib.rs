//! English to plans.
//!
//! A question is cut into [`tokens`], the tokens are recognised as [`phrases`] in any order, and the phrases are
//! [`assemble`]d by their types. Every word is used or known to be filler; otherwise the question is refused.

mod assemble;
mod idle;
mod lexicon;
mod motifs;
mod phrases;
mod refusal;
mod time;
mod tokens;
mod vocabulary;
mod world;

use sonde_error::{Kind, Result};
use sonde_plan::{Place, Plan};

pub use vocabulary::Vocabulary;
pub use world::{SeriesNames, World};

use crate::motifs::Cue;
use crate::phrases::Recogniser;
use crate::time::Calendar;
use crate::tokens::Token;

/// Several times the longest question that we have seen.
pub const MAX_QUESTION_CHARACTERS: usize = 2000;

#[derive(Debug)]
pub struct Understood {
    pub plan: Plan,
    /// The question's phrases, each with what it was taken for.
    pub phrases: Vec<(String, &'static str)>,
}

pub fn check_length(question: &str) -> Result<()> {
    if question.chars().nth(MAX_QUESTION_CHARACTERS).is_some() {
        return Err(Kind::PastLimit.error(format!("the question is longer than {MAX_QUESTION_CHARACTERS} characters")));
    }
    Ok(())
}

pub fn understand(question: &str, vocabulary: &Vocabulary, world: &dyn World) -> Result<Understood> {
    parse(question, vocabulary, world).map_err(|error| refusal::explained(error, question, vocabulary, world))
}

fn parse(question: &str, vocabulary: &Vocabulary, world: &dyn World) -> Result<Understood> {
    check_length(question)?;
    let tokens = tokens::tokens(question);
    let read = |is_about_shapes| read(question, &tokens, vocabulary, world, is_about_shapes);
    let has_motif = (0..tokens.len()).any(|at| vocabulary.motif(&tokens[at..]).is_some());
    let cue = has_motif.then(|| Recogniser::new(question, &tokens, vocabulary, world, &Calendar::new(0, false)).cue());
    match cue {
        Some(Cue::Strong) => read(true),
        Some(Cue::Likely) => read(true).or_else(|error| match error.kind {
            Kind::NotUnderstood | Kind::Ambiguous => read(false).map_err(|_| error),
            _ => Err(error),
        }),
        Some(Cue::Weak) => read(false).or_else(|error| match error.kind {
            Kind::NotUnderstood | Kind::Unknown => {
                // Where all its words have an ordinary meaning, that is the likelier one to explain.
                let calendar = Calendar::new(world.now(None), false);
                let is_ordinary =
                    || Recogniser::new(question, &tokens, vocabulary, world, &calendar).phrases(false).is_ok();
                read(true).map_err(|other| if is_ordinary() { error } else { other })
            }
            _ => Err(error),
        }),
        _ => read(false),
    }
}

fn read(
    question: &str,
    tokens: &[Token],
    vocabulary: &Vocabulary,
    world: &dyn World,
    is_about_shapes: bool,
) -> Result<Understood> {
    let mut calendar = Calendar::new(world.now(None), false);
    // Which table is meant decides what "summer" and "today" are, and only a first reading finds the table.
    let mut is_settled = false;
    loop {
        let phrases = Recogniser::new(question, tokens, vocabulary, world, &calendar).phrases(is_about_shapes)?;
        let roles = phrases.iter().filter_map(|phrase| Some((phrase.text.to_string(), phrase.term.role()?))).collect();
        let (plan, site) = assemble::plan(phrases, vocabulary, world, calendar.southern)?;
        let dataset = &world.datasets()[site.dataset];
        calendar.check_zone(dataset.time_zone.as_deref())?;
        let southern = (calendar.knows_seasons_matter() || site.by_season) && site.is_southern(world)?;
        let now = if calendar.used_now() { world.now(dataset.time_zone.as_deref()) } else { calendar.now };
        if is_settled || (now, southern) == (calendar.now, calendar.southern) {
            return Ok(Understood { plan, phrases: roles });
        }
        (calendar, is_settled) = (Calendar::new(now, southern), true);
    }
}

/// A place alone, written as a question would write it.
pub fn place(text: &str, vocabulary: &Vocabulary, world: &dyn World) -> Result<Place> {
    let question = format!("in {}", text.chars().take(MAX_QUESTION_CHARACTERS).collect::<String>());
    let (tokens, calendar) = (tokens::tokens(&question), Calendar::new(0, false));
    let phrases = Recogniser::new(&question, &tokens, vocabulary, world, &calendar).phrases(false)?;
    match phrases
        .into_iter()
        .filter(|phrase| phrase.term.role().is_some())
        .map(|phrase| phrase.term)
        .collect::<Vec<_>>()
        .as_slice()
    {
        [phrases::Term::Name(name)] if let Some(place) = &name.place => Ok(place.clone()),
        _ => Err(Kind::Unknown
            .error(format!("no place is called \"{text}\""))
            .hint("Give one name, coordinates or a box.")),
    }
}
