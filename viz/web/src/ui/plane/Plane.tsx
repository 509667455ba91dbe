/** A canvas for dense data, with zoom, pan, a tip and a click, by mouse or keyboard. */

import { useLayoutEffect, useMemo, useRef, useState } from "react";
import type { KeyboardEvent, PointerEvent, ReactNode } from "react";

import { useListener } from "../../state/events";
import { useColors } from "../../state/theme";
import type { Colors } from "../../state/theme";
import { useSize } from "../useSize";
import { pan, scale, zoom } from "./axis";
import type { Axis, Scale } from "./axis";
import styles from "./Plane.module.css";

/** The edges of the plot, inside its margins, and the scales across it. */
export interface Frame {
  width: number;
  height: number;
  left: number;
  right: number;
  top: number;
  bottom: number;
  x: Scale;
  y: Scale;
  colors: Colors;
}

export interface Point {
  x: number;
  y: number;
}

interface Props {
  label: string;
  x: Axis;
  y: Axis;
  /** Values rise up the screen, as addresses do. */
  upwards?: boolean;
  /** Which axes the wheel and the keys zoom. With "x", Shift zooms the other. */
  zooms?: "x" | "both";
  /** The plain wheel scrolls up and down, and zooms only with Ctrl. */
  scrolls?: boolean;
  margin?: readonly [top: number, right: number, bottom: number, left: number];
  /** It counts pixels. Without it the plane takes the room that is left. */
  height?: number;
  /** Take it from `useCallback`, since a new function draws again. */
  draw: (context: CanvasRenderingContext2D, frame: Frame) => void;
  /** What is under the pointer. The point is in pixels. */
  tip?: (point: Point, frame: Frame) => ReactNode;
  onPick?: (point: Point, frame: Frame, event: PointerEvent) => void;
}

/** A press that moves less than this is a click. */
const SLACK = 4;

