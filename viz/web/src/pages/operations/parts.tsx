/** Small pieces that the list and an operation's page share. */

import type { ReactNode } from "react";

import type { Call, Excerpt, Held, KernelTime, Memory } from "../../api/generated/operations";
import {
  atLeast,
  classes,
  count,
  exactBytes,
  hex,
  micros,
  percent,
  qualified,
  UNKNOWN,
} from "../../format";
import { useFlag } from "../../state/address";
import { follow, useFollowing } from "../../state/shared";
import { PageLink } from "../../ui/links";
import { Badge } from "../../ui/marks";
import styles from "./operations.module.css";

export const MEMORY_NAMES: Record<Memory, string> = {
  l1: "L1",
  dram: "DRAM",
  l1_small: "L1 small",
  system: "system memory",
  trace: "the trace region",
};

/** Drops the ending that nearly all of a C++ capture's names have. */
export function shortName(name: string): string {
  return name.replace(/(?<=.)DeviceOperation$/, "");
}

export function kernelTime(time: KernelTime | null): string {
  return time ? atLeast(micros(time.us), time.complete) : UNKNOWN;
}

export function useAddressFormat(): (address: number | null) => string {
  return useFlag("hex")[0] ? hex : count;
}

export function heldFigure(held: Held, format: (bytes: number) => string): string {
  return qualified(format(held.bytes), held.complete, held.inferred);
}

export function HeldText({ held, memory }: { held: Held; memory: Memory }): ReactNode {
  return (
    <>
      <strong>{heldFigure(held, exactBytes)}</strong>
      {memory === "dram" ? " a bank" : " a core"}
      {held.percent !== null && ` (${percent(held.percent)})`}
    </>
  );
}

export function CallLink({ call }: { call: Call }): ReactNode {
  const title = [call.name, call.place].filter(Boolean).join(", ");
  return (
    <PageLink to={`/operations/${call.id}`} title={title}>
      {call.id} {shortName(call.name)}
    </PageLink>
  );
}

/** Says how many of a list are not shown. */
export function More({ of }: { of: Excerpt<unknown> }): ReactNode {
  const more = of.total - of.shown.length;
  return more > 0 && <span className="quiet"> and {count(more)} more</span>;
}

/** Follows a tensor without leaving the page. */
export function FollowTensor({ id, title }: { id: number; title?: string }): ReactNode {
  const isFollowed = useFollowing().hasTensor(id);
  return (
    <button
      className={classes("plain", styles.tensor)}
      aria-pressed={isFollowed}
      title={title ?? "Follow this tensor"}
      onClick={() => follow(isFollowed ? null : { tensor: id })}
    >
      tensor {id}
    </button>
  );
}

export function IdleReshape(): ReactNode {
  return (
    <Badge tone="warn" title="Its result has its input's shape, type and layout. Try removing it">
      changes nothing
    </Badge>
  );
}
