//! What the Python side hands over: an operation's threads, and all that they can see.

use std::collections::BTreeMap;

use serde::Deserialize;
use ttl_chip::Arch;
use ttl_formats::launch_plan::{Backing, MathFidelity};
use ttl_formats::site_map::{Mode, ProbeKind, SourceFile};

use crate::diagnostic::{Error, Result};

/// Which probes to insert.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub struct Instrumentation {
    pub mode: Mode,
    /// `None` leaves the choice to the compiler.
    pub probes: Option<ProbeKind>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct OperationRequest {
    pub name: String,
    /// The source and line of the operation itself, for errors that concern no one statement.
    #[serde(default)]
    pub definition: Option<(usize, u32)>,
    /// Columns and rows.
    pub grid: [u32; 2],
    pub sources: Vec<SourceFile>,
    /// The threads, and the plain functions that they call.
    pub functions: Vec<Function>,
    pub threads: Threads,
    pub buffers: Vec<BufferRequest>,
    #[serde(default)]
    pub nets: Vec<Vec<Pipe>>,
    #[serde(default)]
    pub options: Options,
    pub tensors: Vec<Tensor>,
    pub target: Target,
    /// Why the Python side cannot make the buffer that [`crate::next_buffer`] asked for.
    pub refusal: Option<String>,
}

impl OperationRequest {
    /// Checks what the compiler would otherwise have to trust.
    pub(crate) fn validate(&self) -> Result<()> {
        let (name, [columns, rows]) = (&self.name, self.grid);
        let device = [self.target.worker_x.len(), self.target.worker_y.len()];
        if (0..2).any(|axis| !(1..=device[axis]).contains(&(self.grid[axis] as usize))) {
            let [device_columns, device_rows] = device;
            return Err(Error::new(format!(
                "`{name}` has a grid of {columns} x {rows} nodes, and the device one of {device_columns} x {device_rows}"
            ))
            .help("`grid=\"full\"` takes the whole device"));
        }
        let fits = |pipe: &Pipe| pipe.fits(self.grid);
        match self.nets.iter().all(|net| !net.is_empty() && net.iter().all(fits)) {
            true => Ok(()),
            false => Err(Error::new(format!(
                "a pipe of `{name}` leaves its grid of {columns} x {rows} nodes"
            ))),
        }
    }
}

/// Indices into [`OperationRequest::functions`].
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(untagged)]
pub enum Threads {
    HandWritten {
        reader: usize,
        compute: usize,
        writer: usize,
    },
    /// The operation's own function, whose arguments are given as its defaults.
    Unified {
        body: usize,
    },
}

#[derive(Clone, Debug, Deserialize)]
pub struct Function {
    /// `<lambda>` for a lambda.
    pub name: String,
    pub source: usize,
    /// CPython's `co_firstlineno`: the line of the first decorator, else of the definition.
    pub line: u32,
    /// The byte, from 1, at which a lambda begins if its line has several.
    #[serde(default)]
    pub column: Option<u32>,
    /// The free and global names that the function uses.
    pub captures: BTreeMap<String, Captured>,
    /// The values of the parameters that have defaults.
    #[serde(default)]
    pub defaults: BTreeMap<String, Captured>,
}

/// A Python object from outside a thread.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Captured {
    None,
    Bool(bool),
    Int(i64),
    /// It is spelt as Python prints it, since JSON has no infinity.
    Float(String),
    Str(String),
    Tuple(Vec<Captured>),
    /// It comes with those of its attributes that the function names.
    NamedTuple {
        class: Box<Class>,
        items: Vec<Captured>,
        attributes: BTreeMap<String, Captured>,
    },
    /// A `ttnn.Shape`.
    Shape(Vec<Captured>),
    List(Vec<Captured>),
    Set(Vec<Captured>),
    Dict(Vec<(Captured, Captured)>),
    Slice([Option<i64>; 3]),
    Range([i64; 3]),
    Tensor(usize),
    Buffer(usize),
    Net(usize),
    Pipe(Pipe),
    Semaphore(Box<CapturedSemaphore>),
    /// Integers, truths, ranges or slices, one for each node in the order of `ttl.node(dims=1)`.
    PerNode(Vec<Captured>),
    Function(usize),
    /// This attribute is a function that takes the attribute's owner first.
    Method(usize),
    /// The same for a function that takes the owner's class.
    ClassMethod(usize),
    Property(usize),
    /// A function with some of its arguments given.
    Partial {
        function: Box<Captured>,
        arguments: Vec<Captured>,
        keywords: Vec<(String, Captured)>,
    },
    Class(Box<Class>),
    /// A tensor, or the integer or string that stands for an enum's member, with attributes.
    Attributed {
        value: Box<Captured>,
        attributes: BTreeMap<String, Captured>,
    },
    Dtype(String),
    /// A function that the compiler knows, such as `ttl.copy` or `math.sqrt`.
    Intrinsic(String),
    /// A name of tt-lang's that we leave out: the message, and what to do instead.
    Unsupported(String, String),
    /// Anything else, with those of its attributes that the function names.
    Object {
        description: String,
        attributes: BTreeMap<String, Captured>,
    },
}

