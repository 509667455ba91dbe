//! Numbers in groups, which can be joined.

pub struct DisjointSets(Vec<usize>);

impl DisjointSets {
    /// Each number below `count` in a group of its own.
    pub fn new(count: usize) -> Self {
        Self((0..count).collect())
    }

    /// The lowest number of the group.
    pub fn root(&self, mut member: usize) -> usize {
        while self.0[member] != member {
            member = self.0[member];
        }
        member
    }

    pub fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.root(a), self.root(b));
        self.0[a.max(b)] = a.min(b);
    }
}
