//! The Sonde extension: all that touches PostgreSQL. The SQL declarations are in `sql/`.

mod catalog;
mod functions;
mod hook;
mod pg;
mod relations;
mod store;

use pgrx::extension_sql_file;

pgrx::pg_module_magic!();

extension_sql_file!("../sql/schema.sql", name = "schema", bootstrap);
extension_sql_file!("../sql/storage.sql", name = "storage");
extension_sql_file!("../sql/operators.sql", name = "operators", requires = ["storage"]);
extension_sql_file!("../sql/shapes.sql", name = "shapes", requires = ["storage"]);
extension_sql_file!("../sql/charts.sql", name = "charts", requires = ["storage"]);
extension_sql_file!("../sql/analysis.sql", name = "analysis", requires = ["storage"]);
extension_sql_file!("../sql/features.sql", name = "features", requires = ["storage"]);
extension_sql_file!("../sql/places.sql", name = "places", requires = ["storage"]);
extension_sql_file!("../sql/hook.sql", name = "hook", requires = ["storage"]);
extension_sql_file!("../sql/model.sql", name = "model", requires = ["storage"]);
extension_sql_file!("../sql/cluster.sql", name = "cluster", requires = ["model", "places"]);
extension_sql_file!("../sql/interface.sql", name = "interface", finalize);

#[pgrx::pg_guard]
pub extern "C-unwind" fn _PG_init() {
    pg::heap::define_settings();
    pg::interrupt::listen();
    pg::invalidation::listen();
    pg::planner::install();
    catalog::model::define_settings();
    catalog::services::define_settings();
}
