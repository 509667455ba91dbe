//! The tools that look things up in a memory report.

use std::sync::Arc;

use anyhow::ensure;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use ttl_analysis::memory::{Memory, MemoryReport, OperationRange, Tensor};
use ttl_analysis::{Part, Run};

use super::arguments::{BufferType, MEMORIES, Page, Whole};
use super::call::{Answer, Call, Source};
use super::op_fields::{Group, Included, MOST_DETAILED};
use super::wording::{self, joined, pick, place};

pub const SIZE_UNIT: &str = "bytes_per_bank";
const LONGEST_ARGUMENT: usize = 500;

#[derive(Deserialize, JsonSchema)]
pub struct Which {
    /// From load_report.
    handle: String,
    /// The host, of a run on several. The default is the one that failed, or else the fullest.
    rank: Option<Whole>,
}

impl Which {
    /// The run, its memory report, and the fields that say whose figures these are.
    pub fn open(
        &self,
        call: &mut Call<'_>,
        source: Source,
    ) -> anyhow::Result<(Arc<Run>, Arc<MemoryReport>, Value)> {
        let snapshot = call.snapshot(&self.handle)?;
        call.need(Part::Memory, source)?;
        let mut run = snapshot.run();
        let usual = run.memory()?;
        if let Some(Whole(rank)) = self.rank.filter(|rank| rank.0 != usual.source.rank) {
            let ranks = &usual.source.ranks;
            ensure!(ranks.contains(&rank), "there is no rank {rank}; this report has {ranks:?}");
            call.need(Part::Memory, Source::Files)?;
            run = snapshot.at_rank(rank)?;
        }
        let report = run.memory()?;
        call.warn(&report.warnings);
        let source = &report.source;
        let multi_host = source.ranks.len() > 1;
        let about = json!({"origin": source.origin, "rank": source.rank, "multi_host": multi_host});
        Ok((run, report, about))
    }
}

fn tensor(tensor: &Tensor) -> Value {
    json!({
        "shape": tensor.spec.shape,
        "dtype": tensor.spec.dtype,
        "layout": tensor.spec.layout,
        "memory_config": tensor.spec.memory_config.as_ref().map(|config| {
            let shards = config.shard_spec.as_ref();
            let shards = shards.map(|it| json!({"grid": it.grid.to_string(), "shape": it.shape}));
            json!({"memory_layout": config.layout, "shard_spec": shards})
        }),
        "size": tensor.bytes,
        "buffer_type": tensor.memory.and_then(BufferType::name),
    })
}

#[derive(Deserialize, JsonSchema)]
pub struct Search {
    #[serde(flatten)]
    which: Which,
    /// A part of the name, such as "matmul", in any case.
    name_contains: Option<String>,
    /// A file, a function or a "file.py:12" anywhere in its stack.
    called_from: Option<String>,
    #[serde(flatten)]
    page: Page,
}

pub fn find_operations(call: &mut Call<'_>, asked: Search) -> Answer {
    let caller = asked.called_from.as_deref().map(str::trim).filter(|text| !text.is_empty());
    let source = if caller.is_some() { Source::Files } else { Source::Held };
    let (_, report, about) = asked.which.open(call, source)?;
    let name = asked.name_contains.as_deref().unwrap_or_default().trim();
    let found = report.search_operations(name, caller)?;
    let rows = call.page("operations", &found, asked.page).into_iter().map(|operation| {
        let duration = json!({"duration": operation.host_seconds});
        joined(wording::operation(&operation.reference()), duration)
    });
    let mut answer = json!({
        "match_count": found.len(),
        "returned": rows.len(),
        "operations": Value::from_iter(rows),
        "duration_unit": "host_seconds",
    });
    if found.is_empty() {
        let names = report.operations.iter().map(|operation| &operation.name);
        let names = std::collections::BTreeSet::from_iter(names);
        answer["names_in_report"] = json!(call.page("names", names, asked.page.usually(40)));
    }
    Ok(joined(answer, about))
}

#[derive(Deserialize, JsonSchema)]
pub struct Detail {
    #[serde(flatten)]
    which: Which,
    /// From find_operations, memory_profile or top_ops.
    operation_id: Whole,
    /// Groups of fields to add to each of its ops.
    include: Option<Vec<Group>>,
    #[serde(flatten)]
    page: Page,
}

