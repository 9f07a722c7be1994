"""Data directories that released versions wrote. Every later build opens them, whole.

Never write one again. For a new format version, run this file as a script to add one more.
"""

import hashlib
import json
import shutil
import sys
import tempfile
from pathlib import Path

import pytest

from harness import ROOT, Tidings, story

FIXTURES = ROOT / "tests/fixtures"
QUESTIONS = [
    ["stats", "--by", "1mo"],
    ["watch", "ls"],
    ["ratio", "harbour", '"ferry timetable"', "特斯拉", "--by", "1mo", "--tone"],
    ["count", "good NEAR/3 ferry", "--tone"],
    ["count", "=US OR U.S. OR erdogan OR AT&T OR 🚢"],
    ["count", "tide*", "--where", 'source:"Quay Gazette" industry:shipping'],
    ["search", "withdrawn OR draft OR final OR profits", "--sort", "oldest"],
    ["top", "--limit", "5"],
]
# What a watch has if it was stored without these settings.
DEFAULT_ALERTING = {"alert": ["spike", "tone"], "sensitivity": None, "notify": None}


def records():
    """Enough for a zstd dictionary, dense and sparse terms, and deletions."""
    words = ["harbour", "ferry", "timetable", "tide", "tides", "lighthouse", "keeper", "rope"]
    for number in range(1500):
        title = " ".join(words[number * step % 11 % len(words)] for step in (1, 2, 5))
        yield story(
            f"{title} {number % 97}",
            1_696_118_400 + 1700 * number,
            mediaSource=["Quay Gazette", "Pier Post"][number % 2],
            industryName=["shipping", "weather", "leisure"][number % 3],
            contentTxt_disp=f"The {title} was good. " * (30 if number % 100 == 0 else 1),
            padding="a field that is kept as it came " * 12,
        )
    yield story(
        "Erdoğan visits the U.S. and AT&T 🚢 - Wire", contentTxt_disp="<b>Profits</b> fell."
    )
    yield story("特斯拉发布新车", "2023-11-05 08:00:00", contentTxt_disp="利润大幅增长。")
    yield story("a withdrawn story", "2023-11-06 08:00:00")
    yield story("a draft", "2023-11-07 08:00:00", guid="floating")


# Format 1 was written without these.
WITH_ID = story("a story with an id", "2023-12-05 08:00:00", id=2)
OVERRULED = [
    story("a story withdrawn by its id", "2023-12-02 08:00:00", id=1),
    story("a story that is edited", "2023-12-03 08:00:00"),
]
LATER = [
    story("a withdrawn story", "2023-11-06 08:00:00", delFlag=1),
    story("a draft and its final text", "2023-12-01 08:00:00", guid="floating")
    | {"newsUrl": story("a draft")["newsUrl"]},
    *OVERRULED,
    {"createTime": "2023-12-02 08:00:00", "mediaSource": "Wire", "id": 1, "delFlag": 1},
    OVERRULED[1] | {"title": "an edit", "updateTime": "2023-12-04 08:00:00"},
    WITH_ID,
    {"title": "a reject, with no time"},
]


def answers(tidings):
    exported = "".join(sorted(tidings.run("export").stdout.splitlines(keepends=True)))
    rows = {" ".join(question): tidings.rows(*question) for question in QUESTIONS}
    return rows | {"export": hashlib.sha256(exported.encode()).hexdigest()}


def without_tone(answer):
    """Tone comes from the build's model, and is not among the things that a fixture stores."""
    if isinstance(answer, list):
        return [without_tone(row) for row in answer]
    if isinstance(answer, dict):
        scored = ("tone", "negative", "positive", "scored", "sentence")
        return {key: without_tone(value) for key, value in answer.items() if key not in scored}
    return answer


@pytest.mark.parametrize("fixture", sorted(FIXTURES.glob("format-*")), ids=lambda path: path.name)
def test_it_gives_the_same_answers_and_can_be_written_to(tidings, fixture):
    shutil.copytree(fixture / "data", tidings.data)
    expected = json.loads((fixture / "answers.json").read_text())
    expected["watch ls"] = [DEFAULT_ALERTING | watch for watch in expected["watch ls"]]
    tidings.run("check")
    found = answers(tidings)
    assert without_tone(found) == without_tone(expected)

    summary = tidings.replay(list(records())[:-1])
    assert (summary["unchanged"], summary["outdated"]) == (summary["read"] - 1, 1)
    tidings.run("compact")
    assert answers(tidings) == found


def test_format_2_keeps_ids_and_what_was_overruled(tidings):
    shutil.copytree(FIXTURES / "format-2/data", tidings.data)
    assert tidings.replay(OVERRULED)["outdated"] == len(OVERRULED)
    withdrawal = {name: WITH_ID[name] for name in ("createTime", "mediaSource", "id")}
    assert tidings.replay([withdrawal | {"delFlag": 1}])["deleted"] == 1


def write(fixture):
    with tempfile.TemporaryDirectory() as scratch:
        tidings = Tidings(ROOT / "build/tidings", Path(scratch))
        tidings.run("watch", "add", "ferries", "ferry", "--where", "industry:shipping")
        tidings.replay(records(), "--threads", "1")
        tidings.replay(LATER, status=3)
        shutil.copytree(
            tidings.data, fixture / "data", ignore=shutil.ignore_patterns("*lock", "reserve")
        )
        text = json.dumps(answers(tidings), indent=1, ensure_ascii=False)
        (fixture / "answers.json").write_text(text + "\n")


if __name__ == "__main__":
    write(FIXTURES / f"format-{sys.argv[1]}")
