/** The words that stand out at the chosen point, in the zoomed span, or else in the newest day. */
import { bounds, rows } from "./api.js";
import { SECOND } from "./calendar.js";
import { h, span } from "./dom.js";
import { about, count, period, plural } from "./format.js";
import { arrowKeyList, note, panel, reveal } from "./panel.js";
import { Resource } from "./resource.js";
import { change, newQuery } from "./view.js";

const LIMIT = 10;

/** @type {Resource<{span: Span, where: string | null, filter: string, zone: string, point: Span | null}, Trend[]>} */
const trends = new Resource(
  ({ span, where }, signal) => rows("trending", { ...bounds(span), where, limit: LIMIT }, signal),
  10 * SECOND,
);

/** A word such as "or" or "near" would be an operator. @param {string} term */
function queryOf(term) {
  const isPlain = /^[\p{L}\p{N}]+$/u.test(term) && !/^(and|or|not|near)$/i.test(term);
  return isPlain ? term : `"${term}"`;
}

/** @param {Trend} trend @param {Span | null} point It is kept, since the word stands out there. */
function item({ term, hits, expected }, point) {
  const attributes = {
    title: `${plural(hits)}, against ${about(expected)} expected`,
    onclick() {
      change({ ...newQuery(queryOf(term)), point });
      reveal("chart");
    },
  };
  return h(
    "li",
    { key: term },
    h("button.row", attributes, span("clip", term), span("muted", count(hits))),
  );
}

/** @param {Scope} scope */
export function trendingPanel({ recent, point, zone, where, filter }) {
  const answer = trends.want({ span: recent, where, filter, zone, point });
  const parts = { id: "trending", title: "Trending", resource: trends, subject: "the words" };
  if (!answer) return panel(parts);
  const { request, data } = answer;
  return panel(
    {
      ...parts,
      title: `Trending${request.filter && ` in ${request.filter}`}`,
      subtitle: period(request.span, request.zone),
    },
    h(
      "ol.rows#trending",
      arrowKeyList,
      data.map((trend) => item(trend, request.point)),
    ),
    !data.length && note("Nothing stands out against the time before."),
  );
}
