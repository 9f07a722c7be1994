/** Chooses the span and the bucket size. Both follow the data, not the clock, so that an old archive opens on its stories. */
import { BUCKETS, DAY, overlap, SECOND, wholeBuckets } from "./calendar.js";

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
export const FEWEST_STORIES_A_POINT = 30;
/** A tone is the mean of the matches alone, which are a small part of the stories. */
const FEWEST_STORIES_FOR_TONE = 300;
/** Ranges or points that hold less of the stories than this are strays, if they are small too. */
export const STRAY_SHARE = 0.01;

/** @param {Stats} stats @returns {Span | null} */
export function extent({ first, last }) {
  return first && last ? { from: Date.parse(first), to: Date.parse(last) + SECOND } : null;
}

/** There are at least so many stories from a time on. @param {number} from @param {Stats} stats */
function storiesSince(from, { days, months }) {
  const sums = [days, months].map((periods) =>
    periods.reduce((sum, { time, stories }) => sum + (Date.parse(time) >= from ? stories : 0), 0),
  );
  return Math.max(...sums);
}

/** A query shows its whole history; watches, the shortest range that is worth a chart. @param {View} view @param {Stats} stats */
export function rangeOf(view, stats) {
  const whole = extent(stats);
  if (view.range || view.query || !whole) return view.range || "all";
  const day = stats.days.at(-DAYS_WORTH_SHOWING) ?? stats.days[0];
  const needed = whole.to - Date.parse(day.time);
  const fewest = Math.min(FEWEST_POINTS * FEWEST_STORIES_A_POINT, STRAY_SHARE * stats.stories);
  const isWorthShowing = (/** @type {string} */ range) =>
    RANGES[range] >= needed && storiesSince(whole.to - RANGES[range], stats) >= fewest;
  return ["7d", "30d", "1y"].find(isWorthShowing) ?? "all";
}

/** Null if there are no stories. @param {View} view @param {Stats} stats @returns {Span | null} */
export function spanOf(view, stats) {
  const whole = extent(stats);
  if (!whole || view.zoom) return whole && view.zoom;
  return { from: Math.max(whole.from, whole.to - RANGES[rangeOf(view, stats)]), to: whole.to };
}

/** Stories a millisecond: the highest of several estimates, since each may span a gap. @param {Span} span @param {Stats} stats */
function densityIn(span, stats) {
  const whole = extent(stats) ?? span;
  const { length } = BUCKETS["1mo"];
  const months = stats.months.filter(({ time }) =>
    overlap({ from: Date.parse(time), to: Date.parse(time) + length }, span),
  );
  const monthly = months.reduce((sum, { stories }) => sum + stories / months.length, 0);
  const daily = Math.max(0, ...stats.days.map((day) => day.stories));
  return Math.max(stats.stories / (whole.to - whole.from), monthly / length, daily / DAY);
}

/** @param {Span} span @param {Stats} stats @param {Metric} metric */
export function suitableBucket(span, stats, metric = "share") {
  const fewest = metric === "tone" ? FEWEST_STORIES_FOR_TONE : FEWEST_STORIES_A_POINT;
  const density = densityIn(span, stats);
  const length = span.to - span.from;
  const sizes = Object.keys(BUCKETS);
  const found = sizes.find((size, i) => {
    if (length / BUCKETS[size].length > MOST_POINTS) return false;
    const nextIsTooCoarse = length / BUCKETS[sizes[i + 1] ?? size].length < FEWEST_POINTS;
    return nextIsTooCoarse || density * BUCKETS[size].length >= fewest;
  });
  return found ?? "1mo";
}

/** The 24 hours that end with the hour of the newest story. @param {Span} extent @param {string} zone */
export function newestDay(extent, zone) {
  const { to } = wholeBuckets(extent, "1h", zone);
  return { from: to - DAY, to };
}
