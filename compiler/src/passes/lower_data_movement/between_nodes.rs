//! Pipes and semaphores, as calls of the prelude.

use ttl_chip::Bytes;
use ttl_formats::site_map::{Role, SiteKind, Work};

use super::address;
use crate::cpp::pipe_net;
use crate::diagnostic::Result;
use crate::dialect;
use crate::format::Format;
use crate::kernel::Kernel;
use crate::mlir::{Builder, Op, OpName};
use crate::nets::End;
use crate::sites::Mark;

/// Declares the nets that this thread serves, opens its ends of them, and drains the NoC at the end.
pub fn open(start: Builder, function: Op, kernel: &mut Kernel<'_>) -> Result<()> {
    let mut must_drain = !function.find_all(OpName::Semaphore).is_empty();
    for (index, net) in kernel.nets.iter().enumerate() {
        let (Some(sender), Some(receiver)) = (net.sender, net.receiver) else { continue };
        if sender.role != kernel.role && receiver.role != kernel.role && !net.is_served_by_both {
            continue;
        }
        let opens = |role| kernel.role == if net.is_served_by_both { Role::Reader } else { role };
        let (opens_sender, opens_receiver) = (opens(sender.role), opens(receiver.role));
        if kernel.role == Role::Compute {
            continue;
        }
        let layout = pipe_net::Layout::new(net, kernel.buffers[sender.buffer].block_bytes());
        let tiles = layout.bytes().div_ceil(Format::Bfloat16.tile_bytes() as u64) as i64;
        let buffer = kernel.buffers.shared(&format!("pipe_net_{index}"), Format::Bfloat16, tiles);
        let buffer = buffer.map_err(|error| error.or_at(sender.span))?;
        let declaration =
            layout.declare(index, &kernel.buffers.cpp_name(buffer), &kernel.request.target);
        kernel.preamble.declare(declaration);
        if opens_sender {
            start.verbatim(&format!("ttl::open_sender(net{index});"));
        }
        if opens_receiver {
            let table = net.by_node(End::Destination);
            let (first, pipes) =
                (kernel.preamble.table(&table.first), kernel.preamble.table(&table.pipes));
            let rows = kernel.request.grid[1];
            start.verbatim(&format!("ttl::open_receiver(net{index}, {first}, {pipes}, {rows});"));
        }
        must_drain = true;
    }
    // The reader opens the nets that both threads serve, and tells the writer.
    if must_drain && kernel.nets.iter().any(|net| net.is_served_by_both) {
        let action = if kernel.role == Role::Reader { "set" } else { "wait_eq" };
        start.verbatim(&format!("ttl::semaphore::{action}<{}, 0>(1);", kernel.nets.len()));
    }
    if must_drain {
        let end = Builder::before(function.body().terminator()).nowhere();
        end.call("noc_async_write_barrier", &[]);
        end.call("noc_async_atomic_barrier", &[]);
    }
    Ok(())
}

pub fn use_pipe(op: Op, kernel: &Kernel<'_>) {
    let (at, block) = (Builder::before(op), op.operand(0));
    let buffer = dialect::buffer_of(block);
    let net = at.literal(&format!("net{}", op.int("net")));
    let callee = match &kernel.nets[op.int("net") as usize] {
        _ if op.is(OpName::Receive) => "ttl::receive".to_owned(),
        net if net.has_ragged_pipes() => format!("ttl::send<{}>", net.pipes.len()),
        _ => "ttl::send".to_owned(),
    };
    let address = address(at, block, kernel);
    // In the site of the handshake, which spares a probe.
    Mark::new(SiteKind::NocWait).put_on(address.op());
    let call = at.call(&callee, &[net, op.operand(1), address]);
    let work = Work {
        l1_moved: Bytes(kernel.buffers[buffer].block_bytes()),
        transfers: 1,
        ..Work::default()
    };
    Mark { buffer: Some(buffer as u32), work, ..Mark::new(SiteKind::NocWait) }.put_on(call);
}

pub fn wait_any(op: Op) {
    let nets = Vec::from_iter(op.ints("nets").iter().map(|net| format!("&net{net}")));
    let callee = format!("ttl::wait_any<{}>", nets.join(", "));
    let index = Builder::before(op).call_for_int(&callee, &op.operands());
    Mark::new(SiteKind::NocWait).put_on(index.op());
    op.result().users().into_iter().for_each(|user| user.replace_operand(op.result(), index));
}

pub fn use_semaphore(op: Op, kernel: &mut Kernel<'_>) {
    let (at, action, mut arguments) = (Builder::before(op), op.text("action"), op.operands());
    if arguments.len() > 1 {
        for coordinates in [&kernel.request.target.worker_x, &kernel.request.target.worker_y] {
            let table = Vec::from_iter(coordinates.iter().map(|&it| i64::from(it)));
            arguments.push(at.literal(&kernel.preamble.table(&table)));
        }
    }
    let numbers = ["semaphore", "initial", "spare"].map(|name| op.optional_int(name));
    let numbers = Vec::from_iter(numbers.iter().flatten().map(i64::to_string));
    let call = at.call(&format!("ttl::semaphore::{action}<{}>", numbers.join(", ")), &arguments);
    if action.starts_with("wait") {
        Mark::new(SiteKind::NocWait).put_on(call);
    }
}
