//! Reads from DWARF which lines of a kernel each instruction belongs to.

use std::path::Path;

use gimli::{Dwarf, EndianSlice, LittleEndian};
use object::{Object, ObjectSection};

use crate::riscv::Code;

/// For each instruction, its inline stack's lines in `file_name`, outermost first.
pub(super) fn lines(elf: &[u8], code: &Code, file_name: &str) -> Vec<Vec<u32>> {
    let Some(context) = context(elf) else { return Vec::new() };
    let stack = |pc: u32| {
        let mut frames = context.find_frames(code.address(pc).into()).skip_all_loads().ok()?;
        let mut lines = Vec::new();
        while let Some(frame) = frames.next().ok()? {
            let Some(location) = frame.location else { continue };
            if location.file.is_some_and(|file| Path::new(file).ends_with(file_name)) {
                lines.extend(location.line.filter(|&line| line != 0));
            }
        }
        lines.reverse();
        Some(lines)
    };
    (0..code.instructions.len() as u32).map(|pc| stack(pc).unwrap_or_default()).collect()
}

fn context(elf: &[u8]) -> Option<addr2line::Context<EndianSlice<'_, LittleEndian>>> {
    let file = object::File::parse(elf).ok()?;
    let dwarf = Dwarf::load(|id| {
        let bytes = file.section_by_name(id.name()).map_or(Ok(&[][..]), |section| section.data());
        bytes.map(|bytes| EndianSlice::new(bytes, LittleEndian))
    });
    addr2line::Context::from_dwarf(dwarf.ok()?).ok()
}
