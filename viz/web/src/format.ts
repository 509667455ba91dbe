/** Figures as text. What is unknown is a dash, never 0. */

type Figure = number | null | undefined;

export const UNKNOWN = "–";

const formats = [0, 1, 2, 3].map(
  (digits) =>
    new Intl.NumberFormat("en", { minimumFractionDigits: digits, maximumFractionDigits: digits }),
);

export function count(value: Figure, digits: 0 | 1 | 2 | 3 = 0): string {
  return value == null ? UNKNOWN : (formats[digits]?.format(value) ?? UNKNOWN);
}

export function plural(value: number, noun: string): string {
  return `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
}

function scaled(value: number, step: number, units: string[]): string {
  let unit = 0;
  for (; Math.abs(value) >= step && unit < units.length - 1; unit++) value /= step;
  const size = Math.abs(value);
  const digits = size >= 100 || (unit === 0 && Number.isInteger(value)) ? 0 : size >= 10 ? 1 : 2;
  return `${count(value, digits)} ${units[unit]}`;
}

/** Three digits, in powers of 1024. */
export function bytes(value: Figure): string {
  return value == null ? UNKNOWN : scaled(value, 1024, ["B", "KiB", "MiB", "GiB", "TiB"]);
}

export function exactBytes(value: Figure): string {
  return value == null ? UNKNOWN : `${count(value)} B`;
}

export function hex(address: Figure): string {
  return address == null ? UNKNOWN : `0x${Math.round(address).toString(16)}`;
}

export function micros(value: Figure): string {
  return value == null ? UNKNOWN : scaled(value * 1000, 1000, ["ns", "µs", "ms", "s"]);
}

export function seconds(value: Figure): string {
  return micros(value == null ? null : value * 1e6);
}

/** Takes 0 to 100. */
export function percent(value: Figure): string {
  if (value == null) return UNKNOWN;
  return value > 0 && value < 0.05 ? "<0.1%" : `${count(value, 1)}%`;
}

/** Marks a lower bound. */
export function atLeast(text: string, complete: boolean): string {
  return complete ? text : `≥ ${text}`;
}

/** Marks a figure that is a lower bound, or else partly inferred. */
export function qualified(text: string, complete: boolean, inferred: boolean): string {
  return atLeast(complete && inferred ? `~${text}` : text, complete);
}

export function fileName(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

/** A line of source, such as `model.py:12`. */
export function fileLine({ file, line }: { file: string; line: number }): string {
  return `${fileName(file)}:${line}`;
}

/** A message from the server, which the commands print after "warning: ", as a sentence. */
export function sentence(message: string): string {
  const text = /^[a-z]+[ ,]/.test(message)
    ? message.charAt(0).toUpperCase() + message.slice(1)
    : message;
  return /[.?!]$/.test(text.trimEnd()) ? text : `${text}.`;
}

export function classes(...names: (string | false | null | undefined)[]): string {
  return names.filter(Boolean).join(" ");
}
