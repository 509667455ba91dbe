//! What tt-metal's approximate functions give. Most are a few straight lines in `|x|`.

/// Each line is the `|x|` at which it ends, its slope and its intercept.
#[inline(always)]
fn piecewise<const N: usize>(x: f32, lines: [(f32, f32, f32); N], beyond: f32) -> f32 {
    let line = |later, &(end, slope, intercept): &(f32, f32, f32)| match x.abs() < end {
        true => slope * x.abs() + intercept,
        false => later,
    };
    lines.iter().rev().fold(beyond, line)
}

#[inline(always)]
pub(super) fn gelu(x: f32, _: [f32; 3]) -> f32 {
    let lines = [
        (0.5, 0.192_75, -0.000_104),
        (1.0, 0.493_9, -0.160_4),
        (1.5, 0.618_65, -0.279_54),
        (2.0, 0.609_86, -0.263_43),
        (3.0, 0.540_04, -0.119_38),
    ];
    0.5 * x + piecewise(x, lines, 0.5 * x.abs())
}

#[inline(always)]
pub(super) fn tanh(x: f32, _: [f32; 3]) -> f32 {
    piecewise(x, [(1.0, 0.906_25, 0.0), (2.0, 0.093_75, 0.812_5)], 1.0).copysign(x)
}

#[inline(always)]
pub(super) fn sigmoid(x: f32, _: [f32; 3]) -> f32 {
    0.5 + piecewise(x, [(1.0, 0.226_562_5, 0.0), (2.0, 0.265_625, -0.046_875)], 0.5).copysign(x)
}

/// Schraudolph's method: a linear function of `x`, read as the upper bits of a float. The scalars
/// are the scale that the init was given, and whether the input is left unclamped.
#[inline(always)]
pub(super) fn exp(x: f32, [scale, is_unclamped, _]: [f32; 3]) -> f32 {
    let upper_bits = |x: f32| x * (256.0 * std::f32::consts::LOG2_E * scale) + 32_500.818;
    let as_float = |bits: f32| f32::from_bits((bits.round() as u32) << 15);
    match is_unclamped != 0.0 {
        // The bits pass through a signed integer of 16 bits, which ends at exp(0.72).
        true => as_float(upper_bits(x).abs().min(32_767.0)).copysign(upper_bits(x)),
        false => as_float(upper_bits(x.max(-88.5 / scale)).clamp(0.0, 65_280.0)),
    }
}
