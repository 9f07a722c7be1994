/** What a draft would have done in the past: the stories that it matches, and the alerts it would have raised. */
import { bounds, rows } from "./api.js";
import { DAY, wholeBuckets } from "./calendar.js";
import { h, span } from "./dom.js";
import { count, moment, period, plural, share, spikeText } from "./format.js";
import { connection } from "./live.js";
import { stats } from "./model.js";
import { note, status } from "./panel.js";
import { extent, RANGES, suitableBucket } from "./range.js";
import { Resource } from "./resource.js";
import { view } from "./view.js";

/** @typedef {import("./draft.js").Draft} Draft */
/** @typedef {{q: string, where: string | null, span: Span, tz: string}} Selected */

const MOST_ALERTS = 200;
/** Until a monitor has this much history, the spike and tone rules do not fire. */
const WARM_UP = 4 * DAY;
const PLOT = { width: 400, height: 56, margin: 8 };
const RANGE_NAMES = { "7d": "7 days", "30d": "30 days", "1y": "1 year", all: "All time" };

/** Whole days, so that the span stands still while stories arrive. @param {Span} whole @param {string} range */
function lastDays(whole, range) {
  const days = wholeBuckets(whole, "1d", view.zone);
  const from = Math.max(days.from, days.to - RANGES[range] + DAY / 2);
  return wholeBuckets({ from, to: days.to }, "1d", view.zone);
}

/** The share over time, with a line at each alert. @param {Bucket[]} buckets @param {Span} whole @param {Spike[]} alerts */
function plot(buckets, { from, to }, alerts) {
  const { width, height, margin } = PLOT;
  const x = (/** @type {number} */ time) => (width * Math.max(time - from, 0)) / (to - from);
  const highest = Math.max(...buckets.map(({ ratio }) => ratio ?? 0)) || 1;
  const steps = buckets.map(({ time, ratio }) => {
    const y = height - ((height - margin) * (ratio ?? 0)) / highest;
    return `H${x(Date.parse(time))}V${y}`;
  });
  const marks = alerts.map(({ fired_at }) => `M${x(Date.parse(fired_at))} 0V${height}`);
  return h(
    "svg#preview-plot",
    { viewBox: `0 0 ${width} ${height}`, preserveAspectRatio: "none", "aria-hidden": true },
    h("path.share", { d: `M0 ${height}${steps.join("")}H${width}V${height}Z` }),
    h("path.marks", { d: marks.join("") }),
  );
}

/** @param {Bucket[]} buckets @param {Selected} selected */
function matchSummary(buckets, { span: whole, tz }) {
  const sum = (/** @type {"hits" | "total"} */ key) =>
    buckets.reduce((all, each) => all + each[key], 0);
  const [hits, total] = [sum("hits"), sum("total")];
  const matches = `Matches ${count(hits)} of ${plural(total)}${hits ? ` (${share(hits / total)})` : ""}`;
  return h(
    "p.muted.byline",
    {},
    h("span#preview-matches", {}, matches),
    span("", period(whole, tz)),
  );
}

/** @param {Spike} alert @param {string} zone */
function alertItem(alert, zone) {
  return h(
    "li",
    {},
    h("p.byline", {}, h("b", {}, spikeText(alert)), span("muted", moment(alert.fired_at, zone))),
    h("p.muted.clip", { dir: "auto", title: alert.stories[0]?.title }, alert.stories[0]?.title),
  );
}

/** @param {Spike[]} alerts Newest first. @param {string} zone */
function alertList(alerts, zone) {
  const isCut = alerts.length > MOST_ALERTS;
  const number = alerts.length ? plural(alerts.length, "alert", "alerts") : "No alerts";
  const items = alerts.slice(0, MOST_ALERTS).map((alert) => alertItem(alert, zone));
  return [
    h(
      "p#preview-count",
      { role: "status" },
      isCut ? `More than ${MOST_ALERTS} alerts; these are the newest` : number,
    ),
    items.length > 0 &&
      h("ol#preview-alerts", { tabindex: 0, "aria-labelledby": "preview-heading" }, items),
  ];
}

