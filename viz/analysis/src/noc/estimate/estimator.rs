//! Decides which chip a trace is from, and turns its commands into transfers on that chip.

use std::collections::BTreeSet;
use std::path::Path;

use serde::Serialize;
use ts_rs::TS;
use ttl_chip::noc::{NocOperation, Timing, Transfer};
use ttl_chip::{Arch, Noc, NocCoord, Product, TranslatedCoord};

use super::recording::{Command, Recording, Verb};
use super::replay::{Issue, Replay};
use super::topology::Topology;
use crate::kernels::logs::Logs;
use crate::noc::trace::Target;
use crate::warning::{Examples, Warning, WarningKind};
use crate::{Error, Result};

const MODELLED: [Arch; 2] = [Arch::Wormhole, Arch::Blackhole];

/// What told the chip.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum ArchSource {
    Option,
    Launches,
    DeviceLog,
    Topology,
    Coordinates,
    /// The coordinates fit several chips, or none.
    Assumed,
}

/// Replays the traces of one folder.
pub(crate) struct Estimator<'a> {
    pub(super) logs: &'a Logs,
    pub(super) topology: Topology,
    known: Option<(Product, ArchSource)>,
    pub warnings: Vec<Warning>,
}

impl<'a> Estimator<'a> {
    /// `arch` overrides what the folder says.
    pub fn new(logs: &'a Logs, arch: Option<Product>) -> Result<Self> {
        if logs.traces().is_empty() {
            return Err(Error::Missing {
                path: logs.folder.clone(),
                wanted: "NoC trace (noc_trace*.json)",
                remedy:
                    "Record one with `ttlc --perf-dump PROGRAM.py`, or run a tt-metal program with \
                         TT_METAL_DEVICE_PROFILER=1 and TT_METAL_DEVICE_PROFILER_NOC_EVENTS=1"
                        .to_owned(),
            });
        }
        let mut warnings = Vec::new();
        let topology = Topology::read(&logs.folder).unwrap_or_else(|error| {
            warnings.push(Warning::new(
                WarningKind::BadTopology,
                format!("{error}; going on without it"),
            ));
            Topology::default()
        });
        let log = logs.chip_info();
        if let (None, None, Some(name)) = (arch, log.arch, &log.arch_name) {
            let problem = format!(
                "its device log is from `{name}`, which has no NoC model; to time it as another chip, pass --arch"
            );
            return Err(Error::CannotEstimate { path: logs.folder.clone(), problem });
        }
        let agrees = |card: &Product| log.arch.is_none_or(|arch| arch == card.arch());
        let stated = (log.modelled_card.map(|card| (card, ArchSource::Launches)))
            .or(topology.card().filter(agrees).map(|card| (card, ArchSource::Topology)))
            .or(log.arch.map(|arch| (arch.into(), ArchSource::DeviceLog)))
            .or(topology.arch().map(|arch| (arch.into(), ArchSource::Topology)));
        // To name the card of a generation contradicts nothing.
        let differ = |wanted: Product, stated: Product| {
            wanted != stated && (stated.is_specific() || wanted.arch() != stated.arch())
        };
        if let Some((wanted, (stated, _))) =
            arch.zip(stated).filter(|(wanted, stated)| differ(*wanted, stated.0))
        {
            let message = format!(
                "{} was recorded on {stated}, but is timed as {wanted} because of --arch",
                logs.folder.display()
            );
            warnings.push(Warning::new(WarningKind::ArchMismatch, message));
        }
        let known = arch.map(|arch| (arch, ArchSource::Option)).or(stated);
        Ok(Self { logs, topology, known, warnings })
    }

    /// Reads a trace, and runs each of its chips' transfers through the model.
    pub(super) fn replay(&self, trace: &Path) -> Result<Vec<Replay>> {
        let chips = Recording::read(trace, &self.logs.progress)?.into_iter();
        chips.map(|recording| self.replay_chip(trace, recording)).collect()
    }

    fn replay_chip(&self, trace: &Path, mut recording: Recording) -> Result<Replay> {
        let cannot = |problem: String| Error::CannotEstimate { path: trace.to_owned(), problem };
        let (product, arch_source) = self.identify(&mut recording);
        let timing = Timing::of(product).map_err(|error| cannot(error.to_string()))?;
        let arch = product.arch();
        let mut unplaced = Examples::default();
        let commands = std::mem::take(&mut recording.commands);
        let mut issues = Vec::with_capacity(commands.len());
        for command in commands {
            let thread = &recording.threads[command.thread as usize];
            match self.transfer(arch, thread.track.place.node, &command) {
                Ok(transfer) => issues.push(Issue {
                    time: thread.since_start(command.time),
                    transfer,
                    thread: command.thread,
                    batch: command.batch,
                    zone: command.zone,
                    type_name: command.type_name,
                    fabric: command.fabric.map(|fabric| Box::new((fabric, command.target))),
                }),
                Err(cause) => unplaced.add(|| {
                    format!("{} of {} {cause}", &recording.names[command.type_name], thread.track)
                }),
            }
        }
        if let Some(warning) = unplaced.warning(WarningKind::UnplacedTransfer, |count, list| {
            format!("transfers cannot be placed on {arch} ({count}): {list}")
        }) {
            if issues.is_empty() {
                return Err(cannot(format!(
                    "{}. If the trace is from another chip, pass --arch",
                    warning.message
                )));
            }
            let message = format!(
                "{}: the estimate leaves out what it cannot time; {}",
                trace.display(),
                warning.message
            );
            recording.info.warnings.push(Warning { message, ..warning });
            recording.info.complete = false;
        }
        Replay::new(recording, timing, (product, arch_source), issues)
            .map_err(|error| cannot(error.to_string()))
    }