pub fn operation_detail(call: &mut Call<'_>, asked: Detail) -> Answer {
    let (run, report, about) = asked.which.open(call, Source::Held)?;
    let (id, page) = (asked.operation_id.0, asked.page);
    let operation = report.find_operation(id)?;
    let mut operands = |name: &str, ids: &[u64]| {
        let row = |(index, &id): (usize, &u64)| {
            joined(json!({"index": index, "tensor_id": id}), json!(report.tensor(id).map(tensor)))
        };
        Value::from_iter(call.page(name, ids.iter().enumerate(), page).into_iter().map(row))
    };
    let allocations = MEMORIES.iter().filter_map(|&(name, memory)| {
        let held = report.footprint(id, memory)?;
        Some((name, json!({"buffers": held.buffers, "size": held.bytes})))
    });
    let l1 = report.usage(Memory::L1).find(|usage| usage.operation_id == id);
    let errors = report.errors.iter().filter(|error| error.operation_id == Some(id));
    let mut answer = json!({
        "duration": operation.host_seconds,
        "duration_unit": "host_seconds",
        "inputs": operands("inputs", &operation.inputs),
        "outputs": operands("outputs", &operation.outputs),
        "input_count": operation.inputs.len(),
        "output_count": operation.outputs.len(),
        "allocations": Value::from_iter(allocations),
        "allocation_size_unit": SIZE_UNIT,
        "tensor_size_unit": SIZE_UNIT,
        "l1_at_fullest": l1.map(|usage| {
            let complete = json!({"complete": report.is_complete(&usage, Memory::L1)});
            joined(pick(usage, "bytes parts circular_basis largest_free"), complete)
        }),
        "errors": call.page("errors", errors.map(|error| &error.reason), page),
        "operation_link": super::ops::link(call, &run),
    });
    if let Some(device) = run.on_device() {
        let (ops, time) = (Vec::from_iter(device.ops(id).cloned()), device.time(id));
        let included = Included::new(&asked.include.unwrap_or_default(), &ops);
        let rows = call.page("perf_rows", &ops, page.at_most(MOST_DETAILED)).into_iter();
        let row = |op| joined(included.row(op), json!({"operation_id": id}));
        let timed = json!({
            "perf_rows": Value::from_iter(rows.map(row)),
            "perf_row_count": ops.len(),
            "device_time": time.map(|time| time.us),
            "device_time_complete": time.map(|time| time.complete),
            "device_time_origin": device.origin,
            "device_time_unit": "microseconds",
        });
        answer = joined(answer, timed);
    }
    Ok(joined(joined(answer, wording::operation(&operation.reference())), about))
}

#[derive(Deserialize, JsonSchema)]
pub struct OfMemory {
    #[serde(flatten)]
    pub which: Which,
    /// Only this memory. L1 is a core's own small memory, and DRAM the chip's large one.
    pub buffer_type: Option<BufferType>,
    #[serde(flatten)]
    pub page: Page,
}

pub fn memory_profile(call: &mut Call<'_>, asked: OfMemory) -> Answer {
    let (_, report, about) = asked.which.open(call, Source::Held)?;
    let mut used = Vec::from(MEMORIES.map(|(name, it)| (name, it, report.fullest_after(it))));
    // L1 may hold circular buffers alone.
    used.retain(|&(_, memory, _)| report.peak(memory).is_some_and(|peak| peak.bytes.0 > 0));
    let present = Vec::from_iter(used.iter().map(|memory| memory.0));
    if let Some(BufferType(wanted)) = asked.buffer_type {
        used.retain(|memory| memory.1 == wanted);
        ensure!(!used.is_empty(), "`buffer_type`: this report lists buffers only in {present:?}");
    }
    let mut memories = json!({});
    for (name, memory, ranked) in used {
        let peak = ranked.first().map_or(0, |fullest| fullest.1.0);
        let rows = call.page(&format!("{name} operations"), &ranked, asked.page).into_iter();
        let rows =
            rows.map(|(it, size)| json!({"operation_id": it.id, "name": it.name, "size": size}));
        memories[name] = json!({
            "peak": peak,
            "operations_at_peak": ranked.iter().filter(|it| it.1.0 == peak).count(),
            "operation_count": ranked.len(),
            "returned": rows.len(),
            "operations": Value::from_iter(rows),
            "true_peak": report.peak(memory).map(|usage| json!({
                "size": usage.bytes,
                "operation_id": usage.operation_id,
                "circular_basis": usage.circular_basis,
                "complete": report.is_complete(&usage, memory),
            })),
        });
    }
    let device = report.devices.first();
    let answer = json!({
        "memory_by_buffer_type": memories,
        "buffer_types_present": present,
        "size_unit": SIZE_UNIT,
        "device": {
            "devices": report.source.chips,
            "l1_num_banks": device.and_then(|device| device.l1_banks),
            "l1_bank_size": device.and_then(|device| device.capacity(Memory::L1)),
        },
        "note": "`size` and `peak` are lower bounds: the tensors held when an operation ends, on \
                 the fullest device. `true_peak` adds circular buffers and temporaries, and is a \
                 lower bound too unless it is `complete`.",
    });
    Ok(joined(answer, about))
}

