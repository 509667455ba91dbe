//! Functions of one, two or three values, computed in `f64` and rounded once.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2};

use ndarray::{ArrayViewD, Zip};

use super::broadcast_shape;
use crate::stand_in::error::{Error, Result, require};
use crate::stand_in::values::{Kind, Values, room_for};

fn truth(condition: bool) -> f64 {
    u8::from(condition).into()
}

fn sigmoid(x: f64) -> f64 {
    1.0 / (1.0 + (-x).exp())
}

fn hardsigmoid(x: f64) -> f64 {
    (x / 6.0 + 0.5).clamp(0.0, 1.0)
}

fn unknown(function: &str) -> Error {
    Error::Invalid(format!("there is no elementwise function {function}"))
}

pub fn unary(function: &str, x: &Values, kind: Kind) -> Result<Values> {
    let f: fn(f64) -> f64 = match function {
        "abs" => f64::abs,
        "acos" => f64::acos,
        "acosh" => f64::acosh,
        "asin" => f64::asin,
        "asinh" => f64::asinh,
        "atan" => f64::atan,
        "atanh" => f64::atanh,
        "cbrt" => f64::cbrt,
        "ceil" => f64::ceil,
        "cos" => f64::cos,
        "cosh" => f64::cosh,
        "eqz" | "logical_not" => |x| truth(x == 0.0),
        "erf" => libm::erf,
        "erfc" => libm::erfc,
        "exp" => f64::exp,
        "exp2" => f64::exp2,
        "expm1" => f64::exp_m1,
        "floor" => f64::floor,
        "frac" => f64::fract,
        "gelu" => |x| 0.5 * x * libm::erfc(-x * FRAC_1_SQRT_2),
        "gez" => |x| truth(x >= 0.0),
        "gtz" => |x| truth(x > 0.0),
        "hardsigmoid" => hardsigmoid,
        "hardswish" => |x| x * hardsigmoid(x),
        "identity" => |x| x,
        "isfinite" => |x| truth(x.is_finite()),
        "isinf" => |x| truth(x.is_infinite()),
        "isnan" => |x| truth(x.is_nan()),
        "lez" => |x| truth(x <= 0.0),
        "log" => f64::ln,
        "log10" => f64::log10,
        "log1p" => f64::ln_1p,
        "log2" => f64::log2,
        "log_sigmoid" => |x| x.min(0.0) - (-x.abs()).exp().ln_1p(),
        "ltz" => |x| truth(x < 0.0),
        "mish" => |x| x * x.exp().ln_1p().tanh(),
        "neg" => |x| -x,
        "nez" => |x| truth(x != 0.0),
        "reciprocal" => f64::recip,
        "relu" => |x| if x < 0.0 { 0.0 } else { x },
        "relu6" => |x| x.clamp(0.0, 6.0),
        "round" => f64::round_ties_even,
        "rsqrt" => |x| x.sqrt().recip(),
        "sigmoid" => sigmoid,
        "sign" => |x| truth(x > 0.0) - truth(x < 0.0),
        "signbit" => |x| truth(x.is_sign_negative()),
        "silu" | "swish" => |x| x * sigmoid(x),
        "sin" => f64::sin,
        "sinh" => f64::sinh,
        "softsign" => |x| x / (1.0 + x.abs()),
        "sqrt" => f64::sqrt,
        "square" => |x| x * x,
        "tan" => f64::tan,
        "tanh" => f64::tanh,
        "trunc" => f64::trunc,
        _ => return Err(unknown(function)),
    };
    Ok(x.map(kind, f))
}

/// The functions that must see all 32 bits of two integers.
fn on_words(function: &str) -> Option<fn(u32, u32) -> u32> {
    Some(match function {
        "bitwise_and" => |a, b| a & b,
        "bitwise_or" => |a, b| a | b,
        "bitwise_xor" => |a, b| a ^ b,
        "bitwise_left_shift" => u32::unbounded_shl,
        "multiply" => u32::wrapping_mul,
        _ => return None,
    })
}

fn on_numbers(function: &str) -> Option<fn(f64, f64) -> f64> {
    Some(match function {
        "add" => |a, b| a + b,
        "atan2" => f64::atan2,
        "bitwise_right_shift" => |a, b| (a / b.exp2()).floor(),
        "divide" => |a, b| a / b,
        "eq" => |a, b| truth(a == b),
        "fmod" => |a, b| a % b,
        "ge" => |a, b| truth(a >= b),
        "gt" => |a, b| truth(a > b),
        "hypot" => f64::hypot,
        "le" => |a, b| truth(a <= b),
        "logaddexp" => {
            |a, b| if a == b { a + LN_2 } else { a.max(b) + (-(a - b).abs()).exp().ln_1p() }
        }
        "logical_and" => |a, b| truth(a != 0.0 && b != 0.0),
        "logical_or" => |a, b| truth(a != 0.0 || b != 0.0),
        "logical_xor" => |a, b| truth((a != 0.0) != (b != 0.0)),
        "lt" => |a, b| truth(a < b),
        "maximum" => |a, b| if a > b || a.is_nan() { a } else { b },
        "minimum" => |a, b| if a < b || a.is_nan() { a } else { b },
        "multiply" => |a, b| a * b,
        "ne" => |a, b| truth(a != b),
        "pow" => f64::powf,
        "remainder" => |a, b| a - b * (a / b).floor(),
        "rsub" => |a, b| b - a,
        "squared_difference" => |a, b| (a - b) * (a - b),
        "subtract" => |a, b| a - b,
        _ => return None,
    })
}

fn broadcast<const N: usize>(operands: [&Values; N]) -> Result<[ArrayViewD<'_, u32>; N]> {
    let shape = broadcast_shape(&operands.map(Values::shape))?;
    room_for(&shape)?;
    Ok(operands.map(|x| x.array().broadcast(&shape[..]).expect("the shapes were checked")))
}

pub fn binary(function: &str, a: &Values, b: &Values, kind: Kind) -> Result<Values> {
    let [left, right] = broadcast([a, b])?;
    let pairs = Zip::from(left).and(right);
    let integers = ![a.kind, b.kind, kind].contains(&Kind::Float);
    require!(integers || !function.starts_with("bitwise"), "the tensors must hold integers");
    let words = match (on_words(function), on_numbers(function)) {
        (Some(f), _) if integers => pairs.map_collect(|&x, &y| f(x, y)),
        (_, Some(f)) => {
            pairs.map_collect(|&x, &y| kind.word(f(a.kind.number(x), b.kind.number(y))))
        }
        _ => return Err(unknown(function)),
    };
    Ok(Values::new(kind, words))
}

pub fn select(condition: &Values, a: &Values, b: &Values, kind: Kind) -> Result<Values> {
    let [tests, left, right] = broadcast([condition, a, b])?;
    let words = Zip::from(tests).and(left).and(right).map_collect(|&test, &x, &y| {
        let holds = condition.kind.number(test) != 0.0;
        kind.word(if holds { a.kind.number(x) } else { b.kind.number(y) })
    });
    Ok(Values::new(kind, words))
}
