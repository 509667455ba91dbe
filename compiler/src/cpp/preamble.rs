//! The includes, helpers and constants that a kernel needs. Each file stands alone, so that
//! tt-metal can build it with no include path of ours.

use std::collections::BTreeSet;

use ttl_formats::site_map::Role;

use super::identifier;
use crate::buffers::Buffers;

const INCLUDED_FIRST: &str = "api/compute/compute_kernel_api.h";
const PROFILER: &str = "api/debug/kernel_profiler.hpp";
/// Where each is now, and where older releases have it.
const MOVED_HEADERS: [(&str, &str); 2] = [
    (PROFILER, "tools/profiler/kernel_profiler.hpp"),
    ("api/compute/transpose.h", "api/compute/transpose_wh.h"),
];
const REDUCE: &str = "api/compute/reduce.h";
/// ttnn 0.69.0 wants these, though every call overrides them.
pub const REDUCE_DEFAULTS: &str =
    "#define REDUCE_OP PoolType::SUM\n#define REDUCE_DIM ReduceDim::REDUCE_ROW\n";

/// Each piece of the prelude, after the names whose use calls for it.
const PRELUDES: &[(&[&str], &str)] = &[
    (
        &["require", "lookup", "add", "sub", "mul", "floor_div", "mod"],
        include_str!("prelude/integers.hpp"),
    ),
    (&["open_sender", "open_receiver", "send", "receive"], include_str!("prelude/pipes.hpp")),
    (&["wait_any"], include_str!("prelude/wait_any.hpp")),
    (&["semaphore"], include_str!("prelude/semaphores.hpp")),
    (&["late::begin"], include_str!("prelude/late_checks.hpp")),
    (&["rows_of"], include_str!("prelude/rows.hpp")),
    (
        &[
            "read_element",
            "write_element",
            "same_bits",
            "from_int",
            "to_index",
            "less",
            "at_most",
            "equal",
        ],
        include_str!("prelude/elements.hpp"),
    ),
    (&["print_tile"], include_str!("prelude/print.hpp")),
    (&["print_rows"], include_str!("prelude/print_rows.hpp")),
    (&["counters::begin"], include_str!("prelude/counters.hpp")),
];

/// Whether the code of `body`, comments apart, has `name` as a whole word.
pub fn mentions(body: &str, name: &str) -> bool {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let code = body.lines().filter(|line| !line.trim_start().starts_with("//"));
    code.flat_map(|line| line.match_indices(name).map(move |(at, _)| &line[at + name.len()..]))
        .any(|rest| !rest.starts_with(is_word))
}

/// The pieces of the prelude that `body` uses.
pub fn preludes(body: &str) -> String {
    let is_used = |names: &[&str]| names.iter().any(|name| mentions(body, &format!("ttl::{name}")));
    PRELUDES
        .iter()
        .filter(|(names, _)| is_used(names))
        .map(|(_, text)| format!("{text}\n"))
        .collect()
}

#[derive(Default)]
pub struct Preamble {
    headers: BTreeSet<String>,
    tables: Vec<Vec<i64>>,
    declarations: Vec<String>,
    /// Pairs of library calls that do the same, of which a release has one or both.
    alternatives: BTreeSet<(String, String)>,
}

impl Preamble {
    pub fn include(&mut self, header: &str) {
        self.headers.insert(header.to_owned());
    }

    pub fn declare(&mut self, declaration: String) {
        self.declarations.push(declaration);
    }

    /// The name by which to make the first of two calls that the library has.
    pub fn either(&mut self, first: &str, second: &str) -> String {
        self.alternatives.insert((first.to_owned(), second.to_owned()));
        format!("ttl::{}", identifier(first))
    }

    fn includes(&self, role: Role) -> String {
        let base = match role {
            Role::Compute => "api/compute/common.h",
            _ => "api/dataflow/dataflow_api.h",
        };
        let mut headers: Vec<_> = self.headers.iter().map(String::as_str).collect();
        headers.sort_by_key(|&header| header != INCLUDED_FIRST);
        headers.insert(0, base);
        headers.push(PROFILER);
        let include = |header: &str| match MOVED_HEADERS.iter().find(|(now, _)| *now == header) {
            Some((_, before)) => format!(
                "#if __has_include(\"{header}\")\n#include \"{header}\"\n#else\n#include \"{before}\"\n#endif\n"
            ),
            None if header == REDUCE => format!("{REDUCE_DEFAULTS}#include \"{header}\"\n"),
            None => format!("#include \"{header}\"\n"),
        };
        format!("#include <cstdint>\n\n{}\n", headers.into_iter().map(include).collect::<String>())
    }

    fn alternatives(&self) -> String {
        if self.alternatives.is_empty() {
            return String::new();
        }
        let calls = self.alternatives.iter().flat_map(|(first, second)| [first, second]);
        let templates: BTreeSet<_> =
            calls.filter_map(|call| Some(call.split_once('<')?.0)).collect();
        let mut text = include_str!("prelude/either.hpp").to_owned();
        text.extend(templates.into_iter().map(|name| format!("TTL_TEMPLATE({name})\n")));
        for (first, second) in &self.alternatives {
            text += &format!("TTL_EITHER({}, {first}, {second})\n", identifier(first));
        }
        text + "\n"
    }

    /// The name of a constant array with these entries.
    pub fn table(&mut self, entries: &[i64]) -> String {
        let index = self.tables.iter().position(|table| table == entries).unwrap_or_else(|| {
            self.tables.push(entries.to_vec());
            self.tables.len() - 1
        });
        format!("table{index}")
    }

    /// All that comes before `body`.
    pub fn render(self, role: Role, buffers: &Buffers, body: &str) -> String {
        let declarations = self.declarations.concat();
        let mut text = self.includes(role) + &self.alternatives() + &preludes(body);
        if mentions(&declarations, "TTL_SHARED") {
            text += concat!(include_str!("prelude/shared.hpp"), "\n");
        }
        for (index, _) in buffers.iter().enumerate() {
            let name = buffers.cpp_name(index);
            if mentions(body, &name) || mentions(&declarations, &name) {
                text += &format!("constexpr uint32_t {name} = {index};\n");
            }
        }
        for (index, table) in self.tables.iter().enumerate() {
            // Constants take up the RISC's few KiB of local RAM.
            let ty = if table.iter().all(|entry| (0..256).contains(entry)) {
                "uint8_t"
            } else {
                "int32_t"
            };
            let rows = table
                .chunks(16)
                .map(|row| row.iter().map(|entry| format!(" {entry},")).collect::<String>());
            text += &format!(
                "constexpr {ty} table{index}[] = {{\n   {}\n}};\n",
                rows.collect::<Vec<_>>().join("\n   ")
            );
        }
        text + &declarations + "\n"
    }
}
