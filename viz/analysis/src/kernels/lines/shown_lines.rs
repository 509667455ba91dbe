//! Which lines of its function a thread's listing shows.

use std::collections::BTreeSet;

use ttl_formats::site_map::{SiteMap, Thread};

/// All of them, unless the compiler made several threads of one function. Then each shows its own
/// statements, with the headers that lead to them.
pub fn of(map: &SiteMap, thread: &Thread) -> BTreeSet<u32> {
    let is_alike = |other: &&Thread| (other.source, other.lines) == (thread.source, thread.lines);
    let numbered = (1u32..).zip(map.sources[thread.source].text.lines());
    let function = numbered.filter(|&(number, _)| thread.lines.contains(number));
    if map.threads.iter().filter(is_alike).count() < 2 {
        return function.map(|(number, _)| number).collect();
    }
    let sites = thread.sites.iter().map(|site| site.line);
    let own: BTreeSet<u32> = sites.chain(thread.silent_lines.iter().map(|it| it.line)).collect();
    let mut shown = BTreeSet::from([thread.lines.first]);
    // The statements around the present one, and that itself, each with its indentation.
    let mut open: Vec<(usize, Vec<u32>)> = Vec::new();
    let mut brackets = 0;
    for (number, text) in function {
        let code = text.split('#').next().unwrap_or_default();
        if code.trim().is_empty() {
            continue;
        }
        if brackets <= 0 {
            let indent = code.len() - code.trim_start().len();
            // An `else` says little without its `if`.
            let goes_on = ["else", "elif"].iter().any(|word| code.trim_start().starts_with(word));
            open.retain(|(outer, _)| *outer < indent + usize::from(goes_on));
            open.push((indent, Vec::new()));
        }
        let count = |marks: [char; 3]| code.matches(marks).count() as i64;
        brackets = brackets.max(0) + count(['(', '[', '{']) - count([')', ']', '}']);
        let Some((_, statement)) = open.last_mut() else { continue };
        statement.push(number);
        if statement.iter().any(|line| own.contains(line) || *line == thread.lines.first) {
            shown.extend(open.iter().flat_map(|(_, lines)| lines));
        }
    }
    shown
}
