/** The row of /api/health. docs/api.md explains each key. */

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
  revisions: { watches: number; rows: number; alerts: number };
}
