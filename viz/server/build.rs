//! Builds the web app in `../web` into `OUT_DIR`, from where the server embeds it.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const INPUTS: [&str; 4] = ["index.html", "package-lock.json", "src", "vite.config.ts"];

fn main() {
    // Read when this runs, since a copied or shared `target` holds a script compiled elsewhere.
    let web = Path::new(&env::var_os("CARGO_MANIFEST_DIR").expect("cargo sets it")).join("../web");
    for input in INPUTS {
        println!("cargo::rerun-if-changed=../web/{input}");
    }
    let out = Path::new(&env::var_os("OUT_DIR").expect("cargo sets it")).join("web");
    if let Err(problem) = install(&web).and_then(|()| bundle(&web, &out)) {
        println!("cargo::error={problem}");
    }
}

/// The copy of the lock file is made last, so an install that was cut short is done again.
fn install(web: &Path) -> Result<(), String> {
    let (lock, installed) = (web.join("package-lock.json"), web.join("node_modules/.installed"));
    // Builds with different profiles may run at once, and share the packages.
    let _turn = fs::File::open(&lock).and_then(|file| file.lock().map(|()| file));
    if !installed.exists() || fs::read(&lock).ok() != fs::read(&installed).ok() {
        run(npm(web).args(["ci", "--include=dev", "--no-audit", "--no-fund"]))?;
        fs::copy(&lock, &installed).map_err(|cause| format!("{}: {cause}", installed.display()))?;
    }
    Ok(())
}

fn bundle(web: &Path, out: &Path) -> Result<(), String> {
    run(npm(web).args(["run", "build", "--", "--outDir"]).arg(out))
}

fn npm(folder: &Path) -> Command {
    let mut command = Command::new("npm");
    // In a checkout, this is the toolchain's folder of programs.
    let own = env::var_os("TTL_NODE_BIN").map(PathBuf::from);
    let path = env::var_os("PATH").unwrap_or_default();
    let path = env::join_paths(own.into_iter().chain(env::split_paths(&path))).unwrap_or(path);
    command.env("PATH", path).current_dir(folder);
    command
}

fn run(command: &mut Command) -> Result<(), String> {
    // Cargo takes what is on stdout for instructions.
    match command.stdout(std::io::stderr()).status() {
        Ok(status) if status.success() => Ok(()),
        Ok(status) => Err(format!("building the viewer failed with {status}: {command:?}")),
        Err(cause) => Err(format!(
            "cannot run npm, which builds the viewer: {cause}. Install Node.js 20.19 or later"
        )),
    }
}
