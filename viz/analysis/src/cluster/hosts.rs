//! Tells the hosts of one cluster from unrelated descriptors.

use std::collections::BTreeSet;
use std::path::Path;

use super::descriptor::Descriptor;

pub(super) fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

/// What the hosts of a run share of a file's name, and the rank: `x_rank_0`, or `x_1_of_4`.
pub(super) fn ranked(path: &Path) -> Option<(String, u64)> {
    let stem = stem(path);
    if let Some((shared, rank)) = stem.rsplit_once("_rank_") {
        return Some((shared.to_owned(), rank.split('_').next()?.parse().ok()?));
    }
    let (before, hosts) = stem.rsplit_once("_of_")?;
    let (shared, number) = before.rsplit_once('_')?;
    hosts.parse::<u64>().ok()?;
    Some((shared.to_owned(), number.parse::<u64>().ok()?.checked_sub(1)?))
}

/// Files are one cluster if their names say so, or if each has a link to the other.
/// One machine is often there twice, cabled in two ways, so no chip may come twice in a cluster.
pub(super) fn group(descriptors: Vec<Descriptor>) -> Vec<Vec<Descriptor>> {
    let own: Vec<BTreeSet<_>> = descriptors.iter().map(|d| d.unique_ids().collect()).collect();
    let remote: Vec<BTreeSet<_>> = (descriptors.iter())
        .map(|d| d.remote_connections.iter().map(|link| link.chips[1].to_string()).collect())
        .collect();
    let names = Vec::from_iter(descriptors.iter().map(|d| ranked(&d.path).map(|name| name.0)));
    let mut groups: Vec<Vec<usize>> = (0..descriptors.len()).map(|at| vec![at]).collect();
    for by_name in [true, false] {
        for (a, b) in (0..descriptors.len()).flat_map(|b| (0..b).map(move |a| (a, b))) {
            let related = match by_name {
                true => names[a].is_some() && names[a] == names[b],
                false => !remote[a].is_disjoint(&own[b]) && !remote[b].is_disjoint(&own[a]),
            };
            if !related {
                continue;
            }
            let [a, b] = [a, b].map(|at| groups.iter().position(|g| g.contains(&at)).unwrap_or(0));
            let is_apart = |&x: &usize| groups[b].iter().all(|&y| own[x].is_disjoint(&own[y]));
            if a != b && (by_name || groups[a].iter().all(is_apart)) {
                let merged = std::mem::take(&mut groups[b]);
                groups[a].extend(merged);
            }
        }
    }
    let mut descriptors = Vec::from_iter(descriptors.into_iter().map(Some));
    let take = |group: Vec<usize>| {
        let mut hosts = Vec::from_iter(group.into_iter().filter_map(|at| descriptors[at].take()));
        hosts.sort_by_cached_key(|host| (ranked(&host.path), host.path.clone()));
        hosts
    };
    groups.into_iter().filter(|group| !group.is_empty()).map(take).collect()
}
