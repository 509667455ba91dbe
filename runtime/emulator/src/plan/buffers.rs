//! Gives circular buffers their addresses, as tt-metal does.

use super::{invalid, nodes_of};
use crate::grid::Grid;
use crate::{DataFormat, MemoryMap, Program, Result};

#[derive(Clone, Copy, Debug)]
pub(crate) struct BufferLayout {
    pub address: u32,
    pub page_size: u32,
    pub pages: u32,
    pub format: DataFormat,
    /// Its memory is a tensor's, and so may hold data that nobody pushed.
    pub in_tensor: bool,
}

impl BufferLayout {
    pub fn end(&self) -> u32 {
        self.address + self.pages * self.page_size
    }
}

/// The result goes by node and index. A buffer has one address on all its nodes: the lowest that is
/// free on each.
pub(super) fn place(
    program: &Program,
    grid: &Grid,
    map: &MemoryMap,
) -> Result<Vec<Vec<Option<BufferLayout>>>> {
    let mut layouts: Vec<Vec<Option<_>>> = vec![Vec::new(); grid.workers()];
    let mut free = vec![u64::from(map.l1_base); grid.workers()];
    for buffer in &program.circular_buffers {
        let nodes = nodes_of(&buffer.nodes, grid)?;
        let lowest_free = nodes.iter().map(|&node| free[node]).max().unwrap_or_default();
        let address = match buffer.address {
            Some(address) => address.into(),
            None => lowest_free.next_multiple_of(map.dram_alignment.into()),
        };
        let end = address + u64::from(buffer.total_size);
        if end > map.l1_size.into() {
            return invalid(format!(
                "the circular buffers reach to {end} B, but L1 ends at {} B; \
                 use smaller blocks, or fewer of them",
                map.l1_size
            ));
        }
        if buffer.address.is_none() {
            if let Some(tensor) = program.lowest_l1_tensor.filter(|&tensor| end > tensor.into()) {
                return invalid(format!(
                    "the circular buffers reach to {end} B and clash with a tensor that starts at \
                     {tensor} B in L1; use smaller blocks, or move tensors to DRAM"
                ));
            }
            nodes.iter().for_each(|&node| free[node] = end);
        }
        for format in &buffer.formats {
            let (index, page_size) = (format.index as usize, format.page_size);
            if format.index >= map.circular_buffers {
                let count = map.circular_buffers;
                return invalid(format!("circular buffer {index}: this chip has only {count}"));
            }
            if page_size == 0 || buffer.total_size == 0 || buffer.total_size % page_size != 0 {
                return invalid(format!(
                    "circular buffer {index}: its {} B are not a whole number of {page_size} B pages",
                    buffer.total_size
                ));
            }
            let layout = BufferLayout {
                address: address as u32,
                page_size,
                pages: buffer.total_size / page_size,
                format: format.format,
                in_tensor: buffer.address.is_some(),
            };
            for &node in &nodes {
                let indices = &mut layouts[node];
                indices.resize(indices.len().max(index + 1), None);
                if indices[index].replace(layout).is_some() {
                    let node = grid.node(node);
                    return invalid(format!(
                        "circular buffer {index} is defined twice on node {node}"
                    ));
                }
            }
        }
    }
    Ok(layouts)
}
