//! The calls for each kind of step.

use ttl_formats::site_map::Work;

use super::constants::{FIRST_COLUMN, ONES, ZEROS};
use super::subblock::{Subblock, Tile, View};
use super::units::Units;
use crate::dialect::functions::{self, SfpuCall};
use crate::format::nearest_bfloat16;
use crate::mlir::{Builder, Op, OpName, Val};
use crate::sites::Mark;
use crate::tile_plan::{Action, Slot, Step};

const UNCLAMPED_EXP_SATURATES: &str = "with `skip_clamp_check=True`, tt-metal's `exp` is right only \
    for exponents from -88 to 0.72: it is negative below them, and stays at 2 above";

pub fn emit(at: Builder, step: &Step, pass: &Subblock, units: &mut Units<'_, '_>) {
    let Step { op, action, to } = *step;
    let mut emitter = Emitter { at, op, to, pass, units };
    let dst_format = if emitter.units.kernel.dst.is_float32 { "Float32" } else { "Float16_b" };
    match action {
        Action::Copy { from } => emitter.copy(&View::of(from)),
        Action::Clear => emitter.fill(float_literal(at, 0.0)),
        Action::Fill if op.is(OpName::Splat) => emitter.fill(op.operand(0)),
        Action::Fill => {
            let number = f32::from_bits(op.int("bits") as u32);
            // The vector unit would round towards zero.
            let is_wide = emitter.units.kernel.dst.is_float32;
            emitter
                .fill(float_literal(at, if is_wide { number } else { nearest_bfloat16(number) }));
        }
        Action::Duplicate { from } => {
            let call = format!("copy_dest_values<DataFormat::{dst_format}>");
            emitter.units.init_vector(at, "copy_dest_values.h", "copy_dest_values_init");
            emitter.on_vector_unit(&call, &[from, to], &[]);
        }
        Action::Select { condition, if_nonzero, if_zero } => {
            let call = format!("where_tile<DataFormat::{dst_format}>");
            emitter.units.init_vector(at, "eltwise_unary/where.h", "where_tile_init");
            emitter.on_vector_unit(&call, &[condition, if_nonzero, if_zero, to], &[]);
        }
        Action::Unary => match op.text("function") {
            functions::APPROXIMATE_EXP => emitter.approximate_exp("ClampToNegative"),
            functions::UNCLAMPED_EXP => {
                emitter.units.kernel.warn(op, UNCLAMPED_EXP_SATURATES);
                emitter.approximate_exp("None")
            }
            _ => emitter.unary(),
        },
        Action::Binary { left, right } => {
            let sfpu = binary_call(op.text("function"));
            emitter.units.init_vector(at, sfpu.header, sfpu.init);
            emitter.on_vector_unit(sfpu.call, &[left, right, to], &[]);
        }
        Action::MatrixBinary { left, right, broadcast } => {
            emitter.matrix_binary(
                op.text("function"),
                [View::of(left), View::of(right)],
                broadcast,
            );
        }
        Action::MatrixInPlace { other, slot_is_left } => {
            emitter.in_place(&View::of(other), slot_is_left)
        }
        // `unary_bcast` has no short init, so the tile is added to zeros instead.
        Action::Broadcast => {
            let operands =
                [View::constant(emitter.units.constants(), ZEROS), View::of(op.operand(0))];
            emitter.matrix_binary("add", operands, Some(op.text("kind")));
        }
        Action::Transpose => emitter.transpose(),
        Action::Matmul => emitter.matmul(),
        Action::Reduce => emitter.reduce(),
        Action::SumRows => emitter.sum_rows(),
        Action::ReduceTiles { spare } => emitter.reduce_tiles(spare),
    }
}

fn binary_call(function: &str) -> SfpuCall {
    functions::find(functions::BINARY_FUNCTIONS, function).expect("the front end knows only these")
}

