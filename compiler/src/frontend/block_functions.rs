//! The functions of `ttl.math` and `ttl.block`, in the signatures of every TT-Lang version.

use super::Evaluator;
use super::arguments::{self, Arguments};
use super::value::{Tiles, Value};
use crate::diagnostic::{Error, Result};
use crate::dialect::{self, functions};
use crate::format::Format;
use crate::mlir::{Attr, OpName, Val};
use crate::request::TILE_SIDE;
use crate::{format, shape};

const OPERAND: &str = "input|block|expr|a|x";
const SELU_SCALE: f64 = 1.050_700_987_355_480_5;
const SELU_ALPHA: f64 = 1.673_263_242_354_377_2;

/// The sorted dimensions that `dims` names, of `rank` in all.
fn dimensions(dims: &Value<'_>, rank: usize) -> Result<Vec<usize>> {
    let rank = rank as i64;
    let given = dims.constant_ints("`dims`")?;
    if let Some(dim) = given.iter().find(|dim| !(-rank..rank).contains(dim)) {
        return Err(Error::new(format!("there is no dimension {dim} among {rank}")));
    }
    let mut dims: Vec<_> = given.iter().map(|dim| dim.rem_euclid(rank) as usize).collect();
    dims.sort_unstable();
    dims.dedup();
    match dims.is_empty() {
        true => Err(Error::new("`dims` must name at least one dimension")),
        false => Ok(dims),
    }
}

fn valid(shape: Vec<i64>) -> Result<Vec<i64>> {
    match shape::is_valid(&shape) {
        true => Ok(shape),
        false => Err(Error::new(format!("a block cannot have the shape {}", shape::show(&shape)))
            .help("a shape counts tiles, in one or more dimensions")),
    }
}

fn is_set(flag: Option<Value<'_>>, role: &str) -> Result<bool> {
    flag.map_or(Ok(false), |flag| Ok(flag.constant_int(role)? != 0))
}

