//! Keeps what was worked out from a report, so that each analysis runs once.

use std::any::{Any, TypeId};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::failure::Answer;

/// Of each type. Keys come from requests, so their number needs a bound.
const KEPT: usize = 6;

type Slot = Arc<Mutex<Option<Arc<dyn Any + Send + Sync>>>>;

/// The entry that was used last comes last.
#[derive(Default)]
pub(super) struct Cache(Mutex<Vec<(TypeId, String, Slot)>>);

/// A panic in one request must not fail the later ones.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Cache {
    /// Whoever asks while the value is being made waits for it. A failure is not kept.
    pub fn get<T: Send + Sync + 'static>(
        &self,
        key: &str,
        make: impl FnOnce() -> Answer<T>,
    ) -> Answer<Arc<T>> {
        let slot = self.slot(TypeId::of::<T>(), key);
        let mut slot = lock(&slot);
        if let Some(value) = slot.clone().and_then(|value| value.downcast().ok()) {
            return Ok(value);
        }
        let value = Arc::new(make()?);
        *slot = Some(value.clone());
        Ok(value)
    }

    fn slot(&self, kind: TypeId, key: &str) -> Slot {
        let mut entries = lock(&self.0);
        let known = entries.iter().position(|entry| entry.0 == kind && entry.1 == key);
        let slot = known.map(|at| entries.remove(at).2).unwrap_or_default();
        let of_kind = Vec::from_iter((0..entries.len()).filter(|&at| entries[at].0 == kind));
        if of_kind.len() >= KEPT {
            entries.remove(of_kind[0]);
        }
        entries.push((kind, key.to_owned(), slot.clone()));
        slot
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Failure;

    #[test]
    fn a_value_is_made_once_until_newer_ones_of_its_type_push_it_out() {
        let cache = Cache::default();
        let number = |key: usize, fresh: usize| *cache.get(&key.to_string(), || Ok(fresh)).unwrap();
        assert!(cache.get::<usize>("0", || Err(Failure::unreadable("not yet"))).is_err());
        cache.get("0", || Ok("text")).unwrap();
        assert_eq!([number(0, 10), number(0, 11)], [10, 10]);
        (1..=KEPT).for_each(|key| assert_eq!(number(key, key), key));
        assert_eq!([number(KEPT, 0), number(0, 12)], [KEPT, 12]);
        assert_eq!(*cache.get("0", || Ok("other")).unwrap(), "text");
    }
}
