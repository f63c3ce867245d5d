//! The bodies of the SQL functions. Their signatures, defaults and comments are declared in `sql/`.

mod analysis;
mod analysis_aggregates;
mod ask;
mod chart;
mod cluster;
mod datasets;
mod events;
mod indexes;
mod lists;
mod measures;
mod model;
mod ontology;
mod operators;
mod places;
mod register;
mod shapes;
mod statistics;
mod terrain;
mod wording;

use serde::de::{DeserializeOwned, IntoDeserializer, value};
use sonde_error::{Kind, Result};
use sonde_series::calendar::Period;

/// Exports functions for `sql/` to declare as `sonde_<name>`. They take the bare call rather than going through
/// `#[pg_extern]`, since most run once for each window and pass packed values on without copying them.
macro_rules! sql_functions {
    ($(fn $name:ident($call:ident) $body:block)*) => {$(
        const _: () = {
            #[unsafe(export_name = concat!("sonde_", stringify!($name)))]
            extern "C-unwind" fn function(info: pgrx::pg_sys::FunctionCallInfo) -> pgrx::pg_sys::Datum {
                crate::pg::call::run(info, |$call| $body)
            }

            #[unsafe(export_name = concat!("pg_finfo_sonde_", stringify!($name)))]
            extern "C" fn calling_convention() -> &'static pgrx::pg_sys::Pg_finfo_record {
                &pgrx::pg_sys::Pg_finfo_record { api_version: 1 }
            }
        };
    )*};
}
use sql_functions;

/// One of an enum's values, by name.
fn word<T: DeserializeOwned>(text: &str) -> Result<T> {
    T::deserialize(text.into_deserializer())
        .map_err(|error: value::Error| Kind::InvalidArgument.error(error.to_string()))
}

fn period(json: &str) -> Result<Period> {
    let period: Period = serde_json::from_str(json)
        .map_err(|error| Kind::InvalidArgument.error(format!("the period is not valid: {error}")))?;
    period.check().map(|()| period)
}
