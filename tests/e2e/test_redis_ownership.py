"""A Redis prefix belongs to its data: who is refused it, and who is not."""

import shutil

import pytest

import test_alerts
from harness import free_port, json_lines, story, wait_for
from test_alerts import burst, history
from test_redis import LATE, NINE, OIL, OIL_AND_LATE, STORIES, stream_of
from test_redis_load import HOUR, START, hourly_stories

receiver = test_alerts.receiver
OPTION = "--redis-take-over"
OTHER = ("--data", "other")
UNRELATED = [story("Oil elsewhere", "2021-03-04 05:06:07")]


@pytest.fixture
def redis_option(tidings, redis_server):
    """--redis, for a server in which the default directory has published the watch `oil`."""
    option = ("--redis", redis_server.url)
    tidings.replay(STORIES, "--watch", "oil=oil", *option)
    return option


def forget_owner(tidings, server):
    """Leaves what a release that recorded no owners would have left."""
    assert server.client.delete("tidings:owner")
    (tidings.data / "state/redis").unlink()


def contents(server):
    return {key: server.client.dump(key) for key in server.client.scan_iter()}


def health(monitor):
    return monitor.get("/api/health")[0]


def refusal(tidings, *command):
    return tidings.run(*command, input=json_lines(UNRELATED), status=1).stderr


@pytest.mark.parametrize("recorded", [True, False])
def test_an_unrelated_directory_is_refused_before_anything_changes(
    tidings, redis_server, redis_option, recorded
):
    if not recorded:
        forget_owner(tidings, redis_server)
    before = contents(redis_server)
    run = ("run", "--listen", "127.0.0.1:0")
    for command in [
        ("watch", "add", "x", "x"),
        ("watch", "add", "oil", "oil"),
        ("replay", "-", "--watch", "oil=oil"),
        run,
        (*run, "--watch", "oil=oil"),
    ]:
        assert OPTION in refusal(tidings, *command, *OTHER, *redis_option)
        assert not (tidings.directory / "other").exists()

    tidings.replay(UNRELATED, "--watch", "oil=oil", *OTHER)
    for command in [run, ("watch", "rm", "oil"), ("prune", "--before", "2022-01")]:
        assert OPTION in refusal(tidings, *command, *OTHER, *redis_option)
    assert (tidings.count("oil", *OTHER), len(tidings.rows("watch", "ls", *OTHER))) == (1, 1)

    tidings.data.rename(tidings.directory / "unmounted")
    assert OPTION in refusal(tidings, *run, "--watch", "oil=oil", *redis_option)
    assert contents(redis_server) == before


@pytest.mark.parametrize("recorded", [True, False])
def test_a_sample_of_the_stories_does_not_replace_the_whole(tidings, redis_server, recorded):
    option, stories = ("--redis", redis_server.url), hourly_stories(40)
    tidings.replay(stories, "--watch", "oil=oil", *option)
    if not recorded:
        forget_owner(tidings, redis_server)
    for name, sample in ("first", stories[:20]), ("last", stories[20:]):
        tidings.replay(sample, "--data", name)
        tidings.run("watch", "add", "oil", "oil", "--data", name)
        assert OPTION in refusal(tidings, "watch", "add", "oil", "oil", "--data", name, *option)
    assert len(redis_server.hourly("oil")) == 40
    tidings.replay(stories, "--watch", "oil=oil", *OTHER)
    tidings.run("watch", "add", "gas", "gas", *OTHER, *option)
    assert len(redis_server.hourly("gas")) == 40


@pytest.mark.parametrize("recorded", [True, False])
@pytest.mark.parametrize("moved", [True, False])
def test_the_owner_goes_on_wherever_it_is(tidings, redis_server, redis_option, recorded, moved):
    if not recorded:
        forget_owner(tidings, redis_server)
    if moved:
        tidings.data = tidings.data.rename(tidings.directory / "moved")
    tidings.replay([LATE], *redis_option)
    assert redis_server.hourly("oil") == OIL_AND_LATE
    assert OPTION in refusal(tidings, "watch", "add", "x", "x", *OTHER, *redis_option)


