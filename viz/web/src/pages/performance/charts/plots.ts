/** How each chart is drawn. The figures are the server's. */

import * as Plot from "@observablehq/plot";
import type { PlotOptions } from "@observablehq/plot";

import type {
  Bin,
  Category,
  Charts,
  Point,
  RunStep,
  Stack,
} from "../../../api/generated/performance";
import { count, micros, percent, plural } from "../../../format";
import { CATEGORIES } from "../parts";

const MARGINS = { marginLeft: 56, marginRight: 16, marginTop: 24, marginBottom: 36 };
/** More labels than this would overlap. */
const LABELLED = 8;

const fill = ({ category }: { category: Category }) => `var(--${CATEGORIES[category].color})`;
const shortTime = (us: number) => (us === 0 ? "0" : micros(us).replace(/\.0+ /, " "));
const time = (label: string) => ({ label, tickFormat: shortTime, grid: true, ticks: 5 });
const bubble = { r: { range: [2.5, 14] } };
const tip = { fill: "var(--page)", stroke: "var(--line-strong)", lineWidth: 44 };
/** A bar answers anywhere in its column, however wide that is. */
const columnTip = { ...tip, pointer: "x" as const, maxRadius: Infinity };

/** A log scale over whole decades, which has ticks even for one value. */
function decades(values: (number | null)[]) {
  const logs = values.flatMap((value) => (value && value > 0 ? [Math.log10(value)] : []));
  if (logs.length === 0) logs.push(0);
  const [low, high] = [Math.floor(Math.min(...logs)), Math.floor(Math.max(...logs)) + 1];
  const ticks = Array.from({ length: high - low + 1 }, (_, step) => 10 ** (low + step));
  return { type: "log" as const, domain: [10 ** low, 10 ** high], ticks, grid: true };
}

const plain = (value: number) => (value < 1 ? String(Number(value.toPrecision(1))) : count(value));

function summed({ name, count, device_time_us, percent: share }: Stack): string {
  return `${name}\n${plural(count, "op")}: ${micros(device_time_us)}, ${percent(share)}`;
}

export function overTheRun({ run }: Charts): PlotOptions {
  const title = ({ start, end, category, device_time_us, name, slowest }: RunStep) =>
    end - start === 1
      ? `${name}, ID ${slowest}: ${micros(device_time_us)}`
      : `Ops ${count(start + 1)} to ${count(end)}: ${micros(device_time_us)} of ${category}\n` +
        `The slowest is ${name}, ID ${slowest}`;
  const ops = run.at(-1)?.end ?? 0;
  return {
    ...MARGINS,
    x: { label: "Ops, as they ran", ticks: Math.min(ops, 10), tickFormat: ",d" },
    y: { ...time("Device time"), ticks: 3 },
    marks: [
      Plot.rectY(run, { x1: "start", x2: "end", y: "device_time_us", fill, title, tip: columnTip }),
    ],
  };
}

export function countAgainstTime({ by_op }: Charts): PlotOptions {
  const ops = by_op.filter((stack) => stack.device_time_us);
  const place = { x: "count", y: "device_time_us" };
  return {
    ...MARGINS,
    marginRight: 100,
    x: { label: "Ops", tickFormat: plain, ...decades(ops.map((stack) => stack.count)) },
    y: { ...time("Summed device time"), ...decades(ops.map((stack) => stack.device_time_us)) },
    marks: [
      Plot.dot(ops, { ...place, r: 5, fill, fillOpacity: 0.85, title: summed, tip }),
      Plot.text(apart(ops), {
        ...place,
        text: ({ name }) => (name.length > 16 ? `${name.slice(0, 15)}…` : name),
        dx: 8,
        textAnchor: "start",
      }),
    ],
  };
}

/** The costliest of those whose labels keep clear of each other. */
function apart(ops: Stack[]): Stack[] {
  const logs = ops.map((stack) => Math.log10(stack.device_time_us ?? 1));
  const line = (Math.max(...logs) - Math.min(...logs) + 1) / 14;
  const chosen: number[] = [];
  const labelled = ops.filter((_, index) => {
    const height = logs[index] ?? 0;
    return chosen.every((other) => Math.abs(other - height) > line) && chosen.push(height);
  });
  return labelled.slice(0, LABELLED);
}

