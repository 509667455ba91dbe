//! Decodes a kernel once, so that running it takes no bit fiddling.

use crate::costs::Costs;

/// Writes to `x0` go here, so that none needs a test.
const DISCARD: u8 = 32;
const STACK_POINTER: u8 = 2;
/// No load takes longer, so no later use can stall.
const LONGEST_LATENCY: usize = 8;

#[rustfmt::skip]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Opcode {
    /// `lui` and `auipc`, with the result worked out.
    Constant,
    /// An `addi` or `sub` on the stack pointer, which is checked against the stack's limit.
    MoveStack,
    Addi, Slti, Sltiu, Xori, Ori, Andi, Slli, Srli, Srai,
    Add, Sub, Sll, Slt, Sltu, Xor, Srl, Sra, Or, And,
    Mul, Mulh, Mulhsu, Mulhu, Div, Divu, Rem, Remu,
    Lb, Lh, Lw, Lbu, Lhu, Sb, Sh, Sw,
    Jal, Jalr, Beq, Bne, Blt, Bge, Bltu, Bgeu,
    Fence,
    /// The emulator's own instruction; `imm` says what it asks for.
    Call,
    /// The start or the end of a free zone. It takes no time, and changes no other's.
    Mark,
    Trap,
}

impl Opcode {
    pub fn is_branch(self) -> bool {
        matches!(
            self,
            Opcode::Beq | Opcode::Bne | Opcode::Blt | Opcode::Bge | Opcode::Bltu | Opcode::Bgeu
        )
    }

    pub fn is_jump(self) -> bool {
        matches!(self, Opcode::Jal | Opcode::Jalr)
    }

    fn is_load(self) -> bool {
        matches!(self, Opcode::Lb | Opcode::Lh | Opcode::Lw | Opcode::Lbu | Opcode::Lhu)
    }

    fn is_multiply(self) -> bool {
        matches!(self, Opcode::Mul | Opcode::Mulh | Opcode::Mulhsu | Opcode::Mulhu)
    }

    /// The bytes that a load or store moves.
    pub fn width(self) -> u32 {
        match self {
            Opcode::Lb | Opcode::Lbu | Opcode::Sb => 1,
            Opcode::Lh | Opcode::Lhu | Opcode::Sh => 2,
            _ => 4,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Instruction {
    pub op: Opcode,
    /// A branch keeps its place in the predictor here, and a mark how many stand in a row from it
    /// on.
    pub rd: u8,
    pub rs1: u8,
    /// A load keeps here the cycles that pass before its result is needed.
    pub rs2: u8,
    /// A branch or `jal` keeps the index of its target here, and a multiply its cycles.
    pub imm: u32,
}

impl Instruction {
    /// If it is a mark, gives the line of the C++ that declares its zone, and whether it ends that.
    pub fn mark(&self) -> Option<(u32, bool)> {
        (self.op == Opcode::Mark).then_some((self.imm / 2, self.imm % 2 == 1))
    }
}

/// A kernel's instructions. A program counter is an index into them.
#[derive(Debug)]
pub(crate) struct Code {
    pub base: u32,
    pub instructions: Vec<Instruction>,
    /// Whether any path leads from an instruction to its function's end.
    pub can_end: Vec<bool>,
}

impl Code {
    pub fn decode(base: u32, bytes: &[u8], costs: &Costs) -> Self {
        let words = bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word));
        let plain: Vec<_> =
            (0..).zip(words).map(|(index, word)| decode(word, index, base)).collect();
        let mut instructions = plain.clone();
        let timed = instructions.iter_mut().enumerate().filter(|(_, it)| it.op != Opcode::Mark);
        for (place, (index, instruction)) in timed.enumerate() {
            let until_use = || distance_to_use(&plain[index + 1..], instruction.rd);
            if instruction.op.is_branch() {
                instruction.rd = (place % 64) as u8;
            } else if instruction.op.is_load() {
                instruction.rs2 = until_use();
            } else if instruction.op.is_multiply() {
                let stall = costs.multiply_latency.saturating_sub(until_use());
                instruction.imm = (costs.multiply_blocks + stall).into();
            }
        }
        let mut in_a_row = 0_u8;
        for instruction in instructions.iter_mut().rev() {
            in_a_row = if instruction.op == Opcode::Mark { in_a_row.saturating_add(1) } else { 0 };
            instruction.rd = if in_a_row > 0 { in_a_row } else { instruction.rd };
        }
        Self { base, can_end: can_end(&plain), instructions }
    }

    pub fn address(&self, pc: u32) -> u32 {
        self.base + 4 * pc
    }

    pub fn index(&self, address: u32) -> u32 {
        address.wrapping_sub(self.base) / 4
    }
}

/// Counts along the path that falls through branches. The core is in order and single-issue, so
/// this fixes a load's stall without a scoreboard at run time.
fn distance_to_use(following: &[Instruction], register: u8) -> u8 {
    let uses = |next: &Instruction| {
        next.rs1 == register || next.rs2 == register || next.op.is_jump() || next.op == Opcode::Call
    };
    let timed = following.iter().filter(|next| next.op != Opcode::Mark);
    timed.take(LONGEST_LATENCY).position(uses).map_or(LONGEST_LATENCY, |at| at + 1) as u8
}

fn can_end(instructions: &[Instruction]) -> Vec<bool> {
    let mut ends = vec![false; instructions.len()];
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (index, instruction) in instructions.iter().enumerate().rev() {
            let from = |pc: usize| ends.get(pc).copied().unwrap_or(true);
            let (next, target) = (from(index + 1), from(instruction.imm as usize));
            let now = match instruction.op {
                Opcode::Trap => true,
                Opcode::Jalr => instruction.rd == DISCARD || next,
                Opcode::Jal if instruction.rd == DISCARD => target,
                op if op.is_branch() => next || target,
                _ => next,
            };
            changed |= now != std::mem::replace(&mut ends[index], now);
        }
    }
    ends
}

