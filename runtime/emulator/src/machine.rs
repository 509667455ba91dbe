//! One or more chips, and the host's access to them.

use std::ops::Range;
use std::path::PathBuf;

use ttl_chip::{Arch, Cycles, Product, Risc};
use ttl_formats::claim::Position;

use crate::grid::Grid;
use crate::logs::{self, ChipLog};
use crate::memory::ChipMemory;
use crate::plan::{Plan, Switches};
use crate::sim::{KernelRun, Outcome};
use crate::toolchain::Toolchain;
use crate::{
    Error, LaunchOptions, Launched, MemoryMap, Node, Placement, Program, Result, dispatch,
};

/// The chips' wall clock when the machine is made.
const FIRST_CYCLE: u64 = 1_000_000;
/// This passes between the end of one launch and the start of the next. The host's own time is not
/// modelled.
const LAUNCH_GAP: u64 = 1_000;
/// A run host id holds the chip in this many bits, below the launch's number.
const CHIP_BITS: u32 = 10;

pub struct Machine {
    grid: Grid,
    map: MemoryMap,
    chips: Vec<ChipMemory>,
    /// The program that builds kernels: by default this one, even if its file has been replaced.
    /// It must call [`build_kernel`](crate::build_kernel) when it is started for that.
    pub builder: PathBuf,
    /// Made at the first launch, since a program may only hold tensors.
    toolchain: Option<Toolchain>,
    clock: u64,
    launches: u64,
    /// The folders whose device log this machine has started.
    logs: Vec<PathBuf>,
}

impl Machine {
    /// Memory is taken from the host only as it is written, so unused chips cost nothing.
    pub fn new(product: impl Into<Product>, chips: usize) -> Result<Self> {
        let product = product.into();
        let map = MemoryMap::of(product.chip()).filter(|_| product.is_modelled());
        let mut machine = Self {
            map: map.ok_or(Error::NotModelled(product))?,
            grid: Grid::new(product),
            chips: Vec::new(),
            builder: "/proc/self/exe".into(),
            toolchain: None,
            clock: FIRST_CYCLE,
            launches: 0,
            logs: Vec::new(),
        };
        machine.ensure_chips(chips);
        Ok(machine)
    }

    /// Adds chips until there are at least so many.
    pub fn ensure_chips(&mut self, chips: usize) {
        let count = chips.max(self.chips.len());
        self.chips.resize_with(count, || ChipMemory::new(&self.map, self.grid.workers()));
    }

    pub fn arch(&self) -> Arch {
        self.grid.chip.arch
    }

    pub fn chips(&self) -> usize {
        self.chips.len()
    }

    pub fn memory_map(&self) -> &MemoryMap {
        &self.map
    }

    /// The columns and rows of nodes that programs can use.
    pub fn grid(&self) -> (u32, u32) {
        self.grid.size()
    }

    /// The nodes over which L1 tensors are interleaved, in the order of their bank numbers.
    pub fn l1_banks(&self) -> Vec<Node> {
        self.grid.l1_banks.iter().map(|&worker| self.grid.node(worker)).collect()
    }

    /// The coordinates by which kernels address a node: `worker_core_from_logical_core`.
    pub fn translated(&self, node: Node) -> Result<(u32, u32)> {
        Ok(self.grid.translated(self.grid.physical(self.grid.index(node)?)))
    }

    /// `ttnn.TensorAccessorArgs(tensor).get_compile_time_args()`.
    pub fn accessor_args(&self, placement: &Placement, aligned_page_size: u32) -> Vec<u32> {
        placement.accessor_args(aligned_page_size, |node| self.translated(node).unwrap_or_default())
    }

    pub fn read_dram(&self, chip: usize, bank: u32, address: u32, into: &mut [u8]) -> Result<()> {
        let span = self.dram_span(chip, bank, address, into.len())?;
        self.chips[chip].dram[bank as usize].read(span.start, into);
        Ok(())
    }

    pub fn write_dram(&mut self, chip: usize, bank: u32, address: u32, bytes: &[u8]) -> Result<()> {
        let span = self.dram_span(chip, bank, address, bytes.len())?;
        self.chips[chip].dram[bank as usize].write(span.start, bytes);
        Ok(())
    }

    pub fn read_l1(&self, chip: usize, node: Node, address: u32, into: &mut [u8]) -> Result<()> {
        let (node, span) = self.l1_span(chip, node, address, into.len())?;
        into.copy_from_slice(&self.chips[chip].l1[node][span]);
        Ok(())
    }

    pub fn write_l1(&mut self, chip: usize, node: Node, address: u32, bytes: &[u8]) -> Result<()> {
        let (node, span) = self.l1_span(chip, node, address, bytes.len())?;
        self.chips[chip].l1[node][span].copy_from_slice(bytes);
        Ok(())
    }

