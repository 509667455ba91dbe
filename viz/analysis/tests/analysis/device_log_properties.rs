//! Random zones, written in many orders and dialects, come back with the totals that made them.

use std::collections::BTreeMap;
use std::fmt::Write;

use fastrand::Rng;
use ttl_analysis::kernels::logs::Logs;
use ttl_analysis::kernels::zones::{Filter, GroupBy, ZonesReport};

const HEADER: &str = "ARCH: wormhole_b0, CHIP_FREQ[MHz]: 1000\nPCIe slot, core_x, core_y, \
    RISC processor type, timer_id, time[cycles since reset], data, run host ID, trace id, \
    trace id counter, zone name, type, source line, source file, meta data\n";
const RISCS: [&str; 4] = ["BRISC", "NCRISC", "TRISC_1", "QUASAR_NEO3_TRISC2"];

/// Count, total and self time by zone and RISC.
type Totals = BTreeMap<(String, String), [u64; 3]>;

struct Row {
    time: u64,
    track: String,
    rest: String,
}

struct Recording {
    random: Rng,
    now: u64,
    /// Chip, x, y and RISC.
    track: (u8, u8, u8, &'static str),
    launch: u64,
    rows: Vec<Row>,
    totals: Totals,
}

impl Recording {
    fn new(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let now = random.u64(..1 << random.clone().u32(1..43));
        Self {
            random,
            now,
            track: (0, 1, 1, "BRISC"),
            launch: 1,
            rows: Vec::new(),
            totals: Totals::new(),
        }
    }

    fn mark(&mut self, name: &str, kind: &str) -> u64 {
        self.now += self.random.u64(1..50);
        let (chip, x, y, risc) = self.track;
        let meta = if self.random.u8(..20) == 0 {
            format!("{{\"n\":{};\"m\":1}}", self.now)
        } else {
            String::new()
        };
        let rest = format!("0,{},,,{name},{kind},5,k.cpp,{meta}", self.launch);
        self.rows.push(Row { time: self.now, track: format!("{chip},{x},{y},{risc},7"), rest });
        self.now
    }

    /// Records a zone around what `inside` records and returns, and returns its duration.
    fn zone(&mut self, name: &str, inside: impl FnOnce(&mut Self) -> u64) -> u64 {
        let start = self.mark(name, "ZONE_START");
        let nested = inside(self);
        let duration = self.mark(name, "ZONE_END") - start;
        let sums = self.totals.entry((name.to_owned(), self.track.3.to_owned())).or_default();
        *sums = [sums[0] + 1, sums[1] + duration, sums[2] + duration - nested];
        duration
    }

    /// Names repeat, also inside themselves.
    fn tree(&mut self, depth: u8) -> u64 {
        let children = if depth == 0 { 0 } else { self.random.u8(..4) };
        let child = |_| {
            let name = format!("z{}", self.random.u8(..5));
            self.zone(&name, |recording| recording.tree(depth - 1))
        };
        (0..children).map(child).sum()
    }

    /// All tracks of a launch run at the same time.
    fn launches(mut self, launches: u64, nodes: u8) -> Self {
        for launch in 1..=launches {
            let (start, mut end) = (self.now, self.now);
            for (node, risc) in (0..nodes).flat_map(|node| RISCS.map(|risc| (node, risc))) {
                (self.track, self.launch, self.now) =
                    ((node % 2, node / 2, 11, risc), launch, start);
                self.zone("BRISC-KERNEL", |recording| recording.tree(3));
                end = end.max(self.now);
            }
            self.now = end;
        }
        self
    }

    fn text(&self, separator: &str) -> String {
        let mut text = String::new();
        for row in &self.rows {
            writeln!(text, "{},{},{}", row.track, row.time, row.rest).unwrap();
        }
        HEADER.replace(", ", separator) + &text.replace(',', separator)
    }
}

fn report(text: &str) -> ZonesReport {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("profile_log_device.csv"), text).unwrap();
    ZonesReport::new(&Logs::open(folder.path()).unwrap(), GroupBy::default(), &Filter::default())
        .unwrap()
}

fn totals(report: ZonesReport) -> Totals {
    let rows = report.zones.into_iter();
    rows.map(|z| ((z.name, z.thread.to_string()), [z.count.unwrap(), z.total.0, z.own.0])).collect()
}

#[test]
fn a_small_log_may_be_in_any_order_and_dialect() {
    for seed in 0..60 {
        let mut recording = Recording::new(seed).launches(3, 3);
        if seed % 2 == 1 {
            Rng::with_seed(seed).shuffle(&mut recording.rows);
        }
        let report = report(&recording.text([",", ", ", "\t"][seed as usize % 3]));
        assert_eq!(report.warnings, [], "seed {seed}");
        assert_eq!(totals(report), recording.totals, "seed {seed}");
    }
}

#[test]
fn a_large_log_may_be_by_launch_by_track_or_by_time() {
    let mut recording = Recording::new(1).launches(400, 16);
    assert!(recording.rows.len() > 400_000);
    assert_eq!(totals(report(&recording.text(","))), recording.totals);
    recording.rows.sort_by_key(|row| row.time);
    assert_eq!(totals(report(&recording.text(","))), recording.totals);
    recording.rows.sort_by(|a, b| a.track.cmp(&b.track));
    assert_eq!(totals(report(&recording.text(","))), recording.totals);
}

#[test]
fn one_very_long_run_keeps_its_self_times() {
    let mut recording = Recording::new(2);
    let round =
        |recording: &mut Recording| (0..80_000).map(|_| recording.zone("step", |_| 0)).sum();
    recording
        .zone("all", |recording| recording.zone("round", round) + recording.zone("round", round));
    assert_eq!(totals(report(&recording.text(","))), recording.totals);
}

#[test]
fn starts_that_never_end_are_all_counted() {
    let mut recording = Recording::new(3);
    for launch in 0..150_000 {
        recording.launch = launch.max(20_000);
        recording.mark("lost", "ZONE_START");
        recording.zone("whole", |_| 0);
    }
    let report = report(&recording.text(","));
    assert_eq!(report.summed_over.launches, 130_000);
    assert!(report.warnings[0].message.contains("(150000)"), "{:?}", report.warnings);
    assert_eq!(totals(report), recording.totals);
}

#[test]
fn the_fast_reader_agrees_with_the_general_one_on_damaged_rows() {
    for seed in 0..200 {
        let text = Recording::new(seed).launches(2, 1).text(",");
        let (header, rows) = text.split_at(text.find("meta data\n").unwrap() + 10);
        let rows = crate::damage(rows.as_bytes(), &mut Rng::with_seed(seed));
        let text = header.to_owned() + &String::from_utf8_lossy(&rows);
        // Only commas take the fast path.
        let [fast, general] = [",", "\t"].map(|delimiter| {
            let folder = tempfile::tempdir().unwrap();
            std::fs::write(
                folder.path().join("profile_log_device.csv"),
                text.replace(',', delimiter),
            )
            .unwrap();
            crate::every_report_survives(folder.path());
            let logs = Logs::open(folder.path()).unwrap();
            ZonesReport::new(&logs, GroupBy::default(), &Filter::default()).ok().map(|report| {
                report
                    .zones
                    .iter()
                    .map(|zone| (zone.count, zone.total, zone.own))
                    .collect::<Vec<_>>()
            })
        });
        assert_eq!(fast, general, "seed {seed}");
    }
}
