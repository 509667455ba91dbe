//! A record of a trace as the JSON has it.

use std::borrow::Cow;

use serde::Deserialize;
use ttl_chip::NocCoord;

use super::event::{Fabric, Target};

/// The keys of every generation.
#[derive(Debug, Default, PartialEq, Deserialize)]
pub(super) struct Object<'a> {
    #[serde(borrow, default)]
    pub proc: Cow<'a, str>,
    #[serde(borrow, default)]
    pub op_name: Cow<'a, str>,
    #[serde(borrow, default)]
    pub zone: Cow<'a, str>,
    #[serde(borrow, default)]
    pub zone_phase: Cow<'a, str>,
    #[serde(borrow, default, rename = "type")]
    pub type_name: Cow<'a, str>,
    #[serde(borrow, default)]
    pub noc: Cow<'a, str>,
    pub sx: u16,
    pub sy: u16,
    pub timestamp: u64,
    pub run_host_id: Option<u64>,
    pub src_device_id: Option<u32>,
    pub vc: Option<i32>,
    pub num_bytes: Option<u32>,
    pub dx: Option<i32>,
    pub dy: Option<i32>,
    pub mcast_start_x: Option<i32>,
    pub mcast_start_y: Option<i32>,
    pub mcast_end_x: Option<i32>,
    pub mcast_end_y: Option<i32>,
    pub fabric_send: Option<Box<FabricSend>>,
    pub dst: Option<Vec<Destination>>,
}

#[derive(Debug, Default, PartialEq, Deserialize)]
pub(super) struct FabricSend {
    pub eth_chan: Option<u32>,
    pub hops: Option<u32>,
    pub start_distance: Option<u16>,
    pub range: Option<u16>,
    pub ns_hops: Option<u16>,
    pub e_hops: Option<u16>,
    pub w_hops: Option<u16>,
}

impl FabricSend {
    pub fn fabric(&self) -> Fabric {
        let wide = |hops: Option<u16>| u32::from(hops.unwrap_or(0));
        let line = self.start_distance.map(|start| u32::from(start) + wide(self.range).max(1) - 1);
        let mesh = self.ns_hops.map(|ns| u32::from(ns) + wide(self.e_hops.max(self.w_hops)));
        Fabric { eth_channel: self.eth_chan, hops: self.hops.or(line).or(mesh) }
    }
}

#[derive(Debug, Default, PartialEq, Deserialize)]
pub(super) struct Destination {
    pub dx: Option<i32>,
    pub dy: Option<i32>,
    pub num_bytes: Option<u32>,
}

pub(super) fn coord(x: Option<i32>, y: Option<i32>) -> Option<NocCoord> {
    Some(NocCoord { x: x?.try_into().ok()?, y: y?.try_into().ok()? })
}

impl Object<'_> {
    pub fn target(&self) -> Target {
        let start = coord(self.mcast_start_x, self.mcast_start_y);
        match start.zip(coord(self.mcast_end_x, self.mcast_end_y).or(start)) {
            Some((a, b)) => Target::Rectangle(
                NocCoord { x: a.x.min(b.x), y: a.y.min(b.y) },
                NocCoord { x: a.x.max(b.x), y: a.y.max(b.y) },
            ),
            None => coord(self.dx, self.dy).map_or(Target::Unknown, Target::Node),
        }
    }
}
