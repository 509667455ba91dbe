//! An operation's captured graph, with the nodes and connections that TT-NN's has.

use serde_json::{Value, json};

use super::{BufferRecord, Call, Change, CoreRange, MemoryLayout, Program, TensorRecord};

pub struct Builder<'a> {
    call: &'a Call,
    nodes: Vec<Value>,
    /// The functions that have started and not ended.
    open: Vec<usize>,
}

impl<'a> Builder<'a> {
    pub fn new(call: &'a Call) -> Self {
        let mut builder = Self { call, nodes: Vec::new(), open: Vec::new() };
        builder.node("capture_start", json!({}));
        // A name without `ttnn.` would be taken for a device operation's.
        let name =
            if call.name.starts_with("ttnn.") { call.name.as_str() } else { "ttnn.generic_op" };
        let start = builder.start(name);
        builder.connect(0, start);
        if call.computed_on_host {
            builder.nodes[start]["params"]["computed_on_host"] = json!("true");
        }
        builder
    }

    /// `freed` is the buffer that the change frees, if the report knows it.
    pub fn add(&mut self, change: &Change, freed: Option<&BufferRecord>) {
        match (change, freed) {
            (Change::Allocate(buffer), _) => self.buffer("buffer_allocate", buffer),
            (Change::Free { .. }, Some(buffer)) => self.buffer("buffer_deallocate", buffer),
            (Change::Free { .. }, None) | (Change::Close { .. }, _) => {}
            (Change::Program(program), _) => self.program(program),
        }
    }

    pub fn finish(mut self) -> String {
        let end = self.end(self.call.error.is_some());
        let last = self.node("capture_end", json!({}));
        self.connect(end, last);
        Value::from(self.nodes).to_string()
    }

    fn program(&mut self, program: &Program) {
        let device = program.device;
        self.start(&program.name);
        self.child("circular_buffer_deallocate_all", json!({"device_id": device}));
        for buffer in &program.circular_buffers {
            let range = |CoreRange { start, end }: &CoreRange| {
                format!("[{}-{} - {}-{}]", start.x, start.y, end.x, end.y)
            };
            let ranges: Vec<_> = buffer.cores.0.iter().map(range).collect();
            let params = json!({
                "address": buffer.address.unwrap_or(0),
                "size": buffer.bytes,
                "core_range_set": format!("{{{}}}", ranges.join(", ")),
                "globally_allocated": if buffer.aliases_tensor { "1" } else { "0" },
                "device_id": buffer.chip,
            });
            self.child("circular_buffer_allocate", params);
        }
        for (chip, count) in &program.executions {
            let params = json!({"device_id": device, "physical_device_id": chip, "global_call_count": count});
            self.child("program_execution", params);
        }
        self.end(program.executions.is_empty());
    }

    fn buffer(&mut self, event: &str, buffer: &BufferRecord) {
        let is_sharded = buffer.layout != MemoryLayout::Interleaved;
        let params = json!({
            "address": buffer.address,
            "device_id": buffer.device,
            "size": buffer.pages * buffer.page_size,
            "page_size": buffer.page_size,
            "num_cores": if is_sharded { buffer.banks.len() } else { 0 },
            "max_size_per_bank": buffer.bytes_per_bank,
            "type": buffer.memory.name(),
            "buffer_type": buffer.memory as u8,
            "layout": buffer.layout.name(),
        });
        let itself = self.child("buffer", params.clone());
        let event = self.child(event, params);
        self.connect(event, itself);
    }

    fn start(&mut self, name: &str) -> usize {
        let inputs = &self.call.inputs;
        let params = json!({"name": name, "inputs": inputs.len().to_string()});
        let start = self.child("function_start", params);
        let tensors: Vec<_> = inputs.iter().map(|tensor| self.tensor(tensor)).collect();
        tensors.iter().for_each(|&tensor| self.connect(tensor, start));
        self.nodes[start]["input_tensors"] = json!(tensors);
        self.open.push(start);
        start
    }

    fn end(&mut self, aborted: bool) -> usize {
        let start = self.open.pop().unwrap_or_default();
        let name = self.nodes[start]["params"]["name"].clone();
        let end = self.node("function_end", json!({"name": name}));
        self.connect(start, end);
        if aborted {
            self.nodes[end]["params"]["aborted"] = json!("true");
        }
        for output in &self.call.outputs {
            let tensor = self.tensor(output);
            self.connect(end, tensor);
        }
        end
    }

    fn tensor(&mut self, tensor: &TensorRecord) -> usize {
        let mut params = json!({
            "tensor_id": tensor.id,
            "shape": format!("Shape({:?})", tensor.shape),
            "dtype": format!("DataType::{}", tensor.dtype),
            "layout": format!("Layout::{}", tensor.layout),
        });
        if let Some(place) = &tensor.place {
            params["address"] = json!(place.address);
            params["device_id"] = json!(place.device);
            params["buffer_type"] = json!(place.config.memory.map(|memory| memory as u8));
            params["memory_config"] = json!(place.config.as_printed());
        }
        self.node("tensor", params)
    }

    /// A node that the innermost function connects to.
    fn child(&mut self, node_type: &str, params: Value) -> usize {
        let node = self.node(node_type, params);
        self.open.last().copied().into_iter().for_each(|function| self.connect(function, node));
        node
    }

    fn node(&mut self, node_type: &str, params: Value) -> usize {
        let id = self.nodes.len();
        self.nodes.push(json!({
            "counter": id,
            "id": id,
            "node_type": node_type,
            "params": params,
            "connections": [],
            "input_tensors": [],
            "arguments": [],
            "stacking_level": self.open.len() + usize::from(node_type.starts_with("function")),
        }));
        id
    }

    fn connect(&mut self, from: usize, to: usize) {
        if let Value::Array(connections) = &mut self.nodes[from]["connections"] {
            connections.push(to.into());
        }
    }
}
