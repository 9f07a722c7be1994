/** The point of the chart that the mouse or the keyboard is on: its tooltip, choosing it, zooming. */
import {
  bucketAt,
  chosenBuckets,
  draw,
  graph,
  MARKER_PIXELS,
  picture,
  spikeBuckets,
  toneBars,
} from "./chart.js";
import { byId, h, span } from "./dom.js";
import { count, METRICS, period, spikeName, spikeText } from "./format.js";
import { chosenWatches } from "./model.js";
import { dot, reveal } from "./panel.js";
import { change, view } from "./view.js";

const TOOLTIP_GAP = 14;
const DRAG_PIXELS = 5;
/** A click this near to a spike's marker is meant for it. */
const MARKER_REACH = 3 * MARKER_PIXELS;

/** @type {{time: number, series: number} | null} It holds a time, so that it survives a zoom. */
let cursor = null;
/** @type {{x: number, time: number, isDrag: boolean} | null} Where the mouse was last pressed. */
let pressed = null;

/** @param {number[]} edges @param {number} first @param {number} last @returns {Span} */
function spanOf(edges, first, last = first) {
  return { from: edges[Math.min(first, last)], to: edges[Math.max(first, last) + 1] };
}

/** @param {Picture} shown @returns {{bucket: number, series: number} | null} */
function placeIn({ edges, series }) {
  const bucket = cursor ? bucketAt(edges, cursor.time) : -1;
  return cursor && bucket >= 0
    ? { bucket, series: Math.min(cursor.series, series.length - 1) }
    : null;
}

/** @param {number} bucket @param {number} series */
function moveTo(bucket, series) {
  cursor = { time: picture.edges[Math.max(0, Math.min(bucket, picture.edges.length - 2))], series };
}

/** @param {Bucket} bucket @param {Metric} metric */
function detail({ hits, total, scored, negative, positive }, metric) {
  if (!total) return "no stories";
  if (metric === "count") return `of ${count(total)}`;
  if (metric === "share" || !hits) return `${count(hits)} of ${count(total)}`;
  if (!scored) return "no tone in this language";
  return `${count(negative)} negative, ${count(positive)} positive of ${count(scored)}`;
}

/** @param {Picture} shown @param {{bucket: number, series: number}} place */
function tooltip({ series, spikes, edges, metric, zone }, place) {
  const { of, text } = METRICS[metric];
  const entries = series.map(({ line, buckets }, i) => {
    const bucket = buckets[place.bucket];
    const spike = spikes[i].findLast(
      ({ fired_at }) => bucketAt(edges, Date.parse(fired_at)) === place.bucket,
    );
    const figures = [h("b", {}, text(of(bucket))), span("muted", detail(bucket, metric))];
    return [
      h(
        "div.entry",
        { class: i === place.series && "nearest" },
        dot(line),
        span("clip", line.name),
        figures,
      ),
      spike && h("div.spike", {}, `${spikeName(spike)}: ${spikeText(spike)}`),
    ];
  });
  const soFar = series[0].buckets[place.bucket].partial && ", so far";
  return [h("div.muted", {}, period(spanOf(edges, place.bucket), zone), soFar), entries];
}

/** Puts the tooltip, and the band of a drag, where the library has drawn their buckets. */
function position() {
  const place = placeIn(picture);
  graph?.setSelection(place ? place.bucket : false);
  if (!place || !graph) return;
  const [box, band, { clientWidth }] = ["tooltip", "drag", "chart"].map(byId);
  const x = graph.toDomXCoord(picture.edges[place.bucket]);
  const left = x > clientWidth / 2 ? x - TOOLTIP_GAP - box.offsetWidth : x + TOOLTIP_GAP;
  box.style.left = `${Math.max(0, Math.min(left, clientWidth - box.offsetWidth))}px`;
  const start = pressed ? graph.toDomXCoord(pressed.time) : x;
  Object.assign(band.style, { left: `${Math.min(x, start)}px`, width: `${Math.abs(x - start)}px` });
}

/** @param {number[]} distances */
function nearestOf(distances) {
  return distances.reduce((best, distance, i) => (distance < distances[best] ? i : best), 0);
}