    /// Builds the program's kernels, runs them to their end, and writes the profiler's files.
    pub fn launch(
        &mut self,
        program: &Program,
        mut options: LaunchOptions<'_>,
    ) -> Result<Launched> {
        options.chips.iter().try_for_each(|&chip| self.check_chip(chip))?;
        let chip_count = self.chips.len();
        let chosen = |chip: &usize| options.chips.is_empty() || options.chips.contains(chip);
        let toolchain = match &mut self.toolchain {
            Some(toolchain) => toolchain,
            none => none.insert(Toolchain::new(&self.grid, &self.builder)?),
        };
        let profiler = options.profiler;
        let switches = Switches { profiler, print: options.print.is_some() };
        let plan = Plan::new(program, (&self.grid, &self.map), toolchain, switches)?;

        if let Some(after) = options.after.filter(|after| after.launches > self.launches) {
            (self.launches, self.clock) = (after.launches, after.clock);
            self.logs.push(options.logs.clone());
        }
        let (epoch, folder) = (self.clock, &options.logs);
        let number = self.launches + 1;
        let run_host_id = |chip: usize| number << CHIP_BITS | chip as u64;
        let timeline = |chip| folder.join(logs::timeline_name(chip, run_host_id(chip)));
        let running = self.chips.iter_mut().enumerate().filter(|(chip, _)| chosen(chip));
        let (chips, memories): (Vec<_>, _) =
            running.map(|(chip, memory)| (chip, (memory, timeline(chip)))).unzip();
        let outcomes = dispatch::run_chips(&plan, memories, epoch, options.progress)?;
        self.launches = number;

        let buffer_addresses = plan.buffer_addresses();
        let mut launched =
            Launched { buffer_addresses, code_bytes: plan.code_bytes(), ..Launched::default() };
        for (chip, outcome) in chips.into_iter().zip(outcomes) {
            let Outcome { runs, warnings, races, insight, result } = outcome;
            if let Some(print) = &mut options.print {
                printed_lines(&self.grid, chip, &runs).iter().for_each(|line| print(line));
            }
            result.map_err(|error| if chip_count > 1 { error.on_chip(chip) } else { error })?;
            let new_warnings: Vec<_> =
                warnings.into_iter().filter(|w| !launched.warnings.contains(w)).collect();
            launched.warnings.extend(new_warnings);
            // The chips run one program, so the first with a race speaks for all.
            if launched.races.is_empty() {
                launched.races = races;
            }
            for run in &runs {
                launched.cycles = launched.cycles.max(Cycles(run.end - run.start));
                self.clock = self.clock.max(epoch + run.firmware_end + LAUNCH_GAP);
            }

            let run_host_id = run_host_id(chip);
            launched.run_host_ids.push(run_host_id);
            let work = runs.iter().map(|run| run.observed.work);
            launched.dram_bytes.push(work.map(|work| work.dram_read + work.dram_written).sum());
            let log = ChipLog { folder, grid: &self.grid, chip, run_host_id, epoch, runs: &runs };
            launched.counters.extend(insight.map(|it| logs::write_counters(&log, it)).transpose()?);
            if profiler.zones || profiler.noc_events {
                let afresh = !self.logs.contains(folder);
                logs::append_device_log(&log, afresh)?;
                self.logs.extend(afresh.then(|| folder.clone()));
                let first =
                    runs.first().map(|run| (epoch + run.start, Cycles(run.end - run.start)));
                launched.first_kernel = launched.first_kernel.or(first);
            }
            if profiler.noc_events {
                logs::write_noc_trace(&log, &options.operation)?;
            }
        }
        if profiler.noc_events {
            logs::write_topology(folder, self.grid.product, chip_count)?;
        }
        let (product, launches, clock) = (self.grid.product, self.launches, self.clock);
        Ok(Launched { position: Some(Position { product, launches, clock }), ..launched })
    }

    fn check_chip(&self, chip: usize) -> Result<()> {
        let chips = self.chips.len();
        if chip < chips { Ok(()) } else { Err(Error::NoSuchChip { chip, chips }) }
    }

    fn dram_span(&self, chip: usize, bank: u32, at: u32, bytes: usize) -> Result<Range<usize>> {
        self.check_chip(chip)?;
        if bank >= self.map.dram_banks {
            return Err(Error::NoSuchBank { bank, banks: self.map.dram_banks });
        }
        span("a DRAM bank", at, bytes, self.map.dram_bank_size)
    }

    fn l1_span(
        &self,
        chip: usize,
        node: Node,
        at: u32,
        bytes: usize,
    ) -> Result<(usize, Range<usize>)> {
        self.check_chip(chip)?;
        Ok((self.grid.index(node)?, span("L1", at, bytes, self.map.l1_size.into())?))
    }
}

fn span(memory: &'static str, address: u32, bytes: usize, end: u64) -> Result<Range<usize>> {
    if u64::from(address) + bytes as u64 > end {
        return Err(Error::OutsideMemory { memory, address: address.into(), bytes, end });
    }
    Ok(address as usize..address as usize + bytes)
}

/// The lines are in the order of time, each with the prefix that tt-metal gives it.
fn printed_lines(grid: &Grid, chip: usize, runs: &[KernelRun]) -> Vec<String> {
    let mut lines: Vec<_> =
        runs.iter().flat_map(|run| run.printed.iter().map(move |line| (run, line))).collect();
    lines.sort_by_key(|(_, (time, _))| *time);
    let with_prefix = |(run, (_, text)): (&KernelRun, &(u64, String))| {
        let Node { x, y } = grid.node(run.node);
        let risc = match run.thread.risc {
            Risc::Brisc => "BR",
            Risc::Ncrisc => "NC",
            Risc::Trisc0 => "TR0",
            Risc::Trisc1 => "TR1",
            Risc::Trisc2 => "TR2",
        };
        format!("{chip}:(x={x},y={y}):{risc}: {text}")
    };
    lines.into_iter().map(with_prefix).collect()
}
