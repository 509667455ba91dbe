import type { ReactNode } from "react";

import type { OperationRef } from "../../api/generated/tensors";
import { fileLine, UNKNOWN } from "../../format";
import { OperationLink } from "../links";
import { shortName } from "./words";

interface Props {
  operation: OperationRef | null;
  /** Adds the file and line that called it. */
  line?: boolean;
  otherwise?: string;
}

/** A link to an operation. */
export function Called({ operation, line, otherwise = UNKNOWN }: Props): ReactNode {
  if (!operation) return <span className="quiet">{otherwise}</span>;
  const { id, name, location } = operation;
  return (
    <>
      <OperationLink id={id} name={shortName(name)} />
      {line && location && (
        <span className="quiet" title={`${location.file}:${location.line}\n${location.code}`}>
          {` ${fileLine(location)}`}
        </span>
      )}
    </>
  );
}
