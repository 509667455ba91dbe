//! `memory_cures`: why a memory is full, and what to change.

use serde_json::{Value, json};
use ttl_analysis::memory::{Advice, BankView, Failure, Peak, Resident};

use super::arguments::BufferType;
use super::call::{Answer, Call, Source};
use super::memory::{OfMemory, SIZE_UNIT};
use super::wording::{joined, operation, pick, place};

/// Each of its rows is a paragraph.
const USUAL_ROWS: u64 = 3;

pub fn advice(advice: &Advice) -> Value {
    let after = json!({"after": advice.after.as_ref().map(operation)});
    joined(pick(advice, "action gain warning notes"), after)
}

pub fn peak(peak: &Peak) -> Value {
    let figures = pick(peak, "bytes unlisted_bytes capacity complete circular_basis");
    joined(figures, json!({"operation": peak.operation.as_ref().map(operation)}))
}

fn resident(buffer: &Resident) -> Value {
    json!({
        "tensor_id": buffer.tensor_id,
        "tensor": buffer.tensor.as_ref().map(ToString::to_string),
        "bytes": buffer.bytes,
        "role": buffer.role,
        "made_by": buffer.made_by.as_ref().map(operation),
    })
}

pub fn failure(failure: &Failure) -> Value {
    let fields =
        "operation_id operation_name survived cause wanted free largest_free explanation cure";
    let at = place(failure.location.as_deref());
    let more = json!({"called_at": at, "buffer_type": BufferType::name(failure.memory)});
    joined(pick(failure, fields), more)
}

pub fn memory_cures(call: &mut Call<'_>, asked: OfMemory) -> Answer {
    let (run, report, about) = asked.which.open(call, Source::Held)?;
    let (failures, page) = (report.failures(), asked.page.usually(USUAL_ROWS));
    let memory = asked.buffer_type.map(|it| it.0).or(failures.first().map(|it| it.memory));
    let pressure = run.pressure(BankView { memory, ..BankView::default() })?;
    let fullest = &pressure.peak;
    let failures = Vec::from_iter(call.page("failures", failures, page).into_iter().map(|it| {
        let freed = Vec::from_iter(it.blockers.iter().filter(|b| it.to_free.contains(&b.buffer)));
        let freed = call.first("to_free", &freed, page.limit(), "raise `limit`");
        let freed = Value::from_iter(freed.iter().map(|buffer| resident(buffer)));
        joined(failure(it), json!({"to_free": freed}))
    }));
    let cures = call.page("cures", &pressure.late, page).into_iter().map(|late| {
        let tensor = late.buffer.tensor.as_ref().map(ToString::to_string);
        let which = json!({"tensor": tensor, "off_peak": late.off_peak});
        joined(joined(pick(&late.buffer, "tensor_id bytes"), which), advice(&late.advice))
    });
    let largest = call.page("largest_at_peak", &fullest.buffers, page).into_iter().map(resident);
    let errors = report.summary().errors;
    let errors = call.page("other_errors", &errors, page).into_iter();
    let errors = errors.map(|error| pick(error, "operation_id operation_name reason"));
    if asked.buffer_type.is_none() {
        call.leave_out("the peaks and cures of the other memories: pass `buffer_type`");
    }
    let answer = json!({
        "buffer_type": BufferType::name(fullest.memory),
        "size_unit": SIZE_UNIT,
        "failures": failures,
        "other_errors": Value::from_iter(errors),
        "peak": joined(peak(fullest), pick(fullest, "parts largest_free buffer_count")),
        "largest_at_peak": Value::from_iter(largest),
        "if_all_were_freed": pressure.advice,
        "cures": Value::from_iter(cures),
        "note": "A peak that is not `complete` is a lower bound. `unlisted_bytes` come on top of \
                 it, and are inferred from shapes.",
    });
    Ok(joined(answer, about))
}
