/** An operation's rows in the ops CSV, and the way down to their kernels. */

import type { ReactNode } from "react";

import { useApi } from "../../api/client";
import type { KernelRow, Kernels as Linked } from "../../api/generated/operations";
import { count, micros, percent } from "../../format";
import { Facts, Section } from "../../ui/layout";
import { PageLink } from "../../ui/links";
import { RowWays } from "../../ui/RowWays";
import { Badge, OriginBadge } from "../../ui/marks";
import { Problem } from "../../ui/states";
import { Head } from "../../ui/table/Head";
import styles from "./operations.module.css";
import { kernelTime, More, shortName } from "./parts";

function WithRows({
  id,
  children,
}: {
  id: number;
  children: (rows: Linked) => ReactNode;
}): ReactNode {
  const { data, error } = useApi("operations/kernels", { id }, { keepPrevious: true });
  if (error) return <Problem error={error} />;
  if (!data || data.rows.total === 0) return null;
  const note = (
    <>
      <span>{kernelTime(data.time)}</span>
      <span title={data.coverage}>
        {data.method === "order"
          ? "linked by the order of names (inferred)"
          : "linked by call count"}
      </span>
      <OriginBadge origin={data.origin} />
    </>
  );
  return (
    <Section title="On the device" note={note}>
      {children(data)}
      <More of={data.rows} />
    </Section>
  );
}

export function Kernels({ id }: { id: number }): ReactNode {
  return (
    <WithRows id={id}>
      {({ rows }) => (
        <table>
          <Head titles={["Op", "Time", "Of the run", "Cores", "DRAM", "FLOPs", ""]} />
          <tbody>
            {rows.shown.map((row) => (
              <tr key={row.id}>
                <td className="clip" title={row.op_code}>
                  {shortName(row.op_code)} {row.chips > 1 && <Badge>{row.chips} chips</Badge>}
                  {row.bound && <Badge title="What holds it back">{row.bound}</Badge>}
                </td>
                <td className="number">{micros(row.device_time_us)}</td>
                <td className="number">{percent(row.kernel_percent)}</td>
                <td className="number">{count(row.cores)}</td>
                <td className="number">{percent(row.dram_percent)}</td>
                <td className="number">{percent(row.flops_percent)}</td>
                <td className="number">
                  <Ways row={row} />
                </td>
              </tr>
            ))}
          </tbody>
        </table>
      )}
    </WithRows>
  );
}

/** The same for a narrow place. */
export function KernelLinks({ id }: { id: number }): ReactNode {
  const facts = (row: KernelRow): [string, ReactNode] => [
    micros(row.device_time_us),
    <>
      {shortName(row.op_code)} <Ways row={row} />
    </>,
  ];
  return <WithRows id={id}>{({ rows }) => <Facts of={rows.shown.map(facts)} />}</WithRows>;
}

function Ways({ row }: { row: KernelRow }): ReactNode {
  return (
    <span className={styles.links}>
      <PageLink to="/performance" params={{ row: row.id }}>
        Performance
      </PageLink>
      <RowWays row={row.id} />
    </span>
  );
}
