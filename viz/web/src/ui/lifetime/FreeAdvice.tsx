import type { ReactNode } from "react";

import type { Advice } from "../../api/generated/tensors";
import { Called } from "./Called";

/** The server words the advice. Without `details` it leaves out the code and the notes. */
export function FreeAdvice({ of, details }: { of: Advice; details?: boolean }): ReactNode {
  const code = details && of.after?.location?.code;
  return (
    <>
      <p>
        {of.action} <Called operation={of.after} line />.
      </p>
      {code && <code className="quiet">{code}</code>}
      <p>{of.gain}</p>
      {of.warning && <p className="warn">{of.warning}</p>}
      {details && of.notes.length > 0 && <p className="quiet">{of.notes.join(" ")}</p>}
    </>
  );
}
