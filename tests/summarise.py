"""Usage: summarise.py RESULTS STAGE...

Adds up the stages that tests/run left in RESULTS, and exits with 1 if anything failed.
"""

import os
import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree


def outcome(case: ElementTree.Element) -> str:
    if case.find("failure") is not None or case.find("error") is not None:
        return "failed"
    if case.find("skipped") is not None:
        return "failed" if os.environ.get("CI") else "skipped"
    return "passed"


def tally(results: Path, stage: str) -> Counter[str]:
    """A stage that lists no tests, or fails outside its tests, counts as one test."""
    counts: Counter[str] = Counter()
    report = results / f"{stage}.xml"
    if report.exists():
        for case in ElementTree.parse(report).iter("testcase"):
            counts[outcome(case)] += 1
            if outcome(case) != "passed":
                reason = "".join(note.get("message", "") for note in case.iter("skipped"))
                print(f"{outcome(case)} in {stage}: {case.get('name')} {reason}")
    status = (results / f"{stage}.status").read_text().strip()
    if not counts or (status == "failed" and not counts["failed"]):
        counts[status] += 1
        if status == "failed":
            print(f"failed: {stage}; see {results / stage}.log")
    return counts


def main() -> int:
    results, *stages = sys.argv[1:]
    counts = sum((tally(Path(results), stage) for stage in set(stages)), Counter[str]())
    skipped = f", {counts['skipped']} skipped" if counts["skipped"] else ""
    print(f"{counts['passed']} passed, {counts['failed']} failed{skipped}")
    return 1 if counts["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
