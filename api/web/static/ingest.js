/** How ingest is doing. Whatever describes the present moment is shown only while the monitor answers. */
import { SECOND } from "./calendar.js";
import { h, redraw, span } from "./dom.js";
import { about, clock, count, moment, plural } from "./format.js";
import { connection } from "./live.js";
import { stats } from "./model.js";
import { Paging } from "./paging.js";
import { panel } from "./panel.js";
import { view } from "./view.js";

/** A monitor that hangs is given up on only later, but by now its last report may be wrong. */
const REPORT_LIFE = 4 * SECOND;
const UNKNOWN = span("muted", "unknown");

const KAFKA_STATES = {
  connecting: span("warn", "Connecting"),
  reading: span("good", "Reading"),
  held_up: span("bad", "Held up"),
};
const REDIS_STATES = {
  publishing: span("good", "Publishing"),
  standby: span("warn", "Standby"),
  refused: span("bad", "Refused"),
  away: span("bad", "Failing"),
};

/** @type {Record<string, string>} As in consumer/record/decoder.h. */
const REASONS = {
  json: "Not JSON",
  encoding: "Wrong encoding",
  avro: "Unreadable Avro",
  protobuf: "Unreadable Protobuf",
  feed: "Unreadable feed",
  shape: "Wrong shape",
  size: "Too large",
  fields: "Missing fields",
  time: "No usable time",
  date_order: "Ambiguous date",
};

const feedPaging = new Paging(50);
/** @type {Record<string, boolean>} The lists that the user has opened or closed. */
const toggled = {};
/** @type {{health: Health | null, heardAt: number, timer: number}} */
const latest = { health: null, heardAt: 0, timer: 0 };

/** @param {Health} health */
function isCurrent(health) {
  if (health !== latest.health) {
    clearTimeout(latest.timer);
    const timer = setTimeout(redraw, REPORT_LIFE + SECOND);
    Object.assign(latest, { health, heardAt: Date.now(), timer });
  }
  return connection.state === "connected" && Date.now() - latest.heardAt < REPORT_LIFE;
}

/** A few records in a few seconds make no rate, so they are given as they are. */
function arrivals() {
  const [oldest, newest] = [connection.reports.at(0), connection.reports.at(-1)];
  const seconds = oldest && newest ? newest.uptime - oldest.uptime : 0;
  if (!oldest || !newest || seconds < 1) return span("muted", "measuring…");
  const records = newest.read - oldest.read;
  if (records >= seconds) return `${about(records / seconds)} a second`;
  return `${records || "none"} in the last ${Math.round(seconds)} s`;
}

/** @param {Health} health */
function lag({ kafka, lag }) {
  if (lag === null) return UNKNOWN;
  return kafka === "held_up" ? `at least ${count(lag)}` : count(lag);
}

/** @param {Health} health @param {boolean} isLive */
function facts(health, isLive) {
  const now = (/** @type {Child} */ value) => (isLive ? value : UNKNOWN);
  const { kafka, redis, last_flush } = health;
  const last = stats()?.last;
  const entries = Object.entries({
    [stats()?.kind === "ngrams" ? "Rows" : "Stories"]: count(health.stories),
    Newest: last && moment(last, view.zone),
    Arriving: now(arrivals()),
    Kafka: kafka && now(KAFKA_STATES[kafka]),
    "Kafka lag": kafka && now(lag(health)),
    Redis: redis && now(REDIS_STATES[redis]),
    "Last saved": last_flush && moment(last_flush, view.zone),
  });
  return h(
    "dl#health",
    {},
    entries.map(([name, value]) => value && [h("dt", {}, name), h("dd", {}, value)]),
  );
}

/**
 * A list under a summary. It opens by itself while something in it fails, and has items only while open.
 * @param {string} id @param {string} summary @param {number} failing @param {() => Child} content
 */
function folder(id, summary, failing, content) {
  const open = toggled[id] ?? failing > 0;
  const onclick = (/** @type {Event} */ event) => {
    event.preventDefault();
    toggled[id] = !open;
  };
  return h(
    `details#${id}`,
    { open },
    h(
      "summary",
      { onclick },
      summary,
      failing > 0 && [", ", span("bad", `${count(failing)} failing`)],
    ),
    open && content(),
  );
}

/** @param {string} key @param {string} name @param {string} detail @param {string | null} error */
function item(key, name, detail, error) {
  return h(
    "li",
    { key },
    h("span.clip", { title: key }, name),
    span("muted", detail),
    error && span("muted.bad", error),
  );
}

/** @param {FeedHealth} feed */
function feedItem({ url, title, last_success, error, records }) {
  const read = last_success && `Read ${moment(last_success, view.zone)}, ${count(records)} new`;
  return item(
    url,
    title ?? url.replace(/^https?:\/\//, ""),
    read ?? (error ? "Never read" : "Not read yet"),
    error,
  );
}

/** Those that fail come first. @param {FeedHealth[]} feeds */
function feedList(feeds) {
  const failing = feeds.filter(({ error }) => error);
  return folder("feeds", plural(feeds.length, "feed", "feeds"), failing.length, () => {
    const listed = [...failing, ...feeds.filter(({ error }) => !error)].slice(
      0,
      feedPaging.limit(null),
    );
    return [h("ul", {}, listed.map(feedItem)), listed.length < feeds.length && feedPaging.button()];
  });
}

/** @param {WebhookHealth[]} webhooks */
function webhookList(webhooks) {
  const failing = webhooks.filter(({ error }) => error).length;
  const items = webhooks.map(({ name, delivered, waiting, error }) => {
    const detail = `${plural(delivered, "alert", "alerts")} sent${waiting ? `, ${count(waiting)} waiting` : ""}`;
    return item(name, name, detail, error);
  });
  return folder("webhooks", plural(webhooks.length, "webhook", "webhooks"), failing, () =>
    h("ul", {}, items),
  );
}

/** How many records were ever rejected for each reason, the commonest first. */
export function rejections() {
  return Object.entries(stats()?.rejects ?? {})
    .map(([key, number]) => ({ reason: REASONS[key] ?? key, number }))
    .sort((a, b) => b.number - a.number);
}

function rejectList() {
  const reasons = rejections();
  const total = reasons.reduce((sum, { number }) => sum + number, 0);
  const content = () => [
    h(
      "dl",
      {},
      reasons.map(({ reason, number }) => [h("dt", {}, reason), h("dd", {}, count(number))]),
    ),
    h(
      "p.muted",
      {},
      "They are kept in the data directory, under ",
      h("code", {}, "rejected/"),
      ".",
    ),
  ];
  return (
    total > 0 && folder("rejects", plural(total, "record rejected", "records rejected"), 0, content)
  );
}

export function ingestPanel() {
  const { health } = connection;
  if (!health) return null;
  const isLive = isCurrent(health);
  const heardAt = new Date(latest.heardAt).toISOString();
  // The list of feeds tells more than their problem does.
  const problems = health.problems.filter((problem) => !problem.startsWith("Feeds:"));
  return panel(
    { id: "ingest", title: "Ingest", subtitle: isLive ? "" : `As of ${clock(heardAt, view.zone)}` },
    h(
      "div",
      { class: !isLive && "dimmed" },
      h(
        "ul#problems",
        {},
        problems.map((problem) => h("li.failure", {}, problem)),
      ),
      facts(health, isLive),
      health.feeds.length > 0 && feedList(health.feeds),
      health.webhooks.length > 0 && webhookList(health.webhooks),
      rejectList(),
    ),
  );
}
