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

#[cfg(test)]
mod tests {
    use std::task::{Context, Poll, Waker};

    use axum::response::IntoResponse;

    use super::*;

    #[test]
    fn a_visitor_whose_line_is_full_is_refused_and_no_other_is() {
        let turns = Turns::new();
        let [ann, bob] = [1, 2].map(|secret| turns.share_of(Some(Owner::of_secret(secret))));
        let ask = |share| {
            let mut request = Box::pin(turns.take(Work::Trace, Some(share)));
            (request.as_mut().poll(&mut Context::from_waker(Waker::noop())), request)
        };
        let at_work = ask(&ann);
        assert!(matches!(at_work.0, Poll::Ready(Ok(_))));
        let mut waiting = Vec::from_iter((0..MOST_WAITING).map(|_| ask(&ann)));
        assert!(waiting.iter().all(|(answer, _)| answer.is_pending()));

        let (Poll::Ready(Err(refusal)), _) = ask(&ann) else { panic!("she was not refused") };
        assert_eq!(refusal.into_response().status(), 429);
        assert!(matches!(ask(&bob).0, Poll::Ready(Ok(_))));
        waiting.pop();
        assert!(ask(&ann).0.is_pending());
    }
}
