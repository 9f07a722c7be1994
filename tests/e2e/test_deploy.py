"""The files in deploy/ agree with what the program really accepts and publishes."""

import json
import re
import urllib.request
from datetime import UTC, datetime, timedelta

from harness import ROOT, free_port, story, wait_for

DEPLOY = ROOT / "deploy"
DASHBOARD = json.loads((DEPLOY / "grafana/dashboards/tidings.json").read_text())
TOKEN = "0123456789abcdef0123456789abcdef"
VARIABLES = {"$prefix": "tidings", "$watch": "oil"}


def expand(text):
    return re.sub(r"\$\w+", lambda variable: VARIABLES[variable[0]], text)


def fields_shown(client, target):
    """Sends what Grafana's Redis source does for a panel, and names the fields that come back."""
    key = expand(target["keyName"])
    if target["command"] == "hget":
        return {"value"} if client.hget(key, expand(target["field"])) is not None else set()
    now = datetime.now(UTC)
    start, end = (f"{time.timestamp() * 1000:.0f}-0" for time in (now - timedelta(days=7), now))
    entries = getattr(client, target["command"])(
        key, min=target.get("start", start), max=target.get("end", end), count=target.get("count")
    )
    return {name for _, fields in entries for name in ("$time", *fields)}


def test_every_grafana_panel_finds_its_fields_in_redis(tidings, redis_server, mock_kafka):
    now = datetime.now(UTC)
    quiet_month = [
        story(f"Weather report {n}", (now - timedelta(hours=2 + n / 2)).isoformat())
        for n in range(30 * 48)
    ]
    tidings.replay(quiet_month)
    topic = mock_kafka.new_topic()
    tidings.start(*mock_kafka.reading(topic), "--redis", redis_server.url, "--watch", "oil=oil")
    client = redis_server.client
    wait_for(lambda: client.hget("tidings:status", "caught_up"), "1")
    burst = [
        story(f"Oil profits soared {n}", now.isoformat(), mediaSource=f"Wire {n}")
        for n in range(20)
    ]
    mock_kafka.produce(topic, burst)
    wait_for(lambda: client.xlen("tidings:alerts"))

    [chooser] = [each for each in DASHBOARD["templating"]["list"] if each["type"] == "query"]
    assert client.execute_command(*expand(chooser["query"]).split()) == ["oil"]
    for panel in DASHBOARD["panels"]:
        [target] = panel["targets"]
        filters = [each["options"]["include"]["names"] for each in panel.get("transformations", [])]
        wanted = set(filters[0] if filters else ["value"])
        wait_for(lambda t=target, w=wanted: w - fields_shown(client, t), set())


def test_the_example_configuration_runs_and_has_every_metric_that_the_rules_use(
    tidings, redis_server, mock_kafka, tmp_path
):
    topic = mock_kafka.new_topic()
    mock_kafka.produce(topic, [story("Tesla expects a rate cut")])
    (tmp_path / "webhook").write_text(f"http://127.0.0.1:{free_port()}/spikes\n")
    redis_server.client.config_set("requirepass", "secret")
    (tmp_path / "redis-password").write_text("secret\n")
    (tmp_path / "token").write_text(f"{TOKEN}\n")
    (tmp_path / "feeds").write_text(f"http://127.0.0.1:{free_port()}/listed\n")
    settings = re.sub(r"(?m)^#(?=[a-z-]+ = )", "", (DEPLOY / "tidings.conf").read_text())
    for example, ours in {
        "/etc/tidings": str(tmp_path),
        "/var/lib/tidings": str(tidings.data),
        "redis://127.0.0.1:6379": redis_server.url,
        "127.0.0.1:9092": mock_kafka.address,
        "/usr/share/tidings/outlets.opml": str(tmp_path / "feeds"),
        "https://example.com": f"http://127.0.0.1:{free_port()}",
        "topic = news": f"topic = {topic}",
    }.items():
        assert example in settings
        settings = settings.replace(example, ours)
    assert not re.search(r"(?m)^feeds? = .*(outlets|https:)", settings), "it would poll real feeds"
    (tmp_path / "tidings.conf").write_text(settings)

    monitor = tidings.start("--config", tmp_path / "tidings.conf")
    for watch in "rates", "tesla":
        wait_for(lambda w=watch: list(redis_server.hourly(w).values()), [(1, 1)])
    request = urllib.request.Request(
        f"{monitor.url}/metrics", headers={"Authorization": f"Bearer {TOKEN}"}
    )
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
        metrics = set(re.findall(r"(?m)^tidings_\w+", reply.read().decode()))
    used = set(re.findall(r"tidings_\w+", (DEPLOY / "prometheus/rules.yaml").read_text()))
    assert used and not used - metrics
