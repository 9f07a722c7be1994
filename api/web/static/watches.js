/** The list of watches, the most unusual first. */
import { rows } from "./api.js";
import { h, span } from "./dom.js";
import { editWatch } from "./editor.js";
import { about, count, share, tone, toneClass } from "./format.js";
import {
  chosenWatches,
  figuresRevision,
  ranking,
  toggleWatch,
  watches,
  watchList,
} from "./model.js";
import { Paging } from "./paging.js";
import { arrowKeyList, note, panel, reveal, status } from "./panel.js";
import { Resource } from "./resource.js";

const FILTER_FROM = 12;
const HOURS_A_STEP = 4;
const SPARK = { width: 84, height: 30 };
/** As in the rule for alerts: a chance below one in a thousand. */
const UNUSUAL_SURPRISE = 3;

/** @typedef {Standing & {path: string}} Figures */

/** @type {Resource<string[], Map<string, Figures>>} Of the watches that are listed. */
const figures = new Resource(async (names, signal) => {
  /** @type {Standing[]} */
  const found = await rows("watch/overview", { name: names, limit: 0, sparkline: true }, signal);
  return new Map(found.map((each) => [each.name, { ...each, path: pathOf(each.sparkline ?? []) }]));
});

const paging = new Paging(60);
let filter = "";
let isUnderMouse = false;
/** @type {string[]} The names as they were last listed. */
let order = [];

/** A week's share, with gaps where there were no stories. @param {[number, number][]} hours */
function pathOf(hours) {
  const shares = Array.from({ length: hours.length / HOURS_A_STEP }, (_, step) => {
    const slice = hours.slice(step * HOURS_A_STEP, (step + 1) * HOURS_A_STEP);
    const [hits, total] = slice.reduce((sum, hour) => [sum[0] + hour[0], sum[1] + hour[1]]);
    return total ? hits / total : null;
  });
  const highest = Math.max(...shares.map(Number)) || 1;
  const steps = shares.map((value, i) => {
    if (value === null) return "";
    const [x, y] = [(i * SPARK.width) / (shares.length - 1), SPARK.height * (1 - value / highest)];
    const place = `${x.toFixed(1)} ${y.toFixed(1)}`;
    return shares[i - 1] == null ? `M${place}h0` : `L${place}`;
  });
  return steps.join("");
}

/** @param {Standing | undefined} standing */
function remark(standing) {
  if (standing?.error) return span("muted.bad.clip", standing.error);
  if (standing?.hits == null) return span("muted.clip", "Counting…");
  const { surprise, recent, expected, hours, hits } = standing;
  if ((surprise ?? 0) < UNUSUAL_SURPRISE) return span("muted.clip", `${count(hits)} in 24 h`);
  return span(
    "muted.unusual.clip",
    expected ? `▲ ${about(recent / expected)}× in ${hours} h` : "▲ new",
  );
}

/** @param {Standing | undefined} standing */
function toneFigure(standing) {
  const lacksTone = standing?.hits && standing.tone === null && !standing.loading;
  const title = lacksTone ? "No tone in this language" : "Tone of the last 24 hours";
  return h(
    "span.figure",
    { class: toneClass(standing?.tone), title },
    lacksTone ? "no tone" : tone(standing?.tone),
  );
}

/** @param {Watch} watch @param {Line | undefined} line */
function item(watch, line) {
  const { name, query, where } = watch;
  const known = figures.answer?.data.get(name);
  // The figures of an earlier query of this name would be wrong.
  const standing = known?.query === query && known.where === where ? known : undefined;
  const onclick = () => {
    toggleWatch(name);
    if (!line) reveal("chart");
  };
  const definition = query + (where ? `\nwhere ${where}` : "");
  const frame = { viewBox: `0 0 ${SPARK.width} ${SPARK.height}`, "aria-hidden": true };
  const edit = {
    "aria-label": `Edit ${name}`,
    title: "Edit or remove",
    onclick: () => editWatch(watch),
  };
  return h(
    "li",
    { key: name, class: line && `line-${line.colour}` },
    h(
      "button.row",
      { title: definition, "aria-pressed": Boolean(line), onclick },
      h("span.name.clip", { title: `${name}: ${definition}` }, name),
      h("svg", frame, h("path", { d: standing?.path })),
      h("span.figure", { title: "Share of the last 24 hours" }, share(standing?.ratio)),
      remark(standing),
      toneFigure(standing),
    ),
    h("button.plain.edit", edit, "⋯"),
  );
}

/** The names that pass the filter, in order. */
function matchingNames() {
  const wanted = filter.trim().toLowerCase();
  // Rows do not change places under the user's hand.
  const isHeld = isUnderMouse || document.querySelector("#watches :focus-visible");
  const names = new Set([
    ...(isHeld ? order : []),
    ...(ranking.answer?.data ?? []),
    ...watches().keys(),
  ]);
  return [...names].filter((name) => {
    const watch = watches().get(name);
    return watch && `${name} ${watch.query}`.toLowerCase().includes(wanted);
  });
}

/** @param {Scope | null} scope */
export function watchesPanel(scope) {
  const found = matchingNames();
  const page = found.slice(0, paging.limit(filter));
  // A watch that is drawn, such as one just saved, is listed however low it ranks.
  order = [
    ...chosenWatches().filter((name) => found.includes(name) && !page.includes(name)),
    ...page,
  ];
  figures.want(order.length ? order.toSorted() : null, figuresRevision());
  const items = order.map((name) =>
    item(
      /** @type {Watch} */ (watches().get(name)),
      scope?.lines?.find(({ key }) => key === name),
    ),
  );
  const box = { type: "search", placeholder: "Filter", "aria-label": "Filter the watches" };
  const mouse = {
    onpointerenter: (/** @type {PointerEvent} */ event) =>
      (isUnderMouse = event.pointerType === "mouse"),
    onpointerleave: () => (isUnderMouse = false),
  };
  let hint = "Lines show a week, figures a day.";
  if (!watches().size) hint = "None yet. A watch keeps a query's figures, and raises alerts.";
  else if (!found.length) hint = "No watch matches.";
  return panel(
    {
      id: "watches",
      title: "Watches",
      subtitle: "Most unusual first",
      resource: watchList,
      subject: "the watches",
      actions: h(
        "button#new-watch",
        { onclick: () => editWatch({ query: "", where: null }) },
        "New",
      ),
    },
    (watches().size >= FILTER_FROM || filter) &&
      h("input#watch-filter", { ...box, oninput: (event) => (filter = event.target.value) }),
    status(figures, "their figures") ?? status(ranking, "their order"),
    h("ul.rows#watches", { ...arrowKeyList, ...mouse }, items),
    found.length > order.length && paging.button(`Show more of ${count(found.length)}`),
    watchList.answer && note(hint),
  );
}
