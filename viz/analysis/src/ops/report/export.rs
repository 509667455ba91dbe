//! The report as CSV files, with tt-perf-report's columns first, so that its readers read ours.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use ttl_formats::sheet::{self, Cell};

use super::{Group, GroupBy, Op, OpsReport, chart};
use crate::Result;
use crate::ops::columns::{Column, Place, Value};
use crate::ops::{OpKind, Tensor};

/// A column's title, and its value for an op or a group.
type Titled<T> = (&'static str, fn(&T) -> Value);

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
        let mut columns = op_columns();
        columns.retain(|&(title, _)| with_advice || title != "Advice");
        columns.retain(|&(title, _)| self.view.raw_op_codes || title != "Raw OP Code");
        let titles = Vec::from_iter(columns.iter().map(|column| column.0).chain(["Origin"]));
        let line = |op: &Op| {
            let cells = columns.iter().map(|(_, value)| value(op).csv_cell());
            cells.chain([Cell::text(self.origin.describe())]).collect()
        };
        sheet::write(to, &titles, ops.into_iter().map(line))
    }

    /// Writes the summary as `BASE.csv` and its chart as `BASE.svg`, and returns their paths.
    pub fn write_summary(&self, base: &Path, classic_colors: bool) -> Result<[PathBuf; 2]> {
        let has_ending = base.extension().is_some_and(|e| e == "csv" || e == "svg" || e == "png");
        let base = if has_ending { base.with_extension("") } else { base.to_owned() };
        let [csv, svg] = ["csv", "svg"].map(|ending| base.with_added_extension(ending));
        self.spare_the_input(&csv)?;
        self.spare_the_input(&svg)?;
        let by_chip = self.summary.iter().any(|group| group.device.is_some());
        let columns = summary_columns(by_chip, self.group_by != GroupBy::Category);
        let titles = Vec::from_iter(columns.iter().map(|column| column.0));
        let line = |group| columns.iter().map(|(_, value)| value(group).csv_cell()).collect();
        sheet::write_file(&csv, |file| sheet::write(file, &titles, self.summary.iter().map(line)))?;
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

/// tt-perf-report's columns come first, under its titles. Every other declared column follows.
fn op_columns() -> Vec<Titled<Op>> {
    let mut others = Vec::from_iter(Column::of(Place::Csv));
    let mut declared = |key: &str| {
        others.retain(|column| column.key != key);
        Column::with_key(key).value
    };
    let mut columns: Vec<Titled<Op>> = vec![
        ("ID", declared("id")),
        ("Total %", declared("total_percent")),
        ("Bound", declared("bound")),
        ("OP Code", |op| op.label(true).into()),
        ("Device", declared("device")),
        ("Device Time", declared("device_time_us")),
        ("Op-to-Op Gap", declared("gap_us")),
        ("Cores", declared("cores")),
        ("DRAM", declared("dram_gb_per_s")),
        ("DRAM %", declared("dram_percent")),
        ("FLOPs", declared("tflops")),
        ("FLOPs %", declared("flops_percent")),
        ("Math Fidelity", fidelity_and_types),
        ("Output Datatype", |op| datatype(op.outputs.first())),
        ("Input 0 Datatype", |op| datatype(op.inputs.first())),
        ("Input 1 Datatype", |op| datatype(op.inputs.get(1))),
        ("DRAM Sharded", |op| op.matmul.is_some_and(|config| config.dram_sharded).into()),
        ("Input 0 Memory", |op| op.inputs.first().and_then(|t| t.memory.clone()).into()),
        ("Inner Dim Block Size", |op| op.matmul.and_then(|config| config.inner_block).into()),
        ("Output Subblock H", |op| op.matmul.and_then(|config| config.subblock_height).into()),
        ("Output Subblock W", |op| op.matmul.and_then(|config| config.subblock_width).into()),
        ("Global Call Count", declared("call_count")),
        ("Sub Device ID", declared("sub_device")),
        ("Available Cores", |op| op.available_cores.into()),
        ("Op Category", declared("category")),
        ("Bound Analysis", bound_analysis),
        ("Advice", |op| {
            Vec::from_iter(op.advice.iter().map(|a| a.kind.words().1)).join(" • ").into()
        }),
        ("Raw OP Code", |op| op.op_code.clone().into()),
        ("Kernel %", declared("kernel_percent")),
        ("Rank", |op| op.rank.into()),
    ];
    columns.extend(others.iter().map(|column| (column.title, column.value)));
    columns
}

fn datatype(tensor: Option<&Tensor>) -> Value {
    tensor.and_then(|tensor| tensor.datatype.clone()).into()
}

fn fidelity_and_types(op: &Op) -> Value {
    let fidelity = op.math_fidelity.as_deref().filter(|_| op.multiplies()).unwrap_or_default();
    format!("{fidelity} {}", op.datatypes()).trim().to_owned().into()
}

fn bound_analysis(op: &Op) -> Value {
    match (op.multiplies(), op.dram_bytes) {
        (true, _) => "full".into(),
        (false, Some(_)) if op.kind == OpKind::Device => "dram_only".into(),
        _ => "none".into(),
    }
}

fn summary_columns(by_chip: bool, by_op: bool) -> Vec<Titled<Group>> {
    fn rounded(figure: Option<f64>) -> Value {
        figure.map(|figure| (figure * 100.0).round() / 100.0).into()
    }
    let mut columns: Vec<Titled<Group>> = vec![
        ("Total % [%]", |group| rounded(group.percent)),
        ("Op Code", |group| group.label(true).into()),
        ("Device", |group| group.device.into()),
        ("Device Time Sum [μs]", |group| rounded(group.device_time_us)),
        ("Op Count", |group| group.count.into()),
    ];
    let of_ops: [Titled<Group>; 6] = [
        ("Op Category", |group| group.category.into()),
        ("Min FLOPs [%]", |group| rounded(group.flops_percent.map(|flops| flops.min))),
        ("Max FLOPs [%]", |group| rounded(group.flops_percent.map(|flops| flops.max))),
        ("Mean FLOPs [%]", |group| rounded(group.flops_percent.map(|flops| flops.mean))),
        ("Std FLOPs [%]", |group| rounded(group.flops_percent.and_then(|flops| flops.deviation))),
        ("Weighted Mean FLOPs [%]", |group| rounded(group.flops_percent.map(|f| f.weighted_mean))),
    ];
    columns.retain(|&(title, _)| by_chip || title != "Device");
    columns.extend(of_ops.into_iter().filter(|_| by_op));
    columns
}
