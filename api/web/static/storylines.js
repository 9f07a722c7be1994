/** What happened: the stories grouped by event. In the overview, those of the whole newest day. */
import { rows, selection } from "./api.js";
import { HOUR, SECOND, wholeBuckets } from "./calendar.js";
import { h, span } from "./dom.js";
import { moment, period, plural, spikeName, spikeText, tone, toneClass } from "./format.js";
import { awaitedForLines, queryLine } from "./model.js";
import { Paging } from "./paging.js";
import { note, panel, reveal, status } from "./panel.js";
import { Resource } from "./resource.js";
import { spikesOf } from "./spikes.js";
import { subjectName } from "./stories.js";
import { storyItems } from "./story.js";
import { change, view } from "./view.js";

/** Grouping more would take seconds. */
const MOST_STORIES = 30_000;
const MOST_SPIKES = 3;
const PAUSE = 5 * SECOND;

const paging = new Paging(5);
const memberPaging = new Paging(5);

/** The id of the storyline whose stories are listed. */
let opened = "";

/** The newest part of a span that has few enough stories. @param {Subject} subject @param {AbortSignal} signal */
async function manageableSpan({ line, span, zone }, signal) {
  for (;;) {
    const [{ hits }] = /** @type {Tally[]} */ (await rows("count", selection(line, span), signal));
    const length = span.to - span.from;
    if (hits <= MOST_STORIES || length <= 2 * HOUR) return span;
    const from = span.to - length * Math.min(MOST_STORIES / hits, 0.5);
    span = { from: wholeBuckets({ from, to: span.to }, "1h", zone).from, to: span.to };
  }
}

/** @type {Resource<Subject & {title: string, limit: number}, {span: Span, found: Storyline[]}>} */
const storylines = new Resource(async (request, signal) => {
  const span = await manageableSpan(request, signal);
  // One more than is shown tells whether there are more.
  const parameters = { ...selection(request.line, span), limit: request.limit + 1 };
  return { span, found: await rows("storylines", parameters, signal) };
}, PAUSE);

/** @type {Resource<{line: Line, span: Span, storyline: string}, Story[]>} */
const members = new Resource(
  ({ line, span, storyline }, signal) =>
    rows("storylines", { ...selection(line, span), storyline, members: true }, signal),
  PAUSE,
);

/** @param {string} zone */
function memberList(zone) {
  const { answer } = members;
  if (answer?.request.storyline !== opened)
    return status(members, "its stories") ?? h("p.note.pending", {}, "Loading…");
  const { items, hasMore } = storyItems(answer.data, zone, { limit: memberPaging.limit(opened) });
  return h(
    "div.members",
    { class: members.isStale && "dimmed" },
    status(members, "its stories"),
    h("ol", {}, items),
    hasMore && memberPaging.button(),
  );
}

/** @param {Storyline} storyline @param {string} zone */
function item({ storyline: id, title, stories, sources, first, tone: mean }, zone) {
  const isOpen = id === opened;
  return h(
    "li",
    { key: id },
    h(
      "button.row",
      { "aria-expanded": isOpen, onclick: () => (opened = isOpen ? "" : id) },
      h("span.title", { dir: "auto" }, title || "Untitled"),
      span(
        "byline.muted",
        h("b", {}, plural(stories)),
        sources > 0 && span("", plural(sources, "source", "sources")),
        span("", `${stories > 1 ? "from " : ""}${moment(first, zone)}`),
        mean === null
          ? span("", "No tone in this language")
          : h("span", { class: toneClass(mean) }, `Tone ${tone(mean)}`),
      ),
    ),
    isOpen && memberList(zone),
  );
}

/** @param {Scope} scope */
function requestOf({ line, span, point, recent, zone, filter }) {
  const limit = paging.limit(view);
  if (!view.query && !view.watches?.length && !view.line) {
    const title =
      (point || view.zoom ? "What happened" : "What is happening") + (filter && ` in ${filter}`);
    return { title, line: queryLine(), span: recent, zone, filter, limit };
  }
  const subject = line && { line, span: point ?? span, zone, filter };
  return subject && { ...subject, title: `What happened: ${subjectName(subject)}`, limit };
}

/** @param {Spike[]} spikes @param {string} zone */
function spikeLines(spikes, zone) {
  const lines = spikes
    .slice(-MOST_SPIKES)
    .map(
      (spike) => `▼ ${spikeName(spike)} at ${moment(spike.fired_at, zone)}: ${spikeText(spike)}`,
    );
  const earlier = spikes.length - lines.length;
  return [
    earlier > 0 && h("p.muted", {}, plural(earlier, "earlier spike", "earlier spikes")),
    lines.map((text) => h("p.spike", {}, text)),
  ];
}

/** @param {Span} point */
function pointActions(point) {
  const zoom = () => {
    change({ zoom: point, by: "", point: null });
    reveal("chart");
  };
  return [
    h("button#zoom-point", { onclick: zoom }, "Zoom in"),
    h("button#unpoint", { onclick: () => change({ point: null }) }, "Whole range"),
  ];
}

/** @param {Scope} scope */
export function storylinesPanel(scope) {
  if (scope.lines && !scope.line) return null;
  const actions = scope.point && pointActions(scope.point);
  const card = { id: "storylines", title: "What happened", actions };
  if (!scope.hasText)
    return panel(card, note("This directory holds counts of words, not stories."));
  const wanted = requestOf(scope);
  const answer = storylines.want(wanted);
  const resource = wanted ? storylines : awaitedForLines();
  const parts = { ...card, resource, subject: "the storylines" };
  if (!answer) return panel(parts);

  const { line, zone, limit, title, span: asked } = answer.request;
  const { span, found } = answer.data;
  const shown = found.slice(0, limit);
  members.want(
    shown.some(({ storyline }) => storyline === opened) ? { line, span, storyline: opened } : null,
  );
  const spikes = scope.point ? spikesOf(line, span) : [];
  return panel(
    { ...parts, title, subtitle: period(span, zone) },
    spikeLines(spikes, zone),
    span.from !== asked.from &&
      note("The range has too many stories to group, so this is its newest part."),
    h(
      "ol.rows#storylines",
      {},
      shown.map((storyline) => item(storyline, zone)),
    ),
    !found.length &&
      note(line.query === "*" ? "No stories in this time." : "No match in this time."),
    found.length > limit && paging.button(),
  );
}