export function Plane(props: Props): ReactNode {
  const {
    label,
    x,
    y,
    upwards,
    zooms = "x",
    scrolls,
    margin = [0, 0, 0, 0],
    draw,
    tip,
    onPick,
  } = props;
  const holder = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const drag = useRef<{ start: Point; x: Axis; y: Axis; moved: boolean }>(null);
  const [pointer, setPointer] = useState<Point | null>(null);
  const { width, height } = useSize(holder);
  const colors = useColors();
  const [top, right, bottom, left] = [margin[0], width - margin[1], height - margin[2], margin[3]];
  const [[x0, x1], [y0, y1]] = [x.view, y.view];
  const frame = useMemo(() => {
    const down = scale([y0, y1], upwards ? [bottom, top] : [top, bottom]);
    return {
      width,
      height,
      left,
      right,
      top,
      bottom,
      x: scale([x0, x1], [left, right]),
      y: down,
      colors,
    };
  }, [width, height, left, right, top, bottom, x0, x1, y0, y1, upwards, colors]);

  useLayoutEffect(() => {
    const context = canvas.current?.getContext("2d");
    if (!context || frame.width === 0) return;
    const size = [frame.width, frame.height].map((side) => Math.round(side * devicePixelRatio));
    if (context.canvas.width === size[0] && context.canvas.height === size[1]) context.reset();
    else [context.canvas.width = 0, context.canvas.height = 0] = size;
    context.scale(devicePixelRatio, devicePixelRatio);
    context.font = `11px ${frame.colors("sans")}`;
    context.textBaseline = "middle";
    draw(context, frame);
  }, [draw, frame]);

  const sign = upwards ? -1 : 1;
  const pointOf = ({ clientX, clientY }: { clientX: number; clientY: number }): Point => {
    const box = holder.current?.getBoundingClientRect();
    return { x: clientX - (box?.left ?? 0), y: clientY - (box?.top ?? 0) };
  };
  const zoomAt = (factor: number, at: Point, other: boolean) => {
    const down = (at.y - top) / (bottom - top);
    if (zooms === "both" || !other) zoom(x, factor, (at.x - left) / (right - left));
    if (zooms === "both" || other) zoom(y, factor, upwards ? 1 - down : down);
  };

  const onWheel = (event: WheelEvent) => {
    if (!x.onChange && !y.onChange) return;
    const isPlain = !event.ctrlKey && !event.metaKey && !event.shiftKey;
    // With nothing of its own to scroll, it lets the page scroll.
    if (scrolls && !y.onChange && isPlain && Math.abs(event.deltaY) >= Math.abs(event.deltaX))
      return;
    event.preventDefault();
    const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
    const [across, down] = [event.deltaX * unit, event.deltaY * unit];
    if (Math.abs(across) > Math.abs(down) && !event.shiftKey) pan(x, across / (right - left));
    else if (scrolls && event.shiftKey) pan(x, (down || across) / (right - left));
    else if (scrolls && !event.ctrlKey && !event.metaKey) pan(y, (sign * down) / (bottom - top));
    else zoomAt(Math.exp((down || across) / 400), pointOf(event), event.shiftKey);
  };
  useListener("wheel", onWheel, holder);

  const onPointerMove = (event: PointerEvent) => {
    const [point, held] = [pointOf(event), drag.current];
    if (held) {
      const [across, down] = [held.start.x - point.x, held.start.y - point.y];
      held.moved ||= Math.hypot(across, down) > SLACK;
      if (held.moved) {
        pan(held.x, across / (right - left));
        pan(held.y, (sign * down) / (bottom - top));
      }
    }
    setPointer(held?.moved ? null : point);
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const at = pointer ?? { x: (left + right) / 2, y: (top + bottom) / 2 };
    const actions: [string[], () => void][] = [
      [["w", "W", "+", "="], () => zoomAt(0.6, at, event.key === "W")],
      [["s", "S", "-"], () => zoomAt(1 / 0.6, at, event.key === "S")],
      [["a", "ArrowLeft"], () => pan(x, -0.2)],
      [["d", "ArrowRight"], () => pan(x, 0.2)],
      [["ArrowUp"], () => pan(y, -0.2 * sign)],
      [["ArrowDown"], () => pan(y, 0.2 * sign)],
      [["f"], () => (scrolls ? [x] : [x, y]).forEach((axis) => axis.onChange?.(axis.bounds))],
    ];
    const action = actions.find(([keys]) => keys.includes(event.key));
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action[1]();
  };

  const shown = pointer && tip?.(pointer, frame);
  return (
    <div
      ref={holder}
      role="application"
      aria-label={label}
      tabIndex={0}
      className={styles.plane}
      style={{
        ...(props.height !== undefined && { flex: "none", height: props.height, minHeight: 0 }),
        cursor: shown && onPick ? "pointer" : undefined,
      }}
      onKeyDown={onKeyDown}
      onPointerDown={(event) => {
        if (event.button !== 0) return;
        event.currentTarget.setPointerCapture(event.pointerId);
        drag.current = { start: pointOf(event), x, y, moved: false };
      }}
      onPointerMove={onPointerMove}
      onPointerUp={(event) => {
        if (drag.current && !drag.current.moved) onPick?.(pointOf(event), frame, event);
        drag.current = null;
      }}
      onPointerCancel={() => (drag.current = null)}
      onPointerLeave={() => setPointer(null)}
    >
      <canvas ref={canvas} style={{ width, height }} />
      {shown && (
        <Tip near={pointer} box={holder.current?.getBoundingClientRect()}>
          {shown}
        </Tip>
      )}
    </div>
  );
}

/** Fixed to the window, so that a low plane does not clip it, and on the side with more room. */
function Tip({
  near,
  box,
  children,
}: {
  near: Point;
  box?: DOMRect;
  children: ReactNode;
}): ReactNode {
  const [x, y] = [near.x + (box?.left ?? 0), near.y + (box?.top ?? 0)];
  const style = {
    ...(x < innerWidth * 0.6 ? { left: x + 14 } : { right: innerWidth - x + 14 }),
    ...(y < innerHeight * 0.6 ? { top: y + 14 } : { bottom: innerHeight - y + 14 }),
  };
  return (
    <div role="tooltip" className={styles.tip} style={style}>
      {children}
    </div>
  );
}
