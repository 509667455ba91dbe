//! The links of the two tori and the paths that packets take over them.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{Chip, Noc, NocCoord};

/// Which of a router's connections a link is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Port {
    /// It leads from the node into its router.
    Inject,
    /// It leads to the next router in the row: east on NoC 0, west on NoC 1.
    Row,
    /// It leads to the next router in the column: south on NoC 0, north on NoC 1.
    Column,
    /// It leads from the router into its node.
    Eject,
}

/// A one-way connection that carries a flit a cycle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, TS)]
pub struct Link {
    pub noc: Noc,
    pub node: NocCoord,
    pub port: Port,
}

impl Link {
    /// Every link of a chip, in the order of [`Link::index`].
    pub fn all(chip: &Chip) -> impl Iterator<Item = Link> + '_ {
        const PORTS: [Port; 4] = [Port::Inject, Port::Row, Port::Column, Port::Eject];
        chip.nodes().flat_map(|(node, _)| {
            Noc::ALL.into_iter().flat_map(move |noc| PORTS.map(|port| Link { noc, node, port }))
        })
    }

    /// A dense number for tables.
    pub fn index(self, chip: &Chip) -> usize {
        interface_index(chip, self.noc, self.node) * 4 + self.port as usize
    }

    /// The node at whose router, or in which, the link ends.
    pub fn far_end(self, chip: &Chip) -> NocCoord {
        let NocCoord { x, y } = self.node;
        match self.port {
            Port::Inject | Port::Eject => self.node,
            Port::Row => NocCoord::new(next(self.noc, x, chip.width), y),
            Port::Column => NocCoord::new(x, next(self.noc, y, chip.height)),
        }
    }

    /// `east`, `south`, `west`, `north`, `inject` or `eject`.
    pub fn direction(self) -> &'static str {
        match (self.port, self.noc) {
            (Port::Inject, _) => "inject",
            (Port::Eject, _) => "eject",
            (Port::Row, Noc::Noc0) => "east",
            (Port::Row, Noc::Noc1) => "west",
            (Port::Column, Noc::Noc0) => "south",
            (Port::Column, Noc::Noc1) => "north",
        }
    }

    /// The link that a packet for `to` takes out of the router at `node`.
    pub(super) fn towards(noc: Noc, node: NocCoord, to: NocCoord) -> Link {
        let port = match (noc, node.x != to.x, node.y != to.y) {
            (_, false, false) => Port::Eject,
            (Noc::Noc0, true, _) | (Noc::Noc1, true, false) => Port::Row,
            _ => Port::Column,
        };
        Link { noc, node, port }
    }
}

/// A dense number for a node's interface to one NoC. The two of a node differ in the lowest bit.
pub(super) fn interface_index(chip: &Chip, noc: Noc, node: NocCoord) -> usize {
    (usize::from(node.y) * usize::from(chip.width) + usize::from(node.x)) * 2 + noc as usize
}

fn next(noc: Noc, position: u16, size: u16) -> u16 {
    match noc {
        Noc::Noc0 => (position + 1) % size,
        Noc::Noc1 => (position + size - 1) % size,
    }
}

fn distance(noc: Noc, from: u16, to: u16, size: u16) -> u16 {
    match noc {
        Noc::Noc0 => (to + size - from) % size,
        Noc::Noc1 => (from + size - to) % size,
    }
}

/// How many router-to-router links lie between two nodes of the chip.
pub fn hops(chip: &Chip, noc: Noc, from: NocCoord, to: NocCoord) -> u16 {
    distance(noc, from.x, to.x, chip.width) + distance(noc, from.y, to.y, chip.height)
}

/// The links from one node's memory to another's, both ports included; none if either is off the
/// chip.
pub fn route(chip: &Chip, noc: Noc, from: NocCoord, to: NocCoord) -> impl Iterator<Item = Link> {
    let first = Link { noc, node: from, port: Port::Inject };
    let first = (chip.contains(from) && chip.contains(to)).then_some(first);
    std::iter::successors(first, move |link| {
        (link.port != Port::Eject).then(|| Link::towards(noc, link.far_end(chip), to))
    })
}

