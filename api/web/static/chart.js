/** Draws the series. The library is given only numbers, never a user's text. */
import { byId, h, span } from "./dom.js";
import { count, METRICS } from "./format.js";
import { FEWEST_STORIES_A_POINT, STRAY_SHARE } from "./range.js";
import { timeTicks } from "./ticks.js";

/* global Dygraph */
// Its legend is made of markup with inline styles, which the page's policy forbids.
Dygraph.PLUGINS = Dygraph.PLUGINS.filter((plugin) => plugin !== Dygraph.Plugins.Legend);

export const MARKER_PIXELS = 5;
const FEW_POINTS = 45;
const MARGIN_SHARE = 0.02;
/** How much of its bucket's width a bar takes. */
const BAR_SHARE = 0.8;

/** @type {Picture} What was last drawn. */
export let picture;
/** @type {Dygraph | undefined} */
export let graph;
/** @type {HTMLElement | undefined} */
let container;
let drawnState = "";

const resizing = new ResizeObserver(() => graph?.resize());

/** @param {string} name */
function colour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/** The bucket that holds a time, or -1. @param {number[]} edges @param {number} time */
export function bucketAt(edges, time) {
  return Math.max(edges.findIndex((edge) => edge > time) - 1, -1);
}

/** The buckets that have a spike of a line. @param {Picture} picture @param {number} line */
export function spikeBuckets({ edges, spikes }, line) {
  return [...new Set(spikes[line].map(({ fired_at }) => bucketAt(edges, Date.parse(fired_at))))];
}

/** A bucket is drawn at its start, so half a bucket is left on each side. @param {number[]} edges */
function timeWindow(edges) {
  const length = edges[edges.length - 1] - edges[0];
  const margin = length * Math.max(MARGIN_SHARE, 0.5 / (edges.length - 1));
  return [edges[0] - margin, edges[edges.length - 2] + margin];
}

/** @param {CanvasRenderingContext2D} canvas @param {Dygraph} drawn @param {number} line */
function markSpikes(canvas, drawn, line) {
  const { y, h } = drawn.getArea();
  canvas.fillStyle = colour(`line-${picture.series[line].line.colour}`);
  for (const bucket of spikeBuckets(picture, line)) {
    const x = drawn.toDomXCoord(picture.edges[bucket]);
    canvas.globalAlpha = 0.2;
    canvas.fillRect(x - 0.5, y, 1, h);
    canvas.globalAlpha = 1;
    canvas.beginPath();
    canvas.moveTo(x - MARKER_PIXELS, y);
    canvas.lineTo(x + MARKER_PIXELS, y);
    canvas.lineTo(x, y + 1.6 * MARKER_PIXELS);
    canvas.fill();
  }
}

/** The buckets that the chosen point overlaps. */
export function chosenBuckets() {
  const { edges, point } = picture;
  return [...edges.keys()].filter((i) => point && edges[i] < point.to && point.from < edges[i + 1]);
}

/** @param {CanvasRenderingContext2D} canvas @param {unknown} _area @param {Dygraph} drawn */
function drawUnderlay(canvas, _area, drawn) {
  const { y, h } = drawn.getArea();
  const x = (/** @type {number} */ bucket) => drawn.toDomXCoord(picture.edges[bucket]);
  const chosen = chosenBuckets();
  canvas.save();
  if (chosen.length) {
    const [first, last] = [chosen[0], chosen[chosen.length - 1]];
    const reach = Math.max((x(first + 1) - x(first)) / 2, MARKER_PIXELS);
    canvas.fillStyle = colour("chosen");
    canvas.fillRect(x(first) - reach, y, x(last) - x(first) + 2 * reach, h);
  }
  for (const line of picture.series.keys()) markSpikes(canvas, drawn, line);
  canvas.restore();
  // The lines are drawn next on this canvas, and a mitred peak would overshoot its value.
  canvas.lineJoin = "round";
}

const FIXED_OPTIONS = {
  // cursor.js handles the mouse and the keys.
  interactionModel: {},
  underlayCallback: drawUnderlay,
  strokeWidth: 1.8,
  pointSize: 2,
  highlightCircleSize: 4,
  fillAlpha: 0.08,
  yRangePad: 14,
  includeZero: true,
  axisTickSize: 4,
  gridLineWidth: 1,
};

/**
 * The top of the scale, if it is to leave points out; else null. One match in a bucket of one stray
 * story is a share of 100%, which would flatten all the rest.
 * @param {Picture} picture
 */
