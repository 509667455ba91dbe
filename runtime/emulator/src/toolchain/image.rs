//! A kernel built for one RISC, loaded from its ELF file.

use std::sync::OnceLock;

use object::{Object, ObjectSection, ObjectSymbol};

use super::builder::ENTRY;
use super::debug_info;
use crate::costs::Costs;
use crate::interface::LOCAL_RAM;
use crate::riscv::Code;

/// What the firmware keeps at the bottom of local RAM.
const FIRMWARE_VARIABLES: usize = 16;

pub(crate) struct Image {
    pub code: Code,
    pub entry: u32,
    /// The instructions of `kernel_main` and all that was inlined into it.
    pub main: std::ops::Range<u32>,
    /// The bottom of local RAM as the kernel starts.
    pub variables: Vec<u8>,
    host_text: (u32, Vec<u8>),
    file_name: String,
    elf: Vec<u8>,
    lines: OnceLock<Vec<Vec<u32>>>,
}

impl Image {
    /// `None` if `elf` is not what the toolchain writes.
    pub fn load(elf: Vec<u8>, file_name: &str, costs: &Costs) -> Option<Self> {
        let file = object::File::parse(&*elf).ok()?;
        let section = |name: &str| {
            let section = file.section_by_name(name)?;
            let mut bytes = section.data().ok()?.to_vec();
            bytes.resize(section.size() as usize, 0);
            Some((section.address() as u32, bytes))
        };
        let (base, text) = section(".text")?;
        let code = Code::decode(base, &text, costs);
        let main = file.symbol_by_name(ENTRY)?;
        let entry = code.index(main.address() as u32);
        let mut variables = vec![0; FIRMWARE_VARIABLES];
        if let Some((address, bytes)) = section(".data") {
            variables.resize(address.checked_sub(LOCAL_RAM)? as usize, 0);
            variables.extend(bytes);
        }
        Some(Self {
            code,
            entry,
            main: entry..entry + main.size() as u32 / 4,
            variables,
            host_text: section(".host_text").unwrap_or_default(),
            file_name: file_name.to_owned(),
            lines: OnceLock::new(),
            elf,
        })
    }

    /// The text from an address in the host's section on.
    pub fn host_text(&self, address: u32) -> Option<&[u8]> {
        self.host_text.1.get(address.checked_sub(self.host_text.0)? as usize..)
    }

    /// The lines of the kernel's own file that an instruction came from, outermost frame first.
    pub fn lines(&self, pc: u32) -> &[u32] {
        let table =
            self.lines.get_or_init(|| debug_info::lines(&self.elf, &self.code, &self.file_name));
        table.get(pc as usize).map_or(&[], Vec::as_slice)
    }
}

/// The text up to the first NUL.
pub(crate) fn c_string(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or_default())
}
