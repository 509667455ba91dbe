//! The last stage, for our EmitC and tt-lang's alike: choose the probes, insert them, write C++.

use ttl_formats::scratch::Layout;
use ttl_formats::site_map::{self, InseparableSignpost, Mode, ProbeKind, Role, SiteKind};

use crate::cpp::{self, ZoneIds};
use crate::diagnostic::{Error, Result};
use crate::mlir::{Module, Op};
use crate::outline::Outline;
use crate::passes::insert_signposts::{self, PROBE_COST_ZONES, Probes};
use crate::request::Instrumentation;
use crate::silence::Silences;
use crate::sites::{self, Sites};
use crate::source::Source;

/// A RISC's marker buffer holds 125 zones, and a full one cannot be told from one that overflowed.
const ZONES_THAT_FIT: u64 = 124;
/// tt-metal flushes the buffer for a NoC event from here on, and may drop zones just before.
const RECORDS_THAT_FIT_WITH_NOC_EVENTS: u64 = 120;

/// A thread in EmitC, with its sites found.
pub struct Thread {
    pub function: Op,
    pub role: Role,
    pub outline: Outline,
    pub silences: Silences,
    /// The common run-time arguments that it has without a scratch.
    pub arguments: usize,
    sites: Sites,
}

impl Thread {
    pub fn new(
        function: Op,
        role: Role,
        outline: Outline,
        silences: Silences,
        arguments: usize,
        mode: Mode,
    ) -> Self {
        Self {
            sites: sites::find(function, &outline, mode),
            function,
            role,
            outline,
            silences,
            arguments,
        }
    }
}

/// What the device leaves for probes.
pub struct Room {
    pub l1_bytes: u64,
    pub device_profiler: bool,
    pub noc_trace: bool,
}

pub struct Choice {
    pub mode: Mode,
    pub kind: Option<ProbeKind>,
    /// Why these are not zones, or not the kind that was asked for.
    pub reason: Option<String>,
    pub scratch: Option<Layout>,
    noc_trace: bool,
}

/// The zones that `thread` could add to its own, or why its own may not fit.
pub fn spare_zones(thread: &Thread, noc_trace: bool) -> Result<u64, String> {
    let name = &thread.outline.name;
    let zones = thread
        .sites
        .most_zones
        .ok_or_else(|| format!("the trip counts of `{name}` are not known"))?;
    let spare = ZONES_THAT_FIT.checked_sub(zones);
    let spare =
        spare.ok_or_else(|| format!("`{name}` may run {zones} zones, and a RISC keeps 125"))?;
    match thread.sites.most_noc_events {
        Some(events) if events == 0 || zones == 0 || !noc_trace => Ok(spare),
        None if zones == 0 || !noc_trace => Ok(spare),
        events => events
            .and_then(|events| {
                RECORDS_THAT_FIT_WITH_NOC_EVENTS.checked_sub(zones.saturating_add(events))
            })
            .ok_or_else(|| format!("the NoC events of `{name}` could crowd out its zones")),
    }
}

pub fn choose(threads: &[Thread], wanted: Instrumentation, room: &Room) -> Result<Choice> {
    let choice = |kind, reason| Choice {
        mode: wanted.mode,
        kind,
        reason,
        scratch: None,
        noc_trace: room.noc_trace,
    };
    let reason = match wanted.probes {
        _ if wanted.mode == Mode::Off => return Ok(choice(None, None)),
        Some(ProbeKind::Exact) => return Ok(choice(wanted.probes, None)),
        Some(ProbeKind::Counters) => None,
        _ if !room.device_profiler => Some("this build of tt-metal records no zones".to_owned()),
        Some(ProbeKind::Zones) => return Ok(choice(wanted.probes, None)),
        None => match threads.iter().find_map(|thread| spare_zones(thread, room.noc_trace).err()) {
            None => return Ok(choice(Some(ProbeKind::Zones), None)),
            reason => reason,
        },
    };
    let sites = threads.iter().map(|thread| (thread.role, thread.sites.runs.len()));
    let free = room.l1_bytes;
    match Layout::fitting(sites, (free / 4) as usize) {
        None if wanted.probes.is_none() && room.device_profiler => {
            let reason = format!("the {free} B of L1 beside the buffers are too few for counters");
            Ok(choice(Some(ProbeKind::Zones), Some(reason)))
        }
        None => {
            Err(Error::new(format!("counters do not fit in the {free} B of L1 beside the buffers"))
                .help("make a buffer smaller, or use `--probes zones` or `--probes exact`"))
        }
        scratch => Ok(Choice { scratch, ..choice(Some(ProbeKind::Counters), reason) }),
    }
}

