/** How an operation was called. */

import type { ReactNode } from "react";

import type { Argument, Excerpt, Frame } from "../../api/generated/operations";
import { fileLine } from "../../format";
import { Code, highlight } from "../../ui/code";
import { Section } from "../../ui/layout";
import styles from "./operations.module.css";
import { More } from "./parts";

/** A longer value is folded. */
const SHORT = 140;

export function Arguments({ of }: { of: Excerpt<Argument> }): ReactNode {
  if (of.total === 0) return null;
  return (
    <Section title="Arguments">
      <dl className={styles.arguments}>
        {of.shown.map(({ name, value }, index) => (
          <div key={index}>
            <dt>{name}</dt>
            <dd>
              <Folded text={value} />
            </dd>
          </div>
        ))}
      </dl>
      <More of={of} />
    </Section>
  );
}

export function Folded({ text }: { text: string }): ReactNode {
  if (text.length <= SHORT) return <code>{text}</code>;
  return (
    <details className={styles.folded}>
      <summary>
        <code>{text}</code>
      </summary>
    </details>
  );
}

interface StackProps {
  frames: Excerpt<Frame>;
  /** For each frame, whether the report holds its file. */
  files?: (number | null)[];
  chosen?: number | null;
  onChoose?: (frame: number) => void;
}

export function Stack({ frames, files = [], chosen, onChoose }: StackProps): ReactNode {
  if (frames.total === 0) return null;
  return (
    <Section title="Called from" note="innermost first">
      <ol className={styles.frames}>
        {frames.shown.map((frame, index) => {
          const place = fileLine(frame);
          return (
            <li key={index} title={frame.file} aria-current={index === chosen}>
              {files[index] == null ? (
                place
              ) : (
                <button className="plain" onClick={() => onChoose?.(index)}>
                  {place}
                </button>
              )}
              {frame.function && <span className="quiet"> in {frame.function}</span>}
              <code>
                <Code line={highlight(frame.code, "python")[0] ?? []} />
              </code>
            </li>
          );
        })}
      </ol>
      <More of={frames} />
    </Section>
  );
}
