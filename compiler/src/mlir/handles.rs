//! Handles to ops, values and blocks, which can be copied freely and never dangle.
//!
//! A table holds a serial number for each live op that has a handle. A handle carries the number of
//! its op, or of the op that owns its value or block, and gives up its pointer only while the table
//! agrees. Numbers are never reused, so it does not matter if MLIR reuses an address. Any use of a
//! handle to what is gone panics. It can still be compared, and equals only its own copies.
//!
//! The table and the context belong to one thread, which a handle cannot leave.

use std::cell::RefCell;
use std::hash::{Hash, Hasher};
use std::iter::successors;

use melior::ir::block::BlockArgument;
use melior::ir::operation::{OperationLike, OperationResult};
use melior::ir::{BlockLike, BlockRef, OperationRef, RegionLike, Value, ValueLike};
use rustc_hash::FxHashMap;

use super::{OpName, interned};

pub(super) type RawOp = OperationRef<'static, 'static>;
type RawValue = Value<'static, 'static>;
type RawBlock = BlockRef<'static, 'static>;

#[derive(Clone, Copy)]
pub struct Op {
    raw: RawOp,
    serial: u64,
}

#[derive(Clone, Copy)]
pub struct Val {
    raw: RawValue,
    owner: Op,
}

/// The one block of a region.
#[derive(Clone, Copy)]
pub struct Body {
    raw: RawBlock,
    owner: Op,
}

#[derive(Clone, Copy)]
struct Record {
    serial: u64,
    /// The address of the module around the op.
    module: usize,
    name: OpName,
}

#[derive(Default)]
struct LiveOps {
    by_address: FxHashMap<usize, Record>,
    last_serial: u64,
}

thread_local! {
    static LIVE_OPS: RefCell<LiveOps> = RefCell::default();
}

fn address(op: RawOp) -> usize {
    op.to_raw().ptr.addr()
}

pub(super) fn spelling(op: RawOp) -> &'static str {
    // SAFETY: names are interned in the context.
    unsafe { interned(mlir_sys::mlirIdentifierStr(mlir_sys::mlirOperationGetName(op.to_raw()))) }
}

impl Op {
    /// # Safety
    /// `op` must be live, and in a [`super::Module`] or be one.
    pub(super) unsafe fn from_raw(op: mlir_sys::MlirOperation) -> Self {
        // SAFETY: the context is never dropped, and `raw` is used only while the table has it.
        let raw = unsafe { RawOp::from_raw(op) };
        LIVE_OPS.with_borrow_mut(|LiveOps { by_address, last_serial }| {
            let record = by_address.entry(address(raw)).or_insert_with(|| {
                *last_serial += 1;
                let module = successors(Some(raw), |op| op.parent_operation()).last();
                let (module, name) = (address(module.unwrap_or(raw)), OpName::spelt(spelling(raw)));
                Record { serial: *last_serial, module, name }
            });
            Self { raw, serial: record.serial }
        })
    }

    fn optional_record(self) -> Option<Record> {
        LIVE_OPS
            .with_borrow(|live| live.by_address.get(&address(self.raw)).copied())
            .filter(|record| record.serial == self.serial)
    }

    fn record(self) -> Record {
        self.optional_record().expect("a handle is used after its op was erased")
    }

    pub fn is_erased(self) -> bool {
        self.optional_record().is_none()
    }

    /// The pointer must not be kept across anything that can erase an op.
    pub(super) fn raw(self) -> RawOp {
        self.record();
        self.raw
    }

    /// Works as [`Op::raw`] does, for linking this op to `other`, which must not outlive it.
    pub(super) fn raw_beside(self, other: Op) -> RawOp {
        assert!(self.record().module == other.record().module, "the ops are in different modules");
        self.raw
    }

    pub fn name(self) -> OpName {
        self.record().name
    }

