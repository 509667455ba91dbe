//! A tensor: a part for each chip, kept on the host or in a device's memory.

use std::rc::Rc;

use serde_json::{Value, json};

use super::buffer::Buffer;
use super::error::{Error, Result, require};
use super::layout::Paging;
use super::values::{Kind, Values};
use crate::Machine;

#[derive(Clone)]
pub struct Tensor {
    /// This describes one part; all parts have the same shape.
    pub paging: Paging,
    pub storage: Storage,
}

#[derive(Clone)]
pub enum Storage {
    Host(Vec<Rc<Values>>),
    /// Views share the buffer.
    Device {
        buffer: Rc<Buffer>,
        chips: Vec<usize>,
    },
}

impl Tensor {
    pub fn buffer(&self) -> Option<&Rc<Buffer>> {
        match &self.storage {
            Storage::Host(_) => None,
            Storage::Device { buffer, .. } => Some(buffer),
        }
    }

    pub fn part_count(&self) -> usize {
        match &self.storage {
            Storage::Host(parts) => parts.len(),
            Storage::Device { chips, .. } => chips.len(),
        }
    }

    /// One chip's part, as a tensor that shares this one's memory.
    pub fn part(&self, index: usize) -> Self {
        let storage = match &self.storage {
            Storage::Host(parts) => Storage::Host(vec![parts[index].clone()]),
            Storage::Device { buffer, chips } => {
                Storage::Device { buffer: buffer.clone(), chips: vec![chips[index]] }
            }
        };
        Self { paging: self.paging.clone(), storage }
    }

    pub fn read(&self, machine: &Machine) -> Result<Vec<Rc<Values>>> {
        match &self.storage {
            Storage::Host(parts) => Ok(parts.clone()),
            Storage::Device { buffer, .. } if buffer.freed.get() => Err(Error::Deallocated),
            Storage::Device { buffer, chips } => {
                let read = |&chip| buffer.read(machine, chip, &self.paging).map(Rc::new);
                chips.iter().map(read).collect()
            }
        }
    }

    /// A single part goes to every chip.
    pub fn write(&mut self, machine: &mut Machine, parts: &[Rc<Values>], pad: f64) -> Result<()> {
        let (paging, shape) = (&self.paging, parts[0].shape());
        require!(
            shape == paging.shape,
            "the result has the shape {shape:?}, and the tensor for it {:?}",
            paging.shape
        );
        require!(
            parts.iter().all(|part| part.shape() == shape),
            "the tensor does not divide evenly among the chips"
        );
        match &mut self.storage {
            Storage::Host(stored) => {
                let whole_words = paging.format.value_bytes() == Some(4);
                let round = |part: &Rc<Values>| match part.kind == Kind::of(paging.format) {
                    true if whole_words => Ok(part.clone()),
                    _ => paging.rounded(part).map(Rc::new),
                };
                *stored = parts.iter().map(round).collect::<Result<_>>()?;
            }
            Storage::Device { buffer, chips } => {
                require!(
                    parts.len() == 1 || parts.len() == chips.len(),
                    "the tensor has {} parts, and the device {} chips",
                    parts.len(),
                    chips.len()
                );
                for (&chip, part) in chips.iter().zip(parts.iter().cycle()) {
                    buffer.write(machine, chip, paging, part, pad)?;
                }
            }
        }
        Ok(())
    }

    /// What Python keeps beside the handle.
    pub fn describe(&self, id: u64, machine: &Machine) -> Value {
        let accessor = |b: &Rc<Buffer>| machine.accessor_args(&b.placement, b.aligned_page_size);
        json!({
            "id": id,
            "shape": self.paging.shape,
            "parts": self.part_count(),
            "address": self.buffer().map(|buffer| buffer.address),
            "page_size": self.paging.page_bytes(),
            "bytes_per_bank": self.buffer().map(|buffer| buffer.bytes_per_bank),
            "accessor_args": self.buffer().map(accessor),
        })
    }
}
