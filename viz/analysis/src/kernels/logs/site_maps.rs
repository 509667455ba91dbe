//! The site maps of a logs folder, each loaded once, when first needed.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use foldhash::HashMap;
use ttl_formats::launch::Launch;
use ttl_formats::site_map::{self, Site, SiteMap, Thread};
use ttl_formats::{Stored, inside};

use crate::Result;
use crate::kernels::zone_site::ZoneSite;
use crate::track::Processor;

#[derive(Debug)]
pub struct SiteMaps {
    folder: PathBuf,
    loaded: Mutex<HashMap<String, Option<Arc<SiteMap>>>>,
}

impl SiteMaps {
    pub(super) fn new(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), loaded: Mutex::default() }
    }

    /// `None` for kernels that our compiler did not make.
    pub fn of(&self, launch: &Launch) -> Result<Option<Arc<SiteMap>>> {
        let mut loaded = self.loaded.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(map) = loaded.get(&launch.kernels) {
            return Ok(map.clone());
        }
        let file = Path::new(&launch.kernels).join(site_map::FILE_NAME);
        let load = || SiteMap::load(&inside(&self.folder, &file)?);
        let map = self.folder.join(&file).exists().then(load).transpose()?.map(Arc::new);
        loaded.insert(launch.kernels.clone(), map.clone());
        Ok(map)
    }

    /// The map of each of `launches`.
    pub fn of_all(&self, launches: &[Launch]) -> Result<Vec<Option<Arc<SiteMap>>>> {
        launches.iter().map(|launch| self.of(launch)).collect()
    }
}

impl Processor {
    /// The thread that runs on it.
    pub fn thread_in(self, map: &SiteMap) -> Option<&Thread> {
        let risc = self.risc()?;
        map.threads.iter().find(|thread| thread.role.riscs().contains(&risc))
    }
}

impl ZoneSite {
    /// The site that its name and C++ line belong to, with its index.
    pub fn site_in<'a>(&self, thread: &'a Thread) -> Option<(usize, &'a Site)> {
        let is_it = |site: &Site| site.cpp_lines.first == self.line && site.zone == self.name;
        thread.sites.iter().enumerate().find(|(_, site)| is_it(site))
    }
}
