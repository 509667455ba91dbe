/** Small pieces that the views share. */

import type { ReactNode } from "react";

import type { Bound, Category, L1Pressure, Summary } from "../../api/generated/performance";
import { atLeast, bytes, count, percent } from "../../format";
import { setParams, useNumber } from "../../state/address";
import { Badge } from "../../ui/marks";
import { NumberField } from "../../ui/NumberField";

export const CATEGORIES: Record<Category, { color: string; name: string }> = {
  Compute: { color: "series-0", name: "Compute" },
  TM: { color: "series-1", name: "Shape, layout or type (TM)" },
  DM: { color: "series-2", name: "Data movement (DM)" },
  CCL: { color: "series-4", name: "Between chips (CCL)" },
  Host: { color: "series-3", name: "Host" },
  Other: { color: "series-7", name: "Other" },
};

/** Spells a time for a column of microseconds. */
export function microseconds(value: number | null | undefined): string {
  return count(value, value != null && Math.abs(value) < 1 ? 2 : 1);
}

/** A figure that most ops do not have is left blank. */
export function optional(value: number | null | undefined, format = percent): string {
  return value == null ? "" : format(value);
}

/** `L1_HEIGHT_SHARDED` as `L1 height sharded`. */
export function placement(text: string | null): string {
  const words = (text ?? "").replaceAll("_", " ").toLowerCase();
  return words.replace(/^(dram|l1)\b/, (memory) => memory.toUpperCase());
}

export function l1Pressure(l1: L1Pressure): string {
  const figure = l1.percent === null ? bytes(l1.bytes) : percent(l1.percent);
  return atLeast(figure, l1.circular_basis !== "unknown");
}

const BOUND_TONES = {
  DRAM: "accent",
  FLOP: "good",
  BOTH: "good",
  SLOW: "warn",
  HOST: "bad",
} as const;

export function BoundBadge({ bound }: { bound: Bound | null }): ReactNode {
  return bound && <Badge tone={BOUND_TONES[bound]}>{bound}</Badge>;
}

interface WordProps {
  word: string;
  glossary: Summary["glossary"];
  isFlag?: boolean;
}

/** A flag or a piece of advice, which explains itself on hovering. */
export function Word({ word, glossary, isFlag }: WordProps): ReactNode {
  const term = glossary.find((term) => term.word === word);
  return (
    <Badge tone={term?.is_fault ? "bad" : isFlag ? "warn" : undefined} title={term?.meaning}>
      {word}
    </Badge>
  );
}

/** A button that reads as a link, and wraps with its sentence. */
export function Action({ run, children }: { run: () => void; children: ReactNode }): ReactNode {
  return (
    <button className="link wraps" onClick={run}>
      {children}
    </button>
  );
}

interface FieldProps {
  label: string;
  /** The parameter of the address that it holds. */
  name: string;
  placeholder?: string | number;
  whole?: boolean;
  min?: number;
  max?: number;
}

export function ParamField({ name, ...rest }: FieldProps): ReactNode {
  const [value] = useNumber(name);
  const set = (value: number | null) => setParams({ [name]: value }, { push: true });
  return <NumberField {...rest} value={value} onChange={set} />;
}
