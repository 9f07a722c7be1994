/** The rows of the HTTP API that the dashboard reads. docs/api.md explains each key. */

interface Watch {
  name: string;
  query: string;
  where: string | null;
  alert?: string[];
  notify?: string[] | null;
  sensitivity?: number | string | null;
}

/** While `loading` or `error` is set, any of the numbers may be null. */
interface Standing extends Watch {
  hits: number | null;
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
  scored?: number;
  negative?: number;
  positive?: number;
}

interface SourceTally extends Tally {
  source: string | null;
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
  snippet?: string | null;
  highlights?: [number, number][];
  tone?: number | null;
  sentence?: string | null;
}

interface Storyline {
  storyline: string;
  title: string | null;
  stories: number;
  sources: number;
  first: string;
  tone: number | null;
}

interface Spike {
  kind: "spike" | "tone" | "story";
  time: string;
  fired_at: string;
  escalation: "grew" | "turned" | null;
  scored: number;
  negative: number | null;
  stories: { title: string | null; source: string | null }[];
  hours: number;
  hits: number;
  expected: number;
}

interface Alert extends Spike {
  id: number;
  watch: string;
  query: string;
  where: string | null;
  tone: number | null;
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
  rejects: Record<string, number>;
  days: { time: string; stories: number }[];
  months: { time: string; stories: number }[];
}
