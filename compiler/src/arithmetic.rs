//! Notes which blocks each line's arithmetic depends on, so that a report can find what repeats.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use ttl_formats::site_map::Arithmetic;

use crate::dialect::{self, Access};
use crate::mlir::{Op, OpName};

/// A function of one block mostly runs in the vector unit, which takes about this much longer.
const FUNCTION_WEIGHT: u32 = 10;

/// The waits that a value comes from. `None` if it also depends on something that changes.
type Inputs = Option<Vec<Op>>;

/// `function` is the compute thread as the front end leaves it.
pub fn of(function: Op) -> Vec<Arithmetic> {
    let mut known: HashMap<Op, Inputs> = HashMap::new();
    let mut by_line = BTreeMap::<u32, (BTreeSet<u32>, u32)>::new();
    let mut weights = BTreeMap::<(u32, Vec<u32>, bool), u32>::new();
    for op in function.walk().into_iter().filter(|&op| dialect::gives_value(op)) {
        let inputs = inputs(op, &known);
        if let Some(place) = op.place().filter(|_| !dialect::is_view(op) && !op.is(OpName::Fill)) {
            let weight = if op.is(OpName::Unary) { FUNCTION_WEIGHT } else { 1 };
            let (instances, total) = by_line.entry(place.line()).or_default();
            instances.insert(place.instance);
            *total += weight;
            if let Some(waits) = inputs.as_ref().filter(|waits| !waits.is_empty()) {
                let buffers = waits.iter().map(|wait| wait.int("buffer") as u32);
                let buffers = BTreeSet::from_iter(buffers).into_iter().collect::<Vec<_>>();
                let is_invariant = is_invariant(op, waits);
                // Two blocks that each come again need not come together again.
                if is_invariant || waits.len() == 1 {
                    *weights.entry((place.line(), buffers, is_invariant)).or_default() += weight;
                }
            }
        }
        known.insert(op, inputs);
    }
    // The counts of an unrolled or inlined line do not say how often each copy ran.
    let single = weights.into_iter().filter(|((line, ..), _)| by_line[line].0.len() == 1);
    let describe = |((line, buffers, _), weight): ((u32, Vec<u32>, bool), u32)| Arithmetic {
        line,
        buffers,
        share: f64::from(weight) / f64::from(by_line[&line].1),
    };
    single.map(describe).collect()
}

fn inputs(op: Op, known: &HashMap<Op, Inputs>) -> Inputs {
    match op.name() {
        OpName::Get => None,
        OpName::Load => {
            let acquire = op.operand(0).definition()?;
            (Access::of(acquire) == Some(Access::Wait)).then(|| vec![acquire])
        }
        _ => op.operands().into_iter().try_fold(Vec::new(), |mut all: Vec<Op>, operand| {
            for &wait in known.get(&operand.definition()?)?.as_ref()? {
                all.extend((!all.contains(&wait)).then_some(wait));
            }
            Some(all)
        }),
    }
}

/// Whether `op` is in a loop that all of `waits` are outside of.
fn is_invariant(op: Op, waits: &[Op]) -> bool {
    let innermost = op.ancestors().find(|outer| outer.is(OpName::ScfFor));
    innermost.is_some_and(|it| waits.iter().all(|wait| wait.ancestors().all(|outer| outer != it)))
}
