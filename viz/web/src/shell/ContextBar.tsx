/** The bar under the tabs: the range of operations, the host, and what is being followed. */

import { useState } from "react";
import type { PointerEvent, ReactNode } from "react";

import { useApi } from "../api/client";
import type { Step } from "../api/generated/context";
import { setParams } from "../state/address";
import { useKeys } from "../state/keys";
import { follow, useFollowing, useRange } from "../state/shared";
import { Select } from "../ui/controls";
import { Spacer } from "../ui/layout";
import { heldText, specText } from "../ui/lifetime/words";
import { PageLink, TensorLink } from "../ui/links";
import { NumberField } from "../ui/NumberField";
import styles from "./ContextBar.module.css";

const WHOLE_RUN = { first: null, last: null };

export function ContextBar(): ReactNode {
  const run = useApi("context/run").data;
  const { first, last } = useRange();
  const [start, end] = [run?.steps[0]?.first, run?.steps.at(-1)?.last];
  return (
    <div className={styles.bar}>
      {run && start !== undefined && end !== undefined && (
        <>
          <span className="quiet">Operations</span>
          <End label="First operation" name="first" value={first} usual={start} min={0} max={end} />
          <Strip steps={run.steps} />
          <End label="Last operation" name="last" value={last} usual={end} min={start} />
          {(first !== null || last !== null) && (
            <button className="plain" onClick={() => setParams(WHOLE_RUN, { push: true })}>
              Whole run
            </button>
          )}
        </>
      )}
      {run && run.ranks.length > 1 && (
        <Select
          label="Rank"
          value={String(run.rank)}
          choices={run.ranks.map((rank) => [String(rank), `Rank ${rank}`] as const)}
          onChange={(rank) => setParams({ rank }, { push: true })}
        />
      )}
      <Spacer />
      <Followed />
    </div>
  );
}

interface EndProps {
  label: string;
  name: string;
  value: number | null;
  usual: number;
  min: number;
  max?: number;
}

function End({ name, usual, ...rest }: EndProps): ReactNode {
  const commit = (id: number | null) => setParams({ [name]: id !== usual && id }, { push: true });
  return <NumberField whole {...rest} placeholder={usual} onChange={commit} />;
}

/** Memory in use over the run. A drag across it chooses a range. */
function Strip({ steps }: { steps: Step[] }): ReactNode {
  const { first, last } = useRange();
  const [dragged, setDragged] = useState<[number, number] | null>(null);
  const stepAt = ({ currentTarget, clientX }: PointerEvent) => {
    const { left, width } = currentTarget.getBoundingClientRect();
    const step = Math.floor(((clientX - left) / width) * steps.length);
    return Math.max(0, Math.min(steps.length - 1, step));
  };
  const [from, to] = dragged
    ? [Math.min(...dragged), Math.max(...dragged)]
    : [
        steps.findIndex((step) => step.last >= (first ?? 0)),
        steps.findLastIndex((step) => step.first <= (last ?? Infinity)),
      ];
  const most = Math.max(1, ...steps.map((step) => step.bytes));
  const outline = steps.map((step) => `V${(1 - (0.9 * step.bytes) / most).toFixed(3)}h1`).join("");
  return (
    <svg
      className={styles.strip}
      viewBox={`0 0 ${steps.length} 1`}
      preserveAspectRatio="none"
      role="img"
      onPointerDown={(event) => {
        event.currentTarget.setPointerCapture(event.pointerId);
        setDragged([stepAt(event), stepAt(event)]);
      }}
      onPointerMove={(event) => dragged && setDragged([dragged[0], stepAt(event)])}
      onPointerUp={() => {
        if (!dragged) return;
        const range = { first: steps[from]?.first, last: steps[to]?.last };
        setParams(from === to ? WHOLE_RUN : range, { push: true });
        setDragged(null);
      }}
    >
      <title>Memory in use. Drag to narrow every page to a range of operations</title>
      <path d={`M0 1${outline}V1z`} />
      {(dragged || first !== null || last !== null) && from >= 0 && to >= from && (
        <rect x={from} width={to - from + 1} height={1} />
      )}
    </svg>
  );
}

function Followed(): ReactNode {
  const { tensor, buffer, details } = useFollowing();
  const isFollowing = tensor !== null || buffer !== null;
  useKeys({ Escape: isFollowing ? () => follow(null) : undefined });
  if (!isFollowing) return null;
  const [held] = details?.buffers ?? [];
  return (
    <span className={styles.followed} data-testid="followed">
      {tensor !== null ? (
        <TensorLink id={tensor}>Tensor {tensor}</TensorLink>
      ) : (
        <PageLink to="/buffers" params={{ memory: held?.memory, device: held?.device }}>
          Buffer {buffer}
        </PageLink>
      )}
      <span className="clip">
        {details?.spec && specText(details.spec)}
        {held && ` · ${heldText(held)}`}
      </span>
      <button className="plain" aria-label="Stop following" onClick={() => follow(null)}>
        ×
      </button>
    </span>
  );
}
