//! Tells a kernel's author where a thread went wrong or got stuck, in the lines that they wrote.

use ttl_chip::{LogicalCoord, Risc};
use ttl_formats::race::{Race, Touch};

use super::address_checks::Access;
use super::books::{self, Conflict, Pages};
use super::core::{Core, State};
use super::scheduler::CoreId;
use super::stop::{Wait, count};
use super::world::{World, semaphore_offset};
use crate::Node;
use crate::grid::Grid;
use crate::interface::SEMAPHORE_STRIDE;
use crate::plan::{Place, Thread};
use crate::toolchain::Image;

/// How far from an instruction with no line its neighbours are asked.
const NEIGHBOURS: u32 = 24;
const NAMED_NODES: usize = 4;
const LISTED_GROUPS: usize = 24;
const RACES_A_TENSOR: usize = 3;

/// The C++ lines of an instruction, outermost first, or else those of its nearest neighbour.
fn lines_near(image: &Image, pc: u32) -> &[u32] {
    let around = (0..NEIGHBOURS).flat_map(|step| [pc.wrapping_add(step), pc.wrapping_sub(step)]);
    let same_function =
        around.filter(|other| image.main.contains(other) == image.main.contains(&pc));
    same_function.map(|pc| image.lines(pc)).find(|lines| !lines.is_empty()).unwrap_or_default()
}

impl Core<'_> {
    /// The instruction that the core is at, or in a function that was not inlined, its call.
    #[inline]
    pub(super) fn call_in_kernel(&self) -> u32 {
        let image = &self.thread.image;
        match image.main.contains(&self.hart.pc) {
            true => self.hart.pc,
            false => image.code.index(self.hart.return_address()).wrapping_sub(1),
        }
    }

    /// The C++ lines that the core is at, outermost first, and so its caller's before its own.
    fn cpp_lines(&self) -> Vec<u32> {
        let (image, call) = (&self.thread.image, self.call_in_kernel());
        let caller = if call == self.hart.pc { &[] } else { image.lines(call) };
        [caller, lines_near(image, self.hart.pc)].concat()
    }

    /// The author's line; failing that, the C++ line and those that it was called from.
    fn quoted_place(&self, indent: &str) -> String {
        let (source, mut lines) = (&self.thread.source, self.cpp_lines());
        let quote = |Place { file, line, text }| format!("\n{indent}{file}:{line}: {text}");
        lines.dedup();
        match lines.iter().find_map(|&line| source.origin(line)) {
            Some(origin) => quote(origin),
            None => lines.iter().rev().map(|&line| quote(source.cpp_place(line))).collect(),
        }
    }

    fn title(&self) -> String {
        format!("`{}` ({})", self.thread.source.thread_name(), self.risc.name())
    }

    /// A check that fails names its cause in the last string on its line.
    pub(super) fn trap_cause(&self) -> String {
        let cause = self.cpp_lines().into_iter().find_map(|line| {
            let text = self.thread.source.cpp_place(line).text;
            text.rsplit('"').nth(1).map(str::to_owned)
        });
        cause.map_or("fails an assertion".into(), |cause| format!("fails a check: {cause}"))
    }

    #[cold]
    pub(super) fn warning(&self, cause: &str) -> String {
        format!("{} {cause}{}", self.title(), self.quoted_place("  "))
    }

    pub(super) fn fault_message(&self, world: &World, cause: &str) -> String {
        let node = world.plan.grid.node(self.node);
        format!("{} on node {node} {cause}{}", self.title(), self.quoted_place("  "))
    }

    fn wait_clause(&self, world: &mut World, wait: Wait) -> String {
        let mut contents = |index| match self.buffer(&mut world.nodes, index) {
            Ok(buffer) => (self.buffer_name(index), buffer.held(), buffer.layout.pages),
            Err(_) => (self.buffer_name(index), 0, 0),
        };
        match wait {
            Wait::Pages { buffer, pages } => {
                let (name, held, _) = contents(buffer);
                format!("waits for {} in {name}, which holds {held}", count(pages, "tile"))
            }
            Wait::Space { buffer, pages } => {
                let (name, held, capacity) = contents(buffer);
                format!(
                    "waits for room for {} in {name}, which holds {held} of {capacity}",
                    count(pages, "tile")
                )
            }
            Wait::Memory { address, value } => {
                let word = match semaphore_offset(address, 4) {
                    Some(offset) => format!("semaphore {}", offset as u32 / SEMAPHORE_STRIDE),
                    None => format!("the word at {address:#x} in L1"),
                };
                let change = match value {
                    Some((value, false)) => format!("be {value}"),
                    Some((value, true)) => format!("reach {value}"),
                    None => "change".into(),
                };
                format!("waits for {word} to {change}; it is {}", world.l1_word(self.node, address))
            }
            Wait::Noc => "waits for the NoC".into(),
            Wait::Operands => "waits for the unpacker to give it tiles".into(),
            Wait::FreeSourceRegisters => "waits for math to take the tiles that it unpacked".into(),
            Wait::CommittedDst => "waits for tile_regs_commit".into(),
            Wait::ReleasedDst => "waits for tile_regs_release".into(),
        }
    }
}

