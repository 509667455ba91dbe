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
    /// For a net of the pipes that the program put in none, what their blocks hold.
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

    pub fn has_end(&self, end: End, node: [u32; 2]) -> bool {
        let [first, last] = self.corners(end);
        (0..2).all(|i| (first[i]..=last[i]).contains(&node[i]))
    }

    pub fn fits(&self, grid: [u32; 2]) -> bool {
        (0..2).all(|i| self.first[i] <= self.last[i] && self.last[i].max(self.source[i]) < grid[i])
    }

    /// Two pipes with the same ends are still two, unless a thread made this one.
    pub fn is(&self, other: &Pipe) -> bool {
        let ends = |pipe: &Pipe| [pipe.source, pipe.first, pipe.last];
        self.id.map_or(ends(self) == ends(other), |id| other.id == Some(id))
    }

    pub fn receivers(&self) -> u32 {
        (0..2).map(|i| self.last[i] - self.first[i] + 1).product()
    }

    fn shares_end(&self, end: End, other: &Pipe) -> bool {
        match end {
            End::Source => self.source == other.source,
            End::Destination => {
                (0..2).all(|i| self.first[i] <= other.last[i] && other.first[i] <= self.last[i])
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
