"""Redis and the watches under load: many watches, late stories, a slow watch and a full Redis."""

import time

import pytest

from harness import json_lines, story, wait_for
from test_redis import stream_of

HOUR = 3600
START = 1_600_000_000 // HOUR * HOUR
REWRITTEN_PER_SECOND = 20_000


def hourly_stories(hours):
    return [story(f"Oil {hour}", START + hour * HOUR) for hour in range(hours)]


def import_watches(tidings, count, *options):
    text = "".join(f"w{number}=oil\n" for number in range(count))
    return tidings.run("watch", "import", *options, input=text)


def add_story(tidings, title, hour):
    return tidings.run("replay", "-", input=json_lines([story(title, START + hour * HOUR)]))


def calls(server, command):
    return server.client.info("commandstats").get(f"cmdstat_{command}", {"calls": 0})["calls"]


def status(server, field):
    return server.client.hget("tidings:status", field)


def add_crowd(tidings, count):
    """Adds watches that are never published, so that the next ones get a small share."""
    crowd = [f"crowd{number}" for number in range(count)]
    tidings.run("watch", "import", input="".join(f"{name}=oil\n" for name in crowd))
    return crowd


def test_a_new_watch_gets_its_share_is_told_so_and_takes_nothing(tidings, redis_server):
    option = ("--redis", redis_server.url)
    tidings.replay(hourly_stories(300), "--watch", "old=oil", *option)
    crowd = add_crowd(tidings, 9_998)
    tidings.run("watch", "add", "new", "oil")
    tidings.run("watch", "rm", *crowd)
    monitor = tidings.start(*option)
    monitor.wait_for_log("'new' keeps the newest 200 of 300 hours; --redis-retain")
    add_story(tidings, "Late oil", 0)
    add_story(tidings, "Later oil", 100)
    assert [len(redis_server.hourly(name)) for name in ("old", "new")] == [300, 200]
    assert stream_of(redis_server, "old")[0] == (START * 1000, 2, 2)
    assert stream_of(redis_server, "new")[0] == ((START + 100 * HOUR) * 1000, 2, 2)
    assert "less than" not in tidings.run("watch", "add", "new", "oil").stderr
    assert len(stream_of(redis_server, "new")) == 300


def test_a_history_grows_again_once_other_watches_are_removed(tidings, redis_server):
    option = ("--redis", redis_server.url)
    tidings.replay(hourly_stories(300))
    crowd = add_crowd(tidings, 9_999)
    tidings.run("watch", "add", "new", "oil")
    tidings.run("watch", "rm", *crowd, *option)
    tidings.replay(hourly_stories(350), *option)
    assert stream_of(redis_server, "new") == [
        ((START + hour * HOUR) * 1000, 1, 1) for hour in range(100, 350)
    ]
    assert len(redis_server.hourly("new")) == 250


def test_an_evicted_key_is_written_again(tidings, redis_server):
    client = redis_server.client
    tidings.replay([story("Oil in 1969", "1969-07-20 20:17:00"), *hourly_stories(50)])
    import_watches(tidings, 2)
    monitor = tidings.start("--redis", redis_server.url)
    wait_for(lambda: status(redis_server, "caught_up"), "1")
    for hour, key in enumerate(["hourly:w0", "stream:w1", "watches", "owner"], start=50):
        assert client.delete(f"tidings:{key}")
        add_story(tidings, f"Oil {hour}", hour)
        wait_for(
            lambda: [
                *(client.hlen(f"tidings:{each}") for each in ("hourly:w0", "watches")),
                client.xlen("tidings:stream:w1"),
                client.hexists("tidings:owner", "id"),
            ],
            [hour + 2, 2, hour + 1, True],
        )
    assert "lost rows of watch 'w0'" in monitor.log


def test_a_running_monitor_tells_the_importer_of_a_short_history(tidings, redis_server):
    tidings.replay(hourly_stories(201))
    tidings.start("--redis", redis_server.url)
    text = "".join(f"w{number}\toil\tsource:none\n" for number in range(10_000))
    done = tidings.run("watch", "import", input=text)
    assert "10000 watches get less than the whole history" in done.stderr


def test_late_stories_never_hold_up_the_running_hour(tidings, redis_server):
    watches, hours = 20, 6_000
    tidings.replay(hourly_stories(hours))
    import_watches(tidings, watches)
    tidings.start("--redis", redis_server.url)
    wait_for(lambda: status(redis_server, "caught_up"), "1")
    redis_server.client.config_resetstat()
    started = time.monotonic()
    for number in range(1, 6):
        add_story(tidings, f"Late oil {number}", number)
        add_story(tidings, f"Recent oil {number}", hours - 2)
        add_story(tidings, f"Fresh oil {number}", hours - 1)
        for watch in range(watches):
            newest = redis_server.client.xrevrange(f"tidings:stream:w{watch}", count=2)
            assert [int(row["total"]) for _, row in newest] == [1 + number] * 2
    # A slow machine only raises the allowance. The two seconds are the burst and the recent hours.
    added = calls(redis_server, "xadd")
    assert added < REWRITTEN_PER_SECOND * (time.monotonic() - started + 2)

    wait_for(lambda: status(redis_server, "caught_up"), "1")
    assert status(redis_server, "stale_streams") == "0"
    totals = [1, *[2] * 5, *[1] * (hours - 8), 6, 6]
    for name in ("w0", f"w{watches - 1}"):
        assert [total for _, _, total in stream_of(redis_server, name)] == totals


