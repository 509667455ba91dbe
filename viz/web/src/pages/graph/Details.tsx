/** Beside the graph: the selected operation, the followed tensor, the repeats and the slowest. */

import type { ReactNode } from "react";

import { useApi } from "../../api/client";
import type { Neighbourhood, Operand, GraphOutline, GraphRows } from "../../api/generated/graph";
import { count, fileLine, hex, micros, percent, plural } from "../../format";
import { goTo, setParams } from "../../state/address";
import { useKeys } from "../../state/keys";
import { follow, isInRange, useFollowing, useHas, useRange } from "../../state/shared";
import { Facts, Section } from "../../ui/layout";
import { briefName, heldText, specText } from "../../ui/lifetime/words";
import { OperationLink, PageLink, TensorLink } from "../../ui/links";
import { Badge, Bar } from "../../ui/marks";
import { OutsideRange } from "../../ui/OutsideRange";
import { Problem } from "../../ui/states";
import styles from "./Graph.module.css";
import { openFold, selectHere, shutFold, useGraphQuery } from "./settings";
import { foldName, tensorText, timeOf } from "./words";

const MOST_LISTED = 12;

export function Pick({ id, name }: { id: number; name?: string }): ReactNode {
  return (
    <button className="link" title={name} onClick={() => setParams({ op: id }, { push: true })}>
      {id} {name && briefName(name)}
    </button>
  );
}

export function Selected({ outline }: { outline: GraphOutline }): ReactNode {
  const query = useGraphQuery();
  const [range, op] = [useRange(), query.op ?? null];
  const enabled = op !== null && isInRange(range, op);
  const { data, error, isPlaceholderData } = useApi("graph/operation", query, {
    enabled,
    keepPrevious: true,
  });
  const shown = enabled ? data : undefined;
  const step = (to: number | null | undefined) => () => {
    if (!enabled) selectHere(outline.first_shown, outline);
    else if (to != null && !isPlaceholderData) selectHere(to, outline, false);
  };
  useKeys({
    j: step(shown?.next),
    k: step(shown?.previous),
    o: op === null ? undefined : () => goTo(`/operations/${op}`),
  });
  if (op !== null && !enabled) {
    return (
      <Section title="Operation" note={<PageLink to={`/operations/${op}`}>Open it</PageLink>}>
        <OutsideRange id={op} />
      </Section>
    );
  }
  if (error) return <Problem error={error} />;
  return shown ? <Operation operation={shown} outline={outline} /> : <Key />;
}

function Key(): ReactNode {
  return (
    <p className="quiet">
      Operations run from the top down, each with the tensor that it makes. Click one, or press{" "}
      <kbd>j</kbd>. Above a box stand its inputs with no edge: <i>from</i> a distant operation,
      collapsed <i>loads</i>, or tensors from <i>outside</i> the capture.
    </p>
  );
}

function Operation({
  operation,
  outline,
}: {
  operation: Neighbourhood;
  outline: GraphOutline;
}): ReactNode {
  const { id, name, location, time, programs, operands } = operation;
  const hasLogs = useHas("logs");
  const share = time.percent === null ? "" : `, ${percent(time.percent)}`;
  const taken = time.micros === null ? (time.complete ? "none" : "unknown") : timeOf(time) + share;
  return (
    <>
      <Section title="Operation" note={operation.failed && <Badge tone="bad">failed</Badge>}>
        <b>
          <OperationLink id={id} name={name} />
        </b>
        <Facts
          of={[
            [outline.clock === "device" ? "Device time" : "Host time", taken],
            ["Critical path", operation.critical ? "on it" : "not on it"],
            ["Called at", location && fileLine(location)],
            ["Code", location?.code ? <code key="code">{location.code}</code> : null],
          ]}
        />
      </Section>
      <Operands title="Inputs" of={operation.inputs} all={operands[0]} />
      <Operands title="Outputs" of={operation.outputs} all={operands[1]} />
      <Section title="Device operations">
        {!programs?.length && <p className="quiet">{programs ? "None" : "Not recorded"}</p>}
        {programs?.map(({ name, row, call, cores, micros: time }, index) => (
          <p key={index} className={styles.entry}>
            <span className="clip" title={name}>
              {row === null ? (
                name
              ) : (
                <PageLink to="/performance" params={{ row }}>
                  {name}
                </PageLink>
              )}
            </span>
            {cores !== null && <span className="quiet">{plural(cores, "core")}</span>}
            {row !== null && micros(time)}
            {hasLogs && call !== null && row !== null && (
              <PageLink to="/timeline" params={{ row }}>
                zones
              </PageLink>
            )}
          </p>
        ))}
      </Section>
    </>
  );
}

