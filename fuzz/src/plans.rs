//! Questions, a model's drafts, and the parts of a plan that SQL passes as JSON.

use std::sync::LazyLock;

use sonde_error::Result;
use sonde_ground::ontology::Ontology;
use sonde_language::{Vocabulary, World};
use sonde_model::draft::Draft;
use sonde_model::{grounding, prompt};
use sonde_plan::{Area, Plan};
use sonde_series::Cell;
use sonde_series::calendar::Period;

use crate::database::{self, Database};
use crate::packed;

static VOCABULARY: LazyLock<Vocabulary> = LazyLock::new(|| Vocabulary::new(Ontology::built_in().clone()));
static DATABASE: LazyLock<Database> = LazyLock::new(Database::with_awkward_names);

fn compiles(plan: Result<Plan>) -> bool {
    let Ok(plan) = plan else { return false };
    assert!(!plan.reading().is_empty() && plan.to_sql().inlined().starts_with("WITH "));
    plan.sides.iter().for_each(|side| drop(side.why_empty()));
    true
}

pub fn questions() -> Vec<Vec<u8>> {
    database::questions(include_str!("../../crates/language/tests/readings.txt")).map(Vec::from).collect()
}

pub fn of_question(bytes: &[u8]) -> bool {
    compiles(DATABASE.plan(&String::from_utf8_lossy(bytes)))
}

pub fn documents() -> Vec<Vec<u8>> {
    let drafts = prompt::examples().into_iter().filter_map(|example| {
        let draft = example.reply["then"].get("plan")?.to_string();
        Some(draft.replace("public.weather", "era5").replace("public.", "").replace("\"p1\"", "\"Bern\""))
    });
    let parts = [
        "mean load on weekdays from 22:00 to 06:00 in the winters of 2019 to 2021 except January",
        "mean temperature in week 15 of each year within 20 km of Bern",
        "mean temperature at 46.9N 7.4E on 29 February",
        "mean temperature in Thessaly since 2010",
    ];
    let parts = parts.into_iter().flat_map(|question| {
        let plan = DATABASE.plan(question).expect(question);
        let series = plan.sides[0].series();
        let area = if let sonde_plan::Choice::Place(place) = &series.pick().choice { Some(&place.area) } else { None };
        [serde_json::json!(series.period()).to_string(), serde_json::json!(area).to_string()]
    });
    drafts.chain(parts).map(Vec::from).collect()
}

pub fn of_json(bytes: &[u8]) -> bool {
    if let Ok(draft) = serde_json::from_slice::<Draft>(bytes) {
        compiles(grounding::plan(&draft, &[], &VOCABULARY, &*DATABASE))
    } else if let Ok(period) = serde_json::from_slice::<Period>(bytes) {
        period.check().is_ok() && packed::within(&period)
    } else if let Ok(area) = serde_json::from_slice::<Area>(bytes) {
        let cell = Cell::new(46.9, 7.4).expect("it is on the globe");
        DATABASE.outline(&area).is_ok_and(|outline| !outline.contains(cell) || outline.bounds().contains(cell))
    } else {
        false
    }
}
