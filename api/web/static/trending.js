/** The words that stand out at the chosen point, in the zoomed span, or else in the last day. */
import { rows } from "./api.js";
import { byId, fill, make, span } from "./dom.js";
import { about, count, period } from "./format.js";
import { Loader } from "./loader.js";
import { model } from "./model.js";
import { change, view } from "./view.js";

const LIMIT = 10;

/** @param {string} term */
function queryOf(term) {
  return /^[\p{L}\p{N}]+$/u.test(term) ? term : `"${term}"`;
}

/** @param {Trend} trend */
function item({ term, hits, expected }) {
  const properties = {
    className: "row",
    title: `${count(hits)} stories, against ${about(expected)} expected`,
    onclick: () =>
      change({ query: queryOf(term), point: view.point && { ...view.point, key: "" } }),
  };
  return make("li", {}, make("button", properties, span("clip", term), span("muted", count(hits))));
}

/** @param {Trend[]} trends @param {string} note */
function show(trends, note) {
  fill(byId("trending"), trends.map(item));
  byId("trending-note").textContent = note;
}

/** @param {AbortSignal} signal */
async function load(signal) {
  const chosen = view.point ?? view.zoom;
  byId("trending-span").textContent = chosen ? period(chosen, view.zone) : "The newest 24 hours";
  if (!model.stats.stories) return show([], "Nothing yet.");
  const range = chosen && {
    from: new Date(chosen.from).toISOString(),
    to: new Date(chosen.to).toISOString(),
  };
  /** @type {Trend[]} */
  const trends = await rows("trending", { ...range, limit: LIMIT }, signal);
  show(trends, trends.length ? "" : "Nothing stands out against the time before.");
}

export const trendingLoader = new Loader(10_000, load, (error) => show([], error.message));
