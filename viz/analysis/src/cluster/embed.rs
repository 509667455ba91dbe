//! Finds a grid in the links between chips that have no coordinates.

use std::collections::{BTreeMap, BTreeSet};

/// How many chips may be tried in all, for one shape of grid.
const STEPS: usize = 60_000;
/// The search goes one call deeper for each chip.
const MOST_CHIPS: usize = 512;
const MOST_STARTS: usize = 64;

/// Each chip's neighbours.
pub(super) struct Graph(Vec<BTreeSet<usize>>);

impl Graph {
    pub fn new(chips: usize, pairs: impl Iterator<Item = [usize; 2]>) -> Self {
        let mut neighbours = vec![BTreeSet::new(); chips];
        for [a, b] in pairs {
            neighbours[a].insert(b);
            neighbours[b].insert(a);
        }
        Self(neighbours)
    }

    /// The groups of `chips` that links among them join, each nearest to its first chip first.
    pub fn islands(&self, chips: &[usize]) -> Vec<Vec<usize>> {
        let mut left = BTreeSet::from_iter(chips.iter().copied());
        let mut islands = Vec::new();
        while let Some(first) = left.pop_first() {
            let (mut island, mut done) = (vec![first], 0);
            while let Some(&chip) = island.get(done) {
                island.extend(self.0[chip].iter().filter(|next| left.remove(*next)));
                done += 1;
            }
            islands.push(island);
        }
        islands
    }

    /// The number of columns and the chips row by row, such that all neighbours in the grid are
    /// linked. The squarest such grid wins, and then the one that keeps each host together.
    pub fn grid(
        &self,
        island: &[usize],
        host: &dyn Fn(usize) -> usize,
    ) -> Option<(usize, Vec<usize>)> {
        let count = island.len();
        let mut starts = island.to_vec();
        starts.sort_by_key(|&chip| (self.0[chip].len(), chip));
        starts.truncate(MOST_STARTS);
        let mut shapes = (1..=count.isqrt()).rev().filter(|&rows| count.is_multiple_of(rows));
        shapes.find_map(|rows| {
            let mut search = Search {
                graph: self,
                host,
                // Short rows come up against a linked row above sooner, and so fail sooner.
                width: rows,
                free: island.iter().copied().collect(),
                placed: Vec::new(),
                steps: 0,
                best: None,
            };
            for &start in starts.iter().filter(|_| count <= MOST_CHIPS) {
                search.steps = STEPS / starts.len();
                search.place(start);
            }
            let (columns, (_, by_column)) = (count / rows, search.best?);
            let by_row = (0..count).map(|at| by_column[at % columns * rows + at / columns]);
            Some((columns, by_row.collect()))
        })
    }
}

struct Search<'a> {
    graph: &'a Graph,
    host: &'a dyn Fn(usize) -> usize,
    width: usize,
    free: BTreeSet<usize>,
    placed: Vec<usize>,
    steps: usize,
    /// The number is the area that its hosts cover.
    best: Option<(usize, Vec<usize>)>,
}

impl Search<'_> {
    fn place(&mut self, chip: usize) {
        if self.steps == 0 || !self.free.remove(&chip) {
            return;
        }
        self.steps -= 1;
        self.placed.push(chip);
        if self.free.is_empty() {
            let area = self.area_of_hosts();
            if self.best.as_ref().is_none_or(|best| area < best.0) {
                self.best = Some((area, self.placed.clone()));
            }
        } else {
            let (graph, next) = (self.graph, self.placed.len());
            let above = next.checked_sub(self.width).map(|at| self.placed[at]);
            let left = (!next.is_multiple_of(self.width)).then_some(chip);
            for &candidate in &graph.0[left.or(above).unwrap_or(chip)] {
                if above.is_none_or(|above| graph.0[above].contains(&candidate)) {
                    self.place(candidate);
                }
            }
        }
        self.placed.pop();
        self.free.insert(chip);
    }

    fn area_of_hosts(&self) -> usize {
        let mut boxes: BTreeMap<usize, [usize; 4]> = BTreeMap::new();
        for (at, &chip) in self.placed.iter().enumerate() {
            let (x, y) = (at % self.width, at / self.width);
            let around = boxes.entry((self.host)(chip)).or_insert([x, x, y, y]);
            *around = [around[0].min(x), around[1].max(x), around[2], y];
        }
        boxes.values().map(|[left, right, top, end]| (right - left + 1) * (end - top + 1)).sum()
    }
}
