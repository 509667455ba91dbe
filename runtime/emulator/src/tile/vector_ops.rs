//! The operations of the vector unit (SFPU): one row each, from which come the C++ declarations
//! and the arithmetic. Their times are in `vector_costs.csv`.

use std::f32::consts::FRAC_1_SQRT_2;

use super::vector_math::{exp, floored_remainder, round_to_decimals, sigmoid, truth};
use super::{Tile, approximations, round_to_bfloat16, vectorised};

/// It takes a value, and the call's scalars.
type Approximation = fn(f32, [f32; 3]) -> f32;

pub(crate) struct VectorOp {
    /// The path is under `api/compute/`, and has no `.h`.
    pub header: &'static str,
    pub name: &'static str,
    pub init: &'static str,
    pub operands: Operands,
    /// The types of the arguments after the DST indices. Most hold the bits of a float.
    pub scalars: &'static [&'static str],
    /// Template parameters. `toolchain/headers.rs` knows by their names those that set the mode.
    pub template: &'static str,
    pub init_template: &'static str,
    /// Whether a call can ask for only some faces of the tile, which here changes only the time.
    pub has_vector_mode: bool,
    /// Whether it depends on its init being the last that loaded any constants.
    pub loads_constants: bool,
    pub apply: fn(&mut Tile, [&Tile; 3], [f32; 3]),
    pub approximation: Option<Approximation>,
    /// Whether it stores to a 16-bit DST without rounding first.
    pub truncates: bool,
    flaw: Option<(Flawed, &'static str)>,
}

/// When ttnn 0.69.0's version of a function is off by more than rounding, unless asked to be.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Flawed {
    Always,
    InWideDst,
    /// The flaw is in the approximate or legacy form, which is what a call without template
    /// arguments gets.
    ByDefault,
    ByDefaultInWideDst,
}

/// Which of a function's forms a call runs. It is the part of a call's variant above the
/// operation's number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Mode(pub u32);

impl Mode {
    pub const SHIFT: u32 = 8;
    pub const COUNT: usize = 8;
    pub const APPROXIMATE: u32 = 1;
    /// The legacy, unclamped or narrowing form. No function has two of these.
    pub const ALTERNATIVE: u32 = 2;
    /// The kernel's `math_approx_mode`, which here changes only the time.
    pub const MATH_APPROX_MODE: u32 = 4;

    pub fn has(self, any_of: u32) -> bool {
        self.0 & any_of != 0
    }
}

/// The place in `OPS` of the operation that a call's variant names, and its mode.
#[inline]
pub(crate) fn split_code(variant: u32) -> (usize, Mode) {
    let number = variant % (1 << Mode::SHIFT);
    (number as usize % OPS.len(), Mode((variant >> Mode::SHIFT) % Mode::COUNT as u32))
}

#[inline]
pub(crate) fn from_code(variant: u32) -> (&'static VectorOp, Mode) {
    let (number, mode) = split_code(variant);
    (&OPS[number], mode)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operands {
    /// `(idst)`.
    InPlace,
    /// `(idst0, idst1, odst)`.
    Two,
    /// `(idst0, idst1, idst2, odst)`.
    Three,
    /// `(idst, odst)`.
    Move,
    /// `(idst, mask)`, where the mask must be the next tile.
    Masked,
}

impl VectorOp {
    pub fn inputs(&self) -> usize {
        match self.operands {
            Operands::InPlace | Operands::Move => 1,
            Operands::Two | Operands::Masked => 2,
            Operands::Three => 3,
        }
    }

    /// How many of the call's arguments are DST indices.
    pub fn indices(&self) -> usize {
        self.inputs() + usize::from(!matches!(self.operands, Operands::InPlace | Operands::Masked))
    }

    /// Whether its init takes a scale, which only the approximate form applies.
    #[inline]
    pub fn is_scaled_by_init(&self) -> bool {
        self.init_template == EXP_INIT
    }

    /// What a card gets wrong about this call, as a clause.
    #[inline]
    pub fn flaw(&self, is_approximate: bool, is_wide: bool) -> Option<&'static str> {
        let (when, clause) = self.flaw?;
        match when {
            Flawed::Always => Some(clause),
            Flawed::InWideDst => is_wide.then_some(clause),
            Flawed::ByDefault => is_approximate.then_some(clause),
            Flawed::ByDefaultInWideDst => (is_approximate && is_wide).then_some(clause),
        }
    }

    const fn flawed(self, when: Flawed, clause: &'static str) -> Self {
        Self { flaw: Some((when, clause)), ..self }
    }

    const fn approximated_by(self, approximation: Approximation) -> Self {
        Self { approximation: Some(approximation), ..self }
    }

    const fn truncating(self) -> Self {
        Self { truncates: true, ..self }
    }

    const fn init(self, init: &'static str) -> Self {
        Self { init, ..self }
    }

    const fn scalars(self, scalars: &'static [&'static str]) -> Self {
        Self { scalars, ..self }
    }

    const fn operands(self, operands: Operands) -> Self {
        Self { operands, ..self }
    }

    const fn templates(self, template: &'static str, init_template: &'static str) -> Self {
        Self { template, init_template, ..self }
    }

    const fn with_constants(self) -> Self {
        Self { loads_constants: true, ..self }
    }

    const fn with_vector_mode(self) -> Self {
        Self { has_vector_mode: true, ..self }
    }
}

