//! Runs instructions until one needs something outside the core.

use super::{Code, Instruction, Opcode};
use crate::costs::Costs;
use crate::interface::LOCAL_RAM;

/// The return address that a kernel starts with.
const FIRMWARE: u32 = 0x100;
/// Taken branches between two [`Exit::Pause`]s.
const SLICE: u32 = 1 << 12;
const FIRST_ARGUMENT: usize = 10;

#[repr(C)]
pub(crate) struct Hart {
    pub pc: u32,
    pub time: u64,
    pub local_ram: Box<[u8]>,
    /// Set by each store, and cleared by whoever wants to know of the next.
    pub stored: bool,
    stack_limit: u32,
    /// The last direction of each branch, by the low bits of its position.
    history: u64,
    branches_left: u32,
    /// Any `u8` is a valid index, which saves the bounds checks. The unused ones come last.
    registers: [u32; 256],
}

/// Why [`Hart::run`] returned. Except after `Pause`, `pc` is at the instruction concerned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Exit {
    Call(u32),
    Load {
        address: u32,
    },
    Store {
        address: u32,
        value: u32,
    },
    /// The core has run for a while, and may be in an endless loop.
    Pause,
    Returned,
    Trap,
    StackOverflow,
    /// A jump to where there is no code, or a run off its end.
    Lost,
}

/// Is told of each instruction as it starts.
pub(crate) trait Observer {
    #[inline(always)]
    fn at(&mut self, _pc: u32, _time: u64) {}

    /// The instructions from `pc` on are `count` marks.
    #[inline(always)]
    fn marks(&mut self, _pc: u32, _count: u8, _time: u64) {}
}

impl Hart {
    /// `used` bytes at the bottom of `local_ram` hold variables; the rest is the stack.
    pub fn new(entry: u32, local_ram: Box<[u8]>, used: u32, time: u64) -> Self {
        let mut registers = [0; 256];
        registers[1] = FIRMWARE;
        registers[2] = LOCAL_RAM + local_ram.len() as u32;
        Self {
            registers,
            pc: entry,
            time,
            local_ram,
            stored: false,
            stack_limit: LOCAL_RAM + used,
            history: 0,
            branches_left: SLICE,
        }
    }

    pub fn registers(&self) -> &[u32; 32] {
        &self.registers.as_chunks().0[0]
    }

    pub fn return_address(&self) -> u32 {
        self.registers[1]
    }

    #[inline(always)]
    pub fn arguments<const N: usize>(&self) -> [u32; N] {
        // Left to itself the compiler loads them in pairs, which waits for the stores that set them.
        std::array::from_fn(|index| std::hint::black_box(self.registers[FIRST_ARGUMENT + index]))
    }

    pub fn set_result(&mut self, word: usize, value: u32) {
        self.registers[FIRST_ARGUMENT + word] = value;
    }

    /// Finishes a load, given the aligned word that holds its address.
    pub fn finish_load(&mut self, load: Instruction, address: u32, word: u32, latency: u8) {
        self.registers[usize::from(load.rd)] = extract(load.op, address, word);
        self.time += 1 + u64::from(latency.saturating_sub(load.rs2));
        self.pc += 1;
    }

