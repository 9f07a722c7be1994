"""The rules of alerts, with the real tone model: live, across restarts, and in `spikes`."""

import json
import time

import pytest

from harness import json_lines, story, wait_for

HOUR = 3600
DAY = 24 * HOUR
PAST = 1_700_006_400  # a midnight
FRIENDLY = [
    "Acme wins an award for its excellent new anvil",
    "Acme celebrates as its new anvil wins a top award",
    "Praise and an award for the superb new Acme anvil",
]
EXPLOSION = [
    f"Deadly explosion at Acme factory kills {number} workers in horrific disaster"
    for number in range(2, 14)
]


def background(end, about_acme=0):
    """Ten days of a story every ten minutes, of which every `about_acme`th is about Acme."""
    for number, at in enumerate(range(end - 10 * DAY, end, 600)):
        is_hit = about_acme and number % about_acme == 0
        title = f"{FRIENDLY[number % 3]} {number}" if is_hit else f"Rain {number}"
        yield story(title, at, mediaSource=f"Source {number % 7}")


def told(titles, start, apart=1):
    return [
        story(title, start + apart * number, mediaSource=f"Source {number}")
        for number, title in enumerate(titles)
    ]


def reasons(alerts):
    return [(alert["kind"], alert["escalation"]) for alert in alerts]


def titles(alert):
    return [each["title"] for each in alert["stories"]]


def raised(monitor):
    return monitor.get("/api/alerts")[::-1]


def test_friendly_stories_do_not_silence_an_explosion(tidings):
    start = int(time.time()) - HOUR
    tidings.replay(background(start), "--watch", "acme=acme")
    monitor = tidings.start()
    tidings.run("ingest", input=json_lines(told(FRIENDLY, start)))
    wait_for(lambda: reasons(raised(monitor)), [("spike", None)])
    tidings.run("ingest", input=json_lines(told(EXPLOSION, start + 600)))
    wait_for(lambda: reasons(raised(monitor)), [("spike", None), ("tone", "turned")])
    first, second = alerts = raised(monitor)
    assert set(titles(first)) <= set(FRIENDLY) and set(titles(second)) <= set(EXPLOSION)
    past = [alert | {"id": None, "watch": None} for alert in tidings.rows("spikes", "acme")]
    assert [alert | {"id": None, "watch": None} for alert in alerts] == past

    tidings.run("watch", "add", "acme", "anvil", "--where", "source:Wire")
    assert raised(monitor) == alerts


def test_an_alert_that_is_dated_later_does_not_silence_an_explosion(tidings):
    """The feed with the explosion is slow, or the friendly one names the wrong zone."""
    now = int(time.time())
    tidings.replay(background(now - 3 * HOUR), "--watch", "acme=acme")
    monitor = tidings.start()
    tidings.run("ingest", input=json_lines(told(FRIENDLY, now + 8 * HOUR)))
    wait_for(lambda: reasons(raised(monitor)), [("spike", None)])
    monitor.stop()
    monitor = tidings.start()
    tidings.run("ingest", input=json_lines(told(EXPLOSION[:4], now - 2 * HOUR)))
    wait_for(lambda: reasons(raised(monitor)), [("spike", None), ("tone", "turned")])
    assert set(titles(raised(monitor)[1])) <= set(EXPLOSION)


def test_bad_news_at_the_usual_volume_is_a_tone_alert(tidings):
    rain = [story(f"Rain {at}", at) for at in range(PAST, PAST + 12 * HOUR, 700)]
    tidings.replay([*background(PAST, about_acme=6), *rain, *told(EXPLOSION[:8], PAST, HOUR)])
    [alert] = tidings.rows("spikes", "acme")
    assert alert["kind"] == "tone" and set(titles(alert)) <= set(EXPLOSION)
    assert alert["negative"] >= 3 > alert["expected_negative"]
    assert alert["hits"] < 2 * alert["expected"]
    assert tidings.rows("spikes", "acme", "--alert", "tone") == [alert]
    assert tidings.rows("spikes", "acme", "--alert", "spike") == []


def test_an_alert_leads_with_its_cause_and_knows_no_later_story(tidings):
    before = ["Acme avatars, Acme stickers and Acme hats: Acme", "A museum shows an old Acme sign"]
    crash = [
        "Acme shares crash after quarterly profit warning",
        "ACME shares crash after quarterly profit warning!",
        "Profit warning sends Acme shares into a crash",
        "Quarterly profit warning: why Acme shares crash",
    ]
    tidings.replay([*background(PAST), *told(before, PAST), *told(crash, PAST + 60, apart=0)])
    [alert] = tidings.rows("spikes", "acme")
    assert alert["fired_at"] == "2023-11-15T00:01:00Z"
    assert len(titles(alert)) == 3 and set(titles(alert)) <= set(crash)
    assert not set(crash[:2]) <= set(titles(alert))

    tidings.replay(told([f"Acme avatars {number}" for number in range(99)], PAST + 61))
    assert tidings.rows("spikes", "acme")[0] == alert


def test_copies_of_one_story_do_not_make_a_slight_rise_a_spike(tidings):
    rain = [story(f"Rain {at}", at) for at in range(PAST, PAST + 500, 100)]
    tidings.replay([*background(PAST, about_acme=40), *rain])
    tidings.replay(told(["Acme avatars, copied"] * 3, PAST + 500))
    tidings.replay(told([f"Acme news {number}" for number in range(3)], PAST + 500))
    assert tidings.rows("spikes", "acme", "--where", "NOT copied")
    assert not tidings.rows("spikes", "acme", "--where", "NOT news")


