//! The routes of the pages that show a memory report.

use serde::Deserialize;
use ts_rs::TS;
use ttl_analysis::memory::{OperationId, Ranking, TensorId};

use super::{Api, NoQuery, operation_kernels};

const USUAL_RANKED: usize = 10;
const MOST_RANKED: usize = 50;

#[derive(Deserialize, TS)]
struct OneTensor {
    tensor: TensorId,
}

#[derive(Deserialize, TS)]
struct OneOperation {
    id: OperationId,
    device: Option<u64>,
}

#[derive(Deserialize, TS)]
struct OneDevice {
    device: Option<u64>,
}

#[derive(Deserialize, TS)]
struct PointedOut {
    op: Option<OperationId>,
}

#[derive(Deserialize, TS)]
struct Top {
    by: Ranking,
    count: Option<usize>,
}

#[derive(Deserialize, TS)]
struct SourceLine {
    file: u64,
    line: usize,
}

#[derive(Deserialize, TS)]
struct Told {
    error: usize,
    /// The program's own message, or the bytes that it wanted in each bank.
    told: String,
}

#[derive(Default, Deserialize, TS)]
#[serde(default)]
struct RowsInView {
    from_row: usize,
    to_row: usize,
}

pub(super) fn add(api: &mut Api) {
    api.area("context")
        .get("run", |run, _: NoQuery| Ok(run.memory()?.glance()))
        .get("followed", |run, subject| Ok(run.memory()?.follow(subject)?));

    api.area("tensors")
        .get("totals", |run, range| Ok(run.memory()?.tensor_totals(range)))
        .get_parts("story", |run, (OneTensor { tensor }, range)| {
            Ok(run.tensor_story(tensor, range)?)
        })
        .get_parts("rows", |run, (range, query, paging, subject)| {
            Ok(run.tensors(range, query, paging, subject)?)
        });

    api.area("buffers")
        .get("pressure", |run, view| Ok(run.pressure(view)?))
        .get_parts("outline", |run, (view, subject, PointedOut { op })| {
            Ok(run.map_outline(view, subject, op)?)
        })
        .get_parts("picture", |run, (view, area)| {
            Ok(run.address_map(view)?.picture(&*run.memory()?, area)?)
        })
        .get_parts("point", |run, (view, area)| {
            Ok(run.address_map(view)?.point(&*run.memory()?, area)?)
        })
        .get_parts("top", |run, (view, Top { by, count })| {
            Ok(run.top_of_map(view, by, count.unwrap_or(USUAL_RANKED).min(MOST_RANKED))?)
        })
        .get_parts("rows", |run, (view, query, paging, subject)| {
            Ok(run.buffers(view, query, paging, subject)?)
        });

    api.area("operations")
        .get_parts("outline", |run, (range, OneDevice { device })| {
            Ok(run.operations_outline(range, device)?)
        })
        .get("map", |run, query| Ok(run.memory()?.bank_map(query)?))
        .get("cores", |run, query| Ok(run.memory()?.cores_of(query)?))
        .get("kernels", operation_kernels::kernels)
        .get("source", |run, SourceLine { file, line }| {
            Ok(run.memory()?.source_around(file, line)?)
        })
        .get("unlisted", |run, _: NoQuery| Ok(run.memory()?.faults(|id| id.is_none())))
        .get("told", |run, Told { error, told }| Ok(run.memory()?.explain_as_told(error, &told)?))
        .get_parts("list", |run, (range, query, paging, subject)| {
            Ok(run.operations(range, query, paging, subject)?)
        })
        .get_parts("one", |run, (OneOperation { id, device }, range)| {
            Ok(run.memory()?.operation_view(id, device, range)?)
        });

    api.area("graph")
        .get_parts("outline", |run, (range, query)| {
            Ok(run.operation_graph(range, query)?.outline())
        })
        .get_parts("matches", |run, (range, query)| {
            Ok(run.operation_graph(range, query)?.matches())
        })
        .get_parts("operation", |run, (range, query)| {
            Ok(run.operation_graph(range, query)?.neighbourhood()?)
        })
        .get_parts("rows", |run, (range, query, RowsInView { from_row, to_row })| {
            Ok(run.operation_graph(range, query)?.rows(from_row..to_row))
        });
}
