//! `noc_trace_dev<chip>_ID<run host id>.json`: one flat array, by node, RISC and time.

use std::io::{self, Write};

use serde_json::json;
use ttl_chip::Risc;

use super::zones::{Zone, Zones};
use super::{ChipLog, write_whole};
use crate::Result;
use crate::grid::Grid;
use crate::interface::NocEvent;
use crate::sim::{KernelRun, MarkerKind, TracedEvent};

/// tt-metal counts a transfer in pieces of this size.
const SIZE_STEP: u32 = 32;
const UNICAST_CHANNEL: i8 = 1;
const MULTICAST_CHANNEL: i8 = 4;

pub(crate) fn write_noc_trace(log: &ChipLog, operation: &str) -> Result<()> {
    let path = log.folder.join(format!("noc_trace_dev{}_ID{}.json", log.chip, log.run_host_id));
    let mut runs: Vec<&KernelRun> = log.runs.iter().collect();
    runs.sort_by_key(|run| (log.grid.physical(run.node), run.thread.risc));
    write_whole(&path, |out| {
        let (mut zones, mut separator) = (Zones::default(), "");
        out.write_all(b"[")?;
        for run in runs {
            let node = log.grid.physical(run.node);
            let common = format!(
                r#"{{"op_name":{},"proc":"{}","run_host_id":{},"src_device_id":{},"sx":{},"sy":{}"#,
                json!(operation),
                run.thread.risc.name(),
                log.run_host_id,
                log.chip,
                node.x,
                node.y
            );
            let mut open = |out: &mut io::BufWriter<_>, time: u64| {
                let before = std::mem::replace(&mut separator, ",");
                write!(out, "{before}\n{common},\"timestamp\":{}", log.epoch + time)
            };
            let mut zone_rows = zone_rows(run, &mut zones).into_iter().peekable();
            for event in run.recording.noc_events.iter().map(Some).chain([None]) {
                let is_before =
                    |(time, _): &(u64, String)| event.is_none_or(|event| *time <= event.time);
                while let Some((time, fields)) = zone_rows.next_if(is_before) {
                    open(out, time)?;
                    out.write_all(fields.as_bytes())?;
                }
                if let Some(event) = event {
                    open(out, event.time)?;
                    write_event(out, log.grid, event)?;
                }
            }
        }
        out.write_all(b"\n]\n")
    })
}

/// The user's zones, and the kernel's own on a RISC that moves data.
fn zone_rows(run: &KernelRun, zones: &mut Zones) -> Vec<(u64, String)> {
    let row = |zone: &Zone, time, phase| {
        (time, format!(r#","zone":{},"zone_phase":"ZONE_{phase}"}}"#, json!(zone.name)))
    };
    let markers = run.recording.markers.iter().filter_map(|marker| match marker.kind {
        MarkerKind::Start => Some(row(zones.get(run, marker.site), marker.time, "START")),
        MarkerKind::End => Some(row(zones.get(run, marker.site), marker.time, "END")),
        MarkerKind::Data(_) => None,
    });
    let mut rows: Vec<_> = markers.collect();
    if matches!(run.thread.risc, Risc::Brisc | Risc::Ncrisc) {
        let [_, kernel] = Zone::built_in(run.thread.risc);
        rows.insert(0, row(&kernel, run.start, "START"));
        rows.push(row(&kernel, run.end, "END"));
    }
    rows
}

fn write_event(out: &mut impl Write, grid: &Grid, traced: &TracedEvent) -> io::Result<()> {
    let (name, channel) = match traced.event {
        NocEvent::Read => ("READ", -1),
        NocEvent::ReadBarrierStart => ("READ_BARRIER_START", -1),
        NocEvent::ReadBarrierEnd => ("READ_BARRIER_END", -1),
        NocEvent::Write => ("WRITE_", UNICAST_CHANNEL),
        NocEvent::WriteMulticast => ("WRITE_MULTICAST", MULTICAST_CHANNEL),
        NocEvent::WriteBarrierStart => ("WRITE_BARRIER_START", -1),
        NocEvent::WriteBarrierEnd => ("WRITE_BARRIER_END", -1),
        NocEvent::WriteFlush => ("WRITE_FLUSH", -1),
        NocEvent::FullBarrier => ("FULL_BARRIER", -1),
        NocEvent::AtomicBarrier => ("ATOMIC_BARRIER", -1),
        NocEvent::SemaphoreInc => ("SEMAPHORE_INC", UNICAST_CHANNEL),
        NocEvent::SemaphoreWait => ("SEMAPHORE_WAIT", -1),
        NocEvent::SemaphoreSet => ("SEMAPHORE_SET", -1),
        NocEvent::SemaphoreSetRemote => ("SEMAPHORE_SET_REMOTE", UNICAST_CHANNEL),
        NocEvent::SemaphoreSetMulticast => ("SEMAPHORE_SET_MULTICAST", MULTICAST_CHANNEL),
        NocEvent::SemaphoreIncMulticast => ("SEMAPHORE_INC_MULTICAST", MULTICAST_CHANNEL),
    };
    let (noc, bytes) = (traced.noc.name(), traced.bytes.next_multiple_of(SIZE_STEP));
    write!(out, r#","type":"{name}","noc":"{noc}","vc":{channel},"num_bytes":{bytes}"#)?;
    let start = grid.multicast_start(traced.coordinates).map(|corner| corner.position);
    let end = grid.endpoint(traced.coordinates).map(|corner| corner.position);
    match (start, end) {
        _ if bytes == 0 => {}
        (Some(start), Some(end)) if traced.event == NocEvent::WriteMulticast => write!(
            out,
            r#","mcast_start_x":{},"mcast_start_y":{},"mcast_end_x":{},"mcast_end_y":{}"#,
            start.x, start.y, end.x, end.y
        )?,
        // A semaphore's multicast gives only its first corner.
        (Some(to), _) if channel == MULTICAST_CHANNEL => {
            write!(out, r#","dx":{},"dy":{}"#, to.x, to.y)?
        }
        (_, Some(to)) => write!(out, r#","dx":{},"dy":{}"#, to.x, to.y)?,
        (_, None) => {}
    }
    out.write_all(b"}")
}
