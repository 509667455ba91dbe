/** Plays and steps, and says what the grid shows. */

import type { ReactNode } from "react";

import type { ChosenTraffic, LinkFrame, TimelineSummary } from "../../../api/generated/npe";
import { bytes, count, percent, plural } from "../../../format";
import { useListener } from "../../../state/events";
import { useKeys } from "../../../state/keys";
import { Segments, Select } from "../../../ui/controls";
import { Spacer, Toolbar } from "../../../ui/layout";
import styles from "../npe.module.css";
import { SPEEDS } from "../playback";
import type { Playhead } from "../playback";

interface Props {
  summary: TimelineSummary;
  traffic: ChosenTraffic | undefined;
  playhead: Playhead;
  /** The name of what is shown when no step is. */
  stretch: string;
  frame: LinkFrame | undefined;
  isStep: boolean;
}

export function Transport(props: Props): ReactNode {
  const { summary, traffic, playhead, stretch, frame, isStep } = props;
  const { step, seek, isPlaying, toggle } = playhead;
  const first = frame?.step ?? 0;
  const move = (by: number) => () => seek(step === null ? first : step + by);
  const toPeak = traffic?.peak_demand_percent ? () => seek(traffic.peak_step) : undefined;
  useKeys({
    ArrowLeft: move(-1),
    ArrowRight: move(1),
    "<": move(-10),
    ">": move(10),
    p: toPeak,
    o: () => seek(null),
  });
  // Not through `useKeys`, which would take Space from the control that has the focus.
  useListener("keydown", (event) => {
    const controls = "button, select, summary, dialog, input:not([type=range])";
    if (event.key !== " " || (event.target as Element).closest(controls)) return;
    event.preventDefault();
    toggle();
  });

  const speeds = SPEEDS.filter((speed) => speed <= Math.max(30, summary.steps));
  return (
    <Toolbar>
      <div className={styles.buttons}>
        <button aria-label="Step back" onClick={move(-1)}>
          ‹
        </button>
        <button className={styles.play} onClick={toggle}>
          {isPlaying ? "Pause" : "Play"}
        </button>
        <button aria-label="Step on" onClick={move(1)}>
          ›
        </button>
      </div>
      <Select
        label="Speed"
        value={`${playhead.speed}`}
        choices={speeds.map((speed) => [`${speed}`, `${count(speed)} steps/s`] as const)}
        onChange={(speed) => playhead.setSpeed(Number(speed))}
      />
      <Segments
        label="Show"
        value={step === null ? "stretch" : "step"}
        choices={[
          ["stretch", stretch],
          ["step", "One step"],
        ]}
        onChange={(shown) => seek(shown === "step" ? (step ?? first) : null)}
      />
      <button
        title="The step in which most is asked of one link, among those that the filters leave"
        disabled={!toPeak}
        onClick={toPeak}
      >
        Peak: {percent(traffic?.peak_demand_percent)}
      </button>
      <span data-testid="moment">
        {frame &&
          `${isStep ? `Step ${frame.step}, cycles` : "Cycles"} ${count(frame.start_cycle)} to ` +
            `${count(frame.end_cycle)}: ${plural(frame.transfers, "transfer")}, ${bytes(frame.bytes)}`}
      </span>
      <Spacer />
      <span className={styles.key}>Colour: hottest link · shaded: mean · dashes: 100%</span>
    </Toolbar>
  );
}
