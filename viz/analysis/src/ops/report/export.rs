//! The report as CSV files, with tt-perf-report's columns first, so that its readers read ours.

use std::borrow::Cow;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use ttl_formats::sheet::{self, Cell};

use super::{Bound, Category, Group, GroupBy, Op, OpsReport, Spread, chart};
use crate::Result;
use crate::ops::{OpKind, Tensor};

type Line = Vec<(Cow<'static, str>, Cell)>;

fn line(cells: impl IntoIterator<Item = (&'static str, Cell)>) -> Line {
    cells.into_iter().map(|(title, cell)| (title.into(), cell)).collect()
}

fn write_lines<T>(
    to: &mut dyn Write,
    blank: T,
    items: impl IntoIterator<Item = T>,
    line: impl Fn(T) -> Line,
) -> io::Result<()> {
    let titles = Vec::from_iter(line(blank).into_iter().map(|(title, _)| title.into_owned()));
    sheet::write(
        to,
        &titles,
        items.into_iter().map(|item| line(item).into_iter().map(|(_, cell)| cell).collect()),
    )
}

impl OpsReport {
    /// Writes a line for each op.
    pub fn write_csv(&self, path: &Path, with_advice: bool) -> Result<()> {
        self.spare_the_input(path)?;
        sheet::write_file(path, |file| self.write_csv_of(&self.ops, with_advice, file))
    }

    /// The same for some of its ops.
    pub fn write_csv_of<'a>(
        &self,
        ops: impl IntoIterator<Item = &'a Op>,
        with_advice: bool,
        to: &mut dyn Write,
    ) -> io::Result<()> {
        let ops = Vec::from_iter(ops);
        write_lines(to, &Op::default(), ops, |op| {
            let mut cells = tt_perf_report_columns(op);
            if with_advice {
                let messages = Vec::from_iter(op.advice.iter().map(|advice| advice.kind.words().1));
                cells.push(("Advice".into(), Cell::text(&*messages.join(" • "))));
            }
            if self.view.raw_op_codes {
                cells.push(("Raw OP Code".into(), Cell::text(&*op.op_code)));
            }
            cells.extend(line([
                ("Kernel %", Cell::number(op.kernel_percent)),
                ("Rank", Cell::number(op.rank)),
                ("Origin", Cell::text(self.origin.describe())),
            ]));
            cells
        })
    }

    /// Writes the summary as `BASE.csv` and its chart as `BASE.svg`, and returns their paths.
    pub fn write_summary(&self, base: &Path, classic_colors: bool) -> Result<[PathBuf; 2]> {
        let has_ending = base.extension().is_some_and(|e| e == "csv" || e == "svg" || e == "png");
        let base = if has_ending { base.with_extension("") } else { base.to_owned() };
        let [csv, svg] = ["csv", "svg"].map(|ending| base.with_added_extension(ending));
        self.spare_the_input(&csv)?;
        self.spare_the_input(&svg)?;
        let by_chip = self.summary.iter().any(|group| group.device.is_some());
        let line = |group| summary_columns(group, by_chip, self.group_by != GroupBy::Category);
        sheet::write_file(&csv, |file| {
            write_lines(file, None, self.summary.iter().map(Some), line)
        })?;
        let chart = chart::svg(self, classic_colors);
        sheet::write_file(&svg, |file| file.write_all(chart.as_bytes()))?;
        Ok([csv, svg])
    }

    fn spare_the_input(&self, output: &Path) -> Result<()> {
        let Ok(real) = output.canonicalize() else { return Ok(()) };
        if self.files.iter().any(|file| Path::new(file).canonicalize().is_ok_and(|f| f == real)) {
            return Err(crate::Error::WouldOverwriteInput { path: output.to_owned() });
        }
        Ok(())
    }
}

fn tt_perf_report_columns(op: &Op) -> Line {
    let datatype = |tensor: Option<&Tensor>| Cell::text(tensor.and_then(|t| t.datatype.as_deref()));
    let config = op.matmul.unwrap_or_default();
    let multiplies = op.multiplies();
    let fidelity = op.math_fidelity.as_deref().filter(|_| multiplies).unwrap_or_default();
    let analysis = match (multiplies, op.dram_bytes) {
        (true, _) => "full",
        (false, Some(_)) if op.kind == OpKind::Device => "dram_only",
        _ => "none",
    };
    line([
        ("ID", Cell::number(Some(op.id))),
        ("Total %", Cell::number(op.total_percent)),
        ("Bound", Cell::text(op.bound.map(Bound::name))),
        ("OP Code", Cell::text(&*op.label(true))),
        ("Device", Cell::number(op.device)),
        ("Device Time", Cell::number(op.device_time_us)),
        ("Op-to-Op Gap", Cell::number(op.gap_us)),
        ("Cores", Cell::number(op.cores)),
        ("DRAM", Cell::number(op.dram_gb_per_s)),
        ("DRAM %", Cell::number(op.dram_percent)),
        ("FLOPs", Cell::number(op.tflops)),
        ("FLOPs %", Cell::number(op.flops_percent)),
        ("Math Fidelity", Cell::text(format!("{fidelity} {}", op.datatypes()).trim())),
        ("Output Datatype", datatype(op.outputs.first())),
        ("Input 0 Datatype", datatype(op.inputs.first())),
        ("Input 1 Datatype", datatype(op.inputs.get(1))),
        ("DRAM Sharded", Cell::flag(Some(config.dram_sharded))),
        ("Input 0 Memory", Cell::text(op.inputs.first().and_then(|t| t.memory.as_deref()))),
        ("Inner Dim Block Size", Cell::number(config.inner_block)),
        ("Output Subblock H", Cell::number(config.subblock_height)),
        ("Output Subblock W", Cell::number(config.subblock_width)),
        ("Global Call Count", Cell::number(op.call_count)),
        ("Sub Device ID", Cell::text(op.sub_device.as_deref())),
        ("Available Cores", Cell::number(op.available_cores)),
        ("Op Category", Cell::text(op.category.map(Category::name))),
        ("Bound Analysis", Cell::text(analysis)),
    ])
}

fn summary_columns(group: Option<&Group>, by_chip: bool, by_op: bool) -> Line {
    let rounded = |figure: Option<f64>| Cell::number(figure.map(|f| (f * 100.0).round() / 100.0));
    let flops =
        |part: fn(Spread) -> Option<f64>| rounded(group.and_then(|g| part(g.flops_percent?)));
    let mut cells = vec![
        ("Total % [%]", rounded(group.and_then(|group| group.percent))),
        ("Op Code", Cell::text(group.map(|group| group.label(true)).as_deref())),
    ];
    cells.extend(by_chip.then(|| ("Device", Cell::number(group.and_then(|group| group.device)))));
    cells.extend([
        ("Device Time Sum [μs]", rounded(group.and_then(|group| group.device_time_us))),
        ("Op Count", Cell::number(group.map(|group| group.count))),
    ]);
    if by_op {
        cells.extend([
            ("Op Category", Cell::text(group.map(|group| group.category.name()))),
            ("Min FLOPs [%]", flops(|spread| Some(spread.min))),
            ("Max FLOPs [%]", flops(|spread| Some(spread.max))),
            ("Mean FLOPs [%]", flops(|spread| Some(spread.mean))),
            ("Std FLOPs [%]", flops(|spread| spread.deviation)),
            ("Weighted Mean FLOPs [%]", flops(|spread| Some(spread.weighted_mean))),
        ]);
    }
    line(cells)
}
