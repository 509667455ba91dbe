//! What must hold for any traffic.

use ttl_chip::noc::Link;

use super::*;

fn random_traffic(arch: Arch, mut seed: u64) -> Vec<(u64, Transfer)> {
    let mut below = move |limit: u64| {
        seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (seed >> 33) % limit
    };
    let chip = arch.chip();
    (0..3000)
        .map(|_| {
            let [issuer, to, end] = [(); 3]
                .map(|()| at((below(chip.width.into()) as u16, below(chip.height.into()) as u16)));
            let flag = below(4) == 0;
            let operation = match below(40) {
                0 => NocOperation::Multicast {
                    start: to,
                    end,
                    loopback: below(2) == 0,
                    linked: flag,
                },
                1..5 => NocOperation::Atomic { to, posted: flag },
                5..20 => NocOperation::Write { to, posted: flag },
                _ => NocOperation::Read { from: to },
            };
            let bytes = Bytes([0, 4, 32, 100, 2048, 8192, 40_000][below(7) as usize]);
            (below(5000), Transfer { noc: Noc::ALL[below(2) as usize], issuer, operation, bytes })
        })
        .collect()
}

#[test]
fn every_transfer_passes_its_milestones_in_order_and_nothing_deadlocks() {
    for (seed, arch) in [Arch::Wormhole, Arch::Blackhole].repeat(4).into_iter().enumerate() {
        let traffic = random_traffic(arch, seed as u64);
        let notices = run(arch, traffic.clone());
        assert!(notices.is_sorted_by_key(|notice| notice.time));
        let mut seen = vec![Vec::new(); traffic.len()];
        for notice in &notices {
            assert!(notice.time.0 > traffic[notice.tag as usize].0);
            seen[notice.tag as usize].push(notice.milestone);
        }
        for (milestones, (_, transfer)) in seen.iter().zip(&traffic) {
            assert!(milestones.is_sorted(), "{transfer:?}: {milestones:?}");
            match transfer.operation {
                NocOperation::Multicast { .. } => {
                    assert_eq!(milestones.last(), Some(&Milestone::Acknowledged))
                }
                NocOperation::Write { posted: true, .. }
                | NocOperation::Atomic { posted: true, .. } => {
                    assert_eq!(milestones.len(), 3)
                }
                _ => assert_eq!(milestones.len(), 4),
            }
        }
    }
}

#[test]
fn running_in_slices_changes_nothing_and_no_link_exceeds_a_flit_a_cycle() {
    let mut traffic = random_traffic(Arch::Wormhole, 9);
    traffic.sort_by_key(|&(time, _)| time);
    let mut network = Network::new(Arch::Wormhole).unwrap();
    let mut notices = Vec::new();
    for (tag, (time, transfer)) in traffic.iter().enumerate() {
        notices.extend(std::iter::from_fn(|| network.next_notice(Cycles(*time))));
        network.submit(Cycles(*time), transfer, tag as u64, Milestones::ALL).unwrap();
    }
    let last = traffic.last().unwrap().0;
    for (flits, link) in network.link_flits(Cycles(last)).zip(Link::all(Arch::Wormhole.chip())) {
        assert!(flits <= last, "{link:?} carried {flits}");
    }
    notices.extend(std::iter::from_fn(|| network.next_notice(Cycles(u64::MAX))));
    assert_eq!(notices, run(Arch::Wormhole, traffic));
}
