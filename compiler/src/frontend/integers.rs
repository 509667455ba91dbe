//! Integer arithmetic at run time, with Python's meaning on 32-bit registers.
//!
//! Where intervals prove that C++ agrees with Python, the plain instruction is used. Elsewhere the
//! op rounds as Python does, or stops the kernel where the result would not fit.

use std::rc::Rc;

use ruff_python_ast::Operator;

use super::Evaluator;
use super::constants::floor_div;
use super::interval::{Interval, Linear, Unknown};
use super::value::{Int, RuntimeInt, Value};
use crate::diagnostic::{Error, Result};
use crate::dialect::Predicate;
use crate::mlir::{self, Attr, OpName, Val};

impl<'a> Evaluator<'a, '_> {
    pub(super) fn runtime_int(
        &mut self,
        value: Val,
        form: Option<Linear>,
        interval: Interval,
    ) -> Int {
        let form = form.unwrap_or_else(|| Linear::unknown(Unknown::Computed(self.next_number())));
        let interval = interval.meet(Interval::ANY).unwrap_or(Interval::ANY);
        Int::Runtime(Rc::new(RuntimeInt { value, form, interval }))
    }

    /// All that `int` can be at this point.
    pub(super) fn interval(&self, int: &Int) -> Interval {
        match int {
            Int::Known(n) => Interval::exactly(*n),
            Int::Runtime(int) => (self.facts.iter().filter_map(|fact| fact.about(&int.form)))
                .fold(int.interval, |known, fact| known.meet(fact).unwrap_or(known)),
        }
    }

    pub(super) fn to_int(&self, value: &Value<'a>, role: &str) -> Result<Int> {
        match value {
            Value::Int(int) => Ok(int.clone()),
            Value::Bool(truth) => Ok(Int::Known((*truth).into())),
            Value::Condition(condition) => {
                let at = self.at_statement();
                let operands = [condition.value, at.int(1), at.int(0)];
                let value = at.value(OpName::ArithSelect, &operands, &[], mlir::int_type());
                let form = Linear::unknown(Unknown::Truth(condition.number));
                Ok(Int::Runtime(Rc::new(RuntimeInt { value, form, interval: Interval::new(0, 1) })))
            }
            Value::Element(_) => Err(super::elements::no_arithmetic()),
            other => {
                Err(Error::new(format!("{role} must be an integer, not {}", other.describe())))
            }
        }
    }

    pub(super) fn int_value(&self, int: &Int) -> Result<Val> {
        match int {
            Int::Runtime(int) => Ok(int.value),
            Int::Known(n) if Interval::ANY.contains(*n) => Ok(self.at_statement().int(*n)),
            Int::Known(n) => {
                Err(Error::new(format!("{n} does not fit in the 32 bits of a kernel's integers"))
                    .needs_constant())
            }
        }
    }

    pub(super) fn node_coordinate(&mut self, axis: usize) -> Int {
        let attrs = [("axis", Attr::Int(axis as i64))];
        let value = self.at_statement().value(OpName::Node, &[], &attrs, mlir::int_type());
        let interval = Interval::new(0, i64::from(self.shared.request.grid[axis]) - 1);
        self.runtime_int(value, Some(Linear::unknown(Unknown::NodeAxis(axis))), interval)
    }

    /// `ttl.node(dims=1)`: rows vary fastest, as in tt-lang's simulator.
    pub(super) fn node_number(&mut self) -> Result<Int> {
        let (x, y) = (self.node_coordinate(0), self.node_coordinate(1));
        let rows = Int::Known(self.shared.request.grid[1].into());
        let first_of_column = self.arithmetic(Operator::Mult, &x, &rows)?;
        self.arithmetic(Operator::Add, &first_of_column, &y)
    }

    /// `table[index]`, for an index that is within it.
    pub(super) fn lookup(&mut self, table: &[i64], index: &Int) -> Result<Int> {
        let all = table.iter().map(|&entry| Interval::exactly(entry)).reduce(Interval::hull);
        let all = all.unwrap_or(Interval::exactly(0));
        if all.low == all.high {
            return Ok(Int::Known(all.low));
        }
        [all.low, all.high].iter().try_for_each(|&n| self.int_value(&Int::Known(n)).map(drop))?;
        let (index, attrs) = (self.int_value(index)?, [("table", Attr::Ints(table))]);
        let value = self.at_statement().value(OpName::Lookup, &[index], &attrs, mlir::int_type());
        Ok(self.runtime_int(value, None, all))
    }

    /// Makes sure that `int` is in `allowed`: at compile time if possible, else in the kernel.
    pub(super) fn require_within(
        &mut self,
        int: &Int,
        allowed: Interval,
        message: &str,
    ) -> Result<()> {
        let actual = self.interval(int);
        // A branch may be there to keep this very code from running.
        if self.branch_depth == 0 && actual.meet(allowed).is_none() {
            return Err(Error::new(message));
        }
        let at = self.at_statement();
        for (is_proven, predicate, bound) in [
            (actual.low >= allowed.low, Predicate::GreaterOrEqual, allowed.low),
            (actual.high <= allowed.high, Predicate::LessOrEqual, allowed.high),
        ] {
            if !is_proven {
                let bound = self.int_value(&Int::Known(bound))?;
                at.require(at.compare(predicate, self.int_value(int)?, bound), message);
            }
        }
        Ok(())
    }

    pub(super) fn arithmetic(
        &mut self,
        operator: Operator,
        left: &Int,
        right: &Int,
    ) -> Result<Int> {
        if let (Int::Known(left), Int::Known(right)) = (left, right) {
            return super::constants::int_arithmetic(operator, *left, *right).map(Int::Known);
        }
        let operands = [self.int_value(left)?, self.int_value(right)?];
        let (a, b) = (self.interval(left), self.interval(right));
        let (name, function, form, interval) = match operator {
            Operator::Add => (
                OpName::ArithAdd,
                "add",
                left.form().plus(&right.form(), 1),
                a.corners(b, |a, b| a + b),
            ),
            Operator::Sub => (
                OpName::ArithSub,
                "sub",
                left.form().plus(&right.form(), -1),
                a.corners(b, |a, b| a - b),
            ),
            Operator::Mult => {
                let scaled = |int: &Int, by: &Int| Linear::default().plus(&int.form(), by.known()?);
                let form = scaled(left, right).or(scaled(right, left));
                (OpName::ArithMul, "mul", form, a.corners(b, |a, b| a * b))
            }
            Operator::FloorDiv | Operator::Mod => return self.divide(operator, operands, a, b),
            Operator::BitAnd | Operator::BitOr | Operator::BitXor => {
                return Ok(self.bitwise(operator, operands, a, b));
            }
            Operator::LShift => {
                let factor = self.power_of_two(right)?;
                return self.arithmetic(Operator::Mult, left, &factor);
            }
            Operator::RShift => {
                self.require_within(right, Interval::NATURAL, "negative shift count")?;
                let count = self.extremum(Predicate::Less, right, &Int::Known(31))?;
                let value = self
                    .instruction(OpName::ArithShiftRight, [operands[0], self.int_value(&count)?]);
                let interval = a.corners(b, |a, b| a >> b.clamp(0, 31));
                return Ok(self.runtime_int(value, None, interval));
            }
            Operator::Pow => return self.power(left, right),
            Operator::Div | Operator::MatMult => {
                return Err(Error::new(format!("`{operator}` does not work on run-time integers"))
                    .help("a kernel has no floats outside blocks; `//` divides integers")
                    .needs_constant());
            }
        };
        if let Some(constant) = form.as_ref().and_then(Linear::as_constant) {
            return Ok(Int::Known(constant));
        }
        let value = if interval.is_within(Interval::ANY) {
            let attrs = [("overflowFlags", Attr::Parsed("#arith.overflow<nsw>"))];
            self.at_statement().value(name, &operands, &attrs, mlir::int_type())
        } else {
            self.checked(function, operands)
        };
        Ok(self.runtime_int(value, form, interval))
    }

    fn instruction(&self, name: OpName, operands: [Val; 2]) -> Val {
        self.at_statement().value(name, &operands, &[], mlir::int_type())
    }

    fn checked(&self, function: &str, operands: [Val; 2]) -> Val {
        let attrs = [("function", Attr::Text(function))];
        self.at_statement().value(OpName::Integer, &operands, &attrs, mlir::int_type())
    }

    fn divide(
        &mut self,
        operator: Operator,
        operands: [Val; 2],
        a: Interval,
        b: Interval,
    ) -> Result<Int> {
        if b == Interval::exactly(0) && self.branch_depth == 0 {
            return Err(Error::new("division by zero"));
        }
        if b.contains(0) {
            let at = self.at_statement();
            at.require(at.compare(Predicate::NotEqual, operands[1], at.int(0)), "division by zero");
        }
        let is_natural = a.low >= 0 && b.low >= 0;
        let positive = Interval::new(b.low.max(1), b.high.max(1));
        let (value, interval) = if operator == Operator::FloorDiv {
            let largest = a.low.abs().max(a.high.abs());
            let interval = match b.low >= 0 {
                true => a.corners(positive, floor_div),
                false => Interval::new(-largest, largest),
            };
            match is_natural {
                true => (self.instruction(OpName::ArithDiv, operands), interval),
                false => (self.checked("floor_div", operands), interval),
            }
        } else if is_natural {
            let interval = Interval::new(0, a.high.min(positive.high - 1));
            (self.instruction(OpName::ArithRem, operands), interval)
        } else {
            let interval = Interval::new((b.low + 1).min(0), (b.high - 1).max(0));
            (self.checked("mod", operands), interval)
        };
        Ok(self.runtime_int(value, None, interval))
    }

    fn bitwise(&mut self, operator: Operator, operands: [Val; 2], a: Interval, b: Interval) -> Int {
        let name = match operator {
            Operator::BitAnd => OpName::ArithAnd,
            Operator::BitOr => OpName::ArithOr,
            _ => OpName::ArithXor,
        };
        let masks = [a, b].into_iter().filter(|side| side.low >= 0).map(|side| side.high);
        let highest = match operator {
            Operator::BitAnd => masks.min(),
            _ if a.low < 0 || b.low < 0 => None,
            _ => masks.max().map(|high| (high as u64 + 1).next_power_of_two() as i64 - 1),
        };
        let value = self.instruction(name, operands);
        self.runtime_int(value, None, highest.map_or(Interval::ANY, |high| Interval::new(0, high)))
    }

    fn power_of_two(&mut self, exponent: &Int) -> Result<Int> {
        let allowed = Interval::new(0, 30);
        self.require_within(exponent, allowed, "the shift or exponent is negative or above 30")?;
        let bits = self.interval(exponent).meet(allowed).unwrap_or(allowed);
        if bits.low == bits.high {
            return Ok(Int::Known(1 << bits.low));
        }
        let operands = [self.at_statement().int(1), self.int_value(exponent)?];
        let value = self.instruction(OpName::ArithShiftLeft, operands);
        Ok(self.runtime_int(value, None, Interval::new(1 << bits.low, 1 << bits.high)))
    }

    fn power(&mut self, base: &Int, exponent: &Int) -> Result<Int> {
        match (base.known(), exponent.known()) {
            (Some(2), _) => self.power_of_two(exponent),
            (_, Some(times @ 0..=31)) => (0..times).try_fold(Int::Known(1), |product, _| {
                self.arithmetic(Operator::Mult, &product, base)
            }),
            _ => Err(Error::new("`**` at run time needs the base 2, or an exponent from 0 to 31")
                .needs_constant()),
        }
    }

    /// The lesser of the two for [`Predicate::Less`], else the greater.
    pub(super) fn extremum(
        &mut self,
        predicate: Predicate,
        left: &Int,
        right: &Int,
    ) -> Result<Int> {
        let pick = if predicate == Predicate::Less { i64::min } else { i64::max };
        if let (Int::Known(left), Int::Known(right)) = (left, right) {
            return Ok(Int::Known(pick(*left, *right)));
        }
        let (at, a, b) = (self.at_statement(), self.int_value(left)?, self.int_value(right)?);
        let operands = [at.compare(predicate, a, b), a, b];
        let value = at.value(OpName::ArithSelect, &operands, &[], mlir::int_type());
        let interval = self.interval(left).corners(self.interval(right), pick);
        Ok(self.runtime_int(value, None, interval))
    }
}
