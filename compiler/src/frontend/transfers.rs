//! Tensor slices, `ttl.copy`, and waiting for transfers.

use std::rc::Rc;

use ruff_python_ast::Operator;

use super::Evaluator;
use super::interval::{Interval, Linear};
use super::value::{Block, Int, TensorSlice, Transfer, Value};
use crate::diagnostic::{Error, Result};
use crate::mlir::{Attr, OpName};
use crate::request::{Layout, Tensor};
use crate::{format, shape};

/// The extents of a slice that fills a block, where they can be matched up.
///
/// Extents of 1 may stand anywhere on either side. One that only the running kernel knows (`None`)
/// takes the block's next extent, or 1 if the block needs no more.
fn match_extents(slice: &[Option<i64>], block: &[i64]) -> Option<Vec<i64>> {
    let by_position = (0..slice.len())
        .map(|dim| (dim + block.len()).checked_sub(slice.len()).map_or(1, |own| block[own]));
    let mut larger = block.iter().copied().filter(|&extent| extent != 1).rev();
    let mut in_order: Vec<_> = (slice.iter().rev())
        .map(|&extent| if extent == Some(1) { 1 } else { larger.next().unwrap_or(1) })
        .collect();
    in_order.reverse();
    [by_position.collect(), in_order].into_iter().find(|extents: &Vec<i64>| {
        let agrees =
            slice.iter().zip(extents).all(|(own, extent)| own.is_none_or(|own| own == *extent));
        agrees && extents.iter().product::<i64>() == block.iter().product::<i64>()
    })
}

/// A number of which `int` is always a multiple. That of 0 is 0.
fn divisor_of(int: &Int) -> i64 {
    fn gcd(a: i64, b: i64) -> i64 {
        if b == 0 { a.abs() } else { gcd(b, a % b) }
    }
    let form = int.form();
    form.terms.into_values().fold(form.constant.abs(), gcd)
}

/// One subscript for each of the tensor's extents.
fn subscripts<'a>(tensor: &Tensor, index: &Value<'a>) -> Result<Vec<Value<'a>>> {
    let mut indices = match index {
        Value::Sequence(indices) if !index.is_set() => indices.to_vec(),
        single => vec![single.clone()],
    };
    let rank = tensor.extents().len();
    let is_ellipsis = |it: &Value<'_>| matches!(it, Value::Object { description: "`...`", .. });
    if let Some(at) = indices.iter().position(is_ellipsis) {
        let skipped = (rank + 1).saturating_sub(indices.len());
        indices.splice(at..=at, vec![Value::Slice(Rc::new([None, None, None])); skipped]);
    }
    // A vector is stored as one row, and a scalar as one column of that.
    while (tensor.shape.len()..rank).contains(&indices.len()) {
        indices.insert(0, 0.into());
    }
    match indices.len() {
        given if given == rank => Ok(indices),
        given => Err(Error::new(format!(
            "the tensor has {} dimensions, and this gives {given}",
            tensor.shape.len()
        ))),
    }
}

