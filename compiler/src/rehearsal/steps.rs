//! Runs the integer steps of a thread, some of whose inputs may be unknown.
//!
//! Where an unknown integer decides the way, all ways are followed, and only what they agree on is
//! known afterwards. A way that ends in a failure or a goal is dropped, so an exit is reported only
//! if no way is left.

use std::ops::ControlFlow::{self, Break, Continue};

/// Indexes the integers of a thread. The node's column and row come first.
pub type Register = usize;
/// Gives `None` where the result does not fit in 32 bits.
pub type Operator = fn(i32, i32) -> Option<i32>;
/// An integer that the host cannot know is `None`.
type Registers = Vec<Option<i32>>;

/// The trips, with those of the loops inside it, after which a `while` is taken to be endless.
const MOST_TRIPS: u64 = 16_000_000;

pub enum Step {
    Copy {
        to: Register,
        from: Register,
    },
    Compute {
        to: Register,
        operator: Operator,
        operands: [Register; 2],
        decisive: Option<i32>,
        failure: String,
    },
    Select {
        to: Register,
        condition: Register,
        operands: [Register; 2],
    },
    Lookup {
        to: Register,
        index: Register,
        table: Vec<i64>,
    },
    Require {
        condition: Register,
        failure: String,
    },
    Reach {
        goal: usize,
    },
    BreakIf {
        condition: Register,
    },
    If {
        condition: Register,
        branches: [Vec<Step>; 2],
    },
    For {
        variable: Register,
        range: [Register; 3],
        body: Vec<Step>,
        /// A `while` fails with this if it does not end.
        endless: Option<String>,
    },
}

pub enum Exit<'a> {
    /// The registers with which the loop was left are in its [`Departures`].
    Break,
    Failure(&'a str),
    Goal(usize),
}

/// What the ways that have left a loop agree on, if there are any; and the trips made in it so far.
#[derive(Default)]
struct Departures(Option<Registers>, u64);

impl Departures {
    fn add(&mut self, registers: &Registers) {
        merge(self.0.get_or_insert_with(|| registers.clone()), registers);
    }
}

/// Forgets what differs in `other`, and says whether anything did.
fn merge(registers: &mut Registers, other: &Registers) -> bool {
    let differing =
        registers.iter_mut().zip(other).filter(|(own, other)| own.is_some() && own != other);
    differing.map(|(own, _)| *own = None).count() > 0
}

/// How `steps` end early, if they do so whatever the unknown integers are.
pub fn certain_exit<'a>(steps: &'a [Step], registers: &mut Registers) -> Option<Exit<'a>> {
    run(steps, registers, &mut Departures::default()).break_value()
}

fn run<'a>(
    steps: &'a [Step],
    registers: &mut Registers,
    left: &mut Departures,
) -> ControlFlow<Exit<'a>> {
    for step in steps {
        match *step {
            Step::Copy { to, from } => registers[to] = registers[from],
            Step::Compute { to, operator, operands: [a, b], decisive, ref failure } => {
                registers[to] = match (registers[a], registers[b]) {
                    (Some(a), Some(b)) => match operator(a, b) {
                        None => return Break(Exit::Failure(failure)),
                        result => result,
                    },
                    (a, b) => a.or(b).filter(|&known| Some(known) == decisive),
                };
            }
            Step::Select { to, condition, operands: [a, b] } => {
                registers[to] = match registers[condition] {
                    Some(0) => registers[b],
                    Some(_) => registers[a],
                    None => registers[a].filter(|_| registers[a] == registers[b]),
                };
            }
            // A check of the index comes first, unless it was proven.
            Step::Lookup { to, index, ref table } => {
                let entry = |index: i32| table.get(index as usize).map_or(0, |&n| n as i32);
                registers[to] = registers[index].map(entry);
            }
            Step::Require { condition, ref failure } => {
                if registers[condition] == Some(0) {
                    return Break(Exit::Failure(failure));
                }
            }
            Step::BreakIf { condition } => {
                if registers[condition] != Some(0) {
                    left.add(registers);
                    if registers[condition].is_some() {
                        return Break(Exit::Break);
                    }
                }
            }
            Step::Reach { goal } => return Break(Exit::Goal(goal)),
            Step::If { condition, ref branches } => match registers[condition] {
                Some(truth) => run(&branches[usize::from(truth == 0)], registers, left)?,
                None => run_both(condition, branches, registers, left)?,
            },
            Step::For { variable, range, ref body, ref endless } => {
                let mut own = Departures::default();
                let flow =
                    run_loop((variable, range, endless.as_deref()), body, registers, &mut own);
                left.1 += own.1;
                flow?
            }
        }
    }
    Continue(())
}

fn run_both<'a>(
    condition: Register,
    [then, otherwise]: &'a [Vec<Step>; 2],
    registers: &mut Registers,
    left: &mut Departures,
) -> ControlFlow<Exit<'a>> {
    let mut other = registers.clone();
    (registers[condition], other[condition]) = (Some(1), Some(0));
    match (run(then, registers, left), run(otherwise, &mut other, left)) {
        (Break(exit), Break(_)) => return Break(exit),
        (Break(_), Continue(())) => *registers = other,
        (Continue(()), Break(_)) => {}
        (Continue(()), Continue(())) => _ = merge(registers, &other),
    }
    Continue(())
}

fn run_loop<'a>(
    (variable, range, endless): (Register, [Register; 3], Option<&'a str>),
    body: &'a [Step],
    registers: &mut Registers,
    left: &mut Departures,
) -> ControlFlow<Exit<'a>> {
    let mut flow = Continue(());
    if let [Some(start), Some(stop), Some(step)] = range.map(|register| registers[register]) {
        let values = std::iter::successors(Some(start), |value| value.checked_add(step));
        let mut values = values.take_while(|&value| value < stop);
        while flow.is_continue() && left.0.is_none() {
            let Some(value) = values.next() else { return Continue(()) };
            registers[variable] = Some(value);
            left.1 += 1;
            flow = match endless {
                Some(failure) if left.1 > MOST_TRIPS => Break(Exit::Failure(failure)),
                _ => run(body, registers, left),
            };
        }
    }
    // From here on any iteration may be the last, so they are run until one teaches nothing new.
    if flow.is_continue() {
        registers[variable] = None;
        let mut after = registers.clone();
        while run(body, &mut after, left).is_continue() && merge(registers, &after) {
            after.clone_from(registers);
        }
        left.add(registers);
    }
    let Some(departed) = left.0.take() else { return flow };
    *registers = departed;
    Continue(())
}
