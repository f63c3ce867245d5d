//! One file's transaction: makes or extends the table, adds the rows, and registers it.

use sonde_error::{Kind, Result};

use crate::amounts;
use crate::copy::copy;
use crate::extend::{STAGE, extend};
use crate::layout::Layout;
use crate::options::Options;
use crate::registration::{self, Column};
use crate::server::Server;
use crate::source::Source;

fn comment_on_columns(server: &Server, table: &str, source: &Source) -> Result<()> {
    for field in &source.fields {
        let running = field.is_running_total.then(|| "running total since 00:00 UTC".to_string());
        let words: Vec<String> = field.long_name.iter().chain(&field.unit).cloned().chain(running).collect();
        let statement = "SELECT format('COMMENT ON COLUMN %s.%I IS %L', $1::regclass, $2::name, $3::text) FROM pg_attribute \
                         WHERE attrelid = $1::regclass AND attname = $2::name AND col_description(attrelid, attnum) IS NULL";
        if let Some(statement) = server.value(statement, &[table, &field.name, &words.join(", ")])? {
            server.run(&statement)?;
        }
    }
    Ok(())
}

fn describe(source: &Source, column: &Column) -> String {
    let is_scaled = source.fields.iter().any(|field| field.name == column.name && field.per.is_some());
    let traits = [
        column.variable.as_deref().filter(|variable| *variable != column.name),
        Some(column.unit.as_deref().unwrap_or("no unit")),
        column.is_running_total.then_some("running totals, answered as amounts"),
        is_scaled.then_some("multiplied up to the total of each step"),
    ];
    format!("{}: {}", column.name, traits.into_iter().flatten().collect::<Vec<_>>().join(", "))
}

/// Returns a report for the user.
pub fn load(server: Server, table: &str, mut source: Source, options: &Options) -> Result<String> {
    server.run(
        "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL client_min_messages = warning; SET LOCAL timezone = 'UTC'; \
         SET LOCAL jit = off",
    )?;
    if server.value("SELECT 1 FROM pg_extension WHERE extname = 'sonde'", &[])?.is_none() {
        server.run("CREATE EXTENSION IF NOT EXISTS sonde")?;
    }
    let quoted = "SELECT string_agg(quote_ident(part), '.') FROM unnest(parse_ident($1)) AS part";
    let table = &server.value(quoted, &[table])?.unwrap_or_default();
    // Two loads of the same rows would each find them missing. The schema is left out, since it may be implied.
    let turn = "SELECT pg_advisory_xact_lock(hashtext('sonde-load'), hashtext(part)) FROM unnest(parse_ident($1)) \
                WITH ORDINALITY AS parts (part, at) ORDER BY at DESC LIMIT 1";
    server.value(turn, &[table])?;
    let exists = server.value("SELECT to_regclass($1)", &[table])?.is_some();
    let (already, is_registered) = if exists { registration::current(&server, table)? } else { (Vec::new(), false) };

    amounts::settle(&mut source, options.amounts)?;
    let layout = Layout::of(&source);
    let (columns, names) = server.trial(|| {
        server.run(&layout.create(STAGE))?;
        registration::rehearse(&server, STAGE, &source)
    })?;
    let (copied, added, changed) = if exists {
        registration::check_agreement(table, &columns, &already)?;
        extend(&server, table, &source, &layout)?
    } else {
        server.run(&layout.create(table))?;
        let copied = copy(&server, &layout.copy(table, true), &source)?;
        let added = copied.rows;
        (copied, added, 0)
    };
    if copied.rows == 0 {
        return Err(Kind::NoData
            .error("every value in the file is missing")
            .hint("ERA5-Land has none at sea. Check the area that was asked for."));
    }
    registration::check_temperatures(&source, &columns, &copied, options)?;
    comment_on_columns(&server, table, &source)?;

    // Registering reads the whole table, and refreshing only what changed.
    let is_known = |ours: &Column| {
        already.iter().any(|theirs| theirs.name == ours.name && (ours.unit.is_none() || theirs.unit == ours.unit))
    };
    if is_registered && columns.iter().all(is_known) {
        server.value("SELECT sonde.refresh($1)", &[table])?;
    } else {
        registration::register(&server, table, &source, &names, &already)?;
    }
    server.run("COMMIT")?;

    let step = source.step.map_or(String::new(), |step| format!(", every {step}"));
    let kept = copied.rows.saturating_sub(added + changed);
    let others = if added < copied.rows { format!(", {changed} changed, {kept} there already") } else { String::new() };
    let lines = columns.iter().map(|column| describe(&source, column)).chain(source.notes.clone());
    Ok(lines.fold(format!("{added} rows added to {table}{others}{step}"), |report, line| format!("{report}\n  {line}")))
}
