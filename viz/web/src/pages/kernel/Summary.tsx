/** The launch's part of `ttl-trace summary`: kernel times, NoC traffic and buffers. */

import type { ReactNode } from "react";

import { useApi } from "../../api/client";
import type { Buffer, ChipSummary, Traffic } from "../../api/generated/kernel";
import { atLeast, bytes, count, micros, percent, plural } from "../../format";
import { Columns, Facts, Section } from "../../ui/layout";
import { Message } from "../../ui/marks";
import { Loaded, Warnings } from "../../ui/states";
import styles from "./Kernel.module.css";

const SIZES_SHOWN = 6;

export function Summary({ launch }: { launch: number }): ReactNode {
  return (
    <Loaded query={useApi("kernel/summary", { launch })} what="the summary">
      {({ chip, programs, buffers, warnings }) => (
        <div className={styles.scrolls}>
          <Warnings of={warnings.filter(({ kind }) => kind !== "no_noc_traces")} />
          {programs.map((summary, index) => (
            <Columns key={index} width={340}>
              <Section
                title={programs.length > 1 ? `Launch on chip ${summary.program.chip}` : "Launch"}
              >
                <Facts
                  of={[
                    [
                      "Chip",
                      [chip.arch, chip.card, chip.freq_mhz && `${chip.freq_mhz} MHz`]
                        .filter(Boolean)
                        .join(", ") || null,
                    ],
                    ...factsOf(summary),
                  ]}
                />
              </Section>
              <Section title="Kernel time" note="cycles">
                <Table
                  titles={["RISC", "Fastest node", "Slowest node"]}
                  rows={Object.entries(summary.program.kernel_cycles).map(([risc, most]) => [
                    risc,
                    count(summary.program.kernel_cycles_min[risc]),
                    count(most),
                  ])}
                />
              </Section>
              <Section title="NoC traffic">
                {summary.traffic ? (
                  <Flows traffic={summary.traffic} complete={summary.program.complete} />
                ) : (
                  <p className="quiet">
                    <Message text="Not recorded. Run `ttlc --perf-dump`, or on a card set `TT_METAL_DEVICE_PROFILER_NOC_EVENTS=1`." />
                  </p>
                )}
              </Section>
            </Columns>
          ))}
          {buffers.length > 0 && <Buffers buffers={buffers} />}
        </div>
      )}
    </Loaded>
  );
}

function factsOf({ program, traffic, gb_per_s }: ChipSummary): [string, ReactNode][] {
  const { grid, duration_cycles, duration_us, bytes_per_cycle, complete } = program;
  const rate =
    gb_per_s === null ? `${count(bytes_per_cycle, 1)} B/cycle` : `${count(gb_per_s, 1)} GB/s`;
  const peak = program.dram_percent_of_peak;
  const byNoc = (counts: Traffic["noc_reads"]) =>
    Object.entries(counts)
      .map(([noc, n]) => `${count(n)} on ${noc}`)
      .join(", ") || "none";
  const sizes = Object.entries(traffic?.transfer_sizes ?? {})
    .sort((a, b) => (b[1] ?? 0) - (a[1] ?? 0))
    .map(([size, n]) => `${bytes(Number(size))} × ${count(n)}`);
  const more = sizes.length > SIZES_SHOWN ? ` and ${sizes.length - SIZES_SHOWN} more` : "";
  return [
    ["Run host ID", program.program_id],
    [
      "Grid",
      `${grid.join(" × ")}, ${plural(program.num_cores, "node")}${traffic ? " on the NoC" : ""}`,
    ],
    [
      "First start to last end",
      `${count(duration_cycles)} cycles${duration_us === null ? "" : ` (${micros(duration_us)})`}`,
    ],
    ["Bandwidth", bytes_per_cycle !== null && atLeast(rate, complete)],
    [
      "DRAM",
      peak !== null &&
        `${atLeast(percent(peak), complete)} of its peak, on ${plural(traffic?.dram_banks ?? 0, "bank")}`,
    ],
    ["Transfer sizes", sizes.length > 0 && sizes.slice(0, SIZES_SHOWN).join(", ") + more],
    [
      "Barriers",
      traffic &&
        (traffic.read_barriers === null
          ? "not recorded"
          : `${count(traffic.read_barriers)} read, ${count(traffic.write_barriers)} write`),
    ],
    ["Semaphore events", traffic?.semaphore_events ? count(traffic.semaphore_events) : null],
    ["Reads", traffic && byNoc(traffic.noc_reads)],
    ["Writes", traffic && byNoc(traffic.noc_writes)],
  ];
}

function Flows({ traffic: t, complete }: { traffic: Traffic; complete: boolean }): ReactNode {
  const flows: [string, number, number][] = [
    ["DRAM read", t.dram_bytes_read, t.dram_read_count],
    ["DRAM write", t.dram_bytes_written, t.dram_write_count],
    ["L1 read", t.l1_bytes_read, t.l1_read_count],
    ["L1 write", t.l1_bytes_written, t.l1_write_count],
    ["L1 multicast", t.multicast_bytes, t.multicast_count],
    ["To other chips", t.fabric_bytes, t.fabric_count],
    ["Host (PCIe)", t.host_bytes, t.host_count],
    ["Other", t.other_bytes, t.other_count],
  ];
  return (
    <Table
      titles={["", "Bytes", "Transfers"]}
      rows={flows
        .filter(([, , transfers], at) => at < 2 || transfers > 0)
        .map(([name, moved, n]) => [
          name,
          atLeast(bytes(moved), complete),
          atLeast(count(n), complete),
        ])}
    />
  );
}

function Buffers({ buffers }: { buffers: Buffer[] }): ReactNode {
  return (
    <Section title="Dataflow buffers" className={styles.buffers}>
      <Table
        titles={["Name", "Index", "Blocks", "Tiles a block", "Tile"]}
        rows={buffers.map((buffer) => [
          buffer.name + (buffer.added_by_compiler ? " (added by the compiler)" : ""),
          ...[buffer.index, buffer.block_count].map((n) => count(n)),
          count(buffer.block_tiles) +
            (buffer.block_elements ? ` (${count(buffer.block_elements)} elements)` : ""),
          bytes(buffer.tile_size),
        ])}
      />
    </Section>
  );
}

/** A name and its figures in each row. */
function Table({ titles, rows }: { titles: string[]; rows: string[][] }): ReactNode {
  const align = (at: number) => (at ? "number" : "clip");
  return (
    <table>
      <thead>
        <tr>
          {titles.map((title, at) => (
            <th key={at} className={align(at)}>
              {title}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((cells, index) => (
          <tr key={index}>
            {cells.map((cell, at) => (
              <td key={at} className={align(at)}>
                {cell}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
