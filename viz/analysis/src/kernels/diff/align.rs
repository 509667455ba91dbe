//! Finds what in one run corresponds to what in the other.

use std::hash::Hash;

use foldhash::HashMap;
use similar::{Algorithm, DiffTag};

use super::side::SourceLine;

/// What each side has, if anything.
pub(super) type Pair<'a, T> = (Option<&'a T>, Option<&'a T>);
pub(super) type LineMatch<'a> = Pair<'a, SourceLine>;

/// How alike two lines must be, from 0 to 1, for one to count as an edit of the other.
const ALIKE: f32 = 0.5;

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

/// If one item went and one came, it was renamed.
pub(super) fn pair_sole_leftovers<T>(pairs: &mut Vec<Pair<'_, T>>) {
    let lacking = |side: fn(&Pair<'_, T>) -> bool| {
        Vec::from_iter((0..pairs.len()).filter(|&at| side(&pairs[at])))
    };
    if let ([added], [removed]) =
        (&lacking(|pair| pair.0.is_none())[..], &lacking(|pair| pair.1.is_none())[..])
    {
        pairs[*added].0 = pairs[*removed].0;
        pairs.remove(*removed);
    }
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
    let mut candidates = Vec::new();
    for new_line in (0..new.len()).filter(|&line| partner[line].is_none()) {
        for old_line in (0..old.len()).filter(|&line| !taken[line]) {
            let likeness =
                similar::TextDiff::from_chars(&old_code[old_line], &new_code[new_line]).ratio();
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

/// A line without its spaces and its comment.
fn essence(source: &str) -> String {
    source.split('#').next().unwrap_or(source).split_whitespace().collect()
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
}
