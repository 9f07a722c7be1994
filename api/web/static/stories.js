/** The newest stories of the chosen point, or else of the chart's whole span. */
import { rows, selection } from "./api.js";
import { SECOND } from "./calendar.js";
import { h, span } from "./dom.js";
import { count, period, plural, share, tone, WHY_NO_TONE } from "./format.js";
import { Paging } from "./paging.js";
import { note, panel, status } from "./panel.js";
import { Resource } from "./resource.js";
import { sourceButton, storyItems } from "./story.js";
import { view } from "./view.js";

const MOST_SOURCES = 6;
const FIELDS = "time,source,url,title,snippet,highlights,tone,sentence";
const PAUSE = 2 * SECOND;

const paging = new Paging(15);

/** @type {Resource<Subject, {tally: Tally, sources: SourceTally[]}>} Nothing in it needs tone. */
const counts = new Resource(async ({ line, span }, signal) => {
  const chosen = selection(line, span);
  /** @type {[Tally[], SourceTally[]]} */
  const [[tally], sources] = await Promise.all([
    rows("count", chosen, signal),
    rows("count", { ...chosen, split: "source", limit: MOST_SOURCES }, signal),
  ]);
  return { tally, sources };
}, PAUSE);

/** @type {Resource<Subject, Tally[]>} */
const tones = new Resource(
  ({ line, span }, signal) => rows("count", { ...selection(line, span), tone: true }, signal),
  PAUSE,
);

/** @type {Resource<{subject: Subject, limit: number}, Story[]>} */
const list = new Resource(
  ({ subject: { line, span }, limit }, signal) =>
    rows("search", { ...selection(line, span), limit, fields: FIELDS }, signal),
  PAUSE,
);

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

/** @param {Story[]} stories @param {number} hits @param {string} zone */
function listing(stories, hits, zone) {
  const label = `Show more than the newest ${count(stories.length)}`;
  return [
    h("ol#stories", {}, storyItems(stories, zone).items),
    stories.length < hits && paging.button(label),
  ];
}

/** @param {Scope} scope */
export function storiesPanel({ line, point, span, zone, filter, hasText, lines }) {
  const id = "stories";
  if (!hasText)
    return panel(
      { id, title: "Stories" },
      note("This directory holds counts of words, not stories."),
    );
  if (lines && !line) return null;
  const wanted = line && { line, span: point ?? span, zone, filter };
  const answer = counts.want(wanted);
  tones.want(wanted);
  list.want(wanted && { subject: wanted, limit: paging.limit(view) });
  if (!answer) return panel({ id, title: "Stories", resource: counts, subject: line?.name });

  // The counts come first and name the panel. The slower answers join them if they are of the same stories.
  const { request, data } = answer;
  const isShown = (/** @type {Subject} */ other) =>
    JSON.stringify(other) === JSON.stringify(request);
  const scored = tones.answer && isShown(tones.answer.request) ? tones.answer.data[0] : undefined;
  const stories = list.answer && isShown(list.answer.request.subject) ? list.answer.data : null;
  return panel(
    {
      id,
      title: request.line.query === "*" ? subjectName(request) : `Stories: ${subjectName(request)}`,
      subtitle: period(request.span, request.zone),
      resource: counts,
      subject: line?.name,
    },
    summary(data.tally, scored),
    h("ul.chips#sources", { "aria-label": "Leading sources" }, sourceItems(data.sources)),
    !counts.error && (status(list, "the stories") ?? status(tones, "the tone")),
    stories
      ? listing(stories, data.tally.hits, request.zone)
      : list.isLoading && h("p.note.pending", {}, "Loading the stories…"),
  );
}
