/** Runs one panel's requests: only the newest counts, and live updates cannot swamp the monitor. */
import { ApiError, UNAUTHORIZED } from "./api.js";

/** A refresh waits this many times as long as the last one took. */
const REST_FACTOR = 10;

export class Loader {
  /** @type {AbortController | null} */
  #running = null;
  #timer = 0;
  #wanted = false;
  #restedAt = 0;

  /**
   * @param {number} pause The least time between refreshes, in milliseconds.
   * @param {(signal: AbortSignal) => Promise<void>} job
   * @param {(error: ApiError) => void} refused The banner, not this, tells of a lost connection.
   */
  constructor(pause, job, refused) {
    this.pause = pause;
    this.job = job;
    this.refused = refused;
  }

  /** For what the user has just asked. */
  async now() {
    this.#running?.abort();
    clearTimeout(this.#timer);
    const running = (this.#running = new AbortController());
    const began = performance.now();
    this.#timer = 0;
    this.#wanted = false;
    try {
      await this.job(running.signal);
    } catch (error) {
      if (running.signal.aborted) return;
      if (!(error instanceof ApiError)) console.warn(error);
      else if (error.status !== UNAUTHORIZED) this.refused(error);
    }
    if (running.signal.aborted) return;
    const ended = performance.now();
    this.#running = null;
    this.#restedAt = ended + Math.max(this.pause, REST_FACTOR * (ended - began));
    if (this.#wanted) this.soon();
  }

  /** For what the feed may have changed. */
  soon() {
    this.#wanted = true;
    if (this.#running || this.#timer) return;
    this.#timer = setTimeout(() => this.now(), this.#restedAt - performance.now());
  }
}