/// An argument of `None` asks for the default.
fn given(argument: Option<Value<'_>>) -> Option<Value<'_>> {
    argument.filter(|value| !matches!(value, Value::None))
}

fn floating_format(function: &str, dtype: &Value<'_>) -> Result<Format> {
    let Value::Dtype(name) = dtype else {
        let other = dtype.describe();
        return Err(Error::new(format!("`{function}` needs a data type, not {other}")));
    };
    match format::named(name)? {
        format if format.is_integer() => {
            Err(Error::new(format!("`{function}` with the data type {name} is not supported"))
                .help("a compute thread works with floating-point types only"))
        }
        format => Ok(format),
    }
}

impl<'a> Evaluator<'a, '_> {
    pub(super) fn block_function(
        &mut self,
        name: &str,
        arguments: Arguments<'a>,
    ) -> Result<Value<'a>> {
        self.require_role(true, &format!("`{name}`"))?;
        let number = |value: Value<'a>| value.constant_number(&format!("a scalar of `{name}`"));
        match name {
            "fill" => self.fill(arguments),
            "broadcast" => self.broadcast(arguments),
            "reduce_sum" | "reduce_max" => self.reduce(name, arguments),
            "squeeze" | "unsqueeze" => self.change_rank(name, arguments),
            "exp" => self.exponential(arguments),
            "matmul" => {
                let ([left, right], [_output, transposes]) =
                    arguments.bind(name, ["lhs|a", "rhs|b"], ["output", "transpose_rhs"])?;
                match is_set(transposes, "`transpose_rhs`")? {
                    true => self.matmul(&left, &self.transpose(&right)?),
                    false => self.matmul(&left, &right),
                }
            }
            "transpose" => {
                let ([operand], [_output]) = arguments.bind(name, [OPERAND], ["output"])?;
                self.transpose(&operand)
            }
            "typecast" => {
                let ([operand, dtype], []) = arguments.bind(name, [OPERAND, "dtype"], [])?;
                self.typecast(&operand, &dtype)
            }
            "where" => {
                let ([condition, a, b], []) =
                    arguments.bind(name, ["condition", "true_value", "false_value"], [])?;
                self.where_one(&condition, &a, &b)
            }
            "mask" | "mask_posinf" => {
                let ([operand, mask], []) = arguments.bind(name, [OPERAND, "mask|mask_blk"], [])?;
                let replacement = if name == "mask" { 0.0 } else { f64::INFINITY };
                self.where_one(&mask, &Value::Float(replacement), &operand)
            }
            "threshold" => {
                let ([x, threshold, value], []) =
                    arguments.bind(name, [OPERAND, "threshold", "value"], [])?;
                self.select(&self.elementwise("gt", &x, &threshold)?, &value, &x)
            }
            "rsub" => {
                let ([x, minuend], []) = arguments.bind(name, [OPERAND, "b"], [])?;
                self.elementwise("sub", &minuend, &x)
            }
            "relu_min" => {
                let ([x, limit], []) = arguments.bind(name, [OPERAND, "lower_limit"], [])?;
                self.unary("max", &x, &[number(limit)?.max(0.0)])
            }
            "relu_max" => {
                let ([x, limit], []) = arguments.bind(name, [OPERAND, "upper_limit"], [])?;
                match number(limit)? {
                    limit if limit >= 0.0 => self.unary(name, &x, &[limit]),
                    limit => self.filled_like(&Value::Float(limit), &x, None).map(Value::Tiles),
                }
            }
            "leaky_relu" | "prelu" | "elu" => {
                let ([x, scalar], []) = arguments.bind(name, [OPERAND, "slope|alpha"], [])?;
                self.unary(if name == "elu" { name } else { "leaky_relu" }, &x, &[number(scalar)?])
            }
            // The reciprocals that these two also take are worked out here, so they cannot disagree.
            "celu" => {
                let ([x, alpha], [_]) =
                    arguments.bind(name, [OPERAND, "alpha"], ["alpha_recip"])?;
                let alpha = number(alpha)?;
                self.unary(name, &x, &[alpha, alpha.recip()])
            }
            "softplus" => {
                let optional = ["beta", "beta_reciprocal", "threshold"];
                let ([x], [beta, _, threshold]) = arguments.bind(name, [OPERAND], optional)?;
                let beta = beta.map_or(Ok(1.0), number)?;
                self.unary(name, &x, &[beta, beta.recip(), threshold.map_or(Ok(20.0), number)?])
            }
            "hardtanh" | "clamp" => {
                let ([x, low, high], []) =
                    arguments.bind(name, [OPERAND, "min_val|min", "max_val|max"], [])?;
                self.unary("clamp", &x, &[number(low)?, number(high)?])
            }
            "round" => {
                let ([x], [decimals]) = arguments.bind(name, [OPERAND], ["decimals"])?;
                let decimals = decimals.map_or(Ok(0), |n| n.constant_int("`decimals`"))?;
                self.unary(name, &x, &[decimals as f64])
            }
            "selu" => {
                let ([x], [scale, alpha]) = arguments.bind(name, [OPERAND], ["scale", "alpha"])?;
                let scale = scale.map_or(Ok(SELU_SCALE), number)?;
                self.unary(name, &x, &[scale, alpha.map_or(Ok(SELU_ALPHA), number)?])
            }
            _ if functions::find(functions::PLAIN_UNARY, name).is_some() => {
                let ([x], []) = arguments.bind(name, [OPERAND], [])?;
                self.unary(name, &x, &[])
            }
            _ if functions::find(functions::BINARY_FUNCTIONS, name).is_some() => {
                let ([left, right], []) = arguments.bind(name, ["lhs|a", "rhs|exponent|b"], [])?;
                self.elementwise(name, &left, &right)
            }
            _ => Err(Error::new(format!("`ttl.math.{name}` is not a function of the language"))),
        }
    }

    fn shaped(
        &self,
        op: OpName,
        operands: &[Val],
        attrs: &[(&str, Attr<'_>)],
        shape: &[i64],
    ) -> Value<'a> {
        let ty = dialect::value_type_in(dialect::layout_of(operands[0]), shape);
        let value = self.at_expression().value(op, operands, attrs, ty);
        Value::Tiles(Tiles::new(value))
    }

    /// A shape that is spelt out, or that of a block given as a model.
    fn shape_from(&self, model: &Value<'a>) -> Result<Vec<i64>> {
        match model {
            Value::Block(block) => Ok(self.shared.buffers[block.buffer].shape.clone()),
            Value::Tiles(tiles) => Ok(tiles.shape()),
            other => valid(other.constant_ints("`shape`")?),
        }
    }

    fn exponential(&self, arguments: Arguments<'a>) -> Result<Value<'a>> {
        let options = ["approx", "scale", "skip_clamp_check", "iterations"];
        let ([x], [approximates, scale, skips_clamp, iterations]) =
            arguments.bind("exp", [OPERAND], options)?;
        // Any number but the default would leave a part of each tile out, or run past its end.
        if iterations.map_or(Ok(1), |count| count.constant_int("`iterations`"))? < 1 {
            return Err(Error::new("`iterations` must be positive"));
        }
        let scale = given(scale).map_or(Ok(1.0), |scale| scale.constant_number("`scale`"))?;
        let skips_clamp = is_set(skips_clamp, "`skip_clamp_check`")?;
        let function = match is_set(approximates, "`approx`")? {
            false => "exp",
            true if skips_clamp => functions::UNCLAMPED_EXP,
            true => functions::APPROXIMATE_EXP,
        };
        // The library rounds the accurate form's scale to bfloat16, and clamps the approximate
        // form's input from below whatever the scale's sign.
        let own_scale =
            if function != "exp" && (1e-30..1e30).contains(&scale) { scale } else { 1.0 };
        let x = if own_scale == scale { x } else { self.unary("mul", &x, &[scale])? };
        self.unary(function, &x, (function != "exp").then_some(own_scale).as_slice())
    }

    fn transpose(&self, operand: &Value<'a>) -> Result<Value<'a>> {
        let operand = self.matrix(operand, "`transpose`")?;
        let mut shape = operand.shape();
        let rank = shape.len();
        shape.swap(rank - 2, rank - 1);
        Ok(self.shaped(OpName::Transpose, &[operand.value], &[], &shape))
    }

    /// `fill(value, shape, …)`, `fill(block, value)`, or `fill(value)`, which fits any shape.
    fn fill(&self, arguments: Arguments<'a>) -> Result<Value<'a>> {
        if arguments.positional.first().is_some_and(Value::is_block) {
            let ([model, value], []) = arguments.bind("fill", ["output", "value"], [])?;
            return self.filled_like(&value, &model, None).map(Value::Tiles);
        }
        let ([mut value], [model, layout, dtype, tile]) =
            arguments.bind("fill", ["value"], ["output|shape", "layout", "dtype", "tile"])?;
        if given(tile)
            .map_or(Ok(false), |it| it.constant_ints("`tile`").map(|it| it != [TILE_SIDE; 2]))?
        {
            return Err(Error::new("tiles of another size than 32 x 32 are not supported"));
        }
        let format = given(dtype).map(|dtype| floating_format("fill", &dtype)).transpose()?;
        if let (Some(Format::Bfloat16), Some(number)) = (format, value.number()) {
            value = Value::Float(format::nearest_bfloat16(number as f32).into());
        }
        let Some(model) = model else { return Ok(value) };
        let tiles = self.filled_like(&value, &model, given(layout))?;
        // This widens DST, as a float32 buffer does.
        if format == Some(Format::Float32) {
            tiles.value.op().set("format", Attr::Text(Format::Float32.name()));
        }
        Ok(Value::Tiles(tiles))
    }

    /// `broadcast(x, dims, shape)`, `broadcast(x, block, dims)`, or with no shape at all.
    fn broadcast(&self, arguments: Arguments<'a>) -> Result<Value<'a>> {
        let (operand, dims, model) = if arguments.positional.get(1).is_some_and(Value::is_block) {
            let ([operand, model, dims], []) =
                arguments.bind("broadcast", [OPERAND, "output", "dims"], [])?;
            (operand, dims, Some(model))
        } else {
            let ([operand, dims], [model]) =
                arguments.bind("broadcast", [OPERAND, "dims"], ["output|shape"])?;
            (operand, dims, model)
        };
        let operand = self.tiled(&operand, "`broadcast`")?;
        let own = operand.shape();
        let (rank, dims) = (own.len(), dimensions(&dims, own.len())?);
        let shape = model.as_ref().map_or(Ok(own.clone()), |model| self.shape_from(model))?;
        let fits = |dim: usize| own[dim] == shape[dim] || (own[dim] == 1 && dims.contains(&dim));
        if shape.len() != rank || !(0..rank).all(fits) {
            let (own, shape) = (shape::show(&own), shape::show(&shape));
            return Err(Error::new(format!(
                "the shapes do not match: {own} tiles cannot be broadcast to {shape}"
            ))
            .help("the dimensions in `dims` must have the extent 1, and the others must agree"));
        }
        if operand.filling.is_some() {
            return Ok(Value::Tiles(self.reshaped(operand, &shape)));
        }
        let kind = match (rank > 1 && dims.contains(&(rank - 2)), dims.contains(&(rank - 1))) {
            (true, true) => "scalar",
            (true, false) => "row",
            (false, true) => "column",
            (false, false) => {
                return Ok(self.shaped(OpName::Repeat, &[operand.value], &[], &shape));
            }
        };
        let (attrs, ty) = ([("kind", Attr::Text(kind))], dialect::value_type(&shape));
        let value = self.at_expression().value(OpName::Broadcast, &[operand.value], &attrs, ty);
        Ok(Value::Tiles(Tiles { stretches: model.is_none(), ..Tiles::new(value) }))
    }

    /// `reduce(x, dims, shape)`, or `reduce(x, scaler, [output,] dims=)`.
    fn reduce(&self, name: &str, mut arguments: Arguments<'a>) -> Result<Value<'a>> {
        let is_scaler = |value: &Value<'_>| value.is_block() || matches!(value, Value::Float(_));
        let mut scaler = None;
        if arguments.positional.get(1).is_some_and(is_scaler) {
            scaler = Some(arguments.positional.remove(1));
            if arguments.positional.get(1).is_some_and(Value::is_block) {
                arguments.positional.remove(1);
            }
        }
        let ([operand], [dims, wanted, named]) =
            arguments.bind(name, [OPERAND], ["dims", "shape", "scaler"])?;
        let (operand, scaler) = (self.tiled(&operand, &format!("`{name}`"))?, scaler.or(named));
        let own = operand.shape();
        let dims = dimensions(&dims.ok_or_else(|| arguments::missing(name, "dims"))?, own.len())?;
        let shape: Vec<_> =
            (0..own.len()).map(|dim| if dims.contains(&dim) { 1 } else { own[dim] }).collect();
        if let Some(wanted) = wanted.map(|wanted| self.shape_from(&wanted)).transpose()?
            && wanted != shape
        {
            let [own, shape, wanted] = [&own, &shape, &wanted].map(|shape| shape::show(shape));
            return Err(Error::new(format!(
                "the shapes do not match: {own} tiles reduce to {shape}, not {wanted}"
            )));
        }
        let function = name.trim_start_matches("reduce_");
        let reduce = |operand: Val, dims: &[usize], shape: &[i64]| {
            let dims: Vec<_> = dims.iter().map(|&dim| dim as i64).collect();
            let attrs = [("function", Attr::Text(function)), ("dims", Attr::Ints(&dims))];
            self.at_expression().value(
                OpName::Reduce,
                &[operand],
                &attrs,
                dialect::value_type(shape),
            )
        };
        let last = own.len() - 1;
        let value = if function == "sum" && last > 0 && dims.ends_with(&[last - 1, last]) {
            let columns = [&shape[..last], &own[last..]].concat();
            reduce(reduce(operand.value, &dims[..dims.len() - 1], &columns), &[last], &shape)
        } else {
            reduce(operand.value, &dims, &shape)
        };
        self.scaled(Tiles::new(value), scaler)
    }

    /// The hardware's own scaling keeps only the exponent for a maximum, so a reduction's result is
    /// multiplied afterwards, by the scaler's first element.
    fn scaled(&self, reduced: Tiles, scaler: Option<Value<'a>>) -> Result<Value<'a>> {
        let (shape, reduced) = (reduced.shape(), Value::Tiles(reduced));
        let factor = match scaler {
            None => return Ok(reduced),
            Some(Value::Tiles(Tiles { filling: Some(number), .. })) => Value::Float(number),
            Some(block) if block.is_block() => {
                let scaler = self.tiled(&block, "scaling a reduction")?;
                let first = self.reshaped(scaler, &vec![1; shape.len()]).value;
                self.shaped(OpName::Broadcast, &[first], &[("kind", Attr::Text("scalar"))], &shape)
            }
            Some(number) => number,
        };
        match factor.number() {
            Some(1.0) => Ok(reduced),
            _ => self.elementwise("mul", &reduced, &factor),
        }
    }

    fn change_rank(&self, name: &str, arguments: Arguments<'a>) -> Result<Value<'a>> {
        let ([operand, dims], []) = arguments.bind(name, [OPERAND, "dim|dims"], [])?;
        let operand = self.tiles(&operand)?;
        let mut shape = operand.shape();
        if name == "unsqueeze" {
            let rank = shape.len() + dims.constant_ints("`dims`")?.len();
            for dim in dimensions(&dims, rank)? {
                shape.insert(dim.min(shape.len()), 1);
            }
        } else {
            for dim in dimensions(&dims, shape.len())?.into_iter().rev() {
                let extent = shape.remove(dim);
                if extent != 1 {
                    return Err(Error::new(format!(
                        "dimension {dim} has {extent} {}, so it cannot be squeezed",
                        operand.layout().units()
                    )));
                }
            }
        }
        if shape.is_empty() {
            return Err(Error::new("a block keeps at least one dimension"));
        }
        Ok(Value::Tiles(self.reshaped(operand, &shape)))
    }

    pub(super) fn matmul(&self, left: &Value<'a>, right: &Value<'a>) -> Result<Value<'a>> {
        let (left, right) = (self.matrix(left, "`@`")?, self.matrix(right, "`@`")?);
        let (a, b) = (left.shape(), right.shape());
        let rank = a.len().max(b.len());
        let extent = |shape: &[i64], dim: usize| {
            (dim + shape.len()).checked_sub(rank).map_or(1, |own| shape[own])
        };
        let batches = (0..rank - 2).map(|dim| (extent(&a, dim), extent(&b, dim)));
        let batches_fit = batches.clone().all(|(a, b)| a == b || a == 1 || b == 1);
        if extent(&a, rank - 1) != extent(&b, rank - 2) || !batches_fit {
            let (a, b) = (shape::show(&a), shape::show(&b));
            return Err(Error::new(format!(
                "the shapes in this `@` do not match: {a} and {b} tiles"
            ))
            .help("the left block needs as many columns as the right one has rows"));
        }
        let shape =
            batches.map(|(a, b)| a.max(b)).chain([extent(&a, rank - 2), extent(&b, rank - 1)]);
        Ok(self.shaped(OpName::Matmul, &[left.value, right.value], &[], &valid(shape.collect())?))
    }

    fn typecast(&self, operand: &Value<'a>, dtype: &Value<'a>) -> Result<Value<'a>> {
        let operand = self.tiles(operand)?;
        let format = floating_format("typecast", dtype)?;
        if format.shares_exponents() {
            self.tiled(&Value::Tiles(operand), &format!("`typecast` to {}", format.name()))?;
        }
        let attrs = [("format", Attr::Text(format.name()))];
        Ok(self.shaped(OpName::Typecast, &[operand.value], &attrs, &operand.shape()))
    }

    /// TT-Lang's masks and conditions hold where they are exactly 1.
    fn where_one(&self, condition: &Value<'a>, a: &Value<'a>, b: &Value<'a>) -> Result<Value<'a>> {
        self.select(&self.unary("eq", condition, &[1.0])?, a, b)
    }

    fn select(&self, condition: &Value<'a>, a: &Value<'a>, b: &Value<'a>) -> Result<Value<'a>> {
        let [condition, a, b] = self.alike("this selection", [condition, a, b])?;
        Ok(Value::Tiles(Tiles::new(self.at_expression().select(condition, a, b))))
    }
}
