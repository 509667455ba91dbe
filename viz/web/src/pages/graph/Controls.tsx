/** The line of controls above the graph. */

import type { ReactNode } from "react";

import type { Matches, GraphOutline } from "../../api/generated/graph";
import { count, sentence } from "../../format";
import { setParams, useText } from "../../state/address";
import { useKeys } from "../../state/keys";
import { Checkbox, Menu, SearchBox, Segments } from "../../ui/controls";
import { Spacer } from "../../ui/layout";
import { Badge } from "../../ui/marks";
import styles from "./Graph.module.css";
import { useSwitches } from "./settings";
import type { Switch } from "./settings";

interface Props {
  outline: GraphOutline;
  found: Matches | undefined;
  onStep: (backwards: boolean) => void;
}

export function Controls({ outline, found, onStep }: Props): ReactNode {
  const [[search, setSearch], isOn] = [useText("search"), useSwitches()];
  useKeys({ n: () => onStep(false), N: () => onStep(true) });
  const toggle = (label: string, name: Switch, isInverse = false) => (
    <Checkbox
      label={label}
      value={isOn(name) !== isInverse}
      onChange={(value) => setParams({ [name]: value !== isInverse && 1 })}
    />
  );
  return (
    <>
      <span className={styles.group}>
        <SearchBox label="Find an operation" value={search} onChange={setSearch} onEnter={onStep} />
        {isOn("regex") && <Badge title="Set under View">regular expression</Badge>}
        {found && (
          <span
            role="status"
            className={found.fault ? "bad clip" : "quiet"}
            title={found.fault ?? ""}
          >
            {found.fault
              ? sentence(found.fault)
              : found.position
                ? `${count(found.position)} of ${count(found.count)}`
                : `${count(found.count)} found`}
          </span>
        )}
        {found && found.count > 0 && (
          <>
            <button aria-label="Previous match" title="Previous match" onClick={() => onStep(true)}>
              ‹
            </button>
            <button aria-label="Next match" title="Next match" onClick={() => onStep(false)}>
              ›
            </button>
          </>
        )}
      </span>
      {outline.largest_repeats.length > 0 && toggle("Fold repeats", "unfolded", true)}
      {outline.critical.operations > 0 && toggle("Critical path", "critical")}
      {outline.link && (
        <Segments
          label="Time"
          value={outline.clock}
          choices={[
            ["device", "Device time"],
            ["host", "Host time"],
          ]}
          onChange={(clock) => setParams({ clock: clock === "host" && clock })}
        />
      )}
      <Spacer />
      <Menu label="View">
        {toggle(`Hide deallocations (${count(outline.deallocations)})`, "deallocations", true)}
        {toggle(`Collapse weight and input loads (${count(outline.loads)})`, "loads", true)}
        {toggle("Shade by time", "plain", true)}
        {toggle("Dim edges", "dim")}
        {toggle("Search by regular expression", "regex")}
      </Menu>
    </>
  );
}
