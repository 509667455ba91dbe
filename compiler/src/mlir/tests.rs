//! Op names against their dialects, and handles against every way in which an op can go.

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::{Attr, Body, Builder, Module, Op, OpName, Val, context, int_type};

#[test]
fn the_ttl_names_are_those_of_the_dialects_definition() {
    let definition = Module::parse(crate::dialect::DEFINITION).unwrap();
    let ops = definition.as_op().walk().into_iter();
    let defined: BTreeSet<_> = ops
        .filter(|op| super::handles::spelling(op.raw()) == "irdl.operation")
        .map(|op| format!("ttl.{}", op.text("sym_name")))
        .collect();
    let spellings = OpName::ALL.iter().map(|name| name.spelling().to_owned());
    assert_eq!(defined, spellings.filter(|name| name.starts_with("ttl.")).collect());
}

#[test]
fn mlir_knows_every_name() {
    for &name in OpName::ALL {
        assert!(context().is_registered_operation(name.spelling()), "{name:?}");
        assert_eq!(OpName::spelt(name.spelling()), name);
    }
}

const ERASED: &str = "a handle is used after its op was erased";

#[track_caller]
fn assert_refused<T>(cause: &str, attempt: impl FnOnce() -> T) {
    let Err(panic) = catch_unwind(AssertUnwindSafe(attempt)) else { panic!("it went through") };
    let message = panic.downcast_ref::<String>().map(String::as_str);
    assert_eq!(message.or(panic.downcast_ref::<&str>().copied()), Some(cause));
}

fn end_of(module: &Module) -> Builder {
    Builder::before(module.kernel().body().terminator())
}

/// A loop with a branch in it, which adds the loop's variable to itself.
struct Nest {
    outer: Op,
    ops: [Op; 4],
    values: [Val; 2],
    bodies: [Body; 3],
}

impl Nest {
    fn new(module: &Module) -> Self {
        let at = end_of(module);
        let outer = at.for_loop(at.int(0), at.int(4), at.int(1));
        let (at, variable) = (at.inside(outer.body()), outer.body().argument(0));
        let branch = at.branch(at.bool(true));
        let sum = at.inside(branch.body()).value(OpName::ArithAdd, &[variable; 2], &[], int_type());
        Self {
            outer,
            ops: [outer, branch, sum.op(), branch.bodies()[1].terminator()],
            values: [variable, sum],
            bodies: [outer.body(), branch.bodies()[0], branch.bodies()[1]],
        }
    }

    /// Tries each use of each handle, alone and together with the live ops of `module`.
    fn assert_is_gone(&self, module: &Module) {
        let (at, live) = (end_of(module), end_of(module).int(7));
        let user = at.call("use", &[live]);
        let op_uses: &[&dyn Fn(Op)] = &[
            &|op| _ = op.name(),
            &|op| _ = op.dialect(),
            &|op| _ = op.place(),
            &|op| _ = op.operands(),
            &|op| _ = op.results(),
            &|op| _ = op.text("value"),
            &|op| op.set("value", Attr::Unit),
            &|op| _ = op.bodies(),
            &|op| _ = op.next(),
            &|op| _ = op.parent(),
            &|op| _ = op.container(),
            &|op| _ = op.walk(),
            &|op| _ = op.to_text(),
            &|op| _ = op.to_cpp(),
            &|op| _ = user.is_before(op),
            &|op| op.move_before(user),
            &|op| user.move_before(op),
            &|op| op.replace_operand(live, live),
            &|op| _ = Builder::before(op),
            &|op| _ = at.copy_of(op),
            &|op| at.relocate(op),
            &Op::erase,
        ];
        let value_uses: &[&dyn Fn(Val)] = &[
            &|value| _ = value.ty(),
            &|value| _ = value.definition(),
            &|value| _ = value.users(),
            &|value| _ = at.call("use", &[value]),
            &|value| user.replace_operand(live, value),
            &|value| user.replace_operand(value, live),
        ];
        let body_uses: &[&dyn Fn(Body)] = &[
            &|body| _ = body.ops(),
            &|body| _ = body.first(),
            &|body| _ = body.argument(0),
            &|body| _ = at.inside(body),
            &|body| _ = user.ancestor_in(body),
        ];
        fn try_all<T: Copy>(handles: &[T], uses: &[&dyn Fn(T)]) {
            for &handle in handles {
                uses.iter().for_each(|attempt| assert_refused(ERASED, || attempt(handle)));
            }
        }
        try_all(&self.ops, op_uses);
        try_all(&self.values, value_uses);
        try_all(&self.bodies, body_uses);
        module.verify().unwrap();
    }
}

