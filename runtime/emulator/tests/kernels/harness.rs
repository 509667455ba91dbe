//! A machine with tensors in it, and the reader and writer that most tests need.

use ttl_chip::{Arch, Product};
use ttl_emulator::format::TILE_VALUES;
use ttl_emulator::*;

pub type Tile = [f32; TILE_VALUES];

pub const OUT: u32 = 16;

pub const COMPUTE_HEADERS: &str = r#"
#define REDUCE_OP PoolType::SUM
#define REDUCE_DIM ReduceDim::REDUCE_ROW
#include "api/compute/bcast.h"
#include "api/compute/compute_kernel_api.h"
#include "api/compute/eltwise_binary.h"
#include "api/compute/eltwise_binary_sfpu.h"
#include "api/compute/eltwise_unary/eltwise_unary.h"
#include "api/compute/eltwise_unary/exp.h"
#include "api/compute/eltwise_unary/recip.h"
#include "api/compute/eltwise_unary/sqrt.h"
#include "api/compute/eltwise_unary/typecast.h"
#include "api/compute/matmul.h"
#include "api/compute/reduce.h"
#include "api/compute/tile_move_copy.h"
#include "api/compute/transpose_wh.h"
"#;

/// Seeded values from -1 to 1 that bfloat16 holds exactly.
pub fn tiles(count: usize, seed: u32) -> Vec<Tile> {
    let mut state = seed.wrapping_mul(0x9E37_79B9) | 1;
    let mut next = move |_| {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (state >> 24) as f32 / 128.0 - 1.0
    };
    (0..count).map(|_| std::array::from_fn(&mut next)).collect()
}

pub fn tile(value: impl Fn(usize, usize) -> f32) -> Tile {
    std::array::from_fn(|at| value(at / 32, at % 32))
}

#[track_caller]
pub fn assert_close(found: &Tile, expected: &Tile, tolerance: f32) {
    for (at, (found, expected)) in found.iter().zip(expected).enumerate() {
        let close =
            found == expected || (found - expected).abs() <= tolerance * expected.abs().max(1.0);
        assert!(close, "row {}, column {}: {found}, not {expected}", at / 32, at % 32);
    }
}

pub fn nodes(columns: u32, rows: u32) -> Vec<NodeRange> {
    vec![NodeRange { start: Node { x: 0, y: 0 }, end: Node { x: columns - 1, y: rows - 1 } }]
}

#[derive(Clone, Copy)]
pub struct Tensor {
    pub address: u32,
    pub format: DataFormat,
    pub tiles: u32,
}

pub struct Bench {
    pub machine: Machine,
    pub program: Program,
    pub nodes: Vec<NodeRange>,
    pub folder: tempfile::TempDir,
    pub profiler: Profiler,
    pub printed: Vec<String>,
    free: u32,
}

impl Bench {
    pub fn new() -> Self {
        Self::on(Arch::Wormhole, 1, 1)
    }

    pub fn on(product: impl Into<Product>, columns: u32, rows: u32) -> Self {
        let mut machine = Machine::new(product, 1).unwrap();
        machine.builder = env!("CARGO_BIN_EXE_ttl-build-kernel").into();
        Self {
            free: machine.memory_map().dram_base,
            machine,
            program: Program::default(),
            nodes: nodes(columns, rows),
            folder: tempfile::tempdir().unwrap(),
            profiler: Profiler::default(),
            printed: Vec::new(),
        }
    }

    fn page(&self, tensor: Tensor, page: u32) -> (u32, u32) {
        let banks = self.machine.memory_map().dram_banks;
        (page % banks, tensor.address + page / banks * tensor.format.tile_bytes() as u32)
    }

    /// Interleaved in DRAM.
    pub fn empty(&mut self, format: DataFormat, tiles: u32) -> Tensor {
        let tensor = Tensor { address: self.free, format, tiles };
        self.free = self.page(tensor, tiles).1 + format.tile_bytes() as u32;
        let name = format!("tensor {}", self.program.tensors.len());
        self.program.tensors.push(TensorExtent {
            name,
            in_dram: true,
            address: tensor.address,
            pages: tiles,
            page_size: format.tile_bytes() as u32,
        });
        tensor
    }

