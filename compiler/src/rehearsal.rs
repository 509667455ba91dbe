//! Finds out whether a thread will fail one of its checks, without running it.
//!
//! A kernel that stops leaves the other threads waiting, and so hangs a card. But few integers of a
//! thread depend on what a tensor holds, so the host can work the others out before the launch.

mod steps;

use std::collections::{HashMap, HashSet};

use steps::{Exit, Operator, Register, Step};

use crate::mlir::{Body, Op, OpName, Val};
use crate::source::Source;
use crate::{dependence, dialect};

const OVERFLOW: &str = "an integer does not fit in 32 bits";
const ENDLESS: &str =
    "this seems to be an endless loop, since it has not ended after 16 million trips";

/// An operation's threads, each with its name.
#[derive(Default)]
pub struct Rehearsal(Vec<(String, Script)>);

/// The part of a thread that decides its checks.
#[derive(Default)]
pub(crate) struct Script {
    /// These are the values as the thread starts, with its constants in place.
    registers: Vec<Option<i32>>,
    steps: Vec<Step>,
    /// How many columns and rows can differ in what they compute.
    extents: [u32; 2],
    /// The cause and line of each check that is left to the running kernel, by its number.
    pub late: Vec<String>,
}

impl Script {
    /// Takes a thread whose integers are still in the `ttl` dialect.
    pub fn of(function: Op, grid: [u32; 2], source: &Source<'_>) -> Self {
        let checks = [OpName::Require, OpName::Integer].map(|name| function.find_all(name));
        let mut late = checks.concat();
        late.retain(|check| check.has(dialect::LATE));
        late.sort_by_key(|check| check.int(dialect::LATE));
        let late = late.into_iter().map(|check| failure(check, source)).collect();
        let loops = function.walk().into_iter().filter(|&op| dialect::is_while(op)).collect();
        let checks = [checks.concat(), loops];
        Self {
            late,
            ..Self::new(function, needed_by(function, checks.concat()), &[], grid, source)
        }
    }

    /// The part of a thread that decides whether it gets to one of `goals`.
    pub fn to(function: Op, goals: &[Op], grid: [u32; 2], source: &Source<'_>) -> Self {
        let mut needed = needed_by(function, goals.iter().filter_map(|op| op.parent()).collect());
        needed.extend(goals);
        Self::new(function, needed, goals, grid, source)
    }

    /// The position of the goal that the thread gets to first on a node. One that it gets to only
    /// for some values of a tensor does not count.
    pub fn goal_on(&self, x: u32, y: u32) -> Option<usize> {
        match self.exit_on(x, y)? {
            Exit::Goal(goal) => Some(goal),
            _ => None,
        }
    }

    fn exit_on(&self, x: u32, y: u32) -> Option<Exit<'_>> {
        let mut registers = self.registers.clone();
        (registers[0], registers[1]) = (Some(x as i32), Some(y as i32));
        steps::certain_exit(&self.steps, &mut registers)
    }

    fn new(
        function: Op,
        needed: HashSet<Op>,
        goals: &[Op],
        grid: [u32; 2],
        source: &Source<'_>,
    ) -> Self {
        let reads = |axis| needed.iter().any(|op| op.is(OpName::Node) && op.int("axis") == axis);
        let extents = [0, 1].map(|axis| if reads(axis) { grid[axis as usize] } else { 1 });
        let (values, variables) = Default::default();
        let registers = vec![Some(0); 2];
        let mut writer = Writer { needed, goals, source, registers, values, variables };
        let steps = writer.steps(function.body());
        Self { registers: writer.registers, steps, extents, late: Vec::new() }
    }
}

impl Rehearsal {
    pub(crate) fn add(&mut self, thread: &str, script: Script) {
        self.0.push((thread.to_owned(), script));
    }

    /// The thread, node, cause and line of a check that fails whatever the tensors hold.
    pub fn first_failure(&self) -> Option<String> {
        self.0.iter().find_map(|(name, script)| {
            let extents = script.extents;
            let mut nodes = (0..extents[1]).flat_map(|y| (0..extents[0]).map(move |x| (x, y)));
            nodes.find_map(|(x, y)| {
                let Exit::Failure(cause) = script.exit_on(x, y)? else { return None };
                Some(format!("`{name}` on node ({x}, {y}) fails a check: {cause}"))
            })
        })
    }
}

fn needed_by(function: Op, ops: Vec<Op>) -> HashSet<Op> {
    dependence::up_to(function, ops, dialect::is_unknown_to_host)
}

struct Writer<'a> {
    needed: HashSet<Op>,
    goals: &'a [Op],
    source: &'a Source<'a>,
    registers: Vec<Option<i32>>,
    values: HashMap<Val, Register>,
    variables: HashMap<i64, Register>,
}

