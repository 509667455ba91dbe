//! Signpost sites.

use ttl_formats::site_map::SiteKind;

use super::{Mark, OpRun, inner_bodies, place_of, repetitions};
use crate::mlir::{Body, Op};
use crate::outline::Outline;

/// Indices of regions, outermost first.
type Chain = Vec<usize>;

/// Outer sites come before those that they hold.
pub fn find(function: Op, outline: &Outline) -> Vec<OpRun> {
    let mut runs = Vec::new();
    search(function.body(), 0, outline, &mut runs);
    runs
}

fn common(a: &[usize], b: &[usize]) -> Chain {
    a.iter().zip(b).take_while(|(a, b)| a == b).map(|(&region, _)| region).collect()
}

/// The regions that hold all of `op`; `None` if it is located nowhere.
fn chain(op: Op, outline: &Outline) -> Option<Chain> {
    let own = place_of(op, outline).map(|place| outline.regions_around(place));
    let inner =
        inner_bodies(op).into_iter().flat_map(Body::ops).filter_map(|op| chain(op, outline));
    own.into_iter().chain(inner).reduce(|a, b| common(&a, &b))
}

/// Finds the sites in `body`, around which `open` regions are open already.
fn search(body: Body, open: usize, outline: &Outline, runs: &mut Vec<OpRun>) {
    let mut ops: Vec<_> =
        body.ops().into_iter().filter_map(|op| Some((op, chain(op, outline)?))).collect();
    for index in 0..ops.len() {
        // What the program did not write here may stay in a region, but never enters one anew.
        let (op, own) = &ops[index];
        let is_release = Mark::of(*op).implicit;
        if is_release || place_of(*op, outline).is_none() {
            let before =
                index.checked_sub(1).map_or(&own[..open.min(own.len())], |index| &ops[index].1);
            let mut chain = common(before, own);
            if let Some((_, after)) =
                ops[index + 1..].iter().find(|(op, _)| !Mark::of(*op).implicit)
                && is_release
            {
                chain = std::cmp::max_by_key(chain, common(before, after), Vec::len);
            }
            ops[index].1 = chain;
        }
    }
    split(&ops, open, outline, runs);
}

fn split(ops: &[(Op, Chain)], open: usize, outline: &Outline, runs: &mut Vec<OpRun>) {
    for part in ops.chunk_by(|a, b| a.1.get(open) == b.1.get(open)) {
        let ((first, chain), (last, _)) = (&part[0], &part[part.len() - 1]);
        let Some(region) = chain.get(open).map(|&region| &outline.regions[region]) else {
            let bodies = part.iter().flat_map(|&(op, _)| inner_bodies(op));
            bodies.for_each(|body| search(body, open, outline, runs));
            continue;
        };
        let zone = format!("ttl_{}", region.name);
        let mut run = OpRun::new(*first, *last, zone, region.line, Mark::new(SiteKind::Signpost));
        run.site.entries_per_execution = repetitions(*first, outline);
        runs.push(run);
        split(part, open + 1, outline, runs);
    }
}
