//! The Turtle documents that the database's owner has loaded on top of the built-in ontology.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use sonde_error::{Kind, Result};
use sonde_ground::ontology::Ontology;
use sonde_language::Vocabulary;

use crate::pg::datum;
use crate::pg::session::Snapshot;
use crate::pg::table::{Key, Scan, Table, Version};

/// Of all documents together: some twenty thousand concepts. Each connection reads them at its first question.
const MOST_BYTES: usize = 4 << 20;

thread_local! {
    static VOCABULARY: RefCell<Option<(Vec<Version>, Rc<Vocabulary>)>> = RefCell::default();
}

fn scan(snapshot: &Snapshot, writes: bool) -> Scan {
    let mut scan = Table::open(c"ontologies", writes).scan(c"ontologies_pkey", snapshot, 1);
    scan.seek(&[(1, Key::LongFrom(0))]);
    scan
}

fn each<T>(snapshot: &Snapshot, read: impl Fn(&Scan) -> T) -> Vec<T> {
    let mut scan = scan(snapshot, false);
    std::iter::from_fn(|| scan.advance().is_some().then(|| read(&scan))).collect()
}

fn documents(snapshot: &Snapshot) -> Vec<(i64, String)> {
    each(snapshot, |scan| (scan.current().at(0).long(), scan.current().at(1).text().into()))
}

/// The ontology with its words. It is read once for each state of the documents.
pub fn vocabulary(snapshot: &Snapshot) -> Result<Rc<Vocabulary>> {
    let versions = each(snapshot, Scan::version);
    if let Some((_, vocabulary)) = VOCABULARY.with_borrow(|known| known.clone().filter(|(known, _)| *known == versions))
    {
        return Ok(vocabulary);
    }
    let ontology = match documents(snapshot) {
        documents if documents.is_empty() => Ontology::built_in().clone(),
        documents => Arc::new(Ontology::with(documents.iter().map(|(_, turtle)| turtle.as_str()))?),
    };
    let vocabulary = Rc::new(Vocabulary::new(ontology));
    VOCABULARY.set(Some((versions, vocabulary.clone())));
    Ok(vocabulary)
}

/// Two loads at once take the same position, so the second fails rather than being stored unchecked against the first.
pub fn load(turtle: &str) -> Result<()> {
    let snapshot = Snapshot::latest();
    let earlier = documents(&snapshot);
    if earlier.iter().map(|(_, turtle)| turtle.len()).sum::<usize>() + turtle.len() > MOST_BYTES {
        return Err(Kind::PastLimit
            .error(format!("the loaded ontologies would take more than {} MiB", MOST_BYTES >> 20))
            .hint("Call sonde.reset_ontology(), and load only what is still wanted."));
    }
    Ontology::with(earlier.iter().map(|(_, turtle)| turtle.as_str()).chain([turtle]))?;
    if earlier.last().is_none_or(|(_, last)| last != turtle) {
        let position = earlier.last().map_or(1, |(position, _)| position + 1);
        scan(&snapshot, true).table.insert(&[datum::long(position), datum::text(turtle)]);
    }
    Ok(())
}

pub fn reset() {
    scan(&Snapshot::latest(), true).delete_rest();
}
