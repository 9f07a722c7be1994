/** The alerts, newest first. While the tab is hidden, its title counts the new ones. */
import { rows } from "./api.js";
import { byId, fill, make, span } from "./dom.js";
import { HOUR, moment, spikeText } from "./format.js";
import { Loader } from "./loader.js";
import { model } from "./model.js";
import { change, view } from "./view.js";

const LIMIT = 30;

let newestSeen = 0;

/** @param {Alert} alert */
function open({ watch, time, hours }) {
  if (!model.watches.has(watch)) return;
  const to = Date.parse(time) + HOUR;
  change({
    watches: [watch],
    query: "",
    zoom: null,
    point: { from: to - hours * HOUR, to, key: watch },
  });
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
