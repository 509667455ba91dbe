//! The records of a timeline, in the shape of tt-npe's format, version 1.
//!
//! A file is read into these, and an estimate is played into them. Either then becomes a
//! [`Timeline`](super::Timeline), or a file. The keys that are skipped in reading are those that only
//! TT-NN Visualizer uses.

use std::collections::BTreeMap;
use std::fmt;

use serde::de::{Error, IgnoredAny, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{LinkId, NodeId};

/// What our own timelines call their model.
pub const OUR_MODEL: &str = "ttl-tools";
pub const NOC_NAMES: [&str; 2] = ["NOC0", "NOC1"];
/// The index is a [`LinkId::kind`].
const LINK_NAMES: [&str; 8] = [
    "NOC0_IN",
    "NOC0_EAST",
    "NOC0_SOUTH",
    "NOC0_OUT",
    "NOC1_IN",
    "NOC1_WEST",
    "NOC1_NORTH",
    "NOC1_OUT",
];

/// The percentages are over the whole run, in a part too. tt-npe writes `null` for 0 / 0.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct CommonInfo {
    pub version: Option<String>,
    pub arch: Option<String>,
    #[serde(skip_deserializing)]
    pub mesh_device: &'static str,
    pub congestion_model_name: Option<String>,
    #[serde(skip_deserializing)]
    pub cycles_per_timestep: u64,
    pub num_rows: Option<u32>,
    pub num_cols: Option<u32>,
    pub dram_bw_util: Option<f64>,
    pub link_util: Option<f64>,
    pub link_demand: Option<f64>,
    #[serde(skip_deserializing)]
    pub max_link_demand: f64,
    pub mcast_write_link_util: Option<f64>,
    pub noc: BTreeMap<String, NocInfo>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub split_info: Option<SplitInfo>,
}

impl CommonInfo {
    pub fn is_ours(&self) -> bool {
        self.congestion_model_name.as_deref() == Some(OUR_MODEL)
    }
}

/// Percentages of capacity. In a step, `max_link_demand` is that of one link; over a whole
/// timeline it is the highest of the steps' averages.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct NocInfo {
    #[serde(skip_deserializing)]
    pub avg_link_demand: f64,
    pub avg_link_util: Option<f64>,
    #[serde(skip_deserializing)]
    pub max_link_demand: f64,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct SplitInfo {
    pub split_index: u64,
    pub total_splits: u64,
    #[serde(skip_deserializing)]
    pub start_timestep_idx: u64,
    #[serde(skip_deserializing)]
    pub end_timestep_idx: u64,
    #[serde(skip_deserializing)]
    pub start_cycle: u64,
    #[serde(skip_deserializing)]
    pub end_cycle: u64,
}

#[derive(Serialize, Deserialize)]
pub struct Transfer {
    pub id: u32,
    pub src: Position,
    pub dst: Vec<Position>,
    pub total_bytes: Whole,
    pub start_cycle: Whole,
    pub end_cycle: Whole,
    pub noc_event_type: Option<String>,
    pub fabric_event_type: Option<bool>,
    pub zones: Option<String>,
    pub route: Vec<Leg>,
}

/// A transfer's way across one chip.
#[derive(Serialize, Deserialize)]
pub struct Leg {
    #[serde(skip_deserializing)]
    pub device_id: u32,
    pub src: Position,
    pub dst: Vec<Position>,
    #[serde(skip_deserializing)]
    pub noc_type: &'static str,
    pub injection_rate: Option<f32>,
    pub start_cycle: Whole,
    pub end_cycle: Whole,
    pub links: Vec<Link<false>>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Step {
    pub start_cycle: Whole,
    pub end_cycle: Whole,
    pub active_transfers: Vec<u32>,
    pub link_demand: Vec<Link<true>>,
    #[serde(skip_deserializing)]
    pub avg_link_demand: f64,
    #[serde(skip_deserializing)]
    pub avg_link_util: f64,
    #[serde(skip_deserializing)]
    pub mcast_write_link_util: f64,
    #[serde(skip_deserializing, serialize_with = "by_noc")]
    pub noc: [NocInfo; 2],
}

fn by_noc<S: Serializer>(nocs: &[NocInfo; 2], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(NOC_NAMES.iter().zip(nocs))
}

#[derive(Serialize, Deserialize)]
pub struct Thread {
    pub core: Position,
    pub proc: String,
    pub zones: Option<Vec<Zone>>,
}

/// One that the trace leaves open has neither id nor end.
#[derive(Serialize, Deserialize)]
pub struct Zone {
    pub id: Option<String>,
    pub start: Moment,
    pub end: Option<Moment>,
    pub zones: Option<Vec<Zone>>,
}

/// A zone's edge, which may lie before the timeline begins.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(from = "f64")]
pub struct Moment(pub i64);

impl From<f64> for Moment {
    fn from(cycle: f64) -> Self {
        Self(cycle as i64)
    }
}

/// A count, which may be written with a fraction.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(try_from = "f64")]
pub struct Whole(pub u64);

impl TryFrom<f64> for Whole {
    type Error = String;

