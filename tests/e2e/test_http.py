"""The HTTP API: its replies, their description, live events, --server, and what it refuses."""

import contextlib
import http.client
import json
import re
import resource
import socket
import time
import urllib.parse
from dataclasses import dataclass

import jsonschema
import pytest

import chats
from harness import ROOT, TIMEOUT, free_port, json_lines, story, wait_for

new_chat = chats.new_chat

NEWS = [
    story("Oil rises", "2023-10-01 09:10:00", contentTxt_disp="Profits soared on oil."),
    story("Gas falls", "2023-10-01 09:20:00", mediaSource="Post"),
    story("石油 and C++", "2023-10-01 11:00:00"),
]
MEBIBYTE = 1 << 20


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    text: str

    @property
    def json(self):
        return json.loads(self.text)


def address_of(monitor):
    return "127.0.0.1", urllib.parse.urlsplit(monitor.url).port


@contextlib.contextmanager
def opened(monitor, path, body=None, method=None, **headers):
    """The response to a GET, or to a POST if there is a body. In a header's name, _ is -."""
    connection = http.client.HTTPConnection(*address_of(monitor), timeout=TIMEOUT)
    with contextlib.closing(connection):
        connection.request(
            method or ("GET" if body is None else "POST"),
            path,
            body.encode() if isinstance(body, str) else body,
            {name.replace("_", "-"): value for name, value in headers.items()},
        )
        yield connection.getresponse()


def ask(monitor, path, body=None, **options):
    with opened(monitor, path, body, **options) as response:
        return Reply(response.status, response.headers, response.read().decode())


def ingest(monitor, records):
    return ask(monitor, "/api/ingest", json_lines(records)).json[0]


def next_event(stream, name):
    """The data of the next server-sent event of that name."""
    deadline = time.monotonic() + TIMEOUT
    while (line := stream.readline()) != f"event: {name}\n".encode():
        assert line and time.monotonic() < deadline, f"no {name} event"
    return json.loads(stream.readline().removeprefix(b"data: "))


def raise_an_alert(monitor):
    """Ten quiet days and then a burst, for a new watch `acme`."""
    now = int(time.time())
    ask(monitor, "/api/watch/add", "name=acme&q=acme")
    ingest(monitor, [story("Rain", at) for at in range(now - 10 * 24 * 3600, now, 600)])
    ingest(monitor, [story(f"Acme falls {i}", now, mediaSource=f"Post {i}") for i in range(6)])
    return wait_for(lambda: monitor.get("/api/alerts"))[0]


@pytest.fixture
def news(monitor):
    ingest(monitor, NEWS)
    return monitor


def test_every_reply_is_as_described(tidings, new_chat):
    monitor = tidings.start("--webhook", new_chat().url)
    raise_an_alert(monitor)
    requests = [
        ("/api/ingest", json_lines(NEWS)),
        ("/api/ratio?q=acme&q=rain&by=1d&from=12d&tone=true&split=source&rolling=2d", None),
        ("/api/count?q=oil&tone=true&where=source:Wire", None),
        ("/api/search?q=oil&sort=relevance", None),
        ("/api/top?function-words=true", None),
        ("/api/trending", None),
        ("/api/storylines", None),
        ("/api/storylines?q=oil&members=true&limit=0", None),
        ("/api/spikes?q=acme&from=9d", None),
        ("/api/explain?q=oi*+OR+gas", None),
        ("/api/export?q=oil", None),
        ("/api/watch/add?name=oil&q=oil&where=source:Wire", ""),
        ("/api/watch/import", "gas=gas\n"),
        ("/api/watch/ls", None),
        ("/api/watch/overview?sparkline=true", None),
        ("/api/watch/rm?name=gas", ""),
        ("/api/alerts?tz=Asia/Tokyo", None),
        ("/api/digest?name=acme&from=2d&storylines=1", None),
        ("/api/webhook/test?name=default", ""),
        ("/api/webhook/digest?notify=default", ""),
        ("/api/stats", None),
        ("/api/stats?by=month", None),
        ("/api/health", None),
        ("/api/events?watch=acme", None),
        ("/healthz", None),
        ("/readyz", None),
        ("/metrics", None),
    ]
    description = monitor.get("/api/openapi.json")
    assert {target.split("?")[0] for target, _ in requests} == description["paths"].keys()
    for target, body in requests:
        path, _, query = target.partition("?")
        operation = description["paths"][path]["get" if body is None else "post"]
        described = {each["name"]: each["required"] for each in operation.get("parameters", [])}
        given = urllib.parse.parse_qs(query).keys()
        assert {name for name in described if described[name]} <= given <= described.keys()
        with opened(monitor, target, body) as response:
            assert response.status == 200, response.read()
            media_type = response.headers.get_content_type()
            schema = operation["responses"]["200"]["content"][media_type]["schema"]
            if media_type == "application/json":
                rows = json.load(response)
                assert rows, target
                jsonschema.validate(rows, schema)
    failure = description["components"]["responses"]["Error"]["content"]["application/json"]
    jsonschema.validate(ask(monitor, "/api/count?q=(").json, failure["schema"])


