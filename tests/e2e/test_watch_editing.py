"""What a client needs in order to edit, list and download watches."""

import codecs
import csv
import http.client
import io
import json
import re
import urllib.parse

import pytest

from harness import TIMEOUT, free_port, story, wait_for

HOUR = "2023-10-01T09:00:00Z"
NEWS = [
    story("Oil soars"),
    story("Crude falls", mediaSource="Post"),
    story("Gas is cheap"),
    story("Цены на нефть растут", mediaSource="Post"),
]


def send(monitor, path, **parameters):
    connection = http.client.HTTPConnection(
        urllib.parse.urlsplit(monitor.url).netloc, None, TIMEOUT
    )
    method = "GET" if path == "events" else "POST"
    connection.request(method, f"/api/{path}?{urllib.parse.urlencode(parameters, doseq=True)}")
    return connection.getresponse()


def add(monitor, **parameters):
    """The status and the reply of watch/add."""
    with send(monitor, "watch/add", **parameters) as reply:
        return reply.status, json.load(reply)


def listed(tidings):
    return {row["name"]: row["query"] for row in tidings.rows("watch", "ls")}


@pytest.fixture
def news(tidings):
    tidings.replay(NEWS, "--watch", "oil=oil", "--watch", "gas=gas")
    return tidings


def test_an_edit_of_a_watch_that_has_changed_meanwhile_is_refused(news):
    monitor = news.start()
    (row,) = monitor.get("/api/watch/ls", name="oil")
    edit = {"name": "oil", "q": "crude", "replace": "oil", "was": json.dumps(row)}
    for change in (["brent"], ["oil", "--where=source:Post"], ["oil", "--alert=none"]):
        news.run("watch", "add", "oil", *change)
        assert add(monitor, **edit) == (409, {"error": "watch 'oil' has been changed meanwhile"})
    for wrong in ({"was": "{"}, {"replace": ""}):
        status, reply = add(monitor, **edit | wrong)
        assert status == 400 and "--was" in reply["error"]
    news.run("watch", "add", "oil", "oil")
    assert add(monitor, **edit)[0] == 200
    assert listed(news)["oil"] == "crude"


def test_an_edit_outlasts_a_restart_until_the_watch_option_changes(news):
    monitor = news.start("--watch=oil=crude")
    assert listed(news)["oil"] == "crude"
    assert add(monitor, name="oil", q="brent", replace="oil")[0] == 200
    monitor.stop()
    monitor = news.start("--watch=oil=crude")
    assert listed(news)["oil"] == "brent"
    assert "watch 'oil' stays as it was edited" in monitor.log
    monitor.stop()
    news.start("--watch=oil=crude", "--where=source:Post")
    assert listed(news)["oil"] == "crude"


def test_no_lag_is_published_while_kafka_is_out_of_reach(tidings, mock_kafka, redis_server):
    def lags():
        status = redis_server.client.hgetall("tidings:status")
        samples = re.findall(r"^tidings_kafka_lag\S* (.*)", monitor.fetch("/metrics"), re.M)
        return status and (status.get("lag"), set(samples))

    topic = mock_kafka.new_topic()
    mock_kafka.call("broker_set_down", 1)
    monitor = tidings.start(*mock_kafka.reading(topic), "--redis", redis_server.url)
    assert wait_for(lags) == (None, set())
    mock_kafka.call("broker_set_up", 1)
    wait_for(lags, ("0", {"0"}))
    mock_kafka.call("broker_set_down", 1)
    wait_for(lags, (None, set()))


def test_an_edit_changes_everything_or_nothing_and_overwrites_no_other_watch(news):
    monitor = news.start()
    taken = (409, {"error": "there is already a watch named 'gas'"})
    assert add(monitor, name="gas", q="crude", new="true") == taken
    assert add(monitor, name="gas", q="crude", replace="oil") == taken
    assert add(monitor, name="coal", q="coal", replace="coal")[0] == 404
    for fault in ({"name": "a=b"}, {"q": "(oil"}, {"where": "(Post"}, {"q": "watch:nothing"}):
        status, reply = add(monitor, **{"name": "crude", "q": "crude", "replace": "oil"} | fault)
        assert (status, reply["parameter"]) == (400, *fault)
    assert add(monitor, name="crude", q="watch:oil", replace="oil")[0] == 400
    assert listed(news) == {"gas": "gas", "oil": "oil"}

    settings = {"where": "source:Post", "alert": ["every"], "sensitivity": "high", "notify": ["a"]}
    assert add(monitor, name="crude", q="crude", replace="oil", **settings)[0] == 200
    assert add(monitor, name="gas", q="gas OR lng", replace="gas")[0] == 200
    assert add(monitor, name="coal", q="coal", new="true")[0] == 200
    assert listed(news) == {"coal": "coal", "crude": "crude", "gas": "gas OR lng"}
    assert news.rows("watch", "ls", "crude") == [{"name": "crude", "query": "crude", **settings}]


def test_a_watch_that_others_use_keeps_its_name(news):
    news.run("watch", "add", "fuel", "watch:oil OR watch:gas")
    refusal = news.run("watch", "add", "crude", "crude", "--replace", "oil", status=1).stderr
    assert "'oil' cannot be renamed, because other watches use it: 'fuel'" in refusal
    news.run("watch", "add", "oil", "oil OR crude", "--replace", "oil")
    assert news.count("watch:fuel") == 3


