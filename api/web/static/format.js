/** Numbers and times as people read them. */
import { dateFormat, isWholeDays } from "./calendar.js";

export const NOTHING = "–";
export const WHY_NO_TONE = "only English and Chinese are scored";

/**
 * A tone further from zero than this has a label. It is TONE_NEUTRAL_MAX in index/tone/tone.h, and
 * half a step more because the monitor rounds what it sends.
 */
const NEUTRAL_MAX = 38.5 / 127;

const whole = new Intl.NumberFormat("en");
const rough = new Intl.NumberFormat("en", { maximumSignificantDigits: 2 });
const percent = new Intl.NumberFormat("en", { style: "percent", maximumSignificantDigits: 3 });
const smallPercent = new Intl.NumberFormat("en", { style: "percent", maximumSignificantDigits: 2 });
const signed = new Intl.NumberFormat("en", {
  signDisplay: "exceptZero",
  minimumFractionDigits: 2,
  maximumFractionDigits: 2,
});

/** @param {number | null | undefined} value */
export const count = (value) => (value == null ? NOTHING : whole.format(value));

/** @param {number} value */
export const plural = (value, one = "story", many = "stories") =>
  `${count(value)} ${value === 1 ? one : many}`;

/** @param {number} value */
export const about = (value) => rough.format(value);

/** @param {number | null | undefined} value */
export const share = (value) =>
  value == null ? NOTHING : (value < 0.01 ? smallPercent : percent).format(value);

/** @param {number | null | undefined} value */
export const tone = (value) => (value == null ? NOTHING : signed.format(value).replace("-", "−"));

/** @param {number | null | undefined} value */
export function toneClass(value) {
  if (value == null || Math.abs(value) <= NEUTRAL_MAX) return "muted";
  return value < 0 ? "muted bad" : "muted good";
}

/** @param {Spike} spike */
export function spikeName({ escalation }) {
  return escalation ? { grew: "Spike grew", turned: "Spike turned bad" }[escalation] : "Spike";
}

/** @param {Spike} spike */
export function spikeText({ kind, hits, hours, expected, negative, scored }) {
  if (kind === "story") return plural(hits, "new story", "new stories");
  if (kind === "tone") return `${count(negative)} of ${count(scored)} negative in ${hours} h`;
  return `${count(hits)} in ${hours} h, against ${about(expected)} expected`;
}

/** @param {string} timeZone @param {boolean} withClock */
function dates(timeZone, withClock) {
  return dateFormat({
    timeZone,
    dateStyle: "medium",
    timeStyle: withClock ? "short" : undefined,
  });
}

/** @param {string} time @param {string} zone */
export function moment(time, zone) {
  return dates(zone, true).format(new Date(time));
}

/** @param {string} time @param {string} timeZone */
export function clock(time, timeZone) {
  return dateFormat({ timeZone, timeStyle: "medium" }).format(new Date(time));
}

/** Whole days are named without clock times. @param {Span} span @param {string} zone */
export function period({ from, to }, zone) {
  // An end at midnight is named by the day before it, which is the last that the span covers.
  const end = isWholeDays({ from: to, to }, zone) ? to - 1 : to;
  return dates(zone, !isWholeDays({ from, to }, zone)).formatRange(from, end);
}

/** @type {Record<Metric, {heading: string, of: (bucket: Bucket) => number | null, text: typeof count}>} */
export const METRICS = {
  share: { heading: "Share of stories", of: (bucket) => bucket.ratio, text: share },
  count: {
    heading: "Matching stories",
    of: (bucket) => (bucket.total ? bucket.hits : null),
    text: count,
  },
  tone: { heading: "Tone of the mentions", of: (bucket) => bucket.tone ?? null, text: tone },
};