def test_the_socket_the_api_and_the_files_answer_alike(tidings, news):
    questions = [
        ("ratio", ["oil", "石油", "--tone", "--tz=+05:30"], {"tone": "true", "tz": "+05:30"}),
        ("count", ["C++"], {}),
        ("search", ["oil OR gas"], {}),
        ("top", ["*"], {}),
        ("export", ["-gas"], {}),
    ]
    answers = []
    for command, words, options in questions:
        queries = [word for word in words if not word.startswith("--")]
        answers.append(news.get(f"/api/{command}", q=queries, **options))
        assert answers[-1] and answers[-1] == tidings.rows(command, *words)
        assert answers[-1] == tidings.rows(command, *words, "--server", news.url)
    news.stop()
    assert [tidings.rows(command, *words) for command, words, _ in questions] == answers


def test_parameters_and_replies_come_in_several_forms(news):
    expected = [{"hits": 1, "total": 2, "ratio": 0.5}]
    assert ask(news, "/api/count?q=oil&where=source:Wire&from=").json == expected
    assert ask(news, "/api/count", "q=C%2B%2B&where=source:Wire").json == expected
    assert ask(news, "/api/count", '{"q": "oil", "to": 1696154400000}').json == expected
    assert ask(news, "/api/search?q=absent").json == []
    table = ask(news, "/api/count?q=*&format=csv")
    assert (table.headers.get_content_type(), table.text) == (
        "text/csv",
        "hits,total,ratio\n3,3,1\n",
    )
    lines = ask(news, "/api/export", Accept="application/x-ndjson").text.splitlines()
    assert [json.loads(line) for line in lines] == NEWS


def test_a_long_reply_is_streamed_whole(news):
    reply = ask(news, "/api/ratio?q=oil&by=1s")
    assert reply.headers["Transfer-Encoding"] == "chunked"
    assert len(reply.json) == 110 * 60 + 1


def test_a_wrong_request_gets_its_status_and_reason(news):
    for target, options, status, reason in [
        ("/api/count", {}, 400, "needs the parameter q"),
        ("/api/count?q=a&form=2023", {}, 400, "did you mean from?"),
        ("/api/search?q=a&q=b", {}, 400, "only one value"),
        ("/api/count?q=a&data=elsewhere", {}, 400, "no parameter 'data'"),
        ("/api/count?q=a%00b", {}, 400, "UTF-8"),
        ("/api/count", {"body": '{"q": '}, 400, "not valid JSON"),
        ("/api/ratio?q=a&by=1s&from=2020", {}, 400, "1000000 buckets"),
        ("/api/ingest", {"body": ""}, 400, "nothing to ingest"),
        ("/api/ratoi", {}, 404, "did you mean ratio?"),
        ("/api/prune", {"body": ""}, 404, "no command 'prune'"),
        ("/api/watch/rm", {"body": "name=absent"}, 404, "no watch named"),
        ("/absent", {}, 404, "no such page"),
        ("/api/watch/add?name=a&q=a", {}, 405, "only POST"),
        ("/api/count?q=a", {"method": "DELETE"}, 405, "method"),
        ("/api/count", {"body": bytes(4 * MEBIBYTE + 1)}, 413, "4 MiB"),
        ("/api/ingest", {"body": bytes(64 * MEBIBYTE + 1)}, 413, "64 MiB"),
        ("/api/ingest", {"body": "{}", "Content_Encoding": "gzip"}, 415, "Content-Encoding"),
    ]:
        reply = ask(news, target, **options)
        assert reply.status == status and reason in reply.json["error"], target
    fault = ask(news, "/api/count", "q=oil&where=石油 (gas").json
    assert (fault["parameter"], fault["column"]) == ("where", 4)


