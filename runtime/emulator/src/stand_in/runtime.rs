//! The machine, the open devices and the live tensors, and the answer to each request.

use std::collections::BTreeMap;
use std::rc::Rc;

use serde_json::{Value, json};
use ttl_chip::Product;

use super::buffer::{Bank, Buffer};
use super::descriptor::GenericOp;
use super::device::Device;
use super::error::{Error, Result, require};
use super::journal::{Event, Journal};
use super::layout::Paging;
use super::ops::{Parts, TensorOp};
use super::raw;
use super::request::{Call, DeviceId, Input, Output, Reply, Request, TensorId};
use super::tensor::{Storage, Tensor};
use super::values::{Kind, Values};
use crate::{LaunchOptions, Launched, Machine, Node, TensorExtent};

/// The largest mesh that Tenstorrent builds on one host.
const MOST_CHIPS: usize = 32;

pub struct Runtime {
    pub journal: Journal,
    machine: Machine,
    devices: BTreeMap<DeviceId, Device>,
    tensors: BTreeMap<TensorId, Tensor>,
    last_id: u64,
}

impl Runtime {
    pub fn new(product: Product) -> Result<Self> {
        let machine = Machine::new(product, 1)?;
        Ok(Self {
            journal: Journal::default(),
            machine,
            devices: BTreeMap::new(),
            tensors: BTreeMap::new(),
            last_id: 0,
        })
    }

    /// `bytes` are those that came with the request.
    pub fn handle(&mut self, Request(call): Request, bytes: &[u8]) -> Result<Reply> {
        let value = match call {
            Call::Chip => self.chip(),
            Call::OpenDevice { chips, l1_small_size, worker_l1_size } => {
                self.open_device(chips, l1_small_size, worker_l1_size)?
            }
            Call::CloseDevice { device } => {
                if let Some(closed) = self.devices.remove(&device) {
                    self.journal.note(|| Event::Closed { device: closed.chips[0] });
                }
                Value::Null
            }
            Call::MemoryView { device } => self.device(device)?.memory_view(&self.machine),
            Call::Buffers { device } => self.buffers(device),
            Call::Allocate { shape, output } => {
                let tensor = self.allocate(&shape, &output)?;
                self.keep(tensor)
            }
            Call::Compute { op, inputs, output } => self.compute(&op, &inputs, &output, bytes)?,
            Call::View { tensor, shape } => self.view(tensor, shape)?,
            Call::Parts { tensor } => {
                let whole = self.tensor(tensor)?.clone();
                (0..whole.part_count()).map(|index| self.keep(whole.part(index))).collect()
            }
            Call::Read { tensor, element } => {
                let parts = self.tensor(tensor)?.read(&self.machine)?;
                require!(parts.len() == 1, "a tensor on a mesh needs a mesh_composer");
                return Ok(Reply { value: Value::Null, bytes: raw::encode(&parts[0], element) });
            }
            Call::ReadPages { tensor, part } => {
                let tensor = self.tensor(tensor)?.part(part);
                let Paging { ref shape, format, layout, .. } = tensor.paging;
                let values = &tensor.read(&self.machine)?[0];
                let bytes = Paging::new(shape, format, layout, None)?.packed(values)?;
                return Ok(Reply { value: Value::Null, bytes });
            }
            Call::Deallocate { tensor, force } => {
                self.deallocate(tensor, force);
                Value::Null
            }
            Call::IsAllocated { tensor } => self.tensor(tensor).is_ok().into(),
        };
        Ok(Reply { value, bytes: Vec::new() })
    }

    /// Forgets a tensor. Its memory is freed with the last view of it, or at once with `force`.
    pub fn deallocate(&mut self, tensor: TensorId, force: bool) {
        if let Some(tensor) = self.tensors.remove(&tensor)
            && let Some(buffer) = tensor.buffer()
            && (force || Rc::strong_count(buffer) == 1)
            && let Some(device) = self.devices.get_mut(&buffer.device)
        {
            if !buffer.freed.get() {
                self.journal.note(|| Event::freed(buffer, device));
            }
            device.free(buffer);
        }
    }

    /// Runs a program on the chips that hold its tensors.
    pub fn generic_op(&mut self, op: GenericOp, options: LaunchOptions<'_>) -> Result<Launched> {
        let mut extents = Vec::new();
        let mut place = None;
        let own = op.tensors.len().saturating_sub(options.tensor_names.len());
        for (index, &id) in op.tensors.iter().enumerate() {
            let tensor = self.tensor(id)?;
            let Storage::Device { buffer, chips } = &tensor.storage else {
                return Err(Error::Invalid(format!("tensor {index} is not on a device")));
            };
            let first = place.get_or_insert((buffer.device, chips));
            require!(first.0 == buffer.device, "tensors 0 and {index} are on different devices");
            let Some(name) = index.checked_sub(own).map(|at| &options.tensor_names[at]) else {
                continue;
            };
            extents.push(TensorExtent {
                name: format!("{name} (shape {:?})", tensor.paging.shape),
                in_dram: buffer.in_dram(),
                address: buffer.address,
                pages: buffer.pages as u32,
                page_size: buffer.aligned_page_size,
            });
        }
        let (device, chips) = place.ok_or_else(|| Error::Invalid("there are no tensors".into()))?;
        let options = LaunchOptions { chips: chips.clone(), ..options };
        let mut program = op.into_program();
        program.tensors = extents;
        program.lowest_l1_tensor = self.device(device)?.lowest_l1_in_use();
        let (device, chips) = (self.device(device)?.chips[0], options.chips.clone());
        let launched = self.machine.launch(&program, options)?;
        self.journal.note(|| Event::launched(&program, device, &chips, &launched));
        Ok(launched)
    }

