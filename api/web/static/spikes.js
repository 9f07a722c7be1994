/** The spikes of the drawn lines: the alerts that were raised, and those that the rules find afterwards. */
import { alertsResource } from "./alerts.js";
import { rows, selection } from "./api.js";
import { HOUR, SECOND } from "./calendar.js";
import { connection } from "./live.js";
import { Resource } from "./resource.js";

/** @type {Resource<{lines: Line[], span: Span}, Spike[][]>} They need tone, so no line waits for them. */
export const spikesResource = new Resource(async ({ lines, span }, signal) => {
  /** @type {Spike[][]} */
  const found = [];
  // One at a time, so that slow answers leave the browser's other connections free.
  for (const line of lines) {
    const sensitivity = line.sensitivity ?? connection.health?.sensitivity;
    const parameters = { ...selection(line, span), sensitivity };
    found.push(line.query === "*" ? [] : await rows("spikes", parameters, signal));
  }
  return found;
}, 10 * SECOND);

/** @param {Spike} spike */
const timeOf = (spike) => Date.parse(spike.fired_at);

/**
 * The spikes of a line in a span, oldest first, as far as they are known.
 *
 * An alert counted only the stories that had arrived. Afterwards the rules also see those that
 * came late or in the same second, and give other figures for the same spike. So an alert that the
 * page lists stands in for any spike within an hour of it.
 * @param {Line} line
 * @param {Span} span
 */
export function spikesOf(line, span) {
  const isOfLine = (/** @type {Line | Alert} */ { query, where }) =>
    query === line.query && where === line.where;
  const alerts = (alertsResource.answer?.data ?? []).filter(
    (alert) => isOfLine(alert) && alert.kind !== "story" && (!line.key || alert.watch === line.key),
  );
  // Several watches may have this query, and would each tell of the same spike.
  const raised = alerts.filter(({ watch }) => watch === alerts[0].watch);
  const { request, data } = spikesResource.answer ?? {};
  const others = (data?.[request?.lines.findIndex(isOfLine) ?? -1] ?? []).filter((spike) =>
    raised.every((alert) => Math.abs(timeOf(alert) - timeOf(spike)) >= HOUR),
  );
  return [...raised.toReversed(), ...others]
    .filter((spike) => span.from <= timeOf(spike) && timeOf(spike) < span.to)
    .sort((a, b) => timeOf(a) - timeOf(b));
}