def test_ingest_answers_once_the_stories_are_durable(tidings, monitor):
    def send(body, query=""):
        counts = ask(monitor, "/api/ingest" + query, body).json[0]
        return {name: count for name, count in counts.items() if count and name != "read"}

    assert send(json.dumps(NEWS[0], indent=2)) == {"added": 1}
    assert send(json.dumps(NEWS)) == {"added": 2, "unchanged": 1}
    changes = [{**NEWS[0], "title": "Oil soars"}, {**NEWS[1], "delFlag": 1}, story("Sun", "noon")]
    assert send(json_lines(changes)) == {"replaced": 1, "deleted": 1, "rejected": 1}
    foreign = '{"at": "2023-10-02 09:00", "title": "Tokyo opens"}'
    assert send(foreign, "?field=time=at&input-tz=Asia/Tokyo") == {"added": 1}
    monitor.kill()
    assert tidings.rows("export", "--fields", "time,title") == [
        {"time": "2023-10-01T09:10:00Z", "title": "Oil soars"},
        {"time": "2023-10-01T11:00:00Z", "title": "石油 and C++"},
        {"time": "2023-10-02T00:00:00Z", "title": "Tokyo opens"},
    ]
    assert len(tidings.rejects()) == 1


def test_events_carry_the_rows_of_the_chosen_watches(news):
    ask(news, "/api/watch/import", "oil=oil\ngas=gas\n")
    with opened(news, "/api/events?watch=oil&tz=Asia/Tokyo") as stream:
        assert next_event(stream, "health")["stories"] == 3
        ingest(news, [story("Oil and gas", "2023-10-01 09:30:00")])
        (row,) = next_event(stream, "rows")
        assert (row["watch"], row["time"]) == ("oil", "2023-10-01T18:00:00+09:00")
        assert (row["hits"], row["total"]) == (2, 3)
        ask(news, "/api/watch/rm", "name=gas")
        assert next_event(stream, "watches") == {}
        news.stop()


def test_alerts_are_sent_live_and_to_those_who_missed_them(monitor):
    with opened(monitor, "/api/events") as stream:
        alert = raise_an_alert(monitor)
        assert next_event(stream, "alert")["id"] == alert["id"]
    with opened(monitor, "/api/events", Last_Event_ID=str(alert["id"] - 1)) as stream:
        assert next_event(stream, "alert")["id"] == alert["id"]


def test_a_poller_gets_every_alert_after_its_last(monitor):
    ask(monitor, "/api/watch/import", "".join(f"acme{i}=acme\n" for i in range(104)))
    raise_an_alert(monitor)
    wait_for(lambda: len(monitor.get("/api/alerts", limit=0)), 105)
    oldest = monitor.get("/api/alerts", limit=0)[-1]["id"]
    assert len(monitor.get("/api/alerts")) == 100
    assert len(monitor.get("/api/alerts", after=oldest)) == 104
    assert len(monitor.get("/api/alerts", after=oldest, limit=3)) == 3


def test_server_keeps_statuses_and_messages(tidings, monitor):
    remote = {"TIDINGS_SERVER": monitor.url, "TIDINGS_DATA": "absent"}
    records = json_lines([*NEWS, story("Sun", "noon")])
    assert tidings.rows("ingest", input=records, env=remote, status=3)[0]["added"] == 3
    tidings.run("watch", "add", "oil", "oil", env=remote)
    assert tidings.rows("watch", "ls")[0]["name"] == "oil"
    mistake = ["count", "oil AND"]
    local = tidings.run(*mistake, status=2)
    assert tidings.run(*mistake, env=remote, status=2).stderr == local.stderr
    blank = tidings.run("count", "oil", "--where", "", env=remote, status=2)
    assert "'where' is empty" in blank.stderr
    refused = tidings.run("compact", "--server", monitor.url, status=2)
    assert "not offered over HTTP" in refused.stderr
    monitor.stop()
    assert "cannot reach the monitor" in tidings.run("count", "oil", env=remote, status=1).stderr
    assert tidings.rows("count", "oil", "--data", tidings.data, env=remote)[0]["hits"] == 1


def test_another_address_needs_a_token(tidings):
    refused = tidings.run("run", "--listen", f"0.0.0.0:{free_port()}", status=2)
    assert "needs a token" in refused.stderr
    assert not tidings.data.exists()


