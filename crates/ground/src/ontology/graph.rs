//! Turtle as subjects with properties. Each value remembers its line, for errors.

use oxrdf::Term;
use oxttl::TurtleParser;
use rustc_hash::{FxHashMap, FxHashSet};
use sonde_error::{Error, Kind, Result};

const OURS: &str = "urn:sonde:";
const PREFIXES: [(&str, &str); 4] = [
    ("", OURS),
    ("owl", "http://www.w3.org/2002/07/owl#"),
    ("rdfs", "http://www.w3.org/2000/01/rdf-schema#"),
    ("skos", "http://www.w3.org/2004/02/skos/core#"),
];
const STANDARD: [(&str, &str); 4] = [
    ("http://www.w3.org/1999/02/22-rdf-syntax-ns#type", "a"),
    ("http://www.w3.org/2000/01/rdf-schema#label", "label"),
    ("http://www.w3.org/2000/01/rdf-schema#comment", "comment"),
    ("http://www.w3.org/2004/02/skos/core#altLabel", "altLabel"),
];

#[derive(Clone, Debug)]
pub(super) struct Value {
    pub text: String,
    pub line: usize,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Node {
    pub id: String,
    pub line: usize,
    properties: Vec<(String, Value)>,
}

pub(super) fn invalid(line: usize, cause: impl std::fmt::Display) -> Error {
    Kind::InvalidArgument.error(format!("line {line} of the ontology: {cause}"))
}

impl Node {
    pub fn values<'a>(&'a self, property: &'a str) -> impl Iterator<Item = &'a Value> {
        self.properties.iter().filter(move |(name, _)| name == property).map(|(_, value)| value)
    }

    pub fn texts(&self, property: &str) -> Vec<String> {
        self.values(property).map(|value| value.text.clone()).collect()
    }

    pub fn optional<'a>(&'a self, property: &'a str) -> Result<Option<&'a Value>> {
        let mut values = self.values(property);
        match (values.next(), values.next()) {
            (_, Some(second)) => Err(invalid(second.line, format!(":{} has more than one :{property}", self.id))),
            (first, None) => Ok(first),
        }
    }

    pub fn required<'a>(&'a self, property: &'a str) -> Result<&'a Value> {
        self.optional(property)?.ok_or_else(|| invalid(self.line, format!(":{} has no :{property}", self.id)))
    }

    pub fn number(&self, property: &str) -> Result<Option<f64>> {
        self.optional(property)?.map(Value::number).transpose()
    }

    pub fn flag(&self, property: &str) -> Result<bool> {
        let truth = |value: &Value| {
            let truth = value.text.to_lowercase().parse();
            truth.map_err(|_| invalid(value.line, format!(":{property} must be true or false")))
        };
        self.optional(property)?.map_or(Ok(false), truth)
    }

    /// Its label, and then the other words for it.
    pub fn labels(&self) -> Result<Vec<String>> {
        let labels = self.texts("label");
        if labels.is_empty() {
            return Err(invalid(self.line, format!(":{} has no rdfs:label", self.id)));
        }
        Ok([labels, self.texts("altLabel")].concat())
    }
}

impl Value {
    pub fn number(&self) -> Result<f64> {
        let number = self.text.parse().ok().filter(|number: &f64| number.is_finite());
        number.ok_or_else(|| invalid(self.line, format!("\"{}\" is not a number", self.text)))
    }
}

#[derive(Clone, Default)]
pub(super) struct Graph {
    nodes: Vec<Node>,
    positions: FxHashMap<String, usize>,
    /// The properties that its first document uses.
    properties: FxHashSet<String>,
}

fn short(term: Term) -> String {
    match term {
        Term::NamedNode(node) => {
            let standard = STANDARD.iter().find(|(iri, _)| *iri == node.as_str()).map(|(_, name)| *name);
            standard.or(node.as_str().strip_prefix(OURS)).unwrap_or(node.as_str()).into()
        }
        Term::Literal(literal) => literal.value().into(),
        other => other.to_string(),
    }
}

impl Graph {
    pub fn parse(turtle: &str) -> Result<Graph> {
        let mut graph = Graph::default();
        let declared =
            PREFIXES.into_iter().try_fold(TurtleParser::new(), |parser, (prefix, iri)| parser.with_prefix(prefix, iri));
        let mut parser = declared.expect("the prefixes are valid").low_level();
        // Fed line by line, so that each triple's line is known.
        let lines = turtle.trim_start_matches('\u{feff}').split_inclusive('\n').map(Some).chain([None]);
        for (text, line) in lines.zip(1..) {
            match text {
                Some(text) => parser.extend_from_slice(text.as_bytes()),
                None => parser.end(),
            }
            let line = line - usize::from(text.is_none());
            while let Some(triple) = parser.parse_next() {
                let triple =
                    triple.map_err(|error| invalid(error.location().start.line as usize + 1, error.message()))?;
                let (property, value) = (short(triple.predicate.into()), Value { text: short(triple.object), line });
                graph.properties.insert(property.clone());
                graph.node_mut(short(triple.subject.into()), line).properties.push((property, value));
            }
        }
        Ok(graph)
    }

    /// Adds a user's document. A misspelt property or class would be ignored, so it is refused instead.
    pub fn extend(&mut self, other: Graph) -> Result<()> {
        for Node { id, line, properties } in other.nodes {
            for (name, value) in &properties {
                let (word, is_known) = if name == "a" {
                    (&value.text, self.positions.contains_key(&value.text))
                } else {
                    (name, self.properties.contains(name))
                };
                if !is_known && !word.contains(':') {
                    let error = invalid(value.line, format!(":{word} is not known"));
                    let known = self.properties.iter().chain(self.positions.keys()).map(String::as_str);
                    return Err(crate::names::did_you_mean(word, known).map_or(error.clone(), |hint| error.hint(hint)));
                }
            }
            if !self.positions.contains_key(&id)
                && id != "urn:sonde:"
                && properties.iter().all(|(name, _)| name != "a" && name != "resolution")
            {
                return Err(invalid(line, format!(":{id} is new, and needs a class such as \"a :Concept\"")));
            }
            let node = self.node_mut(id, line);
            let given: FxHashSet<&String> = properties.iter().map(|(name, _)| name).collect();
            node.properties.retain(|(name, _)| name == "altLabel" || !given.contains(name));
            node.properties.extend(properties);
            node.line = line;
        }
        Ok(())
    }

    fn node_mut(&mut self, id: String, line: usize) -> &mut Node {
        let position = *self.positions.entry(id.clone()).or_insert_with(|| {
            self.nodes.push(Node { id, line, properties: Vec::new() });
            self.nodes.len() - 1
        });
        &mut self.nodes[position]
    }

    pub fn node(&self, reference: &Value) -> Result<&Node> {
        let position = self.positions.get(&reference.text);
        position
            .map(|&at| &self.nodes[at])
            .ok_or_else(|| invalid(reference.line, format!(":{} is not defined", reference.text)))
    }

    pub fn instances<'a>(&'a self, class: &'a str) -> impl Iterator<Item = &'a Node> {
        self.nodes.iter().filter(move |node| node.values("a").any(|value| value.text == class))
    }
}
