/** What each core holds when the operation's L1 is fullest. */

import type { ReactNode } from "react";

import { useApi } from "../../api/client";
import type { Contents, CoreCell, OperationView } from "../../api/generated/operations";
import { atLeast, count, exactBytes, UNKNOWN } from "../../format";
import { useChoice, useText } from "../../state/address";
import { useFollowing } from "../../state/shared";
import { Segments } from "../../ui/controls";
import { Section } from "../../ui/layout";
import { Loaded } from "../../ui/states";
import { Head } from "../../ui/table/Head";
import { CoreGrid } from "./CoreGrid";
import { CIRCULAR } from "./map/colours";
import styles from "./operations.module.css";
import { FollowTensor, More, useAddressFormat } from "./parts";

const COLORS = { bytes: "series-0", tensors: "series-0", circular: CIRCULAR, followed: "followed" };

export function CoresSection({ one }: { one: OperationView }): ReactNode {
  const [chosen, setShown] = useChoice("on", ["bytes", "tensors", "circular", "followed"]);
  const [core, setCore] = useText("core");
  const [x, y] = /^\d{1,3}_\d{1,3}$/.test(core) ? core.split("_").map(Number) : [];
  const followed = useFollowing().details?.buffers.map((buffer) => buffer.id) ?? [];
  const enabled = !!one.l1?.[0].bytes;
  const query = { id: one.id, device: one.device.id, followed: followed.slice(0, 100), x, y };
  const cores = useApi("operations/cores", query, { enabled, keepPrevious: true });
  if (!enabled) return null;

  const isFollowedHere = !!cores.data?.cores.some((cell) => cell.followed > 0);
  const shown = chosen === "followed" && !isFollowedHere ? "bytes" : chosen;
  const hasCircular = shown === "bytes" || shown === "circular";
  const complete = !hasCircular || one.l1?.[1].circular_basis !== "unknown";
  const most = Math.max(1, ...(cores.data?.cores.map((cell) => cell[shown] ?? 0) ?? []));
  const cell = ({ core, [shown]: size }: CoreCell) => ({
    core,
    color: COLORS[shown],
    strength: (0.55 * (size ?? 0)) / most,
    text: size === null ? UNKNOWN : size === 0 ? "" : count(Math.ceil(size / 1024)),
    title: size === null ? "not recorded" : atLeast(exactBytes(size), complete),
  });
  const note = (
    <>
      <Segments
        label="On each core"
        value={shown}
        onChange={setShown}
        choices={[
          ["bytes", "All"],
          ["tensors", "Tensors"],
          ["circular", "Circular buffers"],
          ...(isFollowedHere ? [["followed", "Followed"] as const] : []),
        ]}
      />
      <span>
        KiB of data in L1 at its fullest{cores.data?.inferred && ", inferred from layouts"}
        {hasCircular && one.l1?.[0].inferred && "; circular buffers are inferred"}
        {!complete && "; circular buffers were not recorded"}
      </span>
    </>
  );
  return (
    <Section title="Cores" note={note}>
      <Loaded query={cores} what="the cores">
        {({ cores, chosen }) =>
          chosen ? (
            <div className={styles.beside}>
              <CoreGrid
                label="Cores"
                grid={one.device.grid}
                cells={cores.map(cell)}
                size={[36, 24]}
                chosen={chosen.core}
                onChoose={({ x, y }) => setCore(`${x}_${y}`)}
              />
              <OnCore contents={chosen} />
            </div>
          ) : (
            <p className="quiet">The report does not give the chip's grid.</p>
          )
        }
      </Loaded>
    </Section>
  );
}

function OnCore({ contents }: { contents: Contents }): ReactNode {
  const { core, pieces, circular_buffers: circular } = contents;
  const address = useAddressFormat();
  return (
    <div className={styles.onCore}>
      <table aria-label="On the core">
        <Head titles={[`On core (${core.x},${core.y})`, "Address", "Bytes"]} />
        <tbody>
          {pieces.shown.map((piece, index) => (
            <tr key={index}>
              <td className="clip">
                {piece.tensor_id === null ? "a buffer" : <FollowTensor id={piece.tensor_id} />}{" "}
                {piece.tensor}
                {piece.memory === "l1_small" && <span className="quiet"> in L1 small</span>}
              </td>
              <td className="number">{address(piece.address)}</td>
              <td className="number">{count(piece.bytes)}</td>
            </tr>
          ))}
          {circular.shown.map((buffer, index) => (
            <tr key={index} className={buffer.aliases_tensor ? "quiet" : undefined}>
              <td className="clip" title={`Chip ${buffer.chip}, cores ${buffer.cores}`}>
                circular buffer{buffer.aliases_tensor && ", in a tensor's memory"}{" "}
                <span className="quiet">{buffer.cores}</span>
              </td>
              <td className="number">{address(buffer.address)}</td>
              <td className="number">{count(buffer.bytes)}</td>
            </tr>
          ))}
        </tbody>
      </table>
      <More of={pieces} />
      <More of={circular} />
    </div>
  );
}
