//! What `Run` answers about a memory report that is small enough to work out by hand.
//!
//! Each of three layers makes `x`, sums it to `y`, and repeats that to `z`. L1 holds 30,000, then
//! 31,000, then 51,000 bytes, of which `x` lies idle.

use tempfile::TempDir;
use ttl_analysis::listing::Paging;
use ttl_analysis::memory::{
    BankView, BufferOrder, BufferQuery, GraphQuery, OperationQuery, OperationRange, Subject,
    TensorOrder, TensorQuery,
};
use ttl_analysis::{Error, Run};
use ttl_chip::Bytes;
use ttl_formats::memory_db::{
    BufferRecord, Call, Change, DeviceRecord, Frame, Memory, MemoryConfig, MemoryLayout,
    TensorPlace, TensorRecord, Writer,
};

/// Each step's name, and the address and size of its result.
const STEPS: [(&str, u64, u64); 3] = [
    ("ttnn.ones", 900_000, 30_000),
    ("ttnn.sum", 800_000, 1_000),
    ("ttnn.repeat", 700_000, 20_000),
];

/// Operation `n` makes tensor `n`. Every `x` is freed after the step at `free_x_after`.
fn layers(free_x_after: usize) -> (TempDir, Run) {
    let folder = tempfile::tempdir().unwrap();
    let mut writer = Writer::create(folder.path(), false, None).unwrap();
    let l1 = 100_000..1_000_000;
    writer.add_device(&DeviceRecord { id: 0, grid: [8, 8], l1_size: l1.end, l1 }).unwrap();
    let (device, memory, layout) = (0, Memory::L1, MemoryLayout::Interleaved);
    let config = MemoryConfig { memory: Some(memory), layout: Some(layout), shard_spec: None };
    let free = |step: usize| Change::Free { device, memory, address: STEPS[step].1 };
    let mut made = Vec::new();
    for (id, (step, (name, address, bytes))) in (1..=9).zip(STEPS.into_iter().enumerate().cycle()) {
        let place = Some(TensorPlace { device, address, config: config.clone() });
        let tensor = TensorRecord {
            id,
            shape: vec![bytes],
            dtype: "BFLOAT16".into(),
            layout: "TILE".into(),
            place,
        };
        let inputs = std::mem::replace(&mut made, vec![tensor]);
        let frame = Frame {
            file: "model.py".into(),
            line: step as u64 + 1,
            function: "layer".into(),
            code: String::new(),
        };
        let inputs = if step == 0 { Vec::new() } else { inputs };
        let call = Call {
            name: name.into(),
            stack: vec![frame],
            inputs,
            outputs: made.clone(),
            ..Call::default()
        };
        let buffer = BufferRecord {
            device,
            memory,
            address,
            layout,
            pages: 64,
            page_size: bytes,
            bytes_per_bank: bytes,
            banks: Vec::new(),
        };
        writer.operation(&call, &[Change::Allocate(buffer)]).unwrap();
        writer.between(&Vec::from_iter((step == free_x_after).then(|| free(0))));
        if step == 2 {
            writer.between(&[free(1), free(2)]);
        }
    }
    writer.finish().unwrap();
    let run = Run::open(folder.path()).unwrap();
    (folder, run)
}

#[test]
fn following_the_advice_gains_what_it_promises_and_silences_it() {
    let before = layers(2).1.pressure(BankView::default()).unwrap();
    assert_eq!(before.peak.bytes, Some(Bytes(51_000)));
    let [group] = &before.late[..] else { panic!("{:?}", before.late) };
    assert_eq!(group.advice.action, "Free it and 2 alike after");
    assert_eq!(group.advice.after.as_ref().unwrap().name, STEPS[1].0);
    assert_eq!(group.advice.gain, "That takes 20,000 B off the L1 peak.");

    let after = layers(1).1.pressure(BankView::default()).unwrap();
    assert_eq!(after.peak.bytes, Some(Bytes(31_000)));
    assert_eq!((after.late.len(), &*after.advice), (0, "No tensor stays in L1 past its last use."));
}

#[test]
fn one_layers_tensor_gains_only_with_those_of_the_others() {
    let (_folder, run) = layers(2);
    assert_eq!(
        run.tensor_story(4, OperationRange::default()).unwrap().advice.unwrap().gain,
        "That takes 20,000 B off the L1 peak. This one alone leaves the peak as it is."
    );
    assert!(run.tensor_story(5, OperationRange::default()).unwrap().advice.is_none());
}

#[test]
fn lists_are_narrowed_sorted_and_paged() {
    let (_folder, run) = layers(2);
    let later = OperationRange { first: Some(4), last: None };
    let followed = Subject { tensor: Some(5), buffer: None };

    let by_size = TensorQuery { sort: Some(TensorOrder::Size), ..TensorQuery::default() };
    let paging = Paging { offset: Some(1), limit: Some(3) };
    let window = run.tensors(later, by_size, paging, followed).unwrap();
    assert_eq!(Vec::from_iter(window.rows.iter().map(|row| row.id)), [8, 6, 9]);
    assert_eq!((window.matching, window.found), (6, Some(0)));

    let sort = Some(BufferOrder::MadeBy);
    let query = BufferQuery {
        filter: Some("REPEAT".into()),
        sort,
        descending: true,
        ..BufferQuery::default()
    };
    let view = BankView { last: Some(6), ..BankView::default() };
    let window = run.buffers(view, query, Paging::default(), followed).unwrap();
    assert_eq!(Vec::from_iter(window.rows.iter().flat_map(|row| row.tensor_id)), [6, 5, 3, 2]);
    assert_eq!(window.found, Some(1));

    let window =
        run.operations(later, OperationQuery::default(), Paging::default(), followed).unwrap();
    assert_eq!(Vec::from_iter(window.rows.iter().map(|row| row.id)), [5, 6]);
}

#[test]
fn what_the_report_lacks_is_named() {
    let (_folder, run) = layers(2);
    let outside = GraphQuery { op: Some(9), ..GraphQuery::default() };
    let graph =
        run.operation_graph(OperationRange { first: None, last: Some(3) }, outside).unwrap();
    for (error, words) in [
        (run.tensor_story(10, OperationRange::default()).unwrap_err(), "no tensor 10"),
        (
            run.pressure(BankView { device: Some(7), ..BankView::default() }).unwrap_err(),
            "on device 7",
        ),
        (graph.neighbourhood().unwrap_err(), "no operation 9 in this range"),
    ] {
        assert!(matches!(&error, Error::Absent(message) if message.contains(words)), "{error}");
    }
}
