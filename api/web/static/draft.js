/** A watch as it stands in the editor: its fields, what is wrong with them, and how it is saved. */
import { bounds, isMistake, rows } from "./api.js";
import { SECOND } from "./calendar.js";
import { redraw } from "./dom.js";
import { revisionOf } from "./live.js";
import { watches, watchList } from "./model.js";
import { Resource } from "./resource.js";

const TYPING_PAUSE = 250;
const SUGGESTED_NAME_LENGTH = 32;
const CONFLICT = 409;

/** The named sensitivities, and the range of the others, as in window/alert/sensitivity.c. */
export const LEVELS = { low: 0.5, normal: 1, high: 2 };
export const LEVEL_RANGE = { min: 0.1, max: 10 };
export const RULES = ["spike", "tone", "every"];

/** @typedef {import("./api.js").ApiError} ApiError */
/** @typedef {"q" | "where"} QueryField */
/** @typedef {QueryField | "name" | "sensitivity" | "notify"} Field */
/** @typedef {{message: string, column?: number, isWarning?: boolean}} Fault */

/** @type {Field[]} In the order of the form. */
const FIELDS = ["q", "where", "name", "sensitivity", "notify"];

/** @param {string} query */
function unusedName(query) {
  const words = query.replace(/\b(AND|OR|NOT|NEAR(\/\d+)?)\b/g, " ").match(/[\p{L}\p{M}\p{N}]+/gu);
  if (!words) return "";
  const stem = [...words.join("-").toLowerCase()].slice(0, SUGGESTED_NAME_LENGTH).join("");
  let name = stem;
  for (let number = 2; watches().has(name); number++) name = `${stem}-${number}`;
  return name;
}

/** @param {Watch | undefined} a @param {Watch | undefined} b */
function isSameWatch(a, b) {
  const keys = ["name", "query", "where", "alert", "sensitivity", "notify"];
  return JSON.stringify(a, keys) === JSON.stringify(b, keys);
}

/** Counting over one second checks a query and costs nothing. */
function newCheck() {
  return new Resource((/** @type {{q: string, where?: string}} */ queries, signal) =>
    rows("count", { ...queries, ...bounds({ from: 0, to: SECOND }) }, signal),
  );
}

export class Draft {
  /** @type {Watch | undefined} The watch that the user means to replace, unless it is new. */
  original;
  texts = { q: "", where: "" };
  /** The texts as of the last pause in typing. Only these are sent to be checked. */
  settled = this.texts;
  /** @type {string | null} Null while the name follows the query. */
  typedName;
  /** @type {string[]} */
  rules;
  /** A key of LEVELS, "number" for `level`, or empty for the monitor's. */
  sensitivity;
  level;
  /** @type {string[] | null} Null for every webhook. */
  notify;
  /** Empty fields are not reproached until the user tries to save. */
  wasSubmitted = false;

  #checks = { q: newCheck(), where: newCheck() };
  /** @type {(Fault & {field: Field, watch: Watch}) | null} Why the monitor refused that watch. */
  #refusal = null;
  #timer = 0;

  /** @param {Partial<Watch>} watch It exists if it has a name. */
  constructor({ name, query, where, alert = ["spike", "tone"], sensitivity, notify }) {
    this.original = name === undefined ? undefined : watches().get(name);
    this.settled = this.texts = { q: query ?? "", where: where ?? "" };
    this.typedName = name ?? null;
    this.rules = RULES.filter((rule) => alert.includes(rule));
    const isNumber = sensitivity && !(sensitivity in LEVELS);
    this.sensitivity = isNumber ? "number" : String(sensitivity ?? "");
    this.level = String(isNumber ? sensitivity : LEVELS.normal);
    this.notify = notify ?? null;
  }

