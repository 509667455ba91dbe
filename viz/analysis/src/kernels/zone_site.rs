//! The places in kernels that open zones, each stored once.

use foldhash::HashMap;

/// The empty zones by which a kernel measures what a zone costs.
pub const PROBE_COST_ZONE: &str = "ttl-probe-cost";
/// What TT-Lang puts before the name of a user's signpost.
pub const SIGNPOST_PREFIX: &str = "ttl_";
/// Our names for two kinds of nameless data record.
pub(crate) const NOC_EVENT: &str = "NoC event";
pub(crate) const NOC_DEBUG_EVENT: &str = "NoC debug event";

/// A zone's identity. The 16-bit `timer_id` is no part of it, since two zones may share one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ZoneSite {
    pub name: String,
    /// Empty when unknown.
    pub file: String,
    /// 0 when unknown.
    pub line: u32,
    pub class: ZoneClass,
}

impl ZoneSite {
    /// Whether this is the packed form of a NoC event, whose value means nothing as a number.
    pub fn is_noc_event(&self) -> bool {
        self.line == 0 && [NOC_EVENT, NOC_DEBUG_EVENT].contains(&self.name.as_str())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ZoneClass {
    /// `BRISC-FW` and its kin, around all that a RISC does in a launch.
    Firmware,
    /// `BRISC-KERNEL` and its kin.
    Kernel,
    /// The profiler empties the marker buffer to make room for NoC events.
    BufferFlush,
    ProbeCost,
    User,
}

impl ZoneClass {
    pub fn of(name: &str) -> Self {
        let is_processor = |stem: &str| {
            // The trace profiler frames a whole replay on a node, and records no RISC's own zones.
            (stem.contains("RISC") || stem.starts_with("DM") || stem == "TRACE")
                && !stem.contains(['-', ' '])
        };
        match name.rsplit_once('-') {
            Some((stem, "FW")) if is_processor(stem) => Self::Firmware,
            Some((stem, "KERNEL")) if is_processor(stem) => Self::Kernel,
            Some(("PROFILER-NOC-QUICK", _)) => Self::BufferFlush,
            _ if name == PROBE_COST_ZONE => Self::ProbeCost,
            _ => Self::User,
        }
    }

    /// Whether the zone has slots of its own in the marker buffer, and so is never dropped.
    pub fn is_frame(self) -> bool {
        matches!(self, Self::Firmware | Self::Kernel)
    }
}

/// An index into [`ZoneSites`]. Ids rise in the order in which the input first names the sites.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SiteId(u32);

impl SiteId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Debug, Default)]
pub struct ZoneSites {
    sites: Vec<ZoneSite>,
    ids: HashMap<Vec<u8>, SiteId>,
    key: Vec<u8>,
}

impl ZoneSites {
    /// Allocates only for a site that is new.
    pub fn intern(&mut self, name: &str, file: &str, line: u32) -> SiteId {
        self.key.clear();
        for part in [name.as_bytes(), b"\n", file.as_bytes(), &line.to_le_bytes()] {
            self.key.extend_from_slice(part);
        }
        if let Some(&id) = self.ids.get(&self.key) {
            return id;
        }
        let id = SiteId(self.sites.len() as u32);
        let class = ZoneClass::of(name);
        self.sites.push(ZoneSite { name: name.to_owned(), file: file.to_owned(), line, class });
        self.ids.insert(self.key.clone(), id);
        id
    }

    pub fn all(&self) -> &[ZoneSite] {
        &self.sites
    }
}

impl std::ops::Index<SiteId> for ZoneSites {
    type Output = ZoneSite;

    fn index(&self, id: SiteId) -> &ZoneSite {
        &self.sites[id.index()]
    }
}

/// Remembers something worked out once for each site.
#[derive(Debug)]
pub(crate) struct PerSite<T>(Vec<Option<T>>);

impl<T> Default for PerSite<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> PerSite<T> {
    pub fn get_or(&mut self, site: SiteId, compute: impl FnOnce() -> T) -> &mut T {
        if self.0.len() <= site.index() {
            self.0.resize_with(site.index() + 1, || None);
        }
        self.0[site.index()].get_or_insert_with(compute)
    }
}
