/** What the user is looking at. It lives in the URL, so a link, Back and a reload all keep it. */
import { METRICS } from "./format.js";
import { BUCKETS, RANGES } from "./range.js";

/** @type {(() => void)[]} */
const listeners = [];

/** @param {string | null} text Two times with a slash between them. @returns {Span | null} */
function parseSpan(text) {
  const [from, to] = (text ?? "").split("/").map(Date.parse);
  return from < to ? { from, to } : null;
}

/** @param {Span} span */
function spanText({ from, to }) {
  return [from, to].map((time) => new Date(time).toISOString().replace(".000", "")).join("/");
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
  const point = parseSpan(given.get("at"));
  return {
    query: given.get("q") ?? "",
    watches: given.has("watch") ? [...new Set(given.getAll("watch").filter(Boolean))] : null,
    metric: /** @type {Metric} */ (oneOf("metric", METRICS) || "share"),
    range: oneOf("range", RANGES),
    zoom: parseSpan(given.get("zoom")),
    by: oneOf("by", BUCKETS),
    zone: knownZone(given.get("tz")),
    point: point && { ...point, key: given.get("of") ?? "" },
  };
}

function address() {
  const entries = [
    ["q", view.query],
    ["metric", view.metric === "share" ? "" : view.metric],
    ["range", view.range],
    ["zoom", view.zoom ? spanText(view.zoom) : ""],
    ["by", view.by],
    ["tz", view.zone === "UTC" ? "" : view.zone],
    ["at", view.point ? spanText(view.point) : ""],
    ["of", view.point?.key ?? ""],
  ].filter(([, value]) => value);
  const watches = view.watches?.length === 0 ? [""] : (view.watches ?? []);
  const text = String(new URLSearchParams([...watches.map((name) => ["watch", name]), ...entries]));
  return location.pathname + (text && `?${text}`);
}

export const view = read();

/** @param {() => void} listener */
export function onView(listener) {
  listeners.push(listener);
}

/** @param {Partial<View>} changes @param {boolean} [minor] Back does not stop at a minor change. */
export function change(changes, minor = false) {
  Object.assign(view, changes);
  history[minor ? "replaceState" : "pushState"](null, "", address());
  for (const listener of listeners) listener();
}

addEventListener("popstate", () => change(read(), true));