  /** What would be saved, as watch/ls would list it. @returns {Required<Watch>} */
  get watch() {
    return {
      name: (this.typedName ?? unusedName(this.texts.q)).trim(),
      query: this.texts.q.trim(),
      where: this.texts.where.trim() || null,
      alert: this.rules.length ? this.rules : ["none"],
      sensitivity:
        (this.sensitivity === "number" ? String(this.#number) : this.sensitivity) || null,
      notify: this.notify,
    };
  }

  /** A phone's keypad may have only a comma. */
  get #number() {
    return Number(this.level.replace(",", "."));
  }

  /** What the monitor now has under the original's name. Others may change or remove it. */
  get stored() {
    return this.original && watches().get(this.original.name);
  }

  /** Whether saving would undo someone else's change. */
  get clashes() {
    const { stored, original, watch } = this;
    return Boolean(stored) && !isSameWatch(stored, original) && !isSameWatch(stored, watch);
  }

  /** @param {QueryField} field @param {string} text */
  type(field, text) {
    this.texts = { ...this.texts, [field]: text };
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      this.settled = this.texts;
      redraw();
    }, TYPING_PAUSE);
  }

  /** Call it each time the editor is described. */
  check() {
    const { q, where } = this.settled;
    const revision = revisionOf("watches");
    this.#checks.q.want(q.trim() ? { q } : null, revision);
    this.#checks.where.want(where.trim() ? { q: "*", where } : null, revision);
  }

  /** Whether the checks of the query and the filter, as they stand, have ended in any way. */
  get isChecked() {
    const checks = Object.values(this.#checks);
    return this.settled === this.texts && checks.every((each) => !each.isStale || each.error);
  }

  /** @param {QueryField} field @returns {Fault | null} */
  #queryFault(field) {
    const { error } = this.#checks[field];
    if (field === "q" && !this.texts.q.trim())
      return this.wasSubmitted ? { message: "Type what to watch." } : null;
    if (this.settled[field] !== this.texts[field] || !isMistake(error)) return null;
    // An error without a parameter is about a tag that no story has yet, which a watch may await.
    const { message, column, parameter } = /** @type {ApiError} */ (error);
    return parameter ? { message, column } : { message: `So far ${message}`, isWarning: true };
  }

  /** @param {Exclude<Field, QueryField>} field */
  #settingFault(field) {
    const { name, notify } = this.watch;
    const { min, max } = LEVEL_RANGE;
    if (field === "notify") return notify?.length === 0 && "Choose at least one webhook.";
    if (field === "sensitivity") {
      const isInRange = this.#number >= min && this.#number <= max;
      return this.sensitivity === "number" && !isInRange && `Give a number from ${min} to ${max}.`;
    }
    if (!name) return this.wasSubmitted && this.typedName !== null && "Give it a name.";
    const isTaken = name !== this.original?.name && watches().has(name);
    return isTaken && "Another watch has this name.";
  }

  /** @param {Field} field @returns {Fault | null} */
  fault(field) {
    const refusal = this.#refusal;
    if (refusal?.field === field && isSameWatch(refusal.watch, this.watch)) return refusal;
    if (field === "q" || field === "where") return this.#queryFault(field);
    const message = this.#settingFault(field);
    return message ? { message } : null;
  }

  /** The first field that keeps it from being saved. */
  get faultyField() {
    return FIELDS.find((field) => this.fault(field) && !this.fault(field)?.isWarning);
  }

  /**
   * Resolves to whether it was saved. If not, a field has a fault or the draft clashes. Any other
   * failure is thrown.
   * @returns {Promise<boolean>}
   */
  async save() {
    // From here on the name stays, or the suggestion would move on once the watch exists.
    if (this.texts.q.trim()) this.typedName = this.watch.name;
    this.wasSubmitted = true;
    this.#refusal = null;
    if (this.faultyField || this.clashes) return false;
    const { watch, stored } = this;
    const { query, ...settings } = watch;
    // The monitor knows of changes that the page has yet to hear of.
    const place = stored ? { replace: stored.name, was: JSON.stringify(stored) } : { new: true };
    try {
      await rows("watch/add", { ...settings, q: query, ...place, background: true });
      return true;
    } catch (error) {
      return this.#explain(/** @type {ApiError} */ (error), watch);
    }
  }

  /** @param {ApiError} error @param {Watch} watch */
  async #explain(error, watch) {
    await watchList.reload();
    if (this.clashes) return false;
    const field =
      error.status === CONFLICT ? "name" : FIELDS.find((each) => each === error.parameter);
    if (field) {
      this.#refusal = { message: error.message, column: error.column, field, watch };
      return false;
    }
    // Only the reply may have been lost.
    if (isSameWatch(watches().get(watch.name), watch)) return true;
    throw error;
  }

  /** Ends the requests that are under way. */
  close() {
    clearTimeout(this.#timer);
    for (const check of Object.values(this.#checks)) check.want(null);
  }
}
