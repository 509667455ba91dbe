/** The functions inside an operation, joined by the tensors that pass between them. */

import { graphlib, layout } from "@dagrejs/dagre";
import type { ReactNode } from "react";

import type { Entry } from "../../api/generated/operations";
import { useFollowing } from "../../state/shared";
import type { FunctionEntry } from "./CallTree";
import styles from "./operations.module.css";
import { shortName } from "./parts";

const MOST_FUNCTIONS = 60;
const LONGEST_LABEL = 44;
const [HEIGHT, CHARACTER_WIDTH] = [22, 6.6];

/** The device operations, and outside them the innermost functions that make a tensor. */
function steps(entries: Entry[]): FunctionEntry[] {
  const functions = entries.filter((entry) => entry.kind === "function");
  const isLaunch = (entry: FunctionEntry) => entry.circular_basis !== "no_program";
  let launchDepth = Infinity;
  return functions.filter((entry, index) => {
    if (entry.depth <= launchDepth) launchDepth = isLaunch(entry) ? entry.depth : Infinity;
    const isLeaf = (functions[index + 1]?.depth ?? 0) <= entry.depth;
    return isLaunch(entry) || (launchDepth === Infinity && isLeaf && entry.outputs.length > 0);
  });
}

interface Props {
  entries: Entry[];
  specs: Map<number, string>;
}

export default function CallGraph({ entries, specs }: Props): ReactNode {
  const following = useFollowing();
  const all = steps(entries);
  if (all.length === 0) return <p className="quiet">Nothing in it makes a tensor.</p>;
  const graph = new graphlib.Graph().setGraph({ ranksep: 18, nodesep: 14, marginx: 2, marginy: 2 });
  const add = (key: string, text: string, kind?: string) => {
    const label = text.length > LONGEST_LABEL ? `${text.slice(0, LONGEST_LABEL)}…` : text;
    graph.setNode(key, { label, kind, width: label.length * CHARACTER_WIDTH + 16, height: HEIGHT });
    return key;
  };
  const tensor = (id: number) =>
    add(`t${id}`, `${id} ${specs.get(id) ?? ""}`, following.hasTensor(id) ? "followed" : "tensor");
  all.slice(0, MOST_FUNCTIONS).forEach((step, index) => {
    const key = add(`f${index}`, shortName(step.name), step.completed ? "function" : "threw");
    step.inputs.forEach((id) => graph.setEdge(tensor(id), key, {}));
    step.outputs.forEach((id) => graph.setEdge(key, tensor(id), {}));
  });
  layout(graph);
  const { width, height } = graph.graph();
  return (
    <div className={styles.graph}>
      <svg
        role="img"
        aria-label="Device operations and their tensors"
        width={width}
        height={height}
      >
        {graph.edges().map((edge, index) => {
          const points: { x: number; y: number }[] = graph.edge(edge).points;
          return <polyline key={index} points={points.map(({ x, y }) => `${x},${y}`).join(" ")} />;
        })}
        {graph.nodes().map((key) => {
          const { x, y, width, label, kind } = graph.node(key);
          return (
            <g key={key} data-kind={kind}>
              <rect x={x - width / 2} y={y - HEIGHT / 2} width={width} height={HEIGHT} />
              <text x={x} y={y}>
                {label}
              </text>
            </g>
          );
        })}
      </svg>
      {all.length > MOST_FUNCTIONS && (
        <p className="quiet">Only the first {MOST_FUNCTIONS} functions are drawn.</p>
      )}
    </div>
  );
}
