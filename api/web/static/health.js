/** How ingest is doing, and whether the page is hearing from the monitor. */
import { byId, fill, make } from "./dom.js";
import { showFeeds } from "./feeds.js";
import { about, clock, count, moment, NOTHING } from "./format.js";
import { model } from "./model.js";
import { view } from "./view.js";

const RATE_SECONDS = 15;

/** @type {Health[]} */
let reports = [];

/** Records a second, lately. @param {Health} health */
function rate(health) {
  const isRecent = (/** @type {Health} */ { uptime }) =>
    uptime < health.uptime && uptime > health.uptime - RATE_SECONDS;
  reports = [...reports.filter(isRecent), health];
  const [oldest] = reports;
  return oldest === health
    ? NOTHING
    : `${about((health.read - oldest.read) / (health.uptime - oldest.uptime))} a second`;
}

/** @param {string} state @param {string} label @param {string} banner */
function showState(state, label, banner) {
  const badge = byId("connection");
  badge.dataset.state = state;
  if (badge.textContent !== label) badge.textContent = label;
  if (byId("banner").textContent !== banner) byId("banner").textContent = banner;
  byId("banner").hidden = !banner;
}

/** @param {Health} health */
export function showHealth(health) {
  const { last } = model.stats;
  const facts = {
    Stories: count(health.stories),
    Newest: last && moment(last, view.zone),
    Arriving: rate(health),
    "Kafka lag": health.lag === null ? null : count(health.lag),
    Rejected: count(health.rejected),
    Redis: health.redis,
    "Saved at": health.last_flush && clock(health.last_flush, view.zone),
  };
  fill(
    byId("health"),
    Object.entries(facts).flatMap(([name, value]) =>
      value ? [make("dt", {}, name), make("dd", {}, value)] : [],
    ),
  );
  showFeeds(health.feeds);
  fill(
    byId("problems"),
    health.problems.map((problem) => make("li", {}, problem)),
  );
  if (health.problems.length) showState("troubled", "Trouble", "");
  else showState(health.ready ? "live" : "behind", health.ready ? "Live" : "Catching up", "");
}

export function showLost() {
  showState(
    "lost",
    "Disconnected",
    "The monitor does not answer, so these figures may be old. Trying again…",
  );
}

export function showLocked() {
  showState("lost", "Locked", "This monitor needs a token. Reload the page to enter it.");
}