    pub fn tensor(&mut self, format: DataFormat, tiles: &[Tile]) -> Tensor {
        let tensor = self.empty(format, tiles.len() as u32);
        let mut bytes = vec![0; format.tile_bytes()];
        for (page, tile) in (0..).zip(tiles) {
            format.encode_tile(tile, &mut bytes);
            let (bank, address) = self.page(tensor, page);
            self.machine.write_dram(0, bank, address, &bytes).unwrap();
        }
        tensor
    }

    pub fn read(&self, tensor: Tensor) -> Vec<Tile> {
        let read = |page| {
            let (mut bytes, mut tile) = (vec![0; tensor.format.tile_bytes()], [0.0; TILE_VALUES]);
            let (bank, address) = self.page(tensor, page);
            self.machine.read_dram(0, bank, address, &mut bytes).unwrap();
            tensor.format.decode_tile(&bytes, &mut tile);
            tile
        };
        (0..tensor.tiles).map(read).collect()
    }

    /// The first words of the first circular buffer on a node.
    pub fn words(&self, node: Node, count: usize) -> Vec<u32> {
        let mut bytes = vec![0; 4 * count];
        self.machine.read_l1(0, node, self.machine.memory_map().l1_base, &mut bytes).unwrap();
        bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
    }

    pub fn buffer(&mut self, index: u32, format: DataFormat, tiles: u32) -> &mut Self {
        let page_size = format.tile_bytes() as u32;
        self.program.circular_buffers.push(CircularBuffer {
            total_size: tiles * page_size,
            nodes: self.nodes.clone(),
            formats: vec![CircularBufferFormat { index, format, page_size }],
            address: None,
        });
        self
    }

    /// A kernel whose `kernel_main` has this body, from line 1. The compile-time arguments and the
    /// common run-time ones describe `tensors`, and `tensor<N>()` gives an accessor.
    pub fn kernel(&mut self, config: KernelConfig, tensors: &[Tensor], body: &str) -> &mut Kernel {
        self.kernel_with(config, tensors, "", body)
    }

