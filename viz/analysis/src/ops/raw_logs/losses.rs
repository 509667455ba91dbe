//! Says what the host's files or the chips' lack of each other.

use std::collections::BTreeMap;
use std::path::Path;

use foldhash::HashMap;

use super::host_zones::HostZones;
use super::join::Line;
use super::launches::LaunchFigures;
use super::messages::{Host, HostOp};
use crate::find::RawLogs;
use crate::text::{clip, plural, printable};
use crate::warning::{Examples, Warning, WarningKind};

const CURE: &str = "If the profiler's buffer was full, raise `--op-support-count` of `python -m \
                    tracy`, or call `ttnn.ReadDeviceProfiler(device)` more often";

pub(super) fn of_host_zones(host: &Host, zones: &HostZones, file: &Path) -> Option<Warning> {
    let mut lost = Examples::default();
    for op in host.ops.iter().filter(|op| zones.of(op).is_none()) {
        lost.add(|| called(op));
    }
    lost.warning(WarningKind::MissingParts, |count, list| {
        format!("{} lacks the host time of {}: {list}", file.display(), plural(count, "op"))
    })
}

fn called(op: &HostOp) -> String {
    let mut words = clip(&printable(&op.program.op_code), 60);
    words.extend(op.call_count.map(|call| format!(", call {call}")));
    words.extend(op.chip.map(|chip| format!(" on chip {chip}")));
    words
}

pub(super) fn of_launches(
    host: &Host,
    launches: &[LaunchFigures],
    lines: &[Line],
    files: &RawLogs,
    device_file: Option<&Path>,
) -> Vec<Warning> {
    let Some(device_file) = device_file else {
        let message = format!(
            "{} has no device times; they come from cpp_device_perf_report.csv or \
             profile_log_device.csv, which tt-metal writes when the device is closed",
            files.folder.display()
        );
        return vec![Warning::new(WarningKind::NoDeviceLog, message)];
    };
    let file = device_file.display();
    let (mut lost, mut unnamed) = (Examples::default(), Examples::default());
    for &line in lines {
        match line {
            Line::Op(at) if host.ops[at].chip.is_some() && host.ops[at].trace.is_none() => {
                lost.add(|| called(&host.ops[at]));
            }
            Line::Unnamed(at) => {
                let LaunchFigures { call_count, chip, .. } = launches[at];
                unnamed.add(|| format!("call {call_count} on chip {chip}"));
            }
            _ => {}
        }
    }
    let lost = lost.warning(WarningKind::MissingParts, |count, list| {
        format!("{file} lacks {} that the host launched: {list}. {CURE}", plural(count, "op"))
    });
    let short = short_replays(host, launches, lines);
    let short = short.warning(WarningKind::MissingParts, |_, list| {
        format!("{file} lacks replayed ops, so those replays look too short: {list}. {CURE}")
    });
    let unnamed = unnamed.warning(WarningKind::MissingParts, |count, list| match &files.messages {
        Some(messages) => format!(
            "{} does not name {} of {file}; the times count, as `(unnamed)`: {list}",
            messages.display(),
            plural(count, "op")
        ),
        None => format!(
            "{file} has no tracy_ops_data.csv beside it, so the ops have no names or tensors; \
             record with `python -m tracy -r`"
        ),
    });
    [lost, short, unnamed].into_iter().flatten().collect()
}

fn short_replays(host: &Host, launches: &[LaunchFigures], lines: &[Line]) -> Examples {
    let mut recorded = BTreeMap::<_, usize>::new();
    for key in host.ops.iter().filter_map(|op| op.trace.zip(op.chip)) {
        *recorded.entry(key).or_default() += 1;
    }
    let mut found = HashMap::<_, usize>::default();
    for launch in lines.iter().filter_map(|line| Some(&launches[line.launch()?])) {
        *found.entry((launch.trace, launch.chip, launch.replay)).or_default() += 1;
    }
    let mut short = Examples::default();
    for ((trace, chip), all) in recorded {
        for replay in 1..=host.replays_of(trace, chip).len() as u64 {
            let found = found.get(&(Some(trace), chip, Some(replay))).copied().unwrap_or(0);
            if found < all {
                short.add(|| {
                    format!("replay {replay} of trace {trace} has {found} of {all} on chip {chip}")
                });
            }
        }
    }
    short
}
