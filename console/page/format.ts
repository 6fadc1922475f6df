import { duration } from "../../task/text.js";

export function age(time: string): string {
  const ms = Date.now() - Date.parse(time);
  return ms < 60_000 ? "just now" : `${duration(ms).replace(/ h \d+ min/, " h")} ago`;
}

const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

export function moment(time: string): string {
  return MOMENT.format(new Date(time));
}

/** As the clocks of that zone show it. */
export function momentIn(time: string, timeZone: string): string {
  return new Date(time).toLocaleString(undefined, { dateStyle: "full", timeStyle: "short", timeZone });
}

const COMPACT = new Intl.NumberFormat("en", { notation: "compact" });

export function compact(number: number): string {
  return COMPACT.format(number);
}

export function size(bytes: number): string {
  if (bytes < 1000) return `${bytes} B`;
  return bytes < 1e6 ? `${Math.round(bytes / 1000)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}
