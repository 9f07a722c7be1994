/** The stories of the chosen point, or else the latest in the range. */
import { rows, selection } from "./api.js";
import { byId, fill, make, span } from "./dom.js";
import { count, moment, period, share, tone, toneClass } from "./format.js";
import { Loader } from "./loader.js";
import { lines, model } from "./model.js";
import { spanOf } from "./range.js";
import { change, onView, view } from "./view.js";

const PAGE = 10;
const MOST_SOURCES = 6;
const FIELDS = "time,source,url,title,snippet,highlights,tone";

let limit = PAGE;

/** @param {Story} story */
function highlighted({ snippet, highlights }) {
  const characters = [...(snippet ?? "")];
  const edges = [0, ...highlights.flat(), characters.length];
  return edges.slice(1).map((end, i) => {
    const text = characters.slice(edges[i], end).join("");
    return i % 2 ? make("mark", {}, text) : text;
  });
}

/** Any other scheme, such as javascript:, could run. @param {string | null} url @param {(Node | string)[]} text */
function linked(url, text) {
  if (!url || !/^https?:\/\//i.test(url)) return text;
  return [make("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, ...text)];
}

/** A snippet that was cut from the title is shown in its place there, not twice. @param {Story} story */
function titleAndSnippet(story) {
  const parts = highlighted(story);
  if (!story.title) return [parts, []];
  const uncut = (story.snippet ?? "").replace(/^…|…$/g, "");
  const start = story.title.indexOf(uncut);
  if (start < 0) return [[story.title], parts];
  parts[0] = String(parts[0]).replace(/^…/, "");
  parts.push(String(parts.pop()).replace(/…$/, ""));
  const end = start + uncut.length;
  return [[story.title.slice(0, start), ...parts, story.title.slice(end)], []];
}

/** @param {Story} story */
function item(story) {
  const [title, snippet] = titleAndSnippet(story);
  return make(
    "li",
    {},
    make("h3", { dir: "auto" }, ...linked(story.url, title)),
    make("p", { className: "snippet", dir: "auto" }, ...snippet),
    make(
      "p",
      { className: "byline muted" },
      ...(story.source ? [make("b", {}, story.source)] : []),
      span("", moment(story.time, view.zone)),
      span(toneClass(story.tone), story.tone === null ? "" : `Tone ${tone(story.tone)}`),
    ),
  );
}

/** @param {(Tally & {source: string | null})[]} months */
function sourceItems(months) {
  /** @type {Map<string, number>} */
  const sums = new Map();
  for (const { source, hits } of months)
    if (source && hits) sums.set(source, hits + (sums.get(source) ?? 0));
  const ranked = [...sums].sort((a, b) => b[1] - a[1]);
  return ranked.map(([source, hits]) =>
    make("li", { className: "clip" }, `${source} `, span("muted", count(hits))),
  );
}

/** @param {string} note */
function showOnly(note) {
  for (const id of ["stories-summary", "sources", "stories"]) byId(id).replaceChildren();
  byId("more-stories").hidden = true;
  byId("stories-note").textContent = note;
}

/** @param {AbortSignal} signal */
async function load(signal) {
  const drawn = lines();
  const line = drawn.find(({ key }) => key === (view.point?.key ?? "")) ?? drawn[0];
  const shown = view.point ?? spanOf(view, model.stats);
  byId("stories-heading").textContent = line.query === "*" ? "Stories" : `Stories: ${line.name}`;
  byId("stories-span").textContent = shown ? period(shown, view.zone) : "";
  byId("zoom-point").hidden = byId("unpoint").hidden = !view.point;
  if (model.stats.kind === "ngrams")
    return showOnly("This directory holds counts of words, not stories.");
  if (!shown) return showOnly("None yet.");
  const chosen = selection(line, shown);
  /** @type {[Tally[], Story[], (Tally & {source: string | null})[]]} */
  const [[tally], stories, months] = await Promise.all([
    rows("count", { ...chosen, tone: true }, signal),
    rows("search", { ...chosen, limit, fields: FIELDS }, signal),
    rows("ratio", { ...chosen, by: "1mo", split: "source", limit: MOST_SOURCES }, signal).catch(
      () => [],
    ),
  ]);
  signal.throwIfAborted();
  if (!tally.hits)
    return showOnly(
      tally.total
        ? `None of the ${count(tally.total)} stories matches.`
        : "There are no stories in this time.",
    );
  byId("stories-summary").replaceChildren(
    make("b", {}, count(tally.hits)),
    ` of ${count(tally.total)} stories (${share(tally.ratio)})`,
    tally.tone === null ? "" : `, with a mean tone of ${tone(tally.tone)}`,
  );
  fill(byId("sources"), sourceItems(months));
  fill(byId("stories"), stories.map(item));
  byId("stories-note").textContent = "";
  byId("more-stories").hidden = stories.length >= tally.hits;
}

export const storiesLoader = new Loader(3000, load, (error) =>
  showOnly(error.column ? "The query has a mistake." : error.message),
);

/** The list holds still while it is being read. */
export function refreshStories() {
  if (limit === PAGE && !byId("stories").matches(":hover, :has(:focus-visible)"))
    storiesLoader.soon();
}

onView(() => (limit = PAGE));
byId("zoom-point").onclick = () => change({ zoom: view.point, by: "", point: null });
byId("unpoint").onclick = () => change({ point: null });
byId("more-stories").onclick = () => {
  limit += 2 * PAGE;
  storiesLoader.now();
};
