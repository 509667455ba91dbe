//! A tuner's result, and its candidates as runs of their own.

use std::sync::Arc;

use super::{Memo, Run};
use crate::find::{Files, LogFiles, Part};
use crate::tuning::Tuning;
use crate::{Error, Result};

#[derive(Default)]
pub(super) struct OfTuning {
    result: Memo<(), Tuning>,
    candidates: Memo<usize, Run>,
}

impl Run {
    pub fn tuning(&self) -> Result<Arc<Tuning>> {
        self.need(Part::Tuning)?;
        self.tuning.result.get((), || Tuning::read(&self.files.tuning.clone().unwrap_or_default()))
    }

    /// The run of the tuner's candidate with this number. It has the tuner's result too.
    pub fn candidate(&self, id: usize) -> Result<Arc<Self>> {
        self.tuning.candidates.get(id, || {
            let tuning = self.tuning()?;
            let folder = tuning.candidate(id)?.folder.as_ref().ok_or_else(|| {
                Error::Absent(format!(
                    "the logs of candidate #{id} are not there. It launched nothing, the tuner had \
                     no room for them, or the folder `candidates` is not beside the result"
                ))
            })?;
            Ok(Self::new(Files {
                path: folder.clone(),
                logs: Some(LogFiles::in_folder(folder)?),
                tuning: self.files.tuning.clone(),
                ..Files::default()
            }))
        })
    }
}
