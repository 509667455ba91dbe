import { plural, UNKNOWN } from "../../format";

/** Seconds since 1970, as local time. */
export function dateAndTime(seconds: number | null, withSeconds = false): string {
  const time = new Date((seconds ?? NaN) * 1000);
  if (Number.isNaN(time.getTime())) return UNKNOWN;
  const two = (value: number) => String(value).padStart(2, "0");
  const date = `${time.getFullYear()}-${two(time.getMonth() + 1)}-${two(time.getDate())}`;
  const clock = [time.getHours(), time.getMinutes(), ...(withSeconds ? [time.getSeconds()] : [])];
  return `${date} ${clock.map(two).join(":")}`;
}

/** How long it is until then, such as `in 29 days`. */
export function until(seconds: number): string {
  const minutes = Math.max(1, Math.round((seconds - Date.now() / 1000) / 60));
  if (minutes < 120) return `in ${plural(minutes, "minute")}`;
  const hours = Math.round(minutes / 60);
  return `in ${hours < 48 ? plural(hours, "hour") : plural(Math.round(hours / 24), "day")}`;
}
