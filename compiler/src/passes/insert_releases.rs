//! Checks the life of each block, and adds the push or pop that the program left out.
//!
//! A missing release comes after the block's last use, and before the thread acquires the next
//! block at the same end of the buffer.

use std::collections::HashSet;

use crate::diagnostic::Result;
use crate::dialect::{self, Access, Predicate};
use crate::kernel::Kernel;
use crate::mlir::{self, Builder, Op, OpName, Val};

pub fn run(function: Op, kernel: &mut Kernel<'_>) -> Result<()> {
    for acquisition in function.walk() {
        let Some(access) = Access::of(acquisition) else { continue };
        let life = Life { block: acquisition.result(), access, kernel };
        if !life.block.users().into_iter().any(dialect::is_release) {
            life.release_after_last_use();
        }
        let users = life.block.users().into_iter();
        let mut ahead: HashSet<_> =
            users.filter_map(|op| op.ancestor_in(acquisition.container())).collect();
        let up_to_last_use =
            acquisition.following().take_while(|op| ahead.remove(op) || !ahead.is_empty());
        let mut doubtful = Vec::new();
        life.follow(up_to_last_use, State::Held, &mut doubtful)?;
        life.check_in_kernel(function, &doubtful);
    }
    Ok(())
}

/// The state that a block is in at some point, with a release that led to it.
#[derive(Clone, Copy)]
enum State {
    Held,
    Released(Op),
    ReleasedOnSomePaths(Op),
}

impl State {
    fn release(self) -> Option<Op> {
        match self {
            State::Held => None,
            State::Released(op) | State::ReleasedOnSomePaths(op) => Some(op),
        }
    }
}

struct Life<'a> {
    block: Val,
    access: Access,
    kernel: &'a Kernel<'a>,
}

