/** What a buffer's colour can say. Each entry is a colour's token and its meaning. */

import type { Block, MemoryLayout, Role } from "../../../api/generated/operations";
import { series } from "../../../state/theme";
import { CIRCULAR_COLOR, LAYOUT_COLORS, ROLE_COLORS } from "../../../ui/memoryColors";

export type Colouring = "role" | "layout" | "tensor";
type Entry = readonly [string, string];

export const CIRCULAR = CIRCULAR_COLOR;

export const ROLES: Record<Role, Entry> = {
  operand: [ROLE_COLORS.operand, "input or output"],
  temporary: [ROLE_COLORS.temporary, "temporary"],
  needed_later: [ROLE_COLORS.needed_later, "needed later"],
  stale: [ROLE_COLORS.stale, "past last use"],
  unread: [ROLE_COLORS.unread, "never read"],
};

const LAYOUTS: Record<MemoryLayout | "unknown", Entry> = {
  interleaved: [LAYOUT_COLORS.interleaved, "interleaved"],
  height_sharded: [LAYOUT_COLORS.height_sharded, "height-sharded"],
  width_sharded: [LAYOUT_COLORS.width_sharded, "width-sharded"],
  block_sharded: [LAYOUT_COLORS.block_sharded, "block-sharded"],
  nd_sharded: [LAYOUT_COLORS.nd_sharded, "ND-sharded"],
  single_bank: [LAYOUT_COLORS.single_bank, "single bank"],
  unknown: [LAYOUT_COLORS.unknown, "layout unknown"],
};

export function layoutName(block: Block): string {
  return LAYOUTS[block.layout ?? "unknown"][1];
}

export function colourOf(block: Block, colouring: Colouring): Entry {
  if (colouring === "tensor") return [series(block.buffer), ""];
  return colouring === "role" ? ROLES[block.role] : LAYOUTS[block.layout ?? "unknown"];
}
