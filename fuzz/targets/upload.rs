//! An uploaded archive. Stored or refused, it leaves nothing beside the store.
#![no_main]

use std::fs;

use ttl_store::{Limits, Store};

libfuzzer_sys::fuzz_target!(
    // SAFETY: no other thread reads the environment yet.
    init: unsafe { std::env::set_var("XDG_DATA_HOME", ttl_fuzz::folder()) },
    |archive: &[u8]| {
        let (store, mut limits) = (Store::of_user().unwrap(), Limits::USUAL);
        (limits.bytes, limits.entries) = (1 << 20, 100);
        let stored = store.upload("report", &mut &archive[..], limits, None, || true);
        assert_eq!(store.entries().unwrap().len(), usize::from(stored.is_ok()));
        if let Ok((entry, _)) = stored {
            assert!(entry.bytes <= limits.bytes);
            store.delete(&entry.id).unwrap();
        }
        assert!(fs::read_dir(ttl_fuzz::folder()).unwrap().count() <= 1);
    }
);
