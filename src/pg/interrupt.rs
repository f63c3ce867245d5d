//! Cancels, statement timeouts and the limit on memory, for code that knows nothing of PostgreSQL.

use super::error::OrRaise;

pub fn listen() {
    sonde_series::interrupt::install(|| {
        pgrx::check_for_interrupts!();
        super::heap::check().or_raise();
    });
}
