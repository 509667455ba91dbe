/** Draws the columns that the server declares. Only those with more than a figure are named here. */

import type { ReactNode } from "react";

import type { OpRow, OpsColumn, OpsFormat, Summary } from "../../api/generated/performance";
import { bytes, count, micros, percent, UNKNOWN } from "../../format";
import { OperationLink } from "../../ui/links";
import { Bar, Swatch } from "../../ui/marks";
import type { Column } from "../../ui/table/DataTable";
import { BoundBadge, CATEGORIES, l1Pressure, microseconds, placement, Word } from "./parts";

const FORMATS: Record<OpsFormat, (value: number) => string> = {
  id: String,
  count,
  microseconds,
  duration: micros,
  percent,
  rate: (value) => count(value, 1),
  text: String,
};

/** How much of the spare width these columns take. */
const GROWTH: Partial<Record<keyof OpRow, number>> = { name: 4, device_time_us: 1, advice: 3 };

/** These show in the Bound, Gap and Time columns. */
const SHOWN_ELSEWHERE = ["DRAM bound", "long gap", "trace", "host"];

const CELLS: Partial<Record<keyof OpRow, (op: OpRow, summary: Summary) => ReactNode>> = {
  id: (op) => <span className="quiet">{op.id}</span>,
  name: ({ name, category }) =>
    category === null ? (
      <b title={name}>⚑ {name}</b>
    ) : (
      <span title={name}>
        <Swatch color={CATEGORIES[category].color} />
        {name}
      </span>
    ),
  device_time_us: (op, { slowest_op }) =>
    op.kind === "host" ? (
      <span className="quiet">host {micros(op.host_time_us)}</span>
    ) : (
      <Bar
        share={(op.device_time_us ?? 0) / (slowest_op?.device_time_us || 1)}
        color={op.category ? CATEGORIES[op.category].color : undefined}
      >
        {microseconds(op.device_time_us)}
      </Bar>
    ),
  alike: ({ alike }) => alike && `×${count(alike.count)}`,
  gap_us: ({ kind, flags, gap_us }) =>
    kind === "device" && (
      <span className={flags.includes("long gap") ? "warn" : undefined}>{micros(gap_us)}</span>
    ),
  cores: (op, { partitioned }) =>
    op.kind === "device" && count(op.cores) + (partitioned ? `/${count(op.available_cores)}` : ""),
  bound: (op) => <BoundBadge bound={op.bound} />,
  cause: ({ cause, device_time_us }) =>
    cause ?? (device_time_us !== null && <span className="quiet">unknown</span>),
  memory: (op) => placement(op.memory),
  program_hash: (op) => <span className="mono">{op.program_hash}</span>,
  cache_hit: ({ cache_hit: hit }) => (hit === null ? UNKNOWN : hit ? "hit" : "miss"),
  l1: ({ l1 }) =>
    l1 && (
      <span
        title={`${bytes(l1.bytes)} a bank; the largest free block is ${bytes(l1.largest_free)}`}
      >
        <Bar share={(l1.percent ?? 0) / 100} color="heat">
          {l1Pressure(l1)}
        </Bar>
      </span>
    ),
  operation_id: ({ operation_id: id }) => id !== null && <OperationLink id={id} />,
  advice: ({ flags, advice }, { glossary }) =>
    [...flags, ...advice]
      .filter((word) => !SHOWN_ELSEWHERE.includes(word))
      .map((word) => (
        <Word key={word} word={word} glossary={glossary} isFlag={flags.includes(word)} />
      )),
};

function formatted(value: OpRow[keyof OpRow], format: OpsFormat): ReactNode {
  if (typeof value === "number") return FORMATS[format](value);
  if (typeof value === "boolean") return value ? "yes" : "no";
  return Array.isArray(value) ? value.join(" ") : typeof value === "string" && value;
}

export function drawn(column: OpsColumn, summary: Summary): Column<OpRow> {
  const { key, name, title, help, format, width } = column;
  const cell = CELLS[key] ?? ((op: OpRow) => formatted(op[key], format));
  const namesTheOp = key === "id" || key === "name";
  return {
    title,
    help: help || undefined,
    width,
    grow: GROWTH[key],
    numeric: format !== "text" && !namesTheOp,
    sort: name,
    cell: (op) => (namesTheOp || op.kind !== "signpost") && cell(op, summary),
  };
}
