//! Rewrites the functions that some release of tt-metal computes badly, in terms of those that
//! every release computes well. The manual's page on cards lists what each would be off by.

use crate::diagnostic::Result;
use crate::kernel::{Dst, Kernel};
use crate::mlir::{Builder, Op, OpName, Val};

/// From here on, `log1p(exp(-x))` is lost in the rounding of `x`.
const SOFTPLUS_IS_LINEAR: f32 = 17.0;

pub fn run(function: Op, kernel: &mut Kernel<'_>) -> Result<()> {
    for op in function.walk() {
        let at = Builder::before(op);
        let better = match op.name() {
            OpName::Unary => unary(at, op, kernel.dst),
            OpName::Binary => binary(at, op),
            _ => None,
        };
        let Some(better) = better else { continue };
        let operands = op.operands();
        op.replace_with(better);
        for unused in operands.into_iter().filter(|operand| operand.users().is_empty()) {
            unused.op().erase();
        }
    }
    Ok(())
}

fn unary(at: Builder, op: Op, dst: Dst) -> Option<Val> {
    let x = op.operand(0);
    let scalars: Vec<_> =
        op.ints("scalars").into_iter().map(|bits| f32::from_bits(bits as u32)).collect();
    Some(match (op.text("function"), &scalars[..]) {
        ("elu", &[alpha]) => exponential_linear(at, x, [1.0, alpha, 1.0]),
        ("celu", &[alpha, reciprocal]) => exponential_linear(at, x, [1.0, alpha, reciprocal]),
        ("selu", &[scale, alpha]) => exponential_linear(at, x, [scale, scale * alpha, 1.0]),
        ("softplus", &[beta, reciprocal, threshold]) => {
            softplus(at, x, beta, reciprocal, threshold)
        }
        ("atanh", _) => {
            let [up, down] = [x, at.unary("neg", x, &[])].map(|x| at.unary("logp1", x, &[]));
            scaled(at, at.binary("sub", up, down), 0.5)
        }
        // The library's error in these three is within the rounding of bfloat16.
        ("acosh", _) if dst.is_float32 => acosh(at, x),
        ("asinh", _) if dst.is_float32 => asinh(at, x),
        ("gelu", _) if dst.has_float32_data => gelu(at, x),
        ("pow", &[exponent]) => power(at, x, exponent, dst)?,
        // A 16-bit DST rounds a quotient that is just short of a whole number up to it.
        ("floor", _) if dst.is_float32 && is_quotient(x.op()) => floored_quotient(at, x),
        // These take -0 to be below 0. Adding 0 makes it 0.
        (comparison @ ("eq" | "ne" | "lt" | "ge"), &[0.0]) => {
            at.unary(comparison, at.unary("add", x, &[0.0]), &[0.0])
        }
        _ => return None,
    })
}

fn binary(at: Builder, op: Op) -> Option<Val> {
    let (left, right) = (op.operand(0), op.operand(1));
    let is_two = left.op().is(OpName::Fill) && left.op().int("bits") == i64::from(2_f32.to_bits());
    match op.text("function") {
        "pow" if is_two => Some(at.unary("exp2", right, &[])),
        // For some negative multiples of the divisor, the library gives the divisor.
        "mod" => {
            let remainder = at.binary("mod", left, right);
            let beyond = at.binary("sub", remainder, right);
            Some(at.select(beyond, remainder, beyond))
        }
        _ => None,
    }
}

fn scaled(at: Builder, x: Val, factor: f32) -> Val {
    if factor == 1.0 { x } else { at.unary("mul", x, &[factor]) }
}

/// `above * x` for a positive `x`, and else `below * expm1(rate * x)`.
fn exponential_linear(at: Builder, x: Val, [above, below, rate]: [f32; 3]) -> Val {
    let exponent = scaled(at, at.unary("min", x, &[0.0]), rate);
    let negative = scaled(at, at.unary("expm1", exponent, &[]), below);
    at.binary("add", negative, scaled(at, at.unary("max", x, &[0.0]), above))
}

fn softplus(at: Builder, x: Val, beta: f32, reciprocal: f32, threshold: f32) -> Val {
    let z = scaled(at, x, beta);
    let decay = ["abs", "neg", "exp", "logp1"].into_iter().fold(z, |z, f| at.unary(f, z, &[]));
    let smooth = scaled(at, at.binary("add", decay, at.unary("max", z, &[0.0])), reciprocal);
    match threshold < SOFTPLUS_IS_LINEAR {
        true => at.select(at.unary("gt", z, &[threshold]), x, smooth),
        false => smooth,
    }
}

