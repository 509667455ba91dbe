//! Lays out a kernel's file, and finds on which of its lines each site has landed.

use std::collections::HashMap;

use ttl_formats::site_map::{Site, SiteKind};
use ttl_formats::zone_id::zone_id;

/// A note from the signpost pass to the layout, at the end of a line of C++.
pub enum Tag {
    Begin(usize),
    End(usize),
    /// The next statement is the header of a loop or branch of this source line.
    Control(u32),
    /// A zone that is no site.
    Zone,
}

/// No other text of a kernel holds a control character.
const SEPARATOR: char = '\u{1}';

impl Tag {
    pub fn on(self, code: &str) -> String {
        let (letter, number) = match self {
            Tag::Begin(site) => ('b', site),
            Tag::End(site) => ('e', site),
            Tag::Control(line) => ('c', line as usize),
            Tag::Zone => ('z', 0),
        };
        format!("{code}{SEPARATOR}{letter}{number}")
    }

    fn split(line: &str) -> (&str, Option<Self>) {
        let Some((code, tag)) = line.split_once(SEPARATOR) else { return (line, None) };
        let tag = tag.split_at_checked(1).and_then(|(letter, number)| {
            let number = number.parse().ok()?;
            Some(match letter {
                "b" => Tag::Begin(number),
                "e" => Tag::End(number),
                "c" => Tag::Control(number as u32),
                _ => Tag::Zone,
            })
        });
        (code, tag)
    }
}

/// The zones of a whole run, by their 16-bit ids. Two with one id abort tt-metal's read-back.
pub struct ZoneIds(HashMap<u16, (String, String, u32)>);

impl Default for ZoneIds {
    /// Holds the ids that tt-metal keeps for NoC events and performance counters.
    fn default() -> Self {
        Self([9090, 12345, 23456].into_iter().map(|id| (id, Default::default())).collect())
    }
}

impl ZoneIds {
    /// Gives these ids to the zones of other kernels, even if one of ours had them.
    pub fn reserve(&mut self, ids: impl IntoIterator<Item = u16>) {
        self.0.extend(ids.into_iter().map(|id| (id, Default::default())));
    }

    /// Whether the zone can stand at this line. If so, its id is now taken.
    fn claim(&mut self, name: &str, file: &str, line: u32) -> bool {
        let zone = (name.to_owned(), file.to_owned(), line);
        // Past this, a free id is too rare to look for.
        let is_hopeless = self.0.len() > 65_000;
        *self.0.entry(zone_id(name, file, line)).or_insert_with(|| zone.clone()) == zone
            || is_hopeless
    }
}

pub struct Layout {
    pub text: String,
    /// Each header's line in the C++, and in the source.
    pub control_lines: Vec<(u32, u32)>,
}

/// Indents `body`, takes its tags off, and fills in the lines and parents of `sites`.
pub fn lay_out(
    file: &str,
    preamble: &str,
    body: &str,
    sites: &mut [Site],
    ids: &mut ZoneIds,
) -> Layout {
    // tt-metal hashes a zone's path, which would otherwise depend on where the file lies.
    let mut lines = vec![format!("#line 2 {}", super::string_literal(file))];
    lines.extend(preamble.lines().map(String::from));
    let (mut depth, mut open_signposts, mut control_lines) = (0_usize, Vec::new(), Vec::new());
    let mut rest = body.trim_end().lines().map(|line| line.trim_matches(' ')).peekable();
    while let Some(line) = rest.next() {
        // Every branch has an `else` in MLIR.
        if line == "} else {" && rest.peek() == Some(&"}") {
            continue;
        }
        let (code, tag) = Tag::split(line);
        let zone =
            code.split_once("DeviceZoneScopedN(\"").and_then(|(_, rest)| rest.split_once('"'));
        if let Some((name, _)) = zone.filter(|_| tag.is_some()) {
            // A zone's id also depends on its line, so moving it down ends a collision.
            while !ids.claim(name, file, lines.len() as u32 + 1) {
                lines.push(String::new());
            }
        }
        let number = lines.len() as u32 + 1;
        match tag {
            Some(Tag::Control(line)) => control_lines.push((number, line)),
            Some(Tag::Begin(index)) => {
                (sites[index].cpp_lines.first, sites[index].parent) =
                    (number, open_signposts.last().copied());
                open_signposts.extend((sites[index].kind == SiteKind::Signpost).then_some(index));
            }
            Some(Tag::End(index)) => {
                sites[index].cpp_lines.last = number - u32::from(code.is_empty());
                open_signposts.retain(|&open| open != index);
            }
            Some(Tag::Zone) | None => {}
        }
        if code.is_empty() {
            continue;
        }
        let is_code = !code.starts_with("//");
        depth = depth.saturating_sub((is_code && code.starts_with('}')).into());
        lines.push(format!("{}{code}", "    ".repeat(depth)));
        depth += usize::from(is_code && code.ends_with('{'));
    }
    Layout { text: lines.join("\n") + "\n", control_lines }
}
