//! The routes, which all need the token, and the web app's files.

use std::sync::Arc;

use axum::Router;
use axum::extract::{RawQuery, Request, State as Shared};
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use ttl_analysis::kernels::export::Format;

use crate::access::Refusal;
use crate::failure::{Answer, Failure};
use crate::{State, api, assets, trace_stream};

pub(crate) fn router(state: Arc<State>) -> Router {
    api::all()
        .into_router()
        .route("/trace.json", get(|state, query| trace(state, query, Format::Chrome)))
        .route("/trace.pftrace", get(|state, query| trace(state, query, Format::Perfetto)))
        .route_layer(middleware::from_fn_with_state(state.clone(), need_token))
        .fallback_service(get(assets::serve))
        .layer(middleware::from_fn_with_state(state.clone(), guard))
        .with_state(state)
}

async fn need_token(
    Shared(state): Shared<Arc<State>>,
    request: Request,
    next: Next,
) -> Result<Response, Refusal> {
    state.access.check_token(request.uri(), request.headers())?;
    Ok(next.run(request).await)
}

async fn guard(Shared(state): Shared<Arc<State>>, request: Request, next: Next) -> Response {
    let mut response = match state.access.check_address(request.uri(), request.headers()) {
        Ok(()) => next.run(request).await,
        Err(refusal) => refusal.into_response(),
    };
    let headers = response.headers_mut();
    for (name, value) in [
        ("cache-control", "no-store"),
        ("cross-origin-resource-policy", "same-origin"),
        // The URL may hold the token.
        ("referrer-policy", "same-origin"),
        ("x-content-type-options", "nosniff"),
    ] {
        headers.entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

async fn trace(
    Shared(state): Shared<Arc<State>>,
    RawQuery(query): RawQuery,
    format: Format,
) -> Answer<Response> {
    let selection = api::select(&state, &query.unwrap_or_default())?;
    let content_type = match format {
        Format::Chrome => "application/json",
        Format::Perfetto => "application/octet-stream",
    };
    let body = trace_stream::start(selection.logs()?, format).await;
    let body = body.map_err(|error| Failure::new(StatusCode::INTERNAL_SERVER_ERROR, error))?;
    Ok(([(header::CONTENT_TYPE, content_type)], body).into_response())
}
