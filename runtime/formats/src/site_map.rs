//! The site map: which generated C++ belongs to which source line.
//!
//! The compiler writes one for every operation, profiled or not. It holds the source text, so that
//! a logs folder can be read on another machine.

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use ttl_chip::{Bytes, Risc};

pub const VERSION: u32 = 1;
pub const FILE_NAME: &str = "site_map.json";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct SiteMap {
    pub version: u32,
    pub operation: String,
    pub mode: Mode,
    /// `None` when `mode` is `Off`.
    pub probes: Option<ProbeKind>,
    /// Why `--probes auto` did not take zones, as a clause that follows "because".
    pub probes_reason: Option<String>,
    /// This repeats the launch plan's. It decides how long a product takes.
    #[serde(default)]
    #[ts(skip)]
    pub math_fidelity: super::launch_plan::MathFidelity,
    pub sources: Vec<SourceFile>,
    pub buffers: Vec<Buffer>,
    pub threads: Vec<Thread>,
    /// Only the built-in compiler knows this.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[ts(skip)]
    pub arithmetic: Vec<Arithmetic>,
}

/// A part of a compute line whose result changes only when the blocks of some buffers do.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Arithmetic {
    pub line: u32,
    /// Several only if all of them are waited for outside the line's loop.
    pub buffers: Vec<u32>,
    /// Roughly, of the line's cost.
    pub share: f64,
}

/// What the probes measure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    Off,
    /// Every site that is not a signpost.
    Lines,
    /// The user's `ttl.signpost` regions.
    Signposts,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum ProbeKind {
    Zones,
    Counters,
    Exact,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct SourceFile {
    pub path: String,
    pub text: String,
}

/// A dataflow buffer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Buffer {
    /// tt-metal's circular-buffer index.
    pub index: u32,
    /// The Python variable that holds it.
    pub name: String,
    /// A row-major block takes as many as its elements would fill.
    pub block_tiles: u32,
    /// Only a row-major block has this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub block_elements: Option<u32>,
    pub block_count: u32,
    pub tile_size: Bytes,
    pub added_by_compiler: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Reader,
    Writer,
    Compute,
}

impl Role {
    pub fn of(risc: Risc) -> Self {
        match risc {
            Risc::Ncrisc => Role::Reader,
            Risc::Brisc => Role::Writer,
            _ => Role::Compute,
        }
    }

    /// The RISCs that run a thread of this role.
    pub fn riscs(self) -> &'static [Risc] {
        match self {
            Role::Reader => &[Risc::Ncrisc],
            Role::Writer => &[Risc::Brisc],
            Role::Compute => &[Risc::Trisc0, Risc::Trisc1, Risc::Trisc2],
        }
    }
}

/// A range of 1-based lines that includes both ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct LineRange {
    pub first: u32,
    pub last: u32,
}

impl LineRange {
    pub fn contains(self, line: u32) -> bool {
        (self.first..=self.last).contains(&line)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Thread {
    /// The Python function's name.
    pub name: String,
    pub role: Role,
    /// Index into [`SiteMap::sources`].
    pub source: usize,
    /// They run from the `def` to the end of the function.
    pub lines: LineRange,
    /// The kernel's file name in the same folder. Also its `__FILE__` in logs and in DWARF.
    pub cpp: String,
    /// They are in the order of the C++. A site's index here is its identity in counters.
    ///
    /// In `Signposts` mode the signposts come with the line sites, which then have no probes.
    pub sites: Vec<Site>,
    /// Loop and branch headers, which lie outside every site: `(C++ line, source line)`.
    pub control_lines: Vec<(u32, u32)>,
    /// Statements that have no code of their own.
    pub silent_lines: Vec<SilentLine>,
    /// Signposts that cut a fused group, and so have no site.
    pub inseparable_signposts: Vec<InseparableSignpost>,
}

/// One contiguous run of C++ with one source line and kind.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Site {
    /// The zone's name. Several sites may share it; `cpp_lines.first` tells them apart.
    pub zone: String,
    /// The first line of the statement, or of the `with` item.
    pub line: u32,
    pub kind: SiteKind,
    /// A push or pop that the program does not spell out.
    pub implicit: bool,
    /// The [`Buffer::index`] that the site waits for, releases or copies.
    pub buffer: Option<u32>,
    /// The index among the launch's tensors of the one that the site copies to or from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(skip)]
    pub tensor: Option<usize>,
    /// With zones, `first` holds the macro, so it is the `source line` of the device log's rows.
    pub cpp_lines: LineRange,
    /// A fused line is entered once per DST pass. The executions of one instance of a line are the
    /// largest `entries / entries_per_execution` among its sites.
    pub entries_per_execution: u32,
    /// An unrolled loop or an inlined function leaves several instances of a line, which add up.
    #[serde(default)]
    pub instance: u32,
    /// The index of the signpost site around this one.
    pub parent: Option<usize>,
    /// What one entry does.
    pub work: Work,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum SiteKind {
    /// Arithmetic, tile operations, or the issue of transfers.
    Work,
    /// Waits for the NoC: a copy's barrier, or a pipe's handshake.
    NocWait,
    CbReserve,
    CbWait,
    CbPush,
    CbPop,
    /// A `with ttl.signpost(..)` region.
    Signpost,
}

/// The work of one entry into a site, counted from the code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(default)]
pub struct Work {
    pub dram_read: Bytes,
    pub dram_written: Bytes,
    /// Read from or written to the L1 of a node, pipes included.
    pub l1_moved: Bytes,
    pub transfers: u64,
    /// Products of two 32x32 tiles.
    pub matmul_tiles: u64,
    /// Other tile operations of the matrix unit: add, subtract, multiply, reduce, broadcast.
    pub fpu_tiles: u64,
    /// Tile operations of the vector unit.
    pub sfpu_tiles: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct SilentLine {
    pub line: u32,
    pub reason: Silence,
}

/// Why a statement has no code of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Silence {
    /// Never reached, or its result is never used.
    Dead,
    /// Worked out at compile time, or only gives another name to a value.
    Constant,
    /// The given line already does the same work.
    MergedInto(u32),
    /// Computed as a part of the given line.
    FusedInto(u32),
    /// Calls a function whose figures begin at the given line.
    InlinedAt(u32),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct InseparableSignpost {
    pub name: String,
    pub line: u32,
    /// The line that the fused group's work is located at.
    pub fused_into: u32,
}

impl SiteMap {
    /// The thread whose kernel has the file name `cpp`.
    pub fn thread_of(&self, cpp: &str) -> Option<&Thread> {
        self.threads.iter().find(|thread| thread.cpp == cpp)
    }

    pub fn buffer(&self, index: u32) -> Option<&Buffer> {
        self.buffers.iter().find(|buffer| buffer.index == index)
    }
}

impl Site {
    pub fn is_probed(&self, mode: Mode) -> bool {
        mode == if self.kind == SiteKind::Signpost { Mode::Signposts } else { Mode::Lines }
    }
}

impl Thread {
    /// The index of the line site that holds a line of the C++.
    pub fn site_at(&self, cpp_line: u32) -> Option<usize> {
        self.sites
            .iter()
            .position(|site| site.kind != SiteKind::Signpost && site.cpp_lines.contains(cpp_line))
    }

    /// The source line that a line of the C++ came from.
    pub fn source_line(&self, cpp_line: u32) -> Option<u32> {
        let header = || self.control_lines.iter().find(|(cpp, _)| *cpp == cpp_line);
        match self.site_at(cpp_line) {
            Some(site) => Some(self.sites[site].line),
            None => header().map(|(_, line)| *line),
        }
    }
}
