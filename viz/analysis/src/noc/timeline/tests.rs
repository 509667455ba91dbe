//! The reader's window is 64 bytes here, so that every kind of value meets its edge.

use std::path::Path;

use serde_json::{Value, json};

use super::read::Reader;
use super::zones::names_in_path;
use super::{Filter, Timeline, buckets};
use crate::warning::WarningKind;

fn document() -> Value {
    let links = json!([[0, 1, 1, "NOC0_IN"], [0, 1, 1, "NOC0_EAST"], [0, 1, 2, "NOC0_OUT"]]);
    let step = |start: u64, demand: f64| {
        json!({"start_cycle": start, "end_cycle": start + 100, "active_transfers": [7],
               "link_demand": [[0, 1, 1, "NOC0_EAST", demand]], "avg_link_util": -1.25e-3})
    };
    json!({
        "common_info": {"version": "1.0.0", "arch": "wormhole_b0", "dram_bw_util": null},
        "later_addition": 1234567.125,
        "noc_transfers": [{
            "id": 7, "src": [0, 1, 1], "dst": [[0, 1, 2]], "total_bytes": 2048.0,
            "start_cycle": 10, "end_cycle": 190, "noc_event_type": "READ", "zones": "é[0]",
            "route": [{"src": [0, 1, 1], "dst": [[0, 1, 2]], "start_cycle": 10, "end_cycle": 190,
                       "links": links}],
        }],
        "timestep_data": [step(0, 15.0), step(100, 60.0)],
        "zones": null,
    })
}

fn read(text: &str) -> crate::Result<Timeline> {
    let (mut reader, path) = (Reader::default(), Path::new("t.json"));
    reader.read(path, &mut text.as_bytes())?;
    reader.finish(path)
}

fn fault(text: &str) -> String {
    read(text).err().expect("a fault").to_string()
}

#[test]
fn figures_do_not_depend_on_where_the_window_ends() {
    for text in [document().to_string(), format!("{:#}", document())] {
        for padding in 0..300 {
            let timeline = read(&(" ".repeat(padding) + &text)).unwrap();
            let survey = timeline.survey(0..2, &timeline.matching(Filter::default())).unwrap();
            let [link] = &survey.hottest[..] else { panic!("one link is loaded") };
            assert_eq!((link.demand_percent, link.peak_percent, link.peak_step), (125.0, 200.0, 1));
            assert_eq!((link.bytes.0, link.causes[0].zone.as_deref()), (2048, Some("é")));
            assert!(timeline.complete);
        }
    }
}

#[test]
fn a_file_cut_anywhere_is_refused_or_marked() {
    let text = document().to_string();
    for (length, _) in text.char_indices() {
        if let Ok(timeline) = read(&text[..length]) {
            assert_eq!(
                (timeline.complete, timeline.warnings[0].kind),
                (false, WarningKind::Truncated)
            );
        }
    }
    assert_eq!(read(&text[..text.rfind("NOC0_EAST").unwrap()]).unwrap().step_count(), 1);
}

#[test]
fn a_fault_is_located() {
    let text = format!("{:#}", document()).replace("60.0", "-60.0");
    let line = 1 + text[..text.find("-60.0").unwrap()].matches('\n').count();
    let message = fault(&text);
    // The fault is seen at the bracket that follows the number.
    assert!([line, line + 1].iter().any(|line| message.starts_with(&format!("t.json:{line}:"))));
    assert!(message.contains("in timestep_data[1]") && message.contains("-60 is no demand"));

    let text = document().to_string();
    assert!(fault(&text.replace("1.0.0", "2.1.0")).contains("upgrade ttl-tools"));
    assert!(fault(&text.replace("\"start_cycle\":100", "\"start_cycle\":50")).contains("50..200"));
    assert!(fault(&text.replace("NOC0_OUT", "NOC2_UP")).contains("`NOC2_UP`"));
    assert!(fault(&format!("{text}{text}")).contains("more text follows"));
    assert!(fault("").contains("the file is empty"));
}

#[test]
fn a_burst_of_one_step_survives_zooming_out() {
    let mut document = document();
    let step = |index: u64| {
        let demand = if index == 4321 { 90.0 } else { 3.0 };
        json!({"start_cycle": index, "end_cycle": index + 1, "active_transfers": [],
               "link_demand": [[0, 1, 1, "NOC1_WEST", demand]]})
    };
    document["timestep_data"] = (0..5000).map(step).collect();
    let timeline = read(&document.to_string()).unwrap();
    let activity = timeline.activity(&timeline.matching(Filter::default())).unwrap();
    let all = buckets(
        0..5000,
        &timeline.demand_curve(&timeline.matching(super::Filter::default())).unwrap(),
        &activity,
    );
    let bursts = all.iter().filter(|bucket| bucket.peak_percent != [0.0, 10.0]);
    let bursts = Vec::from_iter(bursts.map(|bucket| (bucket.from, bucket.to, bucket.peak_percent)));
    assert_eq!((all.len(), bursts), (1000, vec![(4320, 4325, [0.0, 300.0])]));
}

#[test]
fn zone_names_lose_only_their_occurrence() {
    let names = |path| Vec::from_iter(names_in_path(path));
    assert_eq!(names("KERNEL[0]/read/write[12]/a[i][3]"), ["KERNEL", "read/write", "a[i]"]);
    assert_eq!(names("outer/inner"), ["outer", "inner"]);
    assert!(names("").is_empty());
}
