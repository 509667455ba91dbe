//! The flags by which `ops` and `diff` choose a part of an ops CSV.

use ttl_analysis::ops::report::{Options, PassChoice};

#[derive(Debug, clap::Args)]
pub struct Part {
    /// The pass of this number, the typical warm one, or the sum of all [default: warm]
    #[arg(long, value_name = "N|warm|all")]
    pass: Option<PassChoice>,
    /// Only the region of this name or path, as `mlp start` and `mlp end` mark one
    #[arg(long, value_name = "NAME")]
    region: Option<String>,
    /// Begin after the first signpost of this name [default: after the last signpost, unless that
    /// closes a region]
    #[arg(long, value_name = "NAME")]
    start_signpost: Option<String>,
    /// End before the next signpost of this name
    #[arg(long, value_name = "NAME")]
    end_signpost: Option<String>,
    /// Take the whole file, with all its passes
    #[arg(long)]
    ignore_signposts: bool,
}

impl Part {
    pub fn options(&self) -> Options {
        Options {
            pass: self.pass,
            region: self.region.clone(),
            start_signpost: self.start_signpost.clone(),
            end_signpost: self.end_signpost.clone(),
            ignore_signposts: self.ignore_signposts,
            ..Options::default()
        }
    }
}
