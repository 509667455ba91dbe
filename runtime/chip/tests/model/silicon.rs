//! The model beside published measurements; `docs/noc-model.md` names their sources.
//! `cargo test --release -p ttl-chip --test model silicon -- --nocapture` prints the comparison.

use Arch::{Blackhole, Wormhole};
use Noc::{Noc0, Noc1};
use ttl_chip::noc::Timing;

use super::*;

#[track_caller]
fn compare(case: &str, percent: f64, modelled: f64, measured: u32) {
    let error = (modelled / f64::from(measured) - 1.0) * 100.0;
    println!("{case:60} measured {measured:>7}, modelled {modelled:>7.0} ({error:+.1}%)");
    assert_within(percent, modelled, measured.into());
}

/// What a kernel would measure around a barrier for each of `batches`, issued `interval` apart.
fn timed(arch: Arch, interval: u64, batches: impl IntoIterator<Item = Vec<Transfer>>) -> f64 {
    let timing = Timing::of(arch).unwrap();
    let issues =
        batches.into_iter().flat_map(|batch| (0..).map(|index| index * interval).zip(batch));
    (duration(arch, issues) + timing.traced_issue.0 + timing.traced_barrier.0) as f64
}

fn workers(arch: Arch, columns: u16, rows: u16) -> Vec<Position> {
    let grid = arch.chip().worker_grid();
    let nodes = grid.nodes().filter(|node| node.x < columns && node.y < rows);
    nodes.filter_map(|node| grid.physical(node)).map(|node| (node.x, node.y)).collect()
}

fn bank_of(arch: Arch, noc: Noc, page: usize) -> Position {
    let banks = arch.chip().dram_banks;
    let node = banks[page % banks.len()].endpoint(noc);
    (node.x, node.y)
}

#[test]
fn one_node_to_one() {
    // The interval between commands is the kernel's, and taken from the measurements.
    let cases = [
        ("L1 read", Wormhole, read(Noc1, (1, 1), (2, 2), 0), 25, [293, 366, 581, 6674, 18803]),
        (
            "L1 read, same axis",
            Wormhole,
            read(Noc1, (1, 1), (1, 2), 0),
            25,
            [205, 286, 493, 6579, 18723],
        ),
        ("L1 write", Wormhole, write(Noc0, (1, 1), (2, 2), 0), 22, [293, 375, 613, 5907, 17362]),
        (
            "L1 write, same axis",
            Wormhole,
            write(Noc0, (1, 1), (1, 2), 0),
            22,
            [210, 279, 525, 5818, 17325],
        ),
        ("DRAM read", Wormhole, read(Noc1, (1, 1), (0, 11), 0), 21, [397, 478, 733, 5817, 23840]),
        ("L1 read", Blackhole, read(Noc1, (1, 2), (2, 3), 0), 35, [373, 414, 510, 9280, 9312]),
        (
            "L1 read, same axis",
            Blackhole,
            read(Noc1, (1, 2), (1, 3), 0),
            35,
            [226, 253, 355, 9129, 9160],
        ),
        ("DRAM read", Blackhole, read(Noc0, (1, 2), (0, 11), 0), 22, [481, 538, 665, 6089, 12898]),
    ];
    for (name, arch, transfer, interval, measured) in cases {
        let shapes = [(1, 64), (1, 2048), (1, 8192), (256, 64), (256, 2048)];
        for ((count, bytes), measured) in shapes.into_iter().zip(measured) {
            let batch = vec![Transfer { bytes: Bytes(bytes), ..transfer }; count];
            compare(
                &format!("{arch} {name}, {count} x {bytes}"),
                10.0,
                timed(arch, interval, [batch]),
                measured,
            );
        }
    }
}

#[test]
fn multicasts_from_a_corner() {
    let cases = [
        (Wormhole, (2, 2), [329, 664, 27381]),
        (Wormhole, (3, 3), [358, 700, 36566]),
        (Wormhole, (8, 7), [566, 895, 84613]),
    ];
    let blackhole = [
        (Blackhole, (3, 3), [(1, 64, 427), (16, 8192, 3700)]),
        (Blackhole, (11, 10), [(1, 64, 779), (4, 8192, 2456)]),
    ];
    let wormhole = cases.into_iter().flat_map(|(arch, size, [a, b, c])| {
        [(1, 64, a), (1, 8192, b), (256, 2048, c)].map(|row| (arch, size, row))
    });
    let blackhole =
        blackhole.into_iter().flat_map(|(arch, size, rows)| rows.map(|row| (arch, size, row)));
    for (arch, (columns, rows), (count, bytes, measured)) in wormhole.chain(blackhole) {
        let nodes = workers(arch, columns, rows);
        let (start, end) = (at(nodes[0]), at(nodes[nodes.len() - 1]));
        let operation = NocOperation::Multicast { start, end, loopback: true, linked: false };
        let batch =
            vec![Transfer { noc: Noc0, issuer: start, operation, bytes: Bytes(bytes) }; count];
        compare(
            &format!("{arch} multicast to {columns}x{rows}, {count} x {bytes}"),
            10.0,
            timed(arch, 30, [batch]),
            measured,
        );
    }
}

