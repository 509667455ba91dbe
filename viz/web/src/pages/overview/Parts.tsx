/** What was loaded, and what is missing. */

import type { ReactNode } from "react";

import { useApi } from "../../api/client";
import type { PartKind } from "../../api/generated/overview";
import { count, plural } from "../../format";
import { PARTS } from "../../shell/parts";
import { Section } from "../../ui/layout";
import { PageLink } from "../../ui/links";
import { Message } from "../../ui/marks";
import { Loaded } from "../../ui/states";
import styles from "./overview.module.css";
import type { Findings } from "./useFindings";

const PAGE_OF = {
  memory: "/operations",
  ops: "/performance",
  logs: "/kernel",
  noc: "/npe",
  cluster: "/topology",
  tuning: "/tuner",
} as const;

function contents({ operations, ops, kernels }: Findings): Partial<Record<PartKind, string>> {
  const link = ops.data?.link;
  const how = link?.method === "call_count" ? "by call count" : "by their order (inferred)";
  const linked = link
    ? `; ${count(link.linked_rows)} of ${count(link.device_rows)} linked to operations ${how}`
    : "";
  const launches = kernels.data?.launches;
  return {
    memory: operations.data && plural(operations.data.in_report, "operation"),
    ops: ops.data && plural(ops.data.rows_in_file, "row") + linked,
    logs:
      launches === undefined ? undefined : `${count(launches)} launch${launches === 1 ? "" : "es"}`,
  };
}

export function Parts({ findings }: { findings: Findings }): ReactNode {
  const held = contents(findings);
  return (
    <Loaded query={useApi("overview/parts")} what="the list of files">
      {(parts) => (
        <Section title="Files">
          <table className={styles.prose}>
            <tbody>
              {parts.map(({ kind, path }) => (
                <tr key={kind} className={path === null ? "quiet" : undefined}>
                  <td className={styles.kind}>
                    {path === null ? (
                      PARTS[kind].name
                    ) : (
                      <PageLink to={PAGE_OF[kind]}>{PARTS[kind].name}</PageLink>
                    )}
                  </td>
                  <td>
                    {path === null ? (
                      <Message text={`Missing. ${PARTS[kind].recipe}`} />
                    ) : (
                      <>
                        {held[kind] && <div>{held[kind]}</div>}
                        <code className="quiet">{path}</code>
                      </>
                    )}
                  </td>
                </tr>
              ))}
            </tbody>
          </table>
        </Section>
      )}
    </Loaded>
  );
}
