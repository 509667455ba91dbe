//! A second thread that works through what the timing hands it, in order and in batches.
//!
//! Timing depends on nothing that a helper does, so a launch has the same results with none.

use std::sync::mpsc::{Receiver, SyncSender, channel, sync_channel};
use std::thread::{Scope, ScopedJoinHandle};

const BATCHES_AHEAD: usize = 8;

/// What a helper has while it runs.
pub(super) trait Task: Send {
    type Item: Send;

    fn work_through(&mut self, batch: &[Self::Item]);
}

pub(super) struct Helper<'scope, T: Task> {
    full: SyncSender<Vec<T::Item>>,
    empty: Receiver<Vec<T::Item>>,
    thread: ScopedJoinHandle<'scope, T>,
}

impl<'scope, T: Task + 'scope> Helper<'scope, T> {
    pub fn start(scope: &'scope Scope<'scope, '_>, mut task: T) -> Self {
        let (full, arrivals) = sync_channel::<Vec<T::Item>>(BATCHES_AHEAD);
        let (returns, empty) = channel();
        let thread = scope.spawn(move || {
            for mut batch in arrivals {
                task.work_through(&batch);
                batch.clear();
                let _ = returns.send(batch);
            }
            task
        });
        Self { full, empty, thread }
    }

    /// Leaves an empty batch in its place.
    pub fn take(&mut self, batch: &mut Vec<T::Item>) {
        let next = self.empty.try_recv().unwrap_or_else(|_| Vec::with_capacity(batch.capacity()));
        // It fails only if the helper has panicked, which joining it reports.
        let _ = self.full.send(std::mem::replace(batch, next));
    }

    /// Waits until all is done.
    pub fn stop(self) -> T {
        drop(self.full);
        self.thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}
