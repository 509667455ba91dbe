//! The cards that people own, and what one chip of each gives a program.
//!
//! The grids are those of tt-metal's core descriptors, with a row (Wormhole) or a column
//! (Blackhole) of Tensix nodes left to dispatch. The peaks are from Tenstorrent's specifications.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::floor_plans::{BLACKHOLE, BLACKHOLE_BANKS, GRAYSKULL, WORMHOLE};
use crate::{Arch, Chip, ChipError, DramBank};

/// What `--arch` names. A generation's own name stands for its usual card, and is all that
/// tt-metal's files tell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum Product {
    Wormhole,
    N150,
    N300,
    Galaxy,
    Blackhole,
    P100,
    P150,
    /// A p150 with all 140 nodes enabled, as they were before firmware 19.5.
    #[serde(rename = "p150-140")]
    P150Whole,
    BlackholeGalaxy,
    /// A Blackhole held to 20 nodes.
    Bh20,
    N1,
    Grayskull,
}

struct Row {
    product: Product,
    /// The first is the one that we write.
    names: &'static [&'static str],
    chip: Chip,
}

/// Which controller a p100 lacks differs from card to card. This is the one of tt-umd's sample.
const P100_LOST: u8 = 3;
const P100_BANKS: [DramBank; 7] = {
    let [a, b, c, lost, e, f, g, h] = BLACKHOLE_BANKS;
    assert!(lost.controller == P100_LOST);
    [a, b, c, e, f, g, h]
};

const fn row(product: Product, names: &'static [&'static str], chip: Chip) -> Row {
    Row { product, names, chip }
}

/// The rows are in the order of [`Product`].
#[rustfmt::skip]
static TABLE: [Row; 12] = [
    row(Product::Wormhole, &["wormhole"], Chip { ..WORMHOLE }),
    row(Product::N150, &["n150", "n150s", "n150d"], Chip { ..WORMHOLE }),
    // Two rows are fused off.
    row(Product::N300, &["n300", "n300s", "n300d"], Chip { workers: (8, 7), ..WORMHOLE }),
    // No row is fused off. tt-smi shows its DRAM at 14 GT/s, where the cards' runs at 12.
    row(Product::Galaxy, &["galaxy", "galaxy-wormhole"],
        Chip { workers: (8, 9), peak_dram_gb_per_s: 336.0, ..WORMHOLE }),
    row(Product::Blackhole, &["blackhole"], Chip { ..BLACKHOLE }),
    row(Product::P100, &["p100", "p100a"], Chip {
        dram_banks: &P100_BANKS, lost_controller: Some(P100_LOST), peak_dram_gb_per_s: 448.0,
        ..BLACKHOLE
    }),
    row(Product::P150, &["p150", "p150a", "p150b", "p150c"], Chip { ..BLACKHOLE }),
    row(Product::P150Whole, &["p150-140", "p150a-140", "p150b-140", "p150c-140"],
        Chip { workers: (13, 10), ..BLACKHOLE }),
    // One column is fused off.
    row(Product::BlackholeGalaxy, &["blackhole-galaxy", "galaxy-blackhole"],
        Chip { workers: (12, 10), ..BLACKHOLE }),
    // These two are tt-perf-report's, which gives their number of nodes and not the grid's shape.
    row(Product::Bh20, &["bh20"], Chip { workers: (5, 4), ..BLACKHOLE }),
    row(Product::N1, &["n1"],
        Chip { workers: (5, 4), clock_mhz: 650, peak_dram_gb_per_s: 120.0, ..BLACKHOLE }),
    row(Product::Grayskull, &["grayskull"], Chip { ..GRAYSKULL }),
];

impl Product {
    pub fn all() -> impl Iterator<Item = Product> + Clone {
        TABLE.iter().map(|row| row.product)
    }

