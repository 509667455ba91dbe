/** Says in a sentence which threads a launch's end waited for, or else which node ended it. */

import { Fragment } from "react";
import type { ReactNode } from "react";

import type { Outline, ShownLaunch } from "../../api/generated/timeline";
import { count, plural } from "../../format";
import { Swatch } from "../../ui/marks";
import { placeName } from "./rows";
import { PATH_COLOR } from "./scene";
import type { View } from "./view";

interface Props {
  outline: Outline;
  view: View;
  launch: ShownLaunch;
}

export function CriticalPath({ outline, view, launch }: Props): ReactNode {
  const path = launch.critical_path;
  const place = (path && outline.tracks[path.track]?.place) ?? launch.last;
  const node = (
    <button className="link" onClick={() => view.showNode(place)}>
      {placeName(place, outline.chips)}
    </button>
  );
  const of = outline.all_launches > 1 ? ` of launch ${launch.launch}` : "";
  if (!path) {
    return (
      <p className="clip">
        The last node{of} to end is {node}.
      </p>
    );
  }
  return (
    <p className="clip">
      <Swatch color={PATH_COLOR} />
      <span title="The chain of threads that the launch's end waited for. Shortening it helps until another chain is as long; the Kernel page says how far">
        The critical path{of}
      </span>{" "}
      is{" "}
      {path.shares.map(([name, share], at) => (
        <Fragment key={name}>
          <strong>{share < 0.5 ? "<1" : count(share)}%</strong> in <code>{name}</code>
          {at === path.shares.length - 2 ? " and " : ", "}
        </Fragment>
      ))}
      {path.nodes > 1 ? `over ${plural(path.nodes, "node")}, longest on` : "on"} {node}.
    </p>
  );
}
