//! The files that kernels are built against: those under `device/`, clang's own, and those that
//! come from tables in this crate.

use std::collections::BTreeMap;
use std::path::PathBuf;

use include_dir::{Dir, include_dir};
use ttl_chip::Noc;

use crate::grid::Grid;
use crate::interface;
use crate::tile::vector_ops::{Mode, OPS, VectorOp, init_code};

static DEVICE: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/device");
static CLANG: Dir<'_> = include_dir!("$OUT_DIR/clang");

/// The keys are paths under the toolchain's folder.
pub(super) fn device_files(grid: &Grid) -> BTreeMap<PathBuf, String> {
    let mut files = BTreeMap::new();
    let mut folders = vec![("", &DEVICE), ("clang", &CLANG)];
    while let Some((top, folder)) = folders.pop() {
        folders.extend(folder.dirs().map(|inner| (top, inner)));
        for file in folder.files() {
            let text = String::from_utf8_lossy(file.contents());
            files.insert(PathBuf::from(top).join(file.path()), text.into());
        }
    }
    files.insert("include/emulator/interface.h".into(), interface_header(grid));
    for (code, op) in OPS.iter().enumerate() {
        let header = files.entry(format!("include/api/compute/{}.h", op.header).into());
        let header = header.or_insert("#pragma once\n#include \"api/compute/common.h\"\n".into());
        *header += &format!("namespace ckernel {{\n{}}}\n", vector_declarations(code, op));
    }
    files
}

fn interface_header(grid: &Grid) -> String {
    fn list(values: impl Iterator<Item = u32>) -> String {
        values.map(|value| format!("{value}, ")).collect()
    }
    let chip = grid.chip;
    let banks = || chip.dram_banks.iter();
    let [on_noc_0, on_noc_1] =
        Noc::ALL.map(|noc| list(banks().map(|bank| grid.address_bits(bank.endpoint(noc)))));
    let (columns, rows) = grid.size();
    let translated = |worker: u32| grid.translated(grid.physical(worker as usize));
    format!(
        "#pragma once
#include <cstdint>
{shared}
#define MEM_ZEROS_BASE emulator::ZEROS
#define MEM_ZEROS_SIZE emulator::ZEROS_BYTES
#define NUM_DRAM_BANKS {dram_banks}
#define NUM_L1_BANKS {workers}
#define DRAM_ALIGNMENT {dram_alignment}
#define L1_ALIGNMENT {l1_alignment}
constexpr uint16_t dram_bank_to_noc_xy[2][NUM_DRAM_BANKS] = {{{{{on_noc_0}}}, {{{on_noc_1}}}}};
constexpr uint32_t bank_to_dram_offset[] = {{{offsets}}};
constexpr uint16_t l1_bank_to_noc_xy[] = {{{l1_banks}}};
constexpr uint8_t worker_logical_col_to_virtual_col[] = {{{columns}}};
constexpr uint8_t worker_logical_row_to_virtual_row[] = {{{rows}}};
",
        shared = interface::cpp(),
        dram_banks = banks().len(),
        workers = grid.workers(),
        dram_alignment = chip.dram_alignment.0,
        l1_alignment = chip.l1_alignment.0,
        offsets = list(banks().map(|bank| bank.offset.0 as u32)),
        l1_banks = list(grid.l1_banks.iter().map(|&at| grid.address_bits(grid.physical(at)))),
        rows = list((0..rows).map(|row| translated(row * columns).1)),
        columns = list((0..columns).map(|column| translated(column).0)),
    )
}

/// Each has the name of a template parameter, the flag of the mode that it sets, and when.
const MODE_FLAGS: [(&str, u32, &str); 4] = [
    ("approx", Mode::APPROXIMATE, "approx"),
    ("legacy", Mode::ALTERNATIVE, "legacy"),
    ("clamping", Mode::ALTERNATIVE, "clamping == InputClamping::None"),
    (
        "out_format",
        Mode::ALTERNATIVE,
        "in_format == uint32_t(DataFormat::Float32) && out_format == uint32_t(DataFormat::Float16_b)",
    ),
];

/// Each has the name of a template parameter, what must hold, and what the emulator otherwise
/// lacks.
const LIMITS: [(&str, &str, &str); 2] = [
    ("out_format", "in_format < 8 && out_format < 8", "integer tiles"),
    (
        "scaled",
        "approx || !scaled",
        "a scale inside the accurate exp_tile; call mul_unary_tile first",
    ),
];

