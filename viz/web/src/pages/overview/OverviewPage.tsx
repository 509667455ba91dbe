import type { ReactNode } from "react";

import type { Fault } from "../../api/generated/operations";
import { plural, sentence } from "../../format";
import { useSelectedReports } from "../../state/shared";
import { FailureNote } from "../../ui/FailureNote";
import { Columns, Page, Section } from "../../ui/layout";
import { PageLink } from "../../ui/links";
import { Message, OriginBadge } from "../../ui/marks";
import { Loading, Problem } from "../../ui/states";
import { Figures } from "./Figures";
import { MemoryFindings } from "./MemoryFindings";
import styles from "./overview.module.css";
import { Parts } from "./Parts";
import { HottestLines, SlowestLaunches, SlowestOps } from "./TimeFindings";
import { useFindings } from "./useFindings";
import type { Findings } from "./useFindings";

const MOST_FAULTS = 3;

export default function OverviewPage(): ReactNode {
  const names = useSelectedReports().map((report) => report.name);
  const findings = useFindings();
  const { operations, l1, dram, ops, kernels } = findings;
  const all = [operations, l1, dram, ops, kernels];
  const isModelled = [operations, ops, kernels].some(({ data }) => data?.origin === "modelled");
  const problems = new Map(all.flatMap(({ error }) => (error ? [[error.message, error]] : [])));
  const fuller = l1.data?.peak.bytes ? l1.data : dram.data;
  const hasLines = !!kernels.data?.verdicts.length;
  return (
    <Page
      answer={
        <h1>
          {names.join(" + ")} {isModelled && <OriginBadge origin="modelled" />}
          {kernels.data?.origin === "simulated" && <OriginBadge origin="simulated" />}
        </h1>
      }
    >
      {[...problems].map(([message, error]) => (
        <Problem key={message} error={error} />
      ))}
      <Faults outline={operations.data} />
      <Figures findings={findings} />
      <Columns width={520}>
        {kernels.data && hasLines && <HottestLines hottest={kernels.data} />}
        {ops.data && <SlowestOps ops={ops.data} />}
        {kernels.data && !ops.data && <SlowestLaunches hottest={kernels.data} />}
        {fuller && <MemoryFindings pressure={fuller} />}
        <Parts findings={findings} />
        <AllWarnings findings={findings} />
      </Columns>
      {all.some((query) => query.isLoading) && <Loading what="the report" />}
    </Page>
  );
}

function Faults({ outline }: { outline: Findings["operations"]["data"] }): ReactNode {
  if (!outline) return null;
  const shown = outline.faults.shown.slice(0, MOST_FAULTS);
  const more = outline.faults.total - shown.length;
  return (
    <>
      {shown.map((fault) =>
        fault.failure ? (
          <FailureNote key={fault.index} failure={fault.failure} />
        ) : (
          <OtherError key={fault.index} fault={fault} />
        ),
      )}
      {more > 0 && (
        <PageLink to="/operations" params={{ failed: 1 }}>
          {plural(more, "more error")}
        </PageLink>
      )}
    </>
  );
}

function OtherError({ fault }: { fault: Fault }): ReactNode {
  const { operation_id: id, operation_name, kind, reason } = fault;
  return (
    <p className={styles.error} data-testid="error">
      <PageLink
        to={`/operations/${id ?? "unlisted"}`}
        params={id === null ? { error: fault.index } : {}}
      >
        {kind} in {id !== null && `operation ${id} `}
        {operation_name}
      </PageLink>{" "}
      {reason}
    </p>
  );
}

function AllWarnings({ findings }: { findings: Findings }): ReactNode {
  const sources = [
    ["/operations", "Operations", findings.operations.data],
    ["/performance", "Performance", findings.ops.data],
    ["/kernel", "Kernel", findings.kernels.data],
  ] as const;
  const rows = sources.flatMap(([to, title, data]) =>
    (data?.warnings ?? []).map(({ message }) => ({ to, title, message })),
  );
  if (rows.length === 0) return null;
  return (
    <Section title="Warnings">
      <table className={styles.prose}>
        <tbody>
          {rows.map(({ to, title, message }, index) => (
            <tr key={index}>
              <td>
                <PageLink to={to}>{title}</PageLink>
              </td>
              <td>
                <Message text={sentence(message)} />
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </Section>
  );
}
