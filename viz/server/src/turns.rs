//! Takes turns at work that is dear, so that no visitor keeps the others waiting.
//!
//! A request waits first among its visitor's own, and only then among everybody's. Waiting costs
//! nothing if the client leaves meanwhile.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};

use axum::http::StatusCode;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use ttl_store::Owner;

use crate::failure::{Answer, Failure};
use crate::reports::lock;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Work {
    Answer,
    /// Each reads the whole log on every core, and holds up to 50 MB of it.
    Trace,
    /// An upload has a turn only while it has bytes to unpack.
    Unpacking,
}

/// The turns at each kind of work: in all, and for one visitor of a hosted server.
const IN_ALL: [usize; 3] = [16, 4, 8];
const FOR_A_VISITOR: [usize; 3] = [4, 1, 2];
/// Each holds a connection, of which the others need some.
const MOST_WAITING: usize = 128;

type Places = [Arc<Semaphore>; 3];

fn places(counts: [usize; 3]) -> Places {
    counts.map(|count| Arc::new(Semaphore::new(count)))
}

pub(crate) struct Turns {
    all: Places,
    /// Requests without a cookie count as one visitor's, since each of them is a new visitor.
    shares: Mutex<HashMap<Option<Owner>, Weak<Share>>>,
}

pub(crate) struct Share {
    places: Places,
    waiting: Semaphore,
}

/// It ends when it is dropped.
pub(crate) struct Turn {
    _common: OwnedSemaphorePermit,
    _own: Option<(OwnedSemaphorePermit, Arc<Share>)>,
}

impl Turns {
    pub fn new() -> Self {
        Self { all: places(IN_ALL), shares: Mutex::default() }
    }

    pub fn share_of(&self, visitor: Option<Owner>) -> Arc<Share> {
        let mut shares = lock(&self.shares);
        shares.get(&visitor).and_then(Weak::upgrade).unwrap_or_else(|| {
            let waiting = Semaphore::new(MOST_WAITING);
            let share = Arc::new(Share { places: places(FOR_A_VISITOR), waiting });
            shares.retain(|_, share| share.strong_count() > 0);
            shares.insert(visitor, Arc::downgrade(&share));
            share
        })
    }

    /// The one user of a personal server has no share, and may take every turn.
    pub async fn take(&self, work: Work, share: Option<&Arc<Share>>) -> Answer<Turn> {
        let own = match share {
            Some(share) => {
                let in_line = (work != Work::Unpacking).then(|| share.waiting.try_acquire());
                let _in_line = in_line.transpose().map_err(|_| {
                    let why = "too many of your requests are waiting; try again when they are done";
                    Failure::new(StatusCode::TOO_MANY_REQUESTS, why)
                })?;
                Some((wait(&share.places, work).await?, share.clone()))
            }
            None => None,
        };
        Ok(Turn { _common: wait(&self.all, work).await?, _own: own })
    }
}

async fn wait(places: &Places, work: Work) -> Answer<OwnedSemaphorePermit> {
    places[work as usize].clone().acquire_owned().await.map_err(Failure::internal)
}
