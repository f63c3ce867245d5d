//! For `ORDER BY value LIMIT n`: leaves out the rows that n earlier ones have beaten, so the sort above sees few.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use ordered_float::OrderedFloat;

use crate::pg::planner::Top;

/// A finite value, turned so that higher is better.
type Merit = OrderedFloat<f64>;

/// It is shown only finite values. NULLs, NaNs and infinities all go on to the sort, wherever that puts them.
pub struct Contenders {
    count: usize,
    sign: f64,
    best: BinaryHeap<Reverse<Merit>>,
    /// That of the last of the best, once there are enough. A row that equals it may win on a later key.
    bar: f64,
}

impl Contenders {
    pub fn new(top: Top) -> Contenders {
        let sign = if top.is_descending { 1.0 } else { -1.0 };
        Contenders { count: top.count as usize, sign, best: BinaryHeap::new(), bar: f64::NEG_INFINITY }
    }

    /// Whether any value between two could be among the best.
    pub fn may_admit(&self, (low, high): (f64, f64)) -> bool {
        (self.sign * low).max(self.sign * high) >= self.bar
    }

    #[inline]
    pub fn admit(&mut self, value: f64) -> bool {
        let merit = self.sign * value;
        if merit > self.bar {
            self.best.push(Reverse(OrderedFloat(merit)));
            if self.best.len() > self.count {
                self.best.pop();
            }
            if let Some(Reverse(OrderedFloat(last))) = self.best.peek().filter(|_| self.best.len() == self.count) {
                self.bar = *last;
            }
        }
        merit >= self.bar
    }
}
