"""`storylines` and `--distinct`, from the command line and over HTTP."""

import csv
import io

import pytest

from harness import story


def report(title, hour, source):
    url = f"http://example.com/{source}/{hour}"
    return story(title, f"2023-10-01 {hour:02}:00:00", mediaSource=source, newsUrl=url)


NEWS = [
    report("Explosion at Acme plant kills four", 8, "Wire"),
    report("Explosion at Acme plant kills four - Echo", 9, "Echo"),
    report('Four dead, "many hurt" in Acme plant explosion', 10, "Post"),
    report("Acme opens a library for children", 11, "Wire"),
    report("Children's library opened by Acme", 12, "Post"),
    report("Rain delays the cricket final", 13, "Wire"),
]


@pytest.fixture
def loaded(tidings):
    tidings.replay(NEWS)
    return tidings


def sizes(rows):
    return [row["stories"] for row in rows]


def test_storylines_come_largest_first(loaded):
    rows = loaded.rows("storylines", "--tz", "+02:00")
    assert sizes(rows) == [3, 2, 1]
    assert list(rows[0]) == ["storyline", "title", "stories", "sources", "first", "last", "tone"]
    assert rows[0]["title"] == NEWS[0]["title"]
    assert rows[0]["sources"] == 3
    assert (rows[0]["first"], rows[0]["last"]) == (
        "2023-10-01T10:00:00+02:00",
        "2023-10-01T12:00:00+02:00",
    )
    assert rows[0]["tone"] == loaded.rows("count", "*", "--where", "plant", "--tone")[0]["tone"]


def test_a_query_a_filter_a_range_and_a_limit_narrow_them(loaded):
    assert sizes(loaded.rows("storylines", "acme")) == [3, 2]
    assert sizes(loaded.rows("storylines", "acme", "--where", "source:post")) == [1, 1]
    hours = ["--from", "2023-10-01T10:00", "--to", "2023-10-01T13:00"]
    assert sizes(loaded.rows("storylines", *hours)) == [2, 1]
    assert sizes(loaded.rows("storylines", "--limit", 1)) == [3]
    assert loaded.rows("storylines", "nothing") == []


def test_members_list_each_story_once(loaded):
    first, second, third = (row["storyline"] for row in loaded.rows("storylines"))
    members = loaded.rows("storylines", "--members", "--limit", 0)
    assert [row["storyline"] for row in members] == [first] * 3 + [second] * 2 + [third]
    assert {(row["url"], row["title"]) for row in members} == {
        (each["newsUrl"], each["title"]) for each in NEWS
    }
    assert loaded.rows("storylines", "--members", "--limit", 2) == members[:5]
    text = loaded.run("storylines", "--members", "--format", "csv").stdout
    assert [row["title"] for row in csv.DictReader(io.StringIO(text))] == [
        row["title"] for row in members
    ]


def test_one_storyline_can_be_opened_with_the_sentences_that_search_gives(loaded):
    members = loaded.rows("storylines", "--members")
    opened = ("storylines", "--members", "--limit", 1, "--storyline")
    assert loaded.rows(*opened, members[3]["storyline"]) == members[3:5]
    assert loaded.rows(*opened, "000000000000") == []
    loaded.replay([story("Plant news", content="It has rained. The inquiry into Acme has begun.")])
    rows = loaded.rows("storylines", "acme", "--members")
    sentences = {row["url"]: row["sentence"] for row in rows}
    assert sentences == {row["url"]: row["sentence"] for row in loaded.rows("search", "acme")}
    assert "The inquiry into Acme has begun." in sentences.values()


def test_a_monitor_answers_as_the_files_do(loaded):
    expected = loaded.rows("storylines", "--members")
    monitor = loaded.start()
    assert loaded.rows("storylines", "--members") == expected
    assert monitor.get("/api/storylines", members="true") == expected


def test_copies_count_once_in_a_bucket(loaded):
    def shares(*arguments):
        return [(row["hits"], row["total"]) for row in loaded.rows(*arguments)]

    assert shares("count", "explosion") == [(3, 6)]
    assert shares("count", "explosion", "--distinct") == [(2, 5)]
    assert shares("ratio", "explosion", "--by", "1d", "--distinct") == [(2, 5)]
    assert shares("ratio", "explosion", "--by", "1h", "--distinct")[:2] == [(1, 1), (1, 1)]
    assert shares("ratio", "explosion", "--by", "1d", "--split", "source", "--distinct") == [
        (1, 3),
        (1, 2),
        (1, 1),
    ]
    [row] = loaded.start().get("/api/count", q="explosion", distinct="true", tone="true")
    assert (row["hits"], row["total"], row["negative"]) == (2, 5, 2)
