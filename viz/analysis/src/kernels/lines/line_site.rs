//! What a zone means for the line report: from the site map, or else from TT-Lang's zone names.

use std::collections::BTreeSet;

use ttl_chip::{Bytes, Cycles, Risc};
use ttl_formats::site_map::{SiteKind, SiteMap, Thread, Work};

use super::OtherEnd;
use crate::track::Processor;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct LineSite {
    pub line: u32,
    pub kind: SiteKind,
    pub implicit: bool,
    pub buffer: Option<u32>,
    pub instance: u32,
    pub entries_per_execution: u32,
    /// The site's index in its thread of the site map.
    pub index: Option<u32>,
    /// A NoC wait that is a send or a receive, and not a barrier.
    pub is_pipe: bool,
    /// A wait for a buffer that another thread must fill or empty.
    pub waits_for_others: bool,
    /// More than arithmetic on indices, so a node that enters it is not idle.
    pub is_activity: bool,
    /// Its tile operations take at least this long on the math RISC, at each entry.
    pub least_math: Cycles,
    /// What each entry reads from DRAM, and writes to it.
    pub dram: [Bytes; 2],
}

/// The least cycles for a tile: the matrix unit takes 128 values a cycle, the vector unit 32.
const FPU_TILE_CYCLES: u64 = 8;
const SFPU_TILE_CYCLES: u64 = 32;
/// The matrix unit cannot go faster than a tile of bfloat16 is unpacked.
const UNPACK_TILE_CYCLES: u64 = 32;
/// A product of two tiles takes this long for each pass of its fidelity.
pub(super) const MATMUL_PASS_CYCLES: u64 = 16;

pub(super) fn least_math(work: &Work, map: &SiteMap) -> Cycles {
    let each = [
        (work.matmul_tiles, MATMUL_PASS_CYCLES * map.math_fidelity as u64),
        (work.fpu_tiles, FPU_TILE_CYCLES),
        (work.sfpu_tiles, SFPU_TILE_CYCLES),
    ];
    each.into_iter().map(|(tiles, cycles)| Cycles(tiles.saturating_mul(cycles))).sum()
}

impl LineSite {
    pub fn from_map(map: &SiteMap, thread: &Thread, index: usize, on: Processor) -> Self {
        let site = &thread.sites[index];
        let on_itself =
            || other_ends(map, site.kind, site.buffer).iter().all(|end| end.kernel == thread.name);
        Self {
            line: site.line,
            kind: site.kind,
            implicit: site.implicit,
            buffer: site.buffer,
            instance: site.instance,
            entries_per_execution: site.entries_per_execution.max(1),
            index: Some(index as u32),
            is_pipe: site.kind == SiteKind::NocWait && site.work.l1_moved.0 > 0,
            waits_for_others: waits_for_buffer(site.kind)
                && (site.buffer.is_none() || !on_itself()),
            is_activity: site.kind != SiteKind::Work || site.work != Work::default(),
            dram: [site.work.dram_read, site.work.dram_written],
            least_math: match on.risc() {
                Some(Risc::Trisc1) => {
                    let unpacking = Cycles(site.work.fpu_tiles.saturating_mul(UNPACK_TILE_CYCLES));
                    least_math(&site.work, map).max(unpacking)
                }
                _ => Cycles(0),
            },
        }
    }

    /// Reads `<thread>_L<line>[_[implicit_]cb_<op>]`, and returns the thread's name too.
    pub fn from_name(name: &str) -> Option<(&str, Self)> {
        let (kernel, rest) = name.rsplit_once("_L")?;
        let (line, operation) = rest.split_once('_').unwrap_or((rest, ""));
        let explicit = operation.strip_prefix("implicit_");
        let kind = match explicit.unwrap_or(operation) {
            "cb_reserve" => SiteKind::CbReserve,
            "cb_wait" => SiteKind::CbWait,
            "cb_push" => SiteKind::CbPush,
            "cb_pop" => SiteKind::CbPop,
            "" => SiteKind::Work,
            _ => return None,
        };
        let site = Self {
            line: line.parse().ok().filter(|&line| line > 0)?,
            kind,
            implicit: explicit.is_some(),
            buffer: None,
            instance: 0,
            entries_per_execution: 1,
            index: None,
            is_pipe: false,
            waits_for_others: waits_for_buffer(kind),
            is_activity: true,
            least_math: Cycles(0),
            dram: [Bytes(0); 2],
        };
        // `ttl_copy_to_L1` is a user's signpost, and `WRITE_TO_L1` a hand-written zone.
        let is_function = kernel.contains(char::is_lowercase)
            && kernel.chars().all(|c| c.is_alphanumeric() || c == '_')
            && !kernel.starts_with(crate::kernels::zone_site::SIGNPOST_PREFIX);
        (is_function && site.line > 1).then_some((kernel, site))
    }
}

pub(super) fn waits_for_buffer(kind: SiteKind) -> bool {
    matches!(kind, SiteKind::CbWait | SiteKind::CbReserve)
}

/// The lines whose pushes end a wait for the buffer, or whose pops end a reserve of it.
pub(super) fn other_ends(map: &SiteMap, kind: SiteKind, buffer: Option<u32>) -> Vec<OtherEnd> {
    let ender = match (kind, buffer) {
        (SiteKind::CbWait, Some(_)) => SiteKind::CbPush,
        (SiteKind::CbReserve, Some(_)) => SiteKind::CbPop,
        _ => return Vec::new(),
    };
    let ends = map.threads.iter().flat_map(|thread| {
        let sites = thread.sites.iter().filter(|site| (site.kind, site.buffer) == (ender, buffer));
        sites.map(|site| OtherEnd { kernel: thread.name.clone(), line: site.line })
    });
    BTreeSet::from_iter(ends).into_iter().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_tt_langs_names() {
        let read = |name| LineSite::from_name(name).map(|(k, s)| (k, s.line, s.kind, s.implicit));
        assert_eq!(read("compute_L52"), Some(("compute", 52, SiteKind::Work, false)));
        assert_eq!(read("to_L1_L7_cb_wait"), Some(("to_L1", 7, SiteKind::CbWait, false)));
        assert_eq!(read("dm_L9_implicit_cb_pop"), Some(("dm", 9, SiteKind::CbPop, true)));
        for other in ["BRISC-FW", "ttl_fill_L2", "WRITE_TO_L2", "copy_to_L1", "read_Loop", "a_L3_x"]
        {
            assert_eq!(read(other), None, "{other}");
        }
    }
}
