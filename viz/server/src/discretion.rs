//! Keeps the machine's paths out of all that a hosted server answers.
//!
//! Every analysis names its files by their paths, in results, warnings and errors. So they are
//! taken out here, from each finished answer, and no route has to think of it. Only the traces are
//! streamed, and they name no file but those that the report itself names.

use axum::body::{Body, HttpBody, to_bytes};
use axum::http::header;
use axum::response::{IntoResponse, Response};
use ttl_store::HostedStore;

use crate::failure::Failure;

pub(crate) async fn without_paths(store: &HostedStore, response: Response) -> Response {
    if response.body().size_hint().exact().is_none() {
        return response;
    }
    let (mut head, body) = response.into_parts();
    let bytes = match to_bytes(body, usize::MAX).await {
        Ok(bytes) => bytes,
        Err(cause) => return Failure::internal(cause).into_response(),
    };
    let Ok(whole) = str::from_utf8(&bytes) else { return Response::from_parts(head, bytes.into()) };
    let mut text = store.without_paths(whole);
    if !head.status.is_success() {
        // An analysis that cannot spill to the disk says where.
        text = text.replace(&format!(" {}:", std::env::temp_dir().display()), " a temporary file:");
    }
    if head.status.is_server_error() {
        // Whoever runs the server has to mend it, and needs the paths.
        eprintln!("warning: a request failed: {whole}");
    }
    head.headers.remove(header::CONTENT_LENGTH);
    Response::from_parts(head, Body::from(text))
}
