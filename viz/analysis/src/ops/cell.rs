//! Reads the numbers in cells, as tt-metal, pandas or a spreadsheet wrote them.

/// What stands for a blank in files that have been through other tools.
const BLANKS: [&str; 8] = ["-", "nan", "n/a", "#n/a", "na", "none", "null", "<na>"];
/// Beyond this a float no longer holds every whole number.
const LARGEST_EXACT: f64 = (1u64 << 53) as f64;

pub(super) fn is_blank(cell: &str) -> bool {
    cell.is_empty() || (cell.len() <= 4 && BLANKS.iter().any(|b| b.eq_ignore_ascii_case(cell)))
}

/// A figure that tt-metal writes without a fraction: a count, or a time in nanoseconds. So
/// `175104.0`, `175,104` and `175.104` are all the same number, and `0.125` and `12.5` are not.
pub(super) fn count_like(cell: &str) -> Option<f64> {
    if let Ok(number) = cell.parse::<i64>() {
        return Some(number as f64);
    }
    let (sign, digits) = match cell.strip_prefix(['-', '\u{2212}']) {
        Some(digits) => (-1.0, digits),
        None => (1.0, cell),
    };
    grouped(digits).map(|number| sign * number).or_else(|| fraction(cell))
}

/// A figure that may have a fraction, after a point or a comma.
pub(super) fn fraction(cell: &str) -> Option<f64> {
    let cell = cell.trim_end_matches(['%', ' ']);
    let number: f64 = cell.parse().or_else(|_| cell.replace(',', ".").parse()).ok()?;
    number.is_finite().then_some(number)
}

/// `1,234`, `1 234 567` or `1.234,50`.
fn grouped(cell: &str) -> Option<f64> {
    let (at, mark) = cell.char_indices().find(|(_, c)| !c.is_ascii_digit())?;
    if !(1..=3).contains(&at) || cell.starts_with('0') || !",.' \u{a0}\u{202f}’".contains(mark) {
        return None;
    }
    let decimal = cell.rsplit_once(|c| c != mark && (c == '.' || c == ','));
    let (whole, decimals) = decimal.unwrap_or((cell, "0"));
    let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    let mut groups = whole.split(mark).skip(1);
    let is_grouped = groups.all(|group| group.len() == 3 && is_digits(group));
    (is_grouped && is_digits(decimals)).then_some(())?;
    format!("{}.{decimals}", whole.replace(mark, "")).parse().ok().filter(|n: &f64| n.is_finite())
}

pub(super) fn whole(cell: &str) -> Option<u64> {
    cell.parse().ok().or_else(|| {
        let is_whole = |n: &f64| n.fract() == 0.0 && (0.0..=LARGEST_EXACT).contains(n);
        count_like(cell).filter(is_whole).map(|number| number as u64)
    })
}

/// Whether a spreadsheet has cut a long number down to something like `1.09273E+10`.
pub(super) fn is_rounded(cell: &str) -> bool {
    let Some((mantissa, exponent)) = cell.split_once(['E', 'e']) else { return false };
    let digits = mantissa.bytes().filter(u8::is_ascii_digit).count();
    exponent.parse().is_ok_and(|exponent: usize| digits <= exponent)
}

/// The padded size and the logical one, from `32[3]` or `32`.
pub(super) fn dimension(cell: &str) -> Option<(u64, Option<u64>)> {
    match cell.strip_suffix(']').and_then(|cell| cell.split_once('[')) {
        Some((padded, logical)) => Some((whole(padded.trim())?, Some(whole(logical.trim())?))),
        None => Some((whole(cell)?, None)),
    }
}

pub(super) fn flag(cell: &str) -> Option<bool> {
    let is_any = |words: [&str; 3]| words.iter().any(|word| word.eq_ignore_ascii_case(cell));
    is_any(["true", "1", "yes"]).then_some(true).or(is_any(["false", "0", "no"]).then_some(false))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::text::thousands;

    #[test]
    fn fractions_are_not_taken_for_thousands() {
        let cells = ["0.125", "12.5", "1234.567", "12,5", "1.234,5", "1e3"];
        assert_eq!(cells.map(count_like), [0.125, 12.5, 1234.567, 12.5, 1234.5, 1e3].map(Some));
        assert_eq!(fraction("61.458"), Some(61.458));
    }

    #[test]
    fn what_is_no_number_is_unknown() {
        assert_eq!(["inf", "NaN", "12 ns", "1,23,4", "1e999", "--1"].map(count_like), [None; 6]);
        assert_eq!(["-1", "1.5", "1e30"].map(whole), [None; 3]);
        assert_eq!(["32[", "[3]", "32[x]", "3]"].map(dimension), [None; 4]);
    }

    #[test]
    fn lost_digits_are_noticed() {
        assert_eq!(
            ["1.09273E+10", "1.5e1", "15", "e"].map(is_rounded),
            [true, false, false, false]
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(8),
            failure_persistence: None,
            ..ProptestConfig::with_cases(2000)
        })]

        #[test]
        fn every_spelling_gives_the_number(bits in 0u64..1 << 53, shift in 0..53) {
            let number = bits >> shift;
            let commas = thousands(number);
            let spellings = [
                number.to_string(),
                format!("{number}.0"),
                format!("{number},00"),
                format!("{commas}.00"),
                commas.replace(',', ".") + ",0",
                commas.replace(',', "."),
                commas.replace(',', "\u{202f}"),
                commas,
            ];
            for cell in spellings {
                prop_assert_eq!(whole(&cell), Some(number), "{}", cell);
                prop_assert_eq!(count_like(&format!("-{cell}")), Some(-(number as f64)));
                prop_assert_eq!(dimension(&cell), Some((number, None)));
                prop_assert_eq!(dimension(&format!("{cell}[7]")), Some((number, Some(7))));
            }
        }

        #[test]
        fn no_cell_panics_or_gives_infinity(cell in "[-+0-9.,eE'\\[\\] é\u{a0}%]{0,14}") {
            prop_assert!(count_like(&cell).is_none_or(f64::is_finite));
            prop_assert!(fraction(&cell).is_none_or(f64::is_finite));
            prop_assert!(dimension(&cell).is_none() || !cell.contains('é'));
            prop_assert!(!is_rounded(&cell) || cell.contains(['e', 'E']));
        }
    }
}
