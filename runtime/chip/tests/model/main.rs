//! The timing model, through its public interface.

mod hand_worked;
mod silicon;
mod stress;

use ttl_chip::noc::{Milestone, Milestones, Network, NocOperation, Notice, Transfer};
use ttl_chip::{Arch, Bytes, Cycles, Noc, NocCoord};

type Position = (u16, u16);

fn at((x, y): Position) -> NocCoord {
    NocCoord::new(x, y)
}

fn read(noc: Noc, issuer: Position, from: Position, bytes: u64) -> Transfer {
    Transfer {
        noc,
        issuer: at(issuer),
        operation: NocOperation::Read { from: at(from) },
        bytes: Bytes(bytes),
    }
}

fn write(noc: Noc, issuer: Position, to: Position, bytes: u64) -> Transfer {
    let operation = NocOperation::Write { to: at(to), posted: false };
    Transfer { noc, issuer: at(issuer), operation, bytes: Bytes(bytes) }
}

/// Every notice of the transfers, each tagged with its index.
fn run(arch: Arch, transfers: impl IntoIterator<Item = (u64, Transfer)>) -> Vec<Notice> {
    let mut network = Network::new(arch).unwrap();
    for (tag, (time, transfer)) in transfers.into_iter().enumerate() {
        network.submit(Cycles(time), &transfer, tag as u64, Milestones::ALL).unwrap();
    }
    let notices = std::iter::from_fn(|| network.next_notice(Cycles(u64::MAX))).collect();
    assert_eq!(network.in_flight(), 0, "transfers are stuck");
    notices
}

fn time_of(notices: &[Notice], tag: u64, milestone: Milestone) -> u64 {
    notices
        .iter()
        .rfind(|notice| (notice.tag, notice.milestone) == (tag, milestone))
        .unwrap()
        .time
        .0
}

/// When the last of the transfers is acknowledged.
fn duration(arch: Arch, transfers: impl IntoIterator<Item = (u64, Transfer)>) -> u64 {
    run(arch, transfers).last().unwrap().time.0
}

#[track_caller]
fn assert_within(percent: f64, modelled: f64, expected: f64) {
    let error = (modelled / expected - 1.0) * 100.0;
    assert!(error.abs() <= percent, "{modelled} is {error:.1}% from {expected}");
}
