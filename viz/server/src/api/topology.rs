//! The Topology page: the clusters that a report holds, and one of them in full.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use ttl_analysis::cluster::{Cluster, Topology};
use ttl_chip::{Arch, NocCoord, NodeKind};

use super::{Area, NoQuery};
use crate::failure::{Answer, Failure};
use crate::reports::Selection;

#[derive(Serialize, TS)]
struct ListedCluster {
    name: String,
    /// `None` if it cannot be read.
    hosts: Option<usize>,
    chips: Option<usize>,
}

#[derive(Deserialize, TS)]
struct ClusterQuery {
    /// The first, unless one is named.
    cluster: Option<String>,
}

#[derive(Serialize, TS)]
struct ClusterView {
    topology: Topology,
    /// The key is a chip's `arch`.
    floor_plans: BTreeMap<String, Vec<(NocCoord, NodeKind)>>,
}

pub(super) fn add(area: &mut Area) {
    area.get("clusters", clusters).get("cluster", cluster);
}

fn clusters(selection: &Selection, _: NoQuery) -> Answer<Vec<ListedCluster>> {
    let listed = |cluster: &Cluster| {
        let (hosts, chips) = cluster.size().unzip();
        ListedCluster { name: cluster.name.clone(), hosts, chips }
    };
    Ok(selection.clusters()?.all.iter().map(listed).collect())
}

fn cluster(selection: &Selection, query: ClusterQuery) -> Answer<ClusterView> {
    let (clusters, name) = (selection.clusters()?, query.cluster);
    let cluster = clusters.all.iter().find(|c| name.as_ref().is_none_or(|name| *name == c.name));
    let lack = || Failure::not_found("this report has no cluster of that name; choose another");
    let floor_plan = |arch: Arch| (arch.to_string(), arch.chip().nodes().collect());
    Ok(ClusterView {
        topology: cluster.ok_or_else(lack)?.topology()?,
        floor_plans: Arch::ALL.map(floor_plan).into(),
    })
}
