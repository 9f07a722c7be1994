/** The alerts, newest first. While the tab is hidden, its title counts the new ones. */
import { rows } from "./api.js";
import { DAY, HOUR } from "./calendar.js";
import { h, span } from "./dom.js";
import { moment, spikeText } from "./format.js";
import { revisionOf } from "./live.js";
import { stats, watches } from "./model.js";
import { arrowKeyList, note, panel, reveal } from "./panel.js";
import { spanOf } from "./range.js";
import { Resource } from "./resource.js";
import { change, view } from "./view.js";

const LIMIT = 30;
/** How much is drawn on each side of an alert that lies outside the usual range. */
const CONTEXT = 3 * DAY;

/** @type {Resource<{}, Alert[]>} */
export const alertsResource = new Resource((_, signal) => rows("alerts", { limit: LIMIT }, signal));

/** @type {number | undefined} */
let newestSeen;

/** The alert's own query and filter, which are its watch's only if that has not changed. @param {Alert} alert */
function lineOf({ watch: name, query, where }) {
  const watch = watches().get(name);
  return watch?.query === query && watch.where === where
    ? { watches: [name], line: name, query: "", where: "" }
    : { watches: [], line: "", query, where: where ?? "" };
}

/** @param {Alert} alert */
function open(alert) {
  const to = Date.parse(alert.time) + HOUR;
  const point = { from: to - alert.hours * HOUR, to };
  const next = { ...view, ...lineOf(alert), source: "", range: "", by: "", zoom: null, point };
  const known = stats();
  const usual = known && spanOf(next, known);
  const isWithin = usual && usual.from <= point.from && point.from < usual.to;
  change({ ...next, zoom: isWithin ? null : { from: point.from - CONTEXT, to: to + CONTEXT } });
  reveal("storylines");
}

/** @param {Alert} alert */
function item(alert) {
  const button = h(
    "button.row",
    { title: alert.query, onclick: () => open(alert) },
    h("b.clip", {}, alert.watch),
    span("muted", moment(alert.fired_at, view.zone)),
    span("wide", spikeText(alert)),
    span("wide.muted.clip", alert.stories[0]?.title),
  );
  return h("li", { key: alert.id }, button);
}

/** @param {Alert[]} listed */
function countInTitle(listed) {
  const seen = (newestSeen =
    document.hidden && newestSeen !== undefined ? newestSeen : (listed[0]?.id ?? 0));
  const unseen = listed.filter(({ id }) => id > seen).length;
  const title = unseen ? `(${unseen}) Tidings` : "Tidings";
  if (document.title !== title) document.title = title;
}

export function alertsPanel() {
  const listed = alertsResource.want({}, revisionOf("alerts"))?.data;
  if (listed) countInTitle(listed);
  return panel(
    { id: "alerts", title: "Alerts", resource: alertsResource, subject: "the alerts" },
    h("ol.rows#alerts", { ...arrowKeyList, "aria-live": "polite" }, listed?.map(item)),
    listed?.length === 0 &&
      note("None yet. A watch raises one when it is mentioned far more than usual."),
  );
}
