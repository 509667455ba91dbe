//! The routes, which on a personal server all need the token, and the web app's files.

use std::sync::Arc;

use axum::Router;
use axum::extract::{DefaultBodyLimit, RawQuery, Request, State as Shared};
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use ttl_analysis::kernels::export::Format;

use crate::access::Refusal;
use crate::caller::Caller;
use crate::failure::{Answer, Failure};
use crate::turns::Work;
use crate::visitor::Visitor;
use crate::{State, api, assets, discretion, trace_stream};

/// Anybody may send a hosted server one on every connection. Uploads have limits of their own.
const MOST_HOSTED_BODY_BYTES: usize = 16 << 10;

pub(crate) fn router(state: Arc<State>) -> Router {
    let api = match state.reports.hosted_store() {
        Some(_) => {
            let limit = DefaultBodyLimit::max(MOST_HOSTED_BODY_BYTES);
            api::all().without("ssh").into_router().layer(limit)
        }
        None => api::all().into_router(),
    };
    let routes = api
        .route("/trace.json", get(|caller, query| trace(caller, query, Format::Chrome)))
        .route("/trace.pftrace", get(|caller, query| trace(caller, query, Format::Perfetto)))
        .route_layer(middleware::from_fn_with_state(state.clone(), need_token))
        .fallback(assets::serve)
        .with_state(state.clone());
    // The guard changes the path, so it has to come before a route is chosen.
    Router::new().fallback_service(routes).layer(middleware::from_fn_with_state(state, guard))
}

async fn need_token(
    Shared(state): Shared<Arc<State>>,
    request: Request,
    next: Next,
) -> Result<Response, Refusal> {
    state.access.check_token(request.uri(), request.headers())?;
    Ok(next.run(request).await)
}

async fn guard(Shared(state): Shared<Arc<State>>, mut request: Request, next: Next) -> Response {
    if let Some(within) = state.base_path.strip(request.uri()) {
        *request.uri_mut() = within;
    }
    let mut response = match state.access.check_address(request.uri(), request.headers()) {
        Ok(()) => answer(&state, request, next).await.into_response(),
        Err(refusal) => refusal.into_response(),
    };
    let headers = response.headers_mut();
    for (name, value) in [
        ("cache-control", "no-store"),
        ("cross-origin-resource-policy", "same-origin"),
        // The URL may hold the token, or a report's id.
        ("referrer-policy", "same-origin"),
        ("x-content-type-options", "nosniff"),
    ] {
        headers.entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

/// A hosted server first learns who the visitor is, and afterwards hides its paths.
async fn answer(state: &State, mut request: Request, next: Next) -> Answer<Response> {
    let store = state.reports.hosted_store().filter(|_| !assets::is_asset(request.uri()));
    let Some(store) = store else { return Ok(next.run(request).await) };
    let visitor = Visitor::of(request.headers())?;
    request.extensions_mut().insert(visitor);
    let mut response = discretion::without_paths(store, next.run(request).await).await;
    let cookie = visitor.cookie(state.base_path.as_str());
    response.headers_mut().extend(cookie.map(|cookie| (header::SET_COOKIE, cookie)));
    Ok(response)
}

async fn trace(caller: Caller, RawQuery(query): RawQuery, format: Format) -> Answer<Response> {
    let turn = caller.turn(Work::Trace).await?;
    let query = query.unwrap_or_default();
    let logs = caller.work(move |catalog| Ok(api::select(catalog, &query)?.logs()?)).await?;
    let content_type = match format {
        Format::Chrome => "application/json",
        Format::Perfetto => "application/octet-stream",
    };
    let body = trace_stream::start(logs, format, turn).await;
    let body = body.map_err(|error| Failure::new(StatusCode::INTERNAL_SERVER_ERROR, error))?;
    Ok(([(header::CONTENT_TYPE, content_type)], body).into_response())
}
