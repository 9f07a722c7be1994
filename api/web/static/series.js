/** Fetches what the chart draws, and the same rows as CSV. */
import { ApiError, request, rows, selection } from "./api.js";
import { draw } from "./chart.js";
import { showCursor } from "./cursor.js";
import { byId, make } from "./dom.js";
import { count, MINUTE, period } from "./format.js";
import { Loader } from "./loader.js";
import { lines, metric, model } from "./model.js";
import { showQueryError } from "./query.js";
import { BUCKETS, spanOf, suitableBucket } from "./range.js";
import { view } from "./view.js";

const MOST_POINTS = 20_000;
const NO_STORIES =
  "No stories yet. They appear here as they arrive from Kafka, or from “tidings replay FILE”.";

/** @type {Map<string, {fetched: number, spikes: Spike[]}>} By line and range. */
let knownSpikes = new Map();

export function forgetSpikes() {
  knownSpikes = new Map();
}

/** @param {Line} line @param {Span} span @param {AbortSignal} signal */
async function spikesOf(line, span, signal) {
  if (line.query === "*") return [];
  const key = JSON.stringify([line.query, line.where, view.range, view.zoom, Boolean(view.query)]);
  for (const [old, { fetched }] of knownSpikes)
    if (Date.now() - fetched > MINUTE) knownSpikes.delete(old);
  const known = knownSpikes.get(key);
  if (known) return known.spikes;
  /** @type {Spike[]} */
  const spikes = await rows("spikes", selection(line, span), signal);
  knownSpikes.set(key, { fetched: Date.now(), spikes });
  return spikes;
}

/**
 * The parameters of `ratio` for what is shown. A range's ends cut through buckets, so the first
 * bucket's own start and the last one's end are asked for.
 * @param {Span} span
 * @param {AbortSignal} [signal]
 */
async function wholeBuckets(span, signal) {
  const by = view.by || suitableBucket(span, model.stats);
  const { length } = BUCKETS[by];
  if ((span.to - span.from) / length > MOST_POINTS)
    throw new ApiError(0, {
      error: `That makes more than ${count(MOST_POINTS)} points. Choose a larger bucket or a shorter range.`,
    });
  const [from, to] = [span.from, span.to + 2 * length].map((time) => new Date(time).toISOString());
  /** @type {{time: string}[]} */
  const periods = await rows("stats", { from, to, by, tz: view.zone }, signal);
  const starts = periods.map(({ time }) => Date.parse(time));
  const edges = starts.slice(0, starts.findIndex((start) => start >= span.to) + 1);
  return { by, edges, whole: { from: edges[0], to: edges[edges.length - 1] } };
}

/** @param {string} note Shown in place of the chart, unless it is empty. */
function showNote(note) {
  byId("chart-note").textContent = note;
  byId("chart-frame").className = note ? "blank" : "";
  if (note) draw({ series: [], edges: [], metric: metric() });
  showCursor();
}

/** @param {AbortSignal} signal */
async function load(signal) {
  const span = spanOf(view, model.stats);
  byId("chart-span").textContent = span ? period(span, view.zone) : "";
  if (!span) return showNote(NO_STORIES);
  const { by, edges, whole } = await wholeBuckets(span, signal);
  const parameters = { by, tz: view.zone, tone: metric() === "tone" };
  const series = await Promise.all(
    lines().map(async (line) => {
      /** @type {Bucket[]} */
      const buckets = await rows("ratio", { ...selection(line, whole), ...parameters }, signal);
      return { line, buckets, spikes: await spikesOf(line, whole, signal) };
    }),
  );
  signal.throwIfAborted();
  showQueryError(null);
  draw({ series, edges, metric: metric() });
  const hasHits = series.some(({ buckets }) => buckets.some(({ hits }) => hits));
  showNote(hasHits ? "" : "No story matches in this range.");
}

/** While a query is half typed, the last good chart stays, dimmed. @param {ApiError} error */
function refused(error) {
  if (!view.query || error.status !== 400) return showNote(error.message);
  showQueryError(error);
  byId("chart-frame").classList.add("stale");
}

export const seriesLoader = new Loader(1000, load, refused);

/** The monitor writes the cells, so that none can become a formula. */
export async function download() {
  const span = spanOf(view, model.stats);
  if (!span) return;
  const { by, whole } = await wholeBuckets(span);
  const tables = await Promise.all(
    lines().map(async (line) => {
      const q = line.query.replaceAll(/\s/g, " ");
      const reply = await request("ratio", {
        ...selection(line, whole),
        q,
        by,
        tz: view.zone,
        tone: true,
        format: "csv",
      });
      const [header, ...records] = (await reply.text()).trimEnd().split("\n");
      return [`watch,${header}\n`, ...records.map((record) => `${line.key},${record}\n`)];
    }),
  );
  const text = [tables[0][0], ...tables.flatMap((table) => table.slice(1))];
  const href = URL.createObjectURL(new Blob(text, { type: "text/csv" }));
  make("a", { href, download: "tidings.csv" }).click();
  setTimeout(() => URL.revokeObjectURL(href), MINUTE);
}
