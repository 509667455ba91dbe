//! Telling the chip from the positions in a trace that does not name it.

use crate::{Arch, NocCoord, NodeKind};

impl Arch {
    /// The chips on which every one of `issuers` can run a kernel and every one of `targets` has
    /// memory that kernels address, likeliest first. More than one means the positions do not
    /// settle it; none means they are not physical positions of a known chip.
    pub fn candidates(issuers: &[NocCoord], targets: &[NocCoord]) -> Vec<Arch> {
        let fits = |arch: &Arch| {
            let kind = |node: &NocCoord| arch.chip().node_kind(*node).unwrap_or(NodeKind::Router);
            let runs_kernels = |kind| matches!(kind, NodeKind::Tensix | NodeKind::Ethernet { .. });
            issuers.iter().map(kind).all(runs_kernels)
                && targets.iter().map(kind).all(|kind| kind != NodeKind::Router)
        };
        let mut fitting: Vec<Arch> =
            [Arch::Wormhole, Arch::Blackhole, Arch::Grayskull].into_iter().filter(fits).collect();
        // Kernels seldom address the management processor or the host.
        fitting.sort_by_key(|arch| {
            let rare =
                |node| matches!(arch.chip().node_kind(node), Some(NodeKind::Arc | NodeKind::Pcie));
            targets.iter().copied().any(rare)
        });
        fitting
    }

    /// The likeliest of [`Arch::candidates`].
    pub fn guess(issuers: &[NocCoord], targets: &[NocCoord]) -> Option<Arch> {
        Arch::candidates(issuers, targets).first().copied()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn positions_rule_chips_out() {
        let at = NocCoord::new;
        assert_eq!(Arch::candidates(&[at(1, 1)], &[at(0, 11), at(8, 2)]), [Arch::Wormhole]);
        assert_eq!(Arch::candidates(&[at(1, 2)], &[at(0, 9)]), [Arch::Blackhole]);
        assert_eq!(Arch::guess(&[at(5, 2)], &[]), Some(Arch::Blackhole));
        assert_eq!(Arch::candidates(&[at(1, 2)], &[at(2, 2)]).len(), 3);
        assert_eq!(Arch::guess(&[at(18, 18)], &[]), None);
    }

    #[test]
    fn dram_is_a_likelier_target_than_the_management_processor() {
        assert_eq!(
            Arch::guess(&[NocCoord::new(1, 2)], &[NocCoord::new(0, 10)]),
            Some(Arch::Blackhole)
        );
    }
}
