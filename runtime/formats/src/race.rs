//! Two touches of one page, at least one of them a write, that nothing orders.

use serde::{Deserialize, Serialize};
use ttl_chip::LogicalCoord;
use ttl_chip::format::TILE_SIDE;

use super::launch::Tensor;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Race {
    /// Its index in the launch.
    pub tensor: usize,
    /// The first page on which these two lines were seen to race.
    pub page: u32,
    /// How many of the tensor's pages have a race.
    pub pages: u32,
    /// A write comes first.
    pub touches: [Touch; 2],
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Touch {
    pub node: LogicalCoord,
    pub thread: String,
    pub writes: bool,
    pub file: String,
    pub line: u32,
    pub source: String,
}

impl Race {
    /// `tensors` are those of the launch of `operation`.
    pub fn describe(&self, operation: &str, tensors: &[Tensor]) -> String {
        let tensor = tensors.get(self.tensor);
        let name = tensor.map_or(format!("tensor {}", self.tensor), Tensor::quoted_name);
        let known = tensor.filter(|it| it.tiled || it.row_pages.is_some_and(|pages| pages > 0));
        let page = known.map_or(format!("page {}", self.page), |tensor| page_at(tensor, self.page));
        let noun = match known {
            Some(Tensor { tiled: true, .. }) => "tile",
            Some(Tensor { row_pages: Some(1), .. }) => "row",
            _ => "page",
        };
        let more = match self.pages.saturating_sub(1) {
            0 => String::new(),
            1 => format!(" and 1 other {noun}"),
            others => format!(" and {others} other {noun}s"),
        };
        let [first, second] = &self.touches;
        let effect = match second.writes {
            true => "either write may be the last",
            false => "the read may see the old data or the new",
        };
        let cure = match first.node == second.node {
            true => "Pass a block from one thread to the other between them.",
            false => "Give each node its own part, or order them with a pipe.",
        };
        let quote = |Touch { node, thread, writes, file, line, source }: &Touch| {
            let (verb, LogicalCoord { x, y }) = (if *writes { "writes" } else { "reads" }, node);
            format!("`{thread}` on node ({x}, {y}) {verb} it at {file}:{line} (`{source}`)")
        };
        format!(
            "`{operation}` has a race on {page}{more} of {name}. {}, and {}. Nothing orders the \
             two, so {effect}. {cure}",
            quote(first),
            quote(second)
        )
    }
}

/// A tile or a row as a program indexes it, such as `tile [3, 0]` or `row [3, :]`.
fn page_at(tensor: &Tensor, page: u32) -> String {
    let mut rest = u64::from(page);
    let index = |(axis, &extent): (usize, &u64)| {
        let pages = match (tensor.tiled, axis) {
            (true, 0 | 1) => extent.div_ceil(TILE_SIDE),
            (false, 0) => tensor.row_pages.unwrap_or(1),
            _ => extent,
        };
        let index = rest % pages.max(1);
        rest /= pages.max(1);
        if tensor.tiled || axis > 0 { index.to_string() } else { ":".to_owned() }
    };
    let mut indices: Vec<_> = tensor.shape.iter().rev().enumerate().map(index).collect();
    indices.reverse();
    format!("{} [{}]", if tensor.tiled { "tile" } else { "row" }, indices.join(", "))
}
