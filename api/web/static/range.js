/** Chooses the span and the bucket size. Both follow the data, not the clock, so that an old archive opens on its stories. */
import { BUCKETS, DAY, SECOND, wholeBuckets } from "./calendar.js";

/** @type {Record<string, number>} */
export const RANGES = {
  "24h": DAY,
  "7d": 7 * DAY,
  "30d": 30 * DAY,
  "1y": 365 * DAY,
  all: Infinity,
};

const DAYS_WORTH_SHOWING = 4;
const FEWEST_POINTS = 20;
const MOST_POINTS = 400;
/** The share of fewer stories than this is mostly noise. */
const FEWEST_STORIES_A_POINT = 30;

/** @param {Stats} stats @returns {Span | null} */
export function extent({ first, last }) {
  return first && last ? { from: Date.parse(first), to: Date.parse(last) + SECOND } : null;
}

/** A query shows its whole history; watches, the shortest range that holds some days of stories. @param {View} view @param {Stats} stats */
export function rangeOf(view, stats) {
  const whole = extent(stats);
  if (view.range || view.query || !whole) return view.range || "all";
  const day = stats.days.at(-DAYS_WORTH_SHOWING) ?? stats.days[0];
  const needed = whole.to - Date.parse(day.time);
  return ["7d", "30d", "1y"].find((range) => RANGES[range] >= needed) ?? "all";
}

/** Null if there are no stories. @param {View} view @param {Stats} stats @returns {Span | null} */
export function spanOf(view, stats) {
  const whole = extent(stats);
  if (!whole || view.zoom) return whole && view.zoom;
  return { from: Math.max(whole.from, whole.to - RANGES[rangeOf(view, stats)]), to: whole.to };
}

/** @param {Span} span @param {Stats} stats */
export function suitableBucket(span, stats) {
  const whole = extent(stats) ?? span;
  const recently = Math.max(0, ...stats.days.map((day) => day.stories)) / DAY;
  const density = Math.max(stats.stories / (whole.to - whole.from), recently);
  const length = span.to - span.from;
  const sizes = Object.keys(BUCKETS);
  const found = sizes.find((size, i) => {
    if (length / BUCKETS[size].length > MOST_POINTS) return false;
    const nextIsTooCoarse = length / BUCKETS[sizes[i + 1] ?? size].length < FEWEST_POINTS;
    return nextIsTooCoarse || density * BUCKETS[size].length >= FEWEST_STORIES_A_POINT;
  });
  return found ?? "1mo";
}

/** The 24 hours that end with the hour of the newest story. @param {Span} extent @param {string} zone */
export function newestDay(extent, zone) {
  const { to } = wholeBuckets(extent, "1h", zone);
  return { from: to - DAY, to };
}
