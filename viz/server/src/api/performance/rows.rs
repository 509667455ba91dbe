//! The table of ops, and its download.

use std::sync::Arc;

use axum::extract::{RawQuery, State as Shared};
use axum::http::header;
use axum::response::IntoResponse;
use serde::Serialize;
use ts_rs::TS;
use ttl_analysis::memory::OperationId;
use ttl_analysis::ops::explore::{Entry, Explorer, L1Pressure, clipped};
use ttl_analysis::ops::report::{Alike, Bound, Category, MatmulConfig, TimeFault};
use ttl_analysis::ops::{OpKind, Tensor};

use super::query::{OpsQuery, OpsSort};
use crate::State;
use crate::api::table::{parse_query, select};
use crate::api::window::{RowWindow, sort_by};
use crate::failure::{Answer, Failure, blocking};
use crate::reports::Selection;

/// The figures are those of `ttl-trace ops --json`, where it has them.
#[derive(Serialize, TS)]
pub(super) struct OpRow {
    id: u64,
    /// With its sizes.
    name: String,
    kind: OpKind,
    category: Option<Category>,
    device: Option<u32>,
    sub_device: Option<String>,
    call_count: Option<u64>,
    replay: Option<u64>,
    device_time_us: Option<f64>,
    time_fault: Option<TimeFault>,
    kernel_percent: Option<f64>,
    total_percent: Option<f64>,
    /// It and the ops that are alike it.
    alike: Option<Alike>,
    gap_us: Option<f64>,
    host_time_us: Option<f64>,
    cores: Option<u32>,
    available_cores: Option<u32>,
    bound: Option<Bound>,
    dram_percent: Option<f64>,
    dram_gb_per_s: Option<f64>,
    flops_percent: Option<f64>,
    tflops: Option<f64>,
    ideal_us: Option<f64>,
    utilisation_percent: Option<f64>,
    math_fidelity: Option<String>,
    datatypes: String,
    /// Of input 0.
    memory: Option<String>,
    matmul: Option<MatmulConfig>,
    /// BRISC, NCRISC, TRISC0 to TRISC2, and ERISC.
    risc_times_us: [Option<f64>; 6],
    program_hash: Option<String>,
    cache_hit: Option<bool>,
    /// Words that the summary's glossary explains.
    flags: Vec<&'static str>,
    advice: Vec<&'static str>,
    /// The most that one piece of advice could save of its device time.
    saving_us: Option<f64>,
    operation_id: Option<OperationId>,
    l1: Option<L1Pressure>,
}

pub(super) fn text(text: Option<&str>) -> Option<String> {
    text.map(|text| clipped(text).to_owned())
}

impl OpRow {
    pub fn of(entry: Entry<'_>) -> Self {
        let Entry { op, row, .. } = entry;
        Self {
            id: op.id,
            name: entry.name(),
            kind: op.kind,
            category: op.category,
            device: op.device,
            sub_device: text(op.sub_device.as_deref()),
            call_count: op.call_count,
            replay: row.replay,
            device_time_us: op.device_time_us,
            time_fault: op.time_fault,
            kernel_percent: op.kernel_percent,
            total_percent: op.total_percent,
            alike: entry.alike.cloned(),
            gap_us: op.gap_us,
            host_time_us: op.host_time_us,
            cores: op.cores,
            available_cores: op.available_cores,
            bound: op.bound,
            dram_percent: op.dram_percent,
            dram_gb_per_s: op.dram_gb_per_s,
            flops_percent: op.flops_percent,
            tflops: op.tflops,
            ideal_us: entry.ideal_us(),
            utilisation_percent: entry.utilisation_percent(),
            math_fidelity: text(op.math_fidelity.as_deref()),
            datatypes: clipped(&op.datatypes()).to_owned(),
            memory: text(op.inputs.first().and_then(Tensor::placement)),
            matmul: op.matmul,
            risc_times_us: entry.risc_times_us(),
            program_hash: text(row.program_hash.as_deref()),
            cache_hit: row.cache_hit,
            flags: entry.flags.iter().map(|flag| flag.words().0).collect(),
            advice: op.advice.iter().map(|advice| advice.kind.words().0).collect(),
            saving_us: entry.saving_us(),
            operation_id: entry.operation.map(|operation| operation.id),
            l1: entry.operation.and_then(|operation| operation.l1),
        }
    }
}