/** @param {MouseEvent} event */
function follow(event) {
  const drawn = /** @type {Dygraph} */ (graph);
  const { left, top } = byId("chart").getBoundingClientRect();
  const [x, y] = [event.clientX - left, event.clientY - top];
  const across = picture.edges.slice(0, -1).map((time) => Math.abs(drawn.toDomXCoord(time) - x));
  const markers = [...picture.series.keys()].flatMap((series) =>
    spikeBuckets(picture, series).map((bucket) => ({ bucket, series })),
  );
  const marker = markers[nearestOf(markers.map(({ bucket }) => across[bucket]))];
  if (marker && y < MARKER_REACH && across[marker.bucket] < MARKER_REACH)
    return moveTo(marker.bucket, marker.series);
  const bucket = nearestOf(across);
  const gaps = picture.series.map(({ buckets }) => {
    const value = METRICS[picture.metric].of(buckets[bucket]);
    return value === null ? Infinity : Math.abs(drawn.toDomYCoord(value) - y);
  });
  const isOnBars = y > byId("chart").clientHeight;
  moveTo(bucket, isOnBars ? picture.current : nearestOf(gaps));
}

function choose() {
  const place = placeIn(picture);
  if (!place) return;
  const { key } = picture.series[place.series].line;
  const watches = key ? chosenWatches() : view.watches;
  change({ point: spanOf(picture.edges, place.bucket), line: key, watches });
}

/** Halves the range about a bucket. @param {number} bucket */
function zoomIn(bucket) {
  const last = picture.edges.length - 2;
  const reach = Math.floor(last / 4);
  const kept = [bucket - reach, bucket + reach, ...chosenBuckets()];
  const [first, end] = [Math.max(0, Math.min(...kept)), Math.min(last, Math.max(...kept))];
  change({ zoom: spanOf(picture.edges, first, end) });
}

/** @param {KeyboardEvent} event */
function onkeydown(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const last = picture.edges.length - 2;
  const lines = picture.series.length;
  const start = { bucket: chosenBuckets()[0] ?? last, series: picture.current };
  const { bucket, series } = placeIn(picture) ?? start;
  /** @type {Record<string, () => unknown>} */
  const actions = {
    ArrowLeft: () => moveTo(bucket - 1, series),
    ArrowRight: () => moveTo(bucket + 1, series),
    Home: () => moveTo(0, series),
    End: () => moveTo(last, series),
    ArrowUp: () => moveTo(bucket, (series + lines - 1) % lines),
    ArrowDown: () => moveTo(bucket, (series + 1) % lines),
    Enter: choose,
    Escape: () => change({ point: null }),
    "+": () => zoomIn(bucket),
    "-": () => change({ zoom: null }),
  };
  if (!Object.hasOwn(actions, event.key)) return;
  event.preventDefault();
  if (!placeIn(picture)) moveTo(bucket, series);
  actions[event.key]();
}

/** A finger is left to scroll the page, and its tap is a click. @param {PointerEvent} event */
function onpointerdown(event) {
  pressed = null;
  if (event.button || event.pointerType === "touch") return;
  follow(event);
  pressed = cursor && { x: event.clientX, time: cursor.time, isDrag: false };
  byId("chart-frame").setPointerCapture(event.pointerId);
}

/** @param {PointerEvent} event */
function onpointermove(event) {
  if (event.pointerType === "touch") return;
  follow(event);
  if (pressed && Math.abs(event.clientX - pressed.x) > DRAG_PIXELS) pressed.isDrag = true;
}

/** The frame has captured the pointer, so a drag also ends with a click. @param {MouseEvent} event */
function onclick(event) {
  const start = pressed?.isDrag ? bucketAt(picture.edges, pressed.time) : -1;
  pressed = null;
  follow(event);
  const end = placeIn(picture)?.bucket ?? start;
  if (start >= 0 && start !== end) return change({ zoom: spanOf(picture.edges, start, end) });
  choose();
  reveal("storylines");
}

function leave() {
  cursor = pressed = null;
}

/** @param {Picture | null} shown @param {string} note What stands in place of a picture. */
export function chartFrame(shown, note) {
  if (!shown) return h("p#chart-note", { role: "status" }, note);
  const place = placeIn(shown);
  const attributes = {
    class: shown.metric === "tone" && "with-bars",
    tabindex: 0,
    role: "application",
    "aria-label": "Chart",
    "aria-describedby": "chart-help",
    ...{ onkeydown, onpointerdown, onpointermove, onclick, onmouseleave: leave, onblur: leave },
    after() {
      draw(shown);
      position();
    },
  };
  return h(
    "div#chart-frame",
    attributes,
    h("div#chart"),
    shown.metric === "tone" && toneBars(shown),
    h("div#drag", { hidden: !pressed?.isDrag }),
    h("div#tooltip", { "aria-live": "polite", hidden: !place }, place && tooltip(shown, place)),
  );
}
