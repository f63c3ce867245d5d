use serde::{Deserialize, Serialize};
use sonde_series::measures::Order;

use crate::Rows;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    /// One, or those that are compared.
    pub sides: Vec<Rows>,
    pub relation: Relation,
    /// Whether seasons are those of the southern hemisphere.
    pub southern: bool,
    /// What the reader should know about how the question was read, such as a corrected word.
    pub notes: Vec<String>,
}

/// What is made of a plan's sides.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Relation {
    /// Their rows, in the order asked.
    Listed,
    /// Their rows, and then the first minus the second.
    Compared {
        relative: bool,
    },
    /// Only the second minus the first.
    Changed {
        relative: bool,
    },
    /// Only the first as a percentage of the second.
    Ratio,
    /// Their rows, and then the time from the first to the second.
    #[schemars(skip)]
    Lag,
    Ranked {
        order: Order,
        limit: Option<usize>,
    },
}
