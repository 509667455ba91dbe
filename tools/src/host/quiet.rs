//! A launch inside `ttl_tools.profile()`: its report and its warnings go to Python, unprinted.

use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde_json::{Value, json};
use ttl_analysis::kernels::lines::LinesReport;
use ttl_analysis::kernels::logs::Logs;
use ttl_formats::launch::Launch;

/// The warnings since the last launch. `None` while warnings are printed.
static HELD: Mutex<Option<Vec<String>>> = Mutex::new(None);

fn held() -> MutexGuard<'static, Option<Vec<String>>> {
    HELD.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn set(is_quiet: bool) {
    let mut held = held();
    *held = is_quiet.then(|| held.take().unwrap_or_default());
}

pub fn is_on() -> bool {
    held().is_some()
}

/// False if the warning is to be printed.
pub fn hold(warning: &str) -> bool {
    held().as_mut().map(|held| held.push(warning.to_owned())).is_some()
}

/// `report` is what `ttl-trace lines --json` would give for this launch alone.
pub fn figures(logs: &Path, launch: &Launch) -> anyhow::Result<Value> {
    let report = LinesReport::new(&Logs::open_launch(logs, launch)?, None)?;
    let said = held().as_mut().map(std::mem::take).unwrap_or_default();
    Ok(json!({"report": report, "said": said, "logs": logs.to_str()}))
}
