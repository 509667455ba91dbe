/** What the report covers and assumes. Warnings name the flags, so each stands by its control. */

import type { ReactNode } from "react";

import type { Summary } from "../../api/generated/performance";
import { setParams, useParams } from "../../state/address";
import { Checkbox, Menu, Select } from "../../ui/controls";
import { ParamField } from "./parts";
import styles from "./performance.module.css";
import { CARDS } from "./view";

/** Sets a signpost's name apart from the other choices. */
const NAMED = "signpost:";
const PARAMS = [
  "start",
  "end",
  "first_row",
  "last_row",
  "no_host",
  "chips_apart",
  "tracing",
  "arch",
  "experts",
];
const MOST_EXPERTS = 1_000_000;

export function OptionsMenu({ summary }: { summary: Summary }): ReactNode {
  const params = useParams();
  const set: typeof setParams = (changes) => setParams(changes, { push: true });
  const [start, end] = [params.get("start"), params.get("end")];
  const signposts = (word: string) =>
    summary.signposts.map((name) => [NAMED + name, `${word} “${name}”`] as const);
  const nameIn = (choice: string) => choice.startsWith(NAMED) && choice.slice(NAMED.length);
  const startsAtTop = params.has("whole") || end !== null || summary.narrowed;
  const setting = (flag: string, control: ReactNode) => (
    <div className={styles.setting}>
      {control}
      <code>{flag}</code>
    </div>
  );
  const toggle = (label: string, name: string) => (
    <Checkbox label={label} value={params.has(name)} onChange={(on) => set({ [name]: on && 1 })} />
  );
  return (
    <Menu label="Options" active={PARAMS.filter((name) => params.has(name)).length}>
      {summary.signposts.length > 0 && (
        <>
          {setting(
            "--start-signpost",
            <Select<string>
              label="Start"
              value={start !== null ? NAMED + start : startsAtTop ? "top" : "last"}
              choices={[
                ["last", "Where the signposts mark it"],
                ["top", "From the start of the file"],
                ...signposts("After the first"),
              ]}
              onChange={(choice) =>
                set({
                  start: nameIn(choice),
                  whole: choice === "top" && 1,
                  end: choice !== "last" && end,
                })
              }
            />,
          )}
          {setting(
            "--end-signpost",
            <Select<string>
              label="End"
              value={end !== null ? NAMED + end : "end"}
              choices={[["end", "To the end of the file"], ...signposts("Before the next")]}
              onChange={(choice) => set({ end: nameIn(choice) })}
            />,
          )}
        </>
      )}
      {setting(
        "--id-range",
        <>
          IDs from
          <ParamField whole label="First ID" name="first_row" placeholder={summary.row_ids?.[0]} />
          to
          <ParamField whole label="Last ID" name="last_row" placeholder={summary.row_ids?.[1]} />
        </>,
      )}
      {setting("--no-host-ops", toggle("Hide host ops", "no_host"))}
      {setting("--no-merge-devices", toggle("Keep the chips apart", "chips_apart"))}
      {setting("--tracing-mode", toggle("Tracing mode: keep the file's order", "tracing"))}
      {setting(
        "--arch",
        <Select<string>
          label="Architecture"
          value={params.get("arch") ?? ""}
          choices={[["", "The chip that the files name"], ...CARDS]}
          onChange={(arch) => set({ arch })}
        />,
      )}
      {setting(
        "--active-experts",
        <>
          Experts of a sparse matmul
          <ParamField whole label="Active experts" name="experts" min={1} max={MOST_EXPERTS} />
        </>,
      )}
    </Menu>
  );
}
