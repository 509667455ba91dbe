//! The includes, helpers and constants that a kernel needs. Each file stands alone, so that
//! tt-metal can build it with no include path of ours.

use std::collections::BTreeSet;

use ttl_profile::run::site_map::Role;

use crate::buffers::Buffers;

/// Each piece of the prelude, after the names whose use calls for it.
const PRELUDES: &[(&[&str], &str)] = &[
    (
        &["require", "lookup", "add", "sub", "mul", "floor_div", "mod"],
        include_str!("prelude/integers.hpp"),
    ),
    (&["copy_init"], include_str!("prelude/copy.hpp")),
    (&["bcast_init"], include_str!("prelude/broadcast.hpp")),
    (&["in_place_init"], include_str!("prelude/in_place.hpp")),
    (&["matmul_init"], include_str!("prelude/matmul.hpp")),
    (&["reduce_init"], include_str!("prelude/reduce.hpp")),
    (&["transpose_init"], include_str!("prelude/transpose.hpp")),
    (&["open_sender", "open_receiver"], include_str!("prelude/pipes.hpp")),
    (&["print_tile"], include_str!("prelude/print.hpp")),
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
}

impl Preamble {
    pub fn include(&mut self, header: &str) {
        self.headers.insert(header.to_owned());
    }

    pub fn declare(&mut self, declaration: String) {
        self.declarations.push(declaration);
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
    pub fn render(mut self, role: Role, buffers: &Buffers, body: &str) -> String {
        let base = if role == Role::Compute {
            "api/compute/common.h"
        } else {
            "api/dataflow/dataflow_api.h"
        };
        self.headers.remove(base);
        let mut text = format!("#include <cstdint>\n\n#include \"{base}\"\n");
        text.extend(self.headers.iter().map(|header| format!("#include \"{header}\"\n")));
        text += "\n// The kernel API differs between ttnn 0.69.0 and 0.81.1, where the profiler has moved.\n";
        text += "#if __has_include(\"api/debug/kernel_profiler.hpp\")\n";
        text += "#define TTL_NEWER_API 1\n#include \"api/debug/kernel_profiler.hpp\"\n#else\n";
        text +=
            "#define TTL_NEWER_API 0\n#include \"tools/profiler/kernel_profiler.hpp\"\n#endif\n\n";
        text += &preludes(body);
        let declarations = self.declarations.concat();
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
