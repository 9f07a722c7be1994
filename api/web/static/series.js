/** The chart's panel, and the requests for what it draws. */
import { isMissing, mistake, ratioParameters, rows } from "./api.js";
import { BUCKETS } from "./calendar.js";
import { scaleTop } from "./chart.js";
import { chartFrame } from "./cursor.js";
import { h, span } from "./dom.js";
import { count, METRICS, period, WHY_NO_TONE } from "./format.js";
import { awaitedForLines, statsResource, toggleWatch, watchList } from "./model.js";
import { note, panel, status } from "./panel.js";
import { FEWEST_STORIES_A_POINT } from "./range.js";
import { Resource } from "./resource.js";
import { spikesOf, spikesResource } from "./spikes.js";
import { legend, toolbar } from "./toolbar.js";

const MOST_POINTS = 20_000;

/** @type {Resource<ChartRequest, Series[]>} */
const chart = new Resource(async (request, signal) => {
  const { lines, span, by, metric } = request;
  if ((span.to - span.from) / BUCKETS[by].length > MOST_POINTS)
    throw mistake(
      `That makes more than ${count(MOST_POINTS)} points. Choose a larger bucket or a shorter range.`,
    );
  if (!lines.length) return [];
  const parameters = { ...ratioParameters(request), tone: metric === "tone" };
  /** @type {Bucket[]} */
  const found = await rows("ratio", parameters, signal).catch(async (error) => {
    // A watch has just gone. The new list changes the lines, and so ends this request.
    if (isMissing(error)) await watchList.reload();
    throw error;
  });
  // Each bucket has a row for the query, and then one for each watch.
  const order = lines.toSorted((a, b) => Number(Boolean(a.key)) - Number(Boolean(b.key)));
  return lines.map((line) => ({
    line,
    buckets: found.filter((_, i) => order[i % order.length] === line),
  }));
});

/** @param {ChartRequest} request @param {Series[]} series @param {Scope} scope @returns {Picture} */
function pictureOf({ span, metric, zone }, series, { point, line }) {
  const starts = series[0]?.buckets.map(({ time }) => Date.parse(time)) ?? [];
  const current = series.findIndex((each) => each.line.key === line?.key);
  return {
    series,
    spikes: series.map((each) => spikesOf(each.line, span)),
    edges: [...starts, span.to],
    current: Math.max(current, 0),
    metric,
    zone,
    point,
  };
}

/** What to say in place of a chart that would be empty. @param {Picture} picture */
function emptiness({ series, metric }) {
  const buckets = series.flatMap((each) => each.buckets);
  if (!series.length) return "Choose a watch, or type a query.";
  if (!buckets.some(({ hits }) => hits)) return "No story matches in this range.";
  const lacksTone = metric === "tone" && !buckets.some(({ scored }) => scored);
  return lacksTone ? `These stories have no tone: ${WHY_NO_TONE}.` : "";
}

/** @param {Series} series */
function unscoredNote({ line, buckets }) {
  const hits = buckets.reduce((sum, bucket) => sum + bucket.hits, 0);
  const lacking = buckets.reduce((sum, bucket) => sum + bucket.hits - (bucket.scored ?? 0), 0);
  const text = `${line.name}: no tone for ${count(lacking)} of ${count(hits)}, as ${WHY_NO_TONE}.`;
  return lacking > 0 && note(text);
}

/** @param {Picture} picture */
function scaleNote(picture) {
  const text = `Some points of fewer than ${FEWEST_STORIES_A_POINT} stories lie above the scale.`;
  return scaleTop(picture) !== null && note(text);
}

/** @param {string} name */
function missingWatch(name) {
  const hide = h("button", { onclick: () => toggleWatch(name) }, "Dismiss");
  return h(
    "p.failure.missing",
    { key: name },
    span("", `There is no watch named “${name}”.`),
    hide,
  );
}

function help() {
  const keys = ["←", "→", "↑", "↓", "Enter", "+", "−"].map((key) => [" ", h("kbd", {}, key)]);
  const text = "▼ marks a spike. Click a point to see why. ";
  return h("p.muted#chart-help", {}, text, span("desktop", "Drag to zoom. Keys:", keys));
}

/** @param {Scope} scope */
export function chartPanel(scope) {
  const { lines, span, by, zone, metric, where, filter } = scope;
  const answer = chart.want(lines && { lines, span, by, zone, metric, where, filter });
  spikesResource.want(answer && { lines: answer.request.lines, span: answer.request.span });
  const shown = answer?.request ?? scope;
  const picture = answer && pictureOf(answer.request, answer.data, scope);
  const empty = picture ? emptiness(picture) : "";
  return panel(
    {
      id: "chart",
      title: METRICS[shown.metric].heading + (shown.filter && ` in ${shown.filter}`),
      subtitle: period(shown.span, shown.zone),
      resource: lines ? chart : awaitedForLines(),
      subject: lines?.map(({ name }) => name).join(", "),
      controls: [
        toolbar(scope),
        scope.missing.map(missingWatch),
        status(statsResource, "the range"),
      ],
    },
    legend(picture),
    chartFrame(empty ? null : picture, empty),
    !empty && picture?.metric === "tone" && picture.series.map(unscoredNote),
    picture && scaleNote(picture),
    status(spikesResource, "the spikes"),
    help(),
  );
}
