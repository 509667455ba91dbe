/** The functions inside an operation, with what each allocated. */

import { lazy, Suspense, useState } from "react";
import type { ReactNode } from "react";

import type { Entry, OperationView } from "../../api/generated/operations";
import { classes, count, micros } from "../../format";
import { useChoice } from "../../state/address";
import { Segments } from "../../ui/controls";
import { Section } from "../../ui/layout";
import { Badge } from "../../ui/marks";
import { Folded } from "./Invocation";
import styles from "./operations.module.css";
import { FollowTensor, IdleReshape, MEMORY_NAMES, More, useAddressFormat } from "./parts";

export type FunctionEntry = Extract<Entry, { kind: "function" }>;

// Its layout library is large.
const CallGraph = lazy(() => import("./CallGraph"));

const DEEPEST_INDENT = 12;

export function CallTree({ one }: { one: OperationView }): ReactNode {
  const [form, setForm] = useChoice("inside", ["tree", "graph"]);
  const { calls } = one;
  if (!calls?.total) {
    return <p className="quiet">It has no readable captured graph, so its inside is unknown.</p>;
  }
  const specs = new Map(one.inner_tensors);
  const choices = [
    ["tree", "Tree"],
    ["graph", "Graph"],
  ] as const;
  return (
    <Section
      title="Device operations"
      note={<Segments label="Form" value={form} choices={choices} onChange={setForm} />}
    >
      {form === "graph" ? (
        <Suspense>
          <CallGraph entries={calls.shown} specs={specs} />
        </Suspense>
      ) : (
        <table className={styles.tree}>
          <thead>
            <tr>
              <th>Call</th>
              <th className="number">Host time</th>
              <th className="number">Bytes a bank</th>
              <th className="number" title="The running total, without circular buffers">
                L1 buffers
              </th>
            </tr>
          </thead>
          <tbody>
            {calls.shown.map((entry, index) =>
              entry.kind === "function" ? (
                <FunctionRows key={index} entry={entry} specs={specs} />
              ) : (
                <ChangeRow key={index} entry={entry} />
              ),
            )}
          </tbody>
        </table>
      )}
      <More of={calls} />
    </Section>
  );
}

function indent(depth: number): { paddingLeft: number } {
  return { paddingLeft: 16 * Math.min(depth, DEEPEST_INDENT) };
}

function ChangeRow({ entry }: { entry: Exclude<Entry, FunctionEntry> }): ReactNode {
  const address = useAddressFormat();
  return (
    <tr className="quiet">
      <td style={indent(entry.depth)}>
        {entry.kind} {MEMORY_NAMES[entry.memory]} at {address(entry.address)}
      </td>
      <td />
      <td className="number">{(entry.kind === "free" ? "-" : "+") + count(entry.bytes)}</td>
      <td className="number">{entry.memory === "l1" && count(entry.l1_buffers)}</td>
    </tr>
  );
}

interface FunctionProps {
  entry: FunctionEntry;
  specs: Map<number, string>;
}

function FunctionRows({ entry, specs }: FunctionProps): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const { circular_basis: basis, inputs, outputs } = entry;
  const tensors = (ids: number[]) =>
    ids.map((id, index) =>
      specs.has(id) ? (
        <span key={index}>
          <FollowTensor id={id} title={specs.get(id)} />{" "}
        </span>
      ) : (
        `tensor ${id} `
      ),
    );
  const inside = indent(entry.depth + 1);
  return (
    <>
      <tr>
        <td style={indent(entry.depth)}>
          <span className={classes(basis !== "no_program" && styles.launch)}>{entry.name}</span>{" "}
          <span className="quiet">
            {tensors(inputs)}
            {outputs.length > 0 && "→ "}
            {tensors(outputs)}
          </span>
          {!entry.completed && <Badge tone="bad">threw</Badge>}
          {entry.idle_reshape && <IdleReshape />}
          {entry.arguments.length > 0 && (
            <button className="plain quiet" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
              arguments
            </button>
          )}
        </td>
        <td className="number quiet">{entry.host_ns !== null && micros(entry.host_ns / 1000)}</td>
        <td />
        <td />
      </tr>
      {isOpen &&
        entry.arguments.map((argument, index) => (
          <tr key={index}>
            <td colSpan={4} style={inside}>
              <Folded text={argument} />
            </td>
          </tr>
        ))}
      {basis !== "no_program" && (
        <tr className="quiet">
          <td style={inside}>
            circular buffers{basis === "unknown" ? ", not recorded" : " of the fullest core"}
            {basis === "inferred" && ", inferred from an identical launch"}
          </td>
          <td />
          <td className="number">{count(entry.circular_bytes)}</td>
          <td />
        </tr>
      )}
    </>
  );
}
