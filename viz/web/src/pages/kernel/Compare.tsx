/** This run beside another, or this launch beside another. */

import type { ReactNode } from "react";

import { useApi } from "../../api/client";
import type { Partners } from "../../api/generated/compare";
import type { LaunchRow } from "../../api/generated/kernel";
import { amendChoice, choosePartners, swapSides, useChosenPartners } from "../../state/partners";
import type { Choice } from "../../state/partners";
import { Menu, Select } from "../../ui/controls";
import { Toolbar } from "../../ui/layout";
import { NoPartner } from "../../ui/NoPartner";
import { Loaded } from "../../ui/states";
import { selectLaunch } from "./address";
import { AllLines, Comparison } from "./Comparison";
import styles from "./Comparison.module.css";
import { LaunchChoice } from "./LaunchList";

interface Props {
  row: LaunchRow;
  launches: number;
}

export function Compare(props: Props): ReactNode {
  const choice = useChosenPartners("logs");
  return (
    <Loaded query={choice.query} what="the other reports">
      {(partners) => <CompareWith {...props} partners={partners} choice={choice} />}
    </Loaded>
  );
}

function CompareWith(props: Props & { partners: Partners; choice: Choice }): ReactNode {
  const { row, launches, partners, choice } = props;
  const {
    chosen: [partner],
    base,
  } = choice;
  const against = partner?.id ?? "";
  const enabled = !!partner || launches > 1;
  const asked = { launch: row.launch, against, base, swap: choice.swap };
  const query = useApi("kernel/compare", asked, { enabled });
  const theirs = query.data?.launches?.[1 - query.data.own];
  const nothing = <NoPartner of={partners} holding="a device log" />;
  if (!enabled && partners.choices.length === 0) return nothing;
  const setBase = (base: number | null) => amendChoice(choice, { base });
  return (
    <>
      <Toolbar>
        <span className="quiet">Compare with</span>
        <Select
          label="Report to compare with"
          value={against}
          choices={[
            ["", launches > 1 ? "Another launch of this report" : "Nothing"],
            ...partners.choices.map(({ id, name }) => [id, name] as const),
          ]}
          onChange={(id) => choosePartners(id ? [id] : [])}
        />
        {enabled && partner?.has_files !== false && (
          <Menu key={`${against} ${base}`} label={theirs ? `Launch ${theirs}` : "All launches"}>
            <div className={styles.picker}>
              {partner && base !== null && (
                <button onClick={() => setBase(null)}>Compare all launches</button>
              )}
              <LaunchChoice report={against} selected={theirs} onOpen={setBase} />
            </div>
          </Menu>
        )}
        <button disabled={!enabled} onClick={() => swapSides(choice)}>
          Swap sides
        </button>
        {query.data?.diff.tally && <AllLines />}
      </Toolbar>
      {enabled ? (
        <Loaded query={query} what="both runs">
          {(compared) => <Comparison of={compared} onLaunch={selectLaunch} />}
        </Loaded>
      ) : (
        nothing
      )}
    </>
  );
}
