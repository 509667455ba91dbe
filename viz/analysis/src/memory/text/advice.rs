//! The advice to free tensors sooner. The command and every page take its words from here.

use serde::Serialize;
use ts_rs::TS;
use ttl_chip::Bytes;

use super::{counted, exact};
use crate::memory::buffer::{Buffer, Freed};
use crate::memory::scope::Scope;
use crate::memory::summary::Peak;
use crate::memory::{Memory, MemoryReport, OperationId, OperationRef};
use crate::text::thousands;

/// Where to free a tensor that is kept past its last use, and what that gains.
#[derive(Debug, Serialize, TS)]
pub struct Advice {
    /// These words lead up to the name of the operation `after`.
    pub action: String,
    pub after: Option<OperationRef>,
    pub gain: String,
    /// How following the advice to the letter would break the program.
    pub warning: Option<String>,
    pub notes: Vec<&'static str>,
}

/// The facts behind a piece of [`Advice`].
pub struct Saving<'a> {
    pub buffer: &'a Buffer,
    /// The peak is this scope's.
    pub scope: Scope,
    /// How many tensors the one deallocation frees, as it does in each layer of a model.
    pub tensors: usize,
    pub off_peak: Bytes,
    /// What the first of several would gain by itself.
    pub alone: Option<Bytes>,
    pub peak_operation: Option<OperationId>,
    pub idle_at_peak: bool,
    /// Whether the buffer's last reader took it as another tensor.
    pub read_as_view: bool,
}

fn effect(off_peak: Bytes, peak: &str) -> String {
    match off_peak.0 {
        0 => format!("leaves the {peak} as it is"),
        _ => format!("takes {} off the {peak}", exact(off_peak)),
    }
}

/// One line may read a tensor many times, as it would a weight.
pub(super) fn only_the_last(reading_calls: usize) -> Option<String> {
    (reading_calls > 1)
        .then(|| format!("only the last of {reading_calls} calls there that read it"))
}

/// A sentence for each memory that gains, or else one for all.
pub fn freeing_all(gains: &[(Memory, Bytes)], within: &str) -> Vec<(Option<Memory>, String)> {
    let sentence =
        |gain, peak: &str| format!("Freeing all {}.", effect(gain, &format!("{peak}{within}")));
    let gaining = gains.iter().filter(|(_, gain)| gain.0 > 0);
    let all =
        Vec::from_iter(gaining.map(|&(m, gain)| (Some(m), sentence(gain, &format!("{m} peak")))));
    if all.is_empty() { vec![(None, sentence(Bytes(0), "peak"))] } else { all }
}

impl Peak {
    /// How many tensors are kept too long, and what freeing them all gains. `within` is what
    /// [`MemoryReport::within`] says of its scope.
    pub(in crate::memory) fn advice(&self, within: &str) -> String {
        let (memory, gain) =
            (self.memory, effect(self.off_peak_if_all_freed, &format!("peak{within}")));
        match self.late_tensors {
            0 => format!("No tensor stays in {memory}{within} past its last use."),
            late => format!(
                "Kept in {memory} past their last use: {}. Freeing all {gain}.",
                counted(late, "tensor")
            ),
        }
    }
}

impl MemoryReport {
    /// The words that tell a scope's peak from the whole run's, which has none.
    pub(in crate::memory) fn within(&self, scope: Scope) -> String {
        let device = scope.device.filter(|_| self.devices.len() > 1);
        let is_part = scope.positions().len() < self.operations.len();
        let range = if is_part { " in this range" } else { "" };
        device.map(|id| format!(" of device {id}")).unwrap_or_default() + range
    }

    pub(in crate::memory) fn advice(&self, saving: &Saving<'_>) -> Advice {
        let Saving { buffer, off_peak, .. } = *saving;
        let why = match saving.peak_operation.filter(|_| off_peak.0 == 0) {
            Some(_) if saving.idle_at_peak => ", since another operation is as full".to_owned(),
            Some(id) => format!(", since it does not lie idle in operation {id}"),
            None => String::new(),
        };
        let peak = format!("{} peak{}", buffer.memory, self.within(saving.scope));
        let mut gain = format!("That {}{why}.", effect(off_peak, &peak));
        gain.extend(
            saving.alone.map(|alone| format!(" This one alone {}.", effect(alone, "peak"))),
        );
        let notes = [
            saving.read_as_view.then_some("That call is the last to read its buffer."),
            (buffer.freed == Freed::Never)
                .then_some("A use after the capture ended cannot be seen."),
        ];
        Advice {
            action: match saving.tensors as u64 {
                ..=1 => "Free it after".to_owned(),
                all => format!("Free it and {} alike after", thousands(all - 1)),
            },
            after: self.reference(buffer.last_use),
            gain,
            warning: only_the_last(self.reading_calls(buffer))
                .map(|last| format!("Free it after {last}.")),
            notes: notes.into_iter().flatten().collect(),
        }
    }
}
