"""A seeded stream of records, and a naive model of what they add up to."""

import collections
import random
import threading
from datetime import UTC, datetime

WORDS = ["oil", "gas", "rate", "cut", "bank", "storm", "vote", "chip"]
WATCHES = {
    "oil": ("oil", lambda words: "oil" in words),
    "phrase": ('"rate cut"', lambda words: "rate cut" in " ".join(words)),
    "mixed": ("bank -storm", lambda words: "bank" in words and "storm" not in words),
}
START = 1_696_118_400  # 2023-10-01
HOUR = 3600


class Model:
    """Invents records, and knows what they add up to.

    No two versions of a story share an updateTime, so the order of arrival does not matter.
    """

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.lock = threading.Lock()
        self.history = []
        self.newest = {}

    def first_version(self):
        number = len(self.history)
        late = self.random.randrange(90 * 24) * HOUR if self.random.random() < 0.05 else 0
        return {
            "createTime": START + 10 * number - late,
            "mediaSource": f"Source {number % 7}",
            "newsUrl": f"http://example.com/{number}",
        }

    def record(self):
        """A new story, an update, a withdrawal, or an earlier record over again."""
        with self.lock:
            kind = self.random.choices(["new", "update", "withdraw", "again"], [70, 13, 7, 10])[0]
            earlier = self.random.choice(self.history) if self.history else None
            if earlier and kind == "again":
                return earlier
            record = (earlier if earlier and kind != "new" else self.first_version()) | {
                "title": " ".join(self.random.choices(WORDS, k=5)),
                "updateTime": START + len(self.history),
                "delFlag": int(kind == "withdraw"),
            }
            self.history.append(record)
            self.newest[record["newsUrl"]] = record
            return record

    def final_story(self, source):
        """A new story that is never updated, withdrawn or sent again."""
        with self.lock:
            record = self.first_version() | {
                "newsUrl": f"http://example.com/final/{len(self.newest)}",
                "mediaSource": source,
                "title": " ".join(self.random.choices(WORDS, k=5)),
                "delFlag": 0,
            }
            self.newest[record["newsUrl"]] = record
            return record

    def stories(self):
        return {url: record for url, record in self.newest.items() if not record["delFlag"]}

    def hourly(self, matches):
        hits, totals = collections.Counter(), collections.Counter()
        for record in self.stories().values():
            hour = hour_name(record["createTime"])
            totals[hour] += 1
            hits[hour] += matches(record["title"].split())
        return {hour: (hits[hour], total) for hour, total in totals.items()}


def hour_name(seconds):
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:00:00Z")
