/** Requests to the monitor that served this page, with the user's token if it needs one. */
import { SECOND } from "./calendar.js";

/** @typedef {string | number | boolean | null | undefined} Value */
/** @typedef {Record<string, Value | Value[]>} Parameters */

/** One host may offer several monitors, each under a path and with a token of its own. */
const TOKEN_KEY = `tidings-token ${new URL(".", location.href).pathname}`;
const NO_ANSWER = 0;
const BAD_REQUEST = 400;
export const UNAUTHORIZED = 401;
export const FORBIDDEN = 403;
const NOT_FOUND = 404;
/** A little more than the monitor's own limit, whose error says more. */
const TIMEOUT = 65 * SECOND;

export class ApiError extends Error {
  /** @param {number} status @param {{error?: string, parameter?: string, column?: number}} body */
  constructor(status, body) {
    super(body.error ?? `the monitor answered with status ${status}`);
    this.status = status;
    this.parameter = body.parameter;
    this.column = body.column;
  }
}

/** Whether sending the same request again would fail in the same way. @param {unknown} error */
export function isMistake(error) {
  return error instanceof ApiError && error.status === BAD_REQUEST;
}

/** Whether a request named a watch that there is not. @param {unknown} error */
export function isMissing(error) {
  return error instanceof ApiError && error.status === NOT_FOUND;
}

/** @param {string} error */
export function mistake(error) {
  return new ApiError(BAD_REQUEST, { error });
}

/** AbortSignal.any does this, but many phones lack it. @param {AbortSignal} [signal] */
function withTimeout(signal) {
  if (signal?.aborted) return signal;
  const either = new AbortController();
  signal?.addEventListener("abort", () => either.abort());
  setTimeout(() => either.abort(), TIMEOUT);
  return either.signal;
}

/**
 * Always a POST, which reading commands take too, so that a query may be of any length.
 * @param {string} command
 * @param {Parameters} parameters An array repeats its parameter, and null leaves it out.
 * @param {AbortSignal} [signal]
 * @returns {Promise<Blob>}
 */
export async function send(command, parameters, signal, token = sessionStorage.getItem(TOKEN_KEY)) {
  const body = new URLSearchParams();
  for (const [name, values] of Object.entries(parameters))
    for (const value of [values].flat()) if (value != null) body.append(name, String(value));
  /** @type {Record<string, string>} */
  const headers = { "X-Requested-With": "Tidings" };
  if (token) headers.Authorization = `Bearer ${token}`;
  const unanswered = () => {
    throw new ApiError(NO_ANSWER, { error: "the monitor did not answer" });
  };
  const options = { method: "POST", body, headers, signal: withTimeout(signal) };
  const reply = await fetch(`api/${command}`, options).catch(unanswered);
  if (!reply.ok) throw new ApiError(reply.status, await reply.json().catch(() => ({})));
  return reply.blob().catch(unanswered);
}

/**
 * @template Row
 * @param {string} command
 * @param {Parameters} parameters
 * @param {AbortSignal} [signal]
 * @returns {Promise<Row[]>}
 */
export async function rows(command, parameters, signal) {
  return JSON.parse(await (await send(command, parameters, signal)).text());
}

export const hasToken = () => sessionStorage.getItem(TOKEN_KEY) !== null;

/** Keeps a token for this tab, but only if the monitor takes it. @param {string} token */
export async function useToken(token) {
  const [stray] = /[^!-~]/u.exec(token) ?? [];
  if (stray) throw mistake(`A token is ASCII without spaces, but this one has “${stray}”.`);
  await send("health", {}, undefined, token);
  sessionStorage.setItem(TOKEN_KEY, token);
}

/** @param {Span} span */
export function bounds({ from, to }) {
  return { from: new Date(from).toISOString(), to: new Date(to).toISOString() };
}

/** The parameters that select a line's stories in a span. @param {Line} line @param {Span} span */
export function selection(line, span) {
  return { q: line.query, where: line.where, ...bounds(span) };
}

/** The parameters of `ratio` for the rows of a chart. @param {ChartRequest} request */
export function ratioParameters({ lines, where, span, by, zone }) {
  const q = lines.find(({ key }) => !key)?.query;
  const watch = lines.map(({ key }) => key).filter(Boolean);
  return { q, watch, where, ...bounds(span), by, tz: zone };
}
