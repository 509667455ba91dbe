//! Turns what `ssh` said into a cause and something to do.

use ttl_analysis::text::printable;

use super::Remote;
use super::session::{Ending, NO_ACCESS, NO_SUCH_PATH, NO_TOOLS};
use crate::Error;

/// The status with which `ssh` reports a failure of its own.
const SSH_FAILED: i32 = 255;

pub(super) fn explain(remote: &Remote, ending: &Ending) -> Error {
    let (host, path, login) = (&remote.host, printable(&remote.path), login_command(remote));
    let said = |words: &[&str]| words.iter().any(|word| ending.complaints.contains(word));
    let cause = match ending.status {
        Some(NO_SUCH_PATH) => format!(
            "{host} has no `{path}`. Check the path, which starts at the home folder unless it \
             begins with /"
        ),
        Some(NO_ACCESS) => format!("this user may not read `{path}` on {host}. Check its owner"),
        Some(NO_TOOLS) => {
            format!("{host} lacks GNU find or tar. Install them, or upload the report instead")
        }
        Some(SSH_FAILED) if said(&["HOST IDENTIFICATION HAS CHANGED", "REVOKED HOST KEY"]) => {
            format!(
                "the host key of {host} has changed, so this may be another machine. Ask whoever \
                 runs it; if the change is genuine, `{login}` shows how to remove the old key"
            )
        }
        Some(SSH_FAILED) if said(&["Host key verification failed"]) => format!(
            "the host key of {host} is not known. Run `{login}` once in a terminal, check the \
             fingerprint and accept it"
        ),
        Some(SSH_FAILED) if said(&["Permission denied (", "Too many authentication"]) => format!(
            "{host} accepted none of your keys. Check the user and the identity file; a key with \
             a passphrase needs `ssh-add` first, and a password cannot be used"
        ),
        Some(SSH_FAILED) if said(&["Could not resolve hostname"]) => {
            format!("no machine is called {host}. Check the name, and your VPN")
        }
        Some(SSH_FAILED) if said(&["connect to host", "during banner exchange"]) => {
            format!("cannot reach {host}. Check the port, your VPN, and that sshd runs there")
        }
        Some(SSH_FAILED) if said(&["configuration option", "config file", "Bad owner"]) => {
            "ssh cannot use its configuration. Mend the file that it names".to_owned()
        }
        Some(SSH_FAILED) | None => {
            format!("the connection to {host} was lost. Nothing here has changed; try again")
        }
        Some(_) if said(&["find: ", "tar: "]) => format!(
            "cannot read all of `{path}` on {host}. Nothing here has changed; check the files' \
             permissions, or try again when the run has ended"
        ),
        Some(_) => format!("{host} did not run our command. Check that `{login}` gives a shell"),
    };
    let lines = ending.complaints.lines().map(str::trim).filter(|line| !line.is_empty());
    let mut last = Vec::from_iter(lines.rev().take(2).map(printable));
    last.reverse();
    let message =
        if last.is_empty() { cause } else { format!("{cause}.\nssh said: {}", last.join(" ")) };
    Error::Ssh(message)
}

/// Gives a command for the user to paste.
fn login_command(remote: &Remote) -> String {
    let quoted = |word: String| {
        let is_plain = word.chars().all(|c| c.is_ascii_alphanumeric() || "/._-@:".contains(c));
        if is_plain { word } else { format!("'{}'", word.replace('\'', r"'\''")) }
    };
    let words = remote.arguments().into_iter().filter(|word| word != "--").map(quoted);
    format!("ssh {}", Vec::from_iter(words).join(" "))
}