/// The Tensix nodes that a multicast reaches; see [`NocOperation::Multicast`](super::NocOperation).
pub fn multicast_receivers(
    chip: &Chip,
    noc: Noc,
    issuer: NocCoord,
    (start, end): (NocCoord, NocCoord),
    loopback: bool,
) -> Vec<NocCoord> {
    if !chip.contains(start) || !chip.contains(end) {
        return Vec::new();
    }
    let span = |from: u16, to: u16, size: u16| {
        std::iter::successors(Some(from), move |&at| (at != to).then(|| next(noc, at, size)))
    };
    span(start.y, end.y, chip.height)
        .flat_map(|y| span(start.x, end.x, chip.width).map(move |x| NocCoord { x, y }))
        .filter(|&node| chip.is_tensix(node) && (loopback || node != issuer))
        .collect()
}

/// The links that carry a multicast, each once: the routes to all receivers, merged.
pub fn multicast_tree(
    chip: &Chip,
    noc: Noc,
    issuer: NocCoord,
    receivers: &[NocCoord],
) -> Vec<Link> {
    let mut seen = vec![false; usize::from(chip.width * chip.height) * 8];
    receivers
        .iter()
        .flat_map(|&to| route(chip, noc, issuer, to))
        .filter(|link| !std::mem::replace(&mut seen[link.index(chip)], true))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Arch;

    fn spelled(noc: Noc, from: (u16, u16), to: (u16, u16)) -> String {
        let (from, to) = (NocCoord::new(from.0, from.1), NocCoord::new(to.0, to.1));
        let links = route(Arch::Wormhole.chip(), noc, from, to);
        links.map(|link| format!("{}{}", link.node, link.direction())).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn noc_0_goes_east_then_south_and_wraps() {
        assert_eq!(
            spelled(Noc::Noc0, (9, 11), (1, 0)),
            "(9,11)inject (9,11)east (0,11)east (1,11)south (1,0)eject"
        );
    }

    #[test]
    fn noc_1_goes_north_then_west_and_wraps() {
        assert_eq!(
            spelled(Noc::Noc1, (1, 0), (9, 11)),
            "(1,0)inject (1,0)north (1,11)west (0,11)west (9,11)eject"
        );
    }

    #[test]
    fn a_round_trip_circles_each_axis_that_it_uses() {
        let chip = Arch::Blackhole.chip();
        let (a, b, c) = (NocCoord::new(1, 2), NocCoord::new(2, 3), NocCoord::new(1, 3));
        for noc in Noc::ALL {
            assert_eq!(hops(chip, noc, a, b) + hops(chip, noc, b, a), 17 + 12);
            assert_eq!(hops(chip, noc, a, c) + hops(chip, noc, c, a), 12);
        }
    }

    #[test]
    fn links_are_numbered_densely() {
        let chip = Arch::Wormhole.chip();
        assert!(Link::all(chip).map(|link| link.index(chip)).eq(0..10 * 12 * 2 * 4));
    }

    #[test]
    fn a_multicast_skips_dram_and_shares_its_trunk() {
        let chip = Arch::Wormhole.chip();
        let (issuer, end) = (NocCoord::new(4, 1), NocCoord::new(6, 2));
        let receivers = multicast_receivers(chip, Noc::Noc0, issuer, (issuer, end), false);
        assert_eq!(receivers, [NocCoord::new(6, 1), NocCoord::new(4, 2), end]);
        // One port in, two links east, two south and three ports out.
        assert_eq!(multicast_tree(chip, Noc::Noc0, issuer, &receivers).len(), 8);
        assert_eq!(multicast_receivers(chip, Noc::Noc1, issuer, (end, issuer), true).len(), 4);
    }
}
