//! What the server prints when it starts: above all, how to reach it from a laptop.

use std::env;
use std::io::IsTerminal;
use std::net::{IpAddr, SocketAddr};
use std::path::Path;

use ttl_analysis::text::{printable, wrap};
use ttl_store::HostedStore;

/// The facts about this machine that the advice depends on.
#[derive(Clone, Debug, Default)]
pub struct Surroundings {
    pub in_container: bool,
    /// The first address that is not loopback.
    pub address: Option<IpAddr>,
    /// `user@host`, if we were reached over SSH.
    pub login: Option<String>,
    pub has_terminal: bool,
}

impl Surroundings {
    pub fn detect() -> Self {
        let in_container =
            ["/.dockerenv", "/run/.containerenv"].iter().any(|mark| Path::new(mark).exists())
                || env::var_os("KUBERNETES_SERVICE_HOST").is_some();
        let mut addresses = if_addrs::get_if_addrs()
            .unwrap_or_default()
            .into_iter()
            .map(|interface| interface.ip());
        let login = || {
            let connection = env::var("SSH_CONNECTION").ok()?;
            Some(format!("{}@{}", env::var("USER").ok()?, connection.split(' ').nth(2)?))
        };
        Self {
            in_container,
            address: addresses.find(|address| address.is_ipv4() && !address.is_loopback()),
            // A container's user and address are not those that one logs in with.
            login: login().filter(|_| !in_container),
            has_terminal: std::io::stdin().is_terminal(),
        }
    }
}

fn how_to_stop(here: &Surroundings) -> String {
    format!("\nPress {}Ctrl-C to stop.\n", if here.has_terminal { "Enter or " } else { "" })
}

/// `page` is the URL's path.
pub(crate) fn hosted(
    bound: SocketAddr,
    page: &str,
    store: &HostedStore,
    here: &Surroundings,
) -> String {
    let terms = format!(
        "Hosting reports for a team. Visitors need no account, and each sees only their own uploads \
         and those whose link they are given. {}",
        store.quotas
    );
    let mut lines = wrap(&terms, 96);
    lines.push(format!("Uploads are kept in {}", printable(&store.root().to_string_lossy())));
    let url = |ip| format!("    http://{}{page}", SocketAddr::new(ip, bound.port()));
    let local_url = format!("    http://localhost:{}{page}", bound.port());
    let is_localhost = bound.ip().is_unspecified() || bound.ip() == IpAddr::from([127, 0, 0, 1]);
    lines.extend(["\nOpen".into(), if is_localhost { local_url } else { url(bound.ip()) }]);
    if bound.ip().is_loopback() {
        lines.push(
            "\nOnly this machine can reach it. For the team, put it behind a proxy such as nginx, or \
             pass --host."
                .into(),
        );
    } else if let Some(address) = here.address.filter(|_| bound.ip().is_unspecified()) {
        lines.extend(["or from another machine".into(), url(address)]);
    }
    lines.push(how_to_stop(here));
    lines.join("\n")
}

/// `page` is the URL's path, with the token.
pub(crate) fn text(bound: SocketAddr, page: &str, here: &Surroundings) -> String {
    let port = bound.port();
    let login = here.login.as_deref().unwrap_or("<user>@<server>");
    let tunnel = |address: IpAddr| {
        format!("    ssh -N -L {port}:{} {login}", SocketAddr::new(address, port))
    };
    let url = |host: &str| format!("    http://{host}{page}");
    let local_url = url(&format!("localhost:{port}"));
    let loopback = IpAddr::from([127, 0, 0, 1]);

    let mut lines = Vec::new();
    let is_localhost = bound.ip().is_unspecified() || bound.ip() == loopback;
    lines.extend([
        "\nOpen".into(),
        if is_localhost { local_url.clone() } else { url(&bound.to_string()) },
    ]);
    match here.address.filter(|_| here.in_container) {
        Some(container) if bound.ip().is_loopback() => lines.extend([
            "\nThis is a container, whose loopback cannot be reached from outside. Start again with".into(),
            format!("    --host {container} --port {port}"),
            "and on your own machine run".into(),
            tunnel(container),
            "If the container shares its host's network, it is enough to run".into(),
            tunnel(bound.ip()),
        ]),
        container => {
            let target = if bound.ip().is_unspecified() { container.unwrap_or(loopback) } else { bound.ip() };
            lines.extend(["\nFrom another machine, first run".into(), tunnel(target)]);
            lines.extend((!is_localhost).then(|| format!("and there open\n{local_url}")));
        }
    }
    lines.push(how_to_stop(here));
    lines.join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn banner(bound: &str, in_container: bool) -> String {
        let here = Surroundings {
            in_container,
            address: "172.17.0.2".parse().ok(),
            ..Surroundings::default()
        };
        text(bound.parse().unwrap(), "/?token=T", &here)
    }

    #[test]
    fn on_a_plain_machine_the_tunnel_ends_at_loopback() {
        for bound in ["127.0.0.1:81", "0.0.0.0:81"] {
            let text = banner(bound, false);
            assert!(text.contains("ssh -N -L 81:127.0.0.1:81 <user>@<server>"), "{text}");
            assert!(
                text.contains("http://localhost:81/?token=T") && !text.contains("172."),
                "{text}"
            );
        }
    }

    #[test]
    fn in_a_container_the_tunnel_ends_at_its_address() {
        for bound in ["127.0.0.1:81", "0.0.0.0:81", "172.17.0.2:81"] {
            let text = banner(bound, true);
            assert!(text.contains("ssh -N -L 81:172.17.0.2:81 "), "{text}");
            assert_eq!(
                text.contains("--host 172.17.0.2 --port 81"),
                bound.starts_with("127."),
                "{text}"
            );
        }
    }
}
