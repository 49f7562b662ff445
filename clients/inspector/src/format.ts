// Numbers and text as people read them.

export const count = (value: number): string => value.toLocaleString("en-US");

export const counted = (value: number, one: string, many: string): string =>
  `${count(value)} ${value === 1 ? one : many}`;

/** The two ends of a scale, with the digits that it takes to tell them well apart. */
export function range(low: number, high: number): [string, string] {
  const magnitude = (value: number): number => Math.floor(Math.log10(value));
  const size = magnitude(Math.max(Math.abs(low), Math.abs(high)) || 1);
  const apart = low === high ? 7 : size - magnitude(high - low) + 3;
  const digits = clamp(size < 15 ? Math.max(apart, size + 1) : apart, 1, 17);
  const text = (value: number): string => String(Number(value.toPrecision(digits)));
  return [text(low), text(high)];
}

const threeDigits = (value: number): number => Number(value.toPrecision(3));

export function bytes(value: number): string {
  const units = ["B", "kB", "MB", "GB", "TB"];
  const power = Math.min(Math.floor(Math.log10(Math.max(threeDigits(value), 1)) / 3), 4);
  return `${threeDigits(value / 1000 ** power)} ${units[power]}`;
}

export function milliseconds(value: number): string {
  if (value > 0 && value < 1) return `${threeDigits(value * 1000)} µs`;
  return value < 1000 ? `${threeDigits(value)} ms` : `${count(threeDigits(value / 1000))} s`;
}

/** As a stopwatch shows it: 0:07.25, 3:04:05.00, 2 d 3:04:05.00. */
export function stopwatch(seconds: number): string {
  if (seconds >= 1e12) return `${seconds.toExponential(2)} s`;
  const hundredths = Math.round(seconds * 100);
  const days = Math.floor(hundredths / 8_640_000);
  const clock = new Date((hundredths % 8_640_000) * 10).toISOString().slice(11, 22);
  return days > 0 ? `${count(days)} d ${clock.replace(/^0/, "")}` : clock.replace(/^(00:)?0?/, "");
}

const DAY = new Intl.DateTimeFormat("en-US", { month: "short", day: "numeric" });
const CLOCK = new Intl.DateTimeFormat("en-GB", {
  hour: "2-digit",
  minute: "2-digit",
  second: "2-digit",
  fractionalSecondDigits: 3,
});

/** In the browser's zone: 14:30:00.033, after the date unless that is today. */
export function timeOfDay(rfc3339: string): string {
  const time = new Date(rfc3339);
  const isToday = time.toDateString() === new Date().toDateString();
  return isToday ? CLOCK.format(time) : `${DAY.format(time)} ${CLOCK.format(time)}`;
}

/** A fixed number of decimals, so that a column of moving values stands still. */
export function float(value: number): string {
  const size = Math.abs(value);
  return size >= 1e9 || (size > 0 && size < 1e-3) ? value.toExponential(2) : value.toFixed(3);
}

const COMPACT = new Intl.NumberFormat("en-US", {
  notation: "compact",
  maximumSignificantDigits: 3,
});

/** For the ticks of an axis: 0.5, 20K, 1e+30. */
export function brief(value: number): string {
  const size = Math.abs(value);
  return size >= 1e15 || size < 1e-3 ? String(threeDigits(value)) : COMPACT.format(value);
}

/** The first of 1, 2, 5, 10, 20… or of their tenths that is at least `least`. */
export function roundStep(least: number): number {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
}

/** A string may be 4 MiB long; a cell or a label shows its start. */
export const clipped = (text: string, length = 200): string =>
  text.length > length ? `${text.slice(0, length)}…` : text;

export const clamp = (value: number, low: number, high: number): number =>
  Math.max(low, Math.min(high, value));
