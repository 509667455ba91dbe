//! The viewer's inputs are drawn whole, and never cause a panic once they are damaged.

use std::fs;

use crate::viewer_survival::{EMULATED_FILES, draw_cluster, draw_kernels, draw_traffic};
use crate::{copy_folder, damage, every_report_survives, fixture};

const ROUNDS: u64 = 60;

#[test]
fn an_emulated_run_is_drawn_or_refused() {
    let folder = tempfile::tempdir().unwrap();
    copy_folder(&fixture().with_file_name("emulated"), folder.path());
    let (pieces, has_path) = draw_kernels(folder.path()).unwrap();
    // Each of five RISCs has its firmware, its kernel and at least one line.
    assert!(pieces >= 15 && has_path, "{pieces}");
    for file in EMULATED_FILES.map(|name| folder.path().join(name)) {
        let whole = fs::read(&file).unwrap();
        for seed in 0..ROUNDS {
            fs::write(&file, damage(&whole, &mut fastrand::Rng::with_seed(seed))).unwrap();
            every_report_survives(folder.path());
            drop(draw_kernels(folder.path()));
        }
        fs::write(&file, whole).unwrap();
    }
}

#[test]
fn a_timeline_and_a_descriptor_are_drawn_or_refused_by_name() {
    let folder = tempfile::tempdir().unwrap();
    let cases: [(_, fn(&_) -> _, _); 2] =
        [("timeline.npeviz", draw_traffic, 2), ("cluster_descriptor.yaml", draw_cluster, 1)];
    for (name, draw, expected) in cases {
        let (whole, file) = (fixture().with_file_name(name), folder.path().join(name));
        fs::copy(&whole, &file).unwrap();
        assert_eq!(draw(file.as_path()).unwrap(), expected);
        let whole = fs::read(whole).unwrap();
        for seed in 0..ROUNDS {
            fs::write(&file, damage(&whole, &mut fastrand::Rng::with_seed(seed))).unwrap();
            if let Err(error) = draw(file.as_path()) {
                assert!(error.to_string().contains(name), "{error}");
            }
        }
        fs::remove_file(file).unwrap();
    }
}
