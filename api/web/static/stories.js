/** The newest stories of the chosen point, or else of the chart's whole span. */
import { rows, selection } from "./api.js";
import { SECOND } from "./calendar.js";
import { h, span } from "./dom.js";
import { count, period, plural, share, tone, WHY_NO_TONE } from "./format.js";
import { awaitedForLines } from "./model.js";
import { Paging } from "./paging.js";
import { note, panel, status } from "./panel.js";
import { Resource } from "./resource.js";
import { keyOf, sourceButton, storyItems } from "./story.js";
import { filterChip } from "./toolbar.js";
import { view } from "./view.js";

const MOST_SOURCES = 6;
const FIELDS = "time,source,url,title,snippet,highlights";
const TONE_FIELDS = "time,source,url,title,tone,sentence";
const PAUSE = 2 * SECOND;

/** @typedef {Subject & {limit: number}} Request */

const paging = new Paging(15);

/** @type {Resource<Request, {tally: Tally, sources: SourceTally[], stories: Story[]}>} None of it needs tone. */
const listing = new Resource(async ({ line, span, limit }, signal) => {
  const chosen = selection(line, span);
  const [tally] = /** @type {Tally[]} */ (await rows("count", chosen, signal));
  /** @type {[SourceTally[], Story[]]} */
  const [sources, stories] = await Promise.all([
    rows("count", { ...chosen, split: "source", limit: MOST_SOURCES }, signal),
    rows("search", { ...chosen, limit, fields: FIELDS }, signal),
  ]);
  return { tally, sources, stories };
}, PAUSE);

/** @type {Resource<Pick<Subject, "line" | "span">, Tally[]>} */
const meanTone = new Resource(
  ({ line, span }, signal) => rows("count", { ...selection(line, span), tone: true }, signal),
  PAUSE,
);

/** @type {Resource<Request, Map<string, Story>>} */
const storyTones = new Resource(async ({ line, span, limit }, signal) => {
  /** @type {Story[]} */
  const found = await rows(
    "search",
    { ...selection(line, span), limit, fields: TONE_FIELDS },
    signal,
  );
  return new Map(found.map((story) => [keyOf(story), story]));
}, 0);

/** Such as "oil in Reuters". @param {Subject} subject */
export function subjectName({ line, filter }) {
  return line.name + (filter && ` in ${filter}`);
}

/** @param {Tally} tally */
function toneSummary({ hits, tone: mean, negative, positive, scored = 0 }) {
  if (!scored) return `They have no tone: ${WHY_NO_TONE}.`;
  return [
    `Mean tone ${tone(mean)}: `,
    span("bad", `${count(negative)} negative`),
    ", ",
    span("good", `${count(positive)} positive`),
    scored < hits ? `; ${count(hits - scored)} in a language that has no tone.` : ".",
  ];
}

/** @param {Tally} tally @param {Tally | undefined} scored */
function summary({ hits, total, ratio }, scored) {
  if (!total) return note("There are no stories in this time.");
  if (!hits) return note(`No match among ${plural(total)}.`);
  return h(
    "p#stories-summary",
    {},
    h("b", {}, count(hits)),
    ` of ${plural(total)} (${share(ratio)}). `,
    scored && toneSummary(scored),
  );
}

/** @param {SourceTally[]} sources */
function sourceItems(sources) {
  return sources
    .toSorted((a, b) => b.hits - a.hits)
    .map(
      ({ source, hits }) =>
        source &&
        hits > 0 &&
        h("li", { key: source }, sourceButton(source, " ", span("muted", count(hits)))),
    );
}

/** Each story gets its tone once that is known. @param {Request} request @param {Story[]} stories */
function withTones(request, stories) {
  const answer = storyTones.want(request, stories.map(keyOf).join());
  const known = answer?.request.line.query === request.line.query ? answer.data : null;
  return stories.map((story) => ({ ...story, ...known?.get(keyOf(story)) }));
}

/** @param {Scope} scope */
export function storiesPanel({ line, point, span, zone, filter, hasText, lines }) {
  if (!hasText || (lines && !line)) return null;
  const answer = listing.want(
    line && { line, span: point ?? span, zone, filter, limit: paging.limit(view) },
  );
  const loading = {
    id: "stories",
    title: "Stories",
    resource: line ? listing : awaitedForLines(),
    subject: line?.name,
  };
  if (!answer) return panel(loading);

  const { request } = answer;
  const { tally, sources, stories } = answer.data;
  const isCut = stories.length < tally.hits;
  meanTone.want({ line: request.line, span: request.span });
  return panel(
    {
      ...loading,
      title:
        (request.line.query === "*" && !request.line.key ? "" : "Stories: ") + subjectName(request),
      subtitle: period(request.span, request.zone),
      actions: filterChip("source", "Source"),
    },
    summary(tally, meanTone.isStale ? undefined : meanTone.answer?.data[0]),
    h("ul.chips#sources", { "aria-label": "Leading sources" }, sourceItems(sources)),
    !listing.error && (status(meanTone, "the tone") ?? status(storyTones, "the tone")),
    h("ol#stories", {}, storyItems(withTones(request, stories), request.zone, { isCut }).items),
    isCut && paging.button(`Show more than the newest ${count(stories.length)}`),
  );
}
