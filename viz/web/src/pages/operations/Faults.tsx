/** Errors: a failed allocation by its cause and cure, any other by its reason. */

import { useState } from "react";
import type { ReactNode } from "react";

import { useApi } from "../../api/client";
import type { Excerpt, Explained, Fault } from "../../api/generated/operations";
import { useText } from "../../state/address";
import { FailureNote } from "../../ui/FailureNote";
import styles from "./operations.module.css";
import { More } from "./parts";

/** The figures come early in tt-metal's message, and the rest would not fit in an address. */
const MOST_TOLD = 1000;

export function Faults({ faults }: { faults: Excerpt<Fault> }): ReactNode {
  return (
    <>
      {faults.shown.map((fault) => (
        <FaultNote key={fault.index} fault={fault} />
      ))}
      <More of={faults} />
    </>
  );
}

/** A fault's failed allocation, with the figures that the user gave where the report has none. */
export function useFailure(fault: Fault | undefined): {
  failure: Explained | null;
  isNotUnderstood: boolean;
} {
  const [told] = useText("told");
  const enabled = told !== "" && fault?.failure?.wanted === null;
  const { data } = useApi("operations/told", { error: fault?.index, told }, { enabled });
  return { failure: data ?? fault?.failure ?? null, isNotUnderstood: enabled && data === null };
}

export function FaultNote({ fault }: { fault: Fault }): ReactNode {
  const { failure, isNotUnderstood } = useFailure(fault);
  return (
    <div className={styles.fault}>
      {failure ? (
        <FailureNote failure={failure} here />
      ) : (
        <p className={styles.error} data-testid="error">
          <b className="bad">{fault.kind || "Error"}</b> {fault.reason}
        </p>
      )}
      {fault.failure?.wanted === null && <Telling isNotUnderstood={isNotUnderstood} />}
      {fault.message !== fault.reason && (
        <details>
          <summary className="quiet">The whole message</summary>
          <pre className={styles.message}>{fault.message}</pre>
        </details>
      )}
    </div>
  );
}

function Telling({ isNotUnderstood }: { isNotUnderstood: boolean }): ReactNode {
  const [told, setTold] = useText("told");
  const [typed, setTyped] = useState(told);
  return (
    <form
      className={styles.telling}
      onSubmit={(event) => {
        event.preventDefault();
        setTold(typed.slice(Math.max(0, typed.indexOf("Out of Memory"))).slice(0, MOST_TOLD));
      }}
    >
      <input
        aria-label="The program's error message"
        placeholder="Paste the program's error message, or type the bytes that it wanted in each bank"
        value={typed}
        onChange={(event) => setTyped(event.target.value)}
      />
      <button>Find the cure</button>
      {isNotUnderstood && (
        <span role="alert" className="warn">
          That is neither a size nor a message about memory.
        </span>
      )}
      {told !== "" && !isNotUnderstood && (
        <span className="quiet">
          From your figures, and the buffers that the report lists last.
        </span>
      )}
    </form>
  );
}
