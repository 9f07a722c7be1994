"""Each stated limit at its edge, the costliest records within it, and a client that is slow."""

import json
import resource
import urllib.request

import pytest

from harness import TIMEOUT, json_lines, story

RECORD_BYTES = 4 << 20
MEMORY_CAP = 1 << 30


def cap_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))


def replay_capped(tidings, text, status):
    """Replays `text` and a valid record after it, and returns the log."""
    (tidings.directory / "a").write_text(f"{text}\n{json_lines([story('after')])}")
    # A sanitizer reserves terabytes of addresses, so only the ordinary build can start under a cap.
    cap = None if tidings.sanitized else cap_memory
    replay = tidings.spawn("replay", "a", "--threads", "2", preexec_fn=cap)
    replay.wait(status)
    assert (tidings.count("after"), tidings.count("edge")) == (1, int(status == 0))
    return replay.log


def filled(unit, size=RECORD_BYTES):
    """A record of exactly `size` bytes."""
    room = size - len(json.dumps(story("edge", body="")))
    count, rest = divmod(room, len(unit.encode()))
    return json.dumps(story("edge", body=unit * count + " " * rest), ensure_ascii=False)


def nested(depth):
    return json.dumps(story("edge", x="here")).replace('"here"', "[" * depth + "]" * depth)


@pytest.mark.parametrize(
    "unit",
    ["a", "\u0301\u0316", "\u0301\uff9e", "<a ", "&#"],
    ids=["one word", "marks", "letters that fold to marks", "open tags", "open entities"],
)
def test_the_largest_record_is_indexed_whatever_it_holds(tidings, unit):
    replay_capped(tidings, filled(unit), 0)


@pytest.mark.parametrize("size", [RECORD_BYTES + 1, 10 * RECORD_BYTES])
def test_a_larger_record_costs_only_itself(tidings, size):
    assert f"the limit is {RECORD_BYTES}" in replay_capped(tidings, filled("a ", size), 3)


def test_the_deepest_record_is_indexed(tidings):
    replay_capped(tidings, nested(127), 0)


@pytest.mark.parametrize("depth", [128, 1_000_000])
def test_a_deeper_record_costs_only_itself(tidings, depth):
    assert "128 deep" in replay_capped(tidings, nested(depth), 3)


def test_a_client_that_stops_reading_holds_up_no_writer(tidings, monitor):
    stories = [story(f"oil {number}", body="gas " * 2500) for number in range(1500)]
    tidings.replay(stories)
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(monitor.url + "/api/export?format=csv&fields=body", timeout=TIMEOUT) as reply:
        start = reply.read(100)
        assert tidings.replay([story("later", "2023-11-01")])["added"] == 1
        tidings.run("prune", "--before", "2023-11")
        assert tidings.count() == 1
        assert (start + reply.read()).count(b"gas") == 2500 * len(stories)
