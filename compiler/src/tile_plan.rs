//! The tile operations of one fused group, and the DST slots that they use.
//!
//! A plan computes one tile of the result. The steps follow the source's order, so that each line's
//! code is in one piece.

use std::cmp::Ordering;
use std::collections::{HashMap, HashSet};

use crate::dialect::{self, is_view};
use crate::format::Format;
use crate::kernel::Kernel;
use crate::mlir::{Op, OpName, Val};

pub type Slot = usize;

/// An operand of the type `Val` is a view: it is read from a buffer.
#[derive(Clone, Copy)]
pub enum Action {
    Copy {
        from: Val,
    },
    Duplicate {
        from: Slot,
    },
    /// Zeros, for an operation that adds to DST.
    Clear,
    Fill,
    Unary,
    Binary {
        left: Slot,
        right: Slot,
    },
    Select {
        condition: Slot,
        if_nonzero: Slot,
        if_zero: Slot,
    },
    /// This runs on the matrix unit. `right` may be broadcast on its way there.
    MatrixBinary {
        left: Val,
        right: Val,
        broadcast: Option<&'static str>,
    },
    /// This runs on the matrix unit, with the slot's own tile as one operand.
    MatrixInPlace {
        other: Val,
        slot_is_left: bool,
    },
    Broadcast,
    Transpose,
    /// Adds the product to the slot.
    Matmul,
    Reduce,
    /// Adds the sum of each row to the slot's first column.
    SumRows,
    /// Combines whole tiles on the vector unit, which takes a second slot.
    ReduceTiles {
        spare: Slot,
    },
}

#[derive(Clone, Copy)]
pub struct Step {
    /// The op that this step computes or loads an operand for.
    pub op: Op,
    pub action: Action,
    pub to: Slot,
}

pub struct Plan {
    pub steps: Vec<Step>,
    pub result: Slot,
    pub slots: usize,
}

/// The ops that are fused into `sink`, in the source's order.
pub fn group(sink: Op) -> Vec<Op> {
    let mut ops = HashSet::new();
    let mut stack = vec![sink.operand(0)];
    while let Some(value) = stack.pop() {
        if value.shape().is_some() && !is_view(value.op()) && ops.insert(value.op()) {
            stack.extend(value.op().operands());
        }
    }
    let mut ops: Vec<_> = ops.into_iter().collect();
    ops.sort_by(|&a, &b| match a == b {
        true => Ordering::Equal,
        false if a.is_before(b) => Ordering::Less,
        false => Ordering::Greater,
    });
    ops
}

/// Fails with the value that is best kept in a buffer, if the group does not fit in DST.
pub fn plan(sink: Op, kernel: &Kernel<'_>) -> Result<Plan, Val> {
    let ops = group(sink);
    let mut planner = Planner {
        kernel,
        steps: Vec::new(),
        live: HashMap::new(),
        busy: Vec::new(),
        ops: &ops,
        next: 0,
    };
    for &op in &ops {
        planner.next += 1;
        if !planner.is_absorbed(op) {
            let slot = planner.compute(op);
            planner.finish(op, slot)?;
        }
    }
    let result = planner.read(sink, sink.operand(0));
    Ok(Plan { result, slots: planner.busy.len(), steps: planner.steps })
}

struct Planner<'a> {
    kernel: &'a Kernel<'a>,
    ops: &'a [Op],
    /// The index of the first op that is still to come.
    next: usize,
    steps: Vec<Step>,
    live: HashMap<Val, Slot>,
    /// For each slot that was ever used, whether it is now.
    busy: Vec<bool>,
}

