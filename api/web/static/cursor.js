/** The point of the chart that the mouse or the keyboard is on: its tooltip, and choosing it. */
import { bucketAt, graph, picture, zoomTo } from "./chart.js";
import { byId, make, span, tint } from "./dom.js";
import { count, METRICS, period, spikeText } from "./format.js";
import { chosenWatches } from "./model.js";
import { change, view } from "./view.js";

const TOOLTIP_GAP = 14;
const DRAG_PIXELS = 4;

const frame = byId("chart-frame");
const tooltip = byId("tooltip");
/** @type {{bucket: number, series: number} | null} */
let cursor = null;
let pressedAt = 0;

/** @param {number} bucket @returns {Span} */
function spanAt(bucket) {
  return { from: picture.edges[bucket], to: picture.edges[bucket + 1] };
}

/** @param {Series} series @param {number} index @param {boolean} nearest */
function describe({ line, buckets, spikes }, index, nearest) {
  const bucket = buckets[index];
  const { of, text } = METRICS[picture.metric];
  const detail =
    picture.metric === "count"
      ? `of ${count(bucket.total)}`
      : `${count(bucket.hits)} of ${count(bucket.total)}`;
  const entry = make(
    "div",
    { className: nearest ? "entry nearest" : "entry" },
    tint(span("dot"), line),
    span("clip", line.name),
    make("b", {}, text(of(bucket))),
    span("muted", bucket.total ? detail : "no stories"),
  );
  const here = spikes.filter(({ time }) => bucketAt(Date.parse(time)) === index);
  return [
    entry,
    ...here
      .slice(0, 1)
      .map((spike) => make("div", { className: "spike" }, `Spike: ${spikeText(spike)}`)),
  ];
}

/** Call it after each drawing too, which may have changed the numbers. */
export function showCursor() {
  const buckets = picture.series[0]?.buckets ?? [];
  if (cursor && !(buckets[cursor.bucket] && picture.series[cursor.series])) cursor = null;
  tooltip.hidden = !cursor;
  graph?.setSelection(cursor ? cursor.bucket : false);
  if (!cursor || !graph) return;
  const { bucket, series: nearest } = cursor;
  const heading = period(spanAt(bucket), view.zone) + (buckets[bucket].partial ? ", so far" : "");
  tooltip.replaceChildren(
    make("div", { className: "muted" }, heading),
    ...picture.series.flatMap((series, i) => describe(series, bucket, i === nearest)),
  );
  const x = graph.toDomXCoord(picture.edges[bucket]);
  const left = x > frame.clientWidth / 2 ? x - TOOLTIP_GAP - tooltip.offsetWidth : x + TOOLTIP_GAP;
  tooltip.style.left = `${Math.max(0, Math.min(left, frame.clientWidth - tooltip.offsetWidth))}px`;
}

/** @param {number[]} distances */
function nearestOf(distances) {
  return distances.reduce((best, distance, i) => (distance < distances[best] ? i : best), 0);
}

/** @param {MouseEvent} event */
function follow(event) {
  const drawn = graph;
  if (!drawn || !picture.series.length) return;
  const { left, top } = frame.getBoundingClientRect();
  const starts = picture.edges.slice(0, -1);
  const bucket = nearestOf(
    starts.map((time) => Math.abs(left + drawn.toDomXCoord(time) - event.clientX)),
  );
  const values = picture.series.map(({ buckets }) => METRICS[picture.metric].of(buckets[bucket]));
  const gaps = values.map((value) =>
    value === null ? Infinity : Math.abs(top + drawn.toDomYCoord(value) - event.clientY),
  );
  cursor = { bucket, series: nearestOf(gaps) };
  showCursor();
}

function choose() {
  if (!cursor) return;
  const { key } = picture.series[cursor.series].line;
  change({
    point: { ...spanAt(cursor.bucket), key },
    watches: key ? chosenWatches() : view.watches,
  });
}

/** @param {number} bucket */
function zoomIn(bucket) {
  const { edges } = picture;
  const reach = (edges[edges.length - 1] - edges[0]) / 4;
  zoomTo(edges[bucket] - reach, edges[bucket] + reach);
}

/** @param {KeyboardEvent} event */
function press(event) {
  if (!picture.series.length || event.ctrlKey || event.metaKey || event.altKey) return;
  const last = picture.edges.length - 2;
  const lines = picture.series.length;
  const { bucket, series } = (cursor ??= { bucket: last, series: 0 });
  /** @type {Record<string, () => unknown>} */
  const actions = {
    ArrowLeft: () => (cursor = { bucket: Math.max(bucket - 1, 0), series }),
    ArrowRight: () => (cursor = { bucket: Math.min(bucket + 1, last), series }),
    Home: () => (cursor = { bucket: 0, series }),
    End: () => (cursor = { bucket: last, series }),
    ArrowUp: () => (cursor = { bucket, series: (series + lines - 1) % lines }),
    ArrowDown: () => (cursor = { bucket, series: (series + 1) % lines }),
    Enter: choose,
    "+": () => zoomIn(bucket),
    "-": () => change({ zoom: null }),
  };
  if (!Object.hasOwn(actions, event.key)) return;
  event.preventDefault();
  actions[event.key]();
  showCursor();
}

function leave() {
  cursor = null;
  showCursor();
}

frame.addEventListener("mousemove", follow);
frame.addEventListener("mousedown", (event) => (pressedAt = event.clientX), { capture: true });
frame.addEventListener("click", (event) => {
  if (Math.abs(event.clientX - pressedAt) > DRAG_PIXELS) return;
  follow(event);
  choose();
});
frame.addEventListener("keydown", press);
frame.addEventListener("mouseleave", leave);
frame.addEventListener("blur", leave);
