//! A kernel's text, and the way from its lines to those that its author wrote.

use std::path::PathBuf;

use ttl_formats::Stored;
use ttl_formats::site_map::{self, ProbeKind, Site, SiteMap};

use crate::{Error, Kernel, KernelConfig, KernelSource, Result};

pub(crate) struct Source {
    /// The kernel's `__FILE__`.
    pub file_name: String,
    pub text: String,
    pub include_dirs: Vec<PathBuf>,
    site_map: Option<SiteMap>,
}

/// A line of a source file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Place {
    pub file: String,
    pub line: u32,
    pub text: String,
}

impl Source {
    pub fn load(kernel: &Kernel) -> Result<Self> {
        let absolute = |path: &PathBuf| std::path::absolute(path).map_err(Error::io(path));
        let mut include_dirs: Vec<_> =
            kernel.include_dirs.iter().map(absolute).collect::<Result<_>>()?;
        let path = match &kernel.source {
            KernelSource::Path(path) => path,
            KernelSource::Text(text) => {
                let file_name = match kernel.config {
                    KernelConfig::Reader => "reader.cpp",
                    KernelConfig::Writer => "writer.cpp",
                    KernelConfig::DataMovement { .. } => "data_movement.cpp",
                    KernelConfig::Compute(_) => "compute.cpp",
                };
                let (file_name, text) = (file_name.into(), text.clone());
                return Ok(Self { file_name, text, include_dirs, site_map: None });
            }
        };
        let bytes = std::fs::read(path).map_err(Error::io(path))?;
        include_dirs.insert(0, absolute(path)?.with_file_name(""));
        let map_path = path.with_file_name(site_map::FILE_NAME);
        let site_map = map_path.exists().then(|| SiteMap::load(&map_path)).transpose()?;
        Ok(Self {
            file_name: path.file_name().unwrap_or_default().to_string_lossy().into(),
            text: String::from_utf8_lossy(&bytes).into(),
            include_dirs,
            site_map,
        })
    }

    /// The site map beside the kernel, if it is about this kernel.
    pub fn mapped(&self) -> Option<(&SiteMap, &site_map::Thread)> {
        let map = self.site_map.as_ref()?;
        Some((map, map.thread_of(&self.file_name)?))
    }

    pub fn probes(&self) -> Option<ProbeKind> {
        self.mapped()?.0.probes
    }

    /// Whether the sites are zones that are to cost nothing. Those of a hand-written kernel are
    /// plain lines, and its own zones cost what they do on a card.
    pub fn has_free_zones(&self) -> bool {
        let is_zone = |site: &Site| self.text.contains(&format!("ScopedN({:?})", site.zone));
        self.mapped().is_some_and(|(map, thread)| {
            map.probes == Some(ProbeKind::Exact)
                && thread.sites.iter().find(|site| site.is_probed(map.mode)).is_some_and(is_zone)
        })
    }

    pub fn thread_name(&self) -> &str {
        self.mapped().map_or(&self.file_name, |(_, thread)| &thread.name)
    }

    pub fn buffer_name(&self, index: u32) -> String {
        match self.mapped().and_then(|(map, _)| map.buffer(index)) {
            Some(buffer) => format!("buffer `{}`", buffer.name),
            None => format!("circular buffer {index}"),
        }
    }

    /// The line that the site map gives for a line of the C++.
    pub fn origin(&self, cpp_line: u32) -> Option<Place> {
        let (map, thread) = self.mapped()?;
        let (file, line) = (map.sources.get(thread.source)?, thread.source_line(cpp_line)?);
        let text = file.text.lines().nth(line.checked_sub(1)? as usize).unwrap_or_default();
        Some(Place { file: file.path.clone(), line, text: text.trim().into() })
    }

    /// A line of the C++, numbered as its `#line` directives say.
    pub fn cpp_place(&self, line: u32) -> Place {
        let (mut number, mut found) = (1, "");
        for text in self.text.lines().map(str::trim) {
            let directive = text.strip_prefix("#line ").and_then(|rest| rest.split(' ').next());
            match directive.and_then(|next| next.parse().ok()) {
                Some(next) => number = next,
                None => {
                    if number == line {
                        found = text;
                    }
                    number += 1;
                }
            }
        }
        Place { file: self.file_name.clone(), line, text: found.into() }
    }
}
