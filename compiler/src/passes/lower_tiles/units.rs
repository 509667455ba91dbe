//! The state of the unpacker, the math units and the packer: which init and formats are in force.
//!
//! The kernel starts the hardware once, and after that uses only short inits and format changes,
//! which are the same in every ttnn version and leave DST alone.

use std::collections::BTreeSet;

use super::{ONES, ZEROS};
use crate::format::Format;
use crate::kernel::Kernel;
use crate::mlir::{Builder, Val};

pub struct Units<'k, 'a> {
    pub kernel: &'k mut Kernel<'a>,
    constants: Option<usize>,
    /// With one format throughout, the start-up's configuration holds.
    changes_formats: bool,
    init: Option<String>,
    sources: [Option<usize>; 2],
    copied: BTreeSet<usize>,
    through_matrix_unit: BTreeSet<usize>,
}

impl<'k, 'a> Units<'k, 'a> {
    pub fn new(kernel: &'k mut Kernel<'a>, buffers: &[usize], constants: Option<usize>) -> Self {
        let changes_formats =
            buffers.iter().any(|&buffer| !same_format(kernel, buffer, buffers[0]));
        let (copied, through_matrix_unit) = Default::default();
        Self {
            kernel,
            constants,
            changes_formats,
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

    /// The buffer of [`ZEROS`] and [`ONES`], which exists if any step needs it.
    pub fn constants(&self) -> usize {
        self.constants.unwrap_or_default()
    }

    pub fn start_up(&mut self, at: Builder, buffer: usize) {
        self.include("compute_kernel_hw_startup.h");
        at.call("compute_kernel_hw_startup", &[self.name(at, buffer); 3]);
        let Some(constants) = self.constants else { return };
        let (name, tiles) = (self.name(at, constants), at.number(2));
        self.include("eltwise_unary/fill.h");
        at.call("cb_reserve_back", &[name, tiles]);
        at.call("tile_regs_acquire", &[]);
        at.call("fill_tile_init", &[]);
        at.call("fill_tile", &[at.number(ZEROS), at.literal("0.0f")]);
        at.call("fill_tile", &[at.number(ONES), at.literal("1.0f")]);
        at.call("tile_regs_commit", &[]);
        at.call("tile_regs_wait", &[]);
        self.pack_format(at, constants);
        for tile in [ZEROS, ONES].map(|tile| at.number(tile)) {
            at.call("pack_tile<true>", &[tile, name, tile]);
        }
        at.call("tile_regs_release", &[]);
        at.call("cb_push_back", &[name, tiles]);
        at.call("cb_wait_front", &[name, tiles]);
    }

    pub fn finish(self, at: Builder) {
        self.constants
            .map(|constants| at.call("cb_pop_front", &[self.name(at, constants), at.number(2)]));
        let only_copied = self.copied.difference(&self.through_matrix_unit).copied();
        let is_whole = |&buffer: &usize| {
            self.kernel.dst.is_float32 && self.kernel.buffers[buffer].format == Format::Float32
        };
        self.kernel.unpack_to_dest = only_copied.filter(is_whole).collect();
    }

    /// At the top of a pass, where any other pass may have run last.
    pub fn forget(&mut self) {
        (self.init, self.sources) = (None, [None; 2]);
    }

    /// Calls an init, unless the same call was the last.
    pub fn init(&mut self, at: Builder, header: &str, callee: &str, arguments: &[String]) {
        self.include(header);
        let call = Some(format!("{callee}{arguments:?}"));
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
        self.init(at, "tile_move_copy.h", "ttl::copy_init", &self.names([buffer]));
    }

    /// Prepares the matrix unit's registers A and B for these buffers.
    pub fn feed_matrix_unit(&mut self, at: Builder, [a, b]: [usize; 2]) {
        self.through_matrix_unit.extend([a, b]);
        self.source_formats(at, [Some(a), Some(b)]);
    }

    /// As [`Self::feed_matrix_unit`], for a call that sets the formats by itself.
    pub fn feed_reduction(&mut self, buffers: [usize; 2]) {
        self.through_matrix_unit.extend(buffers);
        self.sources = [None; 2];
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

/// Two float32 buffers may still differ in whether they are unpacked straight to DST.
fn same_format(kernel: &Kernel<'_>, a: usize, b: usize) -> bool {
    let format = kernel.buffers[a].format;
    a == b || (format == kernel.buffers[b].format && format != Format::Float32)
}
