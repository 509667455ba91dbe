//! How far a tuner's candidate is from the right output. Python may have no numpy to ask.
//!
//! Each tile is judged against its own magnitude. Rounding spreads thinly over all of them, while
//! a fault is large in a few, which a figure for the whole tensor would hide.

use std::io::{self, Read};

use anyhow::{Context, ensure};
use serde::Serialize;

const TILE: usize = 32;
/// One element may be this many times as far off as a tile may be on average.
const OUTLIER: f64 = 5.0;

#[derive(Debug, Default, PartialEq, Serialize)]
struct Difference {
    /// The least tolerance that would accept it. JSON has `null` for infinity.
    error: f64,
    tiles: usize,
    wrong_tiles: usize,
    /// The index of the worst element of the worst tile.
    worst: usize,
}

/// The arguments are the rows and columns of each matrix and the tolerance. The standard input has
/// the expected values and then the candidate's, as `f32`.
pub fn print(arguments: &[String]) -> anyhow::Result<()> {
    let [rows, columns, tolerance] = arguments.first_chunk().context("too few arguments")?;
    let mut bytes = Vec::new();
    io::stdin().read_to_end(&mut bytes)?;
    let values: Vec<f32> = bytes.as_chunks().0.iter().copied().map(f32::from_ne_bytes).collect();
    let (expected, found) = values.split_at(values.len() / 2);
    let (rows, columns): (usize, usize) = (rows.parse()?, columns.parse()?);
    ensure!(rows * columns > 0 && values.len().is_multiple_of(2 * rows * columns), "a wrong size");
    let difference = between(expected, found, (rows, columns), tolerance.parse()?);
    Ok(serde_json::to_writer(io::stdout(), &difference)?)
}

fn between(
    expected: &[f32],
    found: &[f32],
    (rows, columns): (usize, usize),
    tolerance: f64,
) -> Difference {
    let mut difference = Difference::default();
    let mut indices = Vec::with_capacity(TILE * TILE);
    for matrix in (0..expected.len()).step_by(rows * columns) {
        for top in (0..rows).step_by(TILE) {
            for left in (0..columns).step_by(TILE) {
                indices.clear();
                for row in top..rows.min(top + TILE) {
                    let start = matrix + row * columns;
                    indices.extend(start + left..start + columns.min(left + TILE));
                }
                let (error, worst) = tile_error(expected, found, &indices);
                difference.tiles += 1;
                difference.wrong_tiles += usize::from(error > tolerance);
                if error > difference.error {
                    (difference.error, difference.worst) = (error, worst);
                }
            }
        }
    }
    difference
}

/// Also returns the index of the worst element. NaN and the infinities must be where they were.
fn tile_error(expected: &[f32], found: &[f32], indices: &[usize]) -> (f64, usize) {
    let pair = |index: usize| (f64::from(expected[index]), f64::from(found[index]));
    let (mut energy, mut noise, mut used) = (0.0, 0.0, 0.0);
    for &index in indices {
        let (right, given) = pair(index);
        if right.is_finite() && given.is_finite() {
            energy += right * right;
            noise += (given - right) * (given - right);
            // A reduction fills one row or column of a tile, and leaves zeros in the rest.
            used += f64::from(right != 0.0);
        } else if right != given && !(right.is_nan() && given.is_nan()) {
            return (f64::INFINITY, index);
        }
    }
    if noise == 0.0 {
        return (0.0, 0);
    }
    let typical = (energy / f64::max(used, 1.0)).sqrt();
    let (mut largest, mut worst) = (0.0, 0);
    for &index in indices {
        let (right, given) = pair(index);
        let error = (given - right).abs() / right.abs().max(typical);
        if error > largest {
            (largest, worst) = (error, index);
        }
    }
    ((noise / energy).sqrt().max(largest / OUTLIER), worst)
}

#[cfg(test)]
mod tests {
    use super::*;

    const SHAPE: (usize, usize) = (40, 64);

    fn changed(change: impl Fn(usize, f32) -> f32) -> Difference {
        // The last eight rows are a thousand times smaller than the others.
        let value = |index: usize| if index < 32 * 64 { 100.0 } else { 0.1 };
        let expected: Vec<f32> = (0..40 * 64).map(value).collect();
        let found: Vec<f32> = (0..40 * 64).map(|index| change(index, value(index))).collect();
        between(&expected, &found, SHAPE, 0.02)
    }

    #[test]
    fn a_small_error_everywhere_is_rounding() {
        let difference = changed(|_, value| value * 1.01);
        assert_eq!((difference.tiles, difference.wrong_tiles), (4, 0));
        assert!((difference.error - 0.01).abs() < 1e-6);
    }

    #[test]
    fn one_wrong_element_among_small_ones_is_found() {
        let difference = changed(|index, value| if index == 2500 { value * 1.2 } else { value });
        assert_eq!((difference.wrong_tiles, difference.worst), (1, 2500));
    }

    #[test]
    fn nan_and_infinity_must_stay_in_place() {
        let odd = [f32::NAN, f32::INFINITY, 0.0, 1.0];
        let error = |found: [f32; 4]| between(&odd, &found, (1, 4), 0.02).error;
        assert_eq!(error(odd), 0.0);
        assert_eq!(error([1.0, f32::INFINITY, 0.0, 1.0]), f64::INFINITY);
        assert_eq!(error([f32::NAN, f32::NEG_INFINITY, 0.0, 1.0]), f64::INFINITY);
        assert_eq!(error([f32::NAN, f32::INFINITY, 0.0, f32::NAN]), f64::INFINITY);
    }
}
