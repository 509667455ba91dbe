use std::fmt::Write;

use super::*;

const ZERO: i64 = 1_000_000;

/// One launch on one RISC. Zones are a name, a start and a duration, and must nest.
fn index_of(zones: &[(String, i64, i64)]) -> ZoneIndex {
    let mut markers = Vec::new();
    for (name, start, cycles) in zones {
        markers.extend([(start + ZERO, "START", name), (start + ZERO + cycles, "END", name)]);
    }
    markers.sort();
    let mut text = "ARCH: wormhole_b0, CHIP_FREQ[MHz]: 1000\nPCIe slot, core_x, core_y, RISC \
        processor type, timer_id, time[cycles since reset], data, run host ID, zone name, type, \
        source line, source file\n"
        .to_owned();
    for (time, edge, name) in markers {
        writeln!(text, "0,1,1,BRISC,7,{time},0,1024,{name},ZONE_{edge},10,k.cpp").unwrap();
    }
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(crate::kernels::device_log::FILE_NAME), text).unwrap();
    ZoneIndex::build(&Logs::open(folder.path()).unwrap()).unwrap()
}

/// Step `n` starts at `10 + 10 n` and takes 4 cycles, but for one of 7. There are 100 names, so
/// that labels share bits. Two zones lie around them all.
fn long_run(steps: i64) -> ZoneIndex {
    let step = |n| match n {
        4321 => ("rare".to_owned(), 10 + 10 * n, 1),
        _ => (format!("step{}x", n % 100), 10 + 10 * n, if n == 777 { 7 } else { 4 }),
    };
    let around =
        [("outer".to_owned(), 0, 10 * steps + 20), ("inner".to_owned(), 5, 10 * steps + 9)];
    index_of(&Vec::from_iter((0..steps).map(step).chain(around)))
}

#[test]
fn a_run_that_comes_in_pieces_nests_and_every_window_counts_all_its_zones() {
    const STEPS: i64 = 150_000;
    let index = long_run(STEPS);
    let axis = index.axis(false);
    let window =
        |lane, from, to| index.window(lane, axis, Grid::over(from, to, 500), None).unwrap();
    assert_eq!((index.tracks[0].lanes(), axis.length()), (0..3, 10 * STEPS + 20));
    let name = |lane| index.label(window(lane, 500, 600).zones[0].2).name;
    assert_eq!([name(0), name(1)], ["outer", "inner"]);

    for (first, count) in [(0, STEPS), (1000, 20), (70_001, 3000), (31, 64_000)] {
        let seen = window(2, 6 + 10 * first, 6 + 10 * (first + count));
        let merged: u64 = seen.blocks.iter().map(|block| block.3).sum();
        assert_eq!(merged + seen.zones.len() as u64, count as u64);
        assert!(seen.blocks.len() + seen.zones.len() <= 500);
    }
    let fine = Grid::over(0, 5000, 5000);
    let (_, few) = index.windows(&[0, 1, 2], axis, fine, None, 300).unwrap();
    let merged: u64 = few[2].blocks.iter().map(|block| block.3).sum();
    assert!(few[2].zones.len() + few[2].blocks.len() <= 300 && merged > 0);
    let close = window(2, 7775, 7789).zones;
    assert_eq!(Vec::from_iter(close.iter().map(|z| (z.0, z.1, z.3))), [(5, 7, 777)]);
}

#[test]
fn a_search_counts_steps_and_shows_through_merged_blocks() {
    let index = long_run(5000);
    let wanted = index.wanted(|text| text.contains("step77x"));
    let scope = |times| Scope { wanted: &wanted, risc: Some("BRISC"), times };
    let id = |ordinal| Some(ZoneId { lane: 2, ordinal });
    let found = index.find(&scope(0..=i64::MAX)).unwrap();
    assert_eq!((found.count, found.longest), (50, id(777)));
    assert_eq!(index.find(&scope(780..=2780)).unwrap().count, 3);
    let step = |from, backwards| index.step(&scope(0..=i64::MAX), from, backwards).unwrap();
    let zone = |ordinal| Cursor::Zone(ZoneId { lane: 2, ordinal });
    assert_eq!([step(Cursor::Time(780), false), step(zone(77), false)], [id(77), id(177)]);
    assert_eq!([step(Cursor::Time(1780), true), step(Cursor::Time(781), false)], [id(177); 2]);
    assert_eq!([step(zone(4977), false), step(zone(77), true)], [id(77), id(4977)]);

    let rare = index.wanted(|text| text.contains("rare"));
    let seen = index.window(2, index.axis(true), Grid::over(0, 50_000, 50), Some(&rare)).unwrap();
    let marked = Vec::from_iter(seen.blocks.iter().filter(|b| b.5 == 1).map(|b| (b.0, b.1)));
    assert_eq!(marked, [(43, 1)]);
}

#[test]
fn only_long_gaps_are_squeezed() {
    let axis = Axis::squeezed(&[(0, 1200), (1300, 2500), (1_000_000, 1_001_200)]);
    assert_eq!([1300, 2500, 1_000_007].map(|time| axis.place(time)), [1300, 2500, 2607]);
    assert_eq!((axis.idle(), axis.length()), ((1, 997_500), 3800));
}
