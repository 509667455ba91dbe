//! `ttl-trace export`.

use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use ttl_analysis::kernels::export::{self, TimelineExport};
use ttl_analysis::kernels::logs::Logs;
use ttl_analysis::text::plural;
use ttl_analysis::warning::Warning;
use ttl_analysis::{Error, Result};
use ttl_formats::output::Draft;

use super::options::Input;
use super::{console, page_file};

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: Input,
    #[arg(long, default_value = "chrome")]
    format: Format,
    /// The file to write, or - for stdout; for parquet, a folder
    #[arg(short, long = "output", visible_alias = "out", value_name = "OUT")]
    out: PathBuf,
    #[command(flatten)]
    html: page_file::Args,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Format {
    /// The Chrome trace format, which is JSON
    Chrome,
    /// Perfetto's protobuf, which is smaller and nests tracks by chip, node and RISC
    Perfetto,
    /// zones.parquet and noc_events.parquet, for DuckDB or Spark
    Parquet,
    /// The viewer's Kernel or Performance page, as one file that needs no server
    Html,
}

impl Args {
    pub fn run(self) -> anyhow::Result<()> {
        let to_stdout = self.out == Path::new("-");
        anyhow::ensure!(
            !(to_stdout && matches!(self.format, Format::Parquet)),
            "Parquet is several files, so -o must name a folder"
        );
        anyhow::ensure!(
            matches!(self.format, Format::Html) || self.html.are_unused(),
            "only --format html shows a page, and so takes the flags that choose a part of one"
        );
        let trace = |format| self.input.read(|logs| self.write_trace(logs, format, to_stdout));
        let (done, warnings) = match self.format {
            Format::Chrome => trace(export::Format::Chrome)?,
            Format::Perfetto => trace(export::Format::Perfetto)?,
            Format::Parquet => self.input.read(|logs| self.write_tables(logs))?,
            Format::Html => return self.html.write(self.input.path, &self.out),
        };
        console::warn(&warnings);
        done.iter().for_each(console::note);
        Ok(())
    }

    fn write_trace(
        &self,
        logs: &Logs,
        format: export::Format,
        to_stdout: bool,
    ) -> Result<(Vec<String>, Vec<Warning>)> {
        let identity = |path: &Path| path.metadata().ok().map(|file| (file.dev(), file.ino()));
        if identity(&self.out)
            .is_some_and(|out| logs.files().any(|file| identity(&file) == Some(out)))
        {
            return Err(Error::WouldOverwriteInput { path: self.out.clone() });
        }
        let mut timeline = TimelineExport::survey(logs)?;
        let warnings = std::mem::take(&mut timeline.warnings);
        if to_stdout {
            timeline.write(format, io::stdout(), "stdout".as_ref())?;
            return Ok((Vec::new(), warnings));
        }
        let (zones, others) =
            (plural(timeline.zones, "zone"), plural(timeline.other_events, "other event"));
        let draft = Draft::new(&self.out).map_err(Error::writing(&self.out))?;
        timeline.write(format, draft.file(), &self.out)?;
        draft.publish().map_err(Error::writing(&self.out))?;
        Ok((vec![format!("wrote {}: {zones} and {others}", self.out.display())], warnings))
    }

    fn write_tables(&self, logs: &Logs) -> Result<(Vec<String>, Vec<Warning>)> {
        let tables = export::write_parquet(logs, &self.out)?;
        let describe = |(file, rows): &(PathBuf, u64)| {
            format!("wrote {}: {}", file.display(), plural(*rows, "row"))
        };
        let removed = tables.removed.iter();
        let removed =
            removed.map(|file| format!("removed {}, an earlier export's", file.display()));
        Ok((tables.files.iter().map(describe).chain(removed).collect(), tables.warnings))
    }
}
