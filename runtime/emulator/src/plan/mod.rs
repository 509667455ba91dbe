//! Checks a program as tt-metal would, builds its kernels, and works out what each node gets.

mod buffers;
mod code_size;
mod defines;
mod source;

use std::sync::Arc;

use ttl_chip::Risc;

pub(crate) use self::buffers::BufferLayout;
pub(crate) use self::defines::Switches;
pub(crate) use self::source::{Place, Source};
use crate::costs::Costs;
use crate::grid::Grid;
use crate::interface::{MAX_RUNTIME_ARGS, MAX_SEMAPHORES};
use crate::memory_map::firmware_variables;
use crate::toolchain::{Image, Toolchain, Unit};
use crate::{Error, Kernel, KernelConfig, MemoryMap, NodeRange, Processor, Program, Result};

/// What tt-metal's linker script keeps free at the least.
const LEAST_STACK_BYTES: usize = 192;

/// The same for every chip of a launch.
pub(crate) struct Plan<'a> {
    pub program: &'a Program,
    pub grid: &'a Grid,
    pub map: &'a MemoryMap,
    pub costs: &'static Costs,
    pub threads: Vec<Thread<'a>>,
    /// They go by node and index.
    pub buffers: Vec<Vec<Option<BufferLayout>>>,
}

/// A kernel on one kind of RISC.
pub(crate) struct Thread<'a> {
    pub kernel: &'a Kernel,
    pub source: Arc<Source>,
    pub risc: Risc,
    pub image: Arc<Image>,
    pub nodes: Vec<usize>,
}

impl<'a> Plan<'a> {
    /// Gives the address of each of the program's circular buffers, or 0 for one that is on no
    /// node.
    pub fn buffer_addresses(&self) -> Vec<u64> {
        let address = |buffer: &crate::CircularBuffer| {
            let node = self.grid.index(buffer.nodes.first()?.start).ok()?;
            let layout = (*self.buffers[node].get(buffer.formats.first()?.index as usize)?)?;
            Some(layout.address.into())
        };
        self.program.circular_buffers.iter().map(|buffer| address(buffer).unwrap_or(0)).collect()
    }

    /// How long after the launch's start a RISC gets to its kernel's first instruction.
    pub fn start_up(&self, node: usize, risc: Risc) -> u64 {
        let first = self.threads.iter().filter_map(|thread| thread.nodes.first()).min();
        let [first, here] = [*first.unwrap_or(&node), node].map(|node| self.grid.physical(node));
        let hops = (here.x + here.y).saturating_sub(first.x + first.y);
        self.costs.start_up(risc, hops.into(), self.buffers[node].iter().flatten().count() as u64)
    }

    pub fn new(
        program: &'a Program,
        (grid, map): (&'a Grid, &'a MemoryMap),
        toolchain: &mut Toolchain,
        switches: Switches,
    ) -> Result<Self> {
        let buffers = buffers::place(program, grid, map)?;
        for semaphore in &program.semaphores {
            nodes_of(&semaphore.nodes, grid)?;
            if semaphore.id >= MAX_SEMAPHORES {
                let id = semaphore.id;
                return invalid(format!("semaphore {id}: a node has only {MAX_SEMAPHORES}"));
            }
        }

        let sources: Vec<_> =
            program.kernels.iter().map(|k| Source::load(k).map(Arc::new)).collect::<Result<_>>()?;
        let (mut units, mut parts) = (Vec::new(), Vec::new());
        let mut taken = vec![[false; Risc::ALL.len()]; grid.workers()];
        for (kernel, source) in program.kernels.iter().zip(&sources) {
            check_arguments(kernel, source)?;
            let nodes = nodes_of(&kernel.nodes, grid)?;
            let format = |index| nodes.iter().find_map(|&node| *buffers[node].get(index)?);
            let formats: Vec<_> = (0..map.circular_buffers as usize)
                .map(|index| Some(format(index)?.format))
                .collect();
            for (risc, noc) in processors(&kernel.config)? {
                for &node in &nodes {
                    if std::mem::replace(&mut taken[node][risc as usize], true) {
                        let (risc, node) = (risc.name(), grid.node(node));
                        return invalid(format!("two kernels are placed on {risc} of node {node}"));
                    }
                }
                units.push(Unit {
                    file_name: &source.file_name,
                    text: &source.text,
                    defines: defines::defines(
                        (kernel, source),
                        (risc, noc),
                        grid.chip.arch,
                        &formats,
                        switches,
                    ),
                    include_dirs: &source.include_dirs,
                });
                parts.push((kernel, source.clone(), risc, nodes.clone()));
            }
        }

        let threads = std::iter::zip(parts, toolchain.images(&units)?)
            .map(|((kernel, source, risc, nodes), image)| Thread {
                kernel,
                source,
                risc,
                image,
                nodes,
            })
            .collect();
        let plan = Self { program, grid, map, costs: Costs::of(grid.chip.arch), threads, buffers };
        plan.check_code_size()?;
        plan.check_variables()?;
        Ok(plan)
    }

