//! The examples at the end of each `--help`.

pub const ALL: &str = "\
Examples:
  ttl-trace serve --path generated        everything there, in a browser
  ttl-trace lines                         the last run of ttlc, line by line
  ttl-trace ops --path REPORT             which op is slow
  ttl-trace memory --path REPORT          why L1 is full
  ttl-trace diff BEFORE AFTER             what a change did";

pub const LINES: &str = "\
Examples:
  ttl-trace lines                                   the last run of ttlc
  ttl-trace lines --launches none                   only its table of operations
  ttl-trace lines --only softmax --launches all     every launch of one operation
  ttl-trace lines --path logs --source program.py   a log of TT-Lang's own profiler";

pub const SIGNPOSTS: &str = "\
Examples:
  ttl-trace signposts                     the last run of ttlc --signpost-profile
  ttl-trace signposts --path logs --json";

pub const ZONES: &str = "\
Examples:
  ttl-trace zones --top 10                          the zones with the most time
  ttl-trace zones --by node --name KERNEL           which nodes are slow
  ttl-trace zones --by launch --risc TRISC --json";

pub const SUMMARY: &str = "\
Examples:
  ttl-trace summary                       the last run of ttlc --perf-dump
  ttl-trace summary --names add,matmul    with a name for each launch";

pub const OPS: &str = "\
Examples:
  ttl-trace ops --no-table                          the slowest ops, and what to try
  ttl-trace ops --ignore-signposts --group-by op
  ttl-trace ops --id-range 2-40 --csv ops.csv";

pub const MEMORY: &str = "\
Examples:
  ttl-trace memory                        the peak, what to free, and any failed allocation
  ttl-trace memory --op 2                 one operation";

pub const NOC: &str = "\
Examples:
  ttl-trace noc --links 5                 the five hottest links of each trace
  ttl-trace noc -o npe_viz                timelines in tt-npe's format";

pub const EXPORT: &str = "\
Examples:
  ttl-trace export --format perfetto -o run.pftrace   for ui.perfetto.dev
  ttl-trace export --format parquet -o tables         for DuckDB or Spark
  ttl-trace export --format html -o report.html       a page of the viewer, to send";

pub const DIFF: &str = "\
Examples:
  ttl-trace diff BEFORE AFTER                       two folders of ttlc --out
  ttl-trace diff BEFORE AFTER --fail-above 5        as a gate in CI";

pub const SERVE: &str = "\
Examples:
  ttl-trace serve                         the newest run, with the others in a list
  ttl-trace serve --path before --path after
  ttl-trace serve --profiler-path MEMORY_REPORT --performance-path PERFORMANCE_REPORT
  ttl-trace serve --hosted --port 8000    for a team, whose members upload their own reports";

pub const SYNC: &str = "\
Examples:
  ttl-trace sync me@box:tt-metal/generated --list       the reports there
  ttl-trace sync me@box:tt-metal/generated --save box   copy them all, and remember the way
  ttl-trace sync box                                    again, only what changed";

pub const MCP: &str = "\
Examples:
  ttl-trace mcp                                 the command to give an agent's MCP settings
  claude mcp add ttl-trace -- ttl-trace mcp     which this does for Claude Code";

pub const COMPLETIONS: &str = "\
Examples:
  source <(ttl-trace completions bash)
  ttl-trace completions fish > ~/.config/fish/completions/ttl-trace.fish";
