"""An operator's ordinary mistakes: wrong feeds, the wrong user, lost files and silent peers."""

import json
import os
import socket
import subprocess
import urllib.error
from datetime import UTC, datetime, timedelta

import pytest

from browser import Browser
from harness import free_port, json_lines, skip, story, wait_for

SERVICE_USER = 65534
OLD = [story("oil then", "2019-03-01 09:00:00"), story("gas then", "2019-03-02 09:00:00")]
STORIES = [*OLD, story("oil now", desk="energy")]


def problems(monitor):
    return " ".join(monitor.get("/api/health")[0]["problems"])


def start_nodes(tidings, kafka, *topics, count=2):
    options = [*kafka.reading(*topics), "--cluster", "--shards", 2, "--flush-every", "1s"]
    nodes = [tidings.start(*options) for _ in range(count)]

    def shards(node):
        [health] = node.get("/api/health")
        return health["ready"] and sum(each["topic"] not in topics for each in health["partitions"])

    wait_for(lambda: [shards(node) for node in nodes], [2 // count] * count)
    return nodes


def found_cluster(tidings):
    tidings.start("-b", f"127.0.0.1:{free_port()}", "-t", "t", "--cluster", "--shards", 2).stop()


def live_stories(count, hours_ahead):
    now = datetime.now(UTC) + timedelta(hours=hours_ahead)
    return [story(f"{hours_ahead} {number}", f"{now:%F %T}") for number in range(count)]


@pytest.mark.parametrize("cluster", [False, True])
def test_a_feed_of_rejects_or_of_future_times_is_a_problem_until_it_stops(
    tidings, real_kafka, cluster
):
    good, bad = topics = real_kafka.new_topic(), real_kafka.new_topic()
    if cluster:
        monitors = start_nodes(tidings, real_kafka, *topics)
        wait_for(
            lambda: [len(each.get("/api/health")[0]["partitions"]) for each in monitors], [2, 2]
        )
    else:
        monitors = [tidings.start(*real_kafka.reading(*topics))]
    real_kafka.produce(good, ["broken", *live_stories(20, 8)])
    real_kafka.produce(bad, [{"title": "no time"}] * 30)
    for monitor in monitors:
        wait_for(lambda m=monitor: f"{bad}[0]@0: no time" in problems(m))
        wait_for(lambda m=monitor: "--input-tz" in problems(m))
        assert good not in problems(monitor)
        monitor.wait_for_log("--input-tz")

    real_kafka.produce(bad, [{"title": "no time"}] * 30 + live_stories(20, 0))
    for monitor in monitors:
        wait_for(lambda m=monitor: problems(m), "")
        assert monitor.log.count("--input-tz") == 1
    assert sum(monitor.log.count(f"{bad}[0]@0: no time") for monitor in monitors) == 1
    assert sum(monitor.log.count("every message") for monitor in monitors) == 1


def test_the_dashboard_shows_a_topic_of_rejects(tidings, mock_kafka):
    topic = mock_kafka.new_topic()
    mock_kafka.produce(topic, ["<b>not JSON</b>"] * 5)
    monitor = tidings.start(*mock_kafka.reading(topic))
    browser = Browser()
    try:
        browser.open(monitor.url)
        browser.expect_part("#problems", f"every message of the topic {topic} is rejected")
        browser.expect("#connection", "Trouble")
    finally:
        browser.driver.quit()


def everything_in(directory):
    return [directory, *directory.rglob("*")]


@pytest.mark.parametrize("cluster", [False, True])
def test_what_root_creates_belongs_to_the_owner_of_the_directory(tidings, cluster):
    if os.geteuid() != 0:
        skip("only root can create files for another user")
    tidings.data.mkdir()
    os.chown(tidings.data, SERVICE_USER, SERVICE_USER)
    if cluster:
        found_cluster(tidings)
    tidings.replay([*STORIES, {"title": "no time"}], "--watch", "crude=oil", status=3)
    if not cluster:
        tidings.start().kill()
    owners = {
        path: (path.stat().st_uid, path.stat().st_gid) for path in everything_in(tidings.data)
    }
    assert owners == dict.fromkeys(owners, (SERVICE_USER, SERVICE_USER))


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_root_gives_away_no_file_that_is_linked_into_the_directory(tidings, link):
    if os.geteuid() != 0:
        skip("only root can create files for another user")
    tidings.data.mkdir()
    os.chown(tidings.data, SERVICE_USER, SERVICE_USER)
    outside = tidings.directory / "outside"
    outside.touch()
    link(outside, tidings.data / "lock")
    tidings.run("replay", "-", input=json_lines(STORIES), status=None)
    assert outside.stat().st_uid == 0


def test_no_file_is_created_or_grown_through_a_link(tidings):
    tidings.replay(OLD)
    outside = tidings.directory / "outside"
    [reserve] = tidings.data.rglob("reserve")
    reserve.unlink()
    reserve.symlink_to(outside)
    tidings.replay(STORIES)
    (tidings.data / "lock").unlink()
    (tidings.data / "lock").symlink_to(outside)
    assert "lock" in tidings.run("compact", status=1).stderr
    assert not outside.exists()


def test_only_leases_are_deleted_from_the_folder_of_leases(tidings):
    found_cluster(tidings)
    for part in range(2):
        tidings.replay([story(f"{part} {number}") for number in range(20)])
    (tidings.data / "readers").mkdir(exist_ok=True)
    notes, lapsed = (tidings.data / "readers" / name for name in ("notes", "dead.lease"))
    for path in notes, lapsed:
        path.touch()
        os.utime(path, (1, 1))
    tidings.run("compact")
    assert (notes.exists(), lapsed.exists()) == (True, False)


def test_readyz_says_why_a_monitor_is_not_ready(tidings):
    monitor = tidings.start("-b", f"127.0.0.1:{free_port()}", "-t", "t")
    with pytest.raises(urllib.error.HTTPError) as refusal:
        monitor.fetch("/readyz")
    assert refusal.value.read() == b"catching up with the live sources\n"


@pytest.mark.parametrize("begin", ["replay", "watch", "cluster"])
def test_new_directories_and_backups_are_closed_to_other_users(tidings, begin):
    if begin == "watch":
        tidings.run("watch", "add", "crude", "oil")
    if begin == "cluster":
        found_cluster(tidings)
    tidings.replay(STORIES, "--watch", "gas=gas")
    tidings.run("snapshot", "backup")
    paths = everything_in(tidings.data) + everything_in(tidings.directory / "backup")
    assert [path for path in paths if path.stat().st_mode & 0o007] == []


def test_a_group_that_may_write_the_directory_may_write_what_is_new_in_it(tidings):
    tidings.replay(OLD)
    tidings.data.chmod(0o770)
    tidings.replay(STORIES)
    for path in everything_in(tidings.data / "2023-10"):
        assert path.stat().st_mode & 0o066 == 0o060


@pytest.mark.parametrize("kind", ["missing", "cut short", "cluster"])
def test_a_lost_segment_fails_only_the_queries_that_need_it(tidings, request, kind):
    if kind == "cluster":
        kafka = request.getfixturevalue("real_kafka")
        topic = kafka.new_topic()
        start_nodes(tidings, kafka, topic, count=1)[0].stop()
    more = [story(f"old {number}", "2019-03-03 09:00:00") for number in range(9)]
    tidings.replay([*STORIES, *more, *more], "--tag", "desk=desk")
    segment = next(tidings.data.rglob("2019-03/*.segment"))
    contents = segment.read_bytes()
    segment.unlink()
    if kind == "cut short":
        segment.write_bytes(contents[:100])

    def ask():
        for question in ("count", "ratio", "search", "export"):
            assert tidings.rows(question, "oil desk:energy", "--from", "2023")
            assert segment.name in tidings.run(question, "oil", status=1).stderr
        assert tidings.rows("search", "oil", "--from", "2023", "--sort", "relevance")

    ask()
    [monitor] = (
        start_nodes(tidings, kafka, topic, count=1) if kind == "cluster" else [tidings.start()]
    )
    ask()
    wait_for(lambda: segment.name in problems(monitor))
    tidings.replay([story("new", guid="new")])
    monitor.stop()
    segment.write_bytes(contents)
    assert tidings.count() == len(STORIES) + len(more) + 1


@pytest.mark.parametrize("kind", ["missing", "overwritten"])
def test_watches_go_on_for_the_hours_that_are_intact(tidings, redis_server, kind):
    publishing = ("--redis", redis_server.url)
    tidings.replay([story("oil too", "2019-03-01 09:30:00")])
    intact = set(tidings.data.rglob("*.segment"))
    texts = [" ".join(f"oil w{i}x{j}" for j in range(300)) for i in range(50)]
    old = [story(f"old {i}", "2019-03-01 09:10:00", body=text) for i, text in enumerate(texts)]
    tidings.replay([*old, *STORIES], "--watch", "crude=oil", "--watch", "fuel=gas", *publishing)
    published = redis_server.hourly("crude")
    [segment] = set(tidings.data.glob("2019-03/*.segment")) - intact
    contents = segment.read_bytes()
    segment.unlink()
    if kind == "overwritten":
        segment.write_bytes(contents[:4096] + bytes(len(contents) - 4096))

    tidings.run("watch", "add", "fuel", "oil")
    monitor = tidings.start(*publishing)
    tidings.replay([story("more oil", "2023-10-01 10:00:00")])
    *_, last = sorted(published)
    recent = {last: (1, 1), last.replace("T09", "T10"): (1, 1)}
    wait_for(lambda: redis_server.hourly("crude"), published | recent)
    wait_for(lambda: redis_server.hourly("fuel"), recent)
    assert redis_server.client.xlen("tidings:stream:crude") >= len(published) + 1
    assert {(row["hits"], row["error"]) for row in tidings.rows("watch", "overview")} == {(2, None)}
    wait_for(lambda: segment.name in problems(monitor))

    tidings.run("check", "--repair", status=None)
    for watch in "crude", "fuel":
        wait_for(lambda name=watch: redis_server.hourly(name), {min(published): (1, 1)} | recent)


def test_the_overview_gives_no_number_for_a_day_with_a_lost_segment(tidings):
    tidings.replay([story("oil before", "2023-09-30 23:00:00"), *STORIES], "--watch", "crude=oil")
    next(tidings.data.glob("2023-09/*.segment")).unlink()
    assert "watches skip the hours" in tidings.run("watch", "overview").stderr
    tidings.start()
    [row] = tidings.rows("watch", "overview")
    assert row["hits"] is None and "damaged segment" in row["error"]


def test_a_cluster_keeps_replaced_segments_while_a_command_reads_them(tidings):
    found_cluster(tidings)
    for part in range(2):
        tidings.replay([story(f"{part} {number}", summary="word " * 200) for number in range(300)])
    before = set(tidings.data.rglob("*.segment"))
    with subprocess.Popen(
        tidings.command(["export"]), env=tidings.environment(), stdout=subprocess.PIPE
    ) as export:
        export.stdout.readline()
        tidings.run("compact")
        assert before < set(tidings.data.rglob("*.segment"))
        assert len(export.stdout.readlines()) == 599
    tidings.run("compact")
    assert not before & set(tidings.data.rglob("*.segment"))


def test_running_nodes_delete_pruned_segments_after_a_while(tidings, real_kafka):
    start_nodes(tidings, real_kafka, real_kafka.new_topic())
    tidings.replay(
        [story(f"month {month}", f"2019-{month:02}-01 09:00:00") for month in range(1, 9)]
    )
    assert tidings.rows("prune", "--before", "2020")[0]["months"] == 8
    wait_for(lambda: list(tidings.data.rglob("*.segment")), [])


def test_timeout_bounds_the_wait_for_a_node_that_never_answers(tidings):
    found_cluster(tidings)
    tidings.replay(STORIES)
    [path] = (tidings.data / "shard-001/owners").iterdir()
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        path.write_text(json.dumps({**json.loads(path.read_text()), "url": url}))
        message = tidings.run("count", "oil", "--timeout", "500ms", status=1).stderr
    assert "the time ran out while waiting for shard 1" in message
