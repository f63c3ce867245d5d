//! What other servers call: to have rows packed here, or to apply their changes or their dumps.

use pgrx::pg_sys::{CSTRINGOID, Oid};
use sonde_error::{Kind, Result};
use sonde_series::packed::Fragment;

use super::sql_functions;
use crate::pg::call::Call;
use crate::pg::datum::{self, Value};
use crate::pg::error::notice;
use crate::pg::relation::{Relation, element_type};
use crate::pg::{session, trigger};
use crate::store::Follower;

fn columns_from(call: &Call, first: usize) -> Vec<Option<Value<'_>>> {
    (first..call.arg_count()).map(|position| call.arg(position)).collect()
}

/// The first few of the columns that follow the recipe are arrays.
fn follower(call: &Call, arrays: usize) -> Result<Follower> {
    let type_at = |position: usize| match call.arg_type(position).1 {
        array if position <= arrays => element_type(array),
        other => Some(other),
    };
    let types = (1..call.arg_count()).map(type_at).collect::<Option<Vec<Oid>>>();
    let types = types.ok_or_else(|| Kind::InvalidArgument.error("the times and the values must be arrays"))?;
    Follower::new(&call.required(0, "recipe")?.json(), &types)
}

sql_functions! {
    fn pack_rows(call) {
        let elements = |position| call.arg(position).map(Value::elements).unwrap_or_default();
        let pack = |follower: &mut Follower| follower.pack(&elements(1), &elements(2), &columns_from(call, 3));
        Ok(datum::bytes(&[&Fragment::encode_all(&call.kept(|| follower(call, 2), pack)?)]))
    }

    fn is_wanted(call) {
        Ok(datum::bool(call.kept(|| follower(call, 0), |follower| follower.wants(&columns_from(call, 1)))?))
    }

    fn keep_own(call) {
        let row = trigger::row_to_write(call).ok_or_else(|| Kind::Forbidden.error("sonde.keep_own() is only for row triggers"))?;
        // A trigger skips a row with a null pointer, not with NULL.
        Ok(if session::is_applying_changes() { datum::long(0) } else { row.passed_on() })
    }

    fn source_name_in(call) {
        // A subscription keeps no registration, and its owner may not be allowed to look the name up.
        if session::is_applying_changes() {
            return Ok(datum::oid(Oid::INVALID));
        }
        let name = call.strict(0).output(CSTRINGOID);
        let table = Relation::named(&name);
        if table.is_none() {
            notice(&format!("{name} does not exist, so its registration is left out"));
        }
        Ok(datum::oid(table.unwrap_or(Oid::INVALID)))
    }

    fn skip_row(_call) {
        Ok(datum::long(0))
    }
}
