//! The operations of the vector unit (SFPU): one row each, from which come the C++ declarations,
//! the arithmetic and the time.

use std::f32::consts::FRAC_1_SQRT_2;

use super::vector_math::{exp, floored_remainder, round_to_decimals, sigmoid, truth};
use super::{Tile, approximations, round_to_bfloat16, vectorised};

pub(crate) struct VectorOp {
    /// Under `api/compute/`, without `.h`.
    pub header: &'static str,
    pub name: &'static str,
    pub init: &'static str,
    pub operands: Operands,
    /// The types of the arguments after the DST indices. Most hold the bits of a float.
    pub scalars: &'static [&'static str],
    /// Template parameters, whose values change neither the result nor the time here, but for
    /// the one named `approx`.
    pub template: &'static str,
    pub init_template: &'static str,
    /// A tile, on Wormhole and on Blackhole.
    pub cycles: [u16; 2],
    pub approximate_cycles: [u16; 2],
    pub apply: fn(&mut Tile, [&Tile; 3], [f32; 3]),
    pub approximation: Option<fn(f32) -> f32>,
    /// Whether it stores to a 16-bit DST without rounding first.
    pub truncates: bool,
    flaw: Option<(Flawed, &'static str)>,
}

/// When ttnn 0.69.0's version of a function is off by more than rounding, unless asked to be.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Flawed {
    Always,
    InWideDst,
    /// In the approximate form, which is what a call without template arguments gets.
    ByDefault,
    ByDefaultInWideDst,
}

/// The bit of a call's variant that asks for the approximate form.
const APPROXIMATE: u32 = 1 << 8;

