//! Finds the threads and buffers that serve each pipe net, and refuses those that cannot work.

use ttl_formats::site_map::Role;

use crate::buffer_ends::{self, User};
use crate::diagnostic::{Error, Result};
use crate::dialect;
use crate::frontend::{Shared, Translation};
use crate::mlir::{Op, OpName};
use crate::nets::Use;

/// A net's pipes are a table in a RISC's 4 KiB of local RAM.
const MOST_PIPES: usize = 255;

/// One thread's sends, or its receives, on one net.
type Side<'a> = (Role, User<'a>);

pub fn find(threads: &[(Role, Translation)], shared: &mut Shared<'_>) -> Result<()> {
    let copies = threads.iter().map(|(role, thread)| {
        let mut ops = thread.module.kernel().walk();
        ops.retain(|op| op.is(OpName::Send) || op.is(OpName::Receive));
        (*role, User::new(thread, shared.sources, ops))
    });
    let copies = Vec::from_iter(copies);
    for index in 0..shared.nets.len() {
        let [senders, receivers] = [OpName::Send, OpName::Receive].map(|name| {
            let is_own = |op: Op| op.is(name) && op.int("net") == index as i64;
            let sides = copies.iter().map(|(role, user)| (*role, user.only(is_own)));
            Vec::from_iter(sides.filter(|(_, user)| !user.ops.is_empty()))
        });
        check_threads(&senders, "send on", shared)?;
        check_threads(&receivers, "receive from", shared)?;
        let (sends, receives) = (uses(&senders), uses(&receivers));
        check_blocks(&sends, &receives, shared)?;
        let net = &mut shared.nets[index];
        if net.pipes.len() > MOST_PIPES {
            let (name, count) = (&shared.request.name, net.pipes.len());
            let message =
                format!("a net of `{name}` has {count} pipes, and at most {MOST_PIPES} fit");
            return Err(
                Error::new(message).help("one multicast pipe can stand for many unicast ones")
            );
        }
        (net.sender, net.receiver) = (sends.first().copied(), receives.first().copied());
        net.is_served_by_both = senders.len() > 1 || receivers.len() > 1;
    }
    Ok(())
}

fn uses(sides: &[Side<'_>]) -> Vec<Use> {
    let of = |(role, user): &Side<'_>| {
        let each = |&op: &Op| {
            Some(Use {
                role: *role,
                buffer: dialect::buffer_of(op.operand(0)),
                span: user.span(op)?,
            })
        };
        Vec::from_iter(user.ops.iter().filter_map(each))
    };
    sides.iter().flat_map(of).collect()
}

fn check_blocks(sends: &[Use], receives: &[Use], shared: &Shared<'_>) -> Result<()> {
    let first = match (sends.first(), receives.first()) {
        (None, None) => return Ok(()),
        (Some(sender), None) => {
            return Err(Error::at(sender.span, "no thread receives what is sent on this pipe net")
                .help("copy from the pipe on its destinations, as in a callback of `if_dst`"));
        }
        (None, Some(receiver)) => {
            return Err(Error::at(receiver.span, "no thread sends on this pipe net")
                .help("copy to the pipe on its source, as in a callback of `if_src`"));
        }
        (Some(first), Some(_)) => first,
    };
    let block_of = |user: &Use| shared.buffers[user.buffer].contents();
    match sends.iter().chain(receives).find(|other| block_of(other) != block_of(first)) {
        None => Ok(()),
        Some(other) => {
            let message = "the blocks on this pipe net do not match: this one has";
            Err(Error::at(other.span, format!("{message} {}", block_of(other)))
                .related(first.span, format!("this one has {}", block_of(first))))
        }
    }
}

/// Two threads may serve one end of a net on different nodes, or with different pipes.
fn check_threads(sides: &[Side<'_>], verb: &str, shared: &Shared<'_>) -> Result<()> {
    let [(_, first), (_, second)] = sides else { return Ok(()) };
    let pipe_of = |op: Op| {
        let constant = op.operand(1).definition().filter(|it| it.is(OpName::ArithConstant));
        constant.map(|constant| constant.int("value"))
    };
    let mut pipes = Vec::from_iter(first.ops.iter().chain(&second.ops).map(|&op| pipe_of(op)));
    pipes.sort_unstable();
    pipes.dedup();
    for pipe in pipes {
        let users = [first, second]
            .map(|user| user.only(|op| pipe_of(op).is_none() || pipe_of(op) == pipe));
        let Some(([x, y], both)) = buffer_ends::meeting(&users, shared.request.grid) else {
            continue;
        };
        let error =
            Error::new(format!("both data-movement threads {verb} this pipe on node ({x}, {y})"));
        return Err(buffer_ends::pointing_at(error, both, "the other one")
            .help("give each thread a net of its own"));
    }
    Ok(())
}
