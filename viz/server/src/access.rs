//! Who may ask.
//!
//! Every route needs the token. Only the web app's own files, which hold no data, do not.
//!
//! No cookie stands in for the token. A browser sends a host's cookies to all of its ports, and so
//! would hand ours to any other user's server on `localhost`. The app keeps the token in local
//! storage, which belongs to one port.
//!
//! Web pages from elsewhere are refused as well: `Origin` gives away their scripts, and `Host` a
//! name of their own that they have pointed at loopback.

use axum::http::{HeaderMap, HeaderName, StatusCode, Uri, header};
use subtle::ConstantTimeEq;

use crate::Error;

pub(crate) struct Access {
    token: String,
    loopback: bool,
}

pub(crate) type Refusal = (StatusCode, &'static str);

const FOREIGN_HOST: Refusal = (
    StatusCode::FORBIDDEN,
    "This server answers only as localhost. Use the printed URL or an SSH tunnel.\n",
);
const FOREIGN_ORIGIN: Refusal =
    (StatusCode::FORBIDDEN, "Pages from other sites may not use this server.\n");
const CLIMBS: Refusal = (StatusCode::BAD_REQUEST, "A path may not hold `..`.\n");
const NO_TOKEN: Refusal = (
    StatusCode::FORBIDDEN,
    "This needs the token in the URL that the server printed. Open that URL, or from a script \
     send `?token=TOKEN` or `Authorization: Bearer TOKEN`.\n",
);

impl Access {
    pub fn new(loopback: bool) -> Result<Self, Error> {
        let mut bytes = [0; 16];
        getrandom::fill(&mut bytes).map_err(Error::Token)?;
        Ok(Self { token: format!("{:032x}", u128::from_le_bytes(bytes)), loopback })
    }

    pub fn token(&self) -> &str {
        &self.token
    }

    /// What every request must pass, even one for the app's own files.
    pub fn check_address(&self, uri: &Uri, headers: &HeaderMap) -> Result<(), Refusal> {
        let host = text(headers, header::HOST).unwrap_or_default();
        if self.loopback && !is_localhost(host) {
            return Err(FOREIGN_HOST);
        }
        let is_own = |origin: &str| {
            origin.split_once("://").is_some_and(|(_, o)| o.eq_ignore_ascii_case(host))
        };
        if !text(headers, header::ORIGIN).is_none_or(is_own) {
            return Err(FOREIGN_ORIGIN);
        }
        if uri.path().to_ascii_lowercase().replace("%2e", ".").contains("..") {
            return Err(CLIMBS);
        }
        Ok(())
    }

    pub fn check_token(&self, uri: &Uri, headers: &HeaderMap) -> Result<(), Refusal> {
        let pairs = uri.query().unwrap_or_default().split('&');
        let in_query = pairs.filter_map(|pair| pair.strip_prefix("token="));
        // The scheme is `Bearer`, or `token` for those who are used to Jupyter.
        let in_header = text(headers, header::AUTHORIZATION).and_then(|v| v.rsplit(' ').next());
        let is_right = |offered: &str| offered.as_bytes().ct_eq(self.token.as_bytes()).into();
        if in_query.chain(in_header).any(is_right) { Ok(()) } else { Err(NO_TOKEN) }
    }
}

fn text(headers: &HeaderMap, name: HeaderName) -> Option<&str> {
    headers.get(name).map(|value| value.to_str().unwrap_or("?"))
}

/// On any port, since a tunnel's near end may have another.
fn is_localhost(host: &str) -> bool {
    let name = match host.rsplit_once(':') {
        Some((name, port)) if port.parse::<u16>().is_ok() => name,
        _ => host,
    };
    let address = name.trim_matches(['[', ']']).parse::<std::net::IpAddr>();
    name.eq_ignore_ascii_case("localhost") || address.is_ok_and(|address| address.is_loopback())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(loopback: bool, uri: &str, headers: &[(&'static str, &str)]) -> Result<(), Refusal> {
        let access = Access { token: "secret".to_owned(), loopback };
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
