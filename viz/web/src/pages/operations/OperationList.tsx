import type { ReactNode } from "react";

import { useApi } from "../../api/client";
import type { OperationOrder, OperationsOutline } from "../../api/generated/operations";
import { count, plural } from "../../format";
import { goTo, setParams, useFlag, useNumber, useText } from "../../state/address";
import { About, ANY_BANK } from "../../state/carried";
import { useFollowing, useRange } from "../../state/shared";
import { Checkbox, SearchBox, Select } from "../../ui/controls";
import { FailureNote } from "../../ui/FailureNote";
import { Page, Spacer } from "../../ui/layout";
import { PageLink } from "../../ui/links";
import { OriginBadge } from "../../ui/marks";
import { OutsideRange } from "../../ui/OutsideRange";
import { Loaded, Warnings } from "../../ui/states";
import { DataTable } from "../../ui/table/DataTable";
import { useServerRows, useSort } from "../../ui/table/rows";
import { listColumns } from "./listColumns";
import styles from "./operations.module.css";
import { CallLink, HeldText, kernelTime, MEMORY_NAMES, shortName } from "./parts";
import { Peek } from "./Peek";

export function OperationList(): ReactNode {
  const range = useRange();
  const following = useFollowing();
  const [search, setSearch] = useText("search");
  const [launched, setLaunched] = useText("launches");
  const [failed, setFailed] = useFlag("failed");
  const [touching, setTouching] = useFlag("touching");
  const [peek, setPeek] = useNumber("peek");
  const [device, setDevice] = useNumber("device");
  const [find] = useNumber("op");
  const [sort, setSort] = useSort<OperationOrder>({ sort: "id", descending: false });
  const { tensor, buffer } = following;
  const outline = useApi("operations/outline", { ...range, device }, { keepPrevious: true });
  const filters = { search, failed, device, device_operation: launched };
  const rows = useServerRows(
    "operations/list",
    { ...range, ...sort, ...filters, ...(touching && { tensor, buffer }) },
    { find },
  );

  const page = (outline: OperationsOutline) => (
    <Page
      fill
      answer={<Headline outline={outline} />}
      aside={peek !== null && <Peek id={peek} onClose={() => setPeek(null)} />}
      tools={
        <>
          <SearchBox label="Name, file, line or error" value={search} onChange={setSearch} />
          <Select
            label="Device operation"
            value={launched}
            onChange={setLaunched}
            choices={[
              ["", "All device operations"],
              ...outline.device_operations.map(
                ([name, times]) => [name, `${shortName(name)} (${count(times)})`] as const,
              ),
            ]}
          />
          {(outline.devices.length > 1 ||
            (device !== null && !outline.devices.includes(device))) && (
            <Select
              label="Device"
              value={String(device ?? "")}
              onChange={(id) => setDevice(id === "" ? null : Number(id))}
              choices={[
                ["", "The fullest device"],
                ...outline.devices.map((id) => [`${id}`, `Device ${id}`] as const),
              ]}
            />
          )}
          {(failed || outline.failed > 0) && (
            <Checkbox label={`Failed (${outline.failed})`} value={failed} onChange={setFailed} />
          )}
          {(tensor ?? buffer) !== null && (
            <Checkbox
              label={`Only those with ${tensor === null ? `buffer ${buffer}` : `tensor ${tensor}`}`}
              value={touching}
              onChange={setTouching}
            />
          )}
          <Spacer />
          {rows.data && rows.data.matching !== outline.in_range && (
            <span className="quiet" data-testid="matching">
              {count(rows.data.matching)} of {count(outline.in_range)}
            </span>
          )}
        </>
      }
    >
      <Warnings of={outline.warnings} />
      <OutsideRange id={find} />
      <DataTable
        label="Operations"
        columns={listColumns({
          hasTimes: outline.timed !== null,
          hasLocations: outline.has_locations,
          hasInner: outline.has_inner_operations,
          onPeek: (id) => setPeek(id === peek ? null : id),
        })}
        rows={rows}
        sort={sort}
        onSort={setSort}
        onOpen={({ id, error }) => {
          // So that Back finds the row again.
          setParams({ op: id });
          goTo(`/operations/${id}`, error === null ? {} : ANY_BANK);
        }}
        mark={({ id, error }) =>
          (id === peek && "selected") ||
          (following.isTouchedBy(id) && "followed") ||
          (error !== null && "failed") ||
          (id === find && "selected")
        }
        empty={
          outline.in_report === 0
            ? "The report records no operation. Was the capture on while the model ran?"
            : "No operation passes the filters and the range."
        }
      />
    </Page>
  );
  return (
    <Loaded query={outline} what="the memory report">
      {page}
    </Loaded>
  );
}

function Headline({ outline }: { outline: OperationsOutline }): ReactNode {
  const { in_range: shown, in_report: all, fullest, slowest, unlisted } = outline;
  const gravest = outline.faults.shown.find((fault) => fault.failure);
  const [stray] = unlisted.shown;
  const isStrayWorded = unlisted.total === 1 && stray?.index === gravest?.index;
  return (
    <div className={styles.stack}>
      <p>
        <strong>{shown === all ? "" : `${count(shown)} of `}</strong>
        <strong>{plural(all, "operation")}</strong>
        {outline.failed > 0 && <span className="bad">, {count(outline.failed)} failed</span>}.{" "}
        {fullest && (
          <About value={{ memory: fullest[1], device: fullest[2].device }}>
            {MEMORY_NAMES[fullest[1]]}
            {outline.devices.length > 1 && ` of device ${fullest[2].device}`} is fullest in{" "}
            <CallLink call={fullest[0]} /> at <HeldText held={fullest[2]} memory={fullest[1]} />
            .{" "}
          </About>
        )}
        {slowest && (
          <>
            The slowest on the device is <CallLink call={slowest[0]} /> at{" "}
            <strong>{kernelTime(slowest[1])}</strong>.{" "}
          </>
        )}
        <OriginBadge origin={outline.timed === "modelled" ? outline.timed : outline.origin} />
      </p>
      {gravest?.failure && <FailureNote failure={gravest.failure} />}
      {outline.failures > 1 && outline.failed > 0 && (
        <p>
          <PageLink to="/operations" params={{ failed: 1 }}>
            {plural(outline.failures - 1, "other allocation")} failed too
          </PageLink>
        </p>
      )}
      {stray && !isStrayWorded && (
        <p className={styles.stray}>
          <PageLink to="/operations/unlisted">
            {plural(unlisted.total, "error")} outside the listed operations
          </PageLink>
          <span className="clip">
            {stray.operation_name}: {stray.reason}
          </span>
        </p>
      )}
    </div>
  );
}