    fn identify(&self, recording: &mut Recording) -> (Product, ArchSource) {
        let targets: BTreeSet<NocCoord> = recording.targets().collect();
        // As recorded if they can be: the coordinates of one chip can pass for another's translated ones.
        let fitting = |translate| -> Vec<Arch> {
            MODELLED
                .into_iter()
                .filter(|&arch| fits(arch, recording, &targets, translate))
                .collect()
        };
        let (as_recorded, translated) = (fitting(false), fitting(true));
        let candidates = if as_recorded.is_empty() { &translated } else { &as_recorded };
        let file = recording.path.display();
        let (found, warning) = match (self.known, &candidates[..]) {
            (Some(known), [other, ..]) if !translated.contains(&known.0.arch()) => (
                known,
                Some((
                    WarningKind::ArchMismatch,
                    format!("{file}: its coordinates fit {other}, not {}", known.0),
                )),
            ),
            (Some(known), _) => (known, None),
            (None, &[only]) => ((only.into(), ArchSource::Coordinates), None),
            (None, _) if recording.commands.is_empty() => {
                ((Product::Wormhole, ArchSource::Assumed), None)
            }
            (None, several) => {
                let fit =
                    if several.is_empty() { "neither Wormhole nor" } else { "both Wormhole and" };
                let message = format!(
                    "{file}: its coordinates fit {fit} Blackhole; it is timed as Wormhole unless you pass --arch"
                );
                (
                    (Product::Wormhole, ArchSource::Assumed),
                    Some((WarningKind::ArchAssumed, message)),
                )
            }
        };
        recording.info.warnings.extend(warning.map(|(kind, message)| Warning::new(kind, message)));
        found
    }

    /// The error is a clause about the command.
    fn transfer(
        &self,
        arch: Arch,
        issuer: NocCoord,
        command: &Command,
    ) -> Result<Transfer, String> {
        let place = |node: NocCoord| {
            physical(arch, node).ok_or_else(|| format!("names {node}, which is off the chip"))
        };
        let noc = command.noc.ok_or("names no NoC")?;
        let target = match command.fabric {
            // On this chip, a fabric packet is a write to the Ethernet node that sends it.
            Some(fabric) => fabric
                .eth_channel
                .and_then(|channel| self.topology.ethernet_node(arch, channel))
                .map_or(Target::Unknown, Target::Node),
            None => command.target,
        };
        let operation = match (target, command.verb) {
            (Target::Node(node), Verb::Read) => NocOperation::Read { from: place(node)? },
            (Target::Node(node), Verb::Write) => {
                NocOperation::Write { to: place(node)?, posted: false }
            }
            (Target::Node(node), Verb::Atomic) => {
                NocOperation::Atomic { to: place(node)?, posted: false }
            }
            (Target::Rectangle(least, greatest), Verb::Write) => {
                let (least, greatest) = (place(least)?, place(greatest)?);
                let (start, end) =
                    if noc == Noc::Noc0 { (least, greatest) } else { (greatest, least) };
                // A trace records neither flag.
                NocOperation::Multicast { start, end, loopback: false, linked: false }
            }
            _ => return Err("has no known target".to_owned()),
        };
        Ok(Transfer { noc, issuer: place(issuer)?, operation, bytes: command.bytes })
    }
}

/// Some hosts leave coordinates as the kernel gave them.
pub(super) fn physical(arch: Arch, node: NocCoord) -> Option<NocCoord> {
    arch.chip().worker_grid().resolve(TranslatedCoord { x: node.x, y: node.y })
}

fn fits(arch: Arch, recording: &Recording, targets: &BTreeSet<NocCoord>, translate: bool) -> bool {
    let place = |node| physical(arch, node).filter(|_| translate).unwrap_or(node);
    let tracks = || recording.threads.iter().map(|thread| thread.track);
    let issuers: Vec<_> = tracks().map(|track| place(track.place.node)).collect();
    let targets: Vec<_> = targets.iter().copied().map(place).collect();
    Arch::candidates(&issuers, &targets).contains(&arch)
        && !targets.contains(&arch.chip().arc)
        && tracks()
            .zip(&issuers)
            .all(|(track, &node)| track.processor.risc().is_some() == arch.chip().is_tensix(node))
}
