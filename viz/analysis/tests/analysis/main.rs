//! Tests through the crate's public interface.

mod belonging;
mod device_log_properties;
mod extreme_numbers;
mod finding;
mod folders;
mod joins;
mod line_report;
mod memory_questions;
mod noc_traces;
mod ops_diff;
mod ops_report;
mod outputs;
mod raw_logs;
mod report_properties;
mod report_survival;
mod stored_formats;
mod summary;
mod survival;
mod tables;
mod trace_properties;
mod tuning;
mod viewer_properties;
mod viewer_survival;

use std::path::{Path, PathBuf};

use survival::every_report_survives;

/// A run in version 1 of every stored format, written out by hand.
fn fixture() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/version-1")
}

fn copy_folder(from: &Path, to: &Path) {
    std::fs::create_dir_all(to).unwrap();
    for entry in from.read_dir().unwrap().map(Result::unwrap) {
        let target = to.join(entry.file_name());
        if entry.path().is_dir() {
            copy_folder(&entry.path(), &target);
        } else {
            std::fs::copy(entry.path(), target).unwrap();
        }
    }
}

/// Changes, drops, repeats or inserts a few bytes.
fn damage(text: &[u8], random: &mut fastrand::Rng) -> Vec<u8> {
    let inserts: [&[u8]; 9] =
        [b",", b"\n", b"\"", b"-", b"\xff", b"{", b"e9", b"0", b"99999999999999999"];
    let mut text = text.to_vec();
    for _ in 0..random.usize(1..4) {
        let start = random.usize(..=text.len());
        let end = text.len().min(start + random.usize(..40));
        let replacement = match random.u8(..4) {
            0 => Vec::new(),
            1 => text[start..end].repeat(2),
            _ => [inserts[random.usize(..inserts.len())], &text[start..end]].concat(),
        };
        text.splice(start..end, replacement);
    }
    text
}