#[derive(Deserialize, JsonSchema)]
pub struct Provenance {
    #[serde(flatten)]
    which: Which,
    /// From find_operations, memory_profile or top_ops.
    operation_id: Whole,
    #[serde(flatten)]
    page: Page,
}

pub fn operation_provenance(call: &mut Call<'_>, asked: Provenance) -> Answer {
    let (_, report, about) = asked.which.open(call, Source::Files)?;
    let operation = report.find_operation(asked.operation_id.0)?;
    let invocation = report.invocation(operation.id)?;
    let arguments = call.page("arguments", &invocation.arguments, asked.page.usually(20));
    let arguments = Value::from_iter(arguments.into_iter().map(|argument| {
        let value = String::from_iter(argument.value.chars().take(LONGEST_ARGUMENT));
        let mut row = json!({"name": argument.name, "value": value});
        if value.len() < argument.value.len() {
            row["truncated"] = true.into();
            row["full_length"] = argument.value.chars().count().into();
        }
        row
    }));
    if arguments.as_array().into_iter().flatten().any(|row| row["truncated"] == true) {
        let id = operation.id;
        call.leave_out(format!("the ends of long values: run `ttl-trace memory --op {id} --json`"));
    }
    let outer = invocation.stack.get(1..).unwrap_or_default();
    let frames = call.page("frames", outer, asked.page);
    let mut answer = json!({
        "operation_id": operation.id,
        "name": operation.name,
        "arguments": arguments,
        "argument_count": invocation.arguments.len(),
        "call_site": invocation.stack.first(),
        "called_at": place(operation.location.as_deref()),
        "returned_frames": frames.len(),
        "frames": frames,
        "chain_length": outer.len(),
    });
    if invocation.stack.is_empty() {
        answer["caveat"] = "The report holds no stack trace of this operation.".into();
    }
    Ok(joined(answer, about))
}

#[derive(Deserialize, JsonSchema)]
pub struct Flow {
    #[serde(flatten)]
    which: Which,
    /// From operation_detail or memory_cures.
    tensor_id: Whole,
    #[serde(flatten)]
    page: Page,
}

pub fn tensor_flow(call: &mut Call<'_>, asked: Flow) -> Answer {
    let (run, report, about) = asked.which.open(call, Source::Held)?;
    let found = report.find_tensor(asked.tensor_id.0)?;
    let through = report.view_uses(found);
    let story = run.tensor_story(found.id, OperationRange::default())?;
    let mut operations = |name: &str, ids: &[u64]| {
        let shown = call.page(name, ids, asked.page).into_iter();
        let known = shown.filter_map(|&id| report.operation(id));
        Value::from_iter(known.map(|operation| wording::operation(&operation.reference())))
    };
    let answer = json!({
        "tensor_id": found.id,
        "tensor": joined(tensor(found), json!({"size_unit": SIZE_UNIT})),
        "producers": operations("producers", &found.producers),
        "consumers": operations("consumers", &found.consumers),
        "allocated_by": story.tensor.allocated_by.as_ref().map(wording::operation),
        "view_consumers": operations("view_consumers", &through.view_consumers),
        "producer_count": found.producers.len(),
        "consumer_count": found.consumers.len(),
        "advice": story.advice.as_ref().map(super::cures::advice),
    });
    Ok(joined(answer, about))
}
