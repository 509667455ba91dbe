//! The functions of `ttl.unary` and `ttl.binary`, and the SFPU calls that compute them.
//!
//! Each is called without its optional arguments, which differ between ttnn versions.

/// A call of tt-metal's compute API.
#[derive(Clone, Copy)]
pub struct SfpuCall {
    /// The path is under `api/compute/`.
    pub header: &'static str,
    pub init: &'static str,
    pub call: &'static str,
    /// The template arguments of both, where their defaults would approximate.
    pub accurate: &'static str,
}

const CORE: &str = "compute_kernel_api.h";
const ACTIVATIONS: &str = "eltwise_unary/activations.h";
const BINARY: &str = "eltwise_binary_sfpu.h";
const COMPARISONS: &str = "eltwise_unary/comp.h";
const RELU: &str = "eltwise_unary/relu.h";
const ROUNDING: &str = "eltwise_unary/rounding.h";
const TRIGONOMETRY: &str = "eltwise_unary/trigonometry.h";
const WITH_SCALAR: &str = "eltwise_unary/binop_with_scalar.h";

/// `name_tile_init()` and `name_tile(..)`, unless the init is given.
macro_rules! sfpu {
    ($name:literal, $header:expr) => {
        sfpu!($name, $header, concat!($name, "_tile_init"))
    };
    ($name:literal, $header:expr, $init:expr) => {
        SfpuCall { header: $header, init: $init, call: concat!($name, "_tile"), accurate: "" }
    };
}

/// The functions of one block that a program calls by these names.
pub const PLAIN_UNARY: &[(&str, SfpuCall)] = &[
    ("abs", sfpu!("abs", CORE)),
    ("acos", sfpu!("acos", TRIGONOMETRY)),
    ("acosh", sfpu!("acosh", TRIGONOMETRY)),
    ("asin", sfpu!("asin", TRIGONOMETRY)),
    ("asinh", sfpu!("asinh", TRIGONOMETRY)),
    ("atan", sfpu!("atan", TRIGONOMETRY)),
    ("atanh", sfpu!("atanh", TRIGONOMETRY)),
    ("ceil", sfpu!("ceil", ROUNDING, "rounding_op_tile_init")),
    ("cos", sfpu!("cos", TRIGONOMETRY)),
    ("exp", sfpu!("exp", "eltwise_unary/exp.h")),
    ("exp2", sfpu!("exp2", CORE)),
    ("expm1", sfpu!("expm1", CORE)),
    ("floor", sfpu!("floor", ROUNDING, "rounding_op_tile_init")),
    ("frac", sfpu!("frac", ROUNDING, "rounding_op_tile_init")),
    ("gelu", SfpuCall { accurate: "<false>", ..sfpu!("gelu", "eltwise_unary/gelu.h") }),
    ("hardsigmoid", sfpu!("hardsigmoid", ACTIVATIONS)),
    ("log", sfpu!("log", CORE)),
    ("logp1", sfpu!("log1p", "eltwise_unary/log1p.h")),
    ("neg", sfpu!("negative", "eltwise_unary/negative.h")),
    ("recip", SfpuCall { accurate: "<false>", ..sfpu!("recip", "eltwise_unary/recip.h") }),
    ("relu", sfpu!("relu", RELU)),
    ("rsqrt", sfpu!("rsqrt", "eltwise_unary/rsqrt.h")),
    ("sigmoid", sfpu!("sigmoid", CORE)),
    ("sign", sfpu!("sign", CORE)),
    ("signbit", sfpu!("signbit", CORE)),
    ("silu", sfpu!("silu", CORE)),
    ("sin", sfpu!("sin", TRIGONOMETRY)),
    ("softsign", sfpu!("softsign", ACTIVATIONS)),
    ("sqrt", sfpu!("sqrt", "eltwise_unary/sqrt.h")),
    ("square", sfpu!("square", CORE)),
    ("tan", sfpu!("tan", TRIGONOMETRY)),
    ("tanh", sfpu!("tanh", CORE)),
    ("trunc", sfpu!("trunc", ROUNDING, "rounding_op_tile_init")),
];