    /// Removes the op and all inside it. No other op may use their values.
    pub fn erase(self) {
        self.assert_is_in_function();
        let doomed = self.walk();
        let is_inside = |user: Op| user.ancestors().skip(1).any(|outer| outer == self);
        let values = doomed.iter().flat_map(|op| op.results().into_iter().chain(op.arguments()));
        assert!(values.flat_map(Val::users).all(is_inside), "an op is erased while it is in use");
        LIVE_OPS.with_borrow_mut(|live| {
            for op in doomed {
                live.by_address.remove(&address(op.raw));
            }
        });
        // SAFETY: the op is live, and neither the table nor any other op points into it.
        unsafe { mlir_sys::mlirOperationDestroy(self.raw.to_raw()) }
    }

    /// MLIR itself holds on to a module and its functions, so those must stay where they are.
    pub(super) fn assert_is_in_function(self) {
        assert!(self.ancestors().nth(2).is_some(), "the op is not in a function");
    }

    /// The arguments of all of the op's blocks.
    fn arguments(self) -> Vec<Val> {
        let regions = self.raw().regions().collect::<Vec<_>>().into_iter();
        let blocks =
            regions.flat_map(|region| successors(region.first_block(), |at| at.next_in_region()));
        let arguments = blocks.flat_map(|block| {
            (0..block.argument_count()).filter_map(move |index| block.argument(index).ok())
        });
        arguments.map(|argument| Val { raw: argument.into(), owner: self }).collect()
    }
}

/// Ends all handles into `module`, before MLIR erases ops there without saying which.
pub(super) fn revoke_all_in(module: &melior::ir::Module<'_>) {
    let module = module.as_operation().to_raw().ptr.addr();
    LIVE_OPS.with_borrow_mut(|live| live.by_address.retain(|_, record| record.module != module));
}

impl Val {
    /// # Safety
    /// `raw` must belong to an op that [`Op::from_raw`] may be given.
    pub(super) unsafe fn from_raw(raw: RawValue) -> Self {
        // SAFETY: a value is a result or a block's argument, and lives as long as its owner.
        let owner = unsafe {
            match raw.is_operation_result() {
                true => Op::from_raw(OperationResult::from_raw(raw.to_raw()).owner().to_raw()),
                false => {
                    Body::from_raw(BlockArgument::from_raw(raw.to_raw()).owner().to_raw()).owner
                }
            }
        };
        Self { raw, owner }
    }

    pub(super) fn raw(self) -> RawValue {
        self.owner.record();
        self.raw
    }

    /// Works as [`Val::raw`] does, for an operand of `user` or of an op beside it.
    pub(super) fn raw_beside(self, user: Op) -> RawValue {
        self.owner.raw_beside(user);
        self.raw
    }

    /// The op that gives this value. A loop's variable has none.
    pub fn definition(self) -> Option<Op> {
        self.raw().is_operation_result().then_some(self.owner)
    }
}

impl Body {
    /// # Safety
    /// `block` must belong to an op that [`Op::from_raw`] may be given.
    pub(super) unsafe fn from_raw(block: mlir_sys::MlirBlock) -> Self {
        // SAFETY: a block lives as long as the op around it, since we never erase one alone.
        unsafe {
            let owner = Op::from_raw(mlir_sys::mlirBlockGetParentOperation(block));
            Self { raw: RawBlock::from_raw(block), owner }
        }
    }

    pub(super) fn raw(self) -> RawBlock {
        self.owner.record();
        self.raw
    }
}

macro_rules! identity {
    ($handle:ty, $($serial:ident).+) => {
        impl PartialEq for $handle {
            fn eq(&self, other: &Self) -> bool {
                self.$($serial).+ == other.$($serial).+
                    && std::ptr::eq(self.raw.to_raw().ptr, other.raw.to_raw().ptr)
            }
        }

        impl Eq for $handle {}

        impl Hash for $handle {
            fn hash<H: Hasher>(&self, state: &mut H) {
                self.raw.to_raw().ptr.hash(state);
            }
        }
    };
}
identity!(Op, serial);
identity!(Val, owner.serial);
identity!(Body, owner.serial);