    fn open_device(&mut self, chips: Vec<usize>, l1_small: u64, worker_l1: u64) -> Result<Value> {
        let last = chips.iter().max().copied().unwrap_or(MOST_CHIPS);
        require!(last < MOST_CHIPS, "the emulator has chips 0 to {}", MOST_CHIPS - 1);
        for chip in self.devices.values().flat_map(|device| &device.chips) {
            require!(!chips.contains(chip), "chip {chip} belongs to a device that is still open");
        }
        self.machine.ensure_chips(last + 1);
        self.last_id += 1;
        let id = self.last_id;
        self.devices.insert(id, Device::new(id, chips, &self.machine, l1_small, worker_l1)?);
        self.journal.note(|| Event::opened(&self.devices[&id], &self.machine));
        Ok(id.into())
    }

    fn chip(&self) -> Value {
        let ((columns, rows), map) = (self.machine.grid(), self.machine.memory_map());
        let at = |x, y| self.machine.translated(Node { x, y }).unwrap_or_default();
        json!({
            "arch": self.machine.arch().log_name(),
            "worker_x": (0..columns).map(|x| at(x, 0).0).collect::<Vec<_>>(),
            "worker_y": (0..rows).map(|y| at(0, y).1).collect::<Vec<_>>(),
            "l1_size": map.l1_size,
            "l1_base": map.l1_base,
            "dram_banks": map.dram_banks,
        })
    }

    fn device(&self, id: DeviceId) -> Result<&Device> {
        self.devices.get(&id).ok_or(Error::Closed)
    }

    fn tensor(&self, id: TensorId) -> Result<&Tensor> {
        let tensor = self.tensors.get(&id).ok_or(Error::Deallocated)?;
        match tensor.buffer() {
            Some(buffer) if buffer.freed.get() => Err(Error::Deallocated),
            Some(buffer) => self.device(buffer.device).and(Ok(tensor)),
            None => Ok(tensor),
        }
    }

    fn keep(&mut self, tensor: Tensor) -> Value {
        self.last_id += 1;
        let description = tensor.describe(self.last_id, &self.machine);
        self.tensors.insert(self.last_id, tensor);
        description
    }

    fn allocate(&mut self, shape: &[usize], output: &Output) -> Result<Tensor> {
        let memory = output.place.as_ref().map(|(_, memory)| memory);
        let paging = Paging::new(shape, output.dtype, output.layout, memory)?;
        let storage = match &output.place {
            None => Storage::Host(Vec::new()),
            Some((device, memory)) => {
                let device = self.devices.get_mut(device).ok_or(Error::Closed)?;
                let buffer = Rc::new(device.allocate(&self.machine, &paging, memory)?);
                self.journal.note(|| Event::allocated(&buffer, device, &self.machine));
                Storage::Device { buffer, chips: device.chips.clone() }
            }
        };
        Ok(Tensor { paging, storage })
    }

    fn compute(
        &mut self,
        op: &TensorOp,
        from: &[Input],
        to: &Output,
        bytes: &[u8],
    ) -> Result<Value> {
        let read = |input: &Input| match input {
            Input::Tensor(id) => self.tensor(*id)?.read(&self.machine),
            Input::Scalar(number) => Ok(vec![Rc::new(Values::scalar(number.0))]),
        };
        let inputs: Vec<Parts> = from.iter().map(read).collect::<Result<_>>()?;
        let parts = op.run(&inputs, Kind::of(to.dtype), bytes)?;
        drop(inputs);
        let pad_value = to.pad_value.map_or(0.0, |number| number.0);
        if let Some(id) = to.into {
            let mut tensor = self.tensor(id)?.clone();
            tensor.write(&mut self.machine, &parts, pad_value)?;
            self.tensors.insert(id, tensor);
            return Ok(Value::Null);
        }
        let mut tensor = self.allocate(parts[0].shape(), to)?;
        let written = tensor.write(&mut self.machine, &parts, pad_value);
        let description = self.keep(tensor);
        if written.is_err() {
            self.deallocate(self.last_id, true);
        }
        written.and(Ok(description))
    }

    fn view(&mut self, id: TensorId, shape: Vec<usize>) -> Result<Value> {
        let tensor = self.tensor(id)?;
        let paging = Paging { shape, ..tensor.paging.clone() };
        if tensor.buffer().is_none() || !paging.is_alike(&tensor.paging) {
            return Ok(Value::Null);
        }
        Ok(self.keep(Tensor { paging, storage: tensor.storage.clone() }))
    }

    /// The live buffers, with the number of pages that those in L1 have on each node.
    fn buffers(&self, device: DeviceId) -> Value {
        let live = self.tensors.values().filter_map(Tensor::buffer);
        let live = live.filter(|buffer| buffer.device == device && !buffer.freed.get());
        let distinct: BTreeMap<_, _> = live.map(|b| ((b.in_dram(), b.address), b)).collect();
        let describe = |buffer: &Rc<Buffer>| {
            let mut pages = BTreeMap::new();
            let locate = buffer.locator(&self.machine);
            for page in 0..if buffer.in_dram() { 0 } else { buffer.pages as usize } {
                if let (Bank::L1(node), _) = locate(page) {
                    *pages.entry((node.x, node.y)).or_insert(0) += 1;
                }
            }
            json!({
                "address": buffer.address,
                "in_dram": buffer.in_dram(),
                "bytes_per_bank": buffer.bytes_per_bank,
                "page_size": buffer.aligned_page_size,
                "pages": pages.into_iter().collect::<Vec<_>>(),
            })
        };
        distinct.into_values().map(describe).collect()
    }
}
