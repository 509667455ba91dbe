//! The flags of `ttl-trace serve --hosted`.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use ttl_store::{HostedStore, Quotas};

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "For a team")]
pub struct Hosted {
    /// Let visitors upload reports with no account. Each sees their own and those whose link they
    /// are given, and nothing else of this machine
    #[arg(long, conflicts_with_all = ["path", "profiler_path", "performance_path", "tt_metal_home"])]
    hosted: bool,
    /// Where to keep the uploads [default: ttl-tools-hosted in $XDG_DATA_HOME or ~/.local/share]
    #[arg(long, value_name = "DIR", requires = "hosted")]
    store: Option<PathBuf>,
    /// The most that one upload may hold, once unpacked
    #[arg(long, value_name = "SIZE", default_value = "2GiB", value_parser = size, requires = "hosted")]
    upload_quota: u64,
    /// The most that one visitor's uploads may take
    #[arg(long, value_name = "SIZE", default_value = "5GiB", value_parser = size, requires = "hosted")]
    visitor_quota: u64,
    /// The most that all uploads may take
    #[arg(long, value_name = "SIZE", default_value = "50GiB", value_parser = size, requires = "hosted")]
    store_quota: u64,
    /// How long an upload is kept, such as 12h or 90d
    #[arg(long, value_name = "TIME", default_value = "30d", value_parser = time, requires = "hosted")]
    expire_after: Duration,
}

fn size(text: &str) -> Result<u64, &'static str> {
    let bytes = parse_size::parse_size(text).ok().filter(|&bytes| bytes > 0);
    bytes.ok_or("give a size above 0, such as 500MiB or 2GiB")
}

fn time(text: &str) -> Result<Duration, &'static str> {
    let time = humantime::parse_duration(text).ok().filter(|time| time.as_secs() > 0);
    time.ok_or("give a time of a second or more with its unit, such as 12h or 90d")
}

impl Hosted {
    /// `None` without `--hosted`.
    pub fn store(&self) -> ttl_store::Result<Option<Arc<HostedStore>>> {
        let quotas = Quotas {
            upload: self.upload_quota,
            visitor: self.visitor_quota,
            store: self.store_quota,
            lifetime: self.expire_after,
        };
        self.hosted.then(|| HostedStore::open(self.store.as_deref(), quotas)).transpose()
    }
}