/// Registers that an instruction does not read are given as `x0`.
fn decode(word: u32, index: u32, base: u32) -> Instruction {
    use Opcode::*;
    let bits = |low: u32, count: u32| word >> low & ((1 << count) - 1);
    let sign = |shift: u32| ((word as i32 >> 31) << shift) as u32;
    let (rs1, rs2) = (bits(15, 5) as u8, bits(20, 5) as u8);
    let rd = if bits(7, 5) == 0 { DISCARD } else { bits(7, 5) as u8 };
    let function = bits(12, 3) as usize;
    let alternate = bits(30, 1) == 1;
    let immediate = sign(11) | bits(20, 11);
    let target = |offset: u32| index.wrapping_add((offset as i32 / 4) as u32);

    let (op, rs1, rs2, imm) = match bits(0, 7) {
        0x37 => (Constant, 0, 0, word & !0xFFF),
        0x17 => (Constant, 0, 0, (base + 4 * index).wrapping_add(word & !0xFFF)),
        0x6F => {
            let offset = sign(20) | bits(12, 8) << 12 | bits(20, 1) << 11 | bits(21, 10) << 1;
            (Jal, 0, 0, target(offset))
        }
        0x67 => (Jalr, rs1, 0, immediate),
        0x63 => {
            let offset = sign(12) | bits(7, 1) << 11 | bits(25, 6) << 5 | bits(8, 4) << 1;
            ([Beq, Bne, Trap, Trap, Blt, Bge, Bltu, Bgeu][function], rs1, rs2, target(offset))
        }
        0x03 => ([Lb, Lh, Lw, Trap, Lbu, Lhu, Trap, Trap][function], rs1, 0, immediate),
        0x23 if function < 3 => {
            ([Sb, Sh, Sw][function], rs1, rs2, sign(11) | bits(25, 6) << 5 | bits(7, 5))
        }
        0x13 if function == 0 && rd == STACK_POINTER => (MoveStack, rs1, 0, immediate),
        0x13 if function == 5 && alternate => (Srai, rs1, 0, immediate),
        0x13 => ([Addi, Slli, Slti, Sltiu, Xori, Srli, Ori, Andi][function], rs1, 0, immediate),
        0x33 if bits(25, 7) == 1 => {
            ([Mul, Mulh, Mulhsu, Mulhu, Div, Divu, Rem, Remu][function], rs1, rs2, 0)
        }
        0x33 if alternate && function == 0 && rd == STACK_POINTER => (MoveStack, rs1, rs2, 0),
        0x33 if alternate => (if function == 0 { Sub } else { Sra }, rs1, rs2, 0),
        0x33 => ([Add, Sll, Slt, Sltu, Xor, Srl, Or, And][function], rs1, rs2, 0),
        0x0F => (Fence, 0, 0, 0),
        0x0B => (Call, 0, 0, word >> 12),
        0x2B => (Mark, 0, 0, word >> 12),
        _ => (Trap, 0, 0, 0),
    };
    Instruction { op, rd, rs1, rs2, imm }
}