/** Why there is nothing to show, if so. @param {Draft} draft @param {Span | null} whole */
function obstacle(draft, whole) {
  if (!whole) return "There are no stories to try it on yet. It will count them as they arrive.";
  if (!draft.settled.q.trim()) return "Type a query to try it on the past.";
  const faults = [draft.fault("q"), draft.fault("where")];
  if (faults.some((fault) => fault?.isWarning)) return "It names a field that no story has yet.";
  return faults.some(Boolean) && "Correct the query or the filter to try it on the past.";
}

export class Preview {
  #range = "30d";

  /** @type {Resource<Selected & {by: string}, Bucket[]>} It needs no tone, so it comes first. */
  #matches = new Resource(({ span, ...others }, signal) =>
    rows("ratio", { ...others, ...bounds(span) }, signal),
  );

  /** @type {Resource<Selected & {alert: string[], sensitivity: string}, Spike[]>} */
  #alerts = new Resource(async ({ span, ...others }, signal) => {
    /** @type {Spike[]} */
    const found = await rows(
      "spikes",
      { ...others, ...bounds(span), limit: MOST_ALERTS + 1 },
      signal,
    );
    return found.reverse();
  });

  /** @param {Draft} draft @param {Stats} known @param {Span} whole */
  #ask(draft, known, whole) {
    const { query, where, sensitivity } = draft.watch;
    const span = lastDays(whole, this.#range);
    const selected = { q: query, where, span, tz: view.zone };
    const level = String(sensitivity ?? connection.health?.sensitivity);
    // New stories change little, and a list that moves is hard to read, so neither is refreshed.
    this.#matches.want({ ...selected, by: suitableBucket(span, known) }, connection.count);
    const hasRules = draft.rules.length > 0 && !draft.fault("sensitivity");
    this.#alerts.want(
      hasRules ? { ...selected, alert: draft.rules, sensitivity: level } : null,
      connection.count,
    );
  }

  /** @param {Draft} draft */
  #matchesPart(draft) {
    const { answer, isStale } = this.#matches;
    // Marks are drawn only on the curve of their own query.
    const marks = isStale || this.#alerts.isStale ? [] : (this.#alerts.answer?.data ?? []);
    return h(
      "div",
      { class: (isStale || !draft.isChecked) && "dimmed" },
      answer && [
        plot(answer.data, answer.request.span, marks),
        matchSummary(answer.data, answer.request),
      ],
    );
  }

  /** @param {Draft} draft @param {Span} whole */
  #alertsPart(draft, whole) {
    if (!draft.rules.length)
      return note("With no rule it raises no alerts, and only keeps figures.");
    if (draft.fault("sensitivity")) return note("Correct the sensitivity to see its alerts.");
    const { answer, isStale, error } = this.#alerts;
    const isWaiting = isStale || !draft.isChecked;
    const isWarmingUp =
      whole.to - whole.from < WARM_UP && draft.rules.some((rule) => rule !== "every");
    return [
      !answer && !error && h("p.note.pending", {}, "Trying it on the past…"),
      answer &&
        h(
          "div.found",
          { class: isWaiting && "dimmed", "aria-busy": isWaiting },
          alertList(answer.data, answer.request.tz),
        ),
      isWarmingUp && note("Spikes and tone are judged once there are four days of stories."),
    ];
  }

  /** @param {Draft} draft */
  describe(draft) {
    const known = stats();
    const whole = known && extent(known);
    const reason = obstacle(draft, whole);
    if (reason) this.close();
    else if (known && whole && draft.isChecked) this.#ask(draft, known, whole);
    const range = h(
      "select#preview-range",
      {
        value: this.#range,
        "aria-label": "How far back",
        onchange: (event) => (this.#range = event.target.value),
      },
      Object.entries(RANGE_NAMES).map(([value, name]) => h("option", { value }, name)),
    );
    return h(
      "section#preview",
      { "aria-labelledby": "preview-heading" },
      h(
        "div.heading",
        {},
        h("h3#preview-heading", {}, "Alerts it would have raised"),
        whole && h("div.actions", {}, range),
      ),
      reason || !whole
        ? note(reason)
        : [
            status(this.#alerts, "its alerts") ?? status(this.#matches, "its stories"),
            this.#matchesPart(draft),
            this.#alertsPart(draft, whole),
          ],
    );
  }

  /** Ends the requests that are under way, and forgets the answers. */
  close() {
    this.#matches.want(null);
    this.#alerts.want(null);
  }
}