/// The number by which the headers name an operation's init: that of its first user.
pub(crate) fn init_code(op: &VectorOp) -> usize {
    OPS.iter().position(|other| other.init == op.init).unwrap_or_default()
}

/// `op!(header, name, |inputs; scalars| value)`.
macro_rules! op {
    ($header:expr, $name:ident, |$($x:ident),+ $(; $($scalar:ident),+)?| $value:expr) => {
        VectorOp {
            header: $header,
            name: stringify!($name),
            init: concat!(stringify!($name), "_init"),
            operands: [Operands::InPlace, Operands::Two, Operands::Three][[$(stringify!($x)),+].len() - 1],
            scalars: &[$($(op!(@type $scalar)),+)?],
            template: "",
            init_template: "",
            has_vector_mode: false,
            loads_constants: false,
            approximation: None,
            truncates: false,
            flaw: None,
            apply: |out, [$($x,)+ ..], [$($($scalar,)+)? ..]| {
                vectorised(#[inline(always)] || {
                    for (at, out) in out.iter_mut().enumerate() {
                        $(let $x = $x[at];)+
                        *out = $value;
                    }
                })
            },
        }
    };
    (@type $scalar:ident) => { "uint32_t" };
}

const API: &str = "compute_kernel_api";
const BINARY: &str = "eltwise_binary_sfpu";
const ACTIVATIONS: &str = "eltwise_unary/activations";
const COMPARE: &str = "eltwise_unary/comp";
const FILL: &str = "eltwise_unary/fill";
const RELU: &str = "eltwise_unary/relu";
const ROUNDING: &str = "eltwise_unary/rounding";
const SCALAR: &str = "eltwise_unary/binop_with_scalar";
const SPECIAL: &str = "eltwise_unary/isinf_isnan";
const TRIGONOMETRY: &str = "eltwise_unary/trigonometry";

const SCALAR_INIT: &str = "binop_with_scalar_tile_init";
const ROUNDING_INIT: &str = "rounding_op_tile_init";
const APPROX: &str = "bool approx = false";
const APPROX_BY_DEFAULT: &str = "bool approx = true";
const FORMAT: &str = "DataFormat format";
const FORMAT_PAIR: &str = "uint32_t in_format, uint32_t out_format";
const OFF_NEAR_ZERO: &str = "is off by up to 0.003 near 0; the emulator does not show that";
const OFF_IN_FLOAT32: &str =
    "is off by up to 0.002, also in float32; the emulator does not show that";
const LEGACY_BY_DEFAULT: &str = "bool legacy = true";
const EXP: &str = "bool approx = false, bool scaled = false, \
    InputClamping clamping = InputClamping::ClampToNegative, int iterations = 8";
const EXP_INIT: &str = "bool approx = false, uint32_t scale_bits = 0x3F800000, \
    InputClamping clamping = InputClamping::ClampToNegative";

