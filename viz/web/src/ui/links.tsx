/** The ways from one page to another. */

import { use } from "react";
import type { ReactNode } from "react";
import { Link } from "wouter";

import { classes } from "../format";
import { addressOf, useParams } from "../state/address";
import type { Params } from "../state/address";
import { About, useShown } from "../state/carried";
import type { Bank } from "../state/carried";
import { IS_FILE } from "../state/root";
import { useFollowing } from "../state/shared";
import styles from "./links.module.css";

/** A launch by its number, or by the id of its ops row. */
interface NamedLaunch {
  launch?: number | null;
  row?: number;
}

/** What a link may ask of each page. Pages keep other parameters of their own. */
interface Entrances {
  "/overview": object;
  "/kernel": NamedLaunch & { line?: number; risc?: string };
  "/timeline": NamedLaunch & { search?: string };
  "/operations": { op?: number; failed?: 1 };
  "/tensors": { late?: 1 };
  "/buffers": Bank & { op?: number };
  "/graph": { op?: number };
  /** `row` is the id that `ttl-trace ops` prints. */
  "/performance": { row?: number };
  "/npe": NamedLaunch & { file?: string };
  "/topology": object;
  "/tuner": object;
  "/reports": object;
}

/** `unlisted` shows the errors of operations that are not in the report. */
type Path = keyof Entrances | `/operations/${number | "unlisted"}`;

interface PageLinkProps<P extends Path> {
  to: P;
  params?: (P extends keyof Entrances ? Entrances[P] : Bank) & Params;
  title?: string;
  className?: string;
  children: ReactNode;
}

export function PageLink<P extends Path>({ to, params, ...rest }: PageLinkProps<P>): ReactNode {
  // What the link carries changes with these two.
  useParams();
  useShown();
  // A file has no other page.
  return !IS_FILE && <Link href={addressOf(to, params, use(About))} {...rest} />;
}

export function OperationLink({ id, name }: { id: number; name?: string }): ReactNode {
  if (IS_FILE) return id;
  return (
    <PageLink to={`/operations/${id}`} title={name}>
      <span className={classes(name !== undefined && "quiet")}>{id}</span>
      {name !== undefined && ` ${name}`}
    </PageLink>
  );
}

/** Opens a tensor, and follows it from then on. */
export function TensorLink({ id, children }: { id: number; children?: ReactNode }): ReactNode {
  const className = classes(useFollowing().hasTensor(id) && styles.followed);
  if (IS_FILE) return <span>{children ?? `tensor ${id}`}</span>;
  return (
    <PageLink to="/tensors" params={{ tensor: id, buffer: null }} className={className}>
      {children ?? `tensor ${id}`}
    </PageLink>
  );
}
