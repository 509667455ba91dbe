//! Checks the life of each block, and adds the push or pop that the program left out.
//!
//! A missing release comes after the block's last use, and before the thread acquires the next
//! block at the same end of the buffer.

use std::collections::HashSet;

use crate::diagnostic::Result;
use crate::dialect::{self, Access};
use crate::kernel::Kernel;
use crate::mlir::{Builder, Op, Val};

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
        life.follow(up_to_last_use, None)?;
    }
    Ok(())
}

struct Life<'a> {
    block: Val,
    access: Access,
    kernel: &'a Kernel<'a>,
}

impl Life<'_> {
    fn takes_next_block(&self, op: Op) -> bool {
        Access::of(op) == Some(self.access)
            && dialect::buffer_of(op.result()) == dialect::buffer_of(self.block)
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

    /// Follows `ops` with the block held, or released by the given op, and says how they leave it.
    fn follow(&self, ops: impl Iterator<Item = Op>, mut release: Option<Op>) -> Result<Option<Op>> {
        let name = &self.kernel.buffers[dialect::buffer_of(self.block)].name;
        let verb = self.access.release_verb();
        let users = HashSet::<Op>::from_iter(self.block.users());
        for op in ops {
            let bodies = op.bodies();
            match release {
                Some(earlier) if users.contains(&op) => return Err(self.used_too_late(op, earlier)),
                // Nothing below concerns a released block.
                Some(_) if !users.iter().any(|user| user.ancestors().any(|outer| outer == op)) => {}
                None if users.contains(&op) && dialect::is_release(op) => release = Some(op),
                None if self.takes_next_block(op) => {
                    let message =
                        format!("this takes a second block of `{name}` while the first is held");
                    return Err(self.kernel.clash(op, message, self.block.op(), "the first").help(format!(
                        "a thread holds one block at each end of a buffer; {verb} the first one before"
                    )));
                }
                _ if bodies.is_empty() => {}
                _ => {
                    let ends =
                        bodies.iter().map(|body| self.follow(body.ops().into_iter(), release));
                    let mut ends = ends.collect::<Result<Vec<_>>>()?;
                    // A loop, or an `if` without an `else`, may be skipped.
                    if bodies.len() == 1 {
                        ends.push(release);
                    }
                    release = ends.iter().copied().flatten().next();
                    if let Some(some) = release.filter(|_| ends.contains(&None)) {
                        let message = format!(
                            "this `{verb}` does not run exactly once for its block of `{name}`"
                        );
                        return Err(self
                            .kernel
                            .clash(
                                some,
                                message,
                                self.block.op(),
                                "the block is acquired once, here",
                            )
                            .help(
                                "release it in the `if` or `for` that acquired it, or use `with`",
                            ));
                    }
                }
            }
        }
        Ok(release)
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
