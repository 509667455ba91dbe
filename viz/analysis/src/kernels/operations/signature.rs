//! What makes two launches launches of the same thing: name, tensors and code.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use ttl_formats::launch::{Launch, Tensor};
use ttl_formats::launch_plan::{self, LaunchPlan};
use ttl_formats::limit::Limit;
use ttl_formats::site_map::ProbeKind;
use ttl_formats::{Stored, inside};

use crate::kernels::lines::Program;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Signature {
    pub name: String,
    /// They have no names, since those are the caller's. Empty where the logs do not list them.
    pub(crate) tensors: Vec<Tensor>,
    pub(crate) grid: Option<[u32; 2]>,
    /// A hash of the kernels and of how they are launched.
    pub(crate) code: u64,
    pub(crate) probes: Option<ProbeKind>,
}

pub(crate) fn hash_of(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

impl Signature {
    /// A launch that has no record goes by its threads. How often their lines ran stands in for
    /// its shapes.
    pub(crate) fn of_unrecorded(program: &Program) -> Self {
        let mut names: Vec<&str> = program.threads.iter().map(|its| &*its.kernel).collect();
        names.dedup();
        let threads = program.threads.iter().map(|thread| {
            let lines = Vec::from_iter(thread.lines.iter().map(|line| (line.line, line.count)));
            (thread.thread, thread.nodes, lines)
        });
        Self { name: names.join("+"), code: hash_of(Vec::from_iter(threads)), ..Self::default() }
    }

    pub(crate) fn shapes(&self) -> Vec<Vec<u64>> {
        self.tensors.iter().map(|tensor| tensor.shape.clone()).collect()
    }

    /// `64x64 (x2), 32x64`. A data type or a memory is named if it is not the usual one.
    pub(crate) fn describe_tensors(&self) -> String {
        let describe = |alike: &[Tensor]| {
            let Tensor { shape, dtype, tiled, in_dram, .. } = &alike[0];
            let mut words = vec![Vec::from_iter(shape.iter().map(u64::to_string)).join("x")];
            words.extend((dtype != "bfloat16").then(|| dtype.clone()));
            words.extend((!tiled).then(|| "row-major".to_owned()));
            words.extend((!in_dram).then(|| "L1".to_owned()));
            words.extend((alike.len() > 1).then(|| format!("(x{})", alike.len())));
            words.join(" ")
        };
        Vec::from_iter(self.tensors.chunk_by(|a, b| a == b).map(describe)).join(", ")
    }

    pub(crate) fn describe_grid(&self) -> String {
        self.grid.map(|[columns, rows]| format!("{columns}x{rows}")).unwrap_or_default()
    }

    /// The name, with as much of the tensors and the grid as is known.
    pub fn describe(&self) -> String {
        let mut text = self.name.clone();
        text.extend((!self.tensors.is_empty()).then(|| format!(" of {}", self.describe_tensors())));
        text.extend(self.grid.map(|_| format!(", grid {}", self.describe_grid())));
        text
    }
}

/// Gives the launch records of one logs folder their signatures. It reads each kernel folder once.
#[derive(Debug)]
pub struct Signatures {
    folder: PathBuf,
    grids_and_codes: HashMap<String, (Option<[u32; 2]>, u64)>,
}

impl Signatures {
    pub fn new(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), grids_and_codes: HashMap::default() }
    }

    pub fn of(&mut self, launch: &Launch) -> Signature {
        // No figure depends on the kernels' text, so a folder that lacks it stands for itself.
        let read = || {
            let found = read_kernels(&self.folder, launch.kernels.as_ref());
            found.map_or((None, hash_of(&launch.kernels)), |(grid, code)| (Some(grid), code))
        };
        let (grid, code) = *self.grids_and_codes.entry(launch.kernels.clone()).or_insert_with(read);
        let nameless = |tensor: &Tensor| Tensor { name: String::new(), ..tensor.clone() };
        let tensors = launch.tensors.iter().map(nameless).collect();
        Signature { name: launch.operation.clone(), tensors, grid, code, probes: launch.probes }
    }
}

/// The same code is compiled into a new folder when the free L1 changes, or when the program
/// defines the operation again, so only the content tells.
fn read_kernels(logs: &Path, kernels: &Path) -> Option<([u32; 2], u64)> {
    let file = |name: &str| inside(logs, &kernels.join(name)).ok();
    let plan = LaunchPlan::load(&file(launch_plan::FILE_NAME)?).ok()?;
    let mut hasher = DefaultHasher::new();
    for kernel in &plan.kernels {
        let text = Limit::SMALL_FILE.read_file(&file(&kernel.source)?).ok()?;
        // Zones are moved down by blank lines, to free their ids.
        let lines = text.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
        let code = lines.filter(|line| !line.is_empty() && !line.starts_with(b"//"));
        code.for_each(|line| line.hash(&mut hasher));
    }
    serde_json::to_vec(&plan).ok()?.hash(&mut hasher);
    Some((plan.grid, hasher.finish()))
}
