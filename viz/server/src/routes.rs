//! The routes, all behind the access check.

use std::sync::Arc;

use axum::extract::{Query, Request, State as Shared};
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use serde::Deserialize;
use ttl_profile::export::Format;

use crate::{State, access, trace_stream};

pub(crate) fn router(state: Arc<State>) -> Router {
    Router::new()
        .route("/", get(page))
        .route("/api/runs", get(runs))
        .route("/trace.json", get(|state, query| trace(state, query, Format::Chrome)))
        .route("/trace.pftrace", get(|state, query| trace(state, query, Format::Perfetto)))
        .fallback((StatusCode::NOT_FOUND, "There is no such page.\n"))
        .layer(middleware::from_fn_with_state(state.clone(), guard))
        .with_state(state)
}

async fn guard(Shared(state): Shared<Arc<State>>, request: Request, next: Next) -> Response {
    let mut response = match state.access.check(request.method(), request.uri(), request.headers())
    {
        Ok(()) => next.run(request).await,
        Err(refusal) => refusal.into_response(),
    };
    for (name, value) in [
        ("cache-control", "no-store"),
        ("cross-origin-resource-policy", "same-origin"),
        // The URL holds the token.
        ("referrer-policy", "no-referrer"),
        ("x-content-type-options", "nosniff"),
    ] {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

async fn page() -> Response {
    let Ok(nonce) = access::random_word() else {
        return StatusCode::INTERNAL_SERVER_ERROR.into_response();
    };
    let policy = format!(
        "default-src 'none'; script-src 'nonce-{nonce}'; style-src 'nonce-{nonce}'; \
         connect-src 'self'; img-src data:; frame-ancestors 'none'"
    );
    let html = include_str!("page.html").replace("{nonce}", &nonce);
    ([(header::CONTENT_SECURITY_POLICY, policy)], Html(html)).into_response()
}

async fn runs(Shared(state): Shared<Arc<State>>) -> Response {
    Json(&state.runs).into_response()
}

#[derive(Deserialize)]
struct WhichRun {
    #[serde(default)]
    run: usize,
}

async fn trace(
    Shared(state): Shared<Arc<State>>,
    Query(which): Query<WhichRun>,
    format: Format,
) -> Response {
    let Some(run) = state.runs.get(which.run) else {
        return (StatusCode::NOT_FOUND, "There is no run with that number.\n").into_response();
    };
    let content_type = match format {
        Format::Chrome => "application/json",
        Format::Perfetto => "application/octet-stream",
    };
    match trace_stream::start(run.path.clone(), format).await {
        Ok(body) => ([(header::CONTENT_TYPE, content_type)], body).into_response(),
        Err(error) => (StatusCode::INTERNAL_SERVER_ERROR, format!("{error}\n")).into_response(),
    }
}
