"""A Redis prefix belongs to its data: who is refused it, and who is not."""

import shutil

import pytest

import test_alerts
from harness import json_lines, story, wait_for
from test_alerts import burst, history
from test_redis import LATE, NINE, OIL, OIL_AND_LATE, STORIES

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
