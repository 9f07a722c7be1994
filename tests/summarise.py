"""Usage: summarise.py RESULTS STAGE...

Adds up the stages that tests/run left in RESULTS, and exits with 1 if anything failed.
"""

import os
import re
import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

# CI reports these skips but does not fail on them, since they depend on the machine's processor or
# on the age of its libraries. CONTRIBUTING.md explains each.
ALLOWED_SKIPS = re.compile(r"\w+_avx512|test_scram_works_or_the_old_library_is_named")


def skip_reasons(case: ElementTree.Element) -> list[str]:
    """pytest gives a message. For ctest, the reasons are the names of the skipped cmocka tests."""
    names = re.findall(r"(?m)^\[  SKIPPED \] (\w+)$", case.findtext("system-out", ""))
    return sorted(set(names)) or [note.get("message", "") for note in case.iter("skipped")]


def outcome(case: ElementTree.Element) -> str:
    if case.find("failure") is not None or case.find("error") is not None:
        return "failed"
    if case.find("skipped") is None:
        return "passed"
    allowed = not os.environ.get("CI") or ALLOWED_SKIPS.fullmatch(case.get("name", ""))
    return "skipped" if allowed else "failed"


def tally(results: Path, stage: str) -> Counter[str]:
    """A stage that lists no tests, or fails outside its tests, counts as one test."""
    counts: Counter[str] = Counter()
    report = results / f"{stage}.xml"
    if report.exists():
        for case in ElementTree.parse(report).iter("testcase"):
            counts[outcome(case)] += 1
            if outcome(case) != "passed":
                reasons = ", ".join(skip_reasons(case))
                note = f" (skipped: {reasons})" if reasons else ""
                print(f"{outcome(case)} in {stage}: {case.get('name')}{note}")
    status = (results / f"{stage}.status").read_text().strip()
    if not counts or (status == "failed" and not counts["failed"]):
        counts[status] += 1
        if status == "failed":
            print(f"failed: {stage}; see {results / stage}.log")
    return counts


def main() -> int:
    results, *stages = sys.argv[1:]
    counts = sum((tally(Path(results), stage) for stage in dict.fromkeys(stages)), Counter[str]())
    skipped = f", {counts['skipped']} skipped" if counts["skipped"] else ""
    print(f"{counts['passed']} passed, {counts['failed']} failed{skipped}")
    return 1 if counts["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
