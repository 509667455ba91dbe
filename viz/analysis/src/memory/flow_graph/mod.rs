//! The operation graph as a picture.
//!
//! A [`Flow`] has the operations of a range, their dependencies and their `repeats`. A [`Picture`]
//! `fold`s some away and gives the rest a `layout`, and a [`Timing`] is laid over it. Each step is
//! about linear in the operations, so that the picture can be made again at every click.

mod fold;
mod graph;
mod layout;
mod neighbourhood;
mod outline;
mod repeats;
mod rows;
#[cfg(test)]
mod tests;
mod timing;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use foldhash::HashMap;
use itertools::Itertools;
use regex_lite::RegexBuilder;

pub use self::fold::{Fold, Folding, Node, Picture};
pub use self::graph::{GraphQuery, OperationGraph};
pub use self::layout::{COLUMNS, GUTTER_LANES, Wire};
use self::repeats::Repeat;
pub use self::timing::{Clock, Timing};
use super::{Memory, MemoryReport, Operation, OperationId, OperationRange, Tensor, TensorId};
use crate::words::{Words, whole_number};

/// Operations that bring a tensor from the host, and those that may prepare it on its way.
const LOADS: [&str; 5] = ["from_torch", "as_tensor", "load_tensor", "to_device", "copy_to_device"];
const EMPTY: [&str; 2] = ["create_device_tensor", "allocate_tensor_on_device"];
const CONVERSIONS: [&str; 7] =
    ["to_layout", "to_dtype", "to_memory_config", "typecast", "tilize", "reshape", "pad"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Work,
    Deallocation,
    /// It only brings a weight or an input to the device, for another operation to read.
    Load,
}

/// A tensor that an operation takes.
#[derive(Clone, Copy, Debug)]
pub struct Input {
    pub tensor: TensorId,
    /// The operation that wrote it last, which may lie before the range.
    pub writer: Option<OperationId>,
    /// That operation's step.
    pub step: Option<usize>,
}

/// A step is an operation's position within the range.
#[derive(Debug)]
pub struct Flow {
    /// The range lies here among the report's operations.
    positions: Range<usize>,
    pub inputs: Vec<Vec<Input>>,
    pub roles: Vec<Role>,
    /// The steps that do work, which the repeats count.
    work: Vec<usize>,
    repeats: Vec<Repeat>,
}

impl Flow {
    pub fn new(report: &MemoryReport, range: OperationRange) -> Self {
        let positions = report.positions(range);
        let operations = &report.operations[positions.clone()];
        let inputs_of = |operation: &Operation| {
            let input = |&tensor: &TensorId| {
                let writer = report.tensor(tensor).and_then(|t| report.writer(t, operation.id));
                let step = writer.and_then(|id| report.position(id)?.checked_sub(positions.start));
                Input { tensor, writer, step }
            };
            Vec::from_iter(operation.inputs.iter().map(input))
        };
        let inputs = Vec::from_iter(operations.iter().map(inputs_of));
        let roles = roles(operations, &inputs);
        let work = Vec::from_iter((0..roles.len()).filter(|&step| roles[step] == Role::Work));
        let signatures = work.iter().map(|&step| signature(report, &operations[step]));
        let repeats = repeats::find(&Vec::from_iter(signatures));
        Self { positions, inputs, roles, work, repeats }
    }

