/** Filters and switches. */

import { useRef } from "react";
import type { ReactNode } from "react";

import { useListener } from "../state/events";
import { useKeys } from "../state/keys";
import styles from "./controls.module.css";

interface Control<T> {
  label: string;
  value: T;
  onChange: (value: T) => void;
}

/** A value, or a value and its name. */
type Choice<T> = T | readonly [T, string];

function named<T extends string>(choices: readonly Choice<T>[]): (readonly [T, string])[] {
  return choices.map((choice) => (typeof choice === "string" ? [choice, choice] : choice));
}

/** The page's one filter box, which `/` reaches. */
export function SearchBox({
  label,
  value,
  onChange,
  onEnter,
}: Control<string> & { onEnter?: (backwards: boolean) => void }): ReactNode {
  const input = useRef<HTMLInputElement>(null);
  useKeys({ "/": () => input.current?.select() });
  return (
    <input
      ref={input}
      type="search"
      className={styles.search}
      aria-label={label}
      placeholder={label}
      spellCheck={false}
      value={value}
      onChange={(event) => onChange(event.target.value)}
      onKeyDown={(event) => {
        if (event.key === "Enter" && onEnter) onEnter(event.shiftKey);
        else if (event.key === "Escape" || event.key === "Enter") input.current?.blur();
      }}
    />
  );
}

export function Checkbox({ label, value, onChange }: Control<boolean>): ReactNode {
  return (
    <label className={styles.checkbox}>
      <input type="checkbox" checked={value} onChange={(event) => onChange(event.target.checked)} />
      {label}
    </label>
  );
}

/** The label is not shown, so the choices must explain themselves, as "All layouts" does. */
export function Select<T extends string>({
  label,
  value,
  choices,
  onChange,
}: Control<T> & { choices: readonly Choice<NoInfer<T>>[] }): ReactNode {
  const all = named(choices);
  // Otherwise the box would show the first choice while another is in force.
  if (value !== "" && all.every(([choice]) => choice !== value)) all.push([value, value]);
  return (
    <select
      className={styles.select}
      aria-label={label}
      title={label}
      value={value}
      onChange={(event) => onChange(event.target.value as T)}
    >
      {all.map(([choice, name]) => (
        <option key={choice} value={choice}>
          {name}
        </option>
      ))}
    </select>
  );
}

/** A few choices, all in view. */
export function Segments<T extends string>({
  label,
  value,
  choices,
  onChange,
}: Control<T> & { choices: readonly Choice<NoInfer<T>>[] }): ReactNode {
  return (
    <div role="group" aria-label={label} className={styles.segments}>
      {named(choices).map(([choice, name]) => (
        <button key={choice} aria-pressed={choice === value} onClick={() => onChange(choice)}>
          {name}
        </button>
      ))}
    </div>
  );
}

interface MenuProps {
  label: string;
  /** How many of its controls now leave something out or change a figure. */
  active?: number;
  children: ReactNode;
}

/** Keeps the controls that few need out of the way. */
export function Menu({ label, active = 0, children }: MenuProps): ReactNode {
  const menu = useRef<HTMLDetailsElement>(null);
  useListener("pointerdown", ({ target }) => {
    if (!menu.current || menu.current.contains(target as Node)) return;
    // Closing would hide why a number was not taken.
    if (!menu.current.querySelector("[aria-invalid=true]")) menu.current.open = false;
  });
  return (
    <details
      ref={menu}
      className={styles.menu}
      onToggle={({ currentTarget }) => {
        const isOnRight = currentTarget.getBoundingClientRect().left > innerWidth / 2;
        currentTarget.dataset.side = isOnRight ? "right" : "left";
      }}
      onKeyDown={(event) => {
        if (event.key !== "Escape" || !event.currentTarget.open) return;
        event.preventDefault();
        event.currentTarget.open = false;
      }}
    >
      <summary data-active={active > 0 || undefined}>
        {label}
        {active > 0 && ` (${active})`}
      </summary>
      <div>{children}</div>
    </details>
  );
}
