//! The names and places of zones.

use std::collections::HashMap;

use ttl_chip::Risc;
use ttl_formats::zone_id::zone_id;

use crate::sim::KernelRun;
use crate::toolchain::c_string;

pub(super) struct Zone {
    pub name: String,
    pub file: String,
    pub line: u32,
    pub id: u16,
}

impl Zone {
    fn new(name: &str, file: &str, line: u32) -> Self {
        Self { name: name.into(), file: file.into(), line, id: zone_id(name, file, line) }
    }

    /// A RISC's built-in zones: around its firmware, and around its kernel. Their files'
    /// folder is how readers know a modelled log from a measured one.
    pub fn built_in(risc: Risc) -> [Self; 2] {
        let name = risc.name().split('_').next().unwrap_or_default();
        let file = name.to_lowercase();
        [("FW", ""), ("KERNEL", "k")].map(|(part, suffix)| {
            Self::new(&format!("{name}-{part}"), &format!("ttl-emulator/{file}{suffix}.cc"), 1)
        })
    }
}

/// Reads each zone's text from its kernel once.
#[derive(Default)]
pub(super) struct Zones(HashMap<(*const crate::toolchain::Image, u32), Zone>);

impl Zones {
    /// A kernel with free zones has no others, so their numbers stand for the text's addresses.
    pub fn of_site(&mut self, run: &KernelRun, index: usize) -> Option<&Zone> {
        let (_, thread) = run.thread.source.mapped()?;
        let site = thread.sites.get(index)?;
        let new = || Zone::new(&site.zone, &thread.cpp, site.cpp_lines.first);
        Some(self.0.entry((&*run.thread.image, index as u32)).or_insert_with(new))
    }

    pub fn get(&mut self, run: &KernelRun, site: u32) -> &Zone {
        let image = &*run.thread.image;
        self.0.entry((image, site)).or_insert_with(|| {
            let text = c_string(image.host_text(site).unwrap_or_default());
            let mut fields = text.rsplitn(3, '\n');
            let [line, file, name] = std::array::from_fn(|_| fields.next().unwrap_or_default());
            Zone::new(name, file, line.parse().unwrap_or(0))
        })
    }
}