fn counters_start(thread: &Thread, choice: &Choice) -> String {
    let Some(layout) = choice.scratch else { return String::new() };
    let slices = thread.role.riscs().iter().map(|&risc| format!(", {}", layout.first_word(risc)));
    let (nested, sites, records) =
        (choice.mode == Mode::Signposts, thread.sites.runs.len(), layout.records);
    let (slices, argument) = (slices.collect::<String>(), thread.arguments);
    format!(
        "ttl::counters::begin<{nested}, {sites}, {records}{slices}>(get_common_arg_val<uint32_t>({argument}));"
    )
}

/// Runs the signpost pass on `thread`, which is in `module`.
pub fn insert_probes(
    module: &mut Module,
    thread: &Thread,
    choice: &Choice,
    source: &Source<'_>,
) -> Result<()> {
    let probes = Probes {
        mode: choice.mode,
        kind: choice.kind,
        calibrates: spare_zones(thread, choice.noc_trace)
            .is_ok_and(|spare| spare >= PROBE_COST_ZONES),
        counters_start: counters_start(thread, choice),
    };
    module.run(insert_signposts::NAME, |function| match function == thread.function {
        true => insert_signposts::run(function, &thread.sites, &probes, source),
        false => Ok(()),
    })
}

/// A name for the thread's file that no earlier thread has.
pub fn file_name(thread: &Thread, earlier: &[site_map::Thread]) -> String {
    let plain = format!("{}.cpp", thread.outline.name);
    match earlier.iter().any(|other| other.cpp == plain) {
        true => format!("{}_{}.cpp", thread.outline.name, earlier.len()),
        false => plain,
    }
}

/// The kernel's text, and the thread's part of the site map.
pub fn write(
    thread: Thread,
    mode: Mode,
    cpp: String,
    preamble: &str,
    body: &str,
    ids: &mut ZoneIds,
) -> (String, site_map::Thread) {
    let Thread { role, outline, silences, sites, .. } = thread;
    let mut sites: Vec<_> = sites.runs.into_iter().map(|run| run.site).collect();
    let layout = cpp::lay_out(&cpp, preamble, body, &mut sites, ids);
    let has_site = |line, signpost: bool| {
        sites.iter().any(|site| site.line == line && (site.kind == SiteKind::Signpost) == signpost)
    };
    let silent_lines = silences.explain(&outline, |line| has_site(line, false));
    let without_site = outline
        .regions
        .iter()
        .filter(|region| mode == Mode::Signposts && !has_site(region.line, true));
    let inseparable_signposts = without_site.filter_map(|region| {
        let mut inside = silent_lines
            .iter()
            .filter(|silent| (region.line..=region.end.line).contains(&silent.line));
        let fused_into = inside.find_map(|silent| match silent.reason {
            site_map::Silence::FusedInto(line) => Some(line),
            _ => None,
        })?;
        Some(InseparableSignpost { name: region.name.clone(), line: region.line, fused_into })
    });
    let described = site_map::Thread {
        inseparable_signposts: inseparable_signposts.collect(),
        name: outline.name,
        role,
        source: outline.source,
        lines: outline.lines,
        cpp,
        sites,
        control_lines: layout.control_lines,
        silent_lines,
    };
    (layout.text, described)
}
