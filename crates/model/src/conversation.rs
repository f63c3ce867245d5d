//! Asking, trying what the model says, and sending failures back to it.

use serde_json::json;
use sonde_error::{Error, Kind, Result};

use crate::client::{Chat, Client, Message};
use crate::draft::{Answer, Reply};
use crate::select::Row;
use crate::{clipped, schema};

const MOST_REPAIRS: usize = 3;
/// Of a reply that goes back in the chat. A model that loops would else fill its own context.
const LONGEST_ECHO: usize = 8000;
const LONGEST_CUT_ECHO: usize = 300;

/// A plan or a SELECT that ran.
pub struct Ran {
    pub reading: String,
    /// The grounded plan, as JSON.
    pub plan: Option<String>,
    pub sql: String,
    pub rows: Vec<Row>,
}

pub struct Failure {
    pub error: Error,
    /// What the model is told, which must quote no reading.
    pub told: String,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Failure {
        Failure { told: clipped(&in_words(&error), 1500), error }
    }
}

fn in_words(error: &Error) -> String {
    error.hint.as_ref().map_or(error.message.clone(), |hint| format!("{}. {hint}", error.message))
}

pub enum Outcome {
    Ran(Ran),
    Failed(Failure),
    /// The model says that the tables cannot answer.
    Declined(String),
    /// Its server failed, so there is no one to send that to.
    Unheard(Error),
}

pub struct Attempt {
    pub text: String,
    pub reply: Option<Reply>,
    pub outcome: Outcome,
}

impl Attempt {
    pub fn outcome_in_words(&self) -> String {
        match &self.outcome {
            Outcome::Ran(ran) => format!("gave {} row{}", ran.rows.len(), if ran.rows.len() == 1 { "" } else { "s" }),
            Outcome::Failed(Failure { error, .. }) | Outcome::Unheard(error) => format!("failed: {}", in_words(error)),
            Outcome::Declined(reason) => format!("declined: {reason}"),
        }
    }

    /// What is wrong with it, for the model.
    pub(crate) fn complaint(&self) -> Option<&str> {
        match &self.outcome {
            Outcome::Ran(ran) if ran.rows.is_empty() => {
                Some("It gave no rows. If nothing qualifies, give the same reply again.")
            }
            Outcome::Failed(failure) => Some(&failure.told),
            _ => None,
        }
    }

    pub(crate) fn answer(&self) -> Option<&Answer> {
        self.reply.as_ref().map(|reply| &reply.then)
    }
}

/// The database's part.
pub trait Runner {
    fn plan(&self, draft: &crate::draft::Draft) -> Result<Ran, Failure>;
    fn sql(&self, select: &str) -> Result<Ran, Failure>;
    /// Figures about the columns that a reply names, if they may be sent.
    fn summary(&self, reply: &str) -> Option<serde_json::Value>;
}

pub struct Conversation {
    /// One at least.
    pub attempts: Vec<Attempt>,
}

fn attempt(client: &Client, chat: &Chat, runner: &dyn Runner) -> Attempt {
    let said = match client.chat(chat) {
        Ok(said) => said,
        Err(error) => return Attempt { text: String::new(), reply: None, outcome: Outcome::Unheard(error) },
    };
    let text = clipped(&said.text, if said.is_cut { LONGEST_CUT_ECHO } else { LONGEST_ECHO });
    let reply: Reply = match schema::read(&said) {
        Ok(reply) => reply,
        Err(error) => return Attempt { text, reply: None, outcome: Outcome::Failed(error.into()) },
    };
    let outcome = match &reply.then {
        Answer::Plan(draft) => runner.plan(draft).map_or_else(Outcome::Failed, Outcome::Ran),
        Answer::Sql(select) => runner.sql(select).map_or_else(Outcome::Failed, Outcome::Ran),
        Answer::Refusal(reason) => Outcome::Declined(clipped(reason, 500)),
    };
    Attempt { text, reply: Some(reply), outcome }
}

impl Conversation {
    pub fn hold(client: &Client, mut chat: Chat, runner: &dyn Runner) -> Conversation {
        let mut attempts: Vec<Attempt> = Vec::new();
        loop {
            let latest = attempt(client, &chat, runner);
            let is_confirmed = matches!(latest.outcome, Outcome::Ran(_))
                && attempts.iter().any(|earlier| earlier.answer() == latest.answer());
            let complaint = latest.complaint().filter(|_| attempts.len() < MOST_REPAIRS && !is_confirmed);
            let Some(complaint) = complaint else {
                attempts.push(latest);
                return Conversation { attempts };
            };
            let mut repair = json!({"problem": complaint, "task": "Reply again to the same question."});
            if let Some(summary) = runner.summary(&latest.text) {
                repair["summary_in_stored_units"] = summary;
            }
            // Anthropic refuses an empty message.
            let echo = Some(latest.text.trim()).filter(|text| !text.is_empty()).unwrap_or("{}");
            chat.messages.extend([Message::assistant(echo.into()), Message::user(repair.to_string())]);
            attempts.push(latest);
        }
    }

    /// What the last attempt gave. Where the model declines, the parser's `refusal` stands.
    pub fn result(&self, refusal: &Error) -> Result<&Ran> {
        let (last, earlier) = self.attempts.split_last().expect("there is an attempt");
        let lines = self
            .attempts
            .iter()
            .zip(1..)
            .map(|(attempt, number)| format!("Attempt {number} {}", attempt.outcome_in_words()));
        let missing_data = |attempt: &Attempt| match &attempt.outcome {
            Outcome::Failed(Failure { error, .. }) if error.kind == Kind::NoData => Some(error.clone()),
            _ => None,
        };
        let error = match &last.outcome {
            Outcome::Ran(ran) => return Ok(ran),
            Outcome::Unheard(error) if earlier.is_empty() => {
                return Err(error.clone().detail(format!("Before that: {refusal}.")));
            }
            Outcome::Unheard(error) => error.clone(),
            Outcome::Declined(_) => earlier.iter().rev().find_map(missing_data).unwrap_or_else(|| refusal.clone()),
            Outcome::Failed(Failure { error, .. }) => match error.kind {
                Kind::NoData | Kind::Ambiguous => error.clone(),
                kind => if matches!(kind, Kind::Rejected | Kind::PastLimit) { kind } else { Kind::Service }
                    .error(format!("the model gave no answer in {} attempts: {error}", self.attempts.len()))
                    .hint(format!("Put the question another way. The model was asked because {refusal}.")),
            },
        };
        let own = error.detail.as_ref().filter(|_| error == *refusal);
        let detail = own.cloned().into_iter().chain(lines).collect::<Vec<_>>().join("\n");
        Err(error.detail(detail))
    }
}
