import type { ReactNode } from "react";

import type { Lifetime } from "../../api/generated/tensors";
import { UNKNOWN } from "../../format";
import styles from "./LifetimeBar.module.css";
import { lifetimeText } from "./words";

/** Where in a run of so many operations something lives, and which part of that it idles. */
export function LifetimeBar({ life, run }: { life: Lifetime | null; run: number }): ReactNode {
  if (!life) return <span className="quiet">{UNKNOWN}</span>;
  const piece = (from: number, until: number) => ({
    left: `min(${(100 * from) / run}%, 100% - 2px)`,
    width: `${(100 * (until - from)) / run}%`,
  });
  const text = lifetimeText(life);
  return (
    <span className={styles.run} role="img" aria-label={text} title={text}>
      <span
        className={life.freed === null ? styles.used : styles.held}
        style={piece(life.from, life.idle_from ?? life.until)}
      />
      {life.idle_from !== null && (
        <span className={styles.idle} style={piece(life.idle_from, life.until)} />
      )}
    </span>
  );
}
