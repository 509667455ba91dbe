//! The summary as a picture: for each chip a stacked bar, and below it a bar for each group.

use super::{Group, OpsReport};
use crate::ops::figures::time;
use crate::text::{plural, printable};

const WIDTH: f64 = 900.0;
const MARGIN: f64 = 20.0;
const LINE: f64 = 22.0;
/// Where the groups' own bars begin, and the length of one that has all the time.
const BARS_LEFT: f64 = 400.0;
const BARS_WIDTH: f64 = 280.0;
/// They are in the order of `Category`.
const CATEGORY_COLOURS: [&str; 6] =
    ["#7b5cc4", "#2f7fd1", "#3a9d5d", "#e08a2e", "#d04545", "#8a8a8a"];

pub(super) fn svg(report: &OpsReport, colour_each_group: bool) -> String {
    let mut shapes = Vec::new();
    let mut y = MARGIN;
    let timed = Vec::from_iter(report.summary.iter().filter(|group| group.percent.is_some()));
    for groups in timed.chunk_by(|a, b| a.device == b.device) {
        let total: f64 = groups.iter().filter_map(|group| group.device_time_us).sum();
        let chip = groups[0].device.map(|chip| format!(" on chip {chip}")).unwrap_or_default();
        let title = format!("Device time{chip}: {}, {}", time(total), report.origin.describe());
        shapes.push(label(MARGIN, y, &title, r#"font-weight="bold""#));
        let (stack_y, mut x) = (y + LINE, MARGIN);
        y += 3.0 * LINE;
        for (index, group) in groups.iter().enumerate() {
            let colour = match colour_each_group {
                // Steps of the golden angle keep neighbours' hues apart.
                true => format!("hsl({},55%,52%)", (210 + index * 137) % 360),
                false => CATEGORY_COLOURS[group.category as usize].to_owned(),
            };
            let part = group.percent.unwrap_or_default() / 100.0;
            shapes.push(bar(x, stack_y, part * (WIDTH - 2.0 * MARGIN), 1.4 * LINE, &colour));
            x += part * (WIDTH - 2.0 * MARGIN);
            shapes.extend([
                label(BARS_LEFT - 8.0, y, &group.label(false), r#"text-anchor="end""#),
                bar(BARS_LEFT, y, (part * BARS_WIDTH).max(2.0), LINE - 4.0, &colour),
                label(BARS_LEFT + part * BARS_WIDTH + 8.0, y, &figures(group), ""),
            ]);
            y += LINE;
        }
        y += LINE;
    }
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{WIDTH}\" height=\"{y}\" \
         font-family=\"sans-serif\" font-size=\"12\">\n{}\n{}\n</svg>\n",
        bar(0.0, 0.0, WIDTH, y, "white"),
        shapes.join("\n")
    )
}

fn figures(group: &Group) -> String {
    format!(
        "{:.1}%, {}, {}, {}",
        group.percent.unwrap_or_default(),
        time(group.device_time_us.unwrap_or_default()),
        plural(group.count as u64, "op"),
        group.category.name()
    )
}

fn bar(x: f64, y: f64, width: f64, height: f64, colour: &str) -> String {
    let place = format!(r#"x="{x:.1}" y="{y:.1}" width="{width:.1}" height="{height:.1}""#);
    format!(r#"<rect {place} fill="{colour}" stroke="white" stroke-width="0.5"/>"#)
}

/// `y` is the top of the line.
fn label(x: f64, y: f64, text: &str, attribute: &str) -> String {
    let text = printable(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    format!(r#"<text x="{x:.1}" y="{:.1}" {attribute}>{text}</text>"#, y + 13.0)
}
