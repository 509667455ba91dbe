//! A thin layer over melior: one context, handles without lifetimes, a builder, and passes.
//!
//! All of the compiler's `unsafe` is in here. A handle is valid until its op is erased or its
//! [`Module`] is dropped.

mod builder;
mod handles;
mod module;
mod place;

use std::cell::RefCell;

use melior::Context;
use melior::dialect::DialectHandle;
use melior::ir::Type;
use melior::ir::r#type::{IntegerType, RankedTensorType};

pub use builder::{Attr, Builder};
pub use handles::{Body, Op, Val};
pub use module::Module;
pub use place::Place;

pub type Ty = Type<'static>;

thread_local! {
    static CONTEXT: &'static Context = Box::leak(Box::new(new_context()));
    static REPORTED: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

fn context() -> &'static Context {
    CONTEXT.with(|context| *context)
}

fn new_context() -> Context {
    // Passes written in Rust share state, so they must all run on this thread.
    let context = Context::new_with_threading(false);
    for handle in [
        mlir_sys::mlirGetDialectHandle__arith__,
        mlir_sys::mlirGetDialectHandle__emitc__,
        mlir_sys::mlirGetDialectHandle__func__,
        mlir_sys::mlirGetDialectHandle__irdl__,
        mlir_sys::mlirGetDialectHandle__scf__,
    ] {
        // SAFETY: each function returns a handle to a static object.
        unsafe { DialectHandle::from_raw(handle()) }.load_dialect(&context);
    }
    context.attach_diagnostic_handler(|diagnostic| {
        let text = format!("{}: {diagnostic}", diagnostic.location());
        REPORTED.with_borrow_mut(|reported| reported.push(text));
        true
    });
    let definition = melior::ir::Module::parse(&context, crate::dialect::DEFINITION)
        .expect("the dialect's definition parses");
    assert!(melior::utility::load_irdl_dialects(&definition), "the dialect's definition loads");
    drop(definition);
    context
}

/// The first thing that MLIR complained of since the last call.
fn take_complaint() -> String {
    REPORTED.take().into_iter().next().unwrap_or_else(|| "MLIR gave no reason".to_owned())
}

pub fn int_type() -> Ty {
    IntegerType::new(context(), 32).into()
}

pub fn bool_type() -> Ty {
    IntegerType::new(context(), 1).into()
}

/// The type that `text` spells, which the compiler itself wrote.
pub fn named_type(text: &str) -> Ty {
    Type::parse(context(), text).expect("the compiler spells its types rightly")
}

pub fn tensor_type(shape: &[i64], element: Ty) -> Ty {
    let shape: Vec<u64> = shape.iter().map(|&extent| extent as u64).collect();
    RankedTensorType::new(&shape, element, None).into()
}