impl<'a> Evaluator<'a, '_> {
    pub(super) fn tensor_slice(&mut self, tensor: usize, index: &Value<'a>) -> Result<Value<'a>> {
        let described = &self.shared.request.tensors[tensor];
        let indices = subscripts(described, index)?;
        let role = if described.layout == Layout::Tile { "a tile index" } else { "an index" };
        let bounds = indices.iter().zip(described.extents()).map(|(index, extent)| {
            let from_end = |int: Int| match int {
                Int::Known(n) if n < 0 => Int::Known(n + extent),
                other => other,
            };
            let Value::Slice(parts) = index else {
                let start = from_end(self.to_int(index, role)?);
                return Ok((
                    start.clone(),
                    self.arithmetic(Operator::Add, &start, &Int::Known(1))?,
                ));
            };
            let [start, stop, step] = (**parts).clone();
            if step.is_some_and(|step| step.known() != Some(1)) {
                return Err(Error::new("a tensor slice cannot have a step"));
            }
            Ok((start.map_or(Int::Known(0), from_end), stop.map_or(Int::Known(extent), from_end)))
        });
        Ok(Value::TensorSlice(Rc::new(TensorSlice {
            tensor,
            bounds: bounds.collect::<Result<_>>()?,
        })))
    }

    pub(super) fn copy(&mut self, source: &Value<'a>, destination: &Value<'a>) -> Result<Transfer> {
        self.require_role(false, "`ttl.copy`")?;
        match (source, destination) {
            (Value::TensorSlice(slice), Value::Block(block)) => {
                self.transfer(OpName::Read, slice, *block).map(|()| Transfer::Read)
            }
            (Value::Block(block), Value::TensorSlice(slice)) => {
                self.transfer(OpName::Write, slice, *block).map(|()| Transfer::Write)
            }
            (&Value::Tensor(tensor), Value::Block(_)) => {
                self.copy(&self.whole(tensor), destination)
            }
            (Value::Block(_), &Value::Tensor(tensor)) => self.copy(source, &self.whole(tensor)),
            (Value::Block(block), Value::Pipe(_) | Value::BarePipe(_)) => {
                self.send(*block, destination)
            }
            (Value::Pipe(_) | Value::BarePipe(_), Value::Block(block)) => {
                self.receive(source, *block)
            }
            (Value::Tiles(_), Value::TensorSlice(_) | Value::Pipe(_) | Value::BarePipe(_)) => {
                Err(Error::new("`ttl.copy` cannot copy a computed block value").help(
                    "store it in a buffer's block, and copy the block that `wait()` then gives",
                ))
            }
            _ => {
                let (source, destination) = (source.describe(), destination.describe());
                Err(Error::new(format!("`ttl.copy` cannot copy {source} to {destination}"))
                    .help("one side must be a block, and the other a tensor slice or a pipe"))
            }
        }
    }

    fn whole(&self, tensor: usize) -> Value<'a> {
        let all = self.shared.request.tensors[tensor].extents();
        let bounds = all.into_iter().map(|extent| (Int::Known(0), Int::Known(extent))).collect();
        Value::TensorSlice(Rc::new(TensorSlice { tensor, bounds }))
    }

    pub(super) fn transfer(&mut self, op: OpName, slice: &TensorSlice, block: Block) -> Result<()> {
        let (tensor, buffer) =
            (&self.shared.request.tensors[slice.tensor], &self.shared.buffers[block.buffer]);
        let (layout, units) = (tensor.layout, tensor.layout.units());
        if layout != buffer.layout {
            let (own, name, other) = (layout.adjective(), &buffer.name, buffer.layout.adjective());
            return Err(Error::new(format!("the tensor is {own}, and `{name}` is {other}")).help(
                "a copy does not convert; make the buffer like this tensor, or use `ttnn.to_layout`",
            ));
        }
        if format::named(&tensor.dtype)? != buffer.format {
            let (own, name, other) = (&tensor.dtype, &buffer.name, buffer.format.name());
            return Err(Error::new(format!("the tensor holds {own}, and `{name}` holds {other}"))
                .help("a copy does not convert; make the buffer like this tensor"));
        }
        let length = |(start, stop): &(Int, Int)| {
            stop.form().plus(&start.form(), -1).as_ref().and_then(Linear::as_constant)
        };
        let lengths: Vec<_> = slice.bounds.iter().map(length).collect();
        let (name, block_shape) = (buffer.name.clone(), shape::show(&buffer.shape));
        // Elements lie in their order, so any slice with as many fills a row-major block.
        let as_many = Option::<Vec<i64>>::from_iter(lengths.iter().copied()).filter(|extents| {
            layout == Layout::RowMajor
                && shape::is_valid_in(layout, extents)
                && extents.iter().product::<i64>() == buffer.shape.iter().product::<i64>()
        });
        let Some(extents) = match_extents(&lengths, &buffer.shape).or(as_many) else {
            let lengths: Vec<_> =
                lengths.iter().map(|n| n.map_or("?".to_owned(), |n| n.to_string())).collect();
            let lengths = lengths.join(", ");
            return Err(Error::new(format!(
                "the shapes do not match: the slice has ({lengths}) {units}, and a block of `{name}` has {block_shape}"
            ))
            .help(match layout {
                Layout::Tile => "subscripts count tiles of 32 x 32 elements",
                Layout::RowMajor => "the subscripts of a row-major tensor count elements",
            }));
        };
        let all = tensor.extents();
        let outside =
            format!("the slice lies outside the tensor, which has {} {units}", shape::show(&all));
        let mut operands = vec![block.handle];
        for (dim, (start, stop)) in slice.bounds.iter().enumerate() {
            if lengths[dim].is_none() {
                let length = self.arithmetic(Operator::Sub, stop, start)?;
                let message = format!(
                    "the slice does not match a block of `{name}`, which has {block_shape} {units}"
                );
                self.require_within(&length, Interval::exactly(extents[dim]), &message)?;
            }
            self.require_within(start, Interval::new(0, all[dim] - extents[dim]), &outside)?;
            operands.push(self.int_value(start)?);
        }
        self.finish_receives_into(block);
        let attrs = [("tensor", Attr::Int(slice.tensor as i64)), ("extents", Attr::Ints(&extents))];
        let copy = self.at_expression().op(op, &operands, &attrs);
        if let Some((column, _)) = slice.bounds.last().filter(|_| layout == Layout::RowMajor) {
            copy.set("column_step", Attr::Int(divisor_of(column)));
        }
        Ok(())
    }

    pub(super) fn wait_for(&mut self, transfers: &[Transfer]) {
        for (kind, barrier) in
            [(Transfer::Read, OpName::ReadBarrier), (Transfer::Write, OpName::WriteBarrier)]
        {
            if transfers.contains(&kind) {
                self.at_expression().op(barrier, &[], &[]);
            }
        }
        for transfer in transfers {
            if let Transfer::Receive(number) = transfer {
                self.finish_receive(*number);
            }
        }
    }
}
