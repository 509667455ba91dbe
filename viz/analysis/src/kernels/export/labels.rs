//! What an export calls a zone, and where it says that the zone comes from.

use std::sync::Arc;

use foldhash::HashMap;
use ttl_formats::site_map::{ProbeKind, SiteKind, SiteMap};

use crate::kernels::lines::LineSite;
use crate::kernels::site_table::RiscRun;
use crate::kernels::zone_site::{PerSite, SiteId};
use crate::track::{Processor, Track};

#[derive(Clone, Debug)]
pub(crate) struct Label {
    /// Labels are numbered from 0 in the order of their first use.
    pub index: usize,
    pub name: String,
    /// The Python file and line where there is a site map, else the C++ ones.
    pub source: Option<(String, u32)>,
    /// The text of that line.
    pub code: Option<String>,
    /// The zone is around a whole launch.
    pub is_frame: bool,
    /// The Python line and what it does there, from the site map or else from TT-Lang's names.
    pub site: Option<(u32, SiteKind)>,
}

pub(crate) struct Labels {
    maps: Vec<Option<Arc<SiteMap>>>,
    pub labels: Vec<Label>,
    /// The key has the address of the site map, since two operations may have zones that look
    /// alike.
    index: HashMap<(usize, SiteId), usize>,
    latest: PerSite<(usize, usize)>,
    notes: HashMap<String, usize>,
}

impl Labels {
    /// `maps` has the site map of each launch record.
    pub fn new(maps: Vec<Option<Arc<SiteMap>>>) -> Self {
        Self {
            maps,
            labels: Vec::new(),
            index: HashMap::default(),
            latest: PerSite::default(),
            notes: HashMap::default(),
        }
    }

    /// If the run's timeline is cut short: a label that says why, and its last zone's end.
    pub fn cut(&mut self, run: &RiscRun<'_>) -> Option<(usize, Option<i64>)> {
        run.timeline_cut.then(|| {
            let inner = run.zones.iter().filter(|zone| !run.sites[zone.site].class.is_frame());
            let label = self.note(match run.probes {
                ProbeKind::Zones => "timeline cut short: the marker buffer is full",
                _ => "timeline cut short: only the first intervals are kept",
            });
            (label, inner.map(|zone| zone.span.end()).max())
        })
    }

    /// The function that a RISC runs in a launch, or else the RISC.
    pub fn thread_name<'a>(&'a self, record: usize, processor: &'a Processor) -> &'a str {
        let thread = self.maps[record].as_deref().and_then(|map| processor.thread_in(map));
        thread.map_or(processor.name(), |thread| &thread.name)
    }

    /// A stretch of a launch's critical path.
    pub fn leg(&mut self, record: usize, Track { place, processor }: Track) -> usize {
        let (name, node) = (self.thread_name(record, &processor), place.node);
        let text = format!("{name} on node ({},{})", node.x, node.y);
        self.note(&text)
    }

    /// The index of a label that is only a remark.
    fn note(&mut self, text: &str) -> usize {
        *self.notes.entry(text.to_owned()).or_insert_with(|| {
            let index = self.labels.len();
            self.labels.push(Label {
                index,
                name: text.to_owned(),
                source: None,
                code: None,
                is_frame: false,
                site: None,
            });
            index
        })
    }

    #[inline]
    pub fn of(&mut self, run: &RiscRun<'_>, site: SiteId) -> &Label {
        let map = run.record.and_then(|record| self.maps[record].as_deref());
        let address = map.map_or(0, |map| std::ptr::from_ref(map).addr());
        let latest = self.latest.get_or(site, || (usize::MAX, 0));
        if latest.0 != address {
            let index = *self.index.entry((address, site)).or_insert_with(|| {
                self.labels.push(label(self.labels.len(), run, site, map));
                self.labels.len() - 1
            });
            *latest = (address, index);
        }
        &self.labels[latest.1]
    }
}

fn label(index: usize, run: &RiscRun<'_>, site: SiteId, map: Option<&SiteMap>) -> Label {
    let zone = &run.sites[site];
    let mapped = map.and_then(|map| {
        let thread = run.track.processor.thread_in(map)?;
        Some((&map.sources[thread.source], zone.site_in(thread)?.1))
    });
    let python = mapped.map(|(file, site)| (file, site.line));
    let named = || LineSite::from_name(&zone.name).map(|(_, site)| (site.line, site.kind));
    let code = python.and_then(|(file, line)| file.text.lines().nth(line.checked_sub(1)? as usize));
    let cpp = || (zone.line > 0).then(|| (zone.file.clone(), zone.line));
    Label {
        index,
        name: zone.name.clone(),
        is_frame: zone.class.is_frame(),
        site: mapped.map(|(_, site)| (site.line, site.kind)).or_else(named),
        source: python.map(|(file, line)| (file.path.clone(), line)).or_else(cpp),
        code: code.map(|code| code.trim().to_owned()),
    }
}