    fn try_from(number: f64) -> Result<Self, String> {
        let fits = (0.0..=(1u64 << 53) as f64).contains(&number);
        let count = fits.then(|| Self(number.round() as u64));
        count.ok_or_else(|| format!("{number} is no count of cycles or bytes"))
    }
}

/// The chip, and then the row before the column.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(try_from = "(u32, u32, u32)", into = "(u32, u32, u32)")]
pub struct Position(pub NodeId);

impl From<Position> for (u32, u32, u32) {
    fn from(Position(node): Position) -> Self {
        (node.chip(), node.y(), node.x())
    }
}

impl TryFrom<(u32, u32, u32)> for Position {
    type Error = String;

    fn try_from((chip, row, column): (u32, u32, u32)) -> Result<Self, String> {
        let node = NodeId::new(chip, column, row).map(Self);
        node.ok_or_else(|| format!("[{chip}, {row}, {column}] is no chip, row and column"))
    }
}

/// `[chip, row, column, name]`, and then, if `LOADED`, bytes a cycle.
pub struct Link<const LOADED: bool> {
    pub id: LinkId,
    pub demand: f32,
}

impl<const LOADED: bool> Serialize for Link<LOADED> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (chip, row, column) = Position(self.id.node()).into();
        let name = LINK_NAMES[self.id.kind() as usize];
        if LOADED {
            (chip, row, column, name, self.demand).serialize(serializer)
        } else {
            (chip, row, column, name).serialize(serializer)
        }
    }
}

impl<'de, const LOADED: bool> Deserialize<'de> for Link<LOADED> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(LinkVisitor)
    }
}

struct LinkVisitor<const LOADED: bool>;

impl<'de, const LOADED: bool> Visitor<'de> for LinkVisitor<LOADED> {
    type Value = Link<LOADED>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a link, as [chip, row, column, name]")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self::Value, A::Error> {
        let short = || A::Error::custom("a link lacks its chip, row, column, name or demand");
        let mut number = || items.next_element::<u32>()?.ok_or_else(short);
        let position = Position::try_from((number()?, number()?, number()?));
        let node = position.map_err(A::Error::custom)?.0;
        let LinkKind(kind) = items.next_element()?.ok_or_else(short)?;
        let demand: f32 = if LOADED { items.next_element()?.ok_or_else(short)? } else { 0.0 };
        if !(0.0..1e12).contains(&demand) {
            return Err(A::Error::custom(format!("{demand} is no demand in bytes a cycle")));
        }
        while items.next_element::<IgnoredAny>()?.is_some() {}
        Ok(Link { id: LinkId::new(node, kind), demand })
    }
}

/// A [`LinkId::kind`].
struct LinkKind(u32);

impl<'de> Deserialize<'de> for LinkKind {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_str(KindVisitor)
    }
}

struct KindVisitor;

impl Visitor<'_> for KindVisitor {
    type Value = LinkKind;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the name of a link, such as NOC0_EAST")
    }

    fn visit_str<E: Error>(self, name: &str) -> Result<LinkKind, E> {
        let kind = LINK_NAMES.iter().position(|known| *known == name);
        kind.map(|kind| LinkKind(kind as u32))
            .ok_or_else(|| E::custom(format!("no link is named `{name}`")))
    }
}