/// The class of a named tuple, or a dataclass.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Class {
    pub name: String,
    /// Differs from that of each other class.
    pub number: usize,
    pub is_tuple: bool,
    /// Whether calling it does nothing but fill the fields.
    pub is_plain: bool,
    pub fields: Vec<String>,
    pub defaults: BTreeMap<String, Captured>,
    /// Those of its other attributes that the threads name.
    pub members: BTreeMap<String, Captured>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct CapturedSemaphore {
    pub id: u32,
    pub initial: i64,
    /// The method that gave other nodes' values of it, and that method's argument.
    pub remote: Option<(String, Captured)>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct BufferRequest {
    pub name: String,
    /// The answer of [`crate::next_buffer`] that it was made for.
    pub call: Option<String>,
    pub dtype: String,
    #[serde(default)]
    pub layout: Layout,
    /// This is a block's shape, in the layout's unit.
    pub shape: Vec<i64>,
    pub block_count: u32,
    pub backing: Option<Backing>,
}

/// A pipe leads from one node to a rectangle of nodes, in logical `[x, y]` coordinates.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
pub struct Pipe {
    pub source: [u32; 2],
    pub first: [u32; 2],
    /// Included.
    pub last: [u32; 2],
    /// Whether the program numbers nodes as `ttl.node(dims=1)` does.
    #[serde(default)]
    pub linear: bool,
    /// The grid's rows, if it goes to the nodes that are numbered from `first` to `last` and these
    /// are no rectangle.
    pub ragged_rows: Option<u32>,
    /// Tells it from other pipes with the same ends.
    pub id: Option<u32>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default)]
pub struct Options {
    pub fp32_dest_acc_en: Option<bool>,
    pub dst_full_sync_en: bool,
    /// `None` takes the highest that the chip gets right.
    pub math_fidelity: Option<MathFidelity>,
    pub maximize_dst: bool,
    pub enable_fpu_binary_ops: bool,
    pub use_block_matmul: bool,
    pub reduce_full_fp32: bool,
    pub matmul_full_fp32: bool,
    pub strict_f32_acc: bool,
    pub compiler_dfbs: bool,
    /// Bytes; 0 takes what the device has free.
    pub l1_budget: u64,
    pub sums: Sums,
}

/// How a value that a loop adds to is kept. The compiler goes down this list until L1 has room.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sums {
    /// A sum is carried like any other variable.
    Carried,
    InPlace,
    /// A sum is kept in bfloat16, unless the program asks for float32.
    Narrow,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            fp32_dest_acc_en: None,
            dst_full_sync_en: false,
            math_fidelity: None,
            maximize_dst: true,
            enable_fpu_binary_ops: true,
            use_block_matmul: true,
            reduce_full_fp32: true,
            matmul_full_fp32: true,
            strict_f32_acc: false,
            compiler_dfbs: true,
            l1_budget: 0,
            sums: Sums::Carried,
        }
    }
}

#[derive(Clone, Debug, Deserialize)]
pub struct Tensor {
    /// It counts elements, without padding.
    pub shape: Vec<i64>,
    pub dtype: String,
    pub memory: Memory,
    #[serde(default)]
    pub layout: Layout,
    pub shards: Option<Shards>,
    /// `ttnn.TensorAccessorArgs(tensor).get_compile_time_args()`.
    pub accessor_args: Vec<u32>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Shards {
    /// It counts elements.
    pub width: i64,
    /// The first and the last `[x, y]` of each rectangle of nodes that holds some.
    pub nodes: Vec<[[u32; 2]; 2]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Memory {
    Dram,
    L1,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Layout {
    #[default]
    Tile,
    RowMajor,
}

impl Layout {
    /// What shapes and subscripts count.
    pub fn units(self) -> &'static str {
        match self {
            Layout::Tile => "tiles",
            Layout::RowMajor => "elements",
        }
    }

    pub fn adjective(self) -> &'static str {
        match self {
            Layout::Tile => "tiled",
            Layout::RowMajor => "row-major",
        }
    }
}

/// The side of a tile, in elements.
pub const TILE_SIDE: i64 = 32;

impl Tensor {
    /// The shape as subscripts count it: if the tensor is tiled, the last two extents in tiles.
    pub fn extents(&self) -> Vec<i64> {
        let mut shape = self.shape.clone();
        if self.layout == Layout::RowMajor {
            return if shape.is_empty() { vec![1] } else { shape };
        }
        while shape.len() < 2 {
            shape.insert(0, 1);
        }
        for extent in shape.iter_mut().rev().take(2) {
            *extent = (*extent + TILE_SIDE - 1) / TILE_SIDE;
        }
        shape
    }
}

/// What the device offers, whether it is a card or the emulator.
#[derive(Clone, Debug, Deserialize)]
pub struct Target {
    pub arch: Arch,
    /// The fullest node has this much for dataflow buffers and the counters' scratch.
    pub l1_free_bytes: u64,
    /// Whether this build of tt-metal records zones.
    pub device_profiler: bool,
    /// Whether NoC events will share the marker buffer with the zones.
    pub noc_trace: bool,
    /// The coordinate that kernels use for each logical column, and row.
    pub worker_x: Vec<u32>,
    pub worker_y: Vec<u32>,
}
