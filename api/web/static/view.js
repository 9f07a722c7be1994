/** What the user is looking at. It lives in the URL, so a link, Back and a reload all keep it. */
import { BUCKETS } from "./calendar.js";
import { redraw } from "./dom.js";
import { METRICS } from "./format.js";
import { RANGES } from "./range.js";

/** @param {string | null} text Two times with a slash between them. @returns {Span | null} */
function parseSpan(text) {
  const [from, to] = /^\d{4}-[^/]+\/\d{4}-/.test(text ?? "")
    ? `${text}`.split("/").map(Date.parse)
    : [];
  return from < to ? { from, to } : null;
}

/** @param {Span | null} span */
function spanText(span) {
  const times = span ? [span.from, span.to] : [];
  return times.map((time) => new Date(time).toISOString().replace(".000", "")).join("/");
}

/** @param {string | null} name @returns {string} That zone if there is one, else UTC. */
function knownZone(name) {
  try {
    return name && new Intl.DateTimeFormat("en", { timeZone: name }) ? name : "UTC";
  } catch {
    return "UTC";
  }
}

/** @returns {View} */
function read() {
  const given = new URLSearchParams(location.search);
  /** @param {string} name @param {object} choices */
  const oneOf = (name, choices) =>
    Object.keys(choices).find((key) => key === given.get(name)) ?? "";
  return {
    query: given.get("q")?.trim() ?? "",
    watches: given.has("watch") ? [...new Set(given.getAll("watch").filter(Boolean))] : null,
    where: given.get("where") ?? "",
    source: given.get("source") ?? "",
    metric: /** @type {Metric} */ (oneOf("metric", METRICS) || "share"),
    range: oneOf("range", RANGES),
    zoom: parseSpan(given.get("zoom")),
    by: oneOf("by", BUCKETS),
    zone: knownZone(given.get("tz")),
    point: parseSpan(given.get("at")),
    line: given.get("of") ?? "",
  };
}

/** @param {View} view */
function addressOf(view) {
  const entries = Object.entries({
    q: view.query,
    where: view.where,
    source: view.source,
    metric: view.metric === "share" ? "" : view.metric,
    range: view.range,
    zoom: spanText(view.zoom),
    by: view.by,
    tz: view.zone === "UTC" ? "" : view.zone,
    at: spanText(view.point),
    of: view.line,
  }).filter(([, value]) => value);
  const watches = view.watches?.length === 0 ? [""] : (view.watches ?? []);
  const text = String(new URLSearchParams([...watches.map((name) => ["watch", name]), ...entries]));
  return location.pathname + (text && `?${text}`);
}

/** Each change makes a new object, so comparing two tells whether the user has moved. */
export let view = read();

/** @param {Partial<View>} changes @param {boolean} [replace] Back then skips the present view. */
export function change(changes, replace = false) {
  const next = { ...view, ...changes };
  if (addressOf(next) === addressOf(view)) return;
  view = next;
  history[replace ? "replaceState" : "pushState"](null, "", addressOf(view));
  redraw();
}

/** A new query opens on its whole history, at no point. @param {string} query @returns {Partial<View>} */
export function newQuery(query) {
  const range = view.query && query ? view.range : "";
  return { query, range, zoom: null, point: null, line: "", by: view.zoom ? "" : view.by };
}

addEventListener("popstate", () => {
  view = read();
  redraw();
});
