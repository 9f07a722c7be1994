/** Draws the series. The library is given only numbers, never a user's text. */
import { byId } from "./dom.js";
import { METRICS } from "./format.js";
import { timeTicks } from "./ticks.js";
import { change, view } from "./view.js";

/* global Dygraph */
// Its legend is made of markup with inline styles, which the page's policy forbids.
Dygraph.PLUGINS = Dygraph.PLUGINS.filter((plugin) => plugin !== Dygraph.Plugins.Legend);

const MARKER_PIXELS = 5;
const MARGIN_SHARE = 0.012;
const FEW_POINTS = 45;

/**
 * All series have the same buckets. Bucket i runs from edges[i] to edges[i + 1].
 * @typedef {{series: Series[], edges: number[], metric: Metric}} Picture
 */

/** @type {Picture} */
export let picture = { series: [], edges: [], metric: "share" };
/** @type {Dygraph | undefined} */
export let graph;

/** @param {string} name */
function colour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/** The bucket that holds a time, or -1. @param {number} time */
export function bucketAt(time) {
  const after = picture.edges.findIndex((edge) => edge > time);
  return Math.max(after - 1, -1);
}

/** @param {CanvasRenderingContext2D} canvas @param {Dygraph} drawn @param {Series} series */
function markSpikes(canvas, drawn, { line, spikes }) {
  const { y, h } = drawn.getArea();
  canvas.fillStyle = colour(`line-${line.colour}`);
  for (const bucket of new Set(spikes.map(({ time }) => bucketAt(Date.parse(time))))) {
    if (bucket < 0) continue;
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

/** @param {CanvasRenderingContext2D} canvas @param {unknown} _area @param {Dygraph} drawn */
function drawUnderlay(canvas, _area, drawn) {
  const { y, h } = drawn.getArea();
  const chosen = view.point ? bucketAt(view.point.to - 1) : -1;
  canvas.save();
  if (chosen >= 0) {
    const [left, right] = [chosen, chosen + 1].map((i) => drawn.toDomXCoord(picture.edges[i]));
    const width = Math.max(right - left, 2 * MARKER_PIXELS);
    canvas.fillStyle = colour("chosen");
    canvas.fillRect(left - width / 2, y, width, h);
  }
  for (const series of picture.series) markSpikes(canvas, drawn, series);
  canvas.restore();
  // The lines are drawn next on this canvas, and a mitred peak would overshoot its value.
  canvas.lineJoin = "round";
}

/** Zooms to whole buckets. @param {number} from @param {number} to */
export function zoomTo(from, to) {
  const { edges } = picture;
  const first = Math.min(
    edges.findLastIndex((edge) => edge <= Math.max(from, edges[0])),
    edges.length - 2,
  );
  const end = edges.findIndex((edge) => edge > Math.max(to, edges[first]));
  change({ zoom: { from: edges[first], to: edges[end < 0 ? edges.length - 1 : end] } });
}

function fixedOptions() {
  const { mousedown } = Dygraph.defaultInteractionModel;
  return {
    // Without the handlers for touch, a finger scrolls the page and a tap is a click.
    interactionModel: { mousedown, willDestroyContextMyself: true },
    zoomCallback: zoomTo,
    underlayCallback: drawUnderlay,
    strokeWidth: 1.8,
    pointSize: 2,
    highlightCircleSize: 4,
    fillAlpha: 0.08,
    yRangePad: 14,
    includeZero: true,
    axisTickSize: 4,
  };
}

/** @param {Picture} next */
export function draw(next) {
  picture = next;
  const { series, edges, metric } = picture;
  if (!series.length) return;
  const { of, text } = METRICS[metric];
  const { buckets } = series[0];
  const data = buckets.map((_, i) => [edges[i], ...series.map((each) => of(each.buckets[i]))]);
  const yLabel = (/** @type {number} */ value) =>
    metric === "tone" || (value >= 0 && (metric === "share" || Number.isInteger(value)))
      ? text(value)
      : "";
  const margin = MARGIN_SHARE * (edges[buckets.length] - edges[0]);
  const options = {
    labels: [...data[0].keys()].map(String),
    colors: series.map(({ line }) => colour(`line-${line.colour}`)),
    dateWindow: [edges[0] - margin, edges[buckets.length - 1] + margin],
    valueRange: metric === "tone" ? [-1, 1] : [0, null],
    fillGraph: series.length === 1 && metric !== "tone",
    drawPoints: buckets.length <= FEW_POINTS,
    gridLineColor: colour("grid"),
    gridLineWidth: 1,
    axisLineColor: colour("card"),
    axes: {
      x: {
        drawGrid: false,
        axisLabelWidth: 70,
        ticker: (/** @type {number[]} */ ...[, , pixels]) => timeTicks(buckets, pixels),
      },
      y: { axisLabelWidth: 42, pixelsPerLabel: 40, axisLabelFormatter: yLabel },
    },
  };
  if (graph) graph.updateOptions({ ...options, file: data });
  else graph = new Dygraph(byId("chart"), data, { ...fixedOptions(), ...options });
}

new ResizeObserver(() => graph?.resize()).observe(byId("chart-frame"));
