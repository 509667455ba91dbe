//! Sums the site table by zone name and RISC, for the `zones` and `signposts` reports.

use foldhash::{HashMap, HashSet};
use ttl_chip::{Cycles, NocCoord};
use ttl_formats::site_map::ProbeKind;

use crate::kernels::site_table::{RiscRun, SiteTotal, Tally};
use crate::kernels::zone_site::{PerSite, SiteId, ZoneSites};
use crate::track::{LaunchId, Processor};

/// What sets a row apart, beside its zone. `None` means "all of them".
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Group {
    pub launch: Option<LaunchId>,
    pub chip: Option<u32>,
    pub node: Option<NocCoord>,
    pub processor: Processor,
}

impl Group {
    pub fn of_risc(processor: Processor) -> Self {
        Self { launch: None, chip: None, node: None, processor }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Total {
    pub group: Group,
    /// The first site of this name, and whether it is the only one.
    pub site: SiteId,
    pub one_site: bool,
    pub recorded: Tally,
    /// The probes' cost is taken off, where that is known.
    pub net: Tally,
    /// This is the figure to show: see [`Totals::add`].
    pub shown: Tally,
    pub own: Cycles,
    pub summed: bool,
    matched: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Totals {
    pub rows: Vec<Total>,
    /// Zones of one name at different source lines stay apart.
    by_site: bool,
    index: HashMap<(Group, SiteId), usize>,
    first_of_name: HashMap<String, SiteId>,
    representative: PerSite<SiteId>,
    /// The source files of the kernels that overflowed in each group.
    overflowed: HashSet<(Group, String)>,
}

impl Totals {
    pub fn new(by_site: bool) -> Self {
        Self { by_site, ..Self::default() }
    }

    /// The one site that stands for all of the same name.
    pub fn representative(&mut self, site: SiteId, sites: &ZoneSites) -> SiteId {
        if self.by_site {
            return site;
        }
        let first = || *self.first_of_name.entry(sites[site].name.clone()).or_insert(site);
        *self.representative.get_or(site, first)
    }

    pub fn row_of(&mut self, group: Group, site: SiteId, sites: &ZoneSites) -> Option<usize> {
        let key = (group, self.representative(site, sites));
        self.index.get(&key).copied()
    }

    /// Call once for each run, whichever of its sites are then added.
    pub fn note_overflow(&mut self, group: Group, run: &RiscRun<'_>) {
        let sites = run.totals.iter().map(|total| &run.sites[total.site]);
        for site in sites.take_while(|_| run.overflowed).filter(|site| !site.class.is_frame()) {
            self.overflowed.insert((group, site.file.clone()));
        }
    }

    /// Returns the row. Zones are shown as recorded, so that they agree with every other reader
    /// of the device log; counters have no other reader, and are shown without the probes' cost.
    pub fn add(&mut self, group: Group, run: &RiscRun<'_>, total: &SiteTotal) -> usize {
        let key = (group, self.representative(total.site, run.sites));
        let index = *self.index.entry(key).or_insert(self.rows.len());
        if index == self.rows.len() {
            let (recorded, net, shown) = Default::default();
            let (one_site, own, summed, matched) = (true, Cycles(0), false, true);
            let site = total.site;
            self.rows.push(Total {
                group,
                site,
                one_site,
                recorded,
                net,
                shown,
                own,
                summed,
                matched,
            });
        }
        let row = &mut self.rows[index];
        let is_frame = run.sites[total.site].class.is_frame();
        let net = total.net(run.probe_cost.filter(|_| !is_frame));
        let shown = if run.probes == ProbeKind::Zones { total.tally } else { net };
        row.recorded.merge(&total.tally);
        row.net.merge(&net);
        row.shown.merge(&shown);
        row.own += if total.nested == 0 { total.own.min(shown.total) } else { total.own };
        row.one_site &= row.site == total.site;
        row.summed |= total.summed;
        row.matched &= total.matched && (is_frame || !run.overflowed);
        index
    }

    /// A kernel that overflowed in one launch may have lost a zone that it shows in another.
    pub fn is_complete(&self, row: &Total, sites: &ZoneSites) -> bool {
        let site = &sites[row.site];
        let may_be_dropped = !self.overflowed.is_empty()
            && !site.class.is_frame()
            && self.overflowed.contains(&(row.group, site.file.clone()));
        row.matched && !may_be_dropped
    }
}
