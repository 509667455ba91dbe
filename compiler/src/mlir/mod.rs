//! A thin layer over melior: one context, handles without lifetimes, a builder, and passes.
//!
//! All of the compiler's `unsafe` is in here. A handle lasts until its op is erased or its
//! [`Module`] is dropped, and panics if it is used after that.

mod builder;
mod handles;
mod module;
mod op_name;
mod place;
mod queries;
#[cfg(test)]
mod tests;

use std::cell::RefCell;

pub use builder::{Attr, Builder};
pub use handles::{Body, Op, Val};
use melior::Context;
use melior::dialect::DialectHandle;
use melior::ir::Type;
use melior::ir::r#type::{IntegerType, RankedTensorType};
pub use module::Module;
pub use op_name::OpName;
pub use place::Place;

pub type Ty = Type<'static>;

thread_local! {
    // It is never dropped, so types, attributes and names need no check.
    static CONTEXT: &'static Context = Box::leak(Box::new(new_context()));
    static REPORTED: RefCell<Vec<(u32, String)>> = const { RefCell::new(Vec::new()) };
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
        let location = diagnostic.location();
        let line =
            location.is_file_line_col_range().then(|| location.file_line_col_range_start_line());
        REPORTED
            .with_borrow_mut(|all| all.push((line.unwrap_or(1) as u32, diagnostic.to_string())));
        true
    });
    let definition = melior::ir::Module::parse(&context, crate::dialect::DEFINITION)
        .expect("the dialect's definition parses");
    assert!(melior::utility::load_irdl_dialects(&definition), "the dialect's definition loads");
    drop(definition);
    context
}

/// The first thing that MLIR complained of since the last call, and its line.
fn take_complaint() -> (u32, String) {
    REPORTED.take().into_iter().next().unwrap_or_else(|| (1, "MLIR gave no reason".to_owned()))
}

/// melior's own conversion panics on an empty string.
///
/// # Safety
/// `text` must live in the context, which is never dropped.
unsafe fn interned(text: mlir_sys::MlirStringRef) -> &'static str {
    if text.length == 0 {
        return "";
    }
    // SAFETY: as the caller promises.
    let bytes = unsafe { std::slice::from_raw_parts(text.data.cast::<u8>(), text.length) };
    std::str::from_utf8(bytes).unwrap_or_default()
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
