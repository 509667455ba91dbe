import type { ReactNode } from "react";

import type { Call } from "../../api/generated/operations";
import type { OperationRef } from "../../api/generated/tensors";
import { classes, fileLine, UNKNOWN } from "../../format";
import { OperationLink } from "../links";
import styles from "./CallCell.module.css";
import { briefName } from "./words";

interface Props {
  operation: OperationRef | Call | null;
  /** Which of the two stays where both do not fit. */
  keep: "name" | "line";
  /** A word ahead of the link. */
  lead?: string | false;
  otherwise?: string;
}

/** A link to an operation, and the line that called it, on one line of any width. */
export function CallCell({ operation, keep, lead, otherwise = UNKNOWN }: Props): ReactNode {
  if (!operation) return <span className="quiet">{otherwise}</span>;
  const { id, name } = operation;
  const location = "location" in operation ? operation.location : null;
  const place = "place" in operation ? operation.place : location && fileLine(location);
  const [file, number] = place?.split(/(?=:\d+$)/) ?? [];
  return (
    <span
      className={classes(styles.cell, keep === "name" && styles.namesFirst)}
      title={[`${id} ${name}`, place, location?.code].filter(Boolean).join("\n")}
    >
      <span className="clip">
        {lead && <span className="quiet">{lead} </span>}
        <OperationLink id={id} name={briefName(name)} />
      </span>
      {place && (
        <span className={classes("quiet", styles.place)} data-testid="place">
          {" "}
          <span className="clip">{file}</span>
          {number}
        </span>
      )}
    </span>
  );
}
