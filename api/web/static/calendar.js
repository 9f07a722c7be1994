/**
 * Buckets on the clock of a zone, as the monitor cuts them. A wall time is what the zone's clock
 * shows, written as if that were UTC.
 */

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;
/** 1970 began on a Thursday, and weeks begin on Monday. */
export const MONDAY_OFFSET = 3 * DAY;

/** @type {Record<string, {name: string, length: number}>} */
export const BUCKETS = {
  "1m": { name: "1 minute", length: MINUTE },
  "10m": { name: "10 minutes", length: 10 * MINUTE },
  "1h": { name: "1 hour", length: HOUR },
  "6h": { name: "6 hours", length: 6 * HOUR },
  "1d": { name: "1 day", length: DAY },
  "1w": { name: "1 week", length: 7 * DAY },
  "1mo": { name: "1 month", length: 30 * DAY },
};

/** @type {Map<string, Intl.DateTimeFormat>} */
const formats = new Map();

/** They are slow to make, so each is kept. @param {Intl.DateTimeFormatOptions} options */
export function dateFormat(options) {
  const key = JSON.stringify(options);
  const format = formats.get(key) ?? new Intl.DateTimeFormat("en-GB", options);
  formats.set(key, format);
  return format;
}

/** @param {number} time @param {string} timeZone */
function offsetAt(time, timeZone) {
  const text = dateFormat({ timeZone, timeZoneName: "longOffset" }).format(time);
  const [, sign, hours = 0, minutes = 0, seconds = 0] =
    /GMT([+-])(\d+):(\d+)(?::(\d+))?/.exec(text) ?? [];
  return (sign === "-" ? -1 : 1) * (+hours * HOUR + +minutes * MINUTE + +seconds * SECOND);
}

/** @param {number} time @param {string} zone */
function wallTime(time, zone) {
  return time + offsetAt(time, zone);
}

/** The first moment at which the clock shows a wall time, or skips it. @param {number} wall @param {string} zone */
function timeOf(wall, zone) {
  const times = [-DAY, DAY].map((shift) => wall - offsetAt(wall + shift, zone));
  return Math.min(...times.filter((time) => wallTime(time, zone) >= wall));
}

/** @param {number} time @param {string} by @param {string} zone */
export function bucketStart(time, by, zone) {
  const { length } = BUCKETS[by];
  const wall = new Date(wallTime(time, zone));
  if (by === "1mo") return timeOf(Date.UTC(wall.getUTCFullYear(), wall.getUTCMonth()), zone);
  const excess = (((+wall + MONDAY_OFFSET) % length) + length) % length;
  // The hour that the clock repeats in autumn makes buckets of its own, but lengthens larger ones.
  return length <= HOUR ? time - excess : timeOf(+wall - excess, zone);
}

/** Widens a span to whole buckets. @param {Span} span @param {string} by @param {string} zone */
export function wholeBuckets({ from, to }, by, zone) {
  const withinNext = bucketStart(to - 1, by, zone) + 1.5 * BUCKETS[by].length;
  return { from: bucketStart(from, by, zone), to: bucketStart(withinNext, by, zone) };
}

/** @param {Span} span @param {string} zone */
export function isWholeDays({ from, to }, zone) {
  return [from, to].every((time) => bucketStart(time, "1d", zone) === time);
}

/**
 * Whole days become the same dates in another zone. Any other span stays the same moments.
 * @param {Span} span
 * @param {string} oldZone
 * @param {string} zone
 */
export function inZone(span, oldZone, zone) {
  if (!isWholeDays(span, oldZone)) return span;
  const [from, to] = [span.from, span.to].map((time) =>
    bucketStart(timeOf(wallTime(time, oldZone), zone), "1d", zone),
  );
  return { from, to };
}

/** @param {Span} a @param {Span} b */
export function overlap(a, b) {
  return a.from < b.to && b.from < a.to;
}
