"""Undoing a load with `remove`, and loading a file again without doubling it."""

import gzip
import re
import shlex
import shutil
from datetime import datetime, timedelta

import pytest

from harness import free_port, json_lines, story, wait_for
from test_fixture import FIXTURES
from test_fixture import records as fixture_records

SHANGHAI = ["--input-tz", "Asia/Shanghai"]
STORIES = [story(f"oil report {hour}", f"2023-10-01 {hour:02}:30:00") for hour in range(24)]
BYSTANDER = story("another feed", "2023-10-01T12:00:00Z", mediaSource="Post")


@pytest.fixture(params=["stopped", "running", "stopped cluster", "running cluster"])
def anywhere(request, tidings):
    """The command line, on each kind of directory."""
    if request.param == "running":
        tidings.start()
    elif request.param == "stopped cluster":
        tidings.start(
            "-b", f"127.0.0.1:{free_port()}", "-t", "t", "--cluster", "--shards", 3
        ).stop()
    elif request.param == "running cluster":
        kafka = request.getfixturevalue("real_kafka")
        node = tidings.start(*kafka.reading(kafka.new_topic()), "--cluster", "--shards", 3)
        wait_for(lambda: node.get("/api/health")[0]["ready"])
    return tidings


def save(tidings, records, name="a.jsonl"):
    (tidings.directory / name).write_text(json_lines(records))


def refusal(tidings, *arguments, **options):
    """The message of a replay that is refused, and that changes nothing."""
    before = tidings.count()
    message = tidings.run("replay", *arguments, status=2, **options).stderr
    assert "Nothing was taken in" in message
    assert tidings.count() == before
    return message


def follow_advice(tidings, message):
    tidings.run(*shlex.split(re.search(r"`tidings (remove .*?)`", message).group(1)))


def test_remove_counts_first_and_a_replay_brings_the_stories_back(anywhere):
    anywhere.replay([*STORIES, BYSTANDER])
    evening = ["*", "--where", "source:Wire", "--from", "2023-10-01T20:00", "--tz", "Asia/Shanghai"]
    assert anywhere.rows("remove", *evening) == [{"stories": 12, "removed": 0, "withdrawals": 0}]
    assert anywhere.count() == 25
    assert anywhere.rows("remove", *evening, "--yes")[0]["removed"] == 12
    for monitor in anywhere.monitors:
        monitor.kill()
    assert anywhere.count() == 13
    assert anywhere.replay(STORIES)["added"] == 12


def test_withdrawals_outlast_a_removal_unless_they_are_named(anywhere):
    anywhere.replay([*STORIES, {**STORIES[0], "delFlag": 1}])
    anywhere.run("remove", "*", "--yes")
    assert anywhere.replay(STORIES)["added"] == 23
    anywhere.run("remove", "oil", "--withdrawals", "--yes", status=2)
    assert anywhere.rows("remove", "*", "--withdrawals", "--yes")[0]["withdrawals"] == 1
    assert anywhere.replay(STORIES)["added"] == 24


def test_a_removed_correction_does_not_keep_the_original_out(tidings):
    original = {**STORIES[0], "updateTime": "2023-10-02 00:00:00"}
    tidings.replay([original, {**STORIES[0], "title": "oil report, corrected"}])
    tidings.run("remove", "corrected", "--yes")
    assert tidings.replay([original])["added"] == 1


@pytest.mark.parametrize("running", [False, True])
def test_remove_reaches_redis_and_frees_the_space(tidings, redis_server, running):
    redis = ["--redis", redis_server.url]
    tidings.replay(STORIES, "--watch", "crude=oil", *redis)
    if running:
        tidings.start(*redis)
    tidings.run("remove", "oil", "--from", "2023-10-01T01:00", "--yes", *redis)
    wait_for(lambda: redis_server.hourly("crude"), {"2023-10-01T00:00:00Z": (1, 1)})
    tidings.run("remove", "*", "--yes", *redis)
    assert not list(tidings.data.glob("*/*.segment"))


def test_remove_takes_ngram_rows_of_every_length(tidings):
    rows = [("CNN", "oil"), ("CNN", "oil price"), ("BBC", "oil")]
    table = "".join(f"20231001\t{station}\t900\t{words}\t2\tNews\n" for station, words in rows)
    tidings.run("replay", "-", "--input", "ngrams", input=table)
    assert tidings.rows("remove", "*", "--where", "source:CNN", "--yes")[0]["removed"] == 2
    assert (tidings.count("oil"), tidings.count('"oil price"')) == (2, 0)


def test_another_zone_is_refused_and_the_advice_spares_other_feeds(anywhere):
    save(anywhere, STORIES)
    anywhere.run("replay", "a.jsonl")
    anywhere.replay([BYSTANDER])
    message = refusal(anywhere, "a.jsonl", *SHANGHAI)
    assert "the earlier load (24), and no others" in message
    follow_advice(anywhere, message)
    anywhere.run("replay", "a.jsonl", *SHANGHAI)
    assert (anywhere.count(), anywhere.count("oil", "--to", "2023-10-01")) == (25, 8)


