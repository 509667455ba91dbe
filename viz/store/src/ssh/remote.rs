//! A path on another machine, and how to get there.

use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use ttl_analysis::text::printable;

use crate::{Error, Result, Store};

/// What is left out comes from the user's SSH configuration.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
pub struct Remote {
    pub host: String,
    pub user: Option<String>,
    pub port: Option<u16>,
    /// It is absolute, or starts at the home folder.
    #[serde(default)]
    pub path: String,
    /// A private key on this machine.
    pub identity: Option<PathBuf>,
    /// This is read in place of `~/.ssh/config`.
    pub ssh_config: Option<PathBuf>,
}

/// `[USER@]HOST:PATH`, with an IPv6 address in brackets.
impl FromStr for Remote {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let colon = text.find(':').unwrap_or(0);
        let end = if text[..colon].contains('[') { text.find("]:").map(|at| at + 1) } else { None };
        let (login, path) = text.split_at(end.unwrap_or(colon));
        if login.is_empty() {
            let text = printable(text);
            return Err(Error::Invalid(format!("`{text}` is not [USER@]HOST:PATH")));
        }
        let (user, host) = login.rsplit_once('@').map_or((None, login), |(u, h)| (Some(u), h));
        Ok(Self {
            host: host.trim_matches(['[', ']']).to_owned(),
            user: user.map(str::to_owned),
            path: path[1..].to_owned(),
            ..Self::default()
        })
    }
}

impl fmt::Display for Remote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let user = self.user.as_ref().map(|user| format!("{user}@")).unwrap_or_default();
        let (open, close) = if self.host.contains(':') { ("[", "]") } else { ("", "") };
        write!(f, "{user}{open}{}{close}:{}", self.host, printable(&self.path))
    }
}

impl Remote {
    /// Gives a copy that is safe to hand to `ssh` from any folder.
    pub(crate) fn checked(&self, store: &Store) -> Result<Self> {
        check_word("host", &self.host, ":")?;
        self.user.iter().try_for_each(|user| check_word("user", user, "@"))?;
        if self.port == Some(0) {
            return Err(Error::Invalid("a port is a number from 1 to 65535".to_owned()));
        }
        if self.path.contains(['\n', '\0']) || self.path.len() > 4096 {
            return Err(Error::Invalid("a path is one line of at most 4,096 bytes".to_owned()));
        }
        let file = |what, path: &Option<PathBuf>| {
            path.as_deref().map(|path| local_file(what, path, store)).transpose()
        };
        Ok(Self {
            identity: file("identity file", &self.identity)?,
            ssh_config: file("SSH config", &self.ssh_config)?,
            ..self.clone()
        })
    }

    /// The options that say where and who, and last the host.
    pub(super) fn arguments(&self) -> Vec<String> {
        let shown = |path: &Option<PathBuf>| path.as_ref().map(|path| path.display().to_string());
        let options = [
            ("-F", shown(&self.ssh_config)),
            ("-i", shown(&self.identity)),
            ("-p", self.port.map(|port| port.to_string())),
            ("-l", self.user.clone()),
            ("--", Some(self.host.clone())),
        ];
        let given = options.into_iter().filter_map(|(flag, value)| Some([flag.to_owned(), value?]));
        given.flatten().collect()
    }

    /// The path as the remote script takes it: from the home folder, and never like an option.
    pub(super) fn script_path(&self) -> String {
        match self.path.strip_prefix("~/").unwrap_or(&self.path) {
            "~" => ".".to_owned(),
            absolute if self.path.starts_with('/') => absolute.to_owned(),
            relative => format!("./{relative}"),
        }
    }
}

/// A configuration may put either word into a `ProxyCommand`, which a shell runs.
fn check_word(what: &str, word: &str, also: &str) -> Result<()> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c) || also.contains(c);
    if !word.is_empty() && word.len() < 256 && !word.starts_with('-') && word.chars().all(is_plain)
    {
        return Ok(());
    }
    Err(Error::Invalid(format!(
        "\"{}\" is not a {what} name, which has only letters, digits and `._-{also}`, and does not \
         begin with `-`. Anything else can go under a Host in your SSH config",
        printable(word)
    )))
}

fn local_file(what: &str, path: &Path, store: &Store) -> Result<PathBuf> {
    let from_home = path.strip_prefix("~").ok().zip(dirs::home_dir());
    let path = from_home.map_or_else(|| path.to_owned(), |(rest, home)| home.join(rest));
    let refusal = |cause: String| {
        Error::Invalid(format!("cannot use {} as the {what}: {cause}", path.display()))
    };
    let real = path.canonicalize().map_err(|cause| refusal(cause.to_string()))?;
    // A configuration can name commands to run, so it may not be one that came with a report.
    if store.root().canonicalize().is_ok_and(|root| real.starts_with(root)) {
        return Err(refusal("it lies in the store of reports".to_owned()));
    }
    std::path::absolute(&path).map_err(|cause| refusal(cause.to_string()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_target_splits_at_the_first_colon_after_the_host() {
        for (text, user, host, path, for_script) in [
            ("box:", None, "box", "", "./"),
            ("box:~", None, "box", "~", "."),
            ("me@box:~/a b", Some("me"), "box", "~/a b", "./a b"),
            ("me@corp@box:-x@y:[z]:", Some("me@corp"), "box", "-x@y:[z]:", "./-x@y:[z]:"),
            ("me@[::1]:/a:b", Some("me"), "::1", "/a:b", "/a:b"),
        ] {
            let remote: Remote = text.parse().unwrap();
            assert_eq!((remote.user.as_deref(), &*remote.host, &*remote.path), (user, host, path));
            assert_eq!((&*remote.script_path(), &*remote.to_string()), (for_script, text));
        }
        assert!(["", "box", ":path"].iter().all(|text| text.parse::<Remote>().is_err()));
    }
}
