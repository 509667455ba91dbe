import type { ReactNode } from "react";

import { setParams } from "../state/address";
import { isInRange, useRange } from "../state/shared";

/** Says so if the range leaves out an operation that a link named, and offers the way to it. */
export function OutsideRange({ id }: { id: number | null }): ReactNode {
  const range = useRange();
  if (id === null || isInRange(range, id)) return null;
  const { first, last } = range;
  const wider = {
    first: first && Math.min(first, id),
    last: last === null ? null : Math.max(last, id),
  };
  return (
    <p data-testid="outside">
      <span className="warn">Operation {id} lies outside the range.</span>{" "}
      <button className="link" onClick={() => setParams(wider, { push: true })}>
        Widen the range to it
      </button>
    </p>
  );
}
