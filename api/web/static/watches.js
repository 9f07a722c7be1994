/** The list of watches, the most unusual first. */
import { rows } from "./api.js";
import { byId, control, fill, make, span, tint } from "./dom.js";
import { about, count, share, tone, toneClass } from "./format.js";
import { lines, model, toggleWatch } from "./model.js";
import { ask } from "./prompt.js";

export const MOST_LISTED = 60;
const FILTER_FROM = 12;
const HOURS_A_STEP = 4;
const SPARK = { width: 84, height: 30 };
/** As in the rule for alerts: a chance below one in a thousand. */
const UNUSUAL_SURPRISE = 3;
const SVG = "http://www.w3.org/2000/svg";

const list = byId("watches");
/** @type {string[]} */
let order = [];

/** A week's share, with gaps where there were no stories. @param {[number, number][]} hours */
function sparkline(hours) {
  const shares = Array.from({ length: hours.length / HOURS_A_STEP }, (_, step) => {
    const slice = hours.slice(step * HOURS_A_STEP, (step + 1) * HOURS_A_STEP);
    const [hits, total] = slice.reduce((sum, hour) => [sum[0] + hour[0], sum[1] + hour[1]]);
    return total ? hits / total : null;
  });
  const highest = Math.max(...shares.map(Number)) || 1;
  const steps = shares.map((value, i) => {
    if (value === null) return "";
    const place = `${((i * SPARK.width) / (shares.length - 1)).toFixed(1)} ${(SPARK.height * (1 - value / highest)).toFixed(1)}`;
    return shares[i - 1] == null ? `M${place}h0` : `L${place}`;
  });
  const picture = document.createElementNS(SVG, "svg");
  picture.setAttribute("viewBox", `0 0 ${SPARK.width} ${SPARK.height}`);
  picture.setAttribute("aria-hidden", "true");
  picture.appendChild(document.createElementNS(SVG, "path")).setAttribute("d", steps.join(""));
  return picture;
}

/** @param {Watch} watch @param {Standing | undefined} standing */
function remark(watch, standing) {
  if (!standing) return span("muted clip", watch.query);
  const { error, loading, surprise, recent, expected, hours, hits } = standing;
  if (error) return span("muted bad clip", error);
  if (loading) return span("muted clip", "Counting…");
  if ((surprise ?? 0) < UNUSUAL_SURPRISE) return span("muted clip", `${count(hits)} in 24 h`);
  return span(
    "muted unusual clip",
    expected ? `▲ ${about(recent / expected)}× in ${hours} h` : "▲ new",
  );
}

/** @param {Watch} watch */
function confirmRemoval({ name, query }) {
  ask({
    heading: `Remove ${name}?`,
    text: `Its query is ${query}. Its rows leave Redis; no story is deleted.`,
    action: "Remove",
    accept: () => rows("watch/rm", { name }),
  });
}

/** @param {Watch} watch @param {Line | undefined} line */
function item(watch, line) {
  const standing = model.standings.find(({ name }) => name === watch.name);
  const row = make(
    "button",
    {
      className: "row",
      title: watch.query + (watch.where ? `\nwhere ${watch.where}` : ""),
      ariaPressed: String(Boolean(line)),
      onclick: () => toggleWatch(watch.name),
    },
    span("name clip", watch.name),
    sparkline(standing?.sparkline ?? []),
    make(
      "span",
      { className: "figure", title: "Share of the last 24 hours" },
      share(standing?.ratio),
    ),
    remark(watch, standing),
    make(
      "span",
      { className: `figure ${toneClass(standing?.tone)}`, title: "Tone of the last 24 hours" },
      tone(standing?.tone),
    ),
  );
  const remove = {
    className: "plain remove",
    ariaLabel: `Remove ${watch.name}`,
    title: "Remove",
    onclick: () => confirmRemoval(watch),
  };
  return tint(make("li", {}, row, make("button", remove, "×")), line);
}

export function showWatches() {
  // Rows do not change places under the user's hand.
  const held = list.matches(":hover, :has(:focus-visible)") ? order : [];
  order = [
    ...new Set([...held, ...model.standings.map(({ name }) => name), ...model.watches.keys()]),
  ];
  const wanted = control("watch-filter").value.trim().toLowerCase();
  const found = order
    .flatMap((name) => model.watches.get(name) ?? [])
    .filter(({ name, query }) => `${name} ${query}`.toLowerCase().includes(wanted));
  const drawn = lines();
  fill(
    list,
    found.slice(0, MOST_LISTED).map((watch) =>
      item(
        watch,
        drawn.find(({ key }) => key === watch.name),
      ),
    ),
  );

  byId("watch-filter").hidden = model.watches.size < FILTER_FROM && !wanted;
  let note = "Lines show a week, figures a day.";
  if (!model.watches.size) note = "None yet. Type a query, then save it as a watch.";
  else if (!found.length) note = "No watch matches.";
  else if (found.length > MOST_LISTED)
    note = `${count(found.length - MOST_LISTED)} more: filter to find them.`;
  byId("watches-note").textContent = note;
}

byId("watch-filter").oninput = showWatches;
