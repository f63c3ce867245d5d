//! Packing for another server. All that it needs to know comes with the call, so the table is not registered here.

use pgrx::pg_sys::{self, Oid};
use serde::{Deserialize, Serialize};
use sonde_error::{Error, Kind, Result};
use sonde_ground::Layout;
use sonde_ground::layout::Type;
use sonde_series::calendar::{Cadence, Clock, DAY, Utc};
use sonde_series::packed::{Batch, FORMAT_VERSION, Fragment, Packing, Scale};
use sonde_series::{Precision, SeriesKey};

use super::rows::{Decoder, KeyShape};
use super::trust::EVERYTHING;
use crate::catalog::{Source, type_of};
use crate::pg::datum::{self, Value};
use crate::pg::encoding;
use crate::pg::memory::Scratch;
use crate::pg::relation::Attribute;
use crate::pg::session::Zone;

/// The time and the value come first among a call's columns, and then the keys.
const FIRST_KEY: usize = 2;

/// A column's type and its modifier on the server that asks. None unless it is built in, and so the same here.
type Declared = Option<(u32, i32)>;

#[derive(Serialize, Deserialize)]
pub(super) struct Recipe {
    format: u8,
    encoding: i32,
    columns: Vec<Declared>,
    keys: KeyShape,
    is_grid: bool,
    value_width: i64,
    cadence: Option<Cadence>,
    time_zone: Option<String>,
    /// In order.
    pub series: Vec<SeriesKey>,
}

/// A source's columns in the order of a call's. It must have its key columns and this value column.
pub(super) fn columns(source: &Source, column: usize) -> Vec<&Attribute> {
    let mut columns: Vec<&Attribute> = source.keys.iter().flatten().collect();
    columns.insert(1, source.values[column].as_ref().expect("the source has the column"));
    columns
}

impl Recipe {
    pub fn new(source: &Source, column: usize) -> Recipe {
        let declared = |column: &Attribute| {
            Some((u32::from(column.type_oid), column.modifier)).filter(|(oid, _)| *oid < pg_sys::FirstNormalObjectId)
        };
        Recipe {
            format: FORMAT_VERSION,
            encoding: encoding::of_database(),
            columns: columns(source, column).into_iter().map(declared).collect(),
            keys: KeyShape::of(&source.definition),
            is_grid: source.definition.layout == Layout::Grid,
            value_width: source.value_width,
            cadence: source.definition.cadence,
            time_zone: source.zone_of_instants.clone(),
            series: Vec::new(),
        }
    }
}

fn invalid(cause: impl std::fmt::Display) -> Error {
    Kind::InvalidArgument.error(format!("the recipe cannot be followed: {cause}"))
}

/// A column as it is given, and as the server that asks would read it if the rows were sent there.
struct Conversion {
    given: Oid,
    into: Option<(Oid, i32)>,
}

impl Conversion {
    fn new(given: Oid, declared: Declared) -> Conversion {
        let can_round = [pg_sys::NUMERICOID, pg_sys::TIMESTAMPOID, pg_sys::TIMESTAMPTZOID].contains(&given);
        let into = declared.map(|(oid, modifier)| (Oid::from(oid), modifier));
        Conversion { given, into: into.filter(|(oid, modifier)| *oid != given || can_round && *modifier >= 0) }
    }

    fn type_oid(&self) -> Oid {
        self.into.map_or(self.given, |(oid, _)| oid)
    }

    fn apply<'a>(&self, value: Option<Value<'a>>) -> Option<Value<'a>> {
        let Some((oid, modifier)) = self.into else { return value };
        datum::modified_input(oid, modifier, &value?.output(self.given))
    }
}

/// A recipe, held against the types of the columns that came with it.
pub struct Follower {
    recipe: Recipe,
    conversions: Vec<Conversion>,
    decoder: Decoder,
    clock: Box<dyn Clock>,
    scratch: Scratch,
}

