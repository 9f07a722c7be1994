/** The polled feeds, in the Ingest panel. Those that fail come first. */
import { byId, fill, make, span } from "./dom.js";
import { count, moment } from "./format.js";
import { view } from "./view.js";

const panel = /** @type {HTMLDetailsElement} */ (byId("feeds"));

/** @type {FeedHealth[]} */
let feeds = [];

/** @param {FeedHealth} feed */
function row({ url, title, last_success, error }) {
  const success = last_success ? `Read ${moment(last_success, view.zone)}` : "Not read yet";
  return make(
    "li",
    { title: url },
    make("span", {}, title ?? url),
    span("muted", success),
    ...(error ? [span("bad", error)] : []),
  );
}

/** There may be thousands, so they are listed only while the list is open. */
function list() {
  const ordered = [...feeds.filter(({ error }) => error), ...feeds.filter(({ error }) => !error)];
  fill(byId("feed-list"), panel.open ? ordered.map(row) : []);
}

/** @param {FeedHealth[]} latest */
export function showFeeds(latest) {
  feeds = latest;
  const failing = feeds.filter(({ error }) => error).length;
  panel.hidden = feeds.length === 0;
  byId("feed-summary").textContent =
    `Feeds: ${count(feeds.length)}` + (failing ? `, ${count(failing)} failing` : "");
  list();
}

panel.addEventListener("toggle", list);
