//! Keeps what was worked out from a run, so that each analysis is made once.

use std::hash::Hash;
use std::sync::{Arc, OnceLock};

use quick_cache::sync::Cache;

use crate::Result;

/// Keys come from requests, so their number needs a bound.
const KEPT: usize = 6;

/// The last few values of one analysis, by their arguments.
pub struct Memo<K, V>(OnceLock<Cache<K, Arc<V>>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(OnceLock::new())
    }
}

impl<K: Eq + Hash + Clone, V> Memo<K, V> {
    /// Whoever asks while the value is being made waits for it. A failure is not kept.
    pub fn get(&self, key: K, make: impl FnOnce() -> Result<V>) -> Result<Arc<V>> {
        self.0.get_or_init(|| Cache::new(KEPT)).get_or_insert_with(&key, || make().map(Arc::new))
    }
}
