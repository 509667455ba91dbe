/** The file of a stack frame, where the report holds a copy of it. */

import { useLayoutEffect, useMemo, useRef } from "react";
import type { ReactNode } from "react";

import { useApi } from "../../api/client";
import type { OperationView, SourceText } from "../../api/generated/operations";
import { useFlag, useNumber } from "../../state/address";
import { Code, highlight } from "../../ui/code";
import { Checkbox } from "../../ui/controls";
import { Section } from "../../ui/layout";
import { Loaded } from "../../ui/states";
import styles from "./operations.module.css";

const ANCHOR = "source";
/** So many are shown on each side of the line, unless the whole file is asked for. */
const NEARBY_LINES = 8;

/** The frame whose source is shown: the one in the address, or else the call site. */
export function useFrameChoice(one: OperationView): [number | null, (frame: number) => void] {
  const [named, setNamed] = useNumber("frame");
  const { location: site, source_files: files } = one;
  const atSite = one.stack.shown.findIndex((f) => f.file === site?.file && f.line === site.line);
  const candidates = [named ?? -1, atSite, ...files.keys()];
  const choose = (frame: number) => {
    setNamed(frame);
    document.getElementById(ANCHOR)?.scrollIntoView({ block: "nearest" });
  };
  return [candidates.find((frame) => files[frame] != null) ?? null, choose];
}

export function Source({ one, frame }: { one: OperationView; frame: number | null }): ReactNode {
  const [isWhole, setWhole] = useFlag("whole");
  const [file, line] = [one.source_files[frame ?? -1], one.stack.shown[frame ?? -1]?.line];
  const enabled = file != null && line !== undefined;
  const source = useApi("operations/source", { file: file ?? 0, line }, { enabled });
  if (!enabled) {
    const lack = one.stack.total > 0 ? "copy of the source files" : "stack trace of this call";
    return <p className="quiet">The report holds no {lack}.</p>;
  }
  return (
    <Section
      title="Source"
      note={
        <>
          <span>{source.data?.path}</span>
          <Checkbox label="Whole file" value={isWhole} onChange={setWhole} />
        </>
      }
    >
      <div id={ANCHOR} className={styles.sourceRoom}>
        <Loaded query={source} what="the source">
          {(text) => <Lines text={text} line={line} reach={isWhole ? Infinity : NEARBY_LINES} />}
        </Loaded>
      </div>
    </Section>
  );
}

function Lines({
  text,
  line,
  reach,
}: {
  text: SourceText;
  line: number;
  reach: number;
}): ReactNode {
  const lines = useMemo(() => highlight(text.lines.join("\n"), "python"), [text]);
  const box = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const marked = box.current?.querySelector<HTMLElement>("[aria-current=true]");
    if (marked) box.current?.scrollTo({ top: marked.offsetTop - box.current.clientHeight / 2 });
  }, [line, reach]);
  if (line >= text.first + text.lines.length) {
    return <p className="quiet">The report's copy of the file has no line {line}.</p>;
  }
  return (
    <div ref={box} className={styles.source} tabIndex={0}>
      {lines.map(
        (tokens, index) =>
          Math.abs(text.first + index - line) <= reach && (
            <pre key={index} aria-current={text.first + index === line}>
              <span className={styles.lineNumber}>{text.first + index}</span>
              <Code line={tokens} />
            </pre>
          ),
      )}
    </div>
  );
}
