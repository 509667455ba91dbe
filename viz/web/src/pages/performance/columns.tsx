/** Every column that the table of ops can show. */

import type { ReactNode } from "react";

import type { OpRow, OpsSort, Summary } from "../../api/generated/performance";
import { bytes, count, micros, percent, UNKNOWN } from "../../format";
import { OperationLink } from "../../ui/links";
import { Bar, Swatch } from "../../ui/marks";
import type { Column } from "../../ui/table/DataTable";
import {
  BoundBadge,
  CATEGORIES,
  l1Pressure,
  microseconds,
  optional,
  placement,
  RISCS,
  Word,
} from "./parts";

export interface OpsColumn extends Column<OpRow, OpsSort> {
  /** Its name in the address. */
  key: string;
  usual: boolean;
}

/** These show in the Bound, Gap and Time columns. */
const SHOWN_ELSEWHERE = ["DRAM bound", "long gap", "trace", "host"];

type Extras = Partial<Omit<OpsColumn, "cell">>;

function text(
  sort: OpsSort,
  title: string,
  width: number,
  cell: (op: OpRow) => ReactNode,
  extras: Extras = {},
): OpsColumn {
  const unlessSignpost = (op: OpRow) => op.kind !== "signpost" && cell(op);
  return { key: sort, sort, title, width, usual: false, cell: unlessSignpost, ...extras };
}

const figure: typeof text = (sort, title, width, cell, extras) =>
  text(sort, title, width, cell, { numeric: true, ...extras });

function Name({ op }: { op: OpRow }): ReactNode {
  if (op.category === null) return <b title={op.name}>⚑ {op.name}</b>;
  return (
    <span title={op.name}>
      <Swatch color={CATEGORIES[op.category].color} />
      {op.name}
    </span>
  );
}

function Time({ op, longest }: { op: OpRow; longest: number }): ReactNode {
  if (op.kind === "host") return <span className="quiet">host {micros(op.host_time_us)}</span>;
  const color = op.category ? CATEGORIES[op.category].color : undefined;
  return (
    <Bar share={(op.device_time_us ?? 0) / longest} color={color}>
      {microseconds(op.device_time_us)}
    </Bar>
  );
}

function Notes({ op, glossary }: { op: OpRow; glossary: Summary["glossary"] }): ReactNode {
  const words = [...op.flags, ...op.advice].filter((word) => !SHOWN_ELSEWHERE.includes(word));
  return words.map((word) => (
    <Word key={word} word={word} glossary={glossary} isFlag={op.flags.includes(word)} />
  ));
}

function Gap({ op }: { op: OpRow }): ReactNode {
  const className = op.flags.includes("long gap") ? "warn" : undefined;
  return op.kind === "device" && <span className={className}>{micros(op.gap_us)}</span>;
}

function L1({ op: { l1 } }: { op: OpRow }): ReactNode {
  if (!l1) return null;
  return (
    <span title={`${bytes(l1.bytes)} a bank; the largest free block is ${bytes(l1.largest_free)}`}>
      <Bar share={(l1.percent ?? 0) / 100} color="heat">
        {l1Pressure(l1)}
      </Bar>
    </span>
  );
}

function blocks({ matmul }: OpRow): string {
  if (matmul?.inner_block == null && matmul?.subblock_height == null) return "";
  const subblock = `${count(matmul.subblock_height)}x${count(matmul.subblock_width)}`;
  return `${count(matmul.inner_block)}, ${subblock}${matmul.dram_sharded ? ", DRAM" : ""}`;
}

