//! Every tool, with what an agent is told of it. The first ten have TT-NN Visualizer's names.

use std::sync::LazyLock;

use anyhow::bail;
use rmcp::model::{self, JsonObject, ToolAnnotations};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use ttl_analysis::Part;
use ttl_analysis::run::Snapshot;

use super::call::{Answer, Call, Handles};
use super::{arguments, compare, cures, kernels, load, memory, ops};

pub const INSTRUCTIONS: &str = "\
Reads the profiles of programs for Tenstorrent's AI chips. It runs nothing and changes no file. \
Call load_report first, and give its handle to the other tools. For a slow TT-Lang kernel, record \
with `ttlc --auto-profile PROGRAM.py` and ask kernel_verdict. For a slow model, ask \
passes_and_regions, top_ops and op_cause. When memory is short, ask memory_cures. After a change, \
profile again, call load_report again, and give both handles to compare_runs. A handle stays with \
the run that it loaded. When you report a figure, keep its label: `origin` \"modelled\" means from \
an emulator and not from a card, \"inferred\" means estimated, `complete` false means a lower \
bound, and null means unknown. Read each answer's `warnings`; `left_out` says how to get more.";

type Handler = Box<dyn Fn(&mut Call<'_>, JsonObject) -> Answer + Send + Sync>;

pub struct Tool {
    name: &'static str,
    /// The part of a run without which it has no answer.
    needs: Option<Part>,
    needs_lines: bool,
    description: &'static str,
    schema: fn() -> JsonObject,
    handler: Handler,
}

fn tool<A: DeserializeOwned + JsonSchema + 'static>(
    name: &'static str,
    needs: Option<Part>,
    answer: fn(&mut Call<'_>, A) -> Answer,
    description: &'static str,
) -> Tool {
    let handler: Handler = Box::new(move |call, given| answer(call, arguments::parse(given)?));
    Tool { name, needs, needs_lines: false, description, schema: arguments::schema::<A>, handler }
}

impl Tool {
    fn by_line(self) -> Self {
        Self { needs_lines: true, ..self }
    }

    pub fn describe(&self) -> model::Tool {
        let annotations = ToolAnnotations::new().read_only(true).open_world(false);
        model::Tool::new(self.name, self.description, (self.schema)()).with_annotations(annotations)
    }
}

pub fn answer(handles: &mut Handles, name: &str, given: JsonObject) -> Answer {
    let Some(tool) = TOOLS.iter().find(|tool| tool.name == name) else {
        let names = Vec::from_iter(TOOLS.iter().map(|tool| tool.name)).join(", ");
        bail!("the tools are {names}; there is no `{name}`");
    };
    let mut call = Call::new(handles);
    let answer = (tool.handler)(&mut call, given);
    call.finish(answer)
}

/// The tools whose part a run has, and those whose part it lacks.
pub fn answerable(snapshot: &Snapshot) -> (Vec<&'static str>, Vec<&'static str>) {
    let can_answer = |tool: &Tool| {
        let needed = tool.needs?;
        let has_part = snapshot.parts().any(|part| part == needed);
        Some(has_part && !(tool.needs_lines && snapshot.lacks_lines()))
    };
    let names = |wanted| {
        let tools = TOOLS.iter().filter(|tool| can_answer(tool) == Some(wanted));
        tools.map(|tool| tool.name).collect()
    };
    (names(true), names(false))
}

pub static TOOLS: LazyLock<Vec<Tool>> =
    LazyLock::new(|| {
        let [of_ops, of_logs, of_memory] = [Part::Ops, Part::Logs, Part::Memory].map(Some);
        vec![
        tool(
            "load_report",
            None,
            load::load_report,
            "Start here. Opens the newest profiled run at a path, and returns the `handle` that \
             the other tools take, with the tools that this run can answer. It takes what `ttlc`, \
             tt-metal or TT-NN wrote: a logs folder, an ops CSV, a device log, a db.sqlite, a \
             graph capture, or a folder above them such as `generated`. Call it again after each \
             new profile. An earlier handle never shows the new run, and still works in \
             compare_runs, so load each run before the next writes over it.",
        ),
        tool(
            "top_ops",
            of_ops,
            ops::top_ops,
            "Which ops of a model cost most. An op is one program that ran on the chip, such as a \
             matmul. Ranks those of one typical pass through the model, without warm-up, unless \
             you choose other rows; `scope` says which were taken. Give an op's `id` to op_cause \
             to learn why it is slow.",
        ),
        tool(
            "program_cache",
            of_ops,
            ops::program_cache,
            "Whether the host builds programs again and again, which leaves the chip idle between \
             ops. Counts, by op code over the whole run, the calls, the distinct programs, and \
             the repeats that hit or missed the program cache. A first call misses by design.",
        ),
        tool(
            "zone_timings",
            of_logs,
            kernels::zone_timings,
            "Cycles in each zone (a named, timed stretch of kernel code) on each RISC (one of a \
             core's five processors), the largest first. They are summed over cores and launches, \
             so they are not elapsed time. For a TT-Lang kernel, kernel_verdict says more.",
        ),
        tool(
            "diff_reports",
            of_ops,
            compare::diff_reports,
            "One figure summed by op code in two runs, the largest change first; a positive \
             `delta` means that it grew from handle_a to handle_b. compare_runs goes further: it \
             pairs single ops, tells a change from noise, and compares kernels and memory.",
        ),
        tool(
            "find_operations",
            of_memory,
            memory::find_operations,
            "Searches the memory report's operations (the model's calls of `ttnn`) by name or by \
             calling code, in the order of the run. Gives the `operation_id` that \
             operation_detail and operation_provenance take. `duration` is host time.",
        ),
        tool(
            "operation_detail",
            of_memory,
            memory::operation_detail,
            "One operation of the memory report: its input and output tensors, the buffers held \
             when it ends, how full L1 (a core's small, fast memory) got during it, its errors, \
             and its ops' device times if the run has an ops CSV.",
        ),
        tool(
            "memory_profile",
            of_memory,
            memory::memory_profile,
            "The operations after which each memory is fullest, in bytes of one bank. `size` and \
             `peak` count tensors only, and are lower bounds; `true_peak` adds circular buffers \
             and temporaries. memory_cures says what to do about it.",
        ),
        tool(
            "operation_provenance",
            of_memory,
            memory::operation_provenance,
            "Where in the Python source an operation was called, with its arguments and the outer \
             stack frames. Use it to find the line to edit.",
        ),
        tool(
            "tensor_flow",
            of_memory,
            memory::tensor_flow,
            "One tensor's shape, type, memory and size, the operations that make and take it, and \
             where to free it if it is kept too long. operation_detail gives tensor ids.",
        ),
        tool(
            "passes_and_regions",
            of_ops,
            ops::passes_and_regions,
            "The overview of a model's time: its passes (compiling, warm, or replays of a trace), \
             the regions that its signposts (named marks in the run) enclose, and the time by \
             cause, with the advice that would save most. Gives the values for `pass`, `region` \
             and the signposts of the other tools.",
        ),
        tool(
            "op_cause",
            of_ops,
            ops::op_cause,
            "Why one op is slow: its cause and the evidence, whether that is measured, modelled \
             or inferred, what to try and what that could save at best, and its tensors.",
        ),
        tool(
            "memory_cures",
            of_memory,
            cures::memory_cures,
            "Why memory is full or an allocation failed, and what to change: each failure's cause \
             and cure, the peak and what it holds, and which tensors to free after which source \
             line, with the bytes that each would take off the peak.",
        ),
        tool(
            "kernel_launches",
            of_logs,
            kernels::kernel_launches,
            "Lists a run's launches (executions of a kernel program), the slowest first, with the \
             `launch` numbers that kernel_verdict and kernel_lines take.",
        ),
        tool(
            "kernel_verdict",
            of_logs,
            kernels::kernel_verdict,
            "What limits a TT-Lang kernel and what to change: the verdict (memory or compute \
             bound, and by what), its cycles, the source lines that would save most, and advice \
             in order of its saving. Needs a run of `ttlc --auto-profile PROGRAM.py`.",
        ).by_line(),
        tool(
            "kernel_lines",
            of_logs,
            kernels::kernel_lines,
            "A TT-Lang kernel's cycles by source line and RISC (one of a core's five processors), \
             split into own work and stalls, with each stall's cause. Ranked by `saving_cycles`, \
             which is how much sooner the launch would end if the line were free; a line that \
             only waits has many cycles and saves few.",
        ).by_line(),
        tool(
            "compare_runs",
            None,
            compare::compare_runs,
            "Whether a change helped: compares an earlier run with a later one by kernels (cycles \
             by operation and source line), ops (device time) or memory (peaks). A negative \
             change is a gain. With `fail_above` it is a gate, whose `passed` is false if \
             anything grew by more. It does not check that the program's results are still right.",
        ),
    ]
    });
