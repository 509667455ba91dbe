/** An operation's memory: the controls, and the map that they choose. */

import type { ReactNode } from "react";

import { useApi } from "../../../api/client";
import type { BankMap, Memory } from "../../../api/generated/operations";
import { setParams, useChoice, useFlag, useText } from "../../../state/address";
import { useShowing } from "../../../state/carried";
import { useKeys } from "../../../state/keys";
import { Checkbox, Menu, Segments, Select } from "../../../ui/controls";
import { Section, Spacer, Toolbar } from "../../../ui/layout";
import { isZoomed, useAxis, zoom } from "../../../ui/plane/axis";
import type { Span } from "../../../ui/plane/axis";
import { Loaded } from "../../../ui/states";
import styles from "../operations.module.css";
import { MEMORY_NAMES } from "../parts";
import { MapView } from "./MapView";

/** The narrowest view, in bytes. */
const LEAST_VIEW = 256;

interface Props {
  /** Without it, the map is that of the error alone. */
  id?: number;
  device?: number;
  error?: number;
  memories: Memory[];
  usual?: Memory;
}

/** The whole bank, or the stretch that its buffers take, with anything that reaches beyond. */
function boundsOf(map: BankMap | undefined, isWhole: boolean): Span {
  if (!map) return [0, 1];
  const { memory, device, window, used, wanted, lanes } = map;
  const bank = memory === "l1" ? [{ start: 0, end: 0 }, window, device.l1_small] : [window];
  const circular = lanes.map((lane) => lane.circular);
  const all = isWhole || !used ? [...bank, used, wanted, ...circular] : [used, wanted];
  const spans = all.filter((span) => span !== null);
  if (spans.length === 0) return [0, LEAST_VIEW];
  const start = Math.min(...spans.map((span) => span.start));
  return [start, Math.max(start + LEAST_VIEW, ...spans.map((span) => span.end))];
}

export function MemorySection({ id, device, error, memories, usual }: Props): ReactNode {
  const [named] = useText("memory");
  const memory = memories.find((memory) => memory === named) ?? usual ?? memories[0] ?? "l1";
  const setMemory = (memory: Memory) => setParams({ memory, extent: null });
  const [[told], [at], [chosenExtent]] = [useText("told"), useText("at"), useText("extent")];
  const [colouring, setColouring] = useChoice("colour", ["role", "layout", "tensor"]);
  const [isHex, setHex] = useFlag("hex");
  const [marksLate, setMarksLate] = useFlag("late");
  useKeys({ x: () => setHex(!isHex), m: () => setMemory(memory === "dram" ? "l1" : "dram") });

  useShowing({ memory, device });
  const query = { id, device, error, told, memory };
  const whole = useApi("operations/map", query, { keepPrevious: true });
  // A map with too many buffers to send is asked for again once the view is narrowed.
  const [from = NaN, to = NaN] = at.split("_").map((end) => Math.round(Number(end)));
  const isCrowded = !!whole.data?.lanes.some((lane) => lane.crowds.length > 0);
  const enabled = isCrowded && from >= 0 && from < to && to < Number.MAX_SAFE_INTEGER;
  const narrowed = useApi("operations/map", { ...query, from, to }, { enabled }).data;

  const isWhole = chosenExtent ? chosenExtent === "whole" : whole.data?.memory !== "dram";
  const axis = useAxis("at", boundsOf(whole.data, isWhole), LEAST_VIEW);
  const controls = (
    <Toolbar>
      <Segments
        label="Memory"
        value={memory}
        choices={memories.map((memory) => [memory, MEMORY_NAMES[memory]] as const)}
        onChange={setMemory}
      />
      <Segments<string>
        label="Extent"
        value={isZoomed(axis) ? "" : isWhole ? "whole" : "used"}
        choices={[
          ["whole", "Whole bank"],
          ["used", "Buffers only"],
        ]}
        onChange={(extent) => setParams({ extent, at: null })}
      />
      <span className={styles.steppers} title="Or Ctrl and the wheel. Drag to pan">
        <button aria-label="Zoom in" onClick={() => zoom(axis, 0.5)}>
          +
        </button>
        <button aria-label="Zoom out" disabled={!isZoomed(axis)} onClick={() => zoom(axis, 2)}>
          −
        </button>
      </span>
      <Spacer />
      <Select
        label="Colour"
        value={colouring}
        onChange={setColouring}
        choices={[
          ["role", "Colour by use"],
          ["layout", "Colour by layout"],
          ["tensor", "Colour by buffer"],
        ]}
      />
      <Menu label="More">
        <Checkbox label="Hatch what is freed late" value={marksLate} onChange={setMarksLate} />
        <Checkbox label="Addresses in hex" value={isHex} onChange={setHex} />
      </Menu>
    </Toolbar>
  );
  return (
    <Section title="Memory" className={styles.memory} note={controls}>
      <Loaded query={whole} what="the map">
        {(map) => (
          <MapView map={(enabled && narrowed) || map} {...{ axis, colouring, marksLate }} />
        )}
      </Loaded>
    </Section>
  );
}
