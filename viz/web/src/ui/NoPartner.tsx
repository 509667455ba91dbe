import type { ReactNode } from "react";

import type { Partners } from "../api/generated/compare";
import { choosePartners } from "../state/partners";
import { PageLink } from "./links";
import { Empty } from "./states";

const MOST_OFFERED = 6;

/** Says why nothing is compared, and what would be. `holding` is such as "an ops CSV". */
export function NoPartner({ of, holding }: { of: Partners; holding: string }): ReactNode {
  if (of.choices.length === 0) {
    return (
      <Empty>
        <p>There is nothing to compare with: no other report with {holding} is open.</p>
        <p>
          Profile again while this page is open,{" "}
          <PageLink to="/reports">open another report</PageLink>, or serve both:{" "}
          <code>ttl-trace serve --path BEFORE --path AFTER</code>
        </p>
      </Empty>
    );
  }
  return (
    <Empty>
      <p>
        {of.usual === null &&
          "The other reports seem to be of other programs, or have the very same figures. "}
        Choose a report to compare {of.own} with:
      </p>
      {of.choices.slice(-MOST_OFFERED).map(({ id, name }) => (
        <p key={id}>
          <button className="link" onClick={() => choosePartners([id])}>
            {name}
          </button>
        </p>
      ))}
    </Empty>
  );
}