impl Follower {
    pub fn new(json: &str, types: &[Oid]) -> Result<Follower> {
        let recipe: Recipe = serde_json::from_str(json).map_err(invalid)?;
        let KeyShape { has_coordinates, ids, has_label } = recipe.keys;
        if recipe.format != FORMAT_VERSION {
            return Err(invalid(format!("format version {} is not known", recipe.format)));
        }
        // The same bytes are other names in SQL_ASCII, which is sent without conversion.
        let is_bytes = |encoding: i32| encoding == pg_sys::pg_enc::PG_SQL_ASCII as i32;
        if ids > 0
            && recipe.encoding != encoding::of_database()
            && [recipe.encoding, encoding::of_database()].into_iter().any(is_bytes)
        {
            return Err(invalid("only one of the two databases is SQL_ASCII"));
        }
        let is_step =
            |cadence: Cadence| (1..=u32::MAX.into()).contains(&(cadence.length().saturating_add(DAY - 1) / DAY));
        if ![4, 8].contains(&recipe.value_width) || !recipe.cadence.is_none_or(is_step) {
            return Err(invalid("its windows have no length"));
        }
        let first_name = FIRST_KEY + 2 * usize::from(has_coordinates);
        if types.len() != recipe.columns.len()
            || types.len().checked_sub(first_name + usize::from(has_label)) != Some(ids)
        {
            return Err(invalid("it is for another number of columns"));
        }
        let conversions: Vec<Conversion> =
            types.iter().zip(&recipe.columns).map(|(given, declared)| Conversion::new(*given, *declared)).collect();
        let kinds: Vec<Type> = conversions.iter().map(|conversion| type_of(conversion.type_oid())).collect();
        let position = &kinds[FIRST_KEY..first_name];
        let fits = kinds[0] == Type::Time
            && kinds[1].is_number()
            && (position == [Type::Geometry; 2] || position.iter().all(|kind| kind.is_number()))
            && kinds[first_name..].iter().all(|kind| kind.is_number() || *kind == Type::Text);
        if !fits {
            return Err(invalid("a column's type cannot play its part"));
        }
        let mut fields: Vec<(usize, Oid)> = conversions.iter().map(Conversion::type_oid).enumerate().collect();
        let value = fields.remove(1);
        let clock: Box<dyn Clock> = match &recipe.time_zone {
            Some(zone) => Box::new(Zone::named(zone)?),
            None => Box::new(Utc),
        };
        let decoder = Decoder::of_fields(recipe.keys, &fields, vec![Some(value)]);
        Ok(Follower { recipe, conversions, decoder, clock, scratch: Scratch::new() })
    }

    fn converted<'a>(&self, row: &[Option<Value<'a>>]) -> Vec<Option<Value<'a>>> {
        self.conversions.iter().zip(row).map(|(conversion, value)| conversion.apply(*value)).collect()
    }

    /// Whether a row is of one of the recipe's series.
    pub fn wants(&mut self, row: &[Option<Value>]) -> bool {
        self.decoder.read(&self.converted(row)[..]);
        self.recipe.series.binary_search(&self.decoder.identity.key()).is_ok()
    }

    /// The rows of one identity.
    pub fn pack(&mut self, times: &[Option<Value>], values: &[Option<Value>], keys: &[Option<Value>]) -> Vec<Fragment> {
        self.decoder.read(&self.converted(&[&[None; FIRST_KEY], keys].concat())[..]);
        let (mut batch, mut fragments) = (Batch::new(1), Vec::new());
        let Follower { recipe, conversions, decoder, clock, scratch } = self;
        for (time, value) in times.iter().zip(values) {
            scratch.run(|| decoder.read_measurement(&[conversions[0].apply(*time), conversions[1].apply(*value)][..]));
            batch.push(&decoder.identity, decoder.instant, &decoder.readings, false);
        }
        let (cadence, is_grid) = (recipe.cadence, recipe.is_grid);
        let packing = Packing { scale: Scale::new(cadence, recipe.value_width), cadence, clock: &**clock, is_grid };
        let precision =
            if conversions[1].type_oid() == pg_sys::FLOAT4OID { Precision::Single } else { Precision::Double };
        batch.fragments(&packing, &[(0, precision)], &EVERYTHING, |fragment| fragments.push(fragment));
        fragments
    }
}