impl Planner<'_> {
    fn allocate(&mut self) -> Slot {
        let slot = self.busy.iter().position(|busy| !busy).unwrap_or(self.busy.len());
        self.busy.resize(self.busy.len().max(slot + 1), false);
        self.busy[slot] = true;
        slot
    }

    fn step(&mut self, op: Op, action: Action, to: Slot) -> Slot {
        self.steps.push(Step { op, action, to });
        to
    }

    fn step_to_new(&mut self, op: Op, action: Action) -> Slot {
        let to = self.allocate();
        self.step(op, action, to)
    }

    /// DST is blank when it is acquired, but not where an earlier step has been.
    fn allocate_blank(&mut self, op: Op) -> Slot {
        let used = self.busy.len();
        match self.allocate() {
            slot if slot < used => self.step(op, Action::Clear, slot),
            slot => slot,
        }
    }

    fn next_use(&self, value: Val) -> Option<usize> {
        self.ops[self.next..].iter().position(|op| op.operands().contains(&value))
    }

    fn read(&mut self, op: Op, value: Val) -> Slot {
        match self.live.get(&value) {
            Some(&slot) => slot,
            None => self.step_to_new(op, Action::Copy { from: value }),
        }
    }

    /// A slot that holds `value` and may be overwritten.
    fn take(&mut self, op: Op, value: Val) -> Slot {
        let from = self.read(op, value);
        match self.live.contains_key(&value) && self.next_use(value).is_some() {
            true => self.step_to_new(op, Action::Duplicate { from }),
            false => from,
        }
    }

    /// The slots of the operands, and one for the result: an operand's, if that is done with.
    fn read_all<const N: usize>(&mut self, op: Op) -> ([Slot; N], Slot) {
        let slots = std::array::from_fn(|index| self.read(op, op.operand(index)));
        let is_done = |&index: &usize| {
            is_view(op.operand(index).op()) || self.next_use(op.operand(index)).is_none()
        };
        let reusable = (0..N).find(is_done).map(|index| slots[index]);
        (slots, reusable.unwrap_or_else(|| self.allocate()))
    }

    /// Frees all but the slots that later ops read.
    fn finish(&mut self, op: Op, slot: Slot) -> Result<(), Val> {
        if self.busy.len() as i64 > self.kernel.dst.tiles {
            let bystanders = self.live.keys().filter(|value| !op.operands().contains(value));
            let order = |value: Val| self.ops.iter().position(|&op| op == value.op());
            let last_needed = bystanders.max_by_key(|&&value| (self.next_use(value), order(value)));
            return Err(last_needed.copied().unwrap_or_else(|| op.operand(0)));
        }
        for operand in op.operands() {
            if self.next_use(operand).is_none() {
                self.live.remove(&operand);
            }
        }
        self.live.insert(op.result(), slot);
        self.busy.fill(false);
        self.live.values().for_each(|&slot| self.busy[slot] = true);
        Ok(())
    }

    fn format(&self, view: Val) -> Option<Format> {
        let op = view.op();
        match op.name() {
            OpName::Load => Some(self.kernel.buffers[dialect::buffer_of(op.operand(0))].format),
            OpName::Get => Some(self.kernel.dst.scratch_format(false)),
            _ if is_view(op) => self.format(op.operand(0)),
            _ => None,
        }
    }

    /// The matrix unit reads only from buffers, and keeps 10 bits of a float32's mantissa.
    fn suits_matrix_unit(&self, value: Val) -> bool {
        self.format(value)
            .is_some_and(|format| format != Format::Float32 || !self.kernel.dst.keeps_float32)
    }

    fn is_matrix_binary(&self, op: Op) -> bool {
        op.is(OpName::Binary)
            && matches!(op.text("function"), "add" | "sub" | "mul")
            && self.kernel.request.options.enable_fpu_binary_ops
    }

    /// The index of an operand of `op` that the same hardware operation can compute along with it.
    /// Across statements this is not done, so that each keeps its own cycles.
    fn absorbed_operand(&self, op: Op) -> Option<usize> {
        if !op.is(OpName::Binary) || op.operand(0) == op.operand(1) {
            return None;
        }
        let instance = |op: Op| op.place().map(|place| place.instance);
        [1, 0].into_iter().find(|&index| {
            let (operand, other) = (op.operand(index), op.operand(1 - index));
            let fits = match (operand.op().name(), op.text("function")) {
                (OpName::Matmul, "add") => true,
                // ttnn 0.69.0 has no short init for subtracting a row.
                (OpName::Broadcast, "sub") if index == 0 || operand.op().text("kind") == "row" => {
                    false
                }
                (OpName::Broadcast, _) => {
                    self.is_matrix_binary(op) && self.suits_matrix_unit(other)
                }
                _ => false,
            };
            fits && operand.users() == [op] && instance(operand.op()) == instance(op)
        })
    }

    fn is_absorbed(&self, op: Op) -> bool {
        let users = op.result().users();
        users.iter().any(|&user| {
            self.absorbed_operand(user).is_some_and(|index| user.operand(index) == op.result())
        })
    }

    fn compute(&mut self, op: Op) -> Slot {
        match op.name() {
            OpName::Fill | OpName::Splat => self.step_to_new(op, Action::Fill),
            OpName::Broadcast => self.step_to_new(op, Action::Broadcast),
            OpName::Transpose => self.step_to_new(op, Action::Transpose),
            OpName::Binary => self.binary(op),
            OpName::Unary => {
                let slot = self.take(op, op.operand(0));
                self.step(op, Action::Unary, slot)
            }
            OpName::Select => {
                let ([condition, if_nonzero, if_zero], to) = self.read_all(op);
                self.step(op, Action::Select { condition, if_nonzero, if_zero }, to)
            }
            OpName::Reduce if reduces_whole_tiles(op) => {
                let (to, spare) = (self.allocate(), self.allocate());
                self.step(op, Action::ReduceTiles { spare }, to)
            }
            name => {
                let to = self.allocate_blank(op);
                let action = match name {
                    OpName::Matmul => Action::Matmul,
                    _ if dialect::sums_rows(op) => Action::SumRows,
                    _ => Action::Reduce,
                };
                self.step(op, action, to)
            }
        }
    }

    fn binary(&mut self, op: Op) -> Slot {
        let (left, right) = (op.operand(0), op.operand(1));
        if let Some(index) = self.absorbed_operand(op) {
            let (absorbed, other) = (op.operand(index).op(), op.operand(1 - index));
            if absorbed.is(OpName::Matmul) {
                let sum = self.take(op, other);
                return self.step(absorbed, Action::Matmul, sum);
            }
            return self.matrix_binary(op, other, absorbed.operand(0), Some(absorbed.text("kind")));
        }
        // On its way back from DST a tile is rounded to the format of the other operand.
        let suits_in_place =
            |value| !self.kernel.dst.is_float32 && self.format(value) == Some(Format::Bfloat16);
        if self.is_matrix_binary(op) {
            if self.suits_matrix_unit(left) && self.suits_matrix_unit(right) {
                return self.matrix_binary(op, left, right, None);
            }
            let sides = [(left, right, true), (right, left, false)];
            if let Some((own, other, slot_is_left)) =
                sides.into_iter().find(|side| suits_in_place(side.1))
            {
                let slot = self.take(op, own);
                return self.step(op, Action::MatrixInPlace { other, slot_is_left }, slot);
            }
        }
        let ([left, right], to) = self.read_all(op);
        self.step(op, Action::Binary { left, right }, to)
    }

    fn matrix_binary(
        &mut self,
        op: Op,
        left: Val,
        right: Val,
        broadcast: Option<&'static str>,
    ) -> Slot {
        // Multiplication adds to DST.
        let to =
            if op.text("function") == "mul" { self.allocate_blank(op) } else { self.allocate() };
        self.step(op, Action::MatrixBinary { left, right, broadcast }, to)
    }
}

/// Whether a reduction is over none of the last two dimensions.
fn reduces_whole_tiles(reduce: Op) -> bool {
    let rank = reduce.result().shape().map_or(0, |shape| shape.len()) as i64;
    reduce.ints("dims").iter().all(|&dim| dim + 2 < rank)
}
