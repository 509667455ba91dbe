/** What is under the pointer. The server says, since the page has only the picture. */

import { useMemo } from "react";
import type { ReactNode } from "react";

import { useApi } from "../../api/client";
import type { Area, BufferEntry, Column, OperationRef } from "../../api/generated/buffers";
import { atLeast, bytes, exactBytes, fileLine } from "../../format";
import { Facts } from "../../ui/layout";
import { LAYOUT_NAMES, lifetimeText, shortName, specText } from "../../ui/lifetime/words";
import { Swatch } from "../../ui/marks";
import { useSettled } from "../../ui/plane/axis";
import styles from "./buffers.module.css";
import { KINDS } from "./paints";
import { addressText } from "./view";
import type { MapName } from "./view";

interface Props {
  name: MapName;
  area: Area;
  /** On the usage chart, the tip tells the operation's bytes by kind instead of a buffer. */
  of: "buffer" | "usage";
  decimal: boolean;
}

export function PointTip({ name, area, of, decimal }: Props): ReactNode {
  const { from, until, low, high } = area;
  const place = useMemo(() => ({ from, until, low, high }), [from, until, low, high]);
  const query = { ...name, ...useSettled(place, 25) };
  const point = useApi("buffers/point", query, { keepPrevious: true }).data;
  if (!point?.operation || !point.usage) return <span className="quiet">…</span>;
  const buffer = of === "buffer" ? point.buffer : null;
  return (
    <div className={styles.tip}>
      <b>{operationText(point.operation)}</b>
      {buffer ? (
        <BufferFacts buffer={buffer} decimal={decimal} />
      ) : (
        <UsageFacts usage={point.usage} />
      )}
      <span className="quiet">
        Click to open the operation{buffer && ", Shift + click to follow the buffer"}
      </span>
    </div>
  );
}

function operationText({ id, name, location }: OperationRef): string {
  const line = location ? ` (${fileLine(location)})` : "";
  return `${id} ${shortName(name)}${line}`;
}

function BufferFacts({ buffer, decimal }: { buffer: BufferEntry; decimal: boolean }): ReactNode {
  const { tensor, tensor_id, layout, made_by, last_use } = buffer;
  const kind = buffer.temporary ? "Temporary" : "Buffer";
  return (
    <Facts
      of={[
        [kind, `${exactBytes(buffer.bytes)} at ${addressText(buffer.address, decimal)}`],
        ["Tensor", tensor && `${tensor_id} ${specText(tensor)}`],
        ["Layout", layout && LAYOUT_NAMES[layout]],
        ["Made by", made_by ? operationText(made_by) : "no operation of the report"],
        ["Last use", last_use ? operationText(last_use) : !buffer.temporary && "never read"],
        ["Lifetime", lifetimeText(buffer.lifetime)],
      ]}
    />
  );
}

function UsageFacts({ usage }: { usage: Column }): ReactNode {
  const { parts, complete, largest_free, circular, circular_basis } = usage;
  const inferred = circular_basis === "inferred" ? ", inferred" : "";
  const kinds = KINDS.filter(([kind]) => parts[kind] !== 0).map(([kind, token, words]) => (
    <div key={kind}>
      <Swatch color={token} />
      {parts[kind] === null ? "unknown" : bytes(parts[kind])} {words}
      {kind === "circular_buffers" && inferred}
    </div>
  ));
  const isElsewhen = circular > (parts.circular_buffers ?? 0);
  return (
    <Facts
      of={[
        ["In use", atLeast(exactBytes(usage.bytes), complete)],
        ["Of which", kinds.length > 0 && kinds.reverse()],
        ["At another moment", isElsewhen && `${bytes(circular)} circular buffers${inferred}`],
        [
          "Largest free",
          largest_free !== null && `${complete ? "" : "≤ "}${exactBytes(largest_free)}`,
        ],
      ]}
    />
  );
}
