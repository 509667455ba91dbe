//! Finds the stretch of a sequence that repeats most widely, though its copies differ a little.
//!
//! A symbol that occurs once in each copy recurs at even distances, and so marks where the copies
//! end. Each such guess is then checked by counting what the copies hold.

use std::cmp::Reverse;
use std::ops::Range;

use itertools::Itertools;

/// Copies may differ in one symbol of so many.
const TOLERANCE: usize = 10;
/// Checking a guess reads the whole sequence, so only the widest are checked.
const MOST_GUESSES: usize = 24;
/// If no symbol occurs once in a copy, one that occurs up to so often marks it.
const MOST_IN_A_COPY: usize = 4;
/// The first copy may hold so many extra symbols for each that it shares. A model prepares its
/// weights while it first runs.
const MOST_EXTRAS: isize = 8;

/// The first copies that are `enough`. They follow one another. `symbols` are numbered from 0
/// without a gap.
pub(super) fn copies(
    symbols: &[usize],
    mut enough: impl FnMut(&[Range<usize>]) -> bool,
) -> Option<Vec<Range<usize>>> {
    let mut places = vec![Vec::new(); symbols.iter().max()? + 1];
    symbols.iter().enumerate().for_each(|(at, &symbol)| places[symbol].push(at));
    (1..=MOST_IN_A_COPY).find_map(|in_a_copy| {
        let possible = places.iter().filter(|at| at.len().is_multiple_of(in_a_copy));
        let ends = |at: &Vec<usize>| {
            Vec::from_iter(at.iter().skip(in_a_copy - 1).step_by(in_a_copy).map(|at| at + 1))
        };
        let guesses = possible.map(ends).filter_map(|ends| Some((even_distance(&ends)?, ends)));
        let widest_first = guesses.sorted_by_key(|(length, ends)| {
            Reverse(((length * ends.len()).min(symbols.len()), ends.len(), ends[ends.len() - 1]))
        });
        let distinct = widest_first.unique_by(|(length, ends)| (*length, ends.len()));
        distinct
            .take(MOST_GUESSES)
            .find_map(|(_, ends)| check(symbols, places.len(), ends))
            .filter(|copies| enough(copies))
    })
}

/// One whole copy, and the start of a second with which the symbols end.
pub(super) fn cut_copy(symbols: &[usize]) -> Option<[Range<usize>; 2]> {
    // This is Knuth, Morris and Pratt's table, made backwards: how much of the end recurs at each place.
    let backwards = Vec::from_iter(symbols.iter().rev());
    let mut recurs = vec![0; symbols.len()];
    for at in 1..symbols.len() {
        let mut length = recurs[at - 1];
        while length > 0 && backwards[at] != backwards[length] {
            length = recurs[length - 1];
        }
        recurs[at] = length + usize::from(backwards[at] == backwards[length]);
    }
    let at = recurs.iter().position_max()?;
    let (first, second) = (symbols.len() - 1 - at, symbols.len() - recurs[at]);
    (first + recurs[at] < second).then_some([first..second, second..symbols.len()])
}

fn even_distance(ends: &[usize]) -> Option<usize> {
    let &[.., before, last] = ends else { return None };
    let length = last - before;
    let is_near = |pair: &[usize]| (pair[1] - pair[0]).abs_diff(length) <= length / TOLERANCE;
    // What the first copy has besides may lie after the mark.
    (length > 1 && ends[1..].windows(2).all(is_near)).then_some(length)
}

fn check(symbols: &[usize], kinds: usize, mut ends: Vec<usize>) -> Option<Vec<Range<usize>>> {
    let agree = |ends: &[usize], back: usize| {
        let each = ends.iter().map(|&end| symbols.get(end.checked_sub(back)?));
        each.clone().all(|symbol| symbol.is_some()) && each.clone().all_equal()
    };
    let room = ends[ends.len() - 1] - ends[ends.len() - 2];
    for _ in 1..room {
        if !agree(&ends, 0) {
            break;
        }
        ends.iter_mut().for_each(|end| *end += 1);
    }
    let model = &symbols[ends[ends.len() - 2]..ends[ends.len() - 1]];
    let mut wanted = vec![0_isize; kinds];
    model.iter().for_each(|&symbol| wanted[symbol] += 1);
    let is_like = |copy: &[usize], wanted: &mut [isize]| {
        let shared = copy.iter().filter(|&&symbol| take(wanted, symbol)).count();
        copy.iter().for_each(|&symbol| wanted[symbol] += 1);
        model.len() - shared <= model.len() / TOLERANCE
    };

    let start = first_start(&symbols[..ends[0]], wanted.clone());
    let mut bounds = [vec![start], ends].concat();
    if !bounds.windows(2).all(|pair| is_like(&symbols[pair[0]..pair[1]], &mut wanted)) {
        return None;
    }
    // A last copy that was cut short has drawn the ends into the copies that follow them.
    while agree(&bounds, 1) {
        bounds.iter_mut().for_each(|bound| *bound -= 1);
    }
    Some(bounds.windows(2).map(|pair| pair[0]..pair[1]).collect())
}

/// Counts a symbol off, and tells whether one was still wanted.
fn take(wanted: &mut [isize], symbol: usize) -> bool {
    wanted[symbol] -= 1;
    wanted[symbol] >= 0
}

/// Where the end of `symbols` that is most like a copy begins.
fn first_start(symbols: &[usize], mut wanted: Vec<isize>) -> usize {
    let (mut score, mut best) = (0, (0, symbols.len()));
    for (at, &symbol) in symbols.iter().enumerate().rev() {
        score += if take(&mut wanted, symbol) { MOST_EXTRAS } else { -1 };
        if score > best.0 {
            best = (score, at);
        }
    }
    best.1
}
