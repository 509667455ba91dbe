/** A bar for each RISC: its work and waiting, or without line figures its kernel time. */

import type { ReactNode } from "react";

import { useApi } from "../../api/client";
import type { Listing, RiscSplit } from "../../api/generated/kernel";
import { count, percent } from "../../format";
import { Legend } from "../../ui/marks";
import { tint, USES } from "./CostCells";
import styles from "./Kernel.module.css";

export function RiscSplits({ listings }: { listings: Listing[] }): ReactNode {
  return (
    <section aria-label="Work and waiting" className={styles.riscs}>
      {listings.flatMap(({ kernel, riscs }) =>
        riscs.map((split) => <Split key={split.risc} kernel={kernel} split={split} />),
      )}
      <Legend of={USES} />
    </section>
  );
}

function Split({ kernel, split }: { kernel: string; split: RiscSplit }): ReactNode {
  const about = (split.inferred_percent ?? 0) >= 0.05 ? "~" : "";
  const shares = [split.work_percent, split.noc_wait_percent, split.buffer_wait_percent];
  const words = USES.map(
    ([, name], at) => `${name} ${at === 1 ? "" : about}${percent(shares[at])}`,
  );
  const remarks = [
    about && "~ is inferred: a compute RISC stalls while another waits for a buffer.",
    split.noc_wait_percent === null && "Nothing here tells waits for the NoC from work.",
    !split.complete && "Zones were dropped: these are shares of the recorded part.",
  ];
  const label = `${split.risc}: ${words.join(", ")}`;
  return (
    <div className={styles.risc} title={[label, ...remarks].filter(Boolean).join("\n")}>
      <span className="clip">
        {split.risc} <span className="quiet">{kernel}</span>
      </span>
      <span role="img" aria-label={label} className={styles.stack}>
        {USES.map(([color], at) => (
          <Piece key={color} color={color} share={shares[at] ?? 0}>
            {(shares[at] ?? 0) >= 19 && `${at === 1 ? "" : about}${count(shares[at])}%`}
          </Piece>
        ))}
      </span>
    </div>
  );
}

function Piece(props: { color: string; share: number; children?: ReactNode }): ReactNode {
  const background = tint(props.color);
  return <span style={{ width: `${props.share}%`, background }}>{props.children}</span>;
}

export function KernelTimes({ launch }: { launch: number }): ReactNode {
  const riscs = useApi("kernel/nodes", { launch }, { keepPrevious: true }).data?.riscs ?? [];
  const most = Math.max(1, ...riscs.map(({ max }) => max));
  if (!riscs.length) return null;
  return (
    <section aria-label="Kernel times" className={styles.riscs}>
      {riscs.slice(0, 8).map(({ risc, min, max }) => (
        <div key={risc} className={styles.time} title={`${count(min)} to ${count(max)} cycles`}>
          <span className="clip">{risc}</span>
          <span className={styles.stack}>
            <Piece color="series-0" share={(100 * min) / most} />
            <Piece color="series-5" share={(100 * (max - min)) / most} />
          </span>
          <span className="number">{count(max)}</span>
        </div>
      ))}
      {riscs.some(({ min, max }) => min < max) ? (
        <Legend
          of={[
            ["series-0", "fastest node"],
            ["series-5", "slowest node, in cycles"],
          ]}
        />
      ) : (
        <span className="quiet">Kernel time, in cycles</span>
      )}
    </section>
  );
}
