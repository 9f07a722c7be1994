/** The chart's controls and legend. */
import { byId, control, fill, make, messageOf, span, tint } from "./dom.js";
import { METRICS } from "./format.js";
import { lines, metric, model, toggleWatch } from "./model.js";
import { BUCKETS, rangeOf, spanOf, suitableBucket } from "./range.js";
import { download } from "./series.js";
import { change, view } from "./view.js";

const automatic = new Option("Automatic", "");

/** @param {string} id */
function buttonsOf(id) {
  return byId(id).querySelectorAll("button");
}

/** @param {string} id @param {string} value */
function press(id, value) {
  for (const button of buttonsOf(id)) button.ariaPressed = String(button.value === value);
}

/** @param {Line} line */
function legendItem(line) {
  const remove = () => (line.key ? toggleWatch(line.key) : change({ query: "", point: null }));
  const isFixed = !line.key && !view.query;
  const properties = { title: line.query, ariaLabel: `Hide ${line.name}`, onclick: remove };
  const button = make(
    "button",
    isFixed ? { ariaDisabled: "true" } : properties,
    tint(span("dot"), line),
    span("clip", line.name),
    span("muted", isFixed ? "" : "×"),
  );
  return make("li", {}, button);
}

export function showToolbar() {
  const shown = spanOf(view, model.stats);
  byId("chart-heading").textContent = METRICS[metric()].heading;
  press("metric", metric());
  press("range", view.zoom ? "" : rangeOf(view, model.stats));
  const suitable = shown ? `Auto: ${BUCKETS[suitableBucket(shown, model.stats)].name}` : "Auto";
  if (automatic.text !== suitable) automatic.text = suitable;
  byId("unzoom").hidden = !view.zoom;
  fill(byId("legend"), lines().map(legendItem));
}

/** Apart from showToolbar, which runs every second and would undo a choice that is being made. */
export function showChoices() {
  control("by").value = view.by;
  control("zone").value = view.zone;
}

export function startToolbar() {
  for (const button of buttonsOf("metric"))
    button.onclick = () => change({ metric: /** @type {Metric} */ (button.value) });
  for (const button of buttonsOf("range"))
    button.onclick = () => change({ range: button.value, zoom: null });

  byId("by").append(
    automatic,
    ...Object.entries(BUCKETS).map(([size, { name }]) => new Option(name, size)),
  );
  byId("by").onchange = () => change({ by: control("by").value, point: null });

  const local = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const zones = new Set(["UTC", local, view.zone, ...Intl.supportedValuesOf("timeZone")]);
  byId("zone").append(...[...zones].map((zone) => new Option(zone.replaceAll("_", " "), zone)));
  byId("zone").onchange = () => change({ zone: control("zone").value });

  byId("unzoom").onclick = () => change({ zoom: null });
  byId("download").onclick = () =>
    download().catch((error) => (byId("chart-note").textContent = messageOf(error)));
  showChoices();
}
