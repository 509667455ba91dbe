/** The launch's traffic by tensor, and its races. */

import type { ReactNode } from "react";

import type { Annotated, RaceLines, TensorRow } from "../../api/generated/kernel";
import { bytes, count } from "../../format";
import { Section } from "../../ui/layout";
import { Badge, Message } from "../../ui/marks";
import { Empty } from "../../ui/states";
import styles from "./Kernel.module.css";
import { LineLink, LineLinks, lineName } from "./LineLinks";

export function Tensors({ source }: { source: Annotated }): ReactNode {
  const { tensors, races, savings_inferred: isInferred } = source;
  return (
    <div className={styles.scrolls}>
      {tensors.length ? (
        <Section
          title="Traffic by tensor"
          note={isInferred && "inferred from how often each line copies"}
          className={styles.tensors}
        >
          <table>
            <thead>
              <tr>
                <th>Tensor</th>
                <th>In</th>
                {["Size", "Read", "Written", "Nodes"].map((title) => (
                  <th key={title} className="number">
                    {title}
                  </th>
                ))}
                <th>Read at</th>
                <th>Written at</th>
              </tr>
            </thead>
            <tbody>
              {tensors.map((tensor, at) => (
                <Row key={at} {...tensor} races={races} />
              ))}
            </tbody>
          </table>
        </Section>
      ) : (
        <Empty>
          <Message text="These logs do not say which tensor each line copies, or not how often. `ttlc --auto-profile` records both, unless zones are dropped." />
        </Empty>
      )}
      {races.length > 0 && (
        <Section title="Races" className={styles.tensors}>
          {races.map((race, at) => (
            <div key={at}>
              <p>
                <Race race={race} />
              </p>
              <p className="quiet">
                <Message text={race.message} />
              </p>
            </div>
          ))}
        </Section>
      )}
    </div>
  );
}

function Row({ traffic, repeats, races }: TensorRow & { races: RaceLines[] }): ReactNode {
  const moved = (size: number, times: number | null) => (
    <td className="number">
      {times !== null && (
        <Badge tone="warn" title="So many times what would do, with each tile or row moved once">
          {count(times, 1)}×
        </Badge>
      )}{" "}
      {size > 0 && bytes(size)}
    </td>
  );
  return (
    <tr>
      <td>
        <code>{traffic.name}</code>{" "}
        <span className="quiet">
          {traffic.shape.join("×")} {traffic.dtype}
        </span>{" "}
        {races.some(({ tensor }) => tensor === traffic.name) && <Badge tone="bad">race</Badge>}
      </td>
      <td>{traffic.memory.toUpperCase()}</td>
      <td className="number">{bytes(traffic.bytes)}</td>
      {moved(traffic.read_bytes, repeats[0])}
      {moved(traffic.written_bytes, repeats[1])}
      <td className="number">{count(Math.max(traffic.reading_nodes, traffic.writing_nodes))}</td>
      <td>
        <LineLinks to={traffic.read_by} />
      </td>
      <td>
        <LineLinks to={traffic.written_by} />
      </td>
    </tr>
  );
}

export function Race({ race }: { race: RaceLines }): ReactNode {
  const { tensor, write, other, other_writes } = race;
  const part = <>a part of {tensor === null ? "a tensor" : <code>{tensor}</code>}</>;
  return lineName(write) === lineName(other) ? (
    <>
      Several nodes write {part} at <LineLink to={write} />.
    </>
  ) : (
    <>
      <LineLink to={write} /> writes {part} that <LineLink to={other} />{" "}
      {other_writes ? "writes too" : "reads"}.
    </>
  );
}
