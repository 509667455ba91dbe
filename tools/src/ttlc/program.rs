//! Runs a Python program.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::{self, Path, PathBuf};
use std::process::{self, Command};
use std::time::UNIX_EPOCH;
use std::{env, io};

use anyhow::{Context, anyhow};

use super::cli::{Cli, Target, is_set};
use crate::host::{Claimant, LogsFolder};
use crate::trace::default_logs_folder;

/// Only returns if Python could not be started.
pub fn run(cli: &Cli) -> anyhow::Result<()> {
    let mut command = cli.platform.launcher()?;
    let (target, arguments) = cli.target();
    let (kind, text, name) = match target {
        Target::File(file) => ("file", file.as_os_str(), file.file_stem().unwrap_or_default()),
        Target::Module(name) => ("module", name, name),
        Target::Code(code) => ("code", code, "command".as_ref()),
    };
    command.args([&cli.platform.device, &cli.platform.compiler, kind]).arg(text).args(arguments);

    let switches = [
        ("TTLANG_AUTO_PROFILE", cli.profiles_lines()),
        ("TTLANG_SIGNPOST_PROFILE", cli.signpost_profile),
        ("TTLANG_PERF_DUMP", cli.perf_dump),
        ("TTLANG_PERF_SERV", cli.serve),
    ];
    command.envs(switches.into_iter().filter(|(_, on)| *on).map(|(name, _)| (name, "1")));
    let options = [
        ("TTLC_REPORT", cli.report.then(|| name.to_string_lossy().into_owned())),
        ("TTLC_HOST", cli.host.clone()),
        ("TTLC_PORT", cli.port.map(|port| port.to_string())),
        ("TTLC_PROBES", cli.probes.clone()),
        ("TTLC_BY_RISC", cli.by_risc.then(|| "1".to_owned())),
        ("TTLC_LAUNCHES", cli.launches.clone()),
        ("TTLC_ONLY", (!cli.only.is_empty()).then(|| cli.only.join(","))),
    ];
    command.envs(options.into_iter().filter_map(|(name, value)| Some((name, value?))));
    // Absolute, because the program may change its folder.
    if let Some(out) = cli.chosen_logs_folder() {
        command.env("TTLC_OUT", path::absolute(out).context("--out is not a path")?);
    }
    if let Some(folder) = cli.ir_folder() {
        command.env("TTLC_DUMP_IR", path::absolute(folder).context("--dump-ir is not a path")?);
    }
    let since_1970 = UNIX_EPOCH.elapsed().unwrap_or_default();
    let run = format!("{}-{}", process::id(), since_1970.as_nanos());
    // Here as well as in the host, since Python may fail before it starts one.
    if switches.iter().any(|(name, on)| *on || is_set(name)) || cli.report {
        let tt_metal_logs = cli.platform.is_card().then(default_logs_folder);
        let tt_metal_logs = tt_metal_logs.as_deref();
        let claimant = Claimant { run: Some(&run), emulates: None, tt_metal_logs };
        LogsFolder::announce(&cli.logs_folder(), claimant);
    }
    command.env("TTLC_RUN", run);

    if let Target::File(file) = target {
        std::fs::read(file).with_context(|| format!("cannot read {}", file.display()))?;
    }
    let error = command.exec();
    Err(cannot_run(&command, &error))
}

pub fn cannot_run(launcher: &Command, error: &io::Error) -> anyhow::Error {
    let python = launcher.get_program().display();
    anyhow!("cannot run {python}: {error}; name Python 3.10 or later with --python")
}

/// The activated environment's, else that of the one `ttlc` is installed in, else the PATH's.
pub fn active_python() -> OsString {
    let installed_in = || {
        let prefix = env::current_exe().ok()?.parent()?.parent()?.to_owned();
        // pipx's environment has none of the program's packages.
        let usable =
            prefix.join("pyvenv.cfg").exists() && !prefix.join("pipx_metadata.json").exists();
        usable.then(|| prefix.into_os_string())
    };
    [env::var_os("VIRTUAL_ENV"), installed_in()]
        .into_iter()
        .flatten()
        .map(|prefix| Path::new(&prefix).join("bin/python"))
        .find(|python| python.is_absolute() && python.exists())
        .map_or("python3".into(), PathBuf::into_os_string)
}
