//! The one error type. The extension turns it into a PostgreSQL error in one place.

/// What went wrong, as far as a client can act on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Words not understood, or senseless.
    NotUnderstood,
    Ambiguous,
    /// An unknown place, variable or channel.
    Unknown,
    NoData,
    PastLimit,
    /// A model or a place service failed.
    Service,
    /// A model's SQL was rejected.
    Rejected,
    InvalidArgument,
    Forbidden,
    Corrupt,
    /// The library and the extension's SQL objects are of different versions.
    Outdated,
}

impl Kind {
    pub fn sqlstate(self) -> &'static str {
        match self {
            Kind::NotUnderstood => "SD001",
            Kind::Ambiguous => "SD002",
            Kind::Unknown => "SD003",
            Kind::NoData => "SD004",
            Kind::PastLimit => "SD005",
            Kind::Service => "SD006",
            Kind::Rejected => "SD007",
            Kind::InvalidArgument => "22023",
            Kind::Forbidden => "42501",
            Kind::Corrupt => "XX001",
            Kind::Outdated => "55000",
        }
    }

    pub fn error(self, message: impl Into<String>) -> Error {
        Error { kind: self, message: message.into(), detail: None, hint: None }
    }
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub kind: Kind,
    pub message: String,
    pub detail: Option<String>,
    pub hint: Option<String>,
}

impl Error {
    pub fn detail(self, detail: impl Into<String>) -> Self {
        Error { detail: Some(detail.into()), ..self }
    }

    pub fn hint(self, hint: impl Into<String>) -> Self {
        Error { hint: Some(hint.into()), ..self }
    }
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// "a, b or c", cut short so that ten thousand sensors do not fill a hint.
pub fn listed<T: ToString>(items: impl IntoIterator<Item = T>, conjunction: &str) -> String {
    const MOST: usize = 12;
    let mut items = items.into_iter();
    let mut shown: Vec<String> = items.by_ref().take(MOST).map(|item| item.to_string()).collect();
    match items.count() {
        0 => {}
        more => shown.push(format!("{more} more")),
    }
    match shown.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} {conjunction} {last}", others.join(", ")),
        _ => shown.concat(),
    }
}
