//! Which columns tell a table's series apart. Both mistakes give wrong answers: too few columns would average
//! different sensors into one, and too many would break one sensor into pieces.

use rustc_hash::FxHashSet;
use sonde_error::Result;
use sonde_series::calendar::Time;

use super::roles::{Roles, has_word, is_attribute, is_calendar, is_id};
use super::{Sample, Type};

#[derive(Default)]
pub(super) struct Keys {
    pub ids: Vec<String>,
    pub label: Option<String>,
}

/// Rows are fetched at this many times, to see what sets rows of one time apart.
const CROSS_SECTIONS: usize = 40;
/// Past this share of rows with the time and series of another, duplicates are no accident.
const MOST_CLASHES: f64 = 0.25;

/// Sampled rows, with columns found by name.
struct Rows<'a> {
    names: &'a [&'a str],
    sample: Sample,
}

impl Rows<'_> {
    fn len(&self) -> usize {
        self.sample[0].len()
    }

    fn distinct(&self, columns: &[&[&str]]) -> usize {
        let position = |column| self.names.iter().position(|name| *name == column).expect("the column was sampled");
        let positions: Vec<usize> = columns.concat().into_iter().map(position).collect();
        let row = |row: usize| positions.iter().map(|&at| self.sample[at][row].map(f64::to_bits)).collect::<Vec<_>>();
        (0..self.len()).map(row).collect::<FxHashSet<_>>().len()
    }

    fn times(&self) -> Vec<Time> {
        let mut times: Vec<Time> = self.sample[0].iter().flatten().map(|time| *time as Time).collect();
        times.sort_unstable();
        times.dedup();
        times
    }
}

/// Whether some times are mostly evenly spaced, as those of a single series are.
fn is_one_clock(mut times: Vec<Time>) -> bool {
    times.sort_unstable();
    times.dedup();
    let mut spacings: Vec<i64> = times.windows(2).map(|pair| pair[1] - pair[0]).collect();
    spacings.sort_unstable();
    let usual = spacings.get(spacings.len() / 2).copied().unwrap_or(0);
    spacings.iter().filter(|spacing| (**spacing - usual).abs() <= usual / 8).count() * 4 >= spacings.len() * 3
}