/// The operation that a call's variant names, and whether it is to approximate.
#[inline]
pub(crate) fn from_code(variant: u32) -> (&'static VectorOp, bool) {
    (&OPS[(variant & !APPROXIMATE) as usize % OPS.len()], variant & APPROXIMATE != 0)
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

/// Up to this many cycles a tile, an operation is a few instructions that use none of the
/// constants that inits load. Longer ones depend on theirs being the last that loaded any.
const LONGEST_WITHOUT_CONSTANTS: u16 = 420;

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

    pub fn loads_constants(&self) -> bool {
        self.cycles[0] > LONGEST_WITHOUT_CONSTANTS && self.init != "rounding_op_tile_init"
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

    const fn approximated_by(self, approximation: fn(f32) -> f32) -> Self {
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

    const fn on_blackhole(self, cycles: u16) -> Self {
        Self { cycles: [self.cycles[0], cycles], ..self }
    }

    const fn approximate(self, approximate_cycles: [u16; 2]) -> Self {
        Self { approximate_cycles, ..self }
    }
}

/// The number by which the headers name an operation's init: that of its first user.
pub(crate) fn init_code(op: &VectorOp) -> usize {
    OPS.iter().position(|other| other.init == op.init).unwrap_or_default()
}

/// `op!(header, name, cycles, |inputs; scalars| value)`.
macro_rules! op {
    ($header:expr, $name:ident, $cycles:expr, |$($x:ident),+ $(; $($scalar:ident),+)?| $value:expr) => {
        VectorOp {
            header: $header,
            name: stringify!($name),
            init: concat!(stringify!($name), "_init"),
            operands: [Operands::InPlace, Operands::Two, Operands::Three][[$(stringify!($x)),+].len() - 1],
            scalars: &[$($(op!(@type $scalar)),+)?],
            template: "",
            init_template: "",
            cycles: [$cycles; 2],
            approximate_cycles: [$cycles; 2],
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

/// An estimate from the instructions that each of a tile's 32 vectors takes. The fixed part is
/// what makes `abs` come out as measured.
const fn slots(instructions: u16) -> u16 {
    18 + 32 * instructions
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
const VECTOR_MODE: &[&str] = &["int = 4"];

/// Plain numbers of cycles are measurements that `docs/emulator.md` lists.
#[rustfmt::skip]
pub(crate) static OPS: &[VectorOp] = &[
    op!(API, abs_tile, 146, |x| x.abs()),
    op!(API, sign_tile, slots(9), |x| truth(x > 0.0) - truth(x < 0.0)),
    op!(API, signbit_tile, slots(5), |x| truth(x.is_sign_negative())),
    op!(API, square_tile, slots(5), |x| x * x).truncating(),
    op!(API, exp2_tile, slots(34), |x| libm::exp2f(x)),
    op!(API, expm1_tile, slots(44), |x| libm::expm1f(x)).templates(APPROX, APPROX),
    op!(API, log_tile, slots(30), |x| libm::logf(x)).templates(APPROX, APPROX),
    op!(API, tanh_tile, slots(22), |x| libm::tanhf(x)).templates(APPROX, APPROX).approximate([slots(4); 2]).approximated_by(approximations::tanh),
    op!(API, sigmoid_tile, 1650, |x| sigmoid(x)).templates("int mode = 4, bool approx = false", APPROX).approximate([slots(6); 2]).approximated_by(approximations::sigmoid),
    op!(API, silu_tile, 1650 + 64, |x| x * sigmoid(x)),
    op!(API, power_tile, slots(70), |x; power| libm::powf(x, power)),
    op!(API, heaviside_tile, slots(10), |x; at_zero| if x == 0.0 { at_zero } else { truth(x > 0.0) }),
    op!(API, unary_max_tile, slots(5), |x; y| x.max(y)).truncating(),
    op!(API, unary_min_tile, slots(5), |x; y| x.min(y)).truncating(),
    op!("eltwise_unary/exp", exp_tile, 1344, |x| exp(x)).on_blackhole(672).approximate([128, 52]).templates(APPROX, APPROX).scalars(VECTOR_MODE).approximated_by(approximations::exp),
    op!("eltwise_unary/log1p", log1p_tile, slots(33), |x| libm::log1pf(x)).templates(APPROX, APPROX),
    op!("eltwise_unary/sqrt", sqrt_tile, slots(20), |x| x.sqrt()).templates(APPROX, ""),
    op!("eltwise_unary/rsqrt", rsqrt_tile, slots(24), |x| 1.0 / x.sqrt()).templates("bool legacy = false, bool approx = false", "bool legacy = false"),
    op!("eltwise_unary/recip", recip_tile, slots(20), |x| 1.0 / x).templates(APPROX_BY_DEFAULT, APPROX_BY_DEFAULT).scalars(VECTOR_MODE)
        .flawed(Flawed::ByDefaultInWideDst, "is off by up to 0.13%, and finite for 0; the emulator does not show that, and recip_tile<false> is accurate"),
    op!("eltwise_unary/rdiv", rdiv_tile, slots(22), |x; y| y / x),
    op!("eltwise_unary/rpow", rpow_tile, slots(70), |x; base| libm::powf(base, x)),
    op!("eltwise_unary/negative", negative_tile, slots(4), |x| -x),
    op!("eltwise_unary/identity", identity_tile, slots(3), |x| x),
    op!("eltwise_unary/gelu", gelu_tile, 2849, |x| 0.5 * x * libm::erfcf(-x * FRAC_1_SQRT_2)).templates(APPROX_BY_DEFAULT, APPROX_BY_DEFAULT).approximate([223; 2]).approximated_by(approximations::gelu)
        .flawed(Flawed::ByDefault, "is a table that is off by up to 0.024, as it is here; gelu_tile<false> is accurate"),
    op!("eltwise_unary/erf_erfc", erf_tile, slots(36), |x| libm::erff(x)).templates(APPROX_BY_DEFAULT, APPROX_BY_DEFAULT)
        .flawed(Flawed::ByDefault, "is a rough polynomial; the emulator does not show that, and erf_tile<false> is accurate"),
    op!("eltwise_unary/erf_erfc", erfc_tile, slots(38), |x| libm::erfcf(x)),
    op!("eltwise_unary/elu", elu_tile, slots(40), |x; alpha| if x > 0.0 { x } else { alpha * libm::expm1f(x) }).flawed(Flawed::Always, OFF_NEAR_ZERO),
    op!("eltwise_unary/selu", selu_tile, slots(42), |x; scale, alpha| scale * if x > 0.0 { x } else { alpha * libm::expm1f(x) }).flawed(Flawed::Always, OFF_NEAR_ZERO),
    op!("eltwise_unary/prelu", prelu_tile, slots(7), |x; slope| if x < 0.0 { x * slope } else { x }).truncating(),
    op!("eltwise_unary/softplus", softplus_tile, slots(60), |x; beta, reciprocal, threshold| if x * beta > threshold { x } else { reciprocal * libm::log1pf(exp(x * beta)) })
        .flawed(Flawed::Always, "gives 0 below -5 in some releases of ttnn; the emulator does not show that"),
    op!("eltwise_unary/clamp", clamp_tile, slots(8), |x; low, high| x.max(low).min(high)).truncating(),
    op!("eltwise_unary/hardtanh", hardtanh_tile, slots(8), |x; low, high| x.max(low).min(high)).truncating(),
    op!("eltwise_unary/threshold", threshold_tile, slots(8), |x; threshold, value| if x > threshold { x } else { value }),
    op!("eltwise_unary/logical_not", logical_not_tile, slots(7), |x| truth(x == 0.0)).templates(FORMAT, ""),
    op!("eltwise_unary/rsub", rsub_tile, slots(5), |x; y| y - x),
    op!("eltwise_unary/typecast", typecast_tile, slots(5), |x; narrow| if narrow.to_bits() != 0 { round_to_bfloat16(x) } else { x }).templates(FORMAT_PAIR, FORMAT_PAIR).scalars(&[]),
    op!("eltwise_unary/where", where_tile, slots(8), |condition, x, y| if condition != 0.0 { x } else { y }).templates(FORMAT, ""),
    op!(ACTIVATIONS, hardsigmoid_tile, slots(10), |x| (x / 6.0 + 0.5).clamp(0.0, 1.0)).truncating(),
    op!(ACTIVATIONS, softsign_tile, slots(22), |x| x / (1.0 + x.abs())).truncating(),
    op!(ACTIVATIONS, celu_tile, slots(42), |x; alpha, reciprocal| if x > 0.0 { x } else { alpha * libm::expm1f(x * reciprocal) }).flawed(Flawed::Always, OFF_NEAR_ZERO),
    op!(RELU, relu_tile, slots(4), |x| x.max(0.0)),
    op!(RELU, relu_max_tile, slots(8), |x; high| x.min(high).max(0.0)).truncating(),
    op!(RELU, relu_min_tile, slots(5), |x; low| x.max(low)).truncating(),
    op!(RELU, leaky_relu_tile, slots(7), |x; slope| if x < 0.0 { x * slope } else { x }).truncating(),
    op!(FILL, fill_tile, slots(2), |_x; value| value).scalars(&["float"]).truncating(),
    op!(FILL, fill_tile_bitcast, slots(2), |_x; value| value).init("fill_tile_init").truncating(),
    op!(ROUNDING, floor_tile, slots(12), |x| x.floor()).init(ROUNDING_INIT),
    op!(ROUNDING, ceil_tile, slots(12), |x| x.ceil()).init(ROUNDING_INIT),
    op!(ROUNDING, trunc_tile, slots(9), |x| x.trunc()).init(ROUNDING_INIT),
    op!(ROUNDING, frac_tile, slots(11), |x| x.fract()).init(ROUNDING_INIT),
    op!(ROUNDING, round_tile, slots(20), |x; decimals| round_to_decimals(x, decimals.to_bits() as i32)).init(ROUNDING_INIT).scalars(&["int32_t"]).truncating(),
    op!(TRIGONOMETRY, sin_tile, slots(32), |x| libm::sinf(x)),
    op!(TRIGONOMETRY, cos_tile, slots(33), |x| libm::cosf(x)),
    op!(TRIGONOMETRY, tan_tile, slots(52), |x| libm::tanf(x)),
    op!(TRIGONOMETRY, asin_tile, slots(50), |x| libm::asinf(x)),
    op!(TRIGONOMETRY, acos_tile, slots(52), |x| libm::acosf(x)),
    op!(TRIGONOMETRY, atan_tile, 1672, |x| libm::atanf(x)),
    op!(TRIGONOMETRY, sinh_tile, slots(70), |x| libm::sinhf(x)),
    op!(TRIGONOMETRY, cosh_tile, slots(70), |x| libm::coshf(x)),
    op!(TRIGONOMETRY, asinh_tile, slots(56), |x| libm::asinhf(x)).flawed(Flawed::InWideDst, OFF_IN_FLOAT32),
    op!(TRIGONOMETRY, acosh_tile, slots(56), |x| libm::acoshf(x)).flawed(Flawed::InWideDst, OFF_IN_FLOAT32),
    op!(TRIGONOMETRY, atanh_tile, slots(58), |x| libm::atanhf(x)).flawed(Flawed::Always, OFF_NEAR_ZERO),
    op!(SCALAR, add_unary_tile, slots(5), |x; y| x + y).init(SCALAR_INIT).truncating(),
    op!(SCALAR, sub_unary_tile, slots(5), |x; y| x - y).init(SCALAR_INIT).truncating(),
    op!(SCALAR, mul_unary_tile, slots(5), |x; y| x * y).init(SCALAR_INIT).truncating(),
    // tt-metal expects the caller to pass the reciprocal.
    op!(SCALAR, div_unary_tile, slots(5), |x; reciprocal| x * reciprocal).init(SCALAR_INIT).truncating(),
    op!(SCALAR, rsub_unary_tile, slots(5), |x; y| y - x).init(SCALAR_INIT).truncating(),
    op!(COMPARE, unary_eq_tile, slots(9), |x; y| truth(x == y)),
    op!(COMPARE, unary_ne_tile, slots(9), |x; y| truth(x != y)),
    op!(COMPARE, unary_lt_tile, slots(9), |x; y| truth(x < y)),
    op!(COMPARE, unary_le_tile, slots(9), |x; y| truth(x <= y)),
    op!(COMPARE, unary_gt_tile, slots(9), |x; y| truth(x > y)),
    op!(COMPARE, unary_ge_tile, slots(9), |x; y| truth(x >= y)),
    op!(COMPARE, eqz_tile, slots(7), |x| truth(x == 0.0)),
    op!(COMPARE, nez_tile, slots(7), |x| truth(x != 0.0)),
    op!(COMPARE, ltz_tile, slots(7), |x| truth(x < 0.0)),
    op!(COMPARE, lez_tile, slots(7), |x| truth(x <= 0.0)),
    op!(COMPARE, gtz_tile, slots(7), |x| truth(x > 0.0)),
    op!(COMPARE, gez_tile, slots(7), |x| truth(x >= 0.0)),
    op!(SPECIAL, isinf_tile, slots(9), |x| truth(x.is_infinite())),
    op!(SPECIAL, isnan_tile, slots(9), |x| truth(x.is_nan())),
    op!(SPECIAL, isfinite_tile, slots(9), |x| truth(x.is_finite())),
    op!(BINARY, add_binary_tile, slots(6), |x, y| x + y).truncating(),
    op!(BINARY, sub_binary_tile, slots(6), |x, y| x - y).truncating(),
    op!(BINARY, mul_binary_tile, slots(6), |x, y| x * y),
    op!(BINARY, div_binary_tile, slots(28), |x, y| x / y),
    op!(BINARY, rsub_binary_tile, slots(6), |x, y| y - x).truncating(),
    op!(BINARY, power_binary_tile, slots(72), |x, y| libm::powf(x, y)),
    op!(BINARY, eq_binary_tile, slots(10), |x, y| truth(x == y)),
    op!(BINARY, ne_binary_tile, slots(10), |x, y| truth(x != y)),
    op!(BINARY, lt_binary_tile, slots(10), |x, y| truth(x < y)),
    op!(BINARY, le_binary_tile, slots(10), |x, y| truth(x <= y)),
    op!(BINARY, gt_binary_tile, slots(10), |x, y| truth(x > y)),
    op!(BINARY, ge_binary_tile, slots(10), |x, y| truth(x >= y)),
    op!("binary_max_min", binary_max_tile, slots(5), |x, y| x.max(y)).scalars(VECTOR_MODE),
    op!("binary_max_min", binary_min_tile, slots(5), |x, y| x.min(y)).scalars(VECTOR_MODE),
    op!("binary_fmod", fmod_binary_tile, slots(48), |x, y| x % y),
    op!("binary_remainder", remainder_binary_tile, slots(50), |x, y| floored_remainder(x, y)),
    op!("atan2", atan2_binary_tile, slots(80), |y, x| libm::atan2f(y, x)),
    op!("copy_dest_values", copy_dest_values, slots(3), |x| x).operands(Operands::Move).templates("DataFormat format = DataFormat::Float16_b", ""),
    op!("mask", mask_tile, slots(7), |x, mask| if mask == 0.0 { 0.0 } else { x }).operands(Operands::Masked).scalars(&["DataFormat = DataFormat::Float16_b"]),
    op!("mask", mask_posinf_tile, slots(7), |x, mask| if mask == 0.0 { f32::INFINITY } else { x }).operands(Operands::Masked).init("mask_tile_init"),
];
