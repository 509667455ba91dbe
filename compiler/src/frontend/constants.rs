//! Python's operators on values that are known at compile time.

use std::cmp::Ordering;

use ruff_python_ast::Operator;

use super::value::{Int, Value};
use crate::diagnostic::{Error, Result};

/// The divisor must not be 0.
pub fn floor_div(a: i64, b: i64) -> i64 {
    let (quotient, remainder) = (a.wrapping_div(b), a.wrapping_rem(b));
    quotient - i64::from(remainder != 0 && (remainder < 0) != (b < 0))
}

pub fn int_arithmetic(operator: Operator, a: i64, b: i64) -> Result<i64> {
    let count = || u32::try_from(b).ok();
    let result = match operator {
        Operator::FloorDiv | Operator::Mod if b == 0 => return Err(Error::new("division by zero")),
        Operator::LShift | Operator::RShift if b < 0 => {
            return Err(Error::new("negative shift count"));
        }
        Operator::Add => a.checked_add(b),
        Operator::Sub => a.checked_sub(b),
        Operator::Mult => a.checked_mul(b),
        Operator::FloorDiv => a.checked_div(b).map(|_| floor_div(a, b)),
        Operator::Mod => Some(a.wrapping_sub(floor_div(a, b).wrapping_mul(b))),
        Operator::Pow => count().and_then(|count| a.checked_pow(count)),
        Operator::LShift => count().and_then(|count| a.checked_mul(2_i64.checked_pow(count)?)),
        Operator::RShift => Some(a >> b.min(63)),
        Operator::BitAnd => Some(a & b),
        Operator::BitOr => Some(a | b),
        Operator::BitXor => Some(a ^ b),
        Operator::Div | Operator::MatMult => {
            return Err(Error::new(format!("`{operator}` does not give an integer")));
        }
    };
    result.ok_or_else(|| Error::new("the result does not fit in 64 bits"))
}

pub fn float_arithmetic(operator: Operator, a: f64, b: f64) -> Result<f64> {
    match operator {
        Operator::Div | Operator::FloorDiv | Operator::Mod if b == 0.0 => {
            Err(Error::new("division by zero"))
        }
        Operator::Add => Ok(a + b),
        Operator::Sub => Ok(a - b),
        Operator::Mult => Ok(a * b),
        Operator::Div => Ok(a / b),
        Operator::FloorDiv => Ok(((a - float_mod(a, b)) / b).round()),
        Operator::Mod => Ok(float_mod(a, b)),
        Operator::Pow => Some(a.powf(b))
            .filter(|power| power.is_finite() || !a.is_finite() || !b.is_finite())
            .ok_or_else(|| Error::new(format!("{a:?} to the power of {b:?} is no finite float"))),
        _ => Err(Error::new(format!("`{operator}` does not work on floats"))),
    }
}

fn float_mod(a: f64, b: f64) -> f64 {
    let remainder = a % b;
    if remainder != 0.0 && (remainder < 0.0) != (b < 0.0) {
        remainder + b
    } else {
        remainder.copysign(b)
    }
}

/// `None` for a NaN, and for things that have no order.
pub fn order(left: &Value<'_>, right: &Value<'_>) -> Option<Ordering> {
    match (left, right) {
        (Value::Int(Int::Known(a)), Value::Int(Int::Known(b))) => Some(a.cmp(b)),
        (Value::Str(a), Value::Str(b)) => Some(a.cmp(b)),
        _ => left.number()?.partial_cmp(&right.number()?),
    }
}

/// `int(x)`.
pub fn whole(x: f64) -> Result<i64> {
    match x.abs() < i64::MAX as f64 {
        true => Ok(x as i64),
        false => Err(Error::new(format!("{x} cannot become an integer"))),
    }
}

/// `gcd`, `lcm` or `isqrt`.
pub fn integer_function(name: &str, arguments: &[i64]) -> Result<i64> {
    fn gcd(a: i64, b: i64) -> i64 {
        if b == 0 { a.saturating_abs() } else { gcd(b, a.wrapping_rem(b)) }
    }
    match (name, arguments) {
        ("gcd", _) => Ok(arguments.iter().copied().fold(0, gcd)),
        ("lcm", _) => arguments.iter().try_fold(1, |multiple, &n| {
            int_arithmetic(Operator::Mult, multiple / gcd(multiple, n).max(1), n.saturating_abs())
        }),
        (_, &[n]) if n >= 0 => Ok(n.isqrt()),
        _ => Err(Error::new(format!("the argument is outside the domain of `math.{name}`"))),
    }
}

/// A function of Python's `math` module.
pub fn math_function<'a>(name: &str, arguments: &[f64]) -> Result<Value<'a>> {
    let result = match (name, arguments) {
        ("ceil", &[x]) => return whole(x.ceil()).map(Value::from),
        ("floor", &[x]) => return whole(x.floor()).map(Value::from),
        ("trunc", &[x]) => return whole(x).map(Value::from),
        ("isfinite", &[x]) => return Ok(Value::Bool(x.is_finite())),
        ("isinf", &[x]) => return Ok(Value::Bool(x.is_infinite())),
        ("isnan", &[x]) => return Ok(Value::Bool(x.is_nan())),
        ("atan", &[x]) => x.atan(),
        ("tan", &[x]) => x.tan(),
        ("cos", &[x]) => x.cos(),
        ("exp", &[x]) => x.exp(),
        ("fabs", &[x]) => x.abs(),
        ("log", &[x]) => x.ln(),
        ("log", &[x, base]) => x.ln() / base.ln(),
        ("log10", &[x]) => x.log10(),
        ("log2", &[x]) => x.log2(),
        ("pow", &[x, y]) => x.powf(y),
        ("sin", &[x]) => x.sin(),
        ("sqrt", &[x]) => x.sqrt(),
        ("tanh", &[x]) => x.tanh(),
        _ => {
            return Err(Error::new(format!("this call of `math.{name}` cannot be compiled"))
                .help("work it out in the operation's body, and use the result in the thread"));
        }
    };
    match result.is_finite() || arguments.iter().any(|x| !x.is_finite()) {
        true => Ok(Value::Float(result)),
        false => Err(Error::new(format!("the argument is outside the domain of `math.{name}`"))),
    }
}
