/** The frame of a page and the blocks within it. */

import type { ReactNode } from "react";

import { classes } from "../format";
import styles from "./layout.module.css";

interface PageProps {
  /** What the user came to learn, in a sentence or a few figures. */
  answer?: ReactNode;
  /** Filters and switches, on one line below the answer. */
  tools?: ReactNode;
  /** The content takes the rest of the window and scrolls within itself, as a table or map does. */
  fill?: boolean;
  /** Details of what is selected, at the right. */
  aside?: ReactNode;
  children: ReactNode;
}

export function Page({ answer, tools, fill, aside, children }: PageProps): ReactNode {
  return (
    <div className={styles.frame}>
      <div className={classes(styles.page, fill && styles.fill)}>
        {answer && (
          <header className={styles.answer} data-testid="answer">
            {answer}
          </header>
        )}
        {tools && <Toolbar>{tools}</Toolbar>}
        {children}
      </div>
      {aside && <aside className={styles.aside}>{aside}</aside>}
    </div>
  );
}

export function Toolbar({ children }: { children: ReactNode }): ReactNode {
  return <div className={styles.toolbar}>{children}</div>;
}

/** Pushes what follows it in a toolbar to the right. */
export function Spacer(): ReactNode {
  return <span className={styles.spacer} />;
}

interface SectionProps {
  title: string;
  /** Beside the title: a remark, a link or a switch. */
  note?: ReactNode;
  className?: string;
  children: ReactNode;
}

export function Section({ title, note, className, children }: SectionProps): ReactNode {
  return (
    <section aria-label={title} className={classes(styles.section, className)}>
      <div className={styles.sectionHead}>
        <h2>{title}</h2>
        {note}
      </div>
      {children}
    </section>
  );
}

/** Lays out as many columns as fit. */
export function Columns({
  width = 480,
  children,
}: {
  width?: number;
  children: ReactNode;
}): ReactNode {
  const gridTemplateColumns = `repeat(auto-fit, minmax(min(${width}px, 100%), 1fr))`;
  return (
    <div className={styles.columns} style={{ gridTemplateColumns }}>
      {children}
    </div>
  );
}

/** Names and values. A value that is null or false is left out. */
export function Facts({ of }: { of: [string, ReactNode][] }): ReactNode {
  const shown = of.filter(([, value]) => value != null && value !== false);
  return (
    <dl className={styles.facts}>
      {shown.map(([name, value], index) => (
        <div key={index}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}
