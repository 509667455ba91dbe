/** Small things that stand in a line of text or a cell. */

import type { ReactNode } from "react";

import { classes } from "../format";
import styles from "./marks.module.css";

interface BadgeProps {
  tone?: "good" | "warn" | "bad" | "accent";
  title?: string;
  children: ReactNode;
}

export function Badge({ tone, title, children }: BadgeProps): ReactNode {
  return (
    <span className={classes(styles.badge, tone && styles[tone])} title={title}>
      {children}
    </span>
  );
}

/** Every page with figures from the emulator or a simulator says so beside its answer. */
export function OriginBadge({ origin }: { origin: string }): ReactNode {
  if (origin === "simulated") {
    return (
      <Badge tone="accent" title="A simulator stood in for the card. Only the counts are right">
        simulator: cycles mean nothing
      </Badge>
    );
  }
  if (origin !== "modelled") return null;
  return (
    <Badge tone="accent" title="These figures come from the emulator, not from a card">
      modelled
    </Badge>
  );
}

/** A share from 0 to 1, in the colour of a token, with its text on top. */
export function Bar({
  share,
  color = "series-0",
  children,
}: {
  share: number | null;
  color?: string;
  children?: ReactNode;
}): ReactNode {
  const end = `${100 * Math.min(1, Math.max(0, share ?? 0))}%`;
  const tint = `color-mix(in srgb, var(--${color}) 30%, transparent)`;
  const background = `linear-gradient(to right, ${tint} ${end}, transparent ${end})`;
  return (
    <span className={styles.bar} style={{ background }}>
      {children}
    </span>
  );
}

export function Swatch({ color }: { color: string }): ReactNode {
  return <span className={styles.swatch} style={{ background: `var(--${color})` }} />;
}

/** Each entry is a colour's token and what it means. */
export function Legend({ of }: { of: readonly (readonly [string, ReactNode])[] }): ReactNode {
  return (
    <div className={styles.legend}>
      {of.map(([color, meaning], index) => (
        <span key={index}>
          <Swatch color={color} />
          {meaning}
        </span>
      ))}
    </div>
  );
}

/** A message from the server, in which `backticks` hold code. */
export function Message({ text }: { text: string }): ReactNode {
  const parts = text.split(/`([^`\n]+)`/);
  // A terminal gets "us", and the pages' own figures have "µs".
  return parts.map((part, index) =>
    index % 2 ? <code key={index}>{part}</code> : part.replace(/(?<=\d )us\b/g, "µs"),
  );
}
