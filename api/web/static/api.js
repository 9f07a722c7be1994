/** Requests to the monitor that served this page, with the user's token if it needs one. */
import { setNotice } from "./notice.js";

/** @typedef {Record<string, string | number | boolean | null | undefined>} Parameters */

/** One host may offer several monitors, each under a path and with a token of its own. */
const TOKEN_KEY = `tidings-token ${new URL(".", location.href).pathname}`;
export const UNAUTHORIZED = 401;
export const FORBIDDEN = 403;
export const UNAVAILABLE = 503;
/** The pause doubles each time, so these span about half a minute. */
const RETRIES = 5;
const SECOND = 1000;

export class ApiError extends Error {
  /** @param {number} status @param {{error?: string, column?: number}} body */
  constructor(status, body, retryAfter = 0) {
    super(body.error ?? `The monitor answered with status ${status}`);
    this.status = status;
    this.column = body.column;
    /** In seconds. */
    this.retryAfter = retryAfter;
  }
}

/** @param {string} token */
export function setToken(token) {
  sessionStorage.setItem(TOKEN_KEY, token);
}

/** Moves a token out of the address, which people copy and share. */
export function takeTokenFromAddress() {
  const token = /^#token=(.+)/.exec(location.hash)?.[1];
  if (!token) return;
  setToken(decodeURIComponent(token));
  history.replaceState(null, "", location.pathname + location.search);
}

/**
 * Always a POST, which reading commands take too, so that a query may be of any length.
 * @param {string} command
 * @param {Parameters} parameters
 * @param {AbortSignal} [signal]
 */
export async function requestOnce(command, parameters, signal) {
  const given = Object.entries(parameters).filter(([, value]) => value != null);
  const body = new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
  const token = sessionStorage.getItem(TOKEN_KEY);
  /** @type {Record<string, string>} */
  const headers = { "X-Requested-With": "Tidings" };
  if (token) headers.Authorization = `Bearer ${token}`;
  const reply = await fetch(`api/${command}`, { method: "POST", body, headers, signal });
  if (reply.ok) return reply;
  const retryAfter = Number(reply.headers.get("Retry-After"));
  throw new ApiError(reply.status, await reply.json().catch(() => ({})), retryAfter);
}

/** @param {ApiError} error */
export function busyNotice(error) {
  return `The monitor is busy, so the page is trying again… It said: ${error.message}`;
}

/** It ends early if the signal aborts. @param {number} time @param {AbortSignal} [signal] */
function pause(time, signal) {
  return new Promise((resolve) => {
    setTimeout(resolve, time);
    signal?.addEventListener("abort", resolve);
  });
}

/**
 * Asks again, and says so, while the monitor is busy.
 * @param {string} command
 * @param {Parameters} parameters
 * @param {AbortSignal} [signal]
 */
export async function request(command, parameters, signal) {
  const owner = {};
  try {
    for (let retries = 0; ; retries++) {
      try {
        return await requestOnce(command, parameters, signal);
      } catch (error) {
        const isBusy = error instanceof ApiError && error.status === UNAVAILABLE;
        if (!isBusy || retries === RETRIES) throw error;
        setNotice(owner, busyNotice(error));
        await pause((error.retryAfter || 1) * SECOND * 2 ** retries, signal);
      }
    }
  } finally {
    setNotice(owner, null);
  }
}

/**
 * @template Row
 * @param {string} command
 * @param {Parameters} parameters
 * @param {AbortSignal} [signal]
 * @returns {Promise<Row[]>}
 */
export async function rows(command, parameters, signal) {
  return (await request(command, parameters, signal)).json();
}

/** The parameters that select a line's stories in a span. @param {Line} line @param {Span} span */
export function selection(line, span) {
  return {
    q: line.query,
    where: line.where,
    from: new Date(span.from).toISOString(),
    to: new Date(span.to).toISOString(),
  };
}
