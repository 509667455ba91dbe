//! What a file of the Kernel page holds: the lists whole, and the chief launches in depth.

use itertools::Itertools;
use strum::IntoEnumIterator;
use ttl_analysis::kernels::signposts::SignpostsReport;
use ttl_analysis::kernels::zones::{Filter, GroupBy, ZonesReport};
use ttl_analysis::run::{LaunchRow, OperationRange};
use ttl_analysis::text::plural;

use super::list::{LaunchOrder, searchable};
use crate::failure::{Answer, Failure};
use crate::page_file::{Params, Recording, Table};

/// Each takes a reading of its logs for each of its lines.
const MOST_LAUNCHES: usize = 24;
/// Only the costliest zones of a launch have a map of the nodes.
const MOST_MAPPED_ZONES: usize = 40;

/// Returns where the page opens, and what the file holds in words.
pub(crate) fn record(file: &mut Recording<'_>, wanted: Option<usize>) -> Answer<(Params, String)> {
    let (launches, none) = (file.run.launches()?, Params::default());
    if launches.all.is_empty() {
        return Err(Failure::not_found("these logs hold no launch"));
    }
    file.warnings.extend_from_slice(launches.warnings());
    let wanted = wanted.map(|launch| launches.get(launch).map(|row| row.launch)).transpose()?;
    let operations = launches.operations(OperationRange::default())?;

    let slowest = launches.all.iter().rev().max_by_key(|row| (row.has_lines, row.cycles));
    let racing = launches.all.iter().find(|row| row.has_race);
    let chief = (wanted.into_iter())
        .chain([slowest, racing].into_iter().flatten().map(|row| row.launch))
        .chain(operations.rows.iter().map(|operation| operation.launch))
        .chain(operations.rows.iter().map(|operation| operation.slowest_launch))
        .chain(launches.all.iter().map(|row| row.launch));
    let held = Vec::from_iter(chief.unique().take(MOST_LAUNCHES));

    file.ask(&[("kernel/launch", none.clone())])?;
    for &launch in &held {
        file.ask(&requests_about(file, launch)?)?;
    }

    let mut ranked = Table::new((0..).zip(&operations.rows))?;
    let position = |&launch: &usize| Some((launch as u64, operations.position_of(launch)?));
    ranked.found_by = held.iter().filter_map(position).collect();
    ranked.rest.insert("have_lines".into(), operations.have_lines.into());
    ranked.rest.insert("left_out".into(), operations.left_out.into());
    file.table("kernel/operations", &none, &ranked)?;
    file.table("kernel/launches", &none, &table_of(&launches.all)?)?;

    let all = plural(launches.all.len() as u64, "launch");
    let holds = match held.len() == launches.all.len() {
        true => all,
        false => format!("{} of {all} in depth, those of the costliest operations", held.len()),
    };
    Ok((none.with_any("launch", wanted), holds))
}

fn table_of(launches: &[LaunchRow]) -> Answer<Table> {
    let mut table = Table::new(launches.iter().map(|row| (row.launch as u64, row)))?;
    table.texts = launches.iter().map(searchable).collect();
    table.found_by = launches.iter().enumerate().map(|(at, row)| (row.launch as u64, at)).collect();
    for order in LaunchOrder::iter() {
        table.order(order.into(), |descending| {
            let mut rows = Vec::from_iter(launches);
            order.sort(&mut rows, descending);
            rows.iter().map(|row| row.launch as u64).collect()
        });
    }
    Ok(table)
}

/// All that the page can ask about one launch.
fn requests_about(file: &Recording<'_>, launch: usize) -> Answer<Vec<(&'static str, Params)>> {
    let this = Params::default().with("launch", launch);
    let views =
        ["kernel/launch", "kernel/zones", "kernel/signposts", "kernel/summary", "kernel/nodes"];
    let mut requests = Vec::from_iter(views.map(|view| (view, this.clone())));
    requests.push(("kernel/nodes", this.with("busy", true)));
    // The route says why a launch cannot be read.
    let Ok(source) = file.run.lines_of(launch) else { return Ok(requests) };
    for listing in &source.listings {
        requests.extend(listing.generated.map(|it| ("kernel/cpp", this.with("thread", it))));
        let thread = this.with("kernel", &listing.kernel);
        let timed = listing.rows.iter().filter(|row| !row.heat.is_empty());
        requests.extend(timed.map(|row| ("kernel/nodes", thread.with("line", row.number))));
    }

    let logs = file.run.launches()?.logs_of(launch)?;
    let mut zones = ZonesReport::new(&logs, GroupBy::default(), &Filter::default())?;
    zones.keep_top(MOST_MAPPED_ZONES);
    let signposts = SignpostsReport::new(&logs)?.zones;
    let signposts = signposts.iter().take(MOST_MAPPED_ZONES).map(|it| format!("ttl_{}", it.name));
    let names = zones.zones.iter().map(|zone| zone.name.to_string()).chain(signposts);
    requests.extend(names.unique().map(|name| ("kernel/nodes", this.with("zone", name))));
    Ok(requests)
}
