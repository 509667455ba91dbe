import { useRef } from "react";
import type { ReactNode } from "react";

import { useApi } from "../../api/client";
import type { TensorOrder, TensorTotals } from "../../api/generated/tensors";
import { count, plural } from "../../format";
import { setParams } from "../../state/address";
import { useFollowing, useRange } from "../../state/shared";
import { Page } from "../../ui/layout";
import { MEMORY_NAMES } from "../../ui/lifetime/words";
import { PageLink } from "../../ui/links";
import { OriginBadge } from "../../ui/marks";
import { Loaded, Warnings } from "../../ui/states";
import { DataTable } from "../../ui/table/DataTable";
import { useServerRows, useSort } from "../../ui/table/rows";
import { useSize } from "../../ui/useSize";
import { columnsOf } from "./columns";
import { FilterControls, useFilters } from "./Filters";
import { TensorPanel } from "./TensorPanel";
import styles from "./tensors.module.css";

export default function TensorsPage(): ReactNode {
  const totals = useApi("tensors/totals", useRange(), { keepPrevious: true });
  return (
    <Loaded query={totals} what="the tensors">
      {(totals) => <Tensors totals={totals} />}
    </Loaded>
  );
}

function Tensors({ totals }: { totals: TensorTotals }): ReactNode {
  const filters = useFilters();
  const [sort, setSort] = useSort<TensorOrder>({ sort: "id", descending: false });
  const following = useFollowing();
  const tensor = following.tensor ?? following.details?.tensors[0] ?? null;
  const rows = useServerRows("tensors/rows", { ...useRange(), ...filters, ...sort }, { tensor });
  const holder = useRef<HTMLDivElement>(null);
  const { width } = useSize(holder);
  return (
    <Page
      fill
      answer={<Headline totals={totals} matching={rows.data?.matching} />}
      tools={<FilterControls filters={filters} totals={totals} />}
      aside={
        tensor !== null && (
          <TensorPanel id={tensor} totals={totals} isListed={rows.first?.found !== null} />
        )
      }
    >
      <Warnings of={totals.warnings} />
      <div ref={holder} className={styles.table}>
        <DataTable
          label="Tensors"
          columns={columnsOf(totals, width, sort.sort)}
          rows={rows}
          sort={sort}
          onSort={setSort}
          onOpen={(row) =>
            setParams({ memory: null, tensor: row.id, buffer: null }, { push: true })
          }
          mark={(row) => following.hasTensor(row.id) && "followed"}
          empty={whyEmpty(totals)}
        />
      </div>
    </Page>
  );
}

function whyEmpty({ run_tensors, tensors }: TensorTotals): string {
  if (run_tensors === 0) return "The report lists no tensors.";
  if (tensors === 0) return "No tensor is held or used in this range of operations.";
  return "No tensor passes the filters.";
}

function Headline({ totals, matching }: { totals: TensorTotals; matching?: number }): ReactNode {
  const { tensors, run_tensors, places, late, advice, compared, mismatched } = totals;
  const where = places.map(([place, number]) =>
    place === "host"
      ? `${count(number)} on the host`
      : `${count(number)} in ${MEMORY_NAMES[place]}`,
  );
  return (
    <>
      <p>
        <strong>{plural(tensors, "tensor")}</strong>
        {tensors < run_tensors && ` of ${count(run_tensors)} in this range`}
        {where.length > 0 && `: ${where.join(", ")}`}.{" "}
        {compared > 0 && (
          <span className={mismatched > 0 ? "bad" : undefined}>
            Golden check: {count(mismatched)} of {count(compared)} failed.{" "}
          </span>
        )}
        {matching !== undefined && matching < tensors && (
          <span className="quiet">The filters leave {count(matching)}. </span>
        )}
        <OriginBadge origin={totals.origin} />
      </p>
      {late > 0 && (
        <p>
          <strong>{count(late)}</strong> kept past the last use
          {totals.late_buffers < late && ` (${count(totals.late_buffers)} without their views)`}.
          {advice.map(([memory, sentence]) => (
            <span key={memory}>
              {" "}
              {memory ? (
                <PageLink to="/buffers" params={{ memory, device: null }}>
                  {sentence}
                </PageLink>
              ) : (
                sentence
              )}
            </span>
          ))}
        </p>
      )}
    </>
  );
}
