//! The dataflow buffers of an operation: the program's, and those that the compiler adds.

use ttl_chip::Bytes;
use ttl_formats::launch_plan::{self, Backing};
use ttl_formats::site_map;

use crate::diagnostic::{Error, Result};
use crate::format::{self, Format};
use crate::mlir::Ty;
use crate::request::{Layout, OperationRequest};
use crate::{dialect, shape};

/// A transfer between two L1s keeps an address's distance from a multiple of this.
const L1_ALIGNMENT: u64 = 16;

#[derive(Clone, Debug)]
pub struct Buffer {
    pub name: String,
    pub format: Format,
    pub layout: Layout,
    /// This is a block's shape, in the layout's unit.
    pub shape: Vec<i64>,
    pub block_count: u32,
    pub backing: Option<Backing>,
    pub added_by_compiler: bool,
}

impl Buffer {
    /// One of the compiler's, with a single block.
    pub fn added(name: &str, format: Format, layout: Layout, shape: Vec<i64>) -> Self {
        let name = name.to_owned();
        Self { name, format, layout, shape, block_count: 1, backing: None, added_by_compiler: true }
    }

    pub fn tile_shape(&self) -> Vec<i64> {
        shape::in_tiles(self.layout, &self.shape)
    }

    pub fn block_tiles(&self) -> i64 {
        self.tile_shape().iter().product()
    }

    fn block_elements(&self) -> Option<u64> {
        (self.layout == Layout::RowMajor).then(|| self.shape.iter().product::<i64>() as u64)
    }

    /// What a pipe carries of a block.
    pub fn block_bytes(&self) -> u64 {
        match self.block_elements().zip(self.format.value_bytes()) {
            Some((elements, each)) => (elements * each as u64).next_multiple_of(L1_ALIGNMENT),
            None => self.block_tiles() as u64 * self.format.tile_bytes() as u64,
        }
    }

    pub fn bytes(&self) -> u64 {
        self.block_tiles() as u64 * self.format.tile_bytes() as u64 * u64::from(self.block_count)
    }

    /// The type of a block's value in the front end.
    pub fn value_type(&self) -> Ty {
        dialect::value_type_in(self.layout, &self.shape)
    }

    /// What a block holds, as in `4 tiles of bfloat16`.
    pub fn contents(&self) -> String {
        let count: i64 = self.shape.iter().product();
        format!("{count} {} of {}", self.layout.units(), self.format.name())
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
            if !shape::is_valid_in(buffer.layout, &buffer.shape) || buffer.block_count == 0 {
                let (name, shape) = (&buffer.name, shape::show(&buffer.shape));
                let units = buffer.layout.units();
                return Err(Error::new(format!("`{name}` cannot hold blocks of {shape} {units}")));
            }
            Ok(Buffer {
                name: buffer.name.clone(),
                format: format::named(&buffer.dtype)?,
                layout: buffer.layout,
                shape: buffer.shape.clone(),
                block_count: buffer.block_count,
                backing: buffer.backing,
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
        self.push(Buffer {
            block_count,
            ..Buffer::added(name, format, Layout::Tile, vec![1, tiles])
        })
    }

    pub fn push(&mut self, buffer: Buffer) -> Result<usize> {
        if self.free_indices() == 0 {
            let message = format!("this needs a dataflow buffer, and all {} are taken", self.most);
            return Err(Error::new(message)
                .help("make fewer buffers, or keep fewer block values alive at once"));
        }
        self.buffers.push(buffer);
        Ok(self.buffers.len() - 1)
    }

    /// The compiler's buffer of this name, added at the first call.
    pub fn shared(&mut self, name: &str, format: Format, tiles: i64) -> Result<usize> {
        self.find_added(name).map_or_else(|| self.add(name, format, tiles, 1), Ok)
    }

    pub fn find_added(&self, name: &str) -> Option<usize> {
        self.iter().position(|buffer| buffer.added_by_compiler && buffer.name == name)
    }

    /// The Python side calls a buffer after its index until it knows better.
    pub fn name_if_unnamed(&mut self, index: usize, name: &str) {
        if self.buffers[index].name == format!("buffer{index}") {
            self.buffers[index].name = name.to_owned();
        }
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
        let own = || self.iter().filter(|buffer| buffer.backing.is_none());
        let total: u64 = own().map(Buffer::bytes).sum();
        budget.checked_sub(total).ok_or_else(|| {
            let mut largest: Vec<_> = own().collect();
            largest.sort_by_key(|buffer| std::cmp::Reverse(buffer.bytes()));
            let rows = largest.iter().take(8).map(|buffer| {
                let origin = if buffer.added_by_compiler { ", added by the compiler" } else { "" };
                let (bytes, name, count) = (buffer.bytes(), &buffer.name, buffer.block_count);
                format!("\n{bytes:>9} B  {name}: {count} x {}{origin}", buffer.contents())
            });
            Error::new(format!(
                "the dataflow buffers of `{operation}` need {total} B of L1, and {budget} B are free"
            ))
            .for_lack_of_l1()
            .help(format!("use smaller blocks or a lower block_count:{}", rows.collect::<String>()))
        })
    }

    pub fn for_launch(&self) -> Vec<launch_plan::CircularBuffer> {
        let describe = |(buffer, index): (&Buffer, u32)| launch_plan::CircularBuffer {
            index,
            dtype: buffer.format.name().to_owned(),
            page_size: Bytes(buffer.format.tile_bytes() as u64),
            total_size: Bytes(buffer.bytes()),
            backing: buffer.backing,
        };
        self.iter().zip(0..).map(describe).collect()
    }

    pub fn for_site_map(&self) -> Vec<site_map::Buffer> {
        let describe = |(buffer, index): (&Buffer, u32)| site_map::Buffer {
            index,
            name: buffer.name.clone(),
            block_tiles: buffer.block_tiles() as u32,
            block_elements: buffer.block_elements().map(|elements| elements as u32),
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