/// The functions of a block and scalars. All scalars are floats, but for `round`'s.
const UNARY_WITH_SCALARS: &[(&str, SfpuCall)] = &[
    ("add", sfpu!("add_unary", WITH_SCALAR, "binop_with_scalar_tile_init")),
    ("celu", sfpu!("celu", ACTIVATIONS)),
    ("clamp", sfpu!("clamp", "eltwise_unary/clamp.h")),
    ("elu", sfpu!("elu", "eltwise_unary/elu.h")),
    ("eq", sfpu!("unary_eq", COMPARISONS)),
    ("ge", sfpu!("unary_ge", COMPARISONS)),
    ("gt", sfpu!("unary_gt", COMPARISONS)),
    ("le", sfpu!("unary_le", COMPARISONS)),
    ("leaky_relu", sfpu!("leaky_relu", RELU)),
    ("lt", sfpu!("unary_lt", COMPARISONS)),
    ("max", sfpu!("unary_max", CORE)),
    ("min", sfpu!("unary_min", CORE)),
    ("mul", sfpu!("mul_unary", WITH_SCALAR, "binop_with_scalar_tile_init")),
    ("ne", sfpu!("unary_ne", COMPARISONS)),
    ("pow", sfpu!("power", CORE)),
    ("relu_max", sfpu!("relu_max", RELU)),
    ("round", sfpu!("round", ROUNDING, "rounding_op_tile_init")),
    ("rsub", sfpu!("rsub_unary", WITH_SCALAR, "binop_with_scalar_tile_init")),
    ("selu", sfpu!("selu", "eltwise_unary/selu.h")),
    ("softplus", sfpu!("softplus", "eltwise_unary/softplus.h")),
    ("sub", sfpu!("sub_unary", WITH_SCALAR, "binop_with_scalar_tile_init")),
];

/// `exp(scale * x)` to within 3%, whose one scalar is the scale.
pub const APPROXIMATE_EXP: &str = "approximate_exp";
/// The same without the clamp of its input. It is right only from -88 to 0.72.
pub const UNCLAMPED_EXP: &str = "unclamped_exp";

/// The functions of two blocks.
pub const BINARY_FUNCTIONS: &[(&str, SfpuCall)] = &[
    ("add", sfpu!("add_binary", BINARY)),
    ("div", sfpu!("div_binary", BINARY)),
    ("eq", sfpu!("eq_binary", BINARY)),
    ("ge", sfpu!("ge_binary", BINARY)),
    ("gt", sfpu!("gt_binary", BINARY)),
    ("le", sfpu!("le_binary", BINARY)),
    ("lt", sfpu!("lt_binary", BINARY)),
    ("max", sfpu!("binary_max", "binary_max_min.h")),
    ("min", sfpu!("binary_min", "binary_max_min.h")),
    ("mod", sfpu!("remainder_binary", "binary_remainder.h")),
    ("mul", sfpu!("mul_binary", BINARY)),
    ("ne", sfpu!("ne_binary", BINARY)),
    ("pow", sfpu!("power_binary", BINARY)),
    ("sub", sfpu!("sub_binary", BINARY)),
];

pub fn find(table: &[(&str, SfpuCall)], function: &str) -> Option<SfpuCall> {
    table.iter().find(|(name, _)| *name == function).map(|&(_, call)| call)
}

pub fn all() -> impl Iterator<Item = SfpuCall> {
    [PLAIN_UNARY, UNARY_WITH_SCALARS, BINARY_FUNCTIONS].into_iter().flatten().map(|&(_, call)| call)
}

pub fn unary(function: &str) -> Option<SfpuCall> {
    find(PLAIN_UNARY, function).or_else(|| find(UNARY_WITH_SCALARS, function))
}
