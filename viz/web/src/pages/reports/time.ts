import { UNKNOWN } from "../../format";

/** Seconds since 1970, as local time. */
export function dateAndTime(seconds: number | null): string {
  const time = new Date((seconds ?? NaN) * 1000);
  if (Number.isNaN(time.getTime())) return UNKNOWN;
  const two = (value: number) => String(value).padStart(2, "0");
  const date = `${time.getFullYear()}-${two(time.getMonth() + 1)}-${two(time.getDate())}`;
  return `${date} ${two(time.getHours())}:${two(time.getMinutes())}`;
}
