/**
 * What one panel has asked the monitor for. An answer carries the request that it answers, and a
 * panel draws its labels from that request, so that a label and its data change together.
 */
import { isMistake } from "./api.js";
import { SECOND } from "./calendar.js";
import { redraw } from "./dom.js";
import { connection } from "./live.js";

/** A refresh waits this many times as long as the last one took, so as not to swamp the monitor. */
const REST_FACTOR = 5;
const LONGEST_REST = 30 * SECOND;
const LONGEST_RETRY_PAUSE = 8 * SECOND;

/** @template Request, Data */
export class Resource {
  /** @type {{request: Request, data: Data} | null} The last that came. A failure leaves it. */
  answer = null;
  /** @type {unknown} Why the last attempt at the present request failed, or null. */
  error = null;

  /** @type {Request | null} */
  #request = null;
  /** @type {AbortController | null} */
  #running = null;
  /** @type {unknown} */
  #revision;
  #failures = 0;
  #restedAt = 0;
  #timer = 0;
  #load;
  #pause;

  /**
   * @param {(request: Request, signal: AbortSignal) => Promise<Data>} load
   * @param {number} pause The least time between refreshes, in milliseconds.
   */
  constructor(load, pause = SECOND) {
    this.#load = load;
    this.#pause = pause;
  }

  /** Whether the answer, if any, is to another request than the present one. */
  get isStale() {
    return JSON.stringify(this.answer?.request ?? null) !== JSON.stringify(this.#request);
  }

  get isLoading() {
    return this.#running !== null;
  }

  /**
   * Call it each time the panel is described. A new request is sent at once. The same one is sent
   * again, after a rest, if it failed or the revision has changed.
   * @param {Request | null} request Anything that JSON can hold; null asks for nothing.
   * @param {unknown} revision
   */
  want(request, revision = connection.revision) {
    if (JSON.stringify(request) !== JSON.stringify(this.#request)) {
      this.#request = request;
      this.error = null;
      this.#failures = 0;
      this.reload(revision);
    } else if (request !== null && !this.#running && this.#isDue(revision)) {
      clearTimeout(this.#timer);
      const rest = this.#restedAt - performance.now();
      if (rest > 0) this.#timer = setTimeout(redraw, rest);
      else this.reload(revision);
    }
    return this.answer;
  }

  /** @param {unknown} revision */
  #isDue(revision) {
    if (connection.state !== "connected") return false;
    return revision !== this.#revision || (this.error !== null && !isMistake(this.error));
  }

  /** Sends the present request now. */
  async reload(revision = this.#revision) {
    this.#running?.abort();
    this.#running = null;
    const request = this.#request;
    if (request === null) return void (this.answer = null);
    const { signal } = (this.#running = new AbortController());
    const began = performance.now();
    this.#revision = revision;
    const outcome = await this.#load(request, signal).then(
      (data) => ({ answer: { request, data }, error: null }),
      (error) => ({ error }),
    );
    if (signal.aborted) return;
    Object.assign(this, outcome);
    this.#running = null;
    this.#failures = this.error ? this.#failures + 1 : 0;
    this.#restedAt = performance.now() + this.#restAfter(performance.now() - began);
    redraw();
  }

  /** @param {number} duration */
  #restAfter(duration) {
    if (this.#failures) return Math.min(SECOND * 2 ** (this.#failures - 1), LONGEST_RETRY_PAUSE);
    return Math.max(this.#pause, Math.min(REST_FACTOR * duration, LONGEST_REST));
  }
}
