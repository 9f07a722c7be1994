/** Requests to the monitor that served this page, with the user's token if it needs one. */

/** @typedef {Record<string, string | number | boolean | null | undefined>} Parameters */

const TOKEN_KEY = "tidings-token";
export const UNAUTHORIZED = 401;

export class ApiError extends Error {
  /** @param {number} status @param {{error?: string, column?: number}} body */
  constructor(status, body) {
    super(body.error ?? `The monitor answered with status ${status}`);
    this.status = status;
    this.column = body.column;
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
export async function request(command, parameters, signal) {
  const given = Object.entries(parameters).filter(([, value]) => value != null);
  const body = new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
  const token = sessionStorage.getItem(TOKEN_KEY);
  /** @type {HeadersInit} */
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  const reply = await fetch(`api/${command}`, { method: "POST", body, headers, signal });
  if (!reply.ok) throw new ApiError(reply.status, await reply.json().catch(() => ({})));
  return reply;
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
