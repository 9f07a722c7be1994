/** What the monitor holds, and the scope that the view selects from it for every panel. */
import { bounds, rows } from "./api.js";
import { overlap, SECOND, wholeBuckets } from "./calendar.js";
import { connection, revisionOf } from "./live.js";
import { extent, newestDay, spanOf, suitableBucket } from "./range.js";
import { Resource } from "./resource.js";
import { change, view } from "./view.js";

const MOST_LINES = 8;
const FIRST_WATCHES = 3;

/** @type {Resource<{}, Stats>} */
export const statsResource = new Resource(async (_, signal) => {
  const [row] = /** @type {Stats[]} */ (await rows("stats", {}, signal));
  return row;
});

/** @type {Resource<{}, Map<string, Watch>>} */
export const watchList = new Resource(async (_, signal) => {
  /** @type {Watch[]} */
  const listed = await rows("watch/ls", {}, signal);
  return new Map(listed.map((watch) => [watch.name, watch]));
});

/** @type {Resource<{}, string[]>} The names of all watches, the most unusual first. */
export const ranking = new Resource(async (_, signal) => {
  /** @type {Standing[]} */
  const standings = await rows("watch/overview", { limit: 0 }, signal);
  return standings.map(({ name }) => name);
}, 3 * SECOND);

/** @type {Resource<string, unknown>} Counting over one second checks a query and costs nothing. */
export const queryCheck = new Resource((q, signal) =>
  rows("count", { q, ...bounds({ from: 0, to: SECOND }) }, signal),
);

/** @type {string[]} The watches that are drawn until the user chooses. */
let suggested = [];

export const stats = () => statsResource.answer?.data ?? null;

/** @returns {Map<string, Watch>} */
export const watches = () => watchList.answer?.data ?? new Map();

/** It changes when any watch's figures may have. */
export const figuresRevision = () =>
  document.hidden ? "" : `${connection.revision} ${revisionOf("rows")}`;

/** Call it before anything is described. */
export function updateModel() {
  statsResource.want({});
  watchList.want({}, revisionOf("watches"));
  queryCheck.want(view.query || null, revisionOf("watches"));
  ranking.want({}, figuresRevision());
  // A suggestion stands until its watch goes, so that lines do not come and go with the ranking.
  const exists = (/** @type {string} */ name) => watches().has(name);
  const ranked = ranking.answer?.data ?? (ranking.error ? [...watches().keys()] : []);
  suggested = suggested.filter(exists);
  if (!suggested.length) suggested = ranked.filter(exists).slice(0, FIRST_WATCHES);
}

/** Their names, including any that the monitor lacks. */
export function chosenWatches() {
  const names = view.watches ?? (view.query ? [] : suggested);
  return names.slice(-MOST_LINES + Number(Boolean(view.query)));
}

/** @param {(string | null)[]} conditions */
function allOf(...conditions) {
  const given = conditions.filter(Boolean);
  return (given.length > 1 ? given.map((each) => `(${each})`).join(" AND ") : given[0]) ?? null;
}

/** The filter that applies to the whole page, or null. */
export function pageFilter() {
  const escaped = view.source.replace(/[\\"“”„‟＂«»″〝〞〟❝❞]/g, "\\$&");
  return allOf(view.where, escaped && `source:"${escaped}"`);
}

/** The query in the box, or else all stories. @returns {Line} */
export function queryLine(colour = 0) {
  const name = view.query || "All stories";
  return { key: "", name, query: view.query || "*", where: pageFilter(), colour };
}

/** Null until the watches that the view needs are known. @returns {Line[] | null} */
function lines() {
  const chosen = chosenWatches();
  const needsSuggestion = !view.watches && !view.query;
  if (!watchList.answer && (chosen.length || needsSuggestion)) return null;
  if (needsSuggestion && watches().size && !ranking.answer && !ranking.error) return null;
  /** @type {Line[]} */
  const found = chosen
    .flatMap((name) => watches().get(name) ?? [])
    .map(({ name, query, where, sensitivity }, colour) => {
      return { key: name, name, query, where: allOf(where, pageFilter()), sensitivity, colour };
    });
  return view.query || !chosen.length ? [...found, queryLine(found.length)] : found;
}

/** What the panels are waiting for while the lines are unknown. */
export const awaitedForLines = () => (watchList.answer ? ranking : watchList);

/** Null until the monitor is known to have stories. @returns {Scope | null} */
export function currentScope() {
  const known = stats();
  const [asked, whole] = known ? [spanOf(view, known), extent(known)] : [];
  if (!known || !asked || !whole) return null;
  const { zone } = view;
  const by = view.by || suitableBucket(asked, known, view.metric);
  const span = wholeBuckets(asked, by, zone);
  const point = view.point && overlap(view.point, span) ? view.point : null;
  const drawn = lines();
  // The share of all stories would be a flat line.
  const isFlat = view.metric === "share" && !view.query && !chosenWatches().length;
  return {
    lines: drawn,
    line: drawn?.find(({ key }) => key === view.line) ?? drawn?.[0] ?? null,
    missing: watchList.answer ? chosenWatches().filter((name) => !watches().has(name)) : [],
    where: pageFilter(),
    filter: [view.source, view.where].filter(Boolean).join(", "),
    metric: isFlat ? "count" : view.metric,
    span,
    by,
    zone,
    point,
    recent: point ?? (view.zoom ? span : newestDay(whole, zone)),
    hasText: known.kind === "stories",
  };
}

/** Adds a watch to the chart, or takes it off. @param {string} name */
export function toggleWatch(name) {
  const chosen = chosenWatches();
  if (!chosen.includes(name)) return change({ watches: [...chosen, name], line: name });
  const line = view.line === name ? "" : view.line;
  change({ watches: chosen.filter((other) => other !== name), line });
}

/** Draws a watch that has just been saved, in place of its query. @param {string} name */
export async function showSavedWatch(name) {
  await watchList.reload();
  const saved = watches().get(name);
  const others = chosenWatches().filter((other) => other !== name);
  const replaces = saved?.query === view.query;
  const query = replaces ? { query: "", range: view.range || "all" } : {};
  const filter = replaces && saved.where === pageFilter() ? { where: "", source: "" } : {};
  change({ watches: [...others, name], line: name, ...query, ...filter });
}