export function opsColumns(summary: Summary): OpsColumn[] {
  const longest = summary.slowest[0]?.device_time_us || 1;
  const isLinked = summary.link !== null;
  const usual = true;
  const cores = (op: OpRow) =>
    count(op.cores) + (summary.partitioned ? `/${count(op.available_cores)}` : "");
  const oneDigit = (value: number | null | undefined) => count(value, 1);
  return [
    {
      key: "id",
      sort: "order",
      title: "ID",
      help: "The row's ID in ttl-trace ops. It sorts in the order of the run",
      width: 54,
      usual,
      cell: (op) => <span className="quiet">{op.id}</span>,
    },
    {
      key: "name",
      sort: "name",
      title: "Op",
      width: 200,
      grow: 4,
      usual,
      cell: (op) => <Name op={op} />,
    },
    text("category", "Category", 84, (op) => op.category),
    figure("chip", "Chip", 50, (op) => op.device, {
      usual: summary.totals.chips > 1,
      help: "Of merged chips, the slowest; for a collective, the first",
    }),
    figure("chip", "Sub-device", 80, (op) => op.sub_device, { key: "sub_device", sort: undefined }),
    figure("time", "Time µs", 100, (op) => <Time op={op} longest={longest} />, {
      usual,
      grow: 1,
      help: "From the kernel's earliest start to its latest end on any node",
    }),
    figure("share", "Share", 62, (op) => op.kind === "device" && percent(op.kernel_percent), {
      usual,
      help: "Of the summed device time, without gaps",
    }),
    figure("count", "Alike", 58, (op) => op.alike && `×${count(op.alike.count)}`, {
      help: "Ops with the same name, tensors, cores and fidelity",
    }),
    figure("gap", "Gap", 72, (op) => <Gap op={op} />, {
      usual,
      help: "How long the chip stood idle before the op. Long gaps are marked",
    }),
    figure("total", "With gap", 80, (op) => optional(op.total_percent), {
      help: "Time and gap, of all times and gaps",
    }),
    figure("host", "Host time", 84, (op) => micros(op.host_time_us)),
    figure("cores", "Cores", 64, (op) => op.kind === "device" && cores(op), {
      usual,
      help: "The cores that it used and, where that differs by op, those it could use",
    }),
    figure("dram", "DRAM", 66, (op) => optional(op.dram_percent), {
      usual,
      help: "The least DRAM traffic over the time, of the peak: a lower bound",
    }),
    figure("dram_rate", "GB/s", 62, (op) => optional(op.dram_gb_per_s, oneDigit), {
      help: "The least DRAM traffic over the time: a lower bound",
    }),
    figure("flops", "FLOPs", 66, (op) => optional(op.flops_percent), {
      usual,
      help: "Of the peak of the cores used, at the op's fidelity. Matmuls and convolutions only",
    }),
    figure("tflops", "TFLOPs", 72, (op) => optional(op.tflops, oneDigit)),
    figure("ideal", "Ideal µs", 78, (op) => optional(op.ideal_us, microseconds), {
      help: "By tt-metal's performance model",
    }),
    figure("utilisation", "Utilisation", 88, (op) => optional(op.utilisation_percent), {
      help: "The ideal time on the cores used, of the time, for matmuls and convolutions. The ideal counts memory traffic too, so it can pass 100%",
    }),
    text("bound", "Bound", 66, (op) => <BoundBadge bound={op.bound} />, {
      usual,
      help: "From 65% of a peak; SLOW is a matmul below both",
    }),
    text("fidelity", "Fidelity", 68, (op) => op.math_fidelity, { usual }),
    text("types", "Types", 160, (op) => op.datatypes),
    text("memory", "Input memory", 132, (op) => placement(op.memory), { help: "Of input 0" }),
    text("name", "Blocks", 104, blocks, {
      key: "blocks",
      sort: undefined,
      help: "A matmul's inner block and output subblock, and whether it is DRAM-sharded",
    }),
    ...RISCS.map((risc, index) =>
      figure(risc.toLowerCase() as Lowercase<typeof risc>, `${risc} µs`, 88, (op) =>
        optional(op.risc_times_us[index], microseconds),
      ),
    ),
    text("hash", "Hash", 170, (op) => <span className="mono">{op.program_hash}</span>),
    text(
      "cache",
      "Cache",
      62,
      (op) => (op.cache_hit === null ? UNKNOWN : op.cache_hit ? "hit" : "miss"),
      {
        help: "Whether its program was in the program cache",
      },
    ),
    figure("call", "Call", 76, (op) => op.call_count, { help: "The global call count" }),
    ...(isLinked
      ? [
          figure("l1", "L1", 84, (op) => <L1 op={op} />, {
            usual,
            help: "How full L1 is at the fullest moment of its operation, circular buffers included",
          }),
          figure(
            "operation",
            "Operation",
            76,
            (op) => op.operation_id !== null && <OperationLink id={op.operation_id} />,
            { usual, help: "In the memory report" },
          ),
        ]
      : []),
    figure("saving", "Could save", 86, (op) => optional(op.saving_us || null, micros), {
      usual,
      help: "The most that one piece of advice could save of its device time: a modelled best case",
    }),
    text("name", "Flags and advice", 130, (op) => <Notes op={op} glossary={summary.glossary} />, {
      key: "notes",
      sort: undefined,
      grow: 3,
      usual,
    }),
  ];
}
