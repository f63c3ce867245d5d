//! The pieces in which a source is read. postgres_fdw sends an aggregate to another server only when the query names
//! the foreign table itself, so a table with foreign partitions or children is read leaf by leaf.

use sonde_series::calendar::Span;

use crate::catalog::Source;
use crate::pg::memory::Scratch;
use crate::pg::planned::{self, Planned};
use crate::pg::relation::{Relation, RelationKind};
use crate::pg::tuple::Tuple;
use crate::pg::{Oid, session, spi};

pub(super) struct Part {
    /// What follows FROM.
    pub from: String,
    /// Whether it is a foreign table, or one that Citus has distributed.
    pub is_remote: bool,
    /// Whether it may be a view of one.
    is_view: bool,
    /// None for the whole source.
    leaf: Option<Oid>,
}

/// A table and all below it, locked as a query on it would lock them.
fn family(root: &Relation) -> Vec<Relation> {
    let mut family: Vec<Relation> = Relation::locked(root.oid).into_iter().collect();
    for at in 0.. {
        let Some(children) = family.get(at).map(Relation::children) else { break };
        for child in children {
            if family.iter().all(|known| known.oid != child) {
                family.extend(Relation::locked(child));
            }
        }
    }
    family
}

impl Part {
    fn new(relation: &Relation, leaf: Option<Oid>) -> Part {
        Part {
            from: format!("{}{}", if leaf.is_some() { "ONLY " } else { "" }, relation.qualified_name),
            is_remote: relation.is_foreign || relation.is_distributed(),
            is_view: relation.kind == RelationKind::Readable && !relation.is_foreign,
            leaf,
        }
    }

    /// The caller has checked that the current role may read the columns that it asks of them.
    pub fn all(root: &Relation) -> Vec<Part> {
        let family = family(root);
        // Only a query on the parent applies the parent's row security, and none of the children's.
        let can_be_named = |member: &Relation| !member.hides_rows() && member.may_be_named();
        if !family.iter().skip(1).any(|member| member.is_foreign) || !family.iter().all(can_be_named) {
            return vec![Part::new(root, None)];
        }
        let leaves = family.iter().filter(|member| member.kind != RelationKind::Partitioned);
        leaves.map(|leaf| Part::new(leaf, Some(leaf.oid))).collect()
    }

    /// Those that can have rows at some instants.
    pub fn during(source: &Source, instants: &[Span]) -> Vec<Part> {
        let tree = source.tree();
        if !tree.members.iter().any(|member| member.relation.is_foreign) {
            return vec![Part::new(&source.relation, None)];
        }
        let meets = |span: Span| instants.iter().any(|wanted| span.start < wanted.end && wanted.start < span.end);
        let mut parts = Part::all(&source.relation);
        parts.retain(|part| part.leaf.and_then(|leaf| tree.member(leaf)).is_none_or(|it| meets(it.print.span())));
        parts
    }

    fn planned(&self, sql: &str) -> Planned {
        self.leaf.into_iter().fold(Planned::new(sql), Planned::with_parents_rights)
    }

    /// Runs a query on it as the current role.
    pub fn query(&self, sql: &str, visit: impl FnMut(Tuple)) {
        session::with_callers_path(|| {
            if self.leaf.is_none() && !self.is_remote {
                return spi::query(sql, visit);
            }
            let plans = Scratch::new();
            plans.keep(|| self.planned(sql)).run(visit);
        });
    }

    /// Runs a query with groups, if other servers can do all of it. Otherwise it gives no rows, and says so.
    pub fn query_elsewhere(&self, sql: &str, visit: impl FnMut(Tuple)) -> bool {
        let plans = Scratch::new();
        let plan = || Some(plans.keep(|| self.planned(sql))).filter(Planned::runs_elsewhere);
        (self.is_remote || self.is_view) && session::with_callers_path(|| planned::attempt(plan, visit))
    }
}