def test_a_token_guards_all_data(tidings):
    (tidings.directory / "token").write_text("s3cret\n")
    stale = {"TIDINGS_TOKEN": "stale"}
    monitor = tidings.start("--token-file", "token", "--verbose", env=stale)
    for path in ("/api/count?q=oil", "/api/events", "/api/openapi.json", "/metrics"):
        for token, status in [("", 401), ("s3cre", 401), ("s3crets", 401), ("s3cret", 200)]:
            headers = {"Authorization": f"Bearer {token}"} if token else {}
            with opened(monitor, path, **headers) as response:
                assert response.status == status, (path, token)
    assert ask(monitor, "/api/ingest", json_lines(NEWS)).status == 401
    assert [ask(monitor, path).status for path in ("/", "/healthz", "/readyz")] == [200] * 3
    question = ["count", "*", "--server", monitor.url]
    assert "needs a token" in tidings.run(*question, status=1).stderr
    assert "token is wrong" in tidings.run(*question, env=stale, status=1).stderr
    assert tidings.rows(*question, "--token-file", "token", env=stale)[0]["total"] == 0
    assert "s3cre" not in monitor.log


def test_a_page_on_another_origin_can_neither_read_nor_change(tidings):
    monitor = tidings.start("--allow-host", "news.example")
    for headers in [
        {"Host": "other.example"},
        {"Host": "127.0.0.1.other.example"},
        {"Host": "other.example", "Origin": "http://other.example"},
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec_Fetch_Site": "cross-site"},
        {"Sec_Fetch_Site": "same-site"},
    ]:
        assert ask(monitor, "/api/count?q=oil", **headers).status == 403, headers
        assert ask(monitor, "/api/watch/add", "name=a&q=a", **headers).status == 403, headers
    assert monitor.get("/api/watch/ls") == []
    for headers in [
        {"Host": "localhost:8420"},
        {"Origin": monitor.url, "Sec_Fetch_Site": "same-origin"},
        {"Host": "news.example", "Origin": "https://news.example"},
    ]:
        reply = ask(monitor, "/api/count?q=oil", **headers)
        assert reply.status == 200 and "Access-Control-Allow-Origin" not in reply.headers
    assert "frame-ancestors 'none'" in ask(monitor, "/").headers["Content-Security-Policy"]


def test_a_client_that_stalls_is_dropped(tidings):
    monitor = tidings.start("--request-timeout", "500ms")
    beginnings = [b"", b"GET /api", b"POST /api/ingest HTTP/1.0\r\nContent-Length: 9\r\n\r\n{"]
    clients = [socket.create_connection(address_of(monitor), TIMEOUT) for _ in beginnings]
    for client, beginning in zip(clients, beginnings, strict=True):
        client.sendall(beginning)
    for client in clients:
        with client:
            assert client.recv(1) == b""


def test_connections_are_bounded(monitor):
    def is_served(client):
        with contextlib.suppress(ConnectionError):
            client.sendall(b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n")
            return bool(client.recv(1))
        return False

    def connect():
        return clients.enter_context(socket.create_connection(address_of(monitor), TIMEOUT))

    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    with contextlib.ExitStack() as clients:
        assert sum(is_served(connect()) for _ in range(1030)) == 1024
        clients.close()
        wait_for(lambda: is_served(connect()))


def test_a_runaway_query_ends_at_its_timeout(monitor):
    text = " ".join(f"w{i}" for i in range(2000))
    ingest(monitor, [story(f"Words {i}", contentTxt_disp=text) for i in range(200)])
    query = " OR ".join(f"(*{i}* NEAR/900 w* NEAR/900 *1*)" for i in range(300))
    reply = ask(monitor, "/api/count", json.dumps({"q": query, "tone": True, "timeout": "1ms"}))
    assert reply.status == 503 and "out of time" in reply.json["error"]


def test_metrics_count_and_are_documented(tidings, redis_server, mock_kafka):
    reading = mock_kafka.reading(mock_kafka.new_topic())
    unused = f"http://127.0.0.1:{free_port()}"
    monitor = tidings.start(*reading, "--redis", redis_server.url, "--webhook", unused)
    ingest(monitor, [*NEWS, story("Sun", "noon")])
    text = monitor.fetch("/metrics")
    assert 'tidings_records_total{outcome="added"} 3\n' in text
    assert 'tidings_records_total{outcome="rejected"} 1\n' in text
    served = set(re.findall(r"^# TYPE tidings_(\w+)", text, re.MULTILINE))
    table = (ROOT / "docs/api.md").read_text().split("## Metrics")[1]
    names = "".join(re.findall(r"^\| ([^|]+)", table, re.MULTILINE))
    assert set(re.findall(r"`(\w+)", names)) == served
