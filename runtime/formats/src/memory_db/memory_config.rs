//! A tensor's memory config, from the text that C++ prints for it.

use std::fmt;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{CoreRange, CoreSet};

/// tt-metal's buffer types, with its numbers for them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Memory {
    Dram = 0,
    L1 = 1,
    System = 2,
    L1Small = 3,
    Trace = 4,
}

/// The order is that of tt-metal's numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum MemoryLayout {
    Interleaved,
    SingleBank,
    HeightSharded,
    WidthSharded,
    BlockSharded,
    NdSharded,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
pub struct MemoryConfig {
    pub memory: Option<Memory>,
    pub layout: Option<MemoryLayout>,
    pub shard_spec: Option<ShardSpec>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
pub struct ShardSpec {
    pub grid: CoreSet,
    /// One shard has so many elements.
    pub shape: Vec<u64>,
    pub column_major: bool,
}

impl Memory {
    const ALL: [Self; 5] = [Self::Dram, Self::L1, Self::System, Self::L1Small, Self::Trace];

    pub fn name(self) -> &'static str {
        ["DRAM", "L1", "SYSTEM_MEMORY", "L1_SMALL", "TRACE"][self as usize]
    }

    pub fn from_code(code: u64) -> Option<Self> {
        Self::ALL.into_iter().find(|&memory| memory as u64 == code)
    }

    /// Takes a number, or a name with or without `BufferType`.
    pub fn parse(text: &str) -> Option<Self> {
        let name = text.rsplit(['.', ':']).next()?;
        let by_name = Self::ALL.into_iter().find(|memory| memory.name().eq_ignore_ascii_case(name));
        by_name.or_else(|| Self::from_code(text.parse().ok()?))
    }
}

impl fmt::Display for Memory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl MemoryLayout {
    const NAMES: [(Self, &str); 6] = [
        (Self::Interleaved, "INTERLEAVED"),
        (Self::SingleBank, "SINGLE_BANK"),
        (Self::HeightSharded, "HEIGHT_SHARDED"),
        (Self::WidthSharded, "WIDTH_SHARDED"),
        (Self::BlockSharded, "BLOCK_SHARDED"),
        (Self::NdSharded, "ND_SHARDED"),
    ];

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize].1
    }
}

impl MemoryConfig {
    /// Goes by the names of the fields, since newer TT-NN leaves the grid's braces unbalanced.
    pub fn parse(text: &str) -> Option<Self> {
        let text = after(text, "MemoryConfig(")?;
        let word = |name| {
            let value = after(text, name)?.split([',', ';', ')']).next()?;
            value.trim().rsplit([':', '.']).next()
        };
        let layout = word("memory_layout=");
        let (plain, nd) = text.split_once("nd_shard_spec=").unwrap_or((text, ""));
        Some(Self {
            memory: word("buffer_type=").and_then(Memory::parse),
            layout: MemoryLayout::NAMES.iter().find(|(_, name)| Some(*name) == layout).map(|n| n.0),
            shard_spec: ShardSpec::parse(plain).or_else(|| ShardSpec::parse(nd)),
        })
    }

    /// Prints it as C++ does, in the one spelling of a shard spec that every reader knows.
    pub fn as_printed(&self) -> String {
        let shard_spec = self.shard_spec.as_ref().map_or("std::nullopt".to_owned(), |spec| {
            let range = |CoreRange { start, end }: &CoreRange| {
                format!("[(x={},y={}) - (x={},y={})]", start.x, start.y, end.x, end.y)
            };
            format!(
                "ShardSpec(grid={{{}}},shape={{{}}},orientation=ShardOrientation::{},halo=0)",
                spec.grid.0.iter().map(range).collect::<Vec<_>>().join(", "),
                spec.shape.iter().map(u64::to_string).collect::<Vec<_>>().join(", "),
                if spec.column_major { "COL_MAJOR" } else { "ROW_MAJOR" }
            )
        });
        format!(
            "MemoryConfig(memory_layout=TensorMemoryLayout::{},buffer_type=BufferType::{},\
             shard_spec={shard_spec})",
            self.layout.unwrap_or(MemoryLayout::Interleaved).name(),
            self.memory.unwrap_or(Memory::Dram)
        )
    }

    pub fn is_sharded(&self) -> bool {
        self.shard_spec.is_some() || self.layout.is_some_and(|l| l.name().ends_with("SHARDED"))
    }
}

/// `L1 height-sharded, 32x64 on (0,0)-(7,0)`.
impl fmt::Display for MemoryConfig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.memory.map_or("unknown memory", Memory::name))?;
        if let Some(layout) = self.layout {
            write!(f, " {}", layout.name().to_lowercase().replace('_', "-"))?;
        }
        if let Some(ShardSpec { grid, shape, column_major }) = &self.shard_spec {
            let shape: Vec<_> = shape.iter().map(u64::to_string).collect();
            let order = if *column_major { " by column" } else { "" };
            write!(f, ", {} on {grid}{order}", shape.join("x"))?;
        }
        Ok(())
    }
}

impl ShardSpec {
    fn parse(text: &str) -> Option<Self> {
        let field = |name| {
            let value = after(text, name)?;
            let ends = ["shape", "orientation", "grid"].map(|next| value.find(next));
            Some(&value[..ends.into_iter().flatten().min().unwrap_or(value.len())])
        };
        let shape = field("shape")?.split([']', '}']).next()?;
        let extents = shape.split(|c: char| !c.is_ascii_digit()).filter(|word| !word.is_empty());
        Some(Self {
            grid: CoreSet::parse(field("grid")?),
            shape: extents.map(|extent| extent.parse().ok()).collect::<Option<_>>()?,
            column_major: text.contains("COL_MAJOR"),
        })
    }
}

fn after<'a>(text: &'a str, mark: &str) -> Option<&'a str> {
    Some(text.split_once(mark)?.1)
}
