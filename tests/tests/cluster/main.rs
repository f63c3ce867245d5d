//! Sources whose rows are on other servers. The questions are model-written.

mod citus;
mod foreign;
mod twins;