/// The operation, and its init if this is its first user.
fn vector_declarations(code: usize, op: &VectorOp) -> String {
    let mut parameters: Vec<_> = (0..op.indices()).map(|n| format!("uint32_t dst{n}")).collect();
    let mut arguments: Vec<_> = (0..op.indices()).map(|n| format!("dst{n}")).collect();
    if op.has_vector_mode {
        let a_face = if op.template.contains("iterations") { "iterations" } else { "8" };
        arguments.push(format!("emulator::faces(vector_mode) * {a_face}"));
    }
    // Those with a default are accepted and have no effect.
    let (unused, scalars): (Vec<&str>, Vec<&str>) =
        op.scalars.iter().partition(|kind| kind.contains('='));
    for (n, kind) in scalars.iter().enumerate() {
        parameters.push(format!("{kind} scalar{n}"));
        arguments.push(format!("__builtin_bit_cast(uint32_t, scalar{n})"));
    }
    if op.has_vector_mode && !op.template.contains("vector_mode") {
        parameters.push("int vector_mode = VectorMode::RC".into());
    }
    parameters.extend(unused.into_iter().map(String::from));
    if op.template.contains("out_format") {
        arguments.push("out_format != uint32_t(DataFormat::Float32)".into());
    }
    let signature = format!("{}({})", op.name, parameters.join(", "));
    let mut text = vector_function(op.template, &signature, ("Vector", code), &arguments);
    if init_code(op) == code {
        let signature = format!("{}()", op.init);
        text += &vector_function(op.init_template, &signature, ("VectorInit", code), &[]);
    }
    text
}

fn vector_function(
    template: &str,
    signature: &str,
    (call, code): (&str, usize),
    arguments: &[String],
) -> String {
    let flags = MODE_FLAGS.iter().filter(|(name, ..)| template.contains(name));
    let flags: String = flags.map(|(_, flag, when)| format!(" | ({when}) * {flag}")).collect();
    let checks: String = (LIMITS.iter().filter(|(name, ..)| template.contains(name)))
        .map(|(_, holds, what)| {
            format!("static_assert({holds}, \"the emulator does not model {what}\"); ")
        })
        .collect();
    let call = |arguments: &str| {
        format!(
            "MATH(emulator::call<emulator::Call::{call}, {code} | (APPROX * {}{flags}) << {}>({arguments}));",
            Mode::MATH_APPROX_MODE,
            Mode::SHIFT,
        )
    };
    let body = match template.contains("scale_bits") {
        true => {
            format!("if constexpr (approx) {{ {} }} else {{ {} }}", call("scale_bits"), call(""))
        }
        false => call(&arguments.join(", ")),
    };
    format!(
        "{}ALWI void {signature} {{ {checks}{body} }}\n",
        if template.is_empty() { String::new() } else { format!("template <{template}> ") },
    )
}

#[cfg(test)]
mod tests {
    use ttl_chip::Product;

    use super::*;

    /// The functions that a header gives kernels: those at the top level and in `ckernel`.
    fn functions(header: &str) -> Vec<&str> {
        let mut is_ours = false;
        let mut names = Vec::new();
        for line in header.lines() {
            is_ours =
                line == "namespace emulator {" || is_ours && line != "}  // namespace emulator";
            let declaration = line.split_once("> ALWI").map_or(line, |(_, rest)| rest);
            let name = if line.starts_with("EMULATOR_BROADCAST") {
                line.split(['(', ',']).nth(1)
            } else if ["ALWI", "FORCE_INLINE", " void"]
                .iter()
                .any(|start| declaration.starts_with(start))
                && !line.starts_with(' ')
            {
                declaration.split('(').next().and_then(|before| before.rsplit(' ').next())
            } else {
                None
            };
            names.extend(name.filter(|name| !is_ours && !name.starts_with("operator")));
        }
        names
    }

    #[test]
    fn the_manual_lists_every_call() {
        let manual = include_str!("../../../../docs/emulator.md");
        let files = device_files(&Grid::new(Product::Wormhole));
        let headers = files.iter().filter(|(path, _)| path.starts_with("include"));
        let names: Vec<_> = headers.flat_map(|(_, text)| functions(text)).collect();
        assert!(names.len() > OPS.len());
        let listed = |name: &&str| {
            manual.contains(&format!("`{}`", name.trim_end_matches("_init")))
                || manual.contains(&format!("`{name}`"))
        };
        assert_eq!(names.into_iter().filter(|name| !listed(name)).collect::<Vec<_>>(), [""; 0]);
    }
}