@pytest.mark.parametrize("running", [True, False])
def test_removing_a_watch_touches_no_other(tidings, redis_server, running):
    option = ("--redis", redis_server.url)
    tidings.replay(hourly_stories(300))
    crowd = add_crowd(tidings, 9_980)
    import_watches(tidings, 20)
    tidings.run("watch", "rm", *crowd, *option)
    if running:
        redis_server.client.hdel("tidings:status", "caught_up")
        tidings.start(*option)
        wait_for(lambda: status(redis_server, "caught_up"), "1")
    redis_server.client.config_resetstat()
    tidings.run("watch", "rm", "w7", *option)
    assert redis_server.client.keys("*w7") == []
    assert [calls(redis_server, each) for each in ("xadd", "xrange", "publish")] == [0, 0, 0]
    assert (status(redis_server, "watches"), len(redis_server.hourly("w8"))) == ("19", 200)


@pytest.mark.parametrize("way", ["rm", "rm beside a monitor", "retain"])
def test_a_full_redis_can_be_made_smaller(tidings, redis_server, way):
    client, option = redis_server.client, ("--redis", redis_server.url)
    tidings.replay(hourly_stories(5_000))
    import_watches(tidings, 8, *option)
    if way == "rm beside a monitor":
        client.hdel("tidings:status", "caught_up")
        monitor = tidings.start(*option)
        wait_for(lambda: status(redis_server, "caught_up"), "1")
    client.config_set("maxmemory", client.info("memory")["used_memory"] * 3 // 4)
    if way == "rm beside a monitor":
        monitor.wait_for_log("OOM")
    if way == "retain":
        tidings.start(*option, "--redis-retain", "10h")
        wait_for(lambda: [len(stream_of(redis_server, f"w{each}")) for each in range(8)], [10] * 8)
    else:
        tidings.run("watch", "rm", *(f"w{each}" for each in range(1, 8)), *option)
        wait_for(lambda: client.keys("tidings:*:w[1-7]"), [])
    tidings.run("replay", "-", *option, input=json_lines([story("Oil", START + 5_000 * HOUR)]))
    wait_for(lambda: stream_of(redis_server, "w0")[-1], ((START + 5_000 * HOUR) * 1000, 1, 1))


# Every clause has to read all the words of a long story, and none matches. That takes seconds.
SLOW = " OR ".join(f"(a* NEAR/{distance} s*)" for distance in range(1, 200))
SLOW_STORIES = 100


def long_stories():
    words = " ".join(f"a{each}" for each in range(3_000))
    body = f"{words} {'x ' * 300} {words.replace('a', 's')}"
    return [story(f"Oil {number}", START, content=body) for number in range(SLOW_STORIES)]


def loading(tidings):
    return {
        row["name"]: row["total"] for row in tidings.rows("watch", "overview") if row["loading"]
    }


def test_a_slow_history_holds_up_nothing_else(tidings, redis_server):
    tidings.replay(long_stories(), "--watch", "oil=oil")
    monitor = tidings.start("--redis", redis_server.url)
    adding = tidings.spawn("watch", "add", "slow", SLOW)
    wait_for(lambda: loading(tidings), {"slow": None})
    assert "1 watch is still being counted" in add_story(tidings, "Fresh oil", 1).stderr
    tidings.run("watch", "add", "fresh", "fresh")
    assert [hits for _, hits, _ in stream_of(redis_server, "oil")] == [SLOW_STORIES, 1]
    assert [hits for _, hits, _ in stream_of(redis_server, "fresh")] == [0, 1]
    assert (loading(tidings), redis_server.hourly("slow")) == ({"slow": None}, {})
    assert status(redis_server, "loading_watches") == "1"
    tidings.run("watch", "rm", "slow")
    adding.wait()

    tidings.spawn("watch", "add", "slow", SLOW)
    wait_for(lambda: loading(tidings), {"slow": None})
    monitor.stop()
    assert redis_server.hourly("slow") == {}


def test_a_watch_that_is_slow_on_new_stories_falls_behind_alone(tidings, redis_server):
    watches = ("--watch", "oil=oil", "--watch", f"slow={SLOW}")
    monitor = tidings.start("--redis", redis_server.url, *watches)
    wait_for(lambda: status(redis_server, "caught_up"), "1")
    (tidings.directory / "long.jsonl").write_text(json_lines(long_stories()))
    tidings.spawn("replay", "long.jsonl")
    wait_for(lambda: [hits for _, hits, _ in stream_of(redis_server, "oil")], [SLOW_STORIES])
    assert loading(tidings) == {"slow": None}
    assert monitor.get("/api/health")[0]["loading_watches"] == 1