@pytest.mark.parametrize("key", ["id", "guid"])
def test_every_tells_the_entries_of_a_live_page_from_an_edit(tidings, key):
    now = int(time.time())
    first = ["Acme opens a plant in Ohio", "Explosion kills three at Acme mine", "Acme names chief"]
    page = [story(first[i], now, newsUrl="http://a.test/live") | {key: f"e{i}"} for i in range(2)]
    flash = {"createTime": now, "mediaSource": "Wire", key: "flash", "title": first[2]}
    tidings.run("watch", "add", "acme", "acme", "--alert", "every")
    monitor = tidings.start()

    def reported():
        return sorted(title for alert in raised(monitor) for title in titles(alert))

    tidings.run("ingest", input=json_lines([*page, flash]))
    wait_for(reported, sorted(first))
    edit = flash | {"title": "Acme names Jane Roe as chief"}
    tidings.run("ingest", input=json_lines([edit, story("Acme is last", now + 1)]))
    # A restart spares the wait for the next batch.
    monitor.stop()
    monitor = tidings.start()
    wait_for(reported, sorted([*first, "Acme is last"]))


def test_settings_are_kept_by_every_way_of_adding_a_watch(tidings):
    own = {"alert": ["tone", "every"], "sensitivity": "low", "notify": ["pr", "risk"]}
    options = ["--alert=every", "--alert=tone", "--sensitivity=low", "--notify=pr", "--notify=risk"]
    tidings.run("watch", "add", "a", "acme", *options)
    tidings.run("watch", "add", "b", "oil", env={"TIDINGS_SENSITIVITY": "high"})
    usual = {"alert": ["spike", "tone"], "sensitivity": None, "notify": None}
    expected = [
        {"name": "a", "query": "acme", "where": None} | own,
        {"name": "b", "query": "oil", "where": None} | usual,
    ]
    for style in ("json", "csv", "tsv"):
        saved = tidings.run("watch", "ls", "--format", style).stdout
        tidings.run("watch", "rm", "a", "b")
        tidings.run("watch", "import", input=saved)
        assert tidings.rows("watch", "ls") == expected
    monitor = tidings.start("--watch", "a=acme")
    assert monitor.get("/api/watch/ls") == expected
    tidings.run("watch", "add", "b", "oil", *options, "--server", monitor.url)
    assert monitor.get("/api/watch/ls")[1] == expected[1] | own


@pytest.mark.parametrize("option", ["--alert=loud", "--sensitivity=0", "--notify=http://s3cret"])
def test_wrong_settings_are_refused(tidings, option):
    done = tidings.run("watch", "add", "a", "acme", option, status=2)
    assert option.split("=")[0] in done.stderr and "s3cret" not in done.stderr


def test_what_came_while_the_monitor_was_down_is_raised_once(tidings, mock_kafka):
    start = int(time.time()) - HOUR
    tidings.replay(background(start), "--watch", "acme=acme", "--watch", "hooli=hooli")
    tidings.run("watch", "add", "globex", "globex", "--alert", "every")
    topic = mock_kafka.new_topic()
    monitor = tidings.start(*mock_kafka.reading(topic))
    wait_for(lambda: monitor.get("/api/health")[0]["caught_up"])
    monitor.kill()
    tidings.replay(told([f"Hooli from an archive {number}" for number in range(9)], start))
    mock_kafka.produce(topic, told(FRIENDLY, start))
    for number in range(2):
        mock_kafka.produce(topic, [story(f"Globex story {number}", start + number)])
        monitor = tidings.start(*mock_kafka.reading(topic))
        expected = ["acme", *["globex"] * (number + 1)]
        wait_for(lambda now=monitor: sorted(alert["watch"] for alert in raised(now)), expected)
        monitor.kill()
    batches = [alert for alert in tidings.rows("alerts") if alert["kind"] == "story"]
    assert [titles(alert) for alert in batches] == [["Globex story 1"], ["Globex story 0"]]


def test_an_escalation_reaches_redis_after_an_outage(tidings, redis_server):
    start = int(time.time()) - HOUR
    tidings.replay(background(start), "--watch", "acme=acme")
    monitor = tidings.start("--redis", redis_server.url)
    tidings.run("ingest", input=json_lines(told(FRIENDLY, start)))
    wait_for(lambda: redis_server.client.xlen("tidings:alerts"), 1)
    monitor.stop()
    monitor = tidings.start()
    tidings.run("ingest", input=json_lines(told(EXPLOSION, start + 600)))
    wait_for(lambda: len(raised(monitor)), 2)
    monitor.stop()
    tidings.start("--redis", redis_server.url)
    wait_for(lambda: redis_server.client.xlen("tidings:alerts"), 2)
    _, fields = redis_server.client.xrange("tidings:alerts")[1]
    assert (fields["kind"], fields["escalation"]) == ("tone", "turned")
    assert json.loads(fields["stories"])[0]["title"] in EXPLOSION


def test_a_cluster_raises_each_story_once_across_a_failover(tidings, real_kafka):
    topic = real_kafka.new_topic(2)
    options = (*real_kafka.reading(topic), "--cluster", "--shards", 2)
    nodes = [tidings.start(*options)]
    tidings.run("watch", "add", "acme", "acme", "--alert", "every", "--server", nodes[0].url)
    now = int(time.time())

    def reported(node):
        return sorted(title for alert in raised(node) for title in titles(alert))

    wait_for(lambda: nodes[0].get("/api/health")[0]["caught_up"])
    real_kafka.produce(topic, told(FRIENDLY[:1], now))
    wait_for(lambda: reported(nodes[0]), FRIENDLY[:1])
    real_kafka.produce(topic, told(FRIENDLY[1:], now + 1))
    nodes.append(tidings.start(*options))
    nodes[0].stop()
    wait_for(lambda: reported(nodes[1]), sorted(FRIENDLY))