pub(super) fn keys(roles: &Roles, time: &str, coordinates: Option<&(String, String)>) -> Result<Keys> {
    if let Some(ids) = &roles.told.series_columns {
        return Ok(Keys { ids: ids.clone(), label: None });
    }
    let place: Vec<&str> =
        coordinates.iter().flat_map(|(latitude, longitude)| [latitude.as_str(), longitude]).collect();
    let others = || roles.table.columns().iter().filter(|(name, _)| name != time && !place.contains(&name.as_str()));
    let names_of = |fits: &dyn Fn(&String, Type) -> bool| -> Vec<&str> {
        others().filter(|(name, kind)| fits(name, *kind)).map(|(name, _)| name.as_str()).collect()
    };
    let may_be_id = |name: &String, kind| {
        !roles.is_told_value(name) && !is_attribute(name) && !is_calendar(name) && kind != Type::Time
    };
    let named = names_of(&|name, kind| may_be_id(name, kind) && is_id(name, kind));
    let unnamed = |wanted: Type| names_of(&|name, kind| kind == wanted && may_be_id(name, kind) && !is_id(name, kind));
    let (texts, integers) = (unnamed(Type::Text), unnamed(Type::Integer));
    let values: Vec<&str> =
        names_of(&|_, kind| kind == Type::Float).into_iter().filter(|name| !named.contains(name)).take(4).collect();

    let names = [&[time][..], &place, &named, &texts, &integers, &values].concat();
    let scattered = Rows { names: &names, sample: roles.table.scattered_rows(&names) };
    // A serial number or a remark differs in nearly every row, and names no series.
    let repeats =
        |name: &&str| scattered.distinct(&[&[name]]) < scattered.len() || *name != "id" && scattered.times().len() < 3;
    let named: Vec<&str> = named.into_iter().filter(repeats).collect();
    let undecided: Vec<&str> = texts.iter().chain(&integers).copied().filter(repeats).collect();
    let times = scattered.times();
    let picked: Vec<Time> = times.iter().copied().step_by(times.len() / CROSS_SECTIONS + 1).collect();
    // Single rows seldom share a time, and so show no clashes.
    let has_stretches = roles.table.has_stretches();
    let needs_sections = (named.len() + undecided.len() > 0 || !has_stretches) && !picked.is_empty();
    let sections = needs_sections.then(|| Rows { names: &names, sample: roles.table.rows_at(&names, &picked) });
    let rows = sections.as_ref().unwrap_or(&scattered);

    let slots = |ids: &[&str]| rows.distinct(&[&[time], ids]);
    let mut ids: Vec<&str> = named.clone();
    let numbers_cells = |name: &&str| *name == "id" || has_word(name, &["cell", "grid", "pixel", "point"]);
    if !place.is_empty()
        && (ids.iter().all(numbers_cells) || slots(&[&ids[..], &place].concat()) > slots(&ids) * 11 / 10)
    {
        ids.clone_from(&place);
    }
    let is_grid = !place.is_empty() && ids == place;
    // Rows that agree in everything are the same reading twice, which is no clash.
    let different = rows.distinct(&[&[time], &place, &named, &undecided, &values]) as f64;
    let clashes = |ids: &[&str]| (different - slots(ids) as f64) / different.max(1.0);
    let mut left: Vec<&str> = named.iter().chain(&undecided).copied().filter(|name| !ids.contains(name)).collect();
    while clashes(&ids) > MOST_CLASHES && slots(&[&ids[..], &left].concat()) > slots(&ids) * 11 / 10 {
        // Text first, then the column with the fewest values: a column of counts also differs between series.
        let helps = |name: &&str| slots(&[&ids[..], &[name]].concat()) > slots(&ids) * 11 / 10;
        let Some(best) =
            left.iter().copied().filter(helps).min_by_key(|name| (integers.contains(name), rows.distinct(&[&[name]])))
        else {
            break;
        };
        if is_grid {
            let cause = format!("has several values for each cell and time, one for each \"{best}\"");
            return Err(roles.refuse(&cause, "").hint(format!("Register a view that picks one \"{best}\".")));
        }
        if rows.distinct(&[&[best]]) * 2 > rows.len() && picked.len() > 3
            || values.is_empty() && left.iter().filter(|name| integers.contains(name)).eq([&best])
        {
            break;
        }
        ids.push(best);
        left.retain(|name| *name != best);
    }
    if clashes(&ids) > MOST_CLASHES {
        let cause =
            format!("has rows with the same \"{time}\" and different values, and no column that tells them apart");
        return Err(roles
            .refuse(&cause, "series_columns => '{...}'")
            .detail("An empty list averages the values of each time."));
    }
    if is_grid {
        return Ok(Keys::default());
    }
    if ids.is_empty() && scattered.len() == 0 {
        ids.clone_from(&texts);
    }
    // Loggers that keep their own time never clash, yet their rows together have no rhythm.
    let neighbours = || if has_stretches { times } else { roles.table.times_of_a_series(time, &[]) };
    if ids.is_empty() && !texts.is_empty() && !is_one_clock(neighbours()) {
        ids.extend(
            texts.iter().filter(|name| (2..=scattered.len() / 20).contains(&scattered.distinct(&[&[name]]))).take(1),
        );
    }
    Ok(with_label(ids, &scattered))
}

/// A name that only goes with an id is the series' label, so that renaming a station does not split it.
fn with_label(mut ids: Vec<&str>, rows: &Rows) -> Keys {
    let is_label = |name: &&str| {
        let others: Vec<&str> = ids.iter().copied().filter(|id| id != name).collect();
        has_word(name, &["name"])
            && !others.is_empty()
            && [rows.distinct(&[&others]), rows.distinct(&[&[name]])] == [rows.distinct(&[&ids]); 2]
    };
    let label = ids.iter().copied().find(is_label).filter(|_| rows.len() > 0);
    ids.retain(|id| Some(*id) != label);
    Keys { ids: ids.into_iter().map(String::from).collect(), label: label.map(String::from) }
}
