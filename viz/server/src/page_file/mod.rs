//! One page of one run as a file that needs no server: the app, and the answers that it will ask for.
//!
//! The answers are the routes' own. `api/kernel/file.rs` and `api/performance/file.rs` say which.

mod recording;
mod table;

use std::io::{self, Write};
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Serialize;
use ttl_analysis::ops::report::Options;
use ttl_analysis::warning::{Warning, WarningKind};
use ttl_analysis::{Part, Run};

pub(crate) use self::recording::{Params, Recording};
pub(crate) use self::table::Table;
use crate::failure::{Answer, Failure};
use crate::reports::Selection;
use crate::{Catalog, Source, api, assets};

/// Nothing is fetched, and no script runs but the one in the file.
const POLICY: &str = "default-src 'none'; script-src data:; style-src data: 'unsafe-inline'; \
    img-src data: blob:; base-uri 'none'; form-action 'none'";

#[derive(Clone, Debug)]
pub enum Page {
    /// It opens on this launch, or else where the viewer would.
    Kernel(Option<usize>),
    /// It opens on these ops.
    Performance(Options),
}

/// A run whose pages can be written.
pub struct PageSource(Selection);

/// What the app shows around the page.
#[derive(Serialize)]
pub struct Heading {
    /// The page, as the app names it.
    pub page: &'static str,
    pub report: String,
    /// What the file holds of the run, in words.
    pub holds: String,
    /// The parameters of the address at which it opens.
    start: Params,
    version: &'static str,
}

pub struct PageFile {
    pub heading: Heading,
    pub warnings: Vec<Warning>,
    /// The index, and then the answers, each part as gzip.
    parts: Vec<Vec<u8>>,
}

fn has_a_page(run: &Run) -> bool {
    run.has(Part::Logs) || run.has(Part::Ops)
}

impl PageSource {
    /// The run that the viewer would open first, or the next if that has neither page.
    pub fn open(sources: Vec<Source>) -> Result<Self, Failure> {
        let no_store = Err(ttl_store::Error::Absent("a file has no store".into()));
        let catalog = Arc::new(Catalog::new(sources, no_store)?);
        let first = catalog.select(None, None)?;
        match catalog.snapshot().reports.iter().find(|report| has_a_page(&report.run)) {
            Some(next) if !has_a_page(&first) => catalog.select(Some(&next.id), None).map(Self),
            _ => Ok(Self(first)),
        }
    }

    pub fn run(&self) -> &Run {
        &self.0
    }

    /// A model's run has a device log too, but only one with line figures is about a kernel.
    pub fn is_about_kernels(&self) -> bool {
        let has_lines = || {
            let launches = self.0.launches();
            launches.is_ok_and(|it| it.all.iter().any(|row| row.has_lines || row.has_signposts))
        };
        !self.0.has(Part::Ops) || self.0.has(Part::Logs) && has_lines()
    }

    pub fn record(&self, page: &Page) -> Answer<PageFile> {
        let api = api::all();
        let mut recording = Recording::new(&api, &self.0);
        let report =
            self.0.name_of(if let Page::Kernel(_) = page { Part::Logs } else { Part::Ops });
        let (page, (start, holds)) = match page {
            Page::Kernel(launch) => ("Kernel", api::record_kernel(&mut recording, *launch)?),
            Page::Performance(ops) => ("Performance", api::record_ops(&mut recording, ops)?),
        };
        let mut warnings = std::mem::take(&mut recording.warnings);
        warnings.extend(self.others_beside(&report));
        let heading = Heading { page, report, holds, start, version: env!("CARGO_PKG_VERSION") };
        let parts = recording.finish(&heading).map_err(Failure::internal)?;
        Ok(PageFile { heading, warnings, parts })
    }

    fn others_beside(&self, name: &str) -> Option<Warning> {
        let mut others = self.0.catalog.snapshot().reports;
        others.retain(|it| has_a_page(&it.run) && self.0.reports.iter().all(|own| own.id != it.id));
        let message = format!(
            "reading only {name}; pass --path for another of the {} runs here, such as {}",
            others.len() + 1,
            others.first()?.files().path.display()
        );
        Some(Warning::new(WarningKind::SeveralRuns, message))
    }
}

impl PageFile {
    /// All that comes from the run is in base 64, so none of it can be taken for markup.
    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let asset = |name| Ok::<_, io::Error>(BASE64_STANDARD.encode(assets::of_page_file(name)?));
        let (style, script) = (asset("file.css")?, asset("file.js")?);
        writeln!(
            out,
            r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{POLICY}">
<title>ttl-trace</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="data:text/css;charset=utf-8;base64,{style}">
<div id="root"></div>
<noscript>This report needs JavaScript. Save the file, and open it in a browser.</noscript>"#
        )?;
        for part in &self.parts {
            let part = BASE64_STANDARD.encode(part);
            writeln!(out, r#"<script type="application/gzip">{part}</script>"#)?;
        }
        writeln!(
            out,
            r#"<script type="module" src="data:text/javascript;base64,{script}"></script>"#
        )
    }
}
