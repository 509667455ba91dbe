//! A tensor's memory on a device: at the same address in every bank and on every chip.

use std::cell::Cell;

use super::error::Result;
use super::layout::Paging;
use super::request::DeviceId;
use super::values::Values;
use crate::{Machine, Node, Placement};

pub struct Buffer {
    pub device: DeviceId,
    pub address: u32,
    pub placement: Placement,
    pub pages: u64,
    pub aligned_page_size: u32,
    pub bytes_per_bank: u64,
    pub freed: Cell<bool>,
}

/// The bank that holds a page.
pub enum Bank {
    Dram(u32),
    L1(Node),
}

impl Buffer {
    pub fn in_dram(&self) -> bool {
        self.placement == Placement::InterleavedDram
    }

    /// A function from a page's number to its bank and address.
    pub fn locator(&self, machine: &Machine) -> impl Fn(usize) -> (Bank, u32) + use<'_> {
        let (dram_banks, l1_banks) = (machine.memory_map().dram_banks, machine.l1_banks());
        move |page| {
            let (bank, position) = match &self.placement {
                Placement::InterleavedDram => {
                    (Bank::Dram(page as u32 % dram_banks), page as u32 / dram_banks)
                }
                Placement::InterleavedL1 => {
                    (Bank::L1(l1_banks[page % l1_banks.len()]), (page / l1_banks.len()) as u32)
                }
                Placement::ShardedL1(sharding) => {
                    let (node, position) = sharding.locate(page as u32);
                    (Bank::L1(node), position)
                }
            };
            (bank, self.address + position * self.aligned_page_size)
        }
    }

    pub fn read(&self, machine: &Machine, chip: usize, paging: &Paging) -> Result<Values> {
        let locate = self.locator(machine);
        paging.decode(|page, bytes| {
            Ok(match locate(page) {
                (Bank::Dram(bank), address) => machine.read_dram(chip, bank, address, bytes),
                (Bank::L1(node), address) => machine.read_l1(chip, node, address, bytes),
            }?)
        })
    }

    pub fn write(
        &self,
        machine: &mut Machine,
        chip: usize,
        paging: &Paging,
        values: &Values,
        pad_value: f64,
    ) -> Result<()> {
        let locate = self.locator(machine);
        paging.encode(values, pad_value, |page, bytes| {
            Ok(match locate(page) {
                (Bank::Dram(bank), address) => machine.write_dram(chip, bank, address, bytes),
                (Bank::L1(node), address) => machine.write_l1(chip, node, address, bytes),
            }?)
        })
    }
}
