//! One compiled operation's folder under `kernels/`.

use std::cell::OnceCell;
use std::fs;

use anyhow::Context;
use ttl_compiler::{CompiledOperation, Rehearsal};
use ttl_formats::Stored;
use ttl_formats::launch_plan::{self, LaunchPlan};
use ttl_formats::site_map::{self, SiteMap};

use super::logs_folder::LogsFolder;
use super::zone_lists::Zone;

pub struct KernelFolder {
    /// Relative to the logs folder.
    pub name: String,
    pub plan: LaunchPlan,
    pub site_map: SiteMap,
    pub zones: Vec<Zone>,
    rehearsal: Rehearsal,
    failed_check: OnceCell<Option<String>>,
}

impl KernelFolder {
    /// Writes the folder, and prints the compiler's warnings.
    pub fn write(logs: &mut LogsFolder, compiled: CompiledOperation) -> anyhow::Result<Self> {
        let CompiledOperation { files, plan, site_map, warnings, rehearsal } = compiled;
        warnings.iter().for_each(super::warn_once);
        let mut names = vec![launch_plan::FILE_NAME, site_map::FILE_NAME];
        names.extend(files.iter().map(|(name, _)| name.as_str()));
        let name = logs
            .add_kernels(&plan.operation, &names)
            .with_context(|| format!("cannot write to {}", logs.path().display()))?;
        let folder = logs.path().join(&name);
        let zones = files.iter().flat_map(|(file, text)| Zone::all_in(file, text)).collect();
        for (file, text) in files {
            let path = folder.join(file);
            fs::write(&path, text).with_context(|| format!("cannot write {}", path.display()))?;
        }
        plan.save(&folder.join(launch_plan::FILE_NAME))?;
        site_map.save(&folder.join(site_map::FILE_NAME))?;
        Ok(Self { name, plan, site_map, zones, rehearsal, failed_check: OnceCell::new() })
    }

    /// The check at which a launch would stop, if there is one.
    pub fn failed_check(&self) -> Option<&str> {
        self.failed_check.get_or_init(|| self.rehearsal.first_failure()).as_deref()
    }
}
