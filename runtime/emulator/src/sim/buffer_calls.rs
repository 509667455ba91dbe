//! `cb_reserve_back`, `cb_push_back`, `cb_wait_front` and `cb_pop_front`.

use ttl_chip::Risc;
use ttl_formats::insight::Cause;

use super::buffer::{Buffer, Ready};
use super::core::Core;
use super::flights::Counter;
use super::journal::Awaited;
use super::stop::{Step, Wait, count, fault};
use super::world::{NodeState, World};
use crate::interface::{FIELD_LIMIT, FIELD_READ_POINTER, FIELD_SIZE, FIELD_WRITE_POINTER};
use crate::plan::Thread;

impl Core<'_> {
    #[inline(always)]
    pub(super) fn buffer<'n>(
        &self,
        nodes: &'n mut [NodeState],
        index: u32,
    ) -> Step<&'n mut Buffer> {
        match nodes[self.node].buffers.get_mut(index as usize) {
            Some(Some(buffer)) => Ok(buffer),
            _ => self.no_such_buffer(index),
        }
    }

    #[cold]
    fn no_such_buffer<T>(&self, index: u32) -> Step<T> {
        fault!("uses {}, which this node does not have", self.buffer_name(index))
    }

    pub(super) fn buffer_name(&self, index: u32) -> String {
        self.thread.source.buffer_name(index)
    }

    pub(super) fn reserve(&mut self, world: &mut World, index: u32, pages: u32) -> Step {
        let buffer = self.buffer(&mut world.nodes, index)?;
        if self.poll_buffer(buffer.freed_at(pages), Cause::Room(index)) {
            return Ok(());
        }
        self.sleep_on_buffer(buffer, (index, pages), Wait::Space { buffer: index, pages })
    }

    pub(super) fn wait(&mut self, world: &mut World, index: u32, pages: u32) -> Step {
        let buffer = self.buffer(&mut world.nodes, index)?;
        if self.poll_buffer(buffer.filled_at(pages), Cause::Input(index)) {
            return Ok(());
        }
        self.sleep_on_buffer(buffer, (index, pages), Wait::Pages { buffer: index, pages })
    }

    /// Returns whether the wait is over.
    #[inline]
    fn poll_buffer(&mut self, ready: Ready, cause: Cause) -> bool {
        let Some((time, trail)) = ready else { return false };
        if let Some(trail) = trail {
            self.wait_for(Awaited { time, trail, cause });
        }
        self.hart.time += self.costs.buffer_poll;
        true
    }

    fn sleep_on_buffer(&self, buffer: &mut Buffer, (index, pages): (u32, u32), wait: Wait) -> Step {
        if pages > buffer.layout.pages {
            let (name, capacity) = (self.buffer_name(index), buffer.layout.pages);
            fault!("asks for {} of {name}, which has only {capacity}", count(pages, "page"));
        }
        buffer.sleepers.add(self.risc);
        Err(wait.into())
    }

    pub(super) fn push(&mut self, world: &mut World, index: u32, pages: u32) -> Step {
        let buffer = self.buffer(&mut world.nodes, index)?;
        if buffer.freed_at(pages).is_none_or(|(freed, _)| freed > self.unit_time()) {
            world.scheduler.turn(self.unit_time())?;
            let (name, pages) = (self.buffer_name(index), count(pages, "page"));
            fault!("pushes {pages} to {name} without room for that many; reserve them first");
        }
        let span = self.span(buffer, index, buffer.back.page, pages)?;
        if world.flights.pending(self.id, Counter::Reads) {
            world.scheduler.turn(self.hart.time)?;
            if world.flights.reads_into(self.id, span) {
                let name = self.buffer_name(index);
                fault!(
                    "pushes to {name} while reads into it are still under way; wait for them first"
                );
            }
        }
        let time = self.advance_time();
        let owner = buffer.back.owner.replace(self.risc);
        buffer.push(pages, time, |trail| self.leave(trail));
        world.scheduler.wake_all(self.node, &mut buffer.sleepers);
        self.check_owner(world, owner, index, "pushes to");
        Ok(())
    }

    pub(super) fn pop(&mut self, world: &mut World, index: u32, pages: u32) -> Step {
        let buffer = self.buffer(&mut world.nodes, index)?;
        if buffer.filled_at(pages).is_none_or(|(filled, _)| filled > self.unit_time()) {
            world.scheduler.turn(self.unit_time())?;
            let (name, pages) = (self.buffer_name(index), count(pages, "page"));
            fault!("pops {pages} from {name}, which does not hold that many; wait for them first");
        }
        let span = self.span(buffer, index, buffer.front.page, pages)?;
        if world.flights.pending(self.id, Counter::UnsentWrites) {
            world.scheduler.turn(self.hart.time)?;
            if world.flights.writes_from(self.id, span) {
                world.warnings.insert(self.warning(&format!(
                    "pops {} while writes from it have not left, so a card may send other data",
                    self.buffer_name(index)
                )));
            }
        }
        let time = self.advance_time();
        let owner = buffer.front.owner.replace(self.risc);
        buffer.pop(pages, time, |trail| self.leave(trail));
        world.scheduler.wake_all(self.node, &mut buffer.sleepers);
        self.check_owner(world, owner, index, "pops from");
        Ok(())
    }

    pub(super) fn buffer_field(&mut self, world: &mut World, field: u32, index: u32) -> Step {
        let buffer = self.buffer(&mut world.nodes, index)?;
        let value = match field {
            FIELD_READ_POINTER => buffer.address(buffer.front.page),
            FIELD_WRITE_POINTER => buffer.address(buffer.back.page),
            FIELD_SIZE => buffer.layout.end() - buffer.layout.address,
            FIELD_LIMIT => buffer.layout.end(),
            _ => buffer.layout.page_size,
        };
        self.hart.set_result(0, value);
        self.hart.time += self.costs.buffer_field;
        Ok(())
    }

    /// The addresses of a block. On a card the pointers wrap only between blocks.
    #[inline]
    fn span(
        &self,
        buffer: &Buffer,
        index: u32,
        first: u32,
        pages: u32,
    ) -> Step<std::ops::Range<u32>> {
        if first + pages > buffer.layout.pages {
            fault!(
                "moves on by {} from page {first} of the {} in {}, across its end; \
                 make its size a multiple of the block's",
                count(pages, "page"),
                buffer.layout.pages,
                self.buffer_name(index)
            );
        }
        Ok(buffer.address(first)..buffer.address(first + pages))
    }

    /// When a push or pop takes effect. A compute RISC's follows the tile operations before it.
    #[inline]
    fn advance_time(&mut self) -> u64 {
        if matches!(self.risc, Risc::Brisc | Risc::Ncrisc) {
            self.hart.time += self.costs.buffer_advance;
            self.hart.time
        } else {
            self.enqueue_step(self.costs.calls.advance) + self.costs.units.hand_over
        }
    }

    #[inline]
    fn check_owner(&self, world: &mut World, before: Option<Risc>, index: u32, verb: &str) {
        let Some(owner) = before.filter(|&owner| owner != self.risc) else { return };
        let is_other = |thread: &&Thread| thread.risc == owner && thread.nodes.contains(&self.node);
        let other =
            world.plan.threads.iter().find(is_other).map_or("", |it| it.source.thread_name());
        world.warnings.insert(self.warning(&format!(
            "{verb} {}, and so does `{other}` ({}); on a card each has a pointer of its own, and \
             they would use the same pages",
            self.buffer_name(index),
            owner.name()
        )));
    }
}
