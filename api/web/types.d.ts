/** The rows of the HTTP API that the dashboard reads. docs/api.md explains each key. */

interface Watch {
  name: string;
  query: string;
  where: string | null;
}

/** While `loading` or `error` is set, the numbers are null and must not be shown. */
interface Standing extends Watch {
  hits: number;
  ratio: number | null;
  tone: number | null;
  hours: number;
  recent: number;
  expected: number | null;
  surprise: number | null;
  loading: boolean;
  error: string | null;
  sparkline: [number, number][] | null;
}

interface Tally {
  hits: number;
  total: number;
  ratio: number | null;
  tone?: number | null;
}

interface Bucket extends Tally {
  time: string;
  partial: boolean;
}

interface Story {
  time: string;
  source: string | null;
  url: string | null;
  title: string | null;
  snippet: string | null;
  highlights: [number, number][];
  tone: number | null;
}

interface Spike {
  time: string;
  hours: number;
  hits: number;
  expected: number;
}

interface Alert extends Spike {
  id: number;
  watch: string;
  tone: number | null;
  stories: { title: string | null }[];
}

interface Trend {
  term: string;
  hits: number;
  expected: number;
}

interface Stats {
  kind: "stories" | "ngrams";
  stories: number;
  first: string | null;
  last: string | null;
  days: { time: string; stories: number }[];
}

interface FeedHealth {
  url: string;
  title: string | null;
  last_success: string | null;
  error: string | null;
}

interface Health {
  ready: boolean;
  problems: string[];
  uptime: number;
  stories: number;
  read: number;
  rejected: number;
  lag: number | null;
  feeds: FeedHealth[];
  redis: string | null;
  last_flush: string | null;
}

/** Milliseconds since 1970; `to` is left out. */
interface Span {
  from: number;
  to: number;
}

/** A watch, or the query in the box, as the chart draws it. */
interface Line extends Watch {
  /** The watch's name; empty for the query in the box. */
  key: string;
  /** Which of the palette's colours it has. */
  colour: number;
}

interface Series {
  line: Line;
  buckets: Bucket[];
  spikes: Spike[];
}

type Metric = "share" | "count" | "tone";

/** All that the URL holds. */
interface View {
  query: string;
  /** Null until the user chooses: then the most unusual are shown. */
  watches: string[] | null;
  metric: Metric;
  /** A preset, or empty for the one that suits the data. */
  range: string;
  zoom: Span | null;
  /** A bucket size, or empty for the one that suits the range. */
  by: string;
  zone: string;
  /** The point whose stories are listed. */
  point: (Span & { key: string }) | null;
}

/** What the page takes from the chart library, which is a plain script. */
declare class Dygraph {
  constructor(element: HTMLElement, data: (number | null)[][], options: object);
  static PLUGINS: unknown[];
  static Plugins: Record<string, unknown>;
  static defaultInteractionModel: Record<string, unknown>;
  updateOptions(options: object): void;
  resize(): void;
  setSelection(row: number | false): void;
  getArea(): { x: number; y: number; w: number; h: number };
  toDomXCoord(x: number): number;
  toDomYCoord(y: number): number;
}
