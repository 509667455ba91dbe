//! What an export calls a zone, and where it says that the zone comes from.

use std::sync::Arc;

use foldhash::HashMap;

use crate::run::site_map::SiteMap;
use crate::site_table::RiscRun;
use crate::zone_site::{PerSite, SiteId};

#[derive(Clone, Debug)]
pub(super) struct Label {
    /// Labels are numbered from 0 in the order of their first use.
    pub index: usize,
    pub name: String,
    /// The Python file and line where there is a site map, else the C++ ones.
    pub source: Option<(String, u32)>,
    /// The text of that line.
    pub code: Option<String>,
    /// The zone is around a whole launch.
    pub is_frame: bool,
}

pub(super) struct Labels {
    maps: Vec<Option<Arc<SiteMap>>>,
    pub labels: Vec<Label>,
    /// By the address of the site map, since two operations may have zones that look alike.
    index: HashMap<(usize, SiteId), usize>,
    latest: PerSite<(usize, usize)>,
    notes: HashMap<&'static str, usize>,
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

    /// The index of a label that is only a remark.
    pub fn note(&mut self, text: &'static str) -> usize {
        *self.notes.entry(text).or_insert_with(|| {
            let index = self.labels.len();
            self.labels.push(Label {
                index,
                name: text.to_owned(),
                source: None,
                code: None,
                is_frame: false,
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
    let python = map.and_then(|map| {
        let thread = map.thread_on(run.track.processor)?;
        Some((&map.sources[thread.source], thread.site_of(zone)?.1.line))
    });
    let code = python.and_then(|(file, line)| file.text.lines().nth(line.checked_sub(1)? as usize));
    let cpp = || (zone.line > 0).then(|| (zone.file.clone(), zone.line));
    Label {
        index,
        name: zone.name.clone(),
        is_frame: zone.class.is_frame(),
        source: python.map(|(file, line)| (file.path.clone(), line)).or_else(cpp),
        code: code.map(|code| code.trim().to_owned()),
    }
}
