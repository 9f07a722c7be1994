/** The row of /api/health. docs/api.md explains each key. */

interface FeedHealth {
  url: string;
  title: string | null;
  last_success: string | null;
  error: string | null;
  records: number;
}

interface WebhookHealth {
  name: string;
  format: string;
  delivered: number;
  waiting: number;
  error: string | null;
}

interface Health {
  ready: boolean;
  problems: string[];
  uptime: number;
  stories: number;
  read: number;
  rejected: number;
  kafka: "connecting" | "reading" | "held_up" | null;
  lag: number | null;
  partitions: { topic: string }[];
  webhooks: WebhookHealth[];
  sensitivity: number;
  feeds: FeedHealth[];
  redis: "publishing" | "standby" | "refused" | "away" | null;
  last_flush: string | null;
  revisions: { watches: number; rows: number; alerts: number };
}