/// Which rows the measured cards lacked, and the order of the kernels' pages, are not published.
#[test]
fn a_whole_grid_reads_interleaved_dram() {
    for (arch, (columns, rows), noc, bytes, measured, percent) in [
        (Wormhole, (8, 7), Noc0, 2048, 38142, 10.0),
        (Wormhole, (8, 7), Noc0, 8192, 175323, 10.0),
        (Wormhole, (8, 7), Noc1, 2048, 115235, 20.0),
        (Blackhole, (11, 10), Noc0, 2048, 48319, 20.0),
        (Blackhole, (11, 10), Noc1, 2048, 78064, 20.0),
    ] {
        let batch =
            |node| (0..64).map(|page| read(noc, node, bank_of(arch, noc, page), bytes)).collect();
        let modelled = timed(arch, 33, workers(arch, columns, rows).into_iter().map(batch));
        compare(
            &format!("{arch} {columns}x{rows} nodes read 64 x {bytes} on {}", noc.name()),
            percent,
            modelled,
            measured,
        );
    }
}

#[test]
fn every_node_writes_to_every_node() {
    for (arch, (columns, rows), measured) in
        [(Wormhole, (8, 7), 127922), (Blackhole, (11, 10), 157470)]
    {
        let nodes = workers(arch, columns, rows);
        let batch = |&node: &Position| {
            nodes.iter().flat_map(|&to| [write(Noc0, node, to, 2048); 4]).collect()
        };
        let modelled = timed(arch, 25, nodes.iter().map(batch));
        compare(
            &format!("{arch} {columns}x{rows} nodes write 4 x 2048 to each"),
            20.0,
            modelled,
            measured,
        );
    }
}

/// The model's worst known case.
#[test]
fn every_node_reads_from_every_node() {
    let nodes = workers(Wormhole, 5, 5);
    let batch = |&node: &Position| {
        nodes.iter().flat_map(|&from| [read(Noc1, node, from, 2048); 4]).collect()
    };
    compare(
        "Wormhole 5x5 nodes read 4 x 2048 from each",
        30.0,
        timed(Wormhole, 33, nodes.iter().map(batch)),
        51024,
    );
}

/// ttnn's add: a node's reader fetches a tile of each input and waits, and its writer stores a
/// tile and waits. Returns GB/s.
fn interleaved_add(arch: Arch, nodes: &[Position], tiles: usize) -> f64 {
    const TILE: u64 = 2048;
    /// Tiles that the circular buffers let the reader be ahead of the writer.
    const BUFFERED: usize = 4;
    #[derive(Clone, Default)]
    struct Progress {
        reads_issued: usize,
        reads_done: usize,
        writes_issued: usize,
        writes_done: usize,
    }
    let first_tile = |node: usize| node * (tiles / nodes.len()) + node.min(tiles % nodes.len());
    let mut network = Network::new(arch).unwrap();
    let mut progress = vec![Progress::default(); nodes.len()];
    let resume = |network: &mut Network, node: usize, state: &mut Progress, now: u64| {
        let mut submit = |delay, transfer, is_write| {
            let wanted = Milestones::of(&[Milestone::Acknowledged]);
            network
                .submit(Cycles(now + delay), &transfer, node as u64 * 2 + is_write, wanted)
                .unwrap();
        };
        let (first, tile) = (first_tile(node), state.reads_issued / 2);
        if state.reads_done == state.reads_issued
            && first + tile < first_tile(node + 1)
            && tile < state.writes_done + BUFFERED
        {
            for delay in [40, 75] {
                submit(delay, read(Noc0, nodes[node], bank_of(arch, Noc0, first + tile), TILE), 0);
            }
            state.reads_issued += 2;
        }
        if state.writes_done == state.writes_issued && state.writes_issued < state.reads_done / 2 {
            submit(
                100,
                write(Noc1, nodes[node], bank_of(arch, Noc1, first + state.writes_issued), TILE),
                1,
            );
            state.writes_issued += 1;
        }
    };
    for (node, state) in progress.iter_mut().enumerate() {
        resume(&mut network, node, state, 0);
    }
    let mut now = 0;
    while let Some(notice) = network.next_notice(Cycles(u64::MAX)) {
        let (node, is_write) = (notice.tag as usize / 2, notice.tag % 2 == 1);
        let state = &mut progress[node];
        *if is_write { &mut state.writes_done } else { &mut state.reads_done } += 1;
        now = notice.time.0;
        resume(&mut network, node, state, now);
    }
    assert_eq!(progress.iter().map(|state| state.writes_done).sum::<usize>(), tiles);
    (3 * tiles as u64 * TILE) as f64 / now as f64 * f64::from(arch.chip().clock_mhz) / 1000.0
}

#[test]
fn an_interleaved_add_saturates_well_below_the_peak() {
    compare(
        "Wormhole add of 3456 tiles, GB/s",
        5.0,
        interleaved_add(Wormhole, &workers(Wormhole, 8, 7), 3456),
        198,
    );
    // Measured on a card with 13 columns of workers.
    let chip = Blackhole.chip();
    let row = |&y: &u16| chip.tensix_columns[..13].iter().map(move |&x| (x, y));
    let nodes: Vec<_> = chip.tensix_rows.iter().flat_map(row).collect();
    compare(
        "Blackhole add of 8192 tiles, GB/s",
        5.0,
        interleaved_add(Blackhole, &nodes, 8192),
        411,
    );
}
