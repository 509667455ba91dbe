//! Stores an archive as a new entry.

use std::io::Read;

use ttl_analysis::warning::Warning;

use super::archive::unpack;
use super::{Claim, Entry, Limits, Store, checked_name};
use crate::{Error, Result};

impl Store {
    /// Gives the entry, and warnings. `is_wanted` is asked last, since a zip takes time to unpack.
    pub fn upload(
        &self,
        name: &str,
        archive: &mut dyn Read,
        limits: Limits,
        claim: Option<Claim>,
        is_wanted: impl FnOnce() -> bool,
    ) -> Result<(Entry, Vec<Warning>)> {
        let name = checked_name(name)?;
        let mut draft = self.draft(limits)?;
        draft.claim = claim;
        unpack(archive, &mut draft)?;
        if !is_wanted() {
            return Err(Error::Cancelled("upload"));
        }
        let warnings = draft.warnings();
        Ok((draft.commit(&self.ids.random()?, &name, None)?, warnings))
    }
}
