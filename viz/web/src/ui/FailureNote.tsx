/** A failed allocation's cause and cure, in the words of `ttl-trace memory`. */

import type { ReactNode } from "react";

import type { Memory } from "../api/generated/context";
import { fileLine } from "../format";
import styles from "./FailureNote.module.css";
import { Facts } from "./layout";
import { PageLink } from "./links";

/** The part of the library's `Failure` that is put into words. */
interface Worded {
  operation_id: number | null;
  operation_name: string;
  location: { file: string; line: number } | null;
  survived: boolean;
  memory: Memory;
  device: number;
  wanted: number | null;
  explanation: string;
  cure: string;
}

interface Props {
  failure: Worded;
  /** It stands on the page that draws it, where the operation is already named. */
  here?: boolean;
}

export function FailureNote({ failure, here }: Props): ReactNode {
  const { operation_id: id, operation_name: name, location, memory, device } = failure;
  const what = failure.wanted === null ? "Failure" : "Out of memory";
  const place = location ? ` (${fileLine(location)})` : "";
  return (
    <div className={styles.note} data-testid="failure">
      <p>
        <b className="bad">
          {here ? what : `${what} in ${id === null ? "" : `operation ${id} `}${name}${place}`}
        </b>
        {failure.survived && <span className="quiet">, after which the program went on</span>}
        {!here && (
          <PageLink
            to={id === null ? "/operations/unlisted" : `/operations/${id}`}
            params={{ memory, device }}
          >
            See it on the map
          </PageLink>
        )}
      </p>
      <Facts
        of={[
          ["Cause", failure.explanation],
          ["Cure", failure.cure],
        ]}
      />
    </div>
  );
}
