import type { ReactNode } from "react";

import type { MapOutline } from "../../api/generated/buffers";
import { bytes } from "../../format";
import { setParams, useNumber, useText } from "../../state/address";
import { Checkbox, Menu, SearchBox, Segments, Select } from "../../ui/controls";
import { Spacer } from "../../ui/layout";
import { MEMORY_NAMES } from "../../ui/lifetime/words";
import { RANKINGS } from "./Picked";
import { showMap, TOP_COUNTS } from "./view";
import type { View } from "./view";

export function Controls({ outline, view }: { outline: MapOutline; view: View }): ReactNode {
  const { memory, memories, device, devices } = outline;
  const [[filter, setFilter], [chosenDevice]] = [useText("filter"), useNumber("device")];
  const rankings = Object.entries(RANKINGS).filter(
    ([by, { timed }]) => !timed || outline.has_timings || by === view.top,
  );
  const flag = (label: string, name: string, value: boolean, others = {}) => (
    <Checkbox
      label={label}
      value={value}
      onChange={(on) => setParams({ [name]: on && 1, ...others })}
    />
  );
  return (
    <>
      <Segments
        label="Memory"
        value={memory}
        choices={memories.map((memory) => [memory, MEMORY_NAMES[memory]] as const)}
        onChange={(memory) => showMap(memory, chosenDevice)}
      />
      {devices.length > 1 && (
        <Select
          label="Device"
          value={String(device)}
          choices={devices.map(({ id, bytes: peak }) => [`${id}`, `Device ${id}: ${bytes(peak)}`])}
          onChange={(id) => showMap(memory, Number(id))}
        />
      )}
      <Checkbox
        label="Late deallocation"
        value={view.late}
        onChange={(on) => setParams({ late: on ? null : 0 })}
      />
      {flag("Layout", "layout", view.layout)}
      <Menu label="View">
        <Select<string>
          label="Highlight"
          value={view.top}
          choices={[
            ["", "Highlight nothing"],
            ...rankings.map(([by, { title }]) => [by, title] as const),
          ]}
          onChange={(top) => setParams({ top })}
        />
        {view.top && (
          <Segments<string>
            label="How many to highlight"
            value={String(view.topCount)}
            choices={TOP_COUNTS}
            onChange={(n) => setParams({ n })}
          />
        )}
        {flag("The whole bank, to scale", "whole", outline.to_scale, { y: null })}
        {flag("Decimal addresses", "decimal", view.decimal)}
        {devices.length > 1 && flag("List all devices, alike buffers once", "merge", view.merge)}
        <Segments
          label="Panes"
          value={view.panes}
          choices={[
            ["both", "Map and table"],
            ["map", "Map"],
            ["table", "Table"],
          ]}
          onChange={(panes) => setParams({ show: panes !== "both" && panes })}
        />
      </Menu>
      <Spacer />
      {view.panes !== "map" && (
        <>
          <Select
            label="Buffers to list"
            value={view.only}
            choices={[
              ["", "All buffers"],
              ["peak", "At the peak"],
              ["late", "Freed late"],
              ["temporary", "Temporaries"],
              ["unread", "Never read"],
            ]}
            onChange={(only) => setParams({ only })}
          />
          <SearchBox label="Filter the table" value={filter} onChange={setFilter} />
        </>
      )}
    </>
  );
}
