//! The web app's files, embedded at build time.

use std::borrow::Cow;
use std::sync::Arc;

use axum::extract::State as Shared;
use axum::http::{Method, StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use include_dir::{Dir, include_dir};

use crate::State;

static FILES: Dir<'_> = include_dir!("$OUT_DIR/web");

/// No script runs but ours, whatever a report holds. Charts bring styles of their own.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; \
    connect-src 'self'; img-src 'self' data: blob:; base-uri 'none'; form-action 'none'; \
    frame-ancestors 'none'";

/// The first part of each path that the app shows a page for.
const PAGES: [&str; 13] = [
    "",
    "buffers",
    "graph",
    "kernel",
    "npe",
    "operations",
    "overview",
    "performance",
    "reports",
    "tensors",
    "timeline",
    "topology",
    "tuner",
];

const NO_PAGE: &str = "There is no such page. If a proxy passes on a sub-path, start the server \
    with that as `--base-path`.\n";

/// Whether it is one of the app's scripts or styles, which are the same for everybody.
pub(crate) fn is_asset(uri: &Uri) -> bool {
    uri.path().starts_with("/assets/")
}

pub(crate) async fn serve(Shared(state): Shared<Arc<State>>, method: Method, uri: Uri) -> Response {
    let path = uri.path().trim_start_matches('/');
    let is_page = PAGES.contains(&path.split('/').next().unwrap_or_default());
    let name = if is_page { "index.html" } else { path };
    let Some(mut contents) = read(name) else {
        return (StatusCode::NOT_FOUND, NO_PAGE).into_response();
    };
    if method != Method::GET && method != Method::HEAD {
        return StatusCode::METHOD_NOT_ALLOWED.into_response();
    }
    if name == "index.html" {
        contents = placed(&state, path, &String::from_utf8_lossy(&contents)).into_bytes().into();
    }
    // The name of every file but the page holds a hash of its contents.
    let for_good = "private, max-age=31536000, immutable";
    let (content_type, caching) = match name.rsplit('.').next() {
        Some("html") => ("text/html; charset=utf-8", "no-store"),
        Some("js") => ("text/javascript", for_good),
        Some("css") => ("text/css", for_good),
        _ => ("application/octet-stream", for_good),
    };
    let headers = [
        (header::CONTENT_TYPE, content_type),
        (header::CACHE_CONTROL, caching),
        (header::CONTENT_SECURITY_POLICY, POLICY),
    ];
    (headers, contents).into_response()
}

/// The page as it must be at `path`. Without a base path its addresses are relative, and so they
/// hold under any sub-path that a proxy takes off.
fn placed(state: &State, path: &str, page: &str) -> String {
    let root = match state.base_path.as_str() {
        "" => format!("./{}", "../".repeat(path.matches('/').count())),
        base => format!("{base}/"),
    };
    let mode = if state.reports.hosted_store().is_some() { "hosted" } else { "personal" };
    page.replace("=\"./", &format!("=\"{root}"))
        .replace("data-mode=\"personal\"", &format!("data-mode=\"{mode}\""))
}

/// The script or the styles of a page that is written to a file.
pub(crate) fn of_page_file(name: &str) -> std::io::Result<Cow<'static, [u8]>> {
    read(name).ok_or_else(|| std::io::Error::other(format!("the app was built without {name}")))
}

fn read(name: &str) -> Option<Cow<'static, [u8]>> {
    // So that a change to a page needs no Rust build.
    #[cfg(debug_assertions)]
    if let Some(folder) = std::env::var_os("TTL_VIEWER_FILES") {
        return std::fs::read(std::path::Path::new(&folder).join(name)).ok().map(Cow::Owned);
    }
    FILES.get_file(name).map(|file| file.contents().into())
}
