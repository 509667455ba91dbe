//! Who is asking. A route reaches reports only through its caller, and so only the caller's.

use std::sync::Arc;

use axum::extract::FromRequestParts;
use axum::http::request::Parts;

use crate::State;
use crate::failure::{Answer, Failure};
use crate::reports::{Catalog, Reports};
use crate::turns::{Share, Turn, Work};
use crate::visitor::Visitor;

#[derive(Clone)]
pub(crate) struct Caller {
    pub catalog: Arc<Catalog>,
    state: Arc<State>,
    share: Option<Arc<Share>>,
}

impl FromRequestParts<Arc<State>> for Caller {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, state: &Arc<State>) -> Answer<Self> {
        let (catalog, share) = match (&state.reports, parts.extensions.get::<Visitor>()) {
            (Reports::Personal(catalog), _) => (catalog.clone(), None),
            (Reports::Hosted(hosting), Some(visitor)) => {
                let known = (!visitor.is_new).then(|| visitor.owner());
                (hosting.catalog_of(visitor.owner()), Some(state.turns.share_of(known)))
            }
            (Reports::Hosted(_), None) => return Err(Failure::internal("there is no visitor")),
        };
        Ok(Self { catalog, state: state.clone(), share })
    }
}

impl Caller {
    pub async fn turn(&self, work: Work) -> Answer<Turn> {
        self.state.turns.take(work, self.share.as_ref()).await
    }

    /// Runs `work` off the thread that answers requests. A panic fails only this request.
    pub async fn work<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Arc<Catalog>) -> Answer<T> + Send + 'static,
    ) -> Answer<T> {
        let (turn, catalog) = (self.turn(Work::Answer).await?, self.catalog.clone());
        let work = move || {
            let _turn = turn;
            work(&catalog)
        };
        tokio::task::spawn_blocking(work).await.map_err(Failure::internal)?
    }
}
