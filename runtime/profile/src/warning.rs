//! What a reader of a report should know before trusting it.

use serde::Serialize;
use ts_rs::TS;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, TS)]
pub struct Warning {
    /// A stable word for scripts, such as `marker_overflow`.
    pub kind: &'static str,
    pub message: String,
}

impl Warning {
    pub fn new(kind: &'static str, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }
}

/// Counts the occurrences of one kind of fault, and keeps the first few to show.
#[derive(Clone, Debug, Default)]
pub struct Examples {
    pub count: u64,
    first: Vec<String>,
}

impl Examples {
    pub const KEPT: usize = 5;

    pub fn add(&mut self, describe: impl FnOnce() -> String) {
        self.count += 1;
        if self.first.len() < Self::KEPT {
            self.first.push(describe());
        }
    }

    /// A warning if there were any. `message` gets their number and the list of examples.
    pub fn warning(
        &self,
        kind: &'static str,
        message: impl FnOnce(u64, &str) -> String,
    ) -> Option<Warning> {
        let mut list = self.first.join("; ");
        match self.count - self.first.len() as u64 {
            0 => {}
            more => list += &format!("; and {more} more"),
        }
        (self.count > 0).then(|| Warning::new(kind, message(self.count, &list)))
    }
}
