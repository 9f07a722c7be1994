/** A list of stories, in which copies are folded under their headline. */
import { HOUR } from "./calendar.js";
import { h, span } from "./dom.js";
import { moment, plural, tone, toneClass, WHY_NO_TONE } from "./format.js";
import { change } from "./view.js";

/** As for alerts, a headline that returns after this long, such as a daily column's, is no copy. */
const COPY_TIME = 20 * HOUR;

/** @param {string} source @param {Child[]} more */
export function sourceButton(source, ...more) {
  const onclick = () => change({ source });
  return h("button.source", { title: `Show only ${source}`, onclick }, span("clip", source), more);
}

/** @param {Story} story @returns {(Description | string)[]} */
function highlighted({ snippet, highlights = [] }) {
  const characters = [...(snippet ?? "")];
  const edges = [0, ...highlights.flat(), characters.length];
  return edges.slice(1).map((end, i) => {
    const text = characters.slice(edges[i], end).join("");
    return i % 2 ? h("mark", {}, text) : text;
  });
}

/** Any other scheme, such as javascript:, could run. @param {string | null} url @param {Child} text */
function linked(url, text) {
  if (!url || !/^https?:\/\//i.test(url)) return text;
  return h("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, text);
}

/** A snippet that was cut from the title is shown in its place there, not twice. @param {Story} story */
function titleAndSnippet(story) {
  const parts = highlighted(story);
  if (!story.title) return [story.snippet ? parts : (story.sentence ?? "Untitled"), null];
  const uncut = (story.snippet ?? "").replace(/^…|…$/g, "");
  const start = story.title.indexOf(uncut);
  if (start < 0) return [story.title, parts];
  parts[0] = String(parts[0]).replace(/^…/, "");
  parts.push(String(parts.pop()).replace(/…$/, ""));
  const end = start + uncut.length;
  return [[story.title.slice(0, start), ...parts, story.title.slice(end)], null];
}

/** The words of a text, in lower case. Copies have the same. @param {string | null | undefined} text */
function wordsOf(text) {
  return (
    (text ?? "")
      .normalize("NFKC")
      .toLowerCase()
      .match(/[\p{L}\p{M}\p{N}]+/gu)
      ?.join(" ") ?? ""
  );
}

/** Where a story's tone comes from, if that is shown already; else "". @param {Story} story */
function placeOfSentence({ sentence, title, snippet }) {
  if (wordsOf(title).includes(wordsOf(sentence))) return "the headline";
  return wordsOf(sentence) === wordsOf(snippet) ? "this sentence" : "";
}

/** @param {Story} story */
function toneLabel(story) {
  if (story.tone === undefined) return null;
  if (story.tone === null)
    return h("span.no-tone", { title: `Tone: ${WHY_NO_TONE}` }, "No tone in this language");
  const place = story.sentence && placeOfSentence(story);
  return h(
    "span.tone",
    {},
    h("span", { class: toneClass(story.tone) }, `Tone ${tone(story.tone)}`),
    place && `, from ${place}`,
  );
}

/** @param {Story} story @param {string} zone @param {Child[]} more */
function byline({ source, time }, zone, ...more) {
  return h(
    "p.byline.muted",
    {},
    source && sourceButton(source),
    span("", moment(time, zone)),
    more,
  );
}

/** @param {Story} story */
export const keyOf = ({ url, time, source, title }) => JSON.stringify([url, time, source, title]);

/** @param {Story[]} copies @param {string} zone @param {boolean} mayHaveMore */
function folded(copies, zone, mayHaveMore) {
  const items = copies.map((copy) =>
    h("li", { key: keyOf(copy) }, byline(copy, zone, copy.url && linked(copy.url, "Open"))),
  );
  const number = plural(copies.length, "copy", "copies");
  const summary = h("summary.muted", {}, mayHaveMore ? `At least ${number}` : number);
  return h("details.copies", {}, summary, h("ul", {}, items));
}

/** @param {Story} a @param {Story} b */
function areCloseInTime(a, b) {
  return Math.abs(Date.parse(a.time) - Date.parse(b.time)) < COPY_TIME;
}

/**
 * @param {string} key
 * @param {Story[]} stories They have one title.
 * @param {string} zone
 * @param {Story} [cutAt] The last story that is loaded, if others follow it.
 */
function item(key, [story, ...copies], zone, cutAt) {
  const [title, snippet] = titleAndSnippet(story);
  const isQuoted = story.sentence && !placeOfSentence(story);
  return h(
    "li.story",
    { key },
    h("h3", { dir: "auto" }, linked(story.url, title)),
    snippet && h("p.snippet", { dir: "auto" }, snippet),
    byline(story, zone, toneLabel(story)),
    isQuoted && h("p.sentence.muted", {}, "Tone from: ", h("q", { dir: "auto" }, story.sentence)),
    copies.length > 0 && folded(copies, zone, Boolean(cutAt && areCloseInTime(story, cutAt))),
  );
}

/**
 * An item for each story and its copies, in the order of the stories.
 * @param {Story[]} stories
 * @param {string} zone
 * @param {{limit?: number, isCut?: boolean}} options `isCut` says that more stories follow these.
 */
export function storyItems(stories, zone, { limit = Infinity, isCut = false }) {
  /** @type {[string, Story[]][]} */
  const groups = [];
  /** @type {Map<string, Story[]>} The last group of each headline. */
  const headlines = new Map();
  for (const story of stories) {
    const key = wordsOf(story.title) || keyOf(story);
    let group = headlines.get(key);
    if (!group || !areCloseInTime(group[0], story)) {
      headlines.set(key, (group = []));
      groups.push([key, group]);
    }
    group.push(story);
  }
  const cutAt = isCut ? stories.at(-1) : undefined;
  const items = groups.slice(0, limit).map(([key, group]) => item(key, group, zone, cutAt));
  return { items, hasMore: groups.length > limit };
}
