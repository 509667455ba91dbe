//! Who may ask.
//!
//! On a personal server every route needs the token. Only the web app's own files, which hold no
//! data, do not. A hosted server has no token, and tells its visitors apart in `visitor.rs`.
//!
//! No cookie stands in for the token. A browser sends a host's cookies to all of its ports, and so
//! would hand ours to any other user's server on `localhost`. The app keeps the token in local
//! storage, which belongs to one port.
//!
//! Web pages from elsewhere are refused as well: `Origin` gives away their scripts, and `Host` a
//! name of their own that they have pointed at loopback. A proxy may change `Host`, so that our own
//! `Origin` no longer matches it. The app therefore adds a header, which a browser lets no page
//! send to another site unless that site agrees, and we never do.

use axum::http::header::AsHeaderName;
use axum::http::{HeaderMap, StatusCode, Uri, header};
use subtle::ConstantTimeEq;

use crate::{Error, assets};

const APP_HEADER: &str = "ttl-app";

pub(crate) struct Access {
    token: Option<String>,
    loopback: bool,
    allowed_hosts: Vec<String>,
}

pub(crate) type Refusal = (StatusCode, &'static str);

const FOREIGN_HOST: Refusal = (
    StatusCode::FORBIDDEN,
    "This server answers only as localhost. Use the printed URL or an SSH tunnel. For a proxy \
     that passes on another name, start it with `--allow-host NAME`.\n",
);
const FOREIGN_ORIGIN: Refusal =
    (StatusCode::FORBIDDEN, "Pages from other sites may not use this server.\n");
const CLIMBS: Refusal = (StatusCode::BAD_REQUEST, "A path may not hold `..`.\n");
const NO_TOKEN: Refusal = (
    StatusCode::FORBIDDEN,
    "This needs the token in the URL that the server printed. Open that URL, or from a script \
     send `?token=TOKEN` or `Authorization: Bearer TOKEN`.\n",
);

pub(crate) fn random_secret() -> Result<u128, getrandom::Error> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map(|()| u128::from_le_bytes(bytes))
}

impl Access {
    pub fn new(
        needs_token: bool,
        loopback: bool,
        allowed_hosts: Vec<String>,
    ) -> Result<Self, Error> {
        let secret = needs_token.then(random_secret).transpose().map_err(Error::Token)?;
        Ok(Self { token: secret.map(|secret| format!("{secret:032x}")), loopback, allowed_hosts })
    }

    pub fn token(&self) -> Option<&str> {
        self.token.as_deref()
    }

    /// What every request must pass, even one for the app's own files.
    pub fn check_address(&self, uri: &Uri, headers: &HeaderMap) -> Result<(), Refusal> {
        let host = text(headers, header::HOST).unwrap_or_default();
        let is_it = |allowed: &String| name_of(allowed).eq_ignore_ascii_case(name_of(host));
        let takes_any = !self.loopback && self.allowed_hosts.is_empty();
        if !(takes_any || is_localhost(host) || self.allowed_hosts.iter().any(is_it)) {
            return Err(FOREIGN_HOST);
        }
        let is_own = |origin: &str| {
            let mut hosts = std::iter::once(host).chain(text(headers, "x-forwarded-host"));
            origin.split_once("://").is_some_and(|(_, o)| hosts.any(|h| o.eq_ignore_ascii_case(h)))
        };
        let is_app = headers.contains_key(APP_HEADER)
            && text(headers, "sec-fetch-site").is_none_or(|site| site == "same-origin");
        // A browser asks for scripts with an `Origin`, and without our header.
        if !(text(headers, header::ORIGIN).is_none_or(is_own) || is_app || assets::is_asset(uri)) {
            return Err(FOREIGN_ORIGIN);
        }
        if uri.path().to_ascii_lowercase().replace("%2e", ".").contains("..") {
            return Err(CLIMBS);
        }
        Ok(())
    }

    pub fn check_token(&self, uri: &Uri, headers: &HeaderMap) -> Result<(), Refusal> {
        let Some(token) = &self.token else { return Ok(()) };
        let pairs = uri.query().unwrap_or_default().split('&');
        let in_query = pairs.filter_map(|pair| pair.strip_prefix("token="));
        // The scheme is `Bearer`, or `token` for those who are used to Jupyter.
        let in_header = text(headers, header::AUTHORIZATION).and_then(|v| v.rsplit(' ').next());
        let is_right = |offered: &str| offered.as_bytes().ct_eq(token.as_bytes()).into();
        if in_query.chain(in_header).any(is_right) { Ok(()) } else { Err(NO_TOKEN) }
    }
}

fn text(headers: &HeaderMap, name: impl AsHeaderName) -> Option<&str> {
    headers.get(name).map(|value| value.to_str().unwrap_or("?"))
}

/// The port is left out, since a tunnel's near end or a proxy may have another.
fn name_of(host: &str) -> &str {
    match host.rsplit_once(':') {
        Some((name, port)) if port.parse::<u16>().is_ok() => name,
        _ => host,
    }
}

fn is_localhost(host: &str) -> bool {
    let name = name_of(host);
    let address = name.trim_matches(['[', ']']).parse::<std::net::IpAddr>();
    name.eq_ignore_ascii_case("localhost") || address.is_ok_and(|address| address.is_loopback())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(loopback: bool, uri: &str, headers: &[(&'static str, &str)]) -> Result<(), Refusal> {
        let access = Access { token: Some("secret".to_owned()), loopback, allowed_hosts: vec![] };
        let headers =
            headers.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()));
        let (uri, headers) = (uri.parse().unwrap(), headers.collect());
        access.check_address(&uri, &headers).and(access.check_token(&uri, &headers))
    }

    #[test]
    fn loopback_answers_only_as_localhost() {
        let ask = |host| check(true, "/?token=secret", &[("host", host)]);
        for host in ["localhost", "LOCALHOST:9", "127.0.0.1:65535", "[::1]:8080", "[::1]"] {
            assert_eq!(ask(host), Ok(()), "{host}");
        }
        for host in ["example.test", "localhost.example.test:80", "127.0.0.1.example.test", ""] {
            assert_eq!(ask(host), Err(FOREIGN_HOST), "{host}");
        }
    }

    #[test]
    fn only_our_own_pages_may_ask() {
        let from =
            |origin| check(true, "/?token=secret", &[("host", "localhost:1"), ("origin", origin)]);
        assert_eq!(from("http://localhost:1"), Ok(()));
        for origin in ["http://localhost:2", "https://example.test", "null"] {
            assert_eq!(from(origin), Err(FOREIGN_ORIGIN), "{origin}");
        }
    }

    #[test]
    fn every_address_needs_the_token() {
        for (loopback, host) in [(true, "localhost"), (false, "box:1")] {
            let ask = |uri, more: &[_]| check(loopback, uri, &[&[("host", host)], more].concat());
            assert_eq!(ask("/?run=1&token=secret", &[]), Ok(()));
            for value in ["Bearer secret", "token secret"] {
                assert_eq!(ask("/", &[("authorization", value)]), Ok(()));
            }
            for uri in ["/", "/?token=", "/?token=secre", "/?token=secrets"] {
                assert_eq!(ask(uri, &[]), Err(NO_TOKEN), "{uri}");
            }
            for header in [("authorization", "Bearer "), ("cookie", "token=secret")] {
                assert_eq!(ask("/", &[header]), Err(NO_TOKEN), "{header:?}");
            }
        }
    }
}
