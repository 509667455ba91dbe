//! The state of the unpacker, the math units and the packer: which init and formats are in force.
//!
//! The kernel starts the hardware once, and after that uses only short inits and format changes,
//! which leave DST alone.

use std::collections::BTreeSet;

use super::constants::Constants;
use crate::format::Format;
use crate::kernel::Kernel;
use crate::mlir::{Builder, Val};

pub struct Units<'k, 'a> {
    pub kernel: &'k mut Kernel<'a>,
    constants: Option<Constants>,
    /// With one format throughout, the start-up's configuration holds.
    changes_formats: bool,
    /// Whether a matmul or a reduction changes how much of a face the unpackers read.
    resizes_faces: bool,
    init: Option<String>,
    sources: [Option<usize>; 2],
    copied: BTreeSet<usize>,
    through_matrix_unit: BTreeSet<usize>,
}

impl<'k, 'a> Units<'k, 'a> {
    pub fn new(
        kernel: &'k mut Kernel<'a>,
        buffers: &[usize],
        constants: Option<Constants>,
        resizes_faces: bool,
    ) -> Self {
        let changes_formats =
            buffers.iter().any(|&buffer| !same_format(kernel, buffer, buffers[0]));
        let (copied, through_matrix_unit) = Default::default();
        Self {
            kernel,
            constants,
            changes_formats,
            resizes_faces,
            init: None,
            sources: [None; 2],
            copied,
            through_matrix_unit,
        }
    }

    pub fn name(&self, at: Builder, buffer: usize) -> Val {
        at.literal(&self.kernel.buffers.cpp_name(buffer))
    }

    pub fn include(&mut self, header: &str) {
        self.kernel.preamble.include(&format!("api/compute/{header}"));
    }

    /// The name by which to make the first of two calls that the library has.
    pub fn either(&mut self, first: &str, second: &str) -> String {
        self.kernel.preamble.either(first, second)
    }

    /// The buffer of constant tiles, which exists if any step needs it.
    pub fn constants(&self) -> usize {
        self.constants.map_or(0, |constants| constants.buffer)
    }

    pub fn start_up(&mut self, at: Builder, buffer: usize) {
        self.include("compute_kernel_hw_startup.h");
        at.call("compute_kernel_hw_startup", &[self.name(at, buffer); 3]);
    }

    pub fn finish(self) {
        let only_copied = self.copied.difference(&self.through_matrix_unit).copied();
        let is_whole = |&buffer: &usize| {
            self.kernel.dst.is_float32 && self.kernel.buffers[buffer].format == Format::Float32
        };
        self.kernel.unpack_to_dest = only_copied.filter(is_whole).collect();
    }

    /// Call this at the top of a pass, where any other pass may have run last.
    pub fn forget(&mut self) {
        (self.init, self.sources) = (None, [None; 2]);
    }

    /// Calls an init, unless the same call was the last.
    pub fn init(&mut self, at: Builder, header: &str, callee: &str, arguments: &[String]) {
        self.include(header);
        let call = Some(signature(callee, arguments));
        if self.init != call {
            self.init = call;
            at.call(
                callee,
                &arguments.iter().map(|argument| at.literal(argument)).collect::<Vec<_>>(),
            );
        }
    }

    pub fn names<const N: usize>(&self, buffers: [usize; N]) -> [String; N] {
        buffers.map(|buffer| self.kernel.buffers.cpp_name(buffer))
    }

    /// Prepares to copy tiles from `buffer` to DST.
    pub fn copy_from(&mut self, at: Builder, buffer: usize) {
        self.copied.insert(buffer);
        self.source_formats(at, [Some(buffer), None]);
        let init = self.either("copy_init", "copy_tile_to_dst_init_short");
        self.init(at, "tile_move_copy.h", &init, &self.names([buffer]));
    }

    /// Prepares the matrix unit's registers A and B for these buffers.
    pub fn feed_matrix_unit(&mut self, at: Builder, [a, b]: [usize; 2]) {
        self.through_matrix_unit.extend([a, b]);
        self.source_formats(at, [Some(a), Some(b)]);
    }

    /// Prepares for an operation on DST and `buffer`, whose tiles go to register B or to A.
    pub fn reuse_dst(&mut self, at: Builder, buffer: usize, init: &str, is_through_b: bool) {
        self.feed_matrix_unit(at, [buffer; 2]);
        let arguments = self.names([buffer]);
        // In older releases that init leaves register B's unpacker as it finds it.
        if is_through_b && self.resizes_faces && self.init != Some(signature(init, &arguments)) {
            let both = "binary_tiles_init<true, EltwiseBinaryType::ELWADD>";
            self.init(at, "eltwise_binary.h", both, &self.names([buffer; 2]));
        }
        self.init(at, "eltwise_binary.h", init, &arguments);
    }

    /// Prepares to reduce tiles of `buffer` with a scaler of ones, and gives the call that does.
    pub fn reduce_from(
        &mut self,
        at: Builder,
        [buffer, output]: [usize; 2],
        pool: &str,
        dimension: &str,
    ) -> String {
        let parameters = format!("<PoolType::{pool}, ReduceDim::REDUCE_{dimension}>");
        self.feed_matrix_unit(at, [buffer, self.constants()]);
        let buffers = self.names([buffer, self.constants(), output]);
        self.init(at, "reduce.h", &format!("reduce_init{parameters}"), &buffers);
        format!("reduce_tile{parameters}")
    }

    /// Prepares the vector unit.
    pub fn init_vector(&mut self, at: Builder, header: &str, callee: &str) {
        // Some of the vector unit's headers rely on names that only this one brings in.
        self.include("compute_kernel_api.h");
        self.init(at, header, callee, &[]);
    }

    fn source_formats(&mut self, at: Builder, wanted: [Option<usize>; 2]) {
        for (register, callee) in
            ["reconfig_data_format_srca", "reconfig_data_format_srcb"].into_iter().enumerate()
        {
            let Some(buffer) = wanted[register].filter(|_| self.changes_formats) else { continue };
            if self.sources[register].is_none_or(|old| !same_format(self.kernel, old, buffer)) {
                self.include("reconfig_data_format.h");
                at.call(callee, &[self.name(at, buffer)]);
                (self.sources[register], self.init) = (Some(buffer), None);
            }
        }
    }

    pub fn pack_format(&mut self, at: Builder, buffer: usize) {
        if self.changes_formats {
            self.include("reconfig_data_format.h");
            at.call("pack_reconfig_data_format", &[self.name(at, buffer)]);
        }
    }
}

fn signature(callee: &str, arguments: &[String]) -> String {
    format!("{callee}{arguments:?}")
}

/// Two float32 buffers may still differ in whether they are unpacked straight to DST.
fn same_format(kernel: &Kernel<'_>, a: usize, b: usize) -> bool {
    let format = kernel.buffers[a].format;
    a == b || (format == kernel.buffers[b].format && format != Format::Float32)
}
