import { useEffect, useEffectEvent, useRef } from "react";
import type { ReactNode } from "react";

import { queryClient, queryOptions, useApi, useSelectionParams } from "../../api/client";
import type { GraphOutline, GraphRows } from "../../api/generated/graph";
import { useLatest } from "../../api/latest";
import { count, percent, plural } from "../../format";
import { setParams, useText } from "../../state/address";
import type { Params } from "../../state/address";
import { useRange } from "../../state/shared";
import { Page } from "../../ui/layout";
import { Badge, OriginBadge } from "../../ui/marks";
import { useFocusedPlane } from "../../ui/plane/focus";
import { Empty, Loaded, Problem } from "../../ui/states";
import { useSize } from "../../ui/useSize";
import { useCamera } from "./camera";
import type { Camera } from "./camera";
import { Controls } from "./Controls";
import { FollowedTensor, Repeats, Selected, Slowest } from "./Details";
import styles from "./Graph.module.css";
import { Minimap } from "./Minimap";
import { Picture } from "./Picture";
import { useGraphQuery, useSwitches } from "./settings";
import { timeOf } from "./words";

/** Windows start and end at multiples of this, so that a small move needs no new one. */
const ROW_STEP = 24;
const NO_ROWS: GraphRows = { nodes: [], wires: [], copies: [] };

export default function GraphPage(): ReactNode {
  const query = useGraphQuery();
  const outline = useApi("graph/outline", query, { keepPrevious: true });
  const where = (query.first ?? query.last) == null ? "report" : "range";
  return (
    <Loaded query={outline} what="the graph">
      {(data) =>
        data.operations > 0 ? (
          <Graph outline={data} isBehind={outline.isPlaceholderData} />
        ) : (
          <Empty>This {where} has no operations.</Empty>
        )
      }
    </Loaded>
  );
}

function Graph({ outline, isBehind }: { outline: GraphOutline; isBehind: boolean }): ReactNode {
  const holder = useRef<HTMLDivElement>(null);
  const camera = useCamera(outline, useSize(holder));
  useKeepInView(outline, camera);
  useFocusedPlane(holder);
  const [[search], isOn, selection] = [useText("search"), useSwitches(), useSelectionParams()];
  const query = { ...useGraphQuery(), search, regex: isOn("regex") };
  const enabled = search.trim() !== "";
  const matches = useApi("graph/matches", query, { enabled, keepPrevious: true });
  const found = enabled ? matches.data : undefined;
  const step = async (backwards: boolean) => {
    const asked = queryOptions("graph/matches", { ...selection, ...(query as Params) });
    const { next, previous } = await queryClient.fetchQuery(asked);
    if (next !== null) setParams({ op: backwards ? previous : next });
  };
  const window = useLatest("graph/rows", {
    ...query,
    from_row: Math.max(0, Math.floor(camera.rows[0] / ROW_STEP) - 1) * ROW_STEP,
    to_row: (Math.floor(camera.rows[1] / ROW_STEP) + 2) * ROW_STEP,
  });
  const rows = window.data ?? NO_ROWS;
  const error = window.error ?? matches.error;
  return (
    <Page
      fill
      answer={<Answer outline={outline} />}
      // A failed step shows as the failure of `matches`.
      tools={<Controls {...{ outline, found }} onStep={(back) => step(back).catch(() => null)} />}
      aside={
        <>
          <Selected outline={outline} />
          <FollowedTensor />
          <Slowest outline={outline} />
          <Repeats rows={rows} inView={camera.rows} />
        </>
      }
    >
      {error && <Problem error={error} />}
      {outline.rows === 0 && <p className="quiet">All are deallocations, which View shows.</p>}
      <div className={styles.picture} aria-busy={isBehind || window.isBehind} data-testid="picture">
        <div ref={holder} className={styles.holder}>
          <Picture outline={outline} rows={rows} camera={camera} />
        </div>
        <Minimap outline={outline} found={found?.bands} camera={camera} />
      </div>
    </Page>
  );
}

/** Goes to the selected operation or else the followed tensor, unless a link names the view. */
function useKeepInView(outline: GraphOutline, camera: Camera): void {
  const [row, column] = outline.selected ?? [outline.followed_row];
  const isFirst = useRef(true);
  const hasSize = camera.y.least > 0;
  const show = useEffectEvent(() => {
    if (row !== null && !(isFirst.current && camera.isPlaced)) camera.show(row, column);
    isFirst.current = false;
  });
  useEffect(() => {
    if (hasSize) show();
  }, [row, column, hasSize]);
}

function Answer({ outline }: { outline: GraphOutline }): ReactNode {
  const { total, critical, clock, untimed } = outline;
  const { first, last } = useRange();
  const repeats = outline.largest_repeats.filter(([, period]) => period > 1).slice(0, 2);
  const blocks = repeats.map(([copies, period], depth) =>
    depth === 0
      ? `; a block of ${count(period)} repeats ${count(copies)} times`
      : `, and in it one of ${count(period)} repeats ${count(copies)} times`,
  );
  return (
    <>
      <strong>{plural(outline.operations, "operation")}</strong>
      {(first ?? last) !== null && " in this range"}
      {blocks.join("")}.{" "}
      {critical.operations > 0 ? (
        <>
          The critical path ({plural(critical.operations, "operation")}) takes{" "}
          <strong>{timeOf(critical)}</strong> of {timeOf(total)} {clock} time
          {total.complete && ` (${percent(critical.percent)})`}.{" "}
        </>
      ) : (
        "No times were recorded. "
      )}
      <OriginBadge origin={outline.origin} />
      {clock === "device" && outline.link === "order" && (
        <Badge title="Operations were matched to the rows of the ops CSV by their order">
          inferred
        </Badge>
      )}
      {untimed > 0 && total.micros !== null && (
        <Badge tone="warn">{plural(untimed, "operation")} with no time</Badge>
      )}
      {clock === "host" && critical.operations > 0 && (
        <p className={styles.remark}>
          Host time holds compilation and dispatch, and is not the kernels' time.
          {!outline.link && " For that, open the ops CSV of the same run beside this report."}
        </p>
      )}
    </>
  );
}
