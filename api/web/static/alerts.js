/** The alerts, newest first. While the tab is hidden, its title counts the new ones. */
import { rows } from "./api.js";
import { byId, fill, make, span } from "./dom.js";
import { DAY, HOUR, moment, spikeText } from "./format.js";
import { Loader } from "./loader.js";
import { model } from "./model.js";
import { spanOf } from "./range.js";
import { change, view } from "./view.js";

const LIMIT = 30;
/** How much is drawn on each side of an alert that is older than the range. */
const CONTEXT = 3 * DAY;

let newestSeen = 0;

/** @param {Alert} alert */
function open({ watch, time, hours }) {
  if (!model.watches.has(watch)) return;
  const to = Date.parse(time) + HOUR;
  const point = { from: to - hours * HOUR, to, key: watch };
  const usual = spanOf({ ...view, query: "", zoom: null }, model.stats);
  const isOlder = usual && point.from < usual.from;
  const zoom = isOlder ? { from: to - CONTEXT, to: Math.min(to + CONTEXT, usual.to) } : null;
  change({ watches: [watch], query: "", zoom, point });
}

/** @param {Alert} alert */
function item(alert) {
  const button = make(
    "button",
    { className: "row", onclick: () => open(alert) },
    make("b", { className: "clip" }, alert.watch),
    span("muted", moment(new Date(alert.id).toISOString(), view.zone)),
    span("wide", spikeText(alert)),
    span("wide muted clip", alert.stories[0]?.title ?? ""),
  );
  return make("li", {}, button);
}

/** @param {AbortSignal} signal */
async function load(signal) {
  /** @type {Alert[]} */
  const alerts = await rows("alerts", { limit: LIMIT }, signal);
  fill(byId("alerts"), alerts.map(item));
  byId("alerts-note").textContent = alerts.length
    ? ""
    : "None yet. A watch raises one when it is mentioned far more than usual.";
  if (!document.hidden) newestSeen = alerts[0]?.id ?? 0;
  const unseen = alerts.filter(({ id }) => id > newestSeen).length;
  document.title = unseen ? `(${unseen}) Tidings` : "Tidings";
}

export const alertsLoader = new Loader(
  500,
  load,
  (error) => (byId("alerts-note").textContent = error.message),
);