#[rustfmt::skip]
pub(crate) static OPS: &[VectorOp] = &[
    op!(API, abs_tile, |x| x.abs()),
    op!(API, sign_tile, |x| truth(x > 0.0) - truth(x < 0.0)),
    op!(API, signbit_tile, |x| truth(x.is_sign_negative())),
    op!(API, square_tile, |x| x * x).truncating(),
    op!(API, exp2_tile, |x| libm::exp2f(x)).with_constants(),
    op!(API, expm1_tile, |x| libm::expm1f(x)).templates(APPROX, APPROX).with_constants(),
    op!(API, log_tile, |x| libm::logf(x)).templates(APPROX, APPROX).with_constants(),
    op!(API, tanh_tile, |x| libm::tanhf(x)).templates(APPROX, APPROX).approximated_by(approximations::tanh).with_constants(),
    op!(API, sigmoid_tile, |x| sigmoid(x)).templates("int vector_mode = 4, bool approx = false", APPROX).with_vector_mode().approximated_by(approximations::sigmoid).with_constants(),
    op!(API, silu_tile, |x| x * sigmoid(x)).with_constants(),
    op!(API, power_tile, |x; power| libm::powf(x, power)).with_constants(),
    op!(API, heaviside_tile, |x; at_zero| if x == 0.0 { at_zero } else { truth(x > 0.0) }),
    op!(API, unary_max_tile, |x; y| x.max(y)).truncating(),
    op!(API, unary_min_tile, |x; y| x.min(y)).truncating(),
    op!("eltwise_unary/exp", exp_tile, |x| exp(x)).templates(EXP, EXP_INIT).with_vector_mode().scalars(&["uint16_t = 0x3F80"]).approximated_by(approximations::exp).with_constants(),
    op!("eltwise_unary/log1p", log1p_tile, |x| libm::log1pf(x)).templates(APPROX, APPROX).with_constants(),
    op!("eltwise_unary/sqrt", sqrt_tile, |x| x.sqrt()).templates(APPROX, "").with_constants(),
    op!("eltwise_unary/rsqrt", rsqrt_tile, |x| 1.0 / x.sqrt()).templates("bool legacy = false, bool approx = false", "bool legacy = false").with_constants(),
    op!("eltwise_unary/recip", recip_tile, |x| 1.0 / x).templates(LEGACY_BY_DEFAULT, LEGACY_BY_DEFAULT).with_vector_mode().with_constants()
        .flawed(Flawed::ByDefaultInWideDst, "is off by up to 0.13%, and finite for 0; the emulator does not show that, and recip_tile<false> is accurate"),
    op!("eltwise_unary/rdiv", rdiv_tile, |x; y| y / x).with_vector_mode().with_constants(),
    op!("eltwise_unary/rpow", rpow_tile, |x; base| libm::powf(base, x)).with_vector_mode().with_constants(),
    op!("eltwise_unary/negative", negative_tile, |x| -x),
    op!("eltwise_unary/identity", identity_tile, |x| x),
    op!("eltwise_unary/gelu", gelu_tile, |x| 0.5 * x * libm::erfcf(-x * FRAC_1_SQRT_2)).templates(APPROX_BY_DEFAULT, APPROX_BY_DEFAULT).approximated_by(approximations::gelu).with_constants()
        .flawed(Flawed::ByDefault, "is a table that is off by up to 0.024, as it is here; gelu_tile<false> is accurate"),
    op!("eltwise_unary/erf_erfc", erf_tile, |x| libm::erff(x)).templates(APPROX_BY_DEFAULT, APPROX_BY_DEFAULT).with_constants()
        .flawed(Flawed::ByDefault, "is a rough polynomial; the emulator does not show that, and erf_tile<false> is accurate"),
    op!("eltwise_unary/erf_erfc", erfc_tile, |x| libm::erfcf(x)).with_constants(),
    op!("eltwise_unary/elu", elu_tile, |x; alpha| if x > 0.0 { x } else { alpha * libm::expm1f(x) }).flawed(Flawed::Always, OFF_NEAR_ZERO).with_constants(),
    op!("eltwise_unary/selu", selu_tile, |x; scale, alpha| scale * if x > 0.0 { x } else { alpha * libm::expm1f(x) }).flawed(Flawed::Always, OFF_NEAR_ZERO).with_constants(),
    op!("eltwise_unary/prelu", prelu_tile, |x; slope| if x < 0.0 { x * slope } else { x }).truncating(),
    op!("eltwise_unary/softplus", softplus_tile, |x; beta, reciprocal, threshold| if x * beta > threshold { x } else { reciprocal * libm::log1pf(exp(x * beta)) }).with_constants()
        .flawed(Flawed::Always, "gives 0 below -5 in some releases of ttnn; the emulator does not show that"),
    op!("eltwise_unary/clamp", clamp_tile, |x; low, high| x.max(low).min(high)).truncating(),
    op!("eltwise_unary/hardtanh", hardtanh_tile, |x; low, high| x.max(low).min(high)).truncating(),
    op!("eltwise_unary/threshold", threshold_tile, |x; threshold, value| if x > threshold { x } else { value }),
    op!("eltwise_unary/logical_not", logical_not_tile, |x| truth(x == 0.0)).templates(FORMAT, ""),
    op!("eltwise_unary/rsub", rsub_tile, |x; y| y - x),
    op!("eltwise_unary/typecast", typecast_tile, |x; narrow| if narrow.to_bits() != 0 { round_to_bfloat16(x) } else { x }).templates(FORMAT_PAIR, FORMAT_PAIR).scalars(&[]),
    op!("eltwise_unary/where", where_tile, |condition, x, y| if condition != 0.0 { x } else { y }).templates(FORMAT, ""),
    op!(ACTIVATIONS, hardsigmoid_tile, |x| (x / 6.0 + 0.5).clamp(0.0, 1.0)).truncating(),
    op!(ACTIVATIONS, softsign_tile, |x| x / (1.0 + x.abs())).truncating().with_constants(),
    op!(ACTIVATIONS, celu_tile, |x; alpha, reciprocal| if x > 0.0 { x } else { alpha * libm::expm1f(x * reciprocal) }).flawed(Flawed::Always, OFF_NEAR_ZERO).with_constants(),
    op!(RELU, relu_tile, |x| x.max(0.0)),
    op!(RELU, relu_max_tile, |x; high| x.min(high).max(0.0)).truncating(),
    op!(RELU, relu_min_tile, |x; low| x.max(low)).truncating(),
    op!(RELU, leaky_relu_tile, |x; slope| if x < 0.0 { x * slope } else { x }).truncating(),
    op!(FILL, fill_tile, |_x; value| value).scalars(&["float"]).truncating(),
    op!(FILL, fill_tile_bitcast, |_x; value| value).init("fill_tile_init").truncating(),
    op!(ROUNDING, floor_tile, |x| x.floor()).init(ROUNDING_INIT),
    op!(ROUNDING, ceil_tile, |x| x.ceil()).init(ROUNDING_INIT),
    op!(ROUNDING, trunc_tile, |x| x.trunc()).init(ROUNDING_INIT),
    op!(ROUNDING, frac_tile, |x| x.fract()).init(ROUNDING_INIT),
    op!(ROUNDING, round_tile, |x; decimals| round_to_decimals(x, decimals.to_bits() as i32)).init(ROUNDING_INIT).scalars(&["int32_t"]).truncating(),
    op!(TRIGONOMETRY, sin_tile, |x| libm::sinf(x)).with_constants(),
    op!(TRIGONOMETRY, cos_tile, |x| libm::cosf(x)).with_constants(),
    op!(TRIGONOMETRY, tan_tile, |x| libm::tanf(x)).with_constants(),
    op!(TRIGONOMETRY, asin_tile, |x| libm::asinf(x)).with_constants(),
    op!(TRIGONOMETRY, acos_tile, |x| libm::acosf(x)).with_constants(),
    op!(TRIGONOMETRY, atan_tile, |x| libm::atanf(x)).with_constants(),
    op!(TRIGONOMETRY, sinh_tile, |x| libm::sinhf(x)).with_constants(),
    op!(TRIGONOMETRY, cosh_tile, |x| libm::coshf(x)).with_constants(),
    op!(TRIGONOMETRY, asinh_tile, |x| libm::asinhf(x)).flawed(Flawed::InWideDst, OFF_IN_FLOAT32).with_constants(),
    op!(TRIGONOMETRY, acosh_tile, |x| libm::acoshf(x)).flawed(Flawed::InWideDst, OFF_IN_FLOAT32).with_constants(),
    op!(TRIGONOMETRY, atanh_tile, |x| libm::atanhf(x)).flawed(Flawed::Always, OFF_NEAR_ZERO).with_constants(),
    op!(SCALAR, add_unary_tile, |x; y| x + y).init(SCALAR_INIT).truncating(),
    op!(SCALAR, sub_unary_tile, |x; y| x - y).init(SCALAR_INIT).truncating(),
    op!(SCALAR, mul_unary_tile, |x; y| x * y).init(SCALAR_INIT).truncating(),
    // tt-metal expects the caller to pass the reciprocal.
    op!(SCALAR, div_unary_tile, |x; reciprocal| x * reciprocal).init(SCALAR_INIT).truncating(),
    op!(SCALAR, rsub_unary_tile, |x; y| y - x).init(SCALAR_INIT).truncating(),
    op!(COMPARE, unary_eq_tile, |x; y| truth(x == y)),
    op!(COMPARE, unary_ne_tile, |x; y| truth(x != y)),
    op!(COMPARE, unary_lt_tile, |x; y| truth(x < y)),
    op!(COMPARE, unary_le_tile, |x; y| truth(x <= y)),
    op!(COMPARE, unary_gt_tile, |x; y| truth(x > y)),
    op!(COMPARE, unary_ge_tile, |x; y| truth(x >= y)),
    op!(COMPARE, eqz_tile, |x| truth(x == 0.0)),
    op!(COMPARE, nez_tile, |x| truth(x != 0.0)),
    op!(COMPARE, ltz_tile, |x| truth(x < 0.0)),
    op!(COMPARE, lez_tile, |x| truth(x <= 0.0)),
    op!(COMPARE, gtz_tile, |x| truth(x > 0.0)),
    op!(COMPARE, gez_tile, |x| truth(x >= 0.0)),
    op!(SPECIAL, isinf_tile, |x| truth(x.is_infinite())),
    op!(SPECIAL, isnan_tile, |x| truth(x.is_nan())),
    op!(SPECIAL, isfinite_tile, |x| truth(x.is_finite())),
    op!(BINARY, add_binary_tile, |x, y| x + y).truncating(),
    op!(BINARY, sub_binary_tile, |x, y| x - y).truncating(),
    op!(BINARY, mul_binary_tile, |x, y| x * y),
    op!(BINARY, div_binary_tile, |x, y| x / y).with_constants(),
    op!(BINARY, rsub_binary_tile, |x, y| y - x).truncating(),
    op!(BINARY, power_binary_tile, |x, y| libm::powf(x, y)).with_constants(),
    op!(BINARY, eq_binary_tile, |x, y| truth(x == y)),
    op!(BINARY, ne_binary_tile, |x, y| truth(x != y)),
    op!(BINARY, lt_binary_tile, |x, y| truth(x < y)),
    op!(BINARY, le_binary_tile, |x, y| truth(x <= y)),
    op!(BINARY, gt_binary_tile, |x, y| truth(x > y)),
    op!(BINARY, ge_binary_tile, |x, y| truth(x >= y)),
    op!("binary_max_min", binary_max_tile, |x, y| x.max(y)).with_vector_mode(),
    op!("binary_max_min", binary_min_tile, |x, y| x.min(y)).with_vector_mode(),
    op!("binary_fmod", fmod_binary_tile, |x, y| x % y).with_constants(),
    op!("binary_remainder", remainder_binary_tile, |x, y| floored_remainder(x, y)).with_constants(),
    op!("atan2", atan2_binary_tile, |y, x| libm::atan2f(y, x)).with_constants(),
    op!("copy_dest_values", copy_dest_values, |x| x).operands(Operands::Move).templates("DataFormat format = DataFormat::Float16_b", ""),
    op!("mask", mask_tile, |x, mask| if mask == 0.0 { 0.0 } else { x }).operands(Operands::Masked).scalars(&["DataFormat = DataFormat::Float16_b"]),
    op!("mask", mask_posinf_tile, |x, mask| if mask == 0.0 { f32::INFINITY } else { x }).operands(Operands::Masked).init("mask_tile_init"),
];