export function scaleTop({ series, metric }) {
  if (metric !== "share") return null;
  const all = series.flatMap(({ buckets }) => buckets);
  const sound = all.filter(({ total }) => total >= FEWEST_STORIES_A_POINT);
  const [[stories, highest], [soundStories, highestSound]] = [all, sound].map((buckets) => [
    buckets.reduce((sum, { total }) => sum + total, 0),
    buckets.reduce((most, { ratio }) => Math.max(most, ratio ?? 0), 0),
  ]);
  const areStrays = stories - soundStories < STRAY_SHARE * stories;
  return areStrays && highestSound > 0 && highest > 2 * highestSound ? highestSound : null;
}

function options() {
  const { series, edges, metric } = picture;
  const { buckets } = series[0];
  const yLabel = (/** @type {number} */ value) =>
    metric === "tone" || (value >= 0 && (metric === "share" || Number.isInteger(value)))
      ? METRICS[metric].text(value)
      : "";
  return {
    labels: ["time", ...series.map((_, i) => String(i))],
    colors: series.map(({ line }) => colour(`line-${line.colour}`)),
    dateWindow: timeWindow(edges),
    valueRange: metric === "tone" ? [-1, 1] : [0, scaleTop(picture)],
    fillGraph: series.length === 1 && metric !== "tone",
    drawPoints: buckets.length <= FEW_POINTS,
    gridLineColor: colour("grid"),
    axisLineColor: colour("card"),
    axes: {
      x: {
        drawGrid: false,
        axisLabelWidth: 70,
        ticker: (/** @type {number[]} */ ...[, , pixels]) => timeTicks(buckets, pixels),
      },
      y: { axisLabelWidth: 42, pixelsPerLabel: 36, axisLabelFormatter: yLabel },
    },
  };
}

/** Draws into the element `#chart`, unless it shows this already. @param {Picture} next */
export function draw(next) {
  const { theme } = document.documentElement.dataset;
  const state = JSON.stringify([next.spikes, next.point, theme]);
  const element = byId("chart");
  const isSame = element === container && next.series === picture.series && state === drawnState;
  picture = next;
  drawnState = state;
  if (isSame) return;
  const { series, edges, metric } = picture;
  const { of } = METRICS[metric];
  const file = edges
    .slice(0, -1)
    .map((time, i) => [time, ...series.map(({ buckets }) => of(buckets[i]))]);
  if (element === container) return graph?.updateOptions({ ...options(), file });
  graph?.destroy();
  resizing.disconnect();
  container = element;
  graph = new Dygraph(element, file, { ...FIXED_OPTIONS, ...options() });
  resizing.observe(element);
}

/** Bars for the current line: its positive stories upwards, its negative ones downwards. @param {Picture} picture */
export function toneBars({ series, current, edges }) {
  const { line, buckets } = series[current];
  const [start, end] = timeWindow(edges);
  const scale = (/** @type {number} */ duration) => (1000 * duration) / (end - start);
  const most = Math.max(
    1,
    ...buckets.map((each) => Math.max(each.positive ?? 0, each.negative ?? 0)),
  );
  /** @param {"positive" | "negative"} kind @param {number} direction */
  const bars = (kind, direction) => {
    const steps = buckets.map((bucket, i) => {
      const width = BAR_SHARE * scale(edges[i + 1] - edges[i]);
      const height = (direction * (bucket[kind] ?? 0)) / most;
      return height ? `M${scale(edges[i] - start) - width / 2} 0v${height}h${width}V0z` : "";
    });
    return h(`path.${kind}`, { d: steps.join("") });
  };
  /** @param {"positive" | "negative"} kind */
  const sum = (kind) =>
    `${count(buckets.reduce((n, bucket) => n + (bucket[kind] ?? 0), 0))} ${kind}`;
  const frame = { viewBox: "0 -1 1000 2", preserveAspectRatio: "none", "aria-hidden": true };
  return h(
    "div#tone-bars",
    {},
    h(
      "div.scale",
      { "aria-hidden": true },
      [most, 0, most].map((each) => span("", count(each))),
    ),
    h("svg", frame, bars("positive", -1), bars("negative", 1)),
    h(
      "p.muted",
      {},
      span("clip", line.name),
      span("good", `↑ ${sum("positive")}`),
      span("bad", `↓ ${sum("negative")}`),
    ),
  );
}