function Operands({ title, of, all }: { title: string; of: Operand[]; all: number }): ReactNode {
  const { hasTensor } = useFollowing();
  const [lead, none] =
    title === "Inputs" ? ["from", "from outside the capture"] : ["to", "never read"];
  if (all === 0) return null;
  return (
    <Section title={title} note={all > of.length && `the first ${of.length} of ${count(all)}`}>
      {of.map(({ tensor, others, more_others }, index) => (
        <div key={index}>
          <button
            className="link"
            aria-pressed={hasTensor(tensor.id)}
            title="Follow this tensor"
            onClick={() => follow(hasTensor(tensor.id) ? null : { tensor: tensor.id })}
          >
            Tensor {tensor.id}
          </button>{" "}
          {tensorText(tensor)}
          <p className={styles.others}>
            {others.length ? lead : none}{" "}
            {others.map(([id, name]) => (
              <Pick key={id} id={id} name={others.length > 4 ? undefined : name} />
            ))}
            {more_others > 0 && `and ${count(more_others)} more`}
          </p>
        </div>
      ))}
    </Section>
  );
}

export function FollowedTensor(): ReactNode {
  const { details } = useFollowing();
  const [id] = details?.tensors ?? [];
  if (!details || id === undefined) return null;
  const { spec, buffers, producers, consumers } = details;
  const [held] = buffers;
  const list = (ids: number[], none: string) => (
    <span className={styles.others}>
      {ids.slice(0, MOST_LISTED).map((id) => (
        <Pick key={id} id={id} />
      ))}
      {ids.length > MOST_LISTED ? `of ${count(ids.length)}` : ids.length === 0 && none}
    </span>
  );
  return (
    <Section title="Followed tensor" note={<TensorLink id={id} />}>
      <Facts
        of={[
          ["Shape", spec && `${specText(spec)} ${spec.layout.toLowerCase()}`],
          ["Layout", spec?.memory_config?.layout?.replace("_", " ")],
          ["Buffer", held && `${heldText(held)}, at ${hex(held.address)}`],
          ["Written by", list(producers, "none in the capture")],
          ["Taken by", list(consumers, "none")],
        ]}
      />
    </Section>
  );
}

export function Repeats({
  rows,
  inView,
}: {
  rows: GraphRows;
  inView: readonly [number, number];
}): ReactNode {
  const { op } = useGraphQuery();
  const open = rows.copies.map(([fold, rows, time]) => ({ fold, time, ...rows, isOpen: true }));
  const shut = rows.nodes.flatMap(({ fold, time, row }) =>
    fold ? { fold, time, start: row, end: row + 1, isOpen: false } : [],
  );
  const shown = [...open, ...shut].filter(
    ({ start, end }) => start <= inView[1] && end > inView[0],
  );
  if (shown.length === 0) return null;
  shown.sort((a, b) => a.start - b.start || a.fold.depth - b.fold.depth);
  return (
    <Section title="Repeats in view">
      {shown.slice(0, MOST_LISTED).map(({ fold, time, isOpen }) => (
        <p key={fold.key} className={styles.entry}>
          <span className="clip">
            <button
              className="link"
              aria-expanded={isOpen}
              onClick={() => (isOpen ? shutFold(fold, op) : openFold(fold))}
            >
              {isOpen ? "▾" : "▸"} {foldName(fold)}
            </button>
          </span>
          <button
            className="link"
            title="Narrow every page to these operations"
            onClick={() =>
              setParams({ first: fold.first, last: fold.last, op: null }, { push: true })
            }
          >
            {fold.first}–{fold.last}
          </button>
          {timeOf(time)}
        </p>
      ))}
    </Section>
  );
}

export function Slowest({ outline }: { outline: GraphOutline }): ReactNode {
  const most = outline.slowest[0]?.time.micros;
  if (!most) return null;
  return (
    <Section title="Slowest operations" note={`${outline.clock} time`}>
      <table>
        <tbody>
          {outline.slowest.map(({ id, name, time }) => (
            <tr key={id}>
              <td className="clip">
                <Pick id={id} name={name} />
              </td>
              <td className="number">
                <Bar share={(time.micros ?? 0) / most} color="heat">
                  {timeOf(time)}
                </Bar>
              </td>
              <td className="number quiet">{percent(time.percent)}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </Section>
  );
}
