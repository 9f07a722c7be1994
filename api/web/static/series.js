/** The chart's panel, and the requests for what it draws. */
import { mistake, ratioParameters, rows, selection } from "./api.js";
import { BUCKETS, SECOND } from "./calendar.js";
import { chartFrame } from "./cursor.js";
import { h, span } from "./dom.js";
import { count, METRICS, period, WHY_NO_TONE } from "./format.js";
import { awaitedForLines, statsResource, toggleWatch } from "./model.js";
import { note, panel, status } from "./panel.js";
import { Resource } from "./resource.js";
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
  /** @type {Bucket[]} */
  const found = await rows(
    "ratio",
    { ...ratioParameters(request), tone: metric === "tone" },
    signal,
  );
  // Each bucket has a row for the query, and then one for each watch.
  const order = lines.toSorted((a, b) => Number(Boolean(a.key)) - Number(Boolean(b.key)));
  return lines.map((line) => ({
    line,
    buckets: found.filter((_, i) => order[i % order.length] === line),
  }));
});

/** @type {Resource<{lines: Line[], span: Span}, Spike[][]>} They need tone, so no line waits for them. */
const spikes = new Resource(async ({ lines, span }, signal) => {
  /** @type {Spike[][]} */
  const found = [];
  // One at a time, so that slow answers leave the browser's other connections free.
  for (const line of lines) {
    const parameters = { ...selection(line, span), sensitivity: line.sensitivity };
    found.push(line.query === "*" ? [] : await rows("spikes", parameters, signal));
  }
  return found;
}, 10 * SECOND);

/** The spikes of a line in a span, as far as they are known. @param {Line} line @param {Span} span */
export function spikesOf(line, span) {
  const { request, data } = spikes.answer ?? {};
  const place = request?.lines.findIndex(
    ({ query, where }) => query === line.query && where === line.where,
  );
  return (data?.[place ?? -1] ?? []).filter(({ fired_at }) => {
    const time = Date.parse(fired_at);
    return span.from <= time && time < span.to;
  });
}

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
  spikes.want(answer && { lines: answer.request.lines, span: answer.request.span });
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
    status(spikes, "the spikes"),
    help(),
  );
}
