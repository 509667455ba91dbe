//! A failed allocation's cause and cure, in words.

use std::fmt::{self, Display, Formatter};

use ttl_chip::Bytes;

use super::{called, counted, exact, resident_cells, residents_table};
use crate::memory::buffer::{Resident, Role};
use crate::memory::failure::{Cause, Failure};
use crate::memory::{Frame, Memory, RecordedError};
use crate::text::{BOLD, DIM, PLAIN, RED, list, paragraph, thousands};

const MOST_ROWS: usize = 12;
/// A multiple of every alignment that tt-metal asks of it.
const L1_SMALL_STEP: u64 = 1024;

/// The explanation and the cure. `calls` are the program's own frames, the innermost first.
pub fn explain(failure: &Failure, error: &RecordedError, calls: &[&Frame]) -> (String, String) {
    let Failure { memory, cause, .. } = *failure;
    let figure = |bytes: Option<Bytes>| bytes.map_or("an unknown amount".to_owned(), exact);
    let [wanted, capacity, free, largest] =
        [failure.wanted, failure.capacity, failure.free, failure.largest_free].map(figure);
    let beyond =
        |had: Option<Bytes>| figure(failure.wanted.zip(had).map(|(w, h)| w.saturating_sub(h)));
    let is_too_large = failure.capacity.is_some() && failure.wanted > failure.capacity;
    let mut explanation = match cause {
        Cause::Fragmentation => format!(
            "{memory} fragmentation: it wanted {wanted} in each bank, and {free} were free, but \
             the largest free block was {largest}."
        ),
        Cause::Exhaustion if is_too_large => format!(
            "{memory} exhaustion: it wanted {wanted} in each bank, more than the {capacity} of an \
             empty one."
        ),
        Cause::Exhaustion => format!(
            "{memory} exhaustion: it wanted {wanted} in each bank, and only {free} of {capacity} \
             were free."
        ),
        Cause::CircularBuffersTooLarge => {
            format!("Its circular buffers need {wanted} on a core, and an empty L1 has {capacity}.")
        }
        Cause::CircularBufferClash => format!(
            "Its circular buffers need {wanted} at the bottom of L1, and only {largest} lie below \
             the lowest buffer."
        ),
        Cause::Unknown => format!(
            "The report does not give the cause: \"{}\". The buffers that it lists leave {free} \
             of {memory} free, with a largest block of {largest}.",
            error.reason
        ),
    };
    if failure.unlisted.0 > 0 {
        let unlisted = exact(failure.unlisted);
        explanation += &format!(" {unlisted} were in buffers that the report does not list.");
    }
    let call = the_call(calls);
    let shrink = "with smaller blocks, more cores or a smaller data type";
    let mut cure = match (cause, make_room(failure, &call)) {
        (Cause::CircularBuffersTooLarge, _) => {
            format!(
                "Freeing cannot help. Shrink them by {} in {call}, {shrink}.",
                beyond(failure.capacity)
            )
        }
        (Cause::CircularBufferClash, room) => format!(
            "Shrink them by {} in {call}, {shrink}.{}",
            beyond(failure.largest_free),
            room.map(|room| format!(" Otherwise {room}")).unwrap_or_default(),
        ),
        (Cause::Unknown, _) if failure.wanted.is_none() => {
            "Compare these figures with the program's own error message.".to_owned()
        }
        _ if is_too_large => format!("Freeing cannot help {call}. {}", more_room(failure)),
        (_, Some(room)) => room,
        (_, None) => format!(
            "Ahead of {call}, free {memory} that was allocated before the capture began, or begin \
             the capture earlier to see what holds it."
        ),
    };
    // These two regions are as large as the program asked for.
    if matches!(memory, Memory::L1Small | Memory::Trace) && !is_too_large {
        cure = format!("{} Otherwise: {cure}", more_room(failure));
    }
    (explanation, cure)
}

/// The innermost line may be that of a helper which many lines call, so its caller is named too.
fn the_call(calls: &[&Frame]) -> String {
    match calls {
        [] => "this call".to_owned(),
        [site] => format!("the call at {site}"),
        [site, caller, ..] => format!("the call at {site} (reached from {caller})"),
    }
}

