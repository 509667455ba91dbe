//! What people type into filter boxes and fields.
//!
//! The pages filter short lists themselves, by the same rule, in `viz/web/src/ui/words.ts`.

/// What was typed into a filter box. Every word must occur in a row, however either is spelt:
///
/// - Case does not count, and `-`, `_` and a space in the row are alike.
/// - `512x128`, `512×128` and `[512, 128]` are one shape.
/// - A number is not found in the middle or at the end of a longer one.
pub struct Words {
    /// `1,200` has two readings: a shape, and a number.
    readings: Vec<Vec<String>>,
}

impl Words {
    pub fn new(typed: Option<&str>) -> Self {
        let typed = typed.unwrap_or_default();
        let words = |text: &str| {
            let text = folded(text, '-');
            let words = text.split_whitespace().map(|word| word.trim_matches('-'));
            words.filter(|word| !word.is_empty()).map(|word| word.replace('-', " ")).collect()
        };
        let plain = |word: &str| whole_number(word).map_or(word.to_owned(), |n| n.to_string());
        let with_numbers = || Vec::from_iter(typed.split_whitespace().map(plain)).join(" ");
        let second = typed.contains(',').then(|| words(&with_numbers()));
        Self { readings: [words(typed)].into_iter().chain(second).collect() }
    }

    /// `text` is only made if there is a word to look for.
    pub fn occur_in(&self, text: impl FnOnce() -> String) -> bool {
        self.readings[0].is_empty() || {
            let text = folded(&text(), ' ');
            self.readings.iter().any(|words| words.iter().all(|word| occurs(word, &text)))
        }
    }
}

fn is_digit(letter: char) -> bool {
    letter.is_ascii_digit()
}

fn occurs(word: &str, text: &str) -> bool {
    if !word.starts_with(is_digit) {
        return text.contains(word);
    }
    let mut starts = text.match_indices(char::from(word.as_bytes()[0])).map(|(at, _)| at);
    starts.any(|at| text[at..].starts_with(word) && !text[..at].ends_with(is_digit))
}

/// The one spelling of a text, with `joiner` for `-` and `_`.
fn folded(text: &str, joiner: char) -> String {
    let text = text.to_lowercase();
    let (mut rest, mut result, mut padded) = (&*text, String::new(), String::new());
    while let Some(letter) = rest.chars().next() {
        if result.ends_with(is_digit) && !is_digit(letter) {
            // The padded extent of `[20[32], 64]` would part its shape.
            let inner = rest.strip_prefix('[').and_then(|rest| rest.split_once(|c| !is_digit(c)));
            if let Some((extent, after)) =
                inner.filter(|it| rest[1 + it.0.len()..].starts_with(']'))
            {
                padded.extend([" ", extent]);
                rest = after;
                continue;
            }
            let next = rest.trim_start().strip_prefix(['x', '×', ',']).map(str::trim_start);
            if let Some(next) = next.filter(|next| next.starts_with(is_digit)) {
                result.push('x');
                rest = next;
                continue;
            }
        }
        result.push(match letter {
            '-' | '_' => joiner,
            '[' | ']' | ',' => ' ',
            '×' => 'x',
            other => other,
        });
        rest = &rest[letter.len_utf8()..];
    }
    result + &padded
}

/// Takes `1200` and `1,200`, but not `1,5`.
pub(crate) fn whole_number(typed: &str) -> Option<u64> {
    let mut groups = typed.split(',');
    let first = groups.next()?;
    let is_grouped = (1..=3).contains(&first.len()) && groups.all(|group| group.len() == 3);
    (is_grouped || !typed.contains(',')).then(|| typed.replace(',', "").parse().ok())?
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_is_found_however_it_is_spelt() {
        let row = "1200 ttnn.to_layout [1, 20[32], 512, 128] BFLOAT16 L1 HEIGHT_SHARDED 0x1a00";
        let finds = |typed| Words::new(Some(typed)).occur_in(|| row.to_owned());
        let shapes =
            ["512×128", "512x128", "512 x 128", "512,128", "[1, 20[32], 512, 128]", "512,"];
        let words = ["height-sharded", "Height Sharded", "to_layout 16", "height-", "1,200", " "];
        for typed in shapes.into_iter().chain(words).chain(["20x512", "0x1A", "120"]) {
            assert!(finds(typed), "{typed}");
        }
        for typed in ["128x512", "12x128", "200", "width-sharded", "sharded-height", "12,00"] {
            assert!(!finds(typed), "{typed}");
        }
    }

    #[test]
    fn a_comma_parts_only_thousands() {
        let numbers = ["1200", "1,200", "1,234,567", "1,5", "1,2345", ",200", "1234,567", ""];
        let read = [Some(1200), Some(1200), Some(1_234_567), None, None, None, None, None];
        assert_eq!(numbers.map(whole_number), read);
    }
}