#[test]
fn erasing_an_op_ends_the_handles_to_all_inside_it() {
    let module = Module::with_kernel();
    let (nest, neighbour) = (Nest::new(&module), Nest::new(&module));
    let within = end_of(&module).inside(nest.bodies[1]);
    nest.outer.erase();
    nest.assert_is_gone(&module);
    assert_refused(ERASED, || within.int(1));
    assert_eq!(neighbour.values[0].users().len(), 1);
}

#[test]
fn dropping_a_module_ends_its_handles_and_no_others() {
    let (dropped, kept) = (Module::with_kernel(), Module::with_kernel());
    let (nest, function, other) = (Nest::new(&dropped), dropped.kernel(), Nest::new(&kept));
    drop(dropped);
    nest.assert_is_gone(&kept);
    assert_refused(ERASED, || function.name());
    assert_eq!(other.outer.name(), OpName::ScfFor);
}

#[test]
fn mlirs_own_passes_end_the_handles() {
    let mut module = Module::with_kernel();
    let nest = Nest::new(&module);
    module.convert_to_emitc().unwrap();
    nest.assert_is_gone(&module);
    assert_eq!(module.kernel().find_all(OpName::EmitcFor).len(), 1);
}

#[test]
fn a_new_op_at_the_same_address_does_not_revive_a_handle() {
    let module = Module::with_kernel();
    let address = |value: Val| value.op().raw().to_raw().ptr;
    let mut erased = Vec::new();
    let (old, new) = (0..1000)
        .find_map(|_| {
            let new = end_of(&module).int(1);
            if let Some(&(old, _)) = erased.iter().find(|&&(_, was)| was == address(new)) {
                return Some((old, new));
            }
            erased.push((new, address(new)));
            new.op().erase();
            None
        })
        .expect("the allocator reuses an address");
    assert!(old != new);
    assert_refused(ERASED, || old.op());
    assert_eq!(new.op().int("value"), 1);
}

#[test]
fn an_op_in_use_is_not_erased() {
    const IN_USE: &str = "an op is erased while it is in use";
    let module = Module::with_kernel();
    let nest = Nest::new(&module);
    assert_refused(IN_USE, || nest.outer.operand(0).op().erase());
    for value in nest.values {
        let outside = end_of(&module).call("use", &[value]);
        assert_refused(IN_USE, || nest.outer.erase());
        outside.erase();
    }
    nest.outer.erase();
    module.verify().unwrap();
}

#[test]
fn nothing_links_one_module_to_another() {
    const APART: &str = "the ops are in different modules";
    let (one, other) = (Module::with_kernel(), Module::with_kernel());
    let (own, foreign) = (end_of(&one).int(1), end_of(&other).int(2));
    let user = end_of(&one).call("use", &[own]);
    assert_refused(APART, || end_of(&one).call("use", &[foreign]));
    assert_refused(APART, || user.replace_operand(own, foreign));
    assert_refused(APART, || user.move_before(foreign.op()));
    assert_refused(APART, || end_of(&other).copy_of(user));
}

#[test]
fn what_mlir_holds_on_to_stays_in_place() {
    let module = Module::with_kernel();
    let nest = Nest::new(&module);
    for op in module.kernel().ancestors() {
        assert_refused("the op is not in a function", || op.erase());
        assert_refused("the op is not in a function", || op.move_before(nest.outer));
    }
    assert_refused("an op is moved into itself", || nest.outer.move_before(nest.ops[2]));
}

#[test]
fn a_pass_that_uses_an_erased_op_fails_with_its_name() {
    let mut module = Module::with_kernel();
    let nest = Nest::new(&module);
    let outcome = module.run("careless", |_| {
        nest.outer.erase();
        nest.outer.erase();
        Ok(())
    });
    let message = outcome.unwrap_err().render(&[]).to_string();
    assert!(message.contains("the pass careless failed"), "{message}");
}

/// A context lasts as long as the process, and only its own thread has the table for its handles.
/// This does not compile if one of these types can reach another thread: the call is then ambiguous.
const _: fn() = || {
    trait StaysOnItsThread<Reason> {
        fn check() {}
    }
    impl<T> StaysOnItsThread<()> for T {}
    impl<T: Send> StaysOnItsThread<u8> for T {}
    impl<T: Sync> StaysOnItsThread<u16> for T {}
    <Op>::check();
    <Val>::check();
    <Body>::check();
    <Builder>::check();
    <Module>::check();
};