def dated(day):
    """The first is the same day in either order."""
    return {"date": f"{day}/1/2023", "seen": f"2024-05-{day:02}", "url": f"http://a.example/{day}"}


@pytest.mark.parametrize(
    ("fields", "first", "second"),
    [
        ({"title": "oil"}, "--date-order mdy", "--date-order dmy"),
        ({"title": "oil"}, "--time-format %m/%d/%Y", "--time-format %d/%m/%Y"),
        ({"title": "oil"}, "--date-order dmy", "--field time=seen"),
        (
            {"title": "oil", "desk": "Wire"},
            "--field time=seen",
            "--field time=seen --field source=desk",
        ),
        ({"title": "oil"}, "--field time=seen", "--field time=seen --key url"),
        (
            {"a": "oil rises", "b": "gas falls"},
            "--date-order dmy --field body=a",
            "--field time=seen --field body=b",
        ),
        ({"title": "oil"}, "--field time=none --default-time 2020-01-01", "--field time=seen"),
        ({"title": "油价上涨"}, "--field time=seen --input-tz Asia/Tokyo", "--field time=seen"),
    ],
)
def test_other_options_for_times_or_fields_are_refused(tidings, fields, first, second):
    save(tidings, [{**dated(day), **fields} for day in range(1, 13)])
    tidings.run("replay", "a.jsonl", *first.split())
    follow_advice(tidings, tidings.run("replay", "a.jsonl", *second.split(), status=2).stderr)
    tidings.run("replay", "a.jsonl", *second.split())
    assert tidings.count() == 12


def test_the_file_is_known_when_renamed_packed_grown_or_piped(tidings):
    tidings.replay(STORIES)
    grown = json_lines([*STORIES, story("a later one", "2023-10-02 09:00:00")])
    (tidings.directory / "b.gz").write_bytes(gzip.compress(grown.encode()))
    refusal(tidings, "b.gz", *SHANGHAI)
    follow_advice(tidings, refusal(tidings, "-", *SHANGHAI, input=grown))
    tidings.run("replay", "b.gz", *SHANGHAI)
    assert tidings.count() == 25


def test_a_load_by_the_first_release_is_known_too(tidings):
    shutil.copytree(FIXTURES / "format-1/data", tidings.data)
    before = tidings.count()
    save(tidings, list(fixture_records())[-4:-2])
    follow_advice(tidings, refusal(tidings, "a.jsonl", *SHANGHAI))
    tidings.run("replay", "a.jsonl", *SHANGHAI)
    assert tidings.count() == before


def test_a_difference_deep_in_a_folder_is_found_and_the_advice_covers_the_rest(tidings):
    """London's time is UTC until the end of March."""
    times = [datetime(2023, 1, 1) + timedelta(minutes=30 * number) for number in range(9000)]
    records = [story(f"report {time}", str(time), summary="filler " * 60) for time in times]
    (tidings.directory / "year").mkdir()
    save(tidings, records[:6000], "year/1.jsonl")
    save(tidings, records[6000:], "year/2.jsonl")
    tidings.run("replay", "year")
    again = ["replay", "year", "--input-tz", "Europe/London"]
    message = tidings.run(*again, status=2).stderr
    assert tidings.count() == len(records)
    follow_advice(tidings, message)
    tidings.run(*again)
    assert tidings.count() == len(records)


def test_options_that_double_nothing_are_not_refused(tidings):
    zoned = story("has a zone", "2023-10-01T09:00:00Z", desk="energy")
    save(tidings, [zoned, story("has no time", None)])
    tidings.run("replay", "a.jsonl", status=3)
    tidings.run("replay", "a.jsonl", *SHANGHAI, "--date-order", "dmy", status=3)
    tidings.run("replay", "a.jsonl", "--tag", "desk=desk", status=3)
    tidings.run("replay", tidings.data / "rejected", "--default-time", "2023-10-02")
    tidings.run("replay", "a.jsonl", "--default-time", "2023-10-03", "--tag", "desk=desk")
    assert (tidings.count(), tidings.count("desk:energy")) == (2, 1)


@pytest.mark.parametrize("first_changes", [False, True])
def test_a_resumed_replay_keeps_the_order_of_its_files(tidings, first_changes):
    draft = story("draft", newsUrl="http://example.com/x")
    filler = [story(f"report {number}", summary="word " * 200) for number in range(3000)]
    packed = gzip.compress(json_lines([{**draft, "title": "corrected"}, *filler]).encode(), 1)
    save(tidings, [draft])
    (tidings.directory / "b.gz").write_bytes(packed[:-2000])
    tidings.run("replay", "a.jsonl", "b.gz", status=1)
    (tidings.directory / "b.gz").write_bytes(packed)
    save(tidings, [draft, BYSTANDER] if first_changes else [draft])
    done = tidings.run("replay", "a.jsonl", "b.gz")
    assert ("b.gz: resuming after" in done.stderr) != first_changes
    assert (tidings.count("draft"), tidings.count("corrected")) == (0, 1)
