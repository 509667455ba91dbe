//! The parts of tt-npe's timeline format, version 1, that we use.

use std::collections::BTreeMap;
use std::fmt;

use serde::de::{Error, IgnoredAny, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use crate::noc::timeline::{LinkId, NodeId};

/// The percentages are over the whole run, in a part too. tt-npe writes `null` for 0 / 0.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct CommonInfo {
    pub version: Option<String>,
    pub arch: Option<String>,
    pub congestion_model_name: Option<String>,
    pub num_rows: Option<u32>,
    pub num_cols: Option<u32>,
    pub dram_bw_util: Option<f64>,
    pub link_util: Option<f64>,
    pub link_demand: Option<f64>,
    pub mcast_write_link_util: Option<f64>,
    pub noc: BTreeMap<String, NocInfo>,
    pub split_info: Option<SplitInfo>,
}

#[derive(Deserialize)]
pub struct NocInfo {
    pub avg_link_util: Option<f64>,
}

#[derive(Clone, Copy, Deserialize)]
pub struct SplitInfo {
    pub split_index: u32,
    pub total_splits: u32,
}

#[derive(Deserialize)]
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
#[derive(Deserialize)]
pub struct Leg {
    pub src: Position,
    pub dst: Vec<Position>,
    pub injection_rate: Option<f32>,
    pub start_cycle: Whole,
    pub end_cycle: Whole,
    pub links: Vec<Link<false>>,
}

#[derive(Deserialize)]
pub struct Step {
    pub start_cycle: Whole,
    pub end_cycle: Whole,
    pub active_transfers: Vec<u32>,
    pub link_demand: Vec<Link<true>>,
}

#[derive(Deserialize)]
pub struct Thread {
    pub core: Position,
    pub proc: String,
    pub zones: Option<Vec<Zone>>,
}

/// One that the trace leaves open has neither id nor end.
#[derive(Deserialize)]
pub struct Zone {
    pub id: Option<String>,
    pub start: f64,
    pub end: Option<f64>,
    pub zones: Option<Vec<Zone>>,
}

/// A count, which may be written `12.0`.
#[derive(Clone, Copy, Deserialize)]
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

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "(u32, u32, u32)")]
pub struct Position(pub NodeId);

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

/// The low bits of a [`LinkId`].
struct LinkKind(u32);

impl<'de> Deserialize<'de> for LinkKind {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // As bytes, which spares a check for UTF-8 on most of the file.
        deserializer.deserialize_bytes(KindVisitor)
    }
}

struct KindVisitor;

impl Visitor<'_> for KindVisitor {
    type Value = LinkKind;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the name of a link, such as NOC0_EAST")
    }

    fn visit_bytes<E: Error>(self, name: &[u8]) -> Result<LinkKind, E> {
        Ok(LinkKind(match name {
            b"NOC0_IN" => 0,
            b"NOC0_EAST" => 1,
            b"NOC0_SOUTH" => 2,
            b"NOC0_OUT" => 3,
            b"NOC1_IN" => 4,
            b"NOC1_WEST" => 5,
            b"NOC1_NORTH" => 6,
            b"NOC1_OUT" => 7,
            _ => {
                let name = String::from_utf8_lossy(name);
                return Err(E::custom(format!("no link is named `{name}`")));
            }
        }))
    }
}
