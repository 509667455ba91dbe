/** The graph's parts as text. */

import type { BriefTensor, Fold, ShownNode, Sum } from "../../api/generated/graph";
import { atLeast, count, micros, plural } from "../../format";

export function timeOf(sum: Sum): string {
  return atLeast(micros(sum.micros), sum.complete || sum.micros === null);
}

export function tensorText({ shape, dtype, memory }: Omit<BriefTensor, "id">): string {
  const type = dtype
    .toLowerCase()
    .replace(/^bfloat(\d+)(_b)?$/, (_, n, b) => (b ? "bfp" : "bf") + n);
  const size = shape.replace(/[[\]]/g, "").replaceAll(", ", "×");
  return [size, type, memory?.toUpperCase()].filter(Boolean).join(" ");
}

export function foldName({ first_copy, last_copy, copies }: Fold): string {
  if (first_copy === last_copy) return `Repeat ${count(first_copy)} of ${count(copies)}`;
  const isAll = last_copy - first_copy + 1 === copies;
  return isAll
    ? plural(copies, "repeat")
    : `Repeats ${first_copy}–${last_copy} of ${count(copies)}`;
}

/** The inputs that have no wire. */
export function unwired({ loads, outside, far_writers: [named, all] }: ShownNode): string {
  const more = all > named.length ? ` +${all - named.length}` : "";
  const parts = [
    all > 0 && `from ${named.join(", ")}${more}`,
    loads > 0 && plural(loads, "load"),
    outside > 0 && `${count(outside)} outside`,
  ];
  return parts.filter(Boolean).join(" · ");
}
