//! Seeded property tests of the parsers: every spelling gives the same, and no text a panic.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};
use ttl_chip::Bytes;

use super::activity::{Activities, Event};
use super::read::graph::Graph;
use super::{CoreRange, CoreSet, Device, Memory, MemoryConfig, MemoryLayout, ShardSpec, call_tree};

fn corners() -> impl Strategy<Value = Vec<[u16; 4]>> {
    let range = [0..4_u16, 0..4, 4..8, 4..8];
    prop::collection::vec(range, 1..4)
}

/// A config in each of the ways that TT-NN has printed one.
fn spellings(corners: &[[u16; 4]], [h, w]: [u64; 2], order: &str) -> Vec<String> {
    let grid =
        |one: fn(&[u16; 4]) -> String| corners.iter().map(one).collect::<Vec<_>>().join(", ");
    let old = grid(|[a, b, c, d]| format!("[(x={a},y={b}) - (x={c},y={d})]"));
    let new =
        grid(|[a, b, c, d]| format!(r#"{{"start":{{"x":{a},"y":{b}}},"end":{{"x":{c},"y":{d}}}"#));
    let order = format!("ShardOrientation::{order}");
    let nd = format!(r#"{{"shard_shape":[{h}, {w}],"grid":[{new}}}],"orientation":"{order}"}}"#);
    let specs = [
        format!("ShardSpec(grid={{{old}}},shape={{{h}, {w}}},orientation={order},halo=0)"),
        format!("ShardSpec(grid={{{old}}},shape={{{h}, {w}}},orientation={order},mode=PHYSICAL)"),
        format!(
            "ShardSpec{{grid=[{new}], shape=[{h}, {w}], orientation={order}}},nd_shard_spec={nd}"
        ),
        format!("std::nullopt,nd_shard_spec={nd},created_with_nd_shard_spec=1"),
    ];
    let whole = specs.map(|spec| {
        format!(
            "tt::tt_metal::MemoryConfig(memory_layout=TensorMemoryLayout::BLOCK_SHARDED,\
             buffer_type=BufferType::L1,shard_spec={spec})"
        )
    });
    whole.iter().flat_map(|text| [text.clone(), text.replace(',', ";")]).collect()
}

fn any_node() -> impl Strategy<Value = Value> {
    let kinds = vec![
        "function_start",
        "function_end",
        "tensor",
        "buffer_allocate",
        "buffer_deallocate",
        "circular_buffer_allocate",
        "circular_buffer_deallocate_all",
    ];
    let names = prop::sample::select(vec!["Matmul", "Halo", "ttnn.add", "a::b", ""]);
    let number =
        || prop_oneof![(0..9_u64).prop_map(Value::from), any::<i64>().prop_map(Value::from)];
    (prop::sample::select(kinds), names, number(), number()).prop_map(|(kind, name, a, b)| {
        let params = json!({"name": name, "address": a, "size": b, "type": "L1", "tensor_id": a});
        json!({"node_type": kind, "params": params, "connections": [a], "input_tensors": [b]})
    })
}

fn activities(text: &str) -> Option<Activities> {
    let graph = Graph::parse(text).ok()?;
    let mut activities = Activities { all: vec![None], ..Activities::default() };
    activities.add(0, &graph);
    activities.infer_circular_buffers();
    let launches = activities.all[0].as_ref().map_or(&[][..], |activity| &activity.launches);
    call_tree::build(&graph, launches, &Device::default(), &[], Bytes(0));
    Some(activities)
}

proptest! {
    #![proptest_config(Config {
        rng_seed: RngSeed::Fixed(8),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn every_spelling_of_a_shard_spec_gives_the_same(
        corners in corners(), shape in [1..9999_u64, 1..9999], column_major: bool,
    ) {
        let grid = CoreSet(corners.iter().copied().map(CoreRange::new).collect());
        let expected = MemoryConfig {
            memory: Some(Memory::L1),
            layout: Some(MemoryLayout::BlockSharded),
            shard_spec: Some(ShardSpec { grid, shape: shape.into(), column_major }),
        };
        let texts = spellings(&corners, shape, if column_major { "COL_MAJOR" } else { "ROW_MAJOR" });
        for text in texts.into_iter().chain([expected.as_printed()]) {
            prop_assert_eq!(MemoryConfig::parse(&text), Some(expected.clone()), "{}", text);
        }
    }

    #[test]
    fn a_spoilt_config_keeps_what_came_before_the_damage(
        corners in corners(), which in 0..8_usize, cut in 110..400_usize, junk in ".{0,9}",
    ) {
        let text = &spellings(&corners, [32, 64], "ROW_MAJOR")[which];
        let config = MemoryConfig::parse(&format!("{}{junk}", &text[..cut.min(text.len())]));
        prop_assert_eq!(config.and_then(|config| config.memory), Some(Memory::L1));
    }

    #[test]
    fn numbers_in_a_graph_may_be_strings(pages in 1..5000_u64, cores in 0..64_u64, quoted: bool) {
        let number = |n: u64| if quoted { json!(n.to_string()) } else { json!(n) };
        let params = json!({
            "address": number(4096), "size": number(pages * 2048), "page_size": number(2048),
            "num_cores": number(cores), "type": "L1",
        });
        let graph = json!([
            {"node_type": "capture_start", "params": null},
            {"node_type": "buffer_allocate", "params": params, "connections": [7]},
            {"name": "buffer_deallocate", "params": {"type": "L1"}, "connections": [7]},
        ]);
        let read = activities(&graph.to_string()).unwrap().all.remove(0).unwrap();
        let [Event::Allocate(made), Event::Free(freed)] = &read.events[..] else { panic!("{read:?}") };
        let banks = if cores == 0 { 64 } else { cores };
        let on_first_bank = (0..pages).filter(|page| page % banks == 0).count() as u64;
        prop_assert_eq!((made.address, made.bytes_per_bank(64)), (4096, on_first_bank * 2048));
        prop_assert_eq!(made, freed);
    }

    #[test]
    fn any_list_of_nodes_is_read_and_a_cut_one_refused(
        nodes in prop::collection::vec(any_node(), 0..30), cut: prop::sample::Index,
    ) {
        let text = Value::from(nodes).to_string();
        prop_assert!(activities(&text).is_some());
        prop_assert!(activities(&text[..cut.index(text.len())]).is_none());
    }
}