    pub fn kernel_with(
        &mut self,
        config: KernelConfig,
        tensors: &[Tensor],
        headers: &str,
        body: &str,
    ) -> &mut Kernel {
        let prelude = match config {
            KernelConfig::Compute(_) => COMPUTE_HEADERS,
            _ => {
                "template <int N> auto tensor() {
                    return TensorAccessor(TensorAccessorArgs<2 * N>(), get_common_arg_val<uint32_t>(N));
                }"
            }
        };
        let text = format!(
            "#line 1000\n{prelude}\n{headers}\nvoid kernel_main() {{\n#line 1\n{body}\n}}\n"
        );
        let mut kernel = Kernel::new(KernelSource::Text(text), self.nodes.clone(), config);
        for tensor in tensors {
            let page_size = tensor.format.tile_bytes() as u32;
            kernel
                .compile_time_args
                .extend(self.machine.accessor_args(&Placement::InterleavedDram, page_size));
            kernel.common_runtime_args.push(tensor.address);
        }
        self.program.kernels.push(kernel);
        self.program.kernels.last_mut().unwrap()
    }

    pub fn launch(&mut self) -> Result<Launched> {
        let mut print = |line: &str| self.printed.push(line.to_owned());
        let options = LaunchOptions {
            profiler: self.profiler,
            logs: self.folder.path().to_owned(),
            print: Some(&mut print),
            ..LaunchOptions::default()
        };
        self.machine.launch(&self.program, options)
    }

    #[track_caller]
    pub fn run(&mut self) -> Launched {
        self.launch().unwrap_or_else(|error| panic!("{error}"))
    }

    pub fn log(&self, name: &str) -> String {
        std::fs::read_to_string(self.folder.path().join(name)).unwrap()
    }

    /// The events of the first launch's NoC trace.
    pub fn trace(&self) -> Vec<serde_json::Value> {
        serde_json::from_str(&self.log("noc_trace_dev0_ID1024.json")).unwrap()
    }

    #[track_caller]
    pub fn error(&mut self) -> String {
        self.launch().expect_err("the launch should fail").to_string()
    }

    /// Puts each input whole into buffer 0, 1 and so on, and writes out all that `body` packs into
    /// buffer [`OUT`]. `body` starts with the inputs there and the output reserved.
    pub fn compute(
        &mut self,
        config: ComputeConfig,
        inputs: &[Tensor],
        out: Tensor,
        headers: &str,
        body: &str,
    ) {
        let (mut reader, mut waits) = (String::new(), String::new());
        for (index, input) in (0..).zip(inputs) {
            let (tiles, bytes) = (input.tiles, input.format.tile_bytes());
            self.buffer(index, input.format, tiles);
            reader += &format!(
                "cb_reserve_back({index}, {tiles});
                for (int t = 0; t < {tiles}; ++t) noc_async_read_page(t, tensor<{index}>(), get_write_ptr({index}) + t * {bytes});
                noc_async_read_barrier();
                cb_push_back({index}, {tiles});"
            );
            waits += &format!("cb_wait_front({index}, {tiles}); ");
        }
        let (tiles, bytes) = (out.tiles, out.format.tile_bytes());
        self.buffer(OUT, out.format, tiles);
        self.kernel(KernelConfig::Reader, inputs, &reader);
        let body = format!(
            "{waits} cb_reserve_back({OUT}, {tiles});\n#line 1\n{body}\ncb_push_back({OUT}, {tiles});"
        );
        self.kernel_with(KernelConfig::Compute(config), &[], headers, &body);
        let writer = format!(
            "cb_wait_front({OUT}, {tiles});
            for (int t = 0; t < {tiles}; ++t) noc_async_write_page(t, tensor<0>(), get_read_ptr({OUT}) + t * {bytes});
            noc_async_write_barrier();
            cb_pop_front({OUT}, {tiles});"
        );
        self.kernel(KernelConfig::Writer, &[out], &writer);
    }

    /// `out = a + b`, dealt to the nodes in blocks, with `block` reads to a barrier.
    pub fn add(&mut self, [a, b, out]: [Tensor; 3], block: u32) {
        let range = self.nodes[0];
        let (columns, count) = (range.end.x + 1, range.nodes().count() as u32);
        let share = out.tiles / count;
        let blocks = format!(
            "const uint32_t first = (get_absolute_logical_y() * {columns} + get_absolute_logical_x()) * {share};
            constexpr uint32_t block = {block}, bytes = {};
            for (uint32_t tile = first; tile < first + {share}; tile += block)",
            out.format.tile_bytes()
        );
        for index in [0, 1, OUT] {
            self.buffer(index, out.format, 2 * block);
        }
        let reader = "{
            cb_reserve_back(0, block);
            cb_reserve_back(1, block);
            for (uint32_t t = 0; t < block; ++t) {
                noc_async_read_page(tile + t, tensor<0>(), get_write_ptr(0) + t * bytes);
                noc_async_read_page(tile + t, tensor<1>(), get_write_ptr(1) + t * bytes);
            }
            noc_async_read_barrier();
            cb_push_back(0, block);
            cb_push_back(1, block);
        }";
        let compute = "{
            cb_wait_front(0, block);
            cb_wait_front(1, block);
            cb_reserve_back(16, block);
            tile_regs_acquire();
            for (uint32_t t = 0; t < block; ++t) add_tiles(0, 1, t, t, t);
            tile_regs_commit();
            tile_regs_wait();
            pack_tile_block(0, 16, block);
            tile_regs_release();
            cb_push_back(16, block);
            cb_pop_front(0, block);
            cb_pop_front(1, block);
        }";
        let writer = "{
            cb_wait_front(16, block);
            for (uint32_t t = 0; t < block; ++t) noc_async_write_page(tile + t, tensor<0>(), get_read_ptr(16) + t * bytes);
            noc_async_write_barrier();
            cb_pop_front(16, block);
        }";
        let config = ComputeConfig {
            fp32_dest_acc_en: out.format == DataFormat::Float32,
            ..Default::default()
        };
        self.kernel(KernelConfig::Reader, &[a, b], &format!("{blocks} {reader}"));
        let body = format!(
            "compute_kernel_hw_startup(0, 1, 16); add_tiles_init(0, 1); {blocks} {compute}"
        );
        self.kernel(KernelConfig::Compute(config), &[], &body);
        self.kernel(KernelConfig::Writer, &[out], &format!("{blocks} {writer}"));
    }
}
