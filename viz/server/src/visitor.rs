//! A visitor of a hosted server, who is whoever holds a cookie with a random secret.

use axum::http::{HeaderMap, HeaderValue, header};
use ttl_store::Owner;

use crate::access::random_secret;
use crate::failure::{Answer, Failure};

const COOKIE: &str = "ttl-visitor=";
/// The longest that browsers allow. Every answer begins it anew.
const LIFETIME_SECONDS: u64 = 400 * 86_400;

#[derive(Clone, Copy)]
pub(crate) struct Visitor {
    secret: u128,
    /// The request came without a cookie.
    pub is_new: bool,
    /// The browser reached a proxy by HTTPS.
    is_secure: bool,
}

impl Visitor {
    pub fn of(headers: &HeaderMap) -> Answer<Self> {
        // Another program on this host may have set a cookie that is not ASCII.
        let lines = headers.get_all(header::COOKIE).into_iter();
        let mut cookies = lines.flat_map(|line| line.as_bytes().split(|&byte| byte == b';'));
        let known = cookies.find_map(|cookie| {
            let digits = str::from_utf8(cookie).ok()?.trim().strip_prefix(COOKIE)?;
            u128::from_str_radix(digits, 16).ok().filter(|_| digits.len() == 32)
        });
        Ok(Self {
            secret: known.map_or_else(random_secret, Ok).map_err(Failure::internal)?,
            is_new: known.is_none(),
            is_secure: headers.get("x-forwarded-proto").is_some_and(|scheme| scheme == "https"),
        })
    }

    pub fn owner(&self) -> Owner {
        Owner::of_secret(self.secret)
    }

    /// `Lax` lets the cookie come along when a link in a chat or a mail is followed.
    pub fn cookie(&self, base_path: &str) -> Option<HeaderValue> {
        let (secret, secure) = (self.secret, if self.is_secure { "; Secure" } else { "" });
        let path = if base_path.is_empty() { "/" } else { base_path };
        let traits = format!("Max-Age={LIFETIME_SECONDS}; HttpOnly; SameSite=Lax{secure}");
        format!("{COOKIE}{secret:032x}; Path={path}; {traits}").try_into().ok()
    }
}
