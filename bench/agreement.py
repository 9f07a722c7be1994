"""Checks that the engines give the same answers, or differ only as their tokenisation says."""

import json
from collections import Counter
from functools import cache

import model
from corpora import Corpus, is_chinese
from engines import Answer
from queries import Query
from report import Report

# The model is slow, so of the buckets in which one answer differs it checks those that hold about
# this much text. Every bucket of every answer is compared.
CHECKED_BYTES = 1 << 20
CLICKHOUSE_CAUSE = "ClickHouse takes all that is not ASCII for letters"


class Explainer:
    def __init__(self, corpus: Corpus) -> None:
        self.corpus = corpus
        self.split = model.split_ascii_cjk if is_chinese(corpus.path) else model.split_by_non_alpha
        self.modelled: dict[int, list[list[str]]] = {}

    def choose(self, differing: list[int]) -> list[int]:
        """The buckets to check. Those that are modelled already come first, since one bucket of a
        large corpus takes seconds."""
        count = 1 + CHECKED_BYTES * self.corpus.period.buckets // self.corpus.size
        return sorted(differing, key=lambda bucket: bucket not in self.modelled)[:count]

    def views(self, bucket: int) -> list[list[str]]:
        """Each story as ClickHouse sees it, as the other peers do, and on to as Tidings does."""
        if bucket not in self.modelled:
            self.modelled[bucket] = [
                [model.tokens(story, self.split), *model.tidings_views(story)]
                for story in map(json.loads, self.corpus.lines_of_bucket(bucket))
            ]
        return self.modelled[bucket]

    def causes(self, query: Query, bucket: int, peer: str, ours: int, theirs: int) -> list[str]:
        """Empty if either count is not what the model expects."""
        first = 0 if peer == "ClickHouse" else 1
        matches = cache(query.matches)  # most rules leave a story as it was
        verdicts = [list(map(matches, views[first:])) for views in self.views(bucket)]
        if (sum(v[0] for v in verdicts), sum(v[-1] for v in verdicts)) != (theirs, ours):
            return []
        names = [CLICKHOUSE_CAUSE, *model.RULES][first:]
        return [names[story.index(story[-1]) - 1] for story in verdicts if story[0] != story[-1]]


def check_records(report: Report, queries: list[Query], name: str, answers: list[Answer]) -> None:
    """An engine must return as many records as its own series for that query has hits."""
    counts = {(q.job, q.text): answer.counts for q, answer in zip(queries, answers, strict=True)}
    for job, text in counts:
        if job == "records" and counts[job, text][0] != sum(counts["series", text]):
            report.fault(
                f"{name} returns {counts[job, text][0]} records for `{text}`, not its hits"
            )


def check(
    report: Report, corpus: Corpus, queries: list[Query], answers: dict[str, list[Answer]]
) -> None:
    explainer = Explainer(corpus)
    rows = []
    for name in answers:
        check_records(report, queries, name, answers[name])
    for peer in [name for name in answers if name != "Tidings"]:
        tally: Counter[str] = Counter()
        causes: Counter[str] = Counter()
        for query, ours, theirs in zip(queries, answers["Tidings"], answers[peer], strict=True):
            if query.job != "series":
                continue
            pairs = list(zip(ours.counts, theirs.counts, strict=True))
            differing = [bucket for bucket, pair in enumerate(pairs) if pair[0] != pair[1]]
            verdict = "explained" if differing else "identical"
            for bucket in explainer.choose(differing):
                found = explainer.causes(query, bucket, peer, *pairs[bucket])
                causes.update(found)
                if not found:
                    verdict = "unexplained"
                    place = f"`{query.text}` in bucket {bucket} of {corpus.name}"
                    report.fault(f"{place}: Tidings and {peer} count {pairs[bucket]}, unexplained")
                    break
            tally[verdict] += 1
        counts = [str(tally[verdict]) for verdict in ("identical", "explained", "unexplained")]
        rows.append([peer, *counts, "; ".join(f"{c} ({n})" for c, n in causes.most_common())])
    header = ["Peer", "Identical", "Explained", "Unexplained", "Causes (stories checked)"]
    report.table(f"{corpus.name}: agreement of series", header, rows)
