//! Pipe nets: which node sends and receives on which pipe, and where the data lands.
//!
//! A send does not wait for its receiver to ask, so that rings and all-to-all exchanges work in one
//! thread. Each pipe has a landing slot of one block on its receivers, and a credit that says when
//! the slot is free again.

use ttl_formats::site_map::Role;

use crate::request::Pipe;
use crate::source::Span;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum End {
    Source,
    Destination,
}

/// The thread that serves one end of a net, and the buffer whose blocks pass through it.
#[derive(Clone, Copy)]
pub struct Use {
    pub role: Role,
    pub buffer: usize,
    pub span: Span,
}

pub struct Net {
    pub pipes: Vec<Pipe>,
    pub grid: [u32; 2],
    pub sender: Option<Use>,
    pub receiver: Option<Use>,
    /// Whether both data-movement threads send, or both receive.
    pub is_served_by_both: bool,
    /// If the net gathers the pipes that the program put in none, this says what their blocks hold.
    pub gathers: Option<String>,
}

/// For each node, the pipes that it is one end of: `pipes[first[node]..first[node + 1]]`.
pub struct PipesByNode {
    pub first: Vec<i64>,
    pub pipes: Vec<i64>,
}

impl Pipe {
    /// The first and the last node at `end`.
    pub fn corners(&self, end: End) -> [[u32; 2]; 2] {
        match end {
            End::Source => [self.source; 2],
            End::Destination => [self.first, self.last],
        }
    }

    /// Pipes that do the same, and each go to a rectangle.
    pub fn parts(&self) -> Vec<Pipe> {
        let Some(rows) = self.ragged_rows else { return vec![*self] };
        let ([left, top], [right, bottom]) = (self.first, self.last);
        let corners = [
            ([left, top], [left, rows - 1]),
            ([left + 1, 0], [right - 1, rows - 1]),
            ([right, 0], [right, bottom]),
        ];
        let parts = corners.map(|(first, last)| Pipe { first, last, ragged_rows: None, ..*self });
        parts.into_iter().filter(|part| part.first[0] <= part.last[0]).collect()
    }

    pub fn has_end(&self, end: End, node: [u32; 2]) -> bool {
        let [first, last] = self.corners(end);
        match self.ragged_rows {
            Some(_) => (first..=last).contains(&node),
            None => (0..2).all(|i| (first[i]..=last[i]).contains(&node[i])),
        }
    }

    pub fn fits(&self, grid: [u32; 2]) -> bool {
        let is_in_order = match self.ragged_rows {
            Some(rows) => rows == grid[1] && self.first[0] < self.last[0],
            None => (0..2).all(|i| self.first[i] <= self.last[i]),
        };
        is_in_order
            && [self.source, self.first, self.last].iter().all(|it| (0..2).all(|i| it[i] < grid[i]))
    }

    /// Two pipes with the same ends are still two, unless a thread made this one.
    pub fn is(&self, other: &Pipe) -> bool {
        let ends = |pipe: &Pipe| [pipe.source, pipe.first, pipe.last];
        self.id.map_or(ends(self) == ends(other), |id| other.id == Some(id))
    }

    pub fn receivers(&self) -> u32 {
        let area = |part: Pipe| (0..2).map(|i| part.last[i] - part.first[i] + 1).product::<u32>();
        self.parts().into_iter().map(area).sum()
    }

    fn shares_end(&self, end: End, other: &Pipe) -> bool {
        match end {
            End::Source => self.source == other.source,
            End::Destination => {
                let meet = |a: &Pipe, b: &Pipe| {
                    (0..2).all(|i| a.first[i] <= b.last[i] && b.first[i] <= a.last[i])
                };
                self.parts().iter().any(|own| other.parts().iter().any(|other| meet(own, other)))
            }
        }
    }
}

/// The nodes of a grid, in the order of `ttl.node(dims=1)`.
pub fn nodes([columns, rows]: [u32; 2]) -> impl Iterator<Item = [u32; 2]> {
    (0..columns).flat_map(move |x| (0..rows).map(move |y| [x, y]))
}

impl Net {
    pub fn new(pipes: &[Pipe], grid: [u32; 2]) -> Self {
        Self {
            pipes: pipes.to_vec(),
            grid,
            sender: None,
            receiver: None,
            is_served_by_both: false,
            gathers: None,
        }
    }

    pub fn has_ragged_pipes(&self) -> bool {
        self.pipes.iter().any(|pipe| pipe.ragged_rows.is_some())
    }

    /// For each node, whether it is one of `ends` of some pipe.
    pub fn membership(&self, ends: &[End]) -> Vec<bool> {
        let is_member =
            |node| self.pipes.iter().any(|pipe| ends.iter().any(|&end| pipe.has_end(end, node)));
        nodes(self.grid).map(is_member).collect()
    }

    pub fn by_node(&self, end: End) -> PipesByNode {
        let mut table = PipesByNode { first: vec![0], pipes: Vec::new() };
        for node in nodes(self.grid) {
            let own = self.pipes.iter().zip(0..).filter(|(pipe, _)| pipe.has_end(end, node));
            table.pipes.extend(own.map(|(_, index)| index));
            table.first.push(table.pipes.len() as i64);
        }
        table
    }

    /// A slot for each pipe, such that no node has two pipes in one slot at this end.
    pub fn slots(&self, end: End) -> Vec<u32> {
        let mut slots: Vec<u32> = Vec::new();
        for pipe in &self.pipes {
            let is_taken = |slot: &u32| {
                let mut earlier = self.pipes.iter().zip(&slots);
                earlier.any(|(other, taken)| taken == slot && pipe.shares_end(end, other))
            };
            let free = (0..).find(|slot| !is_taken(slot));
            slots.extend(free);
        }
        slots
    }
}

/// For each node, whether it is on a pipe that is used; `None` if all are, or no pipe is.
pub fn active_nodes(nets: &[Net]) -> Option<Vec<bool>> {
    let used = nets.iter().filter(|net| net.sender.is_some());
    let members = used.map(|net| net.membership(&[End::Source, End::Destination]));
    let active = members.reduce(|a, b| a.iter().zip(b).map(|(&a, b)| a || b).collect())?;
    active.contains(&false).then_some(active)
}