    /// A step is a position in this list.
    pub fn operations<'a>(&self, report: &'a MemoryReport) -> &'a [Operation] {
        &report.operations[self.positions.clone()]
    }

    pub fn step_of(&self, report: &MemoryReport, id: OperationId) -> Option<usize> {
        let position = report.position(id).filter(|at| self.positions.contains(at))?;
        Some(position - self.positions.start)
    }

    /// The names of the device operations that a step ran; `None` without a captured graph.
    pub fn programs<'a>(&self, report: &'a MemoryReport, step: usize) -> Option<Vec<&'a str>> {
        let activity = report.activities.all.get(self.positions.start + step)?.as_ref()?;
        Some(activity.launches.iter().map(|launch| &*launch.name).collect())
    }

    /// The repeat that covers most, the one that covers most within it, and so on: for each its
    /// number of copies, and the operations at work in one.
    pub fn largest_repeats(&self) -> Vec<(usize, usize)> {
        fn largest(repeats: &[Repeat]) -> Option<&Repeat> {
            repeats.iter().max_by_key(|repeat| repeat.copies * repeat.period)
        }
        let nested = std::iter::successors(largest(&self.repeats), |outer| largest(&outer.inner));
        nested.map(|repeat| (repeat.copies, repeat.period)).collect()
    }

    /// The steps whose id or words match. A regular expression is only held against names.
    pub fn search(
        &self,
        report: &MemoryReport,
        text: &str,
        is_regex: bool,
    ) -> Result<Vec<usize>, String> {
        let build = || RegexBuilder::new(text).case_insensitive(true).size_limit(1 << 18).build();
        let pattern = is_regex.then(build).transpose();
        let pattern = pattern.map_err(|cause| format!("that is no regular expression: {cause}"))?;
        let (operations, words) = (self.operations(report), Words::new(Some(text)));
        // A number that names an operation would otherwise be lost among the shapes that have it.
        let id = whole_number(text.trim()).filter(|&id| operations.iter().any(|it| it.id == id));
        let mut known = HashMap::default();
        let matches = |&step: &usize| {
            let operation = &operations[step];
            let programs = self.programs(report, step).unwrap_or_default();
            let mut names = programs.into_iter().chain([&*operation.name]);
            let output = operation.outputs.first().filter(|_| id.is_none());
            let shown = || output.and_then(|&id| report.tensor(id)).map(tensor_words);
            Some(operation.id) == id
                || match &pattern {
                    Some(pattern) => names
                        .any(|name| *known.entry(name).or_insert_with(|| pattern.is_match(name))),
                    None => words.occur_in(|| names.map(str::to_owned).chain(shown()).join(" ")),
                }
        };
        Ok((0..operations.len()).filter(matches).collect())
    }
}

/// A box abbreviates the type, as in `bf16` and `bfp8`.
fn tensor_words(Tensor { spec, memory, .. }: &Tensor) -> String {
    let short = spec.dtype.replace("BFLOAT", if spec.dtype.ends_with("_B") { "bfp" } else { "bf" });
    format!("{spec} {short} {}", memory.map_or("", Memory::name))
}

/// Having no inputs does not make a load: captures lose the tie between a tensor and its view.
fn roles(operations: &[Operation], inputs: &[Vec<Input>]) -> Vec<Role> {
    let mut roles = Vec::with_capacity(operations.len());
    for (operation, inputs) in operations.iter().zip(inputs) {
        let name = operation.name.rsplit(['.', ':']).next().unwrap_or_default();
        let is_loaded = |input: &Input| input.step.is_some_and(|step| roles[step] == Role::Load);
        let is_load = match LOADS.contains(&name) || EMPTY.contains(&name) {
            true => inputs.iter().all(|input| input.writer.is_none() || is_loaded(input)),
            false => CONVERSIONS.contains(&name) && inputs.first().is_some_and(is_loaded),
        };
        roles.push(match (operation.is_deallocation(), is_load, operation.failed) {
            (true, _, false) => Role::Deallocation,
            (_, true, false) => Role::Load,
            _ => Role::Work,
        });
    }
    // A load that nothing reads has no node to go into.
    let mut is_read = vec![false; roles.len()];
    for step in (0..roles.len()).rev() {
        if roles[step] == Role::Load && !is_read[step] {
            roles[step] = Role::Work;
        }
        if roles[step] != Role::Deallocation {
            inputs[step].iter().filter_map(|input| input.step).for_each(|at| is_read[at] = true);
        }
    }
    roles
}

/// Equal for the same operation of two layers.
fn signature(report: &MemoryReport, operation: &Operation) -> u64 {
    let mut hasher = DefaultHasher::new();
    (&operation.name, operation.failed).hash(&mut hasher);
    for tensors in [&operation.inputs, &operation.outputs] {
        tensors.len().hash(&mut hasher);
        for &id in tensors {
            report.tensor(id).map(|tensor| &tensor.spec.shape).hash(&mut hasher);
        }
    }
    hasher.finish()
}
