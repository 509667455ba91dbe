//! `load_report`.

use std::path::{Path, PathBuf};

use anyhow::{bail, ensure};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use ttl_analysis::Part;
use ttl_analysis::run::Snapshot;

use super::call::{Answer, Call};

#[derive(Deserialize, JsonSchema)]
pub struct Paths {
    /// Any file or folder of a run, or a folder above it. This alone is usually enough.
    path: Option<String>,
    /// The same as `path`, under TT-NN Visualizer's name: the ops CSV and device log.
    performance_path: Option<String>,
    /// A memory report (db.sqlite or a graph capture) of the same program, or its folder.
    profiler_path: Option<String>,
}

fn resolved(given: Option<String>) -> anyhow::Result<Option<PathBuf>> {
    let Some(text) = given.filter(|text| !text.is_empty()) else { return Ok(None) };
    // No shell stands between an agent and this server.
    let in_home = Path::new(&text).strip_prefix("~").ok().zip(std::env::home_dir());
    let path = in_home.map_or_else(|| text.clone().into(), |(rest, home)| home.join(rest));
    let path = std::path::absolute(path)?;
    // To read a pipe could take the protocol's own input, or never end.
    let is_stream = path.exists() && !path.is_dir() && !path.is_file();
    ensure!(!is_stream, "{text} is a pipe or a device; save it to a file");
    Ok(Some(path))
}

pub fn load_report(call: &mut Call<'_>, paths: Paths) -> Answer {
    let (path, performance) = (resolved(paths.path)?, resolved(paths.performance_path)?);
    ensure!(path.is_none() || performance.is_none(), "give `path` or `performance_path`, not both");
    let snapshot = match (path.or(performance), resolved(paths.profiler_path)?) {
        (Some(path), memory) => Snapshot::take(&path, memory.as_deref())?,
        (None, Some(memory)) => Snapshot::take(&memory, None)?,
        (None, None) => bail!("give a `path`, such as `generated` under the program's folder"),
    };
    let (handle, same) = call.handles.add(snapshot);
    let snapshot = call.snapshot(&handle)?;
    let (run, (answerable, unanswerable)) = (snapshot.run(), super::catalog::answerable(&snapshot));
    let place = |part| run.files().place_of(part).map(|place| place.display().to_string());
    let fault = |part| snapshot.faults.iter().find(|fault| fault.0 == part).map(|fault| &fault.1);
    let mut answer = json!({
        "answerable": answerable,
        "unanswerable": unanswerable,
        "profiler_path": place(Part::Memory),
        "performance_csv": place(Part::Ops),
        "performance_csv_problem": fault(Part::Ops),
        "performance_path": place(Part::Logs).or(place(Part::Ops)),
    });
    answer["origin"] = match snapshot.parts().next() {
        Some(Part::Ops) => json!(run.ops()?.origin()),
        Some(Part::Logs) => json!(run.logs()?.origin()),
        Some(_) => json!(run.memory()?.source.origin),
        None => Value::Null,
    };
    if !snapshot.faults.is_empty() {
        let faults = snapshot.faults.iter();
        answer["unreadable"] = Value::from_iter(faults.map(|(part, why)| (part.title(), &**why)));
    }
    if let Some(same) = same {
        answer["note"] = format!("This is the same run as {same}: no file has changed.").into();
    }
    if run.has(Part::Noc) || run.has(Part::Cluster) {
        call.leave_out("NoC traffic and cluster layouts: run `ttl-trace noc` or `ttl-trace serve`");
    }
    Ok(answer)
}