@pytest.mark.parametrize("published_before", [True, False])
def test_a_restored_backup_puts_redis_back(tidings, redis_server, published_before):
    option = ("--redis", redis_server.url)
    tidings.replay(STORIES, "--watch", "oil=oil", *(option if published_before else ()))
    tidings.run("snapshot", "backup")
    tidings.replay([LATE], "--watch", "gas=gas", *option)
    shutil.rmtree(tidings.data)
    shutil.copytree(tidings.directory / "backup", tidings.data)
    tidings.start(*option)
    wait_for(lambda: (redis_server.hourly("oil"), redis_server.hourly("gas")), (OIL, {}))


def test_the_option_hands_a_prefix_over_and_the_old_owner_says_so(
    tidings, redis_server, redis_option
):
    monitor = tidings.start(*redis_option)
    wait_for(lambda: health(monitor)["redis"], "publishing")
    tidings.replay(UNRELATED, "--watch", "x=oil", OPTION, *OTHER, *redis_option)
    wait_for(lambda: health(monitor)["redis"], "refused")
    assert OPTION in health(monitor)["problems"][0]
    assert OPTION in tidings.run("replay", "-", input=json_lines([LATE])).stderr
    monitor.stop()
    assert redis_server.client.hgetall("tidings:watches") == {"x": "oil"}
    assert OPTION in refusal(tidings, "run", "--listen", "127.0.0.1:0", *redis_option)
    tidings.run("watch", "add", "oil", "oil", OPTION, *redis_option)
    assert (redis_server.hourly("oil"), redis_server.hourly("x")) == (OIL_AND_LATE, {})


def test_an_owner_that_lost_an_emptied_redis_still_starts_and_posts_alerts(
    tidings, redis_server, receiver
):
    option = ("--redis", redis_server.url)
    tidings.replay(history(), "--watch", "acme=acme", *option)
    redis_server.client.flushall()
    unrelated = tidings.start(*OTHER, *option)
    wait_for(lambda: health(unrelated)["redis"], "publishing")
    monitor = tidings.start(*option, "--webhook", receiver.url, env={"no_proxy": "*"})
    wait_for(lambda: health(monitor)["redis"], "refused")
    tidings.run("ingest", input=json_lines(burst("Acme")))
    wait_for(lambda: [body["alert"]["watch"] for _, body in receiver.posts], ["acme"])


def test_a_standby_on_the_same_topics_takes_over_and_spares_other_watches(
    tidings, redis_server, mock_kafka
):
    topic, option = mock_kafka.new_topic(), ("--redis", redis_server.url)
    reading = (*mock_kafka.reading(topic), *option, "--watch", "oil=oil")
    mock_kafka.produce(topic, STORIES)
    primary = tidings.start(*reading, "--watch", "gas=gas")
    wait_for(lambda: (redis_server.hourly("oil"), len(redis_server.hourly("gas"))), (OIL, 3))
    elsewhere = ("run", "--listen", "127.0.0.1:0", *mock_kafka.reading(mock_kafka.new_topic()))
    assert OPTION in refusal(tidings, *elsewhere, "--watch", "oil=oil", *OTHER, *option)

    standby = tidings.start(*reading, *OTHER)
    wait_for(lambda: health(standby)["redis"], "standby")
    assert (
        redis_server.client.hget("tidings:status", "publisher") in health(standby)["standby_reason"]
    )
    primary.stop()
    mock_kafka.produce(topic, [LATE])
    wait_for(lambda: redis_server.hourly("oil"), OIL_AND_LATE)
    standby.wait_for_log("only another monitor lists, such as 'gas'")
    assert redis_server.hourly("gas")[NINE] == (1, 2)
    standby.stop()
    tidings.start(*reading)
    wait_for(lambda: redis_server.hourly("gas")[NINE], (1, 3))


