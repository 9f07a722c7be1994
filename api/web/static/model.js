/** What the monitor holds, as last heard, and the lines that the view draws from it. */
import { change, view } from "./view.js";

export const MOST_LINES = 8;
const FIRST_WATCHES = 3;

export const model = {
  /** @type {Stats} */
  stats: { kind: "stories", stories: 0, first: null, last: null, days: [] },
  /** @type {Map<string, Watch>} */
  watches: new Map(),
  /** @type {Standing[]} The most unusual watches. */
  standings: [],
  /** @type {string[]} Those that are drawn until the user chooses. */
  suggested: [],
};

/** A suggestion stands until its watch goes, so that lines do not come and go with the ranking. */
export function renewSuggestion() {
  model.suggested = model.suggested.filter((name) => model.watches.has(name));
  if (model.suggested.length) return;
  model.suggested = model.standings.slice(0, FIRST_WATCHES).map(({ name }) => name);
}

export function chosenWatches() {
  const names = view.watches ?? (view.query ? [] : model.suggested);
  return names
    .filter((name) => model.watches.has(name))
    .slice(-MOST_LINES + Number(Boolean(view.query)));
}

/** With nothing chosen there is one line, of all stories. @returns {Line[]} */
export function lines() {
  const watches = chosenWatches().map((key) => ({
    .../** @type {Watch} */ (model.watches.get(key)),
    key,
  }));
  if (view.query || !watches.length)
    watches.push({
      key: "",
      name: view.query || "All stories",
      query: view.query || "*",
      where: null,
    });
  return watches.map((watch, colour) => ({ ...watch, colour }));
}

/** The share of all stories would be a flat line. @returns {Metric} */
export function metric() {
  return view.metric === "share" && !view.query && !chosenWatches().length ? "count" : view.metric;
}

/** Adds a watch to the chart, or takes it off. @param {string} name */
export function toggleWatch(name) {
  const chosen = chosenWatches();
  const others = chosen.filter((other) => other !== name);
  change({
    watches: others.length < chosen.length ? others : [...chosen, name],
    point: view.point?.key === name ? null : view.point,
  });
}
