//! Reads a captured graph's nodes, up to limits that bound the memory and time that it can take.

use std::fmt;

use serde::Deserializer;
use serde::de::{Error, SeqAccess, Visitor};

use super::graph::{Kind, Node};
use crate::text::thousands;

/// A node takes some 400 bytes, however short its text.
const MOST_NODES: u64 = 250_000;
const MOST_OPEN_FUNCTIONS: u64 = 1000;
/// This limits one program, on all its chips together.
const MOST_CIRCULAR_BUFFERS: u64 = 16_384;

pub(super) fn read_nodes(text: &str) -> serde_json::Result<Vec<Node<'_>>> {
    let mut json = serde_json::Deserializer::from_str(text);
    let nodes = json.deserialize_seq(Nodes)?;
    json.end().map(|()| nodes)
}

struct Nodes;

impl<'a> Visitor<'a> for Nodes {
    type Value = Vec<Node<'a>>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of nodes")
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut list: A) -> Result<Self::Value, A::Error> {
        let (mut nodes, mut open, mut circular) = (Vec::new(), 0_u64, 0);
        while let Some(node) = list.next_element::<Node<'a>>()? {
            match node.kind() {
                Kind::FunctionStart => open += 1,
                Kind::FunctionEnd => open = open.saturating_sub(1),
                Kind::CircularBuffer => circular += 1,
                Kind::ReleaseCircularBuffers => circular = 0,
                _ => {}
            }
            nodes.push(node);
            let counts = [
                (nodes.len() as u64, MOST_NODES, "nodes"),
                (open, MOST_OPEN_FUNCTIONS, "functions inside each other"),
                (circular, MOST_CIRCULAR_BUFFERS, "circular buffers at once"),
            ];
            if let Some((_, most, what)) = counts.iter().find(|(count, most, _)| count > most) {
                return Err(A::Error::custom(format!("more than {} {what}", thousands(*most))));
            }
        }
        Ok(nodes)
    }
}