/// `log1p(x - 1 + sqrt(x - 1) * sqrt(x + 1))`, which neither cancels nor overflows.
fn acosh(at: Builder, x: Val) -> Val {
    let [less, more] = [-1.0, 1.0].map(|one| at.unary("add", x, &[one]));
    let root = at.binary("mul", at.unary("sqrt", more, &[]), at.unary("sqrt", less, &[]));
    at.unary("logp1", at.binary("add", less, root), &[])
}

/// `log1p(a + a / (r + sqrt(r * r + 1)))` with the sign of `x`, for `a = |x|` and `r = 1 / a`.
fn asinh(at: Builder, x: Val) -> Val {
    let size = at.unary("abs", x, &[]);
    let r = at.unary("recip", size, &[]);
    let root = at.unary("sqrt", at.unary("add", at.unary("square", r, &[]), &[1.0]), &[]);
    let share = at.unary("recip", at.binary("add", r, root), &[]);
    let argument = at.binary("mul", size, at.unary("add", share, &[1.0]));
    let result = at.unary("logp1", argument, &[]);
    at.select(at.unary("lt", x, &[0.0]), at.unary("neg", result, &[]), result)
}

/// `max(x, 0) - a * erfc(a / sqrt(2)) / 2` for `a = |x|`, with the `erfc` of Abramowitz and
/// Stegun's formula 7.1.26.
fn gelu(at: Builder, x: Val) -> Val {
    const RATE: f32 = 0.327_591_1 * std::f32::consts::FRAC_1_SQRT_2;
    const TERMS: [f32; 5] = [1.061_405_4, -1.453_152, 1.421_413_8, -0.284_496_72, 0.254_829_6];
    // Beyond this the second term is 0, and an infinity would make it NaN.
    let size = at.unary("min", at.unary("abs", x, &[]), &[30.0]);
    let t = at.unary("recip", at.unary("add", scaled(at, size, RATE), &[1.0]), &[]);
    let series = TERMS[1..].iter().fold(scaled(at, t, TERMS[0] / 2.0), |sum, term| {
        at.binary("mul", at.unary("add", sum, &[term / 2.0]), t)
    });
    let decay = at.unary("exp", scaled(at, at.unary("square", size, &[]), -0.5), &[]);
    let tail = at.binary("mul", at.binary("mul", series, size), decay);
    at.binary("sub", at.unary("max", x, &[0.0]), tail)
}

/// The library's power goes through a logarithm, which fails at and near 0.
fn power(at: Builder, x: Val, exponent: f32, dst: Dst) -> Option<Val> {
    fn whole(at: Builder, x: Val, exponent: u32) -> Val {
        match exponent {
            1 => x,
            _ if exponent % 2 == 1 => at.binary("mul", whole(at, x, exponent - 1), x),
            _ => at.unary("square", whole(at, x, exponent / 2), &[]),
        }
    }
    // Each product is rounded to DST's width, and each later square doubles that error.
    let largest = if dst.is_float32 { 64.0 } else { 4.0 };
    Some(match exponent {
        0.0 => at.fill(1.0, x.ty()),
        0.5 => at.unary("sqrt", x, &[]),
        -0.5 => at.unary("rsqrt", x, &[]),
        _ if exponent.fract() != 0.0 || exponent.abs() > largest => return None,
        ..0.0 => at.unary("recip", whole(at, x, -exponent as u32), &[]),
        _ => whole(at, x, exponent as u32),
    })
}

fn is_quotient(op: Op) -> bool {
    op.is(OpName::Binary) && op.text("function") == "div"
}

/// The library's `14 / 7` is just below 2. So round, and step back if that went past the dividend.
fn floored_quotient(at: Builder, quotient: Val) -> Val {
    let (dividend, divisor) = (quotient.op().operand(0), quotient.op().operand(1));
    let nearest = at.unary("round", quotient, &[0.0]);
    let excess = at.binary("sub", at.binary("mul", nearest, divisor), dividend);
    at.binary("sub", nearest, at.unary("gt", at.binary("div", excess, divisor), &[0.0]))
}
