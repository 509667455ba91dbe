//! Reads the numbers in cells, as tt-metal, pandas or a spreadsheet wrote them.
//!
//! `833.333` may have decimals or thousands. A file spells all its numbers one way, so the cells
//! that can be read in one way only, such as `20924.333` or `1.234.567`, decide for the others.

/// The decimal marks. Arrays of two are in this order.
const MARKS: [char; 2] = ['.', ','];
const THOUSANDS_MARKS: [char; 7] = ['.', ',', '\'', '’', ' ', '\u{a0}', '\u{202f}'];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BadNumber {
    Unreadable,
    /// A spreadsheet has cut a whole number down to something like `1.09273E+10`.
    Rounded,
    /// The cell has two readings, and the file does not decide between them.
    Ambiguous,
}

impl BadNumber {
    /// What was expected of an ambiguous cell, and a clause that follows "but".
    pub fn ambiguity(column: &str, cell: &str) -> (&'static str, String) {
        let (thousands, decimals) = (cell.replace(MARKS, ""), cell.replace(',', "."));
        let found = format!(
            "`{column}` is {cell}, and the file's other numbers do not settle whether that is \
             {thousands} or has three decimals; save the file without thousands separators, and \
             with more or fewer decimals, as in {decimals}0"
        );
        ("a number with one reading", found)
    }
}

/// What a file's cells have told of its decimal mark.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Spelling {
    /// Some cell is a number only with this mark.
    proven: [bool; 2],
    /// The separator goes with this mark, or some count is whole only with it.
    likely: [bool; 2],
    settled: bool,
}

impl Spelling {
    /// Spreadsheets separate cells with semicolons where the decimal mark is a comma.
    pub fn new(separator: u8) -> Self {
        Self { proven: [false; 2], likely: [separator == b',', separator == b';'], settled: false }
    }

    /// Ends the learning. Until then, every cell with two readings is ambiguous.
    pub fn settle(&mut self) {
        self.settled = true;
    }

    /// A figure, such as a time, that tt-metal writes whole but that a mean gives decimals.
    pub fn number(&mut self, cell: &str) -> Result<f64, BadNumber> {
        match cell.parse::<i64>() {
            Ok(number) => Ok(number as f64),
            Err(_) => self.read(cell, false)?.to_f64().ok_or(BadNumber::Unreadable),
        }
    }

    /// An id, a count or a time stamp, which is worthless without its last digits.
    pub fn whole<T: TryFrom<u64>>(&mut self, cell: &str) -> Result<T, BadNumber> {
        let number = cell.parse().or_else(|_| self.read(cell, true)?.to_whole())?;
        number.try_into().map_err(|_| BadNumber::Unreadable)
    }

    fn read(&mut self, cell: &str, is_whole: bool) -> Result<Decimal, BadNumber> {
        let readings = match MARKS.map(|mark| Decimal::parse(cell, mark)) {
            [Some(point), Some(comma)] if point != comma => [point, comma],
            [None, None] => return Err(BadNumber::Unreadable),
            [Some(either), Some(_)] => return Ok(either),
            [Some(only), None] => return Ok(self.prove(0, only)),
            [None, Some(only)] => return Ok(self.prove(1, only)),
        };
        // With the decimal mark that the cell lacks, it has thousands.
        let lacked = usize::from(cell.contains('.'));
        self.likely[lacked] |= is_whole && readings[1 - lacked].to_whole().is_err();
        match self.proven {
            _ if !self.settled => Err(BadNumber::Ambiguous),
            [true, false] => Ok(readings[0]),
            [false, true] => Ok(readings[1]),
            // tt-metal writes no decimals, so thousands need less proof than decimals do.
            [false, false] if self.likely[lacked] => Ok(readings[lacked]),
            _ => Err(BadNumber::Ambiguous),
        }
    }

    fn prove(&mut self, mark: usize, reading: Decimal) -> Decimal {
        self.proven[mark] = true;
        reading
    }
}

/// A percentage has no thousands, so either mark is its decimal mark.
pub(crate) fn percentage(cell: &str) -> Result<f64, BadNumber> {
    let plain = cell.trim_end_matches('%').trim_end().replace(',', ".");
    plain.parse().ok().filter(|number: &f64| number.is_finite()).ok_or(BadNumber::Unreadable)
}

/// The digits as they stand, times a power of ten.
#[derive(Clone, Copy, PartialEq)]
struct Decimal {
    digits: i128,
    exponent: i32,
}