@pytest.mark.parametrize("running", [True, False])
def test_redis_follows_a_new_name(news, redis_server, running):
    option = ("--redis", redis_server.url)
    if running:
        news.start(*option)
    news.run("watch", "add", "oil", "oil", *option)
    assert redis_server.hourly("oil") == {HOUR: (1, 4)}
    news.run("watch", "add", "crude", "oil OR crude", "--replace", "oil", *option)
    assert redis_server.hourly("crude") == {HOUR: (2, 4)}
    wait_for(lambda: redis_server.client.keys("*:oil"), [])


def test_other_clients_hear_when_only_the_alerts_of_a_watch_change(news):
    monitor = news.start()
    before = monitor.get("/api/health")[0]["revisions"]
    with send(monitor, "events") as stream:
        add(monitor, name="oil", q="oil", alert="none", replace="oil")
        beats = 0
        while (line := stream.readline()) != b"event: watches\n":
            beats += line == b"event: health\n"
            assert line and beats < 5
    assert monitor.get("/api/health")[0]["revisions"]["watches"] != before["watches"]


def test_a_watch_has_its_share_while_its_history_is_counted(tidings):
    # Only the old stories have these words, and every clause must read all of each. That is slow.
    words = " ".join(f"a{each}" for each in range(3_000))
    body = f"{words} {'x ' * 300} {words.replace('a', 's')}"
    slow = " OR ".join(f"(a* NEAR/{distance} s*)" for distance in range(1, 200))
    old = [story(f"Old {each}", "2023-01-01 00:00:00", content=body) for each in range(300)]
    tidings.replay([*old, story("Oil"), story("Oil up", mediaSource="Post"), story("Corn")])
    monitor = tidings.start()
    add(monitor, name="oil", q=f"oil OR {slow}", where="source:Wire", background="true")

    def counted():
        (row,) = monitor.get("/api/watch/overview", name="oil", sparkline="true")
        return row["total"] and row

    row = wait_for(counted)
    assert (row["loading"], row["tone"], row["surprise"]) == (True, None, None)
    assert (row["time"], row["hits"], row["total"], row["ratio"]) == (HOUR, 1, 2, 0.5)
    assert row["sparkline"] == [[0, 0]] * 167 + [[1, 2]]


def test_the_overview_gives_every_watch_that_is_named(news):
    news.run("watch", "import", input="".join(f"w{each}=oil\n" for each in range(300)))
    names = [f"w{each}" for each in range(150, 300)]
    rows = news.rows("watch", "overview", *names, "gone", "w150")
    assert [(row["name"], row["hits"]) for row in rows] == [(name, 1) for name in names]


def test_chosen_watches_and_a_query_download_for_excel(news):
    names = ["Russia, Ukraine", "-oil", '"石油"']
    for name in names:
        news.run("watch", "add", "--where", "source:Post", "--", name, "crude")
    with send(news.start(), "ratio", q="=Oil", watch=names, format="excel") as reply:
        assert reply.getheader("Content-Type") == "text/csv; charset=utf-8"
        body = reply.read()
    assert body.startswith(codecs.BOM_UTF8)
    assert list(csv.reader(io.StringIO(body.decode("utf-8-sig")))) == [
        ["time", "name", "query", "hits", "total", "ratio", "partial"],
        [HOUR, "'=Oil", "'=Oil", "1", "4", "0.25", "false"],
        [HOUR, "Russia, Ukraine", "crude", "1", "2", "0.5", "false"],
        [HOUR, "'-oil", "crude", "1", "2", "0.5", "false"],
        [HOUR, '"石油"', "crude", "1", "2", "0.5", "false"],
    ]
    assert "no watch named 'gone'" in news.run("count", "--watch", "gone", status=1).stderr


def test_hits_without_a_tone_can_be_told_from_neutral_ones(tidings):
    tidings.replay([story("The price of oil is rising in the markets"), NEWS[-1]])
    rows = tidings.rows("count", "oil", "нефть", "*", "--tone")
    assert [(row["hits"], row["scored"]) for row in rows] == [(1, 1), (1, 0), (2, 1)]


def test_spikes_can_be_limited_to_the_newest(tidings):
    tidings.replay([story(f"Oil {day}", f"2023-10-0{day} 09:00:00") for day in range(1, 6)])
    rows = tidings.rows("spikes", "oil", "--alert", "every", "--limit", "2")
    assert [row["stories"][0]["title"] for row in rows] == ["Oil 4", "Oil 5"]


def test_health_gives_no_lag_until_kafka_has_answered(tidings):
    brokers = f"127.0.0.1:{free_port()}"
    monitor = tidings.start("--brokers", brokers, "--topic", "news", "--sensitivity", "high")

    def state():
        (health,) = monitor.get("/api/health")
        assert (health["lag"], health["sensitivity"]) == (None, 2)
        assert health["kafka"] in ("connecting", "held_up")
        return health["kafka"]

    wait_for(state, "held_up")
    assert monitor.get("/api/stats")[0]["lag"] is None