impl Writer<'_> {
    fn steps(&mut self, body: Body) -> Vec<Step> {
        let ops: Vec<_> = body.ops().into_iter().filter(|op| self.needed.contains(op)).collect();
        ops.into_iter().filter_map(|op| self.step(op)).collect()
    }

    fn register(&mut self, value: Val) -> Register {
        *self.values.entry(value).or_insert_with(|| allocate(&mut self.registers))
    }

    fn variable(&mut self, op: Op) -> Register {
        *self.variables.entry(op.int("variable")).or_insert_with(|| allocate(&mut self.registers))
    }

    fn step(&mut self, op: Op) -> Option<Step> {
        if let Some(goal) = self.goals.iter().position(|&goal| goal == op) {
            return Some(Step::Reach { goal });
        }
        if dialect::is_unknown_to_host(op) {
            let to = self.register(*op.results().first()?);
            self.registers.push(None);
            return Some(Step::Copy { to, from: self.registers.len() - 1 });
        }
        let from: Vec<_> = op.operands().into_iter().map(|value| self.register(value)).collect();
        let to = op.results().first().map_or(0, |&result| self.register(result));
        Some(match op.name() {
            OpName::ArithConstant => {
                let is_truth = op.result().ty() == crate::mlir::bool_type();
                self.registers[to] = Some(op.int("value") as i32 & if is_truth { 1 } else { -1 });
                return None;
            }
            OpName::Node => Step::Copy { to, from: op.int("axis") as usize },
            OpName::Get => Step::Copy { to, from: self.variable(op) },
            OpName::Set => Step::Copy { to: self.variable(op), from: from[0] },
            OpName::Lookup => Step::Lookup { to, index: from[0], table: op.ints("table") },
            OpName::ArithSelect => {
                Step::Select { to, condition: from[0], operands: [from[1], from[2]] }
            }
            OpName::Require => {
                Step::Require { condition: from[0], failure: failure(op, self.source) }
            }
            OpName::BreakIf => Step::BreakIf { condition: from[0] },
            OpName::ScfIf => Step::If {
                condition: from[0],
                branches: [0, 1].map(|branch| {
                    op.bodies().get(branch).map_or_else(Vec::new, |&body| self.steps(body))
                }),
            },
            OpName::ScfFor => Step::For {
                variable: self.register(op.body().argument(0)),
                range: [from[0], from[1], from[2]],
                body: self.steps(op.body()),
                endless: dialect::is_while(op).then(|| failure(op, self.source)),
            },
            _ => Step::Compute {
                to,
                operator: operator(op),
                operands: [from[0], from[1]],
                decisive: decisive(op),
                failure: failure(op, self.source),
            },
        })
    }
}

/// What to say if `check` fails: its cause and its line.
fn failure(check: Op, source: &Source<'_>) -> String {
    let cause = match check.name() {
        OpName::Require => check.text("message"),
        OpName::ScfFor => ENDLESS,
        _ => OVERFLOW,
    };
    let Some(line) = check.ancestors().find_map(Op::place).map(|place| place.line()) else {
        return cause.to_owned();
    };
    format!("{cause}\n  {}:{line}: {}", source.path, source.line_text(line).trim())
}

fn allocate(registers: &mut Vec<Option<i32>>) -> Register {
    registers.push(Some(0));
    registers.len() - 1
}

/// The operand that is also the result, whatever the other one is.
fn decisive(op: Op) -> Option<i32> {
    match op.name() {
        OpName::ArithAnd => Some(0),
        OpName::ArithOr if op.result().ty() == crate::mlir::bool_type() => Some(1),
        _ => None,
    }
}

fn operator(op: Op) -> Operator {
    const COMPARISONS: [Operator; 6] = [
        |a, b| Some((a == b).into()),
        |a, b| Some((a != b).into()),
        |a, b| Some((a < b).into()),
        |a, b| Some((a <= b).into()),
        |a, b| Some((a > b).into()),
        |a, b| Some((a >= b).into()),
    ];
    fn quotient(a: i32, b: i32) -> Option<i64> {
        (i64::from(a) * i64::from(b.signum())).checked_div_euclid(i64::from(b).abs())
    }
    let floor_div: Operator = |a, b| quotient(a, b)?.try_into().ok();
    let modulo: Operator = |a, b| Some((i64::from(a) - quotient(a, b)? * i64::from(b)) as i32);
    // The front end uses C++'s division only where it is Python's too.
    match (op.name(), op.text("function")) {
        (OpName::Integer, "add") | (OpName::ArithAdd, _) => i32::checked_add,
        (OpName::Integer, "sub") | (OpName::ArithSub, _) => i32::checked_sub,
        (OpName::Integer, "mul") | (OpName::ArithMul, _) => i32::checked_mul,
        (OpName::Integer, "floor_div") | (OpName::ArithDiv, _) => floor_div,
        (OpName::Integer, "mod") | (OpName::ArithRem, _) => modulo,
        (OpName::ArithAnd, _) => |a, b| Some(a & b),
        (OpName::ArithOr, _) => |a, b| Some(a | b),
        (OpName::ArithXor, _) => |a, b| Some(a ^ b),
        (OpName::ArithShiftLeft, _) => |a, b| a.checked_shl(b as u32),
        (OpName::ArithShiftRight, _) => |a, b| a.checked_shr(b as u32),
        (OpName::ArithCompare, _) => COMPARISONS[op.int("predicate") as usize],
        other => unreachable!("{other:?} gives no integer"),
    }
}