impl Decimal {
    fn parse(cell: &str, decimal_mark: char) -> Option<Self> {
        let (mantissa, exponent) = cell.split_once(['E', 'e']).unwrap_or((cell, "0"));
        let (sign, unsigned) = match mantissa.strip_prefix(['-', '\u{2212}']) {
            Some(unsigned) => (-1, unsigned),
            None => (1, mantissa.strip_prefix('+').unwrap_or(mantissa)),
        };
        let (whole, decimals) = unsigned.split_once(decimal_mark).unwrap_or((unsigned, ""));
        let mark = whole.chars().find(|c| THOUSANDS_MARKS.contains(c));
        if let Some(mark) = mark {
            let mut groups = whole.split(mark);
            let first = groups.next().filter(|first| (1..=3).contains(&first.len()))?;
            let is_grouped = !first.starts_with('0') && groups.all(|group| group.len() == 3);
            (is_grouped && mantissa == cell).then_some(())?;
        }
        let mut digits = whole.chars().filter(|&c| Some(c) != mark).chain(decimals.chars());
        let first = i128::from(digits.next()?.to_digit(10)?);
        let digits = digits.try_fold(first, |number, digit| {
            number.checked_mul(10)?.checked_add(digit.to_digit(10)?.into())
        })?;
        let exponent = i32::from(exponent.parse::<i16>().ok()?) - decimals.len() as i32;
        Some(Self { digits: sign * digits, exponent })
    }

    fn to_f64(self) -> Option<f64> {
        let number: f64 = format!("{}e{}", self.digits, self.exponent).parse().ok()?;
        number.is_finite().then_some(number)
    }

    fn to_whole(self) -> Result<u64, BadNumber> {
        let decimals = u32::try_from(-self.exponent).map_err(|_| BadNumber::Rounded)?;
        let unit = 10i128.checked_pow(decimals).filter(|unit| self.digits % unit == 0);
        unit.and_then(|unit| (self.digits / unit).try_into().ok()).ok_or(BadNumber::Unreadable)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::text::thousands;

    #[test]
    fn a_cell_with_one_reading_needs_no_other() {
        let cells = ["0.125", "12.5", "1234.567", "12,5", "1.234,5", "1e3", "1.234e3", "−1 234"];
        let numbers = [0.125, 12.5, 1234.567, 12.5, 1234.5, 1e3, 1234.0, -1234.0];
        assert_eq!(cells.map(|cell| Spelling::new(b'\t').number(cell)), numbers.map(Ok));
        assert_eq!(["61.458", "61,458 %"].map(percentage), [Ok(61.458); 2]);
    }

    #[test]
    fn what_is_no_number_is_refused() {
        let mut spelling = Spelling::new(b',');
        for cell in ["inf", "NaN", "12 ns", "1,23,4", "1e999", "--1", ".", "e", "1,234.567,890"] {
            assert_eq!(spelling.number(cell), Err(BadNumber::Unreadable), "{cell}");
        }
        let errors = ["-1", "1.5", "1.09273E+10"].map(|cell| spelling.whole::<u64>(cell).err());
        let expected = [BadNumber::Unreadable, BadNumber::Unreadable, BadNumber::Rounded];
        assert_eq!(errors, expected.map(Some));
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(8),
            failure_persistence: None,
            ..ProptestConfig::with_cases(2000)
        })]

        #[test]
        fn every_spelling_gives_the_number(bits: u64, shift in 0..64) {
            let spellings: [fn(u64) -> String; 8] = [
                |number| format!("{number}.0"),
                |number| format!("{number}.000"),
                |number| format!("{number},000"),
                |number| format!("{}.00", thousands(number)),
                |number| thousands(number).replace(',', ".") + ",0",
                |number| thousands(number).replace(',', "."),
                |number| thousands(number).replace(',', "\u{202f}"),
                thousands,
            ];
            let number = bits >> shift;
            for spell in spellings {
                let mut spelling = Spelling::new(b'\t');
                prop_assert_eq!(spelling.whole(&spell(1234567)), Ok(1234567u64));
                spelling.settle();
                prop_assert_eq!(spelling.whole(&spell(number)), Ok(number));
                let negative = format!("-{}", spell(number));
                prop_assert_eq!(spelling.number(&negative), Ok(-(number as f64)));
            }
        }

        #[test]
        fn no_cell_panics_or_gives_infinity(cell in "[-+0-9.,eE' é\u{a0}%]{0,14}") {
            let mut spelling = Spelling::new(b',');
            spelling.settle();
            prop_assert!(spelling.number(&cell).ok().is_none_or(f64::is_finite));
            prop_assert!(percentage(&cell).ok().is_none_or(f64::is_finite));
            prop_assert!(spelling.whole::<u64>(&cell).is_err() || !cell.contains('é'));
        }
    }
}