impl Life<'_> {
    fn takes_next_block(&self, op: Op) -> bool {
        dialect::is_at_same_end(op, self.block.op())
    }

    fn release_after_last_use(&self) {
        let acquisition = self.block.op();
        let mut uses = self.block.users();
        // Keeping an input until its value is stored saves a trip through another buffer.
        if self.access == Access::Wait {
            uses.extend(dialect::sinks_of(self.block));
        }
        let uses: HashSet<_> =
            uses.iter().filter_map(|op| op.ancestor_in(acquisition.container())).collect();
        let until_next = acquisition
            .following()
            .take_while(|op| !op.walk().into_iter().any(|op| self.takes_next_block(op)));
        let last = until_next.filter(|op| uses.contains(op)).last().unwrap_or(acquisition);
        Builder::after(last).located_like(acquisition).release_implicitly(self.access, self.block);
    }

    /// Follows `ops`, and says how they leave the block. `doubtful` gets the uses that come after a
    /// release on some paths.
    fn follow(
        &self,
        ops: impl Iterator<Item = Op>,
        mut state: State,
        doubtful: &mut Vec<Op>,
    ) -> Result<State> {
        let name = &self.kernel.buffers[dialect::buffer_of(self.block)].name;
        let verb = self.access.release_verb();
        let users = self.block.users().into_iter().filter(|op| !op.has(dialect::IF_PENDING));
        let users = HashSet::<Op>::from_iter(users);
        for op in ops {
            match state {
                State::Released(earlier) if users.contains(&op) => {
                    return Err(self.used_too_late(op, earlier));
                }
                // Nothing below concerns a released block.
                State::Released(_)
                    if !users.iter().any(|user| user.ancestors().any(|outer| outer == op)) => {}
                _ if users.contains(&op) => {
                    doubtful.extend(state.release().map(|_| op));
                    state = if dialect::is_release(op) { State::Released(op) } else { state };
                }
                State::Held | State::ReleasedOnSomePaths(_) if self.takes_next_block(op) => {
                    let message =
                        format!("this takes a second block of `{name}` while the first is held");
                    return Err(self.kernel.clash(op, message, self.block.op(), "the first").help(format!(
                        "holding both is supported only if the first is done with before the second is used, or is only computed from; {verb} the first one before"
                    )));
                }
                _ if op.bodies().is_empty() => {}
                _ => state = self.follow_bodies(op, state, doubtful)?,
            }
        }
        Ok(state)
    }

    fn follow_bodies(&self, op: Op, before: State, doubtful: &mut Vec<Op>) -> Result<State> {
        let bodies = op.bodies();
        let ends = bodies.iter().map(|body| self.follow(body.ops().into_iter(), before, doubtful));
        let mut ends = ends.collect::<Result<Vec<_>>>()?;
        // A loop, or an `if` without an `else`, may be skipped.
        if bodies.len() == 1 {
            ends.push(before);
        }
        let Some(release) = ends.iter().find_map(|end| end.release()) else {
            return Ok(State::Held);
        };
        if ends.iter().all(|end| matches!(end, State::Released(_))) {
            return Ok(State::Released(release));
        }
        // A lone release in an `if` is mostly a slip of indentation. Several are meant to cover it all.
        let is_meant = self.block.op().has(dialect::CHOSEN)
            || self.block.users().into_iter().filter(|&op| dialect::is_release(op)).count() > 1;
        let repeats = op.is(OpName::ScfFor) && release.ancestors().any(|outer| outer == op);
        if is_meant && !repeats {
            return Ok(State::ReleasedOnSomePaths(release));
        }
        let name = &self.kernel.buffers[dialect::buffer_of(self.block)].name;
        let verb = self.access.release_verb();
        let message = format!("this `{verb}` does not run exactly once for its block of `{name}`");
        let error = self.kernel.clash(
            release,
            message,
            self.block.op(),
            "the block is acquired once, here",
        );
        Err(error.help("release it in the `if` or `for` that acquired it, or use `with`"))
    }

    /// Has the kernel note whether it still holds the block, and look before each of `uses`.
    fn check_in_kernel(&self, function: Op, uses: &[Op]) {
        if uses.is_empty() {
            return;
        }
        let is_held = dialect::unused_variables(function).start;
        let releases = self.block.users().into_iter().filter(|&op| dialect::is_release(op));
        for (op, value) in releases.map(|op| (op, 0)).chain([(self.block.op(), 1)]) {
            let at = Builder::after(op).nowhere();
            at.set_variable(is_held, at.int(value));
        }
        let name = &self.kernel.buffers[dialect::buffer_of(self.block)].name;
        for at in uses.iter().map(|&op| Builder::before(op)) {
            let holds = at.compare(
                Predicate::NotEqual,
                at.get_variable(is_held, mlir::int_type()),
                at.int(0),
            );
            at.require(holds, &format!("this block of `{name}` is used after it was released"));
        }
    }

    fn used_too_late(&self, op: Op, release: Op) -> crate::diagnostic::Error {
        let name = &self.kernel.buffers[dialect::buffer_of(self.block)].name;
        let verb = self.access.release_verb();
        if dialect::is_release(op) {
            return self.kernel.clash(
                op,
                format!("this block of `{name}` is released twice"),
                release,
                &format!("the first `{verb}`"),
            );
        }
        let message = format!("this block of `{name}` is used after it was released");
        let next = release.following().flat_map(Op::walk).find(|&op| self.takes_next_block(op));
        match next {
            _ if !release.has(dialect::IMPLICIT) => {
                self.kernel.clash(op, message, release, "released here")
            }
            Some(next)
                if release.next().is_some_and(|after| next.ancestors().any(|op| op == after)) =>
            {
                self.kernel.clash(op, message, next, "acquiring the next block releases it")
            }
            _ => self.kernel.clash(op, message, release, "acquired here").help(
                "a block lasts until the end of its `with`, or until the next one is acquired",
            ),
        }
    }
}
