/** Why one op takes as long as it does, and the measurements behind that. */

import type { ReactNode } from "react";

import type { OpCounter, OpDetail, OpRow } from "../../api/generated/performance";
import { count, micros, percent, sentence, UNKNOWN } from "../../format";
import { Facts, Section } from "../../ui/layout";
import { Badge, Bar, Message } from "../../ui/marks";
import { Head } from "../../ui/table/Head";
import styles from "./performance.module.css";

const RISCS = ["brisc", "ncrisc", "trisc0", "trisc1", "trisc2", "erisc"] as const;

const BASES = {
  measured: "The row's times or counts show it",
  modelled: "The emulator's times or counts show it",
  inferred: "It rests on the tensors' sizes and on typical costs, so check it first",
};

export function Cause({ detail: { row, reason, to_record } }: { detail: OpDetail }): ReactNode {
  if (row.kind !== "device" || row.device_time_us === null) return null;
  return (
    <Section
      title={`Cause: ${row.cause ?? "unknown"}`}
      note={reason && <Badge title={BASES[reason[0]]}>{reason[0]}</Badge>}
    >
      <p>{reason?.[1] ?? "The row does not tell."}</p>
      <Times op={row} />
      {to_record && (
        <p className="quiet">
          <Message text={to_record} />
        </p>
      )}
    </Section>
  );
}

type Time = [name: string, us: number | null, color: string];

/** The bars are on one scale, so that what ends early shows. */
function Times({ op }: { op: OpRow }): ReactNode {
  const ofCores: Time[] = [
    ["Quickest core", op.core_min_us, "series-2"],
    ["Mean core", op.core_mean_us, "series-2"],
    ["Slowest core", op.core_max_us, "series-2"],
  ];
  const all: Time[] = [
    ...RISCS.map((risc): Time => [risc.toUpperCase(), op[`${risc}_us`], "series-0"]),
    ...((op.cores ?? 0) > 1 ? ofCores : []),
    ["Waits for input", op.input_wait_us, "series-1"],
    ["Waits for output", op.output_wait_us, "series-1"],
    ["Ideal", op.ideal_us, "series-7"],
  ];
  const known = all.filter(([, us]) => us !== null);
  if (known.length === 0) return null;
  const longest = Math.max(op.device_time_us ?? 0, ...known.map(([, us]) => us ?? 0)) || 1;
  const notes = [
    RISCS.some((risc) => op[`${risc}_us`] !== null) && "A RISC's time includes its waits.",
    op.input_wait_us !== null && "The waits are compute's, on the mean core.",
    op.ideal_us !== null && "Ideal is tt-metal's model.",
  ];
  return (
    <>
      <Facts
        of={known.map(([name, us, color]) => [
          name,
          <Bar share={(us ?? 0) / longest} color={color}>
            {micros(us)}
          </Bar>,
        ])}
      />
      <p className={styles.basis}>{notes.filter(Boolean).join(" ")}</p>
    </>
  );
}

export function Chips({ detail }: { detail: OpDetail }): ReactNode {
  const { chips, chips_verdict, row } = detail;
  if (chips.length < 2 && row.time_fault !== "implausible") return null;
  const us = (ns: number | null) => (ns === null ? null : ns / 1000);
  const longest = Math.max(1, ...chips.map(({ kernel_ns }) => kernel_ns ?? 0));
  return (
    <Section
      title={chips.length > 1 ? "Chips" : "Its row"}
      note={`as the CSV has ${chips.length > 1 ? "them" : "it"}`}
    >
      {chips_verdict && (
        <p>
          <Message text={chips_verdict} />
        </p>
      )}
      <table className={styles.bars}>
        <Head titles={["Chip", "ID", "Time", "Gap"]} />
        <tbody>
          {chips.map(({ id, device, kernel_ns, gap_ns }) => (
            <tr key={id}>
              <td>{device}</td>
              <td className="number quiet">{id}</td>
              <td className={styles.half}>
                <Bar share={(kernel_ns ?? 0) / longest}>{micros(us(kernel_ns))}</Bar>
              </td>
              <td className="number">{micros(us(gap_ns))}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </Section>
  );
}

export function Counters({ detail }: { detail: OpDetail }): ReactNode {
  const { counters, counters_finding: finding } = detail;
  if (counters.length === 0) return null;
  const stalls = counters.filter((counter) => counter.is_stall);
  const groups = [
    ["Busy", "series-2", counters.filter((counter) => counter.is_utilisation)],
    ["Stalls", "series-1", stalls.sort((a, b) => (b.typical ?? 0) - (a.typical ?? 0))],
    ["Rates", "series-0", counters.filter((it) => !it.is_stall && !it.is_utilisation)],
  ] as const;
  return (
    <Section title="Hardware counters">
      {finding && <p>{sentence(`on the busiest core, ${finding}`)}</p>}
      <table className={styles.bars}>
        {groups.map(
          ([title, color, members]) =>
            members.length > 0 && (
              <tbody key={title}>
                <tr>
                  <th>{title}</th>
                  <th className="number">Mean core</th>
                  <th className="number">Most</th>
                </tr>
                {members.map((counter) => (
                  <Counter key={counter.metric} counter={counter} color={color} />
                ))}
              </tbody>
            ),
        )}
      </table>
    </Section>
  );
}

function Counter({ counter, color }: { counter: OpCounter; color: string }): ReactNode {
  const { name, typical, min, median, max, full_grid, is_ratio } = counter;
  const figure = (value: number | null) => (is_ratio ? count(value, 2) : percent(value));
  return (
    <tr title={`Over the cores: ${figure(min)} to ${figure(max)}, median ${figure(median)}`}>
      <td>
        {name}
        {full_grid !== null && <div className={styles.basis}>{percent(full_grid)} of the grid</div>}
      </td>
      <td>
        <Bar share={is_ratio ? null : (typical ?? 0) / 100} color={color}>
          {typical === null ? UNKNOWN : figure(typical)}
        </Bar>
      </td>
      <td className="number">{figure(max)}</td>
    </tr>
  );
}
