/** Keeps the stream of events open. EventSource cannot send a token, so this reads it by fetch. */
import { ApiError, busyNotice, FORBIDDEN, requestOnce, UNAUTHORIZED, UNAVAILABLE } from "./api.js";
import { setNotice } from "./notice.js";

const RETRY_PAUSE = 1500;
/** The monitor speaks at least every five seconds. */
const LONGEST_SILENCE = 12_000;

/**
 * @typedef {object} Listener
 * @property {() => Promise<void>} opened
 * @property {(name: string, data: any) => void} heard
 * @property {() => void} lost
 * @property {() => void} busy The monitor has no room for a stream, but may answer queries.
 * @property {() => void} locked It then waits for `connect` to be called again.
 */

/** @type {AbortController | undefined} */
let connection;
let retry = 0;

/** @param {Listener} listener @param {AbortController} own */
async function listen(listener, own) {
  let watchdog = 0;
  const expectMore = () => {
    clearTimeout(watchdog);
    watchdog = setTimeout(() => own.abort(), LONGEST_SILENCE);
  };
  expectMore();
  const { body } = await requestOnce("events", {}, own.signal);
  if (!body) return;
  clearTimeout(watchdog);
  setNotice(listener, null);
  await listener.opened();
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  for (let pending = ""; ;) {
    expectMore();
    const { value, done } = await reader.read();
    if (done) return;
    const events = (pending + value).split("\n\n");
    pending = events.pop() ?? "";
    for (const event of events) {
      const [, name, data] = /^event: (\w+)\ndata: ([^\n]*)/m.exec(event) ?? [];
      if (name) listener.heard(name, JSON.parse(data));
    }
  }
}

/** @param {ApiError} refusal */
function explain(refusal) {
  if (refusal.status === UNAVAILABLE) return busyNotice(refusal);
  return refusal.status === FORBIDDEN ? `The monitor refuses this page: ${refusal.message}` : null;
}

export function disconnect() {
  clearTimeout(retry);
  connection?.abort();
  connection = undefined;
}

/** @param {Listener} listener */
export async function connect(listener) {
  disconnect();
  const own = (connection = new AbortController());
  const error = await listen(listener, own).catch((/** @type {unknown} */ cause) => cause);
  if (connection !== own) return;
  const refusal = error instanceof ApiError ? error : null;
  setNotice(listener, refusal && explain(refusal));
  if (refusal?.status === UNAUTHORIZED) return listener.locked();
  if (refusal?.status === UNAVAILABLE) listener.busy();
  else listener.lost();
  retry = setTimeout(() => connect(listener), RETRY_PAUSE);
}
