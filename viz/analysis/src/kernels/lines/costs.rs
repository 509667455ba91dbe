//! What a line's time is made of: the units that it keeps busy, and its stalls.

use serde::Serialize;
use ts_rs::TS;
use ttl_chip::Cycles;
use ttl_formats::insight::Cause;
use ttl_formats::site_map::{self, SiteKind, SiteMap};

use super::OtherEnd;
use super::line_site::other_ends;
use crate::text;

/// The cycles for which each unit works on tiles.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, TS)]
pub struct Units {
    pub unpack: Cycles,
    pub matrix: Cycles,
    pub vector: Cycles,
    pub pack: Cycles,
}

impl From<[Cycles; 4]> for Units {
    fn from([unpack, matrix, vector, pack]: [Cycles; 4]) -> Self {
        Self { unpack, matrix, vector, pack }
    }
}

impl std::iter::Sum for Units {
    fn sum<I: Iterator<Item = Self>>(items: I) -> Self {
        let add =
            |sum: Self, units: Self| std::array::from_fn(|at| sum.all()[at] + units.all()[at]);
        items.fold(Self::default(), |sum, units| add(sum, units).into())
    }
}

impl Units {
    pub(super) fn all(self) -> [Cycles; 4] {
        [self.unpack, self.matrix, self.vector, self.pack]
    }

    /// The one that sets the pace. The matrix and vector units take turns.
    pub(super) fn busiest(self) -> Cycles {
        (self.matrix + self.vector).max(self.unpack).max(self.pack)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct Stall {
    pub cause: StallCause,
    /// Only `input` and `room` have it, and with it the lines that end the wait.
    pub buffer: Option<String>,
    pub other_end: Vec<OtherEnd>,
    pub cycles: Cycles,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum StallCause {
    /// Data in a buffer, and room in one.
    Input,
    Room,
    /// The thread's own transfers.
    Transfers,
    /// The NoC has not yet taken the transfer before.
    BusyNoc,
    /// A semaphore, and so a pipe's other end.
    Signal,
    /// Another unit of the compute thread, while that is at work.
    Unpacker,
    Math,
    Packer,
}

impl Stall {
    pub(super) fn new(
        cause: Cause,
        cycles: Cycles,
        mapped: Option<(&SiteMap, &site_map::Thread)>,
    ) -> Self {
        let (cause, waited) = match cause {
            Cause::Input(buffer) => (StallCause::Input, Some((SiteKind::CbWait, buffer))),
            Cause::Room(buffer) => (StallCause::Room, Some((SiteKind::CbReserve, buffer))),
            Cause::Transfers => (StallCause::Transfers, None),
            Cause::BusyNoc => (StallCause::BusyNoc, None),
            Cause::Signal => (StallCause::Signal, None),
            Cause::Unpacker => (StallCause::Unpacker, None),
            Cause::Math => (StallCause::Math, None),
            Cause::Packer => (StallCause::Packer, None),
        };
        let mut stall = Self { cause, buffer: None, other_end: Vec::new(), cycles };
        if let Some(((map, _), (kind, index))) = mapped.zip(waited) {
            stall.buffer = map.buffer(index).map(|buffer| buffer.name.clone());
            stall.other_end = other_ends(map, kind, Some(index));
        }
        stall
    }

    pub(super) fn is_on_buffer(&self) -> bool {
        matches!(self.cause, StallCause::Input | StallCause::Room)
    }

    pub(super) fn is_on_noc(&self) -> bool {
        matches!(self.cause, StallCause::Transfers | StallCause::BusyNoc | StallCause::Signal)
    }

    /// What it waits for, to follow "waits for".
    pub(super) fn describe(&self) -> String {
        let buffer = self.buffer.as_deref().unwrap_or("a buffer");
        let ends: Vec<String> =
            self.other_end.iter().map(|end| format!("{} line {}", end.kernel, end.line)).collect();
        let ends = |verb| {
            if ends.is_empty() {
                String::new()
            } else {
                format!(", {verb} {}", text::list(&ends, 2))
            }
        };
        match self.cause {
            StallCause::Input => format!("{buffer}{}", ends("filled by")),
            StallCause::Room => format!("room in {buffer}{}", ends("freed by")),
            StallCause::Transfers => "its transfers".to_owned(),
            StallCause::BusyNoc => "the NoC to take more".to_owned(),
            StallCause::Signal => "another node".to_owned(),
            StallCause::Unpacker => "the unpacker".to_owned(),
            StallCause::Math => "math".to_owned(),
            StallCause::Packer => "the packer".to_owned(),
        }
    }
}
