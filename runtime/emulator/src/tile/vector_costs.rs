//! The time of each vector function, from `vector_costs.csv`. `tests/silicon/counting` writes that.

use std::sync::LazyLock;

use serde::Deserialize;
use ttl_chip::Arch;

use super::vector_ops::{Mode, OPS, split_code};

/// The unit works on 32 values at a time.
pub(crate) const VECTORS_A_TILE: u32 = 32;
const VECTORS_A_FACE: u64 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct VectorCost {
    tile: u16,
    /// What each face adds, for a function that has a vector mode.
    face: u16,
    pub init: u16,
}

/// The costs go by operation, then by mode, by chip and by the width of DST.
type Table = Vec<[[[Option<VectorCost>; 2]; 2]; Mode::COUNT]>;

static TABLE: LazyLock<Table> = LazyLock::new(read_table);

impl VectorCost {
    /// Gives the cost of the call or the init that has this variant.
    #[inline]
    pub fn of(variant: u32, arch: Arch, is_wide: bool) -> Self {
        let (number, mode) = split_code(variant);
        TABLE[number][mode.0 as usize][usize::from(arch == Arch::Blackhole)][usize::from(is_wide)]
            .expect("the table has every function")
    }

    /// The cycles of a call that works on so many vectors.
    #[inline]
    pub fn cycles(self, vectors: u32) -> u64 {
        let of = |vectors: u32| u64::from(self.face) * u64::from(vectors) / VECTORS_A_FACE;
        (u64::from(self.tile) + of(vectors)).saturating_sub(of(VECTORS_A_TILE))
    }
}

#[derive(Deserialize)]
struct Row {
    function: String,
    mode: String,
    chip: String,
    dst_bits: u8,
    cycles: u16,
    face_cycles: u16,
    init_cycles: u16,
}

fn rows() -> impl Iterator<Item = Row> {
    let text = include_bytes!("vector_costs.csv").as_slice();
    let reader = csv::ReaderBuilder::new().comment(Some(b'#')).from_reader(text);
    reader.into_deserialize().map(|row| row.expect("the table is well formed"))
}

fn read_table() -> Table {
    let mut table: Table = vec![Default::default(); OPS.len()];
    for row in rows() {
        let number = OPS.iter().position(|op| op.name == row.function);
        let flags = row.mode.split_whitespace().map(|word| match word {
            "approx" => Mode::APPROXIMATE,
            "math_approx_mode" => Mode::MATH_APPROX_MODE,
            _ => Mode::ALTERNATIVE,
        });
        let by_chip = &mut table[number.expect("a known function")][flags.sum::<u32>() as usize];
        by_chip[usize::from(row.chip == "blackhole")][usize::from(row.dst_bits == 32)] =
            Some(VectorCost { tile: row.cycles, face: row.face_cycles, init: row.init_cycles });
    }
    // A mode without a row costs what it does without its highest flag.
    for by_mode in &mut table {
        for mode in 1..Mode::COUNT {
            let plainer = by_mode[mode - (1 << mode.ilog2())];
            for (cost, plainer) in by_mode[mode].iter_mut().flatten().zip(plainer.as_flattened()) {
                *cost = cost.or(*plainer);
            }
        }
    }
    table
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The analysis takes a cycle a vector as the least that a function can cost.
    #[test]
    fn only_a_cast_that_the_packer_makes_is_faster_than_a_cycle_a_vector() {
        for row in rows().filter(|row| u32::from(row.cycles) < VECTORS_A_TILE) {
            assert_eq!((&*row.function, &*row.mode, row.cycles), ("typecast_tile", "", 0));
        }
    }

    #[test]
    fn every_form_that_a_call_can_ask_for_has_its_own_rows() {
        let rows: Vec<_> = rows().filter(|row| !row.mode.contains("math_approx_mode")).collect();
        for op in OPS {
            let switches = ["approx", "legacy", "clamping", "out_format"];
            let forms = 1 << switches.iter().filter(|name| op.template.contains(*name)).count();
            let own: Vec<_> = rows.iter().filter(|row| row.function == op.name).collect();
            assert_eq!(own.len(), forms * 4, "{} on two chips, at two widths", op.name);
            assert!(
                own.iter().all(|row| (row.face_cycles > 0) == op.has_vector_mode),
                "{}",
                op.name
            );
        }
    }
}
