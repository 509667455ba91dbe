/** The map's legend: every buffer and gap of one moment. */

import type { ReactNode } from "react";

import type { BankMap, Block, Stage } from "../../../api/generated/operations";
import { count, exactBytes, plural } from "../../../format";
import { useFollowing } from "../../../state/shared";
import { Segments } from "../../../ui/controls";
import { Toolbar } from "../../../ui/layout";
import { CallCell } from "../../../ui/lifetime/CallCell";
import { Badge, Swatch } from "../../../ui/marks";
import { DataTable } from "../../../ui/table/DataTable";
import type { Column } from "../../../ui/table/DataTable";
import { localRows, useSort } from "../../../ui/table/rows";
import styles from "../operations.module.css";
import { useAddressFormat } from "../parts";
import { CIRCULAR, colourOf, layoutName, ROLES } from "./colours";
import type { Colouring } from "./colours";
import type { Row } from "./draw";
import { stageName } from "./items";
import type { Item } from "./items";

const [ROW_HEIGHT, MOST_ROWS_IN_VIEW] = [26, 10.5];

type Order = "address" | "size";

interface Props {
  map: BankMap;
  row: Row;
  colouring: Colouring;
  onStage: (stage: Stage) => void;
  onFollow: (block: Block) => void;
  onZoom: (item: Item) => void;
}

export function MapTable(props: Props): ReactNode {
  const { map, row, colouring, onStage, onFollow, onZoom } = props;
  const { lane } = row;
  const { hasBuffer } = useFollowing();
  const address = useAddressFormat();
  const [sort, setSort] = useSort<Order>({ sort: "address", descending: false });
  const key = (item: Item) => (sort.sort === "size" ? item.end - item.start : item.start);
  const items = row.items
    .filter((item) => item.kind !== "crowd")
    .sort((a, b) => (key(a) - key(b)) * (sort.descending ? -1 : 1));
  const mustGo = ({ block }: Item) => !!block?.must_go && lane.stage === "failure";
  const isFollowed = ({ block }: Item) => !!block && hasBuffer(block.buffer);

  const columns: Column<Item, Order>[] = [
    { title: "Address", width: 100, numeric: true, sort: "address", cell: (i) => address(i.start) },
    {
      title: "Bytes",
      width: map.memory === "dram" ? 116 : 86,
      numeric: true,
      sort: "size",
      cell: (i) => count(i.end - i.start),
    },
    {
      title: "What",
      width: 174,
      grow: 3,
      cell: ({ kind, name, block }) => (
        <span title={block && `${block.tensor ?? ""} ${layoutName(block)}`}>
          {block && <Swatch color={colourOf(block, colouring)[0]} />}
          {kind === "circular" && <Swatch color={CIRCULAR} />}
          {name} <span className="quiet">{block?.tensor}</span>
        </span>
      ),
    },
    {
      title: colouring === "layout" ? "Layout" : "State",
      width: 150,
      cell: (item) =>
        item.block && (
          <>
            {colouring === "layout" ? layoutName(item.block) : ROLES[item.block.role][1]}{" "}
            <Change block={item.block} mustGo={mustGo(item)} id={map.id} />
          </>
        ),
    },
    {
      title: "Made by",
      width: 110,
      grow: 3,
      cell: ({ block }) =>
        block && <CallCell operation={block.made_by} keep="name" otherwise="not captured" />,
    },
    {
      title: "Last use",
      width: 208,
      grow: 2,
      cell: ({ block }) =>
        block?.last_use && (
          <CallCell operation={block.last_use} keep={block.role === "stale" ? "line" : "name"} />
        ),
    },
    {
      title: "",
      width: 56,
      cell: (item) => (
        <button className="plain quiet" title="Zoom the map to it" onClick={() => onZoom(item)}>
          zoom
        </button>
      ),
    },
  ];
  const height = ROW_HEIGHT * (Math.min(items.length, MOST_ROWS_IN_VIEW) + 1) + 2;
  const isBounded = !lane.complete;
  return (
    <>
      <Toolbar>
        {map.lanes.length > 1 && (
          <Segments
            label="Moment"
            value={lane.stage}
            choices={map.lanes.map(({ stage }) => [stage, stageName(map, stage)] as const)}
            onChange={onStage}
          />
        )}
        <span className="quiet" data-testid="moment">
          {plural(lane.buffers, "buffer")}
          {lane.blocks.length < lane.buffers &&
            `, of which the ${count(lane.blocks.length)} largest in view are listed`}
          {lane.largest_free !== null &&
            `; the largest free block is ${isBounded ? "at most " : ""}${exactBytes(lane.largest_free)}`}
        </span>
      </Toolbar>
      <div className={styles.mapTable} style={{ height: items.length > 0 ? height : 130 }}>
        <DataTable
          label="Buffers and gaps"
          columns={columns}
          rows={localRows(items, items.some(isFollowed) ? isFollowed : mustGo)}
          sort={sort}
          onSort={setSort}
          onOpen={(item) => (item.block ? onFollow(item.block) : onZoom(item))}
          mark={(item) =>
            (isFollowed(item) && "followed") ||
            (mustGo(item) && "failed") ||
            (!item.block && item.kind !== "circular" && "quiet")
          }
          empty="The report lists nothing here."
        />
      </div>
    </>
  );
}

interface ChangeProps {
  block: Block;
  mustGo: boolean;
  id: number | null;
}

function Change({ block, mustGo, id }: ChangeProps): ReactNode {
  if (mustGo) return <b className="bad">must go</b>;
  if (block.role === "temporary") return null;
  if (block.freed_here) return <Badge>freed</Badge>;
  if (block.late) return <Badge tone="warn">late</Badge>;
  return block.made_by?.id === id && <Badge tone="accent">new</Badge>;
}
