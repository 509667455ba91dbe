//! Random NoC traces come back record for record, wherever the reader's window cuts them.

use fastrand::Rng;
use serde_json::json;
use ttl_analysis::noc::trace::{self, Action, Record};

/// The text, and each transfer's time and size.
fn random_trace(random: &mut Rng, events: usize) -> (String, Vec<(u64, u64)>) {
    let transfers: Vec<(u64, u64)> =
        (0..events).map(|_| (random.u64(..1 << 44), 32 * random.u64(1..200))).collect();
    let objects = transfers.iter().map(|(time, bytes)| {
        let object = json!({
            "proc": "BRISC", "sx": 1, "sy": random.u8(1..5), "dx": 0, "dy": 11, "noc": "NOC_0",
            "type": if random.bool() { "READ" } else { "WRITE_" },
            "timestamp": time, "num_bytes": bytes,
            "op_name": "é}\"]\u{1f600}".repeat(random.usize(..9)),
            "from_a_later_release": {"nested": [1, {"sx": "]"}]},
        });
        if random.bool() { format!("{object:#}") } else { object.to_string() }
    });
    (format!("[\n{}\r\n]\n", objects.collect::<Vec<_>>().join(" ,\n")), transfers)
}

fn read(text: &[u8]) -> (Vec<(u64, u64)>, bool) {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    let chips =
        trace::read(file.path(), &Default::default(), |transfers: &mut Vec<_>, _, record| {
            if let Record::Event(event) = record
                && let Action::Transfer(transfer) = event.action
            {
                transfers.push((event.time.0, transfer.bytes.0));
            }
        });
    let (info, transfers) = chips.unwrap().remove(0);
    (transfers, info.complete)
}

#[test]
fn every_record_is_read_once() {
    for seed in 0..20 {
        let (text, transfers) = random_trace(&mut Rng::with_seed(seed), 5000);
        assert_eq!(read(text.as_bytes()), (transfers, true), "seed {seed}");
    }
}

#[test]
fn a_trace_cut_anywhere_gives_its_beginning() {
    let (text, transfers) = random_trace(&mut Rng::with_seed(1), 3);
    for length in 1..text.len() - 2 {
        let (found, complete) = read(&text.as_bytes()[..length]);
        assert!(!complete && transfers.starts_with(&found), "{length} bytes");
    }
}

#[test]
fn damage_never_causes_a_panic() {
    let folder = tempfile::tempdir().unwrap();
    for seed in 0..300 {
        let random = &mut Rng::with_seed(seed);
        let text = crate::damage(random_trace(random, 4).0.as_bytes(), random);
        std::fs::write(folder.path().join("noc_trace_dev0_ID1.json"), text).unwrap();
        crate::every_report_survives(folder.path());
    }
}
