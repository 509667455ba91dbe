//! Which probes produced a report's figures, and what they cost.

use serde::Serialize;
use ts_rs::TS;
use ttl_chip::Cycles;
use ttl_formats::site_map::{ProbeKind, SiteMap};

use crate::kernels::site_table::{RiscRun, Tally};
use crate::text;

pub(super) const ISSUE_NOTE: &str = "Compute RISCs (TRISC_0 unpack, TRISC_1 math, TRISC_2 pack) time \
    the issue of work: queued work shows up in whichever later statement has to wait for it.";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, TS)]
pub struct Probes {
    /// `None` if the launches differ.
    pub kind: Option<ProbeKind>,
    /// Why `auto` did not take zones, as a clause after "because".
    pub reason: Option<String>,
    /// What an empty interval reads, on average over the RISCs. `None` if it was not measured.
    pub cost: Option<Cycles>,
}

impl Probes {
    /// One sentence or two. `subtracted` says where the cost was taken out.
    pub(super) fn describe(&self, subtracted: &str) -> String {
        let reason = self.reason.as_ref().map(|reason| format!(", because {reason}"));
        let reason = reason.unwrap_or_default();
        let kind = match self.kind {
            Some(ProbeKind::Zones) => "zones",
            Some(ProbeKind::Counters) => "counters",
            Some(ProbeKind::Exact) => {
                return format!(
                    "Probes: exact{reason}; the emulator counts every cycle, at no cost."
                );
            }
            None => "of several kinds",
        };
        let cost = match self.cost {
            Some(cost) => {
                format!("Their cost, {} cycles an interval, is {subtracted}.", text::cycles(cost))
            }
            None => "Their cost was not measured and is still in the figures.".to_owned(),
        };
        format!("Probes: {kind}{reason}. {cost}")
    }
}

#[derive(Debug, Default)]
pub(super) struct ProbesSeen {
    probes: Option<Probes>,
    costs: Tally,
}

impl ProbesSeen {
    pub fn add(&mut self, run: &RiscRun<'_>, map: Option<&SiteMap>) {
        let probes = self.probes.get_or_insert_with(|| Probes {
            kind: Some(run.probes),
            reason: map.and_then(|map| map.probes_reason.clone()),
            cost: None,
        });
        probes.kind.take_if(|kind| *kind != run.probes);
        if let Some(cost) = run.probe_cost {
            self.costs.add(cost.per_interval);
        }
    }

    pub fn finish(self) -> Option<Probes> {
        self.probes.map(|probes| Probes { cost: self.costs.mean(), ..probes })
    }
}
