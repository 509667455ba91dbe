//! The functions that models use most, written without branches so that they vectorise.

/// It is right to two units in the last place. Results below the normal range are zero, as on the
/// chip.
#[inline(always)]
pub(super) fn exp(x: f32) -> f32 {
    const LN_2_HIGH: f32 = 355.0 / 512.0;
    const LN_2_LOW: f32 = (std::f64::consts::LN_2 - LN_2_HIGH as f64) as f32;
    // Adding this leaves the nearest integer in the low bits.
    const ROUNDER: f32 = 12_582_912.0;
    let bounded = x.clamp(-88.0, 89.0);
    let shifted = bounded * std::f32::consts::LOG2_E + ROUNDER;
    let twos = shifted - ROUNDER;
    let rest = bounded - twos * LN_2_HIGH - twos * LN_2_LOW;
    let series = [720.0, 120.0, 24.0, 6.0, 2.0, 1.0, 1.0]
        .iter()
        .fold(1.0 / 5040.0, |sum, factorial| sum * rest + 1.0 / factorial);
    // Two steps, as 2^128 itself is out of range.
    let twos = (shifted.to_bits() as i32).wrapping_sub(ROUNDER.to_bits() as i32);
    let power = |exponent: i32| f32::from_bits((exponent.wrapping_add(127) << 23) as u32);
    let result = series * power(twos >> 1) * power(twos - (twos >> 1));
    if x < -87.33 { 0.0 } else { result }
}

#[inline(always)]
pub(super) fn sigmoid(x: f32) -> f32 {
    1.0 / (1.0 + exp(-x))
}

#[inline(always)]
pub(super) fn truth(condition: bool) -> f32 {
    if condition { 1.0 } else { 0.0 }
}

/// The remainder with the divisor's sign, as Python's `%`.
pub(super) fn floored_remainder(x: f32, y: f32) -> f32 {
    let rest = x % y;
    if rest != 0.0 && (rest < 0.0) != (y < 0.0) { rest + y } else { rest }
}

pub(super) fn round_to_decimals(x: f32, decimals: i32) -> f32 {
    let scale = 10_f64.powi(decimals.clamp(-45, 45));
    ((f64::from(x) * scale).round_ties_even() / scale) as f32
}

#[cfg(test)]
mod tests {
    #[test]
    fn exp_agrees_with_the_standard_library() {
        for x in (-8700..8870).map(|hundredths| hundredths as f32 / 100.0) {
            let error = f64::from(super::exp(x)) / f64::from(x).exp() - 1.0;
            assert!(error.abs() < 2.4e-7, "{x}: {error}");
        }
        assert_eq!(super::exp(f32::NEG_INFINITY), 0.0);
        assert_eq!(super::exp(88.8), f32::INFINITY);
        assert_eq!(super::exp(f32::INFINITY), f32::INFINITY);
        assert!(super::exp(f32::NAN).is_nan());
    }
}
