//! The host operations. They are few and plain; Python builds the rest of `ttnn` from them.

mod elementwise;
mod indexing;
mod matmul;
mod mesh;
mod movement;
mod reduce;

use std::rc::Rc;

use serde::Deserialize;

use super::error::{Error, Result, require};
use super::layout::{Layout, Paging};
use super::raw::{self, Element};
use super::request::{Number, data_format};
use super::values::{Kind, Values};
use crate::DataFormat;

/// A tensor's values, one entry a chip. A single entry stands for every chip.
pub type Parts = Vec<Rc<Values>>;

#[derive(Debug, Deserialize)]
#[serde(untagged)]
pub enum TensorOp {
    OnEachChip(ChipOp),
    AcrossChips(mesh::MeshOp),
}

/// Dimensions count from 0 and lie within the rank: Python has seen to that.
#[derive(Debug, Deserialize)]
#[serde(tag = "name", rename_all = "snake_case")]
pub enum ChipOp {
    /// The request's bytes.
    Raw {
        shape: Vec<usize>,
        element: Element,
    },
    /// The request's bytes, as the pages of an interleaved tensor.
    Pages {
        shape: Vec<usize>,
        #[serde(deserialize_with = "data_format")]
        dtype: DataFormat,
        layout: Layout,
    },
    Full {
        shape: Vec<usize>,
        value: Number,
    },
    Arange {
        count: usize,
        start: Number,
        step: Number,
    },
    /// Uniform from `low` up to `high`; without those, normal.
    Random {
        shape: Vec<usize>,
        seed: u64,
        range: Option<(Number, Number)>,
    },
    Copy,
    Unary {
        function: String,
    },
    Binary {
        function: String,
    },
    Where,
    Reduce {
        function: reduce::Reduction,
        dims: Vec<usize>,
        keep: bool,
    },
    Cumsum {
        dim: usize,
    },
    Matmul,
    Reshape {
        shape: Vec<usize>,
    },
    Permute {
        dims: Vec<usize>,
    },
    /// Start, end and step in each dimension.
    Slice {
        ranges: Vec<[usize; 3]>,
    },
    Concat {
        dim: usize,
    },
    /// What to add before and after each dimension. The second input is the value.
    Pad {
        widths: Vec<[usize; 2]>,
    },
    /// Picks along `dim` by the second input's values.
    Take {
        dim: usize,
    },
    /// These two are torch's. The second input is the index.
    Gather {
        dim: usize,
    },
    Scatter {
        dim: usize,
        adds: bool,
    },
    /// The positions that would sort each lane of `dim`.
    Argsort {
        dim: usize,
        descending: bool,
    },
    /// The first input with the rows of the second, at the coordinates that the others give.
    PutRows,
}

impl TensorOp {
    /// `kind` is the kind of the output tensor.
    pub fn run(&self, inputs: &[Parts], kind: Kind, bytes: &[u8]) -> Result<Parts> {
        let op = match self {
            TensorOp::AcrossChips(op) => return op.run(inputs.concat(), kind),
            TensorOp::OnEachChip(op) => op,
        };
        let chips = inputs.iter().map(Vec::len).max().unwrap_or(1);
        require!(
            inputs.iter().all(|parts| parts.len() == 1 || parts.len() == chips),
            "the tensors are spread over different numbers of chips"
        );
        let on_chip = |chip: usize| {
            let operands: Vec<_> = inputs.iter().map(|parts| &parts[chip % parts.len()]).collect();
            match (op, &operands[..]) {
                (ChipOp::Copy, &[only]) => Ok(only.clone()),
                _ => op
                    .run(&Vec::from_iter(operands.iter().map(|v| &***v)), kind, bytes)
                    .map(Rc::new),
            }
        };
        (0..chips).map(on_chip).collect()
    }
}

impl ChipOp {
    fn run(&self, operands: &[&Values], kind: Kind, bytes: &[u8]) -> Result<Values> {
        match (self, operands) {
            (Self::Raw { shape, element }, []) => raw::decode(bytes, *element, shape, kind),
            (Self::Pages { shape, dtype, layout }, []) => {
                Paging::new(shape, *dtype, *layout, None)?.unpacked(bytes)
            }
            (Self::Full { shape, value }, []) => Values::generate(kind, shape, |_| value.0),
            (Self::Arange { count, start, step }, []) => {
                Values::generate(kind, &[*count], |index| start.0 + step.0 * index as f64)
            }
            (Self::Random { shape, seed, range }, []) => {
                let mut random = fastrand::Rng::with_seed(*seed);
                Values::generate(kind, shape, |_| match range {
                    Some((low, high)) => low.0 + (high.0 - low.0) * random.f64(),
                    None => {
                        let radius = (-2.0 * (1.0 - random.f64()).ln()).sqrt();
                        radius * (std::f64::consts::TAU * random.f64()).cos()
                    }
                })
            }
            (Self::Unary { function }, [x]) => elementwise::unary(function, x, kind),
            (Self::Binary { function }, [a, b]) => elementwise::binary(function, a, b, kind),
            (Self::Where, [condition, a, b]) => elementwise::select(condition, a, b, kind),
            (Self::Reduce { function, dims, keep }, [x]) => function.over(x, dims, *keep, kind),
            (Self::Cumsum { dim }, [x]) => Ok(reduce::cumsum(x, *dim, kind)),
            (Self::Matmul, [a, b]) => matmul::matmul(a, b),
            (Self::Reshape { shape }, [x]) => Values::from_words(x.kind, shape, x.words().to_vec()),
            (Self::Permute { dims }, [x]) => Ok(movement::permute(x, dims)),
            (Self::Slice { ranges }, [x]) => Ok(movement::slice(x, ranges)),
            (Self::Concat { dim }, pieces) => movement::concat(pieces, *dim),
            (Self::Pad { widths }, [x, value]) => movement::pad(x, widths, value),
            (Self::Take { dim }, [x, indices]) => indexing::take(x, *dim, indices),
            (Self::Gather { dim }, [x, index]) => indexing::gather(x, *dim, index),
            (Self::Scatter { dim, adds }, [x, index, source]) => {
                indexing::scatter(x, *dim, index, source, *adds)
            }
            (Self::Argsort { dim, descending }, [x]) => Ok(indexing::argsort(x, *dim, *descending)),
            (Self::PutRows, [x, rows, coordinates @ ..]) => {
                indexing::put_rows(x, rows, coordinates)
            }
            _ => Err(Error::Invalid(format!("{self:?} does not take {} inputs", operands.len()))),
        }
    }
}

/// The shape to which all of `shapes` broadcast, as in numpy.
fn broadcast_shape(shapes: &[&[usize]]) -> Result<Vec<usize>> {
    let mut common = vec![1; shapes.iter().map(|shape| shape.len()).max().unwrap_or(0)];
    for shape in shapes {
        for (so_far, &extent) in common.iter_mut().rev().zip(shape.iter().rev()) {
            if *so_far == 1 {
                *so_far = extent;
            }
            require!(extent == 1 || extent == *so_far, "the shapes {shapes:?} do not broadcast");
        }
    }
    Ok(common)
}
