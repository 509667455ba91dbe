//! `ttl-trace zones`.

use ttl_analysis::kernels::zones::{Filter, GroupBy, ZonesReport};
use ttl_chip::NocCoord;

use super::console;
use super::options::ReportOptions;

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    options: ReportOptions,
    /// Keep these apart instead of summing over them; several may be separated by commas
    #[arg(long, value_delimiter = ',', value_name = "WHAT")]
    by: Vec<Dimension>,
    /// Only zones whose name contains this; like the other filters, it may be repeated
    #[arg(long, value_name = "TEXT")]
    name: Vec<String>,
    /// Only RISCs whose name begins with this, such as NCRISC or TRISC
    #[arg(long, value_delimiter = ',')]
    risc: Vec<String>,
    /// Only this chip
    #[arg(long, value_delimiter = ',')]
    chip: Vec<u32>,
    /// Only the node at these NoC 0 coordinates
    #[arg(long, value_name = "X,Y", value_parser = parse_node)]
    node: Vec<NocCoord>,
    /// Only the launch with this run host ID
    #[arg(long, value_delimiter = ',', value_name = "ID")]
    launch: Vec<u64>,
    /// Only the N rows with the largest totals
    #[arg(long, value_name = "N")]
    top: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum Dimension {
    Launch,
    Chip,
    Node,
    /// Always kept apart
    Risc,
    /// The C++ file and line that opens the zone
    Site,
}

fn parse_node(text: &str) -> Result<NocCoord, &'static str> {
    let parse = || {
        let (x, y) = text.trim_matches(['(', ')']).split_once(',')?;
        Some(NocCoord::new(x.trim().parse().ok()?, y.trim().parse().ok()?))
    };
    parse().ok_or("expected two whole numbers, such as 1,2")
}

impl Args {
    pub fn run(self) -> anyhow::Result<()> {
        let [launch, chip, node, site] =
            [Dimension::Launch, Dimension::Chip, Dimension::Node, Dimension::Site]
                .map(|dimension| self.by.contains(&dimension));
        let by = GroupBy { launch, chip, node, site };
        let filter = Filter {
            names: self.name,
            riscs: self.risc,
            chips: self.chip,
            nodes: self.node,
            run_host_ids: self.launch,
        };
        let mut report = self.options.input.read(|logs| ZonesReport::new(logs, by, &filter))?;
        if let Some(count) = self.top {
            report.keep_top(count);
        }
        console::print(&report, &report.warnings, self.options.json)
    }
}
