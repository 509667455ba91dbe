/** All that lies along a lane, as one list for the drawing, the tips and the table. */

import type { BankMap, Block, Lane, Stage } from "../../../api/generated/operations";

export interface Item {
  kind: "buffer" | "crowd" | "gap" | "circular" | "region";
  start: number;
  end: number;
  name: string;
  block?: Block;
}

export function stageName(map: BankMap, stage: Stage): string {
  const failure = map.id === null ? "At the end" : "At the failure";
  return { before: "Before", during: "At its fullest", failure, after: "After" }[stage];
}

export function blockName({ tensor_id: id, buffer }: Block): string {
  return id === null ? `buffer ${buffer}` : `tensor ${id}`;
}

/** The parts of L1 that its allocator does not hand out. */
function regions({ memory, device: { l1, l1_small: small } }: BankMap): Item[] {
  if (memory !== "l1" || !l1) return [];
  const all: Item[] = [{ kind: "region", start: 0, end: l1.start, name: "reserved" }];
  if (small) all.push({ kind: "region", ...small, name: "L1 small" });
  return all.filter(({ start, end }) => start < end);
}

export function itemsOf(map: BankMap, lane: Lane): Item[] {
  const basis = map.circular_basis === "inferred" ? ", inferred" : "";
  const circular = lane.circular ? [lane.circular] : [];
  return [
    ...regions(map),
    ...lane.gaps.map((gap): Item => ({ kind: "gap", ...gap, name: "free" })),
    ...lane.crowds.map((crowd): Item => ({ kind: "crowd", ...crowd, name: "smaller buffers" })),
    ...circular.map((at): Item => ({ kind: "circular", ...at, name: `circular buffers${basis}` })),
    ...lane.blocks.map((block): Item => ({
      kind: "buffer",
      start: block.address,
      end: block.address + block.bytes,
      name: blockName(block),
      block,
    })),
  ];
}