def test_a_standby_keeps_the_history_that_it_lacks(tidings, redis_server, mock_kafka):
    client, topic = redis_server.client, mock_kafka.new_topic()
    options = (*mock_kafka.reading(topic), "--redis", redis_server.url, "--watch", "oil=oil")
    stories = hourly_stories(30)
    tidings.replay([*stories[:20], story("Oil profits collapse in a crisis", START + 5 * HOUR)])
    mock_kafka.produce(topic, stories[20:])
    primary = tidings.start(*options)
    wait_for(lambda: len(redis_server.hourly("oil")), 30)
    before = client.hgetall("tidings:hourly:oil")
    standby = tidings.start(*options, *OTHER)
    primary.stop()
    standby.wait_for_log("Redis keeps their rows, such as 20 hours of 'oil'")

    def totals():
        streamed = [total for _, _, total in stream_of(redis_server, "oil")]
        return [total for _, (_, total) in sorted(redis_server.hourly("oil").items())], streamed

    expected = [*[1] * 5, 2, *[1] * 19, 2, *[1] * 4]
    late = [story(f"Late oil {hour}", START + hour * HOUR) for hour in (5, 25)]
    mock_kafka.produce(topic, late)
    wait_for(totals, (expected, expected))
    standby.stop()
    client.delete("tidings:stream:oil")
    standby = tidings.start(*options, *OTHER)
    wait_for(totals, (expected, expected))
    assert len(before.items() - client.hgetall("tidings:hourly:oil").items()) == 1
    standby.stop()

    primary = tidings.start(*options)
    expected[5] = 3
    wait_for(totals, (expected, expected))
    primary.stop()
    tidings.start(*options, *OTHER, OPTION)
    wait_for(totals, ([1, *expected[20:]],) * 2)


def test_a_monitor_that_waits_for_a_free_lease_posts_its_alerts(tidings, redis_server, receiver):
    option = ("--redis", redis_server.url)
    monitor = tidings.start(*option, "--watch", "acme=acme")
    tidings.run("ingest", input=json_lines(history()))
    monitor.stop()
    tidings.data = tidings.data.rename(tidings.directory / "moved")
    behind = ("--brokers", f"127.0.0.1:{free_port()}", "--topic", "news")
    monitor = tidings.start(*option, *behind, "--webhook", receiver.url, env={"no_proxy": "*"})
    wait_for(lambda: health(monitor)["redis"], "standby")
    tidings.run("ingest", input=json_lines(burst("Acme")))
    wait_for(lambda: len(receiver.posts), 1)


def test_backups_and_check_cover_the_state_files(tidings, redis_server, receiver):
    options = ("--redis", redis_server.url, "--redis-retain", "9d", "--watch", "oil=oil")
    monitor = tidings.start(*options, "--webhook", receiver.url)
    tidings.replay(STORIES)
    tidings.run("snapshot", "backup")
    monitor.stop()
    for name in ("redis", "retention", "outbox-default", "posted-default"):
        path = tidings.data / "state" / name
        assert (tidings.directory / "backup/state" / name).read_bytes() == path.read_bytes()
        path.write_bytes(path.read_bytes()[:-1])
        done = tidings.run("check", status=1)
        assert f"state/{name}" in done.stdout + done.stderr
    tidings.run("check", "--repair")
    tidings.replay([LATE], "--redis", redis_server.url)
    assert redis_server.hourly("oil") == OIL_AND_LATE


def test_a_standby_posts_the_alert_of_a_monitor_that_has_just_died(
    tidings, redis_server, mock_kafka, receiver
):
    topic = mock_kafka.new_topic()
    options = (*mock_kafka.reading(topic), "--redis", redis_server.url, "--watch", "acme=acme")
    mock_kafka.produce(topic, history())
    primary = tidings.start(*options)
    wait_for(lambda: redis_server.client.hget("tidings:status", "caught_up"), "1")
    standby = tidings.start(*options, *OTHER, "--webhook", receiver.url, env={"no_proxy": "*"})
    wait_for(lambda: (health(standby)["redis"], health(standby)["caught_up"]), ("standby", True))
    tidings.run("watch", "add", "acme", "acme", *OTHER)
    primary.kill()
    redis_server.client.persist("tidings:lease")
    mock_kafka.produce(topic, burst("Acme"))
    wait_for(lambda: len(standby.get("/api/alerts")), 1)
    assert receiver.posts == []
    redis_server.client.delete("tidings:lease")
    wait_for(lambda: len(receiver.posts), 1)


def test_an_alert_that_is_pending_at_a_restart_is_posted_after_it(tidings, receiver):
    tidings.replay(history(), "--watch", "acme=acme")
    receiver.statuses = [503] * 100
    monitor = tidings.start("--webhook", receiver.url, env={"no_proxy": "*"})
    tidings.run("ingest", input=json_lines(burst("Acme")))
    wait_for(lambda: receiver.posts)
    monitor.stop()
    receiver.statuses = []
    tidings.start("--webhook", receiver.url, env={"no_proxy": "*"})
    wait_for(lambda: receiver.posts[-1][0], 200)
    assert len({body["alert"]["id"] for _, body in receiver.posts}) == 1
