/** Labels for the time axis, on the clock of the chosen zone, which the chart library lacks. */
import { dateFormat, DAY, HOUR, MINUTE, MONDAY_OFFSET } from "./calendar.js";

const PIXELS_A_LABEL = 76;
const MONTHS_A_YEAR = 12;

/** @param {Intl.DateTimeFormatOptions} options */
const style = (options) => dateFormat({ ...options, timeZone: "UTC" });
const clockStyle = style({ timeStyle: "short" });
const dayStyle = style({ day: "numeric", month: "short" });
const monthStyle = style({ month: "short", year: "numeric" });
const yearStyle = style({ year: "numeric" });

/** @param {number} length */
const everyFixed = (length) => ({
  period: (/** @type {Date} */ wall) => Math.floor((+wall + MONDAY_OFFSET) / length),
  label: (/** @type {Date} */ wall) =>
    (length < DAY && +wall % DAY ? clockStyle : dayStyle).format(wall),
});

/** @param {number} months */
const everyMonths = (months) => ({
  period: (/** @type {Date} */ wall) =>
    Math.floor((wall.getUTCFullYear() * MONTHS_A_YEAR + wall.getUTCMonth()) / months),
  label: (/** @type {Date} */ wall) =>
    (months < MONTHS_A_YEAR ? monthStyle : yearStyle).format(wall),
});

const SPACINGS = [
  ...[1, 5, 10, 30].map((minutes) => everyFixed(minutes * MINUTE)),
  ...[1, 3, 6, 12].map((hours) => everyFixed(hours * HOUR)),
  ...[1, 2, 3, 7, 14].map((days) => everyFixed(days * DAY)),
  ...[1, 2, 3, 6].map(everyMonths),
  ...[1, 2, 5, 10, 20, 50, 100].map((years) => everyMonths(years * MONTHS_A_YEAR)),
];

/**
 * A tick on the first bucket of each period, for the shortest period whose labels fit.
 * @param {Bucket[]} buckets
 * @param {number} pixels
 */
export function timeTicks(buckets, pixels) {
  // A row's time is already on the zone's clock: without its offset, it reads as that clock does.
  const walls = buckets.map(({ time }) => new Date(time.replace(/(Z|[+-][\d:]+)$/, "Z")));
  for (const { period, label } of SPACINGS) {
    const starts = [...walls.keys()].filter((i) =>
      i ? period(walls[i]) !== period(walls[i - 1]) : walls.length === 1,
    );
    if (starts.length * PIXELS_A_LABEL <= pixels)
      return starts.map((i) => ({ v: Date.parse(buckets[i].time), label: label(walls[i]) }));
  }
  return [];
}
