/** Loading, empty, failed, and true but with caveats. */

import type { ReactNode } from "react";

import { classes, plural, sentence } from "../format";
import { Message } from "./marks";
import styles from "./states.module.css";

export function Loading({ what }: { what: string }): ReactNode {
  return (
    <p role="status" className={classes(styles.state, styles.loading)}>
      Reading {what}…
    </p>
  );
}

/** Says why there is nothing, and what would bring something. */
export function Empty({ children }: { children: ReactNode }): ReactNode {
  return <div className={styles.state}>{children}</div>;
}

export function Problem({ error }: { error: Error }): ReactNode {
  return (
    <p role="alert" className={styles.problem}>
      <Message text={sentence(error.message)} />
    </p>
  );
}

interface LoadedProps<T> {
  query: { data: T | undefined; error: Error | null };
  /** Completes "Reading …". */
  what: string;
  children: (data: T) => ReactNode;
}

export function Loaded<T>({ query, what, children }: LoadedProps<T>): ReactNode {
  if (query.error) return <Problem error={query.error} />;
  return query.data === undefined ? <Loading what={what} /> : children(query.data);
}

/** One line, which opens to show them all. */
export function Warnings({ of }: { of: readonly { message: string }[] }): ReactNode {
  const [first] = of;
  if (!first) return null;
  return (
    <details className={styles.warnings}>
      <summary className="clip">
        <b>{plural(of.length, "warning")}</b> <span>{sentence(first.message)}</span>
      </summary>
      <ul>
        {of.map(({ message }, index) => (
          <li key={index}>
            <Message text={sentence(message)} />
          </li>
        ))}
      </ul>
    </details>
  );
}
