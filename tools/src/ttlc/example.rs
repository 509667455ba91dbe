//! `ttlc example`: writes one of the programs of `examples/` into the current folder.
//!
//! A program's docstring says what it is, and then gives the commands to run it with.

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::Path;

use anyhow::{Context, bail};
use ttl_analysis::text::{list, printable};
use ttl_formats::output::write_whole;

use crate::trace::console;

/// The names are paths under `examples/`.
const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/example_files.rs"));

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The example to write; without it, they are listed
    name: Option<String>,
}

struct Example {
    name: &'static str,
    /// Its folder under `examples/`, with the slash.
    folder: &'static str,
    program: &'static str,
}

fn examples() -> impl Iterator<Item = Example> {
    FILES.iter().filter_map(|&(path, program)| {
        let (folder, file) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
        Some(Example { name: file.strip_suffix(".py")?, folder, program })
    })
}

impl Example {
    /// Its text, with the paths that hold where it is written.
    fn text(&self) -> String {
        self.program.replace(&format!("examples/{}", self.folder), "")
    }

    /// The program, and the kernels that lie beside it.
    fn files(&self) -> Vec<(String, String)> {
        let beside = FILES.iter().filter_map(|&(path, text)| {
            let file = path.strip_prefix(self.folder)?;
            (!file.contains('/') && !file.ends_with(".py")).then(|| (file.into(), text.into()))
        });
        [(format!("{}.py", self.name), self.text())].into_iter().chain(beside).collect()
    }

    fn write(&self) -> anyhow::Result<String> {
        let files = self.files();
        for (name, text) in &files {
            match fs::read(name) {
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                Ok(found) if found == text.as_bytes() => {}
                _ => bail!("{name} is already here, and is not the example; move it away first"),
            }
        }
        for (name, text) in &files {
            write_whole(Path::new(name), |file| file.write_all(text.as_bytes()))
                .with_context(|| format!("cannot write {name}"))?;
        }
        let names = Vec::from_iter(files.iter().map(|(name, _)| name));
        let text = self.text();
        let docstring = text.split(r#"""""#).nth(1).unwrap_or_default();
        let commands = docstring.lines().filter(|line| line.starts_with("ttl"));
        let commands = String::from_iter(commands.map(|command| format!("    {command}\n")));
        Ok(format!("Wrote {}. Now run:\n{commands}", list(&names, names.len())))
    }
}

impl Args {
    pub fn run(self) -> anyhow::Result<()> {
        let text = match self.name.as_deref().map(|name| name.trim_end_matches(".py")) {
            None => catalogue(),
            Some(name) => match examples().find(|it| it.name.eq_ignore_ascii_case(name)) {
                Some(example) => example.write()?,
                None => {
                    let names = Vec::from_iter(examples().map(|example| example.name));
                    let (name, names) = (printable(name), list(&names, names.len()));
                    bail!("there is no example `{name}`; there are {names}");
                }
            },
        };
        Ok(console::write_text(&text)?)
    }
}

fn catalogue() -> String {
    let line = |Example { name, program, .. }| {
        let first = program.trim_start_matches('"').lines().next().unwrap_or_default();
        let sentence = first.split(". ").next().unwrap_or(first).trim_end_matches('.');
        format!("{name:<18}{sentence}\n")
    };
    String::from_iter(examples().map(line)) + "\n`ttlc example NAME` writes one into this folder.\n"
}
