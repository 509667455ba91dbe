//! The operations of a line report, and the choice among its launches.

use std::fmt;
use std::sync::Arc;

use foldhash::HashMap;

use super::text::OperationsTable;
use super::{Caption, Choice, Operation, Ranking, Reported, Signature, Signatures};
use crate::kernels::coverage::LaunchKey;
use crate::kernels::lines::{LinesReport, Program, Verdict};
use crate::kernels::logs::Logs;
use crate::{Error, Result};

pub(crate) type LaunchSignatures = HashMap<LaunchKey, Arc<Signature>>;

pub(crate) fn of_programs(logs: &Logs, programs: &[Program]) -> (Vec<Operation>, LaunchSignatures) {
    let (mut ranking, mut signatures) = (Ranking::default(), Signatures::new(&logs.folder));
    let add = |program: &Program| {
        let signature = match program.key {
            LaunchKey::Record(record) => signatures.of(&logs.launches[record]),
            LaunchKey::Logged(..) => Signature::of_unrecorded(program),
        };
        let operation = ranking.add(program.key, signature, program.duration);
        operation.verdict = operation.verdict.or(program.verdict.as_ref().map(Verdict::brief));
        (program.key, operation.signature.clone())
    };
    let of_launches = programs.iter().map(add).collect();
    (ranking.finish(), of_launches)
}

impl LinesReport {
    /// Keeps the chosen programs and operations. Shares and warnings stay those of the whole run.
    pub fn choose(&mut self, choice: &Choice) -> Result<()> {
        if let Some(message) = choice.unknown_names(self.operations.iter().map(|its| &*its.name)) {
            return Err(Error::Absent(message));
        }
        let mut reported = Reported::default();
        self.programs.retain(|program| {
            choice.takes(&self.signatures[&program.key], program.test.as_deref(), &mut reported)
        });
        self.operations.retain(|operation| choice.wants(&operation.name));
        Ok(())
    }

    pub(crate) fn write_caption(&self, f: &mut fmt::Formatter<'_>, of: &Program) -> fmt::Result {
        if self.signatures.len() == 1 && of.test.is_none() {
            return Ok(());
        }
        let (signature, test) = (&*self.signatures[&of.key], of.test.as_deref());
        write!(f, "{}", Caption { launch: of.key.number(), signature, test })
    }

    /// The table of a run of one launch would only repeat its report.
    pub(crate) fn write_operations(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.signatures.len() == 1 && self.programs.len() == 1 {
            return Ok(());
        }
        let table = OperationsTable {
            operations: &self.operations,
            origin: self.origin,
            clock_mhz: self.chip.clock_mhz,
            reported: self.programs.len() as u64,
        };
        write!(f, "{table}")
    }
}