fn more_room(failure: &Failure) -> String {
    if let Failure { memory: Memory::L1Small, wanted: Some(wanted), capacity: Some(all), .. } =
        *failure
    {
        // The region grows by one free range, which joins the rest only where that is empty.
        let enough = if failure.free == Some(all) { wanted } else { all + wanted };
        return format!(
            "Open the device with a larger l1_small_size: {} has room for this allocation.",
            enough.0.next_multiple_of(L1_SMALL_STEP)
        );
    }
    let advice = match failure.memory {
        Memory::L1 => "Keep the tensor in DRAM, shard it over more cores, or work on it in slices.",
        Memory::L1Small => "Open the device with a larger l1_small_size.",
        Memory::Trace => "Open the device with a larger trace_region_size.",
        _ => "Split the tensor over more chips, or use a smaller data type.",
    };
    advice.to_owned()
}

fn make_room(failure: &Failure, call: &str) -> Option<String> {
    let room = failure.room.as_ref().filter(|_| !failure.to_free.is_empty())?;
    let elsewhere = if failure.memory == Memory::L1 { "DRAM" } else { "the host" };
    let step = |blocker: &Resident| {
        let nameless = || format!("the buffer at {}", thousands(blocker.address));
        let name = blocker.tensor_id.map_or_else(nameless, |id| format!("tensor {id}"));
        match (blocker.role, &blocker.last_use) {
            (Role::Stale, Some(last)) => {
                format!("free {name} after its last use in operation {}", called(last))
            }
            (Role::Stale | Role::Unread, _) => {
                format!("free {name} (no operation in the report reads it)")
            }
            (Role::Temporary, _) => {
                format!("shrink the operation's own temporary of {}", exact(blocker.bytes))
            }
            _ => {
                let maker = blocker.made_by.as_ref().map(called);
                let at = maker.map(|maker| format!(" where operation {maker} makes it"));
                format!("move {name} to {elsewhere}{}", at.unwrap_or_default())
            }
        }
    };
    let chosen = failure.blockers.iter().filter(|b| failure.to_free.contains(&b.buffer));
    let steps: Vec<_> = chosen.map(step).collect();
    let certainty = if failure.unlisted.0 > 0 { "may open" } else { "opens" };
    // The cure of a clash has named the call already.
    let is_named = failure.cause == Cause::CircularBufferClash;
    let purpose = if is_named { String::new() } else { format!(" for {call}") };
    let mut cure = format!(
        "{} must go: {}. That {certainty} {}{purpose}.",
        counted(steps.len(), "buffer"),
        list(&steps, 6),
        exact(Bytes(room.end.saturating_sub(room.start)))
    );
    if failure.cause == Cause::Fragmentation {
        cure += " To keep them all, try closing the holes with ttnn.reallocate before that call.";
    }
    Some(cure)
}

impl Display for Failure {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let id = self.operation_id.map(|id| format!("operation {id} ")).unwrap_or_default();
        let place = self.location.as_ref().map(|at| format!(" ({at})")).unwrap_or_default();
        let verb = if self.wanted.is_some() { "Out of memory in" } else { "Failure in" };
        let after = if self.survived { ", after which the program went on" } else { "" };
        let title = format!("{verb} {id}{}{place}{after}", self.operation_name);
        paragraph(f, "", &title, RED.bold())?;
        paragraph(f, "  Cause  ", &self.explanation, PLAIN)?;
        paragraph(f, "  Cure   ", &self.cure, PLAIN)?;
        if self.blockers.is_empty() {
            return Ok(());
        }
        let must_go = |blocker: &Resident| self.to_free.contains(&blocker.buffer);
        let mut shown: Vec<_> = self.blockers.iter().collect();
        shown.sort_by_key(|blocker| std::cmp::Reverse((must_go(blocker), blocker.bytes)));
        shown.truncate(MOST_ROWS);
        shown.sort_by_key(|blocker| blocker.address);
        let mut table = residents_table();
        for blocker in &shown {
            let mut cells = resident_cells(blocker);
            cells[3].insert_str(0, if must_go(blocker) { "must go: " } else { "" });
            table.row(if must_go(blocker) { BOLD } else { PLAIN }, cells);
        }
        write!(f, "\n{table}")?;
        if shown.len() < self.blockers.len() {
            paragraph(f, "  ", "and smaller buffers", DIM)?;
        }
        Ok(())
    }
}
