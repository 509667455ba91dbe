//! Who may ask what.
//!
//! On loopback, anyone on the machine may read, but a web page from elsewhere may not: `Origin`
//! gives away its scripts, and `Host` a name of its own that it has pointed at loopback. Changing
//! anything, and everything on another address, needs the token. There a cookie holds it for
//! reading, since a page cannot add it to the requests for its own scripts.

use axum::http::{HeaderMap, HeaderValue, Method, StatusCode, Uri, header};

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
const NO_TOKEN: Refusal = (StatusCode::FORBIDDEN, "This needs the token in the printed URL.\n");

/// 128 bits, in hexadecimal.
fn random_word() -> Result<String, Error> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(Error::Token)?;
    Ok(format!("{:032x}", u128::from_le_bytes(bytes)))
}

impl Access {
    pub fn new(loopback: bool) -> Result<Self, Error> {
        Ok(Self { token: random_word()?, loopback })
    }

    pub fn token(&self) -> &str {
        &self.token
    }

    pub fn check(&self, method: &Method, uri: &Uri, headers: &HeaderMap) -> Result<(), Refusal> {
        let text = |name| headers.get(name).map(|value| value.to_str().unwrap_or("?"));
        let host = text(header::HOST).unwrap_or_default();
        if self.loopback && !is_localhost(host) {
            return Err(FOREIGN_HOST);
        }
        let is_own = |origin: &str| {
            origin.split_once("://").is_some_and(|(_, o)| o.eq_ignore_ascii_case(host))
        };
        if !text(header::ORIGIN).is_none_or(is_own) {
            return Err(FOREIGN_ORIGIN);
        }
        if uri.path().to_ascii_lowercase().replace("%2e", ".").contains("..") {
            return Err(CLIMBS);
        }
        let in_header = text(header::AUTHORIZATION).and_then(|value| value.strip_prefix("Bearer "));
        let has_token = self.is_in(uri) || in_header.is_some_and(|offered| self.is_token(offered));
        let only_reads = matches!(*method, Method::GET | Method::HEAD);
        let mut cookies = text(header::COOKIE).unwrap_or_default().split(';');
        let may_read = self.loopback
            || cookies.any(|cookie| cookie.split_once('=').is_some_and(|(_, v)| self.is_token(v)));
        if has_token || (may_read && only_reads) { Ok(()) } else { Err(NO_TOKEN) }
    }

    /// Cookies know no ports, so each server's has a name of its own.
    pub fn cookie_for(&self, uri: &Uri) -> Option<HeaderValue> {
        let Self { token, loopback } = self;
        let cookie = format!("ttl-{}={token}; Path=/; HttpOnly; SameSite=Strict", &token[..6]);
        (!loopback && self.is_in(uri)).then(|| cookie.parse().ok())?
    }

    fn is_in(&self, uri: &Uri) -> bool {
        let pairs = uri.query().unwrap_or_default().split('&');
        pairs.filter_map(|pair| pair.strip_prefix("token=")).any(|offered| self.is_token(offered))
    }

    /// Takes as long wherever the first difference is.
    fn is_token(&self, offered: &str) -> bool {
        let differences =
            offered.bytes().zip(self.token.bytes()).fold(0, |all, (a, b)| all | (a ^ b));
        offered.len() == self.token.len() && differences == 0
    }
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

    fn check(
        loopback: bool,
        method: Method,
        uri: &str,
        headers: &[(&'static str, &str)],
    ) -> Result<(), Refusal> {
        let access = Access { token: "secret".to_owned(), loopback };
        let headers =
            headers.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()));
        access.check(&method, &uri.parse().unwrap(), &headers.collect())
    }

    #[test]
    fn loopback_answers_only_as_localhost() {
        for host in ["localhost", "LOCALHOST:9", "127.0.0.1:65535", "[::1]:8080", "[::1]"] {
            assert_eq!(check(true, Method::GET, "/", &[("host", host)]), Ok(()), "{host}");
        }
        for host in ["example.test", "localhost.example.test:80", "127.0.0.1.example.test", ""] {
            assert_eq!(
                check(true, Method::GET, "/?token=secret", &[("host", host)]),
                Err(FOREIGN_HOST)
            );
        }
    }

    #[test]
    fn only_our_own_pages_may_ask() {
        let from =
            |origin| check(true, Method::GET, "/", &[("host", "localhost:1"), ("origin", origin)]);
        assert_eq!(from("http://localhost:1"), Ok(()));
        for origin in ["http://localhost:2", "https://example.test", "null"] {
            assert_eq!(from(origin), Err(FOREIGN_ORIGIN), "{origin}");
        }
    }

    #[test]
    fn the_cookie_only_lets_one_read() {
        let headers = [("host", "box:1"), ("cookie", "other=1; ttl-secret=secret")];
        assert_eq!(check(false, Method::GET, "/", &headers), Ok(()));
        assert_eq!(check(false, Method::POST, "/", &headers), Err(NO_TOKEN));
    }

    #[test]
    fn changes_and_other_addresses_need_the_token() {
        for (loopback, method, host) in
            [(true, Method::POST, "localhost"), (false, Method::GET, "box:1")]
        {
            let ask = |uri, more: &[_]| {
                check(loopback, method.clone(), uri, &[&[("host", host)], more].concat())
            };
            assert_eq!(ask("/?run=1&token=secret", &[]), Ok(()));
            assert_eq!(ask("/", &[("authorization", "Bearer secret")]), Ok(()));
            for uri in ["/", "/?token=", "/?token=secre", "/?token=secrets"] {
                assert_eq!(ask(uri, &[]), Err(NO_TOKEN), "{uri}");
            }
        }
    }
}
