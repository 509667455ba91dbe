//! Tensors that were made before the capture began, so that the report lists no buffer of theirs.

use std::collections::{BTreeMap, BTreeSet};

use ttl_chip::Bytes;

use super::read::tensors::position;
use super::{Device, Memory, Tensor, TensorId, TensorSpec};
use crate::ops;
use crate::text::{self, plural};
use crate::warning::{Warning, WarningKind};

pub(super) fn warning(
    memory: Memory,
    ids: &BTreeSet<TensorId>,
    tensors: &[Tensor],
    device: &Device,
) -> Warning {
    // Views, and the several ids of one tensor, share an address.
    let mut by_address = BTreeMap::<u64, f64>::new();
    for tensor in ids.iter().filter_map(|&id| Some(&tensors[position(tensors, id)?])) {
        if let Some((address, bytes)) = tensor.address.zip(bytes_of(&tensor.spec)) {
            by_address.entry(address).and_modify(|most| *most = most.max(bytes)).or_insert(bytes);
        }
    }
    let a_bank = Bytes((by_address.values().sum::<f64>() / device.banks(memory) as f64) as u64);
    // A shard in L1 takes its size in every bank, so there the mean would say little.
    let size = match memory == Memory::Dram && a_bank.0 > 0 {
        true => format!("; by their shapes they take about {} more a bank", text::bytes(a_bank)),
        false => String::new(),
    };
    let message = format!(
        "operations read {} in {memory} whose buffers the report does not list (made before the \
         capture began), so {memory} figures are lower bounds{size}",
        plural(ids.len() as u64, "tensor")
    );
    Warning::new(WarningKind::UnlistedBuffers, message)
}

fn bytes_of(spec: &TensorSpec) -> Option<f64> {
    let [rows, columns] = spec.extent()?;
    let of_type = ops::Tensor { datatype: Some(spec.dtype.as_str().into()), ..Default::default() };
    // A block format has a byte of exponent for 16 elements.
    let exponents = if spec.dtype.ends_with("_B") { 1.0 / 16.0 } else { 0.0 };
    Some(rows as f64 * columns as f64 * (of_type.element_bytes()? + exponents))
}