fn float_literal(at: Builder, x: f32) -> Val {
    at.literal(&match x {
        f32::INFINITY => "__builtin_inff()".to_owned(),
        f32::NEG_INFINITY => "-__builtin_inff()".to_owned(),
        _ if x.is_nan() => "__builtin_nanf(\"\")".to_owned(),
        _ => format!("{x:?}f"),
    })
}

fn count_vector_tile(call: Op) {
    Mark::work(Work { sfpu_tiles: 1, ..Work::default() }).put_on(call);
}

fn count_matrix_tile(call: Op) {
    Mark::work(Work { fpu_tiles: 1, ..Work::default() }).put_on(call);
}

struct Emitter<'e, 'k, 'a> {
    at: Builder,
    op: Op,
    to: Slot,
    pass: &'e Subblock,
    units: &'e mut Units<'k, 'a>,
}

impl Emitter<'_, '_, '_> {
    fn on_vector_unit(&self, callee: &str, slots: &[Slot], scalars: &[Val]) {
        self.pass.each_tile(self.at, |at, tile| {
            let slots = slots.iter().map(|&slot| tile.in_dst(at, slot));
            count_vector_tile(
                at.call(callee, &slots.chain(scalars.iter().copied()).collect::<Vec<_>>()),
            );
        });
    }

    /// Calls `callee(buffers.., tiles.., dst)` for each tile, and hands each call to `count`.
    fn on_buffers(&self, callee: &str, views: &[&View], count: fn(Op)) {
        self.pass.each_tile(self.at, |at, tile| {
            let mut arguments: Vec<_> =
                views.iter().map(|view| self.units.name(at, view.buffer)).collect();
            arguments.extend(views.iter().map(|view| tile.in_buffer(at, view, &[])));
            arguments.push(tile.in_dst(at, self.to));
            count(at.call(callee, &arguments));
        });
    }

    fn copy(&mut self, from: &View) {
        self.units.copy_from(self.at, from.buffer);
        self.on_buffers("copy_tile", &[from], drop);
    }

    fn fill(&mut self, number: Val) {
        self.units.init_vector(self.at, "eltwise_unary/fill.h", "fill_tile_init");
        self.on_vector_unit("fill_tile", &[self.to], &[number]);
    }

    fn unary(&mut self) {
        let function = self.op.text("function");
        let sfpu = functions::unary(function).expect("the front end knows only these");
        let scalars =
            self.op.ints("scalars").into_iter().map(|bits| match f32::from_bits(bits as u32) {
                decimals if function == "round" => self.at.number(decimals as i64),
                number => self.at.literal(&format!("{bits:#010x} /* {number:?} */")),
            });
        let scalars: Vec<_> = scalars.collect();
        // Where a release has dropped the argument, its default is accurate.
        let [init, call] = [sfpu.init, sfpu.call].map(|callee| match sfpu.accurate {
            "" => callee.to_owned(),
            arguments => self.units.either(&format!("{callee}{arguments}"), callee),
        });
        self.units.init_vector(self.at, sfpu.header, &init);
        self.on_vector_unit(&call, &[self.to], &scalars);
    }

    /// The init folds the scale into its constants, so that it costs nothing.
    fn approximate_exp(&mut self, clamping: &str) {
        let sfpu = functions::unary("exp").expect("the table has it");
        let (scale, clamping) = (self.op.ints("scalars")[0], format!("InputClamping::{clamping}"));
        let init = format!("{}<true, {scale:#010x}, {clamping}>", sfpu.init);
        self.units.init_vector(self.at, sfpu.header, &init);
        self.on_vector_unit(&format!("{}<true, false, {clamping}>", sfpu.call), &[self.to], &[]);
    }

    fn matrix_binary(&mut self, function: &str, [left, right]: [View; 2], broadcast: Option<&str>) {
        let buffers = [left.buffer, right.buffer];
        let operation = format!("EltwiseBinaryType::ELW{}", function.to_uppercase());
        let (header, init, call) = match broadcast {
            None => (
                "eltwise_binary.h",
                format!("binary_tiles_init<true, {operation}>"),
                format!("{function}_tiles"),
            ),
            Some(kind) => {
                let (kind, parameter) = match kind {
                    "row" => ("rows", "ROW"),
                    "column" => ("cols", "COL"),
                    _ => ("scalar", "SCALAR"),
                };
                let tiles = if kind == "scalar" && function != "add" { "_tiles" } else { "" };
                let older = format!("{function}{tiles}_bcast_{kind}_init_short");
                let init = self.units.either(&format!("{function}_bcast_{kind}_init"), &older);
                ("bcast.h", init, format!("{function}_tiles_bcast<BroadcastType::{parameter}>"))
            }
        };
        self.units.feed_matrix_unit(self.at, buffers);
        self.units.init(self.at, header, &init, &self.units.names(buffers));
        self.on_buffers(&call, &[&left, &right], count_matrix_tile);
    }

    fn in_place(&mut self, other: &View, slot_is_left: bool) {
        let (function, register) = (self.op.text("function"), if slot_is_left { "A" } else { "B" });
        let side = format!("EltwiseBinaryReuseDestType::DEST_TO_SRC{register}");
        let both = format!("EltwiseBinaryType::ELW{}, {side}", function.to_uppercase());
        let [init, call] = [("init", "tiles_init"), ("tiles", "tiles")].map(|(newer, older)| {
            let newer = format!("{function}_reuse_dest_{newer}<{side}>");
            self.units.either(&newer, &format!("binary_dest_reuse_{older}<{both}>"))
        });
        self.units.reuse_dst(self.at, other.buffer, &init, slot_is_left);
        self.on_buffers(&call, &[other], count_matrix_tile);
    }

    fn transpose(&mut self) {
        let mut from = View::of(self.op.operand(0));
        let rank = from.strides.len();
        from.strides.swap(rank - 2, rank - 1);
        self.units.feed_matrix_unit(self.at, [from.buffer; 2]);
        let init = self.units.either("transpose_init", "transpose_wh_init_short");
        let call = self.units.either("transpose_tile", "transpose_wh_tile");
        self.units.init(self.at, "transpose.h", &init, &self.units.names([from.buffer]));
        self.on_buffers(&call, &[&from], count_matrix_tile);
    }

    fn matmul(&mut self) {
        let (mut left, mut right) = (View::of(self.op.operand(0)), View::of(self.op.operand(1)));
        let strides = [left.take_stride(1), right.take_stride(2)];
        self.multiply([&left, &right], &[(self.row_length(), strides)]);
    }

    /// Until ttnn 0.74, the library's row sum cut its running total to 16 bits after each tile. A
    /// product with a column of ones sums in DST, and is no slower.
    fn sum_rows(&mut self) {
        let (from, extents, strides) = self.reduced();
        let loops: Vec<_> =
            extents.into_iter().zip(strides.into_iter().map(|step| [step, 0])).collect();
        self.multiply([&from, &View::constant(self.units.constants(), FIRST_COLUMN)], &loops);
    }

    /// The tiles in a row of the first operand.
    fn row_length(&self) -> i64 {
        self.op.operand(0).shape().and_then(|shape| shape.last().copied()).unwrap_or(1)
    }

    /// Adds products to the slot, in loops that each have an extent and a stride in both operands.
    fn multiply(&mut self, [left, right]: [&View; 2], loops: &[(i64, [i64; 2])]) {
        let by_block = self.units.kernel.request.options.use_block_matmul;
        let (columns, rows) = if by_block { (self.pass.columns, self.pass.rows) } else { (1, 1) };
        let dimensions = [0, columns, rows, self.row_length()];
        // The left operand goes to register B.
        self.units.feed_matrix_unit(self.at, [right.buffer, left.buffer]);
        let mut arguments = self.units.names([left.buffer, right.buffer]).to_vec();
        arguments.extend(dimensions.map(|n| n.to_string()));
        let init = self.units.either("matmul_block_init", "mm_block_init_short");
        self.units.init(self.at, "matmul.h", &init, &arguments);
        let multiply = |at: Builder, tile: Tile<'_>| {
            let (extents, strides): (Vec<_>, Vec<_>) = loops.iter().copied().unzip();
            let (at, variables) = at.nested_loops(&extents);
            let mut arguments =
                vec![self.units.name(at, left.buffer), self.units.name(at, right.buffer)];
            for (side, view) in [left, right].into_iter().enumerate() {
                let steps = strides.iter().map(|strides| strides[side]);
                let inner: Vec<_> = variables.iter().copied().zip(steps).collect();
                arguments.push(tile.in_buffer(at, view, &inner));
            }
            arguments.push(tile.in_dst(at, self.to));
            arguments.extend(dimensions.map(|n| at.number(n)));
            let work = Work { matmul_tiles: (rows * columns) as u64, ..Work::default() };
            Mark::work(work).put_on(at.call("matmul_block", &arguments));
        };
        match by_block {
            true => multiply(self.at, self.pass.corner()),
            false => self.pass.each_tile(self.at, multiply),
        }
    }

    /// The operand, with the result's index taken off the reduced dimensions; and their extents and
    /// strides.
    fn reduced(&self) -> (View, Vec<i64>, Vec<i64>) {
        let (mut from, shape) =
            (View::of(self.op.operand(0)), self.op.operand(0).shape().unwrap_or_default());
        let dims = self.op.ints("dims").into_iter().map(|dim| dim as usize);
        let (extents, strides) =
            dims.map(|dim| (shape[dim], from.take_stride(shape.len() - dim))).unzip();
        (from, extents, strides)
    }

    fn reduce(&mut self) {
        let (from, extents, strides) = self.reduced();
        let scaler = View::constant(self.units.constants(), ONES);
        let reduces = |from_end: usize| {
            self.op.ints("dims").contains(&((from.strides.len() - from_end) as i64))
        };
        let dimension = match (reduces(2), reduces(1)) {
            (true, true) => "SCALAR",
            (true, false) => "COL",
            _ => "ROW",
        };
        let pool = self.op.text("function").to_uppercase();
        // A reduction is the last step of its group, so its one user is the store.
        let output = crate::dialect::buffer_of(self.op.result().users()[0].operand(1));
        let call = self.units.reduce_from(self.at, [from.buffer, output], &pool, dimension);
        self.pass.each_tile(self.at, |at, tile| {
            let (at, variables) = at.nested_loops(&extents);
            let inner: Vec<_> = variables.into_iter().zip(strides).collect();
            let [data, factor] = [&from, &scaler].map(|view| self.units.name(at, view.buffer));
            let tiles = [tile.in_buffer(at, &from, &inner), tile.in_buffer(at, &scaler, &[])];
            let arguments = [data, factor, tiles[0], tiles[1], tile.in_dst(at, self.to)];
            count_matrix_tile(at.call(&call, &arguments));
        });
    }

    fn reduce_tiles(&mut self, spare: Slot) {
        let (from, extents, strides) = self.reduced();
        let (function, identity) = match self.op.text("function") {
            "sum" => ("add", 0.0),
            _ => ("max", f32::NEG_INFINITY),
        };
        self.fill(float_literal(self.at, identity));
        let (at, variables) = self.at.nested_loops(&extents);
        let inner: Vec<_> = variables.into_iter().zip(strides).collect();
        self.at = at;
        self.units.copy_from(at, from.buffer);
        self.pass.each_tile(at, |at, tile| {
            let buffer = self.units.name(at, from.buffer);
            at.call(
                "copy_tile",
                &[buffer, tile.in_buffer(at, &from, &inner), tile.in_dst(at, spare)],
            );
        });
        let sfpu = binary_call(function);
        self.units.init_vector(at, sfpu.header, sfpu.init);
        self.on_vector_unit(sfpu.call, &[self.to, spare, self.to], &[]);
    }
}