    fn check_variables(&self) -> Result<()> {
        for Thread { source, risc, image, .. } in &self.threads {
            let name = source.thread_name();
            let (chip, variables) = (self.grid.chip, image.variables.len());
            let taken = firmware_variables(chip.arch, *risc) + LEAST_STACK_BYTES;
            let room = chip.local_ram(*risc).0 as usize - taken;
            if variables > room {
                return Err(Error::TooMuchCode(format!(
                    "`{name}` has {variables} B of constants and variables, but beside the firmware \
                     and a stack the local RAM of {} has room for {room} B; use smaller tables, \
                     or keep them in L1",
                    risc.name()
                )));
            }
        }
        Ok(())
    }
}

fn invalid<T>(message: String) -> Result<T> {
    Err(Error::InvalidProgram(message))
}

/// The nodes' indices, each once and in order.
fn nodes_of(ranges: &[NodeRange], grid: &Grid) -> Result<Vec<usize>> {
    let nodes = ranges.iter().flat_map(|range| range.nodes()).map(|node| grid.index(node));
    let mut nodes = nodes.collect::<Result<Vec<_>>>()?;
    nodes.sort_unstable();
    nodes.dedup();
    Ok(nodes)
}

/// The RISCs that run a kernel, each with its NoC.
fn processors(config: &KernelConfig) -> Result<Vec<(Risc, u8)>> {
    Ok(match *config {
        KernelConfig::Reader => vec![(Risc::Ncrisc, 0)],
        KernelConfig::Writer => vec![(Risc::Brisc, 1)],
        KernelConfig::DataMovement { noc: noc @ 2.., .. } => {
            return invalid(format!("there is no NoC {noc}: a chip has 0 and 1"));
        }
        KernelConfig::DataMovement { processor: Processor::Brisc, noc } => vec![(Risc::Brisc, noc)],
        KernelConfig::DataMovement { processor: Processor::Ncrisc, noc } => {
            vec![(Risc::Ncrisc, noc)]
        }
        KernelConfig::Compute(_) => vec![(Risc::Trisc0, 0), (Risc::Trisc1, 0), (Risc::Trisc2, 0)],
    })
}

fn check_arguments(kernel: &Kernel, source: &Source) -> Result<()> {
    let own = kernel.runtime_args.iter().map(|(_, args)| args.len()).max().unwrap_or(0);
    let (name, count) = (source.thread_name(), own + kernel.common_runtime_args.len());
    if count > MAX_RUNTIME_ARGS {
        return invalid(format!(
            "`{name}` has {count} run-time arguments, but tt-metal takes {MAX_RUNTIME_ARGS}"
        ));
    }
    let runs_on = |node| kernel.nodes.iter().any(|range| range.contains(node));
    match kernel.runtime_args.iter().find(|(node, args)| !args.is_empty() && !runs_on(*node)) {
        Some((node, _)) => invalid(format!(
            "`{name}` has run-time arguments for node {node}, where it does not run"
        )),
        None => Ok(()),
    }
}
