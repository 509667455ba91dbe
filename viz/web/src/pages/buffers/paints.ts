/** The colours of the map and of the usage below it, and what they mean. */

import type { Paint, Parts } from "../../api/generated/buffers";
import { CIRCULAR_COLOR, LAYOUT_COLORS, ROLE_COLORS } from "../../ui/memoryColors";

type Meaning = readonly [token: string, name: string];

export const CIRCULAR: Meaning = [CIRCULAR_COLOR, "circular buffers"];

export const PAINTS: Record<Paint, Meaning> = {
  held: [ROLE_COLORS.operand, "still needed"],
  temporary: [ROLE_COLORS.temporary, "temporary"],
  unread: [ROLE_COLORS.unread, "never read"],
  idle: [ROLE_COLORS.stale, "past last use"],
  interleaved: [LAYOUT_COLORS.interleaved, "interleaved"],
  height_sharded: [LAYOUT_COLORS.height_sharded, "height-sharded"],
  width_sharded: [LAYOUT_COLORS.width_sharded, "width-sharded"],
  block_sharded: [LAYOUT_COLORS.block_sharded, "block-sharded"],
  other_sharded: [LAYOUT_COLORS.nd_sharded, "otherwise sharded"],
  unknown_layout: [LAYOUT_COLORS.unknown, "layout unknown"],
};

/** They go from the bottom of the stack, where what changes least lies. */
export const KINDS: readonly (readonly [keyof Parts, ...Meaning])[] = [
  ["unread", ROLE_COLORS.unread, "never read"],
  ["needed_later", ROLE_COLORS.needed_later, "needed later"],
  ["operands", ROLE_COLORS.operand, "inputs and outputs"],
  ["temporaries", ROLE_COLORS.temporary, "temporaries"],
  ["circular_buffers", ...CIRCULAR],
  ["stale", ROLE_COLORS.stale, "past last use"],
];
