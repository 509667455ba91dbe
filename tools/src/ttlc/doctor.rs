//! `ttlc doctor`: what is on this machine, and how to get what is not.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fmt, fs};

use anstyle::{AnsiColor, Style};
use anyhow::{Context, ensure};
use serde::{Deserialize, Serialize};
use ttl_analysis::text::wrap;
use ttl_analysis::warning::{Warning, WarningKind};

use super::{packages, program};
use crate::trace::console;

const CARDS: &str = "/dev/tenstorrent";
const SWITCH_PREFIXES: [&str; 4] = ["TTLANG_", "TTLC_", "TT_METAL_", "TTNN_CONFIG"];
/// These are on at 1, and off at any other value.
const ON_OFF_SWITCHES: [&str; 7] = [
    "TTLANG_AUTO_PROFILE",
    "TTLANG_SIGNPOST_PROFILE",
    "TTLANG_PERF_DUMP",
    "TTLANG_PERF_SERV",
    "TT_METAL_DEVICE_PROFILER",
    "TT_METAL_PROFILER_MID_RUN_DUMP",
    "TT_METAL_DEVICE_PROFILER_NOC_EVENTS",
];

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The Python to look into [default: the active environment's]
    #[arg(long, value_name = "EXE")]
    python: Option<OsString>,
    /// Print JSON instead of text
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum State {
    Found,
    /// Only some uses need it.
    Absent,
    /// No program can run until it is mended.
    Problem,
}

#[derive(Serialize)]
struct Check {
    name: &'static str,
    state: State,
    detail: String,
}

#[derive(Serialize)]
struct Checkup {
    checks: Vec<Check>,
    /// What `auto` would take. `None` if no program could run.
    device: Option<&'static str>,
    compiler: Option<&'static str>,
    warnings: Vec<Warning>,
}

/// What `ttl_tools/installed.py` finds.
#[derive(Deserialize)]
struct Installed {
    python: String,
    ttnn: Option<String>,
    has_profiler: bool,
    tt_lang: Option<String>,
    numpy: Option<String>,
    torch: Option<String>,
}

impl Args {
    pub fn run(self) -> anyhow::Result<()> {
        let checkup = Checkup::new(&self.python.unwrap_or_else(program::active_python));
        console::print(&checkup, &checkup.warnings, self.json)?;
        ensure!(checkup.device.is_some(), "ttlc cannot run a program until each problem is mended");
        Ok(())
    }
}

impl Check {
    fn new(name: &'static str, found: Option<String>, lack: State, remedy: &str) -> Self {
        match found {
            Some(detail) => Self { name, state: State::Found, detail },
            None => Self { name, state: lack, detail: remedy.to_owned() },
        }
    }

    fn of(name: &'static str, outcome: anyhow::Result<String>, lack: State) -> Self {
        let remedy = outcome.as_ref().err().map(|error| format!("{error:#}")).unwrap_or_default();
        Self::new(name, outcome.ok(), lack, &remedy)
    }
}

impl Checkup {
    fn new(python: &OsStr) -> Self {
        let has_card = Path::new(CARDS).exists();
        let without_ttnn = if has_card { State::Problem } else { State::Absent };
        let detail = format!("{}, built in", ttl_emulator::clang_version());
        let mut checks = vec![Check { name: "clang", state: State::Found, detail }];
        let mut compiler = "builtin";
        match installed(python) {
            Ok(installed) => {
                compiler = if installed.tt_lang.is_some() { "tt-lang" } else { compiler };
                checks.extend(installed.checks(without_ttnn));
            }
            Err(error) => checks.push(Check::of("Python", Err(error), State::Problem)),
        }
        let chips = fs::read_dir(CARDS).map(|chips| format!("{} under {CARDS}", chips.count()));
        let no_card = format!(
            "there is no {CARDS}, so kernels run on the emulator. A card needs the tt-kmd driver, \
             and in a container --device {CARDS}"
        );
        let no_ssh = "only `ttl-trace sync` needs it: sudo apt-get install openssh-client";
        let ssh = Command::new("ssh").arg("-V").output().ok().map(|said| first_line(&said.stderr));
        checks.extend([
            Check::new("card", chips.ok(), State::Absent, &no_card),
            Check::new("ssh", ssh, State::Absent, no_ssh),
            Check::of("cache", cache(), State::Absent),
            Check::new(
                "switches",
                switches(),
                State::Absent,
                "none is set; ttlc sets those it needs",
            ),
        ]);
        let can_run = checks.iter().all(|check| check.state != State::Problem);
        Self {
            checks,
            device: can_run.then_some(if has_card { "card" } else { "emulator" }),
            compiler: can_run.then_some(compiler),
            warnings: misspelt_switches(),
        }
    }
}

impl Installed {
    fn checks(self, without_ttnn: State) -> Vec<Check> {
        let optional = |name, found, remedy| Check::new(name, found, State::Absent, remedy);
        let no_ttnn = "a card needs it: pip install ttnn. The emulator has a stand-in";
        let no_profiler = "this build of ttnn has none, so a card gives counters, but no zones or \
                           NoC traces. For those, build tt-metal with Tracy";
        let profiler = self.ttnn.is_some().then(|| {
            optional("profiler", self.has_profiler.then(|| "in ttnn".to_owned()), no_profiler)
        });
        let mut checks = vec![
            optional("Python", Some(self.python), ""),
            optional("numpy", self.numpy, "only for programs that import it: pip install numpy"),
            optional("torch", self.torch, "only for programs that import it: pip install torch"),
            optional("tt-lang", self.tt_lang, "only for --compiler tt-lang: pip install tt-lang"),
            Check::new("ttnn", self.ttnn, without_ttnn, no_ttnn),
        ];
        checks.extend(profiler);
        checks
    }
}

fn first_line(output: &[u8]) -> String {
    String::from_utf8_lossy(output).lines().next().unwrap_or_default().to_owned()
}

/// What a command prints, or why it did not.
fn output_of(command: &mut Command) -> anyhow::Result<Vec<u8>> {
    let name = command.get_program().display().to_string();
    let output = command.stdin(Stdio::null()).output().context(format!("cannot run {name}"))?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    let cause = complaint.lines().last().map_or(output.status.to_string(), str::to_owned);
    ensure!(output.status.success(), "{name} failed: {cause}");
    Ok(output.stdout)
}

fn installed(python: &OsStr) -> anyhow::Result<Installed> {
    // The version first, since an older Python could not parse the rest.
    const SCRIPT: &str = "import sys\n\
        if sys.hexversion < 0x030A0000: sys.exit('it is version %d.%d' % sys.version_info[:2])\n\
        sys.path[0] = sys.argv[1]\n\
        from ttl_tools import installed\n\
        installed.describe()";
    let ours = packages::unpack()?.join("ttl_tools");
    let printed = output_of(Command::new(python).args(["-c", SCRIPT]).arg(ours));
    let printed =
        printed.map_err(|e| anyhow::anyhow!("{e:#}. Name Python 3.10 or later with --python"))?;
    // A site's start-up code may print too.
    let last = printed.trim_ascii().rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
    serde_json::from_slice(last).context(format!("{} does not answer as Python", python.display()))
}

fn cache() -> anyhow::Result<String> {
    let remedy = "each run builds its kernels anew; set XDG_CACHE_HOME to a writable folder";
    let folder = ttl_emulator::cache_folder().context(remedy)?;
    fs::create_dir_all(&folder).and_then(|()| tempfile::tempfile_in(&folder)).context(remedy)?;
    Ok(folder.display().to_string())
}

fn switches() -> Option<String> {
    let all = env::vars_os().map(|(name, value)| format!("{}={}", name.display(), value.display()));
    let mut set = Vec::from_iter(all.filter(|s| SWITCH_PREFIXES.iter().any(|p| s.starts_with(p))));
    set.sort();
    (!set.is_empty()).then(|| set.join(" "))
}

fn misspelt_switches() -> Vec<Warning> {
    let misspelt = |name: &&str| {
        let value = env::var(name).ok().filter(|value| !["", "0", "1"].contains(&&**value))?;
        Some(Warning::new(
            WarningKind::SwitchValue,
            format!("{name}={value} leaves it off; set it to 1"),
        ))
    };
    ON_OFF_SWITCHES.iter().filter_map(misspelt).collect()
}

impl fmt::Display for Checkup {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Check { name, state, detail } in &self.checks {
            let (word, style) = match state {
                State::Found => ("found", AnsiColor::Green.on_default()),
                State::Absent => ("absent", Style::new().dimmed()),
                State::Problem => ("PROBLEM", AnsiColor::Red.on_default().bold()),
            };
            let detail = wrap(detail, 80).join(&format!("\n{:19}", ""));
            writeln!(out, "{name:<10}{style}{word:<9}{style:#}{detail}")?;
        }
        let Some((device, compiler)) = self.device.zip(self.compiler) else { return Ok(()) };
        writeln!(out, "\nReady: ttlc will use --device {device} and --compiler {compiler}.")
    }
}
