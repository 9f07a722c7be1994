/** The page's own types. */

/** Milliseconds since 1970; `to` is left out. */
interface Span {
  from: number;
  to: number;
}

type Metric = "share" | "count" | "tone";

/** All that the URL holds. */
interface View {
  query: string;
  /** Null until the user chooses: then the most unusual are shown. */
  watches: string[] | null;
  /** A filter and a source that narrow every line and panel; each may be empty. */
  where: string;
  source: string;
  metric: Metric;
  /** A preset, or empty for the one that suits the data. */
  range: string;
  zoom: Span | null;
  /** A bucket size, or empty for the one that suits the range. */
  by: string;
  zone: string;
  /** The time, and the key of the line, whose stories are listed. */
  point: Span | null;
  line: string;
}

/** A watch, or the query in the box, as the chart draws it. Its `where` includes the page's filter. */
interface Line extends Watch {
  /** The watch's name; empty for the query in the box. */
  key: string;
  /** Which of the palette's colours it has. */
  colour: number;
}

/** The view, with all that it leaves open settled. Every panel takes its span from here. */
interface Scope {
  /** Null until the watches are known. */
  lines: Line[] | null;
  /** The line whose stories are listed. */
  line: Line | null;
  /** The watches that the view names, but the monitor lacks. */
  missing: string[];
  /** The page's filter, as a query and in words for a heading. */
  where: string | null;
  filter: string;
  metric: Metric;
  /** What the chart covers: whole buckets. */
  span: Span;
  by: string;
  zone: string;
  /** Null also if the view's point lies outside the span. */
  point: Span | null;
  /** The point, or else the zoomed span, or else the newest 24 hours. */
  recent: Span;
  /** False for a directory of n-gram counts. */
  hasText: boolean;
}

/** Which stories a panel is about. */
interface Subject extends Pick<Scope, "span" | "zone" | "filter"> {
  line: Line;
}

interface ChartRequest extends Pick<Scope, "span" | "by" | "zone" | "metric" | "where" | "filter"> {
  lines: Line[];
}

interface Series {
  line: Line;
  buckets: Bucket[];
}

/** What the chart draws. All series have the same buckets: bucket i runs from edges[i] to edges[i + 1]. */
interface Picture extends Pick<Scope, "metric" | "zone" | "point"> {
  series: Series[];
  /** Those of each series. */
  spikes: Spike[][];
  edges: number[];
  /** The series whose stories are listed. */
  current: number;
}

/** An element as `h` in dom.js describes it. */
interface Description {
  tag: string;
  attributes: Attributes;
  children: Child[];
}

interface Attributes {
  [listener: `on${string}`]: ((event: any) => unknown) | undefined;
  [name: string]: any;
}

type Child = Description | string | false | null | undefined | Child[];

type FieldEvent = Event & { target: HTMLInputElement };

/** What the page takes from the chart library, which is a plain script. */
declare class Dygraph {
  constructor(element: HTMLElement, data: (number | null)[][], options: object);
  static PLUGINS: unknown[];
  static Plugins: Record<string, unknown>;
  updateOptions(options: object): void;
  resize(): void;
  destroy(): void;
  setSelection(row: number | false): void;
  getArea(): { x: number; y: number; w: number; h: number };
  toDomXCoord(x: number): number;
  toDomYCoord(y: number): number;
}