    #[inline(never)]
    pub fn run(&mut self, code: &Code, costs: &Costs, observer: &mut impl Observer) -> Exit {
        let (mut pc, mut time) = (self.pc, self.time);
        let exit = loop {
            let Some(&Instruction { op, rd, rs1, rs2, imm }) = code.instructions.get(pc as usize)
            else {
                break Exit::Lost;
            };
            observer.at(pc, time);
            let (a, b) = (self.registers[usize::from(rs1)], self.registers[usize::from(rs2)]);

            macro_rules! jump {
                ($target:expr) => {{
                    pc = $target;
                    self.branches_left -= 1;
                    if self.branches_left == 0 {
                        self.branches_left = SLICE;
                        break Exit::Pause;
                    }
                    continue;
                }};
            }
            macro_rules! branch {
                ($taken:expr) => {{
                    let taken = $taken;
                    let wrong = (self.history >> (rd % 64) & 1) ^ u64::from(taken);
                    self.history ^= wrong << (rd % 64);
                    time += 1 + wrong * costs.misprediction;
                    if taken {
                        jump!(imm)
                    }
                    pc += 1;
                    continue;
                }};
            }
            macro_rules! taking {
                ($cycles:expr, $value:expr) => {{
                    time += u64::from($cycles) - 1;
                    $value
                }};
            }

            let value = match op {
                Opcode::Constant => imm,
                Opcode::MoveStack => match a.wrapping_add(imm).wrapping_sub(b) {
                    top if top < self.stack_limit => break Exit::StackOverflow,
                    top => top,
                },
                Opcode::Addi => a.wrapping_add(imm),
                Opcode::Slti => ((a as i32) < imm as i32).into(),
                Opcode::Sltiu => (a < imm).into(),
                Opcode::Xori => a ^ imm,
                Opcode::Ori => a | imm,
                Opcode::Andi => a & imm,
                Opcode::Slli => a.wrapping_shl(imm),
                Opcode::Srli => a.wrapping_shr(imm),
                Opcode::Srai => (a as i32).wrapping_shr(imm) as u32,
                Opcode::Add => a.wrapping_add(b),
                Opcode::Sub => a.wrapping_sub(b),
                Opcode::Sll => a.wrapping_shl(b),
                Opcode::Slt => ((a as i32) < b as i32).into(),
                Opcode::Sltu => (a < b).into(),
                Opcode::Xor => a ^ b,
                Opcode::Srl => a.wrapping_shr(b),
                Opcode::Sra => (a as i32).wrapping_shr(b) as u32,
                Opcode::Or => a | b,
                Opcode::And => a & b,
                Opcode::Mul => taking!(imm, a.wrapping_mul(b)),
                Opcode::Mulh => taking!(imm, ((signed(a) * signed(b)) >> 32) as u32),
                Opcode::Mulhsu => taking!(imm, ((signed(a) * i64::from(b)) >> 32) as u32),
                Opcode::Mulhu => taking!(imm, ((u64::from(a) * u64::from(b)) >> 32) as u32),
                Opcode::Div => taking!(
                    division_cycles((a as i32).unsigned_abs(), b),
                    signed(a).checked_div(signed(b)).unwrap_or(-1) as u32
                ),
                Opcode::Divu => {
                    taking!(division_cycles(a, b), a.checked_div(b).unwrap_or(u32::MAX))
                }
                Opcode::Rem => taking!(
                    division_cycles((a as i32).unsigned_abs(), b),
                    signed(a).checked_rem(signed(b)).map_or(a, |rest| rest as u32)
                ),
                Opcode::Remu => taking!(division_cycles(a, b), a.checked_rem(b).unwrap_or(a)),
                Opcode::Lb | Opcode::Lh | Opcode::Lw | Opcode::Lbu | Opcode::Lhu => {
                    let address = a.wrapping_add(imm);
                    let Some(word) = self.local_word(address) else {
                        break Exit::Load { address };
                    };
                    time += u64::from(costs.local_load_latency.saturating_sub(rs2));
                    extract(op, address, u32::from_le_bytes(*word))
                }
                Opcode::Sb | Opcode::Sh | Opcode::Sw => {
                    let address = a.wrapping_add(imm);
                    self.stored = true;
                    let Some(word) = self.local_word(address) else {
                        break Exit::Store { address, value: b };
                    };
                    // Like silicon, round a misaligned address down.
                    match op {
                        Opcode::Sw => *word = b.to_le_bytes(),
                        Opcode::Sh => {
                            word.as_chunks_mut().0[address as usize / 2 % 2] =
                                (b as u16).to_le_bytes()
                        }
                        _ => word[address as usize % 4] = b as u8,
                    }
                    (pc, time) = (pc + 1, time + 1);
                    continue;
                }
                Opcode::Jal => {
                    self.registers[usize::from(rd)] = code.address(pc + 1);
                    time += 1;
                    jump!(imm)
                }
                Opcode::Jalr => {
                    let target = a.wrapping_add(imm);
                    time += 1 + costs.misprediction;
                    if target == FIRMWARE {
                        break Exit::Returned;
                    } else if code.index(target) as usize >= code.instructions.len() {
                        break Exit::Lost;
                    }
                    self.registers[usize::from(rd)] = code.address(pc + 1);
                    jump!(code.index(target))
                }
                Opcode::Beq => branch!(a == b),
                Opcode::Bne => branch!(a != b),
                Opcode::Blt => branch!((a as i32) < b as i32),
                Opcode::Bge => branch!(a as i32 >= b as i32),
                Opcode::Bltu => branch!(a < b),
                Opcode::Bgeu => branch!(a >= b),
                Opcode::Fence => {
                    (pc, time) = (pc + 1, time + 1);
                    continue;
                }
                Opcode::Mark => {
                    observer.marks(pc, rd, time);
                    pc += u32::from(rd);
                    continue;
                }
                Opcode::Call => break Exit::Call(imm),
                Opcode::Trap => break Exit::Trap,
            };
            self.registers[usize::from(rd)] = value;
            (pc, time) = (pc + 1, time + 1);
        };
        (self.pc, self.time) = (pc, time);
        exit
    }

    #[inline(always)]
    fn local_word(&mut self, address: u32) -> Option<&mut [u8; 4]> {
        self.local_ram.as_chunks_mut().0.get_mut(address.wrapping_sub(LOCAL_RAM) as usize / 4)
    }
}

fn signed(value: u32) -> i64 {
    (value as i32).into()
}

/// The divider takes a cycle for each bit of the dividend.
fn division_cycles(dividend: u32, divisor: u32) -> u32 {
    if divisor <= 1 { 2 } else { (33 - dividend.leading_zeros()).max(6) }
}

#[inline(always)]
fn extract(load: Opcode, address: u32, word: u32) -> u32 {
    match load {
        Opcode::Lb => (word >> (address % 4 * 8)) as i8 as u32,
        Opcode::Lbu => (word >> (address % 4 * 8)) as u8 as u32,
        Opcode::Lh => (word >> ((address & 2) * 8)) as i16 as u32,
        Opcode::Lhu => (word >> ((address & 2) * 8)) as u16 as u32,
        _ => word,
    }
}
