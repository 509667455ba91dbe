/** What the Tensors and Buffers pages call things. */

import type { Lifetime, Memory, MemoryLayout, TensorSpec } from "../../api/generated/tensors";
import { bytes, plural } from "../../format";

export const MEMORY_NAMES: Record<Memory | "host", string> = {
  l1: "L1",
  dram: "DRAM",
  l1_small: "L1 small",
  trace: "Trace",
  system: "System memory",
  host: "Host",
};

export const LAYOUT_NAMES: Record<MemoryLayout, string> = {
  interleaved: "interleaved",
  single_bank: "single bank",
  height_sharded: "height-sharded",
  width_sharded: "width-sharded",
  block_sharded: "block-sharded",
  nd_sharded: "ND-sharded",
};

/** What a size is counted in. */
export function bankOf(memory: Memory): string {
  return memory === "l1" || memory === "l1_small" ? "core" : "bank";
}

/** A buffer's size and memory. */
export function heldText(held: { bytes: number; memory: Memory }): string {
  return `${bytes(held.bytes)} a ${bankOf(held.memory)} in ${MEMORY_NAMES[held.memory]}`;
}

export function specText({ shape, dtype }: TensorSpec): string {
  return `${shape} ${dtype.toLowerCase()}`;
}

/** Drops the namespace and the ending that most of a C++ capture's names have. */
export function shortName(name: string): string {
  return name.replace(/^tt::tt_metal::(?=.)|(?<=.)DeviceOperation$/g, "");
}

/** Drops what nearly all names share. */
export function briefName(name: string): string {
  return name.replace(/^(ttnn|tt::tt_metal)(\.|::)/, "").replace(/(?<=.)DeviceOperation$/, "");
}

export function lifetimeText(life: Lifetime): string {
  const { first_operation: first, last_operation: last, freed, idle_operations: idle } = life;
  const span = first === last ? `operation ${first}` : `operations ${first} to ${last}`;
  if (freed === null) return `Used in ${span}; the report lists no buffer for it`;
  const ending = freed === "never" ? ", and never freed" : "";
  return `Held in ${span}${ending}${idle > 0 ? `; idle for ${plural(idle, "operation")}` : ""}`;
}