/// The races of a launch, once for each pair of lines. `threads` is by core.
pub(super) fn races(threads: &[Option<&Thread>], pages: &Pages, grid: &Grid) -> Vec<Race> {
    let describe = |touch: &books::Touch| {
        let Thread { source, image, .. } =
            threads[CoreId::new(touch.node.into(), touch.risc).index()]?;
        let lines = lines_near(image, touch.call);
        let Place { file, line, text } = (lines.iter().find_map(|&line| source.origin(line)))
            .unwrap_or_else(|| source.cpp_place(lines.first().copied().unwrap_or(0)));
        let Node { x, y } = grid.node(touch.node.into());
        Some(Touch {
            node: LogicalCoord { x: x as u16, y: y as u16 },
            thread: source.thread_name().to_owned(),
            writes: touch.access == Access::Write,
            file,
            line,
            source: text,
        })
    };
    let mut races: Vec<Race> = Vec::new();
    for (Conflict { page, touches }, pages) in pages.conflicts() {
        let [Some(write), Some(other)] = touches.each_ref().map(describe) else { continue };
        let new = Race {
            tensor: page.tensor as usize,
            page: page.number,
            pages,
            touches: [write, other],
        };
        let lines = |race: &Race| race.touches.each_ref().map(|it| (it.thread.clone(), it.line));
        let of_tensor = || races.iter().filter(|race| race.tensor == new.tensor);
        if of_tensor().count() < RACES_A_TENSOR && of_tensor().all(|it| lines(it) != lines(&new)) {
            races.push(new);
        }
    }
    races
}

/// Lists each thread's wait once for all the nodes that agree on it.
pub(super) fn deadlock_message(cores: &[&Core], world: &mut World) -> String {
    let is_compute = |core: &Core| !matches!(core.risc, Risc::Brisc | Risc::Ncrisc);
    let is_cause = |state| {
        matches!(
            state,
            State::Waiting(Wait::Pages { .. } | Wait::Space { .. } | Wait::Memory { .. })
        )
    };
    let mut groups: Vec<((String, String), Vec<Node>)> = Vec::new();
    for core in cores {
        let siblings = || cores.iter().filter(|other| other.node == core.node && is_compute(other));
        let entry = match core.state {
            // The three compute RISCs are one thread: only those that hold up the others count.
            state
                if is_compute(core)
                    && !is_cause(state)
                    && siblings().any(|c| is_cause(c.state)) =>
            {
                continue;
            }
            State::Waiting(wait) => {
                (core.title(), core.wait_clause(world, wait) + &core.quoted_place("      "))
            }
            _ if is_compute(core) && siblings().any(|other| other.state != State::Finished) => {
                continue;
            }
            _ => (format!("`{}`", core.thread.source.thread_name()), "has finished".into()),
        };
        let node = world.plan.grid.node(core.node);
        match groups.iter_mut().find(|(other, _)| *other == entry) {
            Some((_, nodes)) if nodes.last() == Some(&node) => {}
            Some((_, nodes)) => nodes.push(node),
            None => groups.push((entry, vec![node])),
        }
    }
    groups.sort_by_key(|((_, clause), _)| clause == "has finished");
    let mut message = String::from("deadlock: no thread can go on");
    for ((title, clause), nodes) in groups.iter().take(LISTED_GROUPS) {
        message += &format!("\n  {title} on {} {clause}", node_list(nodes));
    }
    if groups.len() > LISTED_GROUPS {
        message += &format!("\n  and {} more", groups.len() - LISTED_GROUPS);
    }
    message
}

fn node_list(nodes: &[Node]) -> String {
    let names: Vec<_> = nodes.iter().take(NAMED_NODES).map(Node::to_string).collect();
    let [first, .., last] = *nodes else { return format!("node {}", names.concat()) };
    let rectangle = crate::NodeRange { start: first, end: last };
    if nodes.len() > 2 && rectangle.nodes().eq(nodes.iter().copied()) {
        format!("the {} nodes from {first} to {last}", nodes.len())
    } else if nodes.len() > NAMED_NODES {
        format!("nodes {} and {} more", names.join(", "), nodes.len() - NAMED_NODES)
    } else {
        format!("nodes {}", names.join(", "))
    }
}
