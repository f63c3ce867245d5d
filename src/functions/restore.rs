//! A dump names its registered tables, and may have left some of them out.

use pgrx::pg_sys::CSTRINGOID;

use super::sql_functions;
use crate::pg::error::notice;
use crate::pg::relation::Relation;
use crate::pg::{Oid, datum};

sql_functions! {
    fn table_name_in(call) {
        let name = call.strict(0).output(CSTRINGOID);
        let table = Relation::named(&name);
        if table.is_none() {
            notice(&format!("{name} does not exist, so its registration is left out"));
        }
        Ok(datum::oid(table.unwrap_or(Oid::INVALID)))
    }

    fn skip_row(_call) {
        // A trigger returns a null pointer, not NULL.
        Ok(datum::long(0))
    }
}
