/** What a buffer's colour can say. Each entry is a colour's token and its meaning. */

import type { Block, MemoryLayout, Role } from "../../../api/generated/operations";
import { series } from "../../../state/theme";

export type Colouring = "role" | "layout" | "tensor";
type Entry = readonly [string, string];

export const CIRCULAR = "series-2";

export const ROLES: Record<Role, Entry> = {
  operand: ["series-0", "input or output"],
  temporary: ["series-4", "temporary"],
  needed_later: ["series-5", "needed later"],
  stale: ["series-1", "past last use"],
  unread: ["faint", "never read"],
};

const LAYOUTS: Record<MemoryLayout | "unknown", Entry> = {
  interleaved: ["series-0", "interleaved"],
  height_sharded: ["series-5", "height-sharded"],
  width_sharded: ["series-6", "width-sharded"],
  block_sharded: ["series-4", "block-sharded"],
  nd_sharded: ["series-7", "ND-sharded"],
  single_bank: ["series-3", "single bank"],
  unknown: ["faint", "layout unknown"],
};

export function layoutName(block: Block): string {
  return LAYOUTS[block.layout ?? "unknown"][1];
}

export function colourOf(block: Block, colouring: Colouring): Entry {
  if (colouring === "tensor") return [series(block.buffer), ""];
  return colouring === "role" ? ROLES[block.role] : LAYOUTS[block.layout ?? "unknown"];
}
