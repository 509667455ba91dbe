//! The C++ functions inside one operation, with what each allocated.

use foldhash::HashMap;
use serde::Serialize;
use ts_rs::TS;
use ttl_chip::Bytes;

use super::activity::CapturedLaunch;
use super::circular::Basis;
use super::read::graph::{Graph, Kind, Node, Value};
use super::{CircularBuffer, Device, Memory, TensorId};

/// One line of the tree, which is kept as a list in the order of events.
#[derive(Clone, Debug, Serialize, TS)]
pub struct Entry {
    pub depth: usize,
    #[serde(flatten)]
    pub what: What,
    /// The running total of L1 buffers, without circular ones.
    pub l1_buffers: Bytes,
}

#[derive(Clone, Debug, Serialize, TS)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum What {
    Function(Function),
    Allocate { memory: Memory, address: u64, bytes: Bytes },
    Free { memory: Memory, address: u64, bytes: Bytes },
}

#[derive(Clone, Debug, Default, Serialize, TS)]
pub struct Function {
    pub name: String,
    pub arguments: Vec<String>,
    pub inputs: Vec<TensorId>,
    pub outputs: Vec<TensorId>,
    pub host_ns: Option<u64>,
    /// False if it threw.
    pub completed: bool,
    /// A reshape whose result is just like its input, and which may be removable.
    pub idle_reshape: bool,
    /// Anything but `no_program` marks a device operation.
    pub circular_basis: Basis,
    pub circular_buffers: Vec<CircularBuffer>,
    /// They take this much on the fullest core.
    pub circular_bytes: Option<Bytes>,
}

/// `l1_buffers` is what was held when the operation began.
pub(super) fn build(
    graph: &Graph<'_>,
    launches: &[CapturedLaunch],
    device: &Device,
    devices: &[Device],
    mut l1_buffers: Bytes,
) -> Vec<Entry> {
    let (mut entries, mut open) = (Vec::<Entry>::new(), Vec::<usize>::new());
    let started_at: HashMap<_, _> = launches.iter().rev().map(|l| (l.nodes.start, l)).collect();
    let ids = |numbers: Value<'_>| {
        graph.tensors(numbers).filter_map(|t| t.params().tensor_id.number()).collect()
    };
    let spec = |numbers: Value<'_>| {
        let params = graph.tensors(numbers).next()?.params();
        let spec = [params.shape, params.dtype, params.layout, params.memory_config];
        (!params.shape.raw().is_empty()).then(|| spec.map(Value::raw))
    };
    // For each function's entry, its first input's spec.
    let mut first_inputs = foldhash::HashMap::default();
    for (index, node) in graph.nodes.iter().enumerate() {
        let (depth, kind) = (open.len(), node.kind());
        let what = match kind {
            Kind::FunctionStart => {
                open.push(entries.len());
                first_inputs.insert(entries.len(), spec(node.input_tensors));
                let launch = started_at.get(&index).copied();
                What::Function(Function { inputs: ids(node.input_tensors), ..start(node, launch) })
            }
            Kind::FunctionEnd => {
                let name = node.params().name.text();
                let is_named =
                    |&at: &usize| matches!(&entries[at].what, What::Function(f) if f.name == name);
                open.truncate(open.iter().rposition(is_named).map_or(depth, |found| found + 1));
                if let Some(at) = open.pop()
                    && let What::Function(function) = &mut entries[at].what
                {
                    let input = first_inputs.remove(&at).flatten();
                    function.idle_reshape = is_reshape(&function.name)
                        && input.is_some()
                        && input == spec(node.connections);
                    function.outputs = ids(node.connections);
                    function.host_ns = node.duration_ns.number();
                    function.completed = !node.params().aborted.is_true();
                }
                continue;
            }
            Kind::Allocate | Kind::Deallocate => {
                let Some(buffer) = graph.allocation(index) else { continue };
                let (memory, address) = (buffer.memory, buffer.address);
                let bytes = Bytes(buffer.bytes_per_bank(device.banks(memory)));
                let is_counted = memory == Memory::L1
                    && buffer.device.is_none_or(|id| device.answers_to(id, devices));
                let in_l1 = if is_counted { bytes } else { Bytes(0) };
                if kind == Kind::Allocate {
                    l1_buffers += in_l1;
                    What::Allocate { memory, address, bytes }
                } else {
                    l1_buffers = l1_buffers.saturating_sub(in_l1);
                    What::Free { memory, address, bytes }
                }
            }
            _ => continue,
        };
        entries.push(Entry { depth, what, l1_buffers });
    }
    entries
}

pub(super) fn is_reshape(name: &str) -> bool {
    let name = name.rsplit(['.', ':']).next().unwrap_or(name);
    name.get(.."reshape".len()).is_some_and(|start| start.eq_ignore_ascii_case("reshape"))
}

fn start(node: &Node<'_>, launch: Option<&CapturedLaunch>) -> Function {
    let circular_buffers = launch.map(|launch| launch.circular.clone()).unwrap_or_default();
    let circular_basis = launch.map_or(Basis::NoProgram, |launch| launch.basis);
    Function {
        name: node.params().name.text().into_owned(),
        arguments: node.arguments.items().iter().map(|value| value.text().into_owned()).collect(),
        circular_basis,
        circular_bytes: launch
            .filter(|_| circular_basis != Basis::Unknown)
            .map(|launch| launch.fullest),
        circular_buffers,
        ..Function::default()
    }
}
