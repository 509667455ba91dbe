//! The columns of tt-metal's ops CSV, in its order, and where each takes its cell from.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use itertools::Itertools;
use ttl_formats::ops_csv::{OP_CODE, OP_TYPE, TensorNames};

use super::host_zones::HostZones;
use super::launches::{Figure, LaunchFigures};
use super::messages::{Host, HostOp};
use super::program::{Program, TensorCells};
use crate::ops::Text;

const KERNELS: [&str; 4] = [
    "COMPUTE KERNEL SOURCE",
    "COMPUTE KERNEL HASH",
    "DATA MOVEMENT KERNEL SOURCE",
    "DATA MOVEMENT KERNEL HASH",
];
const MODEL: [&str; 5] =
    ["PM IDEAL [ns]", "PM COMPUTE [ns]", "PM BANDWIDTH [ns]", "PM REQ I BW", "PM REQ O BW"];
/// Only tt-npe fills these.
const NPE: [&str; 6] = [
    "NOC UTIL (%)",
    "MULTICAST NOC UTIL (%)",
    "DRAM BW UTIL (%)",
    "DRAM BW UTIL PER CTRL (%)",
    "ETH BW UTIL (%)",
    "NPE CONG IMPACT (%)",
];
/// The kernels' sizes stand in this order.
const PROCESSOR_CLASSES: [&str; 4] =
    ["TENSIX DM", "TENSIX COMPUTE", "ACTIVE ETH DM", "IDLE ETH DM"];

/// All that one row is made of.
#[derive(Default)]
pub(super) struct Parts<'a> {
    pub op_code: &'a str,
    pub op_type: &'a str,
    pub attributes: &'a str,
    pub op: Option<&'a HostOp>,
    pub launch: Option<&'a LaunchFigures>,
    pub host_start: Option<u64>,
    pub host_duration: Option<u64>,
    pub host_functions: Option<&'a BTreeMap<Text, u64>>,
}

/// One cell, which is blank for `None`.
pub(super) enum Value<'a> {
    Text(Option<&'a str>),
    Number(Option<i128>),
    Float(Option<f64>),
}

fn number(number: Option<impl Into<i128>>) -> Value<'static> {
    Value::Number(number.map(Into::into))
}

type ValueOf = Box<dyn for<'a> Fn(&Parts<'a>) -> Value<'a> + Send + Sync>;

#[derive(Default)]
pub(super) struct Columns(Vec<(String, ValueOf)>);

