/** How ingest is doing, and the polled feeds, with those that fail first. */
import { h, span } from "./dom.js";
import { about, clock, count, moment, NOTHING } from "./format.js";
import { connection } from "./live.js";
import { stats } from "./model.js";
import { panel } from "./panel.js";
import { view } from "./view.js";

let isListingFeeds = false;

/** Records a second, lately. */
function rate() {
  const [oldest, newest] = [connection.reports.at(0), connection.reports.at(-1)];
  if (!oldest || !newest || oldest === newest) return NOTHING;
  return `${about((newest.read - oldest.read) / (newest.uptime - oldest.uptime))} a second`;
}

/** @param {FeedHealth} feed */
function feedItem({ url, title, last_success, error }) {
  const success = last_success ? `Read ${moment(last_success, view.zone)}` : "Not read yet";
  return h(
    "li",
    { key: url, title: url },
    span("", title ?? url),
    span("muted", success),
    error && span("bad", error),
  );
}

/** There may be thousands, so they are listed only while the list is open. @param {FeedHealth[]} feeds */
function feedList(feeds) {
  const failing = feeds.filter(({ error }) => error);
  const ordered = [...failing, ...feeds.filter(({ error }) => !error)];
  return h(
    "details#feeds",
    { ontoggle: (event) => (isListingFeeds = event.target.open) },
    h(
      "summary#feed-summary",
      {},
      `Feeds: ${count(feeds.length)}`,
      failing.length > 0 && `, ${count(failing.length)} failing`,
    ),
    h("ul#feed-list", {}, isListingFeeds && ordered.map(feedItem)),
  );
}

export function ingestPanel() {
  const { health } = connection;
  if (!health) return null;
  const last = stats()?.last;
  const facts = Object.entries({
    Stories: count(health.stories),
    Newest: last && moment(last, view.zone),
    Arriving: rate(),
    "Kafka lag": health.lag === null ? null : count(health.lag),
    Rejected: count(health.rejected),
    Redis: health.redis,
    "Saved at": health.last_flush && clock(health.last_flush, view.zone),
  });
  return panel(
    { id: "ingest", title: "Ingest" },
    h(
      "ul#problems",
      {},
      health.problems.map((problem) => h("li", {}, problem)),
    ),
    h(
      "dl#health",
      {},
      facts.map(([name, value]) => value && [h("dt", {}, name), h("dd", {}, value)]),
    ),
    health.feeds.length > 0 && feedList(health.feeds),
  );
}
