/** The errors of operations that are not in the report, as when one never ended. */

import type { ReactNode } from "react";

import { useApi } from "../../api/client";
import type { Excerpt, Fault } from "../../api/generated/operations";
import { setParams, useNumber } from "../../state/address";
import { Select } from "../../ui/controls";
import { Page, Toolbar } from "../../ui/layout";
import { PageLink } from "../../ui/links";
import { Empty, Loaded } from "../../ui/states";
import { FaultNote, useFailure } from "./Faults";
import { Stack } from "./Invocation";
import { MemorySection } from "./map/MemorySection";
import styles from "./operations.module.css";
import { More } from "./parts";

export function UnlistedErrors(): ReactNode {
  return (
    <Loaded query={useApi("operations/unlisted")} what="the memory report">
      {(faults) => <Chosen faults={faults} />}
    </Loaded>
  );
}

function Chosen({ faults }: { faults: Excerpt<Fault> }): ReactNode {
  const [index] = useNumber("error");
  const { shown } = faults;
  const fault = shown.find((f) => f.index === index) ?? shown.find((f) => f.failure) ?? shown[0];
  const { failure } = useFailure(fault);
  if (!fault) return <Empty>Every error in this report belongs to one of its operations.</Empty>;
  const answer = (
    <div className={styles.stack}>
      <Toolbar>
        <PageLink to="/operations">Operations</PageLink>
        <h1>{fault.operation_name || "An operation without a name"}</h1>
        {shown.length > 1 && (
          <Select
            label="Error"
            value={String(fault.index)}
            choices={shown.map(
              (f, n) => [String(f.index), `${n + 1}: ${f.operation_name}`] as const,
            )}
            onChange={(error) => setParams({ error, told: null })}
          />
        )}
        <More of={faults} />
      </Toolbar>
      <p>
        This operation is not in the report.
        {failure &&
          " The map shows what the last listed operation left, which it is taken to follow."}
      </p>
      <FaultNote key={fault.index} fault={fault} />
    </div>
  );
  return (
    <Page answer={answer} aside={fault.stack.total > 0 && <Stack frames={fault.stack} />}>
      {failure && <MemorySection error={fault.index} memories={[failure.memory]} />}
    </Page>
  );
}
