//! The includes and helpers that tt-lang adds to its kernels as text, after MLIR.

use std::collections::BTreeSet;

use ttl_formats::site_map::Role;

use crate::cpp::{REDUCE_DEFAULTS, mentions, preludes};
use crate::diagnostic::{Error, Result};
use crate::dialect::functions;

const COMPUTE_HEADERS: [&str; 11] = [
    "common.h",
    "bcast.h",
    "compute_kernel_api.h",
    "copy_dest_values.h",
    "eltwise_binary.h",
    "eltwise_unary/eltwise_unary.h",
    "eltwise_unary/fill.h",
    "matmul.h",
    "reduce.h",
    "tile_move_copy.h",
    "transpose_wh.h",
];

/// Our own versions of the helpers that tt-lang's kernels call.
const HELPERS: [(&str, &str); 8] = [
    (
        "float_to_bits",
        "inline uint32_t float_to_bits(float x) { return __builtin_bit_cast(uint32_t, x); }",
    ),
    ("INFINITY", "#ifndef INFINITY\n#define INFINITY __builtin_inff()\n#endif"),
    (
        "experimental::semaphore_wait",
        "namespace experimental {\nconstexpr auto semaphore_wait = noc_semaphore_wait;\n}",
    ),
    (
        "experimental::semaphore_wait_min",
        "namespace experimental {\nconstexpr auto semaphore_wait_min = noc_semaphore_wait_min;\n}",
    ),
    (
        "experimental::convert_logical_x_to_translated",
        "namespace experimental {\ninline uint32_t convert_logical_x_to_translated(uint32_t x) { return worker_logical_col_to_virtual_col[x]; }\n}",
    ),
    (
        "experimental::convert_logical_y_to_translated",
        "namespace experimental {\ninline uint32_t convert_logical_y_to_translated(uint32_t y) { return worker_logical_row_to_virtual_row[y]; }\n}",
    ),
    (
        "experimental::get_noc_multicast_addr",
        "namespace experimental {\n\
         inline uint64_t get_noc_multicast_addr(uint32_t x0, uint32_t y0, uint32_t x1, uint32_t y1, uint32_t address) {\n    \
         return noc_index == 0 ? ::get_noc_multicast_addr(x0, y0, x1, y1, address) : ::get_noc_multicast_addr(x1, y1, x0, y0, address);\n\
         }\n}",
    ),
    // Only under `#if 0`, where it makes tt-lang include the header.
    ("ttmlir::dprint", "#include \"api/debug/dprint.h\""),
];

/// tt-lang's own preamble if its file is at hand, else one of ours; then what the probes need.
pub fn for_body(body: &str, role: Role, own_file: Option<&str>) -> Result<String> {
    let theirs = own_file
        .and_then(|text| text.split_once("void kernel_main"))
        .map(|(before, _)| before.to_owned());
    Ok(theirs.map_or_else(|| ours(body, role), Ok)? + "\n" + &preludes(body))
}

fn ours(body: &str, role: Role) -> Result<String> {
    let mut text = String::from("#include <cstdint>\n\n");
    if role == Role::Compute {
        text += REDUCE_DEFAULTS;
        let called =
            functions::all().filter(|sfpu| mentions(body, sfpu.call)).map(|sfpu| sfpu.header);
        let cast = mentions(body, "typecast_tile").then_some("eltwise_unary/typecast.h");
        let others: BTreeSet<_> =
            called.chain(cast).filter(|header| !COMPUTE_HEADERS.contains(header)).collect();
        text.extend(
            COMPUTE_HEADERS
                .into_iter()
                .chain(others)
                .map(|header| format!("#include \"api/compute/{header}\"\n")),
        );
    } else {
        text += "#include \"api/dataflow/dataflow_api.h\"\n";
    }
    text += "#include \"experimental/circular_buffer.h\"\n#include \"tools/profiler/kernel_profiler.hpp\"\n\n";
    text.extend(
        HELPERS
            .iter()
            .filter(|(name, _)| mentions(body, name))
            .map(|(_, helper)| format!("{helper}\n")),
    );
    let code = body.lines().filter(|line| !line.trim_start().starts_with("//"));
    let mut names =
        code.flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && !matches!(c, '_' | ':')));
    let is_unknown = |name: &&str| {
        name.starts_with("experimental::")
            && *name != "experimental::CircularBuffer"
            && HELPERS.iter().all(|(known, _)| known != name)
    };
    match names.find(is_unknown) {
        None => Ok(text),
        Some(name) => Err(Error::new(format!(
            "the module calls `{name}`, which tt-lang defines outside it"
        ))
        .help("run the program with `ttlc --compiler tt-lang`, which takes tt-lang's definition")),
    }
}
