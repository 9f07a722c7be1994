/** The chart's controls and legend. */
import { ratioParameters, send } from "./api.js";
import { BUCKETS, inZone, MINUTE } from "./calendar.js";
import { h, messageOf, redraw, span } from "./dom.js";
import { chosenWatches, stats, toggleWatch } from "./model.js";
import { dot } from "./panel.js";
import { rangeOf, spanOf, suitableBucket } from "./range.js";
import { change, newQuery, view } from "./view.js";

const METRIC_NAMES = { share: "Share", count: "Count", tone: "Tone" };
const RANGE_NAMES = { "24h": "24h", "7d": "7d", "30d": "30d", "1y": "1y", all: "All" };

/** @param {string} value @param {string} text */
const option = (value, text) => h("option", { key: value, value }, text);

const LOCAL_ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;
const ZONES = new Set(["UTC", LOCAL_ZONE, ...Intl.supportedValuesOf("timeZone")]);
const ZONE_OPTIONS = [...ZONES].map((zone) => option(zone, zone.replaceAll("_", " ")));

/** @type {{view: View, isBusy: boolean, error: string} | null} The last download. */
let download = null;

/** The monitor writes the file, so that every cell is quoted and none is a formula. @param {Scope} scope */
async function downloadRows(scope) {
  const { lines, hasText } = scope;
  if (download?.isBusy || !lines) return;
  download = { view, isBusy: true, error: "" };
  const own = download;
  try {
    const parameters = { ...ratioParameters({ ...scope, lines }), tone: hasText, format: "excel" };
    const file = await send("ratio", parameters);
    const href = URL.createObjectURL(file);
    Object.assign(document.createElement("a"), { href, download: "tidings.csv" }).click();
    setTimeout(() => URL.revokeObjectURL(href), MINUTE);
  } catch (error) {
    own.error = `Could not download the rows: ${messageOf(error)}.`;
  }
  own.isBusy = false;
  redraw();
}

/**
 * @param {string} id
 * @param {string} label
 * @param {Record<string, string>} names
 * @param {string} pressed
 * @param {(value: any) => void} choose
 */
function segments(id, label, names, pressed, choose) {
  const buttons = Object.entries(names).map(([value, name]) =>
    h("button", { value, "aria-pressed": value === pressed, onclick: () => choose(value) }, name),
  );
  return h(`div.segments#${id}`, { role: "group", "aria-label": label }, buttons);
}

/** @param {Stats} known */
function bucketSelect(known) {
  const asked = spanOf(view, known);
  const onchange = (/** @type {FieldEvent} */ { target }) =>
    change({ by: target.value, point: null });
  return h(
    "select#by",
    { "aria-label": "Bucket size", value: view.by, onchange },
    option("", asked ? `Auto: ${BUCKETS[suitableBucket(asked, known, view.metric)].name}` : "Auto"),
    Object.entries(BUCKETS).map(([size, { name }]) => option(size, name)),
  );
}

function zoneSelect() {
  const onchange = (/** @type {FieldEvent} */ { target: { value: zone } }) => {
    const [point, zoom] = [view.point, view.zoom].map(
      (span) => span && inZone(span, view.zone, zone),
    );
    change({ zone, point, zoom });
  };
  const unlisted = !ZONES.has(view.zone) && option(view.zone, view.zone);
  return h(
    "select#zone",
    { "aria-label": "Time zone", value: view.zone, onchange },
    ZONE_OPTIONS,
    unlisted,
  );
}

/** @param {"source" | "where"} name @param {string} label */
export function filterChip(name, label) {
  const text = `${label}: ${view[name]}`;
  const attributes = {
    "aria-label": `Remove the filter ${text}`,
    onclick: () => change({ [name]: "" }),
  };
  return view[name] && h("button.chip.filter", attributes, span("clip", text), span("muted", "×"));
}

/** @param {Scope} scope */
export function toolbar(scope) {
  const known = /** @type {Stats} */ (stats());
  const range = view.zoom ? "" : rangeOf(view, known);
  const csv = {
    title: "Download these rows",
    disabled: !scope.lines?.length,
    "aria-disabled": download?.isBusy,
    onclick: () => downloadRows(scope),
  };
  return [
    h(
      "div.toolbar",
      {},
      segments("metric", "Measure", METRIC_NAMES, scope.metric, (metric) => change({ metric })),
      segments("range", "Range", RANGE_NAMES, range, (range) => change({ range, zoom: null })),
      bucketSelect(known),
      zoneSelect(),
      h("button#download", csv, "CSV"),
    ),
    h("div.chips#filters", {}, filterChip("source", "Source"), filterChip("where", "Filter")),
    download?.view === view && download.error && h("p.failure", { role: "alert" }, download.error),
  ];
}

/** @param {Line} line @param {boolean} isCurrent */
function legendItem(line, isCurrent) {
  const { key, name } = line;
  const choose = {
    title: `List the stories of ${line.query}`,
    "aria-pressed": isCurrent,
    onclick: () => change({ line: key, watches: key ? chosenWatches() : view.watches }),
  };
  const hide = {
    "aria-label": `Hide ${name}`,
    onclick: () => (key ? chosenWatches().includes(key) && toggleWatch(key) : change(newQuery(""))),
  };
  return h(
    "li.chip",
    { key },
    h("button", choose, dot(line), span("clip", name)),
    (key || view.query) && h("button.hide", hide, "×"),
  );
}

/** @param {Picture | null} picture */
export function legend(picture) {
  const items = picture?.series.map(({ line }, i) => legendItem(line, i === picture.current));
  const unzoom = h("button#unzoom", { onclick: () => change({ zoom: null }) }, "Reset zoom");
  return h("div.key", {}, h("ul.chips#legend", {}, items), view.zoom && unzoom);
}
