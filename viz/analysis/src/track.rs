//! Where and in which launch something happened.

use std::fmt;

use serde::{Serialize, Serializer};
use ts_rs::TS;
use ttl_chip::{NocCoord, Risc};

/// A processor as logs name it: a Tensix RISC, an Ethernet core, or one that we have never seen.
///
/// The name is held inline, so that this is `Copy` and reading a row allocates nothing.
#[derive(Clone, Copy, PartialEq, Eq, Hash, TS)]
#[ts(type = "string")]
pub struct Processor {
    length: u8,
    name: [u8; Self::LONGEST],
}

impl Processor {
    const LONGEST: usize = 23;

    /// `None` if `name` is too long to be a processor's, or is not a word.
    pub fn named(name: &str) -> Option<Self> {
        let is_word = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        let mut processor = Self { length: name.len() as u8, name: [0; Self::LONGEST] };
        processor.name.get_mut(..name.len())?.copy_from_slice(name.as_bytes());
        processor.name.make_ascii_uppercase();
        is_word.then_some(processor)
    }

    pub fn name(&self) -> &str {
        std::str::from_utf8(&self.name[..usize::from(self.length)]).unwrap_or_default()
    }

    pub(crate) fn is_named(&self, name: &str) -> bool {
        self.name[..usize::from(self.length)] == *name.as_bytes()
    }

    pub fn risc(&self) -> Option<Risc> {
        Risc::ALL.into_iter().find(|risc| risc.name() == self.name())
    }

    pub fn is_compute(&self) -> bool {
        self.name().contains("TRISC")
    }
}

impl From<Risc> for Processor {
    fn from(risc: Risc) -> Self {
        Self::named(risc.name()).expect("a RISC's name is a short word")
    }
}

/// The order of TT-Lang's reports: reader, writer, compute, then the others by name.
impl Ord for Processor {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        let rank = |processor: &Self| match &processor.name[..usize::from(processor.length)] {
            b"NCRISC" => 0,
            b"BRISC" => 1,
            [b'T', b'R', ..] => 2,
            _ => 3,
        };
        (rank(self), self.name).cmp(&(rank(other), other.name))
    }
}

impl PartialOrd for Processor {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Processor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Debug for Processor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl Serialize for Processor {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

/// A node of a chip.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, TS)]
pub struct Place {
    pub chip: u32,
    #[serde(flatten)]
    pub node: NocCoord,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({},{})", self.node.x, self.node.y)?;
        if self.chip == 0 { Ok(()) } else { write!(f, " of chip {}", self.chip) }
    }
}

/// One processor of one node of one chip. Markers pair up only within a track.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Track {
    pub place: Place,
    pub processor: Processor,
}

impl fmt::Display for Track {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} on node {}", self.processor, self.place)
    }
}

/// tt-metal's identity of a launch on one chip. Sorts in dispatch order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, TS)]
pub struct LaunchId {
    /// The replay of a metal trace that this launch was a part of.
    #[serde(flatten)]
    #[ts(skip)]
    pub replay: Option<Replay>,
    pub run_host_id: u64,
    /// Counts from 0 the launches that share the other ids, as all do whose id is unassigned.
    pub repeat: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, TS)]
pub struct Replay {
    pub trace_id: u32,
    pub trace_id_counter: u32,
}

/// A launch on one chip, as far as any file names it. Logs, ops rows and NoC files join by this.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Call {
    /// The run host ID, which an ops CSV calls the global call count.
    pub id: u64,
    /// The replays of a metal trace all have one id.
    pub replay: Option<u32>,
    pub repeat: u32,
    pub chip: Option<u32>,
}

impl Call {
    /// Whether nothing that both state differs.
    pub fn is(self, other: Self) -> bool {
        (self.id, self.replay, self.repeat) == (other.id, other.replay, other.repeat)
            && self.chip.zip(other.chip).is_none_or(|(a, b)| a == b)
    }
}

impl LaunchId {
    pub fn on(self, chip: Option<u32>) -> Call {
        let replay = self.replay.map(|replay| replay.trace_id_counter);
        Call { id: self.run_host_id, replay, repeat: self.repeat, chip }
    }

    /// The ids as the log has them, which all repeats share.
    pub(crate) fn first(self) -> Self {
        Self { repeat: 0, ..self }
    }
}

impl fmt::Display for LaunchId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.run_host_id)?;
        if let Some(replay) = self.replay {
            write!(f, " trace {} replay {}", replay.trace_id, replay.trace_id_counter)?;
        }
        if self.repeat == 0 { Ok(()) } else { write!(f, " #{}", u64::from(self.repeat) + 1) }
    }
}
