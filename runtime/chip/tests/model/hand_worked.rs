//! Cases small enough to work out on paper from the documented hardware.

use Arch::{Blackhole, Wormhole};
use Noc::{Noc0, Noc1};
use ttl_chip::ChipError;

use super::*;

const PACKET: u64 = 8192;
/// Its data and a header, at the 30.4 bytes a cycle that a busy link sustains.
const PACKET_ON_A_LINK: f64 = (8192.0 + 32.0) / 30.4;
/// About one circle of each axis.
const ROUND_TRIP: f64 = 200.0;

fn stream(transfer: Transfer, count: usize) -> impl Iterator<Item = (u64, Transfer)> {
    std::iter::repeat_n((0, transfer), count)
}

#[test]
fn each_hop_costs_nine_cycles() {
    let lone = |arch, from| duration(arch, [(0, read(Noc0, (1, 2), from, 64))]);
    // Leaving the column adds a circle of the row.
    assert_eq!(lone(Wormhole, (2, 3)) - lone(Wormhole, (1, 3)), 10 * 9);
    assert_eq!(lone(Blackhole, (2, 3)) - lone(Blackhole, (1, 3)), 17 * 9);
    let arrival =
        |to| time_of(&run(Wormhole, [(0, write(Noc1, (4, 4), to, 64))]), 0, Milestone::Arrived);
    assert_eq!(arrival((1, 2)) - arrival((3, 4)), (5 - 1) * 9);
}

#[test]
fn a_lone_transfer_takes_the_same_time_whenever_it_starts() {
    for transfer in [read(Noc0, (1, 1), (0, 11), 2048), write(Noc1, (1, 1), (2, 2), 20_000)] {
        let first = duration(Wormhole, [(1000, transfer)]) - 1000;
        for start in (1001..1020).chain([1 << 44]) {
            assert_eq!(duration(Wormhole, [(start, transfer)]) - start, first);
        }
    }
}

#[test]
fn two_streams_over_one_link_take_the_sum_of_their_flits() {
    let both = stream(write(Noc0, (1, 1), (3, 1), PACKET), 50)
        .chain(stream(write(Noc0, (2, 1), (4, 1), PACKET), 50));
    assert_within(2.0, duration(Wormhole, both) as f64, 100.0 * PACKET_ON_A_LINK + ROUND_TRIP);
}

#[test]
fn streams_that_only_cross_in_a_router_or_use_different_nocs_do_not_meet() {
    let along = || stream(write(Noc0, (1, 2), (4, 2), PACKET), 20);
    let alone = duration(Wormhole, along()) as f64;
    for other in [write(Noc0, (2, 1), (2, 4), PACKET), write(Noc1, (3, 2), (2, 2), PACKET)] {
        assert_within(1.0, duration(Wormhole, along().chain(stream(other, 20))) as f64, alone);
    }
}

#[test]
fn a_throttled_stream_stops_loading_its_other_links() {
    // Four writers share a bank, so the one at (1,2) gets at most half of its 22 bytes a cycle.
    // Read answers that share only its first links get the rest of 32, not half.
    let writers = [(1, 2), (4, 2), (4, 1), (3, 1)].map(|node| write(Noc0, node, (5, 2), PACKET));
    let reads = stream(read(Noc0, (3, 3), (9, 2), PACKET), 40);
    let notices =
        run(Wormhole, reads.chain(writers.into_iter().flat_map(|write| stream(write, 40))));
    let rate = (40 * PACKET) as f64 / time_of(&notices, 39, Milestone::Arrived) as f64;
    assert!(rate > 22.0, "{rate}");
}

#[test]
fn all_senders_share_the_port_into_a_node() {
    let both = stream(write(Noc0, (1, 2), (2, 2), PACKET), 50)
        .chain(stream(write(Noc0, (2, 1), (2, 2), PACKET), 50));
    assert_within(2.0, duration(Wormhole, both) as f64, 100.0 * PACKET_ON_A_LINK + ROUND_TRIP);
}

#[test]
fn both_nocs_share_a_bank() {
    let both = stream(read(Noc0, (1, 1), (0, 1), PACKET), 50)
        .chain(stream(read(Noc1, (2, 1), (0, 1), PACKET), 50));
    assert_within(2.0, duration(Wormhole, both) as f64, (100 * PACKET) as f64 / 22.2);
    // Blackhole's two NoCs reach a bank at different nodes.
    let both = stream(read(Noc0, (1, 2), (0, 11), PACKET), 50)
        .chain(stream(read(Noc1, (2, 3), (0, 1), PACKET), 50));
    assert_within(3.0, duration(Blackhole, both) as f64, (100 * PACKET) as f64 / 44.0);
}

#[test]
fn an_atomic_does_not_overtake_the_write_before_it() {
    let data = write(Noc0, (1, 1), (4, 4), 3 * PACKET);
    let flag =
        Transfer { operation: NocOperation::Atomic { to: at((4, 4)), posted: true }, ..data };
    for start in 0..20 {
        let notices = run(Wormhole, [(start, data), (start + 1, flag)]);
        let arrivals = notices.iter().filter(|notice| notice.milestone == Milestone::Arrived);
        assert!(arrivals.map(|notice| notice.tag).eq([0, 1]));
        assert!(
            !notices
                .iter()
                .any(|notice| (notice.tag, notice.milestone) == (1, Milestone::Acknowledged))
        );
    }
}

#[test]
fn a_multicast_crosses_each_link_once_and_reaches_near_nodes_first() {
    let operation = NocOperation::Multicast {
        start: at((1, 1)),
        end: at((4, 1)),
        loopback: false,
        linked: false,
    };
    let transfer = Transfer { operation, ..write(Noc0, (1, 1), (1, 1), PACKET) };
    let mut network = Network::new(Wormhole).unwrap();
    network.submit(Cycles(0), &transfer, 0, Milestones::of(&[Milestone::Arrived])).unwrap();
    let arrivals: Vec<_> = std::iter::from_fn(|| network.next_notice(Cycles(u64::MAX))).collect();
    let delays: Vec<_> =
        arrivals.iter().map(|notice| (notice.node.x, notice.time.0 - arrivals[0].time.0)).collect();
    assert_eq!(delays, [(2, 0), (3, 9), (4, 18)]);
    // One port in, three links and three ports out.
    assert_eq!(
        network.link_flits(Cycles(u64::MAX)).filter(|&flits| flits > 0).collect::<Vec<_>>(),
        [257; 7]
    );
}

#[test]
fn impossible_transfers_are_refused() {
    assert_eq!(
        Network::new(Arch::Grayskull).err(),
        Some(ChipError::NoTimingModel(Arch::Grayskull.into()))
    );
    let mut network = Network::new(Wormhole).unwrap();
    let mut submit = |time, transfer| {
        network.submit(Cycles(time), &transfer, 0, Milestones::ALL).unwrap_err().to_string()
    };
    assert_eq!(submit(0, read(Noc0, (1, 1), (10, 1), 32)), "Wormhole has no node at (10,1)");
    assert!(submit(0, read(Noc0, (1, 1), (2, 1), 1 << 40)).contains("larger than any L1"));
    assert!(submit(u64::MAX, read(Noc0, (1, 1), (2, 1), 32)).contains("later than any clock"));
    assert_eq!(network.next_time(), None);
}
