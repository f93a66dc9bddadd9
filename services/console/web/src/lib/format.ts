const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const decimal = new Intl.NumberFormat("en", { maximumFractionDigits: 2 });
const short = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const relative = new Intl.RelativeTimeFormat("en", { style: "narrow" });
const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });
const calendar = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium", hourCycle: "h23" });

export const number = (value: number): string => decimal.format(value);
export const compact = (value: number): string => short.format(value);
export const counted = (count: number, noun: string): string => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const timeOfDay = (time: string | number): string => clock.format(new Date(time));
export const dateAndTime = (time: string | number): string => calendar.format(new Date(time));
export const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);
export const sentence = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

export function rate(perSecond: number | undefined): string {
  if (perSecond === undefined) return "–";
  return perSecond < 10 ? number(Math.round(perSecond * 10) / 10) : whole.format(perSecond);
}

export function duration(seconds: number | undefined): string {
  if (seconds === undefined) return "–";
  if (seconds < 1) return `${whole.format(seconds * 1000)} ms`;
  if (seconds < 120) return `${seconds.toFixed(1)} s`;
  return seconds < 7200 ? `${whole.format(seconds / 60)} min` : `${whole.format(seconds / 3600)} h`;
}

export function ago(time: string): string {
  const minutes = (Date.now() - Date.parse(time)) / 60_000;
  if (minutes < 1) return "just now";
  if (minutes < 120) return relative.format(-Math.floor(minutes), "minute");
  if (minutes < 2880) return relative.format(-Math.floor(minutes / 60), "hour");
  return relative.format(-Math.floor(minutes / 1440), "day");
}