    pub fn chip(self) -> &'static Chip {
        &TABLE[self as usize].chip
    }

    pub fn arch(self) -> Arch {
        self.chip().arch
    }

    /// The spelling in `--arch` and in our JSON.
    pub fn name(self) -> &'static str {
        TABLE[self as usize].names[0]
    }

    /// Whether it says more than the generation.
    pub fn is_specific(self) -> bool {
        self != self.arch().into()
    }

    /// Whether the NoC model and the emulator can stand for it. Of the others only peaks are known.
    pub fn is_modelled(self) -> bool {
        !matches!(self, Product::Bh20 | Product::N1 | Product::Grayskull)
    }

    /// Reads the name of one that [is modelled](Self::is_modelled).
    pub fn modelled(name: &str) -> Result<Product, ChipError> {
        Self::among(Self::all().filter(|product| product.is_modelled()), name)
    }

    fn among(known: impl Iterator<Item = Self> + Clone, name: &str) -> Result<Self, ChipError> {
        known.clone().find(|product| product.goes_by(name)).ok_or_else(|| ChipError::UnknownChip {
            name: name.to_owned(),
            expected: known.map(Self::name).collect(),
        })
    }

    /// Letter case does not count, and the generation may come first, as in `blackhole_p100a`.
    fn goes_by(self, name: &str) -> bool {
        let plain = name.trim().to_ascii_lowercase().replace('_', "-");
        let card = plain.strip_prefix(self.arch().name()).and_then(|rest| rest.strip_prefix('-'));
        Arch::from_name(name).map(Self::from) == Some(self)
            || TABLE[self as usize].names.iter().any(|&ours| ours == plain || Some(ours) == card)
    }
}

impl From<Arch> for Product {
    fn from(arch: Arch) -> Product {
        match arch {
            Arch::Grayskull => Product::Grayskull,
            Arch::Wormhole => Product::Wormhole,
            Arch::Blackhole => Product::Blackhole,
        }
    }
}

impl std::fmt::Display for Product {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.is_specific() { f.pad(self.name()) } else { self.arch().fmt(f) }
    }
}

impl std::str::FromStr for Product {
    type Err = ChipError;

    fn from_str(name: &str) -> Result<Product, ChipError> {
        Self::among(Self::all(), name)
    }
}

#[cfg(test)]
mod tests {
    use serde::de::value::{Error, StrDeserializer};

    use super::*;

    /// The last node of each grid is `compute_with_storage_grid_range` in tt-metal's descriptors.
    #[test]
    fn grids_banks_and_peaks_are_the_published_ones() {
        for (name, last_node, banks, gigatransfers, bus_bits) in [
            ("wormhole", (7, 7), 12, 12.0, 192.0),
            ("n150", (7, 7), 12, 12.0, 192.0),
            ("n300", (7, 6), 12, 12.0, 192.0),
            ("galaxy", (7, 8), 12, 14.0, 192.0),
            ("blackhole", (10, 9), 8, 16.0, 256.0),
            ("p100", (10, 9), 7, 16.0, 224.0),
            ("p150", (10, 9), 8, 16.0, 256.0),
            ("p150-140", (12, 9), 8, 16.0, 256.0),
            ("blackhole-galaxy", (11, 9), 8, 16.0, 256.0),
        ] {
            let chip = Product::modelled(name).unwrap().chip();
            let last = chip.worker_grid().nodes().last().unwrap();
            assert_eq!(
                ((last.x, last.y), chip.dram_banks.len(), chip.peak_dram_gb_per_s),
                (last_node, banks, gigatransfers * bus_bits / 8.0),
                "{name}"
            );
        }
    }

    #[test]
    fn each_has_one_name_in_flags_and_in_json() {
        for (index, product) in Product::all().enumerate() {
            assert_eq!((product as usize, product.name().parse()), (index, Ok(product)));
            let json = StrDeserializer::<Error>::new(product.name());
            assert_eq!(Product::deserialize(json), Ok(product));
        }
    }

    #[test]
    fn reads_the_usual_spellings() {
        for (name, product) in [
            ("WORMHOLE_B0", Product::Wormhole),
            ("N150s", Product::N150),
            ("wormhole_N300", Product::N300),
            ("Wormhole-Galaxy", Product::Galaxy),
            ("blackhole_p100a", Product::P100),
            ("P150B", Product::P150),
            ("p150a_140", Product::P150Whole),
            ("BLACKHOLE_GALAXY", Product::BlackholeGalaxy),
            ("N1", Product::N1),
        ] {
            assert_eq!(name.parse(), Ok(product), "{name}");
        }
        assert!("wormhole_p100".parse::<Product>().is_err());
    }

    #[test]
    fn a_wrong_name_gets_the_right_ones() {
        assert_eq!(
            Product::modelled("bh20").unwrap_err().to_string(),
            "unknown chip 'bh20': expected one of wormhole, n150, n300, galaxy, blackhole, p100, \
             p150, p150-140, blackhole-galaxy"
        );
    }
}
