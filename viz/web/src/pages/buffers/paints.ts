/** The colours of the map and of the usage below it, and what they mean. */

import type { Paint, Parts } from "../../api/generated/buffers";

type Meaning = readonly [token: string, name: string];

export const CIRCULAR: Meaning = ["series-5", "circular buffers"];

export const PAINTS: Record<Paint, Meaning> = {
  held: ["series-0", "still needed"],
  temporary: ["series-4", "temporary"],
  unread: ["series-7", "never read"],
  idle: ["series-1", "past last use"],
  interleaved: ["series-0", "interleaved"],
  height_sharded: ["series-3", "height-sharded"],
  width_sharded: ["series-2", "width-sharded"],
  block_sharded: ["series-4", "block-sharded"],
  other_sharded: ["series-6", "otherwise sharded"],
  unknown_layout: ["faint", "layout unknown"],
};

/** From the bottom of the stack, where what changes least lies. */
export const KINDS: readonly (readonly [keyof Parts, ...Meaning])[] = [
  ["unread", "series-7", "never read"],
  ["needed_later", "series-2", "needed later"],
  ["operands", "series-0", "inputs and outputs"],
  ["temporaries", "series-4", "temporaries"],
  ["circular_buffers", ...CIRCULAR],
  ["stale", "series-1", "past last use"],
];
