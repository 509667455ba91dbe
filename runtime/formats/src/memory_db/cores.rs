//! Sets of cores, in each of the ways that tt-metal has printed them.

use std::fmt;

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use ttl_chip::LogicalCoord;

/// No chip has a coordinate this large, which bounds the work on a damaged set.
const BEYOND_ANY_GRID: u16 = 256;

/// A rectangle of cores, with both corners included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
pub struct CoreRange {
    pub start: LogicalCoord,
    pub end: LogicalCoord,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
#[serde(transparent)]
pub struct CoreSet(pub Vec<CoreRange>);

impl CoreRange {
    pub fn new([x0, y0, x1, y1]: [u16; 4]) -> Self {
        Self {
            start: LogicalCoord { x: x0.min(x1), y: y0.min(y1) },
            end: LogicalCoord { x: x0.max(x1), y: y0.max(y1) },
        }
    }
}

impl CoreSet {
    /// All spellings give x and y of one corner and then of the other, whatever stands between:
    /// `{[0-0 - 7-7]}`, `{[(x=0,y=0) - (x=7,y=7)]}`, `[{"start":{"x":0,"y":0},"end":…`.
    /// Text that is no such list gives the empty set.
    pub fn parse(text: &str) -> Self {
        let words = text.split(|c: char| !c.is_ascii_digit()).filter(|word| !word.is_empty());
        let coordinate = |word: &str| word.parse().ok().filter(|&n: &u16| n < BEYOND_ANY_GRID);
        let numbers: Vec<u16> = words.map(coordinate).collect::<Option<_>>().unwrap_or_default();
        match numbers.as_chunks() {
            (corners, []) => Self(corners.iter().copied().map(CoreRange::new).collect()),
            _ => Self::default(),
        }
    }

    pub fn contains(&self, core: LogicalCoord) -> bool {
        self.0.iter().any(|CoreRange { start, end }| {
            (start.x..=end.x).contains(&core.x) && (start.y..=end.y).contains(&core.y)
        })
    }

    /// Range by range, and within one row by row.
    pub fn cores(&self) -> impl Iterator<Item = LogicalCoord> {
        self.0.iter().flat_map(|&CoreRange { start, end }| {
            (start.y..=end.y)
                .flat_map(move |y| (start.x..=end.x).map(move |x| LogicalCoord { x, y }))
        })
    }
}

/// `(0,0)-(7,3) (0,4)`.
impl fmt::Display for CoreSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, CoreRange { start, end }) in self.0.iter().enumerate() {
            write!(f, "{}({},{})", if index == 0 { "" } else { " " }, start.x, start.y)?;
            if start != end {
                write!(f, "-({},{})", end.x, end.y)?;
            }
        }
        Ok(())
    }
}
