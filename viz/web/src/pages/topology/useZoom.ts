/** Zoom and pan over a drawing, which at first fits its frame. */

import { useRef, useState } from "react";
import type { DOMAttributes, RefObject } from "react";

import { useListener } from "../../state/events";
import { useSize } from "../../ui/useSize";

const [LARGEST_FIT, LARGEST_SCALE] = [1.5, 4];
/** A pointer that moves less than this many pixels clicks. */
const SLACK = 4;

interface Zoom {
  transform: string;
  /** It multiplies the scale that fits. */
  factor: number;
  by: (factor: number) => void;
  fit: () => void;
  handlers: DOMAttributes<HTMLElement>;
}

export function useZoom(frame: RefObject<HTMLElement | null>, width: number, height: number): Zoom {
  const size = useSize(frame);
  const fitting = Math.min(LARGEST_FIT, size.width / width, size.height / height) || 1;
  const whole = { factor: 1, x: width / 2, y: height / 2 };
  const [view, setView] = useState(whole);
  const scale = fitting * view.factor;
  const moveTo = (factor: number, x: number, y: number) =>
    setView({ factor, x: Math.max(0, Math.min(width, x)), y: Math.max(0, Math.min(height, y)) });
  /** The point that lies `dx`, `dy` pixels from the middle stays where it is. */
  const by = (times: number, dx = 0, dy = 0) => {
    const factor = Math.max(1, Math.min(LARGEST_SCALE / fitting, view.factor * times));
    const shift = 1 / scale - 1 / (fitting * factor);
    if (factor === 1) setView(whole);
    else moveTo(factor, view.x + dx * shift, view.y + dy * shift);
  };

  const onWheel = (event: WheelEvent) => {
    event.preventDefault();
    const { left = 0, top = 0 } = frame.current?.getBoundingClientRect() ?? {};
    const [dx, dy] = [event.clientX - left - size.width / 2, event.clientY - top - size.height / 2];
    by(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : 0.002)), dx, dy);
  };
  useListener("wheel", onWheel, frame);

  const drag = useRef({ clientX: 0, clientY: 0, x: 0, y: 0, hasMoved: false });
  const [left, top] = [size.width / 2 - view.x * scale, size.height / 2 - view.y * scale];
  return {
    transform: `translate(${left} ${top}) scale(${scale})`,
    factor: view.factor,
    by,
    fit: () => setView(whole),
    handlers: {
      onPointerDown: ({ clientX, clientY }) => {
        drag.current = { clientX, clientY, x: view.x, y: view.y, hasMoved: false };
      },
      onPointerMove: ({ buttons, clientX, clientY }) => {
        const start = drag.current;
        const [dx, dy] = [clientX - start.clientX, clientY - start.clientY];
        if (buttons !== 1 || (!start.hasMoved && Math.hypot(dx, dy) < SLACK)) return;
        start.hasMoved = true;
        moveTo(view.factor, start.x - dx / scale, start.y - dy / scale);
      },
      onClickCapture: (event) => {
        if (drag.current.hasMoved) event.stopPropagation();
        drag.current.hasMoved = false;
      },
    },
  };
}
