//! Routes that change something.

use axum::Json;
use axum::body::Bytes;
use axum::routing::post;
use serde::Serialize;
use serde::de::DeserializeOwned;
use ts_rs::TS;

use super::Area;
use crate::caller::Caller;
use crate::failure::{Answer, Failure};
use crate::reports::Catalog;

pub(super) fn parse_body<Q: DeserializeOwned>(body: &[u8]) -> Answer<Q> {
    serde_json::from_slice(body)
        .map_err(|cause| Failure::bad_request(format!("the request has a fault: {cause}")))
}

impl Area {
    /// Adds a route that takes its `Q` as JSON in the body. It may take its time.
    pub(super) fn post<Q, A>(
        &mut self,
        name: &'static str,
        act: fn(&Catalog, Q) -> Answer<A>,
    ) -> &mut Self
    where
        Q: DeserializeOwned + TS + 'static,
        A: Serialize + TS + Send + 'static,
    {
        let handler = move |caller: Caller, body: Bytes| async move {
            caller.work(move |catalog| act(catalog, parse_body(&body)?)).await.map(Json)
        };
        self.route::<Q, A>(name, post(handler))
    }
}
