//! What needs small limits or a look between two steps. tests/e2e/reports has the rest.

use std::fs;

use super::{IdLength, Limits, Store, WORK, children};

const CSV: &[u8] = b"OP CODE,OP TYPE\n";

fn tar_of(files: usize) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for number in 0..files {
        let mut header = tar::Header::new_gnu();
        header.set_size(CSV.len() as u64);
        builder.append_data(&mut header, format!("ops_perf_results_{number}.csv"), CSV).unwrap();
    }
    builder.into_inner().unwrap()
}

fn new_store() -> (tempfile::TempDir, Store) {
    let folder = tempfile::tempdir().unwrap();
    let store = Store { root: folder.path().join("store"), ids: IdLength::Short };
    (folder, store)
}

#[test]
fn an_archive_may_reach_the_limits_but_not_pass_them() {
    let (_folder, store) = new_store();
    let upload = |bytes, entries| {
        let stored = store.upload(
            "a",
            &mut &tar_of(3)[..],
            Limits { bytes, entries, ..Limits::USUAL },
            None,
            || true,
        );
        stored.map(|(entry, _)| (entry.files, entry.bytes)).map_err(|error| error.to_string())
    };
    assert!(upload(47, 3).unwrap_err().contains("more than 47 bytes"));
    assert!(upload(48, 2).unwrap_err().contains("more than 2 files"));
    assert_eq!(upload(48, 3), Ok((3, 48)));
    assert_eq!(store.entries().unwrap().len(), 1);
}

#[test]
fn an_archive_may_grow_500_times_between_1_and_64_gib() {
    let allowed = [0, 10 << 20, u64::MAX].map(|packed| Limits::USUAL.for_archive(packed).bytes);
    assert_eq!(allowed, [1 << 30, 5000 << 20, 64 << 30]);
}

#[test]
fn a_cancelled_upload_leaves_nothing() {
    let (_folder, store) = new_store();
    assert!(store.upload("a", &mut &tar_of(1)[..], Limits::USUAL, None, || false).is_err());
    assert!(store.entries().unwrap().is_empty() && children(&store.root.join(WORK)).is_empty());
}

#[test]
fn a_sweep_takes_what_a_kill_at_any_step_leaves_and_nothing_else() {
    let (_folder, store) = new_store();
    let (entry, _) = store.upload("a", &mut &tar_of(1)[..], Limits::USUAL, None, || true).unwrap();
    let _in_progress = store.draft(Limits::USUAL).unwrap();
    let newer = store.folder_of("00000000000b");
    let left = [
        store.root.join("work/draft-dead/copy"),
        store.folder_of(&entry.id).join("00000000000c"),
        store.folder_of("00000000000a").join("00000000000c"),
        newer.join("unknown"),
    ];
    left.iter().for_each(|folder| fs::create_dir_all(folder).unwrap());
    fs::write(newer.join("report.json"), r#"{"version": 2}"#).unwrap();
    store.sweep();
    assert_eq!(left.map(|folder| folder.exists()), [false, false, false, true]);
    assert_eq!(children(&store.root.join(WORK)).len(), 1);
    assert_eq!(fs::read(store.files_of(&entry).join("ops_perf_results_0.csv")).unwrap(), CSV);
}
