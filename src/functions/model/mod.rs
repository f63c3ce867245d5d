//! `ask`, `to_sql` and `explain` for the questions that the parser refuses.

mod learn;
mod runner;

use pgrx::pg_sys::JSONBOID;
use sonde_error::{Error, Kind, Result};
use sonde_language::{World, check_length};
use sonde_model::client::Client;
use sonde_model::conversation::Conversation;
use sonde_model::experiences::Experience;
use sonde_model::prompt::{self, Setting};
use sonde_model::{places, select::Row};

use self::runner::Confined;
use crate::catalog::{Database, experiences, model, ontologies};
use crate::pg::Oid;
use crate::pg::call::Call;
use crate::pg::datum::{self, Made};
use crate::pg::error::notice;
use crate::pg::memory::Scratch;
use crate::pg::session::Snapshot;

fn bypassed() -> Error {
    Kind::NotUnderstood.error("the question was left to the model")
}

/// The parser's refusal of all questions, while the model is forced.
pub fn check_not_forced() -> Result<()> {
    if model::IS_FORCED.get() { Err(bypassed()) } else { Ok(()) }
}

/// Gives the conversation, and the message that opened it.
fn converse(
    client: &Client,
    question: &str,
    only: Option<Oid>,
    experiences: &[Experience],
) -> Result<(Conversation, String)> {
    check_length(question)?;
    let (database, vocabulary) = (Database::open(only)?, ontologies::vocabulary(&Snapshot::active())?);
    if database.datasets().is_empty() {
        return Err(Kind::NoData.error("no table that you may read is registered"));
    }
    let (places, embeddings) = (places::named_in(question, &database), model::embeddings());
    let setting = Setting {
        question,
        world: &database,
        vocabulary: &vocabulary,
        definition: &|dataset| database.source(&dataset.source).map(|source| &source.definition),
        places: &places,
        experiences,
        embeddings: embeddings.as_ref(),
    };
    let (chat, opening) = prompt::opening(&setting, model::MOST_TOKENS.get() as u32)?;
    Ok((Conversation::hold(client, chat, &Confined { only, places: &places, vocabulary: &vocabulary }), opening))
}

/// Without a model, or the grant to use it, the parser's refusal stands.
fn take_over(call: &Call, refusal: &Error) -> Result<(Conversation, String)> {
    if !matches!(refusal.kind, Kind::NotUnderstood | Kind::Unknown | Kind::Ambiguous) {
        return Err(refusal.clone());
    }
    let client = model::chat().map_err(|error| if model::IS_FORCED.get() { error } else { refusal.clone() })?;
    let (question, only) = (call.required(0, "the question")?.text(), call.arg(1).map(|source| source.oid()));
    // Only the one who asks can say which table is meant, and only its owner what its unit is.
    if refusal.kind == Kind::Ambiguous
        && !places::could_settle(&refusal.message, &places::named_in(&question, &Database::open(only)?))
    {
        return Err(refusal.clone());
    }
    converse(&client, &question, only, &experiences::visible(&Snapshot::active()))
}

fn datums(row: &Row) -> [Made; 9] {
    let text = |text: &Option<String>| text.as_ref().and_then(datum::text);
    [
        text(&row.answer),
        row.value.and_then(datum::double),
        text(&row.unit),
        text(&row.label),
        row.starts.and_then(datum::long),
        row.ends.and_then(datum::long),
        row.latitude.and_then(datum::double),
        row.longitude.and_then(datum::double),
        row.detail.as_ref().and_then(|json| datum::input(JSONBOID, json)),
    ]
}

pub fn ask(call: &Call, refusal: &Error) -> Result<Made> {
    let (conversation, _) = take_over(call, refusal)?;
    let ran = conversation.result(refusal)?;
    notice(&format!("read by a language model: {}", ran.reading));
    let (mut rows, scratch) = (call.rows(), Scratch::new());
    ran.rows.iter().for_each(|row| scratch.run(|| rows.push(&datums(row))));
    Ok(None)
}

pub fn to_sql(call: &Call, refusal: &Error) -> Result<Made> {
    Ok(datum::text(&take_over(call, refusal)?.0.result(refusal)?.sql))
}

/// It does not fail when the model does, since the attempts are what is asked for.
pub fn explain(call: &Call, refusal: &Error) -> Result<Made> {
    let (conversation, opening) = take_over(call, refusal)?;
    let mut rows = call.rows();
    let mut say = |step: &str, detail: &str| rows.push(&[datum::text(step), datum::text(detail)]);
    say("parser", &refusal.message);
    say("prompt", &opening);
    for (attempt, number) in conversation.attempts.iter().zip(1..) {
        if let Some(reply) = &attempt.reply {
            say(&format!("attempt {number} steps"), &reply.steps.join("; "));
        }
        say(&format!("attempt {number} reply"), &attempt.text);
        say(&format!("attempt {number} outcome"), &attempt.outcome_in_words());
    }
    match conversation.result(refusal) {
        Ok(ran) => {
            say("reading", &ran.reading);
            ran.plan.iter().for_each(|plan| say("plan", plan));
            say("sql", &ran.sql);
        }
        Err(error) => say("error", &format!("{}: {error}", error.kind.sqlstate())),
    }
    Ok(None)
}
