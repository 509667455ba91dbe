//! `ttl-trace export --format html`.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use ttl_analysis::ops::report::Options;
use ttl_chip::Product;
use ttl_formats::output::write_whole;
use ttl_server::{Page, PageSource, Source};

use super::serve::usual_sources;
use super::{console, op_rows};

#[derive(Debug, clap::Args)]
#[group(id = "html")]
#[command(next_help_heading = "With --format html")]
pub struct Args {
    /// [default: kernel if the run has line figures or no ops, else performance]
    #[arg(long)]
    page: Option<PageName>,
    /// The launch that the Kernel page opens on
    #[arg(long, value_name = "N")]
    launch: Option<usize>,
    #[command(flatten)]
    part: op_rows::Part,
    /// Whose peaks the Performance page takes, as for `ttl-trace ops`
    #[arg(long, value_name = "CARD")]
    arch: Option<Product>,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
enum PageName {
    Kernel,
    Performance,
}

impl Args {
    fn options(&self) -> Options {
        Options { arch: self.arch, ..self.part.options() }
    }

    pub fn are_unused(&self) -> bool {
        self.page.is_none() && self.launch.is_none() && self.options() == Options::default()
    }

    /// `None` leaves the choice to the run.
    fn named_page(&self) -> anyhow::Result<Option<PageName>> {
        let is_kernel = self.page == Some(PageName::Kernel) || self.launch.is_some();
        let is_ops =
            self.page == Some(PageName::Performance) || self.options() != Options::default();
        Ok(match (is_kernel, is_ops) {
            (true, true) => bail!(
                "a file holds one page: --launch is for the Kernel page, and the flags that \
                 choose ops are for the Performance page"
            ),
            (true, false) => Some(PageName::Kernel),
            (false, true) => Some(PageName::Performance),
            (false, false) => None,
        })
    }

    pub fn write(&self, path: Option<PathBuf>, out: &Path) -> anyhow::Result<()> {
        let named = self.named_page()?;
        ensure!(
            may_replace(out),
            "{} is there, and is no HTML file; name another with -o",
            out.display()
        );
        let is_usual = path.is_none();
        let sources = path.map_or_else(usual_sources, |path| vec![Source::Path(path)]);
        let source = match PageSource::open(sources) {
            Err(_) if is_usual => bail!("there is no run in generated/; name one with --path"),
            opened => opened?,
        };
        let file = console::with_progress(&source.run().progress, || {
            let is_kernel =
                named.map_or_else(|| source.is_about_kernels(), |it| it == PageName::Kernel);
            source.record(&match is_kernel {
                true => Page::Kernel(self.launch),
                false => Page::Performance(self.options()),
            })
        })?;
        console::warn(&file.warnings);
        if out == Path::new("-") {
            return Ok(file.write(&mut io::stdout().lock())?);
        }
        write_whole(out, |into| file.write(into))
            .with_context(|| format!("cannot write {}", out.display()))?;
        let heading = &file.heading;
        console::note(format!(
            "wrote {}: the {} page of {}, with {}",
            out.display(),
            heading.page,
            heading.report,
            heading.holds
        ));
        Ok(())
    }
}

/// A slip of the hand must not cost one of the run's own files, none of which is markup.
fn may_replace(out: &Path) -> bool {
    let mut first = [b'<'];
    let is_page = out.extension().is_some_and(|it| it == "html" || it == "htm");
    is_page || !out.is_file() || {
        File::open(out).and_then(|mut file| file.read(&mut first)).is_ok() && first == *b"<"
    }
}