impl Columns {
    fn add(
        &mut self,
        title: impl Into<String>,
        value: impl for<'a> Fn(&Parts<'a>) -> Value<'a> + Send + Sync + 'static,
    ) {
        self.0.push((title.into(), Box::new(value)));
    }

    fn of_program(
        &mut self,
        title: impl Into<String>,
        text: impl Fn(&Program) -> Option<&String> + Send + Sync + 'static,
    ) {
        self.add(title, move |row| {
            Value::Text(row.op.and_then(|op| text(&op.program)).map(String::as_str))
        });
    }

    fn of_launch(&mut self, figures: &[Figure]) {
        for &figure in figures {
            self.add(figure.title(), move |row| number(row.launch.and_then(|l| l[figure])));
        }
    }

    fn of_tensors(&mut self, side: &str, host: &Host, tensors: fn(&Program) -> &[TensorCells]) {
        let slots = host.ops.iter().map(|op| tensors(&op.program).len()).max().unwrap_or(0);
        for slot in 0..slots {
            let names = TensorNames::new(side, slot);
            for (at, title) in names.axes.into_iter().chain(names.texts).enumerate() {
                self.of_program(title, move |program| Some(&tensors(program).get(slot)?[at]));
            }
        }
    }

    fn of_counters(&mut self, launches: &[LaunchFigures]) {
        let readings = launches.iter().flat_map(|launch| &launch.counters);
        for metric in BTreeSet::from_iter(readings.map(|reading| reading.metric)) {
            for (title, figure) in metric.columns() {
                self.add(title, move |row| {
                    let mut readings = row.launch.iter().flat_map(|launch| &launch.counters);
                    let reading = readings.find(|reading| reading.metric == metric).copied();
                    Value::Float(reading.and_then(|mut reading| *figure(&mut reading)))
                });
            }
        }
    }

    pub fn titles(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(title, _)| title.as_str())
    }

    pub fn values<'a>(&'a self, row: Parts<'a>) -> impl Iterator<Item = Value<'a>> {
        self.0.iter().map(move |(_, value)| value(&row))
    }

    pub fn all(host: &Host, zones: &HostZones, launches: &[LaunchFigures]) -> Self {
        let mut columns = Self::default();
        columns.add(OP_CODE, |row| Value::Text(Some(row.op_code)));
        columns.add(OP_TYPE, |row| Value::Text(Some(row.op_type)));
        columns.add("GLOBAL CALL COUNT", |row| {
            number(row.launch.map(|launch| launch.call_count).or_else(|| row.op?.call_count))
        });
        columns.add("DEVICE ID", |row| {
            number(row.launch.map(|launch| launch.chip).or_else(|| row.op?.chip))
        });
        columns.add("DEVICE ARCH", |row| Value::Text(row.launch.and_then(|l| l.arch.as_deref())));
        columns.add("ATTRIBUTES", |row| Value::Text(Some(row.attributes)));
        columns.of_program("MATH FIDELITY", |program| Some(&program.fidelity));
        columns.of_launch(&Figure::COUNTS);
        columns.of_program("PARALLELIZATION STRATEGY", |program| Some(&program.strategy));
        columns.add("HOST START TS", |row| number(row.host_start));
        columns.add("HOST END TS", |row| {
            number(row.host_start.zip(row.host_duration).and_then(|(at, ns)| at.checked_add(ns)))
        });
        columns.add("HOST DURATION [ns]", |row| number(row.host_duration));
        columns.of_launch(Figure::TIMES);
        columns.of_tensors("INPUT", host, |program| &program.inputs);
        columns.of_tensors("OUTPUT", host, |program| &program.outputs);
        columns.add("METAL TRACE ID", |row| {
            number(row.launch.and_then(|launch| launch.replay.and(launch.trace)))
        });
        columns
            .add("METAL TRACE REPLAY SESSION ID", |row| number(row.launch.and_then(|l| l.replay)));
        for (at, title) in KERNELS.into_iter().enumerate() {
            columns.of_program(title, move |program| Some(&program.kernels[at]));
        }
        columns.add("PROGRAM HASH", |row| number(row.op.and_then(|op| op.hash)));
        columns.add("PROGRAM CACHE HIT", |row| {
            Value::Text(row.op.and_then(|op| Some(if op.cache_hit? { "True" } else { "False" })))
        });
        for title in kernel_sizes(host) {
            columns.of_program(title.clone(), move |program| program.kernel_sizes.get(&title));
        }
        for (at, title) in MODEL.into_iter().enumerate() {
            columns.of_program(title, move |program| Some(&program.model[at]));
        }
        columns.add("PM FPU UTIL (%)", |row| Value::Float(fpu_percent(row)));
        NPE.into_iter().for_each(|title| columns.add(title, |_| Value::Text(None)));
        columns.of_counters(launches);
        for (title, name) in host_functions(host, zones) {
            columns.add(title, move |row| {
                number(row.host_functions.and_then(|times| times.get(&name)).copied())
            });
        }
        columns
    }
}

fn kernel_sizes(host: &Host) -> impl Iterator<Item = String> {
    let programs = host.ops.iter().map(|op| &op.program).unique_by(|p| Arc::as_ptr(p));
    let titles = BTreeSet::from_iter(programs.flat_map(|program| program.kernel_sizes.keys()));
    titles.into_iter().cloned().sorted_by_key(|title| {
        let class = PROCESSOR_CLASSES.iter().position(|class| title.starts_with(class));
        // Within a class, a longer title has a higher index.
        (class.unwrap_or(PROCESSOR_CLASSES.len()), title.len())
    })
}

fn host_functions(host: &Host, zones: &HostZones) -> BTreeSet<(String, Text)> {
    let of_ops = host.ops.iter().filter_map(|op| zones.functions.get(&op.call_count?));
    let names = of_ops.flat_map(|functions| functions.keys()).unique();
    names.map(|name| (format!("{name}_TT_HOST_FUNC [ns]"), name.clone())).collect()
}

fn fpu_percent(row: &Parts<'_>) -> Option<f64> {
    let compute = row.op?.program.model[1].parse::<f64>().ok()?;
    match row.launch?[Figure::Kernel]? {
        0 => Some(0.0),
        time => format!("{:.3}", 100.0 * compute / time as f64).parse().ok(),
    }
}
