//! The dataflow buffers of an operation: the program's, and those that the compiler adds.

use ttl_chip::Bytes;
use ttl_formats::{launch_plan, site_map};

use crate::diagnostic::{Error, Result};
use crate::format::{self, Format};
use crate::request::OperationRequest;
use crate::shape;

#[derive(Clone, Debug)]
pub struct Buffer {
    pub name: String,
    pub format: Format,
    /// Of a block, in tiles.
    pub shape: Vec<i64>,
    pub block_count: u32,
    pub added_by_compiler: bool,
}

impl Buffer {
    pub fn block_tiles(&self) -> i64 {
        self.shape.iter().product()
    }

    pub fn block_bytes(&self) -> u64 {
        self.block_tiles() as u64 * self.format.tile_bytes() as u64
    }

    pub fn bytes(&self) -> u64 {
        self.block_bytes() * u64::from(self.block_count)
    }
}

/// Indexed by tt-metal's circular-buffer index.
pub struct Buffers {
    buffers: Vec<Buffer>,
    most: usize,
}

impl Buffers {
    pub fn new(request: &OperationRequest) -> Result<Self> {
        let most = request.target.arch.chip().circular_buffers as usize;
        if request.buffers.len() > most {
            let count = request.buffers.len();
            let message = format!("`{}` makes {count} dataflow buffers", request.name);
            return Err(Error::new(format!("{message}, and a node has {most}"))
                .help("use one buffer for several values whose lives do not overlap"));
        }
        let buffers = request.buffers.iter().map(|buffer| {
            if !shape::is_valid(&buffer.shape) || buffer.block_count == 0 {
                let (name, shape) = (&buffer.name, shape::show(&buffer.shape));
                return Err(Error::new(format!("`{name}` cannot hold blocks of {shape} tiles")));
            }
            Ok(Buffer {
                name: buffer.name.clone(),
                format: format::named(&buffer.dtype)?,
                shape: buffer.shape.clone(),
                block_count: buffer.block_count,
                added_by_compiler: false,
            })
        });
        Ok(Self { buffers: buffers.collect::<Result<_>>()?, most })
    }

    pub fn iter(&self) -> impl Iterator<Item = &Buffer> {
        self.buffers.iter()
    }

    pub fn free_indices(&self) -> usize {
        self.most - self.buffers.len()
    }

    /// Adds a buffer of the compiler's, with blocks of one row of `tiles`.
    pub fn add(
        &mut self,
        name: &str,
        format: Format,
        tiles: i64,
        block_count: u32,
    ) -> Result<usize> {
        if self.free_indices() == 0 {
            let message = format!("this needs a dataflow buffer, and all {} are taken", self.most);
            return Err(Error::new(message)
                .help("make fewer buffers, or keep fewer block values alive at once"));
        }
        self.buffers.push(Buffer {
            name: name.to_owned(),
            format,
            shape: vec![1, tiles],
            block_count,
            added_by_compiler: true,
        });
        Ok(self.buffers.len() - 1)
    }

    /// The compiler's buffer of this name, added at the first call.
    pub fn shared(&mut self, name: &str, format: Format, tiles: i64) -> Result<usize> {
        let found = self.iter().position(|buffer| buffer.added_by_compiler && buffer.name == name);
        found.map_or_else(|| self.add(name, format, tiles, 1), Ok)
    }

    pub fn grow(&mut self, index: usize, tiles: i64) {
        let buffer = &mut self.buffers[index];
        buffer.shape = vec![1, tiles.max(buffer.block_tiles())];
    }

    /// The name of the C++ constant that holds the buffer's index.
    pub fn cpp_name(&self, index: usize) -> String {
        let name: String = self.buffers[index]
            .name
            .chars()
            .map(|c| if c.is_ascii_alphanumeric() { c } else { '_' })
            .collect();
        format!("cb{index}_{}", name.trim_matches('_'))
    }

    /// The bytes of `budget` that the buffers leave.
    pub fn fit(&self, operation: &str, budget: u64) -> Result<u64> {
        let total: u64 = self.iter().map(Buffer::bytes).sum();
        budget.checked_sub(total).ok_or_else(|| {
            let mut largest: Vec<_> = self.iter().collect();
            largest.sort_by_key(|buffer| std::cmp::Reverse(buffer.bytes()));
            let rows = largest.iter().take(8).map(|buffer| {
                let origin = if buffer.added_by_compiler { ", added by the compiler" } else { "" };
                let (count, tiles) = (buffer.block_count, buffer.block_tiles());
                let (bytes, name, format) = (buffer.bytes(), &buffer.name, buffer.format.name());
                format!("\n{bytes:>9} B  {name}: {count} x {tiles} tiles of {format}{origin}")
            });
            Error::new(format!(
                "the dataflow buffers of `{operation}` need {total} B of L1, and {budget} B are free"
            ))
            .help(format!("use smaller blocks or a lower block_count:{}", rows.collect::<String>()))
        })
    }

    pub fn for_launch(&self) -> Vec<launch_plan::CircularBuffer> {
        let describe = |(buffer, index): (&Buffer, u32)| launch_plan::CircularBuffer {
            index,
            dtype: buffer.format.name().to_owned(),
            page_size: Bytes(buffer.format.tile_bytes() as u64),
            total_size: Bytes(buffer.bytes()),
        };
        self.iter().zip(0..).map(describe).collect()
    }

    pub fn for_site_map(&self) -> Vec<site_map::Buffer> {
        let describe = |(buffer, index): (&Buffer, u32)| site_map::Buffer {
            index,
            name: buffer.name.clone(),
            block_tiles: buffer.block_tiles() as u32,
            block_count: buffer.block_count,
            tile_size: Bytes(buffer.format.tile_bytes() as u64),
            added_by_compiler: buffer.added_by_compiler,
        };
        self.iter().zip(0..).map(describe).collect()
    }
}

impl std::ops::Index<usize> for Buffers {
    type Output = Buffer;

    fn index(&self, index: usize) -> &Buffer {
        &self.buffers[index]
    }
}
