"""What Redis shows, through the command line, with real servers."""

import json

import pytest

from harness import json_lines, story, wait_for

NINE = "2023-10-01T09:00:00Z"
TEN = "2023-10-01T10:00:00Z"
SEPTEMBER = "2023-09-30T23:00:00Z"
STORIES = [
    story("Oil profits soar"),
    story("Gas falls", mediaSource="Post"),
    story("Oil collapses", "2023-10-01 10:05:00", mediaSource="Post"),
    story("Old oil", "2023-09-30 23:59:59"),
]
OIL = {SEPTEMBER: (1, 1), NINE: (1, 2), TEN: (1, 1)}
LATE = story("Late oil", "2023-10-01 09:15:00")
OIL_AND_LATE = {**OIL, NINE: (2, 3)}


def ingest(tidings, records, *arguments):
    """Replays into a running monitor, whether or not Redis can follow."""
    tidings.run("replay", "-", *arguments, input=json_lines(records), status=None)


def stream_of(server, watch):
    entries = server.client.xrange(f"tidings:stream:{watch}")
    return [(int(id.split("-")[0]), int(row["hits"]), int(row["total"])) for id, row in entries]


def test_commands_leave_redis_right_with_no_monitor(tidings, redis_server):
    client, url = redis_server.client, ("--redis", redis_server.url)
    tidings.replay(STORIES, "--watch", "oil=oil", *url)
    assert client.hgetall("tidings:watches") == {"oil": "oil"}
    assert stream_of(redis_server, "oil") == [
        (1696114800000, 1, 1),
        (1696150800000, 1, 2),
        (1696154400000, 1, 1),
    ]
    assert client.hget("tidings:status", "caught_up") == "1"
    assert not client.exists("tidings:lease")
    asked = [row for row in tidings.rows("ratio", "oil", "--tone") if row["total"]]
    assert len(asked) == len(OIL)
    for row in asked:
        held = json.loads(client.hget("tidings:hourly:oil", row["time"]))
        assert held == pytest.approx({key: row[key] for key in held}, abs=1e-4)
        assert list(held) == ["hits", "total", "ratio", "tone"]

    tidings.run("watch", "add", "post", "oil", "--where", "source:Post", *url)
    assert redis_server.hourly("post") == {NINE: (0, 1), TEN: (1, 1)}
    tidings.run("watch", "rm", "post", *url)
    assert client.keys("*post") == []
    tidings.run("prune", "--before", "2023-10", *url)
    assert redis_server.hourly("oil") == {NINE: (1, 2), TEN: (1, 1)}
    assert len(stream_of(redis_server, "oil")) == 2


def test_prefix_and_retention(tidings, redis_server):
    options = ("--redis", redis_server.url, "--redis-prefix", "news", "--redis-retain", "2h")
    tidings.replay(STORIES, "--watch", "oil=oil", *options)
    assert redis_server.hourly("oil", "news") == {NINE: (1, 2), TEN: (1, 1)}
    assert all(key.startswith("news:") for key in redis_server.client.scan_iter())


def test_changed_rows_are_announced(tidings, redis_server):
    tidings.replay(STORIES)
    tidings.start("--redis", redis_server.url, "--watch", "oil=oil")
    wait_for(lambda: redis_server.client.hget("tidings:status", "caught_up"), "1")
    listener = redis_server.client.pubsub()
    listener.subscribe("tidings:updates")
    assert wait_for(listener.get_message)["type"] == "subscribe"
    for record, expected in [
        (LATE, (NINE, 2, 3, pytest.approx(2 / 3))),
        ({**STORIES[2], "delFlag": 1}, (TEN, 0, 0, None)),
    ]:
        tidings.replay([record])
        row = json.loads(wait_for(listener.get_message)["data"])
        assert row["watch"] == "oil"
        assert (row["time"], row["hits"], row["total"], row["ratio"]) == expected
    assert redis_server.hourly("oil") == {SEPTEMBER: (1, 1), NINE: (2, 3)}


def test_an_outage_and_an_emptied_redis_are_put_right(tidings, redis_server):
    monitor = tidings.start("--redis", redis_server.url, "--watch", "oil=oil")
    tidings.replay(STORIES)
    redis_server.stop()
    monitor.wait_for_log(r"Redis at redis://127.0.0.1:\d+: cannot connect")
    ingest(tidings, [LATE])
    assert tidings.count("oil") == 4
    redis_server.start()
    wait_for(lambda: redis_server.hourly("oil"), OIL_AND_LATE)
    redis_server.client.flushall()
    wait_for(lambda: redis_server.hourly("oil"), OIL_AND_LATE)
    redis_server.client.delete("tidings:hourly:oil", "tidings:status")
    wait_for(lambda: redis_server.hourly("oil"), OIL_AND_LATE)


def test_a_full_redis_is_named_and_filled_once_there_is_room(tidings, redis_server):
    monitor = tidings.start("--redis", redis_server.url, "--watch", "oil=oil")
    redis_server.client.config_set("maxmemory", 1)
    monitor.wait_for_log("OOM.*--redis-retain")
    ingest(tidings, STORIES)
    redis_server.client.config_set("maxmemory", 0)
    wait_for(lambda: redis_server.hourly("oil"), OIL)


def test_a_standby_takes_over_and_a_thawed_publisher_writes_nothing(tidings, redis_server):
    options = ("--redis", redis_server.url, "--watch", "oil=oil")
    other = ("--data", tidings.directory / "other")
    tidings.replay(STORIES)
    tidings.replay([*STORIES, LATE], *other)
    first = tidings.start(*options)
    wait_for(lambda: redis_server.hourly("oil"), OIL)
    tidings.start(*options, *other).wait_for_log("standing by")
    assert redis_server.hourly("oil") == OIL
    first.freeze()
    redis_server.client.pexpire("tidings:lease", 1)
    wait_for(lambda: redis_server.hourly("oil"), OIL_AND_LATE)
    first.thaw()
    first.wait_for_log("standing by")
    first.stop()
    assert redis_server.hourly("oil") == OIL_AND_LATE
    assert redis_server.client.exists("tidings:lease")


def test_a_restart_after_a_kill_takes_its_own_lease(tidings, redis_server):
    options = ("--redis", redis_server.url, "--watch", "oil=oil")
    monitor = tidings.start(*options)
    tidings.replay(STORIES)
    monitor.kill()
    assert redis_server.client.persist("tidings:lease")
    tidings.replay([LATE], *options)
    assert redis_server.hourly("oil") == OIL_AND_LATE
