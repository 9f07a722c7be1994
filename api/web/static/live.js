/**
 * Polls the monitor's health, which tells when anything else is worth asking for again. The page
 * holds no event stream: a browser has only six connections to a host, for all its windows.
 */
import { ApiError, FORBIDDEN, rows, UNAUTHORIZED } from "./api.js";
import { SECOND } from "./calendar.js";
import { redraw } from "./dom.js";

const PAUSE = SECOND;
const HIDDEN_PAUSE = 15 * SECOND;
const LONGEST_SILENCE = 10 * SECOND;
const REPORT_SECONDS = 15;

export const connection = {
  /** @type {"connecting" | "connected" | "lost" | "locked"} */
  state: "connecting",
  /** Why the monitor refuses the page, if it says so. */
  refusal: "",
  /** @type {Health | null} The last report, which outlasts the connection. */
  health: null,
  /** @type {Health[]} The reports of the last seconds, if the monitor has answered throughout. */
  reports: [],
  /** How often the page has connected. Anything may have changed in between. */
  count: 0,
  /** It changes whenever an answer may have. In a hidden tab it stands still. */
  revision: "",
};

let timer = 0;
let latestPoll = 0;

/** @param {Health} health */
function heard(health) {
  const { uptime, read, stories, revisions } = health;
  const hasRestarted = uptime < (connection.health?.uptime ?? 0);
  if (connection.state !== "connected" || hasRestarted) connection.count++;
  const recent = connection.reports.filter(
    (report) => report.uptime < uptime && report.uptime > uptime - REPORT_SECONDS,
  );
  Object.assign(connection, { state: "connected", health, reports: [...recent, health] });
  if (!document.hidden)
    connection.revision = [connection.count, read, stories, revisions.watches].join();
}

/** @param {unknown} error */
function failed(error) {
  const refusal = error instanceof ApiError ? error : null;
  connection.state = refusal?.status === UNAUTHORIZED ? "locked" : "lost";
  connection.refusal = refusal?.status === FORBIDDEN ? refusal.message : "";
  connection.reports = [];
}

/** A revision that follows one of the monitor's. @param {keyof Health["revisions"]} name */
export function revisionOf(name) {
  return `${connection.count} ${connection.health?.revisions[name]}`;
}

/** Asks now, and goes on asking unless the monitor needs a token. */
export async function poll() {
  clearTimeout(timer);
  const own = ++latestPoll;
  const outcome = await rows("health", {}, AbortSignal.timeout(LONGEST_SILENCE)).then(
    ([health]) => ({ health: /** @type {Health} */ (health), error: null }),
    (error) => ({ health: null, error }),
  );
  if (own !== latestPoll) return;
  if (outcome.health) heard(outcome.health);
  else failed(outcome.error);
  redraw();
  if (connection.state !== "locked")
    timer = setTimeout(poll, document.hidden ? HIDDEN_PAUSE : PAUSE);
}

document.addEventListener("visibilitychange", () => document.hidden || poll());
