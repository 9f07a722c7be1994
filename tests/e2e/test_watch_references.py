"""watch:NAME in queries, filters and other watches."""

import time

import pytest

from harness import story, wait_for

HOUR = "2023-10-01T09:00:00Z"
NEWS = [
    story("Oil soars"),
    story("Crude falls", mediaSource="Post"),
    story("Gas is cheap"),
    story("Olive oil is dear", mediaSource="Post"),
]


def add(tidings, *watches, status=0):
    """Imports lines of NAME=QUERY, and returns the message."""
    return tidings.run("watch", "import", input="\n".join(watches), status=status).stderr


def listed(tidings):
    return {row["name"]: row["query"] for row in tidings.rows("watch", "ls")}


@pytest.fixture
def news(tidings):
    tidings.replay(NEWS)
    add(tidings, "fuel=watch:oil OR gas", "oil=(oil OR crude) -olive")
    return tidings


def test_any_query_or_filter_may_name_a_watch(news):
    assert news.count("watch:fuel") == 3
    assert news.rows("count", "falls", "--where", "watch:oil", "--where", "*")[0]["total"] == 2
    assert [row["query"] for row in news.rows("ratio", "-watch:oil")] == ["-watch:oil"]
    assert [row["title"] for row in news.rows("search", "watch:oil NEAR/1 falls")] == [
        "Crude falls"
    ]
    assert news.rows("explain", "watch:oil")[0]["text"] == "(oil OR crude) AND NOT olive"
    news.run("watch", "add", "post", "*", "--where", "watch:oil source:Post")
    assert news.count("watch:post") == 1
    entries = news.rows("digest", "--from", "2023-10", "--to", "2023-11", "--where", "-watch:post")
    assert {row["name"]: row["hits"] for row in entries} == {"fuel": 2, "oil": 1, "post": 0}
    assert news.start().get("/api/count", q="watch:fuel")[0]["hits"] == 3
    assert news.rows("remove", "watch:post", "--yes")[0]["removed"] == 1
    assert (news.count("crude"), news.count()) == (0, 3)
    message = news.run("count", "gas watch:Oil", status=2).stderr
    assert "no watch named 'Oil'" in message and "\n  gas watch:Oil\n            ^\n" in message


def test_an_edit_that_would_break_a_watch_is_refused_whole(news):
    add(news, "close=watch:oil NEAR/3 falls")
    before = listed(news)
    assert "oil → fuel → oil" in add(news, "new=rain", "oil=watch:fuel", status=2)
    assert "circle" in news.run("watch", "add", "oil", "*", "--where", "watch:oil", status=2).stderr
    assert "no watch named 'coal'" in add(news, "fuel=watch:coal", status=2)
    assert "watch 'close'" in add(news, "oil=oil AND crude", status=2)
    assert "'close', 'fuel'" in news.run("watch", "rm", "oil", status=2).stderr
    assert listed(news) == before
    news.run("watch", "rm", "oil", "close", "fuel")
    assert listed(news) == {}


@pytest.mark.parametrize("running", [False, True])
def test_a_change_carries_through_to_redis(news, redis_server, running):
    redis = ("--redis", redis_server.url)
    if running:
        news.start(*redis)
    news.run("watch", "add", "top", "watch:fuel", *redis)
    news.run("watch", "add", "within", "soars", "--where", "watch:oil", *redis)
    assert redis_server.hourly("top") == {HOUR: (3, 4)}
    assert redis_server.hourly("within") == {HOUR: (1, 2)}
    news.run("watch", "add", "oil", "crude", *redis)
    assert redis_server.hourly("top") == redis_server.hourly("fuel") == {HOUR: (2, 4)}
    assert redis_server.hourly("within") == {HOUR: (0, 1)}
    assert redis_server.client.hget("tidings:watches", "top") == listed(news)["top"] == "watch:fuel"


def test_a_change_carries_through_to_alerts(tidings, mock_kafka):
    now = int(time.time())
    tidings.replay([story(f"Rain {at}", at) for at in range(now - 10 * 24 * 3600, now, 600)])
    add(tidings, "brand=acme", "trouble=watch:brand falls")
    topic = mock_kafka.new_topic()
    monitor = tidings.start(*mock_kafka.reading(topic))
    wait_for(lambda: monitor.get("/api/health")[0]["ready"])

    def burst(name, verb):
        sources = ("Wire", "Post", "Times", "Herald")
        titles = {each: f"{name} {verb} {each}" for each in sources}
        mock_kafka.produce(topic, [story(t, now, mediaSource=s) for s, t in titles.items()])

    def alerted(watch):
        spikes = [row for row in monitor.get("/api/alerts") if row.get("kind", "spike") == "spike"]
        return sorted({row["query"] for row in spikes if row["watch"] == watch})

    burst("Acme", "falls")
    wait_for(lambda: alerted("trouble"), ["(acme) falls"])
    add(tidings, "brand=globex")
    burst("Globex", "falls")
    wait_for(lambda: alerted("trouble"), ["(acme) falls", "(globex) falls"])


def test_a_cluster_follows_a_change_made_on_any_node(tidings, real_kafka, redis_server):
    topic = real_kafka.new_topic(2)
    options = (*real_kafka.reading(topic), "--cluster", "--shards", 2, "--redis", redis_server.url)
    options += ("--watch", "fuel=watch:oil OR gas", "--watch", "oil=oil")
    real_kafka.produce(topic, NEWS)
    nodes = [tidings.start(*options) for _ in range(2)]
    wait_for(lambda: redis_server.hourly("fuel"), {HOUR: (3, 4)})
    for node, query, hits in zip(nodes, ("crude", "oil OR crude"), (2, 4), strict=True):
        server = ("--server", node.url)
        tidings.run("watch", "add", "oil", query, *server)
        wait_for(lambda: redis_server.hourly("fuel"), {HOUR: (hits, 4)})
    for node in nodes:
        asked = ("count", "watch:fuel", "--watches", "--server", node.url, "--format", "csv")
        wait_for(lambda asked=asked: tidings.run(*asked, status=None).stdout.count(",4,4,1"), 2)
