//! Operations between the chips of a mesh, which are numbered row by row.

use std::rc::Rc;

use serde::Deserialize;

use super::{Parts, movement};
use crate::stand_in::error::{Result, require};
use crate::stand_in::values::{Kind, Values};

#[derive(Debug, Deserialize)]
#[serde(tag = "name", rename_all = "snake_case")]
pub enum MeshOp {
    /// Cuts every part into `count` parts along `dim`, or without `dim` repeats it.
    Spread { count: usize, dim: Option<usize> },
    /// Joins every `count` neighbouring parts along `dim`.
    Join { count: usize, dim: usize },
    /// Gives each chip the sum over its group. With `scatter`, only its share of that dimension.
    Sum { groups: Vec<Vec<usize>>, scatter: Option<usize> },
    /// Gives each chip the parts of its group, joined.
    AllGather { groups: Vec<Vec<usize>>, dim: usize },
}

impl MeshOp {
    pub fn run(&self, parts: Parts, kind: Kind) -> Result<Parts> {
        match self {
            Self::Spread { count, dim } => {
                let spread = parts.iter().map(|part| spread(part, *count, *dim));
                Ok(spread.collect::<Result<Vec<_>>>()?.concat())
            }
            Self::Join { count, dim } => {
                let found = parts.len();
                require!(
                    *count > 0 && found.is_multiple_of(*count),
                    "the tensor has {found} parts"
                );
                parts.chunks(*count).map(|neighbours| join(neighbours, *dim)).collect()
            }
            Self::Sum { groups, scatter } => {
                in_groups(parts, groups, |group| spread(&sum(group, kind)?, group.len(), *scatter))
            }
            Self::AllGather { groups, dim } => {
                in_groups(parts, groups, |group| spread(&join(group, *dim)?, group.len(), None))
            }
        }
    }
}

fn spread(whole: &Rc<Values>, count: usize, dim: Option<usize>) -> Result<Parts> {
    let Some(dim) = dim else { return Ok(vec![whole.clone(); count]) };
    let extent = whole.shape()[dim];
    require!(
        count > 0 && extent.is_multiple_of(count),
        "dimension {dim} of the shape {:?} does not divide evenly among {count} chips",
        whole.shape()
    );
    let mut ranges: Vec<_> = whole.shape().iter().map(|&extent| [0, extent, 1]).collect();
    let piece = |index| {
        ranges[dim] = [index * extent / count, (index + 1) * extent / count, 1];
        Rc::new(movement::slice(whole, &ranges))
    };
    Ok((0..count).map(piece).collect())
}

fn join(parts: &[Rc<Values>], dim: usize) -> Result<Rc<Values>> {
    movement::concat(&Vec::from_iter(parts.iter().map(|part| &**part)), dim).map(Rc::new)
}

fn sum(parts: &[Rc<Values>], kind: Kind) -> Result<Rc<Values>> {
    let total = |index: usize| parts.iter().map(|p| p.kind.number(p.words()[index])).sum();
    Values::generate(kind, parts[0].shape(), total).map(Rc::new)
}

fn in_groups(
    mut parts: Parts,
    groups: &[Vec<usize>],
    exchange: impl Fn(&[Rc<Values>]) -> Result<Parts>,
) -> Result<Parts> {
    let chips: usize = groups.iter().map(Vec::len).sum();
    require!(parts.len() == chips, "the tensor is on {} of the mesh's {chips} chips", parts.len());
    for group in groups {
        let members: Parts = group.iter().map(|&chip| parts[chip].clone()).collect();
        for (&chip, result) in group.iter().zip(exchange(&members)?) {
            parts[chip] = result;
        }
    }
    Ok(parts)
}