pub(super) fn rows(selection: &Selection, query: OpsQuery) -> Answer<RowWindow<OpRow>> {
    let explorer = query.explorer(selection)?;
    let entries = sorted(&explorer, &query)?;
    let wanted = query.row.and_then(|id| explorer.find(id));
    let found =
        wanted.and_then(|wanted| entries.iter().position(|e| e.position == wanted.position));
    let window = RowWindow::of(&entries, query.offset, query.limit, |&entry| OpRow::of(entry));
    Ok(RowWindow { found, ..window })
}

/// What `ttl-trace ops --csv` writes, for the rows of the table.
pub(super) async fn csv(
    Shared(state): Shared<Arc<State>>,
    RawQuery(query): RawQuery,
) -> Answer<impl IntoResponse> {
    let file = blocking(move || {
        let address = query.unwrap_or_default();
        let query: OpsQuery = parse_query(&address)?;
        let explorer = query.explorer(&select(&state, &address)?)?;
        let ops = sorted(&explorer, &query)?.into_iter().map(|entry| entry.op);
        let mut file = Vec::new();
        let ops = ops.filter(|op| op.kind != OpKind::Signpost);
        explorer.report.write_csv_of(ops, true, &mut file).map_err(Failure::internal)?;
        Ok(file)
    });
    Ok(([(header::CONTENT_TYPE, "text/csv; charset=utf-8")], file.await?))
}

/// Signposts stand among the ops only in the order of the run.
fn sorted<'a>(explorer: &'a Explorer, query: &OpsQuery) -> Answer<Vec<Entry<'a>>> {
    let key = query.sort.unwrap_or(OpsSort::Order);
    let passes = query.filter(explorer)?;
    let is_listed = |entry: Entry<'_>| key == OpsSort::Order || entry.op.kind != OpKind::Signpost;
    let entries = explorer.entries().filter(|&entry| is_listed(entry) && passes(entry));
    let keyed = Vec::from_iter(entries.map(|entry| (sort_value(entry, key), entry)));
    let mut order = Vec::from_iter(0..keyed.len());
    sort_by(&mut order, query.descending, |&at| keyed[at].0.as_ref());
    Ok(order.into_iter().map(|at| keyed[at].1).collect())
}

#[derive(PartialEq, PartialOrd)]
enum SortValue {
    Number(f64),
    Text(String),
}

fn sort_value(entry: Entry<'_>, key: OpsSort) -> Option<SortValue> {
    let Entry { op, row, .. } = entry;
    let words = |text: Option<&str>| text.map(|text| SortValue::Text(clipped(text).to_lowercase()));
    let number = match key {
        OpsSort::Name => return words(Some(&entry.name())),
        OpsSort::Category => return words(op.category.map(Category::name)),
        OpsSort::Bound => return words(op.bound.map(Bound::name)),
        OpsSort::Fidelity => return words(op.math_fidelity.as_deref()),
        OpsSort::Types => return words(Some(&op.datatypes())),
        OpsSort::Memory => return words(op.inputs.first().and_then(Tensor::placement)),
        OpsSort::Hash => return words(row.program_hash.as_deref()),
        OpsSort::Order | OpsSort::Change => Some(entry.position as f64),
        OpsSort::Chip => op.device.map(f64::from),
        OpsSort::Time | OpsSort::Share | OpsSort::Mean => op.device_time_us,
        OpsSort::Total => op.total_percent,
        OpsSort::Gap => op.gap_us,
        OpsSort::Host => op.host_time_us,
        OpsSort::Cores => op.cores.map(f64::from),
        OpsSort::Dram => op.dram_percent,
        OpsSort::DramRate => op.dram_gb_per_s,
        OpsSort::Flops => op.flops_percent,
        OpsSort::Tflops => op.tflops,
        OpsSort::Ideal => entry.ideal_us(),
        OpsSort::Utilisation => entry.utilisation_percent(),
        OpsSort::Brisc => entry.risc_times_us()[0],
        OpsSort::Ncrisc => entry.risc_times_us()[1],
        OpsSort::Trisc0 => entry.risc_times_us()[2],
        OpsSort::Trisc1 => entry.risc_times_us()[3],
        OpsSort::Trisc2 => entry.risc_times_us()[4],
        OpsSort::Erisc => entry.risc_times_us()[5],
        OpsSort::Cache => row.cache_hit.map(f64::from),
        OpsSort::Call => op.call_count.map(|count| count as f64),
        OpsSort::Operation => entry.operation.map(|operation| operation.id as f64),
        OpsSort::L1 => entry.operation.and_then(|its| its.l1).map(|l1| l1.bytes.0 as f64),
        OpsSort::Saving => entry.saving_us(),
        OpsSort::Count => entry.alike.map(|alike| alike.count as f64),
    };
    number.map(SortValue::Number)
}
