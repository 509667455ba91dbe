//! Finds what in one run corresponds to what in the other.

use std::hash::Hash;

use foldhash::HashMap;
use similar::{Algorithm, DiffTag};

use super::side::SourceLine;

/// What each side has, if anything.
pub(super) type Pair<'a, T> = (Option<&'a T>, Option<&'a T>);
pub(super) type LineMatch<'a> = Pair<'a, SourceLine>;

/// How alike the words of two lines must be, from 0 to 1, for one to count as an edit of the other.
const ALIKE: f32 = 0.65;
/// An edit that changes a line's cycles by a larger factor has made it do something else.
const REWRITTEN: f64 = 10.0;

/// In the order of `new`, followed by what only `old` has. Keys are unique on each side.
pub(super) fn pair_by_key<'a, T, K: Hash + Eq>(
    old: &'a [T],
    new: &'a [T],
    key: impl Fn(&'a T) -> K,
) -> Vec<Pair<'a, T>> {
    let mut unpaired: HashMap<K, &T> = old.iter().map(|item| (key(item), item)).collect();
    let mut pairs: Vec<_> =
        new.iter().map(|item| (unpaired.remove(&key(item)), Some(item))).collect();
    let removed = old.iter().filter(|item| unpaired.contains_key(&key(item)));
    pairs.extend(removed.map(|item| (Some(item), None)));
    pairs
}

/// Matches lines by their text: first those that kept their order, then those that moved, then
/// those that were edited. Without text on both sides, by their numbers.
pub(super) fn match_lines<'a>(old: &'a [SourceLine], new: &'a [SourceLine]) -> Vec<LineMatch<'a>> {
    let code = |lines: &[SourceLine]| -> Option<Vec<String>> {
        lines.iter().map(|line| line.source.as_deref().map(essence)).collect()
    };
    let Some((old_code, new_code)) = code(old).zip(code(new)) else {
        return pair_by_key(old, new, |line| line.number);
    };
    let mut partner: Vec<Option<usize>> = vec![None; new.len()];
    let mut taken = vec![false; old.len()];
    for step in similar::capture_diff_slices(Algorithm::Patience, &old_code, &new_code) {
        if let (DiffTag::Equal, old_lines, new_lines) = step.as_tag_tuple() {
            for (old_line, new_line) in old_lines.zip(new_lines) {
                (partner[new_line], taken[old_line]) = (Some(old_line), true);
            }
        }
    }
    let [old_words, new_words] = [old, new].map(|side| Vec::from_iter(side.iter().map(words)));
    let mut candidates = Vec::new();
    for new_line in (0..new.len()).filter(|&line| partner[line].is_none()) {
        for old_line in (0..old.len()).filter(|&line| !taken[line]) {
            let [a, b] = [&old[old_line], &new[new_line]].map(|line| line.cycles.max(1.0));
            let likeness = if old_code[old_line] == new_code[new_line] {
                f32::INFINITY
            } else if a.max(b) / a.min(b) > REWRITTEN {
                0.0
            } else {
                similar::TextDiff::from_slices(&old_words[old_line], &new_words[new_line]).ratio()
            };
            candidates.extend((likeness >= ALIKE).then_some((likeness, old_line, new_line)));
        }
    }
    candidates.sort_by(|a, b| b.0.total_cmp(&a.0));
    for (_, old_line, new_line) in candidates {
        if partner[new_line].is_none() && !taken[old_line] {
            (partner[new_line], taken[old_line]) = (Some(old_line), true);
        }
    }
    let kept =
        new.iter().zip(partner).map(|(line, partner)| (partner.map(|at| &old[at]), Some(line)));
    let removed =
        old.iter().zip(taken).filter(|(_, taken)| !taken).map(|(line, _)| (Some(line), None));
    kept.chain(removed).collect()
}

fn without_comment(source: &str) -> &str {
    source.split('#').next().unwrap_or(source)
}

/// A line without its spaces and its comment.
fn essence(source: &str) -> String {
    without_comment(source).split_whitespace().collect()
}

/// Names and numbers. Brackets and dots would make any two calls look alike.
fn words(line: &SourceLine) -> Vec<&str> {
    let code = without_comment(line.source.as_deref().unwrap_or_default());
    code.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn numbers(old: &[&str], new: &[&str]) -> Vec<(u32, u32)> {
        let lines = |texts: &[&str]| -> Vec<SourceLine> {
            let line = |(text, number): (&&str, u32)| SourceLine {
                number,
                source: Some(text.to_string()),
                cycles: 0.0,
            };
            texts.iter().zip(1..).map(line).collect()
        };
        let number = |line: Option<&SourceLine>| line.map_or(0, |line| line.number);
        match_lines(&lines(old), &lines(new))
            .into_iter()
            .map(|(a, b)| (number(a), number(b)))
            .collect()
    }

    #[test]
    fn repeated_lines_keep_to_their_neighbours() {
        let old = ["tx = copy(b)", "tx.wait()"];
        let new = ["x = ttl.exp(y)", "tx.wait()", "tx = copy(b)  # now second", "tx.wait()"];
        assert_eq!(numbers(&old, &new), [(0, 1), (0, 2), (1, 3), (2, 4)]);
    }

    #[test]
    fn moved_and_edited_lines_are_followed() {
        let old = ["one.wait()", "y = copy(a[i])", "z = q * q", "pop()"];
        let new = ["y = copy(a[i:i + 4])", "z = q * q", "one.wait()"];
        assert_eq!(numbers(&old, &new), [(2, 1), (3, 2), (1, 3), (4, 0)]);
    }

    #[test]
    fn lines_that_only_look_alike_are_not_paired() {
        let old = ["with a_dfb.wait() as a_blk:", "row = node * 4"];
        let new = ["with y_dfb.reserve() as y_blk:", "out = code * a"];
        assert_eq!(numbers(&old, &new), [(0, 1), (0, 2), (1, 0), (2, 0)]);
    }

    #[test]
    fn an_edit_that_does_other_work_is_a_new_line() {
        let line =
            |text: &str, cycles| [SourceLine { number: 1, source: Some(text.into()), cycles }];
        let old = line("tx = ttl.copy(x[i], b)", 30.0);
        let rows = |text, cycles| match_lines(&old, &line(text, cycles)).len();
        assert_eq!(rows("ttl.copy(x[i], b).wait()", 60.0), 1);
        assert_eq!(rows("ttl.copy(x[i], b).wait()", 30_000.0), 2);
        assert_eq!(rows("tx = ttl.copy(x[i], b)", 30_000.0), 1);
    }
}