export function histogram({ histogram: bins }: Charts): PlotOptions {
  const title = ({ min_us, max_us, count, device_time_us, percent: share }: Bin) =>
    `From ${shortTime(min_us)} to below ${shortTime(max_us)}\n` +
    `${plural(count, "op")}: ${micros(device_time_us)}, ${percent(share)} of the device time`;
  const every = Math.ceil(bins.length / 9);
  const place = { x: "min_us", y: "count" };
  const most = Math.max(...bins.map((bin) => bin.count));
  return {
    ...MARGINS,
    marginTop: 32,
    x: {
      type: "band",
      label: "Device time, from",
      tickFormat: shortTime,
      ticks: bins.filter((_, index) => index % every === 0).map((bin) => bin.min_us),
    },
    y: { label: "Ops", grid: true, ticks: Math.min(most, 5), tickFormat: ",d" },
    marks: [
      Plot.barY(bins, { ...place, fill: "var(--series-5)", title, tip: columnTip }),
      Plot.text(
        bins.filter((bin) => (bin.percent ?? 0) >= 0.5),
        { ...place, text: (bin: Bin) => `${count(bin.percent)}%`, dy: -7 },
      ),
    ],
  };
}

export function coresAgainstTime({ points }: Charts): PlotOptions {
  const placed = points.filter((point) => point.cores !== null && point.mean_us);
  const title = (point: Point) =>
    `${summed(point)}\n${micros(point.mean_us)} each, on ${plural(point.cores ?? 0, "core")}`;
  return {
    ...MARGINS,
    ...bubble,
    x: { label: "Cores", zero: true, nice: true, grid: true },
    y: { ...time("Time of one op"), ...decades(placed.map((point) => point.mean_us)) },
    marks: [
      Plot.dot(placed, {
        x: "cores",
        y: "mean_us",
        r: "device_time_us",
        fill,
        fillOpacity: 0.6,
        title,
        tip,
      }),
    ],
  };
}

export const FIDELITIES: Record<string, string> = {
  LoFi: "series-2",
  HiFi2: "series-0",
  HiFi3: "series-4",
  HiFi4: "series-3",
};

export function roofline({ matmuls, roofs, dram_gb_per_s }: Charts): PlotOptions {
  const placed = matmuls.filter((point) => point.tflops);
  const slope = (dram_gb_per_s ?? NaN) / 1000;
  const ridges = roofs.map(([, tflops]) => tflops / slope);
  const x = decades([...placed.map((point) => point.flops_per_dram_byte), ...ridges]);
  const y = decades([...placed.map((point) => point.tflops), ...roofs.map(([, rate]) => rate)]);
  const [left = 1, right = 10] = x.domain;
  const color = (fidelity: string | null) =>
    `var(--${Object.entries(FIDELITIES).find(([name]) => name === fidelity)?.[1] ?? "faint"})`;
  const roof = ([fidelity, tflops]: [string, number]) =>
    Plot.line(
      [
        [left, left * slope],
        [tflops / slope, tflops],
        [right, tflops],
      ],
      { stroke: color(fidelity), strokeWidth: 1, clip: true },
    );
  const title = (point: Point) =>
    `${summed(point)}\n${count(point.tflops, 1)} TFLOPs at ${point.fidelity ?? "an unknown fidelity"}` +
    ` on ${count(point.cores)} cores\n` +
    (point.flops_per_dram_byte === null
      ? "No DRAM traffic is known"
      : `At most ${count(point.flops_per_dram_byte)} FLOPs a DRAM byte`);
  return {
    ...MARGINS,
    ...bubble,
    x: { label: "FLOPs a DRAM byte", tickFormat: plain, ...x },
    y: { label: "TFLOPs", tickFormat: plain, ...y },
    marks: [
      ...roofs.map(roof),
      Plot.dot(placed, {
        x: (point: Point) => point.flops_per_dram_byte ?? right,
        y: "tflops",
        r: "device_time_us",
        fill: (point: Point) => color(point.fidelity),
        fillOpacity: 0.6,
        title,
        tip,
      }),
    ],
  };
}
