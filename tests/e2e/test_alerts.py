"""Live alerts, from Kafka to Redis, the API and a webhook."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from harness import story, wait_for

SOURCES = ["Wire", "Post", "Times", "Herald"]
DAY = 24 * 3600


@pytest.fixture
def receiver():
    """A webhook that answers with `statuses`, and then with 200."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            status = server.statuses.pop(0) if server.statuses else 200
            server.posts.append((status, body))
            self.send_response(status)
            self.send_header("Content-Length", "0")
            self.end_headers()

        def log_message(self, *arguments):
            pass

    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.statuses, server.posts = [], []
    server.url = f"http://127.0.0.1:{server.server_port}/services/s3cret"
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def history():
    now = int(time.time())
    times = range(now - 10 * DAY, now, 600)
    return [story(f"Rain {at}", at, mediaSource=SOURCES[i % 4]) for i, at in enumerate(times)]


def burst(name, label="suffers a terrible collapse, says"):
    """By default the news is plainly bad, so that no later burst is a turn of tone."""
    now = int(time.time())
    return [story(f"{name} {label} {each}", now, mediaSource=each) for each in SOURCES]


def test_a_live_spike_is_delivered_once(tidings, redis_server, mock_kafka, receiver):
    client = redis_server.client
    topic = mock_kafka.new_topic()
    watches = [f"--watch={name}={name}" for name in ("acme", "globex", "initech", "hooli")]
    options = [*mock_kafka.reading(topic), "--redis", redis_server.url, *watches]
    (tidings.directory / "hook").write_text(receiver.url + "\n")

    def start():
        client.hdel("tidings:status", "caught_up")
        monitor = tidings.start(*options, "--webhook-file", "hook", env={"no_proxy": "*"})
        wait_for(lambda: client.hget("tidings:status", "caught_up"), "1")
        return monitor

    def alerted():
        return [fields["watch"] for _, fields in client.xrange("tidings:alerts")]

    mock_kafka.produce(topic, [*history(), *burst("Globex")])
    monitor = start()
    tidings.replay(burst("Initech"))
    receiver.statuses = [503]
    mock_kafka.produce(topic, burst("Acme"))
    wait_for(lambda: [status for status, _ in receiver.posts], [503, 200])
    wait_for(alerted, ["acme"])
    message = receiver.posts[1][1]
    assert message["text"].startswith("Spike in *acme*") and "Acme suffers" in message["text"]
    fields = client.xrange("tidings:alerts")[0][1]
    assert int(fields["hits"]) >= 3 and float(fields["expected"]) < 1 and "tone" in fields
    assert json.loads(fields["stories"]) == message["alert"]["stories"]
    assert [alert["id"] for alert in monitor.get("/api/alerts")] == [int(fields["id"])]
    assert "503" in monitor.log and "s3cret" not in monitor.log

    wait_for(lambda: "webhook_delivered_total 1" in monitor.fetch("/metrics"))
    monitor.kill()
    start()
    receiver.statuses = [400, 400]
    again = [*burst("Acme", "sinks"), *burst("Globex", "sinks"), *burst("Initech", "sinks")]
    mock_kafka.produce(topic, [*again, *burst("Hooli")])
    wait_for(alerted, ["acme", "hooli"])
    wait_for(lambda: [body["alert"]["watch"] for _, body in receiver.posts[2:]], ["hooli"] * 2)
    wait_for(lambda: "was not delivered" in tidings.monitors[-1].log)
    wait_for(
        lambda: "not delivered since the start: 1" in tidings.monitors[-1].fetch("/api/health")
    )
    found = tidings.rows("spikes", "acme", "globex", "rain")
    assert sorted(row["query"] for row in found) == ["acme", "globex"]


def test_a_spike_while_a_whole_cluster_was_stopped_is_raised(tidings, real_kafka):
    topic = real_kafka.new_topic(2)
    options = (*real_kafka.reading(topic), "--cluster", "--shards", 2, "--watch", "acme=acme")
    stories = history()
    real_kafka.produce(topic, stories)
    node = tidings.start(*options)
    wait_for(lambda: node.get("/api/health")[0]["stories"], len(stories))
    node.stop()
    real_kafka.produce(topic, burst("Acme"))
    node = tidings.start(*options)
    wait_for(lambda: [alert["watch"] for alert in node.get("/api/alerts")], ["acme"])


def test_a_spike_is_raised_while_an_old_segment_is_missing(tidings, mock_kafka):
    tidings.replay([story("Acme then", "2019-03-01 09:00:00"), *history()])
    next(tidings.data.glob("2019-03/*.segment")).unlink()
    topic = mock_kafka.new_topic()
    monitor = tidings.start(*mock_kafka.reading(topic), "--watch", "acme=acme")
    wait_for(lambda: monitor.get("/api/health")[0]["ready"])
    tidings.run("watch", "add", "rain", "rain")
    mock_kafka.produce(topic, burst("Acme"))
    wait_for(lambda: [alert["watch"] for alert in monitor.get("/api/alerts")], ["acme"])


def test_wrong_settings_are_refused(tidings):
    for option, value in [("--webhook", "file:///s3cret"), ("--sensitivity", "extreme")]:
        done = tidings.run("run", "--listen", "127.0.0.1:0", option, value, status=2)
        assert option in done.stderr and "s3cret" not in done.stderr
