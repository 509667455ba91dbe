//! An op as a row of an answer, with the groups of fields that `include` adds.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use ttl_analysis::ops::report::{Op, TimeFault, listed_items};
use ttl_analysis::ops::{Tensor, Text};

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Group {
    Config,
    Utilisation,
    Noc,
    Riscs,
    Cores,
    Dispatch,
    Cache,
    Kernels,
    Advice,
}

/// The most rows of an answer that includes any group.
pub const MOST_DETAILED: usize = 25;

type Field = (&'static str, fn(&Op) -> Value);

fn us(op: &Op, ns: Option<f64>) -> Value {
    json!(ns.filter(|_| op.time_fault != Some(TimeFault::Implausible)).map(|ns| ns / 1000.0))
}

fn datatype(tensor: Option<&Tensor>) -> Value {
    json!(tensor.map(|tensor| &tensor.datatype))
}

fn files(cell: &Option<Text>) -> Value {
    json!(cell.as_deref().map(listed_items))
}

fn advice(op: &Op) -> Value {
    op.advice.iter().map(|advice| advice.kind.words().1).collect()
}

impl Group {
    /// They have TT-NN Visualizer's names.
    fn fields(self) -> &'static [Field] {
        match self {
            Self::Config => &[
                ("math_fidelity", |op| json!(op.math_fidelity)),
                ("input_0_datatype", |op| datatype(op.inputs.first())),
                ("input_1_datatype", |op| datatype(op.inputs.get(1))),
                ("output_datatype", |op| datatype(op.outputs.first())),
                ("input_0_memory", |op| json!(op.inputs.first().map(|tensor| &tensor.memory))),
                ("dram_sharded", |op| json!(op.matmul.map(|it| it.dram_sharded))),
                ("inner_dim_block_size", |op| json!(op.matmul.map(|it| it.inner_block))),
                ("output_subblock_h", |op| json!(op.matmul.map(|it| it.subblock_height))),
                ("output_subblock_w", |op| json!(op.matmul.map(|it| it.subblock_width))),
            ],
            Self::Utilisation => &[
                ("dram_gb_per_s", |op| json!(op.dram_gb_per_s)),
                ("dram_percent", |op| json!(op.dram_percent)),
                ("dram_basis", |op| json!(op.dram_basis)),
                ("tflops", |op| json!(op.tflops)),
                ("flops_percent", |op| json!(op.flops_percent)),
                ("fpu_util_percent", |op| json!(op.ideal_compute_percent())),
                ("ideal_us", |op| json!(op.ideal_us())),
                ("ideal_compute_us", |op| json!(op.ideal_compute_us())),
                ("ideal_bandwidth_us", |op| json!(op.by_the_model(op.row.ideal_bandwidth_ns))),
            ],
            Self::Noc => &[
                ("noc_util_percent", |op| json!(op.row.npe_noc_percent)),
                ("multicast_noc_util_percent", |op| json!(op.row.npe_multicast_percent)),
                ("dram_bw_util_percent", |op| json!(op.row.npe_dram_percent)),
                ("npe_congestion_impact_percent", |op| json!(op.row.npe_congestion_percent)),
            ],
            Self::Riscs => &[
                ("kernel_us", |op| us(op, op.row.kernel_ns)),
                ("brisc_us", |op| us(op, op.row.risc_ns[0])),
                ("ncrisc_us", |op| us(op, op.row.risc_ns[1])),
                ("trisc0_us", |op| us(op, op.row.risc_ns[2])),
                ("trisc1_us", |op| us(op, op.row.risc_ns[3])),
                ("trisc2_us", |op| us(op, op.row.risc_ns[4])),
                ("erisc_us", |op| us(op, op.row.ethernet_ns)),
                ("compute_cb_wait_front_us", |op| us(op, op.row.input_wait_ns)),
                ("compute_cb_reserve_back_us", |op| us(op, op.row.output_wait_ns)),
            ],
            Self::Cores => &[
                ("available_cores", |op| json!(op.available_cores)),
                ("first_to_last_start_us", |op| us(op, op.row.start_spread_ns)),
                ("per_core_min_us", |op| us(op, op.row.node_ns[0])),
                ("per_core_max_us", |op| us(op, op.row.node_ns[1])),
                ("per_core_avg_us", |op| us(op, op.row.node_ns[2])),
            ],
            Self::Dispatch => &[
                ("op_to_op_gap_us", |op| json!(op.gap_us)),
                ("metal_trace_id", |op| json!(op.row.trace_id)),
                ("metal_trace_replay_session_id", |op| json!(op.row.replay)),
            ],
            Self::Cache => &[
                ("program_hash", |op| json!(op.row.program_hash)),
                ("program_cache_hit", |op| json!(op.row.cache_hit)),
                ("global_call_count", |op| json!(op.call_count)),
            ],
            Self::Kernels => &[
                ("compute_kernels", |op| files(&op.row.compute_kernels)),
                ("data_movement_kernels", |op| files(&op.row.data_movement_kernels)),
            ],
            Self::Advice => &[("advice", advice)],
        }
    }
}

pub struct Included {
    fields: Vec<Field>,
    /// No op has these, so no row carries them.
    pub empty: Vec<&'static str>,
}

impl Included {
    pub fn new(groups: &[Group], ops: &[Op]) -> Self {
        let all = groups.iter().flat_map(|group| group.fields()).copied();
        let (fields, empty): (_, Vec<Field>) =
            all.partition(|field| ops.iter().any(|op| !field.1(op).is_null()));
        Self { fields, empty: empty.iter().map(|field| field.0).collect() }
    }

    pub fn row(&self, op: &Op) -> Value {
        let mut row = json!({
            "id": op.id,
            "op_code": op.sized_op_code(),
            "device_time": op.device_time_us,
            "device_time_share_percent": op.kernel_percent,
            "cores": op.cores,
            "bound": op.bound,
            "cause": op.cause.map(|cause| format!("{} ({})", cause.kind.word(), cause.basis.word())),
            "op_category": op.category,
            "device": op.device,
            "operation_id": op.operation.as_ref().map(|operation| operation.id),
        });
        if row["op_code"] == *op.op_code && !op.detail.is_empty() {
            row["detail"] = json!(op.detail);
        }
        if let Some(sub_device) = &op.sub_device {
            row["sub_device_id"] = json!(sub_device);
        }
        self.fields.iter().for_each(|(name, value)| row[*name] = value(op));
        row
    }
}
