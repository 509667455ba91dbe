//! An opened logs folder. Routes name a run by its number, never by a path.

use std::path::PathBuf;

use serde::Serialize;
use ttl_profile::export::Timeline;
use ttl_profile::logs::{Logs, Origin};
use ttl_profile::warning::Warning;

#[derive(Debug, Serialize)]
pub struct Run {
    /// The folder that was found.
    pub name: String,
    pub origin: Origin,
    /// The same in words.
    pub description: &'static str,
    /// In the trace, when the server started.
    pub events: u64,
    pub warnings: Vec<Warning>,
    /// Opened anew for each trace, so that a trace never mixes an earlier run with a later one.
    #[serde(skip)]
    pub(crate) path: PathBuf,
}

impl Run {
    /// Reads the logs once, so that a fault in them is reported before serving begins.
    pub fn survey(logs: &Logs) -> ttl_profile::Result<Self> {
        let timeline = Timeline::survey(logs)?;
        Ok(Self {
            name: logs.folder.display().to_string(),
            origin: logs.origin(),
            description: logs.origin().describe(),
            events: timeline.events(),
            warnings: timeline.warnings,
            path: logs.path.clone(),
        })
    }
}
