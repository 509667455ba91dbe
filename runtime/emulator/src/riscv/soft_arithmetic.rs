//! The arithmetic behind the device library's floating-point and 64-bit routines.

use crate::interface::Arithmetic;

/// The result, and an estimate of the cycles that a routine in software takes.
pub(crate) fn soft_arithmetic(operation: Arithmetic, left: u64, right: u64) -> (u64, u64) {
    let (x, y) = (f64::from_bits(left), f64::from_bits(right));
    let (i, j) = (left as i64, right as i64);
    match operation {
        Arithmetic::Add => ((x + y).to_bits(), 45),
        Arithmetic::Subtract => ((x - y).to_bits(), 45),
        Arithmetic::Multiply => ((x * y).to_bits(), 70),
        Arithmetic::Divide => ((x / y).to_bits(), 160),
        Arithmetic::Compare => (x.partial_cmp(&y).map_or(2, |order| order as i64 as u64), 15),
        Arithmetic::Widen => (f64::from(f32::from_bits(left as u32)).to_bits(), 1),
        Arithmetic::Narrow => ((x as f32).to_bits().into(), 1),
        Arithmetic::FromSigned => ((i as f64).to_bits(), 35),
        Arithmetic::FromUnsigned => ((left as f64).to_bits(), 35),
        Arithmetic::ToSigned => (x as i64 as u64, 15),
        Arithmetic::ToUnsigned => (x as u64, 15),
        Arithmetic::SignedQuotient => (if j == 0 { -1 } else { i.wrapping_div(j) } as u64, 170),
        Arithmetic::UnsignedQuotient => (left.checked_div(right).unwrap_or(u64::MAX), 160),
        Arithmetic::SignedRemainder => (if j == 0 { i } else { i.wrapping_rem(j) } as u64, 170),
        Arithmetic::UnsignedRemainder => (left.checked_rem(right).unwrap_or(left), 160),
    }
}
