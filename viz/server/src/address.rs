//! Where the server listens, and what a proxy before it calls it.

use std::str::FromStr;

use axum::http::Uri;

#[derive(Clone, Debug, Default)]
pub struct Address {
    /// Loopback, unless one is given.
    pub host: Option<String>,
    /// A free one, unless one is given.
    pub port: Option<u16>,
    pub base_path: BasePath,
    /// The names, beside `localhost`, that a request's `Host` may have.
    pub allowed_hosts: Vec<String>,
}

/// A sub-path such as `/tools/ttl`, or nothing.
#[derive(Clone, Debug, Default)]
pub struct BasePath(String);

impl FromStr for BasePath {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parts = Vec::from_iter(text.split('/').filter(|part| !part.is_empty()));
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "/-._~@".contains(c);
        if !text.chars().all(is_plain) || text.contains("..") || parts.contains(&".") {
            return Err("give a path such as /tools/ttl, of letters, digits and -._~@");
        }
        Ok(Self(parts.iter().flat_map(|part| ["/", part]).collect()))
    }
}

impl BasePath {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The address as our routes know it, whether or not a proxy has taken the sub-path off. One
    /// that did may have left a slash too many.
    pub(crate) fn strip(&self, uri: &Uri) -> Option<Uri> {
        let whole = uri.path_and_query()?.as_str();
        let is_whole_part = |rest: &&str| rest.is_empty() || rest.starts_with(['/', '?']);
        let rest = whole.strip_prefix(&self.0).filter(is_whole_part).unwrap_or(whole);
        format!("/{}", rest.trim_start_matches('/')).parse().ok()
    }
}
